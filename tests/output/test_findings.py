"""The report's sentences, against runs small enough to work by hand."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from affine import Affine
from made_up_rasters import BARREN, CROPLAND, FOREST, GRASSLAND, WATER, blocks, write
from real_runs import (
    RANGES,
    from_table,
    grid,
    health,
    indicator_table,
    quadrat_table,
    run,
    survey,
    with_indices,
    with_positions,
)
from shapely import box
from written_files import findings, read_csv, report_body

NAN = np.nan
FOUR = pd.DataFrame({"id": [*"abcd"], "name": ["Ash", "Birch", "{cedar}", None]})


def four_units(*later_years, **keys):
    """The indices are 4, 3, 2 and 1 in 2000, and 4.6, 1.8, 2 and missing in 2010."""
    empty = [NAN] * 4 * len(later_years)
    positions = {
        "growth": [3.5, 2.5, 1.5, 0.5, 4.1, 2.5, 1.8, NAN, *empty],
        "soil": [3.5, 2.5, 1.5, 0.5, 4.1, 0.1, 1.2, NAN, *empty],
    }
    areas = {"area_km2": [10, 30, 60, 5] * (2 + len(later_years))}
    return with_positions(FOUR, [2000, 2010, *later_years], positions, columns=areas, **keys)


@pytest.fixture
def said(written):
    return lambda result: findings(written(result))


def test_the_latest_year_is_counted_by_unit_and_by_area(said):
    assert said(four_units())["Overall"] == (
        "Of 3 graded units in 2010, 1 came out well or relatively well, none ordinary, and 2 weak "
        "or relatively weak. The two best grades cover 10% of the graded area, and the two worst "
        "90%. Another 1 had too little data for a grade."
    )
    extremes = said(four_units())["Highest and lowest"]
    assert "highest in Ash (4.60), and lowest in Birch (1.80)" in extremes
    assert said(four_units(language="zh"))["总体状况"].startswith("2010 年，在已定级的 3 个单元中")


def test_a_last_year_without_grades_gives_way_to_the_one_before(said):
    before, after = said(four_units()), said(four_units(2020))
    assert after["Overall"] == before["Overall"] + " No later year has enough data for a grade."
    assert after["Change"] == before["Change"]


def test_change_is_among_the_units_graded_in_both_years(said):
    # Soil moved by +0.6, −2.4 and −0.3, and weighs a half.
    assert said(four_units())["Change"] == (
        "From 2000 to 2010, the index fell by 0.20 on average, in the 3 units graded in both "
        "years. soil contributed most (−0.35). The grade rose in 1 and fell in 1. The largest "
        "gain was in Ash (+0.60). The largest loss was in Birch (−1.20)."
    )


def test_the_largest_conversion_is_between_real_classes(said, tmp_path):
    conversions = [
        (0, FOREST, FOREST, 900),
        (0, FOREST, 0, 800),
        (0, FOREST, CROPLAND, 3),
        (0, CROPLAND, FOREST, 0.5),
        (1, FOREST, CROPLAND, 4),
        (1, WATER, BARREN, 6),
    ]
    # Three units, one below the other, of cells of 0.25 km² in an equal-area projection.
    place = {"transform": Affine(500, 0, 0, 0, -500, 0), "crs": "+proj=laea +lat_0=25 +lon_0=102"}
    codes, used = np.full((2, 3, 90 * 90), GRASSLAND, np.uint8), [0, 0]
    for unit, old, new, km2 in conversions:
        start, used[unit] = used[unit], used[unit] + int(4 * km2)
        codes[:, unit, start : used[unit]] = [[old], [new]]
    ndvi = np.linspace(0.2, 0.8, 270 * 90, dtype=np.float32).reshape(270, 90)
    years = {
        year: {
            "landuse": write(tmp_path / f"{year}.tif", own.reshape(270, 90), **place),
            "ndvi": write(tmp_path / f"ndvi{year}.tif", ndvi + (year - 2000) / 500, **place),
        }
        for year, own in zip([2000, 2010], codes, strict=True)
    }
    site = {
        "legend": "clcd",
        "units": {"path": blocks(1, 3, 90, **place), "id": "code"},
        "years": years,
        "grading": {"min_coverage": 0.5},
    }
    sentence = said(run(site))["Land use"]
    assert "of forest to cropland: 7 km², summed over the units, against 0.5 km²" in sentence
    assert sentence.endswith("forest shrank by a net 6.5 km², or 1% of its 907 km².")
    sentence = said(run(site | {"vital_class": "cropland"}))["Land use"]
    assert sentence.endswith("cropland grew by a net 6.5 km², or 1,300% of its 0.5 km².")


def test_a_grid_cell_is_named_with_its_place(said):
    cells = gpd.GeoDataFrame(
        {"id": ["W1S2", "E3N4"], "name": ["W1S2", "E3N4"]},
        geometry=[box(-62.5, -27, -62, -26), box(100, 25, 101, 25.5)],
        crs=4326,
    )
    assert said(with_indices(cells, {2000: [4, 3]}))["Highest and lowest"].startswith(
        "The health index is highest in cell W1S2 at 26.500°S 62.250°W (4.00), and lowest in "
        "cell E3N4 at 25.250°N 100.500°E (3.00)."
    )


def test_a_large_cluster_is_told_by_its_most_extreme_members(said, written):
    indices = np.repeat([2.0, 4.0], 32)  # The west is low.
    indices[[10, 12, 19]] = 1.2, 1.1, 1.3
    result = with_indices(grid(8), {2020: indices})
    count = read_csv(written(result))["cluster"].eq("low-low").sum()
    assert said(result)["Spatial pattern"].endswith(
        f"Low values cluster in {count} units, among them c1r4, c1r2 and c2r3."
    )


def test_a_small_cluster_of_the_latest_year_is_named_in_full(said, written):
    indices = np.full((6, 6), 4.0)
    indices[:2, :2] = 1
    shapes = grid(6).replace({"name": {"c0r0": "Birch", "c0r1": "{cedar}"}})
    result = with_indices(shapes, {2000: indices.ravel()[::-1], 2010: indices.ravel()})
    members = read_csv(written(result)).query("year == 2010 and cluster == 'low-low'")["name"]
    assert members.tolist() == ["Birch", "{cedar}", "c1r0", "c1r1"]
    assert said(result)["Spatial pattern"].endswith(
        ". Low values cluster in Birch, {cedar}, c1r0 and c1r1."
    )


HALVES = np.repeat([2.0, 4.0], 18)
CHECKERED = 2.0 + 2 * (np.indices((6, 6)).sum(axis=0).ravel() % 2)


@pytest.mark.parametrize(
    ("earlier", "latest", "draws", "verdict"),
    [
        (CHECKERED, HALVES, 39, r"more alike .*= 0\.81, p = 0\.050\)"),
        (HALVES, CHECKERED, 199, r"differ more .*= −1\.00, p = 0\.010\)"),
        (CHECKERED, HALVES, 38, r"does not differ significantly .*p = 0\.051\)"),
    ],
    ids=["alike", "unlike", "just not significant"],
)
def test_a_spatial_pattern_is_claimed_only_where_it_is_significant(
    said, earlier, latest, draws, verdict
):
    # No draw is as extreme as these patterns, so p is 2 / (draws + 1).
    spatial = {"draws": draws, "neighbours": "rook"}
    result = with_indices(grid(6), {2000: earlier, 2010: latest}, spatial=spatial)
    assert re.search(verdict, said(result)["Spatial pattern"])


def test_advice_skips_what_the_weakest_indicator_skips(said):
    # These five weigh the same, and their distances from position 5 sum to 12.5. Diversity never
    # guides action. Nor does cohesion here, since every unit is at the bottom of its scale.
    distances = {"shdi": 3.75, "cohesion": 5, "fn1": 2.5, "ndvi": 0.75, "er": 0.5}
    table, indicators = FOUR.copy(), {name: {"drop": True} for name in RANGES}
    for name, distance in distances.items():
        worst, best = RANGES[name]
        table[name] = best + (worst - best) * distance / 5
        indicators[name] = {"weight": 1, "knots": np.linspace(worst, best, 6).tolist()}
    advice = said(from_table(FOUR, table, indicators=indicators))["Obstacles"]
    assert "those of Landscape fragmentation (20%) and NDVI (6%)." in advice
    assert "soil is the main obstacle in 2 of the 2" in said(four_units())["Obstacles"]


def test_a_driver_is_named_only_where_it_is_significant(said, written):
    # Rain's two classes have the means 2.5 and 3.5, and each has a variance of 0.375.
    indices = np.repeat([2.5, 3.5], 18) + np.tile([-0.75, 0, 0.75], 12)
    # Soil has so many classes that chance alone gives it a larger q.
    soil = np.arange(36)
    soil[18:27] = np.roll(np.arange(9), 3)
    columns = {"rain": np.repeat([500, 900], 18), "soil": soil}
    units = grid(6).drop(columns="geometry")

    def tested(*factors):
        drivers = {name: {"categorical": True} for name in factors}
        return with_indices(units, {2010: indices}, columns=columns, drivers=drivers)

    both = tested("rain", "soil")
    tests = read_csv(written(both), "drivers").set_index("factor")
    assert tests.loc["soil", "q"] > tests.loc["rain", "q"] and tests.loc["soil", "p"] > 0.05
    assert "with rain (q = 0.40, p = 0.001)." in said(both)["Possible drivers"]
    assert said(tested("soil"))["Possible drivers"].startswith("No tested factor")


def two_indicators(**belts):
    """A survey from each belt's pairs of height and moss. Both are 0 on bare ground."""
    rows = [(belt, *pair) for belt, pairs in belts.items() for pair in pairs]
    table = pd.DataFrame(rows, columns=["belt", "height", "moss"]).reset_index(names="id")
    return survey(
        located=False,
        table=table,
        quadrats={"reference": "wild"},
        indicators={"height": {"degraded": 0}, "moss": {"degraded": 0}},
    )


