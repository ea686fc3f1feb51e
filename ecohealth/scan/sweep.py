"""Finds patches row by row: runs of one class are joined to the row above by union–find.

A row's list of runs has no gaps. Cells without data or outside the unit are runs of the kind NONE.
These all belong to patch 0, so the inner loops need no special case for them.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ecohealth.arrays import Bools, Floats, Ints
from ecohealth.compiled import inner, kernel
from ecohealth.scan.strips import Coded, Cutout
from ecohealth.scan.sums import CONTACT, NONE, TALLY, least_perimeter

RUN = np.dtype([("end", "i4"), ("kind", "i4"), ("patch", "i4"), ("unit", "i4")], align=True)
# The end of a row's last run.
FAR = 2**30
UNSET = -1
ALL_BITS = np.uint64(2**64 - 1)
# Multiplying by this gathers the lowest bit of each of eight bytes in the highest byte.
GATHER = np.uint64(0x0102040810204080)
PATCH = np.dtype(
    [(name, "i4") for name in ("parent", "kind", "unit", "place")]
    + [(name, "f8") for name in ("cells", "sides", "area", "perimeter")],
    align=True,
)
LOG_4 = np.log(4)
# The arrays that all units of a strip reuse: rows, words, patches, tallies, contacts and seen.
Work = tuple[np.ndarray, Ints, np.ndarray, np.ndarray, np.ndarray, Bools]

_least_perimeter = inner(least_perimeter)


@kernel
def sweep_strip(
    coded: Coded, top: int, sizes: np.ndarray, stretch: Floats, diagonal: bool
) -> tuple[np.ndarray, ...]:
    """Tally each unit's finished patches and its contacts, and list what touches a seam.

    Returns the tallies and their keys, the contacts and their keys, the open patches, and the
    runs of the strip's first and last row.
    """
    spans, width = coded.cutout.spans, coded.cutout.values.shape[1] + 3
    rows, words = np.empty((3, width), RUN), np.zeros(width // 8 + 8, np.uint64)
    patches = np.zeros(4 * width + 2048, PATCH)
    tallies, contacts = np.zeros(NONE + 1, TALLY), np.zeros((NONE + 1, NONE + 1), CONTACT)
    seen = np.zeros(NONE + 1, np.bool_)
    work = rows, words, patches, tallies, contacts, seen
    tally_list, tally_keys = np.empty(64, TALLY), np.empty((64, 2), np.int64)
    contact_list, contact_keys = np.empty(64, CONTACT), np.empty((64, 3), np.int64)
    held, uppers, lowers = np.zeros(64, PATCH), np.empty(64, RUN), np.empty(64, RUN)
    at = n_tallies = n_contacts = n_uppers = n_lowers = 0
    n_held = 1
    while at < len(spans):
        unit = spans[at].unit
        at, n_upper, n_lower, count = _sweep_unit(coded, at, top, sizes, stretch, diagonal, work)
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
            _join_rows(above[i:], below[j:], patches, contacts, widths[unit], diagonal)
        kinds = np.flatnonzero(seen[:NONE])
        seen[:] = False
        contact_list = _grown(contact_list, count + len(kinds) ** 2)
        contact_keys = _grown(contact_keys, count + len(kinds) ** 2)
        count = _list_contacts(unit, kinds, contacts, contact_list, contact_keys, count)
        i, j = next_i, next_j
    return contact_list[:count], contact_keys[:count]


@inner
def _sweep_unit(
    coded: Coded, at: int, top: int, sizes: np.ndarray, stretch: Floats, diagonal: bool, work: Work
) -> tuple[int, int, int, int]:
    """Return the next unit's first span, and count the upper runs, lower runs and open patches.

    The runs on the upper seam are left in `rows[0]`, and those on the lower seam in `rows[1]`.
    """
    rows, words, patches, tallies, contacts, _ = work
    spans = coded.cutout.spans
    unit, count, row_above = spans[at].unit, 1, -2
    first, runs, spare = rows[0, :0], rows[1, :0], 2
    while at < len(spans) and spans[at].unit == unit:
        row, above = spans[at].row, runs
        size = sizes[row - top]
        at, length = _find_runs(coded.cutout, coded.kind_of, at, words, rows[spare])
        runs, spare = rows[spare, :length], 3 - spare
        if row == row_above + 1:
            _join_rows(above, runs, patches, contacts, size.upper * stretch[unit], diagonal)
        count = _add_runs(runs, count, size, stretch[unit], work)
        if row == top:
            first = rows[0, : _list_runs(unit, runs, 0, rows[0], 0)]
        if count > len(patches) - rows.shape[1]:
            count = retire(patches, count, first, runs, tallies)
        row_above = row
    last = runs if row_above == top + len(sizes) - 1 else runs[:0]
    count = retire(patches, count, first, last, tallies)
    return at, len(first), _list_runs(unit, last, 0, rows[1], 0), count


@inner
def _find_runs(
    cutout: Cutout, kind_of: Ints, at: int, words: Ints, runs: np.ndarray
) -> tuple[int, int]:
    """The runs of one unit's row. Returns the next row's first span, and the count of runs."""
    cells, top, left, spans = cutout
    unit, row = spans[at].unit, spans[at].row
    line, marks = cells[row - top], words.view(np.uint8)
    count, kind = 0, NONE
    while at < len(spans) and spans[at].row == row and spans[at].unit == unit:
        start, end = spans[at].start, spans[at].end
        part = line[start - left : end - left]
        _mark_changes(part, marks)
        for block in range(0, len(part), 64):
            changes = _as_bits(words, block // 8) & (
                ALL_BITS >> np.uint64(max(0, block + 64 - len(part)))
            )
            while changes:
                column = block + np.int64(trailing_zeros(changes))  # type: ignore[call-arg]
                changes &= changes - np.uint64(1)
                new_kind = kind_of[part[np.uint64(column)]]
                if new_kind != kind:
                    count, kind = _end_run(runs, count, start + column, kind), new_kind
        if kind != NONE:
            count, kind = _end_run(runs, count, end, kind), NONE
        at += 1
    return at, _end_run(runs, count, FAR, NONE)


@inner
def _mark_changes(cells: np.ndarray, marks: np.ndarray) -> None:
    """1 where a cell differs from the one before. The processor compares many at once."""
    marks[0] = 1
    for column in range(len(cells) - 1):
        marks[column + 1] = cells[column + 1] != cells[column]


@inner
def _as_bits(words: Ints, first: int) -> np.uint64:
    """Pack 64 marks into one number, so that a long run is skipped quickly."""
    bits = np.uint64(0)
    for word in range(8):
        bits |= words[np.uint64(first + word)] * GATHER >> np.uint64(56) << np.uint64(8 * word)
    return bits


@inner
def _end_run(runs: np.ndarray, count: int, end: int, kind: int) -> int:
    run = runs[np.uint64(count)]
    run.end, run.kind, run.patch = end, kind, 0 if kind == NONE else UNSET
    return count + 1


@kernel
def retire(
    patches: np.ndarray, count: int, upper: np.ndarray, lower: np.ndarray, tallies: np.ndarray
) -> int:
    """Add the patches that neither row touches to the tallies, and renumber the others."""
    # A parent always comes before its children.
    for number in range(count - 1, 0, -1):
        patch, parent = patches[number], patches[patches[number].parent]
        patch.place = UNSET
        if patch.parent != number:
            parent.cells += patch.cells
            parent.sides += patch.sides
            parent.area += patch.area
            parent.perimeter += patch.perimeter
    for runs in (upper, lower):
        for run in runs:
            run.patch = _root(patches, run.patch)
            patches[run.patch].place = 0
    kept = 1
    for number in range(1, count):
        patch = patches[number]
        if patch.place != UNSET:
            patch.place = kept
            kept += 1
        elif patch.parent == number:
            _fold(patch, tallies[patch.kind])
    for runs in (upper, lower):
        for run in runs:
            run.patch = patches[run.patch].place
    for number in range(1, count):
        place = patches[number].place
        if place != UNSET:
            patches[place] = patches[number]
            patches[place].parent = place
    return kept


@inner
def _join_rows(
    above: np.ndarray,
    below: np.ndarray,
    patches: np.ndarray,
    contacts: np.ndarray,
    width: float,
    diagonal: bool,
) -> None:
    """Walk along the line between two rows, from one run's end to the next."""
    i = j = np.uint64(0)
    position, one = -1, np.uint64(1)
    while True:
        upper, lower = above[i], below[j]
        end = min(upper.end, lower.end)
        if end == FAR:
            return
        shared = end - position
        if upper.kind == lower.kind:
            patch = patches[np.uint32(upper.patch)]
            patch.sides -= 2 * shared
            patch.perimeter -= 2 * shared * width
            if lower.patch == UNSET:  # The usual case is handled here, to save a call.
                lower.patch = upper.patch
            elif lower.patch != upper.patch:
                _link(patches, upper.patch, lower)
        else:
            contact = contacts[np.uint32(upper.kind), np.uint32(lower.kind)]
            contact.sides += shared
            contact.length += shared * width
            # Where both runs end together, each meets the other's successor at a corner.
            if upper.end == lower.end and diagonal:
                if upper.kind == below[j + one].kind:
                    _link(patches, upper.patch, below[j + one])
                if above[i + one].kind == lower.kind:
                    _link(patches, above[i + one].patch, lower)
        i += np.uint64(upper.end == end)
        j += np.uint64(lower.end == end)
        position = end


