import pandas as pd
import pytest

from ecohealth.examples.survey import RECOVERIES
from ecohealth.stability.scoring.model import SurveyIndicator
from ecohealth.vocabulary.text import verbatim


@pytest.fixture(scope="session")
def declare():
    def indicator(name, degraded, **options):
        return SurveyIndicator(name=name, label=verbatim(name), degraded=degraded, **options)

    return indicator


@pytest.fixture(scope="session")
def six(declare):
    """The indicators of the simulated example."""
    most = {"cover": 100, "crust_thickness": 5, "soil_moisture": 100, "water_capacity": 100}
    return [declare(name, r.bare, min=0, max=most.get(name)) for name, r in RECOVERIES.items()]


@pytest.fixture
def example(repository):
    table = pd.read_csv(repository / "data/tengger/quadrats.csv")
    return table.rename(columns={"quadrat": "id", "belt": "group"})
