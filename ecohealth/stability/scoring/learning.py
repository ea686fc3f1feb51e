"""Learning from the quadrats that the user has scored, and how well that works."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecohealth.ann.fuzzy import FuzzyNetwork, adapt
from ecohealth.ann.measures import measure_errors
from ecohealth.arrays import Floats
from ecohealth.stability.scoring.shortfalls import as_score, formula
from ecohealth.vocabulary.text import Text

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


@dataclass(frozen=True)
class Examples:
    shortfalls: Floats
    scores: Floats

    @classmethod
    def of(cls, shortfalls: Floats, scores: Floats) -> "Examples":
        """The complete rows, in an order that follows from their numbers alone."""
        rows = np.column_stack([shortfalls, scores])
        rows = rows[~np.isnan(rows).any(axis=1)]
        rows = rows[np.lexsort(rows.T)]
        return cls(rows[:, :-1], rows[:, -1])


def cross_validate(
    network: FuzzyNetwork, examples: Examples, *, seed: int
) -> tuple[pd.DataFrame, list[Text]]:
    """The `learning` table and its notices. `network` has not yet seen the examples."""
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
