"""Tables as people read them: headings and values in words, and numbers with their decimals."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools
from ecohealth.model.column import SHARE, Column
from ecohealth.views.colouring import fixed_classes
from ecohealth.vocabulary.text import Language

_MOST_DECIMALS = 9


@dataclass(frozen=True, eq=False)
class Shown:
    """One column, ready to read. Its values are words under the style `text`, and else floats."""

    column: Column
    heading: str
    style: Literal["text", "number", "percent", "grade", "signed", "count"]
    decimals: int
    values: pd.Series
    classes: Mapping[int, tuple[str, str]] = field(default_factory=dict)
    """The label and the colour of each grade."""

    def text(self, number: float) -> str:
        form = "%" if self.style == "percent" else "f"
        return f"{number:.{self.decimals}{form}}".replace("-", "−")


@dataclass(frozen=True, kw_only=True)
class TableView:
    name: str
    title: str
    meaning: str
    rows: pd.DataFrame
    """With coded values and full precision, as a CSV file holds them."""
    columns: Mapping[str, Column]
    language: Language
    names: pd.Series | None = None
    """The units' names by id, for rows that have no names."""

    def shown(self, rows: pd.DataFrame | None = None) -> list[Shown]:
        """The columns of all rows, or of some. Each unit's name is next to its id."""
        rows = self.rows if rows is None else rows
        columns = dict(rows.items())
        if self.names is not None:
            columns = {"id": rows["id"], "name": rows["id"].map(self.names)} | columns
        return [
            show(values, self.columns[str(name)], self.language) for name, values in columns.items()
        ]


def show(values: pd.Series, column: Column, language: Language) -> Shown:
    heading, words = column.heading(language), column.words
    if column.is_grade:
        return Shown(column, heading, "grade", 0, _finite(values), fixed_classes(column, language))
    if words or not pd.api.types.is_numeric_dtype(values):
        labels = {
            value: words[value](language) if value in words else str(value) or None
            for value in values.dropna().unique()
        }
        return Shown(column, heading, "text", 0, values.astype(object).map(labels).astype(object))
    if column.unit is SHARE:
        return Shown(column, column.label(language), "percent", 1, _finite(values))
    decimals = needed_decimals(column, values) if column.any_size else column.decimals
    return Shown(column, heading, "number", decimals, _finite(values))


def needed_decimals(column: Column, values: pd.Series) -> int:
    """The declared decimals, or more where they would show the typical value as 0.000.

    >>> needed_decimals(Column("x", SHARE), pd.Series([0.00021, 0.00043]))
    6
    """
    sizes = _finite(values).abs()
    typical = sizes[sizes > 0].median()
    if pd.isna(typical):
        return column.decimals
    return min(max(column.decimals, 2 - math.floor(math.log10(typical))), _MOST_DECIMALS)


def percent(share: float) -> str:
    """Format a share. Only exactly 0 is shown as 0%, and only exactly 1 as 100%.

    >>> percent(0.001), percent(0.125), percent(0.999), percent(1)
    ('<1%', '13%', '>99%', '100%')
    """
    whole = int(round(100 * share, 9) + 0.5)
    if whole == 0 and share > 1e-9:
        return "<1%"
    return ">99%" if whole == 100 and share < 1 - 1e-9 else f"{whole:,}%"


def number(value: float, decimals: int) -> str:
    """
    >>> number(-1234.5, 1), number(-0.001, 2)
    ('−1,234.5', '0.00')
    """
    return f"{value:z,.{decimals}f}".replace("-", "−")


def p_words(p: float) -> str:
    """Format a value with the same decimals as the tables.

    >>> p_words(0.00002), p_words(0.0504)
    ('p < 0.0001', 'p = 0.0504')
    """
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.4f}"


def are_partial(units: pd.DataFrame, column: str = "partial") -> Bools:
    """The rows whose grade lacks an indicator. A shapefile holds the mark as a number."""
    if column not in units:
        return np.zeros(len(units), bool)
    return units[column].isin([True]).to_numpy()


def unit_names(units: pd.DataFrame) -> list[str]:
    """Each unit's name, or its id if it has no name."""
    names = units["name"] if "name" in units else units["id"]
    return [
        str(id_ if pd.isna(n) or n == "" else n) for id_, n in zip(units["id"], names, strict=True)
    ]


def without_geometry(frame: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(frame.loc[:, [dtype.name != "geometry" for dtype in frame.dtypes]])


def _finite(values: pd.Series) -> pd.Series:
    numbers = values.to_numpy(dtype=float, na_value=np.nan)
    return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan), index=values.index)
