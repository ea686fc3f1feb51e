from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ecohealth.stability.scoring.groups import compare_groups, kruskal_wallis, letters, run_tests
from ecohealth.stability.scoring.model import ShortfallScale, as_score

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("ranks", "rank_sum", "p"),
    [
        ([1, 2, 3, 4, 5, 6, 12, 18, 19, 20], 90, 0.2568),
        ([1, 2, 3, 4, 5, 6, 15, 18, 19, 20], 93, 0.3643),
        (range(1, 11), 55, 0.0002),
    ],
)
def test_the_papers_p_values(ranks, rank_sum, p):
    assert sum(ranks) == rank_sum
    first = np.array(ranks, float)
    _, tests = compare_groups({"a": first, "b": np.setdiff1d(np.arange(1.0, 21), first)})
    assert tests["p"].round(4).tolist() == [p, p]


@given(st.lists(st.lists(st.integers(1, 5), min_size=2, max_size=12), min_size=2, max_size=5))
def test_tied_scores_give_scipys_statistic(samples):
    all_tied = len({score for sample in samples for score in sample}) == 1
    expected = (0, 1) if all_tied else tuple(stats.kruskal(*samples))
    assert kruskal_wallis(samples) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("size", "groups"), [(33, 2), (22, 3), (35, 3)])
def test_groups_with_the_same_scores_do_not_differ(size, groups):
    assert kruskal_wallis([np.arange(size)] * groups) == (0, 1)


def test_tables_worked_by_hand():
    scores = {
        "young": np.arange(30, 40) / 10,
        "lone": np.array([2.5, np.nan]),
        "old": np.ones(10),
        "empty": np.array([np.nan]),
        "natural": np.ones(10),
    }
    groups, tests = compare_groups(scores)
    assert groups["group"].tolist() == ["old", "natural", "lone", "young", "empty"]
    assert groups["n"].tolist() == [10, 10, 1, 10, 0]
    assert groups["rank"].fillna(0).tolist() == [1, 1, 3, 4, 0]
    assert groups["letters"].tolist() == ["a", "a", "", "b", ""]
    assert groups["sd"].tolist() == pytest.approx([0, 0, np.nan, 0.302765, np.nan], nan_ok=True)
    pairs = [["", ""], ["old", "natural"], ["old", "young"], ["natural", "young"]]
    assert tests[["group_a", "group_b"]].values.tolist() == pairs
    # Ten ties in 20 ranks: H = (100 / 7) / (1 − 990 / 7980).
    assert tests["h"][1:].tolist() == pytest.approx([0, 16.309013, 16.309013])
    p = tests["p"][2]
    assert tests["p_holm"].tolist() == pytest.approx([np.nan, 1, 3 * p, 3 * p], nan_ok=True)


def test_one_group_has_no_tests():
    groups, tests = compare_groups({"only": np.array([1.0, 2.0])})
    assert (groups["letters"].tolist(), tests.shape) == (["a"], (0, 5))


@given(st.sets(st.sampled_from(list(combinations("ABCDEFG", 2)))))
def test_groups_share_a_letter_exactly_if_they_do_not_differ(differing):
    marks = letters("ABCDEFG", list(differing))
    assert marks["A"].startswith("a") and all(marks.values())
    for a, b in combinations("ABCDEFG", 2):
        assert set(marks[a]).isdisjoint(marks[b]) == ((a, b) in differing)


def test_letters_go_on_past_z():
    groups = [str(number) for number in range(28)]
    assert list(letters(groups, list(combinations(groups, 2))).values())[25:] == ["z", "a1", "b1"]


@pytest.mark.parametrize(("two_sided", "most"), [(0, 0.07), (2, 0.07), (6, 0.09)])
def test_identical_belts_seldom_differ(declare, two_sided, most):
    """The reference is one of the five. It lies a little nearer to its own mean than they do."""
    generator = np.random.default_rng(0)
    indicators = [declare(f"x{j}", 0, two_sided=j < two_sided) for j in range(6)]
    overall, any_pair = [], []
    for values in generator.normal(10, 2, (1000, 50, 6)):
        scores = as_score(ShortfallScale(indicators, values[:10].mean(axis=0)).labels(values))
        tests = run_tests(dict(zip("abcde", np.split(scores, 5), strict=True)))
        overall.append(tests["p"][0] <= 0.05)
        any_pair.append(tests["p_holm"].min() <= 0.05)
    assert 0.02 <= np.mean(overall) <= most
    assert 0.01 <= np.mean(any_pair) <= 0.07
