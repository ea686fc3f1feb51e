"""A result describes itself, wherever its rows go. Nothing is guessed from labels."""

import pickle
from functools import cache
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from drawn_figures import blank_axes, colours_at, legend_of, middles, unsaved_figures, words
from real_runs import from_table, grid, indicator_table, survey, with_indices

import ecohealth
from ecohealth import InputError

WORST_FIRST = ["#94480f", "#dfa24f", "#f7efb8", "#6cbfb5", "#055f63"]
BROWN, OCHRE, CREAM, PALE_GREEN, GREEN = WORST_FIRST
# Names would hide the middles of a few cells, and these are enough to count as a grid.
CELLS = grid(3)
GRADES = {2010: [5, 4, 3, 2, 1, 1, 2, 3, 4], 2020: [1, 2, 3, 4, 5, 5, 4, 3, 2]}
# The standard is fitted to this one, and so the grades are relative. It has no weight.
FITTED = {"rain": {"group": "vigour", "better": "high", "weight": 0}}
each_kind = pytest.mark.parametrize("kind", ["stability", "health"])


class Look(NamedTuple):
    title: str
    legend_title: str
    legend: dict[str, str]
    is_simulated: bool
    colours: list[str]


def look_of(ax, layer):
    """What a map says, and its colours in the shapes of `layer`. The title is without its year."""
    return Look(
        ax.get_title("left").split(" · ")[0],
        ax.get_legend().get_title().get_text().replace("\n", " "),
        legend_of(ax),
        bool({"Simulated data", "模拟数据"} & {*words(ax.figure)}),
        colours_at(ax, middles(layer)),
    )


def plotted(layer, column="grade", **options):
    ax = ecohealth.plot(layer, column, ax=blank_axes(), **options)
    return look_of(ax, layer.drop_duplicates("geometry"))


@cache
def result_of(kind, language="en"):
    if kind == "stability":
        return survey(language=language)
    rain = {"rain": np.arange(18.0)}
    return with_indices(CELLS, GRADES, columns=rain, indicators=FITTED, language=language)


@cache
def own_look(kind, language="en"):
    result = result_of(kind, language)
    return look_of(result.plot(ax=blank_axes()), CELLS if kind == "health" else result.units)


def test_the_stablest_belt_is_stable_and_green():
    units = result_of("stability").units
    look = plotted(units)
    assert (look.title, look.legend_title) == ("Vegetation stability grades", "Stability grade")
    assert look.legend == {
        "1 Stable": GREEN,
        "2 Relatively stable": PALE_GREEN,
        "3 Intermediate": CREAM,
        "4 Relatively unstable": OCHRE,
        "5 Unstable": BROWN,
    }
    assert look.colours == [WORST_FIRST[-grade] for grade in units["grade"]]
    assert look.colours[:10] == [GREEN] * 10 and set(units["group"][:10]) == {"natural"}
    assert look.is_simulated


def test_the_weakest_unit_is_weak_and_brown_and_its_grade_is_relative():
    look = plotted(result_of("health").units)
    assert look.title == "Ecosystem health grades"
    assert look.legend_title == "Health grade (relative to the units and years of the baseline)"
    assert (look.legend["1 Weak"], look.legend["5 Well"]) == (BROWN, GREEN)
    assert look.colours[:5] == WORST_FIRST
    assert look.is_simulated


def test_real_data_on_a_fixed_standard_get_neither_mark(tmp_path):
    result = with_indices(CELLS, GRADES, simulated=False)
    result.write(tmp_path, map_formats=[])
    assert (result.relative, result.simulated) == (False, False)
    for layer in result.units, gpd.read_file(tmp_path / "shapefile/health_2020.shp"):
        assert plotted(layer) == own_look("health")._replace(
            legend_title="Health grade", is_simulated=False
        )


def with_own_table(units):
    ids = units["id"].unique()
    return units.merge(pd.DataFrame({"id": ids, "owner": np.arange(len(ids))}), on="id")


