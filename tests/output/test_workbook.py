import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from real_runs import AWKWARD, grid, health, prefectures, survey, survey_on_rasters, with_indices
from written_files import by_heading, cell_looks, read_csv, read_sheets, workbook_part

from ecohealth.model.palette import WORST_TO_BEST
from ecohealth.output.workbook import book, rows

# python-calamine announces a change to merged cells, of which the workbook has none.
pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")


def sheets_of(result, folder):
    result.write(folder, map_formats=[])
    return read_sheets(folder)


def test_the_results_come_back_in_words_and_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "_ROWS_AT_ONCE", 7)
    run = health(prefectures(awkward=True))
    sheets = sheets_of(run, tmp_path)
    results = by_heading(sheets["Results"])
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
    assert by_heading(sheets["Positions"])["Name"][:9] == [AWKWARD[0]] * 8 + [AWKWARD[1]]
    assert workbook_part(tmp_path, "worksheets/sheet1").find(".//{*}f") is None


def test_cells_have_formats_and_grade_colours_under_frozen_headings(written):
    folder = written(health(prefectures()))
    assert cell_looks(folder, "Health index")[0] == ("0.000", None)
    assert cell_looks(folder, "Forest share")[0] == ("0.0%", None)
    assert cell_looks(folder, "Landscape fragmentation (per km²)")[0][0] == "0.00000"
    grades, looks = read_csv(folder)["grade"].tolist(), cell_looks(folder, "Grade")
    for grade, words in [(1, "Weak"), (5, "Well")]:
        assert looks[grades.index(grade)] == (f'0" {words}"', WORST_TO_BEST[grade - 1])
    sheet = workbook_part(folder, "worksheets/sheet1")
    assert sheet.find(".//{*}pane").get("topLeftCell") == "C2"
    assert sheet.find("{*}dimension").get("ref") == sheet.find("{*}autoFilter").get("ref")


def test_an_indicator_named_n_is_not_taken_for_a_count(written):
    sheets = read_sheets(written(survey()))
    assert "Nitrogen" in sheets["Results"][0]
    assert by_heading(sheets["Groups"])["Sample size"] == [10] * 4


def test_the_land_around_a_quadrat_has_headings_in_words_and_names_the_vital_class(written):
    headings = read_sheets(written(survey_on_rasters(vital_class="grassland")))["Results"][0]
    assert {"Contagion (0–100)", "Grassland fragmentation (per km²)"} <= set(headings)


def test_a_table_that_is_too_long_points_to_its_csv_file(tmp_path, monkeypatch):
    monkeypatch.setattr(book, "DETAIL_ROWS", 20)
    sheets = sheets_of(health(grid(3)), tmp_path)
    assert len(sheets["Results"]) == 1 + 27
    assert re.fullmatch(r"This table has 216 rows.* positions\.csv\.", sheets["Positions"][1][0])
    monkeypatch.setattr(book, "EXCEL_ROWS", 26)
    assert "results.csv" in sheets_of(health(grid(3)), tmp_path)["Results"][1][0]


def test_any_name_comes_back_as_it_was(written):
    # Reading a table strips the spaces around a name, so these stand inside.
    pairs = product("=1{}<>&\"' \n昆_x", repeat=2)
    names = [f"{a}{b}{c}x" for (b, c), a in product(pairs, "={<&_")] + ["a\x07b", "_x0041_"]
    units = pd.DataFrame({"id": range(len(names)), "name": names})
    result = with_indices(units, {2020: np.full(len(names), 3)})
    sheet = workbook_part(written(result), "worksheets/sheet1")
    stored = [row[1].find(".//{*}t").text for row in sheet.findall(".//{*}row")[1:]]
    unescaped = [re.sub("_x([0-9A-F]{4})_", lambda x: chr(int(x[1], 16)), one) for one in stored]
    assert unescaped == names
