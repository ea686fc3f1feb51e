"""The maps and charts that a run writes."""

import warnings

import numpy as np
import pandas as pd
import pytest
from affine import Affine
from drawn_figures import (
    blank_axes,
    colours_at,
    figures_of,
    legend_of,
    names_on,
    svg_words,
    views_of,
    words,
)
from made_up_rasters import BARREN, CROPLAND, FOREST, WATER, write
from PIL import Image
from real_runs import (
    from_table,
    grid,
    health,
    indicator_table,
    prefectures,
    quadrat_table,
    run,
    survey,
    with_indices,
)

from ecohealth.errors import InputError
from ecohealth.health.columns import GRADE
from ecohealth.model import palette
from ecohealth.output.figures.drawing import write_figures

# South-west, north-west, south-east and north-east.
CELLS = grid(2).assign(name=["Ash", "Birch", "Cedar", "Dale"])
MIDDLES = CELLS.centroid.get_coordinates().to_numpy() + 250  # Clear of the names.
GRADES = GRADE.colours
# The third indicator's own name needs a Chinese font.
IN_ENGLISH = {
    "cover": {"degraded": 0},
    "n": {"degraded": 0, "label": "Nitrogen"},
}


def over_cells(folder, landuse, ndvi, transform):
    """A run on `CELLS`. It has the same rasters in two years, since a standard needs five rows."""
    rasters = {
        "landuse": write(folder / "landuse.tif", np.uint8(landuse), transform=transform),
        "ndvi": write(folder / "ndvi.tif", np.float32(ndvi), transform=transform),
    }
    units = {"path": CELLS, "id": "id", "name": "name"}
    return run({"legend": "clcd", "units": units, "years": {2010: rasters, 2020: rasters}})


@pytest.fixture(scope="module")
def known():
    """A run whose grades are given. The last year's rows are in another order in its table."""
    grades = {2000: [1, 3, 5, np.nan], 2010: [3, 3, 4, 2], 2020: [2, 4, 2, 4]}
    rows = pd.concat([CELLS, CELLS, CELLS[::-1]])
    return with_indices(CELLS, grades, columns={key: rows[key].array for key in ("id", "name")})


@pytest.fixture(scope="module")
def figures(five_years):
    return figures_of(five_years)


def test_a_health_run_has_every_figure(figures):
    maps = "grade grade_latest index cluster quadrant landuse ndvi_raster"
    maps += " ndvi er connectivity interior vital_connectivity vital_interior"
    maps += " vigour organisation resilience vor"
    maps += " change grade_change share_change trend"
    assert set(figures) == {*maps.split(), "moran_scatter", "grade_shares", "obstacles", "drivers"}


def test_every_figure_gives_its_source_and_says_that_it_is_simulated(figures):
    for figure in figures.values():
        assert {"Simulated data", "Source: Seeded random numbers"} <= set(words(figure))


def test_legends_say_what_is_relative(figures):
    relative = {
        name for name, figure in figures.items() if "relative to" in " ".join(words(figure))
    }
    expected = "grade grade_latest index vigour organisation resilience vor"
    assert relative == {*expected.split(), "change", "grade_change", "trend", "grade_shares"}


def test_grade_changes_follow_each_unit_by_its_id(known):
    first, second, whole = figures_of(known, "grade_change")["grade_change"].axes
    moves = {colour: label for label, colour in legend_of(whole).items()}

    def moves_on(ax):
        return [moves.get(colour, "No data") for colour in colours_at(ax, MIDDLES)]

    assert whole.get_title("left") == "2000–2020 (whole period)"
    assert moves_on(first) == ["Up 2 or more", "Unchanged", "Down 1", "No data"]
    assert moves_on(second) == ["Up 1", "Down 1", "Unchanged", "Unchanged"]
    assert moves_on(whole) == ["Up 2 or more", "Down 1", "Down 1", "No data"]


