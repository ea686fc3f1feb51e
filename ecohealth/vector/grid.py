"""Makes a grid of square cells over a boundary."""

from dataclasses import dataclass

import numpy as np
import pyproj
import shapely
from geopandas import GeoDataFrame, GeoSeries
from shapely.geometry.base import BaseGeometry

from ecohealth.arrays import Ints
from ecohealth.errors import InputError
from ecohealth.limits import UNITS
from ecohealth.vector.crs import metres_per_unit
from ecohealth.vector.shapes import polygons_of, repair

TOUCH_SHARE = 1e-9
"""A cell with less of its area inside than this only touches the boundary, up to rounding."""

_QUARTERS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])


@dataclass(frozen=True)
class _Lattice:
    origin: tuple[float, float]
    side: float

    def squares(self, corners: Ints, span: int = 1) -> np.ndarray:
        """Neighbours get the very same coordinates, since each edge comes from its own index."""
        low, high = self.origin + corners * self.side, self.origin + (corners + span) * self.side
        return shapely.box(low[:, 0], low[:, 1], high[:, 0], high[:, 1])


def make_grid(
    boundary: GeoSeries, size_m: float, *, crs: pyproj.CRS, origin: tuple[float, float] = (0, 0)
) -> tuple[GeoDataFrame, GeoSeries]:
    """The cells that overlap the boundary, on the lattice through `origin` in a projected CRS.

    The frame has `id`, `name` and whole squares, from north to south and west to east. The series
    has the same cells, clipped to the boundary. An id counts cells from the origin, as in
    `E12N340`. It does not depend on the boundary.

    >>> square = GeoSeries([shapely.box(0, 0, 150, 100)], crs=32648)
    >>> cells, outlines = make_grid(square, 100, crs=square.crs)
    >>> cells["id"].tolist(), outlines.area.tolist()
    (['E0N0', 'E1N0'], [10000.0, 5000.0])
    """
    if crs.is_geographic:
        raise InputError(f'A grid needs a projected CRS, and "{crs.name}" is in degrees.')
    if not 0 < size_m < 1e8:
        raise InputError(f"The grid's cell size is {size_m} m. Give a positive size, such as 5000.")
    lattice = _Lattice(origin, size_m / metres_per_unit(crs))
    region = _region(boundary, crs)
    what = f"A grid of {size_m:g} m"
    UNITS.enforce(region.area / lattice.side / lattice.side, what)
    inner, border, pieces = _cover(region, lattice, what)

    corners = np.concatenate([inner, border])
    if not len(corners):
        raise InputError(f"{what} is too coarse for the boundary. Give a smaller cell size.")
    squares = lattice.squares(corners)
    outlines = np.concatenate([squares[: len(inner)], pieces])
    order = np.lexsort((corners[:, 0], -corners[:, 1]))
    ids = [
        f"{'W' if x < 0 else 'E'}{abs(x)}{'S' if y < 0 else 'N'}{abs(y)}"
        for x, y in corners[order].tolist()
    ]
    cells = GeoDataFrame({"id": ids, "name": ids}, geometry=squares[order], crs=crs)
    return cells, GeoSeries(outlines[order], crs=crs)


def _region(boundary: GeoSeries, crs: pyproj.CRS) -> BaseGeometry:
    shapes = boundary.to_numpy()
    shapes = repair(shapes[~shapely.is_missing(shapes)])[0]
    region = polygons_of(shapely.union_all(shapes))
    if region.is_empty:
        raise InputError("A grid needs a boundary with an area. Give a layer of polygons.")
    if boundary.crs is None or boundary.crs == crs:
        return region
    # A long straight edge, such as a raster's footprint has, is a curve on another map.
    dense = GeoSeries([region.segmentize(region.envelope.length / 2000)], crs=boundary.crs)
    moved = dense.to_crs(crs).to_numpy()
    if not np.isfinite(shapely.get_coordinates(moved)).all():
        raise InputError(f'The boundary lies outside the area of "{crs.name}". Check its CRS.')
    return repair(moved)[0][0]


def _cover(region: BaseGeometry, lattice: _Lattice, what: str) -> tuple[Ints, Ints, np.ndarray]:
    """The cells inside, the cells that cross the border, and the region's part in each of those.

    Blocks that cross the border are split in four until they are cells. Each is clipped from its
    parent's part, so the time depends on the border's length, not on the area of its bounding box.
    """
    low, high = (np.reshape(region.bounds, (2, 2)) - lattice.origin) / lattice.side
    corners = np.floor(low).astype(np.int64)[None]
    span = 2 ** int((high - corners).max() + 1).bit_length()
    pieces = np.array([region], dtype=object)
    shapely.prepare(region)
    inner, count = [], 0
    while span > 1:
        span //= 2
        corners = (corners[:, None] + span * _QUARTERS).reshape(-1, 2)
        blocks, pieces = lattice.squares(corners, span), pieces.repeat(4)
        full = shapely.contains_properly(region, blocks)
        crossing = ~full & shapely.intersects(region, blocks)
        pieces[crossing] = _clipped(pieces[crossing], blocks[crossing])
        cells_inside = np.zeros(len(blocks))
        cells_inside[crossing] = shapely.area(pieces[crossing]) / lattice.side**2
        full |= cells_inside > span**2 - TOUCH_SHARE
        crossing &= ~full & (cells_inside > TOUCH_SHARE)
        count += int(full.sum()) * span**2
        UNITS.enforce(count + crossing.sum(), what)
        if full.any():
            offsets = np.indices((span, span)).reshape(2, -1).T
            inner.append((corners[full, None] + offsets).reshape(-1, 2))
        corners, pieces = corners[crossing], pieces[crossing]
    return np.concatenate([corners[:0], *inner]), corners, pieces


def _clipped(shapes: np.ndarray, squares: np.ndarray) -> np.ndarray:
    pieces = shapely.intersection(shapes, squares)
    mixed = shapely.get_type_id(pieces) == shapely.GeometryType.GEOMETRYCOLLECTION
    for at in np.flatnonzero(mixed):
        pieces[at] = polygons_of(pieces[at])
    return pieces
