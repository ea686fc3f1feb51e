"""Metrics of area, edge and subdivision."""

from ecohealth.arrays import Floats
from ecohealth.landscape.levels import HECTARE_M2, Classes, Landscapes, Level
from ecohealth.landscape.registry import HECTARES, METRES_PER_HA, PER_100_HA, PERCENT, metric
from ecohealth.scan.sums import least_perimeter
from ecohealth.vocabulary.text import Text


@metric("CA", Classes, Text("Class area", "斑块类型面积"), HECTARES, absent=0)
@metric("TA", Landscapes, Text("Total area", "景观总面积"), HECTARES)
def area_ha(level: Level) -> Floats:
    """The area of a class (CA), or of the whole unit (TA).

        CA = Aᵢ / 10,000
        TA = A / 10,000

    Aᵢ is the area of class i, and A is the unit's area, both in m². Cells with no data are left
    out.

    Range: above 0.

    Source: FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: each cell is 1 ha, and one cell has no data.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 1, 2], [1, 0, 2]])
    >>> ecohealth.metrics(land, cell_size_m=100, nodata=0, metrics=["TA", "CA"])
        id  class metric  value
    0  all   <NA>     TA    5.0
    1  all      1     CA    3.0
    2  all      2     CA    2.0
    """
    return level["area"] / HECTARE_M2


@metric("PLAND", Classes, Text("Percentage of landscape", "斑块类型面积比例"), PERCENT, absent=0)
def percentage_of_landscape(classes: Classes) -> Floats:
    """The percentage of the unit's area that a class covers.

        PLAND = 100 × Aᵢ / A

    Aᵢ is the area of class i, and A is the unit's area.

    Range: above 0, up to 100.

    Source: FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: class 1 has three of the five cells that have data.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 1, 2], [1, 0, 2]])
    >>> ecohealth.metrics(land, cell_size_m=100, nodata=0, metrics=["PLAND"])
        id  class metric  value
    0  all      1  PLAND   60.0
    1  all      2  PLAND   40.0
    """
    return 100 * classes.share


@metric("NP", Level, Text("Number of patches", "斑块数"), absent=0)
def number_of_patches(level: Level) -> Floats:
    """The number of patches. A patch is a connected group of cells of one class.

        NP = n

    n is the number of patches of the class or, at the landscape level, of all classes. By default,
    cells that touch at a corner are connected.

    Range: 1 or more.

    Source: FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: class 2 divides class 1 into two patches.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 2, 1, 1]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["NP"])
        id  class metric  value
    0  all   <NA>     NP    3.0
    1  all      1     NP    2.0
    2  all      2     NP    1.0
    """
    return level["patches"]


@metric("PD", Level, Text("Patch density", "斑块密度"), PER_100_HA, absent=0)
def patch_density(level: Level) -> Floats:
    """The number of patches per 100 ha of the unit.

        PD = n / A × 1,000,000

    n is the number of patches, and A is the unit's area in m². The patches are those of the class
    or, at the landscape level, all patches in the unit.

    Range: above 0.

    Source: FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: three patches in 4 ha are 75 per 100 ha.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 2, 1, 1]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["PD"])
        id  class metric  value
    0  all   <NA>     PD   75.0
    1  all      1     PD   50.0
    2  all      2     PD   25.0
    """
    return level["patches"] / level.whole("area") * 100 * HECTARE_M2


@metric("LPI", Level, Text("Largest patch index", "最大斑块指数"), PERCENT, absent=0)
def largest_patch_index(level: Level) -> Floats:
    """The percentage of the unit's area that the largest patch covers.

        LPI = 100 × max(a) / A

    a is a patch's area, and A is the unit's area. The patches are those of the class or, at the
    landscape level, all patches in the unit.

    Range: above 0, up to 100.

    Source: FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: the largest patch has two of the four cells.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 2, 1, 1]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["LPI"])
        id  class metric  value
    0  all   <NA>    LPI   50.0
    1  all      1    LPI   50.0
    2  all      2    LPI   25.0
    """
    return 100 * level["largest"] / level.whole("area")


@metric("TE", Level, Text("Total edge", "边缘总长度"), Text("m", "米"), absent=0)
def total_edge(level: Level) -> Floats:
    """The length of the edges between different classes.

        TE = Σₖ eᵢₖ            for class i
        TE = Σᵢ Σₖ eᵢₖ / 2     for the landscape

    eᵢₖ is the length in metres of the edge between classes i and k. A cell side that faces no data
    or the outside of the unit is not an edge.

    Range: 0 or more.

    Source: FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: there are two edges of 100 m, and class 2 has both.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 2, 3, 0, 1]])
    >>> ecohealth.metrics(land, cell_size_m=100, nodata=0, metrics=["TE"])
        id  class metric  value
    0  all   <NA>     TE  200.0
    1  all      1     TE  100.0
    2  all      2     TE  200.0
    3  all      3     TE  100.0
    """
    return level.edge("length")


