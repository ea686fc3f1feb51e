"""One description of a layer serves every command, function and site file."""

import io
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from click.testing import CliRunner
from made_up_rasters import CORNER, write

import ecohealth
from ecohealth import InputError, LayerFile
from ecohealth.api.assess import schema_of
from ecohealth.cli.main import cli
from ecohealth.errors import Problems
from ecohealth.health import inputs as health_inputs
from ecohealth.limits import Limit
from ecohealth.spatial import neighbours
from ecohealth.stability.inputs import read_quadrats
from ecohealth.study.site_file import read_site
from ecohealth.vector.read import read_layer
from ecohealth.vector.units import read_units

# Six squares of 10 × 10 cells of 30 m, side by side.
SQUARE_KM2 = 0.09
LAND = np.tile(np.uint8([1, 2, 2, 4, 2]), (10, 12))
COMMANDS = {
    "indicators": "indicators land.tif --legend clcd --id code -o out.csv --units",
    "metrics": "metrics land.tif --metric TA --id code -o out.csv --units",
    "spatial": "spatial --id code --column v --draws 19 -o out",
    "map": "map --column v --labels code -o out.svg",
}
SITE = """legend = "clcd"
output.map_formats = []
grading.standard = "yunnan"
years.2010.landuse = "land.tif"
years.2020.landuse = "land.tif"
"""


def squares(crs=32648, east=0, **fields):
    corners = [(*CORNER @ (at, 10), *CORNER @ (at + 10, 0)) for at in range(0, 60, 10)]
    fields = {"code": [f"unit_{letter}" for letter in "abcdef"], "v": range(6)} | fields
    shapes = gpd.GeoSeries([shapely.box(*corner) for corner in corners]).translate(east)
    return gpd.GeoDataFrame(fields, geometry=shapes, crs=crs)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "land.tif", LAND)


