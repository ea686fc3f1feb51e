"""Coordinate reference systems: checks a layer's CRS, and chooses one that keeps areas true."""

from dataclasses import dataclass

import numpy as np
import pyproj
import shapely
from geopandas import GeoSeries
from numpy.typing import ArrayLike
from pyproj.crs import GeographicCRS, ProjectedCRS
from pyproj.crs.coordinate_operation import LambertAzimuthalEqualAreaConversion

from ecohealth.arrays import Floats
from ecohealth.errors import InputError

CrsLike = str | int | pyproj.CRS

# No transverse Mercator map is used this far from its central meridian.
FARTHEST_EASTING_M = 4e6
_SAMPLED_VERTICES = 1000
_FALSE_EASTING = "False easting"

STEP_M = 10.0
"""Half the side of the square on which a scale is measured."""

WORLD = pyproj.CRS(8857)
"""The Equal Earth projection, for shapes that do not fit in one hemisphere."""
_HEMISPHERE_M = 9.0e6
_MOST_AREA_ERROR = 0.02


@dataclass(frozen=True)
class SharedCrs:
    """A CRS that is given for several inputs at once. Only those without one use it."""

    text: str


def parse_crs(crs: CrsLike) -> pyproj.CRS:
    try:
        return pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError as error:
        raise InputError(
            f'`crs` is "{crs}", which is not a known CRS. Give a code such as "EPSG:4326", a '
            "PROJ string or WKT."
        ) from error


def settled_crs(
    shapes: GeoSeries, stated: CrsLike | SharedCrs | None, label: str
) -> pyproj.CRS | None:
    """The layer's own CRS, or the stated one if its own is missing or impossible."""
    own = shapes.crs
    if own is not None and own.name.lower().startswith(("undefined", "unknown engineering")):
        own = None  # This is how a GeoPackage says that it has no CRS.
    shared = isinstance(stated, SharedCrs)
    stated = stated.text if isinstance(stated, SharedCrs) else stated
    given = None if stated is None else parse_crs(stated)
    if own is not None and _fits(shapes, own):
        if given is not None and not shared and not _agree(shapes, own, given):
            raise InputError(
                f'{label}: it declares the CRS "{own.name}", but `crs` says "{given.name}". '
                "Remove `crs`, or correct the file's own in a GIS."
            )
        return own
    crs = given or own
    if crs is None:
        return None
    # A projected CRS that was meant for the raster must not be used for a layer in degrees.
    if not _fits(shapes, crs) or (shared and crs.is_projected and _fits(shapes, pyproj.CRS(4326))):
        extent = ", ".join(f"{edge:.10g}" for edge in shapes.total_bounds)
        prefix = zone_fault(shapes.total_bounds[::2], crs)
        swap = "" if prefix else "; or, if north comes first, swap the coordinates in a GIS"
        raise InputError(
            f'{label}: its coordinates ({extent}) cannot be in "{crs.name}". {prefix}'
            f"Give their true CRS with `crs` (--crs, or --units-crs for the units only){swap}."
        )
    return crs


