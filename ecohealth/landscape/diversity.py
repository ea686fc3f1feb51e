"""Metrics of how many classes a unit has, and of how evenly they share it."""

import numpy as np

from ecohealth.arrays import Floats
from ecohealth.landscape.levels import HECTARE_M2, Landscapes, entropy_terms
from ecohealth.landscape.registry import PER_100_HA, metric
from ecohealth.vocabulary.text import Text


@metric("PR", Landscapes, Text("Patch richness", "斑块丰富度"))
def richness(units: Landscapes) -> Floats:
    """The number of classes in the unit.

        PR = m

    m is the number of classes in the unit.

    Range: 1 or more.

    Source: FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: there are three patches, but only two classes.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 2, 1, 1]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["PR"])
        id  class metric  value
    0  all   <NA>     PR    2.0
    """
    return units.richness


@metric("PRD", Landscapes, Text("Patch richness density", "斑块丰富度密度"), PER_100_HA)
def richness_density(units: Landscapes) -> Floats:
    """The number of classes per 100 ha of the unit.

        PRD = m / A × 1,000,000

    m is the number of classes in the unit, and A is the unit's area in m².

    Range: above 0.

    Source: FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: two classes in 4 ha are 50 per 100 ha.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 2, 1, 1]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["PRD"])
        id  class metric  value
    0  all   <NA>    PRD   50.0
    """
    return units.richness / units["area"] * 100 * HECTARE_M2


@metric("SHDI", Landscapes, Text("Shannon diversity", "香农多样性指数"))
def shannon_diversity(units: Landscapes) -> Floats:
    """Diversity that rises with the number of classes and with the evenness of their areas.

        SHDI = −Σ Pᵢ ln Pᵢ

    Pᵢ is the share of the unit's area that class i covers.

    Range: from 0, for one class, to ln m, for m classes of the same area.

    Source: Shannon and Weaver (1949), as defined in FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: two classes of the same area give ln 2.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 2]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["SHDI"])
        id  class metric     value
    0  all   <NA>   SHDI  0.693147
    """
    return units.total(entropy_terms(units.classes.share))


@metric("SHEI", Landscapes, Text("Shannon evenness", "香农均匀度指数"))
def shannon_evenness(units: Landscapes) -> Floats:
    """Shannon diversity, divided by its maximum for the same number of classes.

        SHEI = −Σ Pᵢ ln Pᵢ / ln m

    Pᵢ is the share of the unit's area that class i covers, and m is the number of classes in the
    unit.

    Range: from 0 to 1. It is 1 if all classes have the same area, and 0 if there is only one class.

    Source: Shannon and Weaver (1949), as defined in FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: shares of ½, ¼ and ¼ give 1.5 × ln 2 / ln 3.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 1, 2, 3]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["SHEI"])
        id  class metric     value
    0  all   <NA>   SHEI  0.946395
    """
    return _evenness(units, shannon_diversity(units), np.log(units.richness))


@metric("SIDI", Landscapes, Text("Simpson diversity", "辛普森多样性指数"))
def simpson_diversity(units: Landscapes) -> Floats:
    """The probability that two random places in the unit have different classes.

        SIDI = 1 − Σ Pᵢ²

    Pᵢ is the share of the unit's area that class i covers.

    Range: from 0, for one class, to below 1.

    Source: Simpson (1949), as defined in FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: 1 − 9/16 − 1/16 = 0.375.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 2, 1, 1]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["SIDI"])
        id  class metric  value
    0  all   <NA>   SIDI  0.375
    """
    return 1 - units.total(units.classes.share**2)


@metric("SIEI", Landscapes, Text("Simpson evenness", "辛普森均匀度指数"))
def simpson_evenness(units: Landscapes) -> Floats:
    """Simpson diversity, divided by its maximum for the same number of classes.

        SIEI = (1 − Σ Pᵢ²) / (1 − 1 / m)

    Pᵢ is the share of the unit's area that class i covers, and m is the number of classes in the
    unit.

    Range: from 0 to 1. It is 1 if all classes have the same area, and 0 if there is only one class.

    Source: Simpson (1949), as defined in FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: 0.375 / 0.5 = 0.75.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 2, 1, 1]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["SIEI"])
        id  class metric  value
    0  all   <NA>   SIEI   0.75
    """
    return _evenness(units, simpson_diversity(units), 1 - 1 / units.richness)


@metric("MSIDI", Landscapes, Text("Modified Simpson diversity", "修正辛普森多样性指数"))
def modified_simpson_diversity(units: Landscapes) -> Floats:
    """Simpson diversity on a logarithmic scale.

        MSIDI = −ln Σ Pᵢ²

    Pᵢ is the share of the unit's area that class i covers.

    Range: from 0, for one class, to ln m, for m classes of the same area.

    Source: Pielou (1975), as defined in FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: −ln(¼ + ¼) = ln 2.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 2]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["MSIDI"])
        id  class metric     value
    0  all   <NA>  MSIDI  0.693147
    """
    return -np.log(units.total(units.classes.share**2))


@metric("MSIEI", Landscapes, Text("Modified Simpson evenness", "修正辛普森均匀度指数"))
def modified_simpson_evenness(units: Landscapes) -> Floats:
    """Modified Simpson diversity, divided by its maximum for the same number of classes.

        MSIEI = −ln Σ Pᵢ² / ln m

    Pᵢ is the share of the unit's area that class i covers, and m is the number of classes in the
    unit.

    Range: from 0 to 1. It is 1 if all classes have the same area, and 0 if there is only one class.

    Source: Pielou (1975), as defined in FRAGSTATS (McGarigal, Cushman and Ene 2023).

    Example: −ln(9/16 + 1/16) / ln 2.

    >>> import ecohealth, numpy as np
    >>> land = np.array([[1, 2, 1, 1]])
    >>> ecohealth.metrics(land, cell_size_m=100, metrics=["MSIEI"])
        id  class metric     value
    0  all   <NA>  MSIEI  0.678072
    """
    return _evenness(units, modified_simpson_diversity(units), np.log(units.richness))


def _evenness(units: Landscapes, diversity: Floats, most: Floats) -> Floats:
    return np.where(units.richness > 1, diversity / most, 0)
