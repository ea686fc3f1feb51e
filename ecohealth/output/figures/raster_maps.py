"""Lays the classes of a raster on the pixels of a map."""

from dataclasses import replace

import numpy as np
from affine import Affine
from rasterio.warp import Resampling, reproject
from scipy.ndimage import binary_erosion

from ecohealth.arrays import Bools, Floats, Ints
from ecohealth.output.figures.map_layer import MapLayer
from ecohealth.output.figures.picture import BLANK
from ecohealth.raster.preview import Preview
from ecohealth.views.colouring import MISSING

_UNSURE_PIXELS = 2  # Borders are simplified for drawing.


def raster_pixels(layer: MapLayer, classes: Ints, raster: Preview) -> Ints:
    """The class of each pixel. Districts show what is inside them, and plots all around too."""
    shape, transform = layer.frame.pixels
    paper = Preview(np.full(shape, np.nan), transform, layer.frame.crs or raster.crs)
    values = _resampled(
        replace(raster, values=np.where(classes == MISSING, np.nan, classes)), paper
    )
    shown = np.isfinite(values)
    if not layer.frame.is_sparse:
        inside = layer.owners >= 0
        shown = inside & (shown | _counted(inside, raster, paper))
    return np.where(shown, np.nan_to_num(values, nan=MISSING), BLANK).astype(np.int8)


def _counted(inside: Bools, preview: Preview, paper: Preview) -> Bools:
    """The pixels whose cell has its centre in a unit. Other cells were not read, not missing."""
    surely = binary_erosion(inside, iterations=_UNSURE_PIXELS)
    cells = Preview(
        np.zeros(np.add(preview.values.shape, 2)),
        preview.transform @ Affine.translation(-1, -1),
        preview.crs,
    )
    centres = _resampled(replace(paper, values=surely.astype(float)), cells) == 1
    return surely & (_resampled(replace(cells, values=centres.astype(float)), paper) != 0)


def _resampled(source: Preview, onto: Preview) -> Floats:
    """The value under the centre of each cell, or NaN."""
    values = np.full(onto.values.shape, np.nan)
    reproject(
        np.asarray(source.values, float),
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
