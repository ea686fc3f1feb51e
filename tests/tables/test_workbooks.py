import io
import zipfile
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter
from damage import damaged
from hypothesis import given
from hypothesis import strategies as st

from ecohealth.errors import InputError
from ecohealth.tables.read import read_table

# The sheet that `survey` writes, saved as Excel 97 by LibreOffice.
XLS = Path(__file__).with_name("survey.xls")


def survey(path):
    with xlsxwriter.Workbook(path) as book:
        book.set_properties({"created": datetime(2020, 1, 1)})  # The same bytes each time.
        book.add_worksheet("Read me").write(0, 0, "An invented survey")
        sheet = book.add_worksheet("数据")
        sheet.merge_range(0, 1, 0, 5, "Table 1")
        sheet.write_row(2, 1, ["id", "belt", "year", "cover", "depth"])
        sheet.write_column(3, 1, [53, 54, 55], book.add_format({"num_format": "000"}))
        sheet.merge_range(3, 2, 4, 2, "old")
        sheet.write(5, 2, "new")
        sheet.write_column(3, 3, [2020, "2020年"])
        sheet.write(5, 3, date(2021, 7, 1), book.add_format({"num_format": "yyyy-mm-dd"}))
        sheet.write_column(3, 4, [0.125, 0.07, "—"], book.add_format({"num_format": "0.0%"}))
        sheet.write_column(3, 5, [1.234, "2,5"], book.add_format({"num_format": '0.0"%"'}))
        sheet.write_formula(5, 5, "=1/0", None, "#DIV/0!")
        sheet.write(7, 1, "注：示例")
    return path


def sheets(path, **contents):
    with xlsxwriter.Workbook(path, {"default_date_format": "d-mmm"}) as book:
        for name, rows in contents.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return path


def rewritten(path, change, part="xl/worksheets/sheet1.xml"):
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == part else old.read(name))
    return path


@pytest.mark.parametrize("kind", ["xlsx", "xls"])
def test_cells_are_read_as_the_sheet_shows_them(tmp_path, kind):
    table = read_table(XLS if kind == "xls" else survey(tmp_path / "wrong extension.csv"))
    assert table.source.endswith('sheet "数据"')
    assert table.rows.tolist() == [4, 5, 6]
    assert table.ids("id").tolist() == ["053", "054", "055"]
    assert table.text("belt").tolist() == ["old", "old", "new"]
    assert table.years("year").tolist() == [2020, 2020, 2021]
    np.testing.assert_array_equal(table.numbers("cover"), [12.5, 7, np.nan])
    np.testing.assert_array_equal(table.numbers("cover", fraction=True), [0.125, 0.07, np.nan])
    np.testing.assert_array_equal(table.numbers("depth"), [1.234, 2.5, np.nan])


def test_choosing_the_sheet(tmp_path):
    path = sheets(tmp_path / "a.xlsx", A=[["id", "a"], [1, 2]], B=[["id", "b"], [1, 3]], C=[])
    assert read_table(path, expect=["id", "b"]).numbers("b")[0] == 3
    assert read_table(path, sheet="a").numbers("a")[0] == 2
    with pytest.raises(InputError, match=r"any of these sheets: A, B. Name one with `sheet`"):
        read_table(path, expect=["id"])
    with pytest.raises(InputError, match=r'no sheet "D". Choose from: A, B, C'):
        read_table(path, sheet="D")


def test_an_id_that_became_a_date_and_a_truth_among_numbers(tmp_path):
    table = read_table(sheets(tmp_path / "a.xlsx", A=[["id", "a"], [date(2020, 1, 2), True]]))
    with pytest.raises(InputError, match=r"row 2 .*become a date"):
        table.ids("id")
    with pytest.raises(InputError, match=r"TRUE.*not a number"):
        table.numbers("a")


def test_a_formula_without_a_result_is_not_taken_for_missing(tmp_path):
    path = sheets(tmp_path / "a.xlsx", A=[["id", "a"], [1, "=1+1"]])
    with pytest.raises(InputError, match="formula in B2"):
        read_table(rewritten(path, lambda xml: xml.replace(b"<v>0</v>", b"<v/>")))


def test_a_stray_cell_in_the_far_corner(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "id")
        sheet.write(1_000_000, 16_000, "x")
    with pytest.raises(InputError, match="over the limit"):
        read_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize("part", ["xls", "xlsx", "worksheets/sheet2", "styles", "sharedStrings"])
@given(data=st.data())
def test_damage_is_read_or_named(tmp_path_factory, part, data):
    path = survey(tmp_path_factory.mktemp("damaged") / "damaged.xlsx")
    if part.startswith("xls"):
        path.write_bytes(data.draw(damaged((XLS if part == "xls" else path).read_bytes())))
    else:
        rewritten(path, lambda xml: data.draw(damaged(xml)), f"xl/{part}.xml")
    try:
        table = read_table(path, expect=["id"])
        assert len(table.ids("id")) == len(table.numbers("cover")) == len(table.years("year"))
    except InputError as error:
        assert "damaged.xlsx" in str(error)
