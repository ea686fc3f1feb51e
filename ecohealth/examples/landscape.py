"""The simulated landscapes of the examples and benchmarks. They contain no real data.

    python -m ecohealth.examples.landscape DATA_FOLDER

Two random fields represent moisture and human pressure. Thresholds on them give the land use, in
CLCD's codes. Land use and moisture give the NDVI. Over the years, pressure rises in the east and
forest returns in the west.
"""

from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import rasterio
import shapely
from affine import Affine
from geopandas import GeoDataFrame
from numpy.typing import NDArray
from rasterio.crs import CRS
from rasterio.windows import Window

from ecohealth.arrays import Floats
from ecohealth.compiled import inner, kernel
from ecohealth.examples import survey
from ecohealth.raster.grid import Grid
from ecohealth.workers import start_workers

CROPLAND, FOREST, SHRUB, GRASSLAND, WATER, BARREN, IMPERVIOUS = 1, 2, 3, 4, 5, 7, 8
NDVI_OF_CODE = np.array([0, 0.62, 0.82, 0.72, 0.55, 0.05, 0, 0.15, 0.25], np.float32)
ALBERS = CRS.from_string("+proj=aea +lat_1=25 +lat_2=47 +lon_0=105 +datum=WGS84 +units=m")
YEARS = (2000, 2010, 2020)
EXAMPLE_SIDE, EXAMPLE_DISTRICTS, EXAMPLE_NDVI_STEP = 1536, 24, 4
BLOCK = 512

Painter = Callable[[range], np.ndarray]


def province_grid(side: int) -> Grid:
    return Grid(ALBERS, Affine(30, 0, -780_000, 0, -30, 3_120_000), side, side)


def land_use(rows: range, *, side: int, year: int = 2000, seed: int = 0) -> np.ndarray:
    moisture = _moisture(rows, side, seed)
    pressure = field(rows, side, {720: 0.6, 130: 0.5, 33: 0.4, 9: 0.3, 3: 0.245}, 2 * seed + 1)
    eastward = np.linspace(-1, 1, side, dtype=np.float32)
    pressure += (year - YEARS[0]) / 100 * (eastward + 0.3)
    codes = np.full(moisture.shape, GRASSLAND, np.uint8)
    np.putmask(codes, moisture < -0.8, BARREN)
    np.putmask(codes, moisture > -0.2, FOREST)
    np.putmask(codes, pressure > 0.3, CROPLAND)
    np.putmask(codes, pressure > 0.9, IMPERVIOUS)
    np.putmask(codes, moisture > 0.95, WATER)
    return codes


def scaled_ndvi(rows: range, *, side: int, year: int = 2000, seed: int = 0) -> np.ndarray:
    """NDVI × 10,000."""
    ndvi = NDVI_OF_CODE[land_use(rows, side=side, year=year, seed=seed)]
    ndvi += 0.08 * _moisture(rows, side, seed) + field(rows, side, {2: 0.03}, seed + year)
    return (ndvi * 10_000).astype(np.int16)


def _moisture(rows: range, side: int, seed: int) -> Floats:
    return field(rows, side, {610: 0.6, 110: 0.5, 29: 0.4, 8: 0.3, 3: 0.245}, 2 * seed)


def districts(grid: Grid, count: int, *, seed: int = 0) -> GeoDataFrame:
    """Districts with winding borders, which fill a little over half of the grid."""
    generator = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 180, endpoint=False)
    reach = 0.411 + 0.04 * np.sin(3 * angles + 1) + 0.025 * np.sin(5 * angles)
    outline = shapely.Polygon(0.5 + np.transpose(reach * [np.cos(angles), np.sin(angles)]))
    points = generator.random((20 * count, 2))
    centres = points[shapely.contains_xy(outline, points)][:count]
    for _ in range(4):  # Each round makes their sizes more equal.
        cells = shapely.voronoi_polygons(shapely.multipoints(centres), extend_to=outline)
        shapes = shapely.intersection(shapely.get_parts(cells), outline)
        centres = shapely.get_coordinates(shapely.centroid(shapes))
    shapes = shapes[np.lexsort(centres.round(1).T)]

    def winding(points: Floats) -> NDArray[np.float64]:
        bends = 0.006 * np.sin(55 * points[:, ::-1]) + 0.0012 * np.sin(230 * points[:, ::-1])
        return np.asarray(grid.to_map(*((points + bends) * grid.width).T), np.float64)

    shapes = shapely.transform(shapely.segmentize(shapes, 12 / grid.width), winding)
    numbers = range(1, len(shapes) + 1)
    fields = {"code": [f"D{n:04}" for n in numbers], "name": [f"District {n}" for n in numbers]}
    return GeoDataFrame(fields, geometry=shapes, crs=grid.crs.to_wkt()).assign(origin="simulated")


