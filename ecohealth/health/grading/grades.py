"""Health grades: fit a model to a baseline of indicators, then grade any units with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats
from ecohealth.errors import InputError, Problems, listing
from ecohealth.health.columns import group_columns
from ecohealth.health.grading.indicator_values import (
    IndicatorValues,
    check_resilience,
    infer_coefficients,
    read_indicator_values,
)
from ecohealth.health.grading.learning import learn
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.grading.notices import (
    baseline_notices,
    gap_remarks,
    grading_notices,
    left_out_notices,
    misfit,
)
from ecohealth.health.grading.procedures import (
    Procedure,
    published_knots,
    rounded,
    train_monotone,
    train_published,
)
from ecohealth.health.grading.standard import (
    LEAST_POOL,
    IndicatorScale,
    Scales,
    StandardName,
    declared_weights,
    derive_scale,
    entropy_weights,
    grade_at,
    index_of,
    mean_position,
    place,
    uses_table_3,
)
from ecohealth.model.indicators import Indicator, built_in
from ecohealth.model.land import PUBLISHED
from ecohealth.model.measurement_settings import MeasurementSettings, check_comparable
from ecohealth.model.period import keys_of
from ecohealth.model.systems import EIGHT, SYSTEMS, System
from ecohealth.vocabulary.terms import GROUPS
from ecohealth.vocabulary.text import Remarks, Text

BORDERLINE = 0.1
UNKNOWN = MeasurementSettings()
AS_PUBLISHED = MeasurementSettings(coefficients=PUBLISHED)


@dataclass(frozen=True)
class Fit:
    model: HealthModel
    notices: tuple[Text, ...]
    learning: pd.DataFrame | None
    """The cross-validation on the user's own grades, if there were any."""


@dataclass(frozen=True)
class Grades:
    frame: pd.DataFrame
    """The grading columns of results.csv, with the same rows as the table."""
    positions: pd.DataFrame
    """A column for each indicator, with NaN where a value is missing."""
    remarks: Remarks
    notices: tuple[Text, ...]
    standard_fits: bool
    """Whether the standard fits the region. If not, the first notice says so."""


def fit_model(
    table: pd.DataFrame,
    *,
    system: System,
    indicators: Sequence[Indicator] = (),
    standard: StandardName = "jenks",
    scaled: bool = False,
    procedure: Procedure = "monotone",
    seed: int = 0,
    settings: MeasurementSettings = UNKNOWN,
    min_coverage: float = 0.8,
    min_ndvi_coverage: float | None = None,
    graded: pd.Series | None = None,
) -> Fit:
    """Derive a standard from the table's unit-years, and train the network.

    `indicators` are by default the system's. `scaled` says that the values are already on the
    scale of `yunnan`. `graded` holds the user's own grade for each row, or NaN. The site's schema
    has already checked the options.
    """
    vital_class = settings.vital_class
    declared = indicators or system.indicators(vital_class or "forest")
    read = partial(read_indicator_values, table, min_coverage=min_coverage, vital_class=vital_class)
    weights = declared_weights(declared)
    values = read(declared)
    lacking = _lacking(table, values, weights)
    indicators = [one for one in declared if one.name not in lacking]
    if lacking:
        weights = weights[[one.name not in lacking for one in declared]]
        weights = weights / weights.sum()
        values = read(indicators)
    scales = _derive_scales(values, standard, scaled)
    _check_scaling(values, scales, standard, scaled)
    er = next((one for one in indicators if one.name == "er" and not one.coefficients), None)
    if er and uses_table_3(er, standard):
        settings = check_comparable({"the yunnan standard": AS_PUBLISHED, "this run": settings})
    coefficients = _resilience(table, settings, system, scaled) if er else None
    positions = place(values, scales, weights, scaled=scaled)
    learning = None
    if graded is not None:
        grades = graded.to_numpy(float, na_value=np.nan)
        learning = learn(table["id"], grades, positions, weights, seed=seed)
        trained, weights = learning.trained, learning.weights
        positions = place(values, scales, weights, scaled=scaled)
    elif procedure == "published":
        trained = train_published(published_knots(scales), seed=seed)
    else:
        trained = train_monotone(weights, seed=seed)
    baseline = positions.measured[positions.graded]
    floored = (baseline == 0).sum(axis=0) > len(baseline) / 2
    names = [one.name for one in declared]
    ungraded = [name for name in EIGHT.own_names if name in table and name not in names]
    model = HealthModel(
        system=system.name,
        standard=standard,
        procedure=procedure,
        seed=int(seed),
        unit_years=int(values.pool.sum()),
        learnt_from=learning.count if learning else 0,
        min_coverage=float(min_coverage),
        min_ndvi_coverage=min_ndvi_coverage,
        measurement_settings=replace(settings, coefficients=coefficients),
        indicators=tuple(indicators),
        scales=tuple(scales),
        left_out=tuple(lacking),
        paper_scales=_paper_scales(read(built_in(ungraded))) if ungraded else {},
        weights=tuple(weights.tolist()),
        entropy_weights=tuple(entropy_weights(baseline).tolist()),
        floored=tuple(compress(values.columns, floored)),
        network=trained.network,
        test_errors=trained.errors("test"),
    )
    notices = (*left_out_notices(declared, lacking), *baseline_notices(model))
    if learning is None:
        return Fit(model, notices, None)
    return Fit(model, (*notices, *learning.notices), learning.validation)


