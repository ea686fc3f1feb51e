"""Natural breaks (Fisher–Jenks): the classes with the least sum of squares around their means."""

import numpy as np

from ecohealth.arrays import Floats, Ints
from ecohealth.compiled import inner, kernel


def natural_breaks(values: Floats, classes: int) -> Floats:
    """The breaks between the classes, in rising order. Each is midway between two classes.

    Missing values are ignored. Equal values share a class, so few distinct values give few breaks.
    `np.searchsorted(breaks, values)` gives each value's class, counted from 0.

    >>> natural_breaks(np.array([1.0, 2, 10, 11, 30]), 3).tolist()
    [6.0, 20.5]
    >>> natural_breaks(np.array([4.0, 4, np.nan]), 3).tolist()
    []
    """
    values = np.asarray(values, dtype=np.float64)
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    starts: Ints = np.arange(1, len(distinct))
    if len(distinct) > classes:
        starts = _class_starts(distinct, counts, classes)
    below, above = distinct[starts - 1], distinct[starts]
    return np.minimum((below + above) / 2, np.nextafter(above, below))


def _class_starts(distinct: Floats, counts: Ints, classes: int) -> Ints:
    # Without centring, the running sums would lose small differences between large values.
    centred = (distinct - distinct[len(distinct) // 2]) / np.ptp(distinct)
    running = np.zeros((len(distinct) + 1, 2))
    running[1:] = np.cumsum(np.column_stack([counts, counts * centred]), axis=0)
    gains = np.append(-np.inf, running[1:, 1] ** 2 / running[1:, 0])
    starts = np.zeros((classes, len(running)), np.int32)
    for before in range(1, classes):
        gains = _add_class(running, gains, before, starts[before])
    ends = [len(distinct)]
    for before in range(classes - 1, 0, -1):
        ends.insert(0, starts[before, ends[0]])
    return np.array(ends[:-1], int)


@inner
def _gain(running: Floats, start: int, stop: int) -> float:
    """Count × mean² of a class. The largest total gives the least sum of squares."""
    total = running[stop, 1] - running[start, 1]
    return total * total / (running[stop, 0] - running[start, 0])


@inner
def _best_start(running: Floats, earlier: Floats, stop: int, first: int, last: int) -> int:
    best, most = first, -np.inf
    for start in range(first, min(last, stop - 1) + 1):
        gain = earlier[start] + _gain(running, start, stop)
        if gain > most:
            best, most = start, gain
    return best


@kernel
def _add_class(running: Floats, earlier: Floats, classes_before: int, starts: Ints) -> Floats:
    """The best gain of each prefix with one more class. Store that class's start in `starts`.

    The best start never moves left as the prefix grows, so bisection takes n log n steps.
    """
    size = len(running) - 1
    gains = np.full(size + 1, -np.inf)
    pending = [(classes_before + 1, size, classes_before, size - 1)]
    while pending:
        low, high, first, last = pending.pop()
        stop = (low + high) // 2
        start = _best_start(running, earlier, stop, first, last)
        starts[stop] = start
        gains[stop] = earlier[start] + _gain(running, start, stop)
        if low < stop:
            pending.append((low, stop - 1, first, start))
        if stop < high:
            pending.append((stop + 1, high, start, last))
    return gains
