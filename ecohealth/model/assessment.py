"""A finished assessment, and the description that travels with its rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

from ecohealth.model.column import Column, Table, Tables
from ecohealth.model.period import Period, Rows
from ecohealth.model.shared_columns import (
    CLUSTER,
    KIND,
    ORIGIN,
    QUADRANT,
    RELATIVE,
    RESULTS,
    SHARED_COLUMNS,
)
from ecohealth.raster.preview import Preview
from ecohealth.vocabulary.terms import SIMULATED
from ecohealth.vocabulary.text import Language, Text, verbatim

Frame = TypeVar("Frame", bound=pd.DataFrame)

_OF = Text("{title}: {of}", "{title}：{of}")


@dataclass(frozen=True, kw_only=True)
class Kind:
    """A kind of assessment."""

    name: str
    measure: str
    """The column that ranks the units. The grade is made from it."""
    higher_is_better: bool
    """Of the measure and of the grade."""
    columns: tuple[Column, ...]
    cluster_notes: tuple[Text, ...] = ()
    """Under a map of the measure's clusters."""
    groups: str | None = None
    """The column that puts the units into groups, each with its own symbol on a map."""


@dataclass(frozen=True, kw_only=True)
class Description:
    kind: Kind
    relative: bool = False
    """Whether the grades only place each unit among those of the baseline."""
    simulated: bool = False
    indicators: tuple[Column, ...] = ()
    """Those that the grades are made from."""
    others: tuple[Column, ...] = ()
    """The other columns that only this result has, or that it words in its own way."""

    def column(self, name: str, table: Table = RESULTS) -> Column:
        """The declaration of a column in a table. An unknown name is its own label."""
        measured = (*self.indicators, *self.others) if table.has_indicators else ()
        column = next((one for one in (*table.columns, *measured) if one.name == name), None)
        column = column or self.declared.get(name) or Column(name, verbatim(name))
        if column.names_indicator:
            column = replace(column, words={one.name: one.label for one in self.indicators})
        return replace(column, is_relative=True) if self.relative and column.on_standard else column

    def with_clusters_of(self, name: str) -> "Description":
        """With maps of clusters that say which column was tested."""
        of = self.column(name).label
        notes = self.kind.cluster_notes if name == self.kind.measure else ()
        tested = [
            replace(one, title=_OF.format(title=one.title, of=of), notes=(*one.notes, *notes))
            for one in (CLUSTER, QUADRANT)
        ]
        return replace(self, others=(*tested, *self.others))

    def marked(self, rows: Frame, language: Language = "en") -> Frame:
        """The rows, with the columns that say what they are. Any file format keeps these."""
        if self.kind.name:
            rows = rows.assign(**{KIND.name: self.kind.name}).assign(
                **{RELATIVE.name: self.relative}
            )
        return with_origin(rows, self.simulated, language)

    @cached_property
    def declared(self) -> dict[str, Column]:
        """The columns that every result of this kind has, even if an indicator shares a name."""
        return {column.name: column for column in (*SHARED_COLUMNS, *self.kind.columns)}


def with_origin(rows: Frame, simulated: bool, language: Language = "en") -> Frame:
    """A table may be passed on alone, so each simulated row says that it is."""
    return rows.assign(**{ORIGIN.name: SIMULATED(language)}) if simulated else rows


@dataclass(frozen=True)
class InputFile:
    role: Text
    name: str
    detail: Text


@dataclass(frozen=True, kw_only=True)
class Assessment:
    description: Description
    units: pd.DataFrame
    """A row for each unit and period: a GeoDataFrame if the units have shapes."""
    periods: Rows
    tables: Tables
    name: str = ""
    language: Language = "en"
    source: str = ""
    """The credit line for the data."""
    warning: Text | None = None
    """What a reader must know before anything else."""
    notices: tuple[Text, ...] = ()
    """What limits this run, the most serious first."""
    settings: tuple[tuple[Text, Text], ...] = ()
    """What was used, as pairs of a label and a value."""
    inputs: tuple[InputFile, ...] = ()
    landuse_previews: Mapping[Period, Preview] = field(default_factory=dict)
    ndvi_previews: Mapping[Period, Preview] = field(default_factory=dict)
    model: Mapping[str, Any] = field(default_factory=dict)
    """The content of model.json."""
    run: Mapping[str, Any] = field(default_factory=dict)
    """The content of run.json."""

    @cached_property
    def frames(self) -> dict[str, pd.DataFrame]:
        """The tables by name."""
        return {table.name: frame for table, frame in self.tables.items()}

    @cached_property
    def graded_periods(self) -> list[Period]:
        has_grade = self.units["grade"].notna().to_numpy()
        return [period for period, rows in self.periods.items() if has_grade[rows].any()]

    @property
    def latest(self) -> Period:
        """The period that the findings are about: the last that has a grade."""
        return (self.graded_periods or list(self.periods))[-1]

    def units_in(self, period: Period) -> pd.DataFrame:
        return self.units.iloc[self.periods[period]]

    def rows_in(self, table: str, period: Period) -> pd.DataFrame:
        """A table's rows for one period."""
        rows = self.frames[table]
        return rows if period.year is None else rows[rows["year"].eq(period.year).fillna(False)]

    def label_of(self, name: str) -> Text:
        """An indicator's label, or else the name itself, as for a driver."""
        labels = {one.name: one.label for one in self.description.indicators}
        return labels.get(name, verbatim(name))
