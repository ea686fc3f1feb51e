"""`assess` and `check` take the keys of a site file as Python values."""

import json
import tomllib
from copy import deepcopy
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from made_up_rasters import edit, patchy, write_site

import ecohealth
from ecohealth import InputError


@pytest.fixture
def site(tmp_path, monkeypatch):
    years = {year: patchy((60, 90), seed=year) for year in (2000, 2010)}
    site = write_site(tmp_path / "county", years, ndvi={2000: np.linspace(0.2, 0.8, 90)})
    monkeypatch.chdir(site.parent)
    return Path(site.name)


def keys(**changes):
    return {
        "legend": "clcd",
        "natural": ("forest", "grassland", "water"),
        "units": {"path": Path("units.gpkg"), "id": "code", "name": None},
        "years": {
            np.int64(2000): {
                "landuse": "landuse_2000.tif",
                "ndvi": Path("ndvi_2000.tif").absolute(),
            },
            "2010": {
                "landuse": (Path("landuse_2010.tif"),),
                "ndvi": "ndvi_2010.tif",
                "months": None,
            },
        },
        "output": {"map_formats": ()},
        "spatial": {"draws": 99},
    } | changes


def test_a_dict_gives_the_files_of_a_site_file_and_runs_again_in_its_folder(site):
    ecohealth.assess(site, output="of_file")
    given = keys()
    ecohealth.assess(keys(seed=1), output="of_dict")
    assert ecohealth.assess(given, output="of_dict").name == "county"
    assert given == keys() and ecohealth.check(given) == []
    for file in [*Path("of_file").glob("*.csv"), Path("model.json")]:
        assert Path("of_dict", file.name).read_bytes() == Path("of_file", file.name).read_bytes()
    of_file, of_dict = (
        json.loads(Path(n, "run.json").read_bytes()) for n in ("of_file", "of_dict")
    )
    assert of_dict["inputs"] == [one for one in of_file["inputs"] if one["path"] != "site.toml"]
    assert (of_dict["seed"], of_dict["settings"]) == (0, of_file["settings"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("legend", "legnd"),
        ("draws = 99", "draws = 1"),
        ("years.2010", "years.10"),
        ('id = "code"', 'id = "cod"'),
        ("landuse_2010.tif", "none.tif"),
    ],
)
def test_the_messages_are_those_of_a_site_file(site, old, new):
    of_file = ecohealth.check(edit(site, old, new))
    given = tomllib.loads(site.read_text("utf-8"))
    given["years"] = {int(year): section for year, section in given["years"].items()}
    before = deepcopy(given)
    assert of_file and ecohealth.check(given) == [p.removeprefix("site.toml: ") for p in of_file]
    assert given == before


def test_frames_and_a_model_stand_in_for_files(site):
    baseline, layer = ecohealth.assess(site), gpd.read_file("units.gpkg")
    given = keys(
        units={"path": layer, "id": "code"},
        table={"path": pd.DataFrame({"code": layer["code"], "wind": layer["rain"]})},
        drivers={"wind": {}},
        grading={"standard": baseline.model},
    )
    result = ecohealth.assess(given, output="out")
    assert result.units["index"].equals(baseline.units["index"])
    assert result.model == baseline.model and "drivers" in result.tables
    assert "DataFrame" in Path("out/report.html").read_text("utf-8")


def test_a_raster_file_a_generator_and_a_crs_stand_in_for_keys(site):
    layer = gpd.read_file("units.gpkg")
    units = {"path": layer.set_crs(None, allow_override=True), "id": "code", "crs": layer.crs}
    years = {
        2000: {"landuse": Path().glob("landuse_2000.*")},
        2010: {"landuse": ecohealth.RasterFile(Path("landuse_2010.tif"), nodata=5)},
    }
    water = ecohealth.assess(keys(units=units, years=years)).units.groupby("year")["share_water"]
    expected = ecohealth.assess(site).units.groupby("year")["share_water"].max()
    assert expected[2010] > 0 and water.max().tolist() == [expected[2000], 0]


def test_an_open_file_is_explained(site):
    with (
        Path("landuse_2000.tif").open("rb") as file,
        pytest.raises(InputError, match="Give a path"),
    ):
        ecohealth.assess(keys(years={2000: {"landuse": file}}))


def test_a_survey_from_frames(tmp_path, monkeypatch):
    site = ecohealth.init(tmp_path, example="tengger")
    monkeypatch.chdir(tmp_path)
    expected, given = ecohealth.assess(site), tomllib.loads(site.read_text("utf-8"))
    for section in filter(None, (given["quadrats"], given.get("species"))):
        section["path"] = pd.read_csv(section["path"])
    given["grading"] = {"standard": expected.model}
    assert ecohealth.assess(given).units["score"].equals(expected.units["score"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"units": {"path": pd.DataFrame({"a": [1]})}}, "units.path: This DataFrame has no shapes"),
        ({"table": pd.DataFrame({"a": [1]})}, "table is a DataFrame. Put it in a dict"),
        (
            {"years": {2000: {"landuse": pd.DataFrame({"a": [1]})}}},
            "landuse.path: It is a DataFrame",
        ),
        ({"years": {2000: {"landuse": np.ones((2, 2))}}}, "landuse.path: Give a path"),
        ({"years": {2000: {}, "2000": {}}}, "2000 is given twice"),
        ({"units": {"path": "units.gpkg", "where": {"code": None}}}, "code"),
        ({"grading": {"standard": {"kind": "x"}}}, "is not a health model"),
    ],
)
def test_a_value_that_cannot_be_used_is_explained(site, changes, message):
    with pytest.raises(InputError, match=message):
        ecohealth.assess(keys(**changes))
