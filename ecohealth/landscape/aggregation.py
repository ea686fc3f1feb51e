"""Metrics of how aggregated each class is, and of which classes border each other."""

import numpy as np

from ecohealth.arrays import Floats
from ecohealth.landscape.levels import Classes, Landscapes, Level, entropy_terms, like_sides
from ecohealth.landscape.registry import PERCENT, metric
from ecohealth.scan.inner_cells import InnerCells
from ecohealth.scan.sums import least_perimeter
from ecohealth.vocabulary.text import Text


@metric("CONTAG", Landscapes, Text("Contagion", "蔓延度"), PERCENT)
def contagion(units: Landscapes) -> Floats:
    """How much the classes form large, continuous areas.

        CONTAG = 100 × (1 + Σᵢ Σₖ Qᵢₖ ln Qᵢₖ / (2 × ln m))
        Qᵢₖ = Pᵢ × gᵢₖ / Σₖ gᵢₖ

    gᵢₖ is the number of sides that cells of class i share with cells of class k. For k = i, each
    side counts twice. Sides that face no data or the outside are left out. Pᵢ is the share of the
    unit's area that class i covers, and m is the number of classes in the unit.

    Range: from 0 to 100. It is undefined if the unit has only one class.

    Source: Li and Reynolds (1993), as defined in FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: Q₁₂ and Q₂₁ are ½, and the others are 0. So 100 × (1 − ln 2 / (2 × ln 2)) = 50.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 2], [2, 1]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["CONTAG"])
        id  class  metric  value
    0  all   <NA>  CONTAG   50.0
    """
    classes = units.classes
    like = like_sides(classes)
    per_side = classes.share / np.maximum(like + classes.edge("sides"), 1)
    unlike = classes.contacts("sides") * classes.of_contact(per_side)
    entropy = units.total(entropy_terms(like * per_side) + classes.total(entropy_terms(unlike)))
    return 100 * (1 - entropy / (2 * np.log(units.richness)))


@metric("PLADJ", Level, Text("Percentage of like adjacencies", "相似邻接比例"), PERCENT)
def like_adjacencies(level: Level) -> Floats:
    """The percentage of cell sides that face a cell of the same class.

        PLADJ = 100 × gᵢᵢ / (4 × Zᵢ)       for class i
        PLADJ = 100 × Σ gᵢᵢ / (4 × Z)      for the landscape

    gᵢᵢ is the number of sides between two cells of class i, counted from both cells. Zᵢ is the
    number of cells of the class, and Z is that of the unit. So sides that face no data or the
    outside count in the denominator.

    Range: from 0 to below 100.

    Source: FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: one of each cell's four sides faces its own class.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 1], [2, 2]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["PLADJ"])
        id  class metric  value
    0  all   <NA>  PLADJ   25.0
    1  all      1  PLADJ   25.0
    2  all      2  PLADJ   25.0
    """
    return 100 * like_sides(level) / (4 * level["cells"])


@metric("IJI", Classes, Text("Interspersion and juxtaposition", "散布与并列指数"), PERCENT)
def class_interspersion(classes: Classes) -> Floats:
    """How evenly a class's edge is shared among the other classes.

        IJI = −100 × Σₖ (eᵢₖ / Eᵢ) ln(eᵢₖ / Eᵢ) / ln(m − 1)     for class i

    eᵢₖ is the length in metres of the edge between classes i and k, and Eᵢ is the total edge of
    class i. m is the number of classes in the unit.

    Range: from 0 to 100. It is undefined for fewer than three classes, and for a class with no
    edge.

    Source: McGarigal and Marks (1995), as defined in FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: class 2 borders both other classes equally. Each of those borders only class 2.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 2, 3]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["IJI"]).tail(3)
        id  class metric  value
    1  all      1    IJI    0.0
    2  all      2    IJI  100.0
    3  all      3    IJI    0.0
    """
    edge, richness = classes.edge("length"), classes.of_unit(classes.landscapes.richness)
    entropy = classes.total(entropy_terms(classes.contacts("length") / classes.of_contact(edge)))
    return np.where((richness >= 3) & (edge > 0), 100 * entropy / np.log(richness - 1), np.nan)