def test_rasters_lie_under_the_right_units(tmp_path):
    unit = np.ones((10, 10))
    landuse = np.kron([[FOREST, CROPLAND], [WATER, 0]], unit)
    ndvi = np.kron([[0.1, 0.9], [0.5, 0.5]], unit)
    fine = Affine(100, 0, 400_000, 0, -100, 2_702_000)
    result = over_cells(tmp_path, landuse, ndvi, fine)
    figures = figures_of(result, "landuse", "ndvi_raster")
    land, ndvi = figures["landuse"].axes[-1], figures["ndvi_raster"].axes[-1]
    south_west, north_west, _, north_east = colours_at(land, MIDDLES)
    expected = [palette.LAND_COLOURS[name] for name in ("water", "forest", "cropland")]
    assert [south_west, north_west, north_east] == expected
    assert "No data" in legend_of(land)
    assert colours_at(ndvi, MIDDLES[[1, 3]]) == [palette.VEGETATION[0], palette.VEGETATION[-1]]


@pytest.mark.parametrize("ring", [1, 0], ids=["in the raster", "beyond the raster"])
def test_a_cell_that_the_border_cuts_off_is_not_missing_data(tmp_path, ring):
    # The units reach 100 m into a ring of cells whose centres lie outside, and so are not read.
    coarse = Affine(300, 0, 400_100, 0, -300, 2_701_900) @ Affine.translation(-ring, -ring)
    forest = np.full((6 + 2 * ring, 6 + 2 * ring), FOREST)
    result = over_cells(tmp_path, forest, np.full(forest.shape, 0.6), coarse)
    ax = figures_of(result, "landuse")["landuse"].axes[-1]
    assert "No data" not in legend_of(ax)
    assert colours_at(ax, MIDDLES[:1]) == [palette.LAND_COLOURS["forest"]]


def test_the_change_of_the_vital_class_is_mapped():
    grassland = np.array([0.9, 0.5, 0.5, 0.1, 0.1, 0.4, 0.5, 0.9])
    shares = {"share_grassland": grassland, "share_forest": 1 - grassland}
    indices = {2000: [3] * 4, 2010: [3] * 4}
    result = with_indices(CELLS, indices, columns=shares, vital_class="grassland")
    (ax,) = figures_of(result, "share_change")["share_change"].axes
    cleared, thinned, *others = colours_at(ax, MIDDLES)
    assert [cleared, *others] == [palette.DIVERGING[place] for place in (0, 3, -1)]
    assert thinned not in (cleared, *others)


def test_the_moran_scatterplot_has_the_points_and_the_slope():
    result = health(grid(5))
    ax = figures_of(result, "moran_scatter")["moran_scatter"].axes[-1]
    scatter, test = (result.tables[n].query("year == 2020") for n in ("moran_scatter", "moran"))
    lines = {line.get_gid() or line.get_color(): line.get_xydata() for line in ax.lines}
    sides = {"high-high": (1, 1), "high-low": (1, -1), "low-high": (-1, 1), "low-low": (-1, -1)}
    for name, (x, y) in sides.items():
        own = scatter[(scatter["standardised"] * x > 0) & (scatter["lag"] * y > 0)]
        points = lines[palette.CLUSTER_COLOURS[name]]
        assert points.tolist() == own[["standardised", "lag"]].to_numpy().tolist() != []
    across, up = np.diff(lines["slope"], axis=0)[0]
    moran_i, p = test["moran_i"].item(), test["p"].item()
    assert up / across == pytest.approx(moran_i)
    assert ax.get_title("right") == f"I = {moran_i:.3f},  p = {p:.4f},  n = 25".replace("-", "−")


def test_the_bars_of_grade_shares_are_the_tables(five_years, figures):
    shares = five_years.tables["grade_shares"]
    table = shares.pivot(index="grade", columns="year", values="share_of_area")
    widths = [bar.get_width() for bar in figures["grade_shares"].axes[0].patches]
    assert widths == pytest.approx(table.reindex(range(1, 6)).fillna(0).to_numpy().ravel())


