"""The first steps of a stability assessment: measure the indicators, and fit the model."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ecohealth.model.systems import EIGHT
from ecohealth.stability.inputs import SurveyInputs
from ecohealth.stability.scoring.training import Fit, fit_model
from ecohealth.study.measurement_rules import LEAST_COVERAGE
from ecohealth.study.quantities import scan_needs
from ecohealth.study.year_rasters import YearRasters
from ecohealth.vocabulary.text import Remarks, Text
from ecohealth.workers import Workers

LITTLE_LANDUSE = Text(
    "land use covers under {least:.0%} of the square around it",
    "周边方形范围内土地利用数据覆盖率低于 {least:.0%}",
).format(least=LEAST_COVERAGE)


def measure_quadrats(
    inputs: SurveyInputs, year_rasters: Sequence[YearRasters], workers: Workers
) -> tuple[pd.DataFrame, Remarks]:
    """Return the quadrats with their scored indicators, then any others of the paper's eight."""
    needs, least = scan_needs(inputs.quantities), inputs.rules.min_ndvi_coverage
    scans = [rasters.measure(inputs.rules, workers, needs=needs) for rasters in year_rasters]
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


def fit_survey(inputs: SurveyInputs, survey: pd.DataFrame) -> Fit:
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
    return replace(fit, model=replace(fit.model, measurement_settings=inputs.measurement_settings))
