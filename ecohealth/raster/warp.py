"""Resampling by nearest neighbour: which source cell lies under each centre of a target grid.

GDAL's warp is not used. By default it gives about 4% of the cells a wrong neighbour, and when it is
set to be exact it takes 30 times as long or more. `benchmarks/warp.py` measures both.

This module loads numba, which is slow, so it is imported only where a warp is needed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyproj
from rasterio.windows import Window, subdivide

from ecohealth.arrays import Floats, Ints
from ecohealth.compiled import kernel
from ecohealth.raster.grid import Grid

SIDE = 512
# A centre on a border goes to the next cell, whatever the rounding error.
NUDGE_CELLS = 1e-8
MOST_SOURCE_CELLS = 2**24
# One centre in every STEP is transformed, and the centres between are interpolated.
STEP = 32
# Places are clipped to the range from −1 to FARTHEST, so UNSURE can be used as a mark.
UNSURE, FARTHEST = -2, 2**30


@dataclass(frozen=True)
class Lookup:
    target: Window
    source: Window
    cells: Ints
    """The raster's column and row, as the first axis, for each cell of `target`."""

    def take(self, values: np.ndarray, fill: float) -> np.ndarray:
        """The values of `source` on `target`."""
        taken = np.empty(self.cells.shape[1:], values.dtype)
        corner = int(self.source.col_off), int(self.source.row_off)
        _take(np.ascontiguousarray(values), corner, self.cells, values.dtype.type(fill), taken)
        return taken


def lookups(source: Grid, target: Grid, window: Window) -> Iterator[Lookup]:
    """Yield a lookup for each part of the target's window that has the source under it."""
    parts = subdivide(window, SIDE, SIDE)
    while parts:
        part = parts.pop()
        cells = _cells_under(source, target, part)
        left, top = cells.min(axis=(1, 2)).clip(0).tolist()
        right, bottom = np.minimum(cells.max(axis=(1, 2)) + 1, [source.width, source.height])
        if right <= left or bottom <= top:
            continue
        under = Window(left, top, int(right) - left, int(bottom) - top)
        if under.width * under.height > MOST_SOURCE_CELLS:
            parts += subdivide(part, -(-part.height // 2), -(-part.width // 2))
        else:
            yield Lookup(part, under, cells)


def _exact(source: Grid, target: Grid, columns: Ints, rows: Ints) -> Floats:
    """Transform the target's cell centres. The first axis holds the source's column and row."""
    x, y = np.moveaxis(target.to_map(columns + 0.5, rows + 0.5), -1, 0)
    if transformer := _transformer(target.crs.wkt, source.crs.wkt):
        x, y = transformer.transform(x, y)
    with np.errstate(invalid="ignore"):
        if source.crs.is_geographic:
            x = x - 360 * np.floor((x - source.west_of_globe) / 360)
        return np.moveaxis(source.to_cells(x, y), -1, 0) + NUDGE_CELLS


def _cells_under(source: Grid, target: Grid, part: Window) -> Ints:
    """Interpolate, then transform each centre that is too near a border for that to be safe."""
    left, top, width, height = part.flatten()
    across, down = (STEP * np.arange(-1, size // STEP + 3) for size in (width, height))
    nodes = _exact(source, target, left + across, top + down[:, None])
    with np.errstate(invalid="ignore"):
        # On a smooth map, the error of interpolation is an eighth of this.
        doubt = sum(abs(np.diff(nodes, 2, axis)).max() for axis in (1, 2)) + NUDGE_CELLS / 10
    cells = np.empty((2, height, width), np.int32)
    for axis in 0, 1:
        _interpolate(np.ascontiguousarray(nodes[axis, 1:, 1:]), float(doubt), cells[axis])
    rows, columns = np.divmod(np.flatnonzero(np.minimum(*cells) == UNSURE), width)
    if len(rows):
        found = _exact(source, target, left + columns, top + rows)
        found = np.where(np.isfinite(found), found, -1).clip(-1, FARTHEST)
        cells[:, rows, columns] = np.floor(found)
    return cells


@lru_cache
def _transformer(from_wkt: str, to_wkt: str) -> pyproj.Transformer | None:
    if pyproj.CRS(from_wkt).equals(to_wkt, ignore_axis_order=True):
        return None
    return pyproj.Transformer.from_crs(from_wkt, to_wkt, always_xy=True)


@kernel
def _interpolate(nodes: Floats, doubt: float, cells: Ints) -> None:
    """Write the source cell of each centre, or UNSURE if it is within `doubt` of a border."""
    for row in range(cells.shape[0]):
        above, below, down = nodes[row // STEP], nodes[row // STEP + 1], row % STEP / STEP
        for node in range(-(-cells.shape[1] // STEP)):
            start = above[node] + (below[node] - above[node]) * down
            end = above[node + 1] + (below[node + 1] - above[node + 1]) * down
            stretch = cells[row, node * STEP : (node + 1) * STEP]
            for column in range(len(stretch)):
                place = start + (end - start) * (column / STEP)
                whole = np.floor(place)
                sure = (place - whole > doubt) & (place - whole < 1 - doubt)
                stretch[column] = np.int32(min(max(whole, -1.0), FARTHEST) if sure else UNSURE)


@kernel
def _take(
    values: np.ndarray, corner: tuple[int, int], cells: Ints, fill: float, taken: np.ndarray
) -> None:
    height, width = np.uint64(values.shape[0]), np.uint64(values.shape[1])
    for row in range(taken.shape[0]):
        columns, rows, line = cells[0, row], cells[1, row], taken[row]
        for column in range(len(line)):
            # As unsigned numbers, places before the corner lie far beyond the end.
            x, y = np.uint64(columns[column] - corner[0]), np.uint64(rows[column] - corner[1])
            line[column] = values[y, x] if (x < width) & (y < height) else fill