HANDLED = {
    "as it is": lambda units: units,
    "two columns": lambda units: units[["grade", "geometry"]],
    "merged": with_own_table,
    "projected": lambda units: units.to_crs(3857),
    "pickled": lambda units: pickle.loads(pickle.dumps(units)),
    "two columns pickled": lambda units: pickle.loads(pickle.dumps(units[["grade", "geometry"]])),
}


@each_kind
@pytest.mark.parametrize("how", HANDLED)
def test_the_rows_are_drawn_as_the_result_is(kind, how):
    units = result_of(kind).units
    units = units.query("year == 2020") if "year" in units else units
    assert plotted(HANDLED[how](units)) == own_look(kind)


def test_a_few_rows_keep_the_whole_legend():
    look = plotted(result_of("stability").units.query("group == 'natural'"))
    assert look == own_look("stability")._replace(colours=[GREEN] * 10)


@pytest.mark.parametrize(
    ("kind", "column"),
    [("stability", "score"), ("stability", "n"), ("health", "index"), ("health", "cluster")],
)
def test_other_columns_keep_their_words_and_colours_too(kind, column):
    result = result_of(kind)
    places = middles(CELLS if kind == "health" else result.units)
    own = result.plot(column, ax=blank_axes())
    ax = ecohealth.plot(result.units, column, ax=blank_axes())
    assert colours_at(ax, places) == colours_at(own, places)
    assert set(words(own.figure)) - set(words(ax.figure)) == {"Source: Seeded random numbers"}


@pytest.fixture(scope="module", params=["en", "zh"])
def written(request, tmp_path_factory):
    """The language, and a folder with the outputs of each kind."""
    folder = tmp_path_factory.mktemp("written")
    for kind in "stability", "health":
        result_of(kind, request.param).write(folder / kind, map_formats=[], geojson=True)
    return request.param, folder


@pytest.mark.parametrize("file", ["results.gpkg", "shapefile/{}.shp", "geojson/{}.geojson"])
@pytest.mark.parametrize("name", ["stability", "health_2020", "health_all_years"])
def test_a_written_layer_is_drawn_as_the_result_is(written, file, name, request):
    (language, folder), kind = written, name.split("_")[0]
    if language == "zh":
        request.getfixturevalue("chinese_font")
    path, layer = folder / kind / file.format(name), name if file == "results.gpkg" else None
    column, expected = "grade", own_look(kind, language)
    if name == "health_all_years":
        column, expected = "grade_2020", expected._replace(title=f"{expected.title} 2020")
    ax = ecohealth.plot(path, column, layer=layer, language=language, ax=blank_axes())
    assert look_of(ax, gpd.read_file(path, layer=layer)) == expected


def test_a_layer_may_be_drawn_in_the_other_language(written):
    assert plotted(gpd.read_file(written[1] / "stability/shapefile/stability.shp")) == own_look(
        "stability"
    )


def test_the_layers_of_all_years_mark_a_partial_grade(tmp_path):
    table = indicator_table(CELLS, [2010, 2020], gap=False)
    table.loc[17, "ndvi"] = np.nan
    from_table(CELLS, table).write(tmp_path, map_formats=[])
    for file, layer in (
        ("results.gpkg", "health_all_years"),
        ("shapefile/health_all_years.shp", None),
    ):
        for column, is_marked in ("grade_2010", False), ("grade_2020", True):
            ax = ecohealth.plot(tmp_path / file, column, layer=layer, ax=blank_axes())
            assert ("Partial: an indicator is missing" in words(ax.figure)) == is_marked


def test_the_single_steps_pass_the_description_on(repository):
    folder = repository / "data/simulated"
    districts = gpd.read_file(folder / "districts.geojson")
    table = ecohealth.indicators(
        folder / "landuse_2020.tif", legend="clcd", units=districts, id="code"
    )
    grades = ecohealth.grade(table)
    joined = districts.merge(grades, left_on="code", right_on="id")
    look = plotted(joined)
    assert look[:4] == own_look("health")[:4]
    assert look.colours == [WORST_FIRST[grade - 1] for grade in joined["grade"]]


