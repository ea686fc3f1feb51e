"""Repairs polygons, and merges them without slivers."""

import numpy as np
import pyproj
import shapely
from shapely.geometry.base import BaseGeometry

from ecohealth.arrays import Bools
from ecohealth.vector.crs import metres_per_unit

GAP_M = 1.0
"""A crack between polygons that is narrower than this is treated as a drawing error."""

SLIVER_SHARE = 1e-4
"""A hole between merged polygons is filled if it is a smaller share of their area than this."""

_METRES_PER_DEGREE = 111_000
_POLYGON = shapely.GeometryType.POLYGON


def polygons_of(shape: BaseGeometry) -> BaseGeometry:
    """A shape without the lines and points that a repair or a clip leaves beside its polygons."""
    parts = shapely.get_parts(shapely.get_parts(shape))
    parts = parts[shapely.get_type_id(parts) == _POLYGON]
    return parts[0] if len(parts) == 1 else shapely.MultiPolygon(list(parts))


def repair(shapes: np.ndarray) -> tuple[np.ndarray, Bools]:
    """Valid shapes, and which of them were not. Parts that overlap are joined."""
    shapes = shapes.copy()
    mixed = shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION
    for at in np.flatnonzero(mixed & (shapely.get_dimensions(shapes) == 2)):
        shapes[at] = polygons_of(shapes[at])
    invalid = ~shapely.is_valid(shapes)
    shapes[invalid] = shapely.make_valid(shapes[invalid], method="structure", keep_collapsed=False)
    return shapes, invalid


def merge(members: np.ndarray, *, crs: pyproj.CRS, others: shapely.STRtree) -> BaseGeometry:
    """The union of polygons, without the cracks between them.

    A member's own hole stays, and so does one that a polygon among `others` fills.
    """
    members = members[~shapely.is_empty(members)]
    if len(members) < 2:
        return members[0] if len(members) else shapely.Polygon()
    whole = shapely.union_all(members)
    gap = GAP_M / (_METRES_PER_DEGREE if crs.is_geographic else metres_per_unit(crs))
    if not shapely.coverage_is_valid(members, gap_width=gap):
        closed = whole.buffer(gap / 2, join_style="mitre").buffer(-gap / 2, join_style="mitre")
        # If the buffer lost a thin part of the original, add it back.
        whole = closed if whole.difference(closed).area < 1e-9 * whole.area else closed | whole
    holes = _holes(whole)
    holes = holes[shapely.area(holes) < SLIVER_SHARE * whole.area]
    inside = shapely.point_on_surface(holes)
    real = np.union1d(
        others.query(inside, predicate="within")[0],
        shapely.STRtree(_holes(members)).query(inside, predicate="within")[0],
    )
    slivers = np.delete(holes, real)
    return shapely.union_all([whole, *slivers]) if len(slivers) else whole


def _holes(shapes: np.ndarray | BaseGeometry) -> np.ndarray:
    rings, owners = shapely.get_rings(shapely.get_parts(shapes), return_index=True)
    # Each polygon's first ring is its shell.
    return shapely.polygons(rings[1:][owners[1:] == owners[:-1]])
