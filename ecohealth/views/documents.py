"""What the documents show: the report, the workbook, the GIS layers and a set of figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from geopandas import GeoSeries

from ecohealth.arrays import Bools, Ints
from ecohealth.model.column import Column
from ecohealth.model.period import Rows
from ecohealth.views.charts import Chart
from ecohealth.views.colouring import Colouring
from ecohealth.views.maps import Geography, Map
from ecohealth.views.tables import Shown, TableView
from ecohealth.vocabulary.text import Language


@dataclass(frozen=True, kw_only=True)
class Credits:
    """The name, source and other credits that every page, sheet and figure shows."""

    language: Language = "en"
    name: str = ""
    source: str = ""
    simulated: bool = False


@dataclass(frozen=True)
class Entry:
    label: str
    text: str
    file: str = ""
    """A file's name, shown before the text."""


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    entries: Sequence[Entry] = ()
    paragraphs: Sequence[str] = ()
    numbered: Sequence[str] = ()
    table: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """A small table of text: its columns by their headings."""


@dataclass(frozen=True, kw_only=True)
class Figures:
    credits: Credits
    figures: Sequence[tuple[str, Map | Chart]]
    """Each figure with its file's name."""
    geography: Geography | None = None


@dataclass(frozen=True, kw_only=True)
class Sheets:
    """The workbook."""

    credits: Credits
    tables: Sequence[TableView]
    """The results come first."""
    grades: Mapping[int, tuple[str, str]]
    """The label and the colour of each."""
    sections: Sequence[Section]


@dataclass(frozen=True, kw_only=True)
class Layers:
    """A GIS layer for each period and, if there are several, one for all of them."""

    name: str
    language: Language
    rows: pd.DataFrame
    shapes: GeoSeries
    periods: Rows
    columns: Mapping[str, Column]
    styles: Mapping[str, Mapping[Any, tuple[str, str]]]
    """For each styled column, the default first: the label and the colour of each value."""
    first: Sequence[str]
    """The columns that a layer keeps, if it has no room for all."""
    overall: Sequence[tuple[Column, pd.Series]] = ()
    """Values by id that only the layer of all years has."""


@dataclass(frozen=True)
class Sentence:
    """A sentence for each row that has all the values. `{name}` is replaced by that value."""

    text: str
    values: Mapping[str, Shown] = field(default_factory=dict)
    when: Bools | None = None
    """If given, only these rows get the sentence."""


@dataclass(frozen=True)
class Meter:
    """A number beside a small bar."""

    shown: Shown
    full: float
    """The value that fills the bar."""
    colouring: Colouring | None = None


@dataclass(frozen=True)
class Reason:
    """One indicator's line in the explanation of a grade."""

    label: str
    unit: str
    cells: Sequence[Shown | Meter]
    mark: str = ""


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """What the report says about the unit that a reader chooses."""

    facts: Sequence[Sentence]
    note: Sentence
    advice: Sentence
    """Its value `label` names the reason to show in bold."""
    headings: Sequence[str]
    reasons: Sequence[Reason]
    footnote: str = ""
    firmness: Sequence[Sentence] = ()
    change: Sequence[Sentence] = ()
    """The change from the previous period."""


@dataclass(frozen=True, kw_only=True)
class MapChoice:
    """One entry in the menu of the report's map."""

    shown: Shown
    colouring: Colouring
    partial: Bools | None
    note: str


@dataclass(frozen=True, kw_only=True)
class Explorer:
    """The report's map, panel and table of results. Each array has a value for each row."""

    periods: Mapping[str, Ints]
    """The rows of each period, by its label."""
    unit_of_row: Ints
    shapes: GeoSeries | None
    """One for each unit."""
    columns: Mapping[str, Shown]
    key_columns: Sequence[str]
    """The columns that the table shows at first."""
    measure: str
    higher_is_better: bool
    partial: Bools
    maps: Sequence[MapChoice]
    explanation: Explanation
    notes: Sequence[str]
    """Under the table."""


@dataclass(frozen=True, kw_only=True)
class Report:
    credits: Credits
    words: Mapping[str, str]
    """`title`, `units`, `choose`, `best` and `worst`."""
    facts: Sequence[Entry]
    warning: str
    findings: Section
    charts: Sequence[tuple[str, Chart]]
    explorer: Explorer
    tables: Sequence[TableView]
    sections: Sequence[Section]
