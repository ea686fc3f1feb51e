"""How a map's areas relate to the ground, and a map on which the two are equal."""

import numpy as np
import pyproj
from geopandas import GeoSeries
from numpy.typing import ArrayLike
from pyproj.crs import GeographicCRS, ProjectedCRS
from pyproj.crs.coordinate_operation import LambertAzimuthalEqualAreaConversion

from ecohealth.arrays import Floats

STEP_M = 10.0
"""Half the side of the square on which a scale is measured."""

WORLD = pyproj.CRS(8857)
"""Equal Earth, for what does not fit on one side of the globe."""
_HEMISPHERE_M = 9.0e6
_MOST_AREA_ERROR = 0.02


def metres_per_unit(crs: pyproj.CRS) -> float:
    """The length of a projected CRS's unit.

    >>> round(metres_per_unit(pyproj.CRS(2263)), 4)
    0.3048
    """
    return float(crs.axis_info[0].unit_conversion_factor)


def local_equal_area(shapes: GeoSeries) -> pyproj.CRS:
    """Lambert's azimuthal equal-area projection in metres, centred on the shapes.

    The centre is rounded to a tenth of a degree, so that a small edit to a boundary, or the same
    boundary in another CRS, gives the same map. Shapes may lie across the 180th meridian.
    """
    vertices = shapes.get_coordinates().to_numpy()
    to_degrees = pyproj.Transformer.from_crs(shapes.crs, 4326, always_xy=True)
    lons, lats = to_degrees.transform(vertices[:, 0], vertices[:, 1])
    lons, lats = lons[np.isfinite(lats)], lats[np.isfinite(lats)]
    lons = lons[0] + (lons - lons[0] + 180) % 360 - 180
    lon = round(float((lons.min() + lons.max()) / 2 + 180) % 360 - 180, 1)
    lat = round(float(lats.min() + lats.max()) / 2, 1)
    conversion = LambertAzimuthalEqualAreaConversion(lat, lon)
    return ProjectedCRS(conversion, name="Local equal area", geodetic_crs=pyproj.CRS(4326))


def map_crs(shapes: GeoSeries) -> pyproj.CRS | None:
    """The layer's own projection where it keeps areas true, and else one that does."""
    crs = shapes.crs
    if crs is None or crs.geodetic_crs is None:
        return crs
    if crs.is_projected:
        left, bottom, right, top = shapes.total_bounds
        scales = area_scale(
            crs, [left, (left + right) / 2, right], [bottom, (bottom + top) / 2, top]
        )
        in_one_piece = (right - left) * metres_per_unit(crs) < 2 * _HEMISPHERE_M
        if in_one_piece and (np.abs(scales - 1) < _MOST_AREA_ERROR).all():
            return crs
    sample = shapes.iloc[:: len(shapes) // 2000 + 1]
    local = local_equal_area(sample)
    reach = np.hypot(*sample.to_crs(local).get_coordinates().to_numpy().T).max()
    return local if reach < _HEMISPHERE_M else WORLD


def area_scale(crs: pyproj.CRS, xs: ArrayLike, ys: ArrayLike) -> Floats:
    """Map area in square metres over ground area, at points of a projected CRS.

    It is measured on the datum's ellipsoid, where PROJ's own factors would treat Web Mercator's
    as a sphere. It is NaN off the map, and 1 on an engineering grid, which has no ellipsoid.

    >>> area_scale(pyproj.CRS(32648), [500_000], [2_800_000]).round(4)
    array([0.9992])
    """
    x, y = np.broadcast_arrays(np.asarray(xs, float), np.asarray(ys, float))
    if crs.geodetic_crs is None:
        return np.ones(x.shape)
    step = STEP_M / metres_per_unit(crs)
    degrees = GeographicCRS(datum=crs.geodetic_crs.datum)
    to_degrees = pyproj.Transformer.from_crs(crs, degrees, always_xy=True)

    def ground(dx: float, dy: float) -> Floats:
        return _geocentric(crs, *to_degrees.transform(x + dx, y + dy))

    with np.errstate(invalid="ignore", divide="ignore"):
        across, up = ground(step, 0) - ground(-step, 0), ground(0, step) - ground(0, -step)
        return np.asarray((2 * STEP_M) ** 2 / np.linalg.norm(np.cross(across, up), axis=-1))


def _geocentric(crs: pyproj.CRS, lons: Floats, lats: Floats) -> Floats:
    """Points of the ellipsoid in space, where neither a pole nor the 180th meridian is special."""
    ellipsoid = crs.get_geod()
    assert ellipsoid is not None
    lon, lat = np.radians(lons), np.radians(lats)
    normal = ellipsoid.a / np.sqrt(1 - ellipsoid.es * np.sin(lat) ** 2)
    ring, height = normal * np.cos(lat), normal * (1 - ellipsoid.es) * np.sin(lat)
    return np.stack([ring * np.cos(lon), ring * np.sin(lon), height], axis=-1)
