"""Trains the GA-BPANN and computes its scores, in the `monotone` or the `published` way.

Training uses one thread, because the last digits of a matrix product depend on the number of
threads.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from ecohealth.ann.genetic import Evolution, evolve
from ecohealth.ann.measures import Errors, measure_errors
from ecohealth.ann.network import (
    HIDDEN,
    Network,
    Objective,
    Samples,
    fill_genes,
    gene_count,
    layers,
    residuals,
    train,
)
from ecohealth.arrays import Floats
from ecohealth.health.grading.standard import IndicatorScale, Scales, grade_at

Procedure = Literal["monotone", "published"]
Parts = dict[str, Samples]
"""The `train`, `validation` and `test` samples."""

SAMPLES_PER_GRADE = {"train": 160, "validation": 20, "test": 20}
# Targets are (grade − MIDDLE) / HALF_RANGE. Goals and errors are in grades.
MIDDLE, HALF_RANGE = 3, 2
RIDGE = 1e-7
# With a weaker penalty, a network with few or very unequal weights drifts away from them.
SPREAD = 1000
TRIES = 5
GOOD_RMSE = 0.02
# The search's bounds suit this many inputs, and an epoch's cost grows with their cube.
MOST_INPUTS = 8
# A user's grades are few and noisy, so the network is kept smoother on them.
LEARNING_RIDGE = 0.01
LEARNING_EPOCHS = 60
# Under `published`, an indicator without knots enters the network by its position.
BY_POSITION = IndicatorScale(knots=(0, 1, 2, 3, 4, 5), source="given")
# Where the output is flat, its last digits are noise that could fall as an input rises.
DECIMALS = 9


@dataclass(frozen=True)
class Coding:
    """Turns values into a network's inputs, as (values − origin) @ mix, and grades into targets."""

    origin: Floats
    mix: Floats
    """A row for each value, a column for each input."""

    def encode(self, samples: Samples) -> Samples:
        inputs = (samples.inputs - self.origin) @ self.mix
        return Samples(inputs, (samples.targets - MIDDLE) / HALF_RANGE)

    def decode(self, genes: Floats) -> Network:
        """Return a network that includes this coding, so it takes values and returns grades."""
        weights, biases, outgoing, bias = layers(genes)
        weights = weights @ self.mix.T
        return Network(
            tuple(map(tuple, weights.tolist())),
            tuple((biases - (weights * self.origin).sum(axis=1)).tolist()),
            tuple((outgoing * HALF_RANGE).tolist()),
            bias * HALF_RANGE + MIDDLE,
        )


@dataclass(frozen=True, kw_only=True)
class Trained:
    network: Network
    samples: Parts
    """The samples before coding."""
    epochs: int
    evolution: Evolution | None

    def errors(self, part: str) -> Errors:
        samples = self.samples[part]
        return measure_errors(samples.targets, self.network.predict(samples.inputs))


def draw_samples(edges: Floats, rng: np.random.Generator) -> Parts:
    """Draw uniform samples in each grade. `edges` has six rows, and a column for each input."""
    parts = {}
    for part, count in SAMPLES_PER_GRADE.items():
        grades = np.repeat(np.arange(1, 6), count)
        worst, best = edges[grades - 1], edges[grades]
        parts[part] = Samples(worst + rng.random(worst.shape) * (best - worst), grades * 1.0)
    return parts


def train_monotone(weights: Floats, *, seed: int) -> Trained:
    """Train a network from positions to grades whose output never falls as a position rises.

    The inputs of each neuron are kept in the proportions of the weights. So with more than eight
    indicators, several can share one input during training without loss.
    """
    count = min(len(weights), MOST_INPUTS)
    shared = np.eye(count)[np.arange(len(weights)) % count]
    coding = Coding(np.full(len(weights), 2.5), shared * (count * weights / 2.5)[:, None])
    samples = _position_samples(len(weights), seed)
    penalty = RIDGE * np.eye(gene_count(count)) + SPREAD * spread_penalty(count)
    tries = []
    for attempt in range(1, TRIES + 1):
        rng = np.random.default_rng([seed, attempt])
        tries.append(_train_rising(samples, coding, penalty, most_epochs=300, rng=rng))
        if tries[-1].errors("validation").rmse <= GOOD_RMSE:
            break
    return min(tries, key=lambda trained: trained.errors("validation").rmse)


