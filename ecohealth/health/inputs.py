"""Opens all that a health site names, and finds its faults before any long work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from geopandas import GeoSeries

from ecohealth.arrays import Floats
from ecohealth.errors import InputError, Problems
from ecohealth.health.clear_months import in_clear_months
from ecohealth.health.comparable_ndvi import check_ready_composites, check_scales, in_shared_months
from ecohealth.health.grading.indicator_values import from_shares, numbers, whole_areas
from ecohealth.health.grading.notices import size_notices
from ecohealth.health.grading.standard import LEAST_POOL, too_few_unit_years
from ecohealth.health.joined_tables import (
    KeyedTable,
    coverage_notices,
    join_tables,
    open_table,
    read_context,
    unused_tables,
)
from ecohealth.health.site import HealthSite, IndicatorEntry
from ecohealth.health.site_standard import Standard, settle_standard
from ecohealth.health.units import Territory, read_territory, territory_of_table
from ecohealth.limits import UNIT_YEARS
from ecohealth.model.indicators import Indicator
from ecohealth.model.measurement_settings import Basis, check_comparable
from ecohealth.model.period import unit_years
from ecohealth.model.systems import PAPERS_SIX
from ecohealth.raster.landuse import open_landuse
from ecohealth.spatial.neighbours import check_links
from ecohealth.study.faults import attempt, headed_by
from ecohealth.study.quantities import Columns, Quantity, Sources
from ecohealth.study.site_rasters import open_site_date
from ecohealth.study.year_rasters import Date
from ecohealth.tables.years import years_in
from ecohealth.vocabulary.terms import HEALTH_GRADES
from ecohealth.vocabulary.text import Text
from ecohealth.workers import Workers


@dataclass(frozen=True, kw_only=True)
class Added:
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
    standard: Standard
    territory: Territory
    keys: pd.DataFrame
    """id, name and year: a row for each year and unit, the years in turn."""
    dates: list[Date]
    basis: Basis
    added: Added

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
        own = (*self.territory.notices, *self.added.notices)
        return (*self.standard.notices, *size_notices(self.basis), *own)

    @property
    def files(self) -> list[Path]:
        standard = self.site.grading.standard
        return [
            *self.territory.files,
            *(file for date in self.dates for file in date.files),
            *(file for quantity in self.quantities for file in quantity.files),
            *(table.path for table in self.site.table),
            *([standard] if isinstance(standard, Path) else []),
        ]


def open_health(site: HealthSite, problems: Problems, sampler: Workers | None) -> HealthInputs:
    """Raises `problems`, with all that this adds. With a `sampler`, some cells are read too."""
    problems.found += _option_faults(site)
    tables = [one for part in site.table if (one := attempt(problems, open_table, site, part))]
    territory = attempt(problems, _territory, site, tables)
    fields = territory.attributes if territory else None
    standard = settle_standard(site, [one.table for one in tables], fields, problems)
    shapes = territory.measured_under(standard.rules) if territory else None
    dates = _dates(site, shapes, standard, problems, sampler)
    if territory is None or len(tables) < len(site.table):
        raise InputError(*problems.found)

    rule = site.spatial.neighbours or "queen"
    attempt(problems, check_links, territory.shapes, rule, site.spatial.k, site.spatial.distance_m)
    years: list[int | None] = [*sorted(site.years)]
    years = years or attempt(problems, years_in, tables[0].table) or [None]
    keys = unit_years(territory.labels, years)
    sources = Sources(
        columns=join_tables(site, tables, territory, keys, problems),
        years=years,
        shapes=shapes,
        has_landuse=bool(site.years),
        sampler=sampler,
    )
    added = _added(site, standard, sources, keys, problems)
    areas = territory.areas_km2 if site.years else whole_areas(pd.DataFrame(added.context))
    basis = attempt(problems, _shared_basis, site, dates, standard, areas)
    if _needs_pool(site, standard) and len(keys) < LEAST_POOL:
        problems.found.append(too_few_unit_years(str(site.grading.standard), len(keys)))
    if problems.found or basis is None:
        raise InputError(*problems.found)
    return HealthInputs(
        site=site,
        standard=standard,
        territory=territory,
        keys=keys,
        dates=dates,
        basis=basis,
        added=added,
    )


def _needs_pool(site: HealthSite, standard: Standard) -> bool:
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


def _territory(site: HealthSite, tables: Sequence[KeyedTable]) -> Territory | None:
    if not site.years and not site.units.model_fields_set:
        if len(tables) < len(site.table):
            return None
        return territory_of_table(tables[0].table, id=tables[0].id, name=site.table[0].name)
    grid = None
    if site.years and (site.units.grid_m or not site.units.path):
        year = min(site.years)
        named = [one.landuse for one in site.years.values()]
        grid = open_landuse(site.years[year].landuse.file(year, named), None, year=year).grid
    territory = read_territory(site.units, grid)
    UNIT_YEARS.enforce(len(territory.labels) * len(site.years), f"{len(site.years)} years")
    return territory


def _dates(
    site: HealthSite,
    shapes: GeoSeries | None,
    standard: Standard,
    problems: Problems,
    sampler: Workers | None,
) -> list[Date]:
    system, dates, samples = standard.rules.system, [], []
    composite = standard.implied.composite or system.composite
    for year, rasters in sorted(site.years.items()):
        with problems.gather():
            dates.append(
                open_site_date(site, rasters, year, shapes, ndvi_shapes=shapes, composite=composite)
            )
            samples.append(attempt(problems, dates[-1].probe, sampler) if sampler else None)
    attempt(problems, check_scales, dates, samples, standard.saved)
    if not system.shared_months or not standard.grades("ndvi"):
        return dates
    for number, date in enumerate(dates):
        if not site.years[date.year or 0].months:
            dates[number] = attempt(problems, in_clear_months, date) or date
    attempt(problems, check_ready_composites, dates, site.years, standard.implied)
    return in_shared_months(dates, site.years, standard.implied)


def _shared_basis(
    site: HealthSite, dates: Sequence[Date], standard: Standard, areas_km2: Floats
) -> Basis:
    """Of a table, only what the site states is known."""
    rules = standard.rules
    stated = Basis(
        neighbours=site.neighbours,
        vital_class=site.vital_class,
        coefficients=None if site.resilience is None else rules.coefficients,
        natural=None if site.natural is None else rules.natural,
    )
    bases = {str(date.year): date.basis(rules) for date in dates} or {"this site": stated}
    # Years that state their own ways of combining scenes are flagged, and not refused.
    shared = check_comparable({year: replace(one, composite=None) for year, one in bases.items()})
    ways = {basis.composite for basis in bases.values()} - {None}
    season = next((basis for basis in bases.values() if basis.months), stated)
    shared = replace(shared, months=season.months, month_scenes=season.month_scenes)
    shared = replace(shared, composite=ways.pop() if len(ways) == 1 else None).with_sizes(areas_km2)
    named = f"the standard {site.grading.standard}"
    check_comparable({named: standard.implied, "this site": shared})
    # A resilience of the user's own owes nothing to our coefficients.
    own_resilience = dates and site.indicators.get("er", IndicatorEntry()).source
    return replace(shared, coefficients=None) if own_resilience else shared


def _added(
    site: HealthSite, standard: Standard, sources: Sources, keys: pd.DataFrame, problems: Problems
) -> Added:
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
                    numbers(keys.assign(**{name: values}), name, limits[name])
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
    return Added(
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
