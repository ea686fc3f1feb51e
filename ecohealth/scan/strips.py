"""Units laid over a raster and cut into strips of rows, and the reading of one strip."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from geopandas import GeoSeries
from rasterio.windows import Window

from ecohealth.arrays import Floats, Ints
from ecohealth.raster.cell_sizes import CellSizes, measure_cells, refuse_rotated
from ecohealth.raster.grid import within
from ecohealth.raster.virtual import Raster
from ecohealth.scan.codes import Coded, code_cells
from ecohealth.scan.outlines import Outlines, first_row, lay_on, trace_spans

# The usual block heights divide this number, so a landscape is cut alike however it is stored.
STRIP_ROWS = 512
STRIP_BYTES = 2**27
SAMPLE_CELLS = 2 * 10**8
THUMBNAIL_PIXELS = 1000


@dataclass(frozen=True)
class Cutout:
    """The smallest rectangle around some spans. Only the cells under the spans are meaningful."""

    values: np.ndarray
    top: int
    left: int

    @property
    def corner(self) -> tuple[int, int]:
        return self.top, self.left

    @classmethod
    def joined(cls, parts: Sequence["Cutout"], frame: Window) -> "Cutout":
        """Copy cutouts of different rows into one frame."""
        left, top, width, height = frame.flatten()
        values = np.empty((height, width), parts[0].values.dtype)
        for part in parts:
            place = Window(part.left, part.top, *part.values.shape[::-1])
            shared = place.intersection(frame)
            values[within(shared, frame).toslices()] = part.values[within(shared, place).toslices()]
        return cls(values, top, left)


@dataclass(frozen=True, kw_only=True)
class Strip:
    """Some rows of the raster, with the units that reach them."""

    raster: Raster
    top: int
    bottom: int
    """One past the last row."""
    units: Ints
    """The overlay's numbers of these units. Within a strip, a unit's number is its place here."""
    sizes: np.ndarray
    """The cell sizes of each row. It is empty for a strip above or below the raster."""
    stretch: Floats
    """For each of `units`. See `CellSizes` for this and for `shrinkage`."""
    shrinkage: Floats | None
    thumbnail_step: int
    edges: Floats = field(default_factory=lambda: np.empty((0, 4)))
    """The edges of the units' outlines that cross these rows."""
    edge_units: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    def trace(self) -> tuple[np.ndarray, Ints]:
        """Return the spans on the raster, and each unit's count of cell centres on or off it."""
        centres = np.zeros(len(self.units), np.int64)
        width = self.raster.grid.width if len(self.sizes) else 0
        spans = trace_spans(self.edge_units, self.edges, self.top, self.bottom, width, centres)
        return spans, centres

    def decoded(
        self, spans: np.ndarray, cutout: Cutout, classes: Mapping[int, int] | None
    ) -> "DecodedStrip":
        return DecodedStrip(**vars(self), spans=spans, cutout=cutout, classes=classes)


@dataclass(frozen=True, kw_only=True)
class DecodedStrip(Strip):
    """A strip with its cells in memory. All products of a scan share it."""

    spans: np.ndarray
    """Which cells lie in which unit, sorted by unit, row and column."""
    cutout: Cutout
    """The stored numbers."""
    classes: Mapping[int, int] | None
    # Not a cached_property: in Python 3.11, all threads would wait for its one lock.
    _coded: list[Coded] = field(default_factory=list, init=False)

    @property
    def coded(self) -> Coded:
        """The cells as classes."""
        if not self._coded:
            self._coded.append(code_cells(self.raster, self.cutout, self.spans, self.classes))
        return self._coded[0]

    def read(self, raster: Raster) -> Cutout:
        """Return the same cells of any raster on this grid."""
        return self.cutout if raster == self.raster else read_cutout(raster, self.spans)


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
        return Strip(
            raster=self.raster,
            top=top,
            bottom=bottom,
            units=units,
            sizes=self.cell_sizes.rows[max(top, 0) : max(bottom, 0)],
            stretch=self.cell_sizes.stretch[units],
            shrinkage=self.cell_sizes.shrinkage,
            thumbnail_step=self.thumbnail_step,
        )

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
        cells = sum(len(strip.sizes) for strip in self.strips) * self.raster.grid.width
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
    by_strip = np.split(
        edge[np.argsort(strip_of, kind="stable")],
        np.bincount(strip_of, minlength=len(cuts) - 1).cumsum(),
    )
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
    return Cutout(values, top, left)


def _touched_columns(spans: np.ndarray, block_width: int) -> list[list[int]]:
    """The ranges of columns whose blocks some span touches."""
    closing = np.bincount((spans["end"] - 1) // block_width + 1)
    opening = np.bincount(spans["start"] // block_width, minlength=len(closing))
    touched = (opening - closing).cumsum() > 0
    return (np.flatnonzero(np.diff(touched, prepend=False)).reshape(-1, 2) * block_width).tolist()