def test_each_group_has_its_own_shortfalls(said):
    result = two_indicators(
        wild=[(9, 9), (11, 7), (10, 8), (10, 8)],
        mown=[(0, 8), (0, 9), (0, 10), (0, 8)],
        grazed=[(10, 7), (11, 6), (12, 8), (10, 7)],
    )
    assert said(result)["Shortfalls"] == (
        "“mown” is furthest from the reference in height (100%). “grazed” is furthest from the "
        "reference in moss (13%). 0% is at the reference, and 100% is as far from it as bare "
        "ground is."
    )


def test_groups_are_set_against_the_reference_by_their_corrected_p(said, written):
    def short_by(*steps):
        """Each step gives two quadrats, with a score of 1 + step / 50."""
        return [(100 + sign * step, 100 - sign * step) for step in steps for sign in (1, -1)]

    result = two_indicators(
        wild=short_by(4, 12, 20, 28, 36),
        lush=[(120 + step, 130 - step) for step in range(10)],
        old=short_by(16, 24, 32, 40, 48),
        older=short_by(17, 25, 33, 41, 49),
        new=[(28 + step, 37 - step) for step in range(10)],
    )
    tests = read_csv(written(result), "tests").set_index(["group_a", "group_b"])
    assert tests.loc[("wild", "old"), "p"] < 0.05 < tests.loc[("wild", "old"), "p_holm"]
    order = said(result)["Order of the groups"]
    assert "“lush” (1.00) scores most stable, and “new” (3.70)" in order
    assert said(result)["Differences"].startswith(
        "The groups differ (Kruskal–Wallis, p < 0.001). “new” scored significantly less stable "
        "than the reference. “lush” scored significantly more stable than the reference. “old” "
        "and “older” did not differ significantly from the reference. This does not prove"
    )


