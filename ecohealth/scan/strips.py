"""A raster is worked through in strips of rows, each a pure task with a small result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeVar

import numpy as np
import rasterio
from geopandas import GeoSeries
from rasterio.windows import Window

from ecohealth.arrays import Floats, Ints
from ecohealth.progress import track
from ecohealth.raster.cell_sizes import CellSizes, measure_cells, refuse_rotated
from ecohealth.raster.mosaic import Mosaic
from ecohealth.raster.virtual import ArrayRaster, Overlap
from ecohealth.scan.outlines import Outlines, first_row, lay_on
from ecohealth.scan.spans import trace_spans
from ecohealth.workers import Workers

Raster = Mosaic | ArrayRaster | Overlap
Result = TypeVar("Result")

# The usual block heights divide it, so that one landscape is cut alike however it is stored.
STRIP_ROWS = 512
STRIP_BYTES = 2**27
SAMPLE_CELLS = 2 * 10**8
# A block is decoded once and never wanted again, so GDAL need keep few.
GDAL_CACHE_BYTES = 2**25


@dataclass(frozen=True, kw_only=True)
class Strip:
    raster: Raster
    top: int
    bottom: int
    unit: Ints
    edges: Floats
    units: Ints
    """The distinct units, which spans number by their place here."""
    sizes: np.ndarray
    """The cell sizes of its rows. Empty above and below the raster."""
    stretch: Floats
    """Of each of `units`."""
    shrinkage: Floats | None = None
    """See `CellSizes`."""

    def trace(self) -> tuple[np.ndarray, Ints]:
        """The spans on the raster, and each unit's cell centres, those off the raster included."""
        centres = np.zeros(len(self.units), np.int64)
        width = self.raster.grid.width if len(self.sizes) else 0
        return trace_spans(self.unit, self.edges, self.top, self.bottom, width, centres), centres


@dataclass(frozen=True)
class Cutout:
    """The least rectangle around some spans. Only the blocks that they touch hold values."""

    values: np.ndarray
    top: int
    left: int


@dataclass(frozen=True)
class Overlay:
    """Units on a raster, cut into strips."""

    raster: Raster
    outlines: Outlines
    ground: CellSizes
    strips: tuple[Strip, ...]
    is_sample: bool = False

    @property
    def cell_size_m(self) -> float:
        """The side of a square as large as the typical unit's cells."""
        rows, known = self.outlines.centroids[:, 1], self.outlines.on_raster
        areas = self.ground.rows["area"].take(rows[known].astype(int), mode="clip")
        return float(np.median(np.sqrt(areas) * self.ground.stretch[known]))

    def run(
        self, task: Callable[[Strip], Result], workers: Workers, label: str
    ) -> Iterator[Result]:
        """Each strip's result, from the top down."""
        try:
            with rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES):
                yield from track(workers.map(task, self.strips), label, len(self.strips))
        finally:
            self.raster.close()

    def runs_like(self, other: "Overlay") -> bool:
        """Whether the other overlay has the same units in the same strips of the same grid."""
        return (
            self.raster.grid == other.raster.grid
            and np.array_equal(self.outlines.unit, other.outlines.unit)
            and np.array_equal(self.outlines.edges, other.outlines.edges)
            and [strip.top for strip in self.strips] == [strip.top for strip in other.strips]
        )

    def sampled(self) -> "Overlay":
        """Evenly spread strips, for a quick look."""
        cells = sum(len(strip.sizes) for strip in self.strips) * self.raster.grid.width
        step = max(1, -(-cells // SAMPLE_CELLS))
        strips = self.strips[min(step, len(self.strips)) // 2 :: step]
        return replace(self, strips=strips, is_sample=step > 1)


def overlay_units(
    raster: Raster, shapes: GeoSeries | None, *, strip_rows: int | None = None
) -> Overlay:
    refuse_rotated(raster.grid, raster.name)
    outlines = lay_on(raster.grid, shapes, name=raster.name)
    ground = measure_cells(raster.grid, outlines.centroids)
    cuts = _cuts(raster, outlines, strip_rows or _strip_rows(raster, outlines))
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
            units, unit = np.unique(outlines.unit[edges], return_inverse=True)
            strip = Strip(
                raster=raster,
                top=top,
                bottom=bottom,
                unit=unit,
                edges=outlines.edges[edges],
                units=units,
                sizes=ground.rows[max(top, 0) : max(bottom, 0)],
                stretch=ground.stretch[units],
                shrinkage=ground.shrinkage,
            )
            strips.append(strip)
    return Overlay(raster, outlines, ground, tuple(strips))


def _strip_rows(raster: Raster, outlines: Outlines) -> int:
    columns = np.ptp(outlines.edges[:, ::2].clip(0, raster.grid.width)) if outlines.unit.size else 0
    block_rows = raster.block_shape[0]
    rows = block_rows if block_rows > STRIP_ROWS else STRIP_ROWS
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
    if not len(spans):
        return Window(0, 0, 0, 0)
    left, top = int(spans["start"].min()), int(spans["row"].min())
    return Window(left, top, int(spans["end"].max()) - left, int(spans["row"].max()) + 1 - top)


def read_cutout(raster: Raster, spans: np.ndarray) -> Cutout:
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
