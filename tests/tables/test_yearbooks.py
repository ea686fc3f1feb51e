"""Headers of several rows, and years that run across the table."""

import csv
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter

from ecohealth.errors import InputError
from ecohealth.tables.join import stack_years
from ecohealth.tables.read import read_table

_ = None
BODY = [["甲", 50, 60, 100, 900], ["乙", 51, 61, 101, 899]]
BY_YEAR = [["甲", 50, 100, 60, 900], ["乙", 51, 101, 61, 899]]
YEARS = [2010, 2020, 2010, 2020]
HALVES = ["B1:C1", "D1:E1"]
# The rows, and the cells that a workbook merges.
LAYOUTS = {
    "years below": ([["地区", "人口", _, "产值", _], [_, *YEARS], *BODY], ["A1:A2", *HALVES]),
    "id below": ([[_, "人口", _, "产值", _], ["地区", *YEARS], *BODY], HALVES),
    "repeated": ([["地区", "人口", "人口", "产值", "产值"], ["地区", *YEARS], *BODY], []),
    "corner": ([["地区", "人口", _, "产值", _], ["年份", *YEARS], *BODY], HALVES),
    "years above": (
        [["地区", "2010年", _, "2020年", _], [_, *["人口", "产值"] * 2], *BY_YEAR],
        ["A1:A2", *HALVES],
    ),
    "years above the id": (
        [[_, 2010, _, 2020, _], ["地区", *["人口", "产值"] * 2], *BY_YEAR],
        HALVES,
    ),
    "title, units and English": (
        [
            ["3-1 各地区人口和产值"],
            [_, _, _, _, "单位：万人"],
            ["地区", "人口", _, "产值", _],
            ["Region", "Population", _, "Output", _],
            [_, "(万人)", _, "(亿元)", _],
            [_, *YEARS],
            ["全省", 101, 121, 201, 1799],
            *BODY,
        ],
        ["A1:E1", "B3:C3", "D3:E3", "B4:C4", "D4:E4", "B5:C5", "D5:E5"],
    ),
    "one quantity": (
        [["地区", "产值（亿元）", _], [_, 2010, 2020], ["甲", 100, 900], ["乙", 101, 899]],
        ["A1:A2", "B1:C1"],
    ),
    **{
        f"beside {other or 'a blank'}": (
            [
                ["地区", "产值", _, _],
                [_, "2010年", "2020年", other],
                *[[r[0], *r[3:], 7] for r in BODY],
            ],
            ["A1:A2", "B1:D1"],
        )
        for other in ("增长(%)", "位次", "(%)", "2020年比2010年增长", _)
    },
    "years with a unit beside a rate": (
        [
            ["地区", "产值", _, _],
            [_, "2010(元)", "2020(元)", "(%)"],
            *[[r[0], *r[3:], 7] for r in BODY],
        ],
        ["A1:A2", "B1:D1"],
    ),
    "growth beside years above": (
        [["地区", 2010, 2020, "增长"], [_, *["产值"] * 3], *[[r[0], *r[3:], 7] for r in BODY]],
        ["A1:A2"],
    ),
    **{
        f"footnote {year}": ([["地区", "人口", _, "产值", _], [_, *YEARS[:3], year], *BODY], HALVES)
        for year in ("2020*", "2020年①", "2020 [1]")
    },
    "footnote in one row": ([["地区", "人口2010", "人口2020", "产值2010", "产值2020*"], *BODY], []),
    "one row": ([["地区", "人口2010", "人口2020", "2010年产值", "产值_2020"], *BODY], []),
    "brackets": ([["地区", "人口(2010)", "人口(2020)", "产值(2010)", "产值(2020)"], *BODY], []),
}


@pytest.fixture(params=["xlsx", "csv"])
def yearbook(request, tmp_path):
    def read(rows, merges=(), *, expect):
        path = tmp_path / f"a.{request.param}"
        if request.param == "csv":
            with path.open("w", encoding="gbk", newline="") as file:
                csv.writer(file).writerows(rows)
        else:
            with xlsxwriter.Workbook(path) as book:
                sheet = book.add_worksheet()
                for cells in merges:
                    sheet.merge_range(cells, "")
                for at, row in enumerate(rows):
                    sheet.write_row(at, 0, row)
        return read_table(path, expect=expect)

    return read


