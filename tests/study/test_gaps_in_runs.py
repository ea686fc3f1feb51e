"""A gap is never a change, and what lies outside the boundary is no gap."""

import json

import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
from affine import Affine
from drawn_figures import words
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_rasters import (
    CORNER,
    CROPLAND,
    FOREST,
    GRASSLAND,
    TOWN,
    add,
    edit,
    patchy,
    units_from,
    write,
    write_site,
)

import ecohealth
from ecohealth.health.findings import health_findings
from ecohealth.vocabulary.text import paragraph

LAND = patchy((90, 120), smooth=2)
DRY = patchy((90, 120), codes=(CROPLAND, FOREST, GRASSLAND, TOWN))
ROWS, COLUMNS = np.indices(LAND.shape)
GREEN = (0.2 + COLUMNS / 200 + np.sin(ROWS / 5) / 10).astype(np.float32)
each_system = pytest.mark.parametrize("system", ["habitat", "eight"])


def run(folder, years, ndvi, *, system="habitat", rest=""):
    rest = f'{rest}\n[grading]\nsystem = "{system}"'
    return ecohealth.assess(write_site(folder, years, ndvi=ndvi, rest=rest))


def findings(result):
    found = health_findings(result._assessment)
    return {topic.en: paragraph(sentences).en for topic, sentences in found}


def assert_no_change(result):
    tables = result.tables
    assert len(tables["changes"]) and not tables["changes"]["index_change"].any()
    assert not tables["change_parts"]["part"].fillna(0).any()
    for name in "grade", "cluster":
        moves = tables.get(f"{name}_changes", pd.DataFrame(columns=[f"{name}_from", f"{name}_to"]))
        assert (moves[f"{name}_from"] == moves[f"{name}_to"]).all()
    assert "did not change" in findings(result)["Change"]
    assert "largest" not in findings(result)["Change"]


def clouded(generator):
    """Over a few units wholly, and over others in part."""
    cloud = np.zeros(LAND.shape, bool)
    for top, left, height, width in generator.integers(0, [90, 120, 60, 60], (4, 4)):
        cloud[top : top + height, left : left + width] = True
    return np.where(cloud, np.nan, GREEN)


@settings(max_examples=8)
@given(seed=st.integers(0, 10**6), system=st.sampled_from(["habitat", "eight"]))
def test_the_same_land_and_ndvi_show_no_change_under_any_clouds(tmp_path_factory, seed, system):
    generator, years = np.random.default_rng(seed), range(2000, 2005)
    ndvi = {year: clouded(generator) for year in years}
    result = run(tmp_path_factory.mktemp("run"), dict.fromkeys(years, LAND), ndvi, system=system)
    assert_no_change(result)
    assert not result.tables["trends"][["slope_per_year", "slope_low", "slope_high"]].any(axis=None)


@pytest.mark.parametrize("cropped", [2000, 2010])
def test_ndvi_with_a_smaller_frame_shows_no_change(tmp_path, cropped):
    site = write_site(tmp_path, {2000: LAND, 2010: LAND}, ndvi={2000: GREEN, 2010: GREEN})
    corner = CORNER @ Affine.translation(10, 5)
    write(tmp_path / f"ndvi_{cropped}.tif", GREEN[5:, 10:], transform=corner)
    assert_no_change(ecohealth.assess(site))


def test_a_real_change_beside_a_cloud_is_taken_over_the_cells_of_both_dates(tmp_path):
    later = np.where(COLUMNS < 10, np.nan, GREEN + 0.1)
    knots = "[indicators.ndvi]\nknots = [0, 0.2, 0.4, 0.6, 0.8, 1]"
    result = run(tmp_path, {2000: DRY, 2010: DRY}, {2000: GREEN, 2010: later}, rest=knots)
    # 0.1 is half a position, and vigour weighs a third.
    assert result.tables["changes"]["index_change"].tolist() == pytest.approx([1 / 6] * 12)


def test_a_gap_in_an_added_raster_is_no_change(tmp_path):
    write(tmp_path / "npp_2000.tif", 900 * GREEN)
    write(tmp_path / "npp_2010.tif", 900 * clouded(np.random.default_rng(1)))
    added = '[indicators.npp]\nraster = "npp_{year}.tif"\ngroup = "vigour"\nbetter = "high"'
    assert_no_change(run(tmp_path, {2000: LAND, 2010: LAND}, {}, rest=added))


@each_system
def test_a_gap_in_the_land_use_is_no_change(tmp_path, system):
    striped = np.where((ROWS % 9 == 0) & (COLUMNS > 20), 0, LAND).astype(np.uint8)
    holed = np.where((ROWS < 30) & (COLUMNS < 20), 0, LAND).astype(np.uint8)
    years = {2000: LAND, 2005: striped, 2010: holed, 2015: striped, 2020: LAND}
    added = '[indicators.edge]\nmetric = "ED"\ngroup = "organisation"\nbetter = "low"'
    result = run(tmp_path, years, dict.fromkeys(years, GREEN), system=system, rest=added)
    assert result.units["grade"].isna().sum() == 1
    assert result.units.groupby("id")["index"].std().max() > 0.01
    assert_no_change(result)
    assert not result.tables["trends"]["slope_per_year"].any()


