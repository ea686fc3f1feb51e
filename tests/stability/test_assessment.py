import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from ecohealth.ann.measures import Errors
from ecohealth.model.assessment import Description
from ecohealth.stability.columns import STABILITY
from ecohealth.stability.scoring.scores import score_survey
from ecohealth.stability.scoring.training import best_of, fit_model
from ecohealth.stability.tables import survey_tables
from ecohealth.vocabulary.text import note_column

pytestmark = pytest.mark.filterwarnings("error")

NAN = np.nan


def survey_of(rows, columns):
    table = pd.DataFrame(rows, columns=["group", *columns])
    return table.assign(id=[f"q{number}" for number in range(len(table))])


def said(result):
    return " ".join(notice.en for notice in result.notices)


@pytest.fixture
def by_hand(declare):
    """The reference means are 40, 1.2, 10 and 4."""
    indicators = [
        declare("cover", 0),
        declare("density", 1.6),
        declare("litter", 0, two_sided=True),
        declare("n", 0),
    ]
    rows = [
        ("wild", 38, 1.2, 10, 4),
        ("wild", 42, 1.2, 10, 4),
        ("belt", 20, 1.3, 10, 4),
        ("belt", 60, 1.0, 15, 9),
        ("belt", 0, 1.9, 0, 0),
        ("belt", 10, NAN, NAN, 3),
        ("belt", 10, NAN, NAN, NAN),
        ("lone", 40, 1.2, 10, 4),
    ]
    survey = survey_of(rows, [indicator.name for indicator in indicators])
    return survey.set_axis([7, 7, 5, 4, 3, 2, 1, 0]), indicators


def test_scores_worked_by_hand(by_hand):
    survey, indicators = by_hand
    scores = score_survey(survey, fit_model(survey, indicators=indicators, reference="wild").model)
    frame = scores.frame
    assert frame.index.equals(survey.index)
    np.testing.assert_array_equal(frame["score"], [1.05, 1, 1.75, 1.5, 5, 3, NAN, 1])
    assert frame["grade"].fillna(0).tolist() == [1, 1, 2, 2, 5, 3, 0, 1]
    weakest = ["cover", "", "cover", "litter", "density", "cover", "", ""]
    assert frame["weakest"].fillna("").tolist() == weakest
    notes = note_column(scores.remarks, 8, "en")
    assert "density is missing" in notes[5] and "litter is missing" in notes[5]
    assert notes[6].startswith("No score") and not any(notes[:5])

    shortfalls = scores.tables["shortfalls"].set_index(["id", "indicator"])
    assert_allclose(
        shortfalls.loc["q5"][["value", "shortfall"]].T, [[10, NAN, NAN, 3], [0.75, NAN, NAN, 0.25]]
    )
    means = scores.tables["group_shortfalls"].set_index("group").loc["belt", "shortfall"]
    assert_allclose(means, [3 / 5, 1.25 / 3, 1.5 / 3, 1.25 / 4])
    assert scores.tables["reference"].values.tolist()[1:3] == [
        ["density", 1.2, 1.6, False],
        ["litter", 10, 0, True],
    ]
    assert scores.tables["groups"]["group"].tolist() == ["lone", "wild", "belt"]
    for words in "it ranks 2", "have no score", "left out of the tests: lone", "so few quadrats":
        assert words in said(scores)


def test_moments_and_samples(example, six):
    tables = fit_model(example, indicators=six, reference="natural").tables
    names = [indicator.name for indicator in six]
    moments = tables["moments"].set_index(["group", "indicator"])
    observed = example.melt("group", names, "indicator").groupby(["group", "indicator"])["value"]
    assert_allclose(
        moments[["n", "mean", "sd"]], observed.agg(["size", "mean", "std"]).loc[moments.index]
    )
    # Four standard errors of 1,000 resamples of ten.
    assert (abs(moments["bootstrap_mean"] - moments["mean"]) < 0.04 * moments["sd"]).all()
    assert (moments["bootstrap_sd"] / moments["sd"]).between(0.83, 0.96).all()

    draws = tables["draws"]
    assert draws["group"].tolist() == ["natural", "1956", "1964", "1981", "1987"] * 160
    long = draws.melt(["distribution", "group"], names, "indicator").join(
        moments, on=["group", "indicator"]
    )
    deviates = ((long["value"] - long["bootstrap_mean"]) / long["bootstrap_sd"]).groupby(
        long["distribution"]
    )
    assert_allclose(deviates.agg(["size", "mean", "std"]), [[2400, 0, 1]] * 2, atol=0.06)
    assert 1.7 < deviates.max()["uniform"] <= 3**0.5 < 2.5 < deviates.max()["normal"]