@pytest.mark.parametrize("name", ["产值", "产值 {year}"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_year_gets_its_own_column(yearbook, layout, name):
    table = stack_years(yearbook(*LAYOUTS[layout], expect=["地区", "year", name]), [name])
    assert table.ids("地区").tolist() == ["甲", "乙", "甲", "乙"]
    assert table.years("year").tolist() == [2010, 2010, 2020, 2020]
    assert table.numbers(name).tolist() == [100, 101, 900, 899]


@pytest.mark.parametrize("years", [["2010年", "2020年"], [2010, 2020]])
def test_columns_that_are_named_by_their_year_alone(yearbook, years):
    rows = [["地区", *years, "海拔"], ["甲", 1, 2, 1900]]
    table = stack_years(yearbook(rows, expect=["地区"]), ["{year}年", "海拔"], [2000, 2020])
    np.testing.assert_array_equal(table.numbers("{year}年"), [np.nan, 2])
    assert table.numbers("海拔").tolist() == [1900, 1900]
    assert "no column for 2000" in table.notices[-1].en


@pytest.mark.parametrize("merges", [[], ["A1:A3"]])
@pytest.mark.parametrize("name", ["产值", "Output"])
def test_units_and_english_names_under_the_header(yearbook, name, merges):
    rows = [["地区", "人口", "产值"], [_, "(万人)", "(亿元)"], [_, "Population", "Output"]]
    table = yearbook([*rows, ["甲", 1, 2], ["乙", 3, 4]], merges, expect=["地区", name])
    assert table.ids("地区").tolist() == ["甲", "乙"]
    assert table.numbers(name).tolist() == [2, 4]


@pytest.mark.parametrize("first", [["地区", _], ["地区", "Region"]])
def test_a_heading_over_two_quantities_is_neither(yearbook, first):
    rows = [[first[0], "产值", _], [first[1], "农业", "工业"], ["甲", 1, 2], ["乙", 3, 4]]
    with pytest.raises(InputError, match='no column "产值"'):
        yearbook(rows, ["B1:C1"], expect=["地区", "产值"]).numbers("产值")
    for name in "工业", "产值 工业":
        assert yearbook(rows, ["B1:C1"], expect=["地区", name]).numbers(name).tolist() == [2, 4]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("id,a,b\nQ1,lost,lost\nQ2,1,2\n", 2),
        ("样方,盖度,高度\nQ1,lost,lost\nQ2,1,2\n", 2),
        ("样方,盖度\nQ1,lost\nQ2,1\n", 2),
        ("id,a,b\nQ1,2010,2020\nQ2,1,2\n", 2),
        ("note,year,plot\n,2020,1999\nx,2020,2000\n", 2),
    ],
)
def test_a_first_row_of_data_is_no_part_of_the_header(table, text, count):
    assert len(table(text)) == count


@pytest.mark.parametrize("first", [[1950, 2040], [2020, 2010]])
@pytest.mark.parametrize("tier", [[2010, 2020], ["农业", "工业"]])
def test_values_that_look_like_years_are_no_further_tier(yearbook, tier, first):
    rows = [["地区", "产值", _], [_, *tier], ["甲", *first], ["乙", 3, 4]]
    name = f"产值 {tier[1]}"
    table = yearbook(rows, ["A1:A2", "B1:C1"], expect=["地区", name])
    assert table.numbers(name).tolist() == [first[1], 4]


def test_a_rank_beside_the_years_can_be_asked_for(yearbook):
    rows = [["地区", "产值", _, _], [_, 2010, 2020, "位次"], ["甲", 1, 2, 7]]
    for name in "位次", "产值 位次":
        table = yearbook(rows, ["B1:D1"], expect=["地区", "产值", name])
        assert table.numbers(name).tolist() == [7]


