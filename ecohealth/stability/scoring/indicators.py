"""How an indicator of a quadrat survey is declared."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools, Floats
from ecohealth.errors import InputError, listing
from ecohealth.model.column import Named


@dataclass(frozen=True, kw_only=True)
class SurveyIndicator(Named):
    degraded: float
    """Its value on bare ground. The side of the reference that this lies on is the worse one."""
    two_sided: bool = False
    """Whether passing the reference is a shortfall too."""
    min: float | None = None
    max: float | None = None
    """The values that it can take. Monte Carlo samples are clipped to them."""

    @property
    def bounds(self) -> tuple[float, float]:
        return -np.inf if self.min is None else self.min, np.inf if self.max is None else self.max


def values_of(survey: pd.DataFrame, indicators: Sequence[SurveyIndicator]) -> Floats:
    """A row for each quadrat and a column for each indicator, with NaN for an empty cell."""
    columns = [numbers_in(survey[indicator.name]) for indicator in indicators]
    return np.ascontiguousarray(np.column_stack(columns))


def numbers_in(column: pd.Series) -> Floats:
    """NaN where a cell holds no number."""
    return pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)


BEST, WORST = 1, 5


@dataclass(frozen=True)
class ShortfallScale:
    """Each indicator's scale, from 0 at the reference to 1 at its degraded value.

    Every method takes a row for each quadrat and a column for each indicator.

    >>> from ecohealth.vocabulary.text import verbatim
    >>> cover = SurveyIndicator(name="cover", label=verbatim("Cover"), degraded=0)
    >>> ShortfallScale([cover], [40]).labels(np.array([[50], [30], [0]])).tolist()
    [1.0, 2.0, 5.0]
    """

    indicators: Sequence[SurveyIndicator]
    means: Sequence[float]
    """Those of the reference group."""

    @property
    def spans(self) -> Floats:
        return np.subtract(self.means, [indicator.degraded for indicator in self.indicators])

    def distances(self, values: Floats) -> Floats:
        """The shortfalls before they are clipped."""
        signed = (np.array(self.means) - values) / self.spans
        return np.where([each.two_sided for each in self.indicators], np.abs(signed), signed)

    def shortfalls(self, values: Floats) -> Floats:
        """NaN for a missing value."""
        return np.clip(self.distances(values), 0, 1) + 0.0  # Adding 0 turns −0 into 0.

    def filled_shortfalls(self, values: Floats) -> Floats:
        """A gap takes the mean of its row's other shortfalls. A row without a score is NaN."""
        shortfalls = self.shortfalls(values)
        known = ~np.isnan(shortfalls)
        counts = np.where(scorable(values), known.sum(axis=1), np.nan)
        means = (np.nansum(shortfalls, axis=1) / counts)[:, None]
        return np.where(known & ~np.isnan(means), shortfalls, means)

    def filled_values(self, values: Floats) -> Floats:
        """A gap takes the value that has its filled shortfall."""
        implied = np.array(self.means) - self.filled_shortfalls(values) * self.spans
        return np.where(np.isnan(values), implied, values)

    def labels(self, values: Floats) -> Floats:
        return formula(self.filled_shortfalls(values))


def formula(shortfalls: Floats) -> Floats:
    return BEST + (WORST - BEST) * shortfalls.mean(axis=1)


def scorable(values: Floats) -> Bools:
    """The rows that have at least half of their indicators."""
    return 2 * np.isnan(values).sum(axis=1) <= values.shape[1]


def as_score(outputs: Floats) -> Floats:
    """Clamped to the scale, and rounded so that rounding noise breaks no tie."""
    return np.clip(outputs, BEST, WORST).round(9)


def shannon_wiener(abundances: pd.DataFrame) -> pd.Series:
    """−Σ p ln p over each row, with a column for each species, in counts or cover.

    An empty cell is an absent species. A row of zeros is bare ground and gives 0, but a row that
    is wholly empty was not surveyed and gives NaN.

    >>> table = pd.DataFrame({"Artemisia": [5, 9, 0, None], "Caragana": [5, None, 0, None]})
    >>> shannon_wiener(table).round(4).tolist()
    [0.6931, 0.0, 0.0, nan]
    """
    given = abundances.notna().to_numpy(bool)
    amounts = np.zeros(abundances.shape)
    for place, (_, column) in enumerate(abundances.items()):
        amounts[:, place] = np.where(given[:, place], numbers_in(column), 0)
    if (wrong := ~np.isfinite(amounts) | (amounts < 0)).any():
        cells = (
            f'"{abundances.iat[row, place]!s}" for {abundances.columns[place]} '
            f"in quadrat {abundances.index[row]}"
            for row, place in np.argwhere(wrong)
        )
        raise InputError(
            f"The species table has {listing(cells, most=5)}. Give each abundance as a count or "
            "a cover of 0 or more; turn codes such as + and r into cover first."
        )
    amounts.sort(axis=1)  # So that the order of the species changes no bit.
    totals = amounts.sum(axis=1, keepdims=True)
    shares = np.divide(amounts, totals, out=np.ones_like(amounts), where=amounts > 0)
    index = 0 - (shares * np.log(shares)).sum(axis=1)
    return pd.Series(np.where(given.any(axis=1), index, np.nan), abundances.index, name="shannon")
