"""Metrics keep to FRAGSTATS's ranges on units that are not rectangles."""

import numpy as np
import pytest

import ecohealth

RANGES = {
    (-1, 1): ["CLUMPY"],
    (0, 1): ["NLSI", "DIVISION", "SHEI", "SIDI", "SIEI", "MSIEI"],
    (0, 100): ["AI", "COHESION", "CONTAG", "IJI", "LPI", "PLADJ", "PLAND"],
    (1, 2): ["FRAC_MN", "FRAC_AM"],
    (1, np.inf): ["LSI", "SHAPE_MN", "SHAPE_AM", "SPLIT"],
}
ROW, COLUMN = np.mgrid[:21, :21]
OUTLINES = {
    "disc": np.hypot(ROW - 10, COLUMN - 10) <= 10,
    "river": abs(ROW - COLUMN) < 2,
    "belts": ROW % 2 == 0,
    "islets": np.random.default_rng(0).random(ROW.shape) < 0.2,
}


def measured(cells, *names):
    return ecohealth.metrics(cells, cell_size_m=30, nodata=0, metrics=names, threads=1).dropna(
        subset="value"
    )


@pytest.mark.parametrize("shares", [(0.99, 0.01, 0), (0.7, 0.2, 0.1), (0.4, 0.3, 0.3)])
@pytest.mark.parametrize("outline", OUTLINES)
def test_every_bounded_metric_stays_in_its_range(outline, shares):
    cells = np.random.default_rng(1).choice([1, 2, 3], ROW.shape, p=shares) * OUTLINES[outline]
    table = measured(cells)
    for (low, high), names in RANGES.items():
        outside = ~table["value"].between(low - 1e-12, high + 1e-12)
        assert table[table["metric"].isin(names) & outside].empty


def test_the_dominant_class_of_a_round_unit():
    cells = OUTLINES["disc"].astype(int)
    assert measured(cells, "CLUMPY").empty
    cells[10, 10] = 2
    assert measured(cells, "CLUMPY")["value"].tolist() == [-1]


def test_a_class_with_more_sides_than_a_rectangle_allows():
    # Four lone cells have 16 sides. Among five cells, FRAGSTATS takes 3·5 − 2·4 + 3 for the most.
    found = measured(np.array([[1, 0, 1, 0, 1, 0, 1, 0, 2]]), "NLSI")
    assert found["value"].tolist() == [1]
