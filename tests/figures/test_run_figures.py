import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from affine import Affine
from drawn_figures import blank_axes, colours_at, legend_of, names_on, svg_words, words
from ecohealth.output.figures.run_figures import indicator_stems, run_figures
from made_up_results import changes_of, grid, health, stability
from PIL import Image

from ecohealth.errors import InputError
from ecohealth.model import palette
from ecohealth.output.figures import plot_result, write_figures, write_spatial_figures
from ecohealth.output.figures.maps import Atlas
from ecohealth.output.figures.style import house_style
from ecohealth.raster.preview import Preview

CELLS = grid(2).assign(name=["Ash", "Birch", "Cedar", "Dale"])
MIDDLES = CELLS.centroid.get_coordinates().to_numpy() + 250  # Clear of the names.
GRADES = palette.grade_colours("health")


def figures_of(handover, atlas=None):
    with house_style([], handover.language):
        return dict(run_figures(handover, atlas))


def preview(values):
    return Preview(np.array(values), Affine(1000, 0, 400_000, 0, -1000, 2_702_000), CELLS.crs)


def in_english(survey):
    """Without the indicator whose name needs a Chinese font."""
    return replace(survey, indicators=survey.indicators[:2])


@pytest.fixture(scope="module")
def result():
    made = health(
        CELLS,
        relative=True,
        landuse_previews={2020: preview([[1, 0], [3, np.nan]])},
        ndvi_previews={2020: preview([[0.1, 0.9], [0.5, 0.5]])},
    )
    units = made.units.assign(grade=pd.array([1, 3, 5, None, 3, 3, 4, 2, 4, 2, 4, 2], "Int64"))
    # The last year's rows are in another order.
    units = pd.concat([units[:8], units[8:][::-1]], ignore_index=True)
    return replace(
        made,
        units=units,
        changes=changes_of(units.fillna({"index": 3})),
        indicators=made.indicators[::7],
    )


@pytest.fixture(scope="module")
def figures(result):
    return figures_of(result, Atlas(result.units, labels="name"))


def test_a_health_run_has_every_figure(figures):
    maps = "grade grade_latest index ndvi er cluster quadrant landuse ndvi_raster"
    maps += " change grade_change share_change trend"
    assert set(figures) == {*maps.split(), "moran_scatter", "grade_shares", "obstacles", "drivers"}


def test_every_figure_gives_its_source_and_says_that_it_is_simulated(figures):
    for figure in figures.values():
        assert {"Simulated data", "Source: Seeded random numbers"} <= set(words(figure))


def test_legends_say_what_is_relative(figures):
    relative = {
        stem for stem, figure in figures.items() if "relative to" in " ".join(words(figure))
    }
    assert relative == {
        "grade",
        "grade_latest",
        "index",
        "change",
        "grade_change",
        "trend",
        "grade_shares",
    }


def test_grade_changes_follow_each_unit_by_its_id(figures):
    first, second, whole = figures["grade_change"].axes
    moves = {colour: label for label, colour in legend_of(whole).items()}

    def moves_on(ax):
        return [moves.get(colour, "No data") for colour in colours_at(ax, MIDDLES)]

    assert whole.get_title("left") == "2000–2020 (whole period)"
    assert moves_on(first) == ["Up 2 or more", "Unchanged", "Down 1", "No data"]
    assert moves_on(second) == ["Up 1", "Down 1", "Unchanged", "Unchanged"]
    assert moves_on(whole) == ["Up 2 or more", "Down 1", "Down 1", "No data"]


def test_rasters_lie_under_the_right_units(figures):
    (land,), (ndvi,) = figures["landuse"].axes, figures["ndvi_raster"].axes
    south_west, north_west, _, north_east = colours_at(land, MIDDLES)
    expected = [palette.LAND_COLOURS[name] for name in ("water", "forest", "cropland")]
    assert [south_west, north_west, north_east] == expected
    assert "No data" in legend_of(land)
    assert colours_at(ndvi, MIDDLES[[1, 3]]) == [palette.VEGETATION[0], palette.VEGETATION[-1]]


def test_a_cell_that_the_border_cuts_off_is_not_missing_data():
    # The units reach 400 m into a ring of cells whose centres lie outside, and so were not read.
    values = np.pad(np.ones((1, 1)), 1, constant_values=np.nan)
    coarse = Affine(1200, 0, 399_200, 0, -1200, 2_702_800)
    for picture in (
        Preview(values, coarse, CELLS.crs),
        Preview(values[1:2, 1:2], coarse @ Affine.translation(1, 1), CELLS.crs),
    ):
        run = health(CELLS, years=(2020,), landuse_previews={2020: picture})
        run = replace(run, tables={}, indicators=())
        (ax,) = figures_of(run, Atlas(run.units))["landuse"].axes
        assert "No data" not in legend_of(ax)
        assert colours_at(ax, MIDDLES[:1]) == [palette.LAND_COLOURS["forest"]]


