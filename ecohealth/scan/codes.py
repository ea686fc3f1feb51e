"""Class codes of any type, as the bytes that the kernels read."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ecohealth.arrays import Floats, Ints
from ecohealth.compiled import kernel
from ecohealth.errors import InputError
from ecohealth.limits import CLASSES
from ecohealth.scan.strips import Cutout, Raster

# The kind of a cell that has no data, or lies outside the unit. Other kinds are below it.
NONE = 256
# Beyond this no class code lies, but many a program's fill does.
LARGEST_CODE = 2**31 - 2
_SLOTS = 4096


@dataclass(frozen=True)
class Coded:
    cells: np.ndarray
    """Bytes."""
    top: int
    left: int
    kind_of: Ints
    """Of each byte. Bytes of one class share a kind."""
    codes: Ints
    """Of each kind."""

    def merged(self, codes: Collection[int]) -> "Coded":
        """With these codes as the one code 0, and all others as no data."""
        chosen = np.flatnonzero(np.isin(self.codes, list(codes)))
        kind_of = np.where(np.isin(self.kind_of, chosen), 0, NONE).astype(self.kind_of.dtype)
        return replace(self, kind_of=kind_of, codes=np.zeros(1, np.int64))


def code_cells(
    raster: Raster, cutout: Cutout, spans: np.ndarray, same_as: Mapping[int, int]
) -> Coded:
    """The cells under the spans. `same_as` replaces codes, and so can merge them."""
    cells, stored = cutout.values, np.arange(NONE, dtype=float)
    if cells.dtype != np.uint8:
        cells, stored = _as_bytes(cutout, spans, raster.name)
    blank = ~(abs(stored) <= LARGEST_CODE) | np.isin(stored, raster.blanks)
    if fractions := [value for value in stored[~blank].tolist() if value % 1]:
        raise InputError(
            f"{raster.name} holds the value {fractions[0]:.6g}, which is no class code. Name a "
            "raster of classes; if this is one, resample it again by nearest neighbour."
        )
    codes = np.where(blank, 0, stored).astype(np.int64).tolist()
    kind_of = np.full(NONE, NONE, np.int32)
    kinds: dict[int, int] = {}
    for byte in np.flatnonzero(~blank).tolist():
        kind_of[byte] = kinds.setdefault(same_as.get(codes[byte], codes[byte]), len(kinds))
    return Coded(cells, cutout.top, cutout.left, kind_of, np.array(list(kinds), np.int64))


def _as_bytes(cutout: Cutout, spans: np.ndarray, name: str) -> tuple[np.ndarray, Floats]:
    cells, stored = np.empty(cutout.values.shape, np.uint8), np.full(NONE, np.nan)
    fits = _number_values(cutout.values, spans, cutout.top, cutout.left, cells, stored)
    if not fits and (stored[1:] % 1 == 0).all():  # Fractions get a message of their own.
        CLASSES.enforce(NONE, name)
    return cells, stored


@kernel
def _number_values(
    values: np.ndarray, spans: np.ndarray, top: int, left: int, cells: np.ndarray, stored: Floats
) -> bool:
    """Give each distinct value a byte, NaN the first. False if the bytes run out."""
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
