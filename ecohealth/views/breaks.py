"""Round numbers that cut a colour scale into steps. All values here are finite."""

import math

import numpy as np
from matplotlib.ticker import MaxNLocator

from ecohealth.arrays import Floats

_MOST_STEPS = 8
_QUANTILES = np.linspace(0, 1, 7)
# Among more values than this, the outer 1% do not stretch the scale: its ends are left open.
_MOST_VALUES_IN_FULL = 200
# With more of the values than this in one step, a map would be nearly all one colour.
_FULLEST_STEP = 0.6


def are_few(values: Floats) -> bool:
    """One value, but for rounding noise; or a short run of whole numbers."""
    span = np.ptp(values)
    is_constant = span <= 1e-10 * np.abs(values).max()
    return bool(is_constant or (span < _MOST_STEPS and (values % 1 == 0).all()))


def round_breaks(values: Floats) -> Floats:
    """Equal steps, or rounded sixths of the values where those are very skewed.

    >>> round_breaks(np.array([0.62, 0.7, 0.87])).tolist()
    [0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9]
    >>> round_breaks(np.array([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 990])).tolist()
    [1.0, 3.0, 5.0, 7.0, 9.0, 11.0, 1000.0]
    """
    low, high = _span(values)
    equal = _ticks(low, high)
    fullest = np.bincount(np.searchsorted(equal[1:-1], values, side="right")).max()
    sixths = np.unique(np.quantile(values.clip(low, high), _QUANTILES))
    gaps = np.diff(sixths)
    if fullest <= _FULLEST_STEP * len(values) or len(values) < 10 or len(sixths) < 5:
        return equal
    if gaps.min() < 1e-9 * np.abs(sixths).max():
        return equal
    nearest = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    grain = 10.0 ** np.floor(np.log10(nearest))
    counts = tidied(sixths / grain)
    counts = np.concatenate([np.floor(counts[:1]), counts[1:-1].round(), np.ceil(counts[-1:])])
    return np.unique(tidied(counts * grain))


def around_zero(values: Floats) -> Floats:
    """An odd number of equal steps, so that no change has a neutral colour of its own.

    >>> around_zero(np.array([-0.1, 0.5])).tolist()
    [-0.5, -0.3, -0.1, 0.1, 0.3, 0.5]
    """
    reach = np.abs(_span(values)).max()
    reach = reach if reach > 1e-12 else 0.1  # Rounding noise is no change.
    half = _ticks(0, reach)[1]
    ends = np.arange(1, max(3, math.ceil(reach / half - 1e-9)) + 2, 2) * half
    return tidied(np.concatenate([-ends[::-1], ends]))


def are_even(breaks: Floats) -> bool:
    steps = np.diff(breaks)
    return bool(np.ptp(steps) < 0.01 * steps.min())


def break_labels(breaks: Floats, values: Floats) -> tuple[str, ...]:
    """An end that some values pass has no label."""
    slack = np.diff(breaks).min() * 1e-3
    exact = (d for d in range(10) if np.abs(breaks.round(d) - breaks).max() < slack)
    decimals = next(exact, None)
    is_plain = decimals is not None and np.abs(breaks).max() < 1e15 and are_even(breaks)
    labels = list(written(breaks, decimals=decimals if is_plain else None))
    if values.min() < breaks[0] - slack:
        labels[0] = ""
    if values.max() > breaks[-1] + slack:
        labels[-1] = ""
    return tuple(labels)


def written(values: Floats, *, decimals: int | None = None) -> tuple[str, ...]:
    """Four digits need no comma, and may be a year. Without `decimals`, each has its own.

    >>> written(np.array([-1.0, 2020]), decimals=0), written(np.array([5e3, 1e4]), decimals=0)
    (('−1', '2020'), ('5,000', '10,000'))
    >>> written(np.array([0.00005, 0.012, 3e-12]))
    ('0.00005', '0.012', '3e−12')
    """
    comma = "," if np.abs(values).max(initial=0) >= 10_000 else ""

    def text(value: float) -> str:
        if decimals is None and 1e-7 <= abs(value) < 1e-4:
            return np.format_float_positional(value, precision=12, fractional=False)
        return f"{value:z{comma}{'.12g' if decimals is None else f'.{decimals}f'}}"

    return tuple(text(value).replace("-", "−") for value in values)


def tidied(values: Floats, *, digits: int = 13) -> Floats:
    """0.1 + 0.2 must be the 0.3 of its label, or a value of 0.3 would fall in the step below."""
    return np.array([float(f"{value:.{digits}g}") for value in values])


def _span(values: Floats) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    if len(values) > _MOST_VALUES_IN_FULL:
        inner = np.quantile(values, [0.01, 0.99])
        if np.ptp(inner) > 1e-9 * max(abs(low), abs(high)):
            return float(inner[0]), float(inner[1])
    return low, high


def _ticks(low: float, high: float) -> Floats:
    scale = 10.0 ** math.floor(math.log10(high - low))  # The locator gives up on tiny numbers.
    locator = MaxNLocator(_MOST_STEPS, steps=[1, 2, 2.5, 5, 10])
    ticks = np.asarray(locator.tick_values(low / scale, high / scale))
    return tidied(ticks.round(9) * scale)