def grade_units(table: pd.DataFrame, model: HealthModel, *, scaled: bool = False) -> Grades:
    """Grade each row. A row's result depends on the model, and not on the other rows."""
    values = model.read(table)
    _check_scaling(values, model.scales, model.standard, scaled)
    if "er" in model.names and model.measurement_settings.coefficients and not scaled:
        check_resilience(table, model.measurement_settings.coefficients, SYSTEMS[model.system])
    weights = np.array(model.weights)
    positions = place(values, model.scales, weights, scaled=scaled)
    measured, ungraded = positions.measured, ~positions.graded
    index, score = index_of(measured, weights), model.scores(positions.filled)
    to_edge = np.abs(index - np.clip(np.floor(index), 1, 4) - 0.5).round(9)
    borderline = to_edge <= BORDERLINE
    if model.procedure == "monotone":  # The network's grade can differ from the index's.
        borderline |= rounded(score) != grade_at(index - 0.5)
    has_gap = np.asarray(positions.gaps[:, weights > 0].any(axis=1))
    lacks = (weights * (5 - measured)).round(12)
    columns = {
        "index": index,
        "score": score,
        "grade": pd.Series(rounded(score)).astype("Int64").array,
        "borderline": pd.arrays.BooleanArray(np.asarray(borderline), ungraded),
        "weakest": _largest(-measured, model),
        "main_obstacle": _largest(np.where(lacks > 0, lacks, np.nan), model),
        "partial": pd.arrays.BooleanArray(has_gap, ungraded),
    }
    named = group_columns(model.indicators)
    for group, scores in group_scores(measured, model.indicators, weights).items():
        columns[named[group].name] = scores
    return Grades(
        pd.DataFrame(columns, index=table.index),
        pd.DataFrame(measured, index=table.index, columns=model.names),
        gap_remarks(model, values, positions),
        tuple(grading_notices(model, values, positions)),
        misfit(model, values) is None,
    )


def group_scores(
    positions: Floats, indicators: Sequence[Indicator], weights: Floats
) -> dict[str, Floats]:
    """Each group's mean position over 5, and then `vor`. A group with no weight is left out.

    A unit that lacks all of a group's indicators has no score for it, and so no `vor`.
    """
    scores: dict[str, Floats] = {}
    for group in dict.fromkeys([*GROUPS, *(one.group for one in indicators)]):
        own = weights * [one.group == group for one in indicators]
        if own.any():
            scores[group] = mean_position(positions, own / own.sum()) / 5
    if three := [scores[group] for group in GROUPS if group in scores]:
        scores["vor"] = np.prod(three, axis=0) ** (1 / len(three))
    return scores