def run(line, status=0):
    result = CliRunner().invoke(cli, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def units_written(command):
    """The last letter of each unit's id."""
    if command == "map":
        drawn = Path("out.svg").read_text("utf-8")
        return "".join(letter for letter in "abcdef" if f"unit_{letter}" in drawn)
    path = "out/results.csv" if command == "spatial" else "out.csv"
    return "".join(pd.read_csv(path)["id"].str[-1])


def site(text):
    Path("site.toml").write_text(SITE + text, "utf-8")
    return "site.toml"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_the_whole_description(command):
    codes = [f"unit_{letter}" for letter in "aabcde"]
    squares(code=codes, v=[1, 1, 2, 3, 4, 5], kind=[*"县县县县县市"]).to_file(
        "a.shp", encoding="GBK"
    )
    Path("a.prj").unlink()
    line = f"{COMMANDS[command]} a.shp --layer a --encoding gbk --where kind=县 --where v!=3"
    if command != "map":
        assert "--crs" in run(line, 2)
        assert "`dissolve`" in run(f"{line} --crs EPSG:32648", 2)
    run(f"{line} --crs EPSG:32648 --dissolve")
    assert units_written(command) == "abd"
    if command == "indicators":
        assert pd.read_csv("out.csv")["area_km2"].tolist() == pytest.approx([0.18, 0.09, 0.09])


def test_the_site_file_and_python_take_it_too():
    squares(code=[*"aabcde"]).to_file("a.gpkg")
    keys = 'path = "a.gpkg"\nid = "code"\ndissolve = true\nwhere = { v = { not = [3, 5] } }'
    units = ecohealth.assess(site(f"[units]\n{keys}")).units.query("year == 2020")
    layer = LayerFile("a.gpkg", where={"v": {"not": np.array([3, 5])}}, dissolve=True)
    table = ecohealth.indicators("land.tif", legend="clcd", units=layer, id="code", layer="a")
    for found in units, table:
        assert found["id"].tolist() == [*"abd"]
        assert found["area_km2"].tolist() == pytest.approx([0.18, 0.09, 0.09])


def test_quadrats_in_parts_and_their_shapes_among_others():
    squares(code=[*"aabcd", None], belt=[*"xxxyyy"]).to_file("a.gpkg")
    Path("a.csv").write_text("code,belt\na,x\nb,x\nc,y\nd,y\n")
    where = 'where = { code = { not = "" } }'
    for keys in (
        f'path = "a.gpkg"\n{where}',
        f'path = "a.csv"\nshapes = {{ path = "a.gpkg", {where} }}',
    ):
        text = (
            f'kind = "stability"\n[quadrats]\nid = "code"\ngroup = "belt"\ndissolve = true\n{keys}'
        )
        Path("site.toml").write_text(text)
        quadrats = read_quadrats(
            read_site(Path("site.toml"), schema_of, Problems()).site.quadrats, []
        )
        assert (quadrats.shapes.area / 1e6).tolist() == pytest.approx([0.18, 0.09, 0.09, 0.09])


def test_a_dissolve_keeps_years_apart_and_refuses_values_that_differ():
    layer = squares(code=[*"aabbcd"], v=[1, 1, 2, 2, 3, 4])
    years = pd.concat([layer.assign(year=2010), layer.assign(year=2020, v=layer["v"] * 10)])
    found = ecohealth.clusters(LayerFile(years, dissolve=True), id="code", column="v", draws=19)
    assert found.units["v"].tolist() == [1, 2, 3, 4, 10, 20, 30, 40]
    assert (found.units.area / 1e6).tolist() == pytest.approx([0.18, 0.18, 0.09, 0.09] * 2)
    with pytest.raises(InputError, match=r"row 2 .*differs"):
        ecohealth.plot(LayerFile(squares(code=[*"aabcde"]), dissolve=True), "v", id="code")


def test_crs_serves_the_input_that_has_none():
    write(Path("land.tif"), LAND, crs=None)
    squares().to_crs(4326).to_file("a.shp")
    line = f"{COMMANDS['metrics']} a.shp --crs EPSG:32648"
    run(line)
    assert pd.read_csv("out.csv")["value"].tolist() == pytest.approx([9] * 6)
    Path("a.prj").unlink()
    assert "--units-crs" in run(line, 2)
    run(f"{line} --units-crs EPSG:4326")
    assert pd.read_csv("out.csv")["value"].tolist() == pytest.approx([9] * 6)


def test_one_polygon_needs_no_id():
    squares().dissolve()[["geometry"]].to_file("a.gpkg")
    run("indicators land.tif --legend clcd --units a.gpkg -o out.csv")
    more_years = "".join(f'years.{year}.landuse = "land.tif"\n' for year in (2000, 2005, 2015))
    assessed = ecohealth.assess(site(f'{more_years}units.path = "a.gpkg"'))
    for found in pd.read_csv("out.csv"), assessed.units:
        assert (found["id"][0], found["area_km2"][0]) == ("all", pytest.approx(6 * SQUARE_KM2))
    assert ecohealth.clusters(squares()[3:4], column="v").units["v"].tolist() == [3]
    with pytest.raises(InputError, match=r"`id` is missing.*\(code\)"):
        read_units(squares(v=1), id=None)


@pytest.mark.parametrize(
    ("path", "options", "key", "first"),
    [
        ("a.gdb", {"driver": "OpenFileGDB"}, "OBJECTID", 1),
        ("a.gpkg", {"FID": "v"}, "v", 101),
        ("a.gpkg", {}, "fid", 1),
        ("a.shp", {}, "FID", 0),
    ],
)
def test_the_key_is_a_field(path, options, key, first):
    squares(v=np.arange(101, 107, dtype="int32")).to_file(path, **options)
    assert read_units(path, id=key).frame["id"].tolist() == [str(first + at) for at in range(6)]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_names_a_zone_prefix(command):
    squares(4543, east=34e6).to_file("a.shp")
    write(Path("land.tif"), LAND, crs="EPSG:4543")
    message = run(f"{COMMANDS[command]} a.shp", 2)
    assert "zone prefix 34" in message and "EPSG:4522" in message
    run(f"{COMMANDS[command]} a.shp --crs EPSG:4522")
    assert units_written(command) == "abcdef"


@pytest.mark.parametrize(
    ("crs", "east", "message"),
    [
        (4502, 13e6, "prefix 13, .* EPSG:4491"),
        (4522, 0, "lack the zone prefix 34, .* EPSG:4543"),
        (4522, 18e6, "prefix 18, and that CRS has 34"),
    ],
)
def test_other_zone_prefixes(crs, east, message):
    with pytest.raises(InputError, match=message):
        read_layer(squares(crs, east))


def test_a_prefixed_easting_in_the_place_of_the_northing():
    with pytest.raises(InputError, match="swap the coordinates"):
        read_layer(squares(4543, 34e6).geometry.affine_transform([0, 1, 1, 0, 0, 0]))


@pytest.mark.parametrize("crs", [32648, 4543, 3857, "ESRI:54009", "ESRI:102025", 3413])
def test_a_country_on_one_map_is_read(crs):
    china = gpd.GeoSeries([shapely.box(74, 18, 135, 53)], crs=4326).to_crs(crs)
    assert read_layer(china).crs == china.crs


@pytest.mark.parametrize("line", [False, True])
@pytest.mark.parametrize("id", ["code", "name"])
def test_a_nameless_row_is_pointed_out_and_can_be_left_out(line, id):
    layer = squares(name=[*"ABCDE", None], code=[1, 2, 3, 4, 5, "100000_JD"])
    if line:
        layer.loc[5, "geometry"] = layer.boundary[5]
    layer.to_file("a.geojson")
    command = f"indicators land.tif --legend clcd --units a.geojson --id {id} --name name -o a.csv"
    message = run(command, 2 if line or id == "name" else 0)
    assert "--where" in message and ("row 6" in message or "100000_JD" in message)
    run(f"{command} --where name!=")
    assert pd.read_csv("a.csv")["name"].tolist() == [*"ABCDE"]


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow no such name")
@pytest.mark.parametrize("name", ["a.shp", "a.gpkg", "a.gdb", "a.geojson"])
def test_a_folder_named_in_gbk_bytes(name):
    Path("plain").mkdir()
    squares().astype({"v": "int32"}).to_file(
        f"plain/{name}", driver="OpenFileGDB" if name == "a.gdb" else None
    )
    squares().drop(columns="geometry").to_csv("plain/a.csv")
    folder = Path(shutil.move("plain", os.fsdecode("边界".encode("gbk"))))
    found = ecohealth.clusters(folder / name, id="code", table=folder / "a.csv", column="v")
    assert found.units["v"].tolist() == [0, 1, 2, 3, 4, 5]


def test_gbk_in_the_crs_of_a_geopackage():
    squares().to_crs("+proj=aea +lat_1=25 +lat_2=47 +lon_0=105 +ellps=krass").to_file("a.gpkg")
    with closing(sqlite3.connect("a.gpkg")) as base, base:
        own = "WHERE srs_id = (SELECT srs_id FROM gpkg_contents)"
        (wkt,) = base.execute(f"SELECT definition FROM gpkg_spatial_ref_sys {own}").fetchone()
        named = wkt.replace("unknown", "自定义投影", 1).encode("gbk")
        base.execute(f"UPDATE gpkg_spatial_ref_sys SET definition = CAST(? AS TEXT) {own}", [named])
    found = read_layer("a.gpkg")
    assert found.crs.name == "自定义投影"
    assert found.to_crs(32648).total_bounds == pytest.approx(squares().total_bounds)


@pytest.mark.skipif(sys.platform == "win32" or os.getuid() == 0, reason="Nothing is unreadable")
@pytest.mark.parametrize("part", ["inner", "inner/a.shp", "inner/a.dbf", "inner/a.prj"])
def test_what_may_not_be_read_is_named(part):
    Path("data/inner").mkdir(parents=True)
    squares().to_file("data/inner/a.shp")
    Path("data", part).chmod(0)
    try:
        with pytest.raises(InputError, match=f"cannot read {Path(part).name} .Permission"):
            read_layer("data")
    finally:
        Path("data", part).chmod(0o700)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_name_that_is_too_long(command):
    assert "cannot write" not in run(f"{COMMANDS[command]} {'a' * 300}.shp", 2).lower()


@pytest.mark.parametrize("wrong", [{}, np.zeros(3), io.BytesIO(), 5, shapely.Point(0, 0), ["a"]])
def test_what_is_no_layer(wrong):
    for call in (
        lambda: ecohealth.metrics("land.tif", units=wrong, id="code"),
        lambda: ecohealth.clusters(wrong, id="code", column="v"),
        lambda: ecohealth.clusters(squares(), id="code", column="v", table=wrong),
        lambda: ecohealth.write_map(wrong, "v", "a.png"),
        lambda: ecohealth.write_map(squares(), "v", wrong),
        lambda: ecohealth.grade(wrong),
    ):
        with pytest.raises(InputError, match="Give the path"):
            call()


@pytest.mark.parametrize("where", ["v = 1", {"v": {"above": 1}}, {"v": [[1]]}])
def test_a_malformed_filter(where):
    with pytest.raises(InputError, match="`where` is"):
        read_layer(LayerFile(squares(), where=where))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--ndvi-offset 0", "--ndvi-offset goes with --ndvi"),
        ("--dissolve", "--dissolve goes with --units"),
        ("--units a.shp --where v", "neither FIELD=VALUE"),
        ("--units a.shp --where v=1 --where v!=2", "both = and !="),
    ],
)
def test_options_that_make_no_sense(options, message):
    assert message in run(f"indicators land.tif --legend clcd -o a.csv {options}", 2)


