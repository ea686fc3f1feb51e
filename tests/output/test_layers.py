import json
import re

import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from real_runs import (
    AWKWARD,
    from_table,
    grid,
    health,
    indicator_table,
    prefectures,
    survey,
    with_indices,
    with_positions,
)
from written_files import categories, read_csv, read_layer

import ecohealth
from ecohealth.model.column import Column
from ecohealth.model.palette import CLUSTER_COLOURS, NO_DATA_COLOUR, WORST_TO_BEST
from ecohealth.output.layers.layout import name_fields
from ecohealth.vocabulary.text import verbatim

LAYERS = ["health_2000", "health_2010", "health_2020", "health_all_years"]
COLOURS = dict(enumerate(WORST_TO_BEST, start=1))
ORDINARY = {None: [3] * 4}


def in_chinese():
    return health(prefectures(awkward=True), language="zh")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("layers") / "结果 [1]"
    assert in_chinese().write(path, map_formats=[], geojson=True) == []
    return path


@pytest.mark.parametrize("form", ["gpkg", "shp", "geojson"])
def test_names_numbers_gaps_and_shapes_survive(folder, form):
    layer, expected = read_layer(folder, form, "health_2000"), in_chinese().units[:16]
    assert layer["name"].tolist()[:5] == AWKWARD
    assert layer["id"].tolist() == expected["id"].tolist()
    for name in ("index", "fn1", "cohesion", "grade"):
        np.testing.assert_allclose(layer[name], expected[name].astype(float), atol=1e-13)
    assert layer.loc[15, ["index", "grade", "borderline", "weakest"]].isna().all()
    assert layer.crs.to_epsg() == 4326
    np.testing.assert_allclose(layer.bounds, expected.bounds, atol=1e-7)


def test_the_wide_layer_has_each_units_years_side_by_side(written):
    table = indicator_table(grid(3)).drop(index=10).sample(frac=1, random_state=0)
    folder = written(from_table(grid(3), table))
    expected = table.pivot(index="id", columns="year", values="cohesion")
    for form, stem in [("gpkg", "cohesion"), ("shp", "cohes")]:
        wide = read_layer(folder, form, "health_all_years").set_index("id").sort_index()
        np.testing.assert_allclose(wide[[f"{stem}_{year}" for year in expected]], expected)
        np.testing.assert_array_equal(wide.bounds, grid(3).bounds)


def test_the_wide_layer_has_the_change_of_units_with_an_index_in_both_years(written):
    indices = {2000: [4, 3, np.nan, 2], 2010: [3.5, 3, 1, 4]}
    shares = {"share_forest": [0.9, 0.5, 0.1, 0, 0.4, 0.5, 0.9, 0.25]}
    folder = written(with_indices(grid(2), indices, columns=shares))
    forest = read_layer(folder, "gpkg", "health_all_years")["share_forest_change"]
    np.testing.assert_allclose(forest, [-0.5, 0, np.nan, 0.25])
    index = read_layer(folder, "shp", "health_all_years")["ch_index"]
    np.testing.assert_allclose(index, [-0.5, 0, np.nan, 2])


def test_the_dictionary_explains_every_shapefile_field(folder):
    dictionary = pd.read_csv(folder / "shapefile/fields.csv").set_index("shapefile_field")
    for layer in LAYERS:
        assert (folder / f"shapefile/{layer}.cpg").read_text() == "UTF-8"
        fields = pyogrio.read_info(folder / f"shapefile/{layer}.shp")["fields"]
        assert dictionary.loc[fields, "meaning"].notna().all()
    assert dictionary.loc["cohes_2010", ["field", "label"]].tolist() == [
        "cohesion_2010",
        "林地凝聚度",
    ]
    assert len(read_layer(folder, "gpkg", "fields")) == len(dictionary)


def test_each_layer_has_a_default_style_of_a_field_that_it_holds(folder):
    styles = (
        read_layer(folder, "gpkg", "layer_styles").query("useAsDefault").set_index("f_table_name")
    )
    assert styles.index.tolist() == LAYERS
    for layer in LAYERS:
        beside = (folder / f"shapefile/{layer}.qml").read_text(encoding="utf-8")
        for form, qml in [("gpkg", styles.loc[layer, "styleQML"]), ("shp", beside)]:
            field, classes = categories(qml)
            assert field == ("grade_2020" if layer == "health_all_years" else "grade")
            assert field in read_layer(folder, form, layer)
            assert classes["5"] == ("好（相对等级）", COLOURS[5])
            assert classes[""] == ("无数据", NO_DATA_COLOUR)


