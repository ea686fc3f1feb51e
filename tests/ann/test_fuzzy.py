import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from ecohealth.ann import fuzzy_descent
from ecohealth.ann.fuzzy import RULES, FuzzyNetwork, adapt, train_hybrid
from ecohealth.ann.fuzzy_descent import train_by_descent

pytestmark = pytest.mark.filterwarnings("error")


def random_parameters(generator, inputs):
    return [
        generator.random((RULES, inputs)),
        generator.uniform(0.2, 1, (RULES, inputs)),
        generator.normal(size=(RULES, inputs + 1)),
    ]


def naive_output(x, centres, widths, consequents):
    """Equations 1 to 3 of the paper, as printed."""
    strengths = np.exp(-((x - centres) ** 2) / widths).prod(axis=1)
    return strengths @ (consequents[:, 0] + consequents[:, 1:] @ x) / strengths.sum()


def one_step(x, target, parameters, rate):
    moved = [part.T.copy() for part in parameters]
    fuzzy_descent._descend(np.array([[1, *x]]), np.array([target]), tuple(moved), rate, 1)
    return [part.T for part in moved]


@given(st.integers(0, 10**6), st.integers(1, 12))
def test_the_output_is_the_papers_and_no_row_affects_another(seed, inputs):
    generator = np.random.default_rng(seed)
    parameters, rows = random_parameters(generator, inputs), generator.random((9, inputs))
    network = FuzzyNetwork.of(*parameters)
    outputs = network.predict(np.asfortranarray(rows))
    assert_allclose(outputs, [naive_output(x, *parameters) for x in rows], atol=1e-12)
    assert outputs.tolist() == [network.predict(x[None])[0] for x in rows]


def test_far_from_every_rule_the_nearest_answers():
    network = FuzzyNetwork(((0.0,), (1.0,)), ((0.01,), (0.01,)), ((5.0, 0.0), (7.0, 0.0)))
    assert network.predict(np.array([[-1e3], [1e3]])).tolist() == [5, 7]


@pytest.mark.parametrize("inputs", [1, 6])
@pytest.mark.parametrize("kind", range(3), ids=["c", "b", "p"])
def test_a_step_of_descent_follows_the_finite_differences(kind, inputs):
    generator = np.random.default_rng(inputs)
    parameters, x, target = random_parameters(generator, inputs), generator.random(inputs), 3.0

    def loss(place, change):
        changed = [part.copy() for part in parameters]
        changed[kind][place] += change
        return (naive_output(x, *changed) - target) ** 2 / 2

    expected = [
        (loss(at, 1e-6) - loss(at, -1e-6)) / 2e-6 for at in np.ndindex(parameters[kind].shape)
    ]
    gradient = (parameters[kind] - one_step(x, target, parameters, 1e-3)[kind]) / 1e-3
    assert np.abs(expected).max() > 0.01
    assert_allclose(gradient.ravel(), expected, atol=1e-7)


def test_a_long_step_leaves_the_widths_at_their_floor():
    parameters = random_parameters(np.random.default_rng(0), 2)
    widths = one_step([0.5, 0.5], 3.0, parameters, 1e3)[1]
    assert widths.min() == fuzzy_descent.LEAST_WIDTH


def test_descent_is_the_same_in_any_units_and_read_at_any_epochs():
    rows = np.random.default_rng(0).random((60, 3)) * [1, 1, 0]
    targets = 1 + np.sin(2 * rows[:, 0]) + rows[:, 1]
    early, late = train_by_descent(rows, targets, epochs=[5, 200], seed=0)
    other_units = rows * [1000, 0.001, 1] + [-50, 1.6, 7]
    (other,) = train_by_descent(other_units, targets, epochs=[200], seed=0)
    assert_allclose(other.predict(other_units), late.predict(rows), atol=1e-8)
    errors = [np.abs(network.predict(rows) - targets).mean() for network in (early, late)]
    assert errors[1] < min(0.02, errors[0] / 2)


def test_hybrid_training_fits_a_curved_surface():
    rows, unseen = np.split(np.random.default_rng(0).random((500, 2)), [400])

    def surface(x):
        return np.sin(3 * x[:, 0]) * x[:, 1]

    network = train_hybrid(rows, surface(rows), seed=0)
    assert len(network.centres) == RULES
    assert np.std(network.predict(unseen) - surface(unseen)) < 0.05 * np.std(surface(unseen))


def test_few_distinct_rows_make_few_rules():
    rows = np.tile([[0.0], [1.0]], (20, 1))
    network = train_hybrid(rows, 1 + 4 * rows[:, 0], seed=0)
    assert sorted(network.centres) == [(0,), (1,)]
    assert network.widths == ((0.04,), (0.04,))
    assert_allclose(network.predict(np.array([[0.25]])), 2)


def test_adapting_follows_a_signal_and_damps_noise():
    generator = np.random.default_rng(0)
    rows, unseen = np.split(generator.random((240, 4)), [40])
    network = train_hybrid(unseen, unseen.sum(axis=1), seed=0)
    noisy = adapt(network, rows, rows.sum(axis=1) + generator.normal(0, 0.5, 40))
    assert np.sqrt(np.mean((noisy.predict(unseen) - unseen.sum(axis=1)) ** 2)) < 0.5 / 2
    weighted = adapt(network, rows, rows @ [3, 1, 0, 0])
    assert_allclose(weighted.predict(unseen), unseen @ [3, 1, 0, 0], atol=0.01)
