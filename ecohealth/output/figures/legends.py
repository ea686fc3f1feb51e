"""Legends, laid out in rows under a figure. Positions are in points, with y downwards."""

import math
from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.offsetbox import AnchoredOffsetbox, DrawingArea
from matplotlib.patches import Patch, Polygon, Rectangle
from matplotlib.text import Text
from matplotlib.transforms import Transform

from ecohealth.model.palette import MUTED, NO_DATA_COLOUR
from ecohealth.output.figures.style import TEXT_PT, Look, shortened, strong, text_width, wrapped
from ecohealth.views.colouring import Key
from ecohealth.vocabulary.terms import NO_DATA
from ecohealth.vocabulary.text import Language
from ecohealth.vocabulary.text import Text as Words

NO_DATA_STRIPES: Look = {"facecolor": "none", "edgecolor": "white", "hatch": "//////", "lw": 0}
PARTIAL_DOTS: Look = {"facecolor": "none", "hatch": "....", "lw": 0}
_NO_DATA: Look = NO_DATA_STRIPES | {"facecolor": NO_DATA_COLOUR}
Entry = tuple[Artist, str]

_UNEVEN = Words("{title}, in unequal steps", "{title}，不等距分级")
_SIZE_PT = 7.5
_ROW_PT = 13.0
_SWATCH_PT = (14.0, 8.0)
_GAP_PT = 11.0


def draw_key(ax: Axes, key: Key, corner: Transform, width: float, language: Language) -> float:
    """Draw a legend whose top left corner is the transform's origin. Returns its height."""
    if key.is_stepped:
        return _draw_steps(ax, key, corner, width, language)
    entries: list[Entry] = [
        (Patch(facecolor=colour, edgecolor=MUTED, linewidth=0.3), label)
        for colour, label in zip(key.colours, key.labels, strict=True)
    ]
    if key.has_missing:
        entries.append((Patch(**_NO_DATA), NO_DATA(language)))
    return draw_entries(ax, key.title, entries, corner, width)


def draw_entries(
    ax: Axes, title: str, entries: Sequence[Entry], corner: Transform, width: float
) -> float:
    labels = [shortened(label, min(width - 25, 190), _SIZE_PT) for _, label in entries]
    columns = _most_columns([text_width(label, _SIZE_PT) for label in labels], width)
    # matplotlib fills column by column, and people read row by row.
    order = sorted(range(len(entries)), key=lambda place: place % columns)
    title_lines = wrapped(title, width, TEXT_PT, strong())
    legend = Legend(
        ax,
        [entries[place][0] for place in order],
        [labels[place] for place in order],
        title="\n".join(title_lines),
        title_fontproperties={"size": TEXT_PT, "weight": strong()},
        alignment="left",
        fontsize=_SIZE_PT,
        ncols=columns,
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=corner,
        frameon=False,
        borderpad=0,
        borderaxespad=0,
        handlelength=_SWATCH_PT[0] / _SIZE_PT,
        handleheight=1.2,
        handletextpad=0.5,
        columnspacing=_GAP_PT / _SIZE_PT,
        labelspacing=0.55,
    )
    if ax.get_legend() is None:
        ax.legend_ = legend
    else:
        ax.add_artist(legend).set_clip_on(False)
    return _ROW_PT * (len(title_lines) + math.ceil(len(entries) / columns))


def _most_columns(widths: list[float], room: float) -> int:
    def needed(columns: int) -> float:
        words = sum(max(widths[column::columns]) for column in range(columns))
        return words + columns * (_SWATCH_PT[0] + _SIZE_PT / 2 + _GAP_PT) - _GAP_PT

    most = next((n for n in range(len(widths), 1, -1) if needed(n) <= room), 1)
    even = math.ceil(len(widths) / math.ceil(len(widths) / most)) if widths else 1
    return even if widths and needed(even) <= room else most


def _draw_steps(ax: Axes, key: Key, corner: Transform, width: float, language: Language) -> float:
    """Draw a colour bar of classes. An open end is pointed."""
    words = _UNEVEN.format(title=key.title)(language) if key.is_uneven else key.title
    title_lines = wrapped(words, width, TEXT_PT, strong())
    height, count = _ROW_PT * len(title_lines) + 20, len(key.colours)
    area = DrawingArea(width, height)
    title = Text(0, height, "\n".join(title_lines), va="top", size=TEXT_PT, weight=strong())
    area.add_artist(title)
    widest = max(text_width(label, _SIZE_PT) for label in key.labels)
    start = text_width(key.labels[0], _SIZE_PT) / 2
    room = width - start - widest / 2 - (62 if key.has_missing else 0)
    step = min(max(36, widest + 10), room / count)
    low, high = 12, 12 + _SWATCH_PT[1]
    for place, colour in enumerate(key.colours):
        left, right = start + place * step, start + (place + 1) * step
        inner_left = left + (0 if key.labels[place] else 8)
        inner_right = right - (0 if key.labels[place + 1] else 8)
        middle = (low + high) / 2
        corners = [(inner_left, low), (left, middle), (inner_left, high)]
        corners += [(inner_right, high), (right, middle), (inner_right, low)]
        area.add_artist(Polygon(corners, facecolor=colour, edgecolor=MUTED, linewidth=0.3))
    every = math.ceil((widest + 3) / step)
    for place, label in list(enumerate(key.labels))[::every]:
        area.add_artist(Text(start + place * step, 2, label, ha="center", size=_SIZE_PT))
    if key.has_missing:
        left = start + count * step + max(widest / 2, 14)
        area.add_artist(Rectangle((left, low), *_SWATCH_PT, **_NO_DATA))
        area.add_artist(Text(left + 18, low + 1.3, NO_DATA(language), size=_SIZE_PT))
    anchor: Look = {"bbox_to_anchor": (0, 0), "bbox_transform": corner, "pad": 0, "borderpad": 0}
    box = AnchoredOffsetbox("upper left", child=area, frameon=False, **anchor)
    ax.add_artist(box).set_clip_on(False)
    return height + 2
