import numpy as np
import pandas as pd
import pytest

from ecohealth.errors import InputError
from ecohealth.tables.join import match_rows, year_column


def keys(ids, years=None):
    return pd.DataFrame({"id": ids, "year": pd.array(years or [None] * len(ids), "Int64")})


def joined(table, units):
    match = match_rows(table, units, id="id")
    return match.take(table.numbers("v")), " ".join(notice.en for notice in match.notices)


def test_by_id_and_year_with_both_remainders_listed(table):
    found = table("id,年份,v\nb,2020年,1\na,2020,2\na,2010,3\nz,2010,4\n")
    values, notices = joined(found, keys(["a", "a", "b", "b"], [2010, 2020, 2010, 2020]))
    assert year_column(found) == "年份"
    np.testing.assert_array_equal(values, [3, 2, np.nan, 1])
    assert "no unit (1): z (2010)" in notices
    assert "no row (1): b (2010)" in notices


@pytest.mark.parametrize("text", ["id,v\n2.0,5\n1,4\n", "id,year,v\n2,,5\n1,,4\n"])
def test_a_table_without_years_applies_to_all(table, text):
    values, notices = joined(table(text), keys(["1", "2", "1"], [2010, 2010, 2020]))
    assert (values.tolist(), notices) == ([4, 5, 4], "")


def test_units_without_years_take_one_year_only(table):
    assert joined(table("id,year,v\na,2020,1\n"), keys(["a"]))[0].tolist() == [1]
    with pytest.raises(InputError, match="several years"):
        joined(table("id,year,v\na,2020,1\na,2010,2\n"), keys(["a"]))


@pytest.mark.parametrize(("own", "wanted"), [("53", "053"), ("053", "53"), ("q 1", "Q1")])
def test_respelt_ids_are_joined_and_told(table, own, wanted):
    values, notices = joined(table(f"id,v\n{own},1\n"), keys([wanted]))
    assert values.tolist() == [1]
    assert f"{own} = {wanted}" in notices


def test_ids_that_differ_in_zeros_on_both_sides_stay_apart(table):
    assert joined(table("id,v\n53,1\n053,2\n"), keys(["053", "53"]))[0].tolist() == [2, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,v\n53,1\n", "cannot be joined"),
        ("id,v\nx,1\n", "no row matches a unit.*x; the units are 053"),
        ("id,year,v\n053,1999,1\n", r"053 \(1999\); the units are 053 \(2020\)"),
        ("id,v\n053,1\n053,2\n", "rows 2, 3"),
        ("id,year,v\n053,2020,1\n0053,,2\n", "row 3 .*year is missing"),
    ],
)
def test_refusals(table, text, message):
    with pytest.raises(InputError, match=message):
        joined(table(text), keys(["053", "0053"], [2020, 2020]))
