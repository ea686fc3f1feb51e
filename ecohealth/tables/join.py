"""Joins a table's rows to units by id and year, and lists what did not match.

The years are either in one column, or in the names of several columns.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ecohealth.arrays import Ints
from ecohealth.errors import InputError, listing
from ecohealth.tables.cells import bare, folded, loose_id, unmarked
from ecohealth.tables.table import YEAR_NAMES, Table
from ecohealth.vocabulary.text import Text, some

PLACEHOLDER = "{year}"
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_AROUND_YEAR = re.compile(r"[-.,:(\[]?\{year\}(年度?)?[-.,:)\]]?")

LACKING = Text(
    '{source}: "{name}" has no column for {years}, and is empty there.',
    "{source}：“{name}”没有 {years} 年的列，相应年份按缺失处理。",
)


RESPELT = Text(
    "{source}: ids that differ only in leading zeros, spacing or case were joined: {ids}.",
    "{source}：仅前导零、空格或大小写不同的编号已视为同一编号：{ids}。",
)
SPARE_ROWS = Text(
    "{source}: rows that match no unit ({n:,}): {ids}.",
    "{source}：有{n:,}行未匹配到任何单元：{ids}。",
)
BARE_UNITS = Text(
    "{source}: units that match no row ({n:,}): {ids}.",
    "{source}：有{n:,}个单元未匹配到任何行：{ids}。",
)


@dataclass(frozen=True, eq=False)
class Match:
    positions: Ints
    """For each key, the position of its row in the table, or −1."""
    notices: tuple[Text, ...]

    def take(self, values: pd.Series) -> pd.Series:
        """A column of the table in the order of the keys, missing where a key has no row."""
        return values.reset_index(drop=True).reindex(self.positions).reset_index(drop=True)


def match_rows(table: Table, keys: pd.DataFrame, *, id: str) -> Match:
    """`keys` has an `id` and a `year` for each unit and year.

    A table without years applies to every year, and keys without years take any year's row.
    """
    own, wanted = table.ids(id).tolist(), keys["id"].tolist()
    spelling, notices = respell(own, wanted, table.source)
    rows, units = [[spelling.get(one, one) for one in own]], [wanted]
    year = year_column(table)
    if year and keys["year"].notna().any() and (years := table.years(year)).notna().any():
        table.refuse(year, years.isna(), "the year is missing. Fill it in, or delete the row.")
        table.require_unique(id, year)
        rows.append(years.tolist())
        units.append(keys["year"].fillna(0).tolist())
    else:
        hint = "The table holds several years, but the units have none. Give their year."
        table.require_unique(id, hint=hint if year and table.text(year).nunique() > 1 else "")

    row_keys, unit_keys = list(zip(*rows, strict=True)), list(zip(*units, strict=True))
    place = {key: at for at, key in enumerate(row_keys)}
    positions = np.array([place.get(key, -1) for key in unit_keys], dtype=int)
    if (positions < 0).all():
        raise InputError(
            f'{table.source}: no row matches a unit. By column "{table.find(id)}" the rows are '
            f"{listing(map(_label, row_keys), most=5)}; the units are "
            f"{listing(map(_label, unit_keys), most=5)}. Name the column that holds the units' "
            "ids, and check the years."
        )
    spare = np.setdiff1d(np.arange(len(table)), positions)
    lone = dict.fromkeys(unit_keys[at] for at in np.flatnonzero(positions < 0))
    notices += unmatched(table.source, (_label(row_keys[at]) for at in spare), map(_label, lone))
    return Match(positions, (*table.notices, *notices))


def respell(
    own: Iterable[str], wanted: Iterable[str], source: str
) -> tuple[dict[str, str], list[Text]]:
    """Match ids that differ only in leading zeros, spacing or case, if only one id fits."""
    own, wanted = dict.fromkeys(own), dict.fromkeys(wanted)
    strays = {one: loose_id(one) for one in own if one not in wanted}
    if not strays:
        return {}, []
    fitting: dict[str, list[str]] = {}
    for one in wanted:
        fitting.setdefault(loose_id(one), []).append(one)
    spellings = Counter(map(loose_id, own))
    spelling = {}
    for stray, loose in strays.items():
        fits = fitting.get(loose, [])
        if all(one in own for one in fits):
            continue
        if len(fits) > 1 or spellings[loose] > 1:
            alike = listing(f'"{one}"' for one in {**own, **wanted} if loose_id(one) == loose)
            raise InputError(
                f"{source}: the ids {alike} differ only in leading zeros, spacing or case, so "
                f'"{stray}" cannot be joined. Format the column as text, and write the ids as '
                "the units have them."
            )
        spelling[stray] = fits[0]
    pairs = some((f"{stray} = {one}" for stray, one in spelling.items()), most=3)
    return spelling, [RESPELT.format(source=source, ids=pairs)] if spelling else []


def unmatched(source: str, rows: Iterable[str], units: Iterable[str]) -> list[Text]:
    return [
        notice.format(source=source, n=len(ids), ids=some(ids))
        for notice, ids in ((SPARE_ROWS, list(rows)), (BARE_UNITS, list(units)))
        if ids
    ]


def _label(key: tuple[object, ...]) -> str:
    return f"{key[0]} ({key[1]})" if len(key) > 1 else str(key[0])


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