def test_samples_keep_within_min_and_max(declare):
    survey = survey_of([("a", 100), ("a", 60), ("b", 0), ("b", 40)], ["cover"])
    fit = fit_model(survey, indicators=[declare("cover", 0, min=0, max=100)], reference="a")
    draws = fit.tables["draws"]
    assert (draws["cover"].min(), draws["cover"].max()) == (0, 100)
    assert_allclose(draws["label"], 5 - draws["cover"].clip(upper=80) / 20)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(1, 10), st.integers(1, 6), st.sampled_from([0, 0.3, 3]))
def test_hybrid_equals_the_formula_for_any_seed_and_survey(declare, seed, width, groups, scatter):
    generator = np.random.default_rng(seed)
    names = [f"x{j}" for j in range(width)]
    units = generator.choice([-1, 1], width) * 10.0 ** generator.integers(-4, 5, width)
    members = np.repeat(np.arange(groups), generator.integers(2, 9, groups))
    values = generator.normal(10 - members[:, None], scatter, (len(members), width)) * units
    survey = pd.DataFrame(values, columns=names).assign(
        id=range(len(values)), group=members.astype(str)
    )
    indicators = [declare(name, 0) for name in names]
    model = fit_model(survey, indicators=indicators, reference="0", seed=seed).model
    anywhere = generator.uniform(-5, 15, (200, width)) * units
    expected = 1 + 4 * np.clip(1 - anywhere / values[members == 0].mean(axis=0), 0, 1).mean(axis=1)
    assert_allclose(model.score(anywhere), expected, atol=1e-6, rtol=0)


@pytest.mark.parametrize("seed", range(3))
def test_the_published_training_on_the_example(example, six, seed):
    fit = fit_model(
        example,
        indicators=six,
        reference="natural",
        training="published",
        compare_trainings=True,
        seed=seed,
    )
    errors = fit.tables["errors"]
    published = errors[errors["training"] == "published"]
    assert published["epochs"].tolist() == [500, 1000, 1500, 2000] * 2
    assert published["distribution"][published["chosen"]].tolist() == ["uniform", "normal"]
    assert published["nsce"][published["chosen"]].min() >= 0.998

    scores = score_survey(example, fit.model)
    kept = fit.tables["scores"].merge(published[published["chosen"]][:1])
    assert kept["score"].tolist() == scores.frame["score"].tolist()
    assert len(fit.tables["scores"]) == 50 * 10
    trainings = fit.tables["trainings"]
    assert trainings["published"].tolist() == scores.tables["groups"]["mean"].tolist()
    assert_allclose(trainings["published"], trainings["hybrid"], atol=0.02)
    assert fit.notices == scores.notices == ()
    tables, column = survey_tables(fit.tables | scores.tables), Description(kind=STABILITY).column
    assert len(tables) == len(fit.tables | scores.tables)
    for table, rows in tables.items():
        assert {name for name in rows if not column(name, table).meaning.en} <= {*fit.model.names}


def test_the_best_epochs_win_on_most_measures():
    def errors(rmse, mae, mape):
        return Errors(rmse=rmse, mae=mae, mape=mape, nsce=1 - rmse**2, r=1)

    assert best_of([errors(0.1, 0.09, 0.09), errors(0.2, 0.01, 0.01), errors(0.3, 0.02, 0.02)]) == 1
    assert best_of([errors(0.2, 0.01, 0.01), errors(0.1, 0.02, 0.02)]) == 1


