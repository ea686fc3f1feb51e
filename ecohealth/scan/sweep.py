"""The kernels that find patches in a strip, or across a seam between strips, unit by unit."""

import numpy as np

from ecohealth.arrays import Bools, Floats, Ints
from ecohealth.compiled import inner, kernel
from ecohealth.scan.codes import NONE
from ecohealth.scan.runs import PATCH, RUN, add_runs, find_runs, join_rows, retire
from ecohealth.scan.sums import CONTACT, TALLY


@kernel
def sweep_strip(
    cells: np.ndarray,
    corner: tuple[int, int],
    kind_of: Ints,
    spans: np.ndarray,
    top: int,
    sizes: np.ndarray,
    stretch: Floats,
    diagonal: bool,
) -> tuple[np.ndarray, ...]:
    """Tally each unit's finished patches and its contacts, and list what touches a seam.

    Returns the tallies and their keys, the contacts and their keys, the open patches, and the
    runs of the strip's first and last row.
    """
    width = cells.shape[1] + 3
    rows, words = np.empty((3, width), RUN), np.zeros(width // 8 + 8, np.uint64)
    patches = np.zeros(4 * width + 2048, PATCH)
    tallies, contacts = np.zeros(NONE + 1, TALLY), np.zeros((NONE + 1, NONE + 1), CONTACT)
    seen = np.zeros(NONE + 1, np.bool_)
    tally_list, tally_keys = np.empty(64, TALLY), np.empty((64, 2), np.int64)
    contact_list, contact_keys = np.empty(64, CONTACT), np.empty((64, 3), np.int64)
    held, uppers, lowers = np.zeros(64, PATCH), np.empty(64, RUN), np.empty(64, RUN)
    at = n_tallies = n_contacts = n_uppers = n_lowers = 0
    n_held = 1
    while at < len(spans):
        unit = spans[at].unit
        at, n_upper, n_lower, count = _scan_unit(
            cells, corner, kind_of, spans, at, top, sizes, stretch[unit], diagonal,
            rows, words, patches, tallies, contacts, seen,
        )  # fmt: skip
        kinds = np.flatnonzero(seen[:NONE])
        seen[:] = False
        tally_list = _grown(tally_list, n_tallies + len(kinds))
        tally_keys = _grown(tally_keys, n_tallies + len(kinds))
        n_tallies = _list_tallies(unit, kinds, tallies, tally_list, tally_keys, n_tallies)
        contact_list = _grown(contact_list, n_contacts + len(kinds) ** 2)
        contact_keys = _grown(contact_keys, n_contacts + len(kinds) ** 2)
        n_contacts = _list_contacts(unit, kinds, contacts, contact_list, contact_keys, n_contacts)
        uppers, lowers = _grown(uppers, n_uppers + n_upper), _grown(lowers, n_lowers + n_lower)
        n_uppers = _list_runs(unit, rows[0, :n_upper], n_held - 1, uppers, n_uppers)
        n_lowers = _list_runs(unit, rows[1, :n_lower], n_held - 1, lowers, n_lowers)
        held = _grown(held, n_held + count)
        for patch in range(1, count):
            held[n_held] = patches[patch]
            held[n_held].unit = unit
            n_held += 1
    return (
        tally_list[:n_tallies], tally_keys[:n_tallies],
        contact_list[:n_contacts], contact_keys[:n_contacts],
        held[:n_held], uppers[:n_uppers], lowers[:n_lowers],
    )  # fmt: skip


@kernel
def join_seam(
    above: np.ndarray, below: np.ndarray, patches: np.ndarray, widths: Floats, diagonal: bool
) -> tuple[np.ndarray, Ints]:
    """Join one strip's last row to the next one's first. Returns the contacts and their keys."""
    contacts, seen = np.zeros((NONE + 1, NONE + 1), CONTACT), np.zeros(NONE + 1, np.bool_)
    contact_list, contact_keys = np.empty(64, CONTACT), np.empty((64, 3), np.int64)
    i = j = count = 0
    while i < len(above) and j < len(below):
        unit = min(above[i].unit, below[j].unit)
        next_i, next_j = _past_unit(above, i, unit, seen), _past_unit(below, j, unit, seen)
        if next_i > i and next_j > j:
            join_rows(above[i:], below[j:], patches, contacts, widths[unit], diagonal)
        kinds = np.flatnonzero(seen[:NONE])
        seen[:] = False
        contact_list = _grown(contact_list, count + len(kinds) ** 2)
        contact_keys = _grown(contact_keys, count + len(kinds) ** 2)
        count = _list_contacts(unit, kinds, contacts, contact_list, contact_keys, count)
        i, j = next_i, next_j
    return contact_list[:count], contact_keys[:count]


@inner
def _scan_unit(
    cells: np.ndarray,
    corner: tuple[int, int],
    kind_of: Ints,
    spans: np.ndarray,
    at: int,
    top: int,
    sizes: np.ndarray,
    stretch: float,
    diagonal: bool,
    rows: np.ndarray,
    words: Ints,
    patches: np.ndarray,
    tallies: np.ndarray,
    contacts: np.ndarray,
    seen: Bools,
) -> tuple[int, int, int, int]:
    """Returns the next unit's first span, and the counts of what is left open: the runs on the
    upper seam (in `rows[0]`), those on the lower (in `rows[1]`), and their patches."""
    unit, count, row_above = spans[at].unit, 1, -2
    first, runs, spare = rows[0, :0], rows[1, :0], 2
    while at < len(spans) and spans[at].unit == unit:
        row, above = spans[at].row, runs
        size = sizes[row - top]
        at, length = find_runs(cells, corner, kind_of, spans, at, words, rows[spare])
        runs, spare = rows[spare, :length], 3 - spare
        if row == row_above + 1:
            join_rows(above, runs, patches, contacts, size.upper * stretch, diagonal)
        count = add_runs(runs, patches, count, contacts, seen, size, stretch)
        if row == top:
            first = rows[0, : _list_runs(unit, runs, 0, rows[0], 0)]
        if count > len(patches) - rows.shape[1]:
            count = retire(patches, count, first, runs, tallies)
        row_above = row
    last = runs if row_above == top + len(sizes) - 1 else runs[:0]
    count = retire(patches, count, first, last, tallies)
    return at, len(first), _list_runs(unit, last, 0, rows[1], 0), count


@inner
def _list_tallies(
    unit: int, kinds: Ints, tallies: np.ndarray, listed: np.ndarray, keys: Ints, count: int
) -> int:
    """Move a unit's tallies to the list. The tally of NONE stays 0, and resets the others."""
    for kind in kinds:
        listed[count], keys[count, 0], keys[count, 1] = tallies[kind], unit, kind
        tallies[kind] = tallies[NONE]
        count += 1
    return count


@inner
def _list_contacts(
    unit: int, kinds: Ints, contacts: np.ndarray, listed: np.ndarray, keys: Ints, count: int
) -> int:
    """Move a unit's contacts to the list, each pair of kinds once."""
    for place, one in enumerate(kinds):
        for other in kinds[:place]:
            forth, back = contacts[one, other], contacts[other, one]
            if forth.sides or back.sides:
                listed[count].sides = forth.sides + back.sides
                listed[count].length = forth.length + back.length
                keys[count, 0], keys[count, 1], keys[count, 2] = unit, one, other
                forth.sides = back.sides = forth.length = back.length = 0
                count += 1
    return count


@inner
def _list_runs(unit: int, runs: np.ndarray, shift: int, listed: np.ndarray, count: int) -> int:
    for run in runs:
        listed[count] = run
        listed[count].unit, listed[count].patch = unit, run.patch and run.patch + shift
        count += 1
    return count


@inner
def _past_unit(runs: np.ndarray, at: int, unit: int, seen: Bools) -> int:
    while at < len(runs) and runs[at].unit == unit:
        seen[runs[at].kind] = True
        at += 1
    return at


@kernel
def _grown(array: np.ndarray, rows: int) -> np.ndarray:
    """Return the array, or a longer copy if it has fewer than `rows` rows."""
    if rows <= len(array):
        return array
    longer = np.empty((2 * rows, *array.shape[1:]), array.dtype)
    for row in range(len(array)):
        longer[row] = array[row]
    return longer
