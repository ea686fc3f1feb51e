"""The second step of a health assessment: grade the units, and compare their years."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ecohealth.health.grading.change import Changes, compare_periods, graded_years, year_to_year
from ecohealth.health.grading.change_tables import change_cautions
from ecohealth.health.grading.grades import Fit, Grades, fit_model, grade_units
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.inputs import HealthInputs
from ecohealth.health.measures import Measures, measure_units
from ecohealth.model.measurement_settings import CELL_SIZE_TOLERANCE
from ecohealth.progress import stage
from ecohealth.scan.surfaces import Surface
from ecohealth.study.faults import explained_by
from ecohealth.vocabulary.text import Remarks, Text, some
from ecohealth.workers import Workers

CHANGED = Text(
    "The {what} differs between dates ({which}), so some of the change may be in the data and "
    "not on the ground.",
    "各期的{what}不一致（{which}），部分变化可能来自数据本身而非地面实际。",
)
WHAT_CHANGED = {
    "legend": Text("land-use legend", "土地利用分类体系"),
    "sensor": Text("NDVI sensor", "NDVI 传感器"),
    "composite": Text("NDVI composite", "NDVI 合成方式"),
    "months": Text("list of the scenes' months", "影像月份"),
}
NO_NDVI = Text(
    "{year} has no NDVI, so its grades say nothing of vigour.",
    "{year} 年没有 NDVI 数据，其等级未反映活力。",
)
NOT_IN_STANDARD = Text(
    "The saved standard does not grade {names}, since a year of its baseline had no values. To use "
    "new values, fit a new standard.",
    "所用的已保存标准不含 {names}，因为其基准期有年份缺少该指标。如需使用，请重新建立标准。",
)
HELD_FIXED = Text(
    "{years} have the same NDVI, so vigour is held fixed: it has no part in the change "
    "between them.",
    "{years} 年使用同一份 NDVI，因此活力保持不变，不参与这些年份之间的变化。",
)


@dataclass(frozen=True, kw_only=True)
class GradedUnits:
    fit: Fit
    grades: Grades
    changes: Changes
    remarks: Remarks
    """All the remarks on single rows: from measuring, grading and comparing."""
    notices: tuple[Text, ...]
    """The notices about the grades and the data, the most serious first."""
    change_notices: tuple[Text, ...]
    """The notices about the changes between years."""


def grade_measures(inputs: HealthInputs, measures: Measures) -> GradedUnits:
    table, scaled = measures.table, inputs.site.grading.scaled
    with stage("Grading"), explained_by(inputs.added.notices):
        fit = _fit(inputs, measures)
        grades = grade_units(table, fit.model, scaled=scaled)
        periods, shared = measures.periods, measures.shared
        changes = compare_periods(table, periods, grades, fit.model, shared, scaled=scaled)
        steps = year_to_year(graded_years(table, periods, grades), changes)
        remarks, notices = change_cautions(table, steps, fit.model)
    about_data = _data_notices(inputs, fit.model)
    return GradedUnits(
        fit=fit,
        grades=grades,
        changes=changes,
        remarks={**measures.remarks, **grades.remarks, **remarks},
        notices=(*grades.notices, *fit.notices, *about_data, *inputs.notices),
        change_notices=tuple(notices),
    )


def try_grading(inputs: HealthInputs, workers: Workers) -> None:
    """For `check`: if all the data are in tables, grading is quick, and finds more problems."""
    if not inputs.year_rasters and not any(quantity.layers for quantity in inputs.quantities):
        grade_measures(inputs, measure_units(inputs, workers))


def _fit(inputs: HealthInputs, measures: Measures) -> Fit:
    if inputs.standard.saved:
        return Fit(inputs.standard.saved, (), None)
    grading, rules, rows = inputs.site.grading, inputs.rules, measures.in_baseline
    return fit_model(
        measures.table[rows],
        system=rules.system,
        indicators=inputs.indicators,
        standard="yunnan" if grading.standard == "yunnan" else "jenks",
        scaled=grading.scaled,
        procedure=grading.procedure,
        seed=inputs.site.seed,
        settings=inputs.settings,
        min_coverage=grading.min_coverage,
        min_ndvi_coverage=rules.min_ndvi_coverage,
        graded=None if measures.graded is None else measures.graded[rows],
    )


def _data_notices(inputs: HealthInputs, model: HealthModel) -> Iterator[Text]:
    """Say where the data of the years differ, and where years share one NDVI."""
    year_rasters, rules, saved = inputs.year_rasters, inputs.rules, inputs.standard.saved
    by_name = {str(one.year): one.measurement_settings(rules) for one in year_rasters}
    if saved:
        by_name = {"model.json": saved.measurement_settings} | by_name
    for field, what in WHAT_CHANGED.items():
        known = {name: value for name, one in by_name.items() if (value := getattr(one, field))}
        if len(set(known.values())) > 1:
            which = "; ".join(
                f"{name}: {some(value) if isinstance(value, tuple) else value}"
                for name, value in known.items()
            )
            yield CHANGED.format(what=what, which=which)
    if saved and model.left_out:
        yield NOT_IN_STANDARD.format(names=some(model.left_out))
    if "ndvi" not in model.names or not year_rasters:
        return
    surfaces: Sequence[Surface | None] = [rasters.ndvi(rules) for rasters in year_rasters]
    if (own := inputs.added.quantities.get("ndvi")) and not (surfaces := own.surfaces):
        return
    years_of: dict[tuple[object, ...], list[int | None]] = {}
    sizes = {}
    for rasters, surface in zip(year_rasters, surfaces, strict=True):
        if surface is None:
            yield NO_NDVI.format(year=rasters.year)
        else:
            years_of.setdefault(surface.source, []).append(rasters.year)
            sizes[rasters.year] = surface.overlay.cell_size_m
    if sizes and max(sizes.values()) > (1 + CELL_SIZE_TOLERANCE) * min(sizes.values()):
        which = "; ".join(f"{year}: {size:,.0f} m" for year, size in sizes.items())
        yield CHANGED.format(what=Text("NDVI's cell size", "NDVI 像元大小"), which=which)
    yield from (HELD_FIXED.format(years=some(years)) for years in years_of.values() if years[1:])
