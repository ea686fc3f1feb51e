"""Which units are neighbours: by a shared border, or by distance on the ground."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd
import pyproj
import shapely
from geopandas import GeoSeries
from scipy import sparse

from ecohealth.arrays import Floats, Ints
from ecohealth.errors import InputError, suggestion
from ecohealth.limits import LINKS
from ecohealth.spatial.borders import grown, share_a_border
from ecohealth.vocabulary.text import Text

Rule = Literal["queen", "rook", "nearest", "distance"]
Pairs = tuple[Ints, Ints]

EARTH_RADIUS_M = 6_371_000
BUFFER_M = 1.0
SAMPLED_UNITS = 1000
# Distances that differ by less than this are equal.
SAME_DISTANCE_M = 1e-6

SCATTERED = Text(
    "Most units share no border, so each takes its {k} nearest units as neighbours.",
    "多数单元没有公共边界，因此取距离最近的 {k} 个单元作为邻居。",
)


@dataclass(frozen=True)
class Neighbours:
    links: sparse.csr_array
    """Row i holds a 1 for each neighbour of unit i, in the order of the shapes."""
    rule: Rule
    """The rule that was used, which for scattered plots is `nearest`."""
    notices: tuple[Text, ...] = ()


def find_neighbours(
    shapes: GeoSeries, *, rule: Rule = "queen", k: int = 4, distance_m: float | None = None
) -> Neighbours:
    """Link the units. One without a shape has no neighbours; shapes without a CRS are in metres.

    `queen` links units that touch, and `rook` those that share a stretch of border; both give
    way to `nearest` for points and scattered plots. `nearest` links each centroid to the k
    nearest, and to any as near as the last of those. `distance` links those within `distance_m`.

    >>> row = GeoSeries([shapely.box(x, 0, x + 100, 100) for x in (0, 100, 200)])
    >>> find_neighbours(row).links.toarray().tolist()
    [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    """
    _check(rule, k, distance_m)
    size = len(shapes)
    present = np.flatnonzero(shapely.get_num_coordinates(shapes.to_numpy()))
    shapes = shapes.iloc[present].reset_index(drop=True)
    notices: tuple[Text, ...] = ()
    if len(shapes) < 2:
        heads = tails = np.empty(0, int)
    elif rule in ("nearest", "distance"):
        heads, tails = _near(_centres_m(shapes.to_numpy(), shapes.crs), k, distance_m)
    else:
        heads, tails = _touching(shapes, rook=rule == "rook")
        if 2 * np.count_nonzero(np.bincount(heads)) < len(shapes):
            heads, tails = _near(_centres_m(shapes.to_numpy(), shapes.crs), k, None)
            rule, notices = "nearest", (SCATTERED.format(k=min(k, len(shapes) - 1)),)
    ones = np.ones(len(heads), np.int32)
    links = sparse.csr_array((ones, (present[heads], present[tails])), shape=(size, size))
    return Neighbours(links, rule, notices)


def check_links(shapes: GeoSeries | None, rule: Rule, k: int, distance_m: float | None) -> None:
    """Raise InputError if the rule would give too many links. It does not build the links."""
    if shapes is None or len(shapes) * (len(shapes) - 1) <= LINKS.most:
        return
    geometries = shapes.to_numpy()
    geometries = geometries[shapely.get_num_coordinates(geometries) > 0]
    if rule in ("nearest", "distance"):
        _enforce_limit(_centres_m(geometries, shapes.crs), k, distance_m)
        return
    # Copies of one shape all touch each other, and scattered units take their k nearest.
    copies = pd.DataFrame(shapely.bounds(geometries)).value_counts().to_numpy()
    count = len(geometries)
    LINKS.enforce(np.sum(copies * (copies - 1)), f'The rule "{rule}" among {count:,} units')
    LINKS.enforce(count * min(k, count - 1), f"k = {k} among {count:,} units")


def _check(rule: Rule, k: int, distance_m: float | None) -> None:
    if rule not in get_args(Rule):
        raise InputError(f'"{rule}" is no rule for neighbours. {suggestion(rule, get_args(Rule))}')
    if k < 1:
        raise InputError(f"k, the number of nearest neighbours, is {k}. Give 1 or more.")
    if rule == "distance" and not (distance_m and distance_m > 0):
        raise InputError('The neighbour rule "distance" needs distance_m. Give it, above 0.')
    if rule != "distance" and distance_m is not None:
        raise InputError(
            f'distance_m has no effect under the neighbour rule "{rule}". '
            'Choose the rule "distance", or leave distance_m out.'
        )


def _touching(shapes: GeoSeries, *, rook: bool) -> Pairs:
    """Works in the shapes' own CRS: in any other, a long side bends away from a vertex on it."""
    from libpysal.graph import Graph

    geometries = shapes.to_numpy().copy()
    broken = ~shapely.is_valid(geometries)
    geometries[broken] = shapely.make_valid(geometries[broken])
    areas = shapely.area(geometries)
    if not areas.any():
        return np.empty(0, int), np.empty(0, int)
    # A metre would reach across a small plot to the one beyond it.
    buffer = min(
        BUFFER_M / _metres_per_unit(shapes.crs), np.sqrt(np.median(areas[areas > 0])) / 100
    )
    pairs = Graph.build_fuzzy_contiguity(GeoSeries(grown(geometries, buffer))).adjacency.index
    heads, tails = (pairs.get_level_values(level).to_numpy() for level in (0, 1))
    heads, tails = heads[heads < tails], tails[heads < tails]
    if rook:
        shared = share_a_border(geometries, heads, tails, buffer=buffer)
        heads, tails = heads[shared], tails[shared]
    return np.concatenate([heads, tails]), np.concatenate([tails, heads])


def _metres_per_unit(crs: pyproj.CRS | None) -> float:
    if crs is None:
        return 1.0
    factor = crs.axis_info[0].unit_conversion_factor
    return factor * EARTH_RADIUS_M if crs.is_geographic else factor


def _centres_m(geometries: np.ndarray, crs: pyproj.CRS | None) -> Floats:
    """Centroids on the map if it is true to scale within 1%, and otherwise on the globe."""
    centres = shapely.get_coordinates(shapely.centroid(geometries))
    if crs is None or crs.geodetic_crs is None:
        return centres * _metres_per_unit(crs)
    lon, lat = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(*centres.T)
    if not (np.abs(lat) <= 90).all():
        x, y = centres[~(np.abs(lat) <= 90)][0]
        raise InputError(
            f"A unit at x = {x:g}, y = {y:g} lies outside {crs.name}. "
            "Check the CRS, and that x and y are not swapped."
        )
    if crs.is_projected:
        scale = pyproj.Proj(crs).get_factors(lon, lat)
        if np.allclose([scale.tissot_semimajor, scale.tissot_semiminor], 1, atol=0.01):
            return centres * _metres_per_unit(crs)
    to_globe = pyproj.Transformer.from_crs(4979, 4978, always_xy=True)
    return np.column_stack(to_globe.transform(lon, lat, np.zeros(len(centres))))


def _reach_m(centres: Floats, rows: Ints, k: int, distance_m: float | None) -> Floats:
    """Units that tie for the last place all count, so that the order of rows decides nothing."""
    from scipy.spatial import KDTree

    if distance_m:
        return np.full(len(rows), distance_m + SAME_DISTANCE_M)
    last = min(k, len(centres) - 1) + 1
    return KDTree(centres).query(centres[rows], k=[last])[0][:, 0] + SAME_DISTANCE_M


def _enforce_limit(centres: Floats, k: int, distance_m: float | None) -> None:
    """From a sample of the units, since to count too many links would itself take very long."""
    from scipy.spatial import KDTree

    count = len(centres)
    if count * (count - 1) <= LINKS.most:
        return
    rule = f"distance_m = {distance_m:g}" if distance_m else f"k = {k}"
    source = f"{rule} among {count:,} units"
    if not distance_m:
        LINKS.enforce(count * min(k, count - 1), source)
    rows = np.random.default_rng(0).choice(count, min(count, SAMPLED_UNITS), replace=False)
    reach = _reach_m(centres, rows, k, distance_m)
    found = KDTree(centres).query_ball_point(centres[rows], reach, return_length=True)
    LINKS.enforce(count * (found.mean() - 1), source)


def _near(centres: Floats, k: int, distance_m: float | None) -> Pairs:
    """Those within `distance_m` or, without it, the k nearest."""
    from scipy.spatial import KDTree

    _enforce_limit(centres, k, distance_m)
    tree, units = KDTree(centres), np.arange(len(centres))
    reach = _reach_m(centres, units, k, distance_m)
    counts = tree.query_ball_point(centres, reach, return_length=True)
    heads = np.repeat(units, counts)
    # In batches, as the tree answers in Python lists, which take many times the memory.
    batches = np.array_split(units, 1 + counts.sum() // 1_000_000)
    tails = np.concatenate(
        [np.concatenate(tree.query_ball_point(centres[rows], reach[rows])) for rows in batches]
    )
    return heads[heads != tails], tails[heads != tails]
