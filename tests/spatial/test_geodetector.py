import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ecohealth.spatial.geodetector import detect
from ecohealth.study.relate import EFFECTS

pytestmark = pytest.mark.filterwarnings("error")

TWO_BY_TWO = pd.DataFrame({"a": list("xxyy"), "b": list("uvuv")})


def test_q_and_p_of_a_case_worked_by_hand():
    # Squares: 2 + 2 within the strata, 17.5 in all. Of 20 splits, this and its mirror are the best.
    factors = pd.DataFrame({"soil": list("sssttt"), "rain": [10, 11, 12, 90, 91, 92]})
    drivers = detect(np.arange(1, 7), factors, classes=2, draws=9999).drivers
    assert drivers[["factor", "strata", "n"]].values.tolist() == [["soil", 2, 6], ["rain", 2, 6]]
    assert drivers["q"].tolist() == pytest.approx([1 - 4 / 17.5] * 2)
    assert drivers["p"].tolist() == pytest.approx([0.1] * 2, abs=0.012)


@pytest.mark.parametrize(
    ("values", "factors", "effect"),
    [
        ([0, 1, 2, 3], TWO_BY_TWO, "independent"),
        ([0, 1, 1, 0], TWO_BY_TWO, "nonlinear enhancement"),
        ([0, 0, 1, 1], TWO_BY_TWO, "no gain"),
        ([0, 1, 2], pd.DataFrame({"a": list("xxy"), "b": list("uvv")}), "bivariate enhancement"),
    ],
)
def test_interactions(values, factors, effect):
    result = detect(values, factors)
    assert result.interactions.values.tolist() == [["a", "b", pytest.approx(1), 1, effect]]
    assert effect in EFFECTS
    assert "by chance" in result.notices[0].en


def test_p_agrees_with_analysis_of_variance_on_normal_data():
    generator = np.random.default_rng(0)
    zones = generator.integers(8, size=400)
    values = generator.normal(size=400) + 0.04 * zones
    expected = stats.f_oneway(*(values[zones == zone] for zone in range(8))).pvalue
    drivers = detect(values, pd.DataFrame({"zone": pd.Categorical(zones)}), draws=9999).drivers
    assert drivers["strata"][0] == 8
    assert drivers["p"][0] == pytest.approx(expected, abs=0.02)


def test_noise_is_rejected_in_at_most_seven_percent_of_trials():
    generator = np.random.default_rng(0)
    p = [
        detect(
            generator.normal(size=16), pd.DataFrame({"x": generator.random(16)}), seed=s, draws=199
        ).drivers["p"][0]
        for s in range(1000)
    ]
    assert 0.03 <= np.mean(np.array(p) <= 0.05) <= 0.07


def test_gaps_and_constant_factors():
    factors = pd.DataFrame(
        {"soil": ["s", "s", "t", "t", None, "t"], "flat": 2.0, "unknown": np.nan}
    )
    result = detect([1, 3, 5, 7, 100, np.nan], factors)
    assert result.drivers["n"].tolist() == [4, 5, 0]
    assert result.drivers["q"].tolist() == pytest.approx([0.8, 0, np.nan], nan_ok=True)
    assert result.drivers["p"][1] == 1
    assert result.interactions["effect"].isna().tolist() == [False, True, True]
    assert "unknown" in result.notices[0].en
    assert detect([2, 2, 2, 2], TWO_BY_TWO).drivers["q"].isna().all()
