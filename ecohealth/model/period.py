"""Periods: what a set of rows is about, which two are compared, and how rows are keyed."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame, GeoSeries

from ecohealth.arrays import Ints


@dataclass(frozen=True)
class Period:
    """A real year, or a plan: another land use for that year.

    A plan is graded under the standard of the real years, and is compared with its own year.
    It has no part in the standard, the trends or the changes between years.

    >>> Period(2020).label, Period(2020, plan="highway").label, Period().label
    ('2020', 'highway', '')
    """

    year: int | None = None
    """None for data of no stated year."""
    plan: str | None = None

    @property
    def is_real(self) -> bool:
        return self.plan is None

    @property
    def label(self) -> str:
        return self.plan or str(self.year or "")


class Comparison(NamedTuple):
    before: Period
    after: Period

    @property
    def label(self) -> str:
        return f"{self.before.label}–{self.after.label}"


Rows = Mapping[Period, Ints]
"""The positions of each period's rows in a table. The periods are in order."""


def rows_by_year(table: pd.DataFrame) -> dict[Period, Ints]:
    """The rows of each real year, from the column `year`.

    >>> rows_by_year(pd.DataFrame({"year": [2010, 2000, 2010]}))[Period(2010)].tolist()
    [0, 2]
    """
    groups = rows_by_value(table, "year")
    return {Period(year if isinstance(year, int) else None): rows for year, rows in groups.items()}


def rows_by_value(table: pd.DataFrame, column: str) -> dict[Hashable, Ints]:
    """The rows of each value, in the values' order. Rows without one come last, under None.

    >>> rows_by_value(pd.DataFrame({"x": [2010, None, 2000, 2010]}), "x")
    {2000: array([2]), 2010: array([0, 3]), None: array([1])}
    """
    if column not in table:
        return {None: np.arange(len(table))}
    codes, distinct = pd.factorize(table[column], sort=True)
    values = [int(v) if isinstance(v, float) and v % 1 == 0 else v for v in distinct.tolist()]
    rows = {v: np.flatnonzero(codes == code) for code, v in [*enumerate(values), (-1, None)]}
    return {value: found for value, found in rows.items() if found.size}


def unit_years(labels: pd.DataFrame, years: Sequence[int | None]) -> pd.DataFrame:
    """A row for each year and unit, the years in turn."""
    keys = labels.take(np.tile(np.arange(len(labels)), len(years))).reset_index(drop=True)
    return keys.assign(year=pd.array(years, dtype="Int64").repeat(len(labels)))


def with_shapes(rows: pd.DataFrame, shapes: GeoSeries | None) -> pd.DataFrame:
    """Add the shapes to a table that has a row for each year and shape, year by year."""
    if shapes is None:
        return rows
    repeated = shapes.take(rows.index.to_numpy() % len(shapes))
    return GeoDataFrame(rows, geometry=repeated.set_axis(rows.index))


def keys_of(table: pd.DataFrame) -> pd.DataFrame:
    """Return the id and year of each row. If the table has no years, they are missing values."""
    keys = pd.DataFrame(table).reindex(columns=["id", "year"])
    return keys.astype({"year": "Int64"}).reset_index(drop=True)
