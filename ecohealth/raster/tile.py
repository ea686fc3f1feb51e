"""One raster file: what its header declares, whether it is damaged, and how a window is read."""

import re
import warnings
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain, product
from pathlib import Path

import numpy as np
from rasterio._base import get_dataset_driver
from rasterio.crs import CRS
from rasterio.enums import MaskFlags
from rasterio.errors import NotGeoreferencedWarning
from rasterio.io import DatasetReader
from rasterio.windows import Window, subdivide

from ecohealth.arrays import Floats
from ecohealth.errors import InputError
from ecohealth.raster.bands import Years, choose_band
from ecohealth.raster.grid import Grid, extent, is_on_earth
from ecohealth.raster.location import Location, check_readable, faults_of, hdf4_refusal, signature
from ecohealth.raster.netcdf import check_axes, choose_variable, is_cut_netcdf, longitude_axis
from ecohealth.raster.source import LAND_USE, NDVI, RasterFile, Role

# The smallest possible cell and the largest possible coordinate, in the units of any CRS.
LEAST_CELL, FARTHEST = 1e-9, 1e9
MOST_LONGITUDE = 400
SAMPLE_SIDE, QUANTILES = 128, 64
# Fills that files often hold without declaring them.
FILLS = (-9999, -99999, -999999, -32768, -32767, 32767, 65535, -(2**31), 2**31 - 1, 2**32 - 1)
# A product has few fills. More distinct numbers than this are data.
MOST_FILLS = 16
# Larger numbers are no data in any raster.
LARGEST = 1e15
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.IGNORECASE)
HDF4_SIGNATURE = b"\x0e\x03\x13\x01"

Range = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Tile:
    location: Location
    files: tuple[Path, ...]
    """The file on disk, its sidecars and, for a VRT, its sources."""
    band: int
    years: Years
    """Empty if the file states none."""
    grid: Grid
    dtype: np.dtype
    fills: tuple[float, ...]
    """The stored numbers that mean no data."""
    valid: Range | None
    """Stored numbers outside this range mean no data too."""
    masked: bool
    """Whether a mask or alpha band marks its empty cells."""
    declares_nodata: bool
    scale: float
    offset: float
    block_shape: tuple[int, int]
    tags: dict[str, str]
    quantiles: tuple[float, ...] = ()
    """Quantiles of a sample of the stored numbers, if asked for and if enough cells have data."""

    def read(self, dataset: DatasetReader, window: Window, out: np.ndarray) -> None:
        if dataset.dtypes[self.band - 1] == self.dtype:
            dataset.read(self.band, window=window, out=out)
        else:
            out[:] = dataset.read(self.band, window=window).astype(self.dtype)


def inspect_tile(
    location: Location, source: RasterFile, role: Role, *, year: int | None, sampled: bool
) -> Tile:
    """Read a file's header, and refuse one that cannot be measured."""
    path = location.path
    if path.suffix.lower() == ".hdf" and path.is_file() and signature(path) == HDF4_SIGNATURE:
        raise hdf4_refusal(path, path.stem)
    with faults_of(location, path), warnings.catch_warnings(), ExitStack() as stack:
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        dataset = stack.enter_context(location.open())
        if variable := choose_variable(dataset, location, source.variable, role):
            location = replace(location, gdal_pattern=variable)
            dataset = stack.enter_context(location.open())
        tile = _make_tile(dataset, location, source, role, year)
        if not sampled and not tile.valid:
            return tile
        sample = _sample(dataset, tile)
    if tile.valid:
        scale = source.scale or tile.scale or 1
        offset = tile.offset if source.offset is None else source.offset
        tile = replace(tile, valid=range_as_stored(tile.valid, scale, offset, sample))
    if tile.valid:
        sample = sample[(tile.valid[0] <= sample) & (sample <= tile.valid[1])]
    if len(sample) < QUANTILES:
        return tile
    places = np.linspace(0, len(sample) - 1, QUANTILES).astype(int)
    return replace(tile, quantiles=tuple(np.sort(sample)[places].tolist()))


