"""The stability assessment of Fu and Li, step by step: measure, train, score, compare, relate."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd
import shapely
from geopandas import GeoSeries

from ecohealth.model.assessment import Assessment, Description
from ecohealth.model.indicators import BUILT_IN, built_in
from ecohealth.model.palette import HARMFUL, SEQUENTIAL
from ecohealth.model.period import Period, rows_by_year, with_shapes
from ecohealth.model.systems import EIGHT
from ecohealth.progress import stage
from ecohealth.raster.preview import Preview
from ecohealth.stability.columns import STABILITY
from ecohealth.stability.inputs import SurveyInputs
from ecohealth.stability.scoring.model import StabilityModel
from ecohealth.stability.scoring.scores import score_survey
from ecohealth.stability.scoring.training import Fit, fit_model
from ecohealth.stability.tables import TRAININGS, survey_tables
from ecohealth.study.measurement_rules import LEAST_COVERAGE
from ecohealth.study.quantities import scan_needs
from ecohealth.study.relate import Related, relate
from ecohealth.study.settings import SAVED, Settings, with_shared_settings
from ecohealth.vocabulary.text import Remarks, Text, note_column, verbatim
from ecohealth.workers import Workers

LITTLE_LANDUSE = Text(
    "land use covers under {least:.0%} of the square around it",
    "周边方形范围内土地利用数据覆盖率低于 {least:.0%}",
).format(least=LEAST_COVERAGE)


@dataclass(frozen=True, kw_only=True)
class StabilityAssessment(Assessment):
    fitted: StabilityModel

    @cached_property
    def group_means(self) -> pd.Series:
        """Each group's mean score, the most stable first."""
        means = self.units.groupby("group", sort=False, observed=True)["score"].mean()
        return means.sort_values(kind="stable")


def assess_stability(inputs: SurveyInputs, workers: Workers) -> StabilityAssessment:
    site, shapes = inputs.site, inputs.quadrats.shapes

    # 1. Take each quadrat's indicators, from the survey and from any rasters.
    survey, remarks = _measure(inputs, workers)
    inputs.check(survey)

    with stage("Scoring"):
        # 2. Bootstrap, draw Monte Carlo samples, label them, and train the fuzzy network.
        fit = _fit(inputs, survey)
        # 3. Score the quadrats, and test the groups against each other.
        scores = score_survey(survey, fit.model)
    units = survey.join(scores.frame)

    # 4. Relate the scores across space.
    periods = rows_by_year(units[[]])
    related = relate(units, periods, "score", shapes, site.spatial, site.seed, workers)
    units = units.join(related.local)

    units["note"] = note_column({**scores.remarks, **remarks}, len(units), site.language)
    settings, run = _settings(inputs, fit.model, related)
    landuse, ndvi = _previews(inputs, workers)
    return StabilityAssessment(
        description=_description(fit.model, inputs.rules.vital_class),
        periods=periods,
        units=with_shapes(units, shapes),
        tables={**survey_tables({**scores.tables, **fit.tables}), **related.tables},
        fitted=fit.model,
        notices=(*scores.notices, *fit.notices, *inputs.notices, *related.notices),
        settings=settings,
        model=fit.model.to_document(),
        run=run,
        landuse_previews={Period(): landuse} if landuse else {},
        ndvi_previews={Period(): ndvi} if ndvi else {},
    )


def _description(model: StabilityModel, vital_class: str) -> Description:
    """Describe the result. If more of an indicator is worse, its map is brown."""
    built = built_in(BUILT_IN, vital_class)
    measured = {one.name: replace(one.column, gap_note=None) for one in built}
    indicators = []
    for one, reference in zip(model.indicators, model.reference_means, strict=True):
        usual = measured[one.name].ramp if one.name in measured else SEQUENTIAL
        ramp = HARMFUL if one.degraded > reference else SEQUENTIAL if usual == HARMFUL else usual
        indicators.append(one.as_column(any_size=True, ramp=ramp))
    about = Description(kind=STABILITY, indicators=tuple(indicators), others=(*measured.values(),))
    return about.with_clusters_of("score")


def _settings(inputs: SurveyInputs, model: StabilityModel, related: Related) -> Settings:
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
    return with_shared_settings(words, values, inputs, related)


def _previews(inputs: SurveyInputs, workers: Workers) -> tuple[Preview | None, Preview | None]:
    """Return pictures of the land use and the NDVI in the area around all the quadrats."""
    shapes = inputs.quadrats.shapes
    if shapes is None or not inputs.year_rasters:
        return None, None
    area = shapely.box(*shapes.total_bounds)
    around = GeoSeries([area.buffer(area.length / 8, cap_style="square")], crs=shapes.crs)
    landuse, ndvi = inputs.year_rasters[0].landuse, inputs.year_rasters[0].ndvi_source
    return landuse.picture(around, workers), ndvi.picture(around, workers) if ndvi else None


def _measure(inputs: SurveyInputs, workers: Workers) -> tuple[pd.DataFrame, Remarks]:
    """Return the quadrats with their scored indicators, then any others of the paper's eight."""
    needs, least = scan_needs(inputs.quantities), inputs.rules.min_ndvi_coverage
    scans = [rasters.measure(inputs.rules, workers, needs=needs) for rasters in inputs.year_rasters]
    columns = {name: one.values(scans, workers, least) for name, one in inputs.added.items()}
    remarks = {}
    if scans:
        frame = scans[0].frame
        sparse = remarks[LITTLE_LANDUSE] = (frame["coverage"] < LEAST_COVERAGE).to_numpy()
        columns = {name: frame[name] for name in EIGHT.names} | columns
        of_land = [name for name in EIGHT.names if name != "ndvi" and name not in inputs.added]
        of_land += [name for name, one in inputs.added.items() if one.metric]
        columns |= {name: columns[name].mask(sparse) for name in of_land}
    order = dict.fromkeys([*(indicator.name for indicator in inputs.indicators), *columns])
    return inputs.quadrats.labels.assign(**{name: columns[name] for name in order}), remarks


def _fit(inputs: SurveyInputs, survey: pd.DataFrame) -> Fit:
    if inputs.saved:
        return Fit(inputs.saved, {}, ())
    site = inputs.site
    fit = fit_model(
        survey,
        indicators=inputs.indicators,
        reference=site.quadrats.reference or "",
        training=site.grading.training,
        compare_trainings=site.grading.compare_trainings,
        seed=site.seed,
        own_scores=inputs.own_scores,
    )
    return replace(fit, model=replace(fit.model, measurement_settings=inputs.settings))
