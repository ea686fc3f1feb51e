import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ecohealth.errors import InputError
from ecohealth.stability.scoring.model import shannon_wiener
from ecohealth.tables.species import read_abundances

pytestmark = pytest.mark.filterwarnings("error")


def test_cases_worked_by_hand():
    rows = {
        "even": [3, 3, 3],
        "uneven": [2, 1, 1],
        "one": [0, 7, None],
        "bare": [0, 0, 0],
        "lost": [None] * 3,
    }
    index = shannon_wiener(pd.DataFrame(rows.values(), rows.keys()).convert_dtypes())
    assert index.index.tolist() == list(rows)
    assert_allclose(index, [np.log(3), 1.5 * np.log(2), 0, 0, np.nan])
    assert not np.signbit(index[:4]).any()


def test_a_real_species_table_gives_its_authors_index(reference):
    sites, species = (
        pd.read_csv(
            reference / f"quadrats/data_processed_{name}.csv", encoding="latin-1", index_col=0
        )
        for name in ("sites", "species")
    )
    assert_allclose(shannon_wiener(species.T)[sites.index], sites["shannon"], atol=1e-8)


@pytest.mark.parametrize("cell", ["+", -1, np.inf])
def test_a_cell_that_is_no_abundance_is_named(cell):
    table = pd.DataFrame({"id": ["Q1", "Q2"], "Poa": [1, 2], "Stipa": [3, cell]})
    with pytest.raises(InputError, match='column "Stipa", row 2'):
        read_abundances(table, ["Q1", "Q2"])
