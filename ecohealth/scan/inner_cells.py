"""The product that counts each unit's inner cells. The metric NLSI needs it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ecohealth.arrays import Ints
from ecohealth.compiled import inner, kernel
from ecohealth.scan.product import Product, SumByUnit
from ecohealth.scan.sums import NONE

if TYPE_CHECKING:
    from ecohealth.scan.strips import Cutout, DecodedStrip, Overlay


@dataclass(frozen=True)
class InnerCells(Product[Ints, Ints]):
    """For each unit, the number of cells with data whose four neighbours have data too."""

    halo = 1

    def task(self, strip: "DecodedStrip", rows: range) -> Ints:
        coded, counts = strip.coded, np.zeros(len(strip.units), np.int64)
        valid = _valid_spans(coded.cutout, coded.kind_of)
        _count_inner(valid, rows.start, rows.stop, counts)
        return counts

    def start_merge(self, overlay: "Overlay") -> SumByUnit:
        return SumByUnit(np.zeros(overlay.outlines.count, np.int64))


@kernel
def _valid_spans(cutout: "Cutout", kind_of: Ints) -> np.ndarray:
    """Return the spans without the cells that have no data."""
    cells, top, left, spans = cutout
    valid, count = np.empty(len(spans) + cells.shape[1], spans.dtype), 0
    for span in spans:
        if count + cells.shape[1] > len(valid):
            valid = np.concatenate((valid, valid))
        count = _cut(cells[span.row - top, span.start - left :], kind_of, span, valid, count)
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
def _count_inner(spans: np.ndarray, top: int, bottom: int, counts: Ints) -> None:
    """Count in the rows from `top` to `bottom`. The spans are sorted by unit, row and column."""
    above = below = 0
    for span in spans:
        if not top <= span.row < bottom:
            continue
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
