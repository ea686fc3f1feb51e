"""The standard: knots that turn each indicator's values into positions, and their weights."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ecohealth.ann.network import weighted_sum
from ecohealth.arrays import Bools, Floats
from ecohealth.errors import InputError, listing
from ecohealth.health.grading.indicator_values import IndicatorValues
from ecohealth.model.indicators import Indicator
from ecohealth.spatial.jenks import natural_breaks

StandardName = Literal["jenks", "yunnan"]

# Table 3 of Li, Wu and Liu. All but NDVI are fractions of the indicator's maximum.
YUNNAN = {
    "ndvi": (0.0, 0.70, 0.75, 0.79, 0.82, 1.0),
    "shdi": (0.0, 0.66, 0.75, 0.81, 0.89, 1.0),
    "awmpfd": (0.0, 0.94, 0.95, 0.97, 0.98, 1.0),
    "fn1": (1.0, 0.85, 0.79, 0.66, 0.43, 0.20),
    "contag": (0.0, 0.68, 0.76, 0.82, 0.91, 1.0),
    "fn2": (1.0, 0.77, 0.56, 0.39, 0.28, 0.20),
    "cohesion": (0.99, 0.9945, 0.9984, 0.9993, 0.9997, 1.0),
    "er": (0.0, 0.75, 0.80, 0.84, 0.90, 1.0),
}
LEAST_POOL = 5


@dataclass(frozen=True, kw_only=True)
class IndicatorScale:
    """The six knots of one indicator, which turn its values into positions from 0 to 5.

    >>> scale = IndicatorScale(knots=(50, 40, 30, 20, 10, 0), source="given")
    >>> scale.position(np.array([99, 45, 10])).tolist()
    [0.0, 0.5, 4.0]
    """

    knots: tuple[float, ...]
    """The knots, from worst to best."""
    source: Literal["given", "yunnan", "jenks", "even"]
    maximum: float | None = 1.0
    """The number that raw values are divided by. None if the baseline was already scaled."""

    def __post_init__(self) -> None:
        if direction_of(self.knots) is None:
            raise ValueError("knots must be six numbers in order")
        if self.maximum is not None and self.maximum <= 0:
            raise ValueError("a maximum must be above 0")

    @property
    def relative(self) -> bool:
        """Whether the knots come from the baseline's units. Later values may lie outside them."""
        return self.source in ("jenks", "even")

    @property
    def raw_knots(self) -> Floats:
        return np.array(self.knots) * (self.maximum or 1)

    def position(self, values: Floats) -> Floats:
        """Return the positions of values that are on the same scale as the knots."""
        sign = 1 if self.knots[5] > self.knots[0] else -1
        knots, values = sign * np.array(self.knots), sign * values
        inside = np.interp(values, knots, self._knot_positions)
        if not self.relative:
            return inside
        worse, better = knots[0] - values, values - knots[5]
        beyond = 0.5 / (1 + np.maximum(np.maximum(worse, better), 0) / (knots[5] - knots[0]))
        return np.select([worse > 0, better > 0], [beyond, 5 - beyond], inside)

    def value_at(self, positions: Floats) -> Floats:
        """Return the value at each position, within the first and the last knot."""
        return np.interp(positions, self._knot_positions, self.knots)

    @property
    def _knot_positions(self) -> tuple[float, ...]:
        return (0.5, 1, 2, 3, 4, 4.5) if self.relative else (0, 1, 2, 3, 4, 5)


Scales = Sequence[IndicatorScale | None]
"""A scale for each indicator. It is None for one that had no value in the baseline."""


def direction_of(knots: Sequence[float]) -> Literal["high", "low"] | None:
    """Say which end is better. Return None unless there are six finite knots in strict order."""
    if len(knots) != 6 or not np.isfinite(knots).all():
        return None
    steps = np.diff(knots)
    return "high" if (steps > 0).all() else "low" if (steps < 0).all() else None


def uses_table_3(indicator: Indicator, standard: StandardName) -> bool:
    runs_alike = direction_of(YUNNAN.get(indicator.name, ())) == indicator.better
    return standard == "yunnan" and indicator.knots is None and runs_alike


def derive_scale(
    indicator: Indicator, pool: Floats, *, standard: StandardName, scaled: bool
) -> IndicatorScale | None:
    """Derive a scale from the baseline's values. Return None if there are no values to use."""
    if indicator.knots is not None:
        return given_scale(indicator, indicator.knots)
    values = pool[~np.isnan(pool)]
    published, knots = uses_table_3(indicator, standard), YUNNAN.get(indicator.name, ())
    if published and indicator.name == "ndvi":
        return IndicatorScale(knots=knots, source="yunnan")
    if published and scaled:
        return IndicatorScale(knots=knots, source="yunnan", maximum=None)
    if len(pool) < LEAST_POOL:
        raise InputError(too_few_unit_years(standard, len(pool)))
    if not len(values):
        return None
    if published and values.max() > 0:
        return IndicatorScale(knots=knots, source="yunnan", maximum=float(values.max()))
    return _pooled_scale(indicator, values)


def too_few_unit_years(standard: str, count: int) -> str:
    return (
        f"The {standard} standard needs at least {LEAST_POOL} unit-years with enough data, and "
        f"there are {count}. Add units or years, assess a grid (`grid_m`), or give the "
        "model.json of a larger baseline as the standard."
    )


