"""Opens all that a health site names, and finds its problems before any slow work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd
from geopandas import GeoSeries

from ecohealth.arrays import Floats
from ecohealth.errors import InputError, Problems
from ecohealth.health.added_data import (
    AddedData,
    KeyedTable,
    column_names,
    join_tables,
    open_added,
    open_table,
)
from ecohealth.health.comparable_ndvi import check_scales, in_comparable_months
from ecohealth.health.grading.indicator_values import whole_areas
from ecohealth.health.grading.notices import size_notices
from ecohealth.health.grading.standard import LEAST_POOL, too_few_unit_years
from ecohealth.health.site import HealthSite, IndicatorEntry
from ecohealth.health.site_standard import SiteStandard, choose_standard, read_saved_standard
from ecohealth.health.units import AssessedUnits, read_assessed_units, units_of_table
from ecohealth.limits import UNIT_YEARS
from ecohealth.model.indicators import Indicator
from ecohealth.model.measurement_settings import MeasurementSettings, check_comparable
from ecohealth.model.period import unit_years
from ecohealth.scan.landuse import open_landuse
from ecohealth.study.faults import attempt
from ecohealth.study.inputs import (
    Inputs,
    ListedInput,
    check_neighbours,
    open_site_year,
    paths_among,
)
from ecohealth.study.quantities import Sources
from ecohealth.study.year_rasters import YearRasters
from ecohealth.tables.join import stack_years, years_in
from ecohealth.vocabulary.text import Text
from ecohealth.workers import Workers

BOUNDARIES, TABLE = Text("Boundaries", "边界"), Text("Table", "数据表")
UNIT_COUNT = Text("{n:,} units", "{n:,} 个评价单元")


@dataclass(frozen=True, kw_only=True)
class HealthInputs(Inputs):
    site: HealthSite
    standard: SiteStandard
    units: AssessedUnits
    keys: pd.DataFrame
    """The columns id, name and year, with a row for each year and unit, year by year."""
    settings: MeasurementSettings
    added: AddedData

    @property
    def indicators(self) -> tuple[Indicator, ...]:
        return self.standard.indicators

    def layers_and_tables(self) -> list[ListedInput]:
        tables = [ListedInput(TABLE, paths_among([table.path])) for table in self.site.table]
        if (layer := self.site.units.path) is None:
            return tables
        count = UNIT_COUNT.format(n=len(self.units.labels))
        return [ListedInput(BOUNDARIES, paths_among([layer]), count), *tables]

    def map_words(self, most_named: int) -> list[str]:
        names = self.units.labels["name"].tolist() if len(self.units.labels) <= most_named else []
        labels = [one.label(self.site.language) for one in self.indicators]
        return [*self.added.drivers, *names, *labels]


def open_health(site: HealthSite, problems: Problems, sampler: Workers | None) -> HealthInputs:
    """Open the site, or raise all its problems. With a `sampler`, some cells are read too."""
    problems.found += _option_problems(site)
    saved = attempt(problems, read_saved_standard, site)
    names = column_names(site, saved)
    tables = [t for part in site.table if (t := attempt(problems, open_table, site, part, names))]
    units = attempt(problems, _units, site, tables)
    fields = [units.attributes] if units and units.attributes else []
    standard = choose_standard(site, saved, [*(table for table, _ in tables), *fields], problems)
    shapes = units.measured_under(standard.rules) if units else None
    year_rasters = _year_rasters(site, shapes, standard, problems, sampler)
    if units is None or len(tables) < len(site.table):
        raise InputError(*problems.found)

    attempt(problems, check_neighbours, site.spatial, units.shapes)
    years: list[int | None] = [*sorted(site.years)]
    years = years or attempt(problems, years_in, tables[0][0]) or [None]
    keys = unit_years(units.labels, years)
    stacked = stack_years(fields[0], names, sorted(site.years)) if fields and site.years else None
    columns = join_tables(tables, stacked or units.attributes, keys, problems)
    sources = Sources(columns, years, shapes, has_landuse=bool(site.years), sampler=sampler)
    added = open_added(site, standard, sources, problems)
    areas = units.areas_km2 if site.years else whole_areas(pd.DataFrame(added.context))
    settings = attempt(problems, _shared_settings, site, year_rasters, standard, areas)
    derives_knots = not standard.saved and any(one.knots is None for one in standard.indicators)
    if derives_knots and not site.grading.scaled and len(keys) < LEAST_POOL:
        problems.found.append(too_few_unit_years(str(site.grading.standard), len(keys)))
    if problems.found or settings is None:
        raise InputError(*problems.found)
    named = [*(table.path for table in site.table), site.grading.standard]
    return HealthInputs(
        site=site,
        rules=standard.rules,
        year_rasters=year_rasters,
        quantities=[*added.quantities.values(), *added.drivers.values()],
        notices=(*standard.notices, *size_notices(settings), *units.notices, *added.notices),
        other_files=[*units.files, *paths_among(named)],
        standard=standard,
        units=units,
        keys=keys,
        settings=settings,
        added=added,
    )


def _option_problems(site: HealthSite) -> Iterator[str]:
    grading = site.grading
    if grading.graded and grading.saved:
        yield "A saved standard is fixed, so it cannot learn from `graded`. Remove one of the two."
    elif grading.graded and grading.procedure == "published":
        yield "The published procedure cannot learn from `graded`. Remove one of the two."
    if grading.scaled and site.years:
        yield "`scaled` is for a table of indicators, not for rasters. Remove it."
    elif grading.scaled and grading.standard == "jenks":
        yield '`scaled` is for the standard "yunnan". Remove it, or choose that standard.'
    if "k" in site.spatial.model_fields_set and site.spatial.neighbours is None:
        yield '`k` goes with neighbours = "nearest". Add that under [spatial], or remove `k`.'
    named_elsewhere = site.table if site.years or site.units.model_fields_set else site.table[1:]
    if any(table.name for table in named_elsewhere):
        yield "`table.name` is not used: names come from [units] or the first [table]. Remove it."


def _units(site: HealthSite, tables: Sequence[KeyedTable]) -> AssessedUnits | None:
    if not site.years and not site.units.model_fields_set:
        if len(tables) < len(site.table):
            return None
        table, id = tables[0]
        return units_of_table(table, id=id, name=site.table[0].name)
    section, grid = site.units, None
    file = None if section.path is None else section.file(section.path)
    if site.years and (section.grid_m or not file):
        year = min(site.years)
        named = [one.landuse for one in site.years.values()]
        grid = open_landuse(site.years[year].landuse.file(year, named), None, year=year).grid
    units = read_assessed_units(
        file, id=section.id, name=section.name, grid_m=section.grid_m, raster=grid
    )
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
    sections = list(site.years.values())
    for year, section in sorted(site.years.items()):
        with problems.gather():
            rasters = open_site_year(site, section, shapes, composite, year, sections)
            year_rasters.append(rasters)
            samples.append(attempt(problems, rasters.probe, sampler) if sampler else None)
    attempt(problems, check_scales, year_rasters, samples, standard.saved)
    if not system.shared_months or not standard.grades("ndvi"):
        return year_rasters
    return in_comparable_months(year_rasters, site.years, standard.implied, problems)


def _shared_settings(
    site: HealthSite, year_rasters: Sequence[YearRasters], standard: SiteStandard, areas_km2: Floats
) -> MeasurementSettings:
    """Check that the years and the standard can be compared, and return their settings."""
    rules = standard.rules
    stated = MeasurementSettings(
        neighbours=site.neighbours,
        vital_class=site.vital_class,
        coefficients=None if site.resilience is None else rules.coefficients,
        natural=None if site.natural is None else rules.natural,
    )
    by_name = {str(one.year): one.measurement_settings(rules) for one in year_rasters}
    by_name = by_name or {"this site": stated}  # For a table, only what the site states is known.
    # Years that state different ways to combine scenes get a notice, and are not refused.
    shared = check_comparable({year: replace(one, composite=None) for year, one in by_name.items()})
    ways = {one.composite for one in by_name.values()} - {None}
    season = next((one for one in by_name.values() if one.months), stated)
    shared = replace(shared, months=season.months, month_scenes=season.month_scenes)
    shared = replace(shared, composite=ways.pop() if len(ways) == 1 else None).with_sizes(areas_km2)
    named = f"the standard {site.grading.standard}"
    check_comparable({named: standard.implied, "this site": shared})
    # If the user gives the values of `er`, our coefficients have no part in them.
    own_resilience = year_rasters and site.indicators.get("er", IndicatorEntry()).source
    return replace(shared, coefficients=None) if own_resilience else shared
