"""The stability assessment of Fu and Li (2023): fit a model to a survey, and score quadrats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ecohealth.ann.fuzzy import adapt
from ecohealth.arrays import Floats, Ints
from ecohealth.stability.scoring import tables
from ecohealth.stability.scoring.checks import check_quadrats, check_survey, groups_of
from ecohealth.stability.scoring.groups import compare_groups
from ecohealth.stability.scoring.indicators import (
    ShortfallScale,
    SurveyIndicator,
    numbers_in,
    values_of,
)
from ecohealth.stability.scoring.model import StabilityModel, Training
from ecohealth.stability.scoring.notices import quadrat_remarks, survey_notices
from ecohealth.stability.scoring.sampling import (
    DISTRIBUTIONS,
    bootstrap,
    draw_samples,
    observed_moments,
)
from ecohealth.stability.scoring.training import (
    Candidate,
    Examples,
    cross_validate,
    errors_table,
    train_candidates,
    training_notices,
)
from ecohealth.vocabulary.text import Remarks, Text

__all__ = ["Fit", "Scores", "check_survey", "fit_model", "score_survey"]

# A smaller shortfall is only a rounding error in the reference's mean.
LEAST_SHORTFALL = 1e-9


@dataclass(frozen=True)
class Fit:
    model: StabilityModel
    tables: Mapping[str, pd.DataFrame]
    """The tables moments, draws, errors and scores, and if asked for, trainings and learning."""
    notices: tuple[Text, ...]


@dataclass(frozen=True)
class Scores:
    frame: pd.DataFrame
    """The columns score, grade and weakest, with the same rows as the survey."""
    tables: Mapping[str, pd.DataFrame]
    """The tables groups, tests, shortfalls, group_shortfalls and reference."""
    remarks: Remarks
    notices: tuple[Text, ...]


def fit_model(
    survey: pd.DataFrame,
    *,
    indicators: Sequence[SurveyIndicator],
    reference: str,
    training: Training = "hybrid",
    compare_trainings: bool = False,
    seed: int = 0,
    own_scores: pd.Series | None = None,
) -> Fit:
    """Bootstrap, draw, label and train. The model keeps the best network of the uniform samples.

    `survey` has `id`, `group` and a column for each indicator. `own_scores`, on the same index,
    holds the user's judgement of some quadrats, from 1 (stable) to 5.
    """
    check_survey(
        survey,
        indicators=indicators,
        reference=reference,
        own_scores=own_scores,
        training=training,
        seed=seed,
    )
    values, groups = values_of(survey, indicators), groups_of(survey)
    means, sds = zip(*map(observed_moments, values[groups == reference].T), strict=True)
    shortfall_scale = ShortfallScale(indicators, means)
    members = _members(groups, values, shortfall_scale.labels(values))

    generator = np.random.default_rng(seed)
    names = [indicator.name for indicator in indicators]
    moments = bootstrap({group: values[rows] for group, rows in members.items()}, names, generator)
    draws = {kind: draw_samples(moments, indicators, kind, generator) for kind in DISTRIBUTIONS}
    other: Training = "published" if training == "hybrid" else "hybrid"
    found = {"moments": moments, "draws": tables.draws_table(draws, shortfall_scale)}
    notices: list[Text] = []
    learnt_from = 0
    # The matrices are small: threads would only slow them, and change the last digits.
    with threadpool_limits(1):
        candidates = [
            candidate
            for way in ([training, other] if compare_trainings else [training])
            for kind, (_, samples) in draws.items()
            for candidate in train_candidates(
                samples, shortfall_scale, training=way, distribution=kind, seed=seed
            )
        ]
        if own_scores is not None:
            examples = Examples.of(
                shortfall_scale.filled_shortfalls(values), numbers_in(own_scores)
            )
            found["learning"], notices = cross_validate(candidates[0].network, examples, seed=seed)
            candidates = [_adapted(candidate, examples) for candidate in candidates]
            learnt_from = len(examples.scores)

    kept = next(candidate for candidate in candidates if candidate.chosen)
    model = StabilityModel(
        reference=reference,
        training=training,
        seed=int(seed),
        learnt_from=learnt_from,
        indicators=tuple(indicators),
        reference_means=means,
        reference_sds=sds,
        network=kept.network,
    )
    scores = [
        replace(model, training=c.training, network=c.network).score(values) for c in candidates
    ]
    found["errors"] = errors_table(candidates)
    found["scores"] = tables.scores_table(survey["id"], groups, candidates, scores)
    if compare_trainings:
        found["trainings"] = tables.trainings_table(members, candidates, scores)
    return Fit(model, found, (*training_notices(kept), *notices))


def score_survey(survey: pd.DataFrame, model: StabilityModel) -> Scores:
    """Score each quadrat and compare the groups. Reference quadrats are not needed."""
    check_quadrats(survey, model.indicators)
    values, groups = values_of(survey, model.indicators), groups_of(survey)
    scores = model.score(values)
    frame = pd.DataFrame(
        {
            "score": scores,
            "grade": pd.array(np.floor(scores + 0.5), dtype="Int64"),
            "weakest": _weakest(values, scores, model),
        },
        index=survey.index,
    )
    members = _members(groups, values, scores)
    summary, tests = compare_groups({group: scores[rows] for group, rows in members.items()})
    by_group = {group: values[members[group]] for group in summary["group"]}
    found = {
        "groups": summary,
        "tests": tests,
        "shortfalls": tables.shortfalls_table(survey["id"], groups, values, model),
        "group_shortfalls": tables.group_shortfalls_table(by_group, model),
        "reference": tables.reference_table(model),
    }
    remarks = quadrat_remarks(values, scores, model)
    return Scores(frame, found, remarks, tuple(survey_notices(by_group, summary, remarks, model)))


def _members(groups: np.ndarray, values: Floats, scores: Floats) -> dict[str, Ints]:
    """Return each group's rows, the most stable group first. Names and row order have no effect."""
    members = {group: np.flatnonzero(groups == group) for group in sorted(set(groups))}

    def standing(group: str) -> list[float]:
        rows = members[group]
        moments = [observed_moments(column) for column in (scores[rows], *values[rows].T)]
        return [*np.nan_to_num(np.ravel(moments), nan=np.inf), len(rows)]

    return {group: members[group] for group in sorted(members, key=standing)}


def _adapted(candidate: Candidate, examples: Examples) -> Candidate:
    if candidate.training != "hybrid":
        return candidate
    network = adapt(candidate.network, examples.shortfalls, examples.scores)
    return replace(candidate, network=network)


def _weakest(values: Floats, scores: Floats, model: StabilityModel) -> np.ndarray:
    """Name the indicator with the largest shortfall, measured before shortfalls are clipped."""
    distances = np.nan_to_num(model.shortfall_scale.distances(values), nan=0)
    named = ~np.isnan(scores) & (distances.max(axis=1) > LEAST_SHORTFALL)
    return np.array([*model.names, None], object)[np.where(named, distances.argmax(axis=1), -1)]
