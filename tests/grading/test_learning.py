import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from simulated_indicators import (
    DIRECT,
    THIRDS,
    fit_eight,
    indicator_table,
    mixed_positions,
    position_table,
)

import ecohealth
from ecohealth.errors import InputError
from ecohealth.health.grading import learning
from ecohealth.health.grading.grades import grade_units
from ecohealth.health.grading.model import HealthModel

TRUE = np.array([1, 13, 3, 11, 5, 15, 9, 7]) / 64


def grades_under(weights, positions):
    return pd.Series((positions @ weights + 0.5).round().clip(1, 5))


def learnt(table, graded, **options):
    return fit_eight(table, **{"indicators": DIRECT} | options, graded=graded.reindex(table.index))


@pytest.fixture(scope="module")
def fit():
    positions = mixed_positions(800)
    return learnt(position_table(positions), grades_under(TRUE, positions))


def test_known_weights_are_recovered_in_their_order(fit):
    assert np.argsort(fit.model.weights).tolist() == np.argsort(TRUE).tolist()
    assert fit.model.weights == pytest.approx(TRUE, abs=0.025)


def test_the_network_beats_the_default_index_on_new_units(fit):
    positions = mixed_positions(3000, seed=1)
    truth = grades_under(TRUE, positions)
    frame = grade_units(position_table(positions), fit.model).frame
    network = np.mean(frame["grade"] == truth)
    assert network > 0.9
    assert np.mean(grades_under(THIRDS, positions) == truth) < 0.7
    assert fit.learning["accuracy"][0] == pytest.approx(network, abs=0.03)
    np.testing.assert_allclose(frame["index"], positions @ fit.model.weights + 0.5)


def test_the_plain_index_is_reported_beside_it(fit):
    positions = mixed_positions(800)
    truth, index = grades_under(TRUE, positions), (positions @ THIRDS + 0.5).clip(1, 5)
    assert list(fit.learning) == ["method", "n", "accuracy", "rmse"]
    assert fit.learning["method"].tolist() == ["network", "index"]
    assert fit.learning.iloc[1, 1:].tolist() == pytest.approx(
        [800, np.mean(index.round() == truth), np.sqrt(np.mean((index - truth) ** 2))]
    )
    assert [notice.en[:38] for notice in fit.notices] == ["The weights were learnt from 800 grade"]


def test_a_taught_network_is_still_monotone_and_is_saved(fit):
    positions = mixed_positions(1000, seed=2)
    before = grade_units(position_table(positions), fit.model).frame["score"]
    for step in 0.2 * np.eye(8):
        after = grade_units(position_table(positions + step), fit.model).frame["score"]
        assert (after >= before).all()
    document = json.loads(json.dumps(fit.model.to_document()))
    assert HealthModel.from_document(document, "model.json") == fit.model


def test_no_year_of_a_held_out_unit_is_trained_on(monkeypatch):
    positions = mixed_positions(60)
    table = position_table(positions, id=np.tile(range(20), 3), year=np.repeat([1, 2, 3], 20))
    unit_at = dict(zip(map(tuple, positions), table["id"], strict=True))
    train, seen = learning.train_on_grades, []

    def watched(weights, graded, *, seed):
        seen.append(pd.Series([unit_at[tuple(row)] for row in graded.inputs]).value_counts())
        return train(weights, graded, seed=seed)

    monkeypatch.setattr(learning, "train_on_grades", watched)
    learnt(table, grades_under(TRUE, positions))
    folds = [counts for counts in seen if len(counts) < 20]
    assert all((counts == 3).all() for counts in folds)
    held_out = [unit for counts in folds for unit in range(20) if unit not in counts]
    assert (len(folds), sorted(held_out)) == (5, list(range(20)))


def test_few_grades_that_teach_nothing_are_said_to():
    positions = mixed_positions(60)
    table = position_table(positions, coverage=[0.5] * 2 + [1] * 58)
    graded = grades_under(THIRDS, positions)[:40].sample(frac=1, random_state=0)
    fit = learnt(table, graded)
    said = " ".join(notice.en for notice in fit.notices)
    assert fit.model.learnt_from == 38
    assert fit.learning["accuracy"][1] == 1
    for words in ("no gain", "only roughly", "2 of the unit-years"):
        assert words in said


def test_an_indicator_declared_weightless_stays_so():
    positions = mixed_positions(100)
    indicators = [*DIRECT[:5], replace(DIRECT[5], weight=0), *DIRECT[6:]]
    fit = learnt(position_table(positions), grades_under(TRUE, positions), indicators=indicators)
    assert fit.model.weights[5] == 0


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda g: g[:9], "at least 10 units .* there are 9"),
        (lambda g: g * np.nan, "there are 0"),
        (lambda g: g * 0 + 4, "All your grades are 4"),
        (lambda g: 6 - g, "1 is weak and 5 is well"),
    ],
)
def test_bad_grades_are_refused(spoil, message):
    positions = mixed_positions(30)
    with pytest.raises(InputError, match=message):
        learnt(position_table(positions), spoil(grades_under(TRUE, positions)))


def test_many_years_of_few_units_are_too_few():
    positions = mixed_positions(30)
    table = position_table(positions, id=np.tile(range(3), 10), year=np.repeat(range(10), 3))
    with pytest.raises(InputError, match="there are 3"):
        learnt(table, grades_under(TRUE, positions))


@pytest.mark.parametrize(
    ("grade", "procedure", "message"),
    [
        (2.5, "monotone", r'row 5 \("2.5"\): not a grade. Give a whole number'),
        (0, "monotone", r'row 5 \("0"\): not a grade'),
        ("good", "monotone", r'"own", row 5 \("good"\)'),
        (3, "published", "cannot learn"),
    ],
)
def test_a_site_refuses_grades_that_cannot_be_learnt(tmp_path, grade, procedure, message):
    table = indicator_table()
    table["own"] = [1, 2, 4, grade, *[5] * (len(table) - 4)]
    table.to_csv(path := tmp_path / "table.csv", index=False)
    grading = {"graded": "own", "procedure": procedure}
    with pytest.raises(InputError, match=message):
        ecohealth.assess({"table": {"path": path}, "grading": grading})