def test_marks_that_both_sides_of_a_merge_have_still_count(repository):
    folder = repository / "data/simulated"
    cells = ecohealth.indicators(folder / "landuse_2020.tif", legend="clcd", grid_m=8000)
    joined = cells.merge(ecohealth.grade(cells), on="id")
    assert "data_origin" not in joined
    assert "Simulated data" in words(ecohealth.plot(joined, "grade", ax=blank_axes()).figure)


def test_a_surveys_rows_can_be_graded_for_health(repository):
    quadrats = ecohealth.assess(repository / "sites/tengger.toml").units
    assert set(ecohealth.grade(quadrats)["result_kind"]) == {"health"}


def test_the_shapes_are_no_column_to_draw():
    with pytest.raises(InputError, match='no column "geometry"'):
        survey().plot("geometry")


@each_kind
def test_clusters_of_results_csv_keep_its_description(kind, tmp_path):
    result = result_of(kind)
    result.write(tmp_path / "run", map_formats=[])
    shapes = CELLS if kind == "health" else result.units[["id", "geometry"]].copy()
    shapes.attrs.clear()
    options = {"table": tmp_path / "run/results.csv", "neighbours": "nearest", "draws": 99}
    found = ecohealth.clusters(shapes, id="id", column="grade", **options)
    with unsaved_figures() as figures:
        found.write(tmp_path / "clusters")

    assert all("Simulated data" in words(figure) for figure in figures.values())
    expected = own_look(kind)
    assert expected.title in words(figures["value"])
    assert look_of(figures["value"].axes[-1], shapes)[1:] == expected[1:]
    assert plotted(found.units) == expected
    name = "clusters_2020" if kind == "health" else "clusters"
    for file, layer in ("results.gpkg", name), (f"shapefile/{name}.shp", None):
        assert plotted(gpd.read_file(tmp_path / "clusters" / file, layer=layer)) == expected


OWN_LAYER = grid(2).assign(grade=[1, 2, 4, 5], score=[1.2, 2.2, 3.9, 4.8])


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"grade_label": "Stable", "grade_lbl": "Stable", "group": "natural"},
        {"grade_label": "Weak (relative)", "index": 1.0},
        {"result_kind": "soil", "origin": "survey", "note": "Simulated data"},
    ],
    ids=["bare", "stable", "weak", "other values"],
)
def test_a_users_own_grades_are_plain_numbers(fields, caplog):
    look = plotted(OWN_LAYER.assign(**fields))
    assert look[:2] == ("grade", "grade") and not look.is_simulated
    assert list(look.legend) == ["1", "2", "4", "5"]
    assert not {BROWN, GREEN} & {*look.colours}
    assert '"health" or "stability"' in caplog.text


def test_a_users_own_score_is_not_called_ours():
    ax = ecohealth.plot(OWN_LAYER, "score", ax=blank_axes())
    assert ax.get_title("left") == "score"


@each_kind
def test_the_kind_can_be_given_for_a_layer_that_does_not_say_it(kind, caplog):
    look = plotted(OWN_LAYER, kind=kind)
    assert (look.title, look.legend) == (own_look(kind).title, own_look(kind).legend)
    assert "relative" not in look.legend_title and not look.is_simulated and not caplog.messages


def test_mixed_or_contradicted_kinds_are_refused(written, tmp_path):
    quadrats, cells = result_of("stability").units, result_of("health").units.to_crs(4326)
    mixed = pd.concat([quadrats, cells.query("year == 2020")]).drop(columns="year")
    for layer, kind in [
        (mixed, None),
        (mixed, "health"),
        (quadrats, "health"),
        (cells[["grade", "geometry"]], "stability"),
        (written[1] / "stability/shapefile/stability.shp", "health"),
    ]:
        with pytest.raises(InputError, match=r"kinds of result differ.*opposite directions"):
            ecohealth.write_map(layer, "grade", tmp_path / "map.png", kind=kind)
    assert not list(tmp_path.iterdir())
    with pytest.raises(InputError, match="kinds of result differ"):
        ecohealth.clusters(mixed, id="id", column="grade", draws=99)
    with pytest.raises(InputError, match='Did you mean "health"'):
        ecohealth.plot(OWN_LAYER, "grade", kind="helth")