def test_obstacles_list_the_weakest_unit_first():
    result = health(CELLS)
    (ax,) = figures_of(result, "obstacles")["obstacles"].axes
    weakest = result.units.query("year == 2020").sort_values("index").iloc[0]
    assert ax.get_yticklabels()[3].get_text() == weakest["name"]
    own = result.tables["positions"].query("id == @weakest.id and year == 2020")
    cells = {text.get_position(): text.get_text() for text in ax.texts}
    assert [cells[column, 3] for column in range(8)] == [f"{one:.0%}" for one in own["obstacle"]]
    marked = [label.get_text().endswith("†") for label in ax.get_xticklabels()]
    assert own["indicator"][marked].tolist() == ["shdi", "awmpfd", "contag"]


def test_figures_of_one_year_pass_over_a_last_year_without_grades():
    cells, indices = grid(2), {2010: [1.0, 2, 3, 4], 2020: [np.nan] * 4}
    figures = dict(views_of(with_indices(cells, indices)).figures)
    assert figures["grade_latest"].panels[0].classes.tolist() == [0, 1, 2, 3]
    assert figures["obstacles"].shares.loc[cells["name"]].to_numpy().tolist() == [[1]] * 4
    figures = dict(views_of(with_indices(cells.drop(columns="geometry"), indices)).figures)
    assert figures["ranking"].values == pytest.approx(indices[2010])


def test_a_run_from_a_table_alone_gets_charts(tmp_path):
    indicator_table(prefectures(), [None]).to_csv(tmp_path / "yearbook.csv", index=False)
    keys = {"simulated": False, "source": "", "drivers": {"rain": {}}}
    result = from_table(None, tmp_path / "yearbook.csv", **keys)
    figures = figures_of(result)
    assert set(figures) == {"ranking", "grade_shares", "obstacles", "drivers"}
    names = [label.get_text() for label in figures["ranking"].axes[0].get_yticklabels()]
    assert names == result.units.sort_values("index", ascending=False)["name"].tolist()
    assert not any("Simulated data" in words(figure) for figure in figures.values())
    assert "Source: yearbook.csv" in words(figures["ranking"])


def test_a_survey_has_its_letters_and_its_charts():
    trainings = {"compare_trainings": True}
    result = survey(table=quadrat_table()[::-1], indicators=IN_ENGLISH, grading=trainings)
    figures = figures_of(result)
    charts = "moran_scatter group_scores group_shortfalls draws errors trainings"
    assert set(figures) == {"grade", "score", "cover", "n", "cluster", "quadrant", *charts.split()}
    assert all("Simulated data" in words(figure) for figure in figures.values())
    (ax,) = figures["group_scores"].axes
    groups = [label.get_text() for label in ax.get_yticklabels()]
    letters = [text.get_text() for text in ax.texts if text.get_label() == "mark"]
    assert groups == ["natural (reference)", "1956", "1964", "1987"]
    assert letters == list("abcd")
    errors = result.tables["errors"].query("training == 'published' and distribution == 'normal'")
    drawn = figures["errors"].axes[2].lines[1].get_xydata()
    assert drawn.tolist() == errors[["epochs", "rmse"]].to_numpy(float).tolist() != []


def test_quadrats_show_the_land_around_them(tmp_path):
    sand = np.full((120, 160), BARREN, np.uint8)
    place = {"transform": Affine(2e-4, 0, 104.99, 0, -2e-4, 37.475), "crs": "EPSG:4326"}
    rasters = {"landuse": write(tmp_path / "sand.tif", sand, **place)}
    result = survey(indicators=IN_ENGLISH, legend="clcd", rasters=rasters)
    (ax,) = figures_of(result, "landuse")["landuse"].axes
    between = ax.transLimits.inverted().transform([(0.5, 0.5)])
    assert colours_at(ax, between) == [palette.LAND_COLOURS["unused"]]


def test_a_map_says_why_an_indicator_may_have_no_value():
    table = indicator_table(CELLS, [2000, 2010], gap=False)
    table.loc[0, "cohesion"] = np.nan
    ax = from_table(CELLS, table).plot("cohesion", year=2000, ax=blank_axes())
    assert "lacks the vital class" in " ".join(words(ax.figure))


