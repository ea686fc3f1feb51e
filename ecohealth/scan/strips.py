"""Units laid over a raster and cut into strips of rows, and the decoding of one strip."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from geopandas import GeoSeries
from rasterio.windows import Window

from ecohealth.arrays import Floats, Ints
from ecohealth.compiled import kernel
from ecohealth.errors import InputError
from ecohealth.limits import CLASSES
from ecohealth.raster.cell_sizes import CellSizes, measure_cells, refuse_rotated
from ecohealth.raster.legends import LARGEST_CODE, UNLISTED, Numbering
from ecohealth.raster.virtual import Raster
from ecohealth.scan.outlines import Outlines, first_row, lay_on, trace_spans
from ecohealth.scan.sums import NONE

# The usual block heights divide this number, so a landscape is cut alike however it is stored.
STRIP_ROWS = 512
STRIP_BYTES = 2**27
SAMPLE_CELLS = 2 * 10**8
THUMBNAIL_PIXELS = 1000
_SLOTS = 4096


class Cutout(NamedTuple):
    """The smallest rectangle around some spans. Only the cells under the spans are meaningful."""

    values: np.ndarray
    top: int
    left: int
    spans: np.ndarray
    """Which cells lie in which unit, sorted by unit, row and column."""


class Coded(NamedTuple):
    """Class codes of any data type, as the bytes that the kernels read.

    A "kind" is a number below NONE that stands for one class within one strip.
    """

    cutout: Cutout
    """One byte for each cell."""
    kind_of: Ints
    """The kind of each byte. Bytes of one class share a kind."""
    codes: Ints
    """The code of each kind."""

    @property
    def code_of(self) -> Floats:
        """The code of each byte, or NaN for no data."""
        return np.append(self.codes, np.full(NONE + 1 - len(self.codes), np.nan))[self.kind_of]

    def merged(self, codes: Collection[int]) -> "Coded":
        """Treat these codes as one class with the code 0, and all others as no data."""
        kind_of = np.where(np.isin(self.code_of, list(codes)), 0, NONE).astype(np.int32)
        return Coded(self.cutout, kind_of, np.zeros(1, np.int64))


@dataclass(frozen=True)
class Strip:
    """Some rows of the raster, with the units that reach them."""

    raster: Raster
    top: int
    bottom: int
    """One past the last row."""
    units: Ints
    """The overlay's numbers of these units. Within a strip, a unit's number is its place here."""
    sizes: CellSizes
    """The cell sizes of these rows and units. It has no rows if the strip is off the raster."""
    thumbnail_step: int
    edges: Floats = field(default_factory=lambda: np.empty((0, 4)))
    """The edges of the units' outlines that cross these rows."""
    edge_units: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    def trace(self) -> tuple[np.ndarray, Ints]:
        """Return the spans on the raster, and each unit's count of cell centres on or off it."""
        centres = np.zeros(len(self.units), np.int64)
        width = self.raster.grid.width if len(self.sizes.rows) else 0
        spans = trace_spans(self.edge_units, self.edges, self.top, self.bottom, width, centres)
        return spans, centres


@dataclass(frozen=True, kw_only=True)
class DecodedStrip(Strip):
    """A strip with its cells in memory. All products of a scan share it."""

    cutout: Cutout
    """The stored numbers."""
    classes: Numbering
    # Not a cached_property: in Python 3.11, all threads would wait for its one lock.
    _coded: list[Coded] = field(default_factory=list, init=False)

    @property
    def coded(self) -> Coded:
        """The cells as classes."""
        if not self._coded:
            self._coded.append(code_cells(self.raster, self.cutout, self.classes))
        return self._coded[0]

    @property
    def row_areas(self) -> Floats:
        """The area of a cell in each row, from the first row of the cutout on."""
        return self.sizes.rows["area"][self.cutout.top - self.top :].copy()

    def read(self, raster: Raster) -> Cutout:
        """Return the same cells of any raster on this grid."""
        return self.cutout if raster == self.raster else read_cutout(raster, self.cutout.spans)


