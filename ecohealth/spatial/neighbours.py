"""Which units are neighbours: by a shared border, or by distance on the ground.

libpysal finds the units that touch. Its other builders do not suit us, as the tests named
`test_libpysal_...` in `tests/spatial/test_neighbours.py` show: its rook rule misses borders with a
small gap, its nearest neighbours drop ties, and it takes no points on the globe. Its distance band
is also slow (`benchmarks/spatial.py`). So distances come from scipy's KDTree.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, get_args

import numpy as np
import pandas as pd
import pyproj
import shapely
from geopandas import GeoSeries
from scipy import sparse

from ecohealth.arrays import Bools, Floats, Ints
from ecohealth.errors import InputError, suggestion
from ecohealth.limits import LINKS
from ecohealth.vocabulary.terms import Rule
from ecohealth.vocabulary.text import Text

if TYPE_CHECKING:
    from scipy.spatial import KDTree

Pairs = tuple[Ints, Ints]

EARTH_RADIUS_M = 6_371_000
# Shapes are buffered by this much, so that small gaps between them do not matter.
BUFFER_M = 1.0
SHORTEST_BORDER_IN_BUFFERS = 6
# Two lines that are closer than this share of the buffer differ only by rounding.
SAME_LINE = 1e-4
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
    """The rule that was used. For scattered plots it is `nearest`."""
    notices: tuple[Text, ...] = ()


def find_neighbours(
    shapes: GeoSeries, *, rule: Rule = "queen", k: int = 4, distance_m: float | None = None
) -> Neighbours:
    """Find each unit's neighbours. A unit without a shape has none. No CRS means metres.

    `queen` links units that touch, and `rook` links units that share a length of border. If most
    units touch no other, both use `nearest` instead. `nearest` links each centroid to the k nearest
    ones, and to any that tie with the last of those. `distance` links those within `distance_m`.

    >>> row = GeoSeries([shapely.box(x, 0, x + 100, 100) for x in (0, 100, 200)])
    >>> find_neighbours(row).links.toarray().tolist()
    [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    """
    _check_options(rule, k, distance_m)
    size, crs = len(shapes), shapes.crs
    present = np.flatnonzero(shapely.get_num_coordinates(shapes.to_numpy()))
    geometries = shapes.to_numpy()[present]
    notices: tuple[Text, ...] = ()
    if len(present) < 2:
        heads = tails = np.empty(0, int)
    elif rule in ("nearest", "distance"):
        heads, tails = _near(_centres_m(geometries, crs), k, distance_m)
    else:
        heads, tails = _touching(geometries, crs, rook=rule == "rook")
        if 2 * np.count_nonzero(np.bincount(heads)) < len(present):
            heads, tails = _near(_centres_m(geometries, crs), k, None)
            rule, notices = "nearest", (SCATTERED.format(k=min(k, len(present) - 1)),)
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
        _checked_tree(_centres_m(geometries, shapes.crs), k, distance_m)
        return
    # Copies of one shape all touch each other, and scattered units take their k nearest.
    copies = pd.DataFrame(shapely.bounds(geometries)).value_counts().to_numpy()
    count = len(geometries)
    LINKS.enforce(np.sum(copies * (copies - 1)), f'The rule "{rule}" among {count:,} units')
    LINKS.enforce(count * min(k, count - 1), f"k = {k} among {count:,} units")


def _check_options(rule: Rule, k: int, distance_m: float | None) -> None:
    if rule not in get_args(Rule):
        raise InputError(f'There is no neighbour rule "{rule}". {suggestion(rule, get_args(Rule))}')
    if k < 1:
        raise InputError(f"k, the number of nearest neighbours, is {k}. Give 1 or more.")
    if rule == "distance" and not (distance_m and distance_m > 0):
        raise InputError('The neighbour rule "distance" needs distance_m. Give a value above 0.')
    if rule != "distance" and distance_m is not None:
        raise InputError(
            f'distance_m has no effect under the neighbour rule "{rule}". '
            'Choose the rule "distance", or leave distance_m out.'
        )


def _touching(geometries: np.ndarray, crs: pyproj.CRS | None, *, rook: bool) -> Pairs:
    """The pairs that touch, in the shapes' own CRS. Reprojecting could open gaps on long sides."""
    from libpysal.graph import Graph

    geometries = geometries.copy()
    broken = ~shapely.is_valid(geometries)
    geometries[broken] = shapely.make_valid(geometries[broken])
    areas = shapely.area(geometries)
    if not areas.any():
        return np.empty(0, int), np.empty(0, int)
    # Small plots get a smaller buffer, or it would reach across one plot to the next.
    buffer = min(BUFFER_M / _metres_per_unit(crs), np.sqrt(np.median(areas[areas > 0])) / 100)
    pairs = Graph.build_fuzzy_contiguity(GeoSeries(_buffered(geometries, buffer))).adjacency.index
    heads, tails = (pairs.get_level_values(level).to_numpy() for level in (0, 1))
    heads, tails = heads[heads < tails], tails[heads < tails]
    if rook:
        shared = _share_a_border(geometries, heads, tails, buffer)
        heads, tails = heads[shared], tails[shared]
    return np.concatenate([heads, tails]), np.concatenate([tails, heads])


def _buffered(shapes: np.ndarray, distance: float) -> np.ndarray:
    return shapely.buffer(shapes, distance, join_style="mitre", mitre_limit=2)


def _share_a_border(shapes: np.ndarray, heads: Ints, tails: Ints, buffer: float) -> Bools:
    """For each pair that touches, whether it shares a length of border and not only a corner."""
    least, bounds = SHORTEST_BORDER_IN_BUFFERS * buffer, shapely.bounds(shapes)
    first, second = bounds[heads], bounds[tails]
    # Bounding boxes are enough to decide most corners, and all pairs of grid cells.
    sides = np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])
    shared = sides.sum(axis=1) > least
    is_box = shapely.area(shapes) >= (1 - 1e-12) * np.prod(bounds[:, 2:] - bounds[:, :2], axis=1)
    unsure = np.flatnonzero(shared & ~(is_box[heads] & is_box[tails]))
    if not len(unsure):
        return shared
    tight = _buffered(shapes, SAME_LINE * buffer)
    overlaps = shapely.intersection(tight[heads[unsure]], tight[tails[unsure]])
    # A pair without a common line may still share a border that has a small gap.
    unsure = unsure[shapely.length(overlaps) / 2 <= least]
    near, wide = (
        _length_beside(shapes, tight, heads[unsure], tails[unsure], distance)
        for distance in (2 * buffer, 4 * buffer)
    )
    # Twice the distance gives twice the length at a sharp corner, but the same length at a gap.
    shared[unsure] = 2 * near - wide > least
    return shared


