"""The product that makes a small picture of the raster inside the units."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyproj
from affine import Affine

from ecohealth.arrays import Bools, Ints
from ecohealth.raster.preview import Preview
from ecohealth.scan.product import Merge, Product
from ecohealth.scan.strips import Cutout, DecodedStrip, Overlay, Strip

# In pixels. A narrower line of no data is noise, and does not join a hole to the outside.
LEAST_WIDTH = 3


class Picks(NamedTuple):
    """The cells of a strip that are in the picture: their places there, and their values."""

    rows: Ints
    columns: Ints
    values: np.ndarray


@dataclass(frozen=True)
class Thumbnail(Product[Picks, Preview | None]):
    """A picture of evenly spaced cells. The result is None if the units hold none of them."""

    as_classes: bool = False
    """Whether it shows classes. If not, it shows the stored numbers, with any fill values."""

    def task(self, strip: DecodedStrip, rows: range) -> Picks:
        if not self.as_classes:
            return pick(strip.cutout, strip.thumbnail_step)
        picks = pick(strip.coded.cutout, strip.thumbnail_step)
        return picks._replace(values=strip.coded.code_of[picks.values])

    def start_merge(self, overlay: Overlay) -> "Canvas":
        return Canvas(overlay)


class Canvas(Merge[Picks, Preview | None]):
    """Collects the picked cells, and puts them together as a picture."""

    def __init__(self, overlay: Overlay) -> None:
        self.grid, self.step = overlay.raster.grid, overlay.thumbnail_step
        self.picks: list[Picks] = []

    def add(self, strip: Strip, picks: Picks) -> None:
        if len(picks.rows):
            self.picks.append(picks)

    def finish(self, centres: Ints) -> Preview | None:
        if not self.picks:
            return None
        rows, columns, _ = zip(*self.picks, strict=True)
        top, bottom = min(map(np.min, rows)), max(map(np.max, rows))
        left, right = min(map(np.min, columns)), max(map(np.max, columns))
        values = np.full((bottom - top + 1, right - left + 1), np.nan)
        for one in self.picks:
            values[one.rows - top, one.columns - left] = one.values
        transform = self.grid.transform @ Affine.scale(self.step) @ Affine.translation(left, top)
        return Preview(values, transform, pyproj.CRS.from_user_input(self.grid.crs))


def pick(cutout: Cutout, step: int) -> Picks:
    values, top, left, spans = cutout
    middle = step // 2
    spans = spans[spans["row"] % step == middle]
    first, last = (-((middle - spans[side]) // step) for side in ("start", "end"))
    # Take each cell once, even where units overlap.
    row, width = spans["row"] // step - top // step, int(last.max(initial=0)) + 1
    corner = int(first.min(initial=width - 1))
    depth = np.zeros((row.max(initial=0) + 1, width - corner), np.int32)
    np.add.at(depth, (row, first - corner), 1)
    np.add.at(depth, (row, last - corner), -1)
    rows, columns = np.nonzero(depth.cumsum(axis=1))
    rows, columns = (rows + top // step) * step + middle, columns + corner
    return Picks(rows // step, columns, values[rows - top, columns * step + middle - left])


def touch_outer_nodata(preview: Preview, overlay: Overlay) -> Bools:
    """Find the units whose bounding box meets the no data around the region, not a hole in it."""
    from scipy import ndimage

    square, margin = np.ones((LEAST_WIDTH, LEAST_WIDTH), bool), LEAST_WIDTH
    empty = np.pad(np.isnan(preview.values), margin, constant_values=True)
    regions, _ = ndimage.label(ndimage.binary_opening(empty, square))
    outside = (regions == regions[0, 0])[margin:-margin, margin:-margin]
    above_left = np.pad(outside.cumsum(axis=0).cumsum(axis=1), (1, 0))

    to_pixels = ~preview.transform @ overlay.raster.grid.transform
    corners = np.column_stack(to_pixels @ overlay.outlines.edges.reshape(-1, 2).T)
    units = overlay.outlines.unit.repeat(2)
    low, high = np.full((2, overlay.outlines.count, 2), [[[np.inf]], [[-np.inf]]])
    np.minimum.at(low, units, corners)
    np.maximum.at(high, units, corners)
    # One pixel wider on each side, because the preview skips cells.
    (left, top), (right, bottom) = (
        ends.clip(0, outside.shape[::-1]).astype(int).T for ends in (low - 1, high + 2)
    )
    within = above_left[bottom, right] - above_left[top, right] - above_left[bottom, left]
    return (within + above_left[top, left] > 0) & (low < high).all(axis=1)
