import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely
from libpysal.graph import Graph
from shapely import Point, Polygon, box

from ecohealth.errors import InputError
from ecohealth.spatial.neighbours import check_links, find_neighbours


def listed(shapes, crs=32647, **options):
    links = find_neighbours(gpd.GeoSeries(shapes, crs=crs), **options).links
    return [np.flatnonzero(row).tolist() for row in links.toarray()]


def test_queen_equals_geoda_on_guerry(reference):
    expected = pd.read_csv(reference / "moran/guerry.csv")["queen"]
    shapes = gpd.read_file(reference / "moran/guerry.gpkg").geometry
    assert listed(shapes, shapes.crs) == [sorted(map(int, row.split())) for row in expected]


@pytest.mark.parametrize("crs", [4326, 3857, 32647, "+proj=utm +zone=47 +units=us-ft"])
def test_the_prefectures_have_29_pairs_in_any_crs(repository, crs):
    shapes = gpd.read_file(repository / "data/yunnan/prefectures.geojson").geometry
    assert find_neighbours(shapes.to_crs(crs)).links.nnz == 2 * 29


@pytest.mark.parametrize(("side", "gap"), [(1000, 0), (1000, 0.05), (1000, -0.05), (0.5, 0)])
@pytest.mark.parametrize(("crs", "angle"), [(32647, 0), (32647, 20), (4326, 20)])
def test_a_grid_with_gaps_overlaps_or_tiny_cells(side, gap, crs, angle):
    x, y = np.mgrid[:3, :3].reshape(2, -1) * side + [[5e5], [3e6]]
    cells = gpd.GeoSeries(shapely.box(x, y, x + side - gap, y + side - gap), crs=32647)
    cells = cells.rotate(angle, origin=(5e5, 3e6)).to_crs(crs)
    queen, rook = listed(cells, crs), listed(cells, crs, rule="rook")
    assert (queen[0], queen[4]) == ([1, 3, 4], [0, 1, 2, 3, 5, 6, 7, 8])
    assert (rook[0], rook[4]) == ([1, 3], [1, 3, 5, 7])


@pytest.mark.parametrize("rule", ["queen", "rook"])
def test_a_long_border_in_degrees_needs_no_shared_vertex(rule):
    shapes = [box(100, 40, 110, 45), box(104, 45, 105, 46), box(104, 39, 105, 40)]
    assert listed(shapes, 4326, rule=rule) == [[1, 2], [0], [0]]


def test_missing_empty_and_crossed_shapes():
    bow_tie = Polygon([(0, 0), (100, 100), (100, 0), (0, 100)])
    shapes = [None, box(-100, 0, 0, 100), Polygon(), bow_tie, box(100, 0, 200, 100)]
    assert listed(shapes, rule="rook") == [[], [3], [], [1, 4], [3]]
    assert listed([None, Point()], rule="nearest") == [[], []]


@pytest.mark.parametrize("size", [0, 5])
def test_points_and_scattered_plots_take_their_nearest(size):
    shapes = gpd.GeoSeries([Point(x, 0) for x in (0, 100, 300, 700)], crs=32647)
    found = find_neighbours(shapes.buffer(size) if size else shapes, k=1)
    assert (found.rule, found.links.indices.tolist()) == ("nearest", [1, 0, 1, 2])
    assert "1 nearest" in found.notices[0].en


def test_coincident_and_equally_near_points_all_count():
    points = [Point(5e5 + x, 0) for x in (0, 0, 0, 10)]
    assert listed(points, rule="nearest", k=1) == [[1, 2], [0, 2], [0, 1], [0, 1, 2]]
    assert listed(points[2:], rule="nearest", k=9) == [[1], [0]]


def test_a_band_as_wide_as_a_survey_grid_links_it():
    points = [Point(5e5 + x, 3e6) for x in (0, 10, 20)]
    assert listed(points, rule="distance", distance_m=10) == [[1], [0, 2], [1]]


@pytest.mark.parametrize("crs", [4326, 3857])
def test_distances_are_those_on_the_ground(crs):
    lon, lat = np.random.default_rng(0).uniform([179.8, 60], [180.2, 60.2], (40, 2)).T
    points = gpd.GeoSeries.from_xy((lon + 180) % 360 - 180, lat, crs=4326).to_crs(crs)
    geod = pyproj.Geod(ellps="WGS84")
    apart = geod.inv(*np.broadcast_arrays(lon[:, None], lat[:, None], lon, lat))[2]
    np.fill_diagonal(apart, np.inf)
    assert listed(points, crs, rule="nearest", k=3) == np.sort(apart.argsort()[:, :3]).tolist()
    within = [np.flatnonzero(row <= 5000).tolist() for row in apart]
    assert listed(points, crs, rule="distance", distance_m=5000) == within


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "quen"}, 'Did you mean "queen"'),
        ({"k": 0}, "Give 1 or more"),
        ({"rule": "distance"}, "needs distance_m"),
        ({"distance_m": 5}, "no effect"),
        ({"crs": 4326}, "not swapped"),
    ],
)
def test_faults_are_named(options, message):
    with pytest.raises(InputError, match=message):
        listed([Point(37, 105), Point(38, 105)], **options)