def test_the_change_of_the_vital_class_is_mapped():
    run = health(CELLS, years=(2000, 2010), run={"settings": {"vital_class": "grassland"}})
    units = run.units.assign(index=3.0, share_grassland=[0.9, 0.5, 0.5, 0.1, 0.1, 0.4, 0.5, 0.9])
    units["grade"] = 3
    run = replace(run, units=units, changes=changes_of(units), tables={}, indicators=())
    (ax,) = figures_of(run, Atlas(units))["share_change"].axes
    cleared, thinned, *others = colours_at(ax, MIDDLES)
    assert [cleared, *others] == [palette.DIVERGING[place] for place in (0, 3, -1)]
    assert thinned not in (cleared, *others)


def test_the_moran_scatterplot_has_the_points_and_the_slope(result, figures):
    ax, scatter = figures["moran_scatter"].axes[-1], result.tables["moran_scatter"][8:]
    lines = {line.get_gid(): line.get_xydata() for line in ax.lines}
    for name, (x, y) in {"high-high": (1, 1), "high-low": (1, -1), "low-high": (-1, 1)}.items():
        own = scatter[(scatter["standardised"] * x > 0) & (scatter["lag"] * y > 0)]
        assert lines[name].tolist() == own[["standardised", "lag"]].to_numpy().tolist()
    across, up = np.diff(lines["slope"], axis=0)[0]
    assert up / across == pytest.approx(0.31)
    assert ax.get_title("right").startswith("I = 0.310,  p = 0.0200")


def test_the_bars_of_grade_shares_are_the_tables(result, figures):
    table = result.tables["grade_shares"].pivot(
        index="grade", columns="year", values="share_of_area"
    )
    widths = [bar.get_width() for bar in figures["grade_shares"].axes[0].patches]
    assert widths == pytest.approx(table.reindex(range(1, 6)).fillna(0).to_numpy().ravel())


def test_obstacles_list_the_weakest_unit_first(result, figures):
    (ax,), positions = figures["obstacles"].axes, result.tables["positions"]
    weakest = result.units[8:].sort_values("index").iloc[0]
    assert ax.get_yticklabels()[3].get_text() == weakest["name"]
    own = positions[(positions["id"] == weakest["id"]) & (positions["year"] == 2020)]
    cells = {text.get_position(): text.get_text() for text in ax.texts}
    assert cells[1, 3] == f"{own.set_index('indicator')['obstacle']['er']:.0%}"


def test_a_run_from_a_table_alone_gets_charts():
    made = health(CELLS.drop(columns="geometry"), years=[None], simulated=False, source="")
    figures = figures_of(made)
    assert set(figures) == {"ranking", "grade_shares", "obstacles", "drivers"}
    names = [label.get_text() for label in figures["ranking"].axes[0].get_yticklabels()]
    assert names == made.units.sort_values("index", ascending=False)["name"].tolist()
    assert not any("Simulated data" in words(figure) for figure in figures.values())
    assert "Source: units.gpkg" in words(figures["ranking"])


def test_a_survey_has_its_letters_and_its_charts():
    survey = in_english(stability())
    errors = survey.tables["errors"].merge(pd.Series([500, 1000], name="e"), how="cross")
    errors = errors.assign(epochs=errors["e"], rmse=[0.4, 0.3, 0.2, 0.1])
    survey = replace(survey, tables=survey.tables | {"errors": errors}, units=survey.units[::-1])
    figures = figures_of(survey, Atlas(survey.units, groups="group"))
    charts = "group_scores group_shortfalls draws errors trainings"
    assert set(figures) == {"grade", "score", "cover", "n", "cluster", *charts.split()}
    assert all("Simulated data" in words(figure) for figure in figures.values())
    (ax,) = figures["group_scores"].axes
    groups = [label.get_text() for label in ax.get_yticklabels()]
    letters = [text.get_text() for text in ax.texts if text.get_label() == "letters"]
    assert groups == ["natural (reference)", "1956", "1964", "1987"]
    assert letters == list("aabc")
    assert figures["errors"].axes[2].lines[1].get_xydata().tolist() == [[500, 0.2], [1000, 0.1]]


def test_quadrats_show_the_land_around_them():
    survey = in_english(stability())
    sand = Preview(np.full((2, 2), 5.0), Affine(1, 0, 104, 0, -1, 38.5), survey.units.crs)
    survey = replace(survey, landuse_previews={2020: sand}, tables={}, indicators=())
    (ax,) = figures_of(survey, Atlas(survey.units))["landuse"].axes
    between = ax.transLimits.inverted().transform([(0.5, 0.5)])
    assert colours_at(ax, between) == [palette.LAND_COLOURS["unused"]]


def test_a_map_says_why_an_indicator_may_have_no_value():
    made = health(CELLS, years=[2000, 2010])
    ax = plot_result(made, "cohesion", year=2000, ax=blank_axes())
    assert "lacks the vital class" in " ".join(words(ax.figure))


