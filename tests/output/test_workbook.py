import re
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from ecohealth.vocabulary.sheets import SHEETS
from hypothesis import example, given
from hypothesis import strategies as st
from made_up_results import AWKWARD, grid, health, prefectures, stability
from python_calamine import CalamineWorkbook

from ecohealth.model.palette import grade_colours
from ecohealth.output.workbook import book, rows
from ecohealth.output.workbook.book import write_workbook

# python-calamine announces a change to merged cells, of which the workbook has none.
pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")


def written(run, folder):
    write_workbook(run, folder / "results.xlsx")
    with CalamineWorkbook.from_path(folder / "results.xlsx") as workbook:
        return {name: workbook.get_sheet_by_name(name).to_python() for name in workbook.sheet_names}


def columns(sheet):
    return {heading: list(values) for heading, *values in zip(*sheet, strict=True)}


def part(folder, name):
    with zipfile.ZipFile(folder / "results.xlsx") as archive:
        return ElementTree.fromstring(archive.read(f"xl/{name}.xml"))


def look_of(folder, row, place):
    """The number format and fill of a cell of the first sheet."""
    cell = part(folder, "worksheets/sheet1").findall(".//{*}row")[row][place]
    styles = part(folder, "styles")
    style = styles.find("{*}cellXfs")[int(cell.get("s"))]
    formats = {one.get("numFmtId"): one.get("formatCode") for one in styles.find("{*}numFmts")}
    fill = styles.find("{*}fills")[int(style.get("fillId"))].find(".//{*}fgColor")
    return formats.get(style.get("numFmtId")), None if fill is None else fill.get("rgb")


def test_the_results_come_back_in_words_and_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "_ROWS_AT_ONCE", 7)
    run = health(prefectures(awkward=True))
    sheets = written(run, tmp_path)
    results = columns(sheets["Results"])
    assert len(sheets) == 1 + len(run.tables) + 2
    assert results["ID"] == run.units["id"].tolist()
    assert results["Name"][:5] == AWKWARD
    for heading, name in [
        ("Health index", "index"),
        ("Area (km²)", "area_km2"),
        ("Grade", "grade"),
    ]:
        assert (results[heading][15] == "") == (name != "area_km2")
        numbers = [np.nan if value == "" else value for value in results[heading]]
        np.testing.assert_allclose(numbers, run.units[name].astype(float), rtol=1e-15)
    assert set(results["Borderline"]) == {"Yes", "No", ""}
    assert columns(sheets["Positions"])["Name"][:9] == [AWKWARD[0]] * 8 + [AWKWARD[1]]
    assert part(tmp_path, "worksheets/sheet1").find(".//{*}f") is None


def test_cells_have_formats_and_grade_colours_under_frozen_headings(tmp_path):
    run = health(prefectures())
    headings = written(run, tmp_path)["Results"][0]
    assert look_of(tmp_path, 1, headings.index("Health index")) == ("0.000", None)
    assert look_of(tmp_path, 1, headings.index("Forest share")) == ("0.0%", None)
    assert look_of(tmp_path, 1, headings.index("Landscape fragmentation (per km²)"))[0] == "0.00000"
    for grade, words in [(1, "Weak"), (5, "Well")]:
        row = run.units["grade"].eq(grade).idxmax() + 1
        colour = "FF" + grade_colours("health")[grade][1:].upper()
        assert look_of(tmp_path, row, headings.index("Grade")) == (f'0" {words}"', colour)
    sheet = part(tmp_path, "worksheets/sheet1")
    assert sheet.find(".//{*}pane").get("topLeftCell") == "C2"
    assert sheet.find("{*}dimension").get("ref") == sheet.find("{*}autoFilter").get("ref")


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("make", [lambda **fields: health(grid(3), **fields), stability])
def test_every_column_is_explained_and_the_limits_are_stated(tmp_path, make, language):
    run = make(language=language, name="<r>a&b</r>")
    *tables, (_, explained), (_, about) = written(run, tmp_path).items()
    expected = [[title, heading] for title, sheet in tables for heading in sheet[0]]
    assert [row[:2] for row in explained[1:]] == expected
    assert [name for _, _, name, meaning in explained[1:] if not meaning] == []
    assert about[0][0] == run.name
    assert run.notices[1](language) in [row[1] for row in about]


def test_an_indicator_named_n_is_not_taken_for_a_count(tmp_path):
    sheets = written(stability(), tmp_path)
    assert "Nitrogen" in sheets["Results"][0]
    assert columns(sheets["Groups"])["Sample size"] == [10] * 4


def test_the_land_around_a_quadrat_has_headings_in_words(tmp_path):
    run = stability(located=False)
    sheets = written(replace(run, units=run.units.assign(contag=50.0)), tmp_path)
    assert "Contagion (0–100)" in sheets["Results"][0]


def test_a_table_that_is_too_long_points_to_its_csv_file(tmp_path, monkeypatch):
    monkeypatch.setattr(book, "DETAIL_ROWS", 20)
    sheets = written(health(grid(3)), tmp_path)
    assert len(sheets["Results"]) == 1 + 27
    assert re.fullmatch(r"This table has 216 rows.* positions\.csv\.", sheets["Positions"][1][0])
    monkeypatch.setattr(book, "EXCEL_ROWS", 26)
    assert "results.csv" in written(health(grid(3)), tmp_path)["Results"][1][0]


def test_sheet_titles_are_ones_that_excel_accepts():
    for language in ("en", "zh"):
        titles = [sheet.title(language) for sheet in SHEETS.values()]
        assert len(set(titles)) == len(titles)
        assert all(re.fullmatch(r"[^][:*?/\\]{1,31}", title) for title in titles)


PLAIN = replace(stability(located=False), tables={}, simulated=False)


@given(st.text("=1{}<>&\"' \n昆_x", min_size=1, max_size=8))
@example("a\x07b")
@example("_x0041_")
def test_any_name_comes_back_as_it_was(tmp_path_factory, name):
    folder = tmp_path_factory.getbasetemp()
    units = pd.DataFrame({"id": [name], "score": [np.inf]})
    write_workbook(replace(PLAIN, units=units), folder / "results.xlsx")
    text, number = part(folder, "worksheets/sheet1").findall(".//{*}row")[1]
    stored = text.find(".//{*}t").text
    assert re.sub("_x([0-9A-F]{4})_", lambda code: chr(int(code[1], 16)), stored) == name
    assert len(number) == 0