def test_too_many_links_are_refused():
    with pytest.raises(InputError, match="smaller k or distance_m"):
        listed(shapely.points(np.arange(8000), 0), None, rule="distance", distance_m=1e9)


@pytest.mark.parametrize("find", [check_links, find_neighbours])
@pytest.mark.parametrize(
    ("spacing", "rule", "options", "links"),
    [
        (100, "nearest", {"k": 100_000, "distance_m": None}, "11,400,000,000"),
        (100, "distance", {"k": 4, "distance_m": 1e6}, "12,995,886,000"),
        (0, "nearest", {"k": 4, "distance_m": None}, "12,995,886,000"),
    ],
)
def test_the_links_of_a_large_grid_are_refused_unseen(find, spacing, rule, options, links):
    points = gpd.GeoSeries(shapely.points(*np.mgrid[:300, :380].reshape(2, -1) * spacing))
    with pytest.raises(InputError, match=rf"114,000 units: {links} pairs .* GB of memory"):
        find(points, rule=rule, **options)


@pytest.mark.parametrize("rule", ["queen", "rook"])
def test_the_check_of_a_border_rule_builds_no_tree(rule, monkeypatch):
    monkeypatch.delattr("scipy.spatial.KDTree")
    x, y = np.mgrid[:100, :80].reshape(2, -1)
    cells = gpd.GeoSeries(shapely.box(x, y, x + 1, y + 1))
    check_links(cells, rule, 4, None)
    with pytest.raises(InputError, match="k = 7000 among 8,000 units: 56,000,000 pairs"):
        check_links(cells, rule, 7000, None)
    with pytest.raises(InputError, match=r"63,992,000 pairs .* in one place"):
        check_links(gpd.GeoSeries([box(0, 0, 1, 1)] * 8000), rule, 4, None)


def test_queen_rook_nearest_and_distance_equal_libpysal_in_plain_cases():
    points = gpd.GeoSeries(shapely.points(np.random.default_rng(0).uniform(0, 1e5, (60, 2))))
    cells = points.voronoi_polygons().clip_by_rect(0, 0, 1e5, 1e5)
    for shapes, options, graph in [
        (cells, {"rule": "queen"}, Graph.build_contiguity(cells, rook=False)),
        (cells, {"rule": "rook"}, Graph.build_contiguity(cells, rook=True)),
        (points, {"rule": "nearest", "k": 3}, Graph.build_knn(points, 3)),
        (points, {"rule": "distance", "distance_m": 2e4}, Graph.build_distance_band(points, 2e4)),
    ]:
        expected = [sorted(graph.neighbors[unit]) for unit in range(60)]
        assert listed(shapes, None, **options) == expected


def test_libpysal_misses_a_border_with_a_gap_under_the_rook_rule():
    cells = gpd.GeoSeries([box(0, 0, 999.95, 1000), box(1000, 0, 2000, 1000)])
    assert listed(cells, None, rule="rook") == [[1], [0]]
    for strict in False, True:
        assert Graph.build_contiguity(cells, rook=True, strict=strict).n_edges == 0


def test_libpysal_drops_ties_among_the_nearest():
    points = gpd.GeoSeries([Point(x, 0) for x in (0, 10, 20)])
    assert listed(points, None, rule="nearest", k=1)[1] == [0, 2]
    assert len(Graph.build_knn(points, 1).neighbors[1]) == 1


def test_libpysal_takes_no_points_on_the_globe():
    with pytest.raises(ValueError, match="not supported"):
        Graph.build_distance_band(np.random.default_rng(0).random((9, 3)), 0.5)


def slices(thinnest):
    angles = np.radians([0, thinnest, 75, 146, 217, 288, 0])
    rim = np.c_[5e5 + 1e4 * np.cos(angles), 3e6 + 1e4 * np.sin(angles)]
    return gpd.GeoSeries([Polygon([(5e5, 3e6), *rim[at : at + 2]]) for at in range(6)], crs=32647)


RING = [[1, 5], [0, 2], [1, 3], [2, 4], [3, 5], [0, 4]]


@pytest.mark.parametrize("crs", [32647, 4326])
@pytest.mark.parametrize(("thinnest", "gap"), [(0.02, 0), (0.5, 0), (4, 0), (4, 0.05), (4, -0.05)])
def test_the_units_on_both_sides_of_a_wedge_meet_only_at_a_corner(thinnest, gap, crs):
    shapes = slices(thinnest).buffer(-gap).to_crs(crs)
    assert listed(shapes, crs, rule="rook") == RING


def test_a_wedge_that_is_no_unit_or_that_widens():
    assert listed(slices(4)[1:].tolist(), rule="rook") == [[1], [0, 2], [1, 3], [2, 4], [3]]
    spike = Polygon([(0, 0), (40, 1), (100, 100), (100, -100), (40, -1)])
    shapes = [spike, box(0, 0, 100, 100) - spike, box(0, -100, 100, 0) - spike]
    assert listed([*shapes, box(900, 0, 1900, 999)], rule="rook") == [[1, 2], [0], [0], []]
