"""A table's cells as they were written, and each column read as the kind that is asked for."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like, is_scalar

from ecohealth.arrays import Bools, Ints
from ecohealth.errors import InputError, listing, suggestion
from ecohealth.tables.cells import (
    as_id,
    as_text,
    as_year,
    bare,
    folded,
    is_missing,
    is_number,
    loose_id,
    parse_numbers,
)
from ecohealth.vocabulary.text import Text

Filters = Mapping[str, Any]
"""For each column: a value, a list of values, or `{"not": ...}` around either."""


def conditions(filters: Filters) -> list[tuple[str, list[str], bool]]:
    """Each column, its values as ids, and whether the rows that have them are kept.

    >>> conditions({"level": 3.0, "name": {"not": ["", "Dali"]}})
    [('level', ['3'], True), ('name', ['', 'Dali'], False)]
    """
    if not isinstance(filters, Mapping):
        raise _malformed(filters)
    found = []
    for name, given in filters.items():
        excluded = isinstance(given, Mapping) and list(given) == ["not"]
        value = given["not"] if excluded else given
        values = list(value) if is_list_like(value) else [value]
        if isinstance(value, Mapping) or not all(map(is_scalar, values)):
            raise _malformed(filters)
        found.append((str(name), ["" if pd.isna(v) else as_id(v) for v in values], not excluded))
    return found


def exclusion(name: str, value: str) -> str:
    """How to leave out the rows with a value, for a message.

    >>> print(exclusion("name", ""))
    --where "name!=", or in a site file where = { "name" = { not = "" } }
    """
    key, text = (json.dumps(words, ensure_ascii=False) for words in (name, value))
    return f'--where "{name}!={value}", or in a site file where = {{ {key} = {{ not = {text} }} }}'


def _malformed(filters: object) -> InputError:
    return InputError(
        f"`where` is {filters!r}. For each field, give a value or a list of values to keep, or put "
        'them under "not" to leave them out: { city = ["Kunming", "Yuxi"], name = { not = "" } }.'
    )


YEAR_NAMES = ("year", "年份", "年度", "年")
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?[eE]\+\d+")
_SAMPLE = 1000


@dataclass(frozen=True, eq=False)
class Table:
    """Every Series that a table returns is on a RangeIndex."""

    source: str
    columns: list[str]
    cells: list[np.ndarray]
    """An array for each column: floats, or objects with "" in an empty cell."""
    rows: Ints
    """Each row's number as the user sees it, for messages."""
    marks: frozenset[str]
    """The decimal marks that the table is seen to use."""
    notices: tuple[Text, ...] = ()
    """What was left out of the file, such as a footnote or a row of totals."""

    def __len__(self) -> int:
        return len(self.rows)

    def has(self, name: str) -> bool:
        return bool(self._positions(name))

    def find(self, name: str) -> str:
        """The column's name as the table spells it."""
        return self.columns[self._position(name)]

    def find_any(self, names: Iterable[str]) -> str | None:
        """The first of these columns that the table has."""
        return next((self.find(name) for name in names if self.has(name)), None)

    def column(self, name: str) -> np.ndarray:
        return self.cells[self._position(name)]

    def text(self, name: str, meaning: Callable[[object], str] = as_text) -> pd.Series:
        """The cells without the spaces around them. An empty cell is the empty string."""
        values = [meaning(cell) for cell in self.column(name).tolist()]
        return pd.Series(values, name=self.find(name), dtype=str)

    def ids(self, name: str) -> pd.Series:
        ids = self.text(name, as_id)
        self.refuse(name, ids == "", "the id is empty. Fill it in, or delete the row.")
        self.refuse(
            name,
            [isinstance(cell, date) for cell in self.column(name)],
            "the id has become a date. Format the column as text, and type the ids again.",
        )
        self.refuse(
            name,
            ["+" in id and bool(_ROUNDED_ID.fullmatch(id)) for id in ids.tolist()],
            "the id has been rounded as a number. Format the column as text, and paste the ids "
            "again from their source.",
        )
        return ids

    def numbers(self, name: str, *, fraction: bool = False) -> pd.Series:
        """NaN where missing. `12.5%` is 12.5, or 0.125 for a quantity known to be a `fraction`."""
        refuse = partial(self.refuse, name)
        values = parse_numbers(self.column(name), self.marks, refuse, fraction=fraction)
        return pd.Series(values, name=self.find(name), dtype=float)

    def holds_numbers(self, name: str) -> bool:
        """Whether most filled cells are numbers. `numbers` then reports any typing errors."""
        cells = self.column(name)
        if cells.dtype == float:
            return not np.isnan(cells).all()
        cells = cells[cells != ""]
        sample = cells[:: 1 + len(cells) // _SAMPLE]
        filled = [c for c in sample if not is_missing(c)] or [c for c in cells if not is_missing(c)]
        return bool(filled) and 2 * sum(map(is_number, filled)) >= len(filled)

    def years(self, name: str) -> pd.Series:
        codes, distinct = pd.factorize(self.column(name), use_na_sentinel=False)
        years = pd.array([as_year(cell) for cell in distinct], dtype="Int64")
        wrong = years.isna() & ~np.array([is_missing(cell) for cell in distinct], dtype=bool)
        self.refuse(name, wrong[codes], "not a year. Write one year in four digits, such as 2020.")
        return pd.Series(years[codes], name=self.find(name))

    def require_unique(self, *names: str, hint: str = "") -> None:
        """`hint` is a further sentence for the error message."""
        keys = pd.DataFrame({place: self._key(name) for place, name in enumerate(names)})
        repeated = keys[keys.duplicated(keep=False)]
        rows: dict[tuple[str, ...], list[int]] = {}
        for position, *key in repeated.itertuples():
            rows.setdefault(tuple(key), []).append(self.rows[position])
        if rows:
            what = " and ".join(f'"{self.find(name)}"' for name in names)
            cases = (f'"{", ".join(key)}" (rows {listing(at)})' for key, at in rows.items())
            raise InputError(
                f"{self.source}: {what} must be different in each row, but these are repeated: "
                f"{listing(cases, most=5)}. Correct or delete the repeats. {hint}".strip()
            )

    def where(self, filters: Filters) -> "Table":
        """The rows that pass the condition on each of the listed columns."""
        return self.select(self.passing(filters))

    def passing(self, filters: Filters) -> Bools:
        passed = np.ones(len(self), dtype=bool)
        for name, values, keep in conditions(filters):
            keys = self._key(name)
            held = list(keys.unique())
            wanted: list[str] = []
            for value in values:
                alike = [value] if value in held else _alike(value, held)
                if not alike:
                    raise InputError(
                        f'{self.source}: no row has "{value}" in column "{self.find(name)}". '
                        + suggestion(value, held)
                    )
                wanted += alike
            passed &= keys.isin(wanted).to_numpy() == keep
        if filters and not passed.any():
            raise InputError(
                f"{self.source}: no row passes the filters on {listing(filters)} together. "
                "Change or remove one of them."
            )
        return passed

    def select(self, rows: Bools | Ints) -> "Table":
        return replace(self, cells=[cells[rows] for cells in self.cells], rows=self.rows[rows])

    def refuse(self, name: str, faulty: Iterable[bool], fault: str) -> None:
        """Raise an error that names the wrong cells of a column, if there are any."""
        if len(positions := np.flatnonzero(np.asarray(faulty, dtype=bool))):
            cells = self.column(name)
            places = (f'row {self.rows[at]} ("{as_text(cells[at])[:60]}")' for at in positions)
            raise InputError(
                f'{self.source}: column "{self.find(name)}", {listing(places, most=5)}: {fault}'
            )

    def _key(self, name: str) -> pd.Series:
        codes, distinct = pd.factorize(self.column(name), use_na_sentinel=False)
        is_year = bare(name) in YEAR_NAMES
        keys = [str(as_year(cell) or as_id(cell)) if is_year else as_id(cell) for cell in distinct]
        return pd.Series(np.array(keys, dtype=object)[codes])

    def _positions(self, name: str) -> list[int]:
        """The columns with the closest spelling, so that `ndvi` is found beside `NDVI`."""
        if not isinstance(name, str | Real):
            raise InputError(
                f"{self.source}: {name!r:.60} was given as a column. Give one name, as text."
            )
        for spelling, wanted in ((str, name), (folded, folded(name)), (bare, folded(name))):
            if found := [at for at, own in enumerate(self.columns) if spelling(own) == wanted]:
                return found
        return []

    def _position(self, name: str) -> int:
        found = self._positions(name)
        if not found:
            remedy = suggestion(name, self.columns) if self.columns else "It has no columns."
            raise InputError(f'{self.source}: there is no column "{name}". {remedy}')
        if len(found) > 1:
            alike = listing(f'"{self.columns[at]}"' for at in found)
            raise InputError(
                f'{self.source}: {len(found)} columns could be "{name}": {alike}. '
                "Give each a name of its own."
            )
        return found[0]


def _alike(value: str, held: list[str]) -> list[str]:
    loose = loose_id(value)
    return [key for key in held if loose_id(key) == loose]
