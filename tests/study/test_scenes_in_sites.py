"""Simulated Landsat scenes, named directly in a site file."""

import numpy as np
import pytest
import rasterio
from made_up_rasters import add, edit, patchy, write_site
from scenes.simulated import CLEAR, CLOUD, landsat, packed, write

import ecohealth
from ecohealth import InputError

LAND = patchy((60, 90))


def scene(site, nir, *, day="20000701", corner=(450_000, 2_800_000), **options):
    bands = {4: np.full(LAND.shape, 10_000), 5: np.full(LAND.shape, nir)}
    return landsat(site.with_name("scenes"), bands, day=day, corner=corner, **options)


def ndvi_of(nir):
    red, nir = 10_000 * 2.75e-5 - 0.2, nir * 2.75e-5 - 0.2
    return pytest.approx([(nir - red) / (nir + red)] * 6, abs=1e-4)


@pytest.fixture
def site(tmp_path):
    return edit(write_site(tmp_path, {2000: LAND}), "ndvi_2000.tif", "scenes/*_2000*")


def test_a_composite_is_kept_only_while_it_is_right(site, tmp_path):
    def run():
        ndvi = ecohealth.assess(site, output=tmp_path / "out").units["ndvi"].tolist()
        (kept,) = (tmp_path / "out/composites").glob("*.tif")
        return ndvi, (kept.name, kept.stat().st_mtime_ns)

    add(site, '[grading]\nsystem = "eight"')
    scene(site, 20_000)
    scene(site, 30_000, day="20000901")
    ndvi, kept = run()
    assert ndvi == ndvi_of(30_000) and run() == (ndvi, kept)
    scene(site, 25_000, day="20000901")
    assert run()[0] == ndvi_of(25_000)
    edit(site, "[output]", "months = 7\n[output]")
    assert run()[0] == ndvi_of(20_000)


def test_levels_must_agree_between_years_and_with_a_baseline(site, tmp_path):
    scene(site, 20_000)
    scene(site, 20_000, day="20150701", product="LC08_L1TP")
    ecohealth.assess(site, output=tmp_path / "baseline")
    add(site, '[years.2015]\nlanduse = "landuse_2000.tif"\nndvi = "scenes/*_2015*"\n')
    (problem,) = ecohealth.check(site)
    assert "level is surface in 2000 and top of atmosphere in 2015" in problem
    edit(site, '[years.2000]\nlanduse = "landuse_2000.tif"\nndvi = "scenes/*_2000*"', "")
    with pytest.raises(InputError, match="level is surface in the standard"):
        ecohealth.assess(add(site, '[grading]\nstandard = "baseline/model.json"'))


def test_scenes_of_a_near_year_are_flagged_and_of_a_far_one_refused(site):
    scene(site, 20_000)
    result = ecohealth.assess(edit(site, "years.2000", "years.2001"))
    assert "The NDVI of 2001 is made from scenes of 2000." in result.notices
    (problem,) = ecohealth.check(edit(site, "years.2001", "years.2010"))
    assert "the scenes for 2010 date from 2000" in problem


def test_check_finds_scenes_of_another_place(site):
    scene(site, 20_000, corner=(300_000, 2_800_000))
    (problem,) = ecohealth.check(site)
    assert "scenes" in problem and "overlap" in problem


def two_years(site, scenes, rest=""):
    """`scenes` has each day's near infrared."""
    for day, nir in scenes.items():
        scene(site, nir, day=day)
    return add(site, f'[years.2020]\nlanduse = "landuse_2000.tif"\nndvi = "scenes/*_2020*"\n{rest}')


# The same spread of views in both years, seen five times as often in the second.
MORE_SCENES = {"20000701": 19_000, "20000717": 20_000, "20000725": 21_000}
MORE_SCENES |= {f"202007{day:02}": 16_500 + 500 * (day - 1) for day in range(1, 16)}


def test_more_scenes_are_no_greening(site):
    result = ecohealth.assess(two_years(site, MORE_SCENES))
    assert not result.tables["changes"]["index_change"].any()
    assert result.model["basis"]["composite"] == "median"
    paper = ecohealth.assess(add(site, '[grading]\nsystem = "eight"'))
    assert paper.units["ndvi"][6:].tolist() == ndvi_of(23_500)


