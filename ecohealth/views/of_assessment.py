"""The views of a finished assessment. Each assessment adds its own figures and words."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, count
from pathlib import PurePath
from typing import ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd

from ecohealth.errors import InputError, listing
from ecohealth.model.assessment import Assessment, with_origin
from ecohealth.model.column import Column, Table
from ecohealth.model.palette import LAND_COLOURS, VEGETATION
from ecohealth.model.shared_columns import MARKS, RESULTS
from ecohealth.views.charts import Chart
from ecohealth.views.colouring import fixed_classes
from ecohealth.views.documents import (
    Credits,
    Entry,
    Figures,
    Layers,
    Section,
    Sheets,
)
from ecohealth.views.maps import Map, raster_map, usual_names
from ecohealth.views.of_units import UnitViews, Values
from ecohealth.views.tables import (
    TableView,
    needed_decimals,
    without_geometry,
)
from ecohealth.vocabulary.terms import LAND_CLASSES, RELATIVE_GRADES, SIMULATED_RESULTS, SOURCE
from ecohealth.vocabulary.text import Language, Text, verbatim

Finished = TypeVar("Finished", bound=Assessment)

_MOST_CREDITED_FILES = 4
_SHARED_FIGURES = "grade grade_latest cluster quadrant landuse ndvi_raster moran_scatter"
_WINDOWS_DEVICES = r"con|prn|aux|nul|com\d|lpt\d"

_LAND_USE = Column(
    "landuse",
    Text("Land-use class", "土地利用类型"),
    title=Text("Land use", "土地利用"),
    words=dict(enumerate(LAND_CLASSES.values())),
    colours=dict(enumerate(LAND_COLOURS[name] for name in LAND_CLASSES)),
)
_NDVI = Column(
    "ndvi_raster",
    verbatim("NDVI"),
    title=Text("NDVI of each cell", "像元归一化植被指数（NDVI）"),
    ramp=VEGETATION,
)
_OWN_INDICATOR = Text("An indicator of this assessment", "本次评价所用的指标")


class AssessmentViews(UnitViews, ABC, Generic[Finished]):
    figure_names: ClassVar[str]
    """The names of its own figures, separated by spaces. No indicator's map may use them."""

    def __init__(self, result: Finished, language: Language | None = None) -> None:
        credits = Credits(
            language=language or result.language, name=result.name, source=result.source
        )
        names = None if result.description.kind.groups else usual_names(result.units)
        super().__init__(result.units, result.description, credits, names=names, by_year=False)
        self.periods = {period.label: rows for period, rows in result.periods.items()}
        self.result = result

    # What each assessment provides.

    @abstractmethod
    def standing_limits(self) -> Iterable[Text]:
        """The limits that apply to every run of this kind."""

    @abstractmethod
    def own_figures(self) -> Iterable[tuple[str, Map | Chart | None]]:
        """Its own figures, each with its file's name."""

    @abstractmethod
    def summary(self) -> tuple[str, pd.DataFrame]:
        """A short table for the terminal, and what to add to its title."""

    def scored_columns(self) -> Sequence[Column]:
        """The columns that get a map each, besides the grade and the index or score."""
        return self.description.indicators

    def gis_layers(self) -> Layers | None:
        return self.layers(self.description.kind.name, self.result.periods, ["grade", "cluster"])

    # Tables.

    def files(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """The rows of each CSV file."""
        yield RESULTS.name, self.description.marked(without_geometry(self.units), self.language)
        for name, rows in self.result.frames.items():
            yield name, with_origin(rows, self.description.simulated, self.language)

    def table(self, table: Table, rows: pd.DataFrame) -> TableView:
        columns = {name: self.description.column(name, table) for name in ["name", *rows]}
        for name, column in columns.items():
            if column.holds_indicators:
                columns[name] = replace(column, decimals=max(column.decimals, self._most_decimals))
            elif column in self.description.indicators and not column.meaning.en:
                columns[name] = replace(column, meaning=_OWN_INDICATOR)
        needs_names = "id" in rows and "name" in self.units and table is not RESULTS
        return TableView(
            name=table.name,
            title=table.title(self.language),
            meaning=table.meaning(self.language),
            rows=rows,
            columns=columns,
            language=self.language,
            names=self.distinct_units.set_index("id")["name"] if needs_names else None,
        )

    def workbook(self) -> Sheets:
        tables = {RESULTS: self.unmarked, **self.result.tables}
        simulated, language = self.description.simulated, self.language
        return Sheets(
            credits=self.credits,
            tables=[
                self.table(t, with_origin(rows, simulated, language)) for t, rows in tables.items()
            ],
            grades=fixed_classes(self.description.column("grade"), language),
            sections=[self.limits_section(), self.data_section(), self.settings_section()],
        )

    # Figures.

    def column_names(self) -> list[str]:
        return list(dict.fromkeys([*super().column_names(), *self.table_names()]))

    def table_names(self) -> list[str]:
        """The other tables' columns that can be drawn. An indicator may share such a name."""
        return [name for table in self._unit_tables.values() for name in table.columns]

    def values_of(self, name: str) -> Values:
        """The columns of the results, and of each table that has one row for each unit."""
        return super().values_of(name) if name in self.units else self.table_values(name)

    def table_values(self, name: str) -> Values:
        table = next(table for table, rows in self._unit_tables.items() if name in rows)
        values = self.by_period(self.description.column(name, table), self.beside_units(table.name))
        if "year" in self._unit_tables[table] or len(self.periods) == 1:
            return values
        (first, *_), (last, _, rows) = values.panels[0], values.panels[-1]
        panels = [(f"{first}–{last}", last, np.arange(len(rows)))]
        return Values(values.column, values.rows.iloc[rows], panels, values.partial[rows])

    def beside_units(self, name: str) -> pd.DataFrame:
        """A table that has at most one row for each unit and period, in the order of the units."""
        table = self.result.frames[name]
        keys = [key for key in ("id", "year") if key in table and key in self.units]
        own = [
            key
            for key in ("name", self.description.kind.groups)
            if key in self.units and key not in table
        ]
        return pd.DataFrame(self.units[[*keys, *own]]).merge(table, how="left", on=keys)

    def figure_of(self, name: str, year: int | None) -> Figures:
        """One column in one period, by default the last, on the scale of all periods."""
        periods = [period for _, period, _ in self.coloured(name)[0].panels]
        if year is not None and str(year) not in periods:
            known = listing(filter(None, dict.fromkeys(periods)))
            remedy = f"Choose from: {known}." if known else "It has no years: leave the year out."
            raise InputError(f'The result has no year {year} for "{name}". {remedy}')
        place, credits = -1 if year is None else periods.index(str(year)), self._figure_credits
        if self.geography is None:
            return Figures(credits=credits, figures=[(name, self.chart(name, place))])
        whole = self.map(name)
        shown = replace(self.geography, rows={periods[place]: self.periods[periods[place]]})
        return Figures(
            credits=credits, figures=[(name, whole.only(whole.panels[place]))], geography=shown
        )

    def figures(self) -> Figures:
        frames, measure = self.result.frames, self.description.kind.measure
        figures: list[tuple[str, Map | Chart | None]] = [*self._maps()] if self.geography else []
        if "moran" in frames:
            figures.append(
                ("moran_scatter", self.moran(frames["moran_scatter"], frames["moran"], measure))
            )
        return replace(
            self.figures_of([*figures, *self.own_figures()]), credits=self._figure_credits
        )

    def _maps(self) -> Iterator[tuple[str, Map]]:
        measure, result = self.description.kind.measure, self.result
        taken = "|".join(
            [*f"{_SHARED_FIGURES} {measure} {self.figure_names}".split(), _WINDOWS_DEVICES]
        )
        files = file_names([one.name for one in self.scored_columns()], taken)
        for name in ["grade", measure, "cluster", "quadrant", *files]:
            if name in self.units:
                yield files.get(name, name), self.map(name)
        if len(self.periods) > 1:  # A map of one year has room for more names.
            grades = self.map("grade")
            yield "grade_latest", grades.only(grades.panels[self.latest_place])
        for column, rasters in (_LAND_USE, result.landuse_previews), (_NDVI, result.ndvi_previews):
            if panels := [(period.label, period.label, one) for period, one in rasters.items()]:
                yield column.name, raster_map(column, panels, self.language)

    # The sections that the report and the workbook share.

    def data_section(self) -> Section:
        result, language = self.result, self.language
        entries = [
            Entry(one.role(language), one.detail(language), one.name) for one in result.inputs
        ]
        if result.source:
            entries.append(Entry(SOURCE(language), result.source))
        return Section("data", Text("Data used", "所用数据")(language), entries)

    def settings_section(self) -> Section:
        entries = [Entry(a(self.language), b(self.language)) for a, b in self.result.settings]
        return Section("settings", Text("Settings", "参数设置")(self.language), entries)

    def limits_section(self) -> Section:
        """All the limits of this run, the most serious first."""
        limits = [SIMULATED_RESULTS] if self.description.simulated else []
        limits += self.result.notices
        if self.description.relative:
            limits.append(RELATIVE_GRADES)
        numbered = [limit(self.language) for limit in (*limits, *self.standing_limits())]
        return Section(
            "limits", Text("Limits of this run", "本次评价的局限")(self.language), numbered=numbered
        )

    @cached_property
    def unmarked(self) -> pd.DataFrame:
        """The results without the columns that describe the run, which a document shows itself."""
        return without_geometry(self.units).drop(
            columns=[mark.name for mark in MARKS], errors="ignore"
        )

    @property
    def latest_place(self) -> int:
        """Among the periods, the place of the last one that has a grade."""
        return list(self.result.periods).index(self.result.latest)

    @cached_property
    def distinct_units(self) -> pd.DataFrame:
        return self.units.drop_duplicates("id")

    @cached_property
    def _unit_tables(self) -> dict[Table, pd.DataFrame]:
        """The tables that have at most one row for each unit and period."""
        return {
            table: rows
            for table, rows in self.result.tables.items()
            if "id" in rows
            and not {"indicator", "year_to"} & {*rows}
            and len(rows) <= len(self.units)
        }

    @cached_property
    def _most_decimals(self) -> int:
        measured = (one for one in self.description.indicators if one.name in self.units)
        return max((needed_decimals(one, self.units[one.name]) for one in measured), default=0)

    @property
    def _figure_credits(self) -> Credits:
        """Without a credit line, the source is the first few input files."""
        files = list(dict.fromkeys(PurePath(file.name).name for file in self.result.inputs))
        if len(files) > _MOST_CREDITED_FILES:
            files[_MOST_CREDITED_FILES:] = ["…"]
        return replace(self.credits, source=self.credits.source or ", ".join(files))


def file_names(names: Sequence[str], taken: str) -> dict[str, str]:
    """A file name for each indicator that every system accepts. `taken` is a regular expression.

    >>> list(file_names(["ndvi", "NDVI", "C/N", "土壤水分", "change"], "change").values())
    ['ndvi', 'ndvi_2', 'c_n', 'indicator_4', 'indicator_change']
    """
    files: dict[str, str] = {}
    for place, name in enumerate(names, start=1):
        stem = re.sub(r"[^a-z0-9]+", "_", name.lower())[:60].strip("_")
        if not stem or re.fullmatch(taken, stem):
            stem = f"indicator_{stem or place}"
        options = chain([stem], (f"{stem}_{number}" for number in count(2)))
        files[name] = next(option for option in options if option not in files.values())
    return files
