"""A value has the same class and colour in every output, at the breaks too."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from drawn_figures import blank_axes, render
from real_runs import grid, survey, with_positions
from written_files import categories, cell_looks, read_csv, read_layer, table_on

from ecohealth.model.palette import CLUSTER_COLOURS, NO_DATA_COLOUR, WORST_TO_BEST

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")

SIDE = 6
CELLS = grid(SIDE)
NEAR = np.array([-4e-4, 0, 4e-4])
# The pixels in a small square around each place. A place is given in shares of what is drawn.
PATCHES = """(canvas, places) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height)
        .getContext("2d", {willReadFrequently: true});
    copy.drawImage(canvas, 0, 0);
    const {data, width, height} = copy.getImageData(0, 0, canvas.width, canvas.height);
    let [left, top, right, bottom] = [width, height, 0, 0];
    for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) {
        if (!data[4 * (y * width + x) + 3]) continue;
        left = Math.min(left, x); right = Math.max(right, x);
        top = Math.min(top, y); bottom = Math.max(bottom, y);
    }
    return places.map(([east, north]) => [...copy.getImageData(
        left + east * (right - left) - 4, bottom - north * (bottom - top) - 4, 9, 9).data]);
}"""


def commonest(pixels):
    """Stripes, dots and letters cover less of a unit than its fill does."""
    colours = Counter(map(tuple, np.reshape(pixels, (-1, 4))[:, :3].tolist()))
    return "#" + bytes(colours.most_common(1)[0][0]).hex()


def on_screen(page, layer):
    page.select_option("#layer", label=layer)
    places = (np.transpose(np.divmod(np.arange(SIDE**2), SIDE)) + 0.5) / SIDE
    return [*map(commonest, page.eval_on_selector("#fills", PATCHES, places.tolist()))]


def in_print(result, column, year=None):
    ax = result.plot(column, year=year, ax=blank_axes())
    pixels = render(ax.figure)[::-1]
    spots = ax.transData.transform(CELLS.centroid.get_coordinates()).astype(int)
    return [commonest(pixels[y - 8 : y + 8, x - 8 : x + 8]) for x, y in spots]


def legend_on(page):
    """The label of each colour."""
    entries = "all => all.map(one => [one.firstChild.style.background, one.childNodes[1].data])"
    return {hex_of(rgb): label for rgb, label in page.eval_on_selector_all("#legend li", entries)}


def hex_of(rgb):
    return "#" + bytes(map(int, rgb.removeprefix("rgb(").removesuffix(")").split(","))).hex()


def health_at_breaks():
    """In 2020, the first 24 units stand under, on and over each half step from 1.5 to 5.

    Their two indicators are equal, so their index is 0.5 more. The next two differ in their main
    obstacle. From 2010, the indices change by values under, on and over ±0.1 and ±0.3.
    """
    level = np.append(np.add.outer([1.5, 2, 2.5, 3, 3.5, 4, 4.5, 4.75], NEAR), np.full(12, 3.0))
    level[26:] = 3.004, 1, 1.2, 1.25, 5, 4.9, 1.1, 2.2, 1.3, np.nan
    apart = np.zeros(36)
    apart[24:26] = 1, -1
    change = np.zeros(36)
    change[:14] = *np.add.outer([-0.3, -0.1, 0.1, 0.3], NEAR).ravel(), 0.5, -0.5
    earlier = level - change
    positions = {
        "growth": np.concatenate([earlier, earlier, level + apart]),
        "soil": np.concatenate([earlier, earlier, level - apart]),
    }
    return with_positions(CELLS, [2000, 2010, 2020], positions)


def survey_at_breaks():
    """The first 12 quadrats score just under, almost on and just over each border of a grade.

    A score is a network's output, so the cover that gives it is read off an earlier run. The next
    three stand under, on and over a cover of 20.
    """
    indicators = {"cover": {"degraded": 0, "label": "Cover"}}
    keys = {"indicators": indicators, "grading": {"standard": survey(indicators=indicators).model}}
    covers = np.linspace(40, 0, 401)
    trial = pd.DataFrame({"id": range(401), "belt": "trial", "cover": covers})
    scores = survey(located=False, table=trial, **keys).units["score"]
    cover = np.interp(np.add.outer([1.5, 2.5, 3.5, 4.5], NEAR).ravel(), scores, covers)
    cover = np.concatenate([cover, 20 + NEAR, np.linspace(40, 0, 20), [np.nan]])
    table = pd.DataFrame({"id": CELLS["id"], "belt": ["old", "new"] * 18, "cover": cover})
    return survey(located=False, table=table, quadrats={"shapes": CELLS}, **keys)


HEALTH_MENU = {
    "Grade": "grade",
    "Health index": "index",
    "Change in index": "index_change",
    "Cluster": "cluster",
    "Quadrant": "quadrant",
    "Main obstacle": "main_obstacle",
    "Grade kept": "grade_kept",
    "Vigour": "vigour",
    "VOR index": "vor",
    "growth": "growth",
    "soil": "soil",
}
SURVEY_MENU = {
    "Grade": "grade",
    "Stability score": "score",
    "Cluster": "cluster",
    "Quadrant": "quadrant",
    "Weakest indicator": "weakest",
    "Group": "group",
    "Cover": "cover",
}


@pytest.mark.parametrize(
    ("make", "menu", "year"),
    [(health_at_breaks, HEALTH_MENU, 2020), (survey_at_breaks, SURVEY_MENU, None)],
    ids=["health", "survey"],
)
def test_each_unit_has_one_colour_on_each_map_of_the_report_and_in_print(
    show, written, make, menu, year
):
    result = make()
    page = show(written(result))
    assert page.locator("#layer option").all_text_contents() == list(menu)
    for layer, column in menu.items():
        colours = on_screen(page, layer)
        assert colours == in_print(result, column, year), layer
        assert len(set(colours)) > 1, layer
        assert set(colours) <= legend_on(page).keys(), layer


def test_an_earlier_year_has_the_same_colours_too(show, written):
    result = health_at_breaks()
    page = show(written(result))
    page.click("#explore button:text-is('2010')")
    for layer in ("Grade", "Health index", "Change in index", "Cluster"):
        assert on_screen(page, layer) == in_print(result, HEALTH_MENU[layer], 2010), layer


@pytest.mark.parametrize(
    ("make", "layer", "first", "labels"),
    [
        (health_at_breaks, "Health index", 15, ["4.0 – 4.5", "4.5 – 5.0", "4.5 – 5.0"]),
        (health_at_breaks, "growth", 9, ["2.5 – 3.0", "3.0 – 3.5", "3.0 – 3.5"]),
        (health_at_breaks, "Change in index", 6, ["−0.1 … 0.1", "0.1 … 0.3", "0.1 … 0.3"]),
        (health_at_breaks, "Change in index", 3, ["−0.3 … −0.1", "−0.1 … 0.1", "−0.1 … 0.1"]),
        (health_at_breaks, "Change in index", 9, ["0.1 … 0.3", "≥ 0.3", "≥ 0.3"]),
        (health_at_breaks, "Main obstacle", 24, ["soil", "growth"]),
        (survey_at_breaks, "Cover", 12, ["15 – 20", "20 – 25", "20 – 25"]),
    ],
)
def test_a_value_on_a_break_takes_the_upper_class(show, written, make, layer, first, labels):
    page = show(written(make()))
    colours, legend = on_screen(page, layer), legend_on(page)
    assert [legend[colour] for colour in colours[first : first + len(labels)]] == labels


def test_the_meter_has_the_colour_of_the_position_before_it_is_rounded(show, written):
    page = show(written(health_at_breaks()))
    # These positions are 2.9996, 3, 3.0004 and 3.004. A position on a knot has the lower grade.
    for row, grade in [(9, 3), (10, 3), (11, 4), (26, 4)]:
        page.fill("#results-table [type=search]", CELLS["id"][row])
        page.click("#results-table .link")
        assert table_on(page, "#why")[1][2] == "3.00"
        colour = page.eval_on_selector("#why .meter i", "bar => bar.style.background")
        assert hex_of(colour) == WORST_TO_BEST[grade - 1]


def test_the_survey_has_scores_on_both_sides_of_each_border():
    units = survey_at_breaks().units[:12]
    expected = np.add.outer([1.5, 2.5, 3.5, 4.5], NEAR).ravel()
    np.testing.assert_allclose(units["score"], expected, atol=1e-5, rtol=0)
    assert units["grade"][::3].tolist() == [1, 2, 3, 4]
    assert units["grade"][2::3].tolist() == [2, 3, 4, 5]


@pytest.mark.parametrize(
    ("make", "layer", "palette"),
    [
        (health_at_breaks, "health_2020", WORST_TO_BEST),
        (survey_at_breaks, "stability", WORST_TO_BEST[::-1]),
    ],
    ids=["health", "survey"],
)
def test_grades_and_clusters_have_one_colour_in_every_file(show, written, make, layer, palette):
    folder = written(make())
    page, rows = show(folder), read_csv(folder)[-(SIDE**2) :]
    grades = rows["grade"].map(dict(enumerate(palette, start=1))).fillna(NO_DATA_COLOUR).tolist()
    assert set(grades) == {*palette, NO_DATA_COLOUR}
    fills = [fill or NO_DATA_COLOUR for _, fill in cell_looks(folder, "Grade")]
    assert fills[-(SIDE**2) :] == grades
    page.evaluate("dispatchEvent(new Event('beforeprint'))")  # This shows every row.
    chips = """rows => rows.map(
        row => [row.cells[0].textContent, row.querySelector(".chip").style.background])"""
    chips = dict(page.eval_on_selector_all("#results-table tbody tr", chips))
    assert [hex_of(chips[id_]) if chips[id_] else NO_DATA_COLOUR for id_ in rows["id"]] == grades

    package, shapefile = (read_layer(folder, form, layer) for form in ("gpkg", "shp"))
    styles = read_layer(folder, "gpkg", "layer_styles").query("f_table_name == @layer")
    styles = dict(map(categories, styles["styleQML"]))
    assert categories((folder / f"shapefile/{layer}.qml").read_bytes()) == (
        "grade",
        styles["grade"],
    )
    for column, short_name, expected in [
        ("grade", "grade_rgb", grades),
        ("cluster", "clust_rgb", rows["cluster"].map(CLUSTER_COLOURS).tolist()),
    ]:
        assert on_screen(page, column.title()) == expected
        assert package[f"{column}_colour"].tolist() == shapefile[short_name].tolist() == expected
        values = package[column].convert_dtypes().astype("string").fillna("")
        styled = [styles[column].get(value, styles[column][""]) for value in values]
        assert styled == list(zip(package[f"{column}_label"], expected, strict=True))
