import pyproj
import pytest
from geopandas import GeoSeries
from shapely import Point, box

from ecohealth.vector.crs import area_scale, local_equal_area, metres_per_unit

ELLIPSOID = pyproj.Geod(ellps="WGS84")


@pytest.mark.parametrize("code", [3857, 32618, 2263, 5070])
def test_area_scale_against_a_geodesic_area(code):
    crs = pyproj.CRS(code)
    patch = GeoSeries([box(-74.001, 40.699, -73.999, 40.701)], crs=4326)
    drawn = patch.to_crs(crs)[0]
    ratio = drawn.area * metres_per_unit(crs) ** 2 / ELLIPSOID.geometry_area_perimeter(patch[0])[0]
    assert area_scale(crs, [drawn.centroid.x], [drawn.centroid.y]) == pytest.approx(ratio, rel=1e-6)


def test_the_local_map_keeps_areas():
    region = GeoSeries([box(97, 21, 106, 29).segmentize(0.01)], crs=4326)
    true = ELLIPSOID.geometry_area_perimeter(region[0])[0]
    assert region.to_crs(local_equal_area(region)).area[0] == pytest.approx(true, rel=1e-6)


def test_the_local_map_across_the_180th_meridian():
    islands = GeoSeries([Point(179, -17), Point(), Point(-179, -17)], crs=4326)
    west, _, east, _ = islands.to_crs(local_equal_area(islands)).total_bounds
    assert east == pytest.approx(-west) == pytest.approx(106_500, rel=0.01)
