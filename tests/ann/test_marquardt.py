from itertools import islice

import numpy as np
import pytest

from ecohealth.ann.network import (
    PATIENCE,
    Objective,
    Samples,
    descend,
    fill_genes,
    gene_count,
    residuals,
    train,
)

X = np.linspace(-1, 1, 60)[:, None]
SIZE = gene_count(1)
START = np.random.default_rng(0).uniform(0, 1, SIZE)
FREE = np.full(SIZE, -np.inf)


def objective(targets, *, ridge=0.0, floor=FREE):
    return Objective(Samples(X, targets), ridge * np.eye(SIZE), floor)


def test_training_reaches_its_goal_on_a_curve_and_stops():
    curve = objective(np.sin(3 * X[:, 0]))
    genes, epochs = train(START, curve, most_epochs=500, goal_mse=1e-7)
    assert np.mean(residuals(genes, curve.samples) ** 2) <= 1e-7
    assert epochs < 500


def test_every_epoch_lowers_the_penalised_loss():
    curve = objective(np.sin(3 * X[:, 0]), ridge=0.01)
    losses = [mse * len(X) + 0.01 * g @ g for g, mse in islice(descend(START, curve), 20)]
    assert len(losses) == 20
    assert np.diff(losses).max() < 0


def test_weights_held_at_zero_fit_a_falling_line_by_its_mean():
    floor = fill_genes(1, hidden=0, output=0, bias=-np.inf)
    falling = objective(2 - X[:, 0], floor=floor)
    genes, _ = train(START, falling, most_epochs=200, goal_mse=0)
    assert np.all(genes >= floor)
    assert residuals(genes, Samples(X, np.zeros(len(X)))) == pytest.approx(2, abs=1e-3)


def test_early_stopping_returns_the_genes_that_fitted_the_other_samples_best():
    rng = np.random.default_rng(1)
    noisy, clean = objective(X[:, 0] + rng.normal(0, 0.3, len(X))), Samples(X, X[:, 0])
    genes, epochs = train(START, noisy, most_epochs=500, goal_mse=0, stop_on=clean)
    path = [step for step, _ in islice(descend(START, noisy), epochs + 1)]
    best = np.argmin([np.sum(residuals(step, clean) ** 2) for step in path])
    np.testing.assert_array_equal(genes, path[best])
    assert epochs == best + PATIENCE