def test_only_the_months_that_all_years_have_are_used_and_a_baseline_keeps_them(site, tmp_path):
    days = {"20000701": 20_000, "20000115": 12_000, "20000120": 12_000}
    days |= {"20200705": 20_000, "20200820": 30_000, "20200825": 30_000}
    result = ecohealth.assess(two_years(site, days), output=tmp_path / "baseline")
    assert result.units["ndvi"][:6].tolist() == ndvi_of(20_000) == result.units["ndvi"][6:].tolist()
    assert result.model["basis"]["months"] == [7]
    assert any("months 1 are not used for 2000" in notice for notice in result.notices)
    edit(site, '[years.2000]\nlanduse = "landuse_2000.tif"\nndvi = "scenes/*_2000*"', "")
    add(site, '[grading]\nstandard = "baseline/model.json"')
    assert ecohealth.assess(site).units["ndvi"].tolist() == ndvi_of(20_000)
    (problem,) = ecohealth.check(edit(site, "[grading]", 'composite = "mean"\n[grading]'))
    assert "composite is median in the standard" in problem


def test_a_month_weighs_the_same_in_every_year_however_many_scenes_it_has(site, tmp_path):
    days = dict.fromkeys(["20000405", "20000421", "20200405"], 13_000)
    days |= dict.fromkeys(["20000701", "20200701", "20200717"], 25_000)
    result = ecohealth.assess(two_years(site, days), output=tmp_path / "baseline")
    assert result.units["ndvi"][:6].tolist() == ndvi_of(13_000) == result.units["ndvi"][6:].tolist()

    scene(site, 25_000, day="20230701")
    add(site, '[years.2023]\nlanduse = "landuse_2000.tif"\nndvi = "scenes/*_2023*"\n')
    edit(site, '[years.2000]\nlanduse = "landuse_2000.tif"\nndvi = "scenes/*_2000*"', "")
    later = ecohealth.assess(add(site, '[grading]\nstandard = "baseline/model.json"'))
    assert later.units["index"][:6].tolist() == result.units["index"][6:].tolist()
    assert later.units["partial"][6:].all() and not later.tables["changes"]["index_change"].any()
    assert any("they lack the months 4" in notice for notice in later.notices)


def test_years_of_other_seasons_are_compared_only_if_the_site_says_so(site):
    result = ecohealth.assess(two_years(site, {"20000115": 12_000, "20200705": 25_000}))
    assert not result.tables["changes"]["index_change"].any()
    assert any("no month in common" in notice for notice in result.notices)
    stated = ecohealth.assess(add(edit(site, "[output]", "months = 1\n[output]"), "months = 7\n"))
    assert (stated.tables["changes"]["index_change"] > 0).all()
    assert any("months differs between dates" in notice for notice in stated.notices)


def test_ready_maxima_of_unequal_numbers_of_scenes_are_refused(site):
    two_years(site, MORE_SCENES)

    def made(method):
        for year in 2000, 2020:
            pattern = site.parent / f"scenes/*_{year}*"
            ecohealth.ndvi(pattern, output=site.with_name(f"{year}.tif"), method=method)

    edit(edit(site, "scenes/*_2000*", "2000.tif"), "scenes/*_2020*", "2020.tif")
    made("median")
    assert not ecohealth.assess(site).tables["changes"]["index_change"].any()
    made("maximum")
    (problem,) = ecohealth.check(site)
    assert "maxima of 3 and of 15 scenes" in problem
    assert ecohealth.check(add(site, 'composite = "maximum"\n')) == []


JULY = {"20000701": 25_000, "20200701": 25_000}
WINTER_2020 = {"20200105": 12_000, "20200205": 12_000}


def assert_all_july(result):
    ndvi = result.units["ndvi"].tolist()
    assert ndvi[:6] == ndvi_of(25_000) and ndvi[6:] == ndvi_of(25_000)


def as_ready(site, *years):
    for year in years:
        pattern = f"scenes/*_{year}*"
        ecohealth.ndvi(site.parent / pattern, output=site.with_name(f"{year}.tif"), method="median")
        edit(site, pattern, f"{year}.tif")
    return site


