"""One block of a composite: a pure task that opens its own files, for a thread or a cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import rasterio
from rasterio.windows import intersect, union

from ecohealth.raster.grid import Grid, families, within
from ecohealth.raster.scenes.cells import CHUNK_CELLS, NODATA, Layer, read_ndvi
from ecohealth.raster.scenes.survey import Survey
from ecohealth.raster.warp import lookups

Method = Literal["maximum", "median", "mean"]


@dataclass(frozen=True)
class Block:
    grid: Grid
    surveys: tuple[Survey, ...]
    """The scenes that reach it."""
    method: Method


def composite_block(block: Block) -> Layer:
    with rasterio.Env():
        layers = _layers(block)
        if len(block.surveys) == 1:
            return next(layers)
        weights = [one.scene.weight for family in _families(block) for one in family]
        if block.method == "median" and len({*weights}) > 1:
            return _weighted_median(list(layers), np.array(weights))
        return COMBINE[block.method](layers, len(block.surveys))


def _families(block: Block) -> list[list[Survey]]:
    grouped = families([surveyed.grid for surveyed in block.surveys])
    return [[block.surveys[number] for number in numbers] for numbers in grouped]


def _layers(block: Block) -> Iterator[Layer]:
    """Each scene's NDVI on the block's grid. Scenes whose cells coincide share one warp."""
    for family in _families(block):
        if block.grid.aligned_window(family[0].grid):
            yield from (_layer(surveyed, block.grid) for surveyed in family)
        else:
            yield from _warped(family, block.grid)


def _warped(family: Sequence[Survey], target: Grid) -> Iterator[Layer]:
    base = family[0].grid
    source = base.part(union(*(base.aligned_window(surveyed.grid) for surveyed in family)))
    parts = list(lookups(source, target, target.whole))
    for surveyed in family:
        layer = _empty(target)
        if parts:
            under = union(*(part.source for part in parts))
            values = _layer(surveyed, source.part(under))
            for part in parts:
                cells = values[within(part.source, under).toslices()]
                layer[part.target.toslices()] = part.take(cells, NODATA)
        yield layer


def _empty(grid: Grid) -> Layer:
    return np.full((grid.height, grid.width), NODATA, np.int16)


def _layer(surveyed: Survey, target: Grid) -> Layer:
    """A scene's NDVI on a grid whose cells coincide with its own."""
    layer = _empty(target)
    place = target.aligned_window(surveyed.grid)
    if place and intersect(place, target.whole):
        shared = place.intersection(target.whole)
        window = within(shared, place)
        read_ndvi(surveyed.scene, surveyed.grid, window, layer[shared.toslices()])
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
