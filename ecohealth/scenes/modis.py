"""MOD13 and MYD13 vegetation indices, as GeoTIFFs named the way NASA's converters name them."""

import glob
import re
from collections.abc import Sequence
from datetime import date, datetime

from ecohealth.errors import InputError
from ecohealth.raster.location import hdf4_refusal
from ecohealth.scenes.files import SceneFile
from ecohealth.scenes.scene import Band, Quality, Scene

PRODUCT = re.compile(r"M[OY]D13[ACQ]\d", re.IGNORECASE)
# The global products also have a layer of NDVI's standard deviation.
LAYER = re.compile(r"NDVI(?![ _]std)|VI[ _]Quality|pixel[ _]reliability", re.IGNORECASE)
DATE = re.compile(r"(?:[._]A|_doy)(?P<ordinal>\d{7})|_(?P<calendar>\d{8})T\d{6}", re.IGNORECASE)
# The files' own scale_factor of 10,000 is a divisor, which GDAL would multiply by.
SCALE = 0.0001
# Bits 0 and 1 read 2 for cloud and 3 for not produced: in both, bit 1 is set.
CLOUDY_BITS = 0b10
# Snow or ice. The global products, MOD13C, use this bit for something else.
SNOW_BIT = 1 << 14
# Fill (as a signed or an unsigned byte), snow and cloud.
UNRELIABLE_CODES = (-1, 255, 2, 3)


def scene_key(file: SceneFile) -> str | None:
    """What the layers of one period have in common, or None for any other file."""
    name, suffix = file.name, file.place.suffix.lower()
    if not PRODUCT.search(name) or _is_converted(file):
        return None
    if suffix == ".hdf":
        return str(file.place)
    if suffix in (".tif", ".tiff") and DATE.search(name) and LAYER.search(name):
        layer = list(LAYER.finditer(name))[-1]
        return str(file.place.with_name(f"{name[: layer.start()]}NDVI{name[layer.end() :]}"))
    return None


def read_scenes(key: str, files: Sequence[SceneFile]) -> list[Scene]:
    if key.lower().endswith(".hdf"):
        raise hdf4_refusal(files[0], files[0].place.stem)
    layers = {LAYER.findall(file.name)[-1].lower().replace(" ", "_"): file for file in files}
    if "ndvi" not in layers:
        raise InputError(f"{files[0]}: its NDVI layer is missing. Put {key} beside it.")
    ndvi, masks = layers["ndvi"], []
    if "vi_quality" in layers:
        is_global = "13C" in PRODUCT.findall(ndvi.name)[0].upper()
        bits = CLOUDY_BITS if is_global else CLOUDY_BITS | SNOW_BIT
        masks.append(Quality(layers["vi_quality"], bits=bits))
    if "pixel_reliability" in layers:
        masks.append(Quality(layers["pixel_reliability"], codes=UNRELIABLE_CODES))
    bands = (Band(ndvi, SCALE, 0, lowest=-2000, highest=10000),)
    return [Scene(ndvi.place.stem, _first_day(ndvi), "MODIS", "surface", bands, tuple(masks))]


def _is_converted(file: SceneFile) -> bool:
    """Whether this is an HDF file with its NDVI layer beside it as a GeoTIFF."""
    converted = f"{glob.escape(file.path.stem)}.*NDVI.tif"
    return file.path.suffix.lower() == ".hdf" and any(file.path.parent.glob(converted))


def _first_day(file: SceneFile) -> date:
    ordinal, calendar = DATE.findall(file.name)[0]
    try:
        return datetime.strptime(ordinal or calendar, "%Y%j" if ordinal else "%Y%m%d").date()
    except ValueError:
        raise InputError(
            f"{file}: {ordinal or calendar} in its name is not a date. Restore the original name."
        ) from None