@metric("IJI", Landscapes)
def landscape_interspersion(units: Landscapes) -> Floats:
    """How evenly a unit's edge is shared among all pairs of classes.

        IJI = −100 × Σ (eᵢₖ / E) ln(eᵢₖ / E) / ln(m × (m − 1) / 2)     for the landscape

    eᵢₖ is the length in metres of the edge between classes i and k, and the sum takes each pair
    once. E is the unit's total edge, and m is the number of classes in the unit.

    Range: from 0 to 100. It is undefined for fewer than three classes, and for a unit with no edge.

    Source: McGarigal and Marks (1995), as defined in FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: each of the three pairs has one edge.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 2, 3, 1]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["IJI"]).head(1)
        id  class metric  value
    0  all   <NA>    IJI  100.0
    """
    classes, edge, m = units.classes, units.edge("length"), units.richness
    shares = classes.contacts("length") / classes.of_contact(classes.of_unit(edge))
    entropy = units.total(classes.total(entropy_terms(shares))) / 2
    return np.where((m >= 3) & (edge > 0), 100 * entropy / np.log(m * (m - 1) / 2), np.nan)


@metric("AI", Classes, Text("Aggregation index", "聚集度指数"), PERCENT)
def class_aggregation(classes: Classes) -> Floats:
    """The sides that a class's cells share, as a percentage of the most that they could share.

        AI = 100 × gᵢᵢ / (4 × Zᵢ − min_sides(Zᵢ))     for class i

    gᵢᵢ is the number of sides between two cells of class i, counted from both cells. Zᵢ is the
    number of cells of the class. min_sides(z) = 2 × ceil(2 × √z) is the fewest sides that z cells
    can have.

    Range: from 0 to 100. It is undefined for a class of one cell.

    Source: He, DeZonia and Mladenoff (2000), as defined in FRAGSTATS (McGarigal, Cushman and Ene
    2023).

    Example: four cells in a row share three sides, and in a square they share four.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 1, 1, 1], [2, 2, 0, 0], [2, 2, 0, 0]])
    >>> ecohealth.metrics(land, cell_size_m=100, nodata=0, metrics=["AI"]).tail(2)
        id  class metric  value
    1  all      1     AI   75.0
    2  all      2     AI  100.0
    """
    return 100 * like_sides(classes) / (4 * classes["cells"] - least_perimeter(classes["cells"]))


@metric("AI", Landscapes)
def landscape_aggregation(units: Landscapes) -> Floats:
    """The area-weighted mean of the classes' aggregation indices.

        AI = Σ Pᵢ × AIᵢ     for the landscape

    Pᵢ is the share of the unit's area that class i covers, and AIᵢ is its aggregation index. A
    class of one cell counts as 0.

    Range: from 0 to 100.

    Source: He, DeZonia and Mladenoff (2000), as defined in FRAGSTATS (McGarigal, Cushman and Ene
    2023).

    Example: ½ × 75 + ½ × 100 = 87.5.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 1, 1, 1], [2, 2, 0, 0], [2, 2, 0, 0]])
    >>> ecohealth.metrics(land, cell_size_m=100, nodata=0, metrics=["AI"]).head(1)
        id  class metric  value
    0  all   <NA>     AI   87.5
    """
    return units.total(units.classes.share * np.nan_to_num(class_aggregation(units.classes)))


