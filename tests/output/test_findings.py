"""The report's sentences, against cases small enough to work by hand."""

import re
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from ecohealth.output.handover import Handover
from ecohealth.output.report.health_findings import health_findings
from ecohealth.output.report.stability_findings import stability_findings
from made_up_results import changes_of, grid, health, stability
from shapely import box

from ecohealth.model.systems import EIGHT
from ecohealth.output.report.page import write_report

UNITS = pd.DataFrame(
    {
        "id": list("abcd") * 2,
        "name": ["Ash", "Birch", "{cedar}", None] * 2,
        "year": pd.array([2000] * 4 + [2010] * 4, dtype="Int64"),
        "area_km2": [10.0, 30, 60, 5] * 2,
        "index": [4.0, 3, 2, 1, 4.6, 1.8, 2, np.nan],
        "grade": pd.array([4, 3, 2, 1, 5, 2, 2, None], dtype="Int64"),
        "main_obstacle": ["er"] * 7 + [None],
        "cluster": ["high-high"] * 4 + ["not significant", "low-low", "low-low", "no data"],
    }
)


def said(run=None, language="en", **tables):
    run = run or Handover(
        kind="health", name="", units=UNITS, tables={}, indicators=EIGHT.indicators()
    )
    run = replace(run, tables={**run.tables, **{k: pd.DataFrame(v) for k, v in tables.items()}})
    if run.years and not run.changes:
        run = replace(run, changes=changes_of(run.units))
    find = health_findings if run.kind == "health" else stability_findings
    return {finding.topic.en: finding.text(language) for finding in find(run)}


def test_the_latest_year_is_counted_by_unit_and_by_area():
    assert said()["Overall"] == (
        "Of 3 graded units in 2010, 1 came out well or relatively well, none ordinary, and 2 weak "
        "or relatively weak. The two best grades cover 10% of the graded area, and the two worst "
        "90%. Another 1 had too little data for a grade."
    )
    assert "highest in Ash (4.60), and lowest in Birch (1.80)" in said()["Highest and lowest"]
    assert said(language="zh")["Overall"].startswith("2010 年，在已定级的 3 个单元中")


def test_a_last_year_without_grades_gives_way_to_the_one_before():
    units = pd.concat([UNITS, UNITS[-1:].assign(year=2020)], ignore_index=True)
    findings = said(
        Handover(kind="health", name="", units=units, tables={}, indicators=EIGHT.indicators())
    )
    assert findings["Overall"] == said()["Overall"] + " No later year has enough data for a grade."
    assert findings["Change"] == said()["Change"]


def test_change_is_among_the_units_graded_in_both_years():
    assert said()["Change"] == (
        "From 2000 to 2010, the index fell by 0.20 on average, in the 3 units graded in both "
        "years. Ecosystem resilience did most to move it (−0.20). The grade rose in 1 and fell in "
        "1. The largest gain was in Ash (+0.60). The largest loss was in Birch (−1.20)."
    )


def test_the_largest_conversion_is_between_real_classes():
    moves = {
        "id": list("aaabab"),
        "year_from": 2000,
        "year_to": 2010,
        "class_from": ["forest", "forest", "forest", "forest", "cropland", "water"],
        "class_to": ["forest", "nodata", "cropland", "cropland", "forest", "unused"],
        "area_km2": [900, 800, 3, 4, 0.5, 6],
    }
    sentence = said(transitions=moves)["Land use"]
    assert "of forest to cropland: 7 km², summed over the units, against 0.5 km²" in sentence
    assert sentence.endswith("forest shrank by a net 6.5 km², or 1% of its 907 km².")
    steppe = replace(health(grid(2)), run={"settings": {"vital_class": "cropland"}})
    sentence = said(steppe, transitions=moves)["Land use"]
    assert sentence.endswith("cropland grew by a net 6.5 km², or 1,300% of its 0.5 km².")


def test_a_grid_cell_is_named_with_its_place():
    cells = gpd.GeoDataFrame(
        UNITS[:2].assign(id=["W1S2", "E3N4"], name=None),
        geometry=[box(-62.5, -27, -62, -26), box(100, 25, 101, 25.5)],
        crs=4326,
    )
    run = Handover(kind="health", name="", units=cells, tables={}, indicators=EIGHT.indicators())
    assert said(run)["Highest and lowest"].startswith(
        "The health index is highest in cell W1S2 at 26.500°S 62.250°W (4.00), and lowest in "
        "cell E3N4 at 25.250°N 100.500°E (3.00)."
    )


def test_a_large_cluster_is_told_by_its_most_extreme_members():
    units = pd.DataFrame({"id": [*"abcdefghi"], "index": [2, 1.2, 2, 1.1, 2, 2, 2, 1.3, 2]})
    units = units.assign(grade=2, cluster="low-low", main_obstacle=None)
    run = Handover(kind="health", name="", units=units, tables={}, indicators=EIGHT.indicators())
    sentence = said(run, moran={"moran_i": [0.5], "z": 3, "p": 0.01})["Spatial pattern"]
    assert sentence.endswith("Low values cluster in 9 units, among them d, b and h.")


