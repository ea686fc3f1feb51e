"""The scan's sums at the two levels of the metrics: the class and the landscape."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecohealth.arrays import Floats, Ints
from ecohealth.scan.sums import Sums, total_into

HECTARE_M2 = 10_000


@dataclass(frozen=True)
class Landscapes:
    """The landscape level, with one value for each unit. `level["area"]` is one of the sums."""

    sums: Sums

    def __getitem__(self, name: str) -> Floats:
        return self._tallies[name]

    @cached_property
    def _tallies(self) -> np.ndarray:
        return total_into(self.sums.unit, self.sums.tallies, len(self.sums.centres))

    @cached_property
    def classes(self) -> "Classes":
        return Classes(self.sums, self)

    def whole(self, name: str) -> Floats:
        return self[name]

    def total(self, by_class: Floats) -> Floats:
        return np.bincount(self.sums.unit, by_class, len(self.sums.centres)).astype(float)

    @cached_property
    def richness(self) -> Floats:
        return self.total(np.ones(len(self.sums.unit)))

    def edge(self, measure: str) -> Floats:
        """The `sides` or the `length` between classes, each counted once."""
        return self.total(self.classes.edge(measure)) / 2

    @property
    def outer_sides(self) -> Floats:
        """The sides that face no data or the outside."""
        return self["sides"] - 2 * self.edge("sides")


@dataclass(frozen=True)
class Classes:
    """The class level, with one value for each class in each unit."""

    sums: Sums
    landscapes: Landscapes

    def __getitem__(self, name: str) -> Floats:
        return self.sums.tallies[name]

    def whole(self, name: str) -> Floats:
        """The sum for the whole unit that the class is in."""
        return self.of_unit(self.landscapes[name])

    def of_unit(self, by_unit: Floats | Ints) -> Floats:
        return by_unit[self.sums.unit].astype(float)

    @cached_property
    def share(self) -> Floats:
        return self["area"] / self.whole("area")

    def contacts(self, measure: str) -> Floats:
        """The `sides` or `length` of each contact, twice: once for each of its two classes."""
        return self.sums.contacts[measure].repeat(2).reshape(-1, 2)

    def of_contact(self, by_class: Floats) -> Floats:
        return by_class[self.sums.pairs]

    def total(self, by_contact: Floats) -> Floats:
        rows = self.sums.pairs.ravel()
        return np.bincount(rows, by_contact.ravel(), len(self.sums.unit)).astype(float)

    def edge(self, measure: str) -> Floats:
        """The `sides` or the `length` toward other classes."""
        return self.total(self.contacts(measure))


Level = Classes | Landscapes


def like_sides(level: Level) -> Floats:
    """gᵢᵢ: the sides between cells of one class, counted from both cells."""
    return 4 * level["cells"] - level["sides"]


def entropy_terms(shares: Floats) -> Floats:
    """−p ln p, which is 0 for a share of 0."""
    return -shares * np.log(np.where(shares > 0, shares, 1))
