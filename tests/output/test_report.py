"""The report in a real browser. Any console message or network request fails a test."""

import geopandas as gpd
import pandas as pd
import shapely
from real_runs import AWKWARD, from_table, grid, health, indicator_table, prefectures, survey
from written_files import read_csv, table_on

from ecohealth.model.palette import CLUSTER_COLOURS, NO_DATA_COLOUR, WORST_TO_BEST
from ecohealth.output.report.page import write_report


def results(page):
    headings, *rows = table_on(page, "#results-table")
    return pd.DataFrame(rows, columns=headings)


def near_centre(page, across=0.0, down=0.0):
    """A place on the map, in shares of its width from its centre."""
    box = page.locator("#marks").bounding_box()
    return {"x": box["width"] * (0.5 + across), "y": box["height"] / 2 + box["width"] * down}


def colour_at(page, place):
    pixel = """(canvas, {x, y}) => {
        const copy = new OffscreenCanvas(1, 1).getContext("2d");
        const scale = canvas.width / canvas.clientWidth;
        copy.drawImage(canvas, -Math.round(x * scale), -Math.round(y * scale));
        return [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    }"""
    return "#" + bytes(page.eval_on_selector("#fills", pixel, place)).hex()


def chosen(page):
    return page.text_content("#panel h3")


def test_switching_clicking_and_sorting_give_the_numbers_of_results_csv(show, written):
    folder = written(health(prefectures()))
    csv, page = read_csv(folder).set_index(["year", "name"]), show(folder)
    positions, firmness = (
        read_csv(folder, name).query("id == '0532300'") for name in ("positions", "firmness")
    )
    assert "relative" in page.text_content("#legend-note")
    for year in (2010, 2000):
        page.click(f"#explore button:text-is('{year}')")
        page.click("#marks")  # The middle of Yunnan lies in Chuxiong.
        unit = csv.loc[year, "Chuxiong"]
        assert chosen(page) == "Chuxiong"
        assert colour_at(page, near_centre(page)) == WORST_TO_BEST[int(unit["grade"]) - 1]
        assert f"Health index: {unit['index']:.3f}" in page.text_content("#facts")
        position = positions.query("year == @year").iloc[0]
        ndvi = [f"{unit['ndvi']:.3f}", f"{position['position']:.2f}", f"{position['obstacle']:.0%}"]
        assert table_on(page, "#why")[1] == ["NDVI", *ndvi]
        counts = csv.loc[year, "grade"].value_counts().reindex(range(1, 6), fill_value=0)
        assert page.locator("#legend small").all_inner_texts()[:5] == [f"({n})" for n in counts]
    history = csv.xs("Chuxiong", level="name")["index"]
    assert [row[2] for row in table_on(page, "#history")] == [f"{index:.3f}" for index in history]
    change = f"{history[2020] - history[2010]:+.3f}".replace("-", "−")
    assert table_on(page, "#history")[2][3].startswith(f"{change}, led by")
    firm = firmness.query("year == 2000").iloc[0]
    assert f"{firm['grade_kept']:.1%} of trials" in page.text_content("#firm")
    assert f"from {firm['rank_low']:.0f} to {firm['rank_high']:.0f}" in page.text_content("#firm")

    page.check("#allColumns")
    for ascending in (True, False):
        page.click("#results-table th:has-text('Health index') button")
        expected, shown = csv.loc[2000].sort_values("index", ascending=ascending), results(page)
        assert shown["Name"].tolist() == expected.index.tolist()
    for heading, name, form in [
        ("Area (km²)", "area_km2", "{:.2f}"),
        ("Forest share", "share_forest", "{:.1%}"),
        ("Forest cohesion (0–100)", "cohesion", "{:.2f}"),
        ("Local Moran's I", "lisa_i", "{:.3f}"),
    ]:
        texts = expected[name].map(form.format).replace("nan", "").str.replace("-", "−")
        assert shown[heading].tolist() == texts.tolist()


def test_tables_filter_turn_pages_and_choose_units(show, written):
    folder = written(health(prefectures()))
    page = show(folder)
    page.check("#allYears")
    page.click("#results-table button:text-is('Next')")
    assert page.text_content("#results-table .pager span") == "Rows 21–40 of 48"
    page.fill("#results-table [type=search]", "QING 2000")
    assert results(page)[["Name", "Grade"]].to_numpy().tolist() == [["Diqing", "No grade"]]
    page.press("#results-table .link", "Enter")
    assert (chosen(page), page.text_content("#map-title")) == ("Diqing", "Grade · 2000")
    assert read_csv(folder)["note"][15] in page.text_content("#panel")
    page.click("summary:has-text('Spatial autocorrelation')")
    page.wait_for_selector("[data-table=moran] td")
    moran = read_csv(folder, "moran").iloc[0]
    numbers = [f"{moran['moran_i']:.3f}", f"{moran['z']:.2f}", f"{moran['p']:.4f}"]
    expected = ["2000", "15", *(number.replace("-", "−") for number in numbers)]
    assert table_on(page, "[data-table=moran]")[1] == expected


