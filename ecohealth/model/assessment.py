"""A finished assessment: its rows, its tables, and all that it says about itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from ecohealth.model.column import Tables
from ecohealth.model.description import Description
from ecohealth.model.period import Period, Rows
from ecohealth.raster.preview import Preview
from ecohealth.vocabulary.text import Language, Text, verbatim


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
        return self.description.column("indicator").words.get(name, verbatim(name))
