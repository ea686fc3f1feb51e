"""The stability model: its indicators, their shortfalls from the reference, and its network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from ecohealth.ann.fuzzy import FuzzyNetwork
from ecohealth.arrays import Bools, Floats
from ecohealth.documents import read_document, strictly_read, write_document
from ecohealth.model.column import Named

FORMAT = 1

Training = Literal["hybrid", "published"]
BEST, WORST = 1, 5


@dataclass(frozen=True, kw_only=True)
class SurveyIndicator(Named):
    degraded: float
    """Its value on bare ground. This also shows which side of the reference is worse."""
    two_sided: bool = False
    """Whether going beyond the reference is also a shortfall."""
    min: float | None = None
    max: float | None = None
    """`min` and `max` limit its values. Monte Carlo samples are clipped to them."""

    @property
    def bounds(self) -> tuple[float, float]:
        return -np.inf if self.min is None else self.min, np.inf if self.max is None else self.max


def values_of(survey: pd.DataFrame, indicators: Sequence[SurveyIndicator]) -> Floats:
    """Return a row for each quadrat and a column for each indicator. An empty cell is NaN."""
    columns = [numbers_in(survey[indicator.name]) for indicator in indicators]
    return np.ascontiguousarray(np.column_stack(columns))


def numbers_in(column: pd.Series) -> Floats:
    return column.to_numpy(float, na_value=np.nan)


def groups_of(survey: pd.DataFrame) -> np.ndarray:
    return survey["group"].map(str).to_numpy(object)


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
    """The means of the reference group."""

    @property
    def spans(self) -> Floats:
        return np.subtract(self.means, [indicator.degraded for indicator in self.indicators])

    def distances(self, values: Floats) -> Floats:
        """Return the shortfalls before they are clipped to the range from 0 to 1."""
        signed = (np.array(self.means) - values) / self.spans
        return np.where([each.two_sided for each in self.indicators], np.abs(signed), signed)

    def shortfalls(self, values: Floats) -> Floats:
        """Return the shortfalls, with NaN for a missing value."""
        return np.clip(self.distances(values), 0, 1) + 0.0  # Adding 0 turns −0 into 0.

    def filled_shortfalls(self, values: Floats) -> Floats:
        """Fill each gap with the mean shortfall of its row. A row without a score stays NaN."""
        shortfalls = self.shortfalls(values)
        known = ~np.isnan(shortfalls)
        counts = np.where(scorable(values), known.sum(axis=1), np.nan)
        means = (np.nansum(shortfalls, axis=1) / counts)[:, None]
        return np.where(known & ~np.isnan(means), shortfalls, means)

    def filled_values(self, values: Floats) -> Floats:
        """Fill each gap with the value that gives its filled shortfall."""
        implied = np.array(self.means) - self.filled_shortfalls(values) * self.spans
        return np.where(np.isnan(values), implied, values)

    def labels(self, values: Floats) -> Floats:
        return formula(self.filled_shortfalls(values))


def formula(shortfalls: Floats) -> Floats:
    return BEST + (WORST - BEST) * shortfalls.mean(axis=1)


def scorable(values: Floats) -> Bools:
    """Find the rows that have at least half of their indicators."""
    return 2 * np.isnan(values).sum(axis=1) <= values.shape[1]


def as_score(outputs: Floats) -> Floats:
    """Clip to the range of scores, and round so that tiny errors do not break ties."""
    return np.clip(outputs, BEST, WORST).round(9)


def shannon_wiener(abundances: pd.DataFrame) -> pd.Series:
    """Return −Σ p ln p for each row. Each column holds the counts or cover of one species.

    An empty cell is an absent species. A row of zeros is bare ground and gives 0, but a row that
    is wholly empty was not surveyed and gives NaN.

    >>> table = pd.DataFrame({"Artemisia": [5, 9, 0, None], "Caragana": [5, None, 0, None]})
    >>> shannon_wiener(table).round(4).tolist()
    [0.6931, 0.0, 0.0, nan]
    """
    amounts = abundances.to_numpy(float, na_value=np.nan)
    surveyed = ~np.isnan(amounts).all(axis=1)
    # The order of the species must not change the last digit.
    amounts = np.sort(np.nan_to_num(np.ascontiguousarray(amounts)), axis=1)
    totals = amounts.sum(axis=1, keepdims=True)
    shares = np.divide(amounts, totals, out=np.ones_like(amounts), where=amounts > 0)
    index = 0 - (shares * np.log(shares)).sum(axis=1)
    return pd.Series(np.where(surveyed, index, np.nan), abundances.index, name="shannon")


@strictly_read
@dataclass(frozen=True, kw_only=True)
class StabilityModel:
    reference: str
    training: Training
    seed: int
    learnt_from: int
    """How many quadrats the user had scored."""
    indicators: tuple[SurveyIndicator, ...]
    reference_means: tuple[float, ...]
    reference_sds: tuple[float, ...]
    network: FuzzyNetwork
    """It returns scores. Its inputs are shortfalls, or under `published` the indicators' values."""
    measurement_settings: Mapping[str, Any] = field(
        default_factory=dict, metadata={"alias": "basis"}
    )
    """How any indicators from rasters were measured, in plain JSON values."""

    def __post_init__(self) -> None:
        parts = self.reference_means, self.reference_sds, self.network.centres[0], set(self.names)
        if {len(part) for part in parts} != {len(self.indicators)}:
            raise ValueError("the indicators, reference values and network do not fit together")
        if not self.shortfall_scale.spans.all():
            raise ValueError("a degraded value equals its reference")

    @property
    def names(self) -> list[str]:
        return [indicator.name for indicator in self.indicators]

    @property
    def shortfall_scale(self) -> ShortfallScale:
        return ShortfallScale(self.indicators, self.reference_means)

    def score(self, values: Floats) -> Floats:
        """Score each row of indicator values. A row that lacks over half of them gets NaN."""
        inputs = network_inputs(values, self.shortfall_scale, self.training)
        return as_score(self.network.predict(inputs))

    def to_document(self) -> dict[str, Any]:
        """Return the model as plain JSON values."""
        return write_document(self, kind="stability", version=FORMAT)

    @classmethod
    def from_document(cls, document: object, source: str) -> "StabilityModel":
        """Read what `to_document` wrote. `source` names the file in messages."""
        return read_document(cls, document, source, kind="stability", version=FORMAT)


def network_inputs(values: Floats, scale: ShortfallScale, training: Training) -> Floats:
    return scale.filled_shortfalls(values) if training == "hybrid" else scale.filled_values(values)
