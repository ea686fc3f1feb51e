"""Stitches the strips' results together, from the top down."""

from dataclasses import dataclass

import numpy as np

from ecohealth.arrays import Floats, Ints
from ecohealth.limits import CLASSES
from ecohealth.scan.codes import NONE
from ecohealth.scan.distortion import corrected
from ecohealth.scan.runs import PATCH, RUN, retire
from ecohealth.scan.sums import CONTACT, TALLY, Sums, total_by
from ecohealth.scan.sweep import join_seam

Keyed = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Piece:
    """What one strip found. Its units and kinds are its own, until `Stitcher` renumbers them."""

    tallies: np.ndarray
    tally_keys: Ints
    """Unit and kind."""
    contacts: np.ndarray
    contact_keys: Ints
    """Unit and two kinds."""
    open_patches: np.ndarray
    first_row: np.ndarray
    last_row: np.ndarray
    true_areas: Floats | None = None
    """For each of `tally_keys`, on a map that distorts areas."""


class Stitcher:
    """Holds only the patches on the latest seam, and the sums of the finished ones."""

    def __init__(self, name: str, stretch: Floats, *, diagonal: bool) -> None:
        self.name, self.stretch, self.diagonal = name, stretch, diagonal
        self.kinds: dict[int, int] = {}
        self.patches, self.row, self.bottom = np.zeros(1, PATCH), np.empty(0, RUN), -1
        self.tallies: list[Keyed] = [(np.empty(0, np.int64), np.empty(0, TALLY))]
        self.contacts: list[Keyed] = [(np.empty(0, np.int64), np.empty(0, CONTACT))]
        self.true_areas: list[Keyed] = []

    def add(self, piece: Piece, units: Ints, codes: Ints, rows: range, width_m: float) -> None:
        """`units` and `codes` give the meaning of the piece's numbers."""
        kinds = self._shared_kinds(codes, piece.tally_keys[:, 1])
        unit, kind = piece.tally_keys.T
        self.tallies.append((units[unit] * NONE + kinds[kind], piece.tallies))
        if piece.true_areas is not None:
            self.true_areas.append((self.tallies[-1][0], piece.true_areas))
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
        if rows.start == self.bottom:
            contacts, keys = join_seam(
                self.row, first, patches, width_m * self.stretch, self.diagonal
            )
            self._keep_contacts(contacts, *keys.T)
        self._retire(patches, last)
        self.bottom = rows.stop

    def finish(self, centres: Ints, inner_cells: Ints | None) -> Sums:
        self._retire(self.patches, self.row[:0])
        codes = np.array(list(self.kinds), np.int64)
        rank = codes.argsort().argsort()

        keys, tallies = map(np.concatenate, zip(*self.tallies, strict=True))
        self.tallies.clear()
        rows, tallies = total_by(keys // NONE * NONE + rank[keys % NONE], tallies)
        keys, contacts = map(np.concatenate, zip(*self.contacts, strict=True))
        # In the order of the codes, so that how a raster stores them moves no last digit.
        low, high = np.sort(rank[np.array([keys // NONE % NONE, keys % NONE])], axis=0)
        keys, contacts = total_by((keys // NONE**2 * NONE + low) * NONE + high, contacts)
        pairs = np.column_stack([keys // NONE, keys // NONE**2 * NONE + keys % NONE])
        sums = Sums(
            unit=rows // NONE,
            code=np.sort(codes)[rows % NONE],
            tallies=tallies,
            contacts=contacts,
            pairs=np.searchsorted(rows, pairs),
            centres=centres,
            inner_cells=inner_cells,
        )
        if not self.true_areas:
            return sums
        keys, areas = map(np.concatenate, zip(*self.true_areas, strict=True))
        places = np.searchsorted(rows, keys // NONE * NONE + rank[keys % NONE])
        return corrected(sums, np.bincount(places, areas, len(rows)).astype(float))

    def _shared_kinds(self, codes: Ints, used: Ints) -> Ints:
        kinds = np.full(NONE + 1, NONE)
        for kind in np.unique(used):
            kinds[kind] = self.kinds.setdefault(int(codes[kind]), len(self.kinds))
        CLASSES.enforce(len(self.kinds), self.name)
        return kinds

    def _keep_contacts(self, contacts: np.ndarray, unit: Ints, one: Ints, other: Ints) -> None:
        self.contacts.append(((unit * NONE + one) * NONE + other, contacts))

    def _retire(self, patches: np.ndarray, row: np.ndarray) -> None:
        # For the while, a patch's kind is its tally's place, so that one call serves all units.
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
