"""A table is declared once, and every output and the manual show it from that declaration."""

import ast
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from drawn_figures import blank_axes, colours_at, words
from real_runs import from_rasters, grid, health, survey, survey_on_rasters
from written_files import by_heading, read_csv, read_sheets, table_on

import ecohealth
from ecohealth.model.column import Column, Table
from ecohealth.model.palette import SEQUENTIAL
from ecohealth.model.shared_columns import SHARED_COLUMNS
from ecohealth.vocabulary.text import Text

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")

NAME = "<r>a&b</r>"
# Between them, these runs have every table.
RUNS = {
    "health from a table": lambda language: health(
        grid(4),
        years=range(2016, 2021),
        drivers=True,
        grading={"graded": "judged"},
        name=NAME,
        language=language,
    ),
    "health from rasters": lambda language: from_rasters(name=NAME, language=language),
    "survey": lambda language: survey_on_rasters(
        quadrats={"scores": "judged"},
        grading={"compare_trainings": True},
        name=NAME,
        language=language,
    ),
}


def explained(folder):
    """The workbook's rows of a sheet, a heading, a column's name and its meaning."""
    return list(read_sheets(folder).values())[-2][1:]


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("run", RUNS)
def test_every_column_is_explained_and_the_limits_are_stated(written, run, language):
    result = RUNS[run](language)
    *tables, (_, columns), (_, about) = read_sheets(written(result)).items()
    assert len(tables) == 1 + len(result.tables)
    assert all(re.fullmatch(r"[^][:*?/\\]{1,31}", title) for title, _ in tables)
    expected = [[title, heading] for title, sheet in tables for heading in sheet[0]]
    assert [row[:2] for row in columns[1:]] == expected
    letter = {"en": "[a-z]", "zh": "[一-鿿]"}[language]
    assert [name for *_, name, meaning in columns[1:] if not re.search(letter, meaning)] == []
    assert about[0][0] == NAME
    assert set(result.notices) < {row[1] for row in about}


def test_the_manual_lists_the_tables_of_real_runs_and_no_others(written, repository):
    found = {}
    for make in RUNS.values():
        result = make("en")
        *tables, _, (_, about) = read_sheets(written(result)).items()
        # A setting further down has the same title as the sheet "Standard".
        meanings, names = dict(reversed(about)), ["results", *result.tables]
        assert {path.stem for path in written(result).glob("*.csv")} == set(names)
        found |= {name: meanings[title] for name, (title, _) in zip(names, tables, strict=True)}
    manual = (repository / "docs/outputs.md").read_text(encoding="utf-8")
    section = manual.split("\n## Tables\n")[1].split("\n## ")[0]
    assert dict(re.findall(r"^\| `(\w+)\.csv` \| (.*) \|$", section, re.MULTILINE)) == found


NESTS = Table(
    "nests",
    Text("Nests", "鸟巢"),
    Text("The nests that were counted", "调查所得的鸟巢"),
    (
        Column(
            "nests_per_ha",
            Text("Nest density", "鸟巢密度"),
            Text("Occupied nests over the area searched", "有鸟的巢数除以调查面积"),
            unit=Text("per ha", "个/公顷"),
            decimals=1,
        ),
    ),
)


def with_nests(result):
    """As if the assessment had one more step. The rows are in another order than the units."""
    keys = result.units.filter(["id", "year"])
    densities = np.append(np.inf, np.arange(1, len(keys)) + 0.26)
    rows = pd.DataFrame(keys).assign(nests_per_ha=densities)[::-1].reset_index(drop=True)
    assessment = replace(result._assessment, tables={**result._assessment.tables, NESTS: rows})
    return ecohealth.Result(assessment, None, [], result._output), rows


@pytest.mark.parametrize(
    ("make", "language"),
    [(lambda **keys: health(grid(3), **keys), "en"), (survey, "en"), (survey, "zh")],
    ids=["health", "survey", "survey in Chinese"],
)
def test_a_new_table_appears_in_every_output(show, written, make, language):
    result, rows = with_nests(make(language=language))
    folder, title, meaning = written(result), NESTS.title(language), NESTS.meaning(language)
    heading = {"en": "Nest density (per ha)", "zh": "鸟巢密度（个/公顷）"}[language]
    densities = rows["nests_per_ha"].tolist()[:-1]

    csv = read_csv(folder, "nests")
    assert csv.columns.tolist() == [*rows, "data_origin"]
    assert csv["nests_per_ha"].tolist()[:-1] == densities

    sheets = read_sheets(folder)
    *_, columns, about = sheets.values()
    assert by_heading(sheets[title])[heading] == [*densities, ""]  # Excel has no infinity.
    assert [title, heading, "nests_per_ha", NESTS.columns[0].meaning(language)] in columns
    assert [title, meaning] in about

    page = show(folder)
    assert page.text_content("[data-table=nests] summary") == f"{title} {meaning}"
    page.click("[data-table=nests] summary")
    page.wait_for_selector("[data-table=nests] td")
    headings, first, *_ = table_on(page, "[data-table=nests]")
    assert (headings[-1], first[-1]) == (heading, f"{densities[0]:.1f}")


def test_the_column_of_a_new_table_can_be_drawn():
    result, _ = with_nests(health(grid(3), years=[2020]))
    ax = result.plot("nests_per_ha", ax=blank_axes())
    assert ax.get_title("left") == "Nest density · 2020"
    assert "Nest density (per ha)" in words(ax.figure)
    ends = grid(3).centroid.get_coordinates().iloc[[1, 8]]
    assert colours_at(ax, ends) == [SEQUENTIAL[0], SEQUENTIAL[-1]]


def texts_in(file):
    """What could name a column: in Python a string, and elsewhere a quoted word or a field."""
    source = file.read_text(encoding="utf-8")
    if file.suffix != ".py":
        source = source.replace('role="group"', "")
        found = re.findall(r"""["'`](\w+)["'`]|results\.(\w+)""", source)
        return {quoted or field for quoted, field in found}
    return {node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)}


def test_no_writer_knows_the_kind_of_assessment(written):
    columns = {"health": set(), "stability": set()}
    for make in RUNS.values():
        result = make("en")
        columns[result.kind] |= {name for _, _, name, _ in explained(written(result))}
    own = columns["health"] ^ columns["stability"]
    assert {"index", "main_obstacle", "shortfall"} <= own
    own |= {"score", "group"}  # Both have these, with different meanings.
    own -= {column.name for column in SHARED_COLUMNS}
    own -= {"label", "weight", "partial"}  # These also name a text, a font's weight and a pattern.
    folder = Path(ecohealth.__file__).parent / "output"
    files = [one for one in folder.rglob("*.*") if "__pycache__" not in one.parts]
    assert {".py", ".js", ".html", ".css", ".qml"} == {file.suffix for file in files}
    found = {}
    for file in files:
        text = file.read_text(encoding="utf-8").lower().replace("ecohealth", "")
        if named := {*re.findall("health|stability", text), *(texts_in(file) & own)}:
            found[file.relative_to(folder).as_posix()] = named
    assert found == {}