def _largest(values: Floats, model: HealthModel) -> np.ndarray:
    """Name the indicator with the largest value, among those that advice may name."""
    candidate = np.isin(model.names, model.advisable) & ~np.isnan(values)
    largest = np.where(candidate, values, -np.inf).argmax(axis=1)
    return np.array([*model.names, None])[np.where(candidate.any(axis=1), largest, -1)]


def _lacking(table: pd.DataFrame, values: IndicatorValues, weights: Floats) -> dict[str, list[int]]:
    """Return the indicators that a whole year lacks, each with those years.

    A year that lacks most indicators is not counted. It gets no grades, and does not affect the
    other years.
    """
    known = values.known
    counts = values.pool & (np.maximum(known @ weights, known.mean(axis=1)).round(9) >= 0.5)
    of_rows = keys_of(table)["year"].fillna(0).to_numpy(int)[counts]
    has = pd.DataFrame(known[counts], columns=list(values.columns)).groupby(of_rows).any()
    absent = {str(name): has.index[~own] for name, own in has.items() if not own.all()}
    lacking = {name: [int(year) for year in years if year] for name, years in absent.items()}
    if not weights[has.all().to_numpy(bool)].any():
        raise InputError(
            f"No indicator that has weight is there in every year: some year lacks each of "
            f"{listing(lacking)}. Fill them in, or leave out the years that lack them."
        )
    return lacking


def _paper_scales(values: IndicatorValues) -> dict[str, IndicatorScale | None]:
    if values.pool.sum() < LEAST_POOL:
        return {}
    return dict(zip(values.columns, _derive_scales(values, "jenks", False), strict=True))


def _derive_scales(values: IndicatorValues, standard: StandardName, scaled: bool) -> Scales:
    scales, pool, problems = [], values.pool, Problems()
    for indicator in values.indicators:
        with problems.gather():
            pooled = values.columns[indicator.name][pool]
            scales.append(derive_scale(indicator, pooled, standard=standard, scaled=scaled))
    problems.raise_any()
    return scales


def _resilience(
    table: pd.DataFrame, settings: MeasurementSettings, system: System, scaled: bool
) -> dict[str, float] | None:
    """Return the coefficients of `er`: those of the settings, or else those that fit the table."""
    if settings.coefficients is None:
        return infer_coefficients(table, system)
    if not scaled:
        check_resilience(table, settings.coefficients, system)
    return dict(settings.coefficients)


def _check_scaling(
    values: IndicatorValues, scales: Scales, standard: StandardName, scaled: bool
) -> None:
    """Refuse raw values that are said to be scaled, and scaled values that are said to be raw."""
    if scaled and standard != "yunnan":
        raise InputError(
            f"--scaled is for the yunnan standard, and {standard} takes raw values. "
            "Leave it out, or add `--standard yunnan`."
        )
    for (name, column), scale in zip(values.columns.items(), scales, strict=True):
        if scale is None or np.isnan(column).all():
            continue
        if not scaled and scale.maximum is None:
            raise InputError(
                "This standard was saved from scaled values, so it holds no maxima for raw ones. "
                "Give scaled values and --scaled, or save a baseline of raw values."
            )
        if scaled and scale.source == "yunnan" and (typical := np.nanmedian(column)) > 2:
            raise InputError(
                f'"{name}" is typically {typical:.4g}, but scaled values are fractions of their '
                "maximum. Leave out --scaled."
            )
        if not scaled and name == "awmpfd" and np.nanmedian(column) < 1 <= scale.raw_knots[1]:
            raise InputError(
                '"awmpfd" is mostly under 1, which no raw value is, and the standard was saved '
                "from raw values. Give raw values or, for the yunnan standard, add --scaled."
            )