def test_colours_stay_when_a_class_is_absent(written):
    folder = written(with_indices(grid(2), {None: [4, 4, 2, np.nan]}))
    layer = read_layer(folder, "shp", "health")
    assert layer["grade_rgb"].tolist() == [COLOURS[4], COLOURS[4], COLOURS[2], NO_DATA_COLOUR]
    assert layer["grade_lbl"].tolist()[2:] == ["Relatively weak", "No data"]
    _, classes = categories((folder / "shapefile/health.qml").read_bytes())
    assert [colour for _, colour in classes.values()] == [*WORST_TO_BEST, NO_DATA_COLOUR]


def test_points_get_markers_and_the_most_stable_grade_is_green(written):
    folder = written(survey())
    qml = (folder / "shapefile/stability.qml").read_text(encoding="utf-8")
    assert "SimpleMarker" in qml
    assert categories(qml)[1]["1"] == ("Stable", COLOURS[5])
    moisture = read_layer(folder, "shp", "stability")["var"]
    np.testing.assert_allclose(moisture, read_csv(folder)["土壤水分"])


def test_a_layer_of_clusters_is_styled_by_them(tmp_path):
    units = grid(3).assign(rain=range(9))
    ecohealth.clusters(units, id="id", column="rain", draws=99).write(tmp_path)
    field, classes = categories((tmp_path / "shapefile/clusters.qml").read_bytes())
    assert (field, classes["low-low"][1]) == ("cluster", CLUSTER_COLOURS["low-low"])


def test_names_that_a_geopackage_refuses_are_changed(written):
    clashing = {"FID": 4.0, "level": 0.25, "Shape": 0.5, "geom": 1.5, 'a"<b': 2.5}
    folder = written(with_positions(grid(2), [None], clashing))
    for form in ("gpkg", "shp"):
        layer = read_layer(folder, form, "health")
        assert layer.iloc[3, 3:8].tolist() == list(clashing.values())
    assert categories((folder / "shapefile/health.qml").read_bytes())[0] == "grade"


def test_what_a_shapefile_cannot_hold_is_cut_whole_characters_and_reported(tmp_path):
    result = with_positions(grid(2).assign(name="州" * 100), [None], {"rain": [1e30, 1, 2, 3]})
    (notice,) = result.write(tmp_path, map_formats=[])
    assert "name, rain" in notice
    layer = read_layer(tmp_path, "shp", "health")
    assert layer.loc[0, "name"] == "州" * 83 + "…"
    assert layer["rain"].isna().tolist() == [True, False, False, False]
    whole = read_layer(tmp_path, "gpkg", "health")
    assert whole.loc[0, ["name", "rain"]].tolist() == ["州" * 100, 1e30]


def test_clipped_and_empty_shapes_keep_their_rows(written):
    square, stray = shapely.box(0, 0, 1, 1), shapely.LineString([(2, 0), (3, 0)])
    shapes = [shapely.GeometryCollection([square, stray]), square, None, shapely.Polygon()]
    folder = written(with_indices(grid(2).set_geometry(shapes, crs=32648), ORDINARY))
    for form in ("gpkg", "shp"):
        assert read_layer(folder, form, "health").area.fillna(0).tolist() == [1, 1, 0, 0]


def test_geojson_is_in_degrees(tmp_path):
    with_indices(grid(2), ORDINARY).write(tmp_path, map_formats=[], geojson=True)
    feature = json.loads((tmp_path / "geojson/health.geojson").read_bytes())["features"][0]
    assert feature["geometry"]["coordinates"][0][0] == pytest.approx([104.02, 24.41], abs=0.02)


@given(
    st.lists(st.text("aA_1 降é", min_size=1, max_size=14), max_size=15, unique=True),
    st.sampled_from([None, 2010]),
)
def test_field_names_are_always_valid_and_distinct(names, year):
    fields = name_fields([(Column(name, verbatim(name)), year) for name in names])
    assert all(re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,9}", field.short_name) for field in fields)
    assert len({field.short_name.lower() for field in fields}) == len(names)
    assert len({field.name.lower() for field in fields}) == len(names)
