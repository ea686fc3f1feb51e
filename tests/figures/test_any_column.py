"""`result.plot` takes any column of the result, changes and VOR included."""

import numpy as np
import pytest
from drawn_figures import blank_axes, colours_at, figures_of, legend_of, steps_of, words
from real_runs import SITE, from_rasters, grid, health, indicator_table, survey, with_indices

import ecohealth
from ecohealth import InputError
from ecohealth.model.palette import DIVERGING

CELLS = grid(2)
MIDDLES = CELLS.centroid.get_coordinates().to_numpy() + 250  # Clear of the names.
FIVE_YEARS = (2000, 2005, 2010, 2015, 2020)
RUNS = {
    "one year": lambda: health(grid(3), years=[2020]),
    "three years": from_rasters,
    "five years": lambda: health(CELLS, years=FIVE_YEARS),
    "no year, no shapes": lambda: health(grid(9).drop(columns="geometry"), years=[None]),
    "five years, no shapes": lambda: health(CELLS.drop(columns="geometry"), years=FIVE_YEARS),
    "survey": survey,
    "survey, no coordinates": lambda: survey(located=False),
}
UNIT_TABLES = "comparisons", "firmness", "changes", "trends", "moran_scatter"


def title_of(ax):
    return ax.get_title("left").replace("\n", " ")


def columns_of(result):
    tables = [result.units, *(result.tables[one] for one in UNIT_TABLES if one in result.tables)]
    names = {name for table in tables for name in table} - {"geometry", "year_from", "year_to"}
    if "changes" in result.tables:
        names |= {"grade_change", *(f"{name}_change" for name in names if "share_" in name)}
    return sorted(names)


@pytest.mark.parametrize("run", RUNS)
def test_every_column_is_drawn_on_a_new_figure_and_on_own_axes(run, pyplot):
    result = RUNS[run]()
    for column in columns_of(result):
        new, own = result.plot(column), result.plot(column, ax=blank_axes())
        assert new.figure is pyplot.gcf() and new.has_data() and own.has_data(), column
        title = title_of(own).split(" · ")[0]
        assert title in words(new.figure), column
        pyplot.close()


# A row for each year. The first unit rises, the second stays, and the third falls.
# The fourth has no grade at first, and falls at the end.
INDICES = np.array(
    [
        [1.2, 3, 4.3, np.nan],
        [1.9, 3, 4.0, 4],
        [2.6, 3, 3.7, 4],
        [3.3, 3, 3.4, 4],
        [4.0, 3, 3.1, 2],
    ]
)
FOREST = np.linspace([0.1, 0.5, 0.9, 0.5], [0.7, 0.5, 0.78, 0.5], 5)


@pytest.fixture(scope="module")
def known():
    """Two indicators of equal weight. They are equal, but for the second unit: 3.5 and 1.5."""
    apart = np.array([0, 1, 0, 0])
    columns = {
        "recovery": (INDICES - apart - 0.5).ravel(),
        "share_forest": FOREST.ravel(),
        "share_cropland": 1 - FOREST.ravel(),
    }
    recovery = {"recovery": {"group": "resilience", "knots": [0, 1, 2, 3, 4, 5]}}
    indices = dict(zip(FIVE_YEARS, INDICES + apart, strict=True))
    return with_indices(CELLS, indices, columns=columns, indicators=recovery)


@pytest.fixture(scope="module")
def written(known):
    return figures_of(known, "change", "grade_change", "share_change", "trend", "vor")


def panel_of(figure, title):
    """A map with one panel has the panel's title in its subtitle."""
    if len(figure.axes) == 1:
        assert any(title in text for text in words(figure))
        return figure.axes[0]
    return next(ax for ax in figure.axes if ax.get_title("left") == title)


WHOLE = "2000–2020 (whole period)"


@pytest.mark.parametrize(
    ("column", "year", "file", "panel", "expected"),
    [
        ("index_change", None, "change", WHOLE, [2.8, 0, -1.2, None]),
        ("index_change", 2005, "change", "2000–2005", [0.7, 0, -0.3, None]),
        ("index_change", 2020, "change", "2015–2020", [0.7, 0, -0.3, -2]),
        ("share_forest_change", None, "share_change", WHOLE, [60, 0, -12, None]),
        ("share_forest_change", 2010, "share_change", "2005–2010", [15, 0, -3, 0]),
        ("slope_per_year", None, "trend", "2000–2020", [0.14, 0, -0.06, -1 / 15]),
        ("vor", None, "vor", "2020", [0.7, (0.7 * 0.3) ** 0.5, 0.52, 0.3]),
        ("vor", 2000, "vor", "2000", [0.14, (0.7 * 0.3) ** 0.5, 0.76, None]),
    ],
)
def test_each_unit_has_the_step_of_its_value_as_on_the_written_map(
    known, written, column, year, file, panel, expected
):
    ax = known.plot(column, year=year, ax=blank_axes())
    assert title_of(ax).endswith(f" · {panel}")
    steps, on_file = steps_of(ax), panel_of(written[file], panel)
    assert steps == steps_of(written[file].axes[-1])
    for value, colour, other in zip(
        expected, colours_at(ax, MIDDLES), colours_at(on_file, MIDDLES), strict=True
    ):
        if value is None:
            assert colour not in steps and other not in steps
        else:
            low, high = steps[colour]
            assert colour == other and low - 1e-9 <= value <= high + 1e-9
    assert ("No data" in words(ax.figure)) == (None in expected)


