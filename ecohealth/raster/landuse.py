"""Opens a land-use raster, and finds the codes whose meaning is in doubt."""

from contextlib import closing
from itertools import groupby

import numpy as np
from rasterio.windows import Window

from ecohealth.raster.legends import BUILT_IN, Legend
from ecohealth.raster.mosaic import Mosaic, open_mosaic
from ecohealth.raster.source import LAND_USE, RasterFile
from ecohealth.raster.virtual import Raster
from ecohealth.vocabulary.terms import LAND_CLASSES
from ecohealth.vocabulary.text import Text

# At most this many cells are read along each side of a raster.
BORDER_CELLS = 200
# This many zeros in a row along the border may be masked cells.
MASK_CELLS = 12
# In these legends, a raster that holds this code for water does not use 0 for water.
OTHER_WATER = {"igbp": 17}
CLASS_IS_NODATA = Text(
    "{source}: {code} is its nodata value, so such cells are left out, but the legend lists it as "
    '"{land}". If they are really {land}, clear the nodata value in a GIS.',
    "{source}：{code} 是该栅格的无数据值，这些像元未参与计算，但分类体系中它属于“{land}”。"
    "如确属该地类，请在 GIS 中清除无数据值。",
)


def open_landuse(source: RasterFile, legend: Legend | None, *, year: int | None = None) -> Mosaic:
    blanks, sampled = (legend.nodata, legend.name in OTHER_WATER) if legend else ((), False)
    return open_mosaic(source, year=year, blanks=blanks, role=LAND_USE, sampled=sampled)


def nodata_notices(raster: Raster, legend: Legend) -> list[Text]:
    """Point out each code of the legend that the file declares as nodata."""
    given = raster.given_nodata if isinstance(raster, Mosaic) else None
    return [
        CLASS_IS_NODATA.format(source=raster.name, code=code, land=LAND_CLASSES[land])
        for land, codes in legend.codes.items()
        for code in codes
        if code in raster.blanks and code != given
    ]


def zero_may_be_mask(raster: Raster, legend: Legend) -> bool:
    """Earth Engine writes masked cells as 0, and declares no nodata.

    A user who writes a legend has said what 0 means, so only built-in legends are in doubt.
    """
    is_class = legend.name in BUILT_IN and 0 in legend.numbering
    if not is_class or not isinstance(raster, Mosaic) or raster.given_nodata is not None:
        return False
    if any(OTHER_WATER.get(legend.name) in tile.quantiles for tile in raster.tiles):
        return True
    return not raster.declares_nodata and _has_zeros_along_border(raster)


def _has_zeros_along_border(raster: Mosaic) -> bool:
    """This is usual around a region that was clipped from a larger map, and rare for a lake."""
    width, height = raster.grid.width, raster.grid.height
    columns, rows = (
        np.linspace(0, size - 1, min(size, BORDER_CELLS)).astype(int) for size in (width, height)
    )

    def cells(left: int, top: int, count: int) -> np.ndarray:
        values = np.empty((1, count), raster.dtype)
        raster.read(Window(left, top, count, 1), values)
        return values[0]

    with closing(raster):
        upper, lower = (cells(0, row, width)[columns] for row in (0, height - 1))
        sides = [[cells(x, y, 1)[0] for x in (0, width - 1)] for y in rows[1:-1].tolist()]
    left, right = np.reshape(sides, (-1, 2)).T
    ring = np.concatenate([upper, right, lower[::-1], left[::-1]]) == 0
    if len(ring) > MASK_CELLS:
        ring = np.append(ring, ring[:MASK_CELLS])
    return any(is_zero and len(list(run)) >= MASK_CELLS for is_zero, run in groupby(ring))
