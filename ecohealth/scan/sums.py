"""Sums over the patches of each unit and class. The landscape metrics are formulas of these."""

from dataclasses import dataclass, field

import numpy as np

from ecohealth.arrays import Floats, Ints
from ecohealth.compiled import kernel
from ecohealth.scan.product import Results

# The kind of a cell that has no data, or lies outside the unit. See `Coded` for kinds.
NONE = 256
# Sums over patches. Areas are in m², and perimeters in m. For `ground_area`, see `distortion.py`.
_SUMS = (
    *("patches", "cells", "sides", "area", "perimeter", "area_squared", "ground_area"),
    *("shape", "shape_squared", "shape_by_area"),
    *("frac", "frac_squared", "frac_by_area"),
    *("para", "para_squared", "sides_by_root_cells"),
    *("log_area", "log_perimeter", "log_perimeter_squared", "log_product"),
)
TALLY = np.dtype([(name, "f8") for name in (*_SUMS, "largest")], align=True)
# Cell sides between two classes, and their length in metres.
CONTACT = np.dtype([("sides", "f8"), ("length", "f8")], align=True)


@dataclass(frozen=True)
class Sums:
    """A row of `tallies` for each class that a unit has, by unit and then by code."""

    unit: Ints
    code: Ints
    tallies: np.ndarray
    contacts: np.ndarray
    """A row for each pair of classes that touch in a unit."""
    pairs: Ints
    """The two rows of `tallies` that each contact lies between."""
    centres: Ints
    """The number of cell centres in each unit, including those without data or off the raster."""
    results: Results = field(default_factory=lambda: Results({}))
    """The results of the other products of the scan, which some metrics need."""
    merged: "Sums | None" = None
    """The sums of some classes taken as one, with the code 0, if they were asked for."""
    on_map: "Sums | None" = None
    """If areas were corrected cell by cell, the earlier sums with one scale for each unit."""


def least_perimeter(cells: Floats) -> Floats:
    """The fewest sides that so many cells can have.

    >>> least_perimeter(np.array([1, 2, 3, 4, 5])).tolist()
    [4.0, 6.0, 8.0, 8.0, 10.0]
    """
    return 2 * np.ceil(2 * np.sqrt(cells))


def total_by(keys: Ints, records: np.ndarray) -> tuple[Ints, np.ndarray]:
    """Return the distinct keys in order, and the total of the records of each."""
    distinct, group = np.unique(keys, return_inverse=True)
    return distinct, total_into(group, records, len(distinct))


def total_into(group: Ints, records: np.ndarray, groups: int) -> np.ndarray:
    fields = records.itemsize // 8
    totals = np.zeros((groups, fields))
    added = min(fields, len(_SUMS))
    _add_rows(group, np.ascontiguousarray(records).view(float).reshape(-1, fields), added, totals)
    return totals.view(records.dtype).reshape(groups)


@kernel
def _add_rows(group: Ints, rows: Floats, added: int, totals: Floats) -> None:
    """Add up the first `added` columns. In the other columns, keep the largest value."""
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            total, value = totals[group[row], column], rows[row, column]
            totals[group[row], column] = total + value if column < added else max(total, value)
