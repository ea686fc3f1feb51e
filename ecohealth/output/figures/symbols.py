"""Symbols for points, and for polygons that are too small to see. Lengths are in points."""

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.path import Path
from numpy.typing import NDArray

from ecohealth.arrays import Bools, Floats, Ints
from ecohealth.model.palette import INK
from ecohealth.output.figures.frame import Frame, Shapes
from ecohealth.output.figures.legends import NO_DATA_STRIPES
from ecohealth.output.figures.paths import add_paths
from ecohealth.output.figures.style import BORDER, MOST_OUTLINED, Look

MARKERS = ("o", "s", "^", "D", "v", "P", "X", "p")
"""For groups, in their order."""
MOST_SPREAD = 400
_LEAST_SIZE, _MOST_SIZE, _AMONG_POLYGONS = 6.5, 11.0, 4.0
# matplotlib draws these larger than a circle of the same size.
_SHRUNK = {"s": 0.85, "D": 0.78}
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


class Symbols:
    def __init__(self, points: Shapes, markers: Ints, frame: Frame) -> None:
        """`points` has None for each unit that needs no symbol."""
        self.frame = frame
        self.places, self.units = shapely.get_coordinates(points, return_index=True)
        self._markers, self.size, self.spots = markers[self.units], 0.0, self.places
        if self.units.size:
            self.size = _size(self.places, frame.width) if frame.is_sparse else _AMONG_POLYGONS
            self.spots = spread(self.places, self.size * 1.08, (frame.width, frame.height))
        self.are_moved = bool((np.abs(self.spots - self.places) > 1).any())

    def draw(self, ax: Axes, fills: NDArray[np.str_], missing: Bools) -> None:
        """Both arrays have an entry for every unit."""
        paper, is_many = self.frame.paper(ax), len(self.units) > MOST_OUTLINED
        if self.are_moved:
            ties = [Path(tie) for tie in np.stack([self.places, self.spots], axis=1)]
            add_paths(ax, ties, paper, ec=BORDER, lw=0.3, zorder=3)
        edge: Look = {
            "edgecolors": INK,
            "linewidths": 0.08 if is_many else 0.4,
            "rasterized": is_many,
        }
        xs, ys = self.spots.T
        for place in np.unique(self._markers):
            marker, chosen = MARKERS[place], self._markers == place
            area = (self.size * _SHRUNK.get(marker, 1)) ** 2
            look: Look = {"s": area, "marker": marker, "transform": paper, "zorder": 4}
            ax.scatter(xs[chosen], ys[chosen], c=fills[self.units[chosen]], **look, **edge)
            if (hatched := chosen & missing[self.units]).any() and not is_many:
                ax.scatter(xs[hatched], ys[hatched], **look, **NO_DATA_STRIPES)


def _size(places: Floats, frame_width: float) -> float:
    """As large as the usual gap to the nearest other symbol allows."""
    points = shapely.points(places)
    sample = points[:: len(points) // 1000 + 1]
    _, gaps = shapely.STRtree(points).query_nearest(sample, exclusive=True, return_distance=True)
    gap = np.median(gaps) if gaps.size else np.inf
    shrink = min(1, np.sqrt(frame_width / 400))
    least = _LEAST_SIZE if len(places) <= MOST_SPREAD else 1.5
    return float(np.clip(0.8 * gap, least * shrink, _MOST_SIZE * shrink))


def spread(places: Floats, size: float, room: tuple[float, float]) -> Floats:
    """Move symbols that would hide one another apart, and leave the others where they are.

    >>> moved = spread(np.array([[50.0, 50], [50, 50], [80, 80]]), 6, (100, 100))
    >>> bool(np.hypot(*(moved[0] - moved[1])) >= 6), moved[2].tolist()
    (True, [80.0, 80.0])
    """
    if len(places) > MOST_SPREAD:
        return places
    spots = places[:, 0] + 1j * places[:, 1]
    # Symbols on one spot, or in one line, need a sideways nudge to part.
    nudges = np.exp(1j * _GOLDEN_ANGLE * np.arange(len(spots))) * size * 0.02
    for _ in range(150):
        offsets = spots[:, None] - spots
        gaps = np.abs(offsets) + np.diag(np.full(len(spots), size * 2))
        if gaps.min() >= size:
            break
        overlap = np.where(gaps < size, size * 1.05 - gaps, 0)
        push = (offsets / np.maximum(gaps, 1e-9) * overlap).sum(axis=1) / 2
        spots = spots + push / np.maximum(np.abs(push) / size, 1) + nudges * overlap.any(axis=1)
        spots = spots.real.clip(size, room[0] - size) + 1j * spots.imag.clip(size, room[1] - size)
    return np.column_stack([spots.real, spots.imag])
