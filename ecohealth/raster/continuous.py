"""NDVI and other continuous rasters: what their stored numbers mean."""

from dataclasses import dataclass, replace

import numpy as np

from ecohealth.arrays import Floats
from ecohealth.errors import InputError
from ecohealth.raster.mosaic import Mosaic, open_mosaic
from ecohealth.raster.source import ADDED, NDVI, RasterFile, Role
from ecohealth.raster.tile import FILLS, LARGEST, QUANTILES, Range, Tile

MODIS_NDVI_FILL = -3000
# Stored numbers that may be fills or NDVI. The last is GIMMS's fill.
SUSPECTS = (0, -1, -999, 9999, -5000)
# These numbers are not used to judge a tile's scale.
DOUBTFUL = (*SUSPECTS, 255, MODIS_NDVI_FILL)
# Real land seldom has exactly a suspect value or an NDVI of -1, so a larger share means a fill.
MOST_ZEROS = 0.05
# In a smaller sample than this, any one value can have a large share by chance.
FEWEST_CELLS = 100
# Neighbouring scenes overlap widely and differ in their values, so more overlap is allowed.
MOST_SHARED = 0.5


@dataclass(frozen=True, kw_only=True)
class Continuous:
    """A raster whose values are its stored numbers × scale + offset."""

    raster: Mosaic
    scale: float
    offset: float
    valid: Range
    """The range of valid values, after scaling."""
    role: Role = ADDED
    is_ndvi: bool = False

    def check(self, sample: Floats, *, is_typical: bool = True) -> None:
        """Refuse a raster whose sample shows a wrong scale or an undeclared fill value."""
        if self.is_ndvi:
            self._check_scale(sample)
            if is_typical and not self.raster.declares_nodata:
                self._check_zeros(sample)

    @property
    def stored_range(self) -> Range:
        ends = (np.array(self.valid) - self.offset) / self.scale
        low, high = np.sort(ends).clip(-LARGEST, LARGEST)
        # A scale tag in single precision must not put 10,000 out of range.
        return low - abs(low) * 1e-7, high + abs(high) * 1e-7

    def values_of(self, stored: Floats) -> Floats:
        """Scale the stored numbers. Cells without data become NaN."""
        low, high = self.stored_range
        usable = (low <= stored) & (stored <= high) & ~self.raster.is_blank(stored)
        return np.where(usable, stored, np.nan) * self.scale + self.offset

    @property
    def scale_remedy(self) -> str:
        other = " `ndvi_scale` is the same as `scale`." if self.role == NDVI else ""
        return (
            f"Give its {self.role.key('scale')} and any {self.role.key('offset')}: "
            f"0.0001 for NDVI × 10,000, or 0.004 and -0.1 for SPOT VEGETATION's bytes.{other}"
        )

    def _check_zeros(self, sample: Floats) -> None:
        """A fill value is much more common than the values close to it."""
        stored, counts = np.unique(sample[~np.isnan(self.values_of(sample))], return_counts=True)
        if counts.sum() < FEWEST_CELLS:
            return
        for suspect in (*SUSPECTS, round((-1 - self.offset) / self.scale)):
            count = counts[stored == suspect].sum()
            beside = counts[(stored != suspect) & (abs(stored - suspect) * self.scale < 0.025)]
            if count > MOST_ZEROS * counts.sum() and count > 4 * beside.max(initial=0):
                raise InputError(
                    f"{self.raster.name}: {count / counts.sum():.0%} of its cells hold exactly "
                    f"{suspect}, and it declares no nodata. If that means no data, give "
                    f"{self.role.key('nodata', suspect)}. If it is real, give -9999 instead."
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
                f"which with the scale {self.scale:g} and the offset {self.offset:g} is not NDVI "
                f"from −1 to 1. {self.scale_remedy}"
            )


