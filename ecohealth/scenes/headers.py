"""What a scene's rasters say of it: its grid, and whether its numbers are as its metadata says."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from rasterio.crs import CRS
from rasterio.errors import NotGeoreferencedWarning
from rasterio.io import DatasetReader

from ecohealth.errors import InputError, Problems, listing
from ecohealth.raster.damage import check_readable, check_whole
from ecohealth.raster.grid import Grid, is_on_earth
from ecohealth.raster.location import band_names
from ecohealth.scenes import sentinel
from ecohealth.scenes.files import SceneFile
from ecohealth.scenes.scene import Band, Scene
from ecohealth.vocabulary.text import Text

# No reflectance and no NDVI is larger, and no product's stored numbers all stay below it.
MOST_PHYSICAL_VALUE = 2
# Land is never this dark, so more than a stray few such cells show a wrong offset.
IMPOSSIBLE_REFLECTANCE, STRAY_SHARE = -0.02, 0.02
SENTINEL_LAND_CODES = (4, 5)
SAMPLE_SIDE = 256
MOST_DEGREES = 400

OFFSET_GONE = Text(
    "{scene} declares an offset that its bands no longer have, so none was applied",
    "{scene} 的元数据声明了偏移量，但其波段已去除该偏移量，故未再次应用",
)


@dataclass(frozen=True)
class Headers:
    scene: Scene
    grid: Grid
    floats: tuple[SceneFile, ...]
    """The rasters that hold floating-point numbers, as no agency's own do."""
    striped: bool
    files: tuple[Path, ...]
    """What GDAL reads: also sidecars, and the sources of a VRT."""


def read_headers(scene: Scene) -> Headers:
    """Read the headers, and refuse rasters that do not belong together."""
    problems = Problems()
    grids, floats, striped = [], [], False
    files: list[Path] = []
    for member in scene.rasters:
        with problems.gather(), checked(member) as dataset:
            grids.append(_grid_of(dataset, member))
            files += map(Path, dataset.files)
            striped |= dataset.block_shapes[member.index - 1][1] == dataset.width
            if dataset.dtypes[member.index - 1].startswith("float"):
                floats.append(member)
    problems.raise_any()
    first = grids[0]
    for number, (member, grid) in enumerate(zip(scene.rasters, grids, strict=True)):
        is_band = number < len(scene.bands)
        if not (first.aligned_window(grid) == first.whole if is_band else _covers(grid, first)):
            raise InputError(
                f"{member}: its grid ({_described(grid)}) does not match that of "
                f"{scene.rasters[0].name} ({_described(first)}). "
                "Use the files of one scene, all clipped and projected alike."
            )
    return Headers(scene, first, tuple(floats), striped, tuple(files))


@contextmanager
def checked(member: SceneFile) -> Iterator[DatasetReader]:
    """Open a raster for the first time, and refuse one that cannot be a scene's band."""
    check_readable(member.path)
    with (
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        member.open() as dataset,
    ):
        check_band(dataset, member)
        grid = _grid_of(dataset, member)
        if dataset.transform.is_identity:
            raise InputError(
                f"{member}: it has no cell size and position. Put its world file (.tfw) beside "
                "it, or download it again."
            )
        if not is_on_earth(grid.crs):
            raise InputError(
                f"{member}: it has no CRS. Download it again, or give the bands to "
                "`ecohealth ndvi` as --red and --nir with their true CRS, such as --crs EPSG:32648."
            )
        if _is_past_the_globe(grid):
            raise InputError(
                f"{member}: its coordinates ({_described(grid)}) cannot be degrees. Give the bands "
                "to `ecohealth ndvi` as --red and --nir with their true CRS, as --crs EPSG:32648."
            )
        grid.enforce_limits(member)
        check_whole(dataset, member.index, member.path)
        yield dataset


