from itertools import combinations

import geopandas as gpd
import matplotlib
import numpy as np
import pytest
import shapely
from drawn_figures import (
    blank_axes,
    colours_at,
    legend_of,
    middles,
    names_on,
    render,
    svg_words,
    words,
)
from matplotlib_scalebar.scalebar import ScaleBar
from pyproj import Geod, Transformer
from real_runs import AWKWARD, grid, prefectures

from ecohealth import InputError, plot, write_map
from ecohealth.health.columns import GRADE
from ecohealth.model.palette import NO_DATA_COLOUR
from ecohealth.output.figures.maps import Atlas, panel_size
from ecohealth.output.figures.style import house_style
from ecohealth.vector.crs import map_crs
from ecohealth.views.maps import Geography

GRADES = GRADE.colours
ALBERS_FAR_EAST = "+proj=aea +lat_1=25 +lat_2=47 +lon_0=135 +ellps=krass"


def plot_grades(layer, **options):
    return plot(layer, "grade", kind="health", **options)


def artist(ax, gid):
    return next(child for child in ax.get_children() if child.get_gid() == gid)


def assert_apart(ax):
    render(ax.figure)
    boxes = [shapely.box(*text.get_window_extent().extents) for text in names_on(ax)]
    # A line's box is taller than its letters.
    inked = shapely.buffer(boxes, -1.2 * ax.figure.dpi / 72)
    assert not any(a.intersects(b) for a, b in combinations(inked, 2))
    assert shapely.box(*ax.bbox.extents).contains(inked).all()


def test_each_unit_gets_its_own_grade_and_the_legend_has_all_five():
    layer = prefectures().assign(grade=[2, 5, 5, 4] * 4).sample(frac=1, random_state=0)
    ax = plot_grades(layer, ax=blank_axes())
    assert colours_at(ax, middles(layer)) == [GRADES[grade] for grade in layer["grade"]]
    labels = ["1 Weak", "2 Relatively weak", "3 Ordinary", "4 Relatively well", "5 Well"]
    assert legend_of(ax) == dict(zip(labels, GRADES.values(), strict=True))


