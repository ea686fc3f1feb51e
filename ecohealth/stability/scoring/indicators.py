"""How an indicator of a quadrat survey is declared."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats
from ecohealth.vocabulary.column import Column


@dataclass(frozen=True, kw_only=True)
class SurveyIndicator(Column):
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