def check_band(dataset: DatasetReader, member: SceneFile) -> None:
    if not dataset.count:
        variables = listing(name.rpartition(":")[2] for name in dataset.subdatasets)
        raise InputError(
            f"{member}: it holds several variables ({variables}). Save red and near infrared as "
            "GeoTIFFs, or in Python name each with RasterFile's `variable`."
        )
    if member.band is not None and member.band not in dataset.indexes:
        raise InputError(
            f"{member.path} has no band {member.band}. Give --red-band and --nir-band from 1 to "
            f"{dataset.count}."
        )
    if member.band is None and dataset.count > 1:
        named = [f"{n} is {name}" for n, name in enumerate(band_names(dataset), 1) if name]
        names = f" ({listing(named, most=15)})" if named else ""
        raise InputError(
            f"{member}: it has {dataset.count} bands{names}. Give the numbers of red and near "
            "infrared with --red-band and --nir-band."
        )


def _grid_of(dataset: DatasetReader, member: SceneFile) -> Grid:
    grid = Grid(dataset.crs, dataset.transform, dataset.width, dataset.height)
    # A declaration fills a gap, and must not move a raster that knows its place.
    if member.crs and (not is_on_earth(grid.crs) or _is_past_the_globe(grid)):
        return replace(grid, crs=CRS.from_wkt(member.crs))
    return grid


def _is_past_the_globe(grid: Grid) -> bool:
    return grid.crs.is_geographic and max(map(abs, grid.bounds)) > MOST_DEGREES


def _covers(quality: Grid, band: Grid) -> bool:
    """A quality raster may be coarser than the bands, and fall short by a cell of its own."""
    relative = ~quality.transform @ band.transform
    corners = np.array([relative @ (0, 0), relative @ (band.width, band.height)])
    inside = (corners > -1).all() and (corners < (quality.width + 1, quality.height + 1)).all()
    return bool(inside) and relative.is_rectilinear and quality.crs == band.crs


def _described(grid: Grid) -> str:
    corner = f"{grid.transform.c:.10g}, {grid.transform.f:.10g}"
    return f"{grid.width} × {grid.height} cells of {grid.transform.a:.6g} from {corner}"


def calibrated(headers: Headers) -> tuple[Headers, tuple[Text, ...]]:
    """Drop any scaling that someone has already applied, as a sample of the cells shows."""
    scene = headers.scene
    bands = tuple(
        _unscaled(band) if band.member in headers.floats else band for band in scene.bands
    )
    scene = replace(scene, bands=bands)
    if not _has_lost_offset(scene):
        return replace(headers, scene=scene), ()
    scene = replace(scene, bands=tuple(replace(band, offset=0) for band in bands))
    return replace(headers, scene=scene), (OFFSET_GONE.format(scene=scene.name),)


def sample(member: SceneFile) -> np.ma.MaskedArray:
    """An even sample of the stored numbers, of one shape for every raster."""
    with member.open() as dataset:
        values = dataset.read(member.index, out_shape=(SAMPLE_SIDE, SAMPLE_SIDE), masked=True)
    for fill in {member.nodata, *member.fills} - {None}:
        values = np.ma.masked_where(values.data == fill, values)
    return np.ma.masked_invalid(values)


def _unscaled(band: Band) -> Band:
    if band.scale == 1:
        return band
    values = sample(band.member).compressed()
    if ((values > MOST_PHYSICAL_VALUE) & (values <= band.highest)).any():
        return band
    return Band(band.member, 1, 0, lowest=-1, highest=MOST_PHYSICAL_VALUE)


def _has_lost_offset(scene: Scene) -> bool:
    """Distributors of Sentinel-2 GeoTIFFs remove the offset, and do not always say so."""
    red = scene.bands[0]
    if scene.sensor != sentinel.SENSOR or not red.offset or sentinel.is_original(red.member):
        return False
    stored = sample(red.member).filled(0)
    land = stored >= red.lowest
    if scene.quality:
        land &= np.isin(sample(scene.quality.member).filled(0), SENTINEL_LAND_CODES)
    impossible = stored[land] * red.scale + red.offset < IMPOSSIBLE_REFLECTANCE
    return bool(impossible.sum() > STRAY_SHARE * land.sum())
