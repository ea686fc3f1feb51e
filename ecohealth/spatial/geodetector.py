"""GeoDetector (Wang and others 2010): the share of the variance that a factor explains."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats, Ints
from ecohealth.compiled import kernel
from ecohealth.errors import InputError, listing
from ecohealth.spatial.jenks import natural_breaks
from ecohealth.spatial.moran import is_constant
from ecohealth.spatial.permutation import LANES, TIE, check_draws, shuffled_statistics
from ecohealth.vocabulary.text import Text
from ecohealth.workers import Workers

MISSING = -1
# With fewer units per stratum, q is large by chance.
FEWEST_PER_STRATUM = 3

NO_Q = Text(
    "GeoDetector cannot compute q for {factors}. "
    "Too few units have a value of the factor, or they all have the same score.",
    "地理探测器无法计算 {factors} 的 q 值：具有该因子的单元过少，或其得分完全相同。",
)
THIN = Text(
    "Some of GeoDetector's strata have very few units, so q may be large by chance. Check p too.",
    "地理探测器的部分分层所含单元很少，q 值会因偶然而偏高，请以 p 值为准。",
)


@dataclass(frozen=True)
class Detection:
    drivers: pd.DataFrame
    """factor, strata, n, q, p"""
    interactions: pd.DataFrame
    """factor_a, factor_b, q, p, effect"""
    notices: tuple[Text, ...]


def detect(
    values: Floats,
    factors: pd.DataFrame,
    *,
    seed: int = 0,
    classes: int = 5,
    draws: int = 999,
    workers: Workers | None = None,
) -> Detection:
    """Test each factor and each pair of factors. A test leaves out units with a missing value.

    A numeric factor is cut into `classes` strata at natural breaks. In a factor of text or
    categories, each different value is one stratum.

    >>> soil = pd.DataFrame({"soil": ["sand", "sand", "loam", "loam"]})
    >>> detect(np.array([1, 3, 5, 7]), soil).drivers["q"].round(9).tolist()
    [0.8]
    """
    values = np.asarray(values, float)
    check_draws(draws, seed)
    if classes < 2:
        raise InputError(f"classes is {classes}. Give 2 or more, the number of strata of a factor.")
    if len(values) != len(factors):
        raise InputError(
            f"There are {len(values):,} values for {len(factors):,} rows of factors. "
            "Give one value for each row."
        )
    strata = {
        name: stratify(column.where(np.isfinite(values)), classes=classes)
        for name, column in factors.items()
    }
    test = partial(_test, values, seed=seed, draws=draws, workers=workers)
    rows = [{"factor": name} | test(codes) for name, codes in strata.items()]
    drivers = pd.DataFrame(rows, columns=["factor", "strata", "n", "q", "p"])
    rows = [
        {"factor_a": a, "factor_b": b, "effect": _effect(values, strata[a], strata[b])}
        | test(_cross(strata[a], strata[b]))
        for a, b in combinations(strata, 2)
    ]
    pairs = pd.DataFrame(rows, columns=["factor_a", "factor_b", "q", "p", "effect", "strata", "n"])
    notices = []
    if undefined := drivers["factor"][drivers["q"].isna()].tolist():
        notices.append(NO_Q.format(factors=listing(undefined)))
    if any((t["n"] < FEWEST_PER_STRATUM * t["strata"]).any() for t in (drivers, pairs)):
        notices.append(THIN)
    return Detection(drivers, pairs.drop(columns=["strata", "n"]), tuple(notices))


def stratify(factor: pd.Series, *, classes: int = 5) -> Ints:
    """Each unit's stratum, or −1 where the factor is missing.

    >>> stratify(pd.Series([1, 2, 50, 51, None]), classes=2).tolist()
    [0, 0, 1, 1, -1]
    """
    if not pd.api.types.is_numeric_dtype(factor):
        return pd.factorize(factor)[0]
    numbers = factor.to_numpy(float, na_value=np.nan)
    known = np.isfinite(numbers)
    distinct = np.unique(numbers[known])
    breaks = natural_breaks(numbers[known], classes) if len(distinct) > classes else distinct
    return np.where(known, np.searchsorted(breaks, numbers), MISSING)


def _cross(a: Ints, b: Ints) -> Ints:
    return np.where((a == MISSING) | (b == MISSING), MISSING, a * (b.max(initial=0) + 1) + b)


def _q(values: Floats, strata: Ints) -> float:
    """The share of the variance that is between strata. It equals 1 − Σ Nₕ σₕ² / (N σ²)."""
    if len(values) < 2 or is_constant(values):
        return np.nan
    means = pd.Series(values).groupby(strata).transform("mean").to_numpy()
    return min(1.0, float(np.var(means) / np.var(values)))


def _test(
    values: Floats, strata: Ints, *, seed: int, draws: int, workers: Workers | None
) -> dict[str, object]:
    values = values[strata != MISSING]
    _, codes, sizes = np.unique(strata[strata != MISSING], return_inverse=True, return_counts=True)
    q, p = _q(values, codes), np.nan
    if not np.isnan(q):
        standardised = (values - values.mean()) / values.std()
        statistic = partial(_q_by_lane, codes, sizes)
        null = shuffled_statistics(statistic, standardised, seed=seed, draws=draws, workers=workers)
        p = (np.sum(null >= q - TIE) + 1) / (draws + 1)
    return {"strata": len(sizes), "n": len(values), "q": q, "p": p}


@kernel
def _q_by_lane(codes: Ints, sizes: Ints, pool: Floats, places: Ints) -> Floats:
    sums = np.zeros((len(sizes), LANES))
    for unit in range(len(places)):
        total, drawn = sums[codes[unit]], pool[places[unit] :]
        for lane in range(LANES):
            total[lane] += drawn[lane]
    q = np.zeros(LANES)
    for stratum in range(len(sizes)):
        for lane in range(LANES):
            q[lane] += sums[stratum, lane] ** 2 / (sizes[stratum] * len(places))
    return q


def _effect(values: Floats, a: Ints, b: Ints) -> str | None:
    """The kind of interaction. All three q use the same units: those that have both factors."""
    crossed = _cross(a, b)
    known = crossed != MISSING
    q_a, q_b, q = (_q(values[known], strata[known]) for strata in (a, b, crossed))
    if np.isnan(q):
        return None
    if q <= max(q_a, q_b) + TIE:
        return "no gain"
    if abs(q - q_a - q_b) <= TIE:
        return "independent"
    return "nonlinear enhancement" if q > q_a + q_b else "bivariate enhancement"