def test_the_map_follows_keys_zoom_and_drag_and_draws_every_layer(show, written):
    run = health(grid(3))
    page, last = show(written(run)), run.units[-9:].set_index("id")
    page.click("#marks")
    for key, cell in [("ArrowUp", "c1r2"), ("ArrowRight", "c2r2"), ("ArrowRight", "c2r2")]:
        page.keyboard.press(key)
        assert chosen(page) == cell
    page.click("#explore button:text-is('2000')")
    assert colour_at(page, near_centre(page, 0.3, -0.3)) == NO_DATA_COLOUR
    page.click("#explore button:text-is('2020')")
    for title in page.locator("#layer option").all_text_contents():
        page.select_option("#layer", label=title)
        counts = page.locator("#legend small").all_text_contents()
        assert sum(int(count.strip("()")) for count in counts) == 9
        assert "No data" not in page.text_content("#legend")
    page.select_option("#layer", label="Quadrant")
    assert colour_at(page, near_centre(page)) == CLUSTER_COLOURS[last.loc["c1r1", "quadrant"]]

    page.press("#marks", "+")
    page.keyboard.press("Escape")
    assert page.locator("#panel h3").count() == 0
    page.drag_and_drop(
        "#marks",
        "#marks",
        source_position=near_centre(page, -0.3),
        target_position=near_centre(page, 0.3),
    )
    page.click("#marks")
    assert chosen(page) == "c1r2"


def test_a_hole_an_enclave_and_a_unit_without_a_shape(show, written):
    outer, hole = shapely.box(0, 0, 90, 90), shapely.box(30, 30, 60, 60)
    shapes = [shapely.box(40, 40, 50, 50), outer - hole, None, shapely.box(5, 40, 15, 50)]
    names = ["enclave", "ring", "nowhere", "overlap"]
    units = gpd.GeoDataFrame({"id": names, "name": names}, geometry=shapes, crs=3857)
    page = show(written(health(units, gap=False)))
    for across, name in [(0, "enclave"), (0.3, "ring"), (-0.36, "overlap")]:
        page.click("#marks", position=near_centre(page, across))
        assert chosen(page) == name
    page.click("#marks", position=near_centre(page, 0.11))
    page.click("#panel button:text-is('nowhere')")
    assert chosen(page) == "nowhere"


def test_names_stay_text_and_a_misfit_is_said_first(show, written):
    shapes = prefectures(awkward=True)
    desert = indicator_table(shapes).assign(ndvi=0.1).filter(regex="^(?!share_)")
    keys = {"name": AWKWARD[1], "source": "<!--<script>", "language": "zh"}
    run = from_table(shapes, desert, grading={"standard": "yunnan"}, **keys)
    page = show(written(run))
    assert page.text_content("h1") == AWKWARD[1]
    assert page.text_content("main > :first-child").endswith(run.notices[0])
    assert run.notices[0].startswith("云南标准不适用于本区域")
    assert set(AWKWARD) < set(results(page)["名称"])
    page.click("#results-table .link:has-text('onerror')")
    assert chosen(page) == AWKWARD[1]
    assert page.locator("img, r").count() == 0
    assert "default-src 'none'" in page.get_attribute("meta[http-equiv]", "content")


def test_a_run_without_shapes_or_years_has_no_map_and_no_switch(show, written):
    run = health(prefectures().drop(columns="geometry"), years=[None])
    page = show(written(run))
    assert page.locator("canvas, .switch:visible, #warning").count() == 0
    page.click("#worst .link")
    assert chosen(page) == run.units.loc[run.units["index"].idxmin(), "name"]
    assert len(table_on(page, "#why")) == 1 + 8


def test_a_quadrat_shows_its_shortfalls(show, written):
    run = survey()
    page = show(written(run))
    page.click("#marks", position=near_centre(page, -0.4, 0.335))  # The south-west corner.
    assert chosen(page) == "Q00"
    shortfalls = run.tables["shortfalls"]["shortfall"][:3]
    assert [row[2] for row in table_on(page, "#why")[1:]] == [f"{one:.0%}" for one in shortfalls]
    assert results(page)["Stability score"][0] == f"{run.units['score'].min():.2f}"


def test_it_fits_a_phone_and_prints_every_row_and_year(show, written):
    page = show(written(health(grid(6), name="A" * 60)))
    page.set_viewport_size({"width": 360, "height": 700})
    page.click("#results-table .link")
    page.check("#allColumns")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(results(page)) == 36
    assert page.locator("#every-year figcaption").all_text_contents() == ["2000", "2010", "2020"]


def test_a_hundred_thousand_cells_in_three_years_stay_small_and_usable(show, tmp_path):
    run = health(grid(317), spatial={"draws": 19})
    # Only the report is written, because the other files would take most of the time.
    write_report(run._views().report(), tmp_path / "report.html")
    page = show(tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 25e6
    page.click("#marks")
    index = run.units.query("id == 'c158r158' and year == 2020")["index"].item()
    assert chosen(page) == "c158r158"
    assert f"{index:.3f}" in page.text_content("#facts")
    assert page.locator("body *").count() < 2000
    assert "positions.csv" in page.text_content("#too-long")
