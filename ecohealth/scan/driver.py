"""Runs products over a raster: each strip is decoded once, and the parts are merged in order.

A halo is never read from the file, because one more row would mean decoding a whole row of
blocks again. A worker measures the middle rows of its strip, and returns the decoded rows at the
strip's top and bottom. The rows near each seam between strips are then measured from those.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import rasterio
from rasterio.windows import Window

from ecohealth.arrays import Ints
from ecohealth.progress import track
from ecohealth.raster.grid import within
from ecohealth.raster.legends import Numbering
from ecohealth.scan.product import Merge, Product, Results
from ecohealth.scan.strips import Cutout, DecodedStrip, Overlay, Strip, frame_of, read_cutout
from ecohealth.workers import Workers

# Each block is decoded once and is not needed again, so GDAL's cache can be small.
GDAL_CACHE_BYTES = 2**25

Merges = Mapping[Product[Any, Any], Merge[Any, Any]]


def scan(
    overlay: Overlay,
    products: Iterable[Product[Any, Any]],
    workers: Workers,
    *,
    label: str,
    classes: Numbering = None,
) -> Results:
    """Measure all the products in one pass."""
    merges = {product: product.start_merge(overlay) for product in products}
    seams = _Seams(overlay, classes, {one: merge for one, merge in merges.items() if one.halo})
    task = partial(_measure_strip, list(merges), seams.halo, classes)
    centres = np.zeros(overlay.outlines.count, np.int64)
    with rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES), ExitStack() as stack:
        for opened in overlay.raster, *merges:
            stack.callback(opened.close)
        measured = track(workers.map(task, overlay.strips), label, len(overlay.strips))
        for (inside, parts, margins), strip in zip(measured, overlay.strips, strict=True):
            centres[strip.units] += inside
            if margins:
                seams.add(strip, *margins)
            for place, merge in enumerate(merges.values()):
                if place in parts:
                    merge.add(strip, parts[place])
        seams.measure_above(overlay.raster.grid.height + seams.halo)
    return Results({product: merge.finish(centres) for product, merge in merges.items()})


def _measure_strip(
    products: Sequence[Product[Any, Any]], halo: int, classes: Numbering, strip: Strip
) -> tuple[Ints, dict[int, Any], list[Cutout]]:
    """Return the units' counts of cell centres, the products' parts, and the strip's two margins.

    A part's key is its product's place in the list. A product with no rows to measure has no part.
    """
    spans, centres = strip.trace()
    if not len(spans):
        return centres, {}, []
    decoded = DecodedStrip(**vars(strip), cutout=read_cutout(strip.raster, spans), classes=classes)
    all_rows, parts = range(strip.top, strip.bottom), {}
    has_seams = halo > 0 and len(all_rows) < strip.raster.grid.height
    for place, product in enumerate(products):
        if rows := all_rows[halo:-halo] if has_seams and product.halo else all_rows:
            parts[place] = product.task(decoded, rows)
    ends = [all_rows[: 2 * halo], all_rows[-2 * halo :]] if has_seams else []
    return centres, parts, [_margin(decoded, rows) for rows in ends]


def _margin(strip: DecodedStrip, rows: range) -> Cutout:
    """Copy a few rows. Their spans number the units as the overlay does, not as the strip does."""
    values, top, left, spans = strip.cutout
    spans = spans[(spans["row"] >= rows.start) & (spans["row"] < rows.stop)]
    spans["unit"] = strip.units[spans["unit"]]
    first = max(rows.start, top)
    return Cutout(values[first - top :][: max(rows.stop - first, 0)].copy(), first, left, spans)


class _Seams:
    """Measures the rows whose halo reaches into another strip."""

    def __init__(self, overlay: Overlay, classes: Numbering, merges: Merges) -> None:
        self.overlay, self.classes, self.merges = overlay, classes, merges
        self.halo = max((product.halo for product in merges), default=0)
        self.margins: list[Cutout] = []
        self.next_row = 0

    def add(self, strip: Strip, upper: Cutout, lower: Cutout) -> None:
        """Measure all that lies above the middle rows of the next strip."""
        self.measure_above(strip.top)
        self.margins.append(upper)
        self.measure_above(min(strip.top + 2 * self.halo, strip.bottom))
        if strip.bottom - strip.top > 2 * self.halo:
            self.margins, self.next_row = [lower], strip.bottom - self.halo

    def measure_above(self, unknown_row: int) -> None:
        """Measure the remaining rows whose halo ends above this row."""
        start, stop = self.next_row, unknown_row - self.halo
        if start >= stop:
            return
        if margins := [margin for margin in self.margins if len(margin.spans)]:
            strip = self._joined(margins)
            if rows := range(max(start, strip.top), min(stop, strip.bottom)):
                for product, merge in self.merges.items():
                    merge.add(strip, product.task(strip, rows))
        self.margins = [one for one in margins if one.top + len(one.values) > stop - self.halo]
        self.next_row = stop

    def _joined(self, margins: Sequence[Cutout]) -> DecodedStrip:
        spans = np.concatenate([margin.spans for margin in margins])
        spans = spans[np.argsort(spans["unit"], kind="stable")]
        units, spans["unit"] = np.unique(spans["unit"], return_inverse=True)
        left, top, width, height = (frame := frame_of(spans)).flatten()
        values = np.empty((height, width), self.overlay.raster.dtype)
        for part in margins:
            place = Window(part.left, part.top, *part.values.shape[::-1])
            shared = place.intersection(frame)
            values[within(shared, frame).toslices()] = part.values[within(shared, place).toslices()]
        strip = self.overlay.strip(top, top + height, units)
        cutout = Cutout(values, top, left, spans)
        return DecodedStrip(**vars(strip), cutout=cutout, classes=self.classes)
