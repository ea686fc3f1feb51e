"""Means of NDVI and other continuous rasters by unit, for single dates and pairs of dates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely
from geopandas import GeoSeries

from ecohealth.arrays import Bools, Floats, Ints
from ecohealth.compiled import inner, kernel
from ecohealth.raster.continuous import Continuous
from ecohealth.raster.grid import Grid
from ecohealth.raster.legends import LARGEST_CODE
from ecohealth.raster.mosaic import Mosaic
from ecohealth.raster.preview import Preview
from ecohealth.raster.virtual import Raster
from ecohealth.scan.driver import scan
from ecohealth.scan.product import Merge, Product
from ecohealth.scan.strips import Cutout, DecodedStrip, Overlay, Strip, overlay_units
from ecohealth.scan.thumbnail import Canvas, Picks, pick
from ecohealth.workers import Workers

# The places of two layers in a list, the earlier one first.
Pair = tuple[int, int]
# With more layers than this, their open files could exceed the system's limit.
MOST_KEPT_OPEN = 4
# The means of the earlier and of the later date.
PairedMeans = dict[Pair, tuple[Floats, Floats]]
# Sum, area and cells by unit, for each layer and then both layers of each pair; and the pictures.
_Totals = tuple[Floats, list[Picks]]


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
class UnitMeans:
    mean: Floats
    coverage: Floats
    from_one_cell: Bools
    """True where a unit holds no cell centre, and so takes the cell under its own centre."""
    preview: Preview | None

    def where_covered(self, least: float) -> Floats:
        return np.where(self.coverage >= least, self.mean, np.nan)


@dataclass(frozen=True)
class Surface:
    """A continuous raster, with units laid on it."""

    meaning: Continuous
    overlay: Overlay
    mask: Mask | None = None

    @classmethod
    def under(cls, meaning: Continuous, shapes: GeoSeries | None) -> "Surface":
        return cls(meaning, overlay_units(meaning.raster, shapes))

    @property
    def raster(self) -> Mosaic:
        return self.meaning.raster

    @property
    def source(self) -> tuple[tuple[Path, int], ...]:
        """This is equal for two surfaces that read the same files and bands."""
        return tuple((tile.files[0].resolve(), tile.band) for tile in self.raster.tiles)

    def layer_on(self, grid: Grid) -> Layer:
        mask = self.mask and replace(self.mask, raster=self.mask.raster.on(grid))
        return Layer(self.raster.on(grid), self.meaning.stored_range, mask)

    def means(self, workers: Workers, *, label: str, is_typical: bool = True) -> UnitMeans:
        """Give `is_typical=False` if the units are not a fair sample of the raster."""
        return self.completed(self._scan(self.overlay, workers, label), workers, label, is_typical)

    def probe(self, workers: Workers, *, label: str) -> UnitMeans:
        """Read a sample of the cells, to find the problems that the header does not show."""
        return replace(self, overlay=self.overlay.sampled()).means(workers, label=label)

    def completed(
        self, found: LayerMeans, workers: Workers, label: str, is_typical: bool = True
    ) -> UnitMeans:
        """Check and scale the means, and add those of units that hold no cell centre."""
        mean, cells, centres = found.mean.copy(), found.cells.copy(), found.centres.copy()
        small = (centres == 0) & self.overlay.outlines.on_raster & (not self.overlay.is_sample)
        if small.any():
            under = self._scan(self._cells_under(small), workers, label)
            mean[small], cells[small], centres[small] = under.mean, under.cells, 1
            if under.preview:
                self.meaning.check(under.preview.values, is_typical=False)
        if preview := found.preview:
            self.meaning.check(preview.values, is_typical=is_typical)
            preview = replace(preview, values=self.meaning.values_of(preview.values))
        coverage = cells / np.maximum(centres, 1)
        return UnitMeans(self.scaled(mean), coverage, small & (cells > 0), preview)

    def scaled(self, means: Floats) -> Floats:
        return np.clip(means * self.meaning.scale + self.meaning.offset, *self.meaning.valid)

    def _scan(self, overlay: Overlay, workers: Workers, label: str) -> LayerMeans:
        means = Means([self.layer_on(self.raster.grid)])
        return scan(overlay, [means], workers, label=label)[means][0]

    def _cells_under(self, small: Bools) -> Overlay:
        grid, centroids = self.raster.grid, self.overlay.outlines.centroids
        cells = np.floor(centroids[small]).clip(0, [grid.width - 1, grid.height - 1]).T
        squares = shapely.box(*cells, *(cells + 1))
        on_ground = shapely.transform(squares, lambda xy: grid.to_map(*xy.T).astype(float))
        return overlay_units(self.raster, GeoSeries(on_ground))


def means_over_time(
    surfaces: Sequence[Surface | None], pairs: Sequence[Pair], workers: Workers, *, label: str
) -> tuple[list[UnitMeans | None], PairedMeans]:
    """Return each date's means, and each pair's means over the cells that count in both dates.

    Dates on the same grid are read in one pass. A pair is compared on the finer of its grids.
    If one raster serves several dates, a cell that the first date masks counts at none of them.
    Otherwise filling a pond would change a mean that should stay the same.
    """
    known = {date: surface for date, surface in enumerate(surfaces) if surface}
    grids = [surface.raster.grid for surface in known.values()]
    host = {date: [*known][grids.index(one.raster.grid)] for date, one in known.items()}
    sources = {date: surface.source for date, surface in known.items() if surface.mask}
    firsts = {source: date for date, source in reversed(sources.items())}
    fixed = [(firsts[source], date) for date, source in sources.items() if firsts[source] != date]
    pairs = [pair for pair in dict.fromkeys([*pairs, *fixed]) if {*pair} <= known.keys()]
    finer = {pair: min(pair, key=lambda date: known[date].raster.grid.cell_m) for pair in pairs}
    own: dict[int, UnitMeans] = {}
    paired: PairedMeans = {}
    for first in dict.fromkeys(host.values()):
        here = [pair for pair in pairs if host[finer[pair]] == first]
        dates = sorted({date for date in known if host[date] == first}.union(*here))
        layers = [known[date].layer_on(known[first].raster.grid) for date in dates]
        places = [(dates.index(earlier), dates.index(later)) for earlier, later in here]
        product = Means(layers, places)
        found = iter(scan(known[first].overlay, [product], workers, label=label)[product])
        for date, means in zip(dates, found, strict=False):
            if host[date] == first:
                own[date] = known[date].completed(means, workers, label)
        for earlier, later in here:
            before, after = next(found), next(found)
            ends = known[earlier].scaled(before.mean), known[later].scaled(after.mean)
            paired[earlier, later] = ends
            if (earlier, later) in fixed:
                own[later] = _over_shared_cells(own[later], ends[1], after)
    for pair, ends in paired.items():
        # Where neither date has gaps, each date's own grid gives the more accurate mean.
        whole = (own[pair[0]].coverage == 1) & (own[pair[1]].coverage == 1)
        for date, end in zip(pair, ends, strict=True):
            end[whole] = own[date].mean[whole]
    return [own.get(date) for date in range(len(surfaces))], paired


def _over_shared_cells(means: UnitMeans, shared: Floats, found: LayerMeans) -> UnitMeans:
    """A unit in which the dates share no cell keeps its own mean."""
    has = found.cells > 0
    coverage = np.where(has, found.cells / np.maximum(found.centres, 1), means.coverage)
    return replace(means, mean=np.where(has, shared, means.mean), coverage=coverage)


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
        weights = strip.row_areas / strip.raster.grid.cell_m**2
        held: dict[int, tuple[Cutout, Bools]] = {}
        picks = []
        for number, layer in enumerate(layers):
            cutout = strip.read(layer.raster)
            counted = _counted(layer, cutout, strip)
            held[number] = cutout, counted
            picks.append(pick(cutout, strip.thumbnail_step))
            _add_spans(cutout, counted, weights, sums[number])
            for place, pair in enumerate(pairs):
                if pair[1] == number:
                    in_both = held[pair[0]][1] & counted
                    for row, end in enumerate(pair, start=len(layers) + 2 * place):
                        _add_spans(held[end][0], in_both, weights, sums[row])
            held = {first: held[first] for first, last in pairs if first <= number < last}
            if len(layers) > MOST_KEPT_OPEN:
                layer.close()
        return sums, picks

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
        sums, pictures = totals
        self.sums[:, strip.units] += sums
        # The canvases of pairs stay empty.
        for canvas, picks in zip(self.canvases, pictures, strict=False):
            canvas.add(strip, picks)

    def finish(self, centres: Ints) -> list[LayerMeans]:
        total, area, cells = self.sums.transpose(2, 0, 1)
        with np.errstate(invalid="ignore"):
            means = total / area
        rows = zip(means, cells.astype(int), self.canvases, strict=True)
        return [LayerMeans(mean, n, centres, canvas.finish(centres)) for mean, n, canvas in rows]


def _counted(layer: Layer, cutout: Cutout, strip: DecodedStrip) -> Bools:
    """Mark the cells that count. Only the marks under the spans are meaningful."""
    counted = np.ones(cutout.values.shape, bool)
    low, high = bounds = _as_stored(layer.valid, cutout.values.dtype)
    # The bounds remove NaN, and any fill value that lies outside them.
    blanks = np.array([one for one in layer.raster.blanks if low <= one <= high], bounds.dtype)
    _leave_out(cutout, bounds, blanks, counted)
    if mask := layer.mask:
        cells, dtype = strip.read(mask.raster), mask.raster.dtype
        low, high = bounds = _as_stored((-LARGEST_CODE, LARGEST_CODE), dtype)
        codes = {code for code in mask.codes if low <= code <= high} - {*mask.raster.blanks}
        if mask.no_data_too:
            left_out = np.array([*codes, *mask.raster.blanks], dtype)
        else:
            left_out, bounds = np.array([*codes], dtype), bounds[:0]
        _leave_out(cells, bounds, left_out, counted)
    return counted


def _as_stored(valid: tuple[float, float], dtype: np.dtype) -> np.ndarray:
    """Return the bounds in the raster's own data type, so that the kernel need not convert."""
    if dtype.kind == "f":
        return np.clip(valid, np.finfo(dtype).min, np.finfo(dtype).max).astype(dtype)
    whole = [np.ceil(valid[0]), np.floor(valid[1])]
    return np.clip(whole, np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**53)).astype(dtype)


