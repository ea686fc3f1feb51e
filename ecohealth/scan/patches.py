"""The product that finds patches and sums them by unit and class.

A task sweeps one strip (see `sweep.py`). It returns sums for the finished patches, and returns
whole only the patches that touch its first or last row. The merge joins those across the seams,
so memory depends on the size of a strip and not on the size of the raster.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ecohealth.arrays import Ints
from ecohealth.errors import InputError
from ecohealth.limits import CLASSES
from ecohealth.raster.legends import Numbering
from ecohealth.scan.distortion import corrected, ground_areas
from ecohealth.scan.driver import scan
from ecohealth.scan.product import Merge, Product
from ecohealth.scan.strips import DecodedStrip, Overlay, Strip
from ecohealth.scan.sums import CONTACT, NONE, TALLY, Sums, total_by
from ecohealth.scan.sweep import PATCH, RUN, join_seam, retire, sweep_strip
from ecohealth.workers import Workers

Keyed = tuple[np.ndarray, np.ndarray]


def scan_patches(
    overlay: Overlay,
    workers: Workers,
    *,
    classes: Numbering = None,
    merged: Collection[int] = (),
    neighbours: int = 8,
    needs: Collection[Product[Any, Any]] = (),
    label: str = "Land use",
) -> Sums:
    """Scan a raster of classes for the patch sums and, in the same pass, the products in `needs`.

    The classes in `merged` are also measured as one class.
    """
    if neighbours not in (4, 8):
        raise InputError(f"neighbours is {neighbours}. Give 8, or 4 to leave out the diagonals.")
    by_class = Patches(diagonal=neighbours == 8)
    as_one = Patches(diagonal=neighbours == 8, merged=tuple(merged))
    found = scan(overlay, [by_class, as_one, *needs], workers, label=label, classes=classes)
    of_merged = found[as_one] if merged else None
    return replace(found[by_class], merged=of_merged, results=found.of(needs))


class Piece(NamedTuple):
    """What the task found in one strip. Units and kinds are numbered as in that strip."""

    codes: Ints
    """The code of each kind."""
    tallies: np.ndarray
    tally_keys: Ints
    """Unit and kind."""
    contacts: np.ndarray
    contact_keys: Ints
    """Unit and two kinds."""
    open_patches: np.ndarray
    first_row: np.ndarray
    last_row: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Patches(Product[Piece, Sums]):
    """The sums over the patches of each unit and class."""

    diagonal: bool
    """Whether cells that touch at a corner are in one patch."""
    merged: tuple[int, ...] = ()
    """If given, these classes count as one class with the code 0, and the others are left out."""

    def task(self, strip: DecodedStrip, rows: range) -> Piece:
        coded = strip.coded.merged(self.merged) if self.merged else strip.coded
        sizes, stretch, shrinkage = strip.sizes
        piece = Piece(coded.codes, *sweep_strip(coded, strip.top, sizes, stretch, self.diagonal))
        if shrinkage is not None:
            unit, kind = piece.tally_keys.T
            areas = ground_areas(coded.cutout, coded.kind_of, kind.max(initial=0) + 1, strip)
            piece.tallies["ground_area"] = areas[unit, kind]
        return piece

    def start_merge(self, overlay: Overlay) -> "_Stitcher":
        return _Stitcher(overlay, diagonal=self.diagonal)


class _Stitcher(Merge[Piece, Sums]):
    """Holds only the patches on the latest seam, and the sums of the finished patches."""

    def __init__(self, overlay: Overlay, *, diagonal: bool) -> None:
        self.name, self.sizes, self.diagonal = overlay.raster.name, overlay.cell_sizes, diagonal
        self.kinds: dict[int, int] = {}
        self.patches, self.row, self.bottom = np.zeros(1, PATCH), np.empty(0, RUN), -1
        self.tallies: list[Keyed] = [(np.empty(0, np.int64), np.empty(0, TALLY))]
        self.contacts: list[Keyed] = [(np.empty(0, np.int64), np.empty(0, CONTACT))]

    def add(self, strip: Strip, piece: Piece) -> None:
        units, kinds = strip.units, self._shared_kinds(piece.codes, piece.tally_keys[:, 1])
        unit, kind = piece.tally_keys.T
        self.tallies.append((units[unit] * NONE + kinds[kind], piece.tallies))
        unit, one, other = piece.contact_keys.T
        self._keep_contacts(piece.contacts, units[unit], kinds[one], kinds[other])

        patches, first, last = (
            _renumbered(records, units, kinds)
            for records in (piece.open_patches[1:], piece.first_row, piece.last_row)
        )
        for runs in first, last:
            runs["patch"] += (runs["patch"] > 0) * np.int32(len(self.patches) - 1)
        patches = np.concatenate([self.patches, patches])
        patches["parent"] = np.arange(len(patches))
        if strip.top == self.bottom:
            widths = strip.sizes.rows["upper"][0] * self.sizes.stretch
            contacts, keys = join_seam(self.row, first, patches, widths, self.diagonal)
            self._keep_contacts(contacts, *keys.T)
        self._retire(patches, last)
        self.bottom = strip.bottom

    def finish(self, centres: Ints) -> Sums:
        self._retire(self.patches, self.row[:0])
        codes = np.array(list(self.kinds), np.int64)
        rank = codes.argsort().argsort()

        keys, tallies = map(np.concatenate, zip(*self.tallies, strict=True))
        self.tallies.clear()
        rows, tallies = total_by(keys // NONE * NONE + rank[keys % NONE], tallies)
        keys, contacts = map(np.concatenate, zip(*self.contacts, strict=True))
        # Sum in the order of the codes, so that the raster's data type changes no last digit.
        low, high = np.sort(rank[np.array([keys // NONE % NONE, keys % NONE])], axis=0)
        keys, contacts = total_by((keys // NONE**2 * NONE + low) * NONE + high, contacts)
        pairs = np.column_stack([keys // NONE, keys // NONE**2 * NONE + keys % NONE])
        unit, code = rows // NONE, np.sort(codes)[rows % NONE]
        sums = Sums(unit, code, tallies, contacts, np.searchsorted(rows, pairs), centres)
        return sums if self.sizes.shrinkage is None else corrected(sums)

    def _shared_kinds(self, codes: Ints, used: Ints) -> Ints:
        kinds = np.full(NONE + 1, NONE)
        for kind in np.unique(used):
            kinds[kind] = self.kinds.setdefault(int(codes[kind]), len(self.kinds))
        CLASSES.enforce(len(self.kinds), self.name)
        return kinds

    def _keep_contacts(self, contacts: np.ndarray, unit: Ints, one: Ints, other: Ints) -> None:
        self.contacts.append(((unit * NONE + one) * NONE + other, contacts))

    def _retire(self, patches: np.ndarray, row: np.ndarray) -> None:
        # Here `kind` holds the place of the patch's tally, so one call serves all units.
        keys = patches["unit"][1:].astype(np.int64) * NONE + patches["kind"][1:]
        keys, patches["kind"][1:] = np.unique(keys, return_inverse=True)
        tallies = np.zeros(len(keys), TALLY)
        self.patches = patches[: retire(patches, len(patches), row, row[:0], tallies)]
        self.patches["kind"][1:] = keys[self.patches["kind"][1:]] % NONE
        self.row = row
        finished = tallies["patches"] > 0
        self.tallies.append((keys[finished], tallies[finished]))


def _renumbered(records: np.ndarray, units: Ints, kinds: Ints) -> np.ndarray:
    records = records.copy()
    records["unit"], records["kind"] = units[records["unit"]], kinds[records["kind"]]
    return records
