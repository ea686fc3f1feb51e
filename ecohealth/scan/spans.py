"""Converts outlines to spans: the parts of each row whose cell centres lie inside a unit."""

import numpy as np

from ecohealth.arrays import Floats, Ints
from ecohealth.compiled import inner, kernel

# `end` is one past the last column.
SPAN = np.dtype([("unit", "i4"), ("row", "i4"), ("start", "i4"), ("end", "i4")], align=True)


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
    columns = np.empty(crossings, np.int32)
    row_ends = np.empty(bottom - top + 1, np.int64)
    begin = count = units = 0
    for stop in range(1, len(edges) + 1):
        if stop == len(edges) or unit[stop] != unit[begin]:
            first, last = _cross_rows(edges[begin:stop], top, bottom, columns, row_ends)
            count, centres[units] = _pair_up(
                unit[begin], first, last, width, columns, row_ends, spans, count
            )
            begin, units = stop, units + 1
    return spans[:count]


@inner
def _rows_crossed(edges: Floats, edge: int, top: int, bottom: int) -> tuple[int, int]:
    first = max(int(np.ceil(edges[edge, 1] - 0.5)), top)
    return first, max(first, min(int(np.ceil(edges[edge, 3] - 0.5)), bottom))


@inner
def _cross_rows(
    edges: Floats, top: int, bottom: int, columns: Ints, row_ends: Ints
) -> tuple[int, int]:
    """Sort one unit's crossings into rows, by counting. Returns the range of its rows."""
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
    unit: int,
    first: int,
    last: int,
    width: int,
    columns: Ints,
    row_ends: Ints,
    spans: np.ndarray,
    count: int,
) -> tuple[int, int]:
    """Make spans from a row's first and second crossing, its third and fourth, and so on."""
    begin = centres = 0
    for row in range(first, last):
        stop = row_ends[row - first]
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
