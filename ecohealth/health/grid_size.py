"""Refuses a grid of units that is too fine for the land use under it."""

import numpy as np
import pyproj
from geopandas import GeoSeries

from ecohealth.errors import InputError
from ecohealth.raster.grid import Grid
from ecohealth.vector.crs import area_scale

LEAST_CELLS_ACROSS = 2
# So that 60 m passes on a 30 m raster whose map is not quite true to scale.
SLACK = 0.02


def check_grid_size(size_m: float, raster: Grid, boundary: GeoSeries) -> None:
    """A unit of one raster cell has no pattern to measure."""
    crs = pyproj.CRS.from_user_input(raster.crs)
    left, bottom, right, top = boundary.to_crs(crs).total_bounds
    x, y = (left + right) / 2, (bottom + top) / 2
    with np.errstate(invalid="ignore", divide="ignore"):
        shrink = np.cos(np.radians(y)) if crs.is_geographic else 1 / area_scale(crs, [x], [y])[0]
        cell_m = raster.cell_m * np.sqrt(shrink)
    if size_m < (1 - SLACK) * LEAST_CELLS_ACROSS * cell_m:
        raise InputError(
            f"`grid_m` is {size_m:g}, and the land use has cells of {cell_m:,.4g} m. A grid cell "
            f"must be at least {LEAST_CELLS_ACROSS} of those across to hold a pattern. Give a "
            f"`grid_m` of {round(LEAST_CELLS_ACROSS * cell_m, 1):g} or more."
        )
