"""Which class each cell had at two dates, summed by unit on the earlier date's grid."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from ecohealth.arrays import Floats, Ints
from ecohealth.compiled import kernel
from ecohealth.raster.mosaic import Mosaic
from ecohealth.scan.codes import NONE, code_cells
from ecohealth.scan.distortion import ground_areas
from ecohealth.scan.strips import Overlay, Raster, Strip, read_cutout
from ecohealth.workers import Workers

# A class's number by its code. Any other cell takes the number after the last.
Numbering = Mapping[int, int]


def scan_transitions(
    overlay: Overlay,
    later: Mosaic,
    numberings: tuple[Numbering, Numbering],
    workers: Workers,
    *,
    classes: int,
    label: str,
) -> Floats:
    """Square metres by unit, earlier class and later class. The last class is no data."""
    later = later.on(overlay.raster.grid)
    areas = np.zeros((overlay.outlines.count, classes + 1, classes + 1))
    try:
        results = overlay.run(partial(_scan, later, numberings, classes), workers, label)
        for found, strip in zip(results, overlay.strips, strict=True):
            areas[strip.units] += found
    finally:
        later.close()
    return areas


def _scan(
    later: Mosaic, numberings: tuple[Numbering, Numbering], classes: int, strip: Strip
) -> Floats:
    spans, _ = strip.trace()
    areas = np.zeros((len(strip.units), classes + 1, classes + 1))
    if len(spans):
        before, corner, class_before = _read(strip.raster, spans, numberings[0], classes)
        after, _, class_after = _read(later, spans, numberings[1], classes)
        if strip.shrinkage is not None:
            pairs = class_before.astype(np.uint8)[before] * np.uint8(classes + 1)
            pairs += class_after.astype(np.uint8)[after]
            places = np.arange(NONE, dtype=np.int32)
            found = ground_areas(pairs, corner, places, (classes + 1) ** 2, spans, strip)
            return found.reshape(areas.shape)
        row_areas = np.ascontiguousarray(strip.sizes["area"])
        _add_spans(
            before, after, class_before, class_after, corner, spans, strip.top, row_areas, areas
        )
    return areas


def _read(
    raster: Raster, spans: np.ndarray, numbering: Numbering, classes: int
) -> tuple[np.ndarray, tuple[int, int], Ints]:
    coded = code_cells(raster, read_cutout(raster, spans), spans, {})
    of_kind = np.full(NONE + 1, classes)
    of_kind[: len(coded.codes)] = [numbering.get(code, classes) for code in coded.codes.tolist()]
    return coded.cells, (coded.top, coded.left), of_kind[coded.kind_of]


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
