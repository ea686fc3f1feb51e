"""The health assessment of Li, Wu and Liu, step by step: measure, grade, relate, compare."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from ecohealth.health.columns import HEALTH, group_columns
from ecohealth.health.graded_units import grade_measures
from ecohealth.health.grading.change import Changes, graded_years, year_to_year
from ecohealth.health.grading.change_tables import change_tables
from ecohealth.health.grading.explanation import explanation_tables, obstacle_degrees
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.inputs import HealthInputs
from ecohealth.health.measures import measure_units
from ecohealth.model.assessment import Assessment, Description
from ecohealth.model.column import Column
from ecohealth.model.indicators import BUILT_IN, built_in
from ecohealth.model.measurement_settings import MeasurementSettings
from ecohealth.model.period import Comparison, Period, with_shapes
from ecohealth.model.shared_columns import LEARNING
from ecohealth.progress import stage
from ecohealth.study.relate import Related, drivers_of, relate
from ecohealth.study.settings import SAVED, Settings, with_shared_settings
from ecohealth.vocabulary.text import Text, note_column, some
from ecohealth.workers import Workers

STANDARDS = {
    "jenks": Text("Natural breaks of {n:,} unit-years", "基于 {n:,} 条评价记录的自然断点"),
    "yunnan": Text("Table 3 of Li, Wu and Liu", "Li、Wu 和 Liu 论文的表 3"),
}
PROCEDURES = {"monotone": Text("Monotone", "单调网络"), "published": Text("Published", "原文流程")}
COMPOSITES = {
    "maximum": Text("Maximum", "最大值"),
    "median": Text("Median", "中位数"),
    "mean": Text("Mean", "平均值"),
}
OF_MONTHS = Text("{how} of the scenes of the months {months}", "{months} 月影像的{how}")


@dataclass(frozen=True, kw_only=True)
class HealthAssessment(Assessment):
    fitted: HealthModel
    vital_class: str
    groups: tuple[Column, ...]
    """The columns that score the indicators' groups, and VOR."""
    positions: pd.DataFrame
    """A column for each indicator, row for row with the units."""
    changes: Changes
    steps: Changes
    """The changes from each year to the next."""

    @cached_property
    def whole_period(self) -> Comparison | None:
        """The period from the first graded year to the last, if any unit can be compared."""
        years = [one for one in self.graded_periods if one.is_real]
        whole = Comparison(years[0], years[-1]) if years else None
        return whole if whole in self.changes else None

    @cached_property
    def shown_changes(self) -> Changes:
        """The changes from each year to the next, and then over the whole period."""
        whole = self.whole_period
        return {**self.steps, whole: self.changes[whole]} if whole else self.steps

    @cached_property
    def obstacles(self) -> pd.DataFrame:
        """The obstacle degrees, laid out like the positions."""
        degrees = obstacle_degrees(self.positions.to_numpy(), self.fitted)
        return pd.DataFrame(degrees, self.positions.index, self.positions.columns)

    def mean_obstacles(self, period: Period) -> pd.Series:
        """Return the mean over the graded units. A missing indicator adds nothing."""
        graded = self.obstacles.iloc[self.periods[period]].dropna(how="all")
        return graded.sum(min_count=1) / len(graded)


def assess_health(inputs: HealthInputs, workers: Workers) -> HealthAssessment:
    site = inputs.site

    # 1. Measure vigour, organisation and resilience.
    measures = measure_units(inputs, workers)

    # 2. Set the standard, train the network on it, grade, and compare the years.
    graded = grade_measures(inputs, measures)
    model, grades, periods = graded.fit.model, graded.grades, measures.periods
    units = measures.table.join(grades.frame)

    # 3. Relate the index across space, and to its drivers.
    shapes = measures.units.shapes
    related = relate(units, periods, "index", shapes, site.spatial, site.seed, workers)
    units = units.join(related.local)
    drivers, on_drivers = drivers_of(units["index"], periods, measures.factors, site.seed, workers)

    # 4. Explain each grade and each change.
    with stage("Explaining the grades"):
        by_year = graded_years(units, periods, grades)
        scaled = site.grading.scaled
        tables = dict(explanation_tables(units, grades, model, scaled=scaled, seed=site.seed))
        tables |= change_tables(
            units, periods, by_year, graded.changes, measures.transitions, related.clusters_of
        )
    tables = {table: rows for table, rows in tables.items() if len(rows)} | {**drivers}
    if graded.fit.learning is not None:
        tables[LEARNING] = graded.fit.learning

    units["system"] = model.system
    units["note"] = note_column(graded.remarks, len(units), site.language)
    settings, run = _settings(inputs, model, related)
    skipped = [name for name in model.names if name not in model.advisable]
    vital_class = inputs.rules.vital_class
    groups = [one for one in group_columns(model.indicators).values() if one.name in grades.frame]
    description = Description(
        kind=HEALTH,
        relative=model.relative,
        indicators=tuple(one.column for one in model.indicators),
        others=(*groups, *(one.column for one in built_in(BUILT_IN, vital_class))),
    )
    return HealthAssessment(
        description=description.with_clusters_of("index"),
        units=with_shapes(units, measures.units.outlines),
        periods=periods,
        tables={**tables, **related.tables},
        warning=None if grades.standard_fits else grades.notices[0],
        notices=(*graded.notices, *related.notices, *on_drivers, *graded.change_notices),
        settings=settings,
        landuse_previews=measures.landuse_previews,
        ndvi_previews=measures.ndvi_previews,
        model=model.to_document(),
        run=run | {"standard_fits": grades.standard_fits, "weakest_skips": skipped},
        fitted=model,
        vital_class=vital_class,
        groups=tuple(groups),
        positions=grades.positions,
        changes=graded.changes,
        steps=year_to_year(by_year, graded.changes),
    )


def _settings(inputs: HealthInputs, model: HealthModel, related: Related) -> Settings:
    site, rules, grid_m = inputs.site, inputs.rules, inputs.site.units.grid_m
    standard = STANDARDS[model.standard].format(n=model.unit_years)
    if isinstance(site.grading.standard, Path):
        standard = SAVED.format(standard=standard, file=site.grading.standard.name)
    words = {
        Text("Indicator system", "指标体系"): rules.system.label,
        Text("Standard", "评价标准"): standard,
        Text("Network", "神经网络"): Text(
            "{procedure}; test RMSE {rmse:.2g} grades", "{procedure}；测试集 RMSE 为 {rmse:.2g} 级"
        ).format(procedure=PROCEDURES[model.procedure], rmse=model.test_errors.rmse),
        Text("Grid cells", "网格大小"): grid_m and Text("{m:,g} m", "{m:,g} 米").format(m=grid_m),
        Text("NDVI composite", "NDVI 合成方式"): _composite(inputs.settings),
        Text("Minimum coverage", "最低覆盖率"): Text(
            "Land use {land:.0%}, NDVI {ndvi:.0%}", "土地利用 {land:.0%}，NDVI {ndvi:.0%}"
        ).format(land=model.min_coverage, ndvi=rules.min_ndvi_coverage),
    }
    recorded = "system", "standard", "procedure", "min_coverage"
    values = {key: getattr(model, key) for key in recorded}
    values["weights"] = dict(zip(model.names, model.weights, strict=True))
    return with_shared_settings(words, values, inputs, related)


def _composite(settings: MeasurementSettings) -> Text | None:
    if settings.composite is None:
        return None
    how = COMPOSITES[settings.composite]
    return OF_MONTHS.format(how=how, months=some(settings.months)) if settings.months else how
