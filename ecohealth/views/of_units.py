"""The maps, charts and GIS layers of any rows of units, made from their description."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools, Ints
from ecohealth.errors import InputError, suggestion
from ecohealth.model.assessment import Description
from ecohealth.model.column import Column
from ecohealth.model.palette import NO_DATA_COLOUR
from ecohealth.model.period import Rows, rows_by_value
from ecohealth.model.shared_columns import QUADRANT
from ecohealth.views.charts import Axis, Bar, Bars, Chart, Cloud, Dots, Quadrants
from ecohealth.views.colouring import (
    Colouring,
    colour_column,
    colour_values,
    fixed_key,
    numbers,
)
from ecohealth.views.documents import Credits, Figures, Layers
from ecohealth.views.maps import MOST_NAMED_IN_FULL, Geography, Map, Panel, shapes_of
from ecohealth.views.tables import are_partial, number, p_words, unit_names, without_geometry
from ecohealth.vocabulary.terms import NO_DATA, PARTIAL
from ecohealth.vocabulary.text import Text, printable, verbatim

GROUP_NOTE = Text(
    "Each dot is a quadrat. The bar is the group's mean ± 1 SD.",
    "每个点为一个样方；横线为该组的均值 ± 1 个标准差。",
)
_MOST_RANKED = 60
_NO_YEAR = Text("No year", "年份不详")
_MORAN_TITLE = Text("Moran scatterplot: {of}", "莫兰散点图：{of}")
_SLOPE = Text("The slope of the line is Moran's I.", "直线的斜率即莫兰指数。")
_RELATIVE = Text("{label} (relative)", "{label}（相对等级）")
_PARTIAL_LABEL = Text(", partial", "，不完整")


@dataclass(frozen=True)
class Values:
    """One column's values, laid out for the panels of its map."""

    column: Column
    rows: pd.DataFrame
    """The rows have the column, and the units' ids and names."""
    panels: Sequence[tuple[str, str, Ints]]
    """Each panel has its title, the period whose shapes are drawn, and its part of `rows`."""
    partial: Bools


