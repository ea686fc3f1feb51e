"""NDVI and other continuous rasters: what their stored numbers mean."""

from dataclasses import dataclass, replace

import numpy as np

from ecohealth.arrays import Floats
from ecohealth.errors import InputError
from ecohealth.raster.mosaic import Mosaic, open_mosaic
from ecohealth.raster.source import RasterFile

# Fills that files often hold without declaring them.
FILLS = (-9999, -99999, -999999, -32768, -32767, 32767, 65535, -(2**31), 2**31 - 1, 2**32 - 1)
MODIS_NDVI_FILL = -3000
# Larger numbers are fills too, such as 1e20.
LARGEST = 1e15
# Land seldom has an NDVI of exactly 0, so a larger share of such cells suggests a fill.
MOST_ZEROS = 0.05
# With fewer distinct values, any one of them is common.
FEWEST_VALUES = 100
SCALE_REMEDY = (
    "Give its scale as `ndvi_scale` in the site file or with --ndvi-scale: "
    "0.0001 for NDVI × 10,000."
)


@dataclass(frozen=True, kw_only=True)
class Continuous:
    raster: Mosaic
    scale: float
    offset: float
    valid: tuple[float, float]
    """After scaling."""
    is_ndvi: bool = False
    zero_may_be_fill: bool = False

    def check(self, sample: Floats, *, is_typical: bool = True) -> None:
        """Refuse stored numbers that cannot mean what they are said to."""
        if self.is_ndvi:
            self._check_scale(sample)
        if self.zero_may_be_fill and is_typical:
            self._check_zeros(sample)

    @property
    def stored_range(self) -> tuple[float, float]:
        low, high = np.sort((np.array(self.valid) - self.offset) / self.scale).clip(
            -LARGEST, LARGEST
        )
        # A scale tag in single precision must not put 10,000 out of range.
        return low - abs(low) * 1e-7, high + abs(high) * 1e-7

    def values_of(self, stored: Floats) -> Floats:
        """Scaled, and NaN where there is no data."""
        low, high = self.stored_range
        usable = (low <= stored) & (stored <= high) & ~self.raster.is_blank(stored)
        return np.where(usable, stored, np.nan) * self.scale + self.offset

    def _check_zeros(self, sample: Floats) -> None:
        stored = sample[~np.isnan(self.values_of(sample))]
        share = np.count_nonzero(stored == 0) / max(len(stored), 1)
        if share > MOST_ZEROS and len(np.unique(stored)) >= FEWEST_VALUES:
            raise InputError(
                f"{self.raster.name}: {share:.0%} of its cells hold exactly 0, and it declares no "
                'nodata. If 0 means no data, write { path = "…", nodata = 0 } in the site file, '
                "or give --ndvi-nodata 0. If it is a real NDVI, give -9999 there."
            )

    def _check_scale(self, sample: Floats) -> None:
        """Distinct values are counted, so that a large area of some unknown fill counts once."""
        stored = np.unique(sample[~self.raster.is_blank(sample) & (abs(sample) < LARGEST)])
        if not len(stored):
            return
        scaled = stored * self.scale + self.offset
        beyond = np.count_nonzero(np.isnan(self.values_of(stored))) > len(stored) / 2
        if beyond or (self.scale != 1 and 0 < abs(scaled).max() < 0.03):
            raise InputError(
                f"{self.raster.name}: its values run from {stored[0]:,.6g} to {stored[-1]:,.6g}, "
                f"which at the scale {self.scale:g} is no NDVI from −1 to 1. {SCALE_REMEDY}"
            )


def open_continuous(
    source: RasterFile, *, year: int | None = None, valid: tuple[float, float] | None = None
) -> Continuous:
    raster = open_mosaic(source, year=year, blanks=FILLS)
    tile = raster.tiles[0]
    scale = tile.scale if source.scale is None else source.scale
    offset = tile.offset if source.offset is None else source.offset
    if not (np.isfinite([scale, offset]).all() and scale):
        raise InputError(f"{source}: the scale is {scale} and the offset {offset}. Correct them.")
    return Continuous(raster=raster, scale=scale, offset=offset, valid=valid or (-np.inf, np.inf))


def open_ndvi(source: RasterFile, *, year: int | None = None) -> Continuous:
    ndvi = open_continuous(source, year=year, valid=(-1, 1))
    tile = ndvi.raster.tiles[0]
    undeclared = source.nodata is None and tile.nodata is None and not tile.masked
    ndvi = replace(ndvi, is_ndvi=True, zero_may_be_fill=undeclared)
    if source.scale is None and tile.scale > 1:
        ndvi = replace(ndvi, scale=1 / tile.scale)  # MOD13's tag is a divisor.
    if tile.dtype.kind != "f" and ndvi.scale == 1:
        raise InputError(f"{source}: it holds whole numbers and has no scale tag. {SCALE_REMEDY}")
    if ndvi.scale < 0:
        raise InputError(f"{source}: the scale is {ndvi.scale:g}. {SCALE_REMEDY}")
    # Exports of MOD13 often lose its fill. In our own composites, the number is a real NDVI.
    if ndvi.scale != 1 and np.can_cast(np.int16, tile.dtype) and "NDVI_METHOD" not in tile.tags:
        blanks = (*ndvi.raster.blanks, MODIS_NDVI_FILL)
        ndvi = replace(ndvi, raster=replace(ndvi.raster, blanks=blanks))
    return ndvi
