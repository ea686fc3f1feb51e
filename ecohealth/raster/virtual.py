"""Rasters that are not files, but are read like them: an array, and a raster under a mask."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from affine import Affine
from numpy.typing import ArrayLike
from rasterio.crs import CRS
from rasterio.windows import Window

from ecohealth.errors import InputError
from ecohealth.raster.grid import Grid
from ecohealth.raster.mosaic import Mosaic

FLAT_METRES = 'LOCAL_CS["Array",UNIT["metre",1]]'


@dataclass(frozen=True, kw_only=True, eq=False)
class ArrayRaster:
    """An array in memory."""

    values: np.ndarray
    grid: Grid
    blanks: tuple[float, ...]
    name: str = "The array"
    simulated: bool = False
    block_shape: tuple[int, int] = (1, 256)

    @property
    def dtype(self) -> np.dtype:
        return self.values.dtype

    def read(self, window: Window, out: np.ndarray) -> None:
        out[:] = self.values[window.toslices()]

    def close(self) -> None:
        """Nothing is open."""


def wrap_array(
    array: ArrayLike, *, cell_size_m: float | tuple[float, float], blanks: tuple[float, ...] = ()
) -> ArrayRaster:
    """Masked cells and NaN are no data. A pair of sizes is the cell's width and height."""
    values: Any = np.ma.asarray(array)
    if values.ndim != 2 or not values.size or values.dtype.kind not in "biuf":
        raise InputError(
            f"The array has the shape {values.shape} and the type {values.dtype}. "
            "Give rows and columns of class codes."
        )
    try:
        width_m, height_m = np.broadcast_to(np.asarray(cell_size_m, float), 2).tolist()
    except (TypeError, ValueError):
        width_m = height_m = np.nan
    if not all(isinstance(blank, Real) for blank in blanks):
        raise InputError(f"`nodata` is {blanks[0]!r:.60}. Give one number.")
    if not (0 < width_m < np.inf and 0 < height_m < np.inf):
        raise InputError(f"cell_size_m is {cell_size_m}. Give a length above 0.")
    if values.dtype == bool:
        values = values.astype(np.uint8)
    if np.ma.is_masked(values) or values.dtype == np.float16:
        values = values.astype(float).filled(np.nan)
    rows, columns = values.shape
    transform = Affine(width_m, 0, 0, 0, -height_m, rows * height_m)
    grid = Grid(CRS.from_wkt(FLAT_METRES), transform, columns, rows)
    grid.enforce_limits("The array")
    plain = np.asarray(values, values.dtype.newbyteorder("="))
    return ArrayRaster(values=plain, grid=grid, blanks=blanks)


class Overlap:
    """A raster of classes, read only where another raster on the same grid has data too."""

    def __init__(self, raster: Mosaic, other: Mosaic) -> None:
        self.raster, self.other = raster, other
        self.name, self.grid = raster.name, raster.grid
        self.blanks, self.block_shape = raster.blanks, raster.block_shape
        # If no code is known to mean no data, gaps are marked with NaN.
        self.dtype = raster.dtype if raster.blanks else np.result_type(raster.dtype, np.float32)

    def read(self, window: Window, out: np.ndarray) -> None:
        self.raster.read(window, out)
        others = np.empty(out.shape, self.other.dtype)
        self.other.read(window, others)
        out[self.other.is_blank(others)] = self.blanks[0] if self.blanks else np.nan

    def close(self) -> None:
        self.raster.close()
        self.other.close()


# Anything that the scan can read.
Raster = Mosaic | ArrayRaster | Overlap
