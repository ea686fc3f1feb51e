"""Opens all that a health site names, and finds its faults before any long work."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from geopandas import GeoSeries

from ecohealth.arrays import Floats
from ecohealth.errors import InputError, Problems
from ecohealth.health.comparable_ndvi import (
    check_ready_composites,
    check_scales,
    in_clear_months,
    in_shared_months,
)
from ecohealth.health.grading.indicator_values import (
    CONTEXT,
    FRACTIONS,
    SHARES,
    checked_numbers,
    from_shares,
    whole_areas,
)
from ecohealth.health.grading.notices import size_notices
from ecohealth.health.grading.standard import LEAST_POOL, too_few_unit_years
from ecohealth.health.site import HealthSite, IndicatorEntry, TableFile
from ecohealth.health.site_standard import SiteStandard, settle_standard
from ecohealth.health.units import AssessedUnits, read_assessed_units, units_of_table
from ecohealth.limits import UNIT_YEARS
from ecohealth.model.indicators import BUILT_IN, ROUNDING, Indicator
from ecohealth.model.measurement_settings import MeasurementSettings, check_comparable
from ecohealth.model.period import unit_years
from ecohealth.model.systems import PAPERS_SIX
from ecohealth.raster.landuse import open_landuse
from ecohealth.spatial.neighbours import check_links
from ecohealth.study.faults import attempt, headed_by
from ecohealth.study.quantities import Columns, Quantity, Sources
from ecohealth.study.site_rasters import open_site_year
from ecohealth.study.year_rasters import YearRasters
from ecohealth.tables.join import Match, match_rows
from ecohealth.tables.read import read_table
from ecohealth.tables.table import Table
from ecohealth.tables.years import stack_years, years_in
from ecohealth.vocabulary.terms import HEALTH_GRADES
from ecohealth.vocabulary.text import Text
from ecohealth.workers import Workers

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


@dataclass(frozen=True, kw_only=True)
class AddedData:
    """All that does not come from a date's land use and NDVI."""

    quantities: dict[str, Quantity]
    drivers: dict[str, Quantity]
    context: dict[str, pd.Series]
    """What a table of indicators tells of each unit besides those that are graded."""
    graded: pd.Series | None
    notices: tuple[Text, ...]


@dataclass(frozen=True, kw_only=True)
class HealthInputs:
    site: HealthSite
    standard: SiteStandard
    units: AssessedUnits
    keys: pd.DataFrame
    """id, name and year: a row for each year and unit, the years in turn."""
    year_rasters: list[YearRasters]
    measurement_settings: MeasurementSettings
    added: AddedData

    @property
    def indicators(self) -> tuple[Indicator, ...]:
        return self.standard.indicators

    @property
    def min_coverage(self) -> float:
        return (self.standard.saved or self.site.grading).min_coverage

    @property
    def quantities(self) -> list[Quantity]:
        return [*self.added.quantities.values(), *self.added.drivers.values()]

    @property
    def notices(self) -> tuple[Text, ...]:
        own = (*self.units.notices, *self.added.notices)
        return (*self.standard.notices, *size_notices(self.measurement_settings), *own)

    @property
    def files(self) -> list[Path]:
        standard = self.site.grading.standard
        return [
            *self.units.files,
            *(file for rasters in self.year_rasters for file in rasters.files),
            *(file for quantity in self.quantities for file in quantity.files),
            *(table.path for table in self.site.table),
            *([standard] if isinstance(standard, Path) else []),
        ]


