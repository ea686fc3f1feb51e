"""`indicators` and `grade` give the numbers, notes and notices of a run."""

import numpy as np
import pandas as pd
import pytest
import shapely
from made_up_rasters import CROPLAND, FOREST, add, edit, patchy, units_from, write, write_site

import ecohealth
from ecohealth import InputError
from ecohealth.vocabulary.terms import RELATIVE_GRADES

LAND = patchy((90, 120), smooth=3)
GREEN = np.tile(np.linspace(0.3, 0.8, 120), (90, 1))
QUIET = {"output": {"map_formats": []}, "spatial": {"draws": 99}}


def measure(site, year=2000, **options):
    landuse, ndvi = (site.with_name(f"{name}_{year}.tif") for name in ("landuse", "ndvi"))
    return ecohealth.indicators(landuse, ndvi=ndvi, legend="clcd", year=year, **options)


def assert_same_columns(step, run):
    columns = [name for name in step if name not in ("note", "geometry")]
    step, run = pd.DataFrame(step[columns]), pd.DataFrame(run[columns])
    pd.testing.assert_frame_equal(step, run, check_exact=True)


def test_the_notes_of_the_two_steps_are_those_of_a_run(tmp_path):
    land, cloudy = LAND.copy(), GREEN.copy()
    land[:30, :20], cloudy[30:60, :30] = 0, np.nan
    site = write_site(tmp_path, {2000: land}, ndvi={2000: cloudy})
    run = ecohealth.assess(site).units
    table = measure(site, units=tmp_path / "units.gpkg", id="code")
    grades = ecohealth.grade(table)
    assert_same_columns(table, run)
    assert_same_columns(grades, run)
    assert "has an NDVI" in table["note"][4] and "no grade" in grades["note"][0]
    joined = [
        "; ".join(filter(None, both)) for both in zip(table["note"], grades["note"], strict=True)
    ]
    assert joined == run["note"].tolist()


@pytest.mark.parametrize("system", ["habitat", "eight"])
@pytest.mark.parametrize("bounded", [True, False])
def test_a_grid_has_the_cells_and_numbers_of_a_run(tmp_path, system, bounded):
    land = LAND.copy()
    land[np.add(*np.indices(land.shape)) < 55] = 0  # A coast.
    site = write_site(
        tmp_path, {2000: land}, ndvi={2000: GREEN}, rest=f'[grading]\nsystem = "{system}"'
    )
    boundary = units_from([shapely.Point(70, 50).buffer(38)])
    boundary.to_file(tmp_path / "round.gpkg")
    keys = 'path = "round.gpkg"\ngrid_m = 450' if bounded else "grid_m = 450"
    run = ecohealth.assess(edit(site, 'path = "units.gpkg"\nid = "code"', keys)).units
    cells = measure(site, units=boundary if bounded else None, grid_m=450, system=system)
    assert_same_columns(cells, run)
    assert cells.geometry.geom_equals_exact(run.geometry, 0).all() and cells.crs == run.crs
    assert all(note.startswith(own) for own, note in zip(cells["note"], run["note"], strict=True))


@pytest.mark.parametrize(
    ("grid_m", "message"),
    [
        (0, "size in metres"),
        ("5 km", "size in metres"),
        (np.nan, "size in metres"),
        (40, "60 or more"),
    ],
)
def test_a_wrong_grid_is_refused(tmp_path, grid_m, message):
    with pytest.raises(InputError, match=message):
        ecohealth.indicators(write(tmp_path / "a.tif", LAND), legend="clcd", grid_m=grid_m)


@pytest.fixture(scope="module")
def two_years(tmp_path_factory):
    """Under the paper's system. Later, some forest is cleared, and one unit has no NDVI."""
    later, cloudy = LAND.copy(), GREEN.copy()
    scraps = np.random.default_rng(0).random(LAND.shape) < 0.02
    earlier = np.where(scraps, FOREST, LAND).astype(np.uint8)
    later[scraps & (LAND == FOREST)], cloudy[:30, :30] = CROPLAND, np.nan
    folder = tmp_path_factory.mktemp("two_years")
    site = write_site(folder, {2000: earlier, 2010: later}, ndvi={2000: GREEN, 2010: cloudy})
    options = {"units": folder / "units.gpkg", "id": "code", "system": "eight"}
    return pd.concat([measure(site, year, **options) for year in (2000, 2010)], ignore_index=True)


def test_grade_gives_the_notes_and_notices_of_a_run_on_its_table(two_years, caplog):
    run = ecohealth.assess({"table": {"path": two_years}, **QUIET})
    caplog.clear()
    grades = ecohealth.grade(two_years)
    assert_same_columns(grades, run.units)
    assert grades["note"].tolist() == run.units["note"].tolist()
    assert caplog.messages == [*run.notices, RELATIVE_GRADES.en]
    for remark in "is not compared with the earlier one", "pattern alone":
        assert grades["note"].str.contains(remark).any()


def test_grade_says_what_a_saved_standard_leaves_out(two_years, caplog):
    baseline = ecohealth.assess({"table": {"path": two_years.assign(ndvi=np.nan)}, **QUIET})
    ecohealth.grade(two_years, standard=baseline.model)
    assert "The saved standard does not grade ndvi" in caplog.text


def test_grade_keeps_the_rows_of_its_table_in_their_order(two_years):
    table = two_years.drop(index=[3, 17]).sample(frac=1, random_state=0)
    grades, in_order = ecohealth.grade(table), ecohealth.grade(table.sort_index())
    assert grades[["id", "year"]].to_numpy().tolist() == table[["id", "year"]].to_numpy().tolist()
    assert grades.set_axis(table.index).sort_index()["index"].tolist() == in_order["index"].tolist()


def test_a_table_holds_the_metric_of_a_saved_standard(tmp_path):
    site = write_site(tmp_path, {2000: LAND}, ndvi={2000: GREEN})
    run = ecohealth.assess(
        add(site, '[indicators.edge]\nmetric = "ED"\ngroup = "organisation"\nbetter = "low"')
    )
    assert ecohealth.grade(run.units, standard=run.model)["index"].equals(run.units["index"])
