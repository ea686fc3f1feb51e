"""Parts that several charts share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure

from ecohealth.model.palette import HARMFUL, ink_on
from ecohealth.output.display import percent
from ecohealth.output.figures.page import MARGIN_PT, PAGE_PT, Credits, Page
from ecohealth.output.figures.style import MUTED, own_font, shortened, text_width, wrapped
from ecohealth.vocabulary.text import Text

TICK_PT = 7.5
_MOST_NAME_PT = 140.0


def row_names(names: Sequence[object]) -> tuple[list[str], float]:
    """Names to stand left of a chart's rows, and the room that they need."""
    short = [shortened(name, _MOST_NAME_PT, TICK_PT) for name in names]
    return short, max((text_width(name, TICK_PT) for name in short), default=0) + 8


def name_rows(ax: Axes, names: Sequence[str], *, shown: bool = True) -> None:
    """Row 0 is at the top."""
    ax.set_yticks(range(len(names)), names if shown else [""] * len(names), **own_font())
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def p_words(p: float) -> str:
    """With the decimals of the tables.

    >>> p_words(0.00002), p_words(0.0504)
    ('p < 0.0001', 'p = 0.0504')
    """
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.4f}"


def share_table(
    shares: pd.DataFrame,
    title: str,
    subtitle: Sequence[object],
    credits: Credits,
    *,
    notes: Sequence[Text] = (),
    rule_after: int = 0,
) -> Figure:
    """A table of percentages, each on a shade that darkens with it. Its labels are words."""
    names, left = row_names(list(shares.index))
    rows, columns = shares.shape
    room = PAGE_PT - 2 * MARGIN_PT - left
    words = [word for head in shares.columns for word in wrapped(head, 1, 7)]
    cell = max(room / columns, max(text_width(word, 7) for word in words) + 4)
    heads = [wrapped(head, cell - 3, 7) for head in shares.columns]
    page = Page(title, subtitle, credits, width=PAGE_PT - room + cell * columns)
    above = 9 * max(map(len, heads)) + 5
    (ax,) = page.panels(height=15 * rows, left=left, right=0, above=above, below=9)
    values = shares.to_numpy(dtype=float)
    depth = np.nan_to_num(values) / max(np.nan_to_num(values).max(), 0.2) * 0.85
    colours = LinearSegmentedColormap.from_list("", HARMFUL)(depth)
    colours[np.isnan(values)] = 1
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    ax.pcolormesh(*edges, colours, edgecolors="white", linewidth=0.8)
    for (row, column), value in np.ndenumerate(values):
        label = "–" if np.isnan(value) else percent(value)
        ink = ink_on(to_hex(colours[row, column]))
        ax.text(column, row, label, ha="center", va="center_baseline", size=7, color=ink)
    if 0 < rule_after < rows:
        ax.axhline(rule_after - 0.5, color=MUTED, linewidth=0.8)
    name_rows(ax, names)
    ax.set_xticks(range(columns), ["\n".join(head) for head in heads], size=7)
    ax.tick_params(axis="x", length=0, labeltop=True, labelbottom=False)
    ax.spines["bottom"].set_visible(False)
    return page.finish(notes)
