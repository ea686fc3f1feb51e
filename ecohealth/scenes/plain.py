"""Plain bands: red and near-infrared rasters that belong to no known product."""

import math
import re
from dataclasses import replace

import numpy as np

from ecohealth.errors import InputError, listing
from ecohealth.raster.location import Location, check_readable, unpacked_copy
from ecohealth.raster.source import RasterFile, expand
from ecohealth.raster.tile import FILLS
from ecohealth.scenes.files import RASTERS, SceneFile, at_path, on_disk
from ecohealth.scenes.scene import Band, Scene

PRODUCT_NAME = re.compile(
    r"L[COTEM]0\d_|SR_B\d|S2[A-D]_|T\d\d[A-Z]{3}_\d{8}|(?<![A-Z0-9])B(?:04|08|8A)(?![A-Z0-9])",
    re.IGNORECASE,
)
# Landsat 8 and 9 store a reflectance of 0 as 5,000, and Level-2 as 7,273. No other red is so high.
LANDSAT_ZERO = 5000
# Larger numbers are an undeclared fill.
HIGHEST = 65534
REMEDY = (
    "Give the scene's folder instead, or give --scale and --offset: 0.0000275 and -0.2 for Landsat "
    "Level-2, 0.0001 and -0.1 for Sentinel-2 from baseline 04.00, or --offset 0 for none."
)


def file_of(source: RasterFile) -> SceneFile:
    """Find and inspect the one raster that `source` names."""
    if source.crs is not None:
        from ecohealth.vector.crs import parse_crs  # It loads geopandas, which is slow.

        parse_crs(source.crs)  # Refuse an unknown CRS, even if the file has its own.
    paths = expand(source.patterns)
    if len(paths) != 1 or paths[0].is_dir():
        raise InputError(
            f"{source}: a band must be one file. Name the file, or join its tiles as a VRT."
        )
    file = on_disk(paths[0])
    file = _only_raster(file) if file.is_archive else file
    return replace(file, given=source).inspected()


def _only_raster(archive: SceneFile) -> SceneFile:
    check_readable(archive.path)
    folder = unpacked_copy(archive.path)
    found = [one for one in at_path(folder) if one.name.lower().endswith((*RASTERS, ".dat", ".nc"))]
    if len(found) != 1:
        held = f"several rasters ({listing(one.name for one in found)})" if found else "no GeoTIFF"
        raise InputError(f"{archive}: it holds {held}. Unpack it, and name the bands' own files.")
    inside = found[0].path.relative_to(folder).as_posix()
    return replace(archive, inside=inside, location=Location(archive.path, inside, in_place=False))


def read_scene(first: SceneFile, second: SceneFile) -> Scene:
    """Make a scene of the red and the near-infrared raster, as `file_of` returns them."""
    red, nir = first.given, second.given
    assert red and nir
    first, second = first.with_fills(FILLS), second.with_fills(FILLS)
    bands = (_band(first, red), _band(second, nir))
    is_same_band = first.header.band == second.header.band and red.variable == nir.variable
    if is_same_band and first.path.samefile(second.path):
        raise InputError(
            f"{first} is given as both red and near infrared. Give two rasters, or two bands of "
            "one with --red-band and --nir-band."
        )
    if (red.scale is None) != (nir.scale is None) and not is_tagged(second if red.scale else first):
        raise InputError(f"Only one of {first} and {second} has a scale. Give one for each.")
    if (red.offset is None) != (nir.offset is None):
        raise InputError(f"Only one of {first} and {second} has an offset. Give one for each.")
    if red.offset is None:
        _refuse_lost_offset(first, second)
    pairs = (first.name, red.band), (second.name, nir.band)
    names = (f"{name} band {band}" if band else name for name, band in pairs)
    return Scene(" and ".join(names), None, None, None, bands)


def _band(file: SceneFile, source: RasterFile) -> Band:
    scale, offset = source.scale, source.offset
    if scale is not None and not 0 < scale < math.inf:
        raise InputError(f"The scale is {scale}. Give a number above 0, such as 0.0001.")
    if offset and (scale is None or not math.isfinite(offset)):
        raise InputError(f"The offset is {offset}. Give it in reflectance, and give a scale too.")
    tile = file.header
    scaling = (scale or tile.scale, tile.offset if offset is None else offset)
    low, high = tile.valid or (-HIGHEST, HIGHEST)
    return Band(file, *scaling, lowest=max(low, -HIGHEST), highest=min(high, HIGHEST))


def is_tagged(file: SceneFile) -> bool:
    return (file.header.scale, file.header.offset) != (1, 0)


def _refuse_lost_offset(red: SceneFile, nir: SceneFile) -> None:
    if is_tagged(red) != is_tagged(nir):
        raise InputError(f"Only one of {red} and {nir} has a scale tag. {REMEDY}")
    if is_tagged(red):
        return
    values = red.sample().compressed()
    stored = values[(values > 2) & (values <= HIGHEST)]
    named = PRODUCT_NAME.search(red.name)
    if stored.size and (named or np.quantile(stored, 0.01) > LANDSAT_ZERO):
        raise InputError(
            f"{red}: from its {'name' if named else 'values'}, it is a Landsat or Sentinel-2 band "
            f"whose numbers have an offset that the file does not declare. {REMEDY}"
        )
