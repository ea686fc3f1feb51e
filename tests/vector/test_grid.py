import re

import numpy as np
import pyproj
import pytest
import shapely
from geopandas import GeoSeries
from hypothesis import given
from hypothesis import strategies as st
from shapely import Point, box

from ecohealth.errors import InputError
from ecohealth.vector.grid import make_grid

UTM = pyproj.CRS(32648)
PLACES = st.integers(-400, 400)


def grid(*shapes, size_m=100, crs=UTM, **options):
    return make_grid(GeoSeries(shapes, crs=crs), size_m, crs=crs, **options)


@given(st.lists(st.tuples(PLACES, PLACES, st.integers(5, 400)), min_size=1, max_size=3), PLACES)
def test_against_clipping_every_cell(rings, shift):
    shapes = [Point(x, y).buffer(r, 3) - Point(x, y).buffer(r / 2, 2) for x, y, r in rings]
    region = shapely.union_all(shapes)
    xs, ys = np.meshgrid(np.arange(-13, 13) * 100 + shift, np.arange(9, -10, -1) * 100)
    squares = shapely.box(xs, ys, xs + 100, ys + 100).ravel()
    areas = shapely.area(shapely.intersection(squares, region))
    found = grid(*shapes, origin=(shift, 0))
    assert found[0].geometry.tolist() == squares[areas > 1e-5].tolist()
    np.testing.assert_allclose(found[1].area, areas[areas > 1e-5], atol=1e-4)
    assert set(found[1].geom_type) <= {"Polygon", "MultiPolygon"}


def test_cells_that_only_touch_are_left_out():
    assert grid(box(-100, -100, 100, 100))[0]["id"].tolist() == ["W1N0", "E0N0", "W1S1", "E0S1"]


def test_ids_stay_when_the_boundary_grows():
    small, large = (grid(Point(0, 0).buffer(r))[0].set_index("id").geometry for r in (250, 900))
    assert small.tolist() == large[small.index].tolist()
    assert all(re.fullmatch(r"[EW]\d+[NS]\d+", id) for id in large.index)


def test_feet():
    cells = grid(box(1e6, 2e5, 1.01e6, 2.1e5), size_m=1200, crs=pyproj.CRS(2263))[0]
    np.testing.assert_allclose(cells.area, 3937**2)


def test_straight_edges_in_degrees_bend():
    found = make_grid(GeoSeries([box(100, 20, 110, 30)], crs=4326), 50_000, crs=UTM)
    assert found[1].to_crs(4326).total_bounds == pytest.approx([100, 20, 110, 30], abs=1e-3)


def test_islands_far_apart():
    assert len(grid(box(0, 0, 2, 2), box(1e6, 1e6, 1e6 + 1, 1e6 + 1), size_m=1)[0]) == 5


@pytest.mark.parametrize(
    ("shape", "size_m", "message"),
    [
        (box(0, 0, 1e5, 1e5), 5, "400,000,000 units is over the limit"),
        (box(0, 0, 9, 9), 0, "positive size"),
        (box(0, 0, 9, 9), np.nan, "positive size"),
        (Point(0, 0), 5, "boundary with an area"),
    ],
)
def test_refusals(shape, size_m, message):
    with pytest.raises(InputError, match=message):
        grid(shape, size_m=size_m)
