"""Finds the problems of a survey before any training."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools
from ecohealth.errors import InputError, listing, suggestion
from ecohealth.limits import Limit
from ecohealth.stability.scoring.indicators import (
    BEST,
    WORST,
    SurveyIndicator,
    numbers_in,
    scorable,
    values_of,
)
from ecohealth.stability.scoring.model import Training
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
    seed: int = 0,
) -> None:
    """Raise all the problems that would stop `fit_model`."""
    _check_frame(survey, indicators)
    faults = [
        *_option_faults(training, seed, learns=own_scores is not None),
        *_declaration_faults(indicators),
        *_quadrat_faults(survey, indicators),
        *_reference_faults(survey, indicators, reference),
    ]
    if own_scores is not None:
        faults += _own_score_faults(survey, indicators, own_scores)
    if faults:
        raise InputError(*dict.fromkeys(faults))


def check_quadrats(survey: pd.DataFrame, indicators: Sequence[SurveyIndicator]) -> None:
    """Raise all the problems that would stop a fitted model from scoring the survey."""
    _check_frame(survey, indicators)
    if faults := list(_quadrat_faults(survey, indicators)):
        raise InputError(*faults)


def groups_of(survey: pd.DataFrame) -> np.ndarray:
    """Return each quadrat's group as text. It is empty if the quadrat has no group."""
    return (
        survey["group"].astype(object).where(survey["group"].notna(), "").map(str).to_numpy(object)
    )


def _check_frame(survey: pd.DataFrame, indicators: Sequence[SurveyIndicator]) -> None:
    """Raise the problems that would make all further checks impossible."""
    if not len(survey):
        raise InputError("The survey has no quadrats. Give a row for each.")
    if not indicators:
        raise InputError("The survey has no indicators. Declare one or more, each with `degraded`.")
    if absent := [name for name in ("id", "group") if name not in survey]:
        raise InputError(f'The survey has no column "{absent[0]}". Add it.')
    needed = {"id", "group", *(indicator.name for indicator in indicators)} - (
        TAKEN - {"id", "group"}
    )
    if twice := needed.intersection(survey.columns[survey.columns.duplicated()]):
        raise InputError(f"The survey has two columns named {listing(sorted(twice))}. Rename one.")
    INDICATORS.enforce(len(indicators), "The survey")
    GROUPS.enforce(survey["group"].nunique(), "The survey")


def _option_faults(training: Training, seed: int, *, learns: bool) -> Iterator[str]:
    if training not in get_args(Training):
        yield f'There is no training "{training}". {suggestion(training, get_args(Training))}'
    if training == "published" and learns:
        yield (
            'The "published" training cannot learn from your own scores. '
            'Choose "hybrid", or leave the scores out.'
        )
    if seed < 0:
        yield f"seed is {seed}. Give 0 or more."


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
    if (repeated := survey["id"].duplicated()).any():
        yield (
            f"These quadrat ids occur more than once: {listing(survey['id'][repeated].unique())}. "
            "Give each quadrat one row and an id of its own."
        )
    if (loose := np.array([not group.strip() for group in groups_of(survey)])).any():
        yield (
            f"These quadrats have no group: {listing(survey['id'][loose])}. "
            "Fill in the belt or treatment on every row."
        )
    for each in indicators:
        if each.name not in survey:
            known = [str(name) for name in survey.columns]
            yield f'The survey has no column "{each.name}". {suggestion(each.name, known)}'
        elif each.name not in TAKEN:
            subject = f'Indicator "{each.name}"'
            yield from _number_faults(subject, survey[each.name], survey["id"], each.bounds)
    if _all_present(survey, indicators) and not scorable(values_of(survey, indicators)).any():
        yield "No quadrat has half of the indicators. Fill them in, or declare fewer."


def _all_present(survey: pd.DataFrame, indicators: Sequence[SurveyIndicator]) -> bool:
    return all(each.name in survey and each.name not in TAKEN for each in indicators)


def _number_faults(
    subject: str, column: pd.Series, ids: pd.Series, bounds: tuple[float, float]
) -> Iterator[str]:
    def cells(wrong: Bools) -> str:
        pairs = zip(column[wrong], ids[wrong], strict=True)
        return listing((f'"{value}" in quadrat {quadrat}' for value, quadrat in pairs), most=5)

    numbers, (low, high) = numbers_in(column), bounds
    if (text := np.isnan(numbers) & column.notna().to_numpy()).any():
        yield f"{subject} has text for a number: {cells(text)}. Give a number, or empty the cell."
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
        known = sorted(set(groups) - {""})
        yield f'No quadrat is in the reference group "{reference}". {suggestion(reference, known)}'
        return
    if len(members) == 1:
        yield (
            f'The reference group "{reference}" has only one quadrat, {members["id"].iloc[0]}. '
            "It needs two or more to show its scatter: add some, or choose another reference."
        )
        return
    for each in indicators:
        if not _all_present(survey, [each]):
            continue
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
    usable = own_scores.notna().to_numpy()
    if _all_present(survey, indicators):
        usable = usable & scorable(values_of(survey, indicators))
    if usable.sum() < FEWEST_OWN_SCORES:
        yield (
            f"Learning needs {FEWEST_OWN_SCORES} quadrats with your own score and half of the "
            f"indicators, and there are {usable.sum()}. Score more, or leave the scores out."
        )