def test_each_group_has_its_own_shortfalls():
    units = pd.DataFrame({"id": [*"abc"], "group": ["wild", "mown", "grazed"], "score": [1, 2, 3]})
    run = replace(stability(), units=units.assign(grade=2), tables={}, reference="wild")
    shortfalls = {
        "group": ["wild", "mown", "mown", "grazed"],
        "indicator": ["height", "height", "moss", "moss"],
        "shortfall": [0.2, 1, 0, 0.125],
    }
    assert said(run, group_shortfalls=shortfalls)["Shortfalls"] == (
        "“grazed” is furthest from the reference in moss (13%). “mown” is furthest from the "
        "reference in height (100%). 0% is at the reference, and 100% is as far from it as bare "
        "ground is."
    )


def test_advice_skips_what_the_weakest_indicator_skips():
    obstacles = {"shdi": 0.4, "cohesion": 0.3, "fn1": 0.2, "ndvi": 0.06, "er": 0.04}
    positions = {"id": "a", "year": 2010, "indicator": [*obstacles], "obstacle": obstacles.values()}
    run = Handover(kind="health", name="", units=UNITS, tables={}, indicators=EIGHT.indicators())
    advice = said(replace(run, run={"weakest_skips": ["cohesion"]}), positions=positions)
    assert "fall to Landscape fragmentation (20%) and NDVI (6%)." in advice["Obstacles"]
    assert "Ecosystem resilience is the main obstacle in 2 of the 2" in advice["Obstacles"]


@pytest.mark.parametrize(
    ("z", "p", "verdict"),
    [(2, 0.05, "more alike"), (-2, 0.01, "differ more"), (2, 0.0504, "cannot be told from chance")],
)
def test_a_spatial_pattern_is_claimed_only_where_it_is_significant(z, p, verdict):
    moran = {"year": [2000, 2010], "moran_i": [0.9, z / 10], "z": [9, z], "p": [0.001, p]}
    sentence = said(moran=moran)["Spatial pattern"]
    assert verdict in sentence
    assert sentence.endswith(". Low values cluster in Birch and {cedar}.")


def test_a_driver_is_named_only_where_it_is_significant():
    drivers = {"year": 2010, "factor": ["rain", "slope"], "q": [0.4, 0.9], "p": [0.01, 0.3]}
    assert "with rain (q = 0.40, p = 0.010)." in said(drivers=drivers)["Possible drivers"]
    assert said(drivers=drivers | {"p": 0.3})["Possible drivers"].startswith("No tested factor")


def test_groups_are_set_against_the_reference_by_their_corrected_p():
    units = pd.DataFrame(
        {"id": list("abcd"), "group": ["old", "wild", "new", "lush"], "score": [1.6, 1.4, 3.7, 1]}
    ).assign(grade=[2, 1, 4, 1])
    tests = {
        "group_a": ["", "wild", "new", "lush", "old"],
        "group_b": ["", "old", "wild", "wild", "new"],
        "p": [0.002, 0.03, 0.001, 0.001, 0.001],
        "p_holm": [np.nan, 0.06, 0.004, 0.004, 0.004],
    }
    findings = said(replace(stability(), units=units, tables={}, reference="wild"), tests=tests)
    assert "“lush” (1.00) scores most stable, and “new” (3.70)" in findings["Order of the groups"]
    assert findings["Differences"].startswith(
        "The groups differ (Kruskal–Wallis, p = 0.002). “new” scored significantly less stable "
        "than the reference. “lush” scored significantly more stable than the reference. “old” "
        "cannot be told from the reference, which is no proof"
    )


def emptied(table):
    """Without any of its measured values."""
    measured = [
        name for name in table if table[name].dtype == float or name in ("grade", "weakest")
    ]
    return table.assign(
        **{name: table[name].where(np.zeros(len(table), bool)) for name in measured}
    )


@pytest.mark.parametrize("run", [health(grid(3)), stability()], ids=["health", "stability"])
@pytest.mark.parametrize("change", [emptied, lambda table: table.head(0)], ids=["gaps", "no rows"])
@pytest.mark.parametrize("units_too", [False, True])
def test_missing_values_never_reach_a_sentence(tmp_path, run, change, units_too):
    run = replace(run, tables={stem: change(table) for stem, table in run.tables.items()})
    write_report(replace(run, units=emptied(run.units)) if units_too else run, tmp_path / "r.html")
    body = (tmp_path / "r.html").read_text(encoding="utf-8").split("<main>")[1].split("</main>")[0]
    assert "<dt>Overall</dt>" in body
    assert not re.search(r"\b(nan|None|NA)\b", body)
