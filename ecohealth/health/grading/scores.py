"""From positions to the network's score, under each procedure."""

from collections.abc import Sequence

import numpy as np

from ecohealth.ann.network import Network
from ecohealth.arrays import Floats
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.grading.positions import grade_at
from ecohealth.health.grading.standard import Scale

# Under `published`, an indicator without knots enters the network by its position.
BY_POSITION = Scale(knots=(0, 1, 2, 3, 4, 5), source="given")
# Where the output is flat, its last digits are noise that could fall as an input rises.
DECIMALS = 9


def scores_of(model: HealthModel, positions: Floats) -> Floats:
    """`positions` has its gaps filled."""
    if model.procedure == "published":
        return published_scores(model.network, positions, model.scales)
    return monotone_scores(model.network, positions, np.array(model.weights))


def monotone_scores(network: Network, positions: Floats, weights: Floats) -> Floats:
    """The output, held between the lowest and the highest grade of the indicators that count."""
    grades = grade_at(positions[:, weights > 0])
    output = network.predict(positions).round(DECIMALS)
    return np.clip(output, grades.min(axis=1), grades.max(axis=1))


def published_scores(network: Network, positions: Floats, scales: Sequence[Scale | None]) -> Floats:
    values = [
        (scale or BY_POSITION).value_at(column)
        for scale, column in zip(scales, positions.T, strict=True)
    ]
    return np.clip(network.predict(np.column_stack(values)).round(DECIMALS), 1, 5)


def published_knots(scales: Sequence[Scale | None]) -> Floats:
    """The edges of the grades' boxes, with a column for each indicator."""
    return np.column_stack([(scale or BY_POSITION).knots for scale in scales]).astype(float)


def rounded(scores: Floats) -> Floats:
    """The grades of scores: halves go up.

    >>> rounded(np.array([2.49, 2.5])).tolist()
    [2.0, 3.0]
    """
    return np.floor(scores + 0.5)
