"""One or many tiles, read as a single raster on one grid."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely
from rasterio.io import DatasetReader
from rasterio.windows import Window, intersect

from ecohealth.arrays import Bools
from ecohealth.errors import InputError, Problems
from ecohealth.raster.damage import faults_of
from ecohealth.raster.fills import as_stored
from ecohealth.raster.grid import Grid, common_grid, within
from ecohealth.raster.location import tile_locations
from ecohealth.raster.source import ADDED, RasterFile, Role
from ecohealth.raster.tile import Tile, inspect_tile
from ecohealth.raster.tile_checks import refuse_stacked, refuse_unlike
from ecohealth.raster.warp import lookups

MOST_FAULTY_TILES = 20
# If tiles of classes disagree on a larger share of their area, they are from different dates.
MOST_SHARED = 0.25
# A larger tile, such as a continent, cannot be outlined in a local CRS.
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
    """The values that mean no data, besides NaN. `read` writes the first one into gaps."""
    given_nodata: float | None = None
    """The nodata value that the user gave."""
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
    def declares_nodata(self) -> bool:
        """Whether the user or every tile says how empty cells are marked."""
        return self.given_nodata is not None or all(tile.declares_nodata for tile in self.tiles)

    @property
    def block_shape(self) -> tuple[int, int]:
        return self.placed[0].tile.block_shape if self.placed else (1, self.grid.width)

    def read(self, window: Window, out: np.ndarray) -> None:
        """Fill `out` with a window of the grid. In overlaps, the first tile with data is used."""
        parts = {n: self.placed[n].window.intersection(window) for n in self.reaching(window)}
        if list(parts.values()) != [window]:
            out[:] = self._fill
        for number, part in parts.items():
            target = out[within(part, window).toslices()]
            if len(parts) > 1 and self.reaching(part)[0] < number:
                values = np.empty_like(target)
                self._read_tile(number, part, values)
                np.copyto(target, values, where=self.is_blank(target))
            else:
                self._read_tile(number, part, target)

    def reaching(self, window: Window) -> list[int]:
        """The numbers of the tiles that have cells in the window, in order."""
        return sorted(self._frames.query(_frame(window)).tolist())

    def is_blank(self, values: np.ndarray) -> Bools:
        blank = values != values
        for value in self.blanks:
            blank |= values == value
        return blank

    def on(self, grid: Grid) -> "Mosaic":
        """The same raster on another grid, by nearest neighbour where the cells do not coincide."""
        return _assemble(self.name, self.tiles, grid, self.blanks, self.given_nodata)

    def close(self) -> None:
        while self._idle:
            idle = self._idle.popitem()[1]
            # After an error or Ctrl-C, a thread may still be taking from the list.
            with suppress(IndexError):
                while True:
                    idle.pop().close()

    def __getstate__(self) -> dict[str, object]:
        state: dict[str, object] = vars(self) | {"_idle": {}}
        state.pop("_frames", None)
        return state

    @cached_property
    def _frames(self) -> shapely.STRtree:
        return shapely.STRtree([_frame(one.window) for one in self.placed])

    @property
    def _fill(self) -> float:
        return self.blanks[0] if self.blanks else np.nan

    def _read_tile(self, number: int, window: Window, out: np.ndarray) -> None:
        one = self.placed[number]
        with faults_of(one.tile.location), self._dataset(number) as dataset:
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
        tile.read(dataset, window, out)
        if tile.valid:
            # In the tile's own precision, in which the ends of the range were written.
            low, high = np.array(tile.valid, tile.dtype if tile.dtype.kind == "f" else float)
            out[(out < low) | (out > high)] = self._fill
        if tile.masked:
            out[dataset.read_masks(tile.band, window=window) == 0] = self._fill
        for fill in tile.fills:
            if fill not in self.blanks:
                out[out == fill] = self._fill

    @contextmanager
    def _dataset(self, number: int) -> Iterator[DatasetReader]:
        """Lend this thread an open dataset. It is reused, as some files are slow to open."""
        idle = self._idle.setdefault(number, [])
        try:
            dataset = idle.pop()
        except IndexError:
            dataset = self.placed[number].tile.location.open()
        try:
            yield dataset
        finally:
            # Hundreds of open tiles would exceed the system's limit on open files.
            if len(self.placed) <= 16:
                idle.append(dataset)
            else:
                dataset.close()


def open_mosaic(
    source: RasterFile,
    *,
    year: int | None = None,
    blanks: Collection[float] = (),
    role: Role = ADDED,
    sampled: bool = False,
    most_shared: float = MOST_SHARED,
) -> Mosaic:
    """Inspect the tiles, and lay them on one grid. `blanks` also mean no data, where they fit.

    If `sampled`, each tile has its `quantiles`. For `most_shared`, see `refuse_stacked`.
    """
    if year is not None and not str(year).isdecimal():
        raise InputError(f"`year` is {year!r}. Give a whole number, such as 2020.")
    year = None if year is None else int(year)
    problems, tiles = Problems(), []
    for location in tile_locations(source):
        if len(problems.found) < MOST_FAULTY_TILES:
            with problems.gather():
                tiles.append(inspect_tile(location, source, role, year=year, sampled=sampled))
    problems.raise_any()
    refuse_unlike(tiles, any_year=source.band is not None)
    grid, _ = common_grid([tile.grid for tile in tiles], [tile.address for tile in tiles])
    given = [] if source.nodata is None else [source.nodata]
    dtypes = dict.fromkeys(tile.dtype for tile in tiles)
    stored = [one for dtype in dtypes for one in as_stored([*given, *blanks], dtype)]
    mosaic = _assemble(str(source), tiles, grid, stored, source.nodata)
    refuse_stacked(mosaic, most_shared)
    return mosaic


def _assemble(
    name: str, tiles: Sequence[Tile], grid: Grid, blanks: Collection[float], given: float | None
) -> Mosaic:
    placed = tuple(one for tile in tiles if (one := _place(tile, grid)))
    dtype = np.result_type(*{tile.dtype for tile in tiles})
    shared = [fill for fill in tiles[0].fills if all(fill in tile.fills for tile in tiles)]
    blanks = tuple(dict.fromkeys([*shared, *blanks]))
    has_gaps = [(one.window, one.warped) for one in placed] != [(grid.whole, False)]
    if not blanks and (has_gaps or any(t.masked or t.valid or t.fills for t in tiles)):
        # No value is known to mean no data, so gaps are marked with NaN.
        dtype = np.result_type(dtype, np.float32)
    return Mosaic(
        name=name, grid=grid, placed=placed, dtype=dtype, blanks=blanks, given_nodata=given
    )


def _place(tile: Tile, grid: Grid) -> Placed | None:
    if window := grid.aligned_window(tile.grid):
        return Placed(tile, window, warped=False) if intersect(window, grid.whole) else None
    vast = max(tile.grid.width, tile.grid.height) * tile.grid.cell_m > VAST_M
    window = (not vast and grid.window_around(tile.grid)) or grid.whole
    if not intersect(window, grid.whole):
        return None
    return Placed(tile, window.intersection(grid.whole), warped=True)


def _frame(window: Window) -> shapely.Polygon:
    """Return the window as a slightly smaller box, so that neighbouring windows do not touch."""
    left, top, width, height = window.flatten()
    return shapely.box(left + 0.25, top + 0.25, left + width - 0.25, top + height - 0.25)
