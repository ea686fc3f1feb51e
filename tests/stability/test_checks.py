import numpy as np
import pandas as pd
import pytest

from ecohealth.errors import InputError
from ecohealth.stability.scoring.scores import check_survey, fit_model, score_survey

pytestmark = pytest.mark.filterwarnings("error")

SURVEY = pd.DataFrame(
    {"id": list("abcd"), "group": ["wild", "wild", "1956", "1987"], "cover": [0.1, 0.2, 0.1, 0.0]}
)


@pytest.fixture
def faults(declare):
    def found(survey=SURVEY, *, cover=None, **options):
        indicators = [declare("cover", **{"degraded": 0} | (cover or {}))]
        with pytest.raises(InputError) as caught:
            fit_model(survey, **{"indicators": indicators, "reference": "wild"} | options)
        return caught.value.problems

    return found


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"cover": [0.1, "thin", 0.1, 0]}, '"cover" has text for a number: "thin" in quadrat b'),
        ({"cover": [0.1, 0.2, np.inf, 0]}, 'impossibly large value: "inf" in quadrat c'),
        ({"cover": [0.1, -3.4e38, 0, 0]}, "impossibly large value"),
        ({"cover": [0.1, None, 0.1, 0]}, "fewer than two values in the reference group"),
        ({"id": list("abbd")}, "more than once: b."),
        ({"group": ["wild", "wild", None, " "]}, "have no group: c, d."),
    ],
)
def test_faults_in_the_table(faults, columns, message):
    (fault,) = faults(SURVEY.assign(**columns))
    assert message in fault


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "Wilde"}, 'reference group "Wilde". Did you mean "wild"?'),
        ({"reference": "1956"}, '"1956" has only one quadrat, c.'),
        ({"cover": {"degraded": 0.15}}, "degraded is 0.15, which equals the mean of the reference"),
        ({"cover": {"degraded": np.nan}}, "must be finite"),
        ({"cover": {"min": 1, "max": 0}}, "Give a lower min"),
        ({"cover": {"degraded": -1, "min": 0}}, "outside its min and max"),
        ({"cover": {"min": 0, "max": 0.1}}, 'from 0 to 0.1, but has "0.2" in quadrat b'),
        ({"indicators": []}, "no indicators"),
        ({"training": "hybird"}, 'Did you mean "hybrid"?'),
        ({"seed": -1}, "seed is -1"),
        ({"own_scores": pd.Series([1, 2, 3, None])}, "there are 3"),
        ({"own_scores": pd.Series([1, 2])}, "the survey's index"),
        ({"survey": SURVEY[:0]}, "no quadrats"),
        ({"survey": SURVEY.drop(columns="group")}, 'no column "group"'),
        ({"survey": SURVEY.rename(columns={"cover": "Cover"})}, 'Did you mean "Cover"?'),
        ({"survey": SURVEY[["id", "group", "cover", "cover"]]}, "two columns named cover"),
        ({"survey": pd.DataFrame({"id": range(101), "group": range(101)})}, "101 groups"),
    ],
)
def test_other_faults(faults, options, message):
    (fault,) = faults(**options)
    assert message in fault


def test_all_faults_come_at_once(declare):
    with pytest.raises(InputError) as caught:
        check_survey(
            SURVEY.assign(cover=list("1x34"), score=1.0),
            indicators=[declare("cover", 0), declare("cover", 0), declare("score", 0)],
            reference="natural",
            own_scores=pd.Series([0, 1, 2, 3]),
            training="published",
        )
    for words in [
        "cannot learn",
        "declared 2 times",
        "name of a column",
        "text",
        '"natural"',
        "1 to 5",
    ]:
        assert str(caught.value).count(words) == 1


@pytest.mark.parametrize("name", ["n", "p", "mean", "value", "indicator", "reference", "土壤 水分"])
def test_an_indicator_may_be_named_like_another_tables_column(declare, name):
    survey = SURVEY.rename(columns={"cover": name}).convert_dtypes()
    fit = fit_model(survey, indicators=[declare(name, 0)], reference="wild")
    assert fit.tables["moments"]["n"].tolist() == [2, 1, 1]
    assert score_survey(survey, fit.model).frame["grade"].tolist() == [2, 1, 2, 5]


def test_a_later_survey_is_checked_too(declare):
    model = fit_model(SURVEY, indicators=[declare("cover", 0, min=0)], reference="wild").model
    with pytest.raises(InputError, match='no column "cover"'):
        score_survey(SURVEY.drop(columns="cover"), model)
    with pytest.raises(InputError, match='"-9999" in quadrat a'):
        score_survey(SURVEY.assign(cover=-9999), model)
    with pytest.raises(InputError, match="No quadrat has half"):
        score_survey(SURVEY.assign(cover=np.nan), model)