def open_health(site: HealthSite, problems: Problems, sampler: Workers | None) -> HealthInputs:
    """Raises `problems`, with all that this adds. With a `sampler`, some cells are read too."""
    problems.found += _option_faults(site)
    tables = [one for part in site.table if (one := attempt(problems, open_table, site, part))]
    units = attempt(problems, _units, site, tables)
    fields = units.attributes if units else None
    standard = settle_standard(site, [one.table for one in tables], fields, problems)
    shapes = units.measured_under(standard.rules) if units else None
    year_rasters = _year_rasters(site, shapes, standard, problems, sampler)
    if units is None or len(tables) < len(site.table):
        raise InputError(*problems.found)

    rule = site.spatial.neighbours or "queen"
    attempt(problems, check_links, units.shapes, rule, site.spatial.k, site.spatial.distance_m)
    years: list[int | None] = [*sorted(site.years)]
    years = years or attempt(problems, years_in, tables[0].table) or [None]
    keys = unit_years(units.labels, years)
    sources = Sources(
        columns=join_tables(site, tables, units, keys, problems),
        years=years,
        shapes=shapes,
        has_landuse=bool(site.years),
        sampler=sampler,
    )
    added = _added(site, standard, sources, keys, problems)
    areas = units.areas_km2 if site.years else whole_areas(pd.DataFrame(added.context))
    measurement_settings = attempt(problems, _shared_settings, site, year_rasters, standard, areas)
    if _needs_pool(site, standard) and len(keys) < LEAST_POOL:
        problems.found.append(too_few_unit_years(str(site.grading.standard), len(keys)))
    if problems.found or measurement_settings is None:
        raise InputError(*problems.found)
    return HealthInputs(
        site=site,
        standard=standard,
        units=units,
        keys=keys,
        year_rasters=year_rasters,
        measurement_settings=measurement_settings,
        added=added,
    )


def _needs_pool(site: HealthSite, standard: SiteStandard) -> bool:
    derived = any(one.knots is None for one in standard.indicators)
    return derived and not site.grading.scaled and not standard.saved


def _option_faults(site: HealthSite) -> Iterator[str]:
    grading = site.grading
    if grading.graded and isinstance(grading.standard, Path):
        yield "A saved standard is frozen, and cannot learn from `graded`. Remove one of the two."
    elif grading.graded and grading.procedure == "published":
        yield "The published procedure cannot learn from `graded`. Remove one of the two."
    if grading.scaled and site.years:
        yield "`scaled` is for a table of indicators: those from rasters are raw. Remove it."
    elif grading.scaled and grading.standard == "jenks":
        yield '`scaled` is for standard = "yunnan": jenks takes raw values. Remove it, or add that.'
    if "k" in site.spatial.model_fields_set and site.spatial.neighbours is None:
        yield '`k` goes with neighbours = "nearest". Add that under [spatial], or remove `k`.'
    named_elsewhere = site.table if site.years or site.units.model_fields_set else site.table[1:]
    if any(table.name for table in named_elsewhere):
        yield "Names come from [units] or, without it, the first [table]. Remove `table.name`."


def _units(site: HealthSite, tables: Sequence[KeyedTable]) -> AssessedUnits | None:
    if not site.years and not site.units.model_fields_set:
        if len(tables) < len(site.table):
            return None
        return units_of_table(tables[0].table, id=tables[0].id, name=site.table[0].name)
    grid = None
    if site.years and (site.units.grid_m or not site.units.path):
        year = min(site.years)
        named = [one.landuse for one in site.years.values()]
        grid = open_landuse(site.years[year].landuse.file(year, named), None, year=year).grid
    units = read_assessed_units(site.units, grid)
    UNIT_YEARS.enforce(len(units.labels) * len(site.years), f"{len(site.years)} years")
    return units


def _year_rasters(
    site: HealthSite,
    shapes: GeoSeries | None,
    standard: SiteStandard,
    problems: Problems,
    sampler: Workers | None,
) -> list[YearRasters]:
    system, year_rasters, samples = standard.rules.system, [], []
    composite = standard.implied.composite or system.composite
    for year, section in sorted(site.years.items()):
        with problems.gather():
            year_rasters.append(
                open_site_year(site, section, year, shapes, ndvi_shapes=shapes, composite=composite)
            )
            samples.append(attempt(problems, year_rasters[-1].probe, sampler) if sampler else None)
    attempt(problems, check_scales, year_rasters, samples, standard.saved)
    if not system.shared_months or not standard.grades("ndvi"):
        return year_rasters
    for number, rasters in enumerate(year_rasters):
        if not site.years[rasters.year or 0].months:
            year_rasters[number] = attempt(problems, in_clear_months, rasters) or rasters
    attempt(problems, check_ready_composites, year_rasters, site.years, standard.implied)
    return in_shared_months(year_rasters, site.years, standard.implied)


