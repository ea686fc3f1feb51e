"""Lays out maps: panels side by side on one scale, over one legend."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ecohealth.arrays import Bools, Ints
from ecohealth.output.figures.atlas import Atlas, Size
from ecohealth.output.figures.colouring import MISSING, Colouring, Key
from ecohealth.output.figures.fonts import printable
from ecohealth.output.figures.legends import PARTIAL_DOTS
from ecohealth.output.figures.page import (
    MARGIN_PT,
    PAGE_PT,
    Credits,
    Flow,
    Page,
    make_room,
    size_of,
    under_own_axes,
)
from ecohealth.output.figures.plate import Plate
from ecohealth.output.figures.style import INK, Look
from ecohealth.output.figures.symbols import MARKERS
from ecohealth.vector.crs import WORLD
from ecohealth.vocabulary.columns import describe
from ecohealth.vocabulary.text import Text
from ecohealth.vocabulary.wording import PARTIAL

_TICKS_PT = 11.0
_GAP_PT = 7.0
_SMALL_PANEL_PT = 232.0

_NO_YEAR = Text("No year", "年份不详")
_PROJECTION = Text("Projection: {name}.", "投影：{name}。")
_LOCAL = Text("Lambert azimuthal equal-area", "兰伯特等积方位投影")
_ENLARGED = Text("Symbols are not to scale.", "符号不按比例绘制。")
_MOVED = Text(
    "Symbols that would overlap are moved apart, and tied to their true places.",
    "相互重叠的符号已移开，并以引线连至实际位置。",
)


@dataclass(frozen=True)
class Panel:
    title: str
    year: Hashable
    """Whose shapes are drawn."""
    classes: Ints
    """A class for each of that year's rows, or for each pixel of the frame."""
    partial: Bools | None = None
    """The rows whose value lacks an indicator."""


@dataclass(frozen=True, kw_only=True)
class Map:
    title: str
    key: Key
    panels: Sequence[Panel]
    subtitle: str = ""
    notes: Sequence[Text] = ()

    def last_panel(self) -> "Map":
        """On the scale of all panels."""
        panel = self.panels[-1]
        key = replace(self.key, has_missing=bool((panel.classes == MISSING).any()))
        return replace(self, key=key, panels=[panel])


def yearly_panels(
    atlas: Atlas, colouring: Colouring, partial: Bools, credits: Credits
) -> list[Panel]:
    count, classes = len(atlas.rows), colouring.classes
    return [
        Panel(year_title(year, count, credits), year, classes[rows], partial[rows])
        for year, rows in atlas.rows.items()
    ]


def year_title(year: Hashable, among: int, credits: Credits) -> str:
    if year is None:
        return _NO_YEAR(credits.language) if among > 1 else ""
    return printable(year)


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
    plates = [atlas.plate(panel.year, size) for panel in content.panels]
    for place, (ax, panel, plate) in enumerate(zip(axes, content.panels, plates, strict=True)):
        _paint(ax, plate, panel, content.key)
        furniture.draw(ax, parallels=place % columns == 0, bearings=place == 0)
        if count > 1:
            ax.set_title(panel.title)
    page.top += 4
    return page.finish(_explain(page, atlas, content, plates))


def map_on_axes(atlas: Atlas, content: Map, credits: Credits, ax: Axes) -> None:
    """Draw the last panel in the user's own axes, with the legend under them."""
    make_room(ax)
    content = content.last_panel()
    panel, size = content.panels[-1], size_of(ax)
    plate = atlas.plate(panel.year, size)
    _paint(ax, plate, panel, content.key)
    atlas.furniture(size).draw(ax)
    title = " · ".join(filter(None, [content.title, panel.title]))
    flow = under_own_axes(ax, title, credits, below=_TICKS_PT + 5)
    flow.footer(_explain(flow, atlas, content, [plate]))


def _paint(ax: Axes, plate: Plate, panel: Panel, key: Key) -> None:
    if panel.classes.ndim == 2:
        plate.draw_over(ax, panel.classes, key.colours)
    else:
        plate.draw(ax, panel.classes, key.colours, panel.partial)


def _explain(flow: Flow, atlas: Atlas, content: Map, plates: list[Plate]) -> list[Text]:
    """Draw the legends, and return the notes that go under them."""
    flow.key(content.key)
    if any(panel.partial is not None and panel.partial.any() for panel in content.panels):
        dots: Look = PARTIAL_DOTS | {"edgecolor": INK, "lw": 0.3}
        flow.legend("", [(Patch(**dots), PARTIAL(flow.credits.language))])
    notes = list(content.notes)
    if any(plate.symbols.units.size for plate in plates):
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
            title = describe("group", kind="stability").label(flow.credits.language)
            flow.legend(title, list(zip(markers, map(str, atlas.groups), strict=False)))
    if any(plate.symbols.are_moved for plate in plates):
        notes.append(_MOVED)
    if atlas.crs is not None and (method := atlas.crs.coordinate_operation) is not None:
        is_named = atlas.crs == WORLD or atlas.crs.to_json_dict().get("id")
        is_local = method.method_name == "Lambert Azimuthal Equal Area"
        name = atlas.crs.name if is_named else _LOCAL if is_local else method.method_name
        notes.append(_PROJECTION.format(name=name))
    return notes
