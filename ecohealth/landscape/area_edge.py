"""Metrics of area, edge and subdivision (McGarigal and Marks 1995; Jaeger 2000).

In the examples, `on(formula, rows...)` takes a metric of a raster of 100 m cells, so of 1 ha.
"""

from ecohealth.arrays import Floats
from ecohealth.landscape.levels import Classes, Landscapes, Level
from ecohealth.landscape.registry import (
    BOTH,
    CLASS,
    HECTARE_M2,
    HECTARES,
    LANDSCAPE,
    METRES,
    METRES_PER_HA,
    PER_100_HA,
    PERCENT,
    metric,
)
from ecohealth.scan.sums import least_perimeter
from ecohealth.vocabulary.text import Text


@metric("CA", CLASS, Text("Class area", "斑块类型面积"), HECTARES)
@metric("TA", LANDSCAPE, Text("Total area", "景观总面积"), HECTARES)
def area_ha(level: Level) -> Floats:
    """
    >>> on(area_ha, "AAB", "A.B")
    {'A': 3.0, 'B': 2.0, 'landscape': 5.0}
    """
    return level["area"] / HECTARE_M2


@metric("PLAND", CLASS, Text("Percentage of landscape", "斑块类型面积比例"), PERCENT)
def percentage_of_landscape(classes: Classes) -> Floats:
    """
    >>> on(percentage_of_landscape, "AAB", "A.B")
    {'A': 60.0, 'B': 40.0}
    """
    return 100 * classes.share


@metric("NP", BOTH, Text("Number of patches", "斑块数"))
def number_of_patches(level: Level) -> Floats:
    """
    >>> on(number_of_patches, "ABAB", "ABBA")
    {'A': 2.0, 'B': 1.0, 'landscape': 3.0}
    """
    return level["patches"]


@metric("PD", BOTH, Text("Patch density", "斑块密度"), PER_100_HA)
def patch_density(level: Level) -> Floats:
    """
    >>> on(patch_density, "ABAA")
    {'A': 50.0, 'B': 25.0, 'landscape': 75.0}
    """
    return level["patches"] / level.whole("area") * 100 * HECTARE_M2


@metric("LPI", BOTH, Text("Largest patch index", "最大斑块指数"), PERCENT)
def largest_patch_index(level: Level) -> Floats:
    """
    >>> on(largest_patch_index, "ABAA")
    {'A': 50.0, 'B': 25.0, 'landscape': 50.0}
    """
    return 100 * level["largest"] / level.whole("area")


@metric("TE", BOTH, Text("Total edge", "边缘总长度"), METRES)
def total_edge(level: Level) -> Floats:
    """Between classes only: a side that faces no data or the outside is no edge.

    >>> on(total_edge, "ABC.A")
    {'A': 100.0, 'B': 200.0, 'C': 100.0, 'landscape': 200.0}
    """
    return level.edge("length")


@metric("ED", BOTH, Text("Edge density", "边缘密度"), METRES_PER_HA)
def edge_density(level: Level) -> Floats:
    """
    >>> on(edge_density, "AABB")
    {'A': 25.0, 'B': 25.0, 'landscape': 25.0}
    """
    return level.edge("length") / level.whole("area") * HECTARE_M2


@metric("LSI", CLASS, Text("Landscape shape index", "景观形状指数"))
def class_shape_index(classes: Classes) -> Floats:
    """
    >>> on(class_shape_index, "AAAA", "BB..", "BB..")
    {'A': 1.25, 'B': 1.0}
    """
    return classes["sides"] / least_perimeter(classes["cells"])


@metric("LSI", LANDSCAPE)
def landscape_shape_index(units: Landscapes) -> Floats:
    """
    >>> on(landscape_shape_index, "AA", "BB")
    {'landscape': 1.25}
    """
    return (units.edge("sides") + units.outer_sides) / least_perimeter(units["cells"])


@metric("DIVISION", BOTH, Text("Landscape division index", "景观分割指数"))
def division(level: Level) -> Floats:
    """
    >>> on(division, "AABB")
    {'A': 0.75, 'B': 0.75, 'landscape': 0.5}
    """
    return 1 - level["area_squared"] / level.whole("area") ** 2


@metric("MESH", BOTH, Text("Effective mesh size", "有效网格面积"), HECTARES)
def effective_mesh_size(level: Level) -> Floats:
    """
    >>> on(effective_mesh_size, "AABB")
    {'A': 1.0, 'B': 1.0, 'landscape': 2.0}
    """
    return level["area_squared"] / level.whole("area") / HECTARE_M2


@metric("SPLIT", BOTH, Text("Splitting index", "分离度指数"))
def splitting_index(level: Level) -> Floats:
    """
    >>> on(splitting_index, "AABB")
    {'A': 4.0, 'B': 4.0, 'landscape': 2.0}
    """
    return level.whole("area") ** 2 / level["area_squared"]
