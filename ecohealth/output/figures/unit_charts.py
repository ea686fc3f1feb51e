"""Charts of one column, for results that have no shapes to map."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ecohealth.model.palette import NO_DATA_COLOUR, SEQUENTIAL
from ecohealth.output.display import PARTLY_KNOWN, are_partial, heading, unit_names
from ecohealth.output.figures.charts import name_rows, row_names
from ecohealth.output.figures.colouring import MISSING, Colouring, Subject, colour_column, numbers
from ecohealth.output.figures.column_maps import column_title
from ecohealth.output.figures.page import Credits, Flow, Page, make_room, under_own_axes
from ecohealth.output.figures.style import INK, MUTED, Look, own_font
from ecohealth.vocabulary.columns import describe
from ecohealth.vocabulary.terms import NO_DATA
from ecohealth.vocabulary.text import Text, verbatim
from ecohealth.vocabulary.wording import PARTIAL

GROUP_NOTE = Text(
    "Each dot is a quadrat; the bar is the group's mean ± 1 SD.",
    "每个点为一个样方；横线为该组的均值 ± 1 个标准差。",
)
_MOST_LISTED = 60
_GOLDEN_RATIO = (np.sqrt(5) - 1) / 2


class UnitChart:
    """Quadrats by group; a few units in order; and else how many units have each value."""

    def __init__(self, units: pd.DataFrame, column: str, subject: Subject) -> None:
        self.units, self.column, self.subject = units, column, subject
        self.colouring = colour_column(units, column, subject)
        # Grades are shown on the number that they come from.
        under = "index" if subject.kind == "health" else "score"
        self.measure = under if column == "grade" and under in units else column
        values = units[self.measure]
        is_number = pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)
        self.rows: list[object]
        if is_number and subject.kind == "stability" and "group" in units:
            self._draw, self.rows = self._draw_groups, list(units["group"].dropna().unique())
        elif is_number and len(units) <= _MOST_LISTED:
            self._order = np.argsort(-numbers(values), kind="stable")
            self._partial = are_partial(units)[self._order] & (self.measure in PARTLY_KNOWN)
            names = zip(unit_names(units.iloc[self._order]), self._partial, strict=True)
            self._draw, self.rows = self._draw_ranking, [f"* {n}" if p else n for n, p in names]
        elif self.colouring.key.is_stepped:
            self._draw, self.rows = self._draw_histogram, []
        else:
            key = self.colouring.key
            missing = [NO_DATA(subject.language)] * key.has_missing
            self._draw, self.rows = self._draw_counts, [*key.labels, *missing]

    def figure(self, year: object, credits: Credits, figure: Figure | None = None) -> Figure:
        page = Page(column_title(self.column, self.subject), [year], credits, figure=figure)
        names, left = row_names(self.rows)
        height = max(150, len(names) * 12)
        (ax,) = page.panels(height=height, left=left if names else 44, right=16, below=36)
        return page.finish(self._draw(ax, names, page))

    def on_axes(self, year: object, credits: Credits, ax: Axes) -> None:
        title = column_title(self.column, self.subject) + (f" · {year}" if year else "")
        make_room(ax)
        flow = under_own_axes(ax, title, credits, below=38)
        flow.footer(self._draw(ax, row_names(self.rows)[0], flow))

    def _label(self, ax: Axes) -> None:
        column = self.subject.describe(self.measure)
        label = (
            self.colouring.key.title
            if self.measure == self.column
            else heading(column)(self.subject.language)
        )
        ax.set_xlabel(label, **own_font())

    def _draw_groups(self, ax: Axes, names: list[str], flow: Flow) -> list[Text]:
        draw_groups(ax, self.units, self.measure, self.rows, self.colouring)
        name_rows(ax, names)
        self._label(ax)
        flow.key(self.colouring.key)
        return [GROUP_NOTE]

    def _draw_ranking(self, ax: Axes, names: list[str], flow: Flow) -> list[Text]:
        values = numbers(self.units[self.measure])[self._order]
        known, fills = np.isfinite(values), _fills(self.colouring)[self._order]
        ax.scatter(
            values[known], np.flatnonzero(known), 36, fills[known], edgecolors=INK, lw=0.4, zorder=3
        )
        for row in np.flatnonzero(~known).tolist():
            look: Look = {"va": "center_baseline", "size": 7, "color": MUTED}
            ax.text(
                0.01,
                row,
                NO_DATA(self.subject.language),
                transform=ax.get_yaxis_transform(),
                **look,
            )
        name_rows(ax, names)
        ax.grid(axis="y")
        self._label(ax)
        flow.key(self.colouring.key)
        return [verbatim("* {note}").format(note=PARTIAL)] if self._partial.any() else []

    def _draw_histogram(self, ax: Axes, names: list[str], flow: Flow) -> list[Text]:
        values = numbers(self.units[self.measure])
        ax.hist(values[np.isfinite(values)], 30, color=SEQUENTIAL[3], edgecolor="white", lw=0.4)
        ax.set_ylabel(describe("count").label(self.subject.language), **own_font())
        self._label(ax)
        return []

    def _draw_counts(self, ax: Axes, names: list[str], flow: Flow) -> list[Text]:
        key, classes = self.colouring.key, self.colouring.classes
        places = np.where(classes == MISSING, len(key.colours), classes)
        counts = np.bincount(places, minlength=len(names))
        colours = [*key.colours, NO_DATA_COLOUR][: len(names)]
        bars = ax.barh(range(len(names)), counts, 0.7, color=colours, edgecolor=MUTED, lw=0.3)
        ax.bar_label(bars, [f"{count:,}" for count in counts], padding=3, size=7)
        name_rows(ax, names)
        ax.margins(x=0.08)
        ax.locator_params(axis="x", integer=True)
        ax.set_xlabel(describe("count").label(self.subject.language), **own_font())
        flow.key(key)
        return []


def draw_groups(
    ax: Axes, units: pd.DataFrame, column: str, groups: Sequence[object], colouring: Colouring
) -> None:
    """A row for each group: its quadrats as dots, over its mean and SD."""
    values, fills = numbers(units[column]), _fills(colouring)
    for row, group in enumerate(groups):
        own = np.flatnonzero(units["group"].isin([group]).to_numpy() & np.isfinite(values))
        own = own[np.argsort(values[own], kind="stable")]
        if not own.size:
            continue
        # Dots of like value get unlike heights, without chance.
        heights = row - 0.34 + 0.42 * ((0.5 + np.arange(len(own)) * _GOLDEN_RATIO) % 1)
        look: Look = {"edgecolors": INK, "linewidths": 0.3, "rasterized": len(own) > 1000}
        ax.scatter(values[own], heights, 18 if len(own) < 50 else 9, fills[own], zorder=3, **look)
        sd = values[own].std(ddof=1) if len(own) > 1 else None
        bar: Look = {"fmt": "D", "color": INK, "markersize": 3, "elinewidth": 0.9, "capsize": 1.8}
        ax.errorbar(values[own].mean(), row + 0.26, xerr=sd, **bar)
    for row in range(0, len(groups), 2):
        ax.axhspan(row - 0.5, row + 0.5, color="#f4f6f6", linewidth=0, zorder=0)
    ax.grid(axis="x")


def _fills(colouring: Colouring) -> np.ndarray:
    return np.array([*colouring.key.colours, NO_DATA_COLOUR])[colouring.classes]
