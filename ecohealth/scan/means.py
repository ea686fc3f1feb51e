"""The scan of continuous rasters: each unit's area-weighted mean, alone and in pairs of dates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ecohealth.arrays import Bools, Floats, Ints
from ecohealth.compiled import inner, kernel
from ecohealth.raster.mosaic import Mosaic
from ecohealth.raster.preview import Preview
from ecohealth.scan.codes import LARGEST_CODE
from ecohealth.scan.strips import Cutout, Overlay, Raster, Strip, read_cutout
from ecohealth.scan.thumbnail import Picks, paste, pick, thinning
from ecohealth.workers import Workers

# Two layers, by their places in a list. The earlier comes first.
Pair = tuple[int, int]
# With more layers than this, their open files could pass the system's limit.
MOST_KEPT_OPEN = 4


@dataclass(frozen=True)
class Mask:
    """Leaves out each cell whose centre lies on one of these codes of a raster of classes."""

    raster: Mosaic
    codes: tuple[int, ...]
    no_data_too: bool = False


@dataclass(frozen=True)
class Layer:
    """A raster and its mask, both on the grid of the overlay that they are scanned with."""

    raster: Raster
    valid: tuple[float, float]
    """Cells that are blank, or outside this range of stored numbers, enter no mean."""
    mask: Mask | None = None

    def close(self) -> None:
        self.raster.close()
        if self.mask:
            self.mask.raster.close()


@dataclass(frozen=True)
class Means:
    mean: Floats
    """Of the stored numbers. NaN for a unit in which no cell counts."""
    cells: Ints
    """Those that count."""
    centres: Ints
    preview: Preview | None
    """Of the stored numbers, those that do not count too."""


@dataclass(frozen=True)
class Totals:
    """What one strip adds to its units: sum, area and cells, of each layer, then of each pair's."""

    sums: Floats
    picks: list[Picks]


class Averager:
    """Gathers the strips' totals. Its `task` travels to the workers."""

    def __init__(
        self, overlay: Overlay, layers: Sequence[Layer], pairs: Sequence[Pair] = ()
    ) -> None:
        self.overlay, self.layers, self.step = overlay, layers, thinning(overlay)
        self.task = partial(_total, layers, pairs, self.step)
        self.sums = np.zeros((len(layers) + 2 * len(pairs), overlay.outlines.count, 3))
        self.picks: list[list[Picks]] = []

    def add(self, strip: Strip, totals: Totals) -> None:
        self.sums[:, strip.units] += totals.sums
        self.picks.append(totals.picks)

    def finish(self, centres: Ints) -> list[Means]:
        """Each layer's means; then each pair's two, over the cells that count in both."""
        previews = [paste(self.overlay, one, self.step) for one in zip(*self.picks, strict=True)]
        previews += [None] * (len(self.sums) - len(previews))
        with np.errstate(invalid="ignore"):
            return [
                Means(sums[:, 0] / sums[:, 1], sums[:, 2].astype(int), centres, preview)
                for sums, preview in zip(self.sums, previews, strict=True)
            ]

    def close(self) -> None:
        for layer in self.layers:
            layer.close()


def scan_means(
    overlay: Overlay,
    workers: Workers,
    layers: Sequence[Layer],
    pairs: Sequence[Pair] = (),
    *,
    label: str,
) -> list[Means]:
    """Each layer is decoded once, however many pairs it is in. See `Averager.finish`."""
    averager = Averager(overlay, layers, pairs)
    centres = np.zeros(overlay.outlines.count, np.int64)
    results = overlay.run(partial(_scan, averager.task), workers, label)
    try:
        for (counted, totals), strip in zip(results, overlay.strips, strict=True):
            centres[strip.units] += counted
            if totals:
                averager.add(strip, totals)
    finally:
        averager.close()
    return averager.finish(centres)


def _scan(task: partial[Totals], strip: Strip) -> tuple[Ints, Totals | None]:
    spans, centres = strip.trace()
    return centres, task(strip, spans) if len(spans) else None


