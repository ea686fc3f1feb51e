"""One or many tiles, read as a single raster on one grid."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path

import numpy as np
from rasterio.io import DatasetReader
from rasterio.windows import Window, intersect

from ecohealth.arrays import Bools
from ecohealth.errors import InputError, Problems
from ecohealth.raster.grid import Grid, common_grid, within
from ecohealth.raster.opening import faults_of
from ecohealth.raster.source import RasterFile, tile_addresses
from ecohealth.raster.tile import Tile, inspect_tile
from ecohealth.raster.warp import lookups

SAMPLE_SIDE = 64
# Tiles of one product in degrees may differ this much in cell size, and no more.
CELL_SIZE_RATIO = 1.5
VAST_M = 2e6


@dataclass(frozen=True)
class Placed:
    tile: Tile
    window: Window
    """Where it lies on the raster's grid."""
    warped: bool


@dataclass(frozen=True, kw_only=True)
class Mosaic:
    name: str
    grid: Grid
    placed: tuple[Placed, ...]
    dtype: np.dtype
    blanks: tuple[float, ...]
    """The values that mean no data in what `read` gives, besides NaN. The first fills gaps."""
    _idle: dict[int, list[DatasetReader]] = field(default_factory=dict, init=False, compare=False)
    """Each tile's open datasets that no thread is using."""

    @property
    def tiles(self) -> list[Tile]:
        return [one.tile for one in self.placed]

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(file for tile in self.tiles for file in tile.files))

    @property
    def main_files(self) -> list[Path]:
        return [tile.files[0] for tile in self.tiles]

    @property
    def simulated(self) -> bool:
        return any(tile.tags.get("DATA_ORIGIN") == "simulated" for tile in self.tiles)

    @property
    def block_shape(self) -> tuple[int, int]:
        return self.tiles[0].block_shape if self.placed else (1, self.grid.width)

    def read(self, window: Window, out: np.ndarray) -> None:
        """Fill `out` with a window of the grid. Where tiles overlap, the first with data wins."""
        reaching = {n: one for n, one in enumerate(self.placed) if intersect(one.window, window)}
        if [one.window.intersection(window) for one in reaching.values()] != [window]:
            out[:] = self._fill
        done: list[Window] = []
        for number, one in reaching.items():
            part = one.window.intersection(window)
            target = out[within(part, window).toslices()]
            if any(intersect(part, other) for other in done):
                values = np.empty_like(target)
                self._read_tile(number, part, values)
                np.copyto(target, values, where=self.is_blank(target))
            else:
                self._read_tile(number, part, target)
            done.append(part)

    def is_blank(self, values: np.ndarray) -> Bools:
        blank = values != values
        for value in self.blanks:
            blank |= values == value
        return blank

    def on(self, grid: Grid) -> "Mosaic":
        """The same raster on another grid, by nearest neighbour where the cells do not coincide."""
        return _assemble(self.name, self.tiles, grid, self.blanks)

    def close(self) -> None:
        while self._idle:
            idle = self._idle.popitem()[1]
            # After a fault or Ctrl-C, a thread may still be taking from the list.
            with suppress(IndexError):
                while True:
                    idle.pop().close()

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_idle": {}}

    @property
    def _fill(self) -> float:
        return self.blanks[0] if self.blanks else np.nan

    def _read_tile(self, number: int, window: Window, out: np.ndarray) -> None:
        one = self.placed[number]
        with faults_of(one.tile.address), self._dataset(number) as dataset:
            if not one.warped:
                self._read_cells(one.tile, dataset, within(window, one.window), out)
                return
            out[:] = self._fill
            for lookup in lookups(one.tile.grid, self.grid, window):
                values = np.empty((lookup.source.height, lookup.source.width), self.dtype)
                self._read_cells(one.tile, dataset, lookup.source, values)
                out[within(lookup.target, window).toslices()] = lookup.take(values, self._fill)

    def _read_cells(
        self, tile: Tile, dataset: DatasetReader, window: Window, out: np.ndarray
    ) -> None:
        dataset.read(tile.band, window=window, out=out)
        if tile.masked:
            out[dataset.read_masks(tile.band, window=window) == 0] = self._fill
        nodata = None if tile.nodata is None else _as_stored(tile.nodata, tile.dtype)
        if nodata is not None and nodata not in self.blanks:
            out[out == nodata] = self._fill

    @contextmanager
    def _dataset(self, number: int) -> Iterator[DatasetReader]:
        """A dataset for this thread alone. It is kept for the next, as some are slow to open."""
        idle = self._idle.setdefault(number, [])
        try:
            dataset = idle.pop()
        except IndexError:
            dataset = self.placed[number].tile.open()
        try:
            yield dataset
        finally:
            # Hundreds of open tiles would pass the system's limit on open files.
            if len(self.placed) <= 16:
                idle.append(dataset)
            else:
                dataset.close()


