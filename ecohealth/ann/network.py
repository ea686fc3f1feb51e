"""The back-propagation (BP) network, and its Levenberg–Marquardt training.

The network has one hidden layer of tanh neurons and one linear output. During training, its
parameters are one vector, called the genes. This holds each hidden neuron's weights and bias, and
then the output's weights and bias.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ecohealth.arrays import Floats

HIDDEN = 14
FIRST_DAMPING = 1e-3
LEAST_DAMPING = 1e-12
MOST_DAMPING = 1e10
PATIENCE = 6


@dataclass(frozen=True)
class Samples:
    inputs: Floats
    """A row for each sample."""
    targets: Floats

    def __add__(self, other: "Samples") -> "Samples":
        return Samples(
            np.vstack([self.inputs, other.inputs]), np.concatenate([self.targets, other.targets])
        )


@dataclass(frozen=True)
class Network:
    """A trained network.

    >>> Network(((1.0, 2.0),), (-3.0,), (5.0,), 0.5).predict(np.array([[1.0, 1.0]])).tolist()
    [0.5]
    """

    hidden_weights: tuple[tuple[float, ...], ...]
    """A row for each neuron, a column for each input."""
    hidden_biases: tuple[float, ...]
    output_weights: tuple[float, ...]
    output_bias: float

    def __post_init__(self) -> None:
        neurons = {len(self.hidden_weights), len(self.hidden_biases), len(self.output_weights)}
        if len(neurons) != 1 or len({len(row) for row in self.hidden_weights}) != 1:
            raise ValueError("the network's layers do not fit together")

    def predict(self, inputs: Floats) -> Floats:
        """One output for each row. It does not depend on the other rows, even in the last bit."""
        inputs = np.asfortranarray(inputs)
        total = np.full(len(inputs), self.output_bias)
        neurons = zip(self.hidden_weights, self.hidden_biases, self.output_weights, strict=True)
        for weights, bias, outgoing in neurons:
            total += outgoing * np.tanh(weighted_sum(inputs, weights) + bias)
        return total


def weighted_sum(columns: Floats, weights: Floats | tuple[float, ...]) -> Floats:
    """`columns @ weights`, summed in a fixed order. In BLAS, rounding depends on the row number."""
    total = np.zeros(len(columns))
    for column, weight in zip(columns.T, weights, strict=True):
        total += column * weight
    return total


def gene_count(inputs: int) -> int:
    return HIDDEN * (inputs + 2) + 1


def fill_genes(inputs: int, *, hidden: float, output: float, bias: float) -> Floats:
    """A gene vector with one value for each kind of gene, for example their upper bounds."""
    neuron = [hidden] * inputs + [bias]
    return np.array(neuron * HIDDEN + [output] * HIDDEN + [bias], dtype=float)


def layers(genes: Floats) -> tuple[Floats, Floats, Floats, float]:
    """The hidden weights, hidden biases, output weights and output bias."""
    hidden = genes[: -HIDDEN - 1].reshape(HIDDEN, -1)
    return hidden[:, :-1], hidden[:, -1], genes[-HIDDEN - 1 : -1], float(genes[-1])


def residuals(genes: Floats, samples: Samples) -> Floats:
    weights, biases, outgoing, bias = layers(genes)
    return np.tanh(samples.inputs @ weights.T + biases) @ outgoing + bias - samples.targets


def jacobian(genes: Floats, inputs: Floats) -> Floats:
    """Back-propagation: each output's derivative, with a row for each gene."""
    weights, biases, outgoing, _ = layers(genes)
    activations = np.tanh(weights @ inputs.T + biases[:, None])
    slopes = outgoing[:, None] * (1 - activations**2)
    derivatives = np.empty((len(genes), len(inputs)))
    hidden = derivatives[: -HIDDEN - 1].reshape(HIDDEN, -1, len(inputs))
    np.multiply(slopes[:, None], np.ascontiguousarray(inputs.T), out=hidden[:, :-1])
    hidden[:, -1] = slopes
    derivatives[-HIDDEN - 1 : -1] = activations
    derivatives[-1] = 1
    return derivatives


@dataclass(frozen=True)
class Objective:
    """The sum of squared errors plus `genes @ penalty @ genes`, over genes ≥ `floor`."""

    samples: Samples
    penalty: Floats
    floor: Floats

    def loss(self, genes: Floats, errors: Floats) -> float:
        return float(errors @ errors + genes @ self.penalty @ genes)


def train(
    genes: Floats,
    objective: Objective,
    *,
    most_epochs: int,
    goal_mse: float,
    stop_on: Samples | None = None,
) -> tuple[Floats, int]:
    """Return the trained genes and the number of epochs that were run.

    With `stop_on`, training also ends after `PATIENCE` epochs without a better fit to those
    samples, and returns the genes that fitted them best.
    """
    kept, kept_epoch, least, epoch = genes, 0, np.inf, 0
    for epoch, (current, mse) in enumerate(islice(descend(genes, objective), most_epochs + 1)):
        watched = mse if stop_on is None else float(np.mean(residuals(current, stop_on) ** 2))
        if stop_on is None or watched < least:
            kept, kept_epoch, least = current, epoch, watched
        if mse <= goal_mse or epoch - kept_epoch >= PATIENCE:
            break
    return kept, epoch


def descend(genes: Floats, objective: Objective) -> Iterator[tuple[Floats, float]]:
    """Yield the genes and their MSE, at the start and after each epoch, while the loss falls."""
    damping = FIRST_DAMPING
    errors = residuals(genes, objective.samples)
    while True:
        yield genes, float(np.mean(errors**2))
        loss = objective.loss(genes, errors)
        derivatives = jacobian(genes, objective.samples.inputs)
        gradient = derivatives @ errors + objective.penalty @ genes
        curvature = derivatives @ derivatives.T + objective.penalty
        while True:
            moved = _step(genes, gradient, curvature, damping, objective.floor)
            errors = residuals(moved, objective.samples)
            if objective.loss(moved, errors) < loss:
                break
            damping *= 10
            if damping > MOST_DAMPING:
                return
        genes, damping = moved, max(damping / 10, LEAST_DAMPING)


def _step(
    genes: Floats, gradient: Floats, curvature: Floats, damping: float, floor: Floats
) -> Floats:
    # The active set: a gene at its lower bound stays there while descent would lower it.
    free = np.flatnonzero((genes > floor) | (gradient < 0))
    system = curvature[free][:, free]
    system[np.diag_indices_from(system)] += damping
    moved = genes.copy()
    moved[free] -= np.linalg.solve(system, gradient[free])
    return np.maximum(moved, floor)
