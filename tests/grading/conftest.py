from dataclasses import replace

import numpy as np
import pytest
from simulated_indicators import DIRECT, fit_eight, indicator_table, mixed_positions, position_table

from ecohealth.model.measurement_settings import MeasurementSettings


@pytest.fixture(scope="session")
def direct():
    """A model under which each value is its own position."""
    return fit_eight(position_table(mixed_positions(50)), indicators=DIRECT).model


@pytest.fixture(scope="session")
def jenks():
    settings = MeasurementSettings(
        cell_size_m=30, neighbours=8, vital_class="forest", legend="clcd", sensor="OLI"
    )
    settings = replace(settings, natural=("forest", "water"), composite="median")
    settings = settings.with_sizes(np.array([50, 100, 150]))
    return fit_eight(indicator_table(), settings=settings).model


@pytest.fixture(scope="session")
def yunnan():
    return fit_eight(indicator_table(coefficients="published"), standard="yunnan").model
