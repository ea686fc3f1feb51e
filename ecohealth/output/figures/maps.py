"""Lays out maps: panels side by side on one scale, over one legend."""

import math
from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ecohealth.model.palette import INK
from ecohealth.output.figures.atlas import Atlas, Size
from ecohealth.output.figures.legends import PARTIAL_DOTS
from ecohealth.output.figures.map_layer import MapLayer
from ecohealth.output.figures.page import (
    MARGIN_PT,
    PAGE_PT,
    Flow,
    Page,
    make_room,
    size_of,
    under_own_axes,
)
from ecohealth.output.figures.raster_maps import raster_pixels
from ecohealth.output.figures.style import Look
from ecohealth.output.figures.symbols import MARKERS
from ecohealth.vector.crs import WORLD
from ecohealth.views.colouring import MISSING, Key
from ecohealth.views.documents import Credits
from ecohealth.views.maps import Map, Panel
from ecohealth.vocabulary.terms import PARTIAL
from ecohealth.vocabulary.text import Text

_TICKS_PT = 11.0
_GAP_PT = 7.0
_SMALL_PANEL_PT = 232.0

_PROJECTION = Text("Projection: {name}.", "投影：{name}。")
_LOCAL = Text("Lambert azimuthal equal-area", "兰伯特等积方位投影")
_ENLARGED = Text("Symbols are not to scale.", "符号不按比例绘制。")
_MOVED = Text(
    "Symbols that would overlap are moved apart, and tied to their true places.",
    "相互重叠的符号已移开，并以引线连至实际位置。",
)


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
    pixels = raster_pixels(layer, panel.classes, panel.raster)
    layer.draw_over(ax, pixels, key.colours)
    return bool((pixels == MISSING).any())


def _explain(flow: Flow, atlas: Atlas, content: Map, layers: list[MapLayer]) -> list[Text]:
    """Draw the legends, and return the notes that go under them."""
    flow.key(content.key)
    if any(panel.partial is not None and panel.partial.any() for panel in content.panels):
        dots: Look = PARTIAL_DOTS | {"edgecolor": INK, "lw": 0.3}
        flow.legend("", [(Patch(**dots), PARTIAL(flow.credits.language))])
    notes = list(content.notes)
    if any(layer.symbols.units.size for layer in layers):
        notes.append(_ENLARGED)
        if atlas.groups:
            look: Look = {
                "linestyle": "",
                "mfc": "white",
                "mec": INK,
                "mew": 0.6,
                "markersize": 5.5,
            }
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
