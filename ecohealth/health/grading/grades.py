"""Health grades: fit a model to a baseline of indicators, then grade any units with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats
from ecohealth.errors import InputError, Problems, listing
from ecohealth.health.grading.checks import check_options, check_scaling
from ecohealth.health.grading.groups import group_columns, group_scores
from ecohealth.health.grading.indicator_values import (
    Readings,
    check_resilience,
    infer_coefficients,
    keys_of,
    take_readings,
)
from ecohealth.health.grading.learning import learn, learning_notices
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.grading.notices import (
    baseline_notices,
    gap_remarks,
    grading_notices,
    left_out_notices,
    misfit,
)
from ecohealth.health.grading.positions import grade_at, index_of, place
from ecohealth.health.grading.procedures import Procedure, train_monotone, train_published
from ecohealth.health.grading.scores import published_knots, rounded, scores_of
from ecohealth.health.grading.standard import (
    LEAST_POOL,
    Scale,
    StandardName,
    derive_scale,
    uses_table_3,
)
from ecohealth.health.grading.weights import declared_weights, entropy_weights
from ecohealth.model.indicators import Indicator, built_in
from ecohealth.model.land import PUBLISHED
from ecohealth.model.measurement_settings import Basis, check_comparable
from ecohealth.model.systems import PAPERS_SIX, SYSTEMS, System
from ecohealth.vocabulary.text import Remarks, Text

BORDERLINE = 0.1
UNKNOWN = Basis()


@dataclass(frozen=True)
class Fit:
    model: HealthModel
    notices: tuple[Text, ...]
    learning: pd.DataFrame | None
    """method, n, accuracy and rmse, cross-validated on the user's grades, if there were any."""


@dataclass(frozen=True)
class Grades:
    frame: pd.DataFrame
    """index, score, grade, borderline, weakest, main_obstacle, partial, the groups' scores and
    vor, on the table's index."""
    positions: pd.DataFrame
    """A column for each indicator. NaN at a gap."""
    remarks: Remarks
    notices: tuple[Text, ...]
    standard_fits: bool
    """If it does not, the first notice says so."""


def fit_model(
    table: pd.DataFrame,
    *,
    system: System,
    indicators: Sequence[Indicator] | None = None,
    standard: StandardName = "jenks",
    scaled: bool = False,
    procedure: Procedure = "monotone",
    seed: int = 0,
    basis: Basis = UNKNOWN,
    min_coverage: float = 0.8,
    min_ndvi_coverage: float | None = None,
    graded: pd.Series | None = None,
) -> Fit:
    """Derive a standard from the table's unit-years, and train the network.

    `indicators` are by default the system's. `scaled` says that the values are already on the
    scale of `yunnan`. `graded` holds the user's own grades on the table's index, missing for the
    units that have none.
    """
    declared = (
        system.indicators(basis.vital_class or "forest") if indicators is None else indicators
    )
    check_options(declared, standard, procedure, seed, basis, min_coverage)
    read = partial(take_readings, table, min_coverage=min_coverage, vital_class=basis.vital_class)
    weights = declared_weights(declared)
    readings = read(declared)
    lacking = _lacking(table, readings, weights)
    indicators = [one for one in declared if one.name not in lacking]
    if lacking:
        weights = weights[[one.name not in lacking for one in declared]]
        weights = weights / weights.sum()
        readings = read(indicators)
    scales = _derive_scales(readings, standard, scaled)
    check_scaling(readings, scales, standard, scaled)
    basis = _complete_basis(basis, table, system, indicators, standard, scaled)
    positions = place(readings, scales, weights, scaled=scaled)
    lesson = None
    if graded is not None:
        if procedure == "published":
            raise InputError(
                "The published procedure cannot learn from your grades. "
                'Use the procedure "monotone", or leave the grades out.'
            )
        lesson = learn(table, graded, positions, weights, seed=seed)
        trained, weights = lesson.trained, lesson.weights
        positions = place(readings, scales, weights, scaled=scaled)
    elif procedure == "published":
        trained = train_published(published_knots(scales), seed=seed)
    else:
        trained = train_monotone(weights, seed=seed)
    baseline = positions.measured[positions.graded]
    floored = (baseline == 0).sum(axis=0) > len(baseline) / 2
    ungraded = [n for n in PAPERS_SIX if n in table and n not in [one.name for one in declared]]
    model = HealthModel(
        system=system.name,
        standard=standard,
        procedure=procedure,
        seed=int(seed),
        unit_years=int(readings.pool.sum()),
        learnt_from=lesson.count if lesson else 0,
        min_coverage=float(min_coverage),
        min_ndvi_coverage=min_ndvi_coverage,
        basis=basis,
        indicators=tuple(indicators),
        scales=scales,
        left_out=tuple(lacking),
        paper_scales=_paper_scales(read(built_in(ungraded))) if ungraded else {},
        weights=tuple(weights.tolist()),
        entropy_weights=tuple(entropy_weights(baseline).tolist()),
        floored=tuple(name for name, low in zip(readings.values, floored, strict=True) if low),
        network=trained.network,
        test_errors=trained.errors("test"),
    )
    notices = (*left_out_notices(declared, lacking), *baseline_notices(model))
    if lesson is None:
        return Fit(model, notices, None)
    return Fit(model, (*notices, *learning_notices(lesson)), lesson.validation)