def test_a_run_without_ndvi_speaks_of_it_only_to_say_so(tmp_path):
    site = edit(write_site(tmp_path, {2000: LAND}), 'ndvi = "ndvi_2000.tif"', "")
    result = ecohealth.assess(site)
    assert "NDVI" not in " ".join(findings(result).values())
    for table in result.tables.values():
        assert "ndvi" not in {*table.get("indicator", [])}
    assert result.units["ndvi"].isna().all() and not result.units["partial"].any()
    assert result.notices[0].startswith("NDVI has no value in 2000, so it is left out")


def test_ndvi_in_one_year_only_changes_nothing_and_its_baseline_can_be_repeated(tmp_path):
    site = write_site(tmp_path, {2000: LAND, 2010: LAND}, ndvi={2000: GREEN})
    add(edit(site, 'ndvi = "ndvi_2010.tif"', ""), "[indicators.ndvi]\nweight = 0.4\n")
    result = ecohealth.assess(site, output=tmp_path / "baseline")
    assert_no_change(result)
    assert result.units["grade"][:12].tolist() == result.units["grade"][12:].tolist()
    again = ecohealth.assess(add(site, '[grading]\nstandard = "baseline/model.json"'))
    assert again.units["index"].equals(result.units["index"])


def test_a_partial_grade_is_marked_in_every_output(tmp_path):
    cloudy = np.where((ROWS < 30) & (COLUMNS < 30), np.nan, GREEN)
    result = run(tmp_path, {2000: DRY, 2010: DRY}, {2000: GREEN, 2010: cloudy})
    assert result.units["partial"].tolist() == [False] * 12 + [True] + [False] * 11
    assert result.tables["grade_shares"]["partial_count"].sum() == 1
    change = result.tables["changes"].iloc[0]
    assert change["partial"] and change[["grade_from", "grade_to"]].isna().all()
    assert "The grade is partial in 1" in findings(result)["Overall"]
    result.write(tmp_path / "out")
    layer = pyogrio.read_dataframe(tmp_path / "out/shapefile/health_2010.shp")
    assert layer["grade_lbl"].str.endswith(", partial").tolist() == [True] + [False] * 11
    wide = pyogrio.read_dataframe(tmp_path / "out/results.gpkg", layer="health_all_years")
    assert not wide["index_change"].any() and np.isnan(wide["vigour_2010"][0])
    clusters = ecohealth.clusters(layer, id="id", column="index", table=result.units, draws=99)
    assert clusters.units["partial"].tolist() == result.units["partial"].tolist()
    for ax, is_marked in [
        (result.plot("grade"), True),
        (result.plot("grade", year=2000), False),
        (ecohealth.plot(layer, "index"), True),
        (ecohealth.plot(wide, "grade_2010"), True),
    ]:
        assert ("Partial: an indicator is missing" in words(ax.figure)) == is_marked
        assert ("partial" in [drawn.get_gid() for drawn in ax.collections]) == is_marked


def test_one_ndvi_file_for_two_years_is_said_to_hold_vigour_fixed(tmp_path):
    site = write_site(tmp_path, {2000: LAND, 2010: DRY}, ndvi={2000: GREEN, 2010: GREEN + 0.01})
    assert not any("held fixed" in notice for notice in ecohealth.assess(site).notices)
    ecohealth.assess(edit(site, "ndvi_2010.tif", "ndvi_2000.tif"), output=tmp_path / "out")
    assert "vigour is held fixed" in (tmp_path / "out/report.html").read_text("utf-8")


def island(folder, *, radius=40.2, hole=None):
    """A site whose rasters are clipped to its round boundary, on a grid of 10 cells."""
    inside = np.hypot(ROWS + 0.5 - 45, COLUMNS + 0.5 - 60) < radius
    land = np.where(inside & (True if hole is None else ~hole), DRY, 0).astype(np.uint8)
    site = write_site(folder, {2000: land}, ndvi={2000: np.where(inside, GREEN, np.nan)})
    units_from([shapely.Point(60, 45).buffer(radius, 256)]).to_file(folder / "units.gpkg")
    return edit(site, 'id = "code"', "grid_m = 300"), inside


@each_system
@pytest.mark.parametrize("radius", [40.2, 41.7, 38.4])
@pytest.mark.parametrize("has_boundary", [True, False])
def test_every_cell_of_a_mapped_island_is_graded(tmp_path, system, radius, has_boundary):
    site, inside = island(tmp_path, radius=radius)
    if not has_boundary:
        edit(site, 'path = "units.gpkg"', "")
    units = ecohealth.assess(add(site, f'[grading]\nsystem = "{system}"')).units
    assert units["grade"].notna().all() and not units["partial"].any()
    assert units["area_km2"].sum() == pytest.approx(inside.sum() * 900e-6)


