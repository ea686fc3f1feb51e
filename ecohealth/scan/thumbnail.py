"""A picture of the raster inside the units, picked from the strips while they are in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyproj
from affine import Affine

from ecohealth.arrays import Bools, Ints
from ecohealth.raster.preview import Preview
from ecohealth.scan.strips import Overlay

LONGEST_SIDE = 1000


@dataclass(frozen=True)
class Picks:
    """Every so-many-th cell of a strip: its place in the thinned raster, and its value."""

    rows: Ints
    columns: Ints
    values: np.ndarray


def thinning(overlay: Overlay) -> int:
    """One cell in so many, each way."""
    grid, points = overlay.raster.grid, overlay.outlines.edges.reshape(-1, 2)
    if not len(points):
        return 1
    return int(np.ptp(points.clip(0, [grid.width, grid.height]), axis=0).max()) // LONGEST_SIDE + 1


def pick(values: np.ndarray, top: int, left: int, spans: np.ndarray, step: int) -> Picks:
    middle = step // 2
    spans = spans[spans["row"] % step == middle]
    first, last = (-((middle - spans[side]) // step) for side in ("start", "end"))
    # Each cell once, however many units overlap on it.
    row, width = spans["row"] // step - top // step, int(last.max(initial=0)) + 1
    corner = int(first.min(initial=width - 1))
    depth = np.zeros((row.max(initial=0) + 1, width - corner), np.int32)
    np.add.at(depth, (row, first - corner), 1)
    np.add.at(depth, (row, last - corner), -1)
    rows, columns = np.nonzero(depth.cumsum(axis=1))
    rows, columns = (rows + top // step) * step + middle, columns + corner
    return Picks(rows // step, columns, values[rows - top, columns * step + middle - left])


def paste(overlay: Overlay, picks: Sequence[Picks], step: int) -> Preview | None:
    picks = [one for one in picks if len(one.rows)]
    if not picks:
        return None
    top, left = min(one.rows.min() for one in picks), min(one.columns.min() for one in picks)
    bottom, right = max(one.rows.max() for one in picks), max(one.columns.max() for one in picks)
    values = np.full((bottom - top + 1, right - left + 1), np.nan)
    for one in picks:
        values[one.rows - top, one.columns - left] = one.values
    grid = overlay.raster.grid
    transform = grid.transform @ Affine.scale(step) @ Affine.translation(left, top)
    return Preview(values, transform, pyproj.CRS.from_user_input(grid.crs))


# In pixels of the preview. Narrower no data is noise, and leads nowhere.
LEAST_WIDTH = 3


def touch_outer_nodata(preview: Preview, overlay: Overlay) -> Bools:
    """The units whose bounding box meets no data that is joined to the raster's edge."""
    from scipy import ndimage

    square, margin = np.ones((LEAST_WIDTH, LEAST_WIDTH), bool), LEAST_WIDTH
    empty = np.pad(np.isnan(preview.values), margin, constant_values=True)
    regions, _ = ndimage.label(ndimage.binary_opening(empty, square))
    collar = (regions == regions[0, 0])[margin:-margin, margin:-margin]
    above_left = np.pad(collar.cumsum(axis=0).cumsum(axis=1), (1, 0))

    to_pixels = ~preview.transform @ overlay.raster.grid.transform
    corners = np.column_stack(to_pixels @ overlay.outlines.edges.reshape(-1, 2).T)
    units = overlay.outlines.unit.repeat(2)
    low, high = np.full((2, overlay.outlines.count, 2), [[[np.inf]], [[-np.inf]]])
    np.minimum.at(low, units, corners)
    np.maximum.at(high, units, corners)
    # A pixel wider all round, since the preview skips cells.
    (left, top), (right, bottom) = (
        ends.clip(0, collar.shape[::-1]).astype(int).T for ends in (low - 1, high + 2)
    )
    within = above_left[bottom, right] - above_left[top, right] - above_left[bottom, left]
    return (within + above_left[top, left] > 0) & (low < high).all(axis=1)
