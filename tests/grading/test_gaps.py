import numpy as np
import pandas as pd
import pytest
from simulated_indicators import DIRECT, NAMES, fit_eight, indicator_table, position_table

from ecohealth.health.grading.grades import grade_units
from ecohealth.health.grading.notices import size_notices
from ecohealth.model.measurement_settings import MeasurementSettings
from ecohealth.vocabulary.text import note_column

NAN = np.nan


def notes(grades):
    return note_column(grades.remarks, len(grades.frame), "en")


def unit_of_one_class(name, er, **columns):
    table = indicator_table()[:1].assign(er=er, contag=NAN, **columns)
    table[list(table.filter(like="share_"))] = 0.0
    return table.assign(**{f"share_{name}": 1.0})


@pytest.mark.parametrize("blank", [NAN, 0])
def test_no_forest_takes_the_lowest_position(jenks, blank):
    grades = grade_units(unit_of_one_class("cropland", 0.3, fn2=blank, cohesion=blank), jenks)
    assert grades.positions[["fn2", "cohesion"]].iloc[0].tolist() == [0, 0]
    assert "no forest" in notes(grades)[0]


def test_one_class_is_graded_as_a_contagion_of_100(jenks):
    table = unit_of_one_class("forest", 0.8)
    grades = grade_units(table, jenks)
    pd.testing.assert_frame_equal(grades.frame, grade_units(table.assign(contag=100), jenks).frame)
    assert notes(grades) == ["one land-use class: contag is graded as 100"]


def test_without_shares_an_empty_value_is_simply_missing(jenks):
    grades = grade_units(indicator_table()[NAMES][:1].assign(fn2=NAN), jenks)
    assert notes(grades) == [
        "fn2 is missing: the grade is partial, and rests on the other indicators"
    ]


def test_a_missing_indicator_has_no_position_and_the_others_share_its_weight(direct):
    grades = grade_units(position_table([NAN, 1, 1, 1, 2, 2, 2, 4]), direct)
    row = grades.frame.iloc[0]
    assert np.isnan([grades.positions["u_ndvi"].item(), row["vigour"], row["vor"]]).all()
    assert row[["index", "organisation"]].tolist() == pytest.approx([33 / 12 + 0.5, 0.3])
    assert row["partial"] and row["main_obstacle"] == "u_er"


def test_half_the_weight_may_be_missing_but_no_more(direct):
    table = position_table([[NAN] * 4 + [2.5] * 4, [NAN] * 5 + [2.5] * 3])
    grades = grade_units(table, direct)
    assert grades.frame["grade"][0] == 3
    assert grades.frame.iloc[1].isna().all()
    assert notes(grades)[1] == "no grade: over half of the indicators' weight is missing"
    assert "1 of 2 unit-years" in grades.notices[0].en


def test_a_poorly_covered_unit_has_no_grade_and_is_not_in_the_baseline():
    table = indicator_table()
    table.loc[[0, 1], ["coverage", "ndvi"]] = [[0.79, -0.5], [0.8, 0.95]]
    model = fit_eight(table).model
    grades = grade_units(table, model)
    assert model.unit_years == 79
    assert model.scales[0].knots[::5] == (table["ndvi"][1:].min(), 0.95)
    assert grades.frame["grade"].isna().tolist() == [True] + [False] * 79
    assert notes(grades)[:2] == ["no grade: land use covers under 80% of the unit", ""]


@pytest.mark.parametrize("years", [[2010], [2000, 2010]])
def test_an_indicator_that_a_year_lacks_is_left_out_of_all(years):
    table = indicator_table()
    table.loc[table["year"].isin(years), "ndvi"] = NAN
    fit = fit_eight(table)
    assert fit.model.names == NAMES[1:] and fit.model.left_out == ("ndvi",)
    assert fit.model.weights == pytest.approx([1 / 12] * 6 + [1 / 2])
    assert f"NDVI has no value in {', '.join(map(str, years))}," in fit.notices[0].en
    frame = grade_units(table, fit.model).frame
    assert not frame["partial"].any() and "vigour" not in frame


def test_a_year_that_lacks_nearly_all_takes_nothing_from_the_others():
    table = indicator_table()
    table.loc[table["year"] == 2010, NAMES[1:]] = NAN
    model = fit_eight(table).model
    assert model.names == NAMES
    assert grade_units(table, model).frame["grade"].notna().tolist() == [True] * 40 + [False] * 40


def test_under_a_saved_standard_it_is_a_gap_in_each_unit(jenks):
    assert grade_units(indicator_table().assign(ndvi=NAN), jenks).frame["partial"].all()


def test_the_main_obstacle_weighs_what_the_weakest_does_not(direct):
    # In eighteenths, NDVI lacks 6 × 2, and fn1 only 1 × 5.
    frame = grade_units(position_table([[3, 5, 5, 0, 5, 5, 5, 4], [5] * 8]), direct).frame
    assert frame.loc[0, ["weakest", "main_obstacle"]].tolist() == ["u_fn1", "u_ndvi"]
    assert pd.isna(frame["main_obstacle"][1])


def test_weakest_skips_what_damage_can_raise(direct):
    table = position_table([[3, 0, 0, 4, 0, 2, 4, 3], [1, 0, 0, 4, 0, 2, 4, 3]])
    assert grade_units(table, direct).frame["weakest"].tolist() == ["u_fn2", "u_ndvi"]


def test_weakest_skips_an_indicator_that_is_at_the_bottom_nearly_everywhere():
    table = position_table([[3, 3, 3, 3, 3, 3, cohesion, 2] for cohesion in (0, 0, 0, 1, 4)])
    grades = grade_units(table, fit_eight(table, indicators=DIRECT).model)
    assert set(grades.frame["weakest"]) == {"u_er"}
    assert "Forest cohesion is at the bottom" in grades.notices[0].en


def test_very_unequal_units_are_offered_a_grid():
    (notice,) = size_notices(MeasurementSettings().with_sizes(np.array([5, 250])))
    assert "50 times" in notice.en and not [
        *size_notices(MeasurementSettings().with_sizes(np.array([5, 50])))
    ]


def test_no_rows_give_no_grades(jenks):
    assert grade_units(indicator_table()[:0], jenks).frame.empty