@each_system
def test_a_gap_inside_the_boundary_still_takes_a_border_cells_grade(tmp_path, system):
    site, _ = island(tmp_path, hole=ROWS < 12)
    units = ecohealth.assess(add(site, f'[grading]\nsystem = "{system}"')).units
    northern = units.bounds["miny"] > (CORNER @ (0, 12))[1] - 150
    assert northern.any() and units["grade"].isna().tolist() == northern.tolist()


@each_system
@pytest.mark.parametrize(
    "hole",
    [np.hypot(ROWS - 45, COLUMNS - 60) < 14, np.random.default_rng(0).random(ROWS.shape) < 0.6],
    ids=["a cloud", "noise"],
)
def test_without_a_boundary_a_hole_is_no_coast(tmp_path, system, hole):
    site, _ = island(tmp_path, hole=hole & (np.hypot(ROWS - 45, COLUMNS - 60) < 25))
    add(edit(site, 'path = "units.gpkg"', ""), f'[grading]\nsystem = "{system}"')
    units = ecohealth.assess(site).units
    from_middle = units.centroid.distance(shapely.Point(CORNER @ (60, 45))) / 30
    assert units["grade"][from_middle < 13].isna().all() and (from_middle < 13).any()
    assert units["grade"][from_middle > 33].notna().all()


def test_without_a_boundary_a_wider_later_year_changes_no_earlier_number(tmp_path):
    site, _ = island(tmp_path)
    first = ecohealth.assess(edit(site, 'path = "units.gpkg"', ""), output=tmp_path / "out").units
    write(tmp_path / "wider.tif", DRY)
    add(site, '[years.2010]\nlanduse = "wider.tif"\n[grading]\nstandard = "out/model.json"')
    again = ecohealth.assess(site).units.query("year == 2000").set_index("id")
    assert again["index"].dropna().tolist() == first["index"].tolist()


def test_the_papers_standard_is_cut_from_cells_that_the_land_use_fills(tmp_path):
    site, _ = island(tmp_path)
    result = ecohealth.assess(add(site, '[grading]\nsystem = "eight"'))
    whole = result.units[result.units["area_km2"] > 0.799 * 0.09]
    assert result.model["unit_years"] == len(whole) < len(result.units)
    knots = result.tables["standard"].set_index("indicator").loc["fn1", ["knot_0", "knot_5"]]
    assert knots.tolist() == [whole["fn1"].max(), whole["fn1"].min()]


def test_scraps_of_cells_on_the_border_do_not_head_the_findings(tmp_path):
    result = ecohealth.assess(island(tmp_path)[0])
    scraps = result.units.query("area_km2 < 0.03")
    assert result.units["index"].idxmin() in scraps.index
    assert not any(cell in findings(result)["Highest and lowest"] for cell in scraps["id"])


def test_a_year_with_no_grade_is_passed_over(tmp_path):
    empty = np.where(ROWS < 2, LAND, 0).astype(np.uint8)
    changes = run(tmp_path, {2000: LAND, 2010: empty, 2020: DRY}, {}).tables["changes"]
    assert changes[["year_from", "year_to"]].values.tolist() == [[2000, 2020]] * 12


def test_what_lies_outside_the_boundary_moves_no_number(tmp_path):
    site, inside = island(tmp_path)
    clipped = ecohealth.assess(site).units
    write(tmp_path / "landuse_2000.tif", np.where(inside, DRY, TOWN).astype(np.uint8))
    write(tmp_path / "ndvi_2000.tif", np.where(inside, GREEN, -0.2).astype(np.float32))
    pd.testing.assert_frame_equal(ecohealth.assess(site).units, clipped)


def test_a_year_at_a_tenth_of_the_scale_is_refused(tmp_path):
    site = write_site(tmp_path, {2000: LAND, 2010: LAND}, ndvi={2000: GREEN, 2010: GREEN})
    ecohealth.assess(site, output=tmp_path / "baseline")
    write(tmp_path / "ndvi_2010.tif", (1000 * GREEN).astype(np.int16), scale=1e-4)
    (problem,) = ecohealth.check(site)
    assert "ndvi_2010.tif" in problem and "that of 2000 is typically 0.5" in problem
    edit(site, '[years.2000]\nlanduse = "landuse_2000.tif"\nndvi = "ndvi_2000.tif"', "")
    assert ecohealth.assess(site).units["grade"].notna().all()  # Alone, it may be a desert.
    with pytest.raises(ecohealth.InputError, match="that of the baseline"):
        ecohealth.assess(add(site, '[grading]\nstandard = "baseline/model.json"'))
    assert json.loads((tmp_path / "baseline/model.json").read_text("utf-8"))["format"] == 2