@metric("CLUMPY", Classes, Text("Clumpiness", "丛生度指数"))
def clumpiness(classes: Classes) -> Floats:
    """How much more aggregated a class is than it would be in a random pattern.

        CLUMPY = (G − Pᵢ) / Pᵢ           if G < Pᵢ and Pᵢ < 0.5
        CLUMPY = (G − Pᵢ) / (1 − Pᵢ)     otherwise

    G is the class's AI divided by 100, and Pᵢ is the share of the unit's area that class i covers.

    Range: from −1 (dispersed) through 0 (random) to 1 (aggregated). In a unit that is not a
    rectangle, the formula can give less than −1, and the result is then −1. It is undefined for a
    class of one cell, and if the unit has only one class.

    Source: FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: for class 3, G is 0.75 and Pᵢ is 0.5.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 2, 2, 1], [3, 3, 3, 3]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["CLUMPY"])
        id  class  metric  value
    0  all      1  CLUMPY   -1.0
    1  all      2  CLUMPY    1.0
    2  all      3  CLUMPY    0.5
    """
    like, share = class_aggregation(classes) / 100, classes.share
    unbounded = (like - share) / np.where((like < share) & (share < 0.5), share, 1 - share)
    return np.where(classes["cells"] < classes.whole("cells"), unbounded.clip(-1, 1), np.nan)


@metric(
    "NLSI",
    Classes,
    Text("Normalised landscape shape index", "标准化景观形状指数"),
    needs=[InnerCells()],
)
def normalised_shape_index(classes: Classes) -> Floats:
    """A class's perimeter, on a scale from the shortest possible to the longest possible.

        NLSI = (Sᵢ − min_sides(Zᵢ)) / (max_sides − min_sides(Zᵢ))
        max_sides = 4 × Zᵢ                 if Zᵢ ≤ Z / 2
        max_sides = 3 × Z − 2 × Zᵢ + 3     if not, but Z is odd and Zᵢ ≤ (Z + R) / 2
        max_sides = B + 4 × (Z − Zᵢ)       otherwise

    Sᵢ is the perimeter of class i in cell sides, and Zᵢ is its number of cells. The unit has Z
    cells. Its outline has B sides and runs along R cells. min_sides(z) = 2 × ceil(2 × √z) is the
    fewest sides that z cells can have.

    Range: from 0 to 1. In a unit that is not a rectangle, the formula can give more than 1, and the
    result is then 1. It is undefined if the unit has only one class, and if max_sides is not above
    min_sides, as for a class of one cell.

    Source: FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: two cells have from 6 to 8 sides. Class 1 has 8, and class 2 has 6.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 2, 2, 1]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["NLSI"])
        id  class metric  value
    0  all      1   NLSI    1.0
    1  all      2   NLSI    0.0
    """
    cells, whole = classes["cells"], classes.whole("cells")
    rim_cells = whole - classes.of_unit(classes.sums.results[InnerCells()])
    most = np.select(
        [cells <= whole / 2, (whole % 2 == 1) & (cells <= (whole + rim_cells) / 2)],
        [4 * cells, 3 * whole - 2 * cells + 3],
        classes.of_unit(classes.landscapes.outer_sides) + 4 * (whole - cells),
    )
    least = least_perimeter(cells)
    unbounded = (classes["sides"] - least) / (most - least)
    return np.where((cells < whole) & (most > least), np.minimum(unbounded, 1), np.nan)


@metric("COHESION", Level, Text("Patch cohesion", "斑块凝聚度"), PERCENT)
def cohesion(level: Level) -> Floats:
    """How well the cells are physically connected.

        COHESION = 100 × (1 − Σ s / Σ (s × √z)) / (1 − 1 / √Z)

    s is a patch's perimeter in cell sides, and z is its number of cells. Z is the unit's number of
    cells. The patches are those of the class or, at the landscape level, all patches in the unit.

    Range: from 0, if every patch is a single cell, to 100. It is undefined for a unit of one cell.

    Source: Schumaker (1996), as defined in FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: for class 1, 100 × (1 − 8 / 16) / (1 − 1 / 3) = 75.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 1, 2], [1, 1, 2], [2, 2, 2]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["COHESION"])
        id  class    metric      value
    0  all   <NA>  COHESION  79.960243
    1  all      1  COHESION  75.000000
    2  all      2  COHESION  82.917961
    """
    joined = 1 - level["sides"] / level["sides_by_root_cells"]
    return np.minimum(100 * joined / (1 - 1 / np.sqrt(level.whole("cells"))), 100)
