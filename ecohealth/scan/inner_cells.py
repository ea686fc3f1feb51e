"""Counts the valid cells whose four neighbours are valid too. Only NLSI needs them."""

import numpy as np

from ecohealth.arrays import Ints
from ecohealth.compiled import inner, kernel
from ecohealth.scan.codes import NONE
from ecohealth.scan.spans import SPAN


@kernel
def valid_spans(
    cells: np.ndarray, corner: tuple[int, int], kind_of: Ints, spans: np.ndarray
) -> np.ndarray:
    """The spans, with their cells of no data cut out."""
    valid, count, left = np.empty(len(spans) + cells.shape[1], SPAN), 0, corner[1]
    for span in spans:
        if count + cells.shape[1] > len(valid):
            valid = np.concatenate((valid, valid))
        count = _cut(cells[span.row - corner[0], span.start - left :], kind_of, span, valid, count)
    return valid[:count]


@inner
def _cut(line: np.ndarray, kind_of: Ints, span: np.record, valid: np.ndarray, count: int) -> int:
    start, length = 0, span.end - span.start
    for column in range(length + 1):
        if column == length or kind_of[line[column]] == NONE:
            if column > start:
                valid[count] = span
                valid[count].start, valid[count].end = span.start + start, span.start + column
                count += 1
            start = column + 1
    return count


@kernel
def count_inner(spans: np.ndarray, counts: Ints) -> None:
    """Add to each unit's count. The valid spans are sorted by unit, row and column."""
    above = below = 0
    for span in spans:
        start, end = span.start + 1, span.end - 1
        above = _seek(spans, above, span.unit, span.row - 1, start)
        below = _seek(spans, below, span.unit, span.row + 1, start)
        i, j = above, below
        while _reaches(spans, i, span, -1) and _reaches(spans, j, span, 1):
            first = max(start, spans[i].start, spans[j].start)
            counts[span.unit] += max(0, min(end, spans[i].end, spans[j].end) - first)
            i, j = (i + 1, j) if spans[i].end < spans[j].end else (i, j + 1)


@inner
def _seek(spans: np.ndarray, at: int, unit: int, row: int, column: int) -> int:
    """The first span from `at` on that ends after this place."""
    while at < len(spans) and (spans[at].unit, spans[at].row, spans[at].end) <= (unit, row, column):
        at += 1
    return at


@inner
def _reaches(spans: np.ndarray, at: int, span: np.record, rows_down: int) -> bool:
    if at == len(spans):
        return False
    other = spans[at]
    return other.unit == span.unit and other.row == span.row + rows_down and other.start < span.end


def count_across_seam(above: np.ndarray, below: np.ndarray, seam: int, counts: Ints) -> None:
    """The two rows at a seam lacked a neighbour in their own strips. Give each strip's rim."""
    spans = np.concatenate([above[above["row"] >= seam - 2], below[below["row"] < seam + 2]])
    count_inner(spans[np.argsort(spans["unit"], kind="stable")], counts)
