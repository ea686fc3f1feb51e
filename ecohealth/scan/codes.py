"""Turns class codes of any data type into the bytes that the kernels read.

A "kind" is a small number that stands for one class within one strip.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ecohealth.arrays import Floats, Ints
from ecohealth.compiled import kernel
from ecohealth.errors import InputError
from ecohealth.limits import CLASSES

if TYPE_CHECKING:
    from ecohealth.raster.virtual import Raster
    from ecohealth.scan.strips import Cutout

# The kind of a cell that has no data, or lies outside the unit. All other kinds are smaller.
NONE = 256
# No class code is larger than this, but the fill values of many programs are.
LARGEST_CODE = 2**31 - 2
# This is added to a code that the legend lacks, so that it cannot be mistaken for a class.
UNLISTED = 2**40
_SLOTS = 4096


@dataclass(frozen=True)
class Coded:
    cells: np.ndarray
    """One byte for each cell."""
    corner: tuple[int, int]
    kind_of: Ints
    """The kind of each byte. Bytes of one class share a kind."""
    codes: Ints
    """The code of each kind."""

    @property
    def code_of(self) -> Floats:
        """The code of each byte, or NaN for no data."""
        return np.append(self.codes, np.full(NONE + 1 - len(self.codes), np.nan))[self.kind_of]

    def merged(self, codes: Collection[int]) -> "Coded":
        """Treat these codes as one class with the code 0, and all others as no data."""
        chosen = np.flatnonzero(np.isin(self.codes, list(codes)))
        kind_of = np.where(np.isin(self.kind_of, chosen), 0, NONE).astype(self.kind_of.dtype)
        return replace(self, kind_of=kind_of, codes=np.zeros(1, np.int64))


def code_cells(
    raster: "Raster", cutout: "Cutout", spans: np.ndarray, classes: Mapping[int, int] | None
) -> Coded:
    """Code the cells under the spans.

    `classes` gives the class of each stored code. Without it, each code is its own class.
    """
    cells, stored = cutout.values, np.arange(NONE, dtype=float)
    if cells.dtype != np.uint8:
        cells, stored = _as_bytes(cutout, spans, raster.name)
    blank = ~(abs(stored) <= LARGEST_CODE) | np.isin(stored, raster.blanks)
    if fractions := [value for value in stored[~blank].tolist() if value % 1]:
        raise InputError(
            f"{raster.name} holds the value {fractions[0]:.6g}, which is not a class code. Name a "
            "raster of classes. If this is one, resample it again by nearest neighbour."
        )
    codes = np.where(blank, 0, stored).astype(np.int64).tolist()
    kind_of = np.full(NONE, NONE, np.int32)
    kinds: dict[int, int] = {}
    for byte in np.flatnonzero(~blank).tolist():
        code = codes[byte] if classes is None else classes.get(codes[byte], UNLISTED + codes[byte])
        kind_of[byte] = kinds.setdefault(code, len(kinds))
    return Coded(cells, cutout.corner, kind_of, np.array(list(kinds), np.int64))


def _as_bytes(cutout: "Cutout", spans: np.ndarray, name: str) -> tuple[np.ndarray, Floats]:
    cells, stored = np.empty(cutout.values.shape, np.uint8), np.full(NONE, np.nan)
    fits = _number_values(cutout.values, spans, cutout.top, cutout.left, cells, stored)
    if not fits and (stored[1:] % 1 == 0).all():  # Fractions get a message of their own.
        CLASSES.enforce(NONE, name)
    return cells, stored


@kernel
def _number_values(
    values: np.ndarray, spans: np.ndarray, top: int, left: int, cells: np.ndarray, stored: Floats
) -> bool:
    """Give each distinct value a byte, and NaN the byte 0. Return False if there are too many."""
    byte_in_slot = np.zeros(_SLOTS, np.uint8)
    count, previous, byte = 1, np.nan, 0
    for span in spans:
        source = values[span.row - top, span.start - left : span.end - left]
        target = cells[span.row - top, span.start - left : span.end - left]
        for column in range(len(source)):
            value = np.float64(source[column])
            if value != value:
                previous, byte = value, 0
            elif value != previous:
                slot = int(min(abs(value), 2.0**40)) % _SLOTS
                while byte_in_slot[slot] and stored[byte_in_slot[slot]] != value:
                    slot = (slot + 1) % _SLOTS
                if not byte_in_slot[slot]:
                    if count == NONE:
                        return False
                    byte_in_slot[slot], stored[count] = count, value
                    count += 1
                previous, byte = value, byte_in_slot[slot]
            target[column] = byte
    return True
