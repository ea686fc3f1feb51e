"""Error measures, shared by the BP network and the fuzzy network."""

from dataclasses import dataclass

import numpy as np

from ecohealth.arrays import Floats


@dataclass(frozen=True)
class Errors:
    rmse: float
    mae: float
    mape: float
    """A fraction, not a percentage."""
    nsce: float
    """Nash–Sutcliffe efficiency: 1 is a perfect fit, and 0 is no better than the mean."""
    r: float


def measure_errors(expected: Floats, predicted: Floats) -> Errors:
    """Compare predicted with expected values. NSCE and R are NaN if the expected are all equal.

    >>> errors = measure_errors(np.array([1.0, 3.0]), np.array([2.0, 3.0]))
    >>> errors.mae, errors.mape, errors.nsce
    (0.5, 0.5, 0.5)
    """
    residuals = predicted - expected
    varies = np.ptp(expected) > 0
    both_vary = varies and np.ptp(predicted) > 0
    return Errors(
        rmse=float(np.sqrt(np.mean(residuals**2))),
        mae=float(np.mean(np.abs(residuals))),
        mape=float(np.mean(np.abs(residuals / expected))),
        nsce=float(1 - np.mean(residuals**2) / np.var(expected)) if varies else np.nan,
        r=float(np.corrcoef(expected, predicted)[0, 1]) if both_vary else np.nan,
    )
