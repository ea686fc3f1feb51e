"""The product that sums land-use changes between two dates by unit."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ecohealth.arrays import Floats, Ints
from ecohealth.compiled import kernel
from ecohealth.raster.virtual import Raster
from ecohealth.scan.codes import NONE, Coded, code_cells
from ecohealth.scan.distortion import ground_areas
from ecohealth.scan.product import Product, SumByUnit
from ecohealth.scan.strips import DecodedStrip, Overlay


@dataclass(frozen=True, eq=False)
class Transitions(Product[Floats, Floats]):
    """Square metres by unit, earlier class and later class. The scanned raster is the earlier."""

    later: Raster
    """It must be on the grid of the scanned raster."""
    later_classes: Mapping[int, int]
    class_count: int
    """Classes are numbered from 0. Cells without a class get this number."""

    def task(self, strip: DecodedStrip, rows: range) -> Floats:
        before, side = strip.coded, self.class_count + 1
        after = code_cells(self.later, strip.read(self.later), strip.spans, self.later_classes)
        class_before, class_after = self._class_of_bytes(before), self._class_of_bytes(after)
        if strip.shrinkage is not None:
            pairs = class_before.astype(np.uint8)[before.cells] * np.uint8(side)
            pairs += class_after.astype(np.uint8)[after.cells]
            found = ground_areas(pairs, np.arange(NONE, dtype=np.int32), side**2, strip)
            return found.reshape(-1, side, side)
        areas = np.zeros((len(strip.units), side, side))
        cells = before.cells, after.cells, class_before, class_after, before.corner, strip.spans
        _add_spans(*cells, strip.top, np.ascontiguousarray(strip.sizes["area"]), areas)
        return areas

    def start_merge(self, overlay: Overlay) -> SumByUnit:
        side = self.class_count + 1
        return SumByUnit(np.zeros((overlay.outlines.count, side, side)))

    def close(self) -> None:
        self.later.close()

    def _class_of_bytes(self, coded: Coded) -> Ints:
        return np.fmin(coded.code_of, self.class_count).astype(np.int64)


@kernel
def _add_spans(
    before: np.ndarray,
    after: np.ndarray,
    class_before: Ints,
    class_after: Ints,
    corner: tuple[int, int],
    spans: np.ndarray,
    top: int,
    row_areas: Floats,
    areas: Floats,
) -> None:
    for span in spans:
        row, start, end = span.row - corner[0], span.start - corner[1], span.end - corner[1]
        old, new = before[row, start:end], after[row, start:end]
        start = 0
        for end in range(1, len(old) + 1):
            if end == len(old) or (old[end] != old[end - 1]) | (new[end] != new[end - 1]):
                area = (end - start) * row_areas[span.row - top]
                areas[span.unit, class_before[old[start]], class_after[new[start]]] += area
                start = end
