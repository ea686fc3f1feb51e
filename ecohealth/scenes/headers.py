"""Checks a scene's rasters: that they fit together, and that their scaling is as declared."""

from dataclasses import replace

import numpy as np

from ecohealth.errors import InputError, Problems
from ecohealth.raster.grid import Grid
from ecohealth.scenes import sentinel
from ecohealth.scenes.files import SceneFile
from ecohealth.scenes.scene import Band, Scene
from ecohealth.vocabulary.text import Text

# Reflectance and NDVI are never larger than this, and unscaled numbers nearly always are.
MOST_PHYSICAL_VALUE = 2
# Land is never this dark, so more than a few such cells mean that the offset is wrong.
IMPOSSIBLE_REFLECTANCE, STRAY_SHARE = -0.02, 0.02
SENTINEL_LAND_CODES = (4, 5)
SAMPLE_SIDE = 256

OFFSET_GONE = Text(
    "{scene} declares an offset that its bands no longer have, so none was applied",
    "{scene} 的元数据声明了偏移量，但其波段已去除该偏移量，故未再次应用",
)


def read_headers(scene: Scene) -> Scene:
    """Inspect each raster of the scene, and refuse rasters that do not belong together."""
    problems = Problems()

    def inspected(file: SceneFile) -> SceneFile:
        with problems.gather():
            return file.inspected()
        return file

    scene = scene.with_rasters(inspected)
    problems.raise_any()
    first = scene.grid
    for number, file in enumerate(scene.rasters):
        grid, is_band = file.header.grid, number < len(scene.bands)
        if not (first.aligned_window(grid) == first.whole if is_band else _covers(grid, first)):
            raise InputError(
                f"{file}: its grid ({_described(grid)}) does not match that of "
                f"{scene.rasters[0].name} ({_described(first)}). "
                "Use the files of one scene, all clipped and projected in the same way."
            )
    return scene


def _covers(quality: Grid, band: Grid) -> bool:
    """A quality raster may be coarser than the bands, and may end one of its cells early."""
    relative = ~quality.transform @ band.transform
    corners = np.array([relative @ (0, 0), relative @ (band.width, band.height)])
    inside = (corners > -1).all() and (corners < (quality.width + 1, quality.height + 1)).all()
    return bool(inside) and relative.is_rectilinear and quality.crs == band.crs


def _described(grid: Grid) -> str:
    corner = f"{grid.transform.c:.10g}, {grid.transform.f:.10g}"
    return f"{grid.width} × {grid.height} cells of {grid.transform.a:.6g} from {corner}"


def calibrated(scene: Scene) -> tuple[Scene, tuple[Text, ...]]:
    """Drop any scaling that a sample of the cells shows to have been applied already."""
    scene = replace(scene, bands=tuple(map(_unscaled, scene.bands)))
    if not _has_lost_offset(scene):
        return scene, ()
    bands = tuple(replace(band, offset=0) for band in scene.bands)
    return replace(scene, bands=bands), (OFFSET_GONE.format(scene=scene.name),)


def sample(file: SceneFile) -> np.ma.MaskedArray:
    """Read an even sample of the stored numbers. It has the same shape for every raster."""
    tile = file.header
    with file.open() as dataset:
        values = dataset.read(tile.band, out_shape=(SAMPLE_SIDE, SAMPLE_SIDE), masked=True)
    values = values.astype(tile.dtype)
    return np.ma.masked_invalid(np.ma.masked_where(np.isin(values.data, tile.fills), values))


def _unscaled(band: Band) -> Band:
    # The agencies store whole numbers, so only floating-point bands can have been scaled.
    if band.scale == 1 or band.file.header.dtype.kind != "f":
        return band
    values = sample(band.file).compressed()
    if ((values > MOST_PHYSICAL_VALUE) & (values <= band.highest)).any():
        return band
    return Band(band.file, 1, 0, lowest=-1, highest=MOST_PHYSICAL_VALUE)


def _has_lost_offset(scene: Scene) -> bool:
    """Distributors of Sentinel-2 GeoTIFFs remove the offset, and do not always say so."""
    red = scene.bands[0]
    if scene.sensor != sentinel.SENSOR or not red.offset or sentinel.is_original(red.file):
        return False
    stored = sample(red.file).filled(0)
    land = stored >= red.lowest
    if scene.quality:
        land &= np.isin(sample(scene.quality.file).filled(0), SENTINEL_LAND_CODES)
    impossible = stored[land] * red.scale + red.offset < IMPOSSIBLE_REFLECTANCE
    return bool(impossible.sum() > STRAY_SHARE * land.sum())
