"""Places and draws the names of units, so that none touches another. Lengths are in points."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, Transform

from ecohealth.arrays import Bools, Floats
from ecohealth.model.palette import INK, NO_DATA_COLOUR, ink_on
from ecohealth.output.figures.frame import Box, Shapes
from ecohealth.output.figures.paths import add_paths
from ecohealth.output.figures.style import Look, points_from, shortened, text_width
from ecohealth.views.maps import MOST_NAMED_IN_FULL

_LEADING = 1.18
_CLEARANCE = 0.8
_LEAST_SIZE = 5.0
# If much of a name lies on a neighbour, it would be read as the neighbour's name.
_LEAST_INSIDE = 0.65
_NEAR = 16.0
# A name may break at a space or hyphen, after a people's name (族), or before "autonomous".
_BREAKS = re.compile(r"(?<=[ \-族])|(?=自治)")
# The points of a name's box that must lie in its unit, as shares of its half sides.
_PROBES = np.array([(x, y) for x in np.linspace(-1, 1, 7) for y in (-1, 0, 1)])
_AROUND = np.array([(np.cos(turn), np.sin(turn)) for turn in np.arange(16) * np.pi / 8])


@dataclass(frozen=True)
class Setting:
    """One way to break a name into lines."""

    lines: tuple[str, ...]
    size: float

    @cached_property
    def half(self) -> Floats:
        width = max(text_width(line, self.size) for line in self.lines)
        return np.array([width, len(self.lines) * self.size * _LEADING]) / 2

    @cached_property
    def starts(self) -> list[tuple[float, float]]:
        """The left end of each line's baseline, measured from the centre of the name."""
        first = self.half[1] - self.size * 0.93
        return [
            (-text_width(line, self.size) / 2, first - place * self.size * _LEADING)
            for place, line in enumerate(self.lines)
        ]

    @cached_property
    def outline(self) -> Path:
        font = FontProperties(size=self.size)
        lines = zip(self.starts, self.lines, strict=True)
        # TextPath cannot be told to leave dollar signs alone, but it does unescape them.
        paths = [TextPath(xy, line.replace("$", r"\$"), prop=font) for xy, line in lines]
        return Path.make_compound_path(*paths)


@dataclass(frozen=True)
class Label:
    unit: int
    setting: Setting
    middle: Floats
    share_inside: float
    """The share of its box that is in its own unit. It is 0 for a name placed outside."""
    leader: Floats | None = None


def place_labels(
    shapes: Shapes, names: Sequence[str], room: tuple[float, float], taken: Sequence[Box] = ()
) -> list[Label]:
    """Place the names, small units first. `shapes` are polygons on paper; a symbol is a disc."""
    is_crowded = len(shapes) > MOST_NAMED_IN_FULL
    full = float(np.clip(min(room[0], room[1] * 1.5) / 52, _LEAST_SIZE + 0.5, 7.5))
    smaller = (2, 2.5) if is_crowded else (0, 1)
    sizes = list(dict.fromkeys(max(full - less, _LEAST_SIZE) for less in smaller))
    areas = shapely.area(shapes)
    smallest_first = np.argsort(areas, kind="stable").tolist()
    named = [unit for unit in smallest_first if names[unit] and areas[unit] > 0]
    shapely.prepare(shapes)
    board = _Board(shapes, room, taken)
    settings = {unit: list(_settings(names[unit], sizes)) for unit in named}
    left_over = [unit for unit in named if not board.put_inside(unit, settings[unit])]
    if is_crowded and len(left_over) > len(named) / 3 and not board.are_alone(left_over):
        # The map is too small for most names. Drawing them all would hide it.
        return [label for label in board.labels if label.share_inside > 0.8]
    for unit in left_over:
        board.put_outside(unit, settings[unit], only_near=is_crowded)
    return board.labels


def _settings(name: str, sizes: list[float]) -> Iterator[Setting]:
    words = [word for word in _BREAKS.split(shortened(name, 30, 1)) if word]
    for count in range(min(len(words), 3)):
        ways = (
            tuple("".join(words[a:b]).strip() for a, b in pairwise([0, *cuts, len(words)]))
            for cuts in combinations(range(1, len(words)), count)
        )
        lines = min(ways, key=lambda lines: max(map(len, lines)))
        yield from (Setting(lines, size) for size in sizes)


