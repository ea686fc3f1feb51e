"""Computes one block of a composite: each scene's NDVI, then their maximum, median or mean.

A block opens its own files, so it can run on a thread or on a cluster.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.windows import Window, intersect, union

from ecohealth.arrays import Bools, Floats, Ints
from ecohealth.raster.grid import Grid, group_aligned, within
from ecohealth.scenes.clouds import clear_cells
from ecohealth.scenes.scene import Band, Method, Scene

Layer = NDArray[np.int16]
STEPS = 10_000
# Below every NDVI, so that a maximum ignores it.
NODATA = -32768
# The arithmetic runs on this many cells at a time, so that they stay in the processor's cache.
CHUNK_CELLS = 2**17


def _read_ndvi(scene: Scene, window: Window, out: Layer) -> None:
    """Fill `out`, which holds NODATA, with the NDVI × STEPS of a window of the scene's grid."""
    usable = np.ones(out.shape, bool)
    for mask in scene.masks:
        usable &= clear_cells(mask, scene.grid.part(window))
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
    """NDVI × STEPS. Cells that have no NDVI are set to False in `usable`."""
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
    tile = band.file.header
    values = np.empty(usable.shape, tile.dtype)
    with band.file.open() as dataset:
        tile.read(dataset, window, values)
        if tile.masked:
            usable &= dataset.read_masks(tile.band, window=window) > 0
        for fill in tile.fills:
            if band.lowest <= fill <= band.highest:
                # Whole numbers compare faster, and one outside the type's range matches no cell.
                usable &= values != (int(fill) if fill % 1 == 0 else fill)
    return values


@dataclass(frozen=True)
class Block:
    grid: Grid
    scenes: tuple[Scene, ...]
    """The scenes that reach it."""
    method: Method


def composite_block(block: Block) -> Layer:
    grouped = group_aligned([scene.grid for scene in block.scenes])
    groups = [[block.scenes[number] for number in numbers] for numbers in grouped]
    with rasterio.Env():
        layers = (layer for group in groups for layer in _layers(group, block.grid))
        if block.method == "maximum" or len(block.scenes) == 1:
            return reduce(lambda greatest, one: np.maximum(greatest, one, out=greatest), layers)
        if block.method == "mean":
            return _mean(layers, len(block.scenes))
        return _median(list(layers), np.array([one.weight for group in groups for one in group]))


def _layers(group: Sequence[Scene], target: Grid) -> Iterator[Layer]:
    """Each scene's NDVI on the target grid. The scenes' cells coincide, so they share one warp."""
    base = group[0].grid
    if target.aligned_window(base):
        yield from (_layer(scene, target) for scene in group)
        return
    from ecohealth.raster.warp import lookups

    source = base.part(union(*(base.aligned_window(scene.grid) for scene in group)))
    parts = list(lookups(source, target, target.whole))
    for scene in group:
        layer = _empty(target)
        if parts:
            under = union(*(part.source for part in parts))
            values = _layer(scene, source.part(under))
            for part in parts:
                cells = values[within(part.source, under).toslices()]
                layer[part.target.toslices()] = part.take(cells, NODATA)
        yield layer


def _empty(grid: Grid) -> Layer:
    return np.full((grid.height, grid.width), NODATA, np.int16)


def _layer(scene: Scene, target: Grid) -> Layer:
    """A scene's NDVI on a grid whose cells coincide with its own."""
    layer = _empty(target)
    place = target.aligned_window(scene.grid)
    if place and intersect(place, target.whole):
        shared = place.intersection(target.whole)
        _read_ndvi(scene, within(shared, place), layer[shared.toslices()])
    return layer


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


def _median(stack: list[Layer], weights: Floats) -> Layer:
    """The value with half of the clear views' weight on each side, or midway between two.

    >>> _median([np.int16([[v]]) for v in (1, 5, NODATA, 9)], np.array([2, 1, 5, 1]))
    array([[3]], dtype=int16)
    """
    median, is_weighted = np.empty_like(stack[0]), np.ptp(weights) > 0
    cells_at_once = max(1, (2 if is_weighted else 8) * CHUNK_CELLS // len(stack))
    for start in range(0, median.size, cells_at_once):
        cells = slice(start, start + cells_at_once)
        values = np.stack([layer.reshape(-1)[cells] for layer in stack])
        low, high = _weighted_middles(values, weights) if is_weighted else _middles(values)
        median.reshape(-1)[cells] = np.rint((low.astype(np.float32) + high) / 2)
    return median


def _middles(values: Layer) -> tuple[Ints, Ints]:
    """The two middle values of each column."""
    count, gaps = len(values), (values == NODATA).sum(axis=0, dtype=np.int16)
    values = np.ascontiguousarray(values.T)
    values.sort(axis=1)
    first = np.arange(len(values)) * count
    # The gaps sort first. Where all are gaps, both middles are the last of them.
    low, high = (gaps + count - 1) // 2, np.minimum((gaps + count) // 2, count - 1)
    return values.take(first + low), values.take(first + high)


def _weighted_middles(values: Layer, weights: Floats) -> tuple[Ints, Ints]:
    # Each value carries its scene's number in its low bits, so that one sort orders both.
    keys = (values.T.astype(np.int32, order="C") << 16) + np.arange(len(values), dtype=np.int32)
    keys.sort(axis=1)
    ordered = keys >> 16
    running = np.where(ordered == NODATA, 0, weights[keys & 0xFFFF]).cumsum(axis=1)
    half, rows = running[:, -1:] / 2, np.arange(len(keys))
    low, high = ((running > half * share).argmax(axis=1) for share in (1 - 1e-9, 1 + 1e-9))
    return ordered[rows, low], ordered[rows, high]