def _shared_settings(
    site: HealthSite, year_rasters: Sequence[YearRasters], standard: SiteStandard, areas_km2: Floats
) -> MeasurementSettings:
    """Of a table, only what the site states is known."""
    rules = standard.rules
    stated = MeasurementSettings(
        neighbours=site.neighbours,
        vital_class=site.vital_class,
        coefficients=None if site.resilience is None else rules.coefficients,
        natural=None if site.natural is None else rules.natural,
    )
    by_name = {
        str(rasters.year): rasters.measurement_settings(rules) for rasters in year_rasters
    } or {"this site": stated}
    # Years that state their own ways of combining scenes are flagged, and not refused.
    shared = check_comparable({year: replace(one, composite=None) for year, one in by_name.items()})
    ways = {measurement_settings.composite for measurement_settings in by_name.values()} - {None}
    season = next(
        (
            measurement_settings
            for measurement_settings in by_name.values()
            if measurement_settings.months
        ),
        stated,
    )
    shared = replace(shared, months=season.months, month_scenes=season.month_scenes)
    shared = replace(shared, composite=ways.pop() if len(ways) == 1 else None).with_sizes(areas_km2)
    named = f"the standard {site.grading.standard}"
    check_comparable({named: standard.implied, "this site": shared})
    # A resilience of the user's own owes nothing to our coefficients.
    own_resilience = year_rasters and site.indicators.get("er", IndicatorEntry()).source
    return replace(shared, coefficients=None) if own_resilience else shared


def _added(
    site: HealthSite,
    standard: SiteStandard,
    sources: Sources,
    keys: pd.DataFrame,
    problems: Problems,
) -> AddedData:
    entries = {
        one.name: entry
        for one in standard.indicators
        if (entry := site.indicators.get(one.name, IndicatorEntry())).source
        or not (site.years and one.built_in)
        if not one.coefficients
    }
    limits = {one.name: one.limits for one in standard.indicators}
    columns, quantities, drivers, context = sources.columns, {}, {}, {}
    for name, entry in entries.items():
        with problems.gather():
            quantities[name] = sources.open(name, entry)
            if (values := quantities[name].column) is not None:
                with headed_by(columns.holder(entry.column or name)[0].source):
                    checked_numbers(keys.assign(**{name: values}), name, limits[name])
    for name, driver in site.drivers.items():
        with problems.gather():
            drivers[name] = sources.open(name, driver, categorical=driver.categorical)
    graded = attempt(problems, _own_grades, columns, site.grading.graded)

    used = [entry.column or name for name, entry in [*entries.items(), *site.drivers.items()]]
    notices = [notice for _, match in columns.joined for notice in match.notices]
    notices += unused_tables(site, columns, used)
    if not site.years:
        table, match = columns.joined[0]
        stated = attempt(problems, read_context, table, taken=used) or {}
        least = standard.saved.min_coverage if standard.saved else site.grading.min_coverage
        notices += coverage_notices(table, pd.DataFrame(stated), least)
        context = {name: match.take(values) for name, values in stated.items()}
        reported = [name for name in PAPERS_SIX if not standard.grades(name) and table.has(name)]
        with problems.gather():
            context |= {
                name: columns.numbers(name) for name in reported if name not in site.indicators
            }
        with problems.gather(), headed_by(table.source):
            from_shares(pd.DataFrame(context), standard.indicators)
    return AddedData(
        quantities=quantities,
        drivers=drivers,
        context=context,
        graded=graded,
        notices=tuple(notices),
    )


def _own_grades(columns: Columns, name: str | None) -> pd.Series | None:
    if name is None:
        return None
    table, match = columns.holder(name)
    grades = table.numbers(name)
    fault = "not a grade. Give a whole number from 1 (weak) to 5 (well), or leave it empty."
    table.refuse(name, grades.notna() & ~grades.isin(list(HEALTH_GRADES)), fault)
    return match.take(grades)


def open_table(site: HealthSite, section: TableFile) -> KeyedTable:
    guesses = [section.id] if section.id else [*filter(None, [site.units.id]), "id"]
    expect = [*guesses, "year", *_named(site)]
    table = read_table(section.path, sheet=section.sheet, encoding=section.encoding, expect=expect)
    table = stack_years(table, _named(site), sorted(site.years))
    return KeyedTable(table, table.find(next(filter(table.has, guesses), guesses[0])))


def join_tables(
    site: HealthSite,
    tables: Sequence[KeyedTable],
    units: AssessedUnits,
    keys: pd.DataFrame,
    problems: Problems,
) -> Columns:
    # So that a table that cannot be joined is not also blamed for lacking its columns.
    unmatched = Match(np.full(len(keys), -1), ())
    joined = [
        (one.table, attempt(problems, match_rows, one.table, keys, id=one.id) or unmatched)
        for one in tables
    ]
    fields = units.attributes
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
