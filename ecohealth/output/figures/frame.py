"""The frame of a map: the area that it shows, its graticule, north arrow and scale bar."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D, Transform
from matplotlib_scalebar.scalebar import ScaleBar
from numpy.typing import NDArray
from pyproj import CRS, Transformer

from ecohealth.arrays import Floats
from ecohealth.model.palette import INK, MUTED
from ecohealth.output.figures.style import (
    PIXEL_PT,
    RULE,
    SMALL_PT,
    Look,
    own_font,
    points_from,
    strong,
    text_width,
)
from ecohealth.vector.crs import WORLD, metres_per_unit, north_at

Shapes = NDArray[np.object_]
Box = tuple[float, float, float, float]

_LONE_POINT_M = 500.0

_CLEAR_PT = 2.0
_BAR_HEIGHT_PT = 20.0
_ARROW_PT = (24.0, 32.0)
SCALE_BAR_SHARE = 0.2
_PARTS = (1, 2, 5, 10, 15, 20, 30)
_STEPS_ARCSEC = [part * unit for unit in (1, 60, 3600) for part in _PARTS] + [60 * 3600]
_LEAST_SPACING_PT = 70


@dataclass(frozen=True)
class Frame:
    crs: CRS | None
    left: float
    bottom: float
    step: float
    """The number of map units in one point on paper."""
    width: float
    height: float
    """In points, like the boxes."""
    arrow_box: Box
    scale_box: Box
    is_sparse: bool
    """Whether the shapes are points, lines or scattered plots, which fill little of it."""

    @property
    def bounds(self) -> Box:
        right, top = self.left + self.width * self.step, self.bottom + self.height * self.step
        return self.left, self.bottom, right, top

    @property
    def pixels(self) -> tuple[tuple[int, int], Affine]:
        """The shape and transform of a picture that fills the frame."""
        rows, columns = round(self.height / PIXEL_PT), round(self.width / PIXEL_PT)
        left, bottom, right, top = self.bounds
        across, down = (right - left) / columns, (top - bottom) / rows
        return (rows, columns), Affine(across, 0, left, 0, -down, top)

    def paper(self, ax: Axes) -> Transform:
        """The transform from points, measured from the frame's lower left corner, to the screen."""
        return Affine2D().scale(self.step).translate(self.left, self.bottom) + ax.transData

    def on_paper(self, shapes: Shapes) -> Shapes:
        return shapely.transform(shapes, lambda xy: (xy - (self.left, self.bottom)) / self.step)


def fit_frame(shapes: Shapes, crs: CRS | None, width: float, height: float | None = None) -> Frame:
    """Centre the shapes. Without a height, the frame takes its proportions from them.

    The north arrow and scale bar go in empty corners, or else in a strip under the shapes.
    """
    left, bottom, right, top = shapely.total_bounds(shapes)
    least = max(right - left, top - bottom) * 1e-3 or _LONE_POINT_M
    across, up = max(right - left, least), max(top - bottom, least)
    is_sparse = bool(np.nansum(shapely.area(shapes)) < 0.02 * across * up)
    padding = 2 * min(width, height or width) * (0.08 if is_sparse else 0.03)
    natural = np.clip((width - padding) * up / across + padding, 0.45 * width, 1.1 * width)
    for strip in (0.0, max(0, _ARROW_PT[1] + _CLEAR_PT + 1 - padding / 2)):
        tall = height or float(natural) + strip
        step = max(across / (width - padding), up / max(tall - strip - padding, 1))
        origin = np.array([left + right - width * step, bottom + top - (tall + strip) * step]) / 2
        arrows, scales = _corners(width, tall)
        free = [
            box
            for box in (*arrows, *scales)
            if not shapely.intersects(_on_map(box, origin, step), shapes).any()
        ]
        pairs = [(a, s) for a in arrows for s in scales if {a, s} <= {*free} and _apart(a, s)]
        if pairs:
            break
    arrow, scale = pairs[0] if pairs else (arrows[2], scales[0])
    return Frame(crs, origin[0], origin[1], step, width, tall, arrow, scale, is_sparse)


