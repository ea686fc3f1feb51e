"""Converts the units to outlines in a raster's columns and rows, and the outlines to spans.

A span is a part of one row whose cell centres lie inside a unit. No raster of zones is built.
"""

from dataclasses import dataclass

import numpy as np
import pyproj
import shapely
from geopandas import GeoSeries
from shapely.affinity import translate

from ecohealth.arrays import Bools, Floats, Ints
from ecohealth.compiled import inner, kernel
from ecohealth.errors import InputError
from ecohealth.raster.grid import METRES_PER_DEGREE, Grid, extent

# A straight border bends in another CRS. Over this length, it bends by less than a metre.
LONGEST_SIDE_M = 5000
# Vertices are rounded to this part of a cell, so that rounding errors move no cell.
SNAP = 2.0**-23
# A unit that reaches this many cells from the raster has been misplaced by its transform.
FARTHEST_CELLS = 2**28
# `end` is one past the last column.
SPAN = np.dtype([("unit", "i4"), ("row", "i4"), ("start", "i4"), ("end", "i4")], align=True)

# The columns at which a unit's edges cross the rows, and where each row's part of that list ends.
Crossings = tuple[Ints, Ints]


@dataclass(frozen=True)
class Outlines:
    count: int
    """The number of units, including those outside the raster."""
    unit: Ints
    """The unit of each edge, in ascending order."""
    edges: Floats
    """Column and row of each edge's upper end, then of its lower end."""
    centroids: Floats
    """Column and row, NaN for a unit that misses the raster."""

    @property
    def on_raster(self) -> Bools:
        return ~np.isnan(self.centroids[:, 0])


def lay_on(grid: Grid, shapes: GeoSeries | None, *, name: str) -> Outlines:
    """Without shapes, the whole raster is one unit. Shapes without a CRS are in the raster's."""
    if shapes is None:
        sides = np.array([[x, 0, x, grid.height] for x in (0, grid.width)], float)
        return Outlines(1, np.zeros(2, np.int64), sides, np.array([[grid.width, grid.height]]) / 2)
    placed = _in_crs_of(grid, shapes, name)
    on_raster = _reach(grid, placed)
    if not on_raster.any():
        raise InputError(
            f"{name} does not overlap the units. In its CRS ({grid.crs_name}) it spans "
            f"{extent(grid.bounds)}, and the units {extent(shapely.total_bounds(placed))}. "
            "Check that both cover the same region, and that each declares its true CRS."
        )
    rings, owners = _rings(_only(placed, on_raster))
    coordinates, ring = shapely.get_coordinates(rings, return_index=True)
    points = _to_cells(grid, coordinates)
    rows = first_row(points[:, 1])
    starts = np.flatnonzero((ring[:-1] == ring[1:]) & (rows[:-1] != rows[1:]))
    # Always downward, so that two units find the same crossing on the border that they share.
    upward = rows[starts] > rows[starts + 1]
    edges = np.hstack([points[starts + upward], points[starts + ~upward]])
    centroids = np.full((len(placed), 2), np.nan)
    centres = shapely.get_coordinates(shapely.centroid(placed[on_raster]))
    centroids[on_raster] = _to_cells(grid, centres)
    return Outlines(len(placed), owners[ring[starts]], edges, centroids)


def _rings(shapes: np.ndarray) -> tuple[np.ndarray, Ints]:
    """List each ring with its shape's number. A polygon without holes is used as its own ring."""
    plain = shapely.get_type_id(shapes) == shapely.GeometryType.POLYGON
    plain &= shapely.get_num_interior_rings(shapes) == 0
    polygons, shape = shapely.get_parts(_only(shapes, ~plain), return_index=True)
    rings, polygon = shapely.get_rings(polygons, return_index=True)
    owners = np.concatenate([np.flatnonzero(plain), shape[polygon]])
    order = np.argsort(owners, kind="stable")
    return np.concatenate([shapes[plain], rings])[order], owners[order]


def _only(shapes: np.ndarray, kept: Bools) -> np.ndarray:
    return np.where(kept, shapes, np.array(None))


def first_row(y: Floats) -> Floats:
    """The first row whose centre lies at or below y."""
    return np.ceil(y - 0.5)


def _in_crs_of(grid: Grid, shapes: GeoSeries, name: str) -> np.ndarray:
    crs = pyproj.CRS.from_user_input(grid.crs)
    own = shapes.crs
    if own is not None and not own.equals(crs, ignore_axis_order=True):
        unit_m = METRES_PER_DEGREE if own.is_geographic else own.axis_info[0].unit_conversion_factor
        try:
            shapes = shapes.segmentize(LONGEST_SIDE_M / unit_m).to_crs(crs)
        except pyproj.exceptions.ProjError as error:
            raise InputError(
                f"{name} is in {crs.name} and the units in {own.name}, and one of these has "
                "no place on the Earth. Declare its true CRS with `crs` beside its `path` or, in a "
                "command, with --crs."
            ) from error
        if crs.is_geographic:
            shapes = GeoSeries(_rejoined(shapes.to_numpy()))
    placed = shapes.to_numpy()
    return _on_globe(placed, grid.west_of_globe) if crs.is_geographic else placed


