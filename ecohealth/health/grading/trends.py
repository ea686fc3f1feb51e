"""Theil–Sen trends of the index, for all units at once."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats
from ecohealth.health.grading.change import Changes
from ecohealth.model.period import Comparison

LEAST_YEARS = 4
Z_95 = NormalDist().inv_cdf(0.975)
PAIRS_AT_ONCE = 2_000_000


def comparable_indices(graded: pd.DataFrame, changes: Changes) -> pd.DataFrame:
    """Each unit's index less its first, from the indicators that it has in all its years.

    The changes from each of its years to the next are added up, so that a cloud over a part of
    it moves nothing. `graded` and the result have a row for each year and a column for each id.
    """
    years, present = graded.index.tolist(), graded.to_numpy()
    weights = next(iter(changes.values())).weights
    positions = np.zeros((*present.shape, len(weights)))
    latest = np.full(present.shape[1], -1)
    for place, year in enumerate(years):
        for earlier in np.unique(latest[present[place] & (latest >= 0)]):
            units = present[place] & (latest == earlier)
            change = changes.get(Comparison(years[earlier], year))
            moves = change.moves.reindex(graded.columns[units]).to_numpy() if change else np.nan
            positions[place, units] = positions[earlier, units] + moves
        latest[present[place]] = place
    own = weights * ~np.isnan(positions).any(axis=0)
    with np.errstate(invalid="ignore"):
        indices = np.einsum("yui,ui->yu", np.nan_to_num(positions), own) / own.sum(axis=1)
    # Rounded, so that a return to an earlier value is a tie.
    indices = np.where(present, indices.round(12), np.nan)
    return pd.DataFrame(indices, [period.year for period in years], graded.columns)


def trends_table(by_year: pd.DataFrame) -> pd.DataFrame:
    """The median slope and Sen's 95% interval, for each unit with an index in four years or more.

    >>> trends_table(pd.DataFrame({"a": [1, 1.5, 2, 2.5, 0.5]}))["slope_per_year"].item()
    0.5
    """
    indices, years, ids = by_year.to_numpy().T, by_year.index, by_year.columns
    counts = np.sum(~np.isnan(indices), axis=1)
    long_enough = counts >= LEAST_YEARS
    indices = indices[long_enough]
    slopes = np.empty((len(indices), 3))
    size = PAIRS_AT_ONCE // (len(years) ** 2 + 1) + 1
    for start in range(0, len(indices), size):
        chunk = slice(start, start + size)
        slopes[chunk] = _theil_sen(years.to_numpy(dtype=float), indices[chunk])
    trends = pd.DataFrame(slopes, columns=["slope_per_year", "slope_low", "slope_high"])
    trends.insert(0, "id", ids[long_enough])
    trends.insert(1, "years", counts[long_enough])
    return trends


def _theil_sen(years: Floats, values: Floats) -> Floats:
    earlier, later = np.triu_indices(len(years), 1)
    slopes = (values[:, later] - values[:, earlier]) / (years[later] - years[earlier])
    slopes.sort(axis=1)  # The slopes of missing years go last.
    known = ~np.isnan(values)
    count = known.sum(axis=1)
    pairs = count * (count - 1) // 2
    # The variance of Kendall's S, less what the tied values take from it.
    equals = (values[:, :, None] == values[:, None, :]).sum(axis=2)
    tied = np.sum((equals - 1) * (2 * equals + 5), axis=1, where=known)
    reach = Z_95 * np.sqrt((count * (count - 1) * (2 * count + 5) - tied) / 18)

    def at(places: np.ndarray) -> Floats:
        return slopes[np.arange(len(slopes)), np.clip(places, 0, pairs - 1).astype(int)]

    median = (at((pairs - 1) // 2) + at(pairs // 2)) / 2
    lowest = np.round((pairs - reach) / 2) - 1
    interval = np.array([at(lowest), at(np.round((pairs + reach) / 2))])
    # Four years of noise all rise, or all fall, one time in twelve: no interval reaches 95%.
    interval[:, (count <= LEAST_YEARS) | (lowest < 0)] = np.nan
    return np.column_stack([median, *interval])
