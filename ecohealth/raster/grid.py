"""A raster's grid of cells, and the common grid on which several rasters are combined."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from affine import Affine
from numpy.typing import ArrayLike
from rasterio.crs import CRS
from rasterio.warp import transform_bounds
from rasterio.windows import Window, union

from ecohealth import limits
from ecohealth.arrays import Floats
from ecohealth.errors import InputError, listing

METRES_PER_DEGREE = 111_320
# Corners that are this close, in cells, differ only by rounding.
SLACK_CELLS = 1e-3
# Rasters that fill a smaller share of their common extent cannot belong to one region.
LEAST_FILL = 0.001
# For speed (see benchmarks/tiles.py), a grid is compared only with this many first groups, and
# with groups whose cells look aligned to it.
FIRST_GROUPS = 4


@dataclass(frozen=True)
class Grid:
    crs: CRS
    transform: Affine
    width: int
    height: int

    @property
    def cells(self) -> int:
        return self.width * self.height

    @property
    def cell_m(self) -> float:
        """The side of a square of the cell's area, roughly."""
        unit_m = METRES_PER_DEGREE if self.crs.is_geographic else self.crs.units_factor[1]
        return math.sqrt(abs(self.transform.determinant)) * unit_m

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.width, self.height)

    @property
    def crs_name(self) -> str:
        """The name of the CRS or, if it has none, the name of its projection."""
        name = self.crs.to_wkt().split('"')[1]
        unnamed = name.lower().startswith(("unknown", "unnamed"))
        return self.crs.to_dict().get("proj", name) if unnamed else name

    @property
    def ring(self) -> Floats:
        """The four corners' x and y, in order around the grid."""
        return self.to_map([0, self.width, self.width, 0], [0, 0, self.height, self.height])

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        return (*self.ring.min(axis=0), *self.ring.max(axis=0))

    @property
    def west_of_globe(self) -> float:
        """For a grid in degrees: the longitude 180° west of its centre."""
        left, _, right, _ = self.bounds
        return (left + right) / 2 - 180

    def to_map(self, columns: ArrayLike, rows: ArrayLike) -> Floats:
        """x and y, as the last axis."""
        return _apply(self.transform, columns, rows)

    def to_cells(self, xs: ArrayLike, ys: ArrayLike) -> Floats:
        """Column and row, as the last axis."""
        return _apply(~self.transform, xs, ys)

    def part(self, window: Window) -> "Grid":
        """The grid of a window, which may reach beyond this grid."""
        corner = self.transform @ Affine.translation(window.col_off, window.row_off)
        return Grid(self.crs, corner, window.width, window.height)

    def aligned_window(self, other: "Grid") -> Window | None:
        """Where the other grid lies in this one, if their cells coincide."""
        # Plain numbers are several times faster than arrays here, and there may be many tiles.
        to_cells = ~self.transform @ other.transform
        column, row = round(to_cells.c), round(to_cells.f)
        for x, y in (0, 0), (other.width, 0), (0, other.height), (other.width, other.height):
            across, down = to_cells @ (x, y)
            if max(abs(across - x - column), abs(down - y - row)) > SLACK_CELLS:
                return None
        return Window(column, row, other.width, other.height) if self.crs == other.crs else None

    def window_around(self, other: "Grid") -> Window | None:
        """The smallest window that holds the other grid, or None if this CRS cannot show it."""
        if window := self.aligned_window(other):
            return window
        bounds = other.bounds
        if self.crs != other.crs:
            bounds = transform_bounds(other.crs, self.crs, *bounds)
        if not np.isfinite(bounds).all():
            return None
        left, bottom, right, top = bounds
        if self.crs.is_geographic and not other.crs.is_geographic:
            right += 360 * (right < left)
            turns = np.floor(((left + right) / 2 - self.west_of_globe) / 360)
            left, right = left - 360 * turns, right - 360 * turns
        places = self.to_cells([left, right, left, right], [top, top, bottom, bottom])
        column, row = start = np.floor(places.min(axis=0) + SLACK_CELLS)
        width, height = np.ceil(places.max(axis=0) - SLACK_CELLS) - start
        return Window(int(column), int(row), int(width), int(height))

    def enforce_limits(self, source: object) -> None:
        limits.RASTER_CELLS.enforce(self.cells, source)
        limits.RASTER_COLUMNS.enforce(self.width, source)
        limits.RASTER_ROWS.enforce(self.height, source)


def _apply(transform: Any, xs: ArrayLike, ys: ArrayLike) -> Floats:
    return np.stack(transform @ np.broadcast_arrays(xs, ys), axis=-1)


def within(part: Window, outer: Window) -> Window:
    """The part, counted from the outer window's corner."""
    return Window(
        part.col_off - outer.col_off, part.row_off - outer.row_off, part.width, part.height
    )


def extent(bounds: Iterable[float]) -> str:
    left, bottom, right, top = bounds
    return f"x {left:,.7g} to {right:,.7g}, y {bottom:,.7g} to {top:,.7g}"


def group_aligned(grids: Sequence[Grid]) -> list[list[int]]:
    """The grids' numbers, grouped so that the cells of one group coincide."""
    groups: list[list[int]] = []
    by_phase: dict[tuple[object, ...], list[list[int]]] = {}
    for number, grid in enumerate(grids):
        a, _, x, _, e, y = grid.transform[:6]
        phase = [round(place / (size or 1) * 500) % 500 for place, size in ((x, a), (y, e))]
        alike = by_phase.setdefault((f"{a:.9g}", f"{e:.9g}", *phase), [])
        known = [*alike, *groups[:FIRST_GROUPS]]
        group = next((group for group in known if grids[group[0]].aligned_window(grid)), None)
        if group is None:
            groups.append(group := [])
            alike.append(group)
        group.append(number)
    return groups


def common_grid(grids: Sequence[Grid], names: Sequence[object]) -> tuple[Grid, list[Window]]:
    """The finest grid, widened to hold them all, and the window of each in it.

    Among equally fine grids, the one that most rasters share is chosen, and then the first.
    """
    chosen = min(
        group_aligned(grids), key=lambda group: (round(grids[group[0]].cell_m, 2), -len(group))
    )
    base = grids[chosen[0]]
    windows = [window for grid in grids if (window := base.window_around(grid))]
    if len(windows) == len(grids):
        common = base.part(union(*windows))
        filled_m2 = sum(grid.cells * grid.cell_m**2 for grid in grids)
        if filled_m2 >= LEAST_FILL * common.cells * common.cell_m**2:
            common.enforce_limits(f"The mosaic of {listing(names, most=2)}")
            return common, [common.window_around(grid) for grid in grids]
    raise InputError(
        f"These rasters are too far apart to be combined: {listing(names)}. Give only one region."
    )


def is_on_earth(crs: CRS | None) -> bool:
    return bool(crs and (crs.is_projected or crs.is_geographic))