def grade_units(table: pd.DataFrame, model: HealthModel, *, scaled: bool = False) -> Grades:
    """Grade each row. Its numbers depend on the model and on nothing else in the table."""
    readings = model.read(table)
    check_scaling(readings, model.scales, model.standard, scaled)
    if "er" in model.names and model.basis.coefficients and not scaled:
        check_resilience(table, model.basis.coefficients, SYSTEMS[model.system])
    weights = np.array(model.weights)
    positions = place(readings, model.scales, weights, scaled=scaled)
    measured, ungraded = positions.measured, ~positions.graded
    index, score = index_of(measured, weights), scores_of(model, positions.filled)
    to_edge = np.abs(index - np.clip(np.floor(index), 1, 4) - 0.5).round(9)
    borderline = to_edge <= BORDERLINE
    if model.procedure == "monotone":  # A rough or a taught network can part from the index.
        borderline |= rounded(score) != grade_at(index - 0.5)
    lacks = (weights * (5 - measured)).round(12)
    columns = {
        "index": index,
        "score": score,
        "grade": pd.array(rounded(score), dtype="Int64"),
        "borderline": pd.arrays.BooleanArray(borderline, ungraded),
        "weakest": _largest(-measured, model),
        "main_obstacle": _largest(np.where(lacks > 0, lacks, np.nan), model),
        "partial": pd.arrays.BooleanArray(positions.gaps[:, weights > 0].any(axis=1), ungraded),
    }
    named = group_columns(model.indicators)
    for group, values in group_scores(measured, model.indicators, weights).items():
        columns[named[group].name] = values
    return Grades(
        pd.DataFrame(columns, index=table.index),
        pd.DataFrame(measured, index=table.index, columns=model.names),
        gap_remarks(model, readings, positions),
        tuple(grading_notices(model, readings, positions)),
        misfit(model, readings) is None,
    )


def _largest(values: Floats, model: HealthModel) -> np.ndarray:
    """The advisable, measured indicator with the largest value; of equals, the first."""
    candidate = np.isin(model.names, model.advisable) & ~np.isnan(values)
    largest = np.where(candidate, values, -np.inf).argmax(axis=1)
    return np.array([*model.names, None])[np.where(candidate.any(axis=1), largest, -1)]


def _lacking(table: pd.DataFrame, readings: Readings, weights: Floats) -> dict[str, list[int]]:
    """The indicators that a whole year lacks, each with those years.

    A year that lacks most of them gets no grades, and takes nothing from the other years.
    """
    known = readings.known
    counts = readings.pool & (np.maximum(known @ weights, known.mean(axis=1)).round(9) >= 0.5)
    years = keys_of(table)["year"].fillna(0).to_numpy(int)[counts]
    has = pd.DataFrame(known[counts], columns=list(readings.values)).groupby(years).any()
    lacking = {
        str(name): [int(year) for year in has.index[~own] if year]
        for name, own in has.items()
        if not own.all()
    }
    if not weights[has.all().to_numpy(bool)].any():
        raise InputError(
            f"No indicator that has weight is there in every year: some year lacks each of "
            f"{listing(lacking)}. Fill them in, or leave out the years that lack them."
        )
    return lacking


def _paper_scales(readings: Readings) -> dict[str, Scale | None]:
    if readings.pool.sum() < LEAST_POOL:
        return {}
    return dict(zip(readings.values, _derive_scales(readings, "jenks", False), strict=True))


def _derive_scales(
    readings: Readings, standard: StandardName, scaled: bool
) -> tuple[Scale | None, ...]:
    scales, pool, problems = [], readings.pool, Problems()
    for indicator in readings.indicators:
        with problems.gather():
            values = readings.values[indicator.name][pool]
            scales.append(derive_scale(indicator, values, standard=standard, scaled=scaled))
    problems.raise_any()
    return tuple(scales)


def _complete_basis(
    basis: Basis,
    table: pd.DataFrame,
    system: System,
    indicators: Sequence[Indicator],
    standard: StandardName,
    scaled: bool,
) -> Basis:
    """The basis with the coefficients that the standard demands or that the table shows."""
    er = next((indicator for indicator in indicators if indicator.name == "er"), None)
    if er is None or er.coefficients:
        return replace(basis, coefficients=None)
    if uses_table_3(er, standard):
        published = Basis(coefficients=PUBLISHED)
        basis = check_comparable({"the yunnan standard": published, "this run": basis})
    if basis.coefficients is None:
        return replace(basis, coefficients=infer_coefficients(table, system))
    if not scaled:
        check_resilience(table, basis.coefficients, system)
    return replace(basis, coefficients=dict(basis.coefficients))
