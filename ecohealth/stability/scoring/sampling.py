"""Bootstrap moments of each group, and Monte Carlo samples that have those moments."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats
from ecohealth.stability.scoring.indicators import SurveyIndicator, scorable

RESAMPLES = 1000
SAMPLES = 400
DISTRIBUTIONS = ("uniform", "normal")
BATCH_CELLS = 1_000_000


def observed_moments(values: Floats) -> tuple[float, float]:
    """Return the mean and SD without NaN. The order of the values does not change a digit.

    >>> observed_moments(np.array([3, np.nan, 1, 2]))
    (2.0, 1.0)
    """
    known = _known(values)
    mean = float(known.mean()) if len(known) else np.nan
    return mean, float(known.std(ddof=1)) if len(known) > 1 else np.nan


def bootstrap(
    groups: Mapping[str, Floats], names: Sequence[str], generator: np.random.Generator
) -> pd.DataFrame:
    """Return the table `moments`. Each group's values have a column for each indicator."""
    rows = [
        (group, name, len(known), *observed_moments(known), *_resample(known, generator))
        for group, values in groups.items()
        for name, known in zip(names, map(_known, values.T), strict=True)
    ]
    columns = ["group", "indicator", "n", "mean", "sd", "bootstrap_mean", "bootstrap_sd"]
    return pd.DataFrame(rows, columns=columns)


def _known(values: Floats) -> Floats:
    return np.sort(values[~np.isnan(values)])


def _resample(known: Floats, generator: np.random.Generator) -> tuple[float, float]:
    if len(known) < 2:
        return observed_moments(known)
    batch = max(1, BATCH_CELLS // len(known))
    totals = np.zeros(2)
    for done in range(0, RESAMPLES, batch):
        drawn = generator.choice(known, (min(batch, RESAMPLES - done), len(known)))
        totals += drawn.mean(axis=1).sum(), drawn.std(axis=1, ddof=1).sum()
    return totals[0] / RESAMPLES, totals[1] / RESAMPLES


def draw_samples(
    moments: pd.DataFrame,
    indicators: Sequence[SurveyIndicator],
    distribution: str,
    generator: np.random.Generator,
) -> tuple[np.ndarray, Floats]:
    """Return each sample's group and values. The groups alternate, so every part has them all.

    A group with one value of an indicator repeats it, and one with none leaves it missing.
    """
    shape = -1, len(indicators)
    means = moments["bootstrap_mean"].to_numpy().reshape(shape)
    sds = moments["bootstrap_sd"].fillna(0).to_numpy().reshape(shape)
    turns = np.resize(np.flatnonzero(scorable(means)), SAMPLES)
    size = SAMPLES, len(indicators)
    if distribution == "uniform":
        deviates = generator.uniform(-np.sqrt(3), np.sqrt(3), size)
    else:
        deviates = generator.standard_normal(size)
    low, high = np.transpose([indicator.bounds for indicator in indicators])
    groups = moments["group"].to_numpy(object)[:: len(indicators)]
    return groups[turns], np.clip(means[turns] + sds[turns] * deviates, low, high)
