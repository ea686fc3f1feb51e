"""Global and local Moran's I, and LISA clusters (Anselin 1995).

esda computes local I on a libpysal graph, and global I is their scaled sum. The z score is written
out here, because `esda.Moran` would double the time or worse: see `benchmarks/spatial.py`.
"""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from ecohealth.arrays import Bools, Floats, Ints
from ecohealth.compiled import kernel
from ecohealth.errors import InputError
from ecohealth.spatial.neighbours import Neighbours
from ecohealth.spatial.permutation import LANES, TIE, check_draws, local_tails, shuffled_statistics
from ecohealth.vocabulary.text import Text
from ecohealth.workers import Workers

if TYPE_CHECKING:
    from libpysal.graph import Graph

LEVEL = 0.05
# With more units than this, many have a small lisa_p by chance, so lisa_q is used instead.
MOST_UNITS_FOR_P = 200
FEWEST_UNITS = 4

TOO_FEW = Text(
    "Moran's I needs at least {least} units with a value and a neighbour, and there are {n}.",
    "计算莫兰指数至少需要 {least} 个既有数值又有邻居的单元，现只有 {n} 个。",
)
CONSTANT = Text(
    "All units have the same value, so there is no Moran's I and no cluster.",
    "所有单元的数值相同，因此无法计算莫兰指数，也不存在集聚区。",
)
ISLANDS = Text(
    "The spatial statistics leave out units that have no neighbour with a value ({n:,} in all).",
    "有 {n:,} 个单元没有带数值的邻居，未参与空间统计。",
)
ALL_LINKED = Text(
    "Every unit is a neighbour of every other, so Moran's I has no meaning. "
    "Use a smaller k or distance_m.",
    "所有单元互为邻居，莫兰指数没有意义。请减小 k 或 distance_m。",
)


@dataclass(frozen=True)
class Autocorrelation:
    n: int
    """The number of units that have a value and a neighbour."""
    local: pd.DataFrame
    """The columns lisa_i, lisa_p, lisa_q, quadrant and cluster, with one row for each unit."""
    scatter: pd.DataFrame
    """Each unit's `standardised` value and its neighbours' mean (`lag`). NaN if it is left out."""
    notices: tuple[Text, ...]
    moran_i: float = np.nan
    z: float = np.nan
    """The z score of I under randomisation."""
    p: float = np.nan


def autocorrelation(
    values: Floats,
    neighbours: Neighbours,
    *,
    seed: int = 0,
    draws: int = 9999,
    tails: int = 2,
    workers: Workers | None = None,
) -> Autocorrelation:
    """Moran's I on row-standardised weights, with permutation tests. NaN is a missing value.

    >>> import geopandas, shapely
    >>> from ecohealth.spatial.neighbours import find_neighbours
    >>> row = geopandas.GeoSeries([shapely.box(x, 0, x + 1, 1) for x in range(4)])
    >>> result = autocorrelation(np.array([0, 0, 2, 2]), find_neighbours(row))
    >>> result.moran_i, result.local["lisa_i"].tolist()
    (0.5, [0.75, 0.0, 0.0, 0.75])
    """
    values = np.asarray(values, float)
    check_draws(draws, seed)
    if tails not in (1, 2):
        raise InputError(f"tails is {tails}. Give 2 for a two-sided p, or 1 for a one-sided p.")
    if values.shape != neighbours.links.shape[:1]:
        raise InputError(
            f"There are {values.size:,} values for {neighbours.links.shape[0]:,} units. "
            "Give one value for each unit."
        )
    has_value = np.isfinite(values)
    used = _linked(has_value, neighbours.links)
    n = int(used.sum())
    notices = neighbours.notices
    if islands := int(has_value.sum()) - n:
        notices += (ISLANDS.format(n=islands),)
    if n < FEWEST_UNITS or is_constant(values[used]):
        reason = TOO_FEW.format(least=FEWEST_UNITS, n=n) if n < FEWEST_UNITS else CONSTANT
        local, scatter = _tables(np.full((5, n), np.nan), has_value, used)
        return Autocorrelation(n, local, scatter, (*notices, reason))

    from scipy.stats import false_discovery_control

    links = neighbours.links if used.all() else neighbours.links[used][:, used]
    lisa_i, standardised, weights = _local_moran(values[used], links)
    moran_i = float(lisa_i.sum() / (n - 1))
    both_ways = weights + weights.T
    z = _z_score(moran_i, standardised, both_ways)
    if links.nnz == n * (n - 1):
        z, notices = np.nan, (*notices, ALL_LINKED)
    once = sparse.triu(both_ways, format="csr")
    by_lane = partial(_moran_by_lane, once.indptr.astype(int), once.indices.astype(int), once.data)
    null = shuffled_statistics(by_lane, standardised, seed=seed, draws=draws, workers=workers)
    as_low, as_high = np.count_nonzero([null <= moran_i + TIE, null >= moran_i - TIE], axis=1)
    p = _p_value(as_low, as_high, draws=draws, tails=tails)
    as_low, as_high = local_tails(standardised, links, seed=seed, draws=draws)
    lisa_p = _p_value(as_low, as_high, draws=draws, tails=tails)
    # If a unit's value equals the mean, its local I is 0 in every draw.
    lisa_p[np.abs(standardised) <= TIE] = 1
    lisa_q = false_discovery_control(lisa_p)
    columns = np.array([lisa_i, lisa_p, lisa_q, standardised, weights @ standardised])
    return Autocorrelation(n, *_tables(columns, has_value, used), notices, moran_i, z, float(p))


