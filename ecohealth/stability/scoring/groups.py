"""The statistics of a survey's groups: moments, Monte Carlo samples, ranks, tests and letters."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from string import ascii_lowercase

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats, Ints
from ecohealth.stability.scoring.model import SurveyIndicator, scorable

LEVEL = 0.05
FEWEST_TO_TEST = 2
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


def compare_groups(scores: Mapping[str, Floats]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the tables `groups` and `tests`, the most stable group first. NaN is ignored."""
    scores = {group: values[~np.isnan(values)] for group, values in scores.items()}
    groups = pd.DataFrame(
        [(group, len(values), *observed_moments(values)) for group, values in scores.items()],
        columns=["group", "n", "mean", "sd"],
    )
    groups["rank"] = groups["mean"].round(9).rank(method="min").astype("Int64")
    groups = groups.sort_values("rank", kind="stable", ignore_index=True)
    tested = [group for group in groups["group"] if len(scores[group]) >= FEWEST_TO_TEST]
    tests = run_tests({group: scores[group] for group in tested})
    differing = tests.loc[tests["p_holm"] <= LEVEL, ["group_a", "group_b"]]
    marks = letters(tested, list(differing.itertuples(index=False)))
    return groups.assign(letters=[marks.get(group, "") for group in groups["group"]]), tests


def run_tests(scores: Mapping[str, Floats]) -> pd.DataFrame:
    """Test all groups together, in a row with empty names, and then test each pair."""
    pairs = list(combinations(scores, 2))
    rows = [("", "", *kruskal_wallis(list(scores.values())))] if pairs else []
    rows += [(a, b, *kruskal_wallis([scores[a], scores[b]])) for a, b in pairs]
    corrected = [np.nan, *holm(np.array([row[-1] for row in rows[1:]]))]
    return pd.DataFrame(
        [(*row, p_holm) for row, p_holm in zip(rows, corrected, strict=False)],
        columns=["group_a", "group_b", "h", "p", "p_holm"],
    ).astype({"h": float, "p": float, "p_holm": float})


def kruskal_wallis(samples: Sequence[Floats]) -> tuple[float, float]:
    """Return H, corrected for ties, and its p. If all scores are equal, return 0 and 1.

    >>> h, p = kruskal_wallis([np.arange(10), np.arange(10, 20)])
    >>> round(h, 2), round(p, 4)
    (14.29, 0.0002)
    """
    from scipy.stats import kruskal  # Imported here, because the import is slow.

    if np.ptp(np.concatenate(samples)) == 0:
        return 0.0, 1.0
    h, p = kruskal(*samples)
    # Where the mean ranks are equal, rounding can take H below 0, and scipy's p is then NaN.
    return (float(h), float(p)) if h > 1e-9 else (0.0, 1.0)


def holm(p: Floats) -> Floats:
    """Holm's step-down correction.

    >>> holm(np.array([0.04, 0.01, 0.03])).tolist()
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)


def letters(groups: Sequence[str], differing: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Give two groups a common letter if and only if they do not differ. After z comes a1.

    >>> letters(["old", "middle", "young"], [("old", "young")])
    {'old': 'a', 'middle': 'ab', 'young': 'b'}
    """
    apart = {frozenset(pair) for pair in differing}
    sets: list[list[str]] = []
    # Each pair that still lacks a letter gets one, along with every group that can join it.
    for place, first in enumerate(groups):
        for second in [*groups[place + 1 :], first]:
            if {first, second} in apart or any(first in s and second in s for s in sets):
                continue
            members = [first, second]
            for other in groups:
                if not any({other, member} in apart for member in members):
                    members.append(other)
            sets.append(members)
    marks = [f"{ascii_lowercase[n % 26]}{n // 26 or ''}" for n in range(len(sets))]
    return {
        group: "".join(mark for mark, members in zip(marks, sets, strict=True) if group in members)
        for group in groups
    }


def group_rows(groups: np.ndarray, values: Floats, scores: Floats) -> dict[str, Ints]:
    """Return each group's rows, the most stable group first. Names and row order have no effect."""
    members = {group: np.flatnonzero(groups == group) for group in sorted(set(groups))}

    def standing(group: str) -> list[float]:
        rows = members[group]
        moments = [observed_moments(column) for column in (scores[rows], *values[rows].T)]
        return [*np.nan_to_num(np.ravel(moments), nan=np.inf), len(rows)]

    return {group: members[group] for group in sorted(members, key=standing)}