@inner
def _link(patches: np.ndarray, patch: int, run: np.record) -> None:
    if run.patch == UNSET:
        run.patch = patch
    elif run.patch != patch:
        one, other = _root(patches, patch), _root(patches, run.patch)
        run.patch = patches[max(one, other)].parent = min(one, other)


@inner
def _root(patches: np.ndarray, patch: int) -> int:
    parents = patches["parent"]
    while parents[patch] != patch:
        parents[patch] = parents[parents[patch]]
        patch = parents[patch]
    return patch


@inner
def _add_runs(runs: np.ndarray, count: int, size: np.record, stretch: float, work: Work) -> int:
    """Add each run to its patch, or to a new one, as if it stood alone. Return the new count."""
    _, _, patches, _, contacts, seen = work
    area, height = size.area * stretch**2, size.height * stretch
    widths = (size.upper + size.lower) * stretch
    for number in range(1, len(runs) - 1):
        before, run = runs[number - 1], runs[number]
        if run.patch == UNSET:
            new = patches[count]
            new.parent, new.kind = count, run.kind
            new.cells = new.sides = new.area = new.perimeter = 0
            run.patch, count, seen[run.kind] = count, count + 1, True
        patch, length = patches[np.uint32(run.patch)], run.end - before.end
        patch.cells += length
        patch.sides += 2 * length + 2
        patch.area += length * area
        patch.perimeter += length * widths + 2 * height
        contact = contacts[np.uint32(before.kind), np.uint32(run.kind)]
        contact.sides += 1
        contact.length += height
    return count


@inner
def _fold(patch: np.record, tally: Any) -> None:
    area, perimeter = patch.area, patch.perimeter
    log_area, log_perimeter = np.log(area), np.log(perimeter)
    shape, para, frac = patch.sides / _least_perimeter(patch.cells), perimeter / area, 1.0
    if patch.cells > 1 and area > 1:
        frac = max(1.0, 2 * (log_perimeter - LOG_4) / log_area)
    tally.patches += 1
    tally.cells += patch.cells
    tally.sides += patch.sides
    tally.area += area
    tally.perimeter += perimeter
    tally.area_squared += area * area
    tally.shape += shape
    tally.shape_squared += shape * shape
    tally.shape_by_area += shape * area
    tally.frac += frac
    tally.frac_squared += frac * frac
    tally.frac_by_area += frac * area
    tally.para += para
    tally.para_squared += para * para
    tally.sides_by_root_cells += patch.sides * np.sqrt(patch.cells)
    tally.log_area += log_area
    tally.log_perimeter += log_perimeter
    tally.log_perimeter_squared += log_perimeter * log_perimeter
    tally.log_product += log_area * log_perimeter
    tally.largest = max(tally.largest, area)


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
