"""Quadrats on the map: points from a table's coordinates, and squares around them."""

import re
import unicodedata
from dataclasses import replace

import numpy as np
import pyproj
import shapely
from geopandas import GeoSeries

from ecohealth.arrays import Bools, Floats
from ecohealth.errors import InputError
from ecohealth.tables.cells import as_text, bare, is_number
from ecohealth.tables.table import Table
from ecohealth.vector.crs import (
    CrsLike,
    degrees_transformer,
    local_equal_area,
    metres_per_unit,
    parse_crs,
    zone_fault,
)

MARGIN_DEGREES = 12
"""How far outside its stated area a CRS is still used: one UTM zone often serves a province."""

_HEMISPHERES = {"东经": "E", "西经": "W", "北纬": "N", "南纬": "S", "º": "°", "˚": "°", "−": "-"}
_PART = r"\d{1,3}(?:[.,]\d+)?"
_ANGLE = re.compile(
    rf"(?P<before>[-+NSEW]?) ?(?P<degrees>{_PART})"
    rf"(?: ?[°度: ] ?(?:(?P<minutes>{_PART})"
    rf"""(?: ?['′’‘分: ] ?(?:(?P<seconds>{_PART}) ?(?:["”“秒]|['′’]{{2}})?)?)?)?)?"""
    r" ?(?P<after>[NSEW]?)"
)
_LATITUDES, _LONGITUDES = ("lat", "latitude", "纬度"), ("lon", "lng", "long", "longitude", "经度")


def points_from(table: Table, *, x: str, y: str, crs: CrsLike) -> GeoSeries:
    """A point for each row, empty where a coordinate is missing. `x` is east, in any CRS."""
    crs = parse_crs(crs)
    swap = "Swap them: `x` is the easting or longitude, and `y` the northing or latitude."
    if bare(x) in _LATITUDES or bare(y) in _LONGITUDES:
        raise InputError(f'{table.source}: `x` is "{x}" and `y` is "{y}". {swap}')
    if crs.is_geographic:
        xs, ys = _degrees(table, x, "EW"), _degrees(table, y, "NS")
    else:
        xs, ys = table.numbers(x).to_numpy(), table.numbers(y).to_numpy()
    known = ~np.isnan(xs + ys)
    if not known.any():
        raise InputError(f'{table.source}: no row has both "{x}" and "{y}". Fill them in.')

    if crs.is_projected and max(np.abs(xs[known]).max(), np.abs(ys[known]).max()) <= 180:
        raise InputError(
            f'{table.source}: "{x}" and "{y}" look like degrees, but "{crs.name}" is a projected '
            'CRS. For longitude and latitude, set `crs` to "EPSG:4326".'
        )
    wrong = known & ~_possible(xs, ys, crs)
    if wrong.any() and _possible(ys[wrong], xs[wrong], crs).all():
        table.refuse(y, wrong, f'it seems to have changed places with "{x}". {swap}')
    if wrong.any():
        fault = f'with its "{y}" it is not a possible place in "{crs.name}". '
        fault += zone_fault(xs[wrong], crs)
        table.refuse(x, wrong, f"{fault}Correct the cells, or `crs`.")
    table.refuse(
        x,
        (xs == 0) & (ys == 0) & crs.is_geographic,
        "0, 0 is at sea. If the place is unknown, leave both cells empty.",
    )
    points = np.asarray(shapely.points(np.nan_to_num(xs), np.nan_to_num(ys)))
    points[~known] = shapely.Point()
    return GeoSeries(points, crs=crs)


def _degrees(table: Table, name: str, hemispheres: str) -> Floats:
    cells = table.column(name).astype(object)
    faulty = np.zeros(len(cells), dtype=bool)
    for at, cell in enumerate(cells):
        if isinstance(cell, str) and not is_number(cell) and (angle := _angle(cell)):
            cells[at], hemisphere = angle
            faulty[at] = hemisphere not in hemispheres
    table.refuse(
        name, faulty, f"this column must hold {' or '.join(hemispheres)}. Swap `x` and `y`."
    )
    return replace(table, columns=[table.find(name)], cells=[cells]).numbers(name).to_numpy()


def _angle(cell: str) -> tuple[float, str] | None:
    """An angle in degrees, minutes and seconds, as decimal degrees and its hemisphere.

    >>> _angle("37°30′N"), _angle("西经105度0分36秒"), _angle("37°75′")
    ((37.5, 'N'), (-105.01, 'W'), None)
    """
    text = as_text(cell).upper()
    for word, sign in _HEMISPHERES.items():
        text = text.replace(word, sign)
    found = _ANGLE.fullmatch(" ".join(unicodedata.normalize("NFKC", text).split()))
    if not found or (found["before"] and found["after"]):
        return None
    degrees, minutes, seconds = (
        float((found[part] or "0").replace(",", ".")) for part in ("degrees", "minutes", "seconds")
    )
    if max(minutes, seconds) >= 60 or (degrees % 1 and minutes) or (minutes % 1 and seconds):
        return None
    side = found["before"] or found["after"]
    size = degrees + minutes / 60 + seconds / 3600
    return -size if side in ("-", "S", "W") else size, side.strip("+-")


def _possible(xs: Floats, ys: Floats, crs: pyproj.CRS) -> Bools:
    if crs.geodetic_crs is None:
        return np.ones(len(xs), dtype=bool)
    lons, lats = (xs, ys) if crs.is_geographic else degrees_transformer(crs).transform(xs, ys)
    possible = (np.abs(lats) <= 90) & (np.abs(lons) <= 360)
    if area := crs.area_of_use:
        width = (area.east - area.west) % 360 or 360
        with np.errstate(invalid="ignore"):
            possible &= (lons - area.west + MARGIN_DEGREES) % 360 <= width + 2 * MARGIN_DEGREES
        possible &= (area.south - MARGIN_DEGREES <= lats) & (lats <= area.north + MARGIN_DEGREES)
    return possible


def squares(shapes: GeoSeries, size_m: float) -> GeoSeries:
    """A square on the ground around each centroid, along the map's axes; empty for an empty shape.

    The map is the shapes' own if it is projected, and otherwise a local equal-area one.
    """
    if not 0 < size_m < 1e6:
        raise InputError(f"A square's side is {size_m} m. Give a positive size, such as 10.")
    known = ~(shapes.isna().to_numpy() | shapes.is_empty.to_numpy())
    crs = shapes.crs
    assert crs is not None
    if crs.is_geographic and known.any():
        crs = local_equal_area(shapes)
        shapes = shapes.to_crs(crs)
    xs, ys = shapely.get_coordinates(shapely.centroid(shapes.to_numpy()[known])).T
    result = np.full(len(shapes), shapely.Polygon(), dtype=object)
    if (ellipsoid := crs.get_geod()) is None:
        half = size_m / 2 / metres_per_unit(crs)
        result[known] = shapely.box(xs - half, ys - half, xs + half, ys + half)
    elif known.any():
        to_degrees = degrees_transformer(crs)
        lons, lats = to_degrees.transform(xs, ys)
        up = ellipsoid.inv(lons, lats, *to_degrees.transform(xs, ys + 1))[0]
        reach = np.full(len(xs), size_m / np.sqrt(2))
        ground = (ellipsoid.fwd(lons, lats, up + turn, reach)[:2] for turn in (135, 45, -45, -135))
        corners = [to_degrees.transform(lon, lat, direction="INVERSE") for lon, lat in ground]
        result[known] = shapely.polygons(np.transpose(corners, (2, 0, 1)))
    return GeoSeries(result, index=shapes.index, crs=crs)
