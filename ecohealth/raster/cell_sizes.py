"""The size of a raster's cells on the ground."""

from typing import NamedTuple

import numpy as np
import pyproj
import shapely
from geopandas import GeoSeries

from ecohealth.arrays import Floats
from ecohealth.errors import InputError
from ecohealth.raster.grid import Grid
from ecohealth.vector.crs import area_scale

# A row's cell area, cell height, and cell width along its upper and its lower edge, in metres.
ROW_SIZE = np.dtype([(name, "f8") for name in ("area", "height", "upper", "lower")], align=True)
# Projections whose rows are parallels, and whose cells shrink or stretch toward the poles.
CYLINDRICAL = ("merc", "webmerc", "eqc", "cea", "mill")
# Up to this distortion of area, cells keep their nominal size, as in FRAGSTATS.
NOMINAL_WITHIN = 0.01
# With this many points along each side, linear interpolation is within 0.01% for a continent.
NODES = 129


class CellSizes(NamedTuple):
    """The true sizes of the cells of one raster."""

    rows: np.ndarray
    """A ROW_SIZE for each row of the raster."""
    stretch: Floats
    """The factor for each unit's lengths. It is 1 unless the projection distorts areas."""
    shrinkage: Floats | None = None
    """In such a projection: ground area divided by map area, at evenly spread points."""


def measure_cells(grid: Grid, centroids: Floats) -> CellSizes:
    """`centroids` holds the column and row of each unit's centroid."""
    crs = pyproj.CRS.from_user_input(grid.crs)
    stretch = np.ones(len(centroids))
    if _has_parallels_for_rows(grid):
        return CellSizes(_rows_along_parallels(grid, crs), stretch)
    unit_m = crs.axis_info[0].unit_conversion_factor
    a, b, _, d, e, _ = grid.transform[:6]
    width, height = np.hypot(a, d) * unit_m, np.hypot(b, e) * unit_m
    area = abs(grid.transform.determinant) * unit_m**2
    rows = np.full(grid.height, np.array((area, height, width, width), ROW_SIZE))
    if is_true_to_scale(grid):
        return CellSizes(rows, stretch)
    stretch = area_scale(crs, *grid.to_map(*centroids.T).T).astype(float) ** -0.5
    stretch[np.isnan(stretch)] = 1
    return CellSizes(rows, stretch, _shrinkage(grid, crs))


def _shrinkage(grid: Grid, crs: pyproj.CRS) -> Floats:
    nodes = np.meshgrid(np.linspace(0, grid.width, NODES), np.linspace(0, grid.height, NODES))
    shrinkage = 1 / area_scale(crs, *np.moveaxis(grid.to_map(*nodes), -1, 0))
    # A point off the map takes the value of its neighbours.
    for line in (*shrinkage, *shrinkage.T):
        known = np.flatnonzero(np.isfinite(line))
        if 0 < len(known) < NODES:
            line[:] = np.interp(np.arange(NODES), known, line[known])
    return shrinkage


def refuse_rotated(grid: Grid, name: str) -> None:
    if (grid.transform.b or grid.transform.d) and _has_parallels_for_rows(grid):
        raise InputError(
            f"{name}: its grid is rotated in {grid.crs_name}. Project it to UTM or Albers in a GIS."
        )


def footprint(grid: Grid) -> GeoSeries:
    return GeoSeries([shapely.Polygon(grid.ring)], crs=pyproj.CRS.from_user_input(grid.crs))


def is_true_to_scale(grid: Grid) -> bool:
    if _has_parallels_for_rows(grid):
        return False
    probes = np.meshgrid(np.linspace(0, grid.width, 5), np.linspace(0, grid.height, 5))
    scales = area_scale(pyproj.CRS.from_user_input(grid.crs), *grid.to_map(*probes).T)
    return not (abs(scales - 1) >= NOMINAL_WITHIN).any()


def _has_parallels_for_rows(grid: Grid) -> bool:
    return grid.crs.is_geographic or grid.crs.to_dict().get("proj") in CYLINDRICAL


def _rows_along_parallels(grid: Grid, crs: pyproj.CRS) -> np.ndarray:
    """Each row is a zone of the ellipsoid, whose area has a closed form."""
    degrees = pyproj.crs.GeographicCRS(datum=crs.datum)
    to_degrees = pyproj.Transformer.from_crs(crs, degrees, always_xy=True)
    lon, lat = to_degrees.transform(*grid.to_map(grid.width / 2, np.arange(grid.height + 1)).T)
    next_lon, _ = to_degrees.transform(*grid.to_map(grid.width / 2 + 1, 0))
    across = np.radians(abs((next_lon - lon[0] + 180) % 360 - 180))
    lat = np.clip(lat, -90, 90)
    geod = crs.get_geod()
    assert geod is not None
    sine, e = np.sin(np.radians(lat)), np.sqrt(geod.es) or 1e-9
    widths = across * geod.a * np.cos(np.radians(lat)) / np.sqrt(1 - geod.es * sine**2)
    from_equator = geod.b**2 / 2 * (sine / (1 - geod.es * sine**2) + np.arctanh(e * sine) / e)
    rows = np.empty(grid.height, ROW_SIZE)
    rows["area"] = across * abs(np.diff(from_equator))
    rows["height"] = geod.inv(0 * lat[1:], lat[:-1], 0 * lat[1:], lat[1:])[2]
    rows["upper"], rows["lower"] = widths[:-1], widths[1:]
    return rows
