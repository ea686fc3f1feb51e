"""Joins a table's rows to units by id and year, and lists what did not match."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecohealth.arrays import Ints
from ecohealth.errors import InputError, listing
from ecohealth.tables.cells import loose_id
from ecohealth.tables.table import Table
from ecohealth.tables.years import year_column
from ecohealth.vocabulary.text import Text, some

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
        _require_one_row_each(table, id, year)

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
    bare = dict.fromkeys(unit_keys[at] for at in np.flatnonzero(positions < 0))
    notices += unmatched(table.source, (_label(row_keys[at]) for at in spare), map(_label, bare))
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


def _require_one_row_each(table: Table, id: str, year: str | None) -> None:
    try:
        table.require_unique(id)
    except InputError as error:
        if year is None or table.text(year).nunique() < 2:
            raise
        raise InputError(
            f"{error} The table holds several years, but the units have none. Give their year."
        ) from None


def _label(key: tuple[object, ...]) -> str:
    return f"{key[0]} ({key[1]})" if len(key) > 1 else str(key[0])
