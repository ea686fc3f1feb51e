"""One set of shapes and symbols, prepared for one frame, so that each map only colours them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.path import Path
from numpy.typing import NDArray

from ecohealth.arrays import Bools, Floats, Ints
from ecohealth.model.palette import INK, NO_DATA_COLOUR, ink_on
from ecohealth.output.figures import paths
from ecohealth.output.figures.frame import Frame, Shapes
from ecohealth.output.figures.labels import Label, draw_labels, place_labels
from ecohealth.output.figures.legends import NO_DATA_STRIPES, PARTIAL_DOTS
from ecohealth.output.figures.paths import add_paths
from ecohealth.output.figures.picture import BLANK, Picture
from ecohealth.output.figures.style import BORDER, MOST_OUTLINED, Look
from ecohealth.views.colouring import MISSING
from ecohealth.views.maps import MOST_NAMED_IN_FULL, are_cells

_LEAST_VISIBLE_PT2 = 6.0
_LEAST_PLOT_PT2 = 40.0
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "p")
"""The marker of each group, in the groups' order."""
MOST_SPREAD = 400
_LEAST_SIZE, _MOST_SIZE, _AMONG_POLYGONS = 6.5, 11.0, 4.0
# matplotlib draws these larger than a circle of the same size.
_SHRUNK = {"s": 0.85, "D": 0.78}
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