def _total(
    layers: Sequence[Layer],
    pairs: Sequence[Pair],
    step: int,
    strip: Strip,
    spans: np.ndarray,
    classes: Cutout | None = None,
) -> Totals:
    """`classes` holds the cells of the masks' raster, if they have been read already."""
    sums = np.zeros((len(layers) + 2 * len(pairs), len(strip.units), 3))
    # The size of a row's cells relative to the raster's, so that equal cells weigh exactly 1.
    weights = strip.sizes["area"] / strip.raster.grid.cell_m**2
    held: dict[int, tuple[np.ndarray, Bools]] = {}
    picks = []
    for number, layer in enumerate(layers):
        cutout = read_cutout(layer.raster, spans)
        where = (cutout.top, cutout.left), spans
        values, counted = held[number] = cutout.values, _counted(layer, cutout, spans, classes)
        picked = pick(values, cutout.top, cutout.left, spans, step)
        picks.append(replace(picked, values=picked.values.astype(float)))
        _add_spans(values, counted, *where, strip.top, weights, sums[number])
        for place, pair in enumerate(pairs):
            if pair[1] == number:
                in_both = held[pair[0]][1] & counted
                for row, end in enumerate(pair, start=len(layers) + 2 * place):
                    _add_spans(held[end][0], in_both, *where, strip.top, weights, sums[row])
        held = {first: held[first] for first, last in pairs if first <= number < last}
        if len(layers) > MOST_KEPT_OPEN:
            layer.close()
    return Totals(sums, picks)


def _counted(layer: Layer, cutout: Cutout, spans: np.ndarray, classes: Cutout | None) -> Bools:
    """Which cells count. Only those under the spans are worked out."""
    values, where = cutout.values, ((cutout.top, cutout.left), spans)
    counted = np.ones(values.shape, bool)
    low, high = _as_stored(layer.valid, values.dtype)
    _keep_within(values, *where, low, high, counted)
    # A blank outside the range needs no test of its own, and NaN is in no range.
    blanks = [blank for blank in layer.raster.blanks if low <= blank <= high]
    _leave_out(values, *where, np.array(blanks, values.dtype), counted)
    if mask := layer.mask:
        cells = (classes or read_cutout(mask.raster, spans)).values
        low, high = _as_stored((-LARGEST_CODE, LARGEST_CODE), cells.dtype)
        codes = {code for code in mask.codes if low <= code <= high} - {*mask.raster.blanks}
        left_out = [*codes, *(mask.raster.blanks if mask.no_data_too else ())]
        _leave_out(cells, *where, np.array(left_out, cells.dtype), counted)
        if mask.no_data_too:
            _keep_within(cells, *where, low, high, counted)
    return counted


def _as_stored(valid: tuple[float, float], dtype: np.dtype) -> np.ndarray:
    """Bounds of the raster's own type, so that the kernel compares without converting."""
    if dtype.kind == "f":
        return np.clip(valid, np.finfo(dtype).min, np.finfo(dtype).max).astype(dtype)
    whole = [np.ceil(valid[0]), np.floor(valid[1])]
    return np.clip(whole, np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**53)).astype(dtype)


@kernel
def _keep_within(
    values: np.ndarray,
    corner: tuple[int, int],
    spans: np.ndarray,
    low: float,
    high: float,
    counted: Bools,
) -> None:
    for span in spans:
        row, start, end = span.row - corner[0], span.start - corner[1], span.end - corner[1]
        line, marks = values[row, start:end], counted[row, start:end]
        for column in range(len(line)):
            marks[column] &= (low <= line[column]) & (line[column] <= high)


@kernel
def _leave_out(
    values: np.ndarray,
    corner: tuple[int, int],
    spans: np.ndarray,
    codes: np.ndarray,
    counted: Bools,
) -> None:
    for span in spans:
        row, start, end = span.row - corner[0], span.start - corner[1], span.end - corner[1]
        line, marks = values[row, start:end], counted[row, start:end]
        for code in codes:
            for column in range(len(line)):
                marks[column] &= line[column] != code


@kernel
def _add_spans(
    values: np.ndarray,
    counted: Bools,
    corner: tuple[int, int],
    spans: np.ndarray,
    top: int,
    weights: Floats,
    sums: Floats,
) -> None:
    for span in spans:
        row, start, end = span.row - corner[0], span.start - corner[1], span.end - corner[1]
        total, cells = _sum_of(values[row, start:end], counted[row, start:end])
        weight = weights[span.row - top]
        sums[span.unit, 0] += total * weight
        sums[span.unit, 1] += cells * weight
        sums[span.unit, 2] += cells


@inner
def _sum_of(line: np.ndarray, marks: Bools) -> tuple[float, int]:
    total = cells = 0
    for column in range(len(line)):
        value, counts = line[column], marks[column]
        total += value if counts else 0
        cells += counts
    return np.float64(total), cells