def _length_beside(
    shapes: np.ndarray, tight: np.ndarray, heads: Ints, tails: Ints, distance: float
) -> Floats:
    """The length of each head's outline that is near the tail and does not border a third unit."""
    distinct, place = np.unique(tails, return_inverse=True)
    lines = shapely.intersection(
        shapely.boundary(shapes[heads]), _buffered(shapes[distinct], distance)[place]
    )
    pair, other = shapely.STRtree(tight).query(lines)
    third = (other != heads[pair]) & (other != tails[pair])
    pair, other = pair[third], other[third]
    taken = shapely.length(shapely.intersection(lines[pair], tight[other]))
    return np.maximum(shapely.length(lines) - np.bincount(pair, taken, len(heads)), 0)


def _metres_per_unit(crs: pyproj.CRS | None) -> float:
    if crs is None:
        return 1.0
    factor = crs.axis_info[0].unit_conversion_factor
    return factor * EARTH_RADIUS_M if crs.is_geographic else factor


def _centres_m(geometries: np.ndarray, crs: pyproj.CRS | None) -> Floats:
    """The centroids: on the map if its scale is true within 1%, and otherwise on the globe."""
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


def _near(centres: Floats, k: int, distance_m: float | None) -> Pairs:
    """Link each unit to those within `distance_m` or, if that is None, to the k nearest."""
    tree, units = _checked_tree(centres, k, distance_m), np.arange(len(centres))
    if distance_m:
        pairs = tree.query_pairs(distance_m + SAME_DISTANCE_M, output_type="ndarray")
        return pairs.ravel(), pairs[:, ::-1].ravel()
    radii = _radii_m(tree, centres, k)
    counts = tree.query_ball_point(centres, radii, return_length=True)
    heads = np.repeat(units, counts)
    # The tree returns Python lists, which take much memory, so we ask in batches.
    batches = np.array_split(units, 1 + counts.sum() // 1_000_000)
    tails = np.concatenate(
        [np.concatenate(tree.query_ball_point(centres[rows], radii[rows])) for rows in batches]
    )
    return heads[heads != tails], tails[heads != tails]


def _radii_m(tree: "KDTree", centres: Floats, k: int) -> Floats:
    """The distance to the k-th nearest unit. All units within it count, so ties are kept."""
    distances, _ = tree.query(centres, k=[min(k, tree.n - 1) + 1])
    return np.ravel(distances) + SAME_DISTANCE_M


def _checked_tree(centres: Floats, k: int, distance_m: float | None) -> "KDTree":
    """Build the tree, and refuse too many links. Counting them all can be very slow."""
    from scipy.spatial import KDTree

    count = len(centres)
    rule = f"distance_m = {distance_m:g}" if distance_m else f"k = {k}"
    source = f"{rule} among {count:,} units"
    if not distance_m:
        LINKS.enforce(count * min(k, count - 1), source)
    tree = KDTree(centres)
    if count * (count - 1) > LINKS.most:
        sample = np.random.default_rng(0).choice(centres, min(count, SAMPLED_UNITS), replace=False)
        radii = distance_m + SAME_DISTANCE_M if distance_m else _radii_m(tree, sample, k)
        found = tree.query_ball_point(sample, radii, return_length=True)
        LINKS.enforce(count * (found.mean() - 1), source)
    return tree
