"""A small copy of a raster, for drawing on maps."""

from dataclasses import dataclass

from affine import Affine
from pyproj import CRS

from ecohealth.arrays import Floats


@dataclass(frozen=True)
class Preview:
    values: Floats
    """NDVI, or each cell's place in LAND_CLASSES; NaN where there is no data."""
    transform: Affine
    crs: CRS
