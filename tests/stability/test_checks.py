import numpy as np
import pandas as pd
import pytest

import ecohealth
from ecohealth.errors import InputError
from ecohealth.stability.scoring.checks import check_survey
from ecohealth.stability.scoring.scores import score_survey
from ecohealth.stability.scoring.training import fit_model

pytestmark = pytest.mark.filterwarnings("error")

SURVEY = pd.DataFrame(
    {"id": list("abcd"), "group": ["wild", "wild", "1956", "1987"], "cover": [0.1, 0.2, 0.1, 0.0]}
)


@pytest.fixture
def faults(declare):
    def found(survey=SURVEY, *, cover=None, **options):
        indicators = [declare("cover", **{"degraded": 0} | (cover or {}))]
        with pytest.raises(InputError) as caught:
            check_survey(survey, **{"indicators": indicators, "reference": "wild"} | options)
        return caught.value.problems

    return found


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"cover": [0.1, 0.2, np.inf, 0]}, 'impossibly large value: "inf" in quadrat c'),
        ({"cover": [0.1, -3.4e38, 0, 0]}, "impossibly large value"),
        ({"cover": [0.1, None, 0.1, 0]}, "fewer than two values in the reference group"),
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
        ({"own_scores": pd.Series([1, 2, 3, None])}, "there are 3"),
        ({"own_scores": pd.Series([1, 2])}, "the survey's index"),
        ({"survey": SURVEY[:0]}, "no quadrats"),
        ({"survey": pd.DataFrame({"id": range(101), "group": range(101)})}, "101 groups"),
    ],
)
def test_other_faults(faults, options, message):
    (fault,) = faults(**options)
    assert message in fault


def site(survey=SURVEY, **keys):
    quadrats = {"path": survey, "id": "id", "group": "group", "reference": "wild"}
    indicators = {"cover": {"degraded": 0, "min": 0}}
    return {"kind": "stability", "quadrats": quadrats, "indicators": indicators} | keys


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (site(SURVEY.assign(cover=[0.1, "thin", 0.1, 0])), 'row 2 ("thin"): not a number'),
        (site(SURVEY.assign(id=list("abbd"))), 'repeated: "b" (rows 2, 3)'),
        (site(SURVEY.assign(group=["wild", "wild", None, " "])), 'row 4 (""): the group is empty'),
        (site(SURVEY.drop(columns="group")), 'no column "group"'),
        (site(SURVEY.rename(columns={"cover": "covr"})), 'Did you mean "covr"?'),
        (site(SURVEY[["id", "group", "cover", "cover"]]), '2 columns could be "cover"'),
        (site(SURVEY.assign(cover=[0.1, 0.2, -1, 0])), '"-1.0" in quadrat c'),
        (site(grading={"training": "hybird"}), "should be 'hybrid' or 'published'"),
        (site(seed=-1), "seed"),
    ],
)
def test_an_assessment_refuses_faults_before_it_trains(faulty, message):
    with pytest.raises(InputError) as caught:
        ecohealth.assess(faulty)
    (fault,) = caught.value.problems
    assert message in fault


@pytest.mark.parametrize("name", ["id", "group", "score", "year"])
def test_an_indicator_may_not_be_named_like_a_column_of_the_results(name):
    with pytest.raises(InputError, match="name of a column"):
        ecohealth.assess(site(indicators={name: {"column": "cover", "degraded": 0}}))


def test_all_faults_come_at_once(declare):
    with pytest.raises(InputError) as caught:
        check_survey(
            SURVEY.assign(cover=[1, 1e30, 3, 4], score=1.0),
            indicators=[declare("cover", 0), declare("cover", 0), declare("score", 0)],
            reference="natural",
            own_scores=pd.Series([0, 1, 2, 3]),
            training="published",
        )
    for words in [
        "cannot learn",
        "declared 2 times",
        "name of a column",
        "impossibly large",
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


@pytest.mark.parametrize(
    ("later", "message"),
    [
        (SURVEY.drop(columns="cover"), 'no column "cover"'),
        (SURVEY.assign(cover=-9999), '"-9999.0" in quadrat a'),
        (SURVEY.assign(cover=np.nan), "No quadrat has half"),
    ],
)
def test_a_later_survey_is_checked_too(later, message):
    model = ecohealth.assess(site()).model
    with pytest.raises(InputError, match=message):
        ecohealth.assess(site(later, grading={"standard": model}))