@pytest.mark.parametrize("column", ["index_change", "share_forest_change", "slope_per_year"])
def test_a_gain_is_green_and_a_loss_is_brown(known, column):
    gain, none, loss, _ = colours_at(known.plot(column, ax=blank_axes()), MIDDLES)
    red, green, _ = bytes.fromhex(loss[1:])
    assert (gain, none) == (DIVERGING[-1], DIVERGING[3]) and red > green + 20


@pytest.mark.parametrize(
    ("year", "panel", "expected"),
    [
        (None, WHOLE, ["Up 2 or more", "Unchanged", "Down 1", None]),
        (2015, "2010–2015", ["Unchanged", "Unchanged", "Down 1", "Unchanged"]),
        (2020, "2015–2020", ["Up 1", "Unchanged", "Unchanged", "Down 2 or more"]),
    ],
)
def test_the_change_of_grade_is_that_of_the_written_map(known, written, year, panel, expected):
    ax = known.plot("grade_change", year=year, ax=blank_axes())
    assert title_of(ax) == f"Change in the health grade · {panel}"
    moves = {colour: label for label, colour in legend_of(ax).items() if label != "No data"}
    for drawn in ax, panel_of(written["grade_change"], panel):
        assert [moves.get(colour) for colour in colours_at(drawn, MIDDLES)] == expected


def test_without_shapes_a_change_is_a_ranking():
    indices = dict(zip(FIVE_YEARS, INDICES, strict=True))
    result = with_indices(CELLS.drop(columns="geometry"), indices)
    ax = result.plot("index_change", year=2020, ax=blank_axes())
    assert [label.get_text() for label in ax.get_yticklabels()] == CELLS["name"].tolist()
    assert [dot.get_offsets()[0, 0] for dot in ax.collections] == pytest.approx([0.7, 0, -0.3, -2])


def test_a_step_passes_over_a_year_with_no_grade():
    result = with_indices(CELLS, {2000: [1, 2, 3, 4], 2010: [np.nan] * 4, 2020: [2, 2, 2, 2]})
    ax = result.plot("grade_change", year=2020, ax=blank_axes())
    assert title_of(ax).endswith(" · 2000–2020")
    moves = "Up 1", "Unchanged", "Down 1", "Down 2 or more"
    assert colours_at(ax, MIDDLES) == [legend_of(ax)[move] for move in moves]


@pytest.mark.parametrize(
    ("run", "column", "year", "remedy"),
    [
        ("five years", "VOR", None, 'Did you mean "vor"'),
        ("five years", "change", None, 'Did you mean "index_change"'),
        ("five years", "rainfall", None, "Choose from: id, name"),
        ("five years", "geometry", None, 'no column "geometry"'),
        ("five years", ["grade"], None, 'Did you mean "grade"'),
        ("five years", "grade", 2001, "Choose from: 2000, 2005, 2010, 2015, 2020"),
        ("five years", "index_change", 2000, "Choose from: 2005, 2010, 2015, 2020"),
        ("five years", "slope_per_year", 2010, "Choose from: 2020"),
        ("three years", "slope_per_year", None, "A trend needs .* 4 years"),
        ("one year", "index_change", None, "A change needs .* two years"),
        ("one year", "share_forest_change", None, "A change needs .* two years"),
        ("no year, no shapes", "grade", 2020, "leave the year out"),
        ("survey", "grade", 2020, "leave the year out"),
        ("survey", "index_change", None, "Choose from: id, group"),
    ],
)
def test_a_wrong_name_or_year_is_explained(run, column, year, remedy, pyplot):
    with pytest.raises(InputError, match=remedy):
        RUNS[run]().plot(column, year=year)
    assert not pyplot.get_fignums()


@pytest.mark.filterwarnings("ignore:The inplace keyword")
def test_the_user_may_sort_the_units_and_add_a_column(tmp_path):
    site = {"table": {"path": indicator_table(CELLS)}, "units": {"path": CELLS, "id": "id"}}
    result = ecohealth.assess(SITE | site)

    def colours(column):
        return colours_at(result.plot(column, ax=blank_axes()), MIDDLES[:3])

    def report(folder):
        result.write(tmp_path / folder, map_formats=[])
        return (tmp_path / folder / "report.html").read_bytes()

    before = colours("index_change"), colours("vor"), report("before")
    result.units.sort_values("index", inplace=True)
    assert (colours("index_change"), colours("vor"), report("after")) == before
    result.units.sort_values("vor", inplace=True, ignore_index=True)
    assert (colours("index_change"), colours("vor"), report("renumbered")) == before
    result.units["mine"] = result.units["vor"]
    assert colours("mine") == before[1]
    result.units = result.units.assign(other=result.units["vor"])
    assert colours("other") == before[1]

    units = result.units
    for result.units in units.iloc[2:], units.set_index("id"), units.iloc[[0, *range(11)]]:
        with pytest.raises(InputError, match="no longer has the rows of the run"):
            result.plot()
