"""How far each quadrat falls short of the reference, and the label that follows from that."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ecohealth.arrays import Bools, Floats
from ecohealth.stability.scoring.indicators import SurveyIndicator

BEST, WORST = 1, 5


@dataclass(frozen=True)
class Yardstick:
    """Each indicator's scale, from 0 at the reference to 1 at its degraded value.

    Every method takes a row for each quadrat and a column for each indicator.

    >>> from ecohealth.vocabulary.text import verbatim
    >>> cover = SurveyIndicator(name="cover", label=verbatim("Cover"), degraded=0)
    >>> Yardstick([cover], [40]).labels(np.array([[50], [30], [0]])).tolist()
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