def is_constant(values: Floats) -> bool:
    """Whether the values are equal, apart from rounding errors."""
    return bool(np.ptp(values) <= 1e-12 * np.abs(values).max())


def _linked(used: Bools, links: sparse.csr_array) -> Bools:
    """The used units that have a used neighbour.

    Under the rule `nearest`, links go one way. So leaving out one unit can isolate another.
    """
    while (isolated := used & (links @ used.astype(int) == 0)).any():
        used = used & ~isolated
    return used


def standardised_graph(links: sparse.csr_array) -> "Graph":
    """The links as a libpysal graph with row-standardised weights. Every row must have a link."""
    from libpysal.graph import Graph

    # Graph.from_sparse would sort the links again, which takes as long as the whole test.
    counts, units = np.diff(links.indptr), range(links.shape[0])
    codes = [np.arange(len(units)).repeat(counts), links.indices]
    pairs = pd.MultiIndex([units, units], codes, names=["focal", "neighbor"])  # type: ignore[list-item, arg-type]
    weights = pd.Series((1 / counts).repeat(counts), pairs, name="weight")
    return Graph(weights, transformation="R", is_sorted=True)


def _local_moran(
    values: Floats, links: sparse.csr_array
) -> tuple[Floats, Floats, sparse.csr_array]:
    """Local I, the standardised values and the row-standardised weights."""
    with warnings.catch_warnings(action="ignore"):  # esda changes the warning filters.
        import esda

        local = esda.Moran_Local(values, standardised_graph(links), permutations=0)
    return local.Is + 0.0, local.z, local.w.sparse  # Adding 0.0 turns −0.0 into 0.0.


def _z_score(moran_i: float, standardised: Floats, both_ways: sparse.csr_array) -> float:
    """The z score under randomisation, as `esda.Moran.z_rand`. The weights sum to n."""
    n = len(standardised)
    s1, s2 = np.sum(both_ways.data**2) / 2, np.sum(both_ways.sum(axis=1) ** 2)
    kurtosis = np.mean(np.square(standardised**2))
    a = n * ((n**2 - 3 * n + 3) * s1 - n * s2 + 3 * n**2)
    b = kurtosis * ((n**2 - n) * s1 - 2 * n * s2 + 6 * n**2)
    mean = -1 / (n - 1)
    variance = (a - b) / ((n - 1) * (n - 2) * (n - 3) * float(n**2)) - mean**2
    return float((moran_i - mean) / np.sqrt(variance)) if variance > 0 else np.nan


@kernel
def _moran_by_lane(
    starts: Ints, others: Ints, weights: Floats, pool: Floats, places: Ints
) -> Floats:
    """Global I in each lane. Each pair of units is listed once, with the sum of its weights."""
    totals = np.zeros(LANES)
    for unit in range(len(places)):
        own = pool[places[unit] :]
        for link in range(starts[unit], starts[unit + 1]):
            other, weight = pool[places[others[link]] :], weights[link]
            for lane in range(LANES):
                totals[lane] += weight * own[lane] * other[lane]
    return totals / len(places)


def _p_value(as_low: Ints, as_high: Ints, *, draws: int, tails: int) -> Floats:
    """The p value, from the numbers of draws that are ≤ and ≥ the observed statistic.

    >>> float(_p_value(np.array(999), np.array(4), draws=999, tails=2))
    0.01
    """
    return np.minimum(1, tails * (np.minimum(as_low, as_high) + 1) / (draws + 1))


def _tables(columns: Floats, has_value: Bools, used: Bools) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Make the tables, with a row for every unit, and name the quadrants and clusters."""
    full = np.full((len(columns), len(used)), np.nan)
    full[:, used] = columns
    lisa_i, lisa_p, lisa_q, standardised, lag = full
    names = np.array([None, "low-low", "low-high", "high-low", "high-high"], object)
    placed = (np.abs(standardised) > TIE) & (np.abs(lag) > TIE)
    quadrant = names[placed * (1 + 2 * (standardised > 0) + (lag > 0))]
    significant = (lisa_q if used.sum() > MOST_UNITS_FOR_P else lisa_p) <= LEVEL
    cluster = quadrant.copy()
    cluster[~(significant & placed)] = "not significant"
    cluster[~used] = "no neighbours"
    cluster[~has_value] = "no data"
    local = pd.DataFrame({"lisa_i": lisa_i, "lisa_p": lisa_p, "lisa_q": lisa_q})
    scatter = pd.DataFrame({"standardised": standardised, "lag": lag})
    return local.assign(quadrant=quadrant, cluster=cluster), scatter
