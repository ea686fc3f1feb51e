import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecohealth.health.columns import HEALTH
from ecohealth.model import palette
from ecohealth.model.assessment import Description
from ecohealth.model.column import Column
from ecohealth.stability.columns import STABILITY
from ecohealth.views.colouring import MISSING, in_steps
from ecohealth.views.documents import Credits
from ecohealth.views.of_units import UnitViews
from ecohealth.vocabulary.text import NOTHING


def colours_of(values, name="v", kind=HEALTH, **others):
    rows = pd.DataFrame({name: values, **others})
    views = UnitViews(rows, Description(kind=kind), Credits(language="en"))
    _, colouring = views.coloured(name)
    key = colouring.key
    return key, [None if place == MISSING else key.colours[place] for place in colouring.classes]


def value_of(label):
    return float(label.replace("−", "-").replace(",", ""))


@pytest.mark.parametrize("name", ["grade", "grade_2010"])
@pytest.mark.parametrize(
    "values", [[5, 2, None], [5.0, 2.0, np.nan], ["5", "2", ""], pd.array([5, 2, None], "Int64")]
)
def test_grades_keep_their_colours_however_they_are_stored(name, values):
    key, colours = colours_of(values, name)
    assert colours == ["#055f63", "#dfa24f", None]
    assert len(key.labels) == 5
    assert key.has_missing


def test_the_best_stability_grade_is_1():
    key, colours = colours_of([1], "grade", STABILITY)
    assert colours == ["#055f63"]
    assert key.labels[0] == "1 Stable"


def test_a_grade_column_on_another_scale_is_not_given_our_words():
    key, colours = colours_of([0, 3, 7], "grade")
    assert key.labels == ("0", "3", "7")
    assert None not in colours


def test_clusters_keep_their_colours_when_others_are_absent():
    key, colours = colours_of(["low-low", "no data", "no neighbours"], "cluster")
    assert colours == ["#2163ac", None, "#3d3545"]
    assert "High among high" in key.labels


def test_a_unit_with_data_but_no_quadrant_is_not_called_missing():
    clusters = ["not significant", "no neighbours", "no data"]
    key, colours = colours_of([None] * 3, "quadrant", cluster=clusters)
    assert [colour is None for colour in colours] == [False, False, True]
    assert key.labels[-2:] == ("In no quadrant", "No neighbours")


def test_missing_is_never_zero():
    _, colours = colours_of([0.0, np.nan, 12.5, np.inf, -3.4028235e38])
    assert [colour is None for colour in colours] == [False, True, False, True, True]


@pytest.mark.parametrize("values", [[None, None], [np.nan, np.nan], ["", " "]])
def test_a_column_without_values_has_only_no_data(values):
    key, colours = colours_of(values)
    assert (key.labels, key.has_missing, colours) == ((), True, [None, None])


def test_rounding_noise_is_not_spread_over_a_scale():
    key, colours = colours_of([0.3, 0.1 + 0.2])
    assert key.labels == ("0.3",)
    assert colours[0] == colours[1]


def test_booleans_are_yes_and_no():
    key, colours = colours_of([True, None, False])
    assert key.labels == ("Yes", "No")
    assert colours == [key.colours[0], None, key.colours[1]]


def test_rare_texts_share_one_colour():
    key, colours = colours_of(["z"] * 5 + list("abcdefghijkl"))
    assert key.labels[-2:] == ("z", "4 other values")
    assert set(colours[-4:]) == {key.colours[-1]}


def test_no_change_is_neutral_and_a_loss_is_brown():
    _, colours = colours_of([0, -0.5, 0.02], "index_change")
    assert colours[:2] == [palette.DIVERGING[3], palette.DIVERGING[0]]


def test_skewed_values_still_show_their_differences():
    key, colours = colours_of(np.random.default_rng(0).lognormal(0, 3, 500))
    assert key.is_uneven
    assert pd.Series(colours).value_counts(normalize=True).max() < 0.3


@given(
    st.lists(st.integers(-(10**6), 10**6), min_size=2, max_size=300, unique=True),
    st.sampled_from([(1e-12, 0), (1e-7, 99.9), (0.1, 0), (1e7, 0)]),
    st.sampled_from([palette.SEQUENTIAL, palette.DIVERGING]),
)
def test_each_value_lies_between_the_labels_of_its_step(counts, scale, ramp):
    values = np.array(counts) * scale[0] + scale[1]
    colouring = in_steps(values, "", Column("v", NOTHING, ramp=ramp))
    labels, classes = colouring.key.labels, colouring.classes
    if colouring.key.is_stepped:
        ends = np.array(
            [
                value_of(labels[0] or "-inf"),
                *map(value_of, labels[1:-1]),
                value_of(labels[-1] or "inf"),
            ]
        )
        slack = np.diff(ends).min() * 2e-3
        assert slack > 0
        assert (ends[classes] - slack <= values).all()
        assert (values <= ends[classes + 1] + slack).all()
    else:
        assert [value_of(labels[place]) for place in classes] == pytest.approx(values)
