"""A picture of the raster inside the units, picked from the strips while they are in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyproj
from affine import Affine

from ecohealth.arrays import Ints
from ecohealth.raster.preview import Preview
from ecohealth.raster.scan.strips import Plan

LONGEST_SIDE = 1000


@dataclass(frozen=True)
class Picks:
    """Every so-many-th cell of a strip: its place in the thinned raster, and its value."""

    rows: Ints
    columns: Ints
    values: np.ndarray


def thinning(plan: Plan) -> int:
    """One cell in so many, each way."""
    grid, points = plan.raster.grid, plan.outlines.edges.reshape(-1, 2)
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


def paste(plan: Plan, picks: Sequence[Picks], step: int) -> Preview | None:
    picks = [one for one in picks if len(one.rows)]
    if not picks:
        return None
    top, left = min(one.rows.min() for one in picks), min(one.columns.min() for one in picks)
    bottom, right = max(one.rows.max() for one in picks), max(one.columns.max() for one in picks)
    values = np.full((bottom - top + 1, right - left + 1), np.nan)
    for one in picks:
        values[one.rows - top, one.columns - left] = one.values
    grid = plan.raster.grid
    transform = grid.transform @ Affine.scale(step) @ Affine.translation(left, top)
    return Preview(values, transform, pyproj.CRS.from_user_input(grid.crs))