def test_ndvi_is_described_whole_and_may_be_tiles():
    for name, column in ("west", 0), ("east", 30):
        corner = CORNER @ CORNER.translation(column, 0)
        write(Path(f"{name}.tif"), np.full((10, 30), 150, "uint8"), transform=corner, crs=None)
    options = "--ndvi-scale 0.004 --ndvi-offset -0.1 --ndvi-band 1 --ndvi-crs EPSG:32648"
    run(f"indicators land.tif --legend clcd --ndvi west.tif --ndvi east.tif {options} -o a.csv")
    assert pd.read_csv("a.csv")["ndvi"].tolist() == pytest.approx([0.5])


def test_years_across_a_table_and_across_a_layer():
    squares(rain2010=range(6), rain2020=range(10, 16)).to_file("a.gpkg")
    rows = "".join(f"unit_{letter},{100 + at},{900 - at}\n" for at, letter in enumerate("abcdef"))
    Path("a.csv").write_text(f"code,产值,\n,2010,2020\n{rows}", "utf-8")
    added = 'group = "vigour", knots = [0, 1, 2, 3, 4, 999]'
    units = ecohealth.assess(
        site(
            'units = { path = "a.gpkg", id = "code" }\ntable.path = "a.csv"\n'
            f'indicators.output = {{ column = "产值", {added} }}\n'
            f'indicators.rain = {{ column = "rain{{year}}", {added} }}'
        )
    ).units.query("id == 'unit_b'")
    assert (units["output"].tolist(), units["rain"].tolist()) == ([101, 899], [1, 11])


def test_check_refuses_a_grid_finer_than_two_cells_and_too_many_links(monkeypatch):
    (problem,) = ecohealth.check(site("units.grid_m = 50"))
    assert "cells of 30" in problem and "60" in problem
    assert not ecohealth.check(site("units.grid_m = 60"))
    monkeypatch.setattr(neighbours, "LINKS", Limit(1000, "pairs", ""))
    (problem,) = ecohealth.check(
        site('units.grid_m = 60\nspatial = { neighbours = "nearest", k = 99 }')
    )
    assert "k = 99" in problem


def test_check_counts_the_years_too(monkeypatch):
    monkeypatch.setattr(health_inputs, "UNIT_YEARS", Limit(200, "unit-years", "", 1e7))
    (problem,) = ecohealth.check(site("units.grid_m = 60"))
    assert "unit-years is over the limit of 200. That would need about 4 GB" in problem
