"""One scene's NDVI in one window, as the stored integers of the output."""

import numpy as np
from numpy.typing import NDArray
from rasterio.enums import MaskFlags
from rasterio.windows import Window

from ecohealth.arrays import Bools, Floats
from ecohealth.raster.grid import Grid
from ecohealth.raster.scenes.scene import Band, Quality, Scene

Layer = NDArray[np.int16]
STEPS = 10_000
# Below every NDVI, so that a maximum passes it over.
NODATA = -32768
# The arithmetic runs on so few cells at a time that they stay in the processor's cache.
CHUNK_CELLS = 2**17


def read_ndvi(scene: Scene, grid: Grid, window: Window, out: Layer) -> None:
    """Fill `out`, which holds NODATA, with the NDVI × STEPS of a window of the scene's grid."""
    usable = np.ones(out.shape, bool)
    for mask in scene.masks:
        usable &= _clear(mask, grid.part(window))
        if not usable.any():
            return
    stored = [_read_band(band, window, usable) for band in scene.bands]
    rows_at_once = max(1, CHUNK_CELLS // window.width)
    with np.errstate(all="ignore"):
        for start in range(0, window.height, rows_at_once):
            rows = slice(start, start + rows_at_once)
            ndvi = _ndvi(scene.bands, [values[rows] for values in stored], usable[rows])
            np.copyto(out[rows], np.rint(ndvi, out=ndvi).astype(np.int16), where=usable[rows])


def _ndvi(bands: tuple[Band, ...], stored: list[np.ndarray], usable: Bools) -> Floats:
    """NDVI × STEPS. Cells that have none are struck out of `usable`."""
    values = []
    for band, numbers in zip(bands, stored, strict=True):
        floats = numbers.astype(np.float32)
        usable &= (floats >= band.lowest) & (floats <= band.highest)
        # In this order, a reflectance of exactly 0 does not round to a negative one.
        floats += np.float32(band.offset / band.scale)
        floats *= np.float32(band.scale * STEPS)
        values.append(floats)
    if len(values) == 1:
        return values[0]
    red, nir = values
    total = nir + red
    usable &= (red >= 0) & (nir >= 0) & (total > 0)
    nir -= red
    nir /= total
    nir *= STEPS
    return nir


def _read_band(band: Band, window: Window, usable: Bools) -> np.ndarray:
    index = band.member.index
    with band.member.open() as dataset:
        values = dataset.read(index, window=window)
        if MaskFlags.per_dataset in dataset.mask_flag_enums[index - 1]:
            usable &= dataset.read_masks(index, window=window) > 0
        for fill in {dataset.nodatavals[index - 1], band.member.nodata, *band.member.fills}:
            if fill is not None and band.lowest <= fill <= band.highest:
                # Whole numbers compare faster, and one outside the type's range matches no cell.
                usable &= values != (int(fill) if fill % 1 == 0 else fill)
    return values


def _clear(quality: Quality, part: Grid) -> Bools:
    """Whether the quality raster accepts the cell under each of the part's cell centres."""
    with quality.member.open() as dataset:
        relative = ~dataset.transform @ part.transform
        rows = _under(relative.f, relative.e, part.height, dataset.height)
        columns = _under(relative.c, relative.a, part.width, dataset.width)
        window = Window.from_slices(
            (rows.min(), rows.max() + 1), (columns.min(), columns.max() + 1)
        )
        flags, nodata = dataset.read(1, window=window), dataset.nodata
    clear = accepted(quality, flags, nodata)
    for axis, places in enumerate((rows, columns)):
        if (np.diff(places) != 1).any():
            clear = clear.take(places - places.min(), axis=axis)
    return clear


def accepted(quality: Quality, flags: np.ndarray, nodata: float | None) -> Bools:
    # 0 means good to MODIS and in QA_RADSAT, whatever a converter has declared.
    nodata = nodata or None
    if flags.dtype.kind == "f":
        flags, nodata = (
            np.where(flags == nodata, -1, np.nan_to_num(flags, nan=-1)).astype(np.int32),
            -1,
        )
    clear = flags & np.uint16(quality.bits) == 0
    for code in {*quality.codes, *([int(nodata)] if nodata else [])}:
        clear &= flags != code
    return clear


def _under(start: float, step: float, count: int, size: int) -> NDArray[np.intp]:
    return (start + step * (np.arange(count) + 0.5)).astype(np.intp).clip(0, size - 1)
