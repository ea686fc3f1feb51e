"""The stability assessment of Fu and Li, step by step: measure, train, score, compare, relate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd
import shapely
from geopandas import GeoSeries

from ecohealth.model.assessment import Assessment, Description
from ecohealth.model.indicators import BUILT_IN, built_in
from ecohealth.model.palette import HARMFUL, SEQUENTIAL
from ecohealth.model.period import Period, rows_by_year, with_shapes
from ecohealth.progress import stage
from ecohealth.stability.columns import STABILITY
from ecohealth.stability.inputs import SurveyInputs
from ecohealth.stability.measures import fit_survey, measure_quadrats
from ecohealth.stability.scoring.model import StabilityModel
from ecohealth.stability.scoring.scores import score_survey
from ecohealth.stability.tables import TRAININGS, survey_tables
from ecohealth.study.relate import Related, relate
from ecohealth.study.settings import SAVED, Settings, with_shared_settings
from ecohealth.study.year_rasters import YearRasters
from ecohealth.vocabulary.text import Text, note_column, verbatim
from ecohealth.workers import Workers


@dataclass(frozen=True, kw_only=True)
class StabilityAssessment(Assessment):
    fitted: StabilityModel

    @cached_property
    def group_means(self) -> pd.Series:
        """Each group's mean score, the most stable first."""
        means = self.units.groupby("group", sort=False, observed=True)["score"].mean()
        return means.sort_values(kind="stable")


def assess_stability(
    inputs: SurveyInputs, year_rasters: Sequence[YearRasters], workers: Workers
) -> StabilityAssessment:
    """`year_rasters` are those of `inputs`, with any scenes combined."""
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
    periods = rows_by_year(units[[]])
    related = relate(
        units, periods, "score", shapes, site.spatial, site.seed, workers, rule="nearest"
    )
    units = units.join(related.local)

    units["note"] = note_column({**scores.remarks, **remarks}, len(units), site.language)
    settings, run = _settings(inputs, fit.model, related)
    result = StabilityAssessment(
        description=_description(fit.model, inputs.rules.vital_class),
        periods=periods,
        units=with_shapes(units, shapes),
        tables={**survey_tables({**scores.tables, **fit.tables}), **related.tables},
        fitted=fit.model,
        notices=(*scores.notices, *fit.notices, *inputs.notices, *related.notices),
        settings=settings,
        model=fit.model.to_document(),
        run=run,
    )
    if shapes is None or not year_rasters:
        return result
    return _with_previews(result, year_rasters[0], shapes, workers)


def _description(model: StabilityModel, vital_class: str) -> Description:
    """An indicator's map is brown where more of it is worse."""
    measured = {
        one.name: replace(one.column, gap_note=None) for one in built_in(BUILT_IN, vital_class)
    }
    indicators = []
    for one, reference in zip(model.indicators, model.reference_means, strict=True):
        usual = measured[one.name].ramp if one.name in measured else SEQUENTIAL
        ramp = HARMFUL if one.degraded > reference else SEQUENTIAL if usual == HARMFUL else usual
        indicators.append(one.as_column(any_size=True, ramp=ramp))
    about = Description(kind=STABILITY, indicators=tuple(indicators), others=(*measured.values(),))
    return about.with_clusters_of("score")


def _settings(
    inputs: SurveyInputs, model: StabilityModel, related: Related
) -> tuple[Settings, dict[str, Any]]:
    site, reference = inputs.site, verbatim(model.reference)
    if site.grading.standard:
        reference = SAVED.format(standard=reference, file=site.grading.standard.name)
    context = Text("{m:,g} m", "{m:,g} 米").format(m=site.quadrats.context_m)
    words = {
        Text("Reference group", "参照组"): reference,
        Text("Training", "训练方式"): TRAININGS[model.training],
        Text("Square for landscape metrics", "景观指数的方形范围"): inputs.year_rasters and context,
    }
    values = {"reference": model.reference, "training": model.training}
    return with_shared_settings(
        words, values, site, inputs.rules if inputs.year_rasters else None, related
    )


def _with_previews(
    result: StabilityAssessment, rasters: YearRasters, shapes: GeoSeries, workers: Workers
) -> StabilityAssessment:
    """The rasters all around the quadrats, which cover too little to make a picture themselves."""
    area = shapely.box(*shapes.total_bounds)
    around = GeoSeries([area.buffer(area.length / 8, cap_style="square")], crs=shapes.crs)
    landuse = rasters.landuse.picture(around, workers)
    ndvi = rasters.ndvi_source.picture(around, workers) if rasters.ndvi_source else None
    return replace(
        result,
        landuse_previews={Period(): landuse} if landuse else {},
        ndvi_previews={Period(): ndvi} if ndvi else {},
    )
