"""Faults in a site are all named at once, each with its remedy."""

import tomllib
from contextlib import suppress

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_rasters import edit, patchy, write, write_site

import ecohealth

LAND = patchy((60, 90))


@pytest.fixture
def site(tmp_path):
    return write_site(tmp_path, {2000: LAND})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("legend =", "legnd =", 'legnd is not a known key. Did you mean "legend"?'),
        ("[units]", "[Units]", 'Units is not a known key. Did you mean "units"?'),
        (
            "landuse =",
            "land_use =",
            'years.2000.land_use is not a known key. Did you mean "landuse"?',
        ),
        ("[output]", "seed = 1\n[output]", "seed is not a known key. It belongs at the top"),
        ("[units]", 'standard = "yunnan"\n[units]', "It belongs under [grading]"),
        ('legend = "clcd"', "", "`legend` is missing"),
        ('"clcd"', '"clcd2"', 'Did you mean "clcd"?'),
        ('"clcd"', "clcd", "Put text in quotes"),
        ('"clcd"', "“clcd”", "English keyboard"),
        ('"units.gpkg"', r'"D:\data\units.gpkg"', "write / for"),
        ('"ndvi_2000.tif"', r'"data\ndvi.tif"', "holds a backslash"),
        ("years.2000", "years.20", '"20" is not a year'),
        ('id = "code"', "", "`id` is missing"),
        ('id = "code"', 'id = "cod"', 'Did you mean "code"?'),
        ('id = "code"', "grid_m = -5", "units.grid_m is -5. It should be greater than 0."),
        ('id = "code"', 'id = "code"\nwhere = { code = "u1" }', "at least 5 unit-years"),
        ("draws = 99", 'neighbours = "distance"', "`distance_m` go together"),
        ("draws = 99", '[grading]\nstandard = "yunan"', 'Did you mean "yunnan"?'),
        ("draws = 99", '[grading]\nstandard = "units.gpkg"', "it is not JSON"),
        ("draws = 99", "[indicators.nvdi]\nweight = 0.5", 'Did you mean "ndvi"?'),
        ("draws = 99", "[indicators.ndvi]\nknots = [1, 2, 3, 4, 5, 0]", "strictly rising"),
        ("draws = 99", '[indicators.grade]\ngroup = "vigour"\nbetter = "high"', "another name"),
        ("draws = 99", '[drivers.a]\nmetric = "PLAND"', "is a metric of a class"),
        ("draws = 99", '[drivers.class]\ncolum = "rain"', 'Did you mean "column"?'),
        ("draws = 99", "[drivers.rainfall]", 'no column "rainfall". Did you mean "rain"?'),
        ("[output]", "months = [6]\n[output]", "are for scenes"),
        ('ndvi = "ndvi_2000.tif"', "ndvi_scale = 0.0001", "`ndvi_scale` goes with `ndvi`"),
        ('"landuse_2000.tif"', '{ path = "landuse_2000.tif", scale = 2 }', "holds codes"),
        ("draws = 99", 'neighbours = "knn"\nk = 6', "spatial.neighbours is 'knn'"),
        ("draws = 99", "k = 6", '`k` goes with neighbours = "nearest"'),
        ("draws = 99", '[indicators.rain]\ngroup = "vigur"\nbetter = "high"', 'nearly "vigour"'),
        ("draws = 99", '[indicators.ndvi]\ncolumn = "rain"', 'units.gpkg: "ndvi" is 10.0'),
        ("draws = 99", '[indicators.ndvi]\nraster = "landuse_2000.tif"', "landuse_2000.tif"),
        ("draws = 99", "[indicators.er]\n[indicators.ER]", "only in letter case"),
        ("draws = 99", '[grading]\ngraded = "rain"', 'row 1 ("0")'),
        ("draws = 99", '[grading]\nstandard = "a.json"\n[indicators.rain]', "no such file"),
    ],
)
def test_one_fault_gives_one_message(site, old, new, message):
    (problem,) = ecohealth.check(edit(site, old, new))
    assert message in problem
    with pytest.raises(ecohealth.InputError) as raised:
        ecohealth.assess(site)
    assert raised.value.problems == (problem,)