@pytest.mark.parametrize("column", ["产值(2020)", "产值（2020年）", "产值 [2020]*"])
def test_a_lone_year_in_brackets_serves_only_that_year(table, column):
    found = table(f"id,{column}\n1,900\n")
    for names in ["产值"], ["产值", column]:
        stacked = stack_years(found, names, [2010, 2020])
        np.testing.assert_array_equal(stacked.numbers("产值"), [np.nan, 900])
        assert "no column for 2010" in stacked.notices[-1].en
    assert stack_years(found, [column], [2010, 2020]) is found


def test_a_year_with_a_unit_keeps_its_name(table):
    assert table("id,2020,2020(%)\nQ,1,2\n").columns == ["id", "2020", "2020(%)"]


def test_brackets_that_date_nothing(table):
    found = table("id,a(2010),b(2020),c(2015年不变价),d*\n1,2,3,4,5\n")
    assert stack_years(found, ["a", "b"]) is found
    assert stack_years(found, ["c", "d"], [2010, 2020]) is found


def test_a_year_in_a_title_or_a_unit_dates_nothing(table):
    found = table("Year,2020\nid,age,b\n,year,cm\nQ1,1,2\n", expect=["id", "year", "age"])
    assert found.columns == ["id", "age", "b"]
    assert table("Year,2020\nid,a,n,n\nQ1,1,2,3\n", expect=["id"]).columns == ["id", "a", "n", "n"]


def test_a_table_that_has_what_is_asked_for_stays_as_it_is(table):
    for found, names in [
        (table("id,year,a2010\n1,2020,2\n"), ["a"]),
        (table("id,a,a2010\n1,2,3\n"), ["a"]),
        (table("id,a2010,a2020\n1,2,3\n"), ["a", "a2010", "a2020"]),
    ]:
        assert stack_years(found, names) is found


def test_two_columns_of_one_year(table):
    with pytest.raises(InputError, match="could both be"):
        stack_years(table("id,a2010,2010 a\n1,2,3\n"), ["a"])


@pytest.mark.parametrize("wrong", [{"id": [1]}, np.zeros(3), None, 5, ["a.csv"]])
def test_what_is_no_table(wrong):
    with pytest.raises(InputError, match="Give the path of a table, or a DataFrame"):
        read_table(wrong)


@pytest.mark.parametrize("name", ["产值", "Output"])
def test_merged_headings_in_excel_97(name):
    # BODY under three tiers: the names, their English, and the years.
    table = read_table(Path(__file__).with_name("yearbook.xls"), expect=["地区", name])
    assert stack_years(table, [name]).numbers(name).tolist() == [100, 101, 900, 899]


def test_the_id_need_not_come_first(table):
    found = table("产值,,地区\n-,-,\n2010,2020,\n1,2,甲\n", expect=["地区", "产值"])
    assert stack_years(found, ["产值"]).numbers("产值").tolist() == [1, 2]


def test_headings_above_their_middle_column_are_refused(table):
    with pytest.raises(InputError, match='row 1: cannot tell which heading "2000" belongs to'):
        table("id,,a,,,b,\n,2000,2010,2020,2000,2010,2020\nQ,1,2,3,4,5,6\n", expect=["id", "a"])


def test_english_names_with_a_chinese_id_and_a_unit_for_only_one(table):
    text = "地区,人口,,产值,\n,(万人),,,\n,People,,Output,\n,2010,2020,2010,2020\n甲,1,2,3,4\n"
    found = stack_years(table(text, expect=["地区", "People", "Output"]), ["People", "Output"])
    assert found.ids("地区").tolist() == ["甲", "甲"]
    assert found.numbers("Output").tolist() == [3, 4]


def test_an_english_name_over_a_column_of_text(table):
    found = table("地区,类型,产值\n,Type,Output\n甲,县,1\n", expect=["地区", "产值"])
    assert (found.text("类型").tolist(), found.numbers("产值").tolist()) == (["县"], [1])