@pytest.mark.parametrize("kind", ["health", "stability"])
def test_a_run_with_nothing_but_missing_values_is_still_drawn(kind):
    made = health(CELLS, years=[2000, 2010]) if kind == "health" else in_english(stability())
    keys = (
        "id",
        "name",
        "year",
        "group",
        "indicator",
        "factor",
        "distribution",
        "sample",
        "geometry",
    )

    def emptied(table):
        return table.assign(**{name: np.nan for name in table if name not in keys})

    tables = {stem: emptied(table) for stem, table in made.tables.items()}
    made = replace(made, units=emptied(made.units), tables=tables, indicators=made.indicators[:1])
    figures = figures_of(made, Atlas(made.units))
    assert "No data" in legend_of(figures["grade"].axes[-1])
    assert "moran_scatter" not in figures


def test_files_are_written_in_each_format_and_alike_each_time(tmp_path):
    made = health(CELLS, years=[2020], indicators=(), tables={})
    made = replace(made, units=made.units[["id", "name", "year", "grade", "geometry"]])
    for folder in ("a", "b"):
        assert write_figures(made, tmp_path / folder, formats=["png", "pdf", "svg"]) == ()
    files = sorted((tmp_path / "a").iterdir())
    assert [file.name for file in files] == ["grade.pdf", "grade.png", "grade.svg"]
    assert all(file.read_bytes() == (tmp_path / "b" / file.name).read_bytes() for file in files)
    with Image.open(files[1]) as picture:
        assert (picture.mode, round(picture.info["dpi"][0])) == ("RGB", 300)
        assert picture.width / 300 * 25.4 == pytest.approx(160, abs=0.1)
    assert {"Ash", "Dale", "3 Ordinary"} <= set(svg_words(files[2]))


def test_a_large_grid_has_no_names_and_small_vector_files(tmp_path):
    made = health(grid(100), years=[2020], indicators=(), tables={})
    made = replace(made, units=made.units[["id", "name", "year", "grade", "geometry"]])
    assert write_figures(made, tmp_path, formats=["pdf", "svg"]) == ()
    assert all(file.stat().st_size < 400_000 for file in tmp_path.iterdir())
    assert not names_on(plot_result(health(grid(5), years=[2020]), ax=blank_axes()))


def test_chinese_figures_are_in_chinese_and_have_every_glyph(chinese_font, tmp_path):
    with warnings.catch_warnings(action="error", category=UserWarning):
        write_figures(stability(located=False, language="zh"), tmp_path, formats=["svg"])
    assert {"各组稳定性评分", "模拟数据", "1 稳定"} <= set(svg_words(tmp_path / "group_scores.svg"))
    assert "土壤水分" in svg_words(tmp_path / "group_shortfalls.svg")


def test_indicators_get_safe_file_names_of_their_own():
    names = ["Grade", "a/b", "a\\b", "A B", "a_b_2", "..", "氮", "磷", "CON", "x" * 300, "Draws"]
    stems = list(indicator_stems(names).values())
    assert len(set(stems)) == len(names)
    assert all(stem.isascii() and stem.isidentifier() and stem.islower() for stem in stems)
    assert max(map(len, stems)) < 100
    assert not {"grade", "con", "draws"} & set(stems)


def test_spatial_figures(result, tmp_path):
    tables = result.tables["moran"], result.tables["moran_scatter"]
    write_spatial_figures(
        result.units[:4], tables[0], tables[1][:4], "er", tmp_path, formats=["svg"]
    )
    assert {file.stem for file in tmp_path.iterdir()} == {
        "value",
        "cluster",
        "quadrant",
        "moran_scatter",
    }
    assert "LISA clusters: Ecosystem resilience" in svg_words(tmp_path / "cluster.svg")


def test_plot_takes_and_returns_axes_and_shows_the_latest_year(result, pyplot):
    ax = blank_axes()
    assert plot_result(result, ax=ax) is ax
    assert colours_at(ax, MIDDLES) == [GRADES[grade] for grade in (4, 2, 4, 2)]
    assert "No data" not in legend_of(ax)
    ax = plot_result(result, year=2010)
    assert ax.figure is pyplot.gcf()
    assert colours_at(ax, MIDDLES) == [GRADES[grade] for grade in (3, 3, 4, 2)]


def test_plot_counts_many_units_that_have_no_shapes():
    made = health(grid(9).drop(columns="geometry"), years=[2020])
    bars = plot_result(made, ax=blank_axes()).patches
    assert [bar.get_width() for bar in bars] == [(made.units["grade"] == g).sum() for g in GRADES]
    assert sum(bar.get_height() for bar in plot_result(made, "er", ax=blank_axes()).patches) == 81


def test_plot_explains_a_wrong_column_or_year(result):
    with pytest.raises(InputError, match='Did you mean "index"'):
        plot_result(result, "Indx")
    with pytest.raises(InputError, match="2000, 2010, 2020"):
        plot_result(result, year=2015)
