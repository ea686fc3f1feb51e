from fractions import Fraction
from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ecohealth.spatial.jenks import natural_breaks


def exact_squares(values, breaks):
    labels = np.searchsorted(breaks, values)
    total = Fraction(0)
    for label in set(labels):
        members = [Fraction(value) for value in values[labels == label]]
        total += sum(value**2 for value in members) - sum(members) ** 2 / len(members)
    return total


@given(st.lists(st.integers(0, 40), min_size=1, max_size=12), st.integers(1, 5))
def test_no_partition_has_a_smaller_sum_of_squares(numbers, classes):
    values = np.array(numbers, dtype=float)
    cuts = np.unique(values)[:-1]
    breaks = natural_breaks(values, classes)
    assert len(breaks) == min(classes - 1, len(cuts))
    least = min(exact_squares(values, other) for other in combinations(cuts, len(breaks)))
    assert exact_squares(values, breaks) == least


def test_values_too_close_for_float32_are_split_at_their_gaps():
    centres = 99.9 + 1e-6 * np.arange(5)
    values = np.repeat(centres, 200) + np.random.default_rng(0).uniform(-1e-8, 1e-8, 1000)
    labels = np.searchsorted(natural_breaks(values, 5), values)
    np.testing.assert_array_equal(labels, np.repeat(np.arange(5), 200))


def test_neighbouring_floats_fall_on_either_side_of_their_break():
    values = 1 + np.spacing(1.0) * np.arange(4)
    assert np.searchsorted(natural_breaks(values, 4), values).tolist() == [0, 1, 2, 3]


def test_a_large_even_spread_is_cut_evenly():
    breaks = natural_breaks(np.arange(200_000.0), 5)
    assert breaks.tolist() == [39_999.5, 79_999.5, 119_999.5, 159_999.5]


def test_no_values_give_no_breaks():
    assert natural_breaks(np.array([np.nan]), 5).size == 0
