"""The health assessment of Li, Wu and Liu, step by step: measure, grade, relate, compare."""

from collections.abc import Sequence

from ecohealth.health.graded_units import grade_measures
from ecohealth.health.grading.groups import group_columns
from ecohealth.health.grading.notices import promise_of
from ecohealth.health.grading.tables import grading_tables
from ecohealth.health.inputs import HealthInputs
from ecohealth.health.measures import measure_units
from ecohealth.output.handover import Handover
from ecohealth.progress import stage
from ecohealth.study.relate import drivers_of, relate
from ecohealth.study.rows import with_shapes
from ecohealth.study.settings import describe_health
from ecohealth.study.year_rasters import YearRasters
from ecohealth.vocabulary.text import note_column
from ecohealth.workers import Workers


def assess_health(
    inputs: HealthInputs, year_rasters: Sequence[YearRasters], workers: Workers
) -> Handover:
    """`dates` are those of `inputs`, with any scenes combined."""
    site = inputs.site

    # 1. Measure vigour, organisation and resilience.
    measures = measure_units(inputs, year_rasters, workers)

    # 2. Set the standard, train the network on it, grade, and compare the years.
    graded = grade_measures(inputs, year_rasters, measures)
    fit, grades, changes = graded.fit, graded.grades, graded.changes
    units = measures.table.join(grades.frame)
    tables = {} if fit.learning is None else {"learning": fit.learning}

    # 3. Relate the index across space, and to its drivers.
    related = relate(units, "index", measures.units.shapes, site.spatial, site.seed, workers)
    units = units.join(related.local)
    drivers, driver_notices = drivers_of(units, measures.factors, site.seed, workers)
    tables |= related.tables | drivers

    # 4. Explain each grade and each change.
    model, scaled = fit.model, site.grading.scaled
    with stage("Explaining the grades"):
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

    units["system"] = model.system
    units["note"] = note_column(graded.remarks, len(units), site.language)
    settings, run = describe_health(inputs, fit.model, grades, related)
    return Handover(
        kind="health",
        name=site.name,
        units=with_shapes(units, measures.units.outlines),
        tables=tables,
        indicators=fit.model.indicators,
        groups=tuple(c for c in group_columns(model.indicators).values() if c.name in grades.frame),
        changes=changes,
        relative=fit.model.relative,
        notices=(
            *graded.notices,
            *related.notices,
            *driver_notices,
            *graded.change_notices,
        ),
        promise=promise_of(model),
        standing_limits=(inputs.standard.rules.system.price,),
        settings=settings,
        landuse_previews=measures.landuse_previews,
        ndvi_previews=measures.ndvi_previews,
        model=fit.model.to_document(),
        run=run,
    )
