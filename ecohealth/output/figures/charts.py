"""Draws the charts that have named rows: bars, dots and tables of shares."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter

from ecohealth.model.palette import INK, MUTED, ink_on
from ecohealth.output.figures.maps import panel_columns
from ecohealth.output.figures.page import MARGIN_PT, PAGE_PT, Flow, Page, make_room, under_own_axes
from ecohealth.output.figures.style import Look, own_font, shortened, strong, text_width, wrapped
from ecohealth.views.charts import Axis, Bar, Bars, Chart, Dots, ShareTable, StackedBars
from ecohealth.views.documents import Credits
from ecohealth.views.tables import percent
from ecohealth.vocabulary.terms import NO_DATA

TICK_PT = 7.5
_MOST_NAME_PT = 140.0
_GOLDEN_RATIO = (np.sqrt(5) - 1) / 2
_CENTRED: Look = {"ha": "center", "va": "center_baseline", "size": 7}


def chart_figure(chart: Chart, credits: Credits, figure: Figure | None = None) -> Figure:
    if isinstance(chart, StackedBars):
        return _stacked_bars(chart, credits)
    if isinstance(chart, ShareTable):
        return _share_table(chart, credits)
    assert isinstance(chart, Bars | Dots)
    count, row_pt, right = 1, 20, 16.0
    if isinstance(chart, Bars):
        count = len(chart.panels)
    else:
        row_pt = (34 if len(chart.rows) < 10 else 22) if chart.with_means else 12
        right += max((text_width(mark, 9, strong()) for mark in chart.marks), default=0)
    left, columns = row_names(chart.rows)[1], panel_columns(count)
    width = max(PAGE_PT, 2 * MARGIN_PT + left + 170 * columns)
    page = Page(chart.title, [chart.subtitle], credits, width=width, figure=figure)
    margins: Look = {"left": left, "right": right, "gap": 20, "above": 14 if count > 1 else 0}
    height = max(len(chart.rows) * row_pt, 40)
    _draw(chart, page.panels(count, height=height, columns=columns, below=36, **margins), page)
    return page.finish(chart.notes)


def chart_on_axes(chart: Chart, credits: Credits, ax: Axes) -> None:
    assert isinstance(chart, Bars | Dots)
    make_room(ax)
    title = " · ".join(filter(None, [chart.title, chart.subtitle]))
    flow = under_own_axes(ax, title, credits, below=38)
    _draw(chart, [ax], flow)
    flow.footer(chart.notes)


def row_names(names: Sequence[object]) -> tuple[list[str], float]:
    """The names to the left of a chart's rows, and the width that they need."""
    short = [shortened(name, _MOST_NAME_PT, TICK_PT) for name in names]
    return short, max((text_width(name, TICK_PT) for name in short), default=0) + 8


def name_rows(ax: Axes, names: Sequence[str], *, shown: bool = True) -> None:
    """Row 0 is at the top."""
    ax.set_yticks(range(len(names)), names if shown else [""] * len(names), **own_font())
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def set_axis(ax: Axes, which: str, axis: Axis) -> None:
    """`which` is "x" or "y"."""
    own = getattr(ax, f"{which}axis")
    own.set_label_text(axis.label, **own_font())
    if axis.is_log:
        ax.set(**{f"{which}scale": "log"})
        own.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        own.set_minor_formatter(NullFormatter())
    if axis.ticks is not None:
        own.set_ticks(axis.ticks)
    if axis.limits:
        ax.set(**{f"{which}lim": axis.limits})


def _draw(chart: Bars | Dots, axes: Sequence[Axes], flow: Flow) -> None:
    for place, ax in enumerate(axes):
        name_rows(ax, row_names(chart.rows)[0], shown=place % panel_columns(len(axes)) == 0)
    if isinstance(chart, Dots):
        _draw_dots(axes[0], chart, NO_DATA(flow.credits.language))
        flow.key(chart.colouring.key)
        return
    for ax, (title, bars) in zip(axes, chart.panels.items(), strict=True):
        _draw_bars(ax, bars, chart.axis)
        if len(axes) > 1:
            ax.set_title(title)
    if chart.key:
        flow.key(chart.key)


def _draw_bars(ax: Axes, bars: Sequence[Bar], axis: Axis) -> None:
    """Draw the bars. The text is inside a long bar, and after a short one."""
    end = axis.limits[1] if axis.limits else 1.08 * max(1, *(bar.value for bar in bars))
    for row, bar in enumerate(bars):
        value = np.nan_to_num(bar.value)
        ax.barh(row, value, 0.68, color=bar.colour, edgecolor=MUTED, lw=0.3 * (value > 0))
        look: Look = {"ha": "right", "color": ink_on(bar.colour)} if value > end / 2 else {}
        place = value + end * (-0.015 if look else 0.015)
        ax.text(place, row, bar.text, va="center_baseline", size=7, **look)
    ax.set_xlim(0, end)
    ax.locator_params(axis="x", integer=not axis.limits)
    set_axis(ax, "x", axis)


