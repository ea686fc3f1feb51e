"""The units' outlines as whole steps on the page's own grid."""

import numpy as np
import pyproj
import shapely
from geopandas import GeoSeries

from ecohealth.arrays import Floats
from ecohealth.output.report.packing import Packed, pack_numbers
from ecohealth.vector.crs import map_crs, metres_per_unit

STEPS = 2**18
"""Along the longer side of the map."""
_TOLERANCE_STEPS = 24
_MOST_LABELLED = 400


def pack_shapes(shapes: GeoSeries) -> Packed:
    """A ring is a run of vertices, each given from the one before. A point is a ring of one."""
    shapes = _projected(shapes)
    west, south, east, north = shapes.total_bounds
    step = (max(east - west, north - south) or 1) / STEPS
    outlines = shapes.to_numpy().copy()
    detailed = shapely.get_num_coordinates(outlines) > 20
    outlines[detailed] = shapely.simplify(outlines[detailed], _TOLERANCE_STEPS * step)

    def on_grid(places: Floats) -> Floats:
        return np.rint((places - [west, north]) / [step, -step])

    rings, owners = _rings(outlines)
    vertices = on_grid(shapely.get_coordinates(rings))
    moves = np.diff(vertices, axis=0, prepend=[[0, 0]])
    anchors = on_grid(_anchors(outlines)) if len(outlines) <= _MOST_LABELLED else np.empty((0, 2))
    placed = shapes.crs is not None and shapes.crs.is_projected
    return {
        "width": float((east - west) / step),
        "height": float((north - south) / step),
        "stepMetres": step * metres_per_unit(shapes.crs) if placed else None,
        "north": _north(shapes.crs, (west + east) / 2, (south + north) / 2) if placed else None,
        "rings": pack_numbers(np.bincount(owners, minlength=len(outlines)).astype(float)),
        "vertices": pack_numbers(shapely.get_num_coordinates(rings).astype(float)),
        "x": pack_numbers(moves[:, 0]),
        "y": pack_numbers(moves[:, 1]),
        "anchors": pack_numbers(anchors.ravel()),
    }


def _projected(shapes: GeoSeries) -> GeoSeries:
    """In the projection of the printed maps."""
    crs = map_crs(shapes[shapely.get_num_coordinates(shapes.to_numpy()) > 0])
    return shapes if crs is shapes.crs else shapes.to_crs(crs)


def _rings(outlines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every ring with the number of its unit. Only a unit without an area keeps its points."""
    parts, owners = shapely.get_parts(outlines, return_index=True)
    parts, wholes = shapely.get_parts(parts, return_index=True)  # A collection can nest.
    owners = owners[wholes]
    rings, of_part = shapely.get_rings(parts, return_index=True)
    points = (shapely.get_dimensions(outlines)[owners] == 0) & ~shapely.is_empty(parts)
    owners = np.concatenate([owners[of_part], owners[points]])
    order = owners.argsort(kind="stable")
    return np.concatenate([rings, parts[points]])[order], owners[order]


def _anchors(outlines: np.ndarray) -> Floats:
    """Where each label goes: the centroid, unless it lies outside or near an edge."""
    centres, inside = shapely.centroid(outlines), shapely.point_on_surface(outlines)
    edges = shapely.boundary(outlines)
    room = shapely.distance(centres, edges) * shapely.intersects(centres, outlines)
    return shapely.bounds(np.where(room > shapely.distance(inside, edges), centres, inside))[:, :2]


def _north(crs: pyproj.CRS, x: float, y: float) -> float:
    """The direction of true north at a place, in degrees clockwise from the top of the page."""
    to_map = pyproj.Transformer.from_crs(4326, crs, always_xy=True)
    lon, lat = to_map.transform(x, y, direction="INVERSE")
    x_south, y_south = to_map.transform(lon, lat - 0.001)
    return float(np.nan_to_num(np.degrees(np.arctan2(x - x_south, y - y_south))))
