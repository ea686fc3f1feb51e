"""The stability assessment of Fu and Li, step by step: measure, train, score, compare, relate."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import shapely
from geopandas import GeoSeries

from ecohealth.health.units import with_shapes
from ecohealth.model.systems import EIGHT
from ecohealth.output.handover import Handover
from ecohealth.progress import stage
from ecohealth.stability.inputs import SurveyInputs
from ecohealth.stability.scoring.scores import Fit, fit_model, score_survey
from ecohealth.study.quantities import scan_needs
from ecohealth.study.relate import relate
from ecohealth.study.settings import describe_stability
from ecohealth.study.site.shared import LEAST_COVERAGE
from ecohealth.study.year_rasters import Date
from ecohealth.vocabulary.text import Remarks, Text, note_column
from ecohealth.workers import Workers

LITTLE_LANDUSE = Text(
    "land use covers under {least:.0%} of the square around it",
    "周边方形范围内土地利用数据覆盖率低于 {least:.0%}",
).format(least=LEAST_COVERAGE)


def assess_stability(inputs: SurveyInputs, dates: Sequence[Date], workers: Workers) -> Handover:
    """`dates` are those of `inputs`, with any scenes combined."""
    site, shapes = inputs.site, inputs.plots.shapes

    # 1. Take each quadrat's indicators, from the survey and from any rasters.
    survey, remarks = _measure(inputs, dates, workers)
    inputs.check(survey)

    with stage("Scoring"):
        # 2. Bootstrap, draw Monte Carlo samples, label them, and train the fuzzy network.
        fit = _fit(inputs, survey)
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
    return _with_previews(handover, dates[0], shapes, workers) if dates else handover


def _measure(
    inputs: SurveyInputs, dates: Sequence[Date], workers: Workers
) -> tuple[pd.DataFrame, Remarks]:
    """The survey has the scored indicators, then any others of the eight."""
    needs, least = scan_needs(inputs.quantities), inputs.rules.min_ndvi_coverage
    scans = [date.measure(inputs.rules, workers, needs=needs) for date in dates]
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
    return inputs.plots.labels.assign(**{name: columns[name] for name in order}), remarks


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
    return replace(fit, model=replace(fit.model, basis=inputs.basis))


def _with_previews(handover: Handover, date: Date, shapes: GeoSeries, workers: Workers) -> Handover:
    """The rasters all around the quadrats, which cover too little to make a picture themselves."""
    area = shapely.box(*shapes.total_bounds)
    around = GeoSeries([area.buffer(area.length / 8, cap_style="square")], crs=shapes.crs)
    landuse = date.landuse.picture(around, workers)
    ndvi = date.greenness.picture(around, workers) if date.greenness else None
    return replace(
        handover,
        landuse_previews={None: landuse} if landuse else {},
        ndvi_previews={None: ndvi} if ndvi else {},
    )
