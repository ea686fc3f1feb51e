import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
from ecohealth.output.differences import whole_change
from ecohealth.vocabulary.columns import describe
from hypothesis import given
from hypothesis import strategies as st
from made_up_results import AWKWARD, changes_of, grid, health, prefectures, stability

from ecohealth.model.palette import CLUSTER_COLOURS, NO_DATA_COLOUR, grade_colours
from ecohealth.model.systems import EIGHT
from ecohealth.output.layers.files import write_layers
from ecohealth.output.layers.layout import Theme, name_fields

UNITS = health(prefectures(awkward=True)).units
LAYERS = ["health_2000", "health_2010", "health_2020", "health_all_years"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("layers") / "结果 [1]"
    path.mkdir()
    theme = Theme(indicators=EIGHT.indicators(), language="zh", relative=True)
    assert write_layers(UNITS, path, theme, geojson=True) == ()
    return path


def read(folder, form, layer):
    if form == "gpkg":
        return gpd.read_file(folder / "results.gpkg", layer=layer)
    return gpd.read_file(folder / {"shp": "shapefile"}.get(form, form) / f"{layer}.{form}")


def categories(qml):
    """The styled field, and each value's label and colour."""
    renderer = ElementTree.fromstring(qml).find("renderer-v2")
    colours = {
        symbol.get("name"): symbol.find(".//Option[@name='color']").get("value")
        for symbol in renderer.iter("symbol")
    }
    return renderer.get("attr"), {
        one.get("value"): (one.get("label"), colours[one.get("symbol")])
        for one in renderer.iter("category")
    }


@pytest.mark.parametrize("form", ["gpkg", "shp", "geojson"])
def test_names_numbers_gaps_and_shapes_survive(folder, form):
    layer, expected = read(folder, form, "health_2000"), UNITS[:16]
    assert layer["name"].tolist()[:5] == AWKWARD
    assert layer["id"].tolist() == expected["id"].tolist()
    for name in ("index", "fn1", "cohesion", "grade"):
        np.testing.assert_allclose(layer[name], expected[name].astype(float), atol=1e-13)
    assert layer.loc[15, ["index", "grade", "borderline", "weakest"]].isna().all()
    assert layer.crs.to_epsg() == 4326
    np.testing.assert_allclose(layer.bounds, expected.bounds, atol=1e-7)


def test_the_wide_layer_has_each_units_years_side_by_side(tmp_path):
    units = health(grid(3)).units.drop(index=10).sample(frac=1, random_state=0)
    write_layers(units, tmp_path, Theme(indicators=EIGHT.indicators()))
    expected = units.pivot(index="id", columns="year", values="cohesion")
    for form, stem in [("gpkg", "cohesion"), ("shp", "cohes")]:
        wide = read(tmp_path, form, "health_all_years").set_index("id").sort_index()
        np.testing.assert_allclose(wide[[f"{stem}_{year}" for year in expected]], expected)
        np.testing.assert_array_equal(wide.bounds, grid(3).bounds)


def test_the_wide_layer_has_the_change_of_units_with_an_index_in_both_years(tmp_path):
    units = health(grid(2), years=(2000, 2010)).units.assign(
        index=[4, 3, np.nan, 2, 3.5, 3, 1, 4], share_forest=[0.9, 0.5, 0.1, 0, 0.4, 0.5, 0.9, 0.25]
    )
    units["grade"] = 3
    run = replace(health(grid(2)), units=units, changes=changes_of(units))
    theme = Theme(change=whole_change(run))
    write_layers(units.iloc[[0, 1, 2, 3, 7, 6, 5, 4]], tmp_path, theme)
    forest = read(tmp_path, "gpkg", "health_all_years")["share_forest_change"]
    np.testing.assert_allclose(forest, [-0.5, 0, np.nan, 0.25])
    index = read(tmp_path, "shp", "health_all_years")["ch_index"]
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
    assert len(read(folder, "gpkg", "fields")) == len(dictionary)


def test_each_layer_has_a_default_style_of_a_field_that_it_holds(folder):
    styles = read(folder, "gpkg", "layer_styles").query("useAsDefault").set_index("f_table_name")
    assert styles.index.tolist() == LAYERS
    for layer in LAYERS:
        beside = (folder / f"shapefile/{layer}.qml").read_text(encoding="utf-8")
        for form, qml in [("gpkg", styles.loc[layer, "styleQML"]), ("shp", beside)]:
            field, classes = categories(qml)
            assert field == ("grade_2020" if layer == "health_all_years" else "grade")
            assert field in read(folder, form, layer)
            assert classes["5"] == ("好（相对等级）", grade_colours("health")[5])
            assert classes[""] == ("无数据", NO_DATA_COLOUR)


def test_colours_stay_when_a_class_is_absent(tmp_path):
    units = grid(2).assign(grade=pd.array([4, 4, 2, None], dtype="Int64"))
    write_layers(units, tmp_path, Theme())
    colours, layer = grade_colours("health"), read(tmp_path, "shp", "health")
    assert layer["grade_rgb"].tolist() == [colours[4], colours[4], colours[2], NO_DATA_COLOUR]
    assert layer["grade_lbl"].tolist()[2:] == ["Relatively weak", "No data"]
    _, classes = categories((tmp_path / "shapefile/health.qml").read_bytes())
    assert [colour for _, colour in classes.values()] == [*colours.values(), NO_DATA_COLOUR]


def test_points_get_markers_and_the_most_stable_grade_is_green(tmp_path):
    run = stability()
    write_layers(run.units, tmp_path, Theme(kind="stability", indicators=run.indicators))
    qml = (tmp_path / "shapefile/stability.qml").read_text(encoding="utf-8")
    assert "SimpleMarker" in qml
    assert categories(qml)[1]["1"] == ("Stable", grade_colours("health")[5])
    np.testing.assert_allclose(read(tmp_path, "shp", "stability")["var"], run.units["土壤水分"])


def test_a_layer_of_clusters_is_styled_by_them(tmp_path):
    write_layers(grid(2).assign(cluster="low-low"), tmp_path, Theme(styled_by="cluster"))
    field, classes = categories((tmp_path / "shapefile/clusters.qml").read_bytes())
    assert (field, classes["low-low"][1]) == ("cluster", CLUSTER_COLOURS["low-low"])


def test_names_that_a_geopackage_refuses_are_changed(tmp_path):
    clashing = {"FID": 7, "ndvi": 0.25, "NDVI": 0.5, "geom": 1.5, 'a"<b': 2.5}
    write_layers(grid(2).assign(grade=3, **clashing), tmp_path, Theme())
    for form in ("gpkg", "shp"):
        assert read(tmp_path, form, "health").iloc[3, 3:8].tolist() == list(clashing.values())
    assert categories((tmp_path / "shapefile/health.qml").read_bytes())[0] == "grade"


def test_what_a_shapefile_cannot_hold_is_cut_whole_characters_and_reported(tmp_path):
    units = grid(2).assign(grade=3, name="州" * 100, rain=[1e30, 1, 2, 3])
    (notice,) = write_layers(units, tmp_path, Theme())
    assert "name, rain" in notice.en
    layer = read(tmp_path, "shp", "health")
    assert layer.loc[0, "name"] == "州" * 83 + "…"
    assert layer["rain"].isna().tolist() == [True, False, False, False]
    assert read(tmp_path, "gpkg", "health").loc[0, ["name", "rain"]].tolist() == ["州" * 100, 1e30]


def test_clipped_and_empty_shapes_keep_their_rows(tmp_path):
    square, stray = shapely.box(0, 0, 1, 1), shapely.LineString([(2, 0), (3, 0)])
    shapes = [shapely.GeometryCollection([square, stray]), stray, None, shapely.Polygon()]
    write_layers(grid(2).assign(grade=3).set_geometry(shapes, crs=32648), tmp_path, Theme())
    for form in ("gpkg", "shp"):
        assert read(tmp_path, form, "health").area.fillna(0).tolist() == [1, 0, 0, 0]


def test_geojson_is_in_degrees(tmp_path):
    write_layers(grid(2).assign(grade=3), tmp_path, Theme(), geojson=True)
    feature = json.loads((tmp_path / "geojson/health.geojson").read_bytes())["features"][0]
    assert feature["geometry"]["coordinates"][0][0] == pytest.approx([104.02, 24.41], abs=0.02)


@given(
    st.lists(st.text("aA_1 降é", min_size=1, max_size=14), max_size=15, unique=True),
    st.sampled_from([None, 2010]),
)
def test_field_names_are_always_valid_and_distinct(names, year):
    fields = name_fields([(describe(name), year) for name in names])
    assert all(re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,9}", field.short_name) for field in fields)
    assert len({field.short_name.lower() for field in fields}) == len(names)
    assert len({field.name.lower() for field in fields}) == len(names)