def health_with(**columns):
    """Under a saved standard, which can grade any table."""
    shapes, grading = grid(3), {"standard": health(grid(3)).model}
    table = indicator_table(shapes, range(2016, 2021)).assign(**columns)
    return from_table(shapes, table, grading=grading, drivers={"rain": {}})


def survey_of(table):
    return survey(table=table, grading={"standard": survey().model})


def survey_with_gaps(rows):
    table = quadrat_table()
    table.loc[rows, ["cover", "n", "土壤水分"]] = NAN
    return survey_of(table)


WITH_GAPS = {
    "no grade at all": lambda: health_with(coverage=0.7),
    "one graded row": lambda: health_with(coverage=[1] + [0.7] * 44),
    "no unit graded twice": lambda: health_with(coverage=[1, *[0.7] * 9] * 4 + [1] + [0.7] * 4),
    "no areas, NDVI or driver": lambda: health_with(area_km2=NAN, ndvi=NAN, rain=[1, 2, NAN] * 15),
    "one unit": lambda: with_indices(grid(1), {2000: [3], 2010: [3]}),
    "all at the best": lambda: with_indices(grid(3), {2000: [5.5] * 9, 2010: [5.5] * 9}),
    "one scored quadrat": lambda: survey_with_gaps(slice(0, 38)),
    "a group without scores": lambda: survey_with_gaps(slice(10, 19)),
    "a reference without scores": lambda: survey_with_gaps(slice(0, 9)),
    "one quadrat": lambda: survey_of(quadrat_table()[-1:]),
}


@pytest.mark.parametrize("case", WITH_GAPS)
def test_missing_values_never_reach_a_sentence(written, case):
    body = report_body(written(WITH_GAPS[case]()))
    assert "<dt>Overall</dt>" in body
    assert not re.search(r"\b(nan|None|NA)\b", body)
