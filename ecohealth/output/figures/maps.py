"""Lays out maps: the shapes of each period side by side on one scale, above one legend."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ecohealth.arrays import Ints
from ecohealth.model.palette import INK
from ecohealth.output.figures.frame import Frame, Furniture, Shapes, fit_frame
from ecohealth.output.figures.legends import PARTIAL_DOTS
from ecohealth.output.figures.map_layer import MARKERS, MapLayer
from ecohealth.output.figures.page import (
    MARGIN_PT,
    PAGE_PT,
    Flow,
    Page,
    make_room,
    size_of,
    under_own_axes,
)
from ecohealth.output.figures.picture import raster_pixels
from ecohealth.output.figures.style import Look, whole_names
from ecohealth.vector.crs import WORLD, map_crs
from ecohealth.views.colouring import MISSING, Key
from ecohealth.views.documents import Credits
from ecohealth.views.maps import MOST_NAMED, Geography, Map, Panel, are_drawable
from ecohealth.vocabulary.terms import PARTIAL
from ecohealth.vocabulary.text import Text, printable

Size = tuple[float, float | None]
"""A frame's width, and its height if that is fixed, in points."""

_NO_CRS = Text(
    "The layer has no coordinate system, so its maps have no scale bar, north arrow or graticule.",
    "图层没有坐标系，因此地图上没有比例尺、指北针和经纬网。",
)
_NO_SHAPE = Text(
    "Units that have no shape are missing from the maps: {n:,}.",
    "有 {n:,} 个单元没有几何图形，未在地图上显示。",
)
_TOO_MANY = Text(
    "Names are left out of a map of more than {most} units.",
    "单元超过 {most} 个时，地图不标注名称。",
)
_UNNAMED = Text(
    "The most crowded map has room for {shown:,} of the {n:,} names.",
    "最拥挤的地图只能容纳 {n:,} 个名称中的 {shown:,} 个。",
)
_TICKS_PT = 11.0
_GAP_PT = 7.0
_SMALL_PANEL_PT = 232.0
_PROJECTION = Text("Projection: {name}.", "投影：{name}。")
_LOCAL = Text("Lambert azimuthal equal-area", "兰伯特等积方位投影")
_ENLARGED = Text("Symbols are not to scale.", "符号不按比例绘制。")
_MOVED = Text(
    "Overlapping symbols are moved apart. Lines show their true places.",
    "相互重叠的符号已移开，并以引线连至实际位置。",
)


@dataclass(frozen=True, eq=False)
class _Units:
    shapes: Shapes
    names: list[str] | None
    markers: Ints


class Atlas:
    def __init__(self, geography: Geography) -> None:
        self.geography, self.rows = geography, geography.rows
        self._is_drawn = are_drawable(geography.shapes)
        geometry = geography.shapes.where(self._is_drawn, None)
        self.crs = map_crs(geometry.take(np.flatnonzero(self._is_drawn)))
        groups = np.zeros(len(geometry)) if geography.groups is None else geography.groups
        markers, groups_found = pd.factorize(groups)
        self.groups = list(groups_found) if 1 < len(groups_found) <= len(MARKERS) else []
        markers = np.maximum(markers, 0) * bool(self.groups)

        self._units: dict[str, _Units] = {}
        last: tuple[Shapes, _Units] | None = None
        for period, rows in self.rows.items():
            shapes, names = geometry.take(rows), None
            if geography.names is not None and len(rows) <= MOST_NAMED:
                names = ["" if pd.isna(n) else printable(n) for n in geography.names.iloc[rows]]
            if last is None or last[1].names != names or not _same(last[0], shapes.to_numpy()):
                projected = shapes if self.crs is None else shapes.to_crs(self.crs)
                last = shapes.to_numpy(), _Units(projected.to_numpy(), names, markers[rows])
            self._units[period] = last[1]
        self._furniture: dict[Size, Furniture] = {}
        self._layers: dict[tuple[_Units, Size], MapLayer] = {}

    def furniture(self, size: Size) -> Furniture:
        if size not in self._furniture:
            shapes = np.concatenate([units.shapes for units in dict.fromkeys(self._units.values())])
            self._furniture[size] = Furniture(fit_frame(shapes, self.crs, *size))
        return self._furniture[size]

    def frame(self, size: Size) -> Frame:
        return self.furniture(size).frame

    def layer(self, period: str, size: Size) -> MapLayer:
        units = self._units[period]
        if (units, size) not in self._layers:
            names = units.names and whole_names(units.names)
            layer = MapLayer(units.shapes, self.frame(size), names, units.markers)
            self._layers[units, size] = layer
        return self._layers[units, size]

    def notices(self) -> tuple[Text, ...]:
        """What the maps drawn so far could not show."""
        notices = [_NO_CRS] if self.crs is None else []
        if undrawn := max(int((~self._is_drawn[rows]).sum()) for rows in self.rows.values()):
            notices.append(_NO_SHAPE.format(n=undrawn))
        if self.geography.names is not None and any(
            one.names is None for one in self._units.values()
        ):
            notices.append(_TOO_MANY.format(most=MOST_NAMED))
        counts = [
            (len(layer.labels), sum(map(bool, layer.names)))
            for layer in self._layers.values()
            if layer.names is not None
        ]
        shown, named = max(counts, key=lambda count: count[1] - count[0], default=(0, 0))
        if shown < named - undrawn:
            notices.append(_UNNAMED.format(shown=shown, n=named))
        return tuple(notices)