@metric("ED", Level, Text("Edge density", "边缘密度"), METRES_PER_HA, absent=0)
def edge_density(level: Level) -> Floats:
    """The length of edge per hectare of the unit.

        ED = TE / A × 10,000

    TE is the total edge in metres, of the class or of the landscape. A is the unit's area in m².

    Range: 0 or more.

    Source: FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: there are 100 m of edge in 4 ha.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 1, 2, 2]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["ED"])
        id  class metric  value
    0  all   <NA>     ED   25.0
    1  all      1     ED   25.0
    2  all      2     ED   25.0
    """
    return level.edge("length") / level.whole("area") * HECTARE_M2


@metric("LSI", Classes, Text("Landscape shape index", "景观形状指数"))
def class_shape_index(classes: Classes) -> Floats:
    """A class's perimeter, divided by the shortest perimeter that its cells could have.

        LSI = Sᵢ / min_sides(Zᵢ)     for class i

    Sᵢ is the perimeter of class i in cell sides, including sides that face no data or the outside.
    Zᵢ is its number of cells. min_sides(z) = 2 × ceil(2 × √z) is the fewest sides that z cells can
    have.

    Range: 1 or more. It is 1 for a single square patch.

    Source: Patton (1975), as defined in FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: class 1 is a row with 10 sides, and class 2 is a square with 8 sides.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 1, 1, 1], [2, 2, 0, 0], [2, 2, 0, 0]])
    >>> ecohealth.metrics(land, cell_size_m=100, nodata=0, metrics=["LSI"]).tail(2)
        id  class metric  value
    1  all      1    LSI   1.25
    2  all      2    LSI   1.00
    """
    return classes["sides"] / least_perimeter(classes["cells"])


@metric("LSI", Landscapes)
def landscape_shape_index(units: Landscapes) -> Floats:
    """A unit's edges and outline, divided by the shortest outline that its cells could have.

        LSI = (E + B) / min_sides(Z)     for the landscape

    E is the number of cell sides between different classes. B is the number that face no data or
    the outside. Z is the unit's number of cells. min_sides(z) = 2 × ceil(2 × √z) is the fewest
    sides that z cells can have.

    Range: 1 or more. It is 1 for a square unit with one class.

    Source: Patton (1975), as defined in FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: (2 + 8) / 8 = 1.25.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 1], [2, 2]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["LSI"]).head(1)
        id  class metric  value
    0  all   <NA>    LSI   1.25
    """
    return (units.edge("sides") + units.outer_sides) / least_perimeter(units["cells"])


@metric("DIVISION", Level, Text("Landscape division index", "景观分割指数"))
def division(level: Level) -> Floats:
    """The probability that two random places in the unit are not in the same patch.

        DIVISION = 1 − Σ (a / A)²

    a is a patch's area, and A is the unit's area. The patches are those of the class or, at the
    landscape level, all patches in the unit.

    Range: from 0 to below 1. It is 0 if one patch covers the unit.

    Source: Jaeger (2000), as defined in FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: each patch covers half of the unit, so 1 − ¼ − ¼ = 0.5.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 1, 2, 2]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["DIVISION"])
        id  class    metric  value
    0  all   <NA>  DIVISION   0.50
    1  all      1  DIVISION   0.75
    2  all      2  DIVISION   0.75
    """
    return 1 - level["area_squared"] / level.whole("area") ** 2


@metric("MESH", Level, Text("Effective mesh size", "有效网格面积"), HECTARES, absent=0)
def effective_mesh_size(level: Level) -> Floats:
    """The size of equal patches that would give the same DIVISION.

        MESH = Σ a² / A / 10,000

    a is a patch's area, and A is the unit's area, both in m². The patches are those of the class
    or, at the landscape level, all patches in the unit.

    Range: above 0, up to the unit's area.

    Source: Jaeger (2000), as defined in FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: in hectares, (2² + 2²) / 4 = 2.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 1, 2, 2]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["MESH"])
        id  class metric  value
    0  all   <NA>   MESH    2.0
    1  all      1   MESH    1.0
    2  all      2   MESH    1.0
    """
    return level["area_squared"] / level.whole("area") / HECTARE_M2


@metric("SPLIT", Level, Text("Splitting index", "分离度指数"))
def splitting_index(level: Level) -> Floats:
    """The number of equal patches that would give the same DIVISION.

        SPLIT = A² / Σ a²

    a is a patch's area, and A is the unit's area. The patches are those of the class or, at the
    landscape level, all patches in the unit.

    Range: 1 or more. It is 1 if one patch covers the unit.

    Source: Jaeger (2000), as defined in FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: 4² / (2² + 2²) = 2.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 1, 2, 2]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["SPLIT"])
        id  class metric  value
    0  all   <NA>  SPLIT    2.0
    1  all      1  SPLIT    4.0
    2  all      2  SPLIT    4.0
    """
    return level.whole("area") ** 2 / level["area_squared"]
