"""An indicator may be named like a column of another table, or like a field of a layer."""

import numpy as np
import pytest
from drawn_figures import views_of
from real_runs import grid, with_positions
from written_files import findings, read_layer

YEARS = (2000, 2005, 2010, 2015, 2020)
LEVELS = np.random.default_rng(0).uniform(0, 5, 9 * len(YEARS))
NAMES = ["indicator", "lag", "standardised", "index_change", "grade_change", "slope_per_year"]


def run(name):
    declared = {"group": "vigour", "knots": [0, 1, 2, 3, 4, 5], "label": "Mine"}
    return with_positions(grid(3), YEARS, {name: LEVELS}, indicators={name: declared})


@pytest.mark.parametrize("name", [*NAMES, "grade_2010", "ndvi_2010"])
def test_the_name_changes_no_figure(name):
    usual, found = (dict(views_of(run(one)).figures) for one in ("level", name))
    assert len(found) == len(usual)
    for expected, view in zip(usual.values(), found.values(), strict=True):
        assert repr(view) == repr(expected)


@pytest.mark.parametrize("name", ["indicator", "index_change"])
def test_the_name_changes_no_finding_and_no_field(name, tmp_path):
    for one in "level", name:
        run(one).write(tmp_path / one, map_formats=[])
    assert findings(tmp_path / name) == findings(tmp_path / "level")
    layer = read_layer(tmp_path / name, "gpkg", "health_all_years")
    assert layer[f"{name}_2000"].to_numpy() == pytest.approx(LEVELS[:9])
    assert layer["index_change"].to_numpy() == pytest.approx(LEVELS[-9:] - LEVELS[:9])