class _Board:
    """The frame, and what has been put on it so far."""

    def __init__(self, shapes: Shapes, room: tuple[float, float], taken: Sequence[Box]) -> None:
        self.shapes, self.tree = shapes, shapely.STRtree(shapes)
        self.room = np.array(room)
        self.taken = np.reshape(taken, (-1, 4))
        self.leaders: list[Floats] = []
        self.labels: list[Label] = []

    def put_inside(self, unit: int, settings: list[Setting]) -> bool:
        shape, heart = self.shapes[unit], self._heart(unit)
        left, bottom, right, top = shape.bounds
        mesh = np.meshgrid(np.linspace(left, right, 13), np.linspace(bottom, top, 13))
        spots = np.vstack([heart, np.reshape(mesh, (2, -1)).T])
        spots = spots[shapely.contains_xy(shape, spots)]
        away = np.hypot(*(spots - heart).T) / np.hypot(right - left, top - bottom)
        best: tuple[float, Label] | None = None
        for setting in settings:
            probes = spots[:, None] + _PROBES * (setting.half + 0.5)
            inside = shapely.contains_xy(shape, probes[..., 0], probes[..., 1]).mean(axis=1)
            cost = 0.04 * len(setting.lines) - 0.12 * setting.size
            merit = inside - 0.3 * away - cost
            allowed = np.flatnonzero((inside >= _LEAST_INSIDE) & self._free(spots, setting))
            if allowed.size:
                spot = allowed[merit[allowed].argmax()]
                if best is None or merit[spot] > best[0]:
                    best = merit[spot], Label(unit, setting, spots[spot], inside[spot])
        if best:
            self._put(best[1])
        return best is not None

    def put_outside(self, unit: int, settings: list[Setting], *, only_near: bool) -> None:
        """Place a name as near as possible, on empty paper rather than on another unit.

        With `only_near`, the name is left out if there is no empty paper near its unit.
        """
        heart, start = self._heart(unit), min(np.sqrt(self.shapes[unit].area / np.pi), 6) + 1
        reach = _NEAR if only_near else self.room.max() / 3
        rays = (start + np.arange(0, np.sqrt(reach), 0.7)[:, None] ** 2)[..., None] * _AROUND
        # From the end of a ray to the middle of a name that it touches, in the name's half sides.
        outward = (rays / np.abs(rays).max(axis=2, keepdims=True)).reshape(-1, 2)
        ends, lengths = heart + rays.reshape(-1, 2), np.hypot(*rays.reshape(-1, 2).T)
        leaders = np.stack([np.broadcast_to(heart, ends.shape), ends], axis=1)
        earlier = np.asarray(shapely.linestrings(np.reshape(self.leaders, (-1, 2, 2))))
        obstacles = shapely.STRtree([*shapely.box(*self.taken.T), *earlier])
        crossing = _meets(np.asarray(shapely.linestrings(leaders)), obstacles)
        best: tuple[float, Label] | None = None
        for setting in settings:
            spots = ends + outward * (setting.half + 0.5)
            boxes = shapely.box(*(spots - setting.half).T, *(spots + setting.half).T)
            covering = _meets(boxes, self.tree)
            cutting = crossing | _meets(boxes, shapely.STRtree(earlier))
            cost = lengths + (40 + setting.half[0]) * covering + 60 * cutting
            cost += np.abs(outward[:, 1]) + 2 * len(setting.lines) - 6 * setting.size
            is_refused = only_near & (covering | cutting)
            allowed = np.flatnonzero(self._free(spots, setting) & ~is_refused)
            if allowed.size and (best is None or cost[allowed].min() < best[0]):
                spot = allowed[cost[allowed].argmin()]
                is_beside = lengths[spot] < start + 1 and self.are_alone([unit])
                leader = None if is_beside else leaders[spot]
                best = cost[spot], Label(unit, setting, spots[spot], 0, leader)
        if best:
            self._put(best[1])

    def are_alone(self, units: list[int]) -> bool:
        """Whether no shape touches another unit, as is the case for symbols."""
        return len(self.tree.query(self.shapes[units], "dwithin", distance=0.1)[0]) == len(units)

    def _heart(self, unit: int) -> Floats:
        """The centroid if it lies well inside, and else the point farthest from the border."""
        shape = self.shapes[unit]
        radius = shapely.maximum_inscribed_circle(shape, 0.5)
        centroid = shape.centroid
        if shape.contains(centroid) and shape.boundary.distance(centroid) > 0.7 * radius.length:
            return shapely.get_coordinates(centroid)[0]
        return shapely.get_coordinates(radius)[0]

    def _free(self, spots: Floats, setting: Setting) -> Bools:
        low, high = spots - setting.half - _CLEARANCE, spots + setting.half + _CLEARANCE
        touching = (low[:, None] < self.taken[:, 2:]) & (high[:, None] > self.taken[:, :2])
        in_frame = ((low > 1) & (high < self.room - 1)).all(axis=1)
        return in_frame & ~np.any(np.all(touching, axis=2), axis=1)

    def _put(self, label: Label) -> None:
        half = label.setting.half
        self.taken = np.vstack([self.taken, [*(label.middle - half), *(label.middle + half)]])
        self.labels.append(label)
        if label.leader is not None:
            self.leaders.append(label.leader)


def _meets(shapes: Shapes, others: shapely.STRtree) -> Bools:
    return np.isin(np.arange(len(shapes)), others.query(shapes, "intersects")[0])


def draw_labels(
    ax: Axes, labels: Sequence[Label], paper: Transform, fills: Sequence[str] | None = None
) -> None:
    """Draw the names. A halo in the unit's colour shows only where a name crosses a border.

    The halo is a separate artist, because a path effect would turn the text into outlines.
    """
    if not labels:
        return
    grounds = [fills[one.unit] if fills and one.share_inside else "#ffffff" for one in labels]
    grounds = ["#ffffff" if ground == NO_DATA_COLOUR else ground for ground in grounds]
    leaders = [Path(label.leader) for label in labels if label.leader is not None]
    add_paths(ax, leaders, paper, ec="white", lw=1.0, alpha=0.6, zorder=3.5)
    add_paths(ax, leaders, paper, ec=INK, lw=0.35, zorder=3.5)
    halos = PathCollection(
        [label.setting.outline for label in labels],
        sizes=[1],
        offsets=[label.middle for label in labels],
        offset_transform=paper,
        transform=Affine2D(),
        facecolors=grounds,
        edgecolors=grounds,
        linewidths=1.6,
        joinstyle="round",
        zorder=5,
    )
    ax.add_collection(halos, autolim=False)
    for label, ground in zip(labels, grounds, strict=True):
        setting, (x, y) = label.setting, label.middle
        place = points_from(ax, x, y, paper)
        look: Look = {"size": setting.size, "color": ink_on(ground), "zorder": 5.5, "label": "name"}
        for start, line in zip(setting.starts, setting.lines, strict=True):
            ax.text(*start, line, transform=place, **look)
