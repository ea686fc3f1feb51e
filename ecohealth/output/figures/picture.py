"""A picture of coloured classes on a map."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba_array
from matplotlib.transforms import Bbox

from ecohealth.arrays import Ints
from ecohealth.model.palette import NO_DATA_COLOUR
from ecohealth.output.figures.frame import Box
from ecohealth.views.colouring import MISSING

BLANK = -2
"""The class of a pixel that shows nothing."""
_STRIPE_PT = 4.0


class Picture(Artist):
    """What `imshow` would draw, ten times as fast, and with stripes where there is no data."""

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