@pytest.mark.parametrize("side", [6, 60], ids=["shapes", "picture"])
def test_grids_are_drawn_the_right_way_up_and_missing_is_striped(side):
    layer = grid(side)
    east, north = (layer.centroid.get_coordinates().rank(pct=True) > 0.5).T.to_numpy()
    layer["grade"] = np.select([east & north, east, north], [np.nan, 1, 3], 5)
    ax = plot_grades(layer, ax=blank_axes())
    graded = layer.dropna()
    assert colours_at(ax, middles(graded)) == [GRADES[grade] for grade in graded["grade"]]
    x, y = middles(layer[layer["grade"].isna()])[-side // 2 - 2]
    across = set(colours_at(ax, [(x + step * side, y) for step in range(-40, 40)]))
    assert NO_DATA_COLOUR in across
    assert max(across) > "#b0"
    assert "No data" in legend_of(ax)


def test_holes_stay_empty_and_a_unit_inside_another_stays_in_sight():
    ring = shapely.Polygon([(0, 0), (9, 0), (9, 9), (0, 9)], [[(1, 1), (3, 1), (3, 3), (1, 3)]])
    layer = gpd.GeoDataFrame({"grade": [1, 5]}, geometry=[shapely.box(5, 5, 7, 7), ring])
    ax = plot_grades(layer, ax=blank_axes())
    assert colours_at(ax, [(2, 2), (6, 6), (4, 4)]) == ["#ffffff", GRADES[1], GRADES[5]]


def test_lines_and_points_are_coloured_and_missing_shapes_are_reported(tmp_path, caplog):
    shapes = [shapely.LineString([(0, 0), (9, 0)]), shapely.Point(4, 5), None, shapely.Polygon()]
    shapes.append(shapely.Point(np.nan, np.nan))
    layer = gpd.GeoDataFrame({"grade": [1, 5, 3, 3, 3]}, geometry=shapes)
    ax = plot_grades(layer, ax=blank_axes())
    assert colours_at(ax, [(4, 0), (4, 5)]) == [GRADES[1], GRADES[5]]
    caplog.clear()
    write_map(layer, "grade", tmp_path / "map.svg", kind="health")
    no_crs, no_shape = caplog.messages
    assert "no coordinate system" in no_crs
    assert no_shape.endswith(": 3.")


def test_ten_metre_quadrats_show_even_on_one_spot():
    xs = np.array([0, 0, 15, 4000]) + 500_000
    squares = shapely.box(xs, 4_150_000, xs + 10, 4_150_010)
    layer = gpd.GeoDataFrame({"grade": [1, 2, 4, 5]}, geometry=squares, crs=32648)
    ax = plot_grades(layer, ax=blank_axes())
    ax.get_legend().set_visible(False)
    pixels = render(ax.figure)[..., :3]
    for grade in layer["grade"]:
        assert (pixels == list(bytes.fromhex(GRADES[grade][1:]))).all(axis=2).sum() > 30
    assert "moved apart" in " ".join(words(ax.figure))


@pytest.mark.parametrize("crs", [4326, 3857, 32647, ALBERS_FAR_EAST])
def test_areas_are_true_whatever_the_layer_is_in(crs):
    layer = prefectures()
    ground = [abs(Geod(ellps="WGS84").geometry_area_perimeter(s)[0]) for s in layer.geometry]
    assert layer.to_crs(map_crs(layer.to_crs(crs).geometry)).area.tolist() == pytest.approx(
        ground, rel=0.02
    )


@pytest.mark.parametrize("crs", [4326, ALBERS_FAR_EAST, "+proj=utm +zone=47 +units=us-ft"])
def test_the_arrow_points_north_and_the_scale_bar_is_true(crs):
    layer = prefectures().to_crs(crs).assign(v=1)
    ax = plot(layer, "v", ax=blank_axes())
    render(ax.figure)
    to_degrees = Transformer.from_crs(map_crs(layer.geometry), 4326, always_xy=True)

    def between(start, end):
        ends = ax.transData.inverted().transform([start, end])
        (lon_a, lon_b), (lat_a, lat_b) = to_degrees.transform(*ends.T)
        return Geod(ellps="WGS84").inv(lon_a, lat_a, lon_b, lat_b)

    arrow = artist(ax, "north")
    tip, _, notch = arrow.get_transform().transform(arrow.get_paths()[0].vertices[:3])
    assert between(notch, tip)[0] == pytest.approx(0, abs=0.5)
    info = next(child for child in ax.get_children() if isinstance(child, ScaleBar)).info
    middle = ax.transAxes.transform((0.5, 0.5))
    length = np.diff(ax.transData.transform([(0, 0), (info.length_px, 0)]), axis=0)[0]
    assert info.units == "km"
    assert between(middle, middle + length)[2] == pytest.approx(info.value * 1000, rel=0.02)


def test_a_region_across_the_180th_meridian_stays_in_one_piece():
    halves = [shapely.box(178, -18, 180, -16), shapely.box(-180, -18, -178, -16)]
    layer = gpd.GeoDataFrame({"grade": [1, 5]}, geometry=halves, crs=4326)
    ax = plot_grades(layer, ax=blank_axes(7, 5))
    west, east = ax.transLimits.inverted().transform([(0.4, 0.55), (0.6, 0.55)])
    assert colours_at(ax, [west, east]) == [GRADES[1], GRADES[5]]
    ticks = {text.get_text(): text for text in ax.texts}
    assert {"179°E", "180°", "179°W", "17°S"} <= set(ticks)
    middle = ticks["180°"].get_window_extent().intervalx.mean()
    assert middle == pytest.approx(ax.bbox.intervalx.mean(), abs=2)


def test_years_stand_side_by_side_on_one_scale(pyplot):
    cells = grid(2)
    years = [
        cells.assign(year=2020, v=[10.5, 20, 30, 40]),
        cells.assign(year=2000, v=[0.5, 1, 2, 10.5]),
    ]
    early, late = plot(gpd.pd.concat(years), "v").figure.axes
    assert (early.get_title("left"), late.get_title("left")) == ("2000", "2020")
    assert early.get_position().x1 < late.get_position().x0
    assert early.get_xlim() == late.get_xlim()
    assert colours_at(early, middles(cells))[3] == colours_at(late, middles(cells))[0]


def test_many_years_wrap_and_may_have_other_shapes(pyplot):
    cells = grid(3)
    years = [cells[n : n + 2].assign(year=2000 + n, grade=n % 5 + 1) for n in range(5)]
    axes = plot_grades(gpd.pd.concat(years)).figure.axes
    assert len({ax.get_position().y0 for ax in axes}) == 2
    assert colours_at(axes[4], middles(cells)[[4, 5]]) == [GRADES[5]] * 2
    assert colours_at(axes[4], middles(cells)[[0]]) != [GRADES[5]]


@pytest.mark.parametrize("years", [[2020], [2000, 2010, 2020]])
@pytest.mark.parametrize("column", ["name_en", "name_zh"])
def test_all_16_prefectures_are_named_and_no_names_touch(
    years, column, repository, pyplot, request
):
    if column == "name_zh":
        request.getfixturevalue("chinese_font")
    shapes = gpd.read_file(repository / "data/yunnan/prefectures.geojson").assign(v=1)
    ax = plot(gpd.pd.concat([shapes.assign(year=y) for y in years]), "v", labels=column)
    written = "".join(text.get_text() for text in names_on(ax))
    assert all(name in written for name in shapes[column])
    assert_apart(ax)


def test_counties_are_named_on_their_own_ground_as_far_as_they_fit(
    repository, chinese_font, pyplot
):
    layer = gpd.read_file(repository / "data/yunnan/counties.geojson").assign(v=1)
    assert_apart(plot(layer, "v", labels="name_zh"))
    rows = {"": np.arange(len(layer))}
    atlas = Atlas(Geography(shapes=layer.geometry, rows=rows, names=layer["name_zh"]))
    drawn = atlas.layer("", panel_size(1))
    shapes = drawn.frame.on_paper(layer.to_crs(atlas.crs).geometry.to_numpy())
    with house_style(layer["name_zh"], "zh"):
        assert len(drawn.labels) > 110
    for label in drawn.labels:
        anchor = label.middle if label.leader is None else label.leader[0]
        assert shapes[label.unit].contains(shapely.Point(anchor))
        assert "".join(label.setting.lines) == layer["name_zh"][label.unit]
    assert f"{len(drawn.labels)} of the 129" in atlas.notices()[0].en


def test_names_that_do_not_fit_stand_outside():
    strips = [shapely.box(x, 0, x + 1, 1) for x in range(6)] + [shapely.box(0, 1, 60, 40)]
    names = [f"Township{n}" for n in range(7)]
    layer = gpd.GeoDataFrame({"name": names, "v": 1}, geometry=strips)
    ax = plot(layer, "v", labels="name", ax=blank_axes())
    assert sorted(text.get_text() for text in names_on(ax)) == names
    assert_apart(ax)


def test_the_users_text_stays_text(tmp_path):
    awkward = [*AWKWARD[::2][:2], r"$\frac{$", "<r>a&b</r>"]
    layer = grid(2).assign(name=awkward)
    write_map(layer, "name", tmp_path / "m.svg", labels="name", title="$t$\x07", source="$s$")
    found = svg_words(tmp_path / "m.svg")
    assert [found.count(name) for name in awkward] == [2] * 4
    assert {"$t$", "Source: $s$"} <= set(found)


def test_the_users_settings_neither_change_nor_matter(tmp_path):
    layer = grid(2).assign(grade=1)
    write_map(layer, "grade", tmp_path / "plain.svg", kind="health")
    with matplotlib.rc_context(
        {"font.size": 30, "figure.facecolor": "red", "savefig.bbox": "tight"}
    ):
        before = matplotlib.rcParams.copy()
        plot_grades(layer, ax=blank_axes())
        write_map(layer, "grade", tmp_path / "styled.svg", kind="health")
        assert dict.items(matplotlib.rcParams) == dict.items(before)
    assert (tmp_path / "plain.svg").read_bytes() == (tmp_path / "styled.svg").read_bytes()


@pytest.mark.parametrize(
    ("layer", "column", "file", "message"),
    [
        (grid(2), "nme", "m.png", 'Did you mean "name"'),
        (grid(2), "geometry", "m.png", 'no column "geometry"'),
        (grid(2), "name", "m.jpg", "Choose png, pdf or svg"),
        (grid(2)[:0], "name", "m.png", "no shapes"),
        (grid(2).drop(columns="geometry"), "name", "m.png", "no shapes"),
        (grid(2).set_crs(4326, allow_override=True), "name", "m.png", 'cannot be in "WGS 84"'),
        (grid(9).assign(year=range(81)), "name", "m.png", "81 different years"),
    ],
)
def test_bad_input_is_explained(layer, column, file, message, tmp_path):
    with pytest.raises(InputError, match=message):
        write_map(layer, column, tmp_path / file)
    assert not list(tmp_path.iterdir())
