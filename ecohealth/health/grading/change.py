"""The change between two periods, and the trend over many. Missing data never count as change."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap
from statistics import NormalDist

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools, Floats
from ecohealth.health.grading.grades import Grades
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.grading.procedures import rounded
from ecohealth.health.grading.standard import fill_gaps, index_of, positions_of
from ecohealth.model.land import SHARES
from ecohealth.model.period import Comparison, Period, Rows

# Columns of the earlier and the later period, by id, measured on the cells that are valid in both.
Shared = Mapping[Comparison, tuple[pd.DataFrame, pd.DataFrame]]
# A smaller change of a position is only rounding error, from sums taken in a different order.
NOISE = 1e-9
LEAST_YEARS = 4
Z_95 = NormalDist().inv_cdf(0.975)
PAIRS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Change:
    """A row for each unit that is graded in both periods, by id."""

    units: pd.DataFrame
    """grade_from, grade_to, index_from, index_to, partial, and each `share_<class>_change`.

    The indices rest on what both periods have. The grades are missing where a gap may explain them.
    """
    moves: pd.DataFrame
    """The change of each indicator's position. NaN where either period lacks it."""
    weights: Floats

    @cached_property
    def parts(self) -> pd.DataFrame:
        """The change of index, split among the indicators that both periods have."""
        return (self.moves * self.weights).div(self.moves.notna() @ self.weights, axis="index")

    @property
    def index_change(self) -> pd.Series:
        return self.parts.sum(axis="columns")

    @property
    def grade_change(self) -> pd.Series:
        return (self.units["grade_to"] - self.units["grade_from"]).astype(float)


Changes = Mapping[Comparison, Change]


def compared_years(present: Bools) -> list[tuple[int, int]]:
    """Pair the rows of each unit's consecutive years, and of the first and the last year.

    `present` has a row for each year and a column for each unit.

    >>> compared_years(np.array([[True, True], [True, False], [True, True], [True, True]]))
    [(0, 1), (0, 2), (1, 2), (2, 3), (0, 3)]
    """
    patterns = present.T[~pd.DataFrame(present.T).duplicated()]
    steps = {step for years in patterns for step in pairwise(np.flatnonzero(years).tolist())}
    years = np.flatnonzero(present.any(axis=1)).tolist()
    whole = [(years[0], years[-1])] if len(years) > 1 else []
    return list(dict.fromkeys([*sorted(steps), *whole]))


def graded_years(table: pd.DataFrame, periods: Rows, grades: Grades) -> pd.DataFrame:
    """Whether each unit has a grade: a row for each real period, and a column for each id."""
    years = {period: rows for period, rows in periods.items() if period.is_real}
    (units, ids), has_grade = table["id"].factorize(), grades.frame["grade"].notna().to_numpy()
    graded = np.zeros((len(years), len(ids)), bool)
    for own, rows in zip(graded, years.values(), strict=True):
        own[units[rows]] = has_grade[rows]
    return pd.DataFrame(graded, index=list(years), columns=ids)


def compare_periods(
    table: pd.DataFrame,
    periods: Rows,
    grades: Grades,
    model: HealthModel,
    shared: Shared,
    *,
    scaled: bool = False,
) -> Changes:
    """The real years are compared as `compared_years` says, and each plan with its own year.

    A comparison in which no unit has a grade at both ends is left out.
    """
    if len(periods) < 2:
        return {}
    graded = graded_years(table, periods, grades)
    pairs = [Comparison(*graded.index[[*pair]]) for pair in compared_years(graded.to_numpy())]
    pairs += [Comparison(Period(plan.year), plan) for plan in periods if not plan.is_real]
    rows = table.assign(grade=grades.frame["grade"]).set_index("id")
    by_period = {period: rows.iloc[own].dropna(subset="grade") for period, own in periods.items()}
    changes = {}
    for pair in pairs:
        before, after = (by_period[period] for period in pair)
        ids = before.index[before.index.isin(after.index)]
        change = _compare([before.loc[ids], after.loc[ids]], shared.get(pair), model, scaled)
        if len(change.units):
            changes[pair] = change
    return changes