def zone_fault(eastings: Floats, crs: pyproj.CRS) -> str:
    """A message if the eastings and the CRS have different zone prefixes, or else an empty one.

    >>> zone_fault(np.array([34_500_000]), pyproj.CRS(4543))
    'The eastings have the zone prefix 34, which that CRS lacks. EPSG:4522 has it. '
    """
    if crs.is_bound or crs.is_compound:
        return zone_fault(eastings, crs.source_crs or crs.sub_crs_list[0])
    conversion = crs.coordinate_operation
    if conversion is None or conversion.method_name != "Transverse Mercator":
        return ""
    origin = next(float(one.value) for one in conversion.params if one.name == _FALSE_EASTING)
    offsets_m = (eastings - origin) * crs.axis_info[0].unit_conversion_factor
    if offsets_m.min() < FARTHEST_EASTING_M and offsets_m.max() > -FARTHEST_EASTING_M:
        return ""
    zone, own = int(np.median(eastings) // 1e6), int(origin // 1e6)
    if zone < 0:
        return ""
    if zone and own:
        return f"The eastings have the zone prefix {zone}, and that CRS has {own}. "
    code = _with_false_easting(crs, origin + (zone - own) * 1e6).to_epsg()
    if zone:
        fault = f"The eastings have the zone prefix {zone}, which that CRS lacks. "
        return fault + (f"EPSG:{code} has it. " if code else "")
    fault = f"The eastings lack the zone prefix {own}, which that CRS has. "
    return fault + (f"EPSG:{code} has none. " if code else "")


def _with_false_easting(crs: pyproj.CRS, easting: float) -> pyproj.CRS:
    document = crs.to_json_dict()
    for part in (document, document["conversion"]):
        part.pop("id", None)
        part["name"] = "unknown"
    for parameter in document["conversion"]["parameters"]:
        if parameter["name"] == _FALSE_EASTING:
            parameter["value"] = easting
    return pyproj.CRS.from_json_dict(document)


def _fits(shapes: GeoSeries, crs: pyproj.CRS) -> bool:
    west, south, east, north = bounds = shapes.total_bounds
    if np.isnan(west):
        return True
    if crs.is_geographic:
        quarter = np.pi / 2 / crs.axis_info[0].unit_conversion_factor + 1e-6
        return bool(max(-south, north) <= quarter and max(-west, east) <= 4 * quarter)
    if not np.abs(bounds).max() < 1e9:
        return False
    return not crs.is_projected or (not zone_fault(bounds[::2], crs) and _on_map(shapes, crs))


def _on_map(shapes: GeoSeries, crs: pyproj.CRS) -> bool:
    """Whether any vertex is a place on Earth. On a map of the world, those on the edge are not."""
    vertices = shapely.get_coordinates(shapes.to_numpy())
    xs, ys = vertices[:: 1 + len(vertices) // _SAMPLED_VERTICES].T
    try:
        to_degrees = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)
    except pyproj.exceptions.ProjError:
        return True
    # Past a pole, some projections wrap around and give a different place.
    lons, lats = to_degrees.transform(xs, ys)
    _, back = to_degrees.transform(lons, lats, direction="INVERSE")
    return bool((np.abs(back - ys) < 1000).any())


def _agree(shapes: GeoSeries, one: pyproj.CRS, other: pyproj.CRS) -> bool:
    """One CRS can be written in many ways, so compare where each puts the layer."""
    corners = np.nan_to_num(shapes.total_bounds).reshape(2, 2).T
    try:
        moved = pyproj.Transformer.from_crs(one, other, always_xy=True).transform(*corners)
    except pyproj.exceptions.ProjError:
        return one == other
    return bool(np.allclose(moved, corners, rtol=0, atol=1e-5 if one.is_geographic else 1))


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
    sample = GeoSeries(shapes.iloc[:: len(shapes) // 2000 + 1])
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
    to_degrees = degrees_transformer(crs)

    def ground(dx: float, dy: float) -> Floats:
        return _geocentric(crs, *to_degrees.transform(x + dx, y + dy))

    with np.errstate(invalid="ignore", divide="ignore"):
        across, up = ground(step, 0) - ground(-step, 0), ground(0, step) - ground(0, -step)
        return np.asarray((2 * STEP_M) ** 2 / np.linalg.norm(np.cross(across, up), axis=-1))


def degrees_transformer(crs: pyproj.CRS) -> pyproj.Transformer:
    """From a CRS to longitude and latitude in degrees, on the same datum."""
    assert crs.geodetic_crs is not None
    degrees = GeographicCRS(datum=crs.geodetic_crs.datum)
    return pyproj.Transformer.from_crs(crs, degrees, always_xy=True)


def _geocentric(crs: pyproj.CRS, lons: Floats, lats: Floats) -> Floats:
    """Points as x, y and z, so that the poles and the 180th meridian need no special case."""
    ellipsoid = crs.get_geod()
    assert ellipsoid is not None
    lon, lat = np.radians(lons), np.radians(lats)
    normal = ellipsoid.a / np.sqrt(1 - ellipsoid.es * np.sin(lat) ** 2)
    ring, height = normal * np.cos(lat), normal * (1 - ellipsoid.es) * np.sin(lat)
    return np.stack([ring * np.cos(lon), ring * np.sin(lon), height], axis=-1)


def north_at(crs: pyproj.CRS, x: float, y: float) -> float:
    """Return the direction of true north at a place, in radians anticlockwise from straight up."""
    to_map = pyproj.Transformer.from_crs(4326, crs, always_xy=True)
    lon, lat = to_map.transform(x, y, direction="INVERSE")
    xs, ys = to_map.transform([lon, lon], [lat - 1e-4, lat])
    return float(np.nan_to_num(np.arctan2(xs[0] - xs[1], ys[1] - ys[0])))
