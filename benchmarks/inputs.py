"""Makes the simulated inputs, once: python -m benchmarks.inputs FOLDER NAME..."""

import json
import math
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
import shapely
from affine import Affine
from rasterio.crs import CRS
from rasterio.windows import Window

from benchmarks.ndvi_inputs import make_scenes
from ecohealth.examples import landscape
from ecohealth.raster.grid import Grid
from ecohealth.vector.grid import make_grid

SIDE = 28_672
PROVINCE = landscape.province_grid(SIDE)
IN_DEGREES = Grid(CRS.from_epsg(4326), Affine(0.00027, 0, 98, 0, -0.00027, 29), SIDE, SIDE)
TILE_SIDE = 7168
SMALL_SIDE, TILE_COUNTS = 32, (2250, 9000)
CELL_M = 1990
SITE = """\
name = "Simulated province"
legend = "clcd"
[units]
path = "units16.gpkg"
id = "code"
{grid}
{years}
"""
YEAR = '[years.{0}]\nlanduse = "landuse{0}.tif"\nndvi = "ndvi.tif"\n'


def province(folder: Path) -> None:
    for year in 2000, 2020:
        paint = partial(landscape.land_use, side=SIDE, year=year)
        landscape.write_raster(folder / f"landuse{year}.tif", PROVINCE, paint)
    paint = partial(landscape.scaled_ndvi, side=SIDE)
    landscape.write_raster(folder / "ndvi.tif", PROVINCE, paint, scale=1e-4, predictor=2)
    for count in 16, 1400:
        landscape.districts(PROVINCE, count).to_file(folder / f"units{count}.gpkg")
    units = landscape.districts(PROVINCE, 16)
    cells = make_grid(units.geometry, CELL_M, crs=units.crs)[0].rename(columns={"id": "code"})
    cells.to_file(folder / "cells.gpkg")
    _list_blocks(folder / "blocks.json", PROVINCE)
    years = YEAR.format(2000) + YEAR.format(2020)
    (folder / "province.toml").write_text(SITE.format(grid="", years=years))
    for name, size_m in {"cells10k": 6400, "cells100k": CELL_M}.items():
        site = SITE.format(grid=f"grid_m = {size_m}", years=YEAR.format(2000))
        (folder / f"{name}.toml").write_text(site)


def layouts(folder: Path) -> None:
    """The province's cells again, stored in three other ways."""

    def copy(window: Window, rows: range) -> np.ndarray:
        with rasterio.open(folder / "landuse2000.tif") as raster:
            part = Window(window.col_off, window.row_off + rows.start, window.width, len(rows))
            return raster.read(1, window=part)

    whole = partial(copy, PROVINCE.whole)
    landscape.write_raster(folder / "degrees.tif", IN_DEGREES, whole)
    landscape.districts(IN_DEGREES, 16).to_file(folder / "units_degrees.gpkg")
    stripes = {"tiled": False, "blockxsize": SIDE, "blockysize": 1, "compress": "lzw"}
    landscape.write_raster(folder / "striped.tif", PROVINCE, whole, **stripes)
    for top, left in TILE_SIDE * np.indices([SIDE // TILE_SIDE] * 2).reshape(2, -1).T:
        window = Window(int(left), int(top), TILE_SIDE, TILE_SIDE)
        path = folder / f"tiles/{top}_{left}.tif"
        landscape.write_raster(path, PROVINCE.part(window), partial(copy, window))


def tenfold(folder: Path) -> None:
    grid = landscape.province_grid(round(SIDE * math.sqrt(10)))
    paint = partial(landscape.land_use, side=grid.width)
    landscape.write_raster(folder / "tenfold.tif", grid, paint)
    landscape.districts(grid, 16).to_file(folder / "units_tenfold.gpkg")


def noise(folder: Path) -> None:
    codes = np.random.default_rng(0).choice(np.uint8([1, 2, 4, 5, 7, 8]), (4000, 4000))
    grid = landscape.province_grid(len(codes))
    landscape.write_raster(folder / "noise.tif", grid, lambda rows: codes[rows])


def many_tiles(folder: Path) -> None:
    """Tiles on one grid, and tiles that each lie on a grid of their own."""
    codes = np.full((SMALL_SIDE, SMALL_SIDE), 2, np.uint8)
    for count in TILE_COUNTS:
        for number in range(count):
            row, column = divmod(number, math.isqrt(count))
            for name, drift in ("aligned", 0), ("shifted", 0.002):
                left, top = (SMALL_SIDE + drift) * column, (SMALL_SIDE + drift) * row
                grid = PROVINCE.part(Window(left, top, SMALL_SIDE, SMALL_SIDE))
                path = folder / f"{name}{count}/{row}_{column}.tif"
                landscape.write_raster(path, grid, lambda rows: codes[rows], tiled=False)


def scenes(folder: Path) -> None:
    make_scenes(folder / "scenes", 10)


def _list_blocks(path: Path, grid: Grid) -> None:
    """For each row of blocks, the window that the units touch: the least that must be decoded."""
    region, side = landscape.districts(grid, 16).union_all(), landscape.BLOCK
    corners = side * np.indices([SIDE // side] * 2).reshape(2, -1)
    boxes = shapely.box(*(grid.transform @ corners), *(grid.transform @ (corners + side)))
    touched = pd.DataFrame(corners.T[shapely.intersects(region, boxes)], columns=["left", "top"])
    rows = touched.groupby("top")["left"].agg(["min", "max"]).itertuples()
    path.write_text(json.dumps([[left, top, last + side - left, side] for top, left, last in rows]))


if __name__ == "__main__":
    data = Path(sys.argv[1])
    data.mkdir(parents=True, exist_ok=True)
    makers = {
        maker.__name__: maker for maker in (province, layouts, tenfold, noise, many_tiles, scenes)
    }
    for name in sys.argv[2:]:
        if not (done := data / f"{name}.done").exists():
            print(f"Making the inputs: {name}", file=sys.stderr)
            makers[name](data)
            done.touch()
