"""Permutation tests that count ties in both tails.

esda's tests are not used. They are slower, and on tied grades they find clusters that are not
there. `benchmarks/spatial.py` shows both.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from ecohealth.arrays import Floats, Ints
from ecohealth.errors import InputError
from ecohealth.progress import track
from ecohealth.workers import Workers

# Statistics of standardised values that differ by less than this are tied.
TIE = 1e-9
# The number of permutations that one pass over the units computes, side by side.
LANES = 128
ROUNDS_PER_TASK = 2
MOST_UNITS_FOR_OWN_ROWS = 4096
TABLE_CELLS = 2_000_000

# The arguments are a pool of values and, for each unit, the place in the pool where its LANES
# values begin. The result has one number for each lane.
Statistic = Callable[[Floats, Ints], Floats]


def check_draws(draws: int, seed: int) -> None:
    if not 19 <= draws <= 10_000_000:
        raise InputError(f"draws is {draws:,}. Give a number from 19 to 10,000,000, such as 9,999.")
    if seed < 0:
        raise InputError(f"The random seed is {seed}. Give 0 or more.")


def shuffled_statistics(
    statistic: Statistic, values: Floats, *, seed: int, draws: int, workers: Workers | None = None
) -> Floats:
    """A statistic of all the values, for each of `draws` random permutations.

    In each round, every unit gets a row of LANES values, and each lane (column) is one random
    permutation. So one pass over the units computes LANES draws, with vector instructions.
    """
    pool, places = _shuffled_rows(np.sort(values), np.random.default_rng([seed, 0]))
    seeds = [(seed, 1 + task) for task in range(-(-draws // (LANES * ROUNDS_PER_TASK)))]
    results = (workers.map if workers else map)(partial(_rounds, statistic, pool, places), seeds)
    return np.concatenate(list(track(results, "Permutation test", len(seeds))))[:draws]


def _shuffled_rows(values: Floats, generator: np.random.Generator) -> tuple[Floats, Ints]:
    """A pool of shuffled values, and the place where each unit's row begins in it.

    With many units, separate rows would not fit in the processor's cache. The rows are then
    overlapping windows on one permutation, and two lanes correlate by about 1 / units.
    """
    count = len(values)
    if count > MOST_UNITS_FOR_OWN_ROWS:
        return np.resize(generator.permutation(values), count + LANES), np.arange(count)
    rows = generator.permuted(np.tile(values[:, None], LANES), axis=0)
    return rows.ravel(), LANES * np.arange(count)


def _rounds(statistic: Statistic, pool: Floats, places: Ints, seed: tuple[int, int]) -> Floats:
    generator = np.random.default_rng(seed)
    return np.concatenate(
        [statistic(pool, generator.permutation(places)) for _ in range(ROUNDS_PER_TASK)]
    )


def local_tails(
    values: Floats, links: sparse.csr_array, *, seed: int, draws: int
) -> tuple[Ints, Ints]:
    """For each unit, how often the sum of random other units is ≤ and ≥ that of its neighbours.

    All units share one table of draws, and each draw is a random sequence of different units. A
    unit with k neighbours uses the first k. So all such units can search one sorted list of sums.
    """
    generator = np.random.default_rng(seed)
    sizes = np.diff(links.indptr)
    sums = links @ values
    by_size = np.split(np.lexsort((sums, sizes)), np.cumsum(np.unique_counts(sizes).counts)[:-1])
    by_value = np.lexsort((sums, values))
    as_low, as_high = np.zeros((2, len(values)), int)
    width = sizes.max() + 1
    batch = max(1, TABLE_CELLS // width)
    for start in range(0, draws, batch):
        rows = min(batch, draws - start)
        table = by_value[[generator.choice(len(values), width, replace=False) for _ in range(rows)]]
        running = np.cumsum(values[table], axis=1)
        for units in by_size:
            drawn = np.sort(running[:, sizes[units[0]] - 1])
            as_low[units] += np.searchsorted(drawn, sums[units] + TIE, side="right")
            as_high[units] += rows - np.searchsorted(drawn, sums[units] - TIE, side="left")
        # Where a unit drew itself, correct its counts: use the next unit of the sequence instead.
        row, place = np.nonzero(np.arange(width) < sizes[table])
        own = table[row, place]
        with_self = running[row, sizes[own] - 1]
        without = running[row, sizes[own]] - values[own]
        top, bottom = sums[own] + TIE, sums[own] - TIE
        np.add.at(as_low, own, (without <= top).astype(int) - (with_self <= top))
        np.add.at(as_high, own, (without >= bottom).astype(int) - (with_self >= bottom))
    return as_low, as_high