def _make_tile(
    dataset: DatasetReader, location: Location, source: RasterFile, role: Role, year: int | None
) -> Tile:
    files = _files(dataset, location)
    band, years = choose_band(dataset, location, source, year, role)
    check_axes(dataset, location)
    grid = _grid(dataset, str(location), source.crs, role)
    _check_whole(dataset, band, location.file)
    dtype, nodata = np.dtype(dataset.dtypes[band - 1]), dataset.nodatavals[band - 1]
    tags, is_netcdf = dataset.tags() | dataset.tags(band), dataset.driver == "netCDF"
    if dtype == np.int8 and 127 < (_tagged_range(tags, dtype) or (0, 0))[1] <= 255:
        # NetCDF's older way to say that bytes are unsigned.
        dtype, tags = np.dtype(np.uint8), tags | {"_Unsigned": "true"}
    valid, fills = _tagged_range(tags, dtype), _numbers(tags, dtype, "_FillValue", "missing_value")
    if not is_netcdf:
        # Other formats inherit these tags from NetCDF. They are wrong after scaling or recoding.
        valid = None if dtype.kind == "f" or role == LAND_USE else valid
        fills = [fill for fill in fills if fill or nodata is None]
    if role == NDVI:  # Its flags mean cloud, snow or sea. In other rasters they may be classes.
        fills += _numbers(tags, dtype, "flag_values")
    masked = MaskFlags.per_dataset in dataset.mask_flag_enums[band - 1]
    # GDAL reports a nodata value for every NetCDF variable.
    has_nodata = nodata is not None and (not is_netcdf or "_FillValue" in tags)
    return Tile(
        location=location,
        files=files,
        band=band,
        years=years,
        grid=grid,
        dtype=dtype,
        fills=as_stored([*([] if nodata is None else [nodata]), *fills], dtype),
        valid=valid,
        masked=masked,
        declares_nodata=has_nodata or masked or bool(fills),
        scale=dataset.scales[band - 1],
        offset=dataset.offsets[band - 1],
        block_shape=dataset.block_shapes[band - 1],
        tags=dataset.tags(),
    )