def _rejoined(shapes: np.ndarray) -> np.ndarray:
    """Repair shapes that cross the 180th meridian. After a transform, they circle the globe."""
    shapes = shapes.copy()
    west, _, east, _ = shapely.bounds(shapes).T
    for number in np.flatnonzero((west < -90) & (east > 90) & (east <= 180)):
        whole = shapely.transform(shapes[number], lambda xy: xy + (xy[:, :1] < 0) * [360, 0])
        if whole.bounds[2] - whole.bounds[0] < 180:
            shapes[number] = whole
    return shapes


def _on_globe(shapes: np.ndarray, start: float) -> np.ndarray:
    """Move whatever lies outside the 360° of longitude from `start` into them."""
    shapes = shapes.copy()
    west, _, east, _ = bounds = shapely.bounds(shapes).T
    outside = ((west < start) | (east > start + 360)) & (abs(bounds) <= 360).all(axis=0)
    for number in np.flatnonzero(outside):
        turns = [translate(shapes[number], turn) for turn in (-360, 0, 360)]
        parts = shapely.get_parts(shapely.clip_by_rect(turns, start, -360, start + 360, 360))
        shapes[number] = shapely.multipolygons(parts[shapely.area(parts) > 0])
    return shapes


def _to_cells(grid: Grid, xy: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        cells = grid.to_cells(*xy.T)
    return (np.nan_to_num(cells, nan=FARTHEST_CELLS).clip(-2e9, 2e9) / SNAP).round() * SNAP


def _reach(grid: Grid, placed: np.ndarray) -> Bools:
    bounds = shapely.bounds(placed)
    corners = [_to_cells(grid, bounds[:, [x, y]]) for x in (0, 2) for y in (1, 3)]
    low, high = np.min(corners, axis=0), np.max(corners, axis=0)
    near = (high > 0) & (low < [grid.width, grid.height])
    return (near & (low > -FARTHEST_CELLS) & (high < FARTHEST_CELLS)).all(axis=1)


@kernel
def trace_spans(
    unit: Ints, edges: Floats, top: int, bottom: int, width: int, centres: Ints
) -> np.ndarray:
    """The spans of rows `top` to `bottom`, by unit, row and column, cut to the raster's width.

    `centres` receives each unit's count of cell centres in these rows, on or off the raster.
    """
    crossings = 0
    for edge in range(len(edges)):
        first, last = _rows_crossed(edges, edge, top, bottom)
        crossings += last - first
    spans = np.empty(crossings // 2, SPAN)
    work = np.empty(crossings, np.int32), np.empty(bottom - top + 1, np.int64)
    begin = count = units = 0
    for stop in range(1, len(edges) + 1):
        if stop == len(edges) or unit[stop] != unit[begin]:
            rows = _cross_rows(edges[begin:stop], top, bottom, work)
            count, centres[units] = _pair_up(unit[begin], rows, width, work, spans, count)
            begin, units = stop, units + 1
    return spans[:count]


@inner
def _rows_crossed(edges: Floats, edge: int, top: int, bottom: int) -> tuple[int, int]:
    first = max(int(np.ceil(edges[edge, 1] - 0.5)), top)
    return first, max(first, min(int(np.ceil(edges[edge, 3] - 0.5)), bottom))


@inner
def _cross_rows(edges: Floats, top: int, bottom: int, work: Crossings) -> tuple[int, int]:
    """Sort one unit's crossings into rows, by counting. Return the range of its rows."""
    columns, row_ends = work
    low, high = bottom, top
    for edge in range(len(edges)):
        first, last = _rows_crossed(edges, edge, top, bottom)
        low, high = min(low, first), max(high, last)
    row_ends[: high - low + 1] = 0
    for edge in range(len(edges)):
        first, last = _rows_crossed(edges, edge, top, bottom)
        for row in range(first, last):
            row_ends[row - low + 1] += 1
    for row in range(high - low):
        row_ends[row + 1] += row_ends[row]
    for edge in range(len(edges)):
        x, y = edges[edge, 0], edges[edge, 1]
        slope = (edges[edge, 2] - x) / (edges[edge, 3] - y)
        first, last = _rows_crossed(edges, edge, top, bottom)
        for row in range(first, last):
            # A centre on the border goes to the unit on its left, as in GDAL.
            columns[row_ends[row - low]] = np.floor(x + (row + 0.5 - y) * slope + 0.5)
            row_ends[row - low] += 1
    return low, high


@inner
def _pair_up(
    unit: int, rows: tuple[int, int], width: int, work: Crossings, spans: np.ndarray, count: int
) -> tuple[int, int]:
    """Make spans from a row's first and second crossing, its third and fourth, and so on."""
    columns, row_ends = work
    begin = centres = 0
    for row in range(*rows):
        stop = row_ends[row - rows[0]]
        _sort(columns, begin, stop)
        previous_end = -1
        for at in range(begin, stop - 1, 2):
            centres += columns[at + 1] - columns[at]
            start, end = max(columns[at], 0), min(columns[at + 1], width)
            if start >= end:
                continue
            if start != previous_end:
                spans[count].unit, spans[count].row, spans[count].start = unit, row, start
                count += 1
            spans[count - 1].end = previous_end = end
        begin = stop
    return count, centres


@inner
def _sort(values: Ints, begin: int, stop: int) -> None:
    """Shell sort. It is fast both for the usual two crossings and for the hundreds of a coast."""
    gap = (stop - begin) // 2
    while gap:
        for at in range(begin + gap, stop):
            value, place = values[at], at
            while place - gap >= begin and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value
        gap = gap * 5 // 11 if gap > 2 else gap // 2
