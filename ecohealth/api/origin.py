"""What is made from simulated data says so, step after step."""

import pandas as pd

from ecohealth.tables.table import Table
from ecohealth.vocabulary.terms import SIMULATED


def with_origin(result: pd.DataFrame, source: Table) -> pd.DataFrame:
    marks = {*source.text("data_origin")} if source.has("data_origin") else set()
    simulated = marks & {SIMULATED.en, SIMULATED.zh}
    return result.assign(data_origin=SIMULATED.en) if simulated else result
