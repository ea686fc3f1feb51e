"""A period is a year or a plan. A plan is compared with its own year, and moves nothing else."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from simulated_indicators import fit_eight, indicator_table

from ecohealth.health.grading.change import compare_periods, graded_years, year_to_year
from ecohealth.health.grading.change_tables import change_tables
from ecohealth.health.grading.grades import grade_units
from ecohealth.model.period import Comparison, Period

YEARS = (2000, 2005, 2010, 2015, 2020)
each_year = pytest.mark.parametrize("year", [2000, 2010, 2020], ids=["first", "middle", "last"])


@pytest.fixture(scope="module")
def real():
    """The rows of each real year. Some lack NDVI, and u03 has no grade in 2010."""
    table = indicator_table(units=12, years=YEARS)
    table.loc[::7, "ndvi"], table.loc[27, "coverage"] = np.nan, 0.1
    return {Period(year): table[table["year"] == year] for year in YEARS}


@pytest.fixture(scope="module")
def model(real):
    return fit_eight(pd.concat(real.values())).model


def planned(year, seed=1):
    """Other land for the same units, and for one more."""
    return indicator_table(units=13, years=[year], seed=seed)


def compared(by_period, model):
    """The changes, the steps from year to year, who has a grade when, and the tables by name."""
    table = pd.concat(by_period.values(), ignore_index=True)
    ends = np.cumsum([len(rows) for rows in by_period.values()])
    periods = dict(zip(by_period, np.split(np.arange(len(table)), ends[:-1]), strict=True))
    grades = grade_units(table, model)
    changes = compare_periods(table, periods, grades, model, {})
    graded = graded_years(table, periods, grades)
    tables = change_tables(table.join(grades.frame), periods, graded, changes)
    return changes, year_to_year(graded, changes), graded, {t.name: rows for t, rows in tables}


def assert_same_change(one, other):
    assert_frame_equal(one.units.sort_index(), other.units.sort_index(), check_exact=True)
    assert_frame_equal(one.moves.sort_index(), other.moves.sort_index(), check_exact=True)


@each_year
def test_a_plan_has_the_numbers_of_its_rows_as_a_later_year(real, model, year):
    own, plan, later = Period(year), Period(year, plan="highway"), Period(2030)
    changes, *_ = compared(real | {plan: planned(year)}, model)
    as_a_year, *_ = compared({own: real[own], later: planned(2030)}, model)
    assert [pair for pair in changes if plan in pair] == [Comparison(own, plan)]
    assert_same_change(changes[own, plan], as_a_year[own, later])
    assert changes[own, plan].index_change.all()
    assert len(changes[own, plan].units) == (11 if year == 2010 else 12)


@each_year
def test_a_plan_moves_no_change_or_trend_of_the_years(real, model, year):
    # Each plan stands right after its year, as it would in a list of periods.
    periods = real | {Period(year, plan="highway"): planned(year)}
    periods = dict(sorted(periods.items(), key=lambda item: item[0].year))
    changes, steps, graded, tables = compared(periods, model)
    plain_changes, plain_steps, plain_graded, plain_tables = compared(real, model)

    assert [pair for pair in changes if pair.after.is_real] == list(plain_changes)
    for pair, change in plain_changes.items():
        assert_same_change(changes[pair], change)
    labels = ["2000–2005", "2005–2010", "2010–2015", "2015–2020"]
    assert [step.label for step in steps] == [step.label for step in plain_steps] == labels
    assert_frame_equal(graded.loc[:, graded.any()], plain_graded)
    assert set(tables) == {"changes", "change_parts", "grade_changes", "trends"}
    for name, rows in tables.items():
        assert_frame_equal(rows, plain_tables[name], check_exact=True)


def test_plans_are_not_years(real, model):
    """Three years and two plans give no trend, and one year and two plans give no step."""
    plans = {Period(2010, plan=name): planned(2010, seed) for seed, name in enumerate("ab")}
    *_, tables = compared({Period(year): real[Period(year)] for year in YEARS[:3]} | plans, model)
    assert set(tables) == {"changes", "change_parts", "grade_changes"}
    changes, steps, graded, tables = compared({Period(2010): real[Period(2010)]} | plans, model)
    assert [pair.label for pair in changes] == ["2010–a", "2010–b"]
    assert (steps, graded.index.tolist(), tables) == ({}, [Period(2010)], {})


def test_a_plan_that_alters_one_unit_changes_that_unit_alone(real, model):
    own, plan = Period(2020), Period(2020, plan="quarry")
    quarry = real[own].assign(fn1=real[own]["fn1"].mask(real[own]["id"] == "u04", 99))
    changes, *_ = compared(real | {plan: quarry[::-1]}, model)
    parts = changes[own, plan].parts.fillna(0).stack()
    assert parts[parts != 0].index.tolist() == [("u04", "fn1")] and parts["u04", "fn1"] < 0


def test_rows_are_matched_by_id(real, model):
    periods = real | {Period(2010, plan="highway"): planned(2010)[2:]}
    shuffled = {
        period: rows.sample(frac=1, random_state=seed)
        for seed, (period, rows) in enumerate(periods.items())
    }
    (changes, *_, tables), (expected, *_, in_order) = (
        compared(one, model) for one in (shuffled, periods)
    )
    assert list(changes) == list(expected)
    for pair, change in expected.items():
        assert_same_change(changes[pair], change)
    for name, rows in in_order.items():
        keys = [key for key in ("id", "year_to", "indicator") if key in rows and "id" in rows]
        one, other = (frame.sort_values(keys, ignore_index=True) for frame in (tables[name], rows))
        assert_frame_equal(one, other)


def test_cluster_changes_are_matched_by_id(real, model):
    table = pd.concat([real[Period(2015)], real[Period(2020)][::-1]], ignore_index=True)
    table["ndvi"] = table["ndvi"].fillna(0.8)
    table["cluster"] = np.where(table["id"] < "u04", "high-high", "low-low")
    periods = {Period(2015): np.arange(12), Period(2020): np.arange(12, 24)}
    grades = grade_units(table, model)
    changes = compare_periods(table, periods, grades, model, {})

    def clusters_of(index):
        pytest.fail("No data are missing, so no clusters need to be found again.")

    graded, units = graded_years(table, periods, grades), table.join(grades.frame)
    tables = change_tables(units, periods, graded, changes, clusters_of=clusters_of)
    moves = {one.name: rows for one, rows in tables}["cluster_changes"]
    assert moves.to_numpy()[:, 2:].tolist() == [
        ["high-high", "high-high", 4],
        ["low-low", "low-low", 8],
    ]