def test_a_run_with_nothing_but_missing_values_is_still_drawn():
    result = with_indices(CELLS, {2000: [np.nan] * 4, 2010: [np.nan] * 4})
    figures = figures_of(result)
    assert "No data" in legend_of(figures["grade"].axes[-1])
    assert "moran_scatter" not in figures


def test_files_are_written_in_each_format_and_alike_each_time(tmp_path):
    result = with_indices(CELLS, {2020: [1, 3, 3, 5]})
    for folder in ("a", "b"):
        views = views_of(result, "grade")
        assert write_figures(views, tmp_path / folder, ["png", "pdf", "svg"]) == ()
    files = sorted((tmp_path / "a").iterdir())
    assert [file.name for file in files] == ["grade.pdf", "grade.png", "grade.svg"]
    assert all(file.read_bytes() == (tmp_path / "b" / file.name).read_bytes() for file in files)
    with Image.open(files[1]) as picture:
        assert (picture.mode, round(picture.info["dpi"][0])) == ("RGB", 300)
        assert picture.width / 300 * 25.4 == pytest.approx(160, abs=0.1)
    assert {"Ash", "Dale", "3 Ordinary"} <= set(svg_words(files[2]))


def test_a_large_grid_has_no_names_and_small_vector_files(tmp_path):
    result = with_indices(grid(100), {2020: np.random.default_rng(0).uniform(0.5, 5.5, 10_000)})
    assert write_figures(views_of(result, "grade"), tmp_path, ["pdf", "svg"]) == ()
    assert [file.stat().st_size < 400_000 for file in tmp_path.iterdir()] == [True, True]
    assert not names_on(health(grid(5), years=[2020]).plot(ax=blank_axes()))


def test_chinese_figures_are_in_chinese_and_have_every_glyph(chinese_font, tmp_path):
    result, maps = survey(located=False, language="zh"), tmp_path / "maps"
    with warnings.catch_warnings(action="error", category=UserWarning):
        result.write(tmp_path, map_formats=["svg"])
    assert {"各组稳定性评分", "模拟数据", "1 稳定"} <= set(svg_words(maps / "group_scores.svg"))
    assert "土壤水分" in svg_words(maps / "group_shortfalls.svg")


def test_indicators_get_safe_file_names_of_their_own():
    names = ["Quadrant", "a/b", "a\\b", "A B", "a_b_2", "..", "氮", "磷", "CON", "x" * 300, "Draws"]
    table = quadrat_table()
    table = table.assign(**dict.fromkeys(names, table["cover"]))
    result = survey(table=table, indicators={name: {"degraded": 0} for name in names})
    files = [file for file, _ in views_of(result).figures]
    assert len(set(files)) == len(files) == len(names) + 8
    assert all(file.isascii() and file.isidentifier() and file.islower() for file in files)
    assert max(map(len, files)) < 100
    assert "con" not in files


def test_plot_takes_and_returns_axes_and_shows_the_latest_year(known, pyplot):
    ax = blank_axes()
    assert known.plot(ax=ax) is ax
    assert colours_at(ax, MIDDLES) == [GRADES[grade] for grade in (4, 2, 4, 2)]
    assert "No data" not in legend_of(ax)
    ax = known.plot(year=2010)
    assert ax.figure is pyplot.gcf()
    assert colours_at(ax, MIDDLES) == [GRADES[grade] for grade in (3, 3, 4, 2)]


def test_plot_counts_many_units_that_have_no_shapes():
    result = health(grid(9).drop(columns="geometry"), years=[2020])
    bars = result.plot(ax=blank_axes()).patches
    assert [bar.get_width() for bar in bars] == [(result.units["grade"] == g).sum() for g in GRADES]
    assert sum(bar.get_width() for bar in result.plot("er", ax=blank_axes()).patches) == 81


def test_plot_explains_a_wrong_column_or_year(known):
    with pytest.raises(InputError, match='Did you mean "index"'):
        known.plot("Indx")
    with pytest.raises(InputError, match="2000, 2010, 2020"):
        known.plot(year=2015)