def _corners(width: float, height: float) -> tuple[list[Box], list[Box]]:
    """The places for the arrow and for the scale bar, the best first."""
    (across, up), bar = _ARROW_PT, width * SCALE_BAR_SHARE + 14
    arrows = [(x, y, x + across, y + up) for y in (height - up, 0) for x in (width - across, 0)]
    return arrows, [(x, 0, x + bar, _BAR_HEIGHT_PT) for x in (0, width - bar)]


def _on_map(box: Box, origin: NDArray[np.float64], step: float) -> shapely.Polygon:
    grown = np.array(box) + np.array([-1, -1, 1, 1]) * _CLEAR_PT
    shape = shapely.box(*(grown * step + np.tile(origin, 2)))
    shapely.prepare(shape)
    return shape


def _apart(one: Box, other: Box) -> bool:
    return not shapely.box(*one).intersects(shapely.box(*other))


@dataclass(frozen=True)
class Tick:
    label: str
    place: float
    """The share of the frame's side."""


class Furniture:
    """Computed once for a frame, and drawn on each of its maps."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.lines: list[Floats] = []
        self.meridians: list[Tick] = []
        self.parallels: list[Tick] = []
        self.north: float | None = None
        """Radians anticlockwise from straight up, at the position of the arrow."""
        if frame.crs is not None and frame.crs.geodetic_crs is not None:
            self._to_map = Transformer.from_crs(4326, frame.crs, always_xy=True)
            self._rule_graticule()
            middle = np.reshape(frame.arrow_box, (2, 2)).mean(axis=0)
            x, y = middle * frame.step + (frame.left, frame.bottom)
            self.north = None if frame.crs == WORLD else north_at(frame.crs, x, y)

    def draw(self, ax: Axes, *, parallels: bool = True, bearings: bool = True) -> None:
        """The options say whether the parallels are labelled, and the arrow and bar are shown."""
        left, bottom, right, top = self.frame.bounds
        ax.set(xlim=(left, right), ylim=(bottom, top), aspect=1)
        ax.set_axis_off()
        lines = LineCollection(self.lines, colors=RULE, linewidths=0.4, zorder=0.5, gid="graticule")
        ax.add_collection(lines, autolim=False)
        edge: Look = {"fill": False, "ec": MUTED, "lw": 0.6, "zorder": 6, "clip_on": False}
        ax.add_artist(Rectangle((0, 0), 1, 1, transform=ax.transAxes, **edge))
        look: Look = {"size": SMALL_PT, "color": MUTED, "ha": "center", "rotation_mode": "anchor"}
        for tick in self.meridians:
            ax.text(0, -8.5, tick.label, transform=points_from(ax, tick.place, 0), **look)
        for tick in self.parallels if parallels else ():
            place = points_from(ax, 0, tick.place)
            ax.text(-3.5, 0, tick.label, transform=place, rotation=90, **look)
        if bearings and self.north is not None:
            self._draw_arrow(ax, self.north)
        if bearings and self.frame.crs is not None and self.frame.crs != WORLD:
            self._draw_scale(ax, metres_per_unit(self.frame.crs))

    def _draw_arrow(self, ax: Axes, north: float) -> None:
        x, y = np.reshape(self.frame.arrow_box, (2, 2)).mean(axis=0)
        place = points_from(ax, x / self.frame.width, y / self.frame.height)
        turned = Affine2D().rotate(north)
        halves = [turned.transform([(0, 3), (side, -12), (0, -8.5)]) for side in (-4, 4)]
        look: Look = {"fc": [INK, "white"], "ec": INK, "lw": 0.5, "zorder": 6, "gid": "north"}
        ax.add_collection(PolyCollection(halves, transform=place, **look), autolim=False)
        letter: Look = {"ha": "center", "va": "center_baseline", "size": 7, "weight": strong()}
        across, up = turned.transform((0, 8.5))
        ax.text(across, up, "N", transform=place, zorder=6, **letter)

    def _draw_scale(self, ax: Axes, metres: float) -> None:
        bar = ScaleBar(
            metres,
            length_fraction=SCALE_BAR_SHARE,
            width_fraction=2 / self.frame.height,
            location="lower left" if self.frame.scale_box[0] == 0 else "lower right",
            scale_loc="top",
            sep=2,
            pad=0.25,
            border_pad=0.6,
            color=INK,
            box_alpha=0.8,
            font_properties={"family": own_font()["family"], "size": SMALL_PT},
        )
        ax.add_artist(bar).set_zorder(6)

    def _rule_graticule(self) -> None:
        frame = self.frame
        left, bottom, right, top = frame.bounds
        xs, ys = np.meshgrid(np.linspace(left, right, 41), np.linspace(bottom, top, 41))
        lons, lats = self._to_map.transform(xs.ravel(), ys.ravel(), direction="INVERSE")
        on_earth = np.isfinite(lons + lats)
        lons, lats = lons[on_earth], lats[on_earth]
        if frame.crs == WORLD:
            lons, lats = np.array([-180.0, 180]), np.array([-90.0, 90])
        elif lons.size:
            middle = lons[len(lons) // 2]
            lons = middle + (lons - middle + 180) % 360 - 180
        else:
            return
        lon_run, lat_run = (np.linspace(run.min(), run.max(), 91) for run in (lons, lats))
        steps = _step_arcsec(lons, frame.width), _step_arcsec(lats, frame.height)
        if max(steps) <= 3 * min(steps):  # Meridians and parallels look best at one interval.
            steps = min(steps), min(steps)
        for lon, label in _round_angles(lons, steps[0], "EW"):
            self.meridians += self._rule(np.full(91, lon), lat_run, label, along=0)
        for lat, label in _round_angles(lats, steps[1], "NS"):
            self.parallels += self._rule(lon_run, np.full(91, lat), label, along=1)
        self.meridians = _spaced(self.meridians, frame.width)
        self.parallels = _spaced(self.parallels, frame.height)

    def _rule(self, lons: Floats, lats: Floats, label: str, *, along: int) -> list[Tick]:
        """Add a line, and give the places where it meets the frame's bottom or left side."""
        frame = self.frame
        line = np.column_stack(self._to_map.transform(lons, lats))
        line = line[np.isfinite(line).all(axis=1)]
        if len(line) < 2:
            return []
        self.lines.append(line)
        shares = (line - (frame.left, frame.bottom)) / frame.step / (frame.width, frame.height)
        side = shapely.linestrings([(0, 0), (1 - along, along)])
        # A line that ends within rounding error of the side also meets it.
        near = shapely.intersection(
            shapely.linestrings(shares), side.buffer(1e-3, cap_style="flat")
        )
        meetings = shapely.get_coordinates(shapely.centroid(shapely.get_parts(near)))
        return [Tick(label, place) for place in meetings[:, along]]


