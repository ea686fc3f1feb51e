"""Metrics of the patches' size and shape: four measures, each with four statistics."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps

import numpy as np

from ecohealth.arrays import Floats
from ecohealth.landscape.levels import HECTARE_M2, Level
from ecohealth.landscape.registry import HECTARES, METRES_PER_HA, PERCENT, metric
from ecohealth.vocabulary.text import NOTHING, Text

FEWEST_PATCHES_FOR_PAFRAC = 10


@dataclass(frozen=True)
class PatchMeasure:
    """A value that each patch has, known through its sums over the patches."""

    level: Level
    tally: str
    tally_by_area: str
    """The sum of the value times the patch's area."""
    factor: float = 1

    def mean(self) -> Floats:
        return self.factor * self.level[self.tally] / self.level["patches"]

    def weighted_mean(self) -> Floats:
        return self.factor * self.level[self.tally_by_area] / self.level["area"]

    def sd(self) -> Floats:
        return self.factor * np.sqrt(_variance(self.level, self.tally))

    def cv(self) -> Floats:
        return 100 * self.sd() / self.mean()


Measure = Callable[[Level], PatchMeasure]
STATISTICS = {
    "MN": (PatchMeasure.mean, Text("Mean {of}", "平均{of}")),
    "AM": (PatchMeasure.weighted_mean, Text("Area-weighted {of}", "面积加权平均{of}")),
    "SD": (PatchMeasure.sd, Text("SD of {of}", "{of}标准差")),
    "CV": (PatchMeasure.cv, Text("CV of {of}", "{of}变异系数")),
}


def statistics(name: str, label: Text, unit: Text = NOTHING) -> Callable[[Measure], Measure]:
    """Declare a metric for each statistic of a measure. They share the measure's docstring."""

    def declare(measure: Measure) -> Measure:
        for suffix, (statistic, words) in STATISTICS.items():
            formula = wraps(measure)(lambda level, of=statistic: of(measure(level)))
            own_unit = PERCENT if suffix == "CV" else unit
            metric(f"{name}_{suffix}", Level, words.format(of=label), own_unit)(formula)
        return measure

    return declare


@statistics("AREA", Text("patch area", "斑块面积"), HECTARES)
def patch_area(level: Level) -> PatchMeasure:
    """The area of the patches, in hectares.

        x = a / 10,000                            for one patch
        AREA_MN = Σ x / n                         the mean
        AREA_AM = Σ (x × a) / Σ a                 the area-weighted mean
        AREA_SD = √(Σ (x − AREA_MN)² / n)         the standard deviation
        AREA_CV = 100 × AREA_SD / AREA_MN         the coefficient of variation

    a is a patch's area in m². n is the number of patches. The patches are those of the class or, at
    the landscape level, all patches in the unit.

    Range: the two means are above 0. SD and CV are 0 or more.

    Source: FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: the two patches have 1 ha and 4 ha.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 0, 1, 1, 1, 1]])
    >>> names = ["AREA_MN", "AREA_AM", "AREA_SD", "AREA_CV"]
    >>> ecohealth.metrics(land, cell_size_m=100, nodata=0, metrics=names).head(4)
        id  class   metric  value
    0  all   <NA>  AREA_MN    2.5
    1  all   <NA>  AREA_AM    3.4
    2  all   <NA>  AREA_SD    1.5
    3  all   <NA>  AREA_CV   60.0
    """
    return PatchMeasure(level, "area", "area_squared", 1 / HECTARE_M2)


@statistics("SHAPE", Text("shape index", "形状指数"))
def shape_index(level: Level) -> PatchMeasure:
    """A patch's perimeter, divided by the shortest perimeter that its cells could have.

        x = s / min_sides(z)                      for one patch
        SHAPE_MN = Σ x / n                        the mean
        SHAPE_AM = Σ (x × a) / Σ a                the area-weighted mean
        SHAPE_SD = √(Σ (x − SHAPE_MN)² / n)       the standard deviation
        SHAPE_CV = 100 × SHAPE_SD / SHAPE_MN      the coefficient of variation

    s is a patch's perimeter in cell sides, z is its number of cells, and a is its area.
    min_sides(z) = 2 × ceil(2 × √z) is the fewest sides that z cells can have. n is the number of
    patches. The patches are those of the class or, at the landscape level, all patches in the unit.

    Range: the two means are 1 or more, and 1 if all patches are squares. SD and CV are 0 or more.

    Source: Patton (1975), as defined in FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: x is 4 / 4 for the single cell, and 10 / 8 for the row of four.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 0, 1, 1, 1, 1]])
    >>> names = ["SHAPE_MN", "SHAPE_AM", "SHAPE_SD", "SHAPE_CV"]
    >>> ecohealth.metrics(land, cell_size_m=100, nodata=0, metrics=names).head(4)
        id  class    metric      value
    0  all   <NA>  SHAPE_MN   1.125000
    1  all   <NA>  SHAPE_AM   1.200000
    2  all   <NA>  SHAPE_SD   0.125000
    3  all   <NA>  SHAPE_CV  11.111111
    """
    return PatchMeasure(level, "shape", "shape_by_area")


