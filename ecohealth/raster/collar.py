"""A raster's collar: the no data around its region, as opposed to holes within it."""

import numpy as np

from ecohealth.arrays import Bools
from ecohealth.raster.preview import Preview
from ecohealth.raster.scan.strips import Plan

# In pixels of the preview. Narrower no data is noise, and leads nowhere.
LEAST_WIDTH = 3


def touch_collar(preview: Preview, plan: Plan) -> Bools:
    """The units whose bounding box meets no data that is joined to the raster's edge."""
    from scipy import ndimage

    square, margin = np.ones((LEAST_WIDTH, LEAST_WIDTH), bool), LEAST_WIDTH
    empty = np.pad(np.isnan(preview.values), margin, constant_values=True)
    regions, _ = ndimage.label(ndimage.binary_opening(empty, square))
    collar = (regions == regions[0, 0])[margin:-margin, margin:-margin]
    above_left = np.pad(collar.cumsum(axis=0).cumsum(axis=1), (1, 0))

    to_pixels = ~preview.transform @ plan.raster.grid.transform
    corners = np.column_stack(to_pixels @ plan.outlines.edges.reshape(-1, 2).T)
    units = plan.outlines.unit.repeat(2)
    low, high = np.full((2, plan.outlines.count, 2), [[[np.inf]], [[-np.inf]]])
    np.minimum.at(low, units, corners)
    np.maximum.at(high, units, corners)
    # A pixel wider all round, since the preview skips cells.
    (left, top), (right, bottom) = (
        ends.clip(0, collar.shape[::-1]).astype(int).T for ends in (low - 1, high + 2)
    )
    within = above_left[bottom, right] - above_left[top, right] - above_left[bottom, left]
    return (within + above_left[top, left] > 0) & (low < high).all(axis=1)
