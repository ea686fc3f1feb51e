"""Whole health assessments, from site files."""

import json
import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from affine import Affine
from made_up_rasters import (
    BARREN,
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
from ecohealth import InputError
from ecohealth.examples.landscape import land_use

LAND = patchy((90, 120), codes=(CROPLAND, FOREST, FOREST, GRASSLAND, BARREN))
LATER = patchy((90, 120), seed=1)
GREEN = np.linspace(0.3, 0.8, 120)
EIGHT = ["ndvi", "shdi", "awmpfd", "fn1", "contag", "fn2", "cohesion", "er"]
FOUR = ["connectivity", "interior", "vital_connectivity", "vital_interior"]
GRADING = ["index", "score", "grade", "borderline", "weakest", "main_obstacle", "partial"]
GRADING += ["vigour", "organisation", "resilience", "vor"]


@pytest.fixture
def site(tmp_path):
    return write_site(tmp_path, {2000: LAND, 2010: LATER}, ndvi={2000: GREEN, 2010: GREEN[::-1]})


def test_the_results_have_the_fixed_columns(site):
    units = ecohealth.assess(site).units
    shares = [
        f"share_{c}" for c in ("cropland", "forest", "grassland", "water", "construction", "unused")
    ]
    local = ["lisa_i", "lisa_p", "lisa_q", "quadrant", "cluster"]
    assert list(units) == [
        "id",
        "name",
        "year",
        "area_km2",
        "coverage",
        *shares,
        *EIGHT,
        *FOUR,
        *GRADING,
        *local,
        "system",
        "note",
        "result_kind",
        "relative_grades",
        "geometry",
    ]
    first = units.iloc[0]
    assert (first["id"], first["year"], first["area_km2"], first["coverage"]) == (
        "u0",
        2000,
        0.81,
        1,
    )
    assert first["share_forest"] == pytest.approx((LAND[:30, :30] == FOREST).mean())
    assert first["ndvi"] == pytest.approx(GREEN[:30].mean())
    assert first["er"] == pytest.approx(
        np.array([0, 0.3, 0.8, 0, 0.7, 0.8, 0, 0.2, 0])[LAND[:30, :30]].mean()
    )


def test_the_same_inputs_give_the_same_bytes_on_any_threads(site, tmp_path):
    for name, threads in ("a", 1), ("b", 3):
        ecohealth.assess(site, output=tmp_path / name, threads=threads)
    for file in "results.csv", "moran.csv", "transitions.csv", "model.json", "run.json":
        assert (tmp_path / "a" / file).read_bytes() == (tmp_path / "b" / file).read_bytes()


@pytest.mark.parametrize(
    ("standard", "resilience"), [("jenks", "default"), ("yunnan", "published")]
)
def test_the_single_steps_give_what_a_run_does(site, standard, resilience):
    result = ecohealth.assess(add(site, f'[grading]\nstandard = "{standard}"'))
    layer = site.with_name("units.gpkg")
    table = pd.concat(
        ecohealth.indicators(
            site.with_name(f"landuse_{y}.tif"),
            ndvi=site.with_name(f"ndvi_{y}.tif"),
            legend="clcd",
            units=layer,
            id="code",
            year=y,
            resilience=resilience,
        )
        for y in (2000, 2010)
    )
    grades = ecohealth.grade(table, standard=standard)
    columns = ["id", "year", *GRADING, "system", "result_kind", "relative_grades"]
    expected = pd.DataFrame(result.units[columns])
    pd.testing.assert_frame_equal(grades.drop(columns="note"), expected, check_exact=True)
    found = ecohealth.clusters(layer, id="code", column="index", table=grades, draws=99)
    pd.testing.assert_frame_equal(found.moran, result.tables["moran"])
    assert found.units["lisa_p"].equals(result.units["lisa_p"])
    again = ecohealth.clusters(result.units, id="id", column="index", draws=99)
    assert again.units["cluster"].equals(result.units["cluster"])


def change_of_index(folder, before, after, side):
    """Each square's under the paper's system, with NDVI unchanged; and the result."""
    years, rest = {2000: before, 2010: after}, '[grading]\nsystem = "eight"'
    result = ecohealth.assess(write_site(folder, years, side=side, rest=rest))
    return np.diff(result.units["index"].to_numpy().reshape(2, -1), axis=0)[0], result


def with_a_fifth_of_the_forest_as(codes, new, side):
    """In each square, the forest of the first rows."""
    changed = codes.copy()
    for top in range(0, codes.shape[0], side):
        for left in range(0, codes.shape[1], side):
            square = changed[top : top + side, left : left + side]
            rows, columns = np.nonzero(square == FOREST)
            square[rows[: len(rows) // 5], columns[: len(rows) // 5]] = new
    return changed


@pytest.mark.parametrize("new", [CROPLAND, TOWN, BARREN])
def test_clearing_forest_lowers_the_index_though_ndvi_stays(tmp_path, new):
    before = land_use(range(1500), side=1500)
    after = with_a_fifth_of_the_forest_as(before, new, 300)
    change, result = change_of_index(tmp_path, before, after, 300)
    wooded = result.units["share_forest"][:25] >= 0.25
    assert wooded.sum() > 20 and (change[wooded] < 0).all()
    # Where there was little forest, the loss of its scraps can tidy the pattern enough to win.
    marked = result.units["note"].str.contains("pattern alone")
    assert marked.tolist() == [False] * 25 + (change > 0).tolist()
    assert any(f"resilience in {marked.sum()} of 25 changes" in one for one in result.notices)


@pytest.mark.parametrize("new", [FOREST, GRASSLAND])
def test_planting_bare_ground_raises_the_index(tmp_path, new):
    change, result = change_of_index(tmp_path, LAND, np.where(LAND == BARREN, new, LAND), 30)
    assert (change > 0).all() and not any("pattern alone" in one for one in result.notices)


@pytest.mark.parametrize("new", [CROPLAND, TOWN, BARREN])
def test_clearing_real_forest_lowers_the_index_of_99_in_100_squares(tmp_path, reference, new):
    with rasterio.open(reference / "landcover/elchaco2.tif") as raster:
        side, codes = 167, raster.read(1)
    codes = codes[: len(codes) // side * side, : codes.shape[1] // side * side]
    before = np.uint8([0, FOREST, GRASSLAND, CROPLAND, GRASSLAND, 5, TOWN] + [0] * 249)[codes]
    after = with_a_fifth_of_the_forest_as(before, new, side)
    change, result = change_of_index(tmp_path, before, after, side)
    # Squares on the raster's empty rim get no grade.
    wooded = (result.units["share_forest"][: len(change)] >= 0.25) & ~np.isnan(change)
    assert wooded.sum() > 300 and (change[wooded] < 0).mean() >= 0.99


def test_gaps_keep_their_rows_with_a_note(site):
    shapes = [
        shapely.box(0.1, 0.1, 0.3, 0.3),
        shapely.box(100, 0, 140, 30),
        shapely.box(500, 0, 530, 30),
        shapely.Polygon(),
    ]
    shapes += [shapely.box(x, 30, x + 30, 60) for x in (0, 30, 60)]
    units_from(shapes).to_file(site.with_name("units.gpkg"))
    units = ecohealth.assess(site).units[:4]
    assert units["coverage"].tolist() == [0, 0.5, 0, 0]
    assert units["grade"].isna().all() and (units["cluster"] == "no data").all()
    assert units["note"].str.contains("no grade: land use covers under 80%").all()
    assert (
        "covers the centre of no land-use cell" in units["note"][0]
        and "no outline" in units["note"][3]
    )
    lenient = ecohealth.assess(add(site, "[grading]\nmin_coverage = 0.5")).units
    assert lenient["grade"][:4].notna().tolist() == [False, True, False, False]


@pytest.mark.parametrize("shift", [(0, 0), (7, -3), (0.4, 2.7)])
def test_transitions_equal_a_count_cell_by_cell(site, shift):
    before, after = LAND.copy(), LATER.copy()
    before[:10, :50], after[5:20, 40:70] = 0, 0
    write(site.with_name("landuse_2000.tif"), before)
    write(site.with_name("landuse_2010.tif"), after, transform=CORNER @ Affine.translation(*shift))
    result = ecohealth.assess(site)

    rows, columns = np.indices(before.shape)
    later = np.pad(after, 10)[
        np.floor(rows + 10.5 - shift[1]).astype(int),
        np.floor(columns + 10.5 - shift[0]).astype(int),
    ]
    names = np.array(
        ["nodata", "cropland", "forest", "", "grassland", "water", "", "unused", "construction"]
    )
    ids = np.char.add("u", (rows // 30 * 4 + columns // 30).astype(str))
    cells = pd.DataFrame({"id": ids.ravel(), "a": names[before].ravel(), "b": names[later].ravel()})
    expected = cells.query("a != 'nodata' or b != 'nodata'").value_counts() * 900e-6
    moves = result.tables["transitions"]
    assert moves.set_index(["id", "class_from", "class_to"])["area_km2"].to_dict() == pytest.approx(
        expected.to_dict()
    )
    areas = moves.query("class_from != 'nodata'").groupby("id")["area_km2"].sum()
    assert areas.to_dict() == pytest.approx(result.units[:12].set_index("id")["area_km2"].to_dict())


@pytest.fixture
def frozen(site, tmp_path):
    """A baseline's result, and a site that adds a browner year under its standard."""
    baseline = ecohealth.assess(site, output=tmp_path / "baseline")
    write(tmp_path / "brown.tif", np.broadcast_to(GREEN[::-1] - 0.1, LAND.shape))
    year = '[years.2020]\nlanduse = "landuse_2010.tif"\nndvi = "brown.tif"\n'
    return baseline, add(site, f'{year}[grading]\nstandard = "baseline/model.json"\n')


def test_under_a_frozen_baseline_a_new_year_changes_no_earlier_number(frozen):
    baseline, site = frozen
    result = ecohealth.assess(site)
    pd.testing.assert_frame_equal(result.units[:24], baseline.units, check_exact=True)
    for name in "moran", "positions", "comparisons", "firmness", "changes", "transitions":
        earlier = baseline.tables[name]
        pd.testing.assert_frame_equal(
            result.tables[name][: len(earlier)], earlier, check_exact=True
        )
    assert (result.tables["changes"].query("year_to == 2020")["index_change"] < 0).all()
    assert result.model == baseline.model


def test_a_frozen_baseline_can_lie_in_the_folder_that_is_written(frozen, tmp_path):
    before = (tmp_path / "baseline/model.json").read_bytes()
    ecohealth.assess(frozen[1], output=tmp_path / "baseline")
    assert (tmp_path / "baseline/model.json").read_bytes() == before
    assert pd.read_csv(tmp_path / "baseline/results.csv")["year"].max() == 2020


@pytest.mark.parametrize(
    ("top", "rest", "message"),
    [
        ("neighbours = 4", "", "neighbour rule is 8 in the standard .* and 4 in this site"),
        ('vital_class = "grassland"', "", "vital class is forest"),
        ('resilience = "published"', "", "resilience coefficient of unused is 0.2"),
        (
            "",
            "[indicators.ndvi]\nweight = 0.5",
            r"indicators\.ndvi\.weight is 0\.5 in the site file",
        ),
        ("", "[indicators.er]\ndrop = true", r"indicators\.er\.drop"),
        ("", 'procedure = "published"', "procedure is 'published'"),
    ],
)
def test_a_frozen_baseline_refuses_other_rules(frozen, top, rest, message):
    with pytest.raises(InputError, match=message):
        ecohealth.assess(add(edit(frozen[1], "[units]", f"{top}\n[units]"), rest))


@pytest.mark.parametrize(
    ("name", "then", "now"),
    [
        ("edge", 'metric = "ED"', 'metric = "PD"'),
        ("edge", 'metric = "ED"', 'metric = "ED"\nclass = "forest"'),
        ("edge", 'column = "rain"', 'metric = "ED"'),
        ("shdi", 'metric = "SIDI"', ""),
    ],
)
def test_a_frozen_baseline_refuses_another_metric_under_one_name(site, name, then, now):
    add(site, f'[indicators.{name}]\ngroup = "organisation"\nbetter = "high"\n{then}\n')
    ecohealth.assess(site, output=site.with_name("baseline"))
    assert ecohealth.check(add(site, '[grading]\nstandard = "baseline/model.json"')) == []
    (problem,) = ecohealth.check(edit(site, then, now))
    assert re.match(rf"indicators\.{name} is .* in the saved standard", problem)


def test_a_built_in_indicator_in_capitals_is_not_another(site):
    result = ecohealth.assess(add(site, "[indicators.NDVI]\nweight = 0.5"))
    weights = result.tables["standard"].set_index("indicator")["weight"]
    assert list(weights.index) == ["ndvi", *FOUR, "er"] and weights["ndvi"] == pytest.approx(0.5)


def test_a_column_can_replace_resilience(site):
    result = ecohealth.assess(add(site, '[indicators.er]\ncolumn = "rain"'))
    assert result.units["er"].tolist() == [10.0 * n for n in range(12)] * 2
    assert result.model["basis"]["coefficients"] is None


def test_a_grid_over_a_raster_leaves_out_its_empty_collar(tmp_path):
    def gridded(folder, margin):
        years = {2000: np.pad(LAND, (0, margin)), 2010: np.pad(LATER, (0, margin))}
        site = write_site(folder, years, rest='[drivers.edge]\nmetric = "ED"')
        return ecohealth.assess(edit(site, 'path = "units.gpkg"\nid = "code"', "grid_m = 600"))

    bare, collared = gridded(tmp_path / "a", 0), gridded(tmp_path / "b", 150)
    for name in "moran", "drivers", "transitions":
        pd.testing.assert_frame_equal(collared.tables[name], bare.tables[name])
    columns = ["id", "year", "coverage", *GRADING, "lisa_i", "note"]
    pd.testing.assert_frame_equal(collared.units[columns], bare.units[columns])
    assert collared.units.centroid.distance(bare.units.centroid).max() < 300


def test_a_frozen_baseline_refuses_another_cell_size(frozen):
    for year in 2000, 2010:
        write(
            frozen[1].with_name(f"landuse_{year}.tif"),
            LAND[::3, ::3],
            transform=CORNER @ Affine.scale(3),
        )
    with pytest.raises(InputError, match=r"cell size is 30 m in the standard .* and 90 m"):
        ecohealth.assess(frozen[1])


def test_years_of_other_cell_sizes_are_refused(site):
    write(site.with_name("landuse_2010.tif"), LAND[::2, ::2], transform=CORNER @ Affine.scale(2))
    with pytest.raises(InputError, match="cell size is 30 m in 2000 and 60 m in 2010"):
        ecohealth.assess(site)


def test_a_year_with_a_legend_of_its_own_is_read_by_it_and_flagged(site):
    before = ecohealth.assess(site).units
    write(site.with_name("landuse_2010.tif"), np.uint8([0, 40, 10, 0, 30, 80, 0, 60, 50])[LATER])
    result = ecohealth.assess(edit(site, "[years.2010]", '[years.2010]\nlegend = "worldcover"'))
    pd.testing.assert_frame_equal(result.units, before, check_exact=True)
    assert any(
        "legend differs between dates (2000: clcd; 2010: worldcover)" in n for n in result.notices
    )


def test_under_a_frozen_baseline_a_year_without_ndvi_is_flagged(frozen):
    result = ecohealth.assess(edit(frozen[1], 'ndvi = "ndvi_2010.tif"', ""))
    assert result.units["partial"].tolist() == [False] * 12 + [True] * 12 + [False] * 12
    assert "2010 has no NDVI, so its grades say nothing of vigour." in result.notices


def test_the_yunnan_standard_says_first_where_it_does_not_fit(site, tmp_path):
    result = ecohealth.assess(add(site, '[grading]\nstandard = "yunnan"'), output=tmp_path / "out")
    assert "does not fit" in result.notices[0]
    assert json.loads((tmp_path / "out/run.json").read_text("utf-8"))["standard_fits"] is False


def test_indicators_from_a_raster_a_column_and_a_metric(site):
    for year in 2000, 2010:
        npp = np.full(LAND.shape, year, np.int16)
        npp[:, :15] = 32766
        write(site.with_name(f"npp_{year}.tif"), npp, scale=0.5)
    site.with_name("yearbook.csv").write_text(
        "Code;Year;GDP\nu1;2010;7,5\nu1;2000;2,5\nu99;2000;1\n"
    )
    added = """
        [table]
        path = "yearbook.csv"
        [indicators.shdi]
        drop = true
        [indicators.npp]
        raster = "npp_{year}.tif"
        valid_range = [0, 15000]
        group = "vigour"
        knots = [0, 400, 800, 1200, 1600, 2000]
        [indicators.wealth]
        column = "gdp"
        group = "resilience"
        better = "low"
        [indicators.forest_shape]
        metric = "nlsi"
        class = "forest"
        group = "organisation"
        better = "low"
        weight = 0.1
    """
    result = ecohealth.assess(add(site, added))
    units = result.units
    assert "shdi" not in units and len(result.model["network"]["hidden_weights"][0]) == 10
    assert units["npp"].tolist() == [1000] * 12 + [1005] * 12
    assert units["wealth"].dropna().to_dict() == {1: 2.5, 13: 7.5}
    shapes = ecohealth.metrics(LAND[:30, :30], cell_size_m=30, metrics="NLSI").set_index("class")
    assert units["forest_shape"][0] == shapes["value"][FOREST]
    positions = result.tables["positions"].query("indicator == 'npp' and year == 2000")
    assert (positions["position"] == 2.5).all()
    assert result.tables["standard"].set_index("indicator")["weight"][
        "forest_shape"
    ] == pytest.approx(0.1)
    assert any("rows that match no unit (1): u99" in notice for notice in result.notices)


def test_drivers_from_a_field_and_a_raster_of_classes(site):
    soil = np.repeat(np.uint8([[10, 10, 20, 20]]), 30, axis=1).repeat(90, axis=0)
    soil[:, ::7] = 30
    write(site.with_name("soil.tif"), soil)
    result = ecohealth.assess(
        add(site, '[drivers.rain]\n[drivers.soil]\nraster = "soil.tif"\ncategorical = true')
    )
    drivers = result.tables["drivers"].set_index(["year", "factor"])
    index = result.units["index"][:12].to_numpy().reshape(3, 4)
    within = (index[:, :2].var() + index[:, 2:].var()) / 2
    assert drivers["q"][2000, "soil"] == pytest.approx(1 - within / index.var())
    assert drivers["strata"].tolist() == [5, 2, 5, 2]
    assert result.tables["interactions"]["year"].tolist() == [2000, 2010]


def test_learning_from_a_column_of_own_grades(site):
    units = ecohealth.assess(site).units
    own = units[["id", "year"]].assign(
        mine=pd.qcut(units["ndvi"].rank(method="first"), 4, labels=False) + 1
    )
    own.to_csv(site.with_name("mine.csv"), index=False)
    result = ecohealth.assess(add(site, '[table]\npath = "mine.csv"\n[grading]\ngraded = "mine"'))
    assert result.tables["standard"].set_index("indicator")["weight"].idxmax() == "ndvi"
    assert result.tables["learning"]["method"].tolist() == ["network", "index"]


@pytest.mark.parametrize("with_boundaries", [False, True])
def test_a_table_of_indicators_alone_gives_the_same_grades(site, tmp_path, with_boundaries):
    expected = ecohealth.assess(site, output=tmp_path / "first").units
    units = '[units]\npath = "units.gpkg"\nid = "code"\n' * with_boundaries
    site.write_text(f'{units}[table]\npath = "first/results.csv"\n[output]\nmap_formats = []')
    found = ecohealth.assess(site, output=tmp_path / "second").units
    columns = ["id", "year", *EIGHT, *FOUR, *GRADING]
    pd.testing.assert_frame_equal(
        pd.DataFrame(found[columns]), pd.DataFrame(expected[columns]), check_exact=True
    )
    assert ("cluster" in found) == (tmp_path / "second/results.gpkg").exists() == with_boundaries


def test_the_papers_system_measures_grid_cells_whole_and_draws_them_clipped(site):
    add(site, '[grading]\nsystem = "eight"')
    units_from([shapely.Point(60, 45).buffer(25)]).to_file(site.with_name("units.gpkg"))
    units = ecohealth.assess(edit(site, 'id = "code"', "grid_m = 600")).units.query("year == 2000")
    assert (units["area_km2"] == 0.36).all()
    assert units.area.sum() == pytest.approx(shapely.Point(0, 0).buffer(750).area)


def test_a_filter_and_a_dissolve(site):
    layer = gpd.read_file(site.with_name("units.gpkg")).assign(city=list("aabbccddeeff"))
    layer.to_file(site.with_name("units.gpkg"))
    edit(site, 'id = "code"', 'id = "city"\ndissolve = true\nwhere = { city = ["a", "c", "f"] }')
    units = ecohealth.assess(site).units[:3]
    assert units[["id", "area_km2"]].values.tolist() == [["a", 1.62], ["c", 1.62], ["f", 1.62]]


def test_results_name_no_folder_of_the_user(site, tmp_path):
    site.with_name("yearbook.csv").write_text("code,gdp\nu1,1\nu99,2\n")
    edit(site, "[units]", 'name = "Mine"\n[units]')
    ecohealth.assess(add(site, '[table]\npath = "yearbook.csv"'), output=tmp_path / "out")
    for name in "run.json", "model.json", "report.html":
        assert tmp_path.name not in (tmp_path / "out" / name).read_text("utf-8")
    inputs = json.loads((tmp_path / "out/run.json").read_text("utf-8"))["inputs"]
    assert {"site.toml", "units.gpkg", "landuse_2010.tif", "yearbook.csv"} <= {
        one["path"] for one in inputs
    }


def test_the_chaco_runs_on_its_three_grids_as_it_is(tmp_path, reference):
    folder = (reference / "landcover").as_posix()
    (tmp_path / "site.toml").write_text(
        f"""legend = {{ forest = 1, grassland = [2, 4], cropland = 3, water = 5, construction = 6 }}
        units = {{ grid_m = 10000 }}
        years.1990 = {{ landuse = "{folder}/elchaco2.tif", ndvi = "{folder}/elchaco_ndvi.tif" }}
        years.2000 = {{ landuse = "{folder}/elchaco.tif", ndvi = "{folder}/elchaco_ndvi.tif" }}"""
    )
    result = ecohealth.assess(tmp_path / "site.toml")
    changes = result.tables["changes"].set_index("id")["index_change"]
    forest = result.units.pivot(index="id", columns="year", values="share_forest").loc[
        changes.index
    ]
    assert len(changes) > 100
    assert (changes[forest[2000] < forest[1990] - 0.2] < 0).mean() > 0.95
    moves = result.tables["transitions"].query("class_from != 'nodata'")
    assert moves["area_km2"].sum() == pytest.approx(
        result.units.query("year == 1990")["area_km2"].sum()
    )