@kernel
def _leave_out(cutout: Cutout, bounds: np.ndarray, codes: np.ndarray, counted: Bools) -> None:
    """Unmark the cells that hold one of the codes or, if there are bounds, lie outside them."""
    values, top, left, spans = cutout
    for span in spans:
        row, start, end = span.row - top, span.start - left, span.end - left
        line, marks = values[row, start:end], counted[row, start:end]
        if len(bounds):
            low, high = bounds[0], bounds[1]
            for column in range(len(line)):
                marks[column] &= (low <= line[column]) & (line[column] <= high)
        for code in codes:
            for column in range(len(line)):
                marks[column] &= line[column] != code


@kernel
def _add_spans(cutout: Cutout, counted: Bools, weights: Floats, sums: Floats) -> None:
    values, top, left, spans = cutout
    for span in spans:
        row, start, end = span.row - top, span.start - left, span.end - left
        total, cells = _sum_of(values[row, start:end], counted[row, start:end])
        sums[span.unit, 0] += total * weights[row]
        sums[span.unit, 1] += cells * weights[row]
        sums[span.unit, 2] += cells


@inner
def _sum_of(line: np.ndarray, marks: Bools) -> tuple[float, int]:
    total = cells = 0
    for column in range(len(line)):
        value, counts = line[column], marks[column]
        total += value if counts else 0
        cells += counts
    return np.float64(total), cells