def open_mosaic(
    source: RasterFile, *, year: int | None = None, blanks: Collection[float] = ()
) -> Mosaic:
    """Inspect the tiles, and lay them on one grid. `blanks` also mean no data, where they fit."""
    problems, tiles = Problems(), []
    for address, path in tile_addresses(source).items():
        with problems.gather():
            tiles.append(inspect_tile(address, path, source, year=year))
    problems.raise_any()
    _refuse_unlike(tiles)
    grid, _ = common_grid([tile.grid for tile in tiles], [tile.address for tile in tiles])
    blanks = [*([] if source.nodata is None else [source.nodata]), *blanks]
    mosaic = _assemble(str(source), tiles, grid, blanks)
    _refuse_stacked(mosaic)
    return mosaic


def _assemble(name: str, tiles: Sequence[Tile], grid: Grid, blanks: Collection[float]) -> Mosaic:
    placed = [one for tile in tiles if (one := _place(tile, grid))]
    dtype = np.result_type(*(tile.dtype for tile in tiles))
    shared = {tile.nodata for tile in tiles}
    candidates = [*(shared - {None} if len(shared) == 1 else ()), *blanks]
    kept = [stored for value in candidates if (stored := _as_stored(value, dtype)) is not None]
    whole = [(one.window, one.warped or one.tile.masked) for one in placed] == [(grid.whole, False)]
    if not kept and not whole:
        # No value of its type is free to mark a gap, so NaN must.
        dtype = np.result_type(dtype, np.float32)
    blanks = tuple(dict.fromkeys(kept))
    return Mosaic(name=name, grid=grid, placed=tuple(placed), dtype=dtype, blanks=blanks)


def _place(tile: Tile, grid: Grid) -> Placed | None:
    if window := grid.aligned_window(tile.grid):
        return Placed(tile, window, warped=False) if intersect(window, grid.whole) else None
    # The outline of a continent or of the globe means nothing in a local CRS.
    vast = max(tile.grid.width, tile.grid.height) * tile.grid.cell_m > VAST_M
    window = (not vast and grid.window_around(tile.grid)) or grid.whole
    if not intersect(window, grid.whole):
        return None
    return Placed(tile, window.intersection(grid.whole), warped=True)


def _as_stored(value: float, dtype: np.dtype) -> float | None:
    """The value as a raster of this type would hold it, or None if it cannot."""
    with np.errstate(all="ignore"):
        stored = np.array(value, float).astype(dtype).item()
    return stored if np.isfinite(stored) and (dtype.kind == "f" or stored == value) else None


def _refuse_unlike(tiles: Sequence[Tile]) -> None:
    first = tiles[0]
    for tile in tiles:
        sizes = sorted([first.grid.cell_m, tile.grid.cell_m])
        if sizes[1] > CELL_SIZE_RATIO * sizes[0]:
            fault = f"cell size ({first.grid.cell_m:,.4g} m and {tile.grid.cell_m:,.4g} m)"
        elif (first.scale, first.offset) != (tile.scale, tile.offset):
            fault = "their scale and offset tags"
        else:
            continue
        raise InputError(
            f"{first.address} and {tile.address} differ in {fault}, so they are not tiles of one "
            "raster. Narrow the pattern, so that it matches one product."
        )


def _refuse_stacked(mosaic: Mosaic) -> None:
    """A pattern that catches several dates would silently give the first."""
    by_place: dict[tuple[int, ...], list[Placed]] = {}
    for one in mosaic.placed:
        x, y, width, height = one.window.flatten()
        by_place.setdefault((x // width, y // height), []).append(one)
    for one, other in (pair for group in by_place.values() for pair in combinations(group, 2)):
        if not intersect(one.window, other.window):
            continue
        shared = one.window.intersection(other.window)
        if shared.width * shared.height < 0.9 * one.window.width * one.window.height:
            continue
        first, second = (_sample(replace(mosaic, placed=(p,)), shared) for p in (one, other))
        has_first, has_second = ~mosaic.is_blank(first), ~mosaic.is_blank(second)
        both = has_first & has_second
        # Two zones' tiles, clipped to one frame, share only a seam, where warping moves cells.
        if (one.warped or other.warped) and both.sum() < min(has_first.sum(), has_second.sum()) / 2:
            continue
        if (first != second)[both].any():
            raise InputError(
                f"{one.tile.address} and {other.tile.address} cover the same ground with different "
                "values, so they are two dates or two layers, not tiles. Name only one of them."
            )


def _sample(mosaic: Mosaic, window: Window) -> np.ndarray:
    """Whole rows, evenly spread."""
    rows = np.unique(np.linspace(0, window.height - 1, SAMPLE_SIDE).astype(int)) + window.row_off
    values = np.empty((len(rows), 1, window.width), mosaic.dtype)
    try:
        for row, out in zip(rows, values, strict=True):
            mosaic.read(Window(window.col_off, int(row), window.width, 1), out)
    finally:
        mosaic.close()
    return values
