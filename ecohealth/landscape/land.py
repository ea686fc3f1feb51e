"""One date's land in the six classes: all that the formulas of the health indicators read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats
from ecohealth.landscape.levels import Classes, Landscapes
from ecohealth.landscape.metrics import of_class
from ecohealth.scan.sums import Sums
from ecohealth.vocabulary.terms import LAND_CLASSES

KM2_M2 = 1e6


@dataclass(frozen=True, kw_only=True)
class Land:
    units: Landscapes
    """A code is a place in LAND_CLASSES."""
    ndvi: Floats
    vital_class: str
    coefficients: Mapping[str, float]
    """Of resilience."""

    @cached_property
    def shares(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                f"share_{name}": of_class(self.units, code, self.units.classes.share, absent=0)
                for code, name in enumerate(LAND_CLASSES)
            }
        )

    def of_vital(self, by_class: Floats, *, absent: float = np.nan) -> Floats:
        code = list(LAND_CLASSES).index(self.vital_class)
        return of_class(self.units, code, by_class, absent=absent)

    def natural(self, tally: str) -> Floats:
        """A sum over the patches of the natural classes taken as one. 0 where there are none."""
        assert self.units.sums.merged
        return Landscapes(_at_one_scale(self.units.sums.merged))[tally]

    def vital(self, tally: str) -> Floats:
        """A sum over the patches of the vital class. 0 where there are none."""
        return self.of_vital(_at_one_scale(self.units.sums).tallies[tally], absent=0)

    def whole(self, tally: str) -> Floats:
        """A sum over all patches."""
        return Landscapes(_at_one_scale(self.units.sums))[tally]

    @property
    def classes(self) -> Classes:
        return self.units.classes


def _at_one_scale(sums: Sums) -> Sums:
    """Else a patch would take its class's mean scale, which clearing another patch can raise."""
    return sums.on_map or sums
