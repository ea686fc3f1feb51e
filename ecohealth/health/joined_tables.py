"""The tables of a health assessment, and what they tell of a unit besides its indicators."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecohealth.errors import Problems
from ecohealth.health.grading.indicator_values import CONTEXT, FRACTIONS, SHARES
from ecohealth.health.site import HealthSite, TableFile
from ecohealth.health.units import Territory
from ecohealth.model.indicators import BUILT_IN, ROUNDING
from ecohealth.study.faults import attempt
from ecohealth.study.quantities import Columns
from ecohealth.tables.join import Match, match_rows
from ecohealth.tables.read import read_table
from ecohealth.tables.table import Table
from ecohealth.tables.years import stack_years
from ecohealth.vocabulary.text import Text

AS_COVERAGE = Text(
    '{source}: "{column}" is taken for the share of each unit that has land-use data, so {n:,} '
    "rows get no grade. If it means something else, such as vegetation cover, rename it.",
    "{source}：“{column}”列被视为各单元土地利用数据的覆盖率，因此有{n:,}行不予定级。"
    "如该列另有含义（如植被覆盖度），请更改列名。",
)
UNUSED = Text(
    "{source}: none of its columns is used. To use one, name it as the `column` of an indicator "
    "or a driver.",
    "{source}：未使用该表的任何列。如需使用，请将其指定为某个指标或驱动因子的 `column`。",
)


@dataclass(frozen=True)
class KeyedTable:
    table: Table
    id: str
    """Its column of ids."""


def open_table(site: HealthSite, section: TableFile) -> KeyedTable:
    guesses = [section.id] if section.id else [*filter(None, [site.units.id]), "id"]
    expect = [*guesses, "year", *_named(site)]
    table = read_table(section.path, sheet=section.sheet, encoding=section.encoding, expect=expect)
    table = stack_years(table, _named(site), sorted(site.years))
    return KeyedTable(table, table.find(next(filter(table.has, guesses), guesses[0])))


def join_tables(
    site: HealthSite,
    tables: Sequence[KeyedTable],
    territory: Territory,
    keys: pd.DataFrame,
    problems: Problems,
) -> Columns:
    # So that a table that cannot be joined is not also blamed for lacking its columns.
    unmatched = Match(np.full(len(keys), -1), ())
    joined = [
        (one.table, attempt(problems, match_rows, one.table, keys, id=one.id) or unmatched)
        for one in tables
    ]
    fields = territory.attributes
    if fields and site.years:
        fields = stack_years(fields, _named(site), sorted(site.years))
    return Columns(
        joined, (fields, Match(np.arange(len(keys)) % len(fields), ())) if fields else None
    )


def unused_tables(site: HealthSite, columns: Columns, used: Collection[str]) -> list[Text]:
    used = [*used, *filter(None, [site.grading.graded])]
    return [
        UNUSED.format(source=table.source)
        for table, _ in columns.joined
        if not any(map(table.has, used))
    ]


def read_context(table: Table, *, taken: Collection[str] = ()) -> dict[str, pd.Series]:
    """The area, coverage and class shares that it has, but for columns `taken` as indicators."""
    others = {table.find(name) for name in taken if table.has(name)}
    names = [name for name in CONTEXT if table.has(name) and table.find(name) not in others]
    context = {name: table.numbers(name, fraction=name in FRACTIONS) for name in names}
    problems = Problems()
    for name, values in context.items():
        highest, what = (np.inf, "the area in km²")
        if name in FRACTIONS:
            highest, what = 1 + ROUNDING, "a share of the unit, from 0 to 1"
        fault = f"this column is read as {what}. If it means something else, rename it."
        attempt(problems, table.refuse, name, (values < 0) | (values > highest), fault)
    problems.raise_any()
    return context


def coverage_notices(table: Table, context: pd.DataFrame, least: float) -> list[Text]:
    """Without the class shares beside it, a `coverage` may well be the user's own."""
    if "coverage" not in context or any(share in context for share in SHARES):
        return []
    count = int((context["coverage"] < least).sum())
    notice = AS_COVERAGE.format(source=table.source, column=table.find("coverage"), n=count)
    return [notice] if count else []


def _named(site: HealthSite) -> list[str]:
    entries = {**site.indicators, **site.drivers}
    return [*BUILT_IN, *(entry.column or name for name, entry in entries.items())]
