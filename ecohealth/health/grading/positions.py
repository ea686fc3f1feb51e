"""Each unit's positions on a standard, with the rules for gaps in its data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ecohealth.ann.network import weighted_sum
from ecohealth.arrays import Bools, Floats
from ecohealth.health.grading.indicator_values import Readings
from ecohealth.health.grading.standard import Scale


@dataclass(frozen=True, kw_only=True)
class Positions:
    """A row for each unit-year, a column for each indicator."""

    measured: Floats
    """NaN at a gap, and all along a row that gets no grade."""
    filled: Floats
    """For the network, which needs every input. A gap's stand-in is never shown."""
    graded: Bools

    @property
    def gaps(self) -> Bools:
        return np.isnan(self.measured) & self.graded[:, None]


def place(
    readings: Readings, scales: Sequence[Scale | None], weights: Floats, *, scaled: bool
) -> Positions:
    positions = positions_of(readings, scales, scaled=scaled)
    known_weight = weighted_sum(~np.isnan(positions) * 1.0, weights)
    graded = readings.covered & (known_weight.round(9) >= 0.5)
    positions[~graded] = np.nan
    return Positions(measured=positions, filled=fill_gaps(positions, weights), graded=graded)


def positions_of(readings: Readings, scales: Sequence[Scale | None], *, scaled: bool) -> Floats:
    positions = np.full((len(readings.covered), len(scales)), np.nan, order="F")
    for column, indicator, scale in zip(positions.T, readings.indicators, scales, strict=True):
        values, explained = readings.values[indicator.name], readings.explained[indicator.name]
        graded_as = indicator.gap and indicator.gap.graded_as
        if scale is not None:
            values = np.where(explained, graded_as or np.nan, values)
            column[:] = scale.position(values if scaled else values / (scale.maximum or 1))
        if graded_as is None:
            column[explained] = 0
    return positions


def mean_position(positions: Floats, weights: Floats) -> Floats:
    """Over the measured indicators, reweighted. The weights sum to 1.

    >>> mean_position(np.array([[4, 2], [np.nan, 2]]), np.array([0.75, 0.25])).tolist()
    [3.5, 2.0]
    """
    missing = np.isnan(positions)
    if not missing.any():
        return weighted_sum(positions, weights)
    known_weight = np.where(missing.any(axis=1), weighted_sum(~missing * 1.0, weights), 1)
    with np.errstate(invalid="ignore"):
        return np.minimum(weighted_sum(np.nan_to_num(positions), weights) / known_weight, 5)


def fill_gaps(positions: Floats, weights: Floats) -> Floats:
    return np.where(np.isnan(positions), mean_position(positions, weights)[:, None], positions)


def index_of(positions: Floats, weights: Floats) -> Floats:
    """Σ ω u + 0.5, which is g for a unit in the middle of grade g.

    >>> index_of(np.array([[2.5, 2.5], [0, 4]]), np.array([0.75, 0.25])).tolist()
    [3.0, 1.5]
    """
    return mean_position(positions, weights) + 0.5


def grade_at(positions: Floats) -> Floats:
    """The grade of a position: max(1, ⌈u⌉). Rounding noise does not carry it over a knot.

    >>> grade_at(np.array([0, 1, 1.1, 5])).tolist()
    [1.0, 1.0, 2.0, 5.0]
    """
    return np.maximum(np.ceil(positions - 1e-9), 1)
