"""Resampling by nearest neighbour: which source cell lies under each centre of a target grid.

GDAL's warp is not used. By default it gives about 4% of the cells a wrong neighbour, and when it is
set to be exact it takes 30 times as long or more. `benchmarks/warp.py` measures both.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyproj
from rasterio.windows import Window, subdivide

from ecohealth.arrays import Floats, Ints
from ecohealth.raster.grid import Grid

SIDE = 512
# A centre on a border goes to the next cell, whatever the rounding error.
NUDGE_CELLS = 1e-8
MOST_SOURCE_CELLS = 2**24


@dataclass(frozen=True)
class Lookup:
    target: Window
    source: Window
    cells: Ints
    """The raster's column and row, as the first axis, for each cell of `target`."""

    def take(self, values: np.ndarray, fill: float) -> np.ndarray:
        """The values of `source` on `target`."""
        from ecohealth.raster.warp_kernels import take

        taken = np.empty(self.cells.shape[1:], values.dtype)
        corner = int(self.source.col_off), int(self.source.row_off)
        take(np.ascontiguousarray(values), corner, self.cells, values.dtype.type(fill), taken)
        return taken


def lookups(source: Grid, target: Grid, window: Window) -> Iterator[Lookup]:
    """Yield a lookup for each part of the target's window that has the source under it."""
    locate = _Locator(source, target)
    parts = subdivide(window, SIDE, SIDE)
    while parts:
        part = parts.pop()
        cells = locate.cells_under(part)
        left, top = cells.min(axis=(1, 2)).clip(0).tolist()
        right, bottom = np.minimum(cells.max(axis=(1, 2)) + 1, [source.width, source.height])
        if right <= left or bottom <= top:
            continue
        under = Window(left, top, int(right) - left, int(bottom) - top)
        if under.width * under.height > MOST_SOURCE_CELLS:
            parts += subdivide(part, -(-part.height // 2), -(-part.width // 2))
        else:
            yield Lookup(part, under, cells)


class _Locator:
    def __init__(self, source: Grid, target: Grid) -> None:
        self.source, self.target = source, target
        self.transformer = _transformer(target.crs.to_wkt(), source.crs.to_wkt())

    def exact(self, columns: Ints, rows: Ints) -> Floats:
        """The source's column and row, as the first axis."""
        x, y = np.moveaxis(self.target.to_map(columns + 0.5, rows + 0.5), -1, 0)
        if self.transformer:
            x, y = self.transformer.transform(x, y)
        with np.errstate(invalid="ignore"):
            if self.source.crs.is_geographic:
                x = x - 360 * np.floor((x - self.source.west_of_globe) / 360)
            return np.moveaxis(self.source.to_cells(x, y), -1, 0) + NUDGE_CELLS

    def cells_under(self, part: Window) -> Ints:
        """Interpolate, then transform each centre that is too near a border for that to be safe."""
        from ecohealth.raster.warp_kernels import FARTHEST, STEP, UNSURE, interpolate

        left, top, width, height = part.flatten()
        across, down = (STEP * np.arange(-1, size // STEP + 3) for size in (width, height))
        nodes = self.exact(left + across, top + down[:, None])
        with np.errstate(invalid="ignore"):
            # On a smooth map, the error of interpolation is an eighth of this.
            doubt = sum(abs(np.diff(nodes, 2, axis)).max() for axis in (1, 2)) + NUDGE_CELLS / 10
        cells = np.empty((2, height, width), np.int32)
        for axis in 0, 1:
            interpolate(np.ascontiguousarray(nodes[axis, 1:, 1:]), float(doubt), cells[axis])
        rows, columns = np.divmod(np.flatnonzero(np.minimum(*cells) == UNSURE), width)
        if len(rows):
            found = self.exact(left + columns, top + rows)
            found = np.where(np.isfinite(found), found, -1).clip(-1, FARTHEST)
            cells[:, rows, columns] = np.floor(found)
        return cells


@lru_cache
def _transformer(from_wkt: str, to_wkt: str) -> pyproj.Transformer | None:
    if pyproj.CRS(from_wkt).equals(to_wkt, ignore_axis_order=True):
        return None
    return pyproj.Transformer.from_crs(from_wkt, to_wkt, always_xy=True)
