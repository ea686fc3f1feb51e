"""How a column and a table of the results are declared. Every output shows them from this."""

import dataclasses
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import pandas as pd

from ecohealth.model.palette import SEQUENTIAL
from ecohealth.vocabulary.text import NOTHING, Text, verbatim

# Files hold a share from 0 to 1. The workbook and the report show it as a percentage.
SHARE = verbatim("0–1")


@dataclass(frozen=True)
class Named:
    """The name of a quantity, and its words. A model.json stores these for each indicator."""

    name: str
    label: Text
    meaning: Text = NOTHING
    _: KW_ONLY
    unit: Text = NOTHING
    field: str = ""
    """Its name in a shapefile: at most 10 ASCII characters. Empty: made from the name."""
    decimals: int = 3
    """Shown in the workbook, maps and the report. CSV files hold full precision."""

    @property
    def heading(self) -> Text:
        if not self.unit.en:
            return self.label
        return Text("{label} ({unit})", "{label}（{unit}）").format(
            label=self.label, unit=self.unit
        )

    def as_column(self, **shown: Any) -> "Column":
        words = {one.name: getattr(self, one.name) for one in dataclasses.fields(Named)}
        return Column(**words | shown)


@dataclass(frozen=True, kw_only=True)
class Column(Named):
    """A column of the results: how its values are worded, classed and coloured."""

    words: Mapping[Any, Text] = dataclasses.field(default_factory=dict)
    """The label of each coded value. Empty for numbers and for the user's own text."""
    colours: Mapping[Any, str] = dataclasses.field(default_factory=dict)
    """The fixed colour of each coded value."""
    rare: tuple[str, ...] = ()
    """The coded values that a legend lists only if they occur."""
    is_grade: bool = False
    """Its values are whole numbers, each shown with its label and its colour."""
    names_indicator: bool = False
    """Its values are the names of the run's indicators, which give it its `words`."""

    ramp: tuple[str, ...] = SEQUENTIAL
    """The colours of numbers, from low to high."""
    percent_steps: tuple[float, ...] = ()
    """The fixed ends of its classes, in percent. Empty: they are fitted to the values."""
    any_size: bool = False
    """Its values may be tiny, so more decimals are shown where that is needed."""
    thousands: bool = False
    """The workbook puts a comma between its thousands."""
    holds_indicators: bool = False
    """Each row has the value of another indicator, in that indicator's unit."""

    title: Text | None = None
    """Of its map. None: its label."""
    legend_title: Text | None = None
    """None: its heading."""
    notes: tuple[Text, ...] = ()
    """Under its map."""
    gap_note: Text | None = None
    """Under its map, if some units have no value."""
    on_standard: bool = False
    """It depends on the standard, so it is relative if the standard is."""
    is_relative: bool = False
    can_be_partial: bool = False
    """Its maps mark the rows that lack an indicator."""

    all_years: Literal["yearly", "once", "absent"] = "yearly"
    """How it appears in the GIS layer of all years."""
    year_field: str = ""
    """Its name beside a year in a shapefile, where five characters are left."""


@dataclass(frozen=True, eq=False)
class Table:
    """An output table. `name` is its file's name without `.csv`."""

    name: str
    title: Text
    meaning: Text
    columns: tuple[Column, ...] = ()
    """Those that the results do not have."""
    has_indicators: bool = False
    """Whether indicators are among its columns. If not, `n` is a count and never nitrogen."""


Tables = Mapping[Table, pd.DataFrame]
"""In reading order."""
