"""The stability assessment of Fu and Li, step by step: measure, train, score, compare, relate."""

from collections.abc import Sequence
from dataclasses import replace

import shapely
from geopandas import GeoSeries

from ecohealth.output.handover import Handover
from ecohealth.progress import stage
from ecohealth.stability.inputs import SurveyInputs
from ecohealth.stability.measures import fit_survey, measure_quadrats
from ecohealth.stability.scoring.scores import score_survey
from ecohealth.study.relate import relate
from ecohealth.study.rows import with_shapes
from ecohealth.study.settings import describe_stability
from ecohealth.study.year_rasters import YearRasters
from ecohealth.vocabulary.text import note_column
from ecohealth.workers import Workers


def assess_stability(
    inputs: SurveyInputs, year_rasters: Sequence[YearRasters], workers: Workers
) -> Handover:
    """`dates` are those of `inputs`, with any scenes combined."""
    site, shapes = inputs.site, inputs.quadrats.shapes

    # 1. Take each quadrat's indicators, from the survey and from any rasters.
    survey, remarks = measure_quadrats(inputs, year_rasters, workers)
    inputs.check(survey)

    with stage("Scoring"):
        # 2. Bootstrap, draw Monte Carlo samples, label them, and train the fuzzy network.
        fit = fit_survey(inputs, survey)
        # 3. Score the quadrats, and test the groups against each other.
        scores = score_survey(survey, fit.model)
    units = survey.join(scores.frame)

    # 4. Relate the scores across space.
    related = relate(units, "score", shapes, site.spatial, site.seed, workers, rule="nearest")
    units = units.join(related.local)

    units["note"] = note_column({**scores.remarks, **remarks}, len(units), site.language)
    settings, run = describe_stability(inputs, fit.model, related)
    handover = Handover(
        kind="stability",
        name=site.name,
        units=with_shapes(units, shapes),
        tables={**scores.tables, **fit.tables, **related.tables},
        indicators=fit.model.indicators,
        reference=fit.model.reference,
        notices=(*scores.notices, *fit.notices, *inputs.notices, *related.notices),
        settings=settings,
        model=fit.model.to_document(),
        run=run,
    )
    return _with_previews(handover, year_rasters[0], shapes, workers) if year_rasters else handover


def _with_previews(
    handover: Handover, rasters: YearRasters, shapes: GeoSeries, workers: Workers
) -> Handover:
    """The rasters all around the quadrats, which cover too little to make a picture themselves."""
    area = shapely.box(*shapes.total_bounds)
    around = GeoSeries([area.buffer(area.length / 8, cap_style="square")], crs=shapes.crs)
    landuse = rasters.landuse.picture(around, workers)
    ndvi = rasters.ndvi_source.picture(around, workers) if rasters.ndvi_source else None
    return replace(
        handover,
        landuse_previews={None: landuse} if landuse else {},
        ndvi_previews={None: ndvi} if ndvi else {},
    )
