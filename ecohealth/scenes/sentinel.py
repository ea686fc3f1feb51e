"""Sentinel-2 Level-2A: ESA's SAFE folders, and the band files that other distributors give out."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from xml.etree import ElementTree

import numpy as np

from ecohealth.errors import InputError
from ecohealth.scenes.files import SceneFile
from ecohealth.scenes.scene import Band, Quality, Scene, reading_metadata

SENSOR = "Sentinel-2 MSI"
RASTER = re.compile(
    r"(?P<prefix>(?:.*[_.-])?)(?P<band>B04|B08|SCL)(?:_(?P<metres>[126]0)m)?\.(?:jp2|tiff?)",
    re.IGNORECASE,
)
METADATA = re.compile(
    r".*MTD_MSIL(?:2A|1C)\.xml|product[_-]metadata\.xml|S2[A-D]_.*L2A.*(?<!metadata)\.json",
    re.IGNORECASE,
)
# No data, saturated or defective, cloud shadow, medium and high cloud, cirrus, snow.
OBSCURED_CODES = (0, 1, 3, 8, 9, 10, 11)
# 0 is no data, and 65535 saturated.
LOWEST, HIGHEST = 1, 65534
# Added to reflectance from processing baseline 04.00.
OFFSET = -0.1
# Land is never this dark, so more than a few such cells mean that the offset is wrong.
IMPOSSIBLE_REFLECTANCE, STRAY_SHARE = -0.02, 0.02
LAND_CODES = (4, 5)

Scaling = tuple[float, float]
"""A scale and an offset."""


@dataclass(frozen=True)
class _Product:
    name: str
    day: date
    scalings: tuple[Scaling, ...]
    """For red and for near infrared, in ESA's own JPEG 2000 files."""
    geotiff_scalings: tuple[Scaling, ...]
    """The same in a distributor's copies."""
    metadata: SceneFile

    def band(self, number: int, raster: SceneFile) -> Band:
        scalings = self.scalings if _is_original(raster) else self.geotiff_scalings
        return Band(raster, *scalings[number], LOWEST, HIGHEST)


def _is_original(raster: SceneFile) -> bool:
    """Distributors pass ESA's JPEG 2000 files on unchanged, and alter only their GeoTIFFs."""
    return raster.name.lower().endswith(".jp2")


def scene_key(file: SceneFile) -> str | None:
    """The product's top folder, or None for any other file."""
    if METADATA.fullmatch(file.name):
        return str(file.place.parent)
    if not RASTER.fullmatch(file.name) or "QI_DATA" in file.place.parts:
        return None
    # The bands lie in GRANULE/*/IMG_DATA/R10m, or in what a distributor has kept of that path.
    return re.sub(r"(/GRANULE/[^/]+)?(/IMG_DATA)?(/R[126]0m)?$", "", str(file.place.parent))


def read_scenes(key: str, files: Sequence[SceneFile]) -> list[Scene]:
    """The scenes of one folder. Where it holds several, their files differ in a prefix."""
    products = [_read_product(file) for file in files if METADATA.fullmatch(file.name)]
    passes: dict[str, dict[str, SceneFile]] = defaultdict(dict)
    rasters = [(match, file) for file in files if (match := RASTER.fullmatch(file.name))]
    for match, file in sorted(rasters, key=lambda raster: raster[0]["metres"] or ""):
        passes[match["prefix"]].setdefault(match["band"].upper(), file)
    return [_scene(key, prefix, bands, products) for prefix, bands in passes.items() or [("", {})]]


def _scene(key: str, prefix: str, bands: dict[str, SceneFile], products: list[_Product]) -> Scene:
    if missing := [f"{prefix}{band}" for band in ("B04", "B08") if band not in bands]:
        raise InputError(
            f"{key}: the Sentinel-2 scene lacks {' and '.join(missing)}. Download the whole scene."
        )
    fitting = [product for product in products if _describes(product, prefix)]
    if len({product.day for product in fitting}) != 1:
        raise InputError(
            f"{bands['B04']}: no single metadata file beside it says whether this Sentinel-2 scene "
            "has an offset. Keep each scene in a folder with its MTD_MSIL2A.xml or STAC item, or "
            "give the bands to `ecohealth ndvi` as --red and --nir with --scale 0.0001 and "
            "--offset -0.1 (0 before baseline 04.00, or where the distributor has removed it)."
        )
    # Only the distributor's STAC item records what was done to its copies of ESA's files.
    best = ".xml" if _is_original(bands["B04"]) else ".json"
    product = min(fitting, key=lambda one: one.metadata.place.suffix.lower() != best)
    red, nir = product.band(0, bands["B04"]), product.band(1, bands["B08"])
    masks = (Quality(bands["SCL"], codes=OBSCURED_CODES),) if "SCL" in bands else ()
    return Scene(product.name, product.day, SENSOR, "surface", (red, nir), masks, product.metadata)


