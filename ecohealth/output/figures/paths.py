"""Turns shapes into matplotlib's paths, and into pixels. Shapes are in points of paper."""

from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.path import Path
from matplotlib.transforms import Transform
from rasterio import features

from ecohealth.arrays import Bools, Ints
from ecohealth.output.figures.frame import Frame, Shapes
from ecohealth.output.figures.style import PIXEL_PT

# Wider than the gaps that simplifying opens between neighbours.
_SEAL_PT = 0.2


def add_paths(ax: Axes, paths: list[Path], paper: Transform, **look: Any) -> None:
    if paths:
        drawn = PathCollection(paths, transform=paper, joinstyle="round", **look)
        drawn.set_snap(False)
        ax.add_collection(drawn, autolim=False)


def simplified(shapes: Shapes) -> Shapes:
    """Remove the detail that is finer than a pixel."""
    simple = shapely.simplify(shapes, PIXEL_PT / 2, preserve_topology=False)
    return np.where(shapely.is_empty(simple), shapes, simple)


def as_path(shape: shapely.Geometry, *, dimension: int) -> Path:
    """The polygons (2) or the lines (1) of a shape."""
    parts, _ = _parts(np.array([shape]), dimension)
    if dimension == 2:  # A hole stays empty only if its ring runs opposite to the outer ring.
        parts = shapely.get_rings(shapely.orient_polygons(parts))
    runs = (shapely.get_coordinates(part) for part in parts)
    return Path.make_compound_path(*(Path(run, closed=dimension == 2) for run in runs))


def outline_of(polygons: Shapes) -> Path:
    """The border of all polygons together."""
    whole = shapely.union_all(shapely.buffer(_parts(polygons, 2)[0], _SEAL_PT, join_style="bevel"))
    return _long_rings(shapely.get_parts(whole), least_pt=4)


def traced_outline(covered: Bools, frame: Frame) -> Path:
    """Find that border from a picture. The time does not grow with the number of polygons."""
    traced = features.shapes(covered.view(np.uint8), mask=covered)
    shapes = shapely.simplify(np.array([shapely.geometry.shape(s) for s, _ in traced], object), 1)
    scale = frame.width / covered.shape[1], -frame.height / covered.shape[0]
    on_paper = shapely.transform(shapes, lambda xy: xy * scale + (0, frame.height))
    return _long_rings(on_paper, least_pt=30)


def rasterised(polygons: Shapes, values: Ints, frame: Frame) -> Ints:
    """The value of the last polygon over each pixel of the frame, or −1."""
    (rows, columns), _ = frame.pixels
    pixels = np.full((rows, columns), -1, np.int32)
    parts, places = _parts(polygons, 2)
    if not len(parts):
        return pixels
    # This gives what `__geo_interface__` would, several times as fast.
    _, xy, (ring_ends, polygon_ends) = shapely.to_ragged_array(parts, include_z=False)
    points = xy * (columns / frame.width, -rows / frame.height) + (0, rows)
    rings = [points[a:b] for a, b in pairwise(ring_ends.tolist())]
    mappings = (
        {"type": "Polygon", "coordinates": [ring.tolist() for ring in rings[a:b]]}
        for a, b in pairwise(polygon_ends.tolist())
    )
    return features.rasterize(zip(mappings, values[places].tolist(), strict=True), out=pixels)


def _long_rings(polygons: Shapes, *, least_pt: float) -> Path:
    """Leave out very small parts and holes, because an outline would hide them."""
    rings = shapely.get_rings(polygons)
    runs = map(shapely.get_coordinates, rings[shapely.length(rings) > least_pt])
    return Path.make_compound_path(*(Path(run, closed=True) for run in runs))


def _parts(shapes: Shapes, dimension: int) -> tuple[Shapes, Ints]:
    """The single polygons or lines in some shapes, and the index of each one's shape."""
    members, places = shapely.get_parts(shapes, return_index=True)
    parts, member = shapely.get_parts(members, return_index=True)
    wanted = (shapely.get_dimensions(parts) == dimension) & ~shapely.is_empty(parts)
    return parts[wanted], places[member][wanted]
