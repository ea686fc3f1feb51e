"""Runs products over a raster: each strip is decoded once, and the parts are merged in order.

A halo is never read from the file, because one more row would mean decoding a whole row of
blocks again. A worker measures the middle rows of its strip, and returns the decoded rows at the
strip's top and bottom. The rows near each seam between strips are then measured from those.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import rasterio

from ecohealth.arrays import Ints
from ecohealth.progress import track
from ecohealth.scan.product import Merge, Product, Results
from ecohealth.scan.strips import Cutout, DecodedStrip, Overlay, Strip, frame_of, read_cutout
from ecohealth.workers import Workers

# Each block is decoded once and is not needed again, so GDAL's cache can be small.
GDAL_CACHE_BYTES = 2**25


def scan(
    overlay: Overlay,
    products: Iterable[Product[Any, Any]],
    workers: Workers,
    *,
    label: str,
    classes: Mapping[int, int] | None = None,
) -> Results:
    """Measure all the products in one pass. For `classes`, see `code_cells`."""
    merges = {product: product.start_merge(overlay) for product in products}
    seams = _Seams(overlay, classes, {one: merge for one, merge in merges.items() if one.halo})
    task = partial(_measure_strip, list(merges), seams.halo, classes)
    centres = np.zeros(overlay.outlines.count, np.int64)
    with rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES), ExitStack() as stack:
        for opened in overlay.raster, *merges:
            stack.callback(opened.close)
        measured = track(workers.map(task, overlay.strips), label, len(overlay.strips))
        for found, strip in zip(measured, overlay.strips, strict=True):
            centres[strip.units] += found.centres
            if found.margins:
                seams.add(strip, *found.margins)
            for place, merge in enumerate(merges.values()):
                if place in found.parts:
                    merge.add(strip, found.parts[place])
        seams.measure_above(overlay.raster.grid.height + seams.halo)
    return Results({product: merge.finish(centres) for product, merge in merges.items()})


@dataclass(frozen=True)
class _Margin:
    """A few decoded rows. Its spans number the units as the overlay does, not as a strip does."""

    spans: np.ndarray
    cutout: Cutout

    @classmethod
    def of(cls, strip: DecodedStrip, rows: range) -> "_Margin":
        spans = strip.spans[(strip.spans["row"] >= rows.start) & (strip.spans["row"] < rows.stop)]
        spans["unit"] = strip.units[spans["unit"]]
        top = max(rows.start, strip.cutout.top)
        values = strip.cutout.values[top - strip.cutout.top :][: max(rows.stop - top, 0)]
        return cls(spans, Cutout(values.copy(), top, strip.cutout.left))

    @property
    def bottom(self) -> int:
        return self.cutout.top + len(self.cutout.values)


@dataclass(frozen=True)
class _Measured:
    """What a worker returns for one strip."""

    centres: Ints
    parts: dict[int, Any]
    """By the product's place in the list. A product that had no rows to measure has no part."""
    margins: tuple[_Margin, _Margin] | None = None


def _measure_strip(
    products: Sequence[Product[Any, Any]],
    halo: int,
    classes: Mapping[int, int] | None,
    strip: Strip,
) -> _Measured:
    spans, centres = strip.trace()
    if not len(spans):
        return _Measured(centres, {})
    decoded = strip.decoded(spans, read_cutout(strip.raster, spans), classes)
    all_rows, parts = range(strip.top, strip.bottom), {}
    has_seams = halo > 0 and len(all_rows) < strip.raster.grid.height
    for place, product in enumerate(products):
        if rows := all_rows[halo:-halo] if has_seams and product.halo else all_rows:
            parts[place] = product.task(decoded, rows)
    if not has_seams:
        return _Measured(centres, parts)
    upper, lower = all_rows[: 2 * halo], all_rows[-2 * halo :]
    return _Measured(centres, parts, (_Margin.of(decoded, upper), _Margin.of(decoded, lower)))


class _Seams:
    """Measures the rows whose halo reaches into another strip."""

    def __init__(
        self,
        overlay: Overlay,
        classes: Mapping[int, int] | None,
        merges: Mapping[Product[Any, Any], Merge[Any, Any]],
    ) -> None:
        self.overlay, self.classes, self.merges = overlay, classes, merges
        self.halo = max((product.halo for product in merges), default=0)
        self.margins: list[_Margin] = []
        self.next_row = 0

    def add(self, strip: Strip, upper: _Margin, lower: _Margin) -> None:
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
        self.margins = [margin for margin in margins if margin.bottom > stop - self.halo]
        self.next_row = stop

    def _joined(self, margins: Sequence[_Margin]) -> DecodedStrip:
        spans = np.concatenate([margin.spans for margin in margins])
        spans = spans[np.argsort(spans["unit"], kind="stable")]
        units, spans["unit"] = np.unique(spans["unit"], return_inverse=True)
        frame = frame_of(spans)
        cutout = Cutout.joined([margin.cutout for margin in margins], frame)
        strip = self.overlay.strip(frame.row_off, frame.row_off + frame.height, units)
        return strip.decoded(spans, cutout, self.classes)