@pytest.mark.parametrize("way", ["hybrid", "published", "own scores"])
def test_renaming_and_shuffling_change_nothing(example, six, way):
    example.loc[[3, 17, 44], "shannon"] = NAN
    example["own"] = (5 - example["crust_thickness"]).clip(1, 5).round()
    names = {"natural": "z", "1956": "1987", "1964": "天然", "1981": "0", "1987": "natural"}
    changed = example.sample(frac=1, random_state=0).assign(group=lambda t: t["group"].map(names))

    def assess(survey, reference):
        options = {"own_scores": survey["own"]} if way == "own scores" else {"training": way}
        fit = fit_model(survey, indicators=six, reference=reference, **options)
        scores = score_survey(survey, fit.model)
        return fit.model.network, {
            **fit.tables,
            **scores.tables,
            "frame": scores.frame.sort_index(),
        }

    (network, tables), (other_network, others) = assess(example, "natural"), assess(changed, "z")
    assert network == other_network
    for stem, table in tables.items():
        table, other = (
            table.replace({c: names for c in table if c.startswith("group")}),
            others[stem],
        )
        if "id" in table:
            other = other.sort_values("id", kind="stable", ignore_index=True)
        assert_frame_equal(table, other, check_exact=True)


def test_a_later_survey_needs_no_reference_quadrats(example, six):
    model = fit_model(example, indicators=six, reference="natural").model
    later = score_survey(example[30:], model)
    assert_frame_equal(later.frame, score_survey(example, model).frame[30:], check_exact=True)
    assert later.tables["groups"]["group"].tolist() == ["1981", "1987"]
    assert later.notices == ()
    as_fraction = score_survey(example.assign(cover=example["cover"] / 100), model)
    assert "far from the saved reference in: cover." in said(as_fraction)


@pytest.mark.parametrize("training", ["hybrid", "published"])
def test_groups_that_lack_some_or_all_indicators(example, six, training):
    example.loc[example["group"] == "1964", "cover"] = NAN
    example.loc[example["group"] == "1987", [indicator.name for indicator in six]] = NAN
    example.loc[30, "group"] = "lone"
    fit = fit_model(example, indicators=six, reference="natural", training=training)
    assert set(fit.tables["draws"]["group"]) == {"natural", "1956", "1964", "1981", "lone"}
    scores = score_survey(example, fit.model)
    expected = 1 + 4 * scores.tables["shortfalls"].groupby("id")["shortfall"].mean()
    assert_allclose(scores.frame["score"], expected, atol=0.1)
    assert scores.frame["score"].isna().sum() == 10
    assert "no value at all of: cover." in said(scores)


def test_the_published_training_owns_up_to_a_poor_fit(example, six):
    model = fit_model(example, indicators=six, reference="natural", training="published").model
    example.loc[49, "bulk_density"] = 2.6  # Far beyond every sample.
    scores = score_survey(example, model)
    assert [bool(note) for note in note_column(scores.remarks, 50, "en")] == [False] * 49 + [True]
    assert "over half a grade from the formula that it was trained on: 1." in said(scores)


def test_a_real_survey(reference, declare):
    survey = pd.read_csv(reference / "quadrats/data_processed_sites.csv", encoding="latin-1")
    survey = survey.rename(columns={"treatment": "group"})
    names = ["cover_vegetation", "cover_moss", "shannon", "richness_R1A", "rlg"]
    options = {"indicators": [declare(name, 0, min=0) for name in names], "reference": "control"}
    scores = score_survey(survey, fit_model(survey, **options).model)
    means = survey.loc[survey["group"] == "control", names].mean()
    expected = 1 + 4 * (1 - survey[names] / means).clip(0, 1).mean(axis=1)
    assert_allclose(scores.frame["score"], expected, atol=1e-6)
    assert scores.tables["groups"]["n"].tolist() == [68, 30, 30, 30]
    assert "within two SDs of the reference: cover_moss." in said(scores)
    assert "only loosely" in said(fit_model(survey, training="published", **options))