def _step_arcsec(degrees: Floats, length: float) -> int:
    most, span = max(length / _LEAST_SPACING_PT, 4.5), np.ptp(degrees) * 3600
    return next((step for step in _STEPS_ARCSEC if span / step <= most), _STEPS_ARCSEC[-1])


def _round_angles(degrees: Floats, step: int, sides: str) -> Iterator[tuple[float, str]]:
    low, high = degrees.min() * 3600, degrees.max() * 3600
    for multiple in range(int(np.ceil(low / step)), int(np.floor(high / step)) + 1):
        yield multiple * step / 3600, angle_label(multiple * step, step, sides)


def angle_label(arcsec: int, step_arcsec: int, sides: str) -> str:
    """
    >>> angle_label(181 * 3600, 3600, "EW"), angle_label(-5400, 1800, "NS")
    ('179°W', '1°30′S')
    """
    half_turn = 180 * 3600
    arcsec = (arcsec + half_turn) % (2 * half_turn) - half_turn
    minutes, seconds = divmod(abs(arcsec), 60)
    label = f"{minutes // 60}°"
    if step_arcsec < 3600:
        label += f"{minutes % 60:02}′"
    if step_arcsec < 60:
        label += f"{seconds:02}″"
    return label + (sides[arcsec < 0] if arcsec % half_turn else "")


def _spaced(ticks: list[Tick], length: float) -> list[Tick]:
    """Leave out the labels that would pass a corner or touch the previous label."""
    kept, taken = [], 0.0
    for tick in sorted(ticks, key=lambda tick: tick.place):
        half, middle = text_width(tick.label, SMALL_PT) / 2, tick.place * length
        if middle - half >= taken and middle + half <= length:
            kept.append(tick)
            taken = middle + half + 4
    return kept
