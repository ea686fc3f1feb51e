"""Training of the fuzzy network by per-sample gradient descent (Fu and Li 2023, eqs. 4–8).

In the kernels, each array of parameters has a column for each rule. The inner loops then run over
the rules with vector instructions.
"""

from collections.abc import Sequence

import numpy as np

from ecohealth.ann.fuzzy import RULES, FuzzyNetwork, with_constant
from ecohealth.arrays import Floats
from ecohealth.compiled import inner, kernel

# The learning rate. It is divided by the number of terms in a consequent, to keep training stable.
RATE = 0.2
# This is multiplied by the number of inputs, so that the rules always start with the same overlap.
FIRST_WIDTH = 0.05
LEAST_WIDTH = 0.01

# The centres, widths and consequents.
Rules = tuple[Floats, Floats, Floats]


def train_by_descent(
    inputs: Floats, targets: Floats, *, epochs: Sequence[int], seed: int
) -> list[FuzzyNetwork]:
    """Train once, and return the network after each number of `epochs`, which must increase.

    Training uses inputs scaled from 0 to 1. The returned networks take unscaled inputs.
    """
    lowest, spans = inputs.min(axis=0), np.ptp(inputs, axis=0)
    spans[spans <= 1e-12 * np.abs(lowest)] = 1
    scaled = (inputs - lowest) / spans
    terms = with_constant(scaled)
    starts = np.random.default_rng(seed).choice(len(scaled), RULES, replace=False)
    centres = scaled[starts].T.copy()
    widths = np.full_like(centres, FIRST_WIDTH * len(centres))
    consequents = np.zeros((terms.shape[1], RULES))
    consequents[0] = targets.mean()
    targets, rate = np.array(targets, float), RATE / terms.shape[1]
    networks = []
    for more in np.diff([0, *epochs]):
        _descend(terms, targets, (centres, widths, consequents), rate, more)
        slopes = consequents[1:].T / spans
        unscaled = np.column_stack([consequents[0] - (slopes * lowest).sum(axis=1), slopes])
        networks.append(FuzzyNetwork.of(lowest + centres.T * spans, widths.T * spans**2, unscaled))
    return networks


@kernel
def _descend(terms: Floats, targets: Floats, rules: Rules, rate: float, epochs: int) -> None:
    shares, answers = np.empty(RULES), np.empty(RULES)
    for _ in range(epochs):
        for sample in range(len(terms)):
            row = terms[sample]
            output = _forward(row, rules, shares, answers)
            step = rate * (output - targets[sample])
            _backward(row, rules, shares, answers, output, step)


@inner
def _forward(row: Floats, rules: Rules, shares: Floats, answers: Floats) -> float:
    """Return the output. Store the firing strengths in `shares`, the consequents in `answers`."""
    centres, widths, consequents = rules
    for rule in range(RULES):
        shares[rule], answers[rule] = 0.0, consequents[0, rule]
    for j in range(len(centres)):
        x = row[j + 1]
        for rule in range(RULES):
            shares[rule] -= (x - centres[j, rule]) ** 2 / widths[j, rule]
            answers[rule] += consequents[j + 1, rule] * x
    strongest, total, output = shares[0], 0.0, 0.0
    for rule in range(RULES):
        strongest = max(strongest, shares[rule])
    for rule in range(RULES):
        shares[rule] = np.exp(shares[rule] - strongest)
        total += shares[rule]
    for rule in range(RULES):
        shares[rule] /= total
        output += shares[rule] * answers[rule]
    return output


@inner
def _backward(
    row: Floats, rules: Rules, shares: Floats, answers: Floats, output: float, step: float
) -> None:
    """Move each parameter by −step times the output's derivative with respect to it."""
    centres, widths, consequents = rules
    for rule in range(RULES):
        consequents[0, rule] -= step * shares[rule]
    for j in range(len(centres)):
        x = row[j + 1]
        for rule in range(RULES):
            pull = step * shares[rule] * (answers[rule] - output)
            offset = (x - centres[j, rule]) / widths[j, rule]
            consequents[j + 1, rule] -= step * shares[rule] * x
            centres[j, rule] -= pull * 2 * offset
            widths[j, rule] = max(widths[j, rule] - pull * offset**2, LEAST_WIDTH)
