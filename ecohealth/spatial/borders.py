"""Tells a shared border from a corner, also where the two sides are not drawn alike."""

import numpy as np
import shapely

from ecohealth.arrays import Bools, Floats, Ints

SHORTEST_BORDER_IN_BUFFERS = 6
# Lines this close, as a share of the buffer, are one line but for rounding.
HAIR = 1e-4


def grown(shapes: np.ndarray, distance: float) -> np.ndarray:
    return shapely.buffer(shapes, distance, join_style="mitre", mitre_limit=2)


def share_a_border(shapes: np.ndarray, heads: Ints, tails: Ints, *, buffer: float) -> Bools:
    """Of pairs that are at most two buffers apart, those that meet along more than a corner."""
    least, bounds = SHORTEST_BORDER_IN_BUFFERS * buffer, shapely.bounds(shapes)
    first, second = bounds[heads], bounds[tails]
    # Bounding boxes settle corners, and all pairs of upright rectangles, as in a grid.
    sides = np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])
    shared = sides.sum(axis=1) > least
    upright = shapely.area(shapes) >= (1 - 1e-12) * np.prod(bounds[:, 2:] - bounds[:, :2], axis=1)
    unsure = np.flatnonzero(shared & ~(upright[heads] & upright[tails]))
    if not len(unsure):
        return shared
    tight = grown(shapes, HAIR * buffer)
    overlaps = shapely.intersection(tight[heads[unsure]], tight[tails[unsure]])
    # Those that meet on no line may still lie along a gap.
    unsure = unsure[shapely.length(overlaps) / 2 <= least]
    near, wide = (
        _length_beside(shapes, tight, heads[unsure], tails[unsure], reach)
        for reach in (2 * buffer, 4 * buffer)
    )
    # At a sharp corner, twice the reach finds twice the length. Along a gap, it finds the same.
    shared[unsure] = 2 * near - wide > least
    return shared


def _length_beside(
    shapes: np.ndarray, tight: np.ndarray, heads: Ints, tails: Ints, reach: float
) -> Floats:
    """How much of each head's outline is within reach of the tail, and borders no third unit."""
    distinct, place = np.unique(tails, return_inverse=True)
    stretches = shapely.intersection(
        shapely.boundary(shapes[heads]), grown(shapes[distinct], reach)[place]
    )
    pair, other = shapely.STRtree(tight).query(stretches)
    third = (other != heads[pair]) & (other != tails[pair])
    pair, other = pair[third], other[third]
    taken = shapely.length(shapely.intersection(stretches[pair], tight[other]))
    return np.maximum(shapely.length(stretches) - np.bincount(pair, taken, len(heads)), 0)