def train_on_grades(weights: Floats, graded: Samples, *, seed: int) -> Trained:
    """Train the monotone network on the user's grades too. It may then change the weights.

    With this coding, the ridge penalty keeps the given weights where the grades give no
    information.
    """
    count = len(weights)
    coding = Coding(np.full(count, 2.5), np.diag(np.sqrt(MOST_INPUTS * weights) / 2.5))
    samples = _position_samples(count, seed)
    samples["train"] += graded
    penalty = LEARNING_RIDGE * np.eye(gene_count(count))
    rng = np.random.default_rng([seed, 1])
    return _train_rising(samples, coding, penalty, most_epochs=LEARNING_EPOCHS, rng=rng)


def train_published(knots: Floats, *, seed: int, genetic: bool = True) -> Trained:
    """Train the paper's network, from values to grades. `knots` has a column for each input.

    Without `genetic` it is plain back-propagation: the same samples, and a random start.
    """
    samples = draw_samples(knots, np.random.default_rng([seed, 0]))
    values = np.vstack([part.inputs for part in samples.values()])
    coding = Coding(values.min(axis=0), np.diag(1 / np.ptp(values, axis=0)))
    upper = fill_genes(knots.shape[1], hidden=1, output=1, bias=1)
    rng = np.random.default_rng([seed, 1])
    with threadpool_limits(1):
        objective = Objective(coding.encode(samples["train"]), np.diag(0 * upper), -np.inf * upper)
        evolution = _search(objective.samples, -upper, upper, rng) if genetic else None
        genes, epochs = train(
            evolution.fittest if evolution else rng.uniform(-upper, upper),
            objective,
            most_epochs=1000,
            goal_mse=1e-5 / HALF_RANGE**2,
            stop_on=coding.encode(samples["validation"]),
        )
        network = coding.decode(genes)
    return Trained(network=network, samples=samples, epochs=epochs, evolution=evolution)


def spread_penalty(inputs: int) -> Floats:
    """Return the quadratic form of Σ (W − the mean W of its neuron)², over the hidden weights."""
    neuron = np.pad(np.eye(inputs) - 1 / inputs, (0, 1))
    return np.pad(np.kron(np.eye(HIDDEN), neuron), (0, HIDDEN + 1))


def _position_samples(count: int, seed: int) -> Parts:
    return draw_samples(np.tile(np.arange(6.0)[:, None], count), np.random.default_rng([seed, 0]))


def _train_rising(
    samples: Parts, coding: Coding, penalty: Floats, most_epochs: int, rng: np.random.Generator
) -> Trained:
    """Run the genetic search and then train, with no weight below 0."""
    count = coding.mix.shape[1]
    floor = fill_genes(count, hidden=0, output=0, bias=-np.inf)
    lower = fill_genes(count, hidden=0, output=0, bias=-1)
    upper = fill_genes(count, hidden=1, output=1 / 7, bias=1)
    with threadpool_limits(1):
        objective = Objective(coding.encode(samples["train"]), penalty, floor)
        evolution = _search(objective.samples, lower, upper, rng)
        goal = 1e-8 / HALF_RANGE**2
        genes, epochs = train(evolution.fittest, objective, most_epochs=most_epochs, goal_mse=goal)
        network = coding.decode(genes)
    return Trained(network=network, samples=samples, epochs=epochs, evolution=evolution)


def _search(samples: Samples, lower: Floats, upper: Floats, rng: np.random.Generator) -> Evolution:
    def error_in_grades(genes: Floats) -> float:
        return HALF_RANGE * float(np.abs(residuals(genes, samples)).sum())

    return evolve(error_in_grades, lower, upper, rng)


def monotone_scores(network: Network, positions: Floats, weights: Floats) -> Floats:
    """Return the output, clipped to the lowest and highest grade of the weighted indicators."""
    grades = grade_at(positions[:, weights > 0])
    output = network.predict(positions).round(DECIMALS)
    return np.clip(output, grades.min(axis=1), grades.max(axis=1))


def published_scores(network: Network, positions: Floats, scales: Scales) -> Floats:
    pairs = zip(scales, positions.T, strict=True)
    values = [(scale or BY_POSITION).value_at(column) for scale, column in pairs]
    return np.clip(network.predict(np.column_stack(values)).round(DECIMALS), 1, 5)


def published_knots(scales: Scales) -> Floats:
    """Return the edges of the grades, with a column for each indicator."""
    return np.column_stack([(scale or BY_POSITION).knots for scale in scales]).astype(float)


def rounded(scores: Floats) -> Floats:
    """Round scores to grades. A half is rounded up.

    >>> rounded(np.array([2.49, 2.5])).tolist()
    [2.0, 3.0]
    """
    return np.floor(scores + 0.5)