class UnitViews:
    def __init__(
        self,
        units: pd.DataFrame,
        description: Description,
        credits: Credits,
        *,
        names: pd.Series | None = None,
        by_year: bool = True,
    ) -> None:
        """`names` are written on the maps."""
        self.names = names
        self.units, self.description, self.language = units, description, credits.language
        self.credits = replace(credits, simulated=description.simulated)
        years = rows_by_value(units if by_year else units[[]], "year")
        no_year = _NO_YEAR(self.language) if len(years) > 1 else ""
        self.periods = {no_year if y is None else printable(y): rows for y, rows in years.items()}
        """The rows of each period, by its label."""
        self._colourings: dict[str, tuple[Values, Colouring]] = {}

    @cached_property
    def geography(self) -> Geography | None:
        if (shapes := shapes_of(self.units)) is None:
            return None
        groups = self.description.kind.groups or ""
        return Geography(
            shapes=shapes,
            rows=self.periods,
            names=self.names,
            groups=self.units[groups] if groups and groups in self.units else None,
            groups_title=self.description.column(groups).label(self.language),
        )

    def column_names(self) -> list[str]:
        """The columns that can be drawn."""
        return list(map(str, without_geometry(self.units.head(0))))

    def values_of(self, name: str) -> Values:
        column, dated = self.description.column(name), re.fullmatch(r"(.+)_(\d{4})", name)
        yearly = self.description.column(dated[1]) if dated else column
        is_declared = column.meaning.en or column in self.description.indicators
        if not dated or is_declared or not yearly.meaning.en:
            return self.by_period(column, self.units)
        # The layer of all years has grade_2010, and partial_2010 (in a shapefile, part_2010).
        title = verbatim("{title} {year}").format(title=yearly.title or yearly.label, year=dated[2])
        values = self.by_period(replace(yearly, name=name, title=title), self.units)
        mark = self.description.column("partial")
        full, short = (f"{stem}_{dated[2]}" for stem in (mark.name, mark.year_field))
        return replace(
            values, partial=are_partial(self.units, full if full in self.units else short)
        )

    def by_period(self, column: Column, rows: pd.DataFrame) -> Values:
        """`rows` correspond to the rows of the units."""
        panels = [(label, label, own) for label, own in self.periods.items()]
        return Values(column, rows, panels, are_partial(self.units))

    def coloured(self, name: str) -> tuple[Values, Colouring]:
        """Each column is classified once, for all periods and all outputs."""
        if name not in self._colourings:
            if name not in (known := self.column_names()):
                raise InputError(f'There is no column "{name}" to draw. {suggestion(name, known)}')
            values = self.values_of(name)
            colouring = colour_column(values.rows, values.column, self.language)
            self._colourings[name] = values, colouring
        return self._colourings[name]

    def map(self, name: str) -> Map:
        return self.map_of(*self.coloured(name))

    def map_of(self, values: Values, colouring: Colouring) -> Map:
        column, key, classes = values.column, colouring.key, colouring.classes
        partial = values.partial & column.can_be_partial
        panels = [Panel(t, period, classes[own], partial[own]) for t, period, own in values.panels]
        # The meaning describes the stored values, but a legend in percent shows others.
        has_meaning = key.is_stepped and not column.percent_steps
        return Map(
            title=(column.title or column.label)(self.language),
            subtitle=column.meaning(self.language) if has_meaning else "",
            key=key,
            panels=panels,
            notes=[
                *column.notes,
                *([column.gap_note] if column.gap_note and key.has_missing else []),
            ],
        )

    def figures_of(self, views: Iterable[tuple[str, Map | Chart | None]]) -> Figures:
        """Each view has its file's name. A figure that has no data is None."""
        figures = [(name, view) for name, view in views if view]
        return Figures(credits=self.credits, figures=figures, geography=self.geography)

    def chart(self, name: str, place: int = -1) -> Chart:
        """For units without shapes: dots by group, a ranking of a few units, or else counts."""
        whole, (values, _), kind = self.map(name), self.coloured(name), self.description.kind
        panel, rows = whole.panels[place], values.rows.iloc[values.panels[place][2]]
        colouring = Colouring(whole.only(panel).key, panel.classes)
        # A grade is drawn at the index or score that it comes from.
        drawn = self.description.column(kind.measure) if name == "grade" else values.column
        is_number = pd.api.types.is_any_real_numeric_dtype(rows[drawn.name]) and not drawn.words
        if not is_number or (len(rows) > _MOST_RANKED and not kind.groups):
            return self._counts(colouring, whole.title, panel.title)
        members = rows.groupby(kind.groups, sort=False).indices if kind.groups else {}
        dots = Dots(
            title=whole.title,
            subtitle=panel.title,
            rows=list(map(str, members)),
            members=list(map(np.asarray, members.values())),
            values=numbers(rows[drawn.name]),
            colouring=colouring,
            axis=Axis(drawn.heading(self.language)),
            notes=[GROUP_NOTE],
        )
        if kind.groups:
            return dots
        order, partial = np.argsort(-dots.values, kind="stable"), panel.partial
        names = np.where(partial, "* ", "").astype(object) + unit_names(rows)
        notes = [verbatim("* {note}").format(note=PARTIAL)] if partial.any() else []
        return replace(
            dots, rows=[*names[order]], members=[*order[:, None]], with_means=False, notes=notes
        )

    def _counts(self, colouring: Colouring, title: str, subtitle: str) -> Bars:
        key, colours = colouring.key, [*colouring.key.colours, NO_DATA_COLOUR]
        rows = [*key.class_labels, NO_DATA(self.language)][: len(key.colours) + key.has_missing]
        counts = np.bincount(colouring.classes % len(colours), minlength=len(rows))
        bars = {"": [Bar(n, f"{n:,}", colour) for n, colour in zip(counts, colours, strict=False)]}
        axis = Axis(self.description.declared["count"].label(self.language))
        return Bars(title=title, subtitle=subtitle, rows=rows, panels=bars, axis=axis, key=key)

    def moran(self, scatter: pd.DataFrame, tests: pd.DataFrame, of: str) -> Quadrants | None:
        """The Moran scatterplot. `scatter` has the same rows as the units, in the same order."""
        x, y, clouds = numbers(scatter["standardised"]), numbers(scatter["lag"]), []
        for (label, rows), (_, test) in zip(self.periods.items(), tests.iterrows(), strict=True):
            if len(own := rows[np.isfinite(x[rows] + y[rows])]):
                is_named = "name" in self.units and len(own) <= MOST_NAMED_IN_FULL
                names = unit_names(self.units.iloc[own]) if is_named else None
                clouds.append(_cloud(label, x[own], y[own], test, names))
        if not clouds:
            return None
        about, language = self.description, self.language
        return Quadrants(
            title=_MORAN_TITLE.format(of=about.column(of).label)(language),
            clouds=clouds,
            x_label=about.declared["standardised"].label(language),
            y_label=about.declared["lag"].label(language),
            key=fixed_key(QUADRANT, language),
            notes=[_SLOPE],
        )

    def layers(self, name: str, periods: Rows, styled: Sequence[str]) -> Layers | None:
        """Each `styled` column also gets its label and colour as fields, which ArcGIS can use."""
        if self.geography is None:
            return None
        rows, language = without_geometry(self.units), self.language
        styles = {one: self._style(one) for one in styled if one in rows}
        for one, classes in styles.items():
            entries = np.array([*classes.values(), (NO_DATA(language), NO_DATA_COLOUR)], object)
            labels, colours = entries[pd.Index(classes).get_indexer(rows[one].astype(object))].T
            if self.description.column(one).can_be_partial:
                labels[are_partial(rows)] += _PARTIAL_LABEL(language)
            rows = rows.assign(**{f"{one}_label": labels, f"{one}_colour": colours})
        rows, main = self.description.marked(rows, language), styled[0]
        measure = self.description.kind.measure
        return Layers(
            name=name,
            language=language,
            rows=rows,
            shapes=self.geography.shapes,
            periods=periods,
            columns={one: self.description.column(one) for one in rows.columns},
            styles=styles,
            first=[main, measure, *styled[1:], "partial", f"{main}_label", f"{main}_colour"],
        )

    def _style(self, name: str) -> dict[Any, tuple[str, str]]:
        column = self.description.column(name)
        label = _RELATIVE if column.is_relative else verbatim("{label}")
        return {
            value: (label.format(label=words)(self.language), column.colours[value])
            for value, words in column.words.items()
            if value != "no data"
        }


def _cloud(
    title: str, x: np.ndarray, y: np.ndarray, test: pd.Series, names: list[str] | None
) -> Cloud:
    sides = np.array([["low-low", "low-high"], ["high-low", "high-high"]], object)
    quadrants = np.where(x * y == 0, "not significant", sides[1 * (x > 0), 1 * (y > 0)])
    colouring = colour_values(pd.Series(quadrants), QUADRANT, "en")
    if pd.isna(test["moran_i"]):
        return Cloud(title, x, y, colouring, np.nan, "", names)
    words = [f"I = {number(test['moran_i'], 3)}", f"n = {int(test['n']):,}"]
    if pd.notna(test["p"]):
        words.insert(1, p_words(test["p"]))
    return Cloud(title, x, y, colouring, test["moran_i"], ",  ".join(words), names)
