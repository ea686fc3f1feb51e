"""Draws a map as a picture of coloured classes, and resamples a raster's classes to its pixels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from affine import Affine
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba_array
from matplotlib.transforms import Bbox
from rasterio.warp import Resampling, reproject
from scipy.ndimage import binary_erosion

from ecohealth.arrays import Bools, Floats, Ints
from ecohealth.model.palette import NO_DATA_COLOUR
from ecohealth.output.figures.frame import Box, Frame
from ecohealth.raster.preview import Preview
from ecohealth.views.colouring import MISSING

BLANK = -2
"""The class of a pixel that shows nothing."""
_STRIPE_PT = 4.0
_UNSURE_PIXELS = 2  # Borders are simplified for drawing.


class Picture(Artist):
    """An image like that of `imshow`, but ten times as fast, and with stripes for no data."""

    zorder = 2

    def __init__(self, pixels: Ints, colours: Sequence[str], bounds: Box) -> None:
        super().__init__()
        self.pixels, self.bounds = pixels, bounds
        # BLANK and MISSING count from the end.
        rgba = to_rgba_array([*colours, "#ffffff00", NO_DATA_COLOUR])
        self._table = (rgba * 255).round().astype(np.uint8).view(np.uint32).ravel()
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        assert self.axes is not None
        whole = Bbox.from_extents(*self.bounds).transformed(self.axes.transData)
        shown = Bbox.intersection(whole, self.axes.bbox)
        if shown is None or not self.get_visible():
            return
        zoom = renderer.get_image_magnification()
        (left, bottom), (right, top) = np.round(shown.get_points() * zoom)
        across = ((np.arange(left, right) + 0.5) / zoom - whole.x0) / whole.width
        down = (whole.y1 - (np.arange(bottom, top) + 0.5) / zoom) / whole.height
        rows, columns = self.pixels.shape
        classes = self.pixels.take((down * rows).astype(int), axis=0, mode="clip")
        classes = classes.take((across * columns).astype(int), axis=1, mode="clip")
        colours = self._table[classes]
        period = max(3, round(_STRIPE_PT / 72 * self.axes.figure.dpi * zoom))
        ys, xs = np.nonzero(classes == MISSING)
        striped = (xs - ys) % period < period / 7
        colours[ys[striped], xs[striped]] = 0xFFFFFFFF
        if colours.size:
            rgba = colours.view(np.uint8).reshape(*classes.shape, 4)
            context = renderer.new_gc()
            renderer.draw_image(context, left / zoom, bottom / zoom, rgba)
            context.restore()


def raster_pixels(classes: Ints, raster: Preview, frame: Frame, inside: Bools | None) -> Ints:
    """The class of each pixel. With `inside`, only those pixels are shown."""
    shape, transform = frame.pixels
    paper = Preview(np.broadcast_to(np.nan, shape), transform, frame.crs or raster.crs)
    values = _resampled(
        replace(raster, values=np.where(classes == MISSING, np.nan, classes)), paper
    )
    shown = np.isfinite(values)
    if inside is not None:
        shown = inside & (shown | _counted(inside, raster, paper))
    pixels = np.where(np.isnan(values), MISSING, values).astype(np.int8)
    pixels[~shown] = BLANK
    return pixels


def _counted(inside: Bools, preview: Preview, paper: Preview) -> Bools:
    """The pixels whose cell has its centre in a unit. Other cells were not read, not missing."""
    surely = binary_erosion(inside, iterations=_UNSURE_PIXELS)
    cells = Preview(
        np.zeros(np.add(preview.values.shape, 2)),
        preview.transform @ Affine.translation(-1, -1),
        preview.crs,
    )
    centres = _resampled(replace(paper, values=surely.astype(np.float32)), cells) == 1
    return surely & (_resampled(replace(cells, values=centres.astype(float)), paper) != 0)


def _resampled(source: Preview, onto: Preview) -> Floats:
    """The value under the centre of each cell, or NaN."""
    values = np.full(onto.values.shape, np.nan, np.float32)
    reproject(
        np.asarray(source.values, np.float32),
        values,
        src_transform=source.transform,
        src_crs=source.crs,
        src_nodata=np.nan,
        dst_transform=onto.transform,
        dst_crs=onto.crs,
        dst_nodata=np.nan,
        resampling=Resampling.nearest,
    )
    return values