def _sample(dataset: DatasetReader, tile: Tile) -> Floats:
    """Sample three windows along the diagonal, and more windows if those hold too little data."""
    size = np.array([tile.grid.width, tile.grid.height]) - 1

    def corner(share: object) -> tuple[int, ...]:  # So that a window lies within one block.
        return tuple(size * share // SAMPLE_SIDE * SAMPLE_SIDE)

    diagonal = dict.fromkeys(corner(sixths / 6) for sixths in (1, 3, 5))
    lattice = map(corner, product(np.linspace(0, 1, 8), repeat=2))
    parts: dict[tuple[int, int], Floats] = {}
    for left, top in chain(diagonal, lattice):
        if len(parts) >= len(diagonal) and sum(map(len, parts.values())) >= QUANTILES:
            break
        if (left, top) in parts:
            continue
        window = Window(int(left), int(top), SAMPLE_SIDE, SAMPLE_SIDE).intersection(tile.grid.whole)
        values = np.empty((window.height, window.width))
        tile.read(dataset, window, values)
        shown = dataset.read_masks(tile.band, window=window) > 0 if tile.masked else True
        parts[left, top] = values[shown & (abs(values) < LARGEST) & ~np.isin(values, tile.fills)]
    return np.concatenate([*parts.values()])


def _files(dataset: DatasetReader, location: Location) -> tuple[Path, ...]:
    if location.inside:
        return (location.path,)
    listed = [file for file in map(Path, dataset.files) if file.is_file()]
    if str(location.path) not in location.gdal_name:
        listed = [file.resolve() for file in listed]  # They were reached through links.
    for file in listed[1:]:
        check_readable(file)  # GDAL would silently skip a sidecar that it may not read.
    return tuple(listed or [location.path])


def _grid(dataset: DatasetReader, name: str, declared: str | int | None, role: Role) -> Grid:
    transform = dataset.transform
    has_position = (np.abs(transform[:6]) < FARTHEST).all()
    has_size = abs(transform.determinant) > LEAST_CELL**2
    grid = Grid(dataset.crs, transform, dataset.width, dataset.height)
    grid.enforce_limits(name)
    if transform.is_identity or not (has_position and has_size):
        raise InputError(
            f"{name} has no usable cell size and position. "
            "Put its world file (.tfw) beside it, or export it again as a GeoTIFF."
        )
    # The user's CRS applies only if the file has no usable CRS of its own.
    if declared is not None and not (_is_possible(grid) and is_on_earth(grid.crs)):
        from ecohealth.vector.crs import parse_crs  # It loads geopandas, which is slow.

        grid = replace(grid, crs=CRS.from_wkt(parse_crs(declared).to_wkt()))
    if not dataset.crs and not (grid.crs and grid.crs.is_geographic) and longitude_axis(dataset):
        in_degrees = replace(grid, crs=CRS.from_epsg(4326))
        grid = in_degrees if _is_possible(in_degrees) else grid
    if not _is_possible(grid):
        fault = "which cannot be degrees" if grid.crs else "and has no CRS"
        example = 4326 if max(map(abs, grid.bounds)) <= 361 and not grid.crs else 32648
        key = role.key("crs", f'"EPSG:{example}"')
        raise InputError(
            f"{name} spans {extent(grid.bounds)}, {fault}. Declare its true CRS, as in {key}."
        )
    if "complex" in dataset.dtypes[0]:
        raise InputError(f"{name} holds complex numbers. Give a raster of real numbers.")
    return grid


def _is_possible(grid: Grid) -> bool:
    if not grid.crs or not grid.crs.is_geographic:
        return bool(grid.crs)
    left, bottom, right, top = grid.bounds
    has_latitudes = max(-bottom, top) <= 90 + abs(grid.transform.e)
    return bool(has_latitudes and max(-left, right) <= MOST_LONGITUDE)


def _check_whole(dataset: DatasetReader, band: int, path: Path) -> None:
    """Raise an error for `faults_of` if the file's end is missing, even if no unit needs it."""
    driver = dataset.driver
    if dataset.name.startswith("<VRTDataset"):  # A view with a header in UTF-8.
        driver = get_dataset_driver(dataset.files[0])
    if driver == "AAIGrid":
        # Read from the top. If asked for a row far past the end of the file, GDAL never returns.
        for rows in subdivide(Window(0, 0, 1, dataset.height), 512, 1):
            dataset.read(band, window=rows)
    elif _reads_zeros_past_its_end(dataset, driver, path):
        raise EOFError("it ends too early")
    elif not dataset.name.startswith("/vsizip/"):  # A zip's own index lies at its end.
        dataset.read(band, window=Window(dataset.width - 1, dataset.height - 1, 1, 1))


def _reads_zeros_past_its_end(dataset: DatasetReader, driver: str, path: Path) -> bool:
    if path.suffix.lower() == ".zip":
        return False
    if driver == "ENVI" and dataset.tags(ns="ENVI").get("file_compression", "0") == "0":
        cells = dataset.count * dataset.width * dataset.height
        return path.stat().st_size < cells * np.dtype(dataset.dtypes[0]).itemsize
    return driver == "netCDF" and is_cut_netcdf(path)


def as_stored(values: Iterable[float], dtype: np.dtype) -> tuple[float, ...]:
    """Return each value as a raster of this type would store it, if it can.

    For a fraction, the nearest floats are added, because a raster calculator may round to them.

    >>> as_stored([255, -1, 0.5, 255], np.dtype("uint8"))
    (255,)
    >>> float(np.float32(-3000) * np.float32(0.0001)) in as_stored([-0.3], np.dtype("float32"))
    True
    """
    stored: list[float] = []
    with np.errstate(all="ignore"):
        for value in values:
            if dtype.kind == "f" and value % 1:
                exact: list[np.floating] = [np.float64(value), np.float32(value)]
                near = [np.nextafter(one, one * side) for one in exact for side in (0, 2)]
                stored += np.array([*exact, *near], float).astype(dtype).tolist()
            elif (one := np.array(value, float).astype(dtype).item()) == value or dtype.kind == "f":
                stored.append(one)
    return tuple(dict.fromkeys(filter(np.isfinite, stored)))


def _tagged_range(tags: Mapping[str, str], dtype: np.dtype) -> Range | None:
    ends = _numbers(tags, dtype, "valid_range")
    if len(ends) != 2:
        low, high = (_numbers(tags, dtype, tag) for tag in ("valid_min", "valid_max"))
        if not low and not high:
            return None
        ends = [min(low, default=-np.inf), max(high, default=np.inf)]
    return (ends[0], ends[1]) if ends[0] < ends[1] else None


def range_as_stored(valid: Range, scale: float, offset: float, sample: Floats) -> Range | None:
    """Convert a valid range to stored numbers. It should be stored so, but many files scale it.

    Return None if the range would hide most of the data either way.

    >>> range_as_stored((-1, 1), 0.01, 0, np.array([50]))
    (-100.0, 100.0)
    >>> range_as_stored((0, 100), 0.1, 0, np.array([50, 254, 255]))
    (0, 100)
    >>> range_as_stored((0, 10), 1, 0, np.arange(100.0))
    """
    ends = np.array(valid)
    finite = ends[np.isfinite(ends)]
    looks_scaled = (finite % 1).any() or (abs(finite).max() == 1 and valid != (1, np.inf))
    if (scale, offset) != (1, 0) and (looks_scaled or _hides_data(valid, sample)):
        low, high = np.sort(((ends - offset) / scale).round()).tolist()
        valid = low, high
    return None if _hides_data(valid, sample) else valid


def _hides_data(valid: Range, sample: Floats) -> bool:
    outside = sample[(sample < valid[0]) | (sample > valid[1])]
    return len(outside) > len(sample) / 2 and len(np.unique(outside)) > MOST_FILLS


def _numbers(tags: Mapping[str, str], dtype: np.dtype, *names: str) -> list[float]:
    """Read all the numbers of these tags. GDAL itself reports only one fill value."""
    numbers = [float(number) for name in names for number in _NUMBER.findall(tags.get(name, ""))]
    if dtype.kind != "u" or "_Unsigned" not in tags:
        return numbers
    # Classic NetCDF has no unsigned types, and writes 255 as -1.
    span = 256**dtype.itemsize
    return [number + span if -span / 2 <= number < 0 else number for number in numbers]
