import numpy as np
import pandas as pd
import pyproj
import pytest
from geopandas import GeoSeries
from hypothesis import given
from hypothesis import strategies as st
from shapely import Point

from ecohealth.errors import InputError
from ecohealth.tables.read import read_table
from ecohealth.vector.quadrats import points_from, squares


def points(xs, ys, crs=4326):
    return points_from(read_table(pd.DataFrame({"x": xs, "y": ys})), x="x", y="y", crs=crs)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (105.01, 37.5),
        ("105,01", "37,5"),
        ("105°00′36″E", "37°30′N"),
        ("E 105° 0' 36\"", "N37º30'"),
        ("东经105度0分36秒", "北纬37度30分"),
        ("105 00 36", "37:30:00"),
        ("105°0.6'", "37.5°N"),
    ],
)
def test_ways_to_write_degrees(x, y):
    found = points([x, x], [y, None])
    assert found[0].coords[0] == pytest.approx((105.01, 37.5))
    assert found[1].is_empty


def test_south_and_west():
    assert points(["-0°30′"], ["12°15′S"])[0] == Point(-0.5, -12.25)


@pytest.mark.parametrize(
    ("x", "y", "crs", "message"),
    [
        (37.5, 105.0, 4326, "changed places"),
        (4_150_000, 500_000, 32648, "changed places"),
        ("48°N", "11°E", 4326, "must hold E or W"),
        (500_000, 4_150_000, 4326, "not a possible place in"),
        (105.0, 37.5, 32648, "look like degrees"),
        (0, 0, 4326, "at sea"),
        ("105°75′", "37°", 4326, "not a number"),
        (None, 37.5, 4326, "no row has both"),
    ],
)
def test_refusals(x, y, crs, message):
    with pytest.raises(InputError, match=message):
        points([x], [y], crs)


def test_columns_named_the_wrong_way_round():
    table = read_table(pd.DataFrame({"lat": [48.0], "lon": [11.0]}))
    with pytest.raises(InputError, match="Swap them"):
        points_from(table, x="lat", y="lon", crs=4326)


@given(st.text("0123456789°′″'\" .,-NSEW度e", max_size=10), st.sampled_from([4326, 32648]))
def test_any_text_is_read_or_named(text, crs):
    try:
        assert points([text], ["37"], crs).is_valid.all()
    except InputError as error:
        assert "the table" in str(error)


@pytest.mark.parametrize("crs", [4326, 3857, 32618, 2263])
def test_squares_are_true_on_the_ground(crs):
    centres = GeoSeries([Point(-74, 40.7), Point(), Point(-73, 42)], crs=4326)
    found = squares(centres.to_crs(crs), 300)
    assert found.crs.is_projected and found[1].is_empty
    ellipsoid = pyproj.Geod(ellps="WGS84")
    for at, square in found.to_crs(4326).drop(1).items():
        np.testing.assert_allclose(ellipsoid.line_lengths(*square.exterior.xy), 300, rtol=1e-6)
        assert ellipsoid.geometry_area_perimeter(square)[0] == pytest.approx(90_000, rel=1e-6)
        assert square.centroid.distance(centres[at]) < 1e-6


def test_squares_follow_the_axes_of_the_map():
    (square,) = squares(GeoSeries([Point(300_000, 4_150_000).buffer(5)], crs=32648), 300)
    assert square.area == pytest.approx(square.envelope.area, rel=1e-5)