def test_check_lists_faults_of_every_kind_at_once(tmp_path):
    site = write_site(tmp_path, dict.fromkeys([2000, 2005, 2010, 2015], LAND), top="sede = 1")
    layer = gpd.read_file(tmp_path / "units.gpkg")
    layer.assign(code=list("aabcde")).to_file(tmp_path / "units.gpkg")
    write(tmp_path / "landuse_2000.tif", np.where(LAND == 2, 77, LAND))
    write(tmp_path / "landuse_2005.tif", LAND, crs=None)
    write(tmp_path / "ndvi_2010.tif", LAND * np.float32(1000))
    (tmp_path / "ndvi_2015.tif").unlink()
    expected = ['"seed"', "repeated", "codes: 77", "no CRS", "`ndvi_scale`", "no such file"]
    problems = ecohealth.check(site)
    assert len(problems) == len(expected)
    assert all(words in problem for words, problem in zip(expected, problems, strict=True))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_site_file_as_notepad_saves_it(site, encoding):
    expected = ecohealth.assess(site).units
    text = 'name = "昆明市"  # 评价区域\n' + site.read_text().replace(
        '"units.gpkg"', r"'.\units.gpkg'"
    )
    site.write_text(text, encoding=encoding, newline="\r\n")
    result = ecohealth.assess(site)
    assert result.name == "昆明市"
    pd.testing.assert_frame_equal(result.units, expected)


@pytest.mark.parametrize("kind", ["health", "stability"])
def test_every_line_of_a_template_is_a_known_key(tmp_path, kind):
    site = ecohealth.init(tmp_path, kind=kind)
    lines = site.read_text("utf-8").splitlines()
    for number, line in enumerate(lines):
        with suppress(tomllib.TOMLDecodeError):
            tomllib.loads(line[2:])
            lines[number] = line[2:] if line.startswith("# ") and "{ cropland" not in line else line
    site.write_text("\n".join(lines), "utf-8")
    problems = ecohealth.check(site)
    assert problems and all("no such file" in problem for problem in problems)


def test_paths_from_the_home_folder_and_with_odd_signs(tmp_path, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    site = write_site(tmp_path / "昆明 [2000] (a)", {2000: LAND})
    edit(site, '"units.gpkg"', '"~/昆明 [2000] (a)/units.gpkg"')
    assert len(ecohealth.assess(edit(site, "landuse_2000", "land*")).units) == 6


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "site.toml").write_text("mine")
    with pytest.raises(ecohealth.InputError, match="already there"):
        ecohealth.init(tmp_path, example="yunnan")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


VALUES = [
    "0",
    "-1",
    "1e99",
    "nan",
    "true",
    '""',
    '"x"',
    '"."',
    "[]",
    "[1]",
    '["a", 2]',
    "{}",
    "{ a = 1 }",
    "2020-01-01",
]


@pytest.mark.parametrize("example", ["yunnan", "tengger"])
@given(data=st.data())
def test_a_damaged_site_file_never_ends_in_a_traceback(tmp_path_factory, repository, example, data):
    text = (repository / f"sites/{example}.toml").read_text("utf-8")
    lines = text.replace("../data", (repository / "data").as_posix()).splitlines()
    for _ in range(data.draw(st.integers(1, 3))):
        number = data.draw(
            st.sampled_from([n for n, line in enumerate(lines) if line[:1].strip("# ")])
        )
        key = lines[number].partition("=")[0].strip("[] ")
        lines[number] = data.draw(
            st.sampled_from(["", lines[number][:-1], *(f"{key} = {v}" for v in VALUES)])
        )
    site = tmp_path_factory.mktemp("damaged") / "site.toml"
    site.write_text("\n".join(lines), "utf-8")
    assert all(isinstance(problem, str) and problem for problem in ecohealth.check(site))