def given_scale(indicator: Indicator, knots: tuple[float, ...]) -> IndicatorScale:
    if direction_of(knots) != indicator.better:
        order = "rising" if indicator.better == "high" else "falling"
        raise InputError(
            f'The knots of "{indicator.name}" are {listing(knots)}. Give six numbers from worst '
            f'to best: strictly {order}, as `better` is "{indicator.better}".'
        )
    return IndicatorScale(knots=tuple(map(float, knots)), source="given")


def _pooled_scale(indicator: Indicator, values: Floats) -> IndicatorScale:
    low, high = values.min(), values.max()
    least_span = indicator.least_span or abs(np.median(values)) / 10
    # A column of zeros has no span. Any span puts it in the middle of the scale.
    span = max(least_span, high - low) or 1.0
    # Rounded, so that 0.3 and 0.1 + 0.2 are one value.
    distinct = np.unique(np.round((values - low) / span, 9))
    worst_first = slice(None, None, 1 if indicator.better == "high" else -1)
    if high - low < least_span or len(distinct) < 5:
        knots = (low + high) / 2 + span * np.linspace(-0.5, 0.5, 6)
        return IndicatorScale(knots=tuple(knots[worst_first].tolist()), source="even")
    knots = np.array([low, *natural_breaks(values, 5), high])
    return IndicatorScale(knots=tuple(knots[worst_first].tolist()), source="jenks")


@dataclass(frozen=True, kw_only=True)
class Positions:
    """The positions, with a row for each unit-year and a column for each indicator."""

    measured: Floats
    """NaN where a value is missing, and in every column of a row that gets no grade."""
    filled: Floats
    """The same with the gaps filled, because the network needs every input. They are never
    shown."""
    graded: Bools

    @property
    def gaps(self) -> Bools:
        return np.isnan(self.measured) & self.graded[:, None]


def place(values: IndicatorValues, scales: Scales, weights: Floats, *, scaled: bool) -> Positions:
    positions = positions_of(values, scales, scaled=scaled)
    known_weight = weighted_sum(~np.isnan(positions) * 1.0, weights)
    graded = values.covered & (known_weight.round(9) >= 0.5)
    positions[~graded] = np.nan
    return Positions(measured=positions, filled=fill_gaps(positions, weights), graded=graded)


def positions_of(values: IndicatorValues, scales: Scales, *, scaled: bool) -> Floats:
    positions = np.full((len(values.covered), len(scales)), np.nan, order="F")
    for column, indicator, scale in zip(positions.T, values.indicators, scales, strict=True):
        explained = values.explained[indicator.name]
        graded_as = indicator.gap and indicator.gap.graded_as
        if scale is not None:
            own = np.where(explained, graded_as or np.nan, values.columns[indicator.name])
            column[:] = scale.position(own if scaled else own / (scale.maximum or 1))
        if graded_as is None:
            column[explained] = 0
    return positions


def mean_position(positions: Floats, weights: Floats) -> Floats:
    """Return the weighted mean of the positions that are not missing. The weights sum to 1.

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
    """Return the mean position + 0.5, which is g for a unit in the middle of grade g.

    >>> index_of(np.array([[2.5, 2.5], [0, 4]]), np.array([0.75, 0.25])).tolist()
    [3.0, 1.5]
    """
    return mean_position(positions, weights) + 0.5


def grade_at(positions: Floats) -> Floats:
    """Return the grade of a position u, which is max(1, ⌈u⌉). Rounding errors are ignored.

    >>> grade_at(np.array([0, 1, 1.1, 5])).tolist()
    [1.0, 1.0, 2.0, 5.0]
    """
    return np.maximum(np.ceil(positions - 1e-9), 1)


def declared_weights(indicators: Sequence[Indicator]) -> Floats:
    """Return weights that sum to 1. By default, groups weigh the same, and so do their members.

    Weights given for all indicators are scaled. Given for some, they are shares of the whole, and
    the others divide the rest in their default proportions.

    >>> from ecohealth.model.systems import EIGHT
    >>> (18 * declared_weights(EIGHT.indicators())).round(9).tolist()
    [6.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 6.0]
    """
    weights = np.array([indicator.weight for indicator in indicators], dtype=float)
    unset = np.isnan(weights)
    given = np.nansum(weights)
    if unset.any():
        if round(given, 9) >= 1:
            others = [indicator.name for indicator in indicators if indicator.weight is None]
            raise InputError(
                f"The given weights sum to {given:g}, which leaves nothing for {listing(others)}. "
                "Give shares that sum to less than 1, or give every indicator a weight."
            )
        members = Counter(indicator.group for indicator in indicators)
        defaults = np.array([1 / members[indicator.group] for indicator in indicators])[unset]
        weights[unset] = (1 - given) * defaults / defaults.sum()
    elif given == 0:
        raise InputError("Every indicator has the weight 0. Give at least one a larger weight.")
    return weights / weights.sum()


def entropy_weights(positions: Floats) -> Floats:
    """Weigh each column by 1 − the entropy of its shares, so that more variation weighs more.

    >>> entropy_weights(np.array([[0.0, 2.0], [5.0, 2.0]])).tolist()
    [1.0, 0.0]
    """
    divergence = np.zeros(positions.shape[1])
    for index, with_gaps in enumerate(positions.T):
        column = with_gaps[~np.isnan(with_gaps)]
        if len(column) and np.ptp(column) > 1e-6:
            shares = column[column > 0] / column.sum()
            divergence[index] = max(1 + np.sum(shares * np.log(shares)) / np.log(len(column)), 0)
    if not divergence.any():
        divergence += 1
    return divergence / divergence.sum()