def _same(one: Shapes, other: Shapes) -> bool:
    if len(one) != len(other):
        return False
    both_missing = shapely.is_missing(one) & shapely.is_missing(other)
    return bool((shapely.equals_exact(one, other, 0) | both_missing).all())


def panel_columns(count: int) -> int:
    """
    >>> [panel_columns(count) for count in (1, 2, 3, 4, 5, 9, 10, 30)]
    [1, 2, 3, 2, 3, 3, 4, 6]
    """
    return count if count <= 3 else math.ceil(math.sqrt(count))


def panel_size(count: int) -> Size:
    return (PAGE_PT - 2 * MARGIN_PT - _TICKS_PT if count == 1 else _SMALL_PANEL_PT), None


def map_figure(
    atlas: Atlas, content: Map, credits: Credits, figure: Figure | None = None
) -> Figure:
    count = len(content.panels)
    columns, size = panel_columns(count), panel_size(count)
    furniture = atlas.furniture(size)
    width = 2 * MARGIN_PT + _TICKS_PT + columns * (size[0] + _GAP_PT) - _GAP_PT
    subtitle = [content.panels[0].title if count == 1 else "", content.subtitle]
    page = Page(content.title, subtitle, credits, width=width, figure=figure)
    margins: Look = {"left": _TICKS_PT, "right": 0, "gap": _GAP_PT, "below": _TICKS_PT + 3}
    above = 13 if count > 1 else 0
    axes = page.panels(
        count, height=furniture.frame.height, columns=columns, above=above, **margins
    )
    layers = [atlas.layer(panel.period, size) for panel in content.panels]
    has_missing = False
    for place, (ax, panel, layer) in enumerate(zip(axes, content.panels, layers, strict=True)):
        has_missing |= _paint(ax, layer, panel, content.key)
        furniture.draw(ax, parallels=place % columns == 0, bearings=place == 0)
        if count > 1:
            ax.set_title(panel.title)
    page.top += 4
    content = replace(content, key=replace(content.key, has_missing=has_missing))
    return page.finish(_explain(page, atlas, content, layers))


def map_on_axes(atlas: Atlas, content: Map, credits: Credits, ax: Axes) -> None:
    """Draw the last panel in the user's own axes, with the legend under them."""
    make_room(ax)
    content = content.only(content.panels[-1])
    panel, size = content.panels[-1], size_of(ax)
    layer = atlas.layer(panel.period, size)
    _paint(ax, layer, panel, content.key)
    atlas.furniture(size).draw(ax)
    title = " · ".join(filter(None, [content.title, panel.title]))
    flow = under_own_axes(ax, title, credits, below=_TICKS_PT + 5)
    flow.footer(_explain(flow, atlas, content, [layer]))


def _paint(ax: Axes, layer: MapLayer, panel: Panel, key: Key) -> bool:
    """Returns whether a part of the map has no data."""
    if panel.raster is None:
        layer.draw(ax, panel.classes, key.colours, panel.partial)
        return key.has_missing
    # For districts, show only the inside. For scattered plots, show the surroundings too.
    inside = None if layer.frame.is_sparse else layer.owners >= 0
    pixels = raster_pixels(panel.classes, panel.raster, layer.frame, inside)
    layer.draw_over(ax, pixels, key.colours)
    return bool((pixels == MISSING).any())


def _explain(flow: Flow, atlas: Atlas, content: Map, layers: list[MapLayer]) -> list[Text]:
    """Draw the legends, and return the notes that go under them."""
    flow.key(content.key)
    if any(panel.partial.any() for panel in content.panels):
        dots: Look = PARTIAL_DOTS | {"edgecolor": INK, "lw": 0.3}
        flow.legend("", [(Patch(**dots), PARTIAL(flow.credits.language))])
    notes = list(content.notes)
    if any(layer.symbols.units.size for layer in layers):
        notes.append(_ENLARGED)
        if atlas.groups:
            look: Look = {"ls": "", "mfc": "white", "mec": INK, "mew": 0.6, "markersize": 5.5}
            markers = [Line2D([], [], marker=marker, **look) for marker in MARKERS]
            title = atlas.geography.groups_title
            flow.legend(title, list(zip(markers, map(str, atlas.groups), strict=False)))
    if any(layer.symbols.are_moved for layer in layers):
        notes.append(_MOVED)
    if atlas.crs is not None and (method := atlas.crs.coordinate_operation) is not None:
        is_named = atlas.crs == WORLD or atlas.crs.to_json_dict().get("id")
        is_local = method.method_name == "Lambert Azimuthal Equal Area"
        name = atlas.crs.name if is_named else _LOCAL if is_local else method.method_name
        notes.append(_PROJECTION.format(name=name))
    return notes
