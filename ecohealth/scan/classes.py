"""The scan of a raster of classes: from strips to the sums of each unit and class."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ecohealth.arrays import Ints
from ecohealth.errors import InputError
from ecohealth.raster.preview import Preview
from ecohealth.scan.codes import NONE, Coded, code_cells
from ecohealth.scan.distortion import true_areas
from ecohealth.scan.inner_cells import count_across_seam, count_inner, valid_spans
from ecohealth.scan.means import Averager, Totals
from ecohealth.scan.patches import Piece, Stitcher
from ecohealth.scan.spans import SPAN
from ecohealth.scan.strips import Cutout, Overlay, Strip, read_cutout
from ecohealth.scan.sums import Sums
from ecohealth.scan.sweep import scan_strip
from ecohealth.scan.thumbnail import Picks, paste, pick, thinning
from ecohealth.workers import Workers


@dataclass(frozen=True)
class _Found:
    centres: Ints
    pieces: tuple[tuple[Piece, Ints], ...] = ()
    """With their codes: that of the classes, and then that of the merged ones."""
    inner_cells: Ints | None = None
    rim: np.ndarray | None = None
    """The valid spans of the first two and the last two rows."""
    picks: Picks | None = None
    totals: Totals | None = None


@dataclass(frozen=True, kw_only=True)
class _Task:
    same_as: Mapping[int, int]
    merged: Collection[int]
    diagonal: bool
    inner_cells: bool
    step: int
    average: Callable[[Strip, np.ndarray, Cutout], Totals] | None

    def __call__(self, strip: Strip) -> _Found:
        spans, centres = strip.trace()
        if not len(spans):
            return _Found(centres)
        cutout = read_cutout(strip.raster, spans)
        coded = code_cells(strip.raster, cutout, spans, self.same_as)
        codings = [coded, coded.merged(self.merged)] if self.merged else [coded]
        found = _Found(centres, tuple((self._sweep(c, spans, strip), c.codes) for c in codings))
        if self.inner_cells:
            valid = valid_spans(coded.cells, (coded.top, coded.left), coded.kind_of, spans)
            counts = np.zeros_like(centres)
            count_inner(valid, counts)
            rim = valid[(valid["row"] < strip.top + 2) | (valid["row"] >= strip.bottom - 2)]
            rim["unit"] = strip.units[rim["unit"]]
            found = replace(found, inner_cells=counts, rim=rim)
        if self.step:
            picks = pick(coded.cells, coded.top, coded.left, spans, self.step)
            codes = np.append(coded.codes, np.full(NONE + 1 - len(coded.codes), np.nan))
            found = replace(found, picks=replace(picks, values=codes[coded.kind_of[picks.values]]))
        return replace(found, totals=self.average(strip, spans, cutout)) if self.average else found

    def _sweep(self, coded: Coded, spans: np.ndarray, strip: Strip) -> Piece:
        cells = coded.cells, (coded.top, coded.left), coded.kind_of, spans
        piece = Piece(*scan_strip(*cells, strip.top, strip.sizes, strip.stretch, self.diagonal))
        return replace(piece, true_areas=true_areas(coded, spans, strip, piece.tally_keys))


def scan_classes(
    overlay: Overlay,
    workers: Workers,
    *,
    same_as: Mapping[int, int] | None = None,
    merged: Collection[int] = (),
    neighbours: int = 8,
    inner_cells: bool = False,
    preview: bool = False,
    averager: Averager | None = None,
    label: str = "Land use",
) -> tuple[Sums, Preview | None]:
    """`same_as` replaces codes before patches are found, and so can merge them into classes.

    The classes in `merged` are also measured as one. An `averager` is fed in the same pass, and
    takes its mask from these cells.
    """
    if neighbours not in (4, 8):
        raise InputError(f"neighbours is {neighbours}. Give 8, or 4 to leave out the diagonals.")
    task = _Task(
        same_as=dict(same_as or {}),
        merged=merged,
        diagonal=neighbours == 8,
        inner_cells=inner_cells,
        step=thinning(overlay) if preview else 0,
        average=averager.task if averager else None,
    )
    stitchers = [
        Stitcher(overlay.raster.name, overlay.ground.stretch, diagonal=task.diagonal)
        for _ in range(2)
    ]
    centres, inner = np.zeros((2, overlay.outlines.count), np.int64)
    rim, picks = np.empty(0, SPAN), []
    for found, strip in zip(overlay.run(task, workers, label), overlay.strips, strict=True):
        centres[strip.units] += found.centres
        for stitcher, (piece, codes) in zip(stitchers, found.pieces, strict=False):
            rows = range(strip.top, strip.bottom)
            stitcher.add(piece, strip.units, codes, rows, strip.sizes["upper"][0])
        if found.rim is not None and found.inner_cells is not None:
            inner[strip.units] += found.inner_cells
            count_across_seam(rim, found.rim, strip.top, inner)
            rim = found.rim
        picks += [found.picks] if found.picks else []
        if averager and found.totals:
            averager.add(strip, found.totals)
    if averager:
        averager.close()
    sums = stitchers[0].finish(centres, inner if inner_cells else None)
    if merged:
        sums = replace(sums, merged=stitchers[1].finish(centres, None))
    return sums, paste(overlay, picks, task.step)
