"""Finds the problems of a survey before any training.

The readers have already checked the ids, the groups and that each indicator is a column of numbers.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools
from ecohealth.errors import InputError, listing, suggestion
from ecohealth.limits import Limit
from ecohealth.stability.scoring.model import (
    BEST,
    WORST,
    SurveyIndicator,
    Training,
    groups_of,
    numbers_in,
    scorable,
    values_of,
)
from ecohealth.vocabulary.terms import RESULT_COLUMNS

FEWEST_OWN_SCORES = 10
GROUPS = Limit(100, "groups", "Name the column that holds each quadrat's belt or treatment.")
INDICATORS = Limit(
    100, "indicators", "Keep those that separate degraded ground from the reference."
)
# No measurement is this large, but the fill values of rasters and statistics packages are.
LARGEST = 1e19

TAKEN = RESULT_COLUMNS | {"group", "distribution", "sample", "label"}


def check_survey(
    survey: pd.DataFrame,
    *,
    indicators: Sequence[SurveyIndicator],
    reference: str,
    own_scores: pd.Series | None = None,
    training: Training = "hybrid",
) -> None:
    """Raise all the problems that would stop `fit_model`."""
    _check_size(survey, indicators)
    faults = [
        *_declaration_faults(indicators),
        *_quadrat_faults(survey, indicators),
        *_reference_faults(survey, indicators, reference),
    ]
    if own_scores is not None and training == "published":
        faults.append(
            'The "published" training cannot learn from your own scores. '
            'Choose "hybrid", or leave the scores out.'
        )
    if own_scores is not None:
        faults += _own_score_faults(survey, indicators, own_scores)
    if faults:
        raise InputError(*dict.fromkeys(faults))


def check_quadrats(survey: pd.DataFrame, indicators: Sequence[SurveyIndicator]) -> None:
    """Raise all the problems that would stop a fitted model from scoring the survey."""
    _check_size(survey, indicators)
    if faults := list(_quadrat_faults(survey, indicators)):
        raise InputError(*faults)


def _check_size(survey: pd.DataFrame, indicators: Sequence[SurveyIndicator]) -> None:
    """Raise the problems that would make all further checks impossible."""
    if not len(survey):
        raise InputError("The survey has no quadrats. Give a row for each.")
    if not indicators:
        raise InputError("The survey has no indicators. Declare one or more, each with `degraded`.")
    INDICATORS.enforce(len(indicators), "The survey")
    GROUPS.enforce(survey["group"].nunique(), "The survey")


def _declaration_faults(indicators: Sequence[SurveyIndicator]) -> Iterator[str]:
    for name, count in Counter(indicator.name for indicator in indicators).items():
        if name in TAKEN:
            yield f'Indicator "{name}" has the name of a column of the results. Rename it.'
        if count > 1:
            yield f'Indicator "{name}" is declared {count} times. Declare it once.'
    for each in indicators:
        low, high = each.bounds
        given = [number for number in (each.degraded, each.min, each.max) if number is not None]
        if not (np.abs(given) < LARGEST).all():
            yield f'Indicator "{each.name}": degraded, min and max must be finite numbers.'
        elif low >= high:
            yield f'Indicator "{each.name}": min is {low:g} and max is {high:g}. Give a lower min.'
        elif not low <= each.degraded <= high:
            yield (
                f'Indicator "{each.name}": degraded is {each.degraded:g}, outside its min and max '
                f"({low:g} to {high:g}). Give its value on bare ground, in the survey's unit."
            )


def _quadrat_faults(survey: pd.DataFrame, indicators: Sequence[SurveyIndicator]) -> Iterator[str]:
    for each in indicators:
        subject = f'Indicator "{each.name}"'
        yield from _number_faults(subject, survey[each.name], survey["id"], each.bounds)
    if not scorable(values_of(survey, indicators)).any():
        yield "No quadrat has half of the indicators. Fill them in, or declare fewer."


def _number_faults(
    subject: str, column: pd.Series, ids: pd.Series, bounds: tuple[float, float]
) -> Iterator[str]:
    def cells(wrong: Bools) -> str:
        pairs = zip(column[wrong], ids[wrong], strict=True)
        return listing((f'"{value}" in quadrat {quadrat}' for value, quadrat in pairs), most=5)

    numbers, (low, high) = numbers_in(column), bounds
    if (huge := np.abs(numbers) >= LARGEST).any():
        yield f"{subject} has an impossibly large value: {cells(huge)}. Empty the cell."
    if low < high and (outside := ((numbers < low) | (numbers > high)) & ~huge).any():
        yield (
            f"{subject} must lie from {low:g} to {high:g}, but has {cells(outside)}. "
            "Correct it, and leave the cell empty for a missing value."
        )


def _reference_faults(
    survey: pd.DataFrame, indicators: Sequence[SurveyIndicator], reference: str
) -> Iterator[str]:
    groups = groups_of(survey)
    members = survey[groups == reference]
    if not len(members):
        known = sorted(set(groups))
        yield f'No quadrat is in the reference group "{reference}". {suggestion(reference, known)}'
        return
    if len(members) == 1:
        yield (
            f'The reference group "{reference}" has only one quadrat, {members["id"].iloc[0]}. '
            "It needs two or more to show its scatter: add some, or choose another reference."
        )
        return
    for each in indicators:
        numbers = numbers_in(members[each.name])
        numbers = numbers[np.abs(numbers) < LARGEST]
        if members[each.name].count() < 2:
            yield (
                f'Indicator "{each.name}" has fewer than two values in the reference group '
                f'"{reference}". Fill them in, or leave the indicator out.'
            )
        elif len(numbers) and abs(numbers.mean() - each.degraded) <= 1e-9 * np.abs(numbers).max():
            yield (
                f'Indicator "{each.name}": degraded is {each.degraded:g}, which equals the mean of '
                f'the reference group "{reference}", so no shortfall can be measured. '
                "Give its value on bare ground, or leave the indicator out."
            )


def _own_score_faults(
    survey: pd.DataFrame, indicators: Sequence[SurveyIndicator], own_scores: pd.Series
) -> Iterator[str]:
    if not own_scores.index.equals(survey.index):
        yield "Your own scores must have the survey's index: one for each row, empty for none."
        return
    subject = "The column of your own scores (1 stable, 5 unstable)"
    yield from _number_faults(subject, own_scores, survey["id"], (BEST, WORST))
    usable = own_scores.notna().to_numpy() & scorable(values_of(survey, indicators))
    if usable.sum() < FEWEST_OWN_SCORES:
        yield (
            f"Learning needs {FEWEST_OWN_SCORES} quadrats with your own score and half of the "
            f"indicators, and there are {usable.sum()}. Score more, or leave the scores out."
        )
