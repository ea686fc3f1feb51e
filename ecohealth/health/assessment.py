"""The health assessment of Li, Wu and Liu, step by step: measure, grade, relate, compare."""

from collections.abc import Sequence

from ecohealth.health.data_notices import data_notices
from ecohealth.health.grading.change import compare_years
from ecohealth.health.grading.change_tables import change_cautions
from ecohealth.health.grading.grades import Fit, Grades, fit_model, grade_units
from ecohealth.health.grading.groups import group_columns
from ecohealth.health.grading.notices import promise_of
from ecohealth.health.grading.tables import grading_tables, year_to_year
from ecohealth.health.inputs import HealthInputs
from ecohealth.health.measures import Measures, measure_units
from ecohealth.health.units import with_shapes
from ecohealth.output.handover import Handover
from ecohealth.progress import stage
from ecohealth.study.faults import explained_by
from ecohealth.study.relate import drivers_of, relate
from ecohealth.study.settings import describe_health
from ecohealth.study.year_rasters import Date
from ecohealth.vocabulary.text import note_column
from ecohealth.workers import Workers


def assess_health(inputs: HealthInputs, dates: Sequence[Date], workers: Workers) -> Handover:
    """`dates` are those of `inputs`, with any scenes combined."""
    site = inputs.site

    # 1. Measure vigour, organisation and resilience.
    measures = measure_units(inputs, dates, workers)
    territory = measures.territory

    # 2. Set the standard, train the network on it, and grade.
    fit, grades = grade_measures(inputs, measures)
    units = measures.table.join(grades.frame)
    tables = {} if fit.learning is None else {"learning": fit.learning}

    # 3. Relate the index across space, and to its drivers.
    related = relate(units, "index", territory.shapes, site.spatial, site.seed, workers)
    units = units.join(related.local)
    drivers, driver_notices = drivers_of(units, measures.factors, site.seed, workers)
    tables |= related.tables | drivers

    # 4. Explain each grade, and compare the years.
    model, scaled = fit.model, site.grading.scaled
    with stage("Explaining the grades"):
        changes = compare_years(measures.table, grades, model, measures.shared, scaled=scaled)
        tables |= grading_tables(
            units,
            grades,
            model,
            changes,
            scaled=scaled,
            seed=site.seed,
            clusters_of=related.clusters_of,
        )
    if measures.transitions is not None:
        tables["transitions"] = measures.transitions
    change_remarks, change_notices = change_cautions(units, year_to_year(units, changes), model)

    remarks = {**measures.remarks, **grades.remarks, **change_remarks}
    units["system"] = model.system
    units["note"] = note_column(remarks, len(units), site.language)
    settings, run = describe_health(inputs, fit.model, grades, related)
    return Handover(
        kind="health",
        name=site.name,
        units=with_shapes(units, territory.outlines),
        tables=tables,
        indicators=fit.model.indicators,
        groups=tuple(c for c in group_columns(model.indicators).values() if c.name in grades.frame),
        changes=changes,
        relative=fit.model.relative,
        notices=(
            *grades.notices,
            *fit.notices,
            *data_notices(inputs, dates, model),
            *inputs.notices,
            *related.notices,
            *driver_notices,
            *change_notices,
        ),
        promise=promise_of(model),
        standing_limits=(inputs.standard.rules.system.price,),
        settings=settings,
        landuse_previews=measures.landuse_previews,
        ndvi_previews=measures.ndvi_previews,
        model=fit.model.to_document(),
        run=run,
    )


def grade_measures(inputs: HealthInputs, measures: Measures) -> tuple[Fit, Grades]:
    grading, saved, rules = inputs.site.grading, inputs.standard.saved, inputs.standard.rules
    with stage("Grading"), explained_by(inputs.added.notices):
        if saved:
            fit = Fit(saved, (), None)
        else:
            rows = measures.in_baseline
            fit = fit_model(
                measures.table[rows],
                system=rules.system,
                indicators=inputs.indicators,
                standard="yunnan" if grading.standard == "yunnan" else "jenks",
                scaled=grading.scaled,
                procedure=grading.procedure,
                seed=inputs.site.seed,
                basis=inputs.basis,
                min_coverage=grading.min_coverage,
                min_ndvi_coverage=rules.min_ndvi_coverage,
                graded=None if measures.graded is None else measures.graded[rows],
            )
        return fit, grade_units(measures.table, fit.model, scaled=grading.scaled)
