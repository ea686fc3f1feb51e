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
from threadpoolctl import threadpool_limits

from ecohealth.health.grading.grades import grade_units
from ecohealth.health.grading.procedures import draw_samples, spread_penalty
from ecohealth.health.grading.standard import YUNNAN

POSITIONS = np.vstack([mixed_positions(2000), np.random.default_rng(1).uniform(0, 5, (2000, 8))])
UNITS = position_table(POSITIONS)


@pytest.fixture(scope="module")
def models():
    return [fit_eight(UNITS[:9], indicators=DIRECT, seed=seed).model for seed in range(30)]


def test_the_median_test_error_of_thirty_seeds_is_within_two_thousandths(models):
    errors = [model.test_errors.rmse for model in models]
    assert len(set(errors)) == 30
    assert np.median(errors) <= 0.002


def test_every_seed_gives_the_grade_of_the_index_away_from_the_edges(models):
    index = POSITIONS @ THIRDS + 0.5
    near = np.abs(index[:, None] - [1.5, 2.5, 3.5, 4.5]).min(axis=1) <= 0.1 + 1e-9
    for model in models:
        frame = grade_units(UNITS, model).frame
        assert frame["borderline"].tolist() == near.tolist()
        assert frame["grade"][~near].tolist() == index[~near].round().clip(1, 5).tolist()


def test_improving_an_indicator_never_lowers_a_score(models):
    rng = np.random.default_rng(2)
    for model in models:
        steps = np.eye(8)[rng.integers(8, size=4000)] * 10 ** rng.uniform(-6, 0.5, (4000, 1))
        before, after = (
            grade_units(position_table(positions), model).frame["score"]
            for positions in (POSITIONS, POSITIONS + steps)
        )
        assert (after >= before).all()
        assert (after > before).any()


def test_a_unit_with_every_indicator_in_one_grade_scores_that_grade(direct):
    positions = np.arange(5)[:, None] + np.linspace(0.01, 1, 8)
    assert grade_units(position_table(positions), direct).frame["score"].tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    "weights",
    [[1], [4, 1], [1, 0, 1, 1], [1] * 13, [38, 38] + [1] * 38],
    ids=lambda weights: f"{len(weights)} indicators",
)
def test_the_network_takes_its_size_from_the_indicators_and_follows_their_weights(weights):
    indicators = [replace(DIRECT[0], name=f"x{j}", weight=w) for j, w in enumerate(weights)]
    positions = mixed_positions(2000, len(weights))
    table = pd.DataFrame(positions, columns=[one.name for one in indicators])
    model = fit_eight(table, indicators=indicators).model
    frame = grade_units(table, model).frame
    index = positions @ weights / sum(weights) + 0.5
    clear = np.abs(index[:, None] - [1.5, 2.5, 3.5, 4.5]).min(axis=1) > 0.15
    assert np.shape(model.network.hidden_weights) == (14, len(weights))
    assert frame["grade"][clear].tolist() == index[clear].round().clip(1, 5).tolist()
    assert frame["borderline"][frame["grade"] != index.round().clip(1, 5)].all()


@pytest.mark.parametrize("options", [{}, {"procedure": "published"}, {"graded": "yes"}])
def test_the_thread_count_changes_no_bit(options):
    table = indicator_table()
    if "graded" in options:
        options = {"graded": pd.qcut(table["ndvi"], 5, labels=False) + 1}
    results = []
    for threads in (1, 4):
        with threadpool_limits(threads):
            model = fit_eight(table, seed=3, **options).model
            results.append((model.to_document(), grade_units(table, model).frame.to_dict()))
    assert results[0] == results[1]


def test_the_published_procedure_grades_the_middle_of_each_box_and_warns():
    knots = pd.DataFrame(YUNNAN)
    middles = knots.rolling(2).mean().dropna()
    fit = fit_eight(middles, standard="yunnan", scaled=True, procedure="published")
    grades = grade_units(middles, fit.model, scaled=True)
    assert grades.frame["grade"].tolist() == [1, 2, 3, 4, 5]
    assert grades.frame["index"].tolist() == pytest.approx([1, 2, 3, 4, 5])
    assert "for reproducing the paper" in grades.notices[0].en


def test_each_grade_has_200_samples_inside_its_box():
    edges = np.column_stack([YUNNAN["ndvi"], YUNNAN["fn1"]])
    parts = draw_samples(edges, np.random.default_rng(0))
    for part, count in {"train": 160, "validation": 20, "test": 20}.items():
        inputs, grades = parts[part].inputs, parts[part].targets.astype(int)
        assert np.bincount(grades).tolist() == [0] + [count] * 5
        assert ((inputs - edges[grades - 1]) * (inputs - edges[grades]) <= 0).all()


def test_the_spread_penalty_is_the_scatter_of_each_neurons_weights():
    genes = np.random.default_rng(0).normal(size=71)
    scatter = sum(3 * np.var(genes[4 * neuron : 4 * neuron + 3]) for neuron in range(14))
    assert genes @ spread_penalty(3) @ genes == pytest.approx(scatter)