def _describes(product: _Product, prefix: str) -> bool:
    """Whether the date and tile in a band's name, if it has them, are the product's."""
    day = re.search(r"(?<!\d)20\d{6}(?!\d)", prefix)
    tile = re.search(r"(?<!\d)\d\d[A-Z]{3}(?=_)", prefix)
    return (not day or day[0] == f"{product.day:%Y%m%d}") and (not tile or tile[0] in product.name)


def _read_product(metadata: SceneFile) -> _Product:
    with reading_metadata(metadata):
        reader = _read_item if metadata.name.lower().endswith(".json") else _read_safe
        product = reader(metadata)
        for scale, offset in (*product.scalings, *product.geotiff_scalings):
            if not (0 < scale <= 1 and abs(offset) < 1):
                raise ValueError(f"a band has the scale {scale} and the offset {offset}")
        return product


def _read_safe(metadata: SceneFile) -> _Product:
    root = ElementTree.fromstring(metadata.read_text())
    if "Level-1C" in root.tag:
        raise InputError(
            f"{metadata}: this is Sentinel-2 Level-1C, which has no scene classification to mask "
            "clouds with. Download the Level-2A product of the same scene."
        )
    # Before 2018, most names began with L2A_.
    entries = {entry.tag.removeprefix("L2A_"): entry.text or "" for entry in root.iter()}
    steps = float(entries["BOA_QUANTIFICATION_VALUE"])
    added = {entry.get("band_id"): entry.text or "" for entry in root.iter("BOA_ADD_OFFSET")}
    if not added and float(entries["PROCESSING_BASELINE"]) >= 4:
        raise KeyError("BOA_ADD_OFFSET")
    # Bands are counted from 0: B04 is 3, and B08 is 7.
    offsets = [float(added[band]) if added else 0.0 for band in ("3", "7")]
    scalings = tuple((1 / steps, offset / steps) for offset in offsets)
    name = (entries.get("PRODUCT_URI") or entries["PRODUCT_URI_2A"]).removesuffix(".SAFE")
    day = date.fromisoformat(entries["PRODUCT_START_TIME"][:10])
    return _Product(name, day, scalings, scalings, metadata)


def _read_item(metadata: SceneFile) -> _Product:
    """A STAC item. Its distributor may have removed the offset that the item still declares."""
    item = json.loads(metadata.read_text())
    facts = {key.rpartition(":")[2]: value for key, value in item["properties"].items()}
    by_baseline = None
    if baseline := facts.get("processing_baseline"):
        by_baseline = OFFSET if float(baseline) >= 4 else 0
    originals, copies = [], []
    for names in (("red", "B04", "B04_10m"), ("nir", "B08", "B08_10m")):
        scale, declared = _asset_scaling(item["assets"], names)
        _, of_jp2 = _asset_scaling(item["assets"], [f"{name}-jp2" for name in names])
        if facts.get("boa_offset_applied"):
            originals.append((scale, _first_known(of_jp2, by_baseline, OFFSET)))
            copies.append((scale, 0.0))
        else:
            originals.append((scale, _first_known(of_jp2, by_baseline, declared)))
            copies.append((scale, _first_known(declared, by_baseline)))
    name = facts.get("product_uri", item["id"]).removesuffix(".SAFE")
    day = date.fromisoformat(facts["datetime"][:10])
    return _Product(name, day, tuple(originals), tuple(copies), metadata)


def _asset_scaling(assets: dict, names: Sequence[str]) -> tuple[float, float | None]:
    asset: dict = next((assets[name] for name in names if name in assets), {})
    band = asset.get("raster:bands", [asset])[0]
    return float(band.get("scale", 0.0001)), band.get("offset", band.get("raster:offset"))


def _first_known(*offsets: float | None) -> float:
    for offset in offsets:
        if offset is not None:
            return float(offset)
    raise KeyError("processing_baseline")


def has_lost_offset(scene: Scene) -> bool:
    """Distributors of Sentinel-2 GeoTIFFs remove the offset, and do not always say so."""
    red = scene.bands[0]
    if scene.sensor != SENSOR or not red.offset or _is_original(red.file):
        return False
    stored = red.file.sample().filled(0)
    land = stored >= red.lowest
    if mask := scene.cloud_mask:
        land &= np.isin(mask.file.sample().filled(0), LAND_CODES)
    impossible = stored[land] * red.scale + red.offset < IMPOSSIBLE_REFLECTANCE
    return bool(impossible.sum() > STRAY_SHARE * land.sum())
