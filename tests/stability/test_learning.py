import numpy as np
import pandas as pd
import pytest

from ecohealth.examples.survey import simulate_survey
from ecohealth.stability.scoring.training import fit_model

pytestmark = pytest.mark.filterwarnings("error")

RULES = {
    "the worst indicator decides": lambda d: 1 + 4 * d.max(axis=1),
    "a tipping point": lambda d: 1 + 4 / (1 + np.exp(25 * (0.2 - d.mean(axis=1)))),
    "three must all hold": lambda d: 5 - 4 * np.prod(1 - d[:, [0, 2, 3]], axis=1),
}


@pytest.fixture
def shortfalls(example, six):
    names, bare = [each.name for each in six], [each.degraded for each in six]
    means = example.loc[example["group"] == "natural", names].mean()
    return lambda survey: ((means - survey[names]) / (means - bare)).clip(0, 1).to_numpy()


def learn(example, six, scores):
    return fit_model(example, indicators=six, reference="natural", own_scores=pd.Series(scores))


def rmse(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_a_nonlinear_rule_is_learnt(example, six, shortfalls, rule):
    seen = shortfalls(example)
    fit = learn(example, six, rule(seen))
    later = pd.concat([simulate_survey(seed) for seed in (1, 2, 3)])
    unseen = shortfalls(later)
    error = rmse(fit.model.score(later[fit.model.names].to_numpy()) - rule(unseen))
    assert error <= rmse(1 + 4 * unseen.mean(axis=1) - rule(unseen)) / 2
    # It is more than a new set of weights.
    line = np.linalg.lstsq(np.insert(seen, 0, 1, axis=1), rule(seen))[0]
    assert error < rmse(line[0] + unseen @ line[1:] - rule(unseen))

    learning = fit.tables["learning"].set_index("method")["rmse"]
    assert learning["formula"] == pytest.approx(rmse(1 + 4 * seen.mean(axis=1) - rule(seen)))
    assert learning["network"] <= learning["formula"] / 2
    assert [notice.en[:26] for notice in fit.notices] == ["The network learnt from 50"]


def test_the_reported_error_is_of_held_out_quadrats(example, six):
    scores = np.random.default_rng(0).uniform(1, 5, 50)
    scores[::2] = np.nan
    fit = learn(example, six, scores)
    assert fit.tables["learning"]["n"].tolist() == [25, 25]
    assert fit.model.learnt_from == 25
    assert fit.tables["learning"]["rmse"][0] > 0.95 * np.nanstd(scores)


def test_scores_that_add_nothing_or_run_backwards_are_flagged(example, six, shortfalls):
    plain = 1 + 4 * shortfalls(example).mean(axis=1)
    assert "no better than the plain formula" in learn(example, six, plain).notices[0].en
    assert "1 means stable" in learn(example, six, 6 - plain).notices[0].en