class MapLayer:
    def __init__(
        self, shapes: Shapes, frame: Frame, names: Sequence[str] | None, markers: Ints
    ) -> None:
        """`markers` holds each unit's index in MARKERS."""
        self.frame, self.names = frame, names
        self._shapes = shapes = frame.on_paper(shapes)
        dimensions = np.where(shapely.is_empty(shapes), -1, shapely.get_dimensions(shapes))
        areas, is_polygon = shapely.area(shapes), dimensions == 2
        self._is_grid = not frame.is_sparse and are_cells(shapes)
        if frame.is_sparse:
            too_small = is_polygon & (areas < _LEAST_PLOT_PT2)
        else:
            stands_out = len(shapes) <= MOST_SPREAD and not self._is_grid
            too_small = is_polygon & (areas < _LEAST_VISIBLE_PT2) & stands_out
        polygons = np.flatnonzero(is_polygon & ~too_small)
        # Draw the largest first, so that a unit inside another stays visible.
        self._polygons = polygons[np.argsort(-areas[polygons], kind="stable")]
        self._lines = np.flatnonzero(dimensions == 1)
        points = np.where(dimensions == 0, shapes, np.array(None))
        points[too_small] = shapely.centroid(shapes[too_small])
        self.symbols = Symbols(points, markers, frame)

    @cached_property
    def labels(self) -> list[Label]:
        if self.names is None:
            return []
        frame, symbols = self.frame, self.symbols
        shapes = np.full(len(self._shapes), None)
        shapes[self._polygons] = shapely.buffer(self._simple, 0)
        shapes[self._lines] = shapely.buffer(shapely.point_on_surface(self._shapes[self._lines]), 1)
        shapes[symbols.units] = shapely.buffer(shapely.points(symbols.spots), symbols.size / 2)
        taken = [frame.arrow_box, frame.scale_box]
        return place_labels(shapes, self.names, (frame.width, frame.height), taken)

    @cached_property
    def owners(self) -> Ints:
        """The unit under each pixel of the frame, or −1."""
        return paths.rasterised(self._shapes[self._polygons], self._polygons, self.frame)

    def draw(self, ax: Axes, classes: Ints, colours: Sequence[str], partial: Bools) -> None:
        """Colour each unit by its class, and dot the `partial` ones."""
        fills, paper = np.array([*colours, NO_DATA_COLOUR])[classes], self.frame.paper(ax)
        if len(self._polygons) > MOST_OUTLINED:
            pixels = np.append(classes, BLANK).astype(np.int8)[self.owners]
            ax.add_artist(Picture(pixels, colours, self.frame.bounds))
        elif self._polygons.size:
            self._draw_polygons(ax, fills[self._polygons], classes[self._polygons] == MISSING)
        if partial.any():
            self._draw_dots(ax, fills, partial)
        paths.add_paths(ax, self._outline, paper, fc="none", ec=BORDER, lw=0.6, zorder=3)
        self._draw_lines(ax, fills[self._lines])
        self.symbols.draw(ax, fills, classes == MISSING)
        draw_labels(ax, self.labels, paper, fills.tolist() if self.labels else None)

    def draw_over(self, ax: Axes, pixels: Ints, colours: Sequence[str]) -> None:
        """Draw a picture of classes, with the units on it as outlines."""
        paper, count = self.frame.paper(ax), len(self._shapes)
        ax.add_artist(Picture(pixels, colours, self.frame.bounds))
        if len(self._polygons) <= MOST_OUTLINED and not self._is_grid:
            width = self._border_width * 1.2
            casing = self._paths if count <= MOST_NAMED_IN_FULL else []
            paths.add_paths(ax, casing, paper, fc="none", ec="white", lw=width * 2.6, zorder=3)
            paths.add_paths(ax, self._paths, paper, fc="none", ec=INK, lw=width, zorder=3)
        paths.add_paths(ax, self._outline, paper, fc="none", ec=INK, lw=0.6, zorder=3)
        self.symbols.draw(ax, np.full(count, "#ffffff"), np.zeros(count, bool))
        if count <= MOST_NAMED_IN_FULL:  # More names would hide the picture.
            draw_labels(ax, self.labels, paper)

    @cached_property
    def _simple(self) -> Shapes:
        return paths.simplified(self._shapes[self._polygons])

    @cached_property
    def _paths(self) -> list[Path]:
        return [paths.as_path(shape, dimension=2) for shape in self._simple]

    @cached_property
    def _outline(self) -> list[Path]:
        if len(self._polygons) > MOST_OUTLINED:
            return [paths.traced_outline(self.owners >= 0, self.frame)]
        return [paths.outline_of(self._simple)] if self._polygons.size else []

    @cached_property
    def _border_width(self) -> float:
        usual_side = self.frame.width / np.sqrt(max(len(self._polygons), 1))
        return float(np.clip(usual_side / 110, 0.12, 0.4))

    def _draw_polygons(self, ax: Axes, fills: NDArray[np.str_], missing: Bools) -> None:
        paper, rgba = self.frame.paper(ax), to_rgba_array(fills)
        # A dark border would vanish between two dark fills, so those get a paler one.
        is_dark = np.isin(fills, [fill for fill in set(fills) if ink_on(fill) != INK])
        borders = np.where(is_dark[:, None], 0.5 + rgba / 2, 0.45 * rgba + (0.1, 0.1, 0.1, 0.55))
        look: Look = {"lw": self._border_width, "zorder": 2}
        paths.add_paths(ax, self._paths, paper, fc=rgba, ec=borders.clip(0, 1), gid="units", **look)
        hatched = [self._paths[place] for place in np.flatnonzero(missing)]

        paths.add_paths(ax, hatched, paper, zorder=2, gid="no-data", **NO_DATA_STRIPES)

    def _draw_dots(self, ax: Axes, fills: NDArray[np.str_], partial: Bools) -> None:
        """Make one path for each colour, because hatching many paths is slow."""
        own, marked = fills[self._polygons], partial[self._polygons]
        for fill in np.unique(own[marked]):
            shapes = paths.simplified(self._shapes[self._polygons[marked & (own == fill)]])
            path = paths.as_path(shapely.GeometryCollection(shapes.tolist()), dimension=2)
            look: Look = PARTIAL_DOTS | {"edgecolor": ink_on(fill), "zorder": 2.5}
            paths.add_paths(ax, [path], self.frame.paper(ax), gid="partial", **look)

    @cached_property
    def _line_paths(self) -> list[Path]:
        return [paths.as_path(s, dimension=1) for s in paths.simplified(self._shapes[self._lines])]

    def _draw_lines(self, ax: Axes, colours: NDArray[np.str_]) -> None:
        lines, paper = self._line_paths, self.frame.paper(ax)
        look: Look = {"fc": "none", "zorder": 3, "rasterized": len(lines) > MOST_OUTLINED}
        width = 1.8 if len(lines) <= MOST_SPREAD else 0.7
        paths.add_paths(ax, lines, paper, ec=BORDER, lw=width * 1.35, **look)
        paths.add_paths(ax, lines, paper, ec=colours, lw=width, gid="lines", **look)


class Symbols:
    def __init__(self, points: Shapes, markers: Ints, frame: Frame) -> None:
        """`points` has None for each unit that needs no symbol."""
        self.frame = frame
        self.places, self.units = shapely.get_coordinates(points, return_index=True)
        self._markers, self.size = markers[self.units], 0.0
        self.spots: Floats = self.places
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
        edge: Look = {"edgecolors": INK, "lw": 0.08 if is_many else 0.4, "rasterized": is_many}
        xs, ys = self.spots.T
        for place in np.unique(self._markers):
            marker, chosen = MARKERS[place], self._markers == place
            area = (self.size * _SHRUNK.get(marker, 1)) ** 2
            look: Look = {"s": area, "marker": marker, "transform": paper, "zorder": 4}
            ax.scatter(xs[chosen], ys[chosen], c=fills[self.units[chosen]], **look, **edge)
            if (hatched := chosen & missing[self.units]).any() and not is_many:
                ax.scatter(xs[hatched], ys[hatched], **look, **NO_DATA_STRIPES)


def _size(places: Floats, frame_width: float) -> float:
    """The largest symbol size that fits the typical distance to the nearest symbol."""
    points = np.asarray(shapely.points(places))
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
    # Symbols on one spot or in one line need a small sideways move to separate.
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
