"""Metrics of how cells of one class keep together, and of which classes meet."""

import numpy as np

from ecohealth.arrays import Floats
from ecohealth.landscape.levels import Classes, Landscapes, Level, entropy_terms, like_sides
from ecohealth.landscape.registry import BOTH, CLASS, LANDSCAPE, PERCENT, metric
from ecohealth.scan.inner_cells import InnerCells
from ecohealth.scan.sums import least_perimeter
from ecohealth.vocabulary.text import Text


@metric("CONTAG", LANDSCAPE, Text("Contagion", "蔓延度"), PERCENT)
def contagion(units: Landscapes) -> Floats:
    """Li and Reynolds (1993). In a chequerboard, two of four kinds of side occur, equally often.

    >>> on(contagion, "AB", "BA")
    {'landscape': 50.0}
    """
    classes = units.classes
    like = like_sides(classes)
    per_side = classes.share / np.maximum(like + classes.edge("sides"), 1)
    unlike = classes.contacts("sides") * classes.of_contact(per_side)
    entropy = units.total(entropy_terms(like * per_side) + classes.total(entropy_terms(unlike)))
    return 100 * (1 - entropy / (2 * np.log(units.richness)))


@metric("PLADJ", BOTH, Text("Percentage of like adjacencies", "相似邻接比例"), PERCENT)
def like_adjacencies(level: Level) -> Floats:
    """
    >>> on(like_adjacencies, "AA", "BB")
    {'A': 25.0, 'B': 25.0, 'landscape': 25.0}
    """
    return 100 * like_sides(level) / (4 * level["cells"])


@metric("IJI", CLASS, Text("Interspersion and juxtaposition", "散布与并列指数"), PERCENT)
def class_interspersion(classes: Classes) -> Floats:
    """
    >>> on(class_interspersion, "ABC")
    {'A': 0.0, 'B': 100.0, 'C': 0.0}
    """
    edge, richness = classes.edge("length"), classes.of_unit(classes.landscapes.richness)
    entropy = classes.total(entropy_terms(classes.contacts("length") / classes.of_contact(edge)))
    return np.where((richness >= 3) & (edge > 0), 100 * entropy / np.log(richness - 1), np.nan)


@metric("IJI", LANDSCAPE)
def landscape_interspersion(units: Landscapes) -> Floats:
    """
    >>> on(landscape_interspersion, "ABCA")
    {'landscape': 100.0}
    """
    classes, edge, m = units.classes, units.edge("length"), units.richness
    shares = classes.contacts("length") / classes.of_contact(classes.of_unit(edge))
    entropy = units.total(classes.total(entropy_terms(shares))) / 2
    return np.where((m >= 3) & (edge > 0), 100 * entropy / np.log(m * (m - 1) / 2), np.nan)


@metric("AI", CLASS, Text("Aggregation index", "聚集度指数"), PERCENT)
def class_aggregation(classes: Classes) -> Floats:
    """He and others (2000): like sides, out of the most that so many cells can have.

    >>> on(class_aggregation, "AAAA", "BB..", "BB..")
    {'A': 75.0, 'B': 100.0}
    """
    return 100 * like_sides(classes) / (4 * classes["cells"] - least_perimeter(classes["cells"]))


@metric("AI", LANDSCAPE)
def landscape_aggregation(units: Landscapes) -> Floats:
    """
    >>> on(landscape_aggregation, "AAAA", "BB..", "BB..")
    {'landscape': 87.5}
    """
    return units.total(units.classes.share * np.nan_to_num(class_aggregation(units.classes)))


@metric("CLUMPY", CLASS, Text("Clumpiness", "丛生度指数"))
def clumpiness(classes: Classes) -> Floats:
    """FRAGSTATS's formula counts a unit's outline against the class. Where the unit is no
    rectangle, that can take a dominant class below the range, so the result is held at −1.

    >>> on(clumpiness, "ABBA", "CCCC")
    {'A': -1.0, 'B': 1.0, 'C': 0.5}
    """
    like, share = class_aggregation(classes) / 100, classes.share
    unbounded = (like - share) / np.where((like < share) & (share < 0.5), share, 1 - share)
    return np.where(classes["cells"] < classes.whole("cells"), unbounded.clip(-1, 1), np.nan)


@metric(
    "NLSI",
    CLASS,
    Text("Normalised landscape shape index", "标准化景观形状指数"),
    needs=[InnerCells()],
)
def normalised_shape_index(classes: Classes) -> Floats:
    """A class's sides, from 0 for the fewest that it could have to 1 for the most.

    FRAGSTATS's most is that of a rectangle. In a ragged unit a class can have more, and gets 1.

    >>> on(normalised_shape_index, "ABBA")
    {'A': 1.0, 'B': 0.0}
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


@metric("COHESION", BOTH, Text("Patch cohesion", "斑块凝聚度"), PERCENT)
def cohesion(level: Level) -> Floats:
    """Schumaker (1996), in cells.

    >>> on(cohesion, "AA", "AA"), on(cohesion, "ABCD")["A"]
    ({'A': 100.0, 'landscape': 100.0}, 0.0)
    """
    joined = 1 - level["sides"] / level["sides_by_root_cells"]
    return np.minimum(100 * joined / (1 - 1 / np.sqrt(level.whole("cells"))), 100)