def _draw_dots(ax: Axes, chart: Dots, no_data: str) -> None:
    values, fills, beside = chart.values, chart.colouring.fills, ax.get_yaxis_transform()
    for row, members in enumerate(chart.members):
        own = members[np.isfinite(values[members])]
        own = own[np.argsort(values[own], kind="stable")]
        look: Look = {"edgecolors": INK, "linewidths": 0.3, "zorder": 3}
        if not own.size:
            ax.text(0.01, row, no_data, transform=beside, va="center_baseline", size=7, color=MUTED)
        elif not chart.with_means:
            ax.scatter(values[own], [row] * len(own), 36, fills[own], **look)
        else:
            # Dots of similar value get different heights, without any random numbers.
            heights = row - 0.34 + 0.42 * ((0.5 + np.arange(len(own)) * _GOLDEN_RATIO) % 1)
            size = 18 if len(own) < 50 else 9
            ax.scatter(values[own], heights, size, fills[own], rasterized=len(own) > 1000, **look)
            sd = values[own].std(ddof=1) if len(own) > 1 else None
            bar: Look = {"color": INK, "markersize": 3, "elinewidth": 0.9, "capsize": 1.8}
            ax.errorbar(values[own].mean(), row + 0.26, xerr=sd, fmt="D", **bar)
        if chart.with_means and row % 2 == 0:
            ax.axhspan(row - 0.5, row + 0.5, color="#f4f6f6", linewidth=0, zorder=0)
    for row, mark in enumerate(chart.marks):
        bold: Look = {"va": "center_baseline", "size": 9, "weight": strong(), "label": "mark"}
        ax.text(1.014, row, mark, transform=beside, **bold)
    ax.grid(axis="x" if chart.with_means else "y")
    set_axis(ax, "x", chart.axis)


def _stacked_bars(chart: StackedBars, credits: Credits) -> Figure:
    (names, left), count = row_names(chart.rows), len(chart.rows)
    page = Page(chart.title, [chart.subtitle], credits)
    height = count * (24 if count < 6 else 14)
    axes = page.panels(len(chart.shares), height=height, left=left, right=12, above=14, below=24)
    for ax, (title, parts) in zip(axes, chart.shares.items(), strict=True):
        starts = parts.cumsum(axis=1) - parts
        for part, start, colour in zip(parts.T, starts.T, chart.key.colours, strict=True):
            ax.barh(range(count), part, 0.78, start, color=colour, ec="white", lw=0.5)
            for row in np.flatnonzero(part >= 0.04).tolist():
                middle = start[row] + part[row] / 2
                ax.text(middle, row, percent(part[row]), color=ink_on(colour), **_CENTRED)
        name_rows(ax, names)
        ax.set(xlim=(0, 1), title=title)
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    page.key(chart.key)
    return page.finish(chart.notes)


def _share_table(chart: ShareTable, credits: Credits) -> Figure:
    shares, colours = chart.shares, chart.colours
    names, left = row_names(list(shares.index))
    rows, columns = shares.shape
    room = PAGE_PT - 2 * MARGIN_PT - left
    words = [word for head in shares.columns for word in wrapped(head, 1, 7)]
    cell = max(room / columns, max(text_width(word, 7) for word in words) + 4)
    heads = [wrapped(head, cell - 3, 7) for head in shares.columns]
    page = Page(chart.title, [chart.subtitle], credits, width=PAGE_PT - room + cell * columns)
    above = 9 * max(map(len, heads)) + 5
    (ax,) = page.panels(height=15 * rows, left=left, right=0, above=above, below=9)
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    fills = to_rgba_array(colours.ravel()).reshape(rows, columns, 4)
    ax.pcolormesh(*edges, fills, edgecolors="white", linewidth=0.8)
    for (row, column), value in np.ndenumerate(shares.to_numpy(dtype=float)):
        label = "–" if np.isnan(value) else percent(value)
        ax.text(column, row, label, color=ink_on(str(colours[row, column])), **_CENTRED)
    if 0 < chart.rule_after < rows:
        ax.axhline(chart.rule_after - 0.5, color=MUTED, linewidth=0.8)
    name_rows(ax, names)
    ax.set_xticks(range(columns), ["\n".join(head) for head in heads], size=7)
    ax.tick_params(axis="x", length=0, labeltop=True, labelbottom=False)
    ax.spines["bottom"].set_visible(False)
    return page.finish(chart.notes)
