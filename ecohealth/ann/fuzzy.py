"""A Takagi–Sugeno fuzzy network, and its hybrid training by clustering and least squares.

Each rule has a Gaussian membership for each input, and a linear consequent. Training by gradient
descent is in `fuzzy_descent.py`, so that this module does not import numba.
"""

import warnings
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ecohealth.arrays import Floats

RULES = 12
RIDGE = 0.001
LEAST_VARIANCE = 0.01
# The ridge penalties to try. The smallest follows the examples, and the largest ignores them.
RIDGES = 10.0 ** np.arange(-5, 4)

Rows = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class FuzzyNetwork:
    """A trained network. Each field has a row for each rule.

    Halfway between two rules of equal width, the output is the mean of their consequents:

    >>> network = FuzzyNetwork(((0.0,), (2.0,)), ((1.0,), (1.0,)), ((1.0, 0.0), (2.0, 3.0)))
    >>> network.predict(np.array([[1.0]])).tolist()
    [3.0]
    """

    centres: Rows
    widths: Rows
    """The b of the membership exp(−(x − c)² / b)."""
    consequents: Rows
    """A constant, and then a slope for each input."""

    def __post_init__(self) -> None:
        rules = {len(self.centres), len(self.widths), len(self.consequents)}
        inputs = {len(row) for row in self.centres + self.widths}
        if len(rules) != 1 or len(inputs | {len(row) - 1 for row in self.consequents}) != 1:
            raise ValueError("the network's rules do not fit together")
        if np.min(self.widths) <= 0:
            raise ValueError("the network's widths must be above 0")

    @classmethod
    def of(cls, centres: Floats, widths: Floats, consequents: Floats) -> "FuzzyNetwork":
        return cls(*(tuple(map(tuple, part.tolist())) for part in (centres, widths, consequents)))

    def predict(self, inputs: Floats) -> Floats:
        """One output for each row. It does not depend on the other rows, even in the last bit."""
        terms = with_constant(inputs)
        answers = np.column_stack([(terms * rule).sum(axis=1) for rule in self.consequents])
        return (self.firing(inputs) * answers).sum(axis=1)

    def firing(self, inputs: Floats) -> Floats:
        """The normalised firing strength of each rule, for each row."""
        inputs = np.ascontiguousarray(inputs)
        rules = zip(self.centres, self.widths, strict=True)
        # In logarithms, because far from all rules the products would round to 0.
        logs = np.column_stack([-((inputs - c) ** 2 / b).sum(axis=1) for c, b in rules])
        strengths = np.exp(logs - logs.max(axis=1, keepdims=True))
        return strengths / strengths.sum(axis=1, keepdims=True)


def with_constant(inputs: Floats) -> Floats:
    """The terms of a consequent: 1, and then the inputs."""
    return np.ascontiguousarray(np.column_stack([np.ones(len(inputs)), inputs]))


def train_hybrid(inputs: Floats, targets: Floats, *, seed: int) -> FuzzyNetwork:
    """Train on inputs from about 0 to 1. A linear target is fitted exactly, with any seed."""
    clusters = _clusters(inputs, seed)
    linear = np.linalg.lstsq(with_constant(inputs), targets)[0]
    centres = np.array([cluster.mean(axis=0) for cluster in clusters])
    widths = 4 * np.maximum([cluster.var(axis=0) for cluster in clusters], LEAST_VARIANCE)
    network = FuzzyNetwork.of(centres, widths, np.tile(linear, (len(clusters), 1)))
    terms = _terms(network, inputs)
    penalised = terms.T @ terms + RIDGE * np.eye(terms.shape[1])
    change = np.linalg.solve(penalised, terms.T @ (targets - network.predict(inputs)))
    return _changed(network, change.reshape(len(clusters), -1))


def adapt(network: FuzzyNetwork, inputs: Floats, targets: Floats) -> FuzzyNetwork:
    """Adjust the consequents to a few examples, which may be noisy.

    The change has a linear part that all rules share, and a separate part for each rule. The two
    parts have their own ridge penalties. The pair with the greatest marginal likelihood is used.
    """
    shared = with_constant(inputs)
    terms = np.column_stack([shared, _terms(network, inputs)])
    residuals = targets - network.predict(inputs)
    gram, moments = terms.T @ terms, terms.T @ residuals
    sizes = shared.shape[1], terms.shape[1] - shared.shape[1]

    def solve(pair: tuple[float, float]) -> tuple[float, Floats]:
        ridges = np.repeat(pair, sizes)
        penalised = gram + np.diag(ridges)
        change = np.linalg.solve(penalised, moments)
        misfit = max(residuals @ residuals - moments @ change, np.finfo(float).tiny)
        freedom = np.linalg.slogdet(penalised)[1] - np.log(ridges).sum()
        return len(targets) * np.log(misfit) + freedom, change

    _, change = min(map(solve, product(RIDGES[2::2], RIDGES)), key=lambda solved: solved[0])
    parts = change.reshape(-1, shared.shape[1])
    return _changed(network, parts[0] + parts[1:])


def _clusters(inputs: Floats, seed: int) -> list[Floats]:
    """The rows of each k-means++ cluster. With few different rows, there are fewer clusters."""
    from scipy.cluster.vq import kmeans2

    count = min(RULES, len(np.unique(inputs, axis=0)))
    # scipy warns about an empty cluster. Here an empty cluster only means one rule fewer.
    with warnings.catch_warnings(action="ignore"):
        _, labels = kmeans2(inputs, count, minit="++", rng=np.random.default_rng(seed))
    return [inputs[labels == label] for label in np.unique(labels)]


def _terms(network: FuzzyNetwork, inputs: Floats) -> Floats:
    """The design matrix: a column for each coefficient of each rule's consequent."""
    terms = network.firing(inputs)[:, :, None] * with_constant(inputs)[:, None, :]
    return terms.reshape(len(inputs), -1)


def _changed(network: FuzzyNetwork, change: Floats) -> FuzzyNetwork:
    return replace(network, consequents=tuple(map(tuple, (network.consequents + change).tolist())))