@dataclass(frozen=True)
class Overlay:
    """Units laid over a raster, cut into strips."""

    raster: Raster
    outlines: Outlines
    cell_sizes: CellSizes
    thumbnail_step: int
    """A picture of the units takes one cell in this many, across and down."""
    strips: tuple[Strip, ...] = ()
    is_sample: bool = False

    @property
    def cell_size_m(self) -> float:
        """The side of a square with the area of a cell in the median unit."""
        rows, known = self.outlines.centroids[:, 1], self.outlines.on_raster
        areas = self.cell_sizes.rows["area"].take(rows[known].astype(int), mode="clip")
        return float(np.median(np.sqrt(areas) * self.cell_sizes.stretch[known]))

    def strip(self, top: int, bottom: int, units: Ints) -> Strip:
        """Return these rows and units as a strip without edges."""
        rows, stretch, shrinkage = self.cell_sizes
        sizes = CellSizes(rows[max(top, 0) : max(bottom, 0)], stretch[units], shrinkage)
        return Strip(self.raster, top, bottom, units, sizes, self.thumbnail_step)

    def has_same_strips(self, other: "Overlay") -> bool:
        """Whether the other overlay has the same units in the same strips of the same grid."""
        return (
            self.raster.grid == other.raster.grid
            and np.array_equal(self.outlines.unit, other.outlines.unit)
            and np.array_equal(self.outlines.edges, other.outlines.edges)
            and [strip.top for strip in self.strips] == [strip.top for strip in other.strips]
        )

    def sampled(self) -> "Overlay":
        """Keep only some evenly spread strips, for a quick check of a large raster."""
        cells = sum(len(strip.sizes.rows) for strip in self.strips) * self.raster.grid.width
        step = max(1, -(-cells // SAMPLE_CELLS))
        strips = self.strips[min(step, len(self.strips)) // 2 :: step]
        return replace(self, strips=strips, is_sample=step > 1)


def overlay_units(
    raster: Raster, shapes: GeoSeries | None, *, strip_rows: int | None = None
) -> Overlay:
    """Lay the units over the raster. Without shapes, the whole raster is one unit."""
    refuse_rotated(raster.grid, raster.name)
    outlines = lay_on(raster.grid, shapes, name=raster.name)
    points = outlines.edges.reshape(-1, 2).clip(0, [raster.grid.width, raster.grid.height])
    columns, rows = np.ptp(points, axis=0) if len(points) else (0, 0)
    step = int(max(columns, rows)) // THUMBNAIL_PIXELS + 1
    overlay = Overlay(raster, outlines, measure_cells(raster.grid, outlines.centroids), step)
    cuts = _cuts(raster, outlines, strip_rows or _strip_rows(raster, columns))
    first = np.searchsorted(cuts, first_row(outlines.edges[:, 1]), side="right") - 1
    counts = np.searchsorted(cuts, first_row(outlines.edges[:, 3])) - first
    edge = np.repeat(np.arange(len(first)), counts)
    strip_of = np.arange(len(edge)) + np.repeat(first - (counts.cumsum() - counts), counts)
    ends = np.bincount(strip_of, minlength=len(cuts) - 1).cumsum()
    by_strip = np.split(edge[np.argsort(strip_of, kind="stable")], ends)
    strips = []
    for (top, bottom), edges in zip(pairwise(cuts.tolist()), by_strip, strict=False):
        if len(edges):
            units, edge_units = np.unique(outlines.unit[edges], return_inverse=True)
            strip = overlay.strip(top, bottom, units)
            strips.append(replace(strip, edges=outlines.edges[edges], edge_units=edge_units))
    return replace(overlay, strips=tuple(strips))


def _strip_rows(raster: Raster, columns: float) -> int:
    rows = max(raster.block_shape[0], STRIP_ROWS)
    while rows * columns * raster.dtype.itemsize > STRIP_BYTES and rows > 8:
        rows //= 2
    return rows


def _cuts(raster: Raster, outlines: Outlines, rows: int) -> Ints:
    """The rows at which strips begin. Off the raster, where nothing is read, strips are taller."""
    height, ends = raster.grid.height, first_row(outlines.edges[:, 1::2])
    highest, lowest = int(ends.min(initial=0)), int(ends.max(initial=height))
    above = np.arange(0, highest - 2**16, -(2**16))
    below = np.arange(height, lowest + 2**16, 2**16)
    return np.unique(np.concatenate([above, np.arange(0, height, rows), below]))


def frame_of(spans: np.ndarray) -> Window:
    left, top = int(spans["start"].min()), int(spans["row"].min())
    return Window(left, top, int(spans["end"].max()) - left, int(spans["row"].max()) + 1 - top)


def read_cutout(raster: Raster, spans: np.ndarray) -> Cutout:
    """Decode only the blocks that the spans touch."""
    left, top, width, height = frame_of(spans).flatten()
    values = np.empty((height, width), raster.dtype)
    for start, end in _touched_columns(spans, raster.block_shape[1]):
        start, end = max(start, left), min(end, left + width)
        raster.read(Window(start, top, end - start, height), values[:, start - left : end - left])
    return Cutout(values, top, left, spans)


def _touched_columns(spans: np.ndarray, block_width: int) -> list[list[int]]:
    """The ranges of columns whose blocks some span touches."""
    closing = np.bincount((spans["end"] - 1) // block_width + 1)
    opening = np.bincount(spans["start"] // block_width, minlength=len(closing))
    touched = (opening - closing).cumsum() > 0
    return (np.flatnonzero(np.diff(touched, prepend=False)).reshape(-1, 2) * block_width).tolist()


def code_cells(raster: Raster, cutout: Cutout, classes: Numbering) -> Coded:
    stored = np.arange(NONE, dtype=float)
    if cutout.values.dtype != np.uint8:
        cells, stored = np.empty(cutout.values.shape, np.uint8), np.full(NONE, np.nan)
        fits = _number_values(cutout, cells, stored)
        if not fits and (stored[1:] % 1 == 0).all():  # Fractions get a message of their own.
            CLASSES.enforce(NONE, raster.name)
        cutout = cutout._replace(values=cells)
    blank = ~(abs(stored) <= LARGEST_CODE) | np.isin(stored, raster.blanks)
    if fractions := [value for value in stored[~blank].tolist() if value % 1]:
        raise InputError(
            f"{raster.name} holds the value {fractions[0]:.6g}, which is not a class code. Name a "
            "raster of classes. If this is one, resample it again by nearest neighbour."
        )
    codes = np.where(blank, 0, stored).astype(np.int64).tolist()
    kind_of = np.full(NONE, NONE, np.int32)
    kinds: dict[int, int] = {}
    for byte in np.flatnonzero(~blank).tolist():
        code = codes[byte] if classes is None else classes.get(codes[byte], UNLISTED + codes[byte])
        kind_of[byte] = kinds.setdefault(code, len(kinds))
    return Coded(cutout, kind_of, np.array(list(kinds), np.int64))


@kernel
def _number_values(cutout: Cutout, cells: np.ndarray, stored: Floats) -> bool:
    """Give each distinct value a byte, and NaN the byte 0. Return False if there are too many."""
    values, top, left, spans = cutout
    byte_in_slot = np.zeros(_SLOTS, np.uint8)
    count, previous, byte = 1, np.nan, 0
    for span in spans:
        source = values[span.row - top, span.start - left : span.end - left]
        target = cells[span.row - top, span.start - left : span.end - left]
        for column in range(len(source)):
            value = np.float64(source[column])
            if value != value:
                previous, byte = value, 0
            elif value != previous:
                slot = int(min(abs(value), 2.0**40)) % _SLOTS
                while byte_in_slot[slot] and stored[byte_in_slot[slot]] != value:
                    slot = (slot + 1) % _SLOTS
                if not byte_in_slot[slot]:
                    if count == NONE:
                        return False
                    byte_in_slot[slot], stored[count] = count, value
                    count += 1
                previous, byte = value, byte_in_slot[slot]
            target[column] = byte
    return True