def open_continuous(
    source: RasterFile, *, year: int | None = None, valid: Range | None = None, role: Role = ADDED
) -> Continuous:
    raster = open_mosaic(
        source, year=year, blanks=FILLS, role=role, sampled=True, most_shared=MOST_SHARED
    )
    tile = raster.tiles[0]
    scale = tile.scale if source.scale is None else source.scale
    offset = tile.offset if source.offset is None else source.offset
    if not (np.isfinite([scale, offset]).all() and scale):
        raise InputError(
            f"{source}: the scale is {scale} and the offset {offset}. Give the true "
            f"{role.key('scale')} and {role.key('offset')}."
        )
    if source.nodata is not None and source.nodata % 1 > 0 and tile.dtype.kind != "f":
        # This raster cannot hold a fraction, so the user gave the value after scaling.
        stored = (source.nodata - offset) / scale
        if abs(stored - round(stored)) < 0.01:
            raster = _with_blanks(raster, round(stored))
    samples = _samples(raster)
    _refuse_two_scales(
        [tile for tile, cells in samples if abs(cells).max() <= 1 and (cells % 1).any()],
        [tile for tile, cells in samples if np.median(abs(cells)) > 100 and not (cells % 1).any()],
    )
    valid = valid or (-np.inf, np.inf)
    return Continuous(raster=raster, scale=scale, offset=offset, valid=valid, role=role)


def open_ndvi(source: RasterFile, *, year: int | None = None, role: Role = NDVI) -> Continuous:
    ndvi = replace(open_continuous(source, year=year, valid=(-1, 1), role=role), is_ndvi=True)
    tiles = ndvi.raster.tiles
    if source.scale is None and tiles[0].scale > 1:
        ndvi = replace(ndvi, scale=1 / tiles[0].scale)  # MOD13's tag is a divisor.
    if ndvi.scale == 1 and any(tile.dtype.kind != "f" for tile in tiles):
        raise InputError(
            f"{source}: it holds whole numbers and has no scale tag. {ndvi.scale_remedy}"
        )
    if ndvi.scale < 0:
        raise InputError(f"{source}: the scale is {ndvi.scale:g}. {ndvi.scale_remedy}")
    sizes = [(t, abs(cells * ndvi.scale + ndvi.offset)) for t, cells in _samples(ndvi.raster)]
    _refuse_two_scales(
        [tile for tile, size in sizes if size.max() <= 0.01 or np.median(size) > 2],
        [tile for tile, size in sizes if 0.1 < np.median(size) <= 1],
    )
    # In our own composites, every number is a real NDVI.
    if "NDVI_METHOD" in tiles[0].tags:
        return ndvi
    return replace(ndvi, raster=_with_blanks(ndvi.raster, *_undeclared_fills(ndvi)))


def _undeclared_fills(ndvi: Continuous) -> list[float]:
    """List the undeclared fill values of exported NDVI that would fall within −1 to 1."""
    if ndvi.scale != 1:
        ends_at_255 = 255 * ndvi.scale + ndvi.offset > 0.9 and not ndvi.raster.declares_nodata
        return [MODIS_NDVI_FILL, 255] if ends_at_255 else [MODIS_NDVI_FILL]
    cells = np.concatenate([tile.quantiles for tile in ndvi.raster.tiles])
    fills = []
    for fill in MODIS_NDVI_FILL, -9999:
        # A raster calculator has scaled it, in single or double precision.
        single = np.float32(fill) * np.float32(1e-4)
        spellings = [fill / 1e4, fill * 1e-4, float(np.float32(fill / 1e4)), float(single)]
        is_fill = np.isin(cells, spellings)
        lower = np.count_nonzero((cells > -0.999) & (cells < fill / 1e4) & ~is_fill)
        # MOD13 has no values below its fill. If this raster has many, the value is real NDVI.
        if not lower or is_fill.sum() > lower + 1:
            fills += spellings
    return fills


def _with_blanks(raster: Mosaic, *values: float) -> Mosaic:
    with np.errstate(all="ignore"):
        stored = np.array(values, float).astype(raster.dtype)
    held = stored[(stored == values) | (raster.dtype.kind == "f")].tolist()
    return replace(raster, blanks=tuple(dict.fromkeys([*raster.blanks, *held])))


def _samples(raster: Mosaic) -> list[tuple[Tile, Floats]]:
    """Return each tile's sample, for the tiles that have enough numbers that are surely data."""
    unsure = {*raster.blanks, *DOUBTFUL}
    found = [(t, np.array([q for q in t.quantiles if q not in unsure])) for t in raster.tiles]
    return [(tile, cells) for tile, cells in found if len(cells) >= QUANTILES / 4]


def _refuse_two_scales(some: list[Tile], others: list[Tile]) -> None:
    if some and others:
        usual = [np.median(tile.quantiles) for tile in (some[0], others[0])]
        raise InputError(
            f"{some[0].location} holds numbers such as {usual[0]:,.5g} and {others[0].location} "
            f"such as {usual[1]:,.5g}, so no one scale fits both. Export all tiles with one scale."
        )
