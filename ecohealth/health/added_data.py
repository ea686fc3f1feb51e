"""Opens what a health site adds to its rasters: tables, its own indicators, and drivers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecohealth.errors import Problems, listing
from ecohealth.health.columns import GRADES
from ecohealth.health.grading.indicator_values import (
    CONTEXT,
    FRACTIONS,
    checked_numbers,
    from_shares,
)
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.site import HealthSite, IndicatorEntry, TableFile
from ecohealth.health.site_standard import SiteStandard
from ecohealth.model.indicators import ROUNDING, Indicator, names_in_systems
from ecohealth.model.land import SHARES
from ecohealth.model.systems import EIGHT
from ecohealth.study.faults import attempt, headed_by
from ecohealth.study.quantities import Columns, Quantity, Sources
from ecohealth.tables.join import Match, match_rows, stack_years
from ecohealth.tables.read import read_table
from ecohealth.tables.table import Table
from ecohealth.vocabulary.text import Text

KeyedTable = tuple[Table, str]
"""A table, and the name of its column of ids."""
Entries = list[tuple[Indicator, IndicatorEntry]]

AS_COVERAGE = Text(
    '{source}: "{column}" is read as the share of each unit that has land-use data, so {n:,} '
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
class AddedData:
    """All the data that do not come from the land use and NDVI of a year."""

    columns: Columns
    quantities: dict[str, Quantity]
    """The indicators that come from a column, another raster or a metric."""
    drivers: dict[str, Quantity]
    context: dict[str, pd.Series]
    """The columns of a table of indicators that are reported, but not graded."""
    graded: pd.Series | None
    """The user's own grades."""
    notices: tuple[Text, ...]


def column_names(site: HealthSite, saved: HealthModel | None) -> list[str]:
    """Return the columns that the site's tables may hold."""
    entries = {**site.indicators, **site.drivers}
    own = [entry.column or name for name, entry in entries.items()]
    return list(dict.fromkeys([*names_in_systems(), *own, *(saved.names if saved else ())]))


def open_table(site: HealthSite, section: TableFile, names: Sequence[str]) -> KeyedTable:
    guesses = [section.id] if section.id else [*filter(None, [site.units.id]), "id"]
    expect = [*guesses, "year", *names]
    table = read_table(section.path, sheet=section.sheet, encoding=section.encoding, expect=expect)
    table = stack_years(table, names, sorted(site.years))
    return table, table.find_any(guesses) or table.find(guesses[0])


def join_tables(
    tables: Sequence[KeyedTable], fields: Table | None, keys: pd.DataFrame, problems: Problems
) -> Columns:
    # A table that cannot be joined is kept, so that its columns are not reported as missing.
    unmatched = Match(np.full(len(keys), -1), ())
    joined = []
    for table, id in tables:
        joined.append((table, attempt(problems, match_rows, table, keys, id=id) or unmatched))
    if not fields:
        return Columns(keys, joined)
    return Columns(keys, joined, (fields, Match(np.arange(len(keys)) % len(fields), ())))


def open_added(
    site: HealthSite, standard: SiteStandard, sources: Sources, problems: Problems
) -> AddedData:
    columns, drivers = sources.columns, {}
    entries = []
    for one in standard.indicators:
        entry = site.indicators.get(one.name, IndicatorEntry())
        is_scanned = site.years and one.built_in and not entry.source
        if not is_scanned and not one.coefficients:
            entries.append((one, entry))
    quantities = _open_indicators(site, entries, sources, problems)
    for name, driver in site.drivers.items():
        with problems.gather():
            drivers[name] = sources.open(name, driver, categorical=driver.categorical)
    graded = attempt(problems, _own_grades, columns, site.grading.graded)

    used = [entry.column or one.name for one, entry in entries]
    used += [driver.column or name for name, driver in site.drivers.items()]
    notices = [notice for _, match in columns.joined for notice in match.notices]
    read = [*used, *filter(None, [site.grading.graded])]
    unused = [table for table, _ in columns.joined if not any(map(table.has, read))]
    notices += [UNUSED.format(source=table.source) for table in unused]
    context = {}
    if not site.years:
        table, match = columns.joined[0]
        stated = attempt(problems, _read_context, table, taken=used) or {}
        notices += _coverage_notices(table, pd.DataFrame(stated), standard.min_coverage)
        context = {name: match.take(values) for name, values in stated.items()}
        for name in filter(table.has, EIGHT.own_names):
            if not standard.grades(name) and name not in site.indicators:
                with problems.gather():
                    context[name] = columns.numbers(name)
        with problems.gather(), headed_by(table.source):
            from_shares(pd.DataFrame(context), standard.indicators)
    return AddedData(columns, quantities, drivers, context, graded, tuple(notices))


def _open_indicators(
    site: HealthSite, entries: Entries, sources: Sources, problems: Problems
) -> dict[str, Quantity]:
    columns, quantities, absent = sources.columns, {}, []
    for indicator, entry in entries:
        name = indicator.name
        if not (site.years or name in site.indicators or columns.has(name)):
            absent.append(name)
            continue
        with problems.gather():
            quantities[name] = sources.open(name, entry)
            if (values := quantities[name].column) is not None:
                with headed_by(columns.holder(entry.column or name)[0].source):
                    checked_numbers(columns.keys.assign(**{name: values}), name, indicator.limits)
    if absent:
        present = (name for table in columns.tables for name in table.columns)
        problems.found.append(
            f"{listing(table.source for table in columns.tables)}: there is no column "
            f"{listing(absent)}; it has {listing(present, most=30)}. Name each column after its "
            "indicator, and add an empty column for one that was not measured."
        )
    return quantities


def _own_grades(columns: Columns, name: str | None) -> pd.Series | None:
    if name is None:
        return None
    table, match = columns.holder(name)
    grades = table.numbers(name)
    fault = "not a grade. Give a whole number from 1 (weak) to 5 (well), or leave it empty."
    table.refuse(name, grades.notna() & ~grades.isin(GRADES), fault)
    return match.take(grades)


def _read_context(table: Table, *, taken: Collection[str]) -> dict[str, pd.Series]:
    """Read the area, coverage and class shares, except for columns `taken` as indicators."""
    others = {table.find(name) for name in taken if table.has(name)}
    names = [name for name in CONTEXT if table.has(name) and table.find(name) not in others]
    context = {name: table.numbers(name, fraction=name in FRACTIONS) for name in names}
    problems = Problems()
    for name, values in context.items():
        highest, what = np.inf, "the area in km²"
        if name in FRACTIONS:
            highest, what = 1 + ROUNDING, "a share of the unit, from 0 to 1"
        fault = f"this column is read as {what}. If it means something else, rename it."
        attempt(problems, table.refuse, name, (values < 0) | (values > highest), fault)
    problems.raise_any()
    return context


def _coverage_notices(table: Table, context: pd.DataFrame, least: float) -> list[Text]:
    """Without class shares beside it, a column `coverage` may mean something else."""
    if "coverage" not in context or any(share in context for share in SHARES):
        return []
    count = int((context["coverage"] < least).sum())
    notice = AS_COVERAGE.format(source=table.source, column=table.find("coverage"), n=count)
    return [notice] if count else []
