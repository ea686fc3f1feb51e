"""Why a unit has its grade: the standard, its positions, and the index under other weights."""

from itertools import combinations

import numpy as np
import pandas as pd

from ecohealth.ann.network import weighted_sum
from ecohealth.arrays import Floats, Ints
from ecohealth.health.grading.grades import Grades
from ecohealth.health.grading.groups import group_scores
from ecohealth.health.grading.indicator_values import checked_numbers
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.grading.standard import grade_at, index_of, positions_of
from ecohealth.model.indicators import built_in
from ecohealth.model.systems import EIGHT
from ecohealth.study.rows import keys_of
from ecohealth.vocabulary.terms import GROUPS

COMPARED = ("index", "score", "vor", "index_equal", "index_entropy")
WEIGHT_DRAWS = 200
WEIGHT_FACTORS = (0.5, 1.5)


def standard_table(model: HealthModel) -> pd.DataFrame:
    """Each indicator's weight and knots, in raw units unless the baseline came scaled."""
    declared = {
        "indicator": model.names,
        "group": [indicator.group for indicator in model.indicators],
        "better": [indicator.better for indicator in model.indicators],
        "weight": model.weights,
    }
    knots = np.array([scale.raw_knots if scale else [np.nan] * 6 for scale in model.scales])
    return pd.DataFrame(declared | {f"knot_{knot}": knots[:, knot] for knot in range(6)})


def positions_table(table: pd.DataFrame, grades: Grades, model: HealthModel) -> pd.DataFrame:
    """Each indicator's value, position and obstacle degree: its share of what the unit lacks."""
    positions = grades.positions.to_numpy()
    lacking = weighted_sum(np.nan_to_num(5 - positions), model.weights)
    obstacles = (5 - positions) * model.weights / np.where(lacking > 0, lacking, 1)[:, None]
    keys = keys_of(table)
    rows, columns = np.indices(positions.shape).reshape(2, -1)
    return (
        keys.take(rows)
        .reset_index(drop=True)
        .assign(
            indicator=pd.Index(model.names).take(columns),
            value=np.column_stack([checked_numbers(table, name) for name in model.names]).ravel(),
            position=positions.ravel(),
            obstacle=obstacles.ravel(),
        )
    )


def comparisons_table(
    table: pd.DataFrame, grades: Grades, model: HealthModel, *, scaled: bool
) -> pd.DataFrame:
    """The index beside its groups, VOR, and the index under other weights and indicators."""
    positions, count = grades.positions.to_numpy(), len(model.indicators)
    groups = group_scores(positions, model.indicators, np.array(model.weights))
    return keys_of(table).assign(
        grade=grades.frame["grade"].array,
        index=grades.frame["index"].to_numpy(),
        **dict.fromkeys([*GROUPS, "vor"], np.nan) | groups,
        index_equal=index_of(positions, np.full(count, 1 / count)),
        index_entropy=index_of(positions, np.array(model.entropy_weights)),
        index_eight=_index_with_six(table, grades, model, scaled),
        partial=grades.frame["partial"].array,
    )


def _index_with_six(
    table: pd.DataFrame, grades: Grades, model: HealthModel, scaled: bool
) -> Floats:
    """The paper's six share the weight of organisation. The other groups stay as they are."""
    scales = {**model.paper_scales, **dict(zip(model.names, model.scales, strict=True))}
    own = {one.name: one for one in model.indicators}
    six = [own.get(one.name, one) for one in built_in(EIGHT.own_names) if one.name in scales]
    if not (six := [one for one in six if one.name in table]):
        return np.full(len(table), np.nan)
    of_six = positions_of(model.read(table, six), [scales[one.name] for one in six], scaled=scaled)
    weights, kept = np.array(model.weights), [one.group != "organisation" for one in own.values()]
    shares = np.full(len(six), max(1 - weights[kept].sum(), 0) / len(six))
    positions = np.hstack([grades.positions.to_numpy()[:, kept], of_six])
    index = index_of(positions, np.concatenate([weights[kept], shares]))
    return np.where(grades.frame["grade"].notna(), index, np.nan)


def agreement_table(comparisons: pd.DataFrame, grades: Grades, model: HealthModel) -> pd.DataFrame:
    """Spearman's correlation of each pair of indices, over the unit-years that have both."""
    names = [*COMPARED, "index_eight"] if model.paper_scales else list(COMPARED)
    indices = comparisons.assign(score=grades.frame["score"].to_numpy())[names]
    spearman = indices.round(9).corr(method="spearman")
    return pd.DataFrame(
        [(one, other, spearman.loc[one, other]) for one, other in combinations(names, 2)],
        columns=["index_a", "index_b", "spearman"],
    )


def firmness_table(
    table: pd.DataFrame, grades: Grades, model: HealthModel, *, seed: int
) -> pd.DataFrame:
    """How each graded unit fares when every weight is changed at random by up to a half.

    `grade_kept` is the share of draws whose index falls in the unit's grade. `rank_low` and
    `rank_high` are its smallest and largest rank within its year; 1 is the best.
    """
    graded = grades.frame["grade"].notna().to_numpy()
    keys = keys_of(table[graded])
    positions = grades.positions.to_numpy()[graded]
    grade = grades.frame["grade"].dropna().to_numpy(dtype=float)
    weights = np.array(model.weights)
    draws = weights * np.random.default_rng(seed).uniform(
        *WEIGHT_FACTORS, (WEIGHT_DRAWS, len(weights))
    )
    draws /= draws.sum(axis=1, keepdims=True)
    kept = np.zeros(len(keys))
    ranks = np.zeros((3, len(keys)), dtype=np.int64)
    for rows in keys.groupby(keys["year"].factorize()[0]).indices.values():
        kept[rows], ranks[:, rows] = _under_draws(positions[rows], grade[rows], weights, draws)
    return keys.assign(grade_kept=kept, rank=ranks[0], rank_low=ranks[1], rank_high=ranks[2])


def _under_draws(
    positions: Floats, grade: Floats, weights: Floats, draws: Floats
) -> tuple[Floats, Ints]:
    whole = not np.isnan(positions).any()
    known = np.asfortranarray(~np.isnan(positions) * 1.0)
    positions = np.asfortranarray(np.nan_to_num(positions))

    def mean_under(weights: Floats) -> Floats:
        return weighted_sum(positions, weights) / (1 if whole else weighted_sum(known, weights))

    kept = np.zeros(len(grade))
    rank = low = high = _ranks(mean_under(weights))
    for drawn in draws:
        mean_position = mean_under(drawn)
        kept += grade_at(mean_position) == grade
        drawn_rank = _ranks(mean_position)
        low, high = np.minimum(low, drawn_rank), np.maximum(high, drawn_rank)
    return kept / len(draws), np.array([rank, low, high])


def _ranks(values: Floats) -> Ints:
    """1 for the largest; ties share the better rank. Several times faster than pandas's.

    >>> _ranks(np.array([2.0, 7.0, 7.0, 5.0])).tolist()
    [4, 1, 1, 3]
    """
    descending = -values.round(9)
    order = descending.argsort()
    new = np.diff(descending[order], prepend=-np.inf) > 0
    ranks = np.empty_like(order)
    ranks[order] = np.maximum.accumulate(new * np.arange(1, len(order) + 1))
    return ranks
