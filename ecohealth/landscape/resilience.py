"""Ecosystem resilience, and other sums of class shares weighted by a coefficient for each class."""

from collections.abc import Mapping

import pandas as pd

from ecohealth.errors import InputError, suggestion
from ecohealth.vocabulary.terms import LAND_CLASSES

# Li, Wu and Liu give unused land 1.0, under which stripping a forest bare raises its resilience.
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
    """The defaults, the published coefficients, or the defaults with some classes changed.

    >>> coefficients_of({"Unused": 0}, {"forest": 0.8, "unused": 0.2})
    {'forest': 0.8, 'unused': 0.0}
    """
    if not isinstance(choice, Mapping):
        if str(choice) not in NAMED:
            raise InputError(
                f'There are no resilience coefficients "{choice}". {suggestion(str(choice), NAMED)}'
            )
        return dict(PUBLISHED if choice == "published" else defaults)
    for name, value in choice.items():
        if not isinstance(value, int | float) or not 0 <= value <= 1:
            raise InputError(f"The resilience of {name} is {value!r}. Give a number from 0 to 1.")
    return {**defaults, **by_class(choice)}


def by_class(coefficients: Mapping[str, float]) -> dict[str, float]:
    """With the classes' names as we spell them, in whatever letter case they were given."""
    for name in coefficients:
        if name.casefold() not in LAND_CLASSES:
            raise InputError(f'"{name}" is no land-use class. {suggestion(name, LAND_CLASSES)}')
    return {name.casefold(): float(value) for name, value in coefficients.items()}


def weighted_shares(shares: pd.DataFrame, coefficients: Mapping[str, float]) -> pd.Series:
    """Σ share × coefficient, from the columns `share_<class>`.

    >>> shares = pd.DataFrame({"share_forest": [0.5], "share_water": [0.5]})
    >>> weighted_shares(shares, {"forest": 1.0, "water": 0.5}).item()
    0.75
    """
    # Summed in one order, so that the order of a site's table cannot move the last digit.
    names = [name for name in LAND_CLASSES if name in coefficients]
    return sum(shares[f"share_{name}"] * coefficients[name] for name in names)
