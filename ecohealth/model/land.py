"""The land of one year in the six classes. The formulas of the indicators read only this."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats
from ecohealth.errors import InputError, suggestion
from ecohealth.landscape.levels import Classes, Landscapes
from ecohealth.landscape.metrics import of_class
from ecohealth.scan.sums import Sums
from ecohealth.vocabulary.terms import LAND_CLASSES

KM2_M2 = 1e6
SHARES = [f"share_{name}" for name in LAND_CLASSES]


@dataclass(frozen=True, kw_only=True)
class Land:
    units: Landscapes
    """The sums of the scan. A class's code is its position in LAND_CLASSES."""
    ndvi: Floats
    vital_class: str
    coefficients: Mapping[str, float]
    """The resilience coefficient of each class."""

    @cached_property
    def shares(self) -> pd.DataFrame:
        codes = range(len(LAND_CLASSES))
        shares = [of_class(self.units, code, self.classes.share, absent=0) for code in codes]
        return pd.DataFrame(dict(zip(SHARES, shares, strict=True)))

    def of_vital(self, by_class: Floats, *, absent: float = np.nan) -> Floats:
        """Pick each unit's value for the vital class. A unit without it gets `absent`."""
        code = list(LAND_CLASSES).index(self.vital_class)
        return of_class(self.units, code, by_class, absent=absent)

    def natural(self, tally: str) -> Floats:
        """Sum over the patches of all natural classes taken as one. It is 0 if there are none."""
        assert self.units.sums.merged
        return Landscapes(_at_one_scale(self.units.sums.merged))[tally]

    def vital(self, tally: str) -> Floats:
        """Sum over the patches of the vital class. It is 0 if there are none."""
        return self.of_vital(_at_one_scale(self.units.sums).tallies[tally], absent=0)

    def whole(self, tally: str) -> Floats:
        """Sum over all patches."""
        return Landscapes(_at_one_scale(self.units.sums))[tally]

    @property
    def classes(self) -> Classes:
        return self.units.classes


def _at_one_scale(sums: Sums) -> Sums:
    """Use areas on the map, so that clearing one patch never changes the area of another."""
    return sums.on_map or sums


# Li, Wu and Liu give unused land 1.0, so clearing a forest raises its resilience.
PUBLISHED = {
    "cropland": 0.3,
    "forest": 0.8,
    "grassland": 0.7,
    "water": 0.8,
    "construction": 0.2,
    "unused": 1.0,
}
NAMED = ("default", "published")

Resilience = str | Mapping[str, float]


def coefficients_of(choice: Resilience, defaults: Mapping[str, float]) -> dict[str, float]:
    """Return the default or the published coefficients, or the defaults with some changed.

    >>> coefficients_of({"Unused": 0}, {"forest": 0.8, "unused": 0.2})
    {'forest': 0.8, 'unused': 0.0}
    """
    if not isinstance(choice, Mapping):
        if str(choice) not in NAMED:
            remedy = suggestion(choice, NAMED)
            raise InputError(f'There are no resilience coefficients "{choice!s:.40}". {remedy}')
        return dict(PUBLISHED if choice == "published" else defaults)
    for name, value in choice.items():
        if not isinstance(value, int | float) or not 0 <= value <= 1:
            raise InputError(f"The resilience of {name} is {value!r}. Give a number from 0 to 1.")
    return {**defaults, **by_class(choice)}


def by_class(coefficients: Mapping[str, float]) -> dict[str, float]:
    """Check the names of the classes, and return the coefficients under lower-case names."""
    for name in coefficients:
        if name.casefold() not in LAND_CLASSES:
            raise InputError(f'"{name}" is not a land-use class. {suggestion(name, LAND_CLASSES)}')
    return {name.casefold(): float(value) for name, value in coefficients.items()}


def weighted_shares(shares: pd.DataFrame, coefficients: Mapping[str, float]) -> pd.Series:
    """Return the sum of share × coefficient, from the columns `share_<class>`.

    >>> shares = pd.DataFrame({"share_forest": [0.5], "share_water": [0.5]})
    >>> weighted_shares(shares, {"forest": 1.0, "water": 0.5}).item()
    0.75
    """
    # Always sum in the same order, so that the order in a site file cannot change the last digit.
    names = [name for name in LAND_CLASSES if name in coefficients]
    terms = (shares[f"share_{name}"] * coefficients[name] for name in names)
    return sum(terms, pd.Series(0.0, shares.index))