def year_to_year(graded: pd.DataFrame, changes: Changes) -> Changes:
    """The changes between real years that follow each other. A year with no grade is skipped."""
    steps = starmap(Comparison, pairwise(graded.index[graded.any(axis="columns")]))
    return {step: changes[step] for step in steps if step in changes}


def is_real(shown: np.ndarray, on_shared: np.ndarray) -> Bools:
    """Whether the data of both periods confirm that a unit changed its class, or kept it.

    Each array has a row for the earlier year and one for the later.

    >>> is_real(np.array([[3, 3, 3], [2, 2, 3]]), np.array([[3, 2, 2], [2, 2, 2]])).tolist()
    [True, False, True]
    """
    stays = (shown[0] == shown[1]) & (on_shared[0] == on_shared[1])
    return stays | (shown == on_shared).all(axis=0)


def _compare(
    ends: list[pd.DataFrame],
    shared: tuple[pd.DataFrame, pd.DataFrame] | None,
    model: HealthModel,
    scaled: bool,
) -> Change:
    weights, ids = np.array(model.weights), ends[0].index

    def placed(rows: list[pd.DataFrame]) -> Floats:
        return np.array([positions_of(model.read(r), model.scales, scaled=scaled) for r in rows])

    positions = placed(ends)
    gaps = np.isnan(positions[:, :, weights > 0])
    if shared:
        ends = [_remeasured(end, values) for end, values in zip(ends, shared, strict=True)]
        positions = placed(ends)
    missing = np.isnan(positions[0] + positions[1])
    positions[:, missing] = np.nan
    moves = positions[1] - positions[0]
    moves[abs(moves) < NOISE] = 0

    shown = np.array([end["grade"].to_numpy(int) for end in ends])
    on_shared = np.array([rounded(model.scores(fill_gaps(end, weights))) for end in positions])
    counts = (gaps[0] == gaps[1]).all(axis=1) & is_real(shown, on_shared)
    columns = {
        "grade_from": ends[0]["grade"].where(counts),
        "grade_to": ends[1]["grade"].where(counts),
        "index_from": index_of(positions[0], weights),
        "index_to": index_of(positions[1], weights),
        "partial": missing[:, weights > 0].any(axis=1),
    }
    columns |= {f"{s}_change": ends[1][s] - ends[0][s] for s in SHARES if s in ends[0]}
    compared = (~missing[:, weights > 0]).any(axis=1)
    return Change(
        pd.DataFrame(columns, index=ids)[compared],
        pd.DataFrame(moves, index=ids, columns=model.names)[compared],
        weights,
    )


def _remeasured(rows: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """A value that is missing because of low coverage stays missing."""
    values = values.loc[rows.index, values.columns.intersection(rows.columns)]
    return rows.assign(**values.where(rows[values.columns].notna()))


def comparable_indices(graded: pd.DataFrame, changes: Changes) -> pd.DataFrame:
    """Each unit's index minus its first index, from the indicators that it has in all its years.

    The changes from each year to the next are added up, so a cloud over part of a unit changes
    nothing. `graded` and the result have a row for each year and a column for each id.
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
    # The variance of Kendall's S, corrected for ties.
    equals = (values[:, :, None] == values[:, None, :]).sum(axis=2)
    tied = np.sum((equals - 1) * (2 * equals + 5), axis=1, where=known)
    reach = Z_95 * np.sqrt((count * (count - 1) * (2 * count + 5) - tied) / 18)

    def at(places: np.ndarray) -> Floats:
        return slopes[np.arange(len(slopes)), np.clip(places, 0, pairs - 1).astype(int)]

    median = (at((pairs - 1) // 2) + at(pairs // 2)) / 2
    lowest = np.round((pairs - reach) / 2) - 1
    interval = np.array([at(lowest), at(np.round((pairs + reach) / 2))])
    # Four random values all rise or all fall in 1 case of 12, so no interval reaches 95%.
    interval[:, (count <= LEAST_YEARS) | (lowest < 0)] = np.nan
    return np.column_stack([median, *interval])
