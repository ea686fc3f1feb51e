"""Trains the fuzzy networks on Monte Carlo samples and on the user's scores, and picks the best."""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from ecohealth.ann.fuzzy import FuzzyNetwork, adapt, train_hybrid
from ecohealth.ann.measures import Errors, measure_errors
from ecohealth.arrays import Floats
from ecohealth.stability.scoring.indicators import ShortfallScale, as_score, formula
from ecohealth.stability.scoring.model import Training, network_inputs
from ecohealth.vocabulary.text import Text

TRAINING_SAMPLES = 350
EPOCHS = (500, 1000, 1500, 2000)
LEAST_NSCE = 0.99

LOOSE = Text(
    "The published training fits its labels only loosely (NSCE {nsce:.3f} on held-out samples), "
    "so its scores depend on the seed. The hybrid training has no such error.",
    "原文训练对标签的拟合较差（留出样本上的纳什效率系数为 {nsce:.3f}），其评分会随随机种子变化。"
    "混合训练没有这种误差。",
)
FOLDS = 10
LEARNT = Text(
    "The network learnt from {n:,} of your own scores. On held-out quadrats its RMSE is "
    "{network:.2f}, and that of the plain formula {formula:.2f}.",
    "网络学习了您给出的 {n:,} 个评分。在留出的样方上，其均方根误差为 {network:.2f}，"
    "差距公式的为 {formula:.2f}。",
)
NO_GAIN = Text(
    "Learning from your own scores did no better than the plain formula. "
    "Score more quadrats, or leave the scores out.",
    "学习您的评分后，效果并不优于差距公式。请为更多样方评分，或不使用这些评分。",
)
REVERSED = Text(
    "Your own scores fall as the shortfalls grow. Check that 1 means stable and 5 unstable.",
    "您的评分随差距增大而降低。请确认 1 表示稳定、5 表示不稳定。",
)


@dataclass(frozen=True, kw_only=True)
class Candidate:
    training: Training
    distribution: str
    epochs: int | None
    network: FuzzyNetwork
    errors: Errors
    """Its errors on the samples that it was not trained on, before clipping."""
    chosen: bool
    """Whether it is the best of its training and distribution."""


def train_candidates(
    samples: Floats,
    shortfall_scale: ShortfallScale,
    *,
    training: Training,
    distribution: str,
    seed: int,
) -> list[Candidate]:
    """Train one network for `hybrid`, or one for each number of epochs for `published`."""
    inputs, tested = np.split(
        network_inputs(samples, shortfall_scale, training), [TRAINING_SAMPLES]
    )
    labels, expected = np.split(shortfall_scale.labels(samples), [TRAINING_SAMPLES])
    if training == "hybrid":
        # The anchors fix the slope of an indicator in which no sample falls short.
        size = inputs.shape[1]
        anchors = np.vstack([np.zeros(size), np.ones(size), np.eye(size)])
        inputs, labels = np.vstack([inputs, anchors]), np.concatenate([labels, formula(anchors)])
        networks = [train_hybrid(inputs, labels, seed=seed)]
    else:
        from ecohealth.ann.fuzzy_descent import train_by_descent  # Only this one needs numba.

        networks = train_by_descent(inputs, labels, epochs=EPOCHS, seed=seed)
    errors = [measure_errors(expected, network.predict(tested)) for network in networks]
    best = best_of(errors)
    return [
        Candidate(
            training=training,
            distribution=distribution,
            epochs=EPOCHS[place] if training == "published" else None,
            network=network,
            errors=errors[place],
            chosen=place == best,
        )
        for place, network in enumerate(networks)
    ]


def best_of(errors: list[Errors]) -> int:
    """Return the position of the lowest sum of ranks in NSCE, MAPE, RMSE and MAE.

    If there is a tie, the lowest RMSE wins.
    """
    table = pd.DataFrame(map(asdict, errors))
    ranks = table[["mape", "rmse", "mae"]].assign(nsce=-table["nsce"]).rank().sum(axis=1)
    return int(np.lexsort((table["rmse"], ranks))[0])


def training_notices(kept: Candidate) -> list[Text]:
    loose = kept.training == "published" and kept.errors.nsce < LEAST_NSCE
    return [LOOSE.format(nsce=kept.errors.nsce)] if loose else []


def describe_candidates(candidates: list[Candidate]) -> pd.DataFrame:
    """Return the columns that identify the networks."""
    return pd.DataFrame(
        {
            "training": [each.training for each in candidates],
            "distribution": [each.distribution for each in candidates],
            "epochs": pd.array([each.epochs for each in candidates], dtype="Int64"),
        }
    )


def errors_table(candidates: list[Candidate]) -> pd.DataFrame:
    errors = pd.DataFrame(asdict(each.errors) for each in candidates)
    table = describe_candidates(candidates).join(errors[["nsce", "mape", "rmse", "mae"]])
    return table.assign(chosen=[each.chosen for each in candidates])


@dataclass(frozen=True)
class Examples:
    shortfalls: Floats
    scores: Floats

    @classmethod
    def of(cls, shortfalls: Floats, scores: Floats) -> "Examples":
        """Keep the complete rows, sorted by their numbers so that the input order has no effect."""
        rows = np.column_stack([shortfalls, scores])
        rows = rows[~np.isnan(rows).any(axis=1)]
        rows = rows[np.lexsort(rows.T)]
        return cls(rows[:, :-1], rows[:, -1])


def cross_validate(
    network: FuzzyNetwork, examples: Examples, *, seed: int
) -> tuple[pd.DataFrame, list[Text]]:
    """Return the table `learning` and its notices. `network` has not yet seen the examples."""
    shortfalls, scores = examples.shortfalls, examples.scores
    folds = np.random.default_rng(seed).permutation(len(scores)) % FOLDS
    predicted = np.empty(len(scores))
    for fold in range(FOLDS):
        held = folds == fold
        predicted[held] = adapt(network, shortfalls[~held], scores[~held]).predict(shortfalls[held])
    learnt = measure_errors(scores, as_score(predicted))
    plain = measure_errors(scores, as_score(formula(shortfalls)))
    notices = [REVERSED] if plain.r < 0 else []
    if learnt.rmse >= plain.rmse:
        notices.append(NO_GAIN)
    notices.append(LEARNT.format(n=len(scores), network=learnt.rmse, formula=plain.rmse))
    table = pd.DataFrame(
        {"method": ["network", "formula"], "n": len(scores), "rmse": [learnt.rmse, plain.rmse]}
    )
    return table, notices