@statistics("FRAC", Text("fractal dimension", "分维数"))
def fractal_dimension(level: Level) -> PatchMeasure:
    """The complexity of the patches' outlines.

        x = 2 × ln(p / 4) / ln a                  for one patch
        FRAC_MN = Σ x / n                         the mean
        FRAC_AM = Σ (x × a) / Σ a                 the area-weighted mean
        FRAC_SD = √(Σ (x − FRAC_MN)² / n)         the standard deviation
        FRAC_CV = 100 × FRAC_SD / FRAC_MN         the coefficient of variation

    p is a patch's perimeter in metres, and a is its area in m². x is 1 for a patch of one cell or
    of at most 1 m², and it is never below 1. n is the number of patches. The patches are those of
    the class or, at the landscape level, all patches in the unit.

    Range: the two means are usually from 1, for squares, to 2, for very winding outlines. SD and CV
    are 0 or more.

    Source: FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: x is 1 for the single cell, and 2 × ln 250 / ln 40,000 = 1.042 for the row of four.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 0, 1, 1, 1, 1]])
    >>> names = ["FRAC_MN", "FRAC_AM", "FRAC_SD", "FRAC_CV"]
    >>> ecohealth.metrics(land, cell_size_m=100, nodata=0, metrics=names).head(4)
        id  class   metric     value
    0  all   <NA>  FRAC_MN  1.021058
    1  all   <NA>  FRAC_AM  1.033693
    2  all   <NA>  FRAC_SD  0.021058
    3  all   <NA>  FRAC_CV  2.062367
    """
    return PatchMeasure(level, "frac", "frac_by_area")


@statistics("PARA", Text("perimeter–area ratio", "周长面积比"), METRES_PER_HA)
def perimeter_area_ratio(level: Level) -> PatchMeasure:
    """The patches' perimeter per hectare of their area.

        x = p / a × 10,000                        for one patch
        PARA_MN = Σ x / n                         the mean
        PARA_AM = Σ (x × a) / Σ a                 the area-weighted mean
        PARA_SD = √(Σ (x − PARA_MN)² / n)         the standard deviation
        PARA_CV = 100 × PARA_SD / PARA_MN         the coefficient of variation

    p is a patch's perimeter in metres, and a is its area in m². n is the number of patches. The
    patches are those of the class or, at the landscape level, all patches in the unit.

    Range: the two means are above 0. SD and CV are 0 or more.

    Source: FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: x is 400 m / 1 ha for the single cell, and 1,000 m / 4 ha for the row of four.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 0, 1, 1, 1, 1]])
    >>> names = ["PARA_MN", "PARA_AM", "PARA_SD", "PARA_CV"]
    >>> ecohealth.metrics(land, cell_size_m=100, nodata=0, metrics=names).head(4)
        id  class   metric       value
    0  all   <NA>  PARA_MN  325.000000
    1  all   <NA>  PARA_AM  280.000000
    2  all   <NA>  PARA_SD   75.000000
    3  all   <NA>  PARA_CV   23.076923
    """
    return PatchMeasure(level, "para", "perimeter", HECTARE_M2)


@metric("PAFRAC", Level, Text("Perimeter–area fractal dimension", "周长面积分维数"))
def perimeter_area_dimension(level: Level) -> Floats:
    """How fast the patches' perimeter grows with their area.

        PAFRAC = 2 / b

    b is the slope of the least-squares line of ln a on ln p, where a is a patch's area and p is its
    perimeter. The patches are those of the class or, at the landscape level, all patches in the
    unit.

    Range: usually from 1, for simple shapes, to 2, for very winding outlines. It is undefined for
    fewer than ten patches, and if all patches have the same area or the same perimeter.

    Source: FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: all ten patches are squares. A square's area grows as p², so b is 2.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 0] * 9 + [1, 1], [0] * 18 + [1, 1]])
    >>> ecohealth.metrics(land, cell_size_m=100, nodata=0, metrics=["PAFRAC"])
        id  class  metric  value
    0  all   <NA>  PAFRAC    1.0
    1  all      1  PAFRAC    1.0
    """
    n, spread = level["patches"], _variance(level, "log_perimeter")
    covariance = level["log_product"] / n - level["log_area"] * level["log_perimeter"] / n**2
    varied = (spread > 0) & (abs(covariance) > _rounding(n, level["log_product"] / n))
    return np.where(varied & (n >= FEWEST_PATCHES_FOR_PAFRAC), 2 * spread / covariance, np.nan)


def _variance(level: Level, tally: str) -> Floats:
    n = level["patches"]
    mean_square = level[f"{tally}_squared"] / n
    variance = mean_square - (level[tally] / n) ** 2
    return np.where(variance > _rounding(n, mean_square), variance, 0)


def _rounding(terms: Floats, size: Floats) -> Floats:
    """The largest rounding error in the difference between two equal sums."""
    return (terms + 8) * abs(size) * np.finfo(float).eps
