"""The years of a table, which are either in one column or in the names of several columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ecohealth.errors import InputError
from ecohealth.tables.cells import bare, folded, unmarked
from ecohealth.tables.table import YEAR_NAMES, Table
from ecohealth.vocabulary.text import Text, some

PLACEHOLDER = "{year}"
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_AROUND_YEAR = re.compile(r"[-.,:(\[]?\{year\}(年度?)?[-.,:)\]]?")

LACKING = Text(
    '{source}: "{name}" has no column for {years}, and is empty there.',
    "{source}：“{name}”没有 {years} 年的列，相应年份按缺失处理。",
)


def year_column(table: Table) -> str | None:
    return table.find_any(YEAR_NAMES)


def years_in(table: Table) -> list[int | None]:
    """The table's years in order, or [None] if it has no years."""
    column = year_column(table)
    years = sorted(table.years(column).dropna().unique()) if column else []
    return [*map(int, years)] or [None]


def stack_years(table: Table, names: Sequence[str], years: Sequence[int] = ()) -> Table:
    """Repeat the rows for each year, if any of the named quantities has a column per year.

    `GDP` and `GDP {year}` both stand for the columns `GDP 2010` and `GDP 2020`. The result has a
    column `year` and one for each such name. Its years are `years`, or else all that are found.
    """
    # A column that is asked for by its whole name is a quantity of its own.
    spare = [column for column in table.columns if folded(column) not in map(folded, names)]
    dated = {name: found for name in names if (found := _by_year(table, spare, name))}
    # If no years are asked for, "GDP (2010)" and "Area (2020)" are ordinary columns.
    are_ordinary = not years and all(len(dated[name]) == 1 and table.has(name) for name in dated)
    if not dated or are_ordinary or year_column(table):
        return table
    years = years or sorted({year for columns in dated.values() for year in columns})
    empty = np.full(len(table), "", dtype=object)
    added = [
        np.concatenate(
            [table.column(columns[year]) if year in columns else empty for year in years]
        )
        for columns in dated.values()
    ]
    notices = [
        LACKING.format(source=table.source, name=name, years=some(lacking))
        for name, columns in dated.items()
        if (lacking := [year for year in years if year not in columns])
    ]
    stacked = table.select(np.tile(np.arange(len(table)), len(years)))
    return replace(
        stacked,
        columns=[*table.columns, "year", *dated],
        cells=[*stacked.cells, np.repeat(years, len(table)).astype(float), *added],
        notices=(*table.notices, *notices),
    )


def _by_year(table: Table, columns: list[str], name: str) -> dict[int, str]:
    """The columns whose names are `name` and a year, or else those with a unit as well."""
    # "GDP" finds "GDP (2010)" as it finds "GDP (yuan)", but only the second applies to all years.
    alike = [column for column in table.columns if folded(name) in (folded(column), bare(column))]
    is_undated = len(alike) == 1 and not (
        _YEAR.search(alike[0]) and _undated(alike[0]) == _stem(name)
    )
    if is_undated or folded(name) in map(folded, alike):
        return {}
    for spelling in (folded, bare):
        found: dict[int, str] = {}
        for column in columns + [one for one in alike if one not in columns]:
            years = _YEAR.findall(column)
            if len(years) == 1 and spelling(_undated(column)) == _stem(name):
                if (year := int(years[0])) in found:
                    raise InputError(
                        f'{table.source}: "{found[year]}" and "{column}" could both be "{name}" '
                        f"in {year}. Give each a name of its own."
                    )
                found[year] = column
        if found:
            return found
    return {}


def _undated(column: str) -> str:
    return _stem(_YEAR.sub(PLACEHOLDER, unmarked(column)))


def _stem(name: str) -> str:
    """A name without its year.

    >>> _stem("GDP_{year}"), _stem("{year}年产值"), _stem("GDP ({year})")
    ('gdp', '产值', 'gdp')
    """
    return _AROUND_YEAR.sub("", folded(name))
