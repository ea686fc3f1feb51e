"""Compares `ecohealth/raster/warp.py` with GDAL's warp: python -m benchmarks.warp

It prints JSON: for each change of grid and each way, the processor's seconds, and the share of
cells that differ from transforming every cell centre with pyproj.
"""

import json
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pyproj
import rasterio
from affine import Affine
from rasterio.crs import CRS
from rasterio.vrt import WarpedVRT

from ecohealth.raster.grid import Grid
from ecohealth.raster.mosaic import open_mosaic
from ecohealth.raster.source import RasterFile

TARGET = Grid(CRS.from_epsg(32648), Affine(30, 0, 450_000, 0, -30, 2_800_000), 2048, 2048)
SOURCES = {
    "the next UTM zone": (32647, Affine(30, 0, 1_050_000, 0, -30, 2_820_000)),
    "degrees": (4326, Affine(3e-4, 0, 104.45, 0, -3e-4, 25.35)),
}
SOURCE_SIDE, NODATA, ROUNDS = 2560, 255, 3


def ours(path: Path) -> np.ndarray:
    with closing(open_mosaic(RasterFile(path)).on(TARGET)) as raster:
        cells = np.empty((TARGET.height, TARGET.width), raster.dtype)
        raster.read(TARGET.whole, cells)
    return cells


def gdal(path: Path, **options: float) -> np.ndarray:
    with rasterio.open(path) as source, WarpedVRT(source, **vars(TARGET), **options) as warped:
        return warped.read(1)


WAYS = {
    "ecohealth": ours,
    "GDAL": gdal,
    # rasterio fails with a tolerance of 0.
    "GDAL, tolerance 1e-9 cells": partial(gdal, tolerance=1e-9),
}


def exact(codes: np.ndarray, grid: Grid) -> np.ndarray:
    rows, columns = np.indices((TARGET.height, TARGET.width)) + 0.5
    transformer = pyproj.Transformer.from_crs(TARGET.crs, grid.crs, always_xy=True)
    places = ~grid.transform @ transformer.transform(*(TARGET.transform @ (columns, rows)))
    columns, rows = np.floor(places).astype(int).clip(-1, SOURCE_SIDE) + 1
    return np.pad(codes, 1, constant_values=NODATA)[rows, columns]


def compare(path: Path, grid: Grid) -> dict[str, dict[str, float]]:
    codes = np.random.default_rng(0).integers(0, NODATA, (SOURCE_SIDE, SOURCE_SIDE), np.uint8)
    profile = {"count": 1, "dtype": "uint8", "nodata": NODATA, "tiled": True}
    with rasterio.open(path, "w", **vars(grid), **profile) as raster:
        raster.write(codes, 1)
    expected = exact(codes, grid)
    wrong = {name: float((way(path) != expected).mean()) for name, way in WAYS.items()}
    seconds = dict.fromkeys(WAYS, np.inf)
    for name, way in [*WAYS.items()] * ROUNDS:
        start = process_time()
        way(path)
        seconds[name] = min(seconds[name], process_time() - start)
    return {name: {"seconds": seconds[name], "wrong": wrong[name]} for name in WAYS}


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        found = {
            name: compare(
                Path(folder, f"{epsg}.tif"),
                Grid(CRS.from_epsg(epsg), transform, SOURCE_SIDE, SOURCE_SIDE),
            )
            for name, (epsg, transform) in SOURCES.items()
        }
    print(json.dumps(found))
