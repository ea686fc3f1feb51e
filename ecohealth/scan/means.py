"""The product that averages continuous rasters by unit, for single dates and pairs of dates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ecohealth.arrays import Bools, Floats, Ints
from ecohealth.compiled import inner, kernel
from ecohealth.raster.mosaic import Mosaic
from ecohealth.raster.preview import Preview
from ecohealth.raster.virtual import Raster
from ecohealth.scan.codes import LARGEST_CODE
from ecohealth.scan.product import Merge, Product
from ecohealth.scan.strips import Cutout, DecodedStrip, Overlay, Strip
from ecohealth.scan.thumbnail import Canvas, Picks, pick

# The places of two layers in a list, the earlier one first.
Pair = tuple[int, int]
# With more layers than this, their open files could exceed the system's limit.
MOST_KEPT_OPEN = 4


@dataclass(frozen=True)
class Mask:
    """Leaves out each cell whose centre lies on one of these codes of a raster of classes."""

    raster: Mosaic
    codes: tuple[int, ...]
    no_data_too: bool = False


@dataclass(frozen=True)
class Layer:
    """A raster and its mask, both on the grid of the scanned raster."""

    raster: Raster
    valid: tuple[float, float]
    """Cells without data, or outside this range of stored numbers, do not count."""
    mask: Mask | None = None

    def close(self) -> None:
        self.raster.close()
        if self.mask:
            self.mask.raster.close()


@dataclass(frozen=True)
class LayerMeans:
    mean: Floats
    """The area-weighted mean of the stored numbers, or NaN for a unit in which no cell counts."""
    cells: Ints
    """The number of cells that count."""
    centres: Ints
    preview: Preview | None
    """A picture of the stored numbers, including those that do not count."""


@dataclass(frozen=True)
class _Totals:
    sums: Floats
    """Sum, area and cells by unit: first for each layer, then for both layers of each pair."""
    picks: list[Picks]


@dataclass(frozen=True, eq=False)
class Means(Product[_Totals, list[LayerMeans]]):
    """The means of each layer, then two for each pair, over the cells that count in both.

    Each layer is decoded once, however many pairs it is in.
    """

    layers: Sequence[Layer]
    pairs: Sequence[Pair] = ()

    def task(self, strip: DecodedStrip, rows: range) -> _Totals:
        layers, pairs = self.layers, self.pairs
        sums = np.zeros((len(layers) + 2 * len(pairs), len(strip.units), 3))
        # Cell sizes relative to the raster's, so that equal cells have a weight of exactly 1.
        weights = strip.sizes["area"] / strip.raster.grid.cell_m**2
        where = strip.cutout.corner, strip.spans, strip.top, weights
        held: dict[int, tuple[np.ndarray, Bools]] = {}
        picks = []
        for number, layer in enumerate(layers):
            cutout = strip.read(layer.raster)
            values, counted = held[number] = cutout.values, _counted(layer, cutout, strip)
            picks.append(pick(values, *cutout.corner, strip.spans, strip.thumbnail_step))
            _add_spans(values, counted, *where, sums[number])
            for place, pair in enumerate(pairs):
                if pair[1] == number:
                    in_both = held[pair[0]][1] & counted
                    for row, end in enumerate(pair, start=len(layers) + 2 * place):
                        _add_spans(held[end][0], in_both, *where, sums[row])
            held = {first: held[first] for first, last in pairs if first <= number < last}
            if len(layers) > MOST_KEPT_OPEN:
                layer.close()
        return _Totals(sums, picks)

    def start_merge(self, overlay: Overlay) -> "_Averager":
        return _Averager(self, overlay)

    def close(self) -> None:
        for layer in self.layers:
            layer.close()


class _Averager(Merge[_Totals, list[LayerMeans]]):
    def __init__(self, means: Means, overlay: Overlay) -> None:
        self.sums = np.zeros((len(means.layers) + 2 * len(means.pairs), overlay.outlines.count, 3))
        self.canvases = [Canvas(overlay) for _ in self.sums]

    def add(self, strip: Strip, totals: _Totals) -> None:
        self.sums[:, strip.units] += totals.sums
        # The canvases of pairs stay empty.
        for canvas, picks in zip(self.canvases, totals.picks, strict=False):
            canvas.add(strip, picks)

    def finish(self, centres: Ints) -> list[LayerMeans]:
        with np.errstate(invalid="ignore"):
            return [
                LayerMeans(total / area, cells.astype(int), centres, canvas.finish(centres))
                for (total, area, cells), canvas in zip(
                    self.sums.transpose(0, 2, 1), self.canvases, strict=True
                )
            ]


def _counted(layer: Layer, cutout: Cutout, strip: DecodedStrip) -> Bools:
    """Mark the cells that count. Only the marks under the spans are meaningful."""
    counted = np.ones(cutout.values.shape, bool)
    low, high = bounds = _as_stored(layer.valid, cutout.values.dtype)
    # The bounds remove NaN, and any fill value that lies outside them.
    blanks = np.array([one for one in layer.raster.blanks if low <= one <= high], bounds.dtype)
    _leave_out(cutout.values, cutout.corner, strip.spans, bounds, blanks, counted)
    if mask := layer.mask:
        cells = strip.read(mask.raster).values
        low, high = bounds = _as_stored((-LARGEST_CODE, LARGEST_CODE), cells.dtype)
        codes = {code for code in mask.codes if low <= code <= high} - {*mask.raster.blanks}
        if mask.no_data_too:
            left_out = np.array([*codes, *mask.raster.blanks], cells.dtype)
        else:
            left_out, bounds = np.array([*codes], cells.dtype), bounds[:0]
        _leave_out(cells, cutout.corner, strip.spans, bounds, left_out, counted)
    return counted


def _as_stored(valid: tuple[float, float], dtype: np.dtype) -> np.ndarray:
    """Return the bounds in the raster's own data type, so that the kernel need not convert."""
    if dtype.kind == "f":
        return np.clip(valid, np.finfo(dtype).min, np.finfo(dtype).max).astype(dtype)
    whole = [np.ceil(valid[0]), np.floor(valid[1])]
    return np.clip(whole, np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**53)).astype(dtype)


@kernel
def _leave_out(
    values: np.ndarray,
    corner: tuple[int, int],
    spans: np.ndarray,
    bounds: np.ndarray,
    codes: np.ndarray,
    counted: Bools,
) -> None:
    """Unmark the cells that hold one of the codes or, if there are bounds, lie outside them."""
    for span in spans:
        row, start, end = span.row - corner[0], span.start - corner[1], span.end - corner[1]
        line, marks = values[row, start:end], counted[row, start:end]
        if len(bounds):
            low, high = bounds[0], bounds[1]
            for column in range(len(line)):
                marks[column] &= (low <= line[column]) & (line[column] <= high)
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
