"""One block of a composite: a pure task that opens its own files, for a thread or a cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.enums import MaskFlags
from rasterio.windows import Window, intersect, union

from ecohealth.arrays import Bools, Floats
from ecohealth.raster.grid import Grid, families, within
from ecohealth.raster.warp import lookups
from ecohealth.scenes.headers import Headers
from ecohealth.scenes.scene import Band, Method, Quality, Scene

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


@dataclass(frozen=True)
class Block:
    grid: Grid
    all_headers: tuple[Headers, ...]
    """The scenes that reach it."""
    method: Method


def composite_block(block: Block) -> Layer:
    with rasterio.Env():
        layers = _layers(block)
        if len(block.all_headers) == 1:
            return next(layers)
        weights = [one.scene.weight for family in _families(block) for one in family]
        if block.method == "median" and len({*weights}) > 1:
            return _weighted_median(list(layers), np.array(weights))
        return COMBINE[block.method](layers, len(block.all_headers))


def _families(block: Block) -> list[list[Headers]]:
    grouped = families([headers.grid for headers in block.all_headers])
    return [[block.all_headers[number] for number in numbers] for numbers in grouped]


def _layers(block: Block) -> Iterator[Layer]:
    """Each scene's NDVI on the block's grid. Scenes whose cells coincide share one warp."""
    for family in _families(block):
        if block.grid.aligned_window(family[0].grid):
            yield from (_layer(headers, block.grid) for headers in family)
        else:
            yield from _warped(family, block.grid)


def _warped(family: Sequence[Headers], target: Grid) -> Iterator[Layer]:
    base = family[0].grid
    source = base.part(union(*(base.aligned_window(headers.grid) for headers in family)))
    parts = list(lookups(source, target, target.whole))
    for headers in family:
        layer = _empty(target)
        if parts:
            under = union(*(part.source for part in parts))
            values = _layer(headers, source.part(under))
            for part in parts:
                cells = values[within(part.source, under).toslices()]
                layer[part.target.toslices()] = part.take(cells, NODATA)
        yield layer


def _empty(grid: Grid) -> Layer:
    return np.full((grid.height, grid.width), NODATA, np.int16)


def _layer(headers: Headers, target: Grid) -> Layer:
    """A scene's NDVI on a grid whose cells coincide with its own."""
    layer = _empty(target)
    place = target.aligned_window(headers.grid)
    if place and intersect(place, target.whole):
        shared = place.intersection(target.whole)
        window = within(shared, place)
        read_ndvi(headers.scene, headers.grid, window, layer[shared.toslices()])
    return layer


def _maximum(layers: Iterator[Layer], count: int) -> Layer:
    greatest = next(layers)
    for layer in layers:
        np.maximum(greatest, layer, out=greatest)
    return greatest


def _mean(layers: Iterator[Layer], count: int) -> Layer:
    first = next(layers)
    # NODATA is added like any value and taken out at the end, which is quicker than masking.
    total, gaps = first.astype(np.int32), (first == NODATA).astype(np.int32)
    for layer in layers:
        total += layer
        gaps += layer == NODATA
    total -= gaps * NODATA
    mean = np.rint(total / np.maximum(count - gaps, 1)).astype(np.int16)
    mean[gaps == count] = NODATA
    return mean


def _median(layers: Iterator[Layer], count: int) -> Layer:
    stack = list(layers)
    median = np.empty_like(stack[0])
    cells_at_once = max(1, 8 * CHUNK_CELLS // count)
    for start in range(0, median.size, cells_at_once):
        cells = slice(start, start + cells_at_once)
        values = np.stack([layer.reshape(-1)[cells] for layer in stack])
        gaps = (values == NODATA).sum(axis=0, dtype=np.int16)
        values = np.ascontiguousarray(values.T)
        values.sort(axis=1)
        first = np.arange(len(values)) * count
        # The gaps sort first. Where all are gaps, both middles are the last of them.
        low = values.take(first + (gaps + count - 1) // 2)
        high = values.take(first + np.minimum((gaps + count) // 2, count - 1))
        median.reshape(-1)[cells] = np.rint((low.astype(np.float32) + high) / 2)
    return median


def _weighted_median(stack: list[Layer], weights: np.ndarray) -> Layer:
    """The value with half of the clear views' weight on each side, or midway between two.

    >>> _weighted_median([np.int16([[v]]) for v in (1, 5, NODATA, 9)], np.array([2, 1, 5, 1]))
    array([[3]], dtype=int16)
    """
    median = np.empty_like(stack[0])
    cells_at_once = max(1, 2 * CHUNK_CELLS // len(stack))
    for start in range(0, median.size, cells_at_once):
        cells = slice(start, start + cells_at_once)
        # Each value carries its scene's number in its low bits, so that one sort orders both.
        keys = np.stack([layer.reshape(-1)[cells] for layer in stack], axis=1).astype(np.int32)
        keys = np.sort((keys << 16) + np.arange(len(stack), dtype=np.int32), axis=1)
        values = keys >> 16
        running = np.where(values == NODATA, 0, weights[keys & 0xFFFF]).cumsum(axis=1)
        half, rows = running[:, -1:] / 2, np.arange(len(keys))
        low, high = (
            values[rows, (running > half * t).argmax(axis=1)] for t in (1 - 1e-9, 1 + 1e-9)
        )
        median.reshape(-1)[cells] = np.rint((low + high) / 2)
    return median


COMBINE: dict[Method, Callable[[Iterator[Layer], int], Layer]] = {
    "maximum": _maximum,
    "median": _median,
    "mean": _mean,
}
