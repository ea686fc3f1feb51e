"""Learns the weights of the indicators from units that the user has graded."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecohealth.ann.measures import measure_errors
from ecohealth.ann.network import Network, Samples
from ecohealth.arrays import Floats, Ints
from ecohealth.errors import InputError
from ecohealth.health.grading.procedures import Trained, monotone_scores, rounded, train_on_grades
from ecohealth.health.grading.standard import Positions, index_of
from ecohealth.vocabulary.text import Text

FOLDS = 5
LEAST_UNITS = 10
# More rows than this cost time and hardly change the weights.
MOST_ROWS = 2000
AMPLE_PER_INDICATOR = 10
REVERSED_CORRELATION = -0.5

UNUSED = Text(
    "{count:,} of the unit-years that you graded have too little data, and were not learnt from.",
    "您已定级的评价记录中有 {count:,} 条因数据不足未用于学习。",
)
FEW = Text(
    "{count:,} grades fix the weights of {indicators} indicators only roughly. "
    "Grade about {ample:,} unit-years before relying on their order.",
    "{count:,} 条定级记录只能粗略确定 {indicators} 个指标的权重。"
    "如需依据权重的排序，请提供约 {ample:,} 条定级记录。",
)
NO_GAIN = Text(
    "On held-out units the network matched {network:.0%} of your grades, and the plain index "
    "{index:.0%}. Learning brought no gain: consider leaving your grades out.",
    "在留出单元上，神经网络与您所定等级的一致率为 {network:.0%}，加权指数为 {index:.0%}。"
    "学习未带来改进，可考虑不使用这些等级。",
)


@dataclass(frozen=True)
class Learning:
    trained: Trained
    weights: Floats
    count: int
    """The number of graded unit-years that had enough data."""
    validation: pd.DataFrame
    notices: tuple[Text, ...]


def learn(
    ids: pd.Series, grades: Floats, positions: Positions, weights: Floats, *, seed: int
) -> Learning:
    """Train on the user's grades, which are NaN elsewhere. `weights` are the declared ones."""
    usable = positions.graded & ~np.isnan(grades)
    samples = Samples(positions.filled[usable], grades[usable])
    units = ids[usable].factorize(use_na_sentinel=False)[0]
    _check_enough(samples, units, weights)
    trained = _train(samples, np.arange(len(units)), weights, seed)
    baseline = positions.filled[_some(np.flatnonzero(positions.graded), seed)]
    learnt = sensitivities(trained.network, baseline)
    validation = _cross_validate(samples, folds_of(units, seed=seed), weights, seed)
    unused = int(np.sum(~positions.graded & ~np.isnan(grades)))
    notices = tuple(_notices(validation, len(units), unused, len(weights)))
    return Learning(trained, learnt, len(units), validation, notices)


def _notices(validation: pd.DataFrame, count: int, unused: int, indicators: int) -> Iterator[Text]:
    accuracy = validation.set_index("method")["accuracy"]
    if accuracy["network"] <= accuracy["index"]:
        yield NO_GAIN.format(**accuracy)
    if count < (ample := AMPLE_PER_INDICATOR * indicators):
        yield FEW.format(count=count, indicators=indicators, ample=ample)
    if unused:
        yield UNUSED.format(count=unused)


def sensitivities(network: Network, positions: Floats) -> Floats:
    """Return the output's mean rise for one grade of each indicator, scaled to sum to 1.

    The step is a whole grade, because the output is flat between the edges of the grades.
    """
    halves, predict = np.eye(positions.shape[1]) / 2, network.predict
    steps = [np.mean(predict(positions + half) - predict(positions - half)) for half in halves]
    rises = np.clip(steps, 0, None)
    if rises.sum() < 1e-6:
        raise InputError(
            "Your grades rise with none of the indicators, so no weights can be learnt. "
            "Check that they belong to these units, or leave them out."
        )
    return rises / rises.sum()


def folds_of(units: Ints, *, seed: int) -> Ints:
    """Return each row's fold. All years of a unit are in one fold, because they are similar."""
    return np.random.default_rng(seed).permutation(units.max() + 1)[units] % FOLDS


def _cross_validate(samples: Samples, folds: Ints, weights: Floats, seed: int) -> pd.DataFrame:
    held_out = np.empty(len(folds))
    for fold in range(FOLDS):
        network = _train(samples, np.flatnonzero(folds != fold), weights, seed).network
        held_out[folds == fold] = monotone_scores(network, samples.inputs[folds == fold], weights)
    scores = {"network": held_out, "index": index_of(samples.inputs, weights).clip(1, 5)}
    rows = []
    for method, score in scores.items():
        accuracy = np.mean(rounded(score) == samples.targets)
        rows.append((method, len(score), accuracy, measure_errors(samples.targets, score).rmse))
    return pd.DataFrame(rows, columns=["method", "n", "accuracy", "rmse"])


def _train(samples: Samples, rows: Ints, weights: Floats, seed: int) -> Trained:
    rows = _some(rows, seed)
    return train_on_grades(weights, Samples(samples.inputs[rows], samples.targets[rows]), seed=seed)


def _some(rows: Ints, seed: int) -> Ints:
    if len(rows) <= MOST_ROWS:
        return rows
    return np.random.default_rng(seed).choice(rows, MOST_ROWS, replace=False)


def _check_enough(samples: Samples, units: Ints, weights: Floats) -> None:
    if (count := len(np.unique(units))) < LEAST_UNITS:
        raise InputError(
            f"Learning needs your grades for at least {LEAST_UNITS} units that have enough data, "
            f"and there are {count}. Grade more units, or leave the grades out."
        )
    if np.ptp(samples.targets) == 0:
        raise InputError(
            f"All your grades are {samples.targets[0]:g}, so no weights can be learnt. "
            "Grade some better or worse units too, or leave the grades out."
        )
    correlation = measure_errors(samples.targets, index_of(samples.inputs, weights)).r
    if correlation < REVERSED_CORRELATION:
        raise InputError(
            f"Your grades fall as the indicators improve (correlation {correlation:.2f}). "
            "Here 1 is weak and 5 is well: if your 1 is the best, give 6 minus each grade."
        )
