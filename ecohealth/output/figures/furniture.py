"""A map's neat line, graticule, north arrow and scale bar."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D
from matplotlib_scalebar.scalebar import ScaleBar
from pyproj import Transformer

from ecohealth.arrays import Floats
from ecohealth.model.palette import INK, MUTED
from ecohealth.output.figures.frame import SCALE_BAR_SHARE, Frame
from ecohealth.output.figures.style import (
    RULE,
    SMALL_PT,
    Look,
    own_font,
    points_from,
    strong,
    text_width,
)
from ecohealth.vector.crs import WORLD, metres_per_unit

_PARTS = (1, 2, 5, 10, 15, 20, 30)
_STEPS_ARCSEC = [part * unit for unit in (1, 60, 3600) for part in _PARTS] + [60 * 3600]
_LEAST_SPACING_PT = 70


@dataclass(frozen=True)
class Tick:
    label: str
    place: float
    """The share of the frame's side."""


class Furniture:
    """Worked out once for a frame, and drawn on each of its maps."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.lines: list[Floats] = []
        self.meridians: list[Tick] = []
        self.parallels: list[Tick] = []
        self.north: float | None = None
        """Radians anticlockwise from straight up, where the arrow stands."""
        if frame.crs is not None and frame.crs.geodetic_crs is not None:
            self._to_map = Transformer.from_crs(4326, frame.crs, always_xy=True)
            self._rule_graticule()
            self.north = None if frame.crs == WORLD else self._find_north()

    def draw(
        self, ax: Axes, *, parallels: bool = True, meridians: bool = True, bearings: bool = True
    ) -> None:
        """The options say whether the graticule is labelled, and the arrow and bar are shown."""
        left, bottom, right, top = self.frame.bounds
        ax.set(xlim=(left, right), ylim=(bottom, top), aspect=1)
        ax.set_axis_off()
        lines = LineCollection(self.lines, colors=RULE, linewidths=0.4, zorder=0.5, gid="graticule")
        ax.add_collection(lines, autolim=False)
        edge: Look = {
            "fill": False,
            "edgecolor": MUTED,
            "linewidth": 0.6,
            "zorder": 6,
            "clip_on": False,
        }
        ax.add_artist(Rectangle((0, 0), 1, 1, transform=ax.transAxes, **edge))
        look: Look = {"size": SMALL_PT, "color": MUTED, "ha": "center", "rotation_mode": "anchor"}
        for tick in self.meridians if meridians else ():
            ax.text(0, -8.5, tick.label, transform=points_from(ax, tick.place, 0), **look)
        for tick in self.parallels if parallels else ():
            ax.text(
                -3.5, 0, tick.label, transform=points_from(ax, 0, tick.place), rotation=90, **look
            )
        if bearings and self.north is not None:
            self._draw_arrow(ax, self.north)
        if bearings and self.frame.crs is not None and self.frame.crs != WORLD:
            self._draw_scale(ax, metres_per_unit(self.frame.crs))

    def _draw_arrow(self, ax: Axes, north: float) -> None:
        x, y = np.reshape(self.frame.arrow_box, (2, 2)).mean(axis=0)
        place = points_from(ax, x / self.frame.width, y / self.frame.height)
        turned = Affine2D().rotate(north)
        halves = [turned.transform([(0, 3), (side, -12), (0, -8.5)]) for side in (-4, 4)]
        look: Look = {
            "facecolors": [INK, "white"],
            "edgecolors": INK,
            "linewidths": 0.5,
            "zorder": 6,
        }
        ax.add_collection(
            PolyCollection(halves, transform=place, gid="north", **look), autolim=False
        )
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

    def _find_north(self) -> float:
        frame = self.frame
        middle = np.reshape(frame.arrow_box, (2, 2)).mean(axis=0)
        x, y = middle * frame.step + (frame.left, frame.bottom)
        lon, lat = self._to_map.transform(x, y, direction="INVERSE")
        xs, ys = self._to_map.transform([lon, lon], [lat - 1e-4, lat])
        return float(np.nan_to_num(np.arctan2(xs[0] - xs[1], ys[1] - ys[0])))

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
        # A line that ends on the side, but for rounding, meets it too.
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
    """Without those that would pass a corner or touch the one before."""
    kept, taken = [], 0.0
    for tick in sorted(ticks, key=lambda tick: tick.place):
        half, middle = text_width(tick.label, SMALL_PT) / 2, tick.place * length
        if middle - half >= taken and middle + half <= length:
            kept.append(tick)
            taken = middle + half + 4
    return kept