def write_raster(
    path: Path, grid: Grid, paint: Painter, *, scale: float = 1, **layout: Any
) -> None:
    """Write a GeoTIFF strip by strip, tagged as simulated. `layout` holds GDAL's options."""
    dtype = paint(range(1)).dtype
    profile = {"tiled": True, "blockxsize": BLOCK, "blockysize": BLOCK, "compress": "deflate"}
    profile |= {"nodata": 0 if dtype == np.uint8 else -32768, "bigtiff": "if_safer", **layout}
    strips = [range(top, min(top + BLOCK, grid.height)) for top in range(0, grid.height, BLOCK)]
    path.parent.mkdir(parents=True, exist_ok=True)
    profile |= {"count": 1, "dtype": dtype, "num_threads": "all_cpus", **vars(grid)}
    with start_workers() as workers, rasterio.open(path, "w", **profile) as raster:
        raster.update_tags(DATA_ORIGIN="simulated")
        raster.scales = (scale,)
        for rows, values in zip(strips, workers.map(paint, strips), strict=True):
            raster.write(values, 1, window=Window(0, rows.start, grid.width, len(rows)))


def write_simulated_example(folder: Path) -> None:
    side, step = EXAMPLE_SIDE, EXAMPLE_NDVI_STEP
    grid = province_grid(side)
    coarse = Grid(grid.crs, grid.transform @ Affine.scale(step), side // step, side // step)
    for year in YEARS:
        write_raster(folder / f"landuse_{year}.tif", grid, partial(land_use, side=side, year=year))
        fine = scaled_ndvi(range(side), side=side, year=year)
        ndvi = fine.reshape(side // step, step, -1, step).mean(axis=(1, 3)) / 100
        _write_ndvi(folder / f"ndvi_{year}.tif", coarse, ndvi)
    shapes = districts(grid, EXAMPLE_DISTRICTS).to_crs(4326)
    shapes.to_file(folder / "districts.geojson", COORDINATE_PRECISION=7)


def write_tengger_example(folder: Path) -> None:
    """10 m rasters under the simulated survey: an older belt has more vegetation."""
    side, cell_m = 260, 10
    x, y = pyproj.Proj(32648)(survey.LON, survey.LAT)
    west, north = np.round([x - side * cell_m / 2, y + side * cell_m / 2], -1)
    grid = Grid(CRS.from_epsg(32648), Affine(cell_m, 0, west, 0, -cell_m, north), side, side)
    north_m = (side / 2 - np.arange(side)) * cell_m
    growth = np.interp(north_m, [-800, 800, 1200], [0.45, -0.2, -0.9])[:, None]
    growth = growth + field(range(side), side, {24: 0.3, 7: 0.4, 3: 0.3}, 7)
    codes = np.select([growth > 0.45, growth > -0.1], [SHRUB, GRASSLAND], BARREN).astype(np.uint8)
    write_raster(folder / "landuse.tif", grid, lambda rows: codes[rows])
    _write_ndvi(folder / "ndvi.tif", grid, 100 * (0.2 + 0.15 * growth).clip(0.03))


def _write_ndvi(path: Path, grid: Grid, percent: Floats) -> None:
    """Write NDVI with two decimals, which keeps the files small."""
    stored = percent.round().astype(np.int16)
    write_raster(path, grid, lambda rows: stored[rows], scale=0.01, predictor=2)


def field(rows: range, width: int, octaves: dict[int, float], seed: int) -> Floats:
    """A smooth random field with a mean of 0. A value depends only on its place and the seed.

    The field is a sum of waves. `octaves` maps each wavelength, in cells, to its amplitude.
    """
    values = np.zeros((len(rows), width), np.float32)
    for length, height in octaves.items():
        _add_octave(values, rows.start, length, height, seed * 100_003 + length)
    return values


@kernel
def _add_octave(values: Floats, top: int, length: int, height: float, seed: int) -> None:
    """Random values on a lattice, with smooth steps between them."""
    upper, lower = np.empty(values.shape[1], np.float32), np.empty(values.shape[1], np.float32)
    _lattice_row(lower, top // length, length, height, seed)
    for row in range(len(values)):
        y, step = divmod(top + row, length)
        if row == 0 or step == 0:
            upper, lower = lower, upper
            _lattice_row(lower, y + 1, length, height, seed)
        down, line = np.float32(_eased(step / length)), values[row]
        for column in range(len(line)):
            line[column] += upper[column] + (lower[column] - upper[column]) * down


@inner
def _lattice_row(line: Floats, y: int, length: int, height: float, seed: int) -> None:
    for x in range(-(-len(line) // length)):
        left, right = _random(x, y, seed), _random(x + 1, y, seed)
        for step in range(min(length, len(line) - x * length)):
            line[x * length + step] = height * (left + (right - left) * _eased(step / length))


@inner
def _eased(share: float) -> float:
    return share * share * (3 - 2 * share)


@inner
def _random(x: int, y: int, seed: int) -> float:
    """A random number from −1 to 1, from the SplitMix64 hash of the arguments."""
    mixed = np.uint64(x + (y << 22) + (seed << 44) + seed) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(mixed >> np.uint64(40)) / 2**23 - 1


if __name__ == "__main__":
    parser = ArgumentParser(description="Write the rasters of the simulated examples.")
    parser.add_argument("data", type=Path, help="the folder for simulated/ and tengger/")
    data = parser.parse_args().data
    write_simulated_example(data / "simulated")
    write_tengger_example(data / "tengger")