@pytest.mark.parametrize("archive", [None, "zip", "gztar"])
@pytest.mark.parametrize(
    "unseen",
    [
        {"quality": CLOUD},
        {"quality": np.where(np.arange(90) < 15, CLEAR, CLOUD)},
        {"corner": (460_000, 2_800_000)},
    ],
)
def test_a_month_that_hardly_shows_the_units_is_not_shared(site, unseen, archive):
    for day in "20000105", "20000205":
        folder = scene(site, 12_000, day=day, **unseen)
        if archive:
            packed(folder, archive)
    result = ecohealth.assess(two_years(site, JULY | WINTER_2020))
    assert_all_july(result)
    assert result.model["basis"]["months"] == [7]
    assert any("for 2000, since they are cloudy" in notice for notice in result.notices)


def test_cloudy_scenes_add_nothing_to_a_month_s_weight(site):
    for day in "20000710", "20000720":
        scene(site, 25_000, day=day, quality=CLOUD)
    result = ecohealth.assess(two_years(site, JULY | {"20000105": 12_000, "20200105": 12_000}))
    assert result.units["ndvi"][:6].tolist() == result.units["ndvi"][6:].tolist()


@pytest.mark.parametrize("ready", [(2000, 2020), (2020,)])
def test_a_ready_composite_of_more_months_is_refused(site, ready):
    for day in "20000105", "20000205":
        scene(site, 12_000, day=day, quality=CLOUD)
    (problem,) = ecohealth.check(as_ready(two_years(site, JULY | WINTER_2020), *ready))
    assert "one is of the months 7, and the other of 1, 2" in problem
    assert ecohealth.check(add(site, 'composite = "median"\n')) == []
    edit(site, 'composite = "median"\n', "")
    scenes, output = site.parent / "scenes/*_2020*", site.with_name("2020.tif")
    ecohealth.ndvi(scenes, output=output, method="median", months=7)
    assert_all_july(ecohealth.assess(site))


def test_scenes_are_limited_to_a_ready_composite_s_months(site):
    assert_all_july(ecohealth.assess(as_ready(two_years(site, JULY | WINTER_2020), 2000)))


def test_a_ready_composite_must_have_the_baseline_s_months(site, tmp_path):
    ecohealth.assess(two_years(site, JULY | WINTER_2020), output=tmp_path / "baseline")
    (problem,) = ecohealth.check(
        add(as_ready(site, 2020), '[grading]\nstandard = "baseline/model.json"')
    )
    assert "2020 and of the baseline cannot be compared" in problem


@pytest.mark.parametrize(("earlier", "is_refused"), [(6000, True), (900, False)])
def test_a_stray_cell_hides_no_wrong_scale_and_a_desert_passes(site, earlier, is_refused):
    ripple = np.arange(LAND.size).reshape(LAND.shape) % 97
    later = 600 + ripple
    later[30, 40] = 9999
    for year, values in (2000, earlier + ripple), (2020, later):
        file = site.with_name(f"{year}.tif")
        write(file, values, dtype="int16", corner=(450_000, 2_800_000), nodata=-3000)
        with rasterio.open(file, "r+") as raster:
            raster.scales = [0.0001]
    edit(edit(two_years(site, {}), "scenes/*_2000*", "2000.tif"), "scenes/*_2020*", "2020.tif")
    assert ["wrong scale" in problem for problem in ecohealth.check(site)] == [True] * is_refused


def test_indicators_leaves_out_a_cloudy_month_as_a_run_does(site, caplog):
    quality = np.full(LAND.shape, CLOUD)
    quality[:, :20] = CLEAR
    scene(site, 30_000)
    scene(site, 12_000, day="20000105", quality=quality)
    run, folder = ecohealth.assess(site), site.parent
    options = {"legend": "clcd", "units": folder / "units.gpkg", "id": "code"}
    step = ecohealth.indicators(folder / "landuse_2000.tif", ndvi=folder / "scenes/*", **options)
    assert step["ndvi"].tolist() == run.units["ndvi"].tolist() == ndvi_of(30_000)
    (notice,) = (one for one in run.notices if "since they are cloudy" in one)
    assert notice in caplog.messages
