"""Reads one or many tiles as a single raster, and refuses files that do not belong together."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np
import shapely
from numpy.lib.stride_tricks import sliding_window_view
from rasterio.io import DatasetReader
from rasterio.windows import Window, intersect

from ecohealth.arrays import Bools, Floats
from ecohealth.errors import InputError, Problems
from ecohealth.raster.bands import format_years
from ecohealth.raster.grid import Grid, common_grid, within
from ecohealth.raster.location import faults_of, tile_locations
from ecohealth.raster.source import ADDED, RasterFile, Role
from ecohealth.raster.tile import Tile, as_stored, inspect_tile

MOST_FAULTY_TILES = 20
# If tiles of classes disagree on a larger share of their area, they are from different dates.
MOST_SHARED = 0.25
# A larger tile, such as a continent, cannot be outlined in a local CRS.
VAST_M = 2e6
# Tiles of one product in degrees may differ this much in cell size, and no more.
CELL_SIZE_RATIO = 1.5
# All neighbours together may overlap a tile by this many times the limit for one neighbour.
ALL_SIDES = 1.5
MOST_NEIGHBOURS = 15
# A large tile is compared in this many squares across and down.
SQUARES, SQUARE_SIDE = 8, 128
# The usual values around the data of a tile that declares no nodata.
BORDER_FILLS = (0, 255)
# After warping, this share of cells may differ from all cells around them by chance.
MOST_MOVED = 0.001


@dataclass(frozen=True)
class Placed:
    tile: Tile
    window: Window
    """Where it lies on the raster's grid."""
    warped: bool


@dataclass(frozen=True)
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
        if grid == self.grid:
            return self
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
            from ecohealth.raster.warp import lookups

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

    If `sampled`, each tile has its `quantiles`. For `most_shared`, see `_refuse_stacked`.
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
    _refuse_unlike(tiles, any_year=source.band is not None)
    grid, _ = common_grid([tile.grid for tile in tiles], [tile.location for tile in tiles])
    given = [] if source.nodata is None else [source.nodata]
    dtypes = dict.fromkeys(tile.dtype for tile in tiles)
    stored = [one for dtype in dtypes for one in as_stored([*given, *blanks], dtype)]
    mosaic = _assemble(str(source), tiles, grid, stored, source.nodata)
    _refuse_stacked(mosaic, most_shared)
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
    return Mosaic(name, grid, placed, dtype, blanks, given)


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


def _refuse_unlike(tiles: Sequence[Tile], *, any_year: bool) -> None:
    first = tiles[0]
    dated = next((tile for tile in tiles if tile.years), first)
    for tile in tiles:
        sizes, other = sorted([first.grid.cell_m, tile.grid.cell_m]), first
        if sizes[1] > CELL_SIZE_RATIO * sizes[0]:
            fault = f"cell size ({first.grid.cell_m:,.4g} m and {tile.grid.cell_m:,.4g} m)"
        elif (first.scale, first.offset) != (tile.scale, tile.offset):
            fault = "their scale and offset tags"
        elif tile.years and not tile.years & dated.years and not any_year:
            fault = f"their dates ({format_years(dated.years)} and {format_years(tile.years)})"
            other = dated
        else:
            continue
        raise InputError(
            f"{other.location} and {tile.location} differ in {fault}, so they are not tiles of one "
            "raster. Name the files of one product and one date, by a pattern or a list."
        )


def _refuse_stacked(mosaic: Mosaic, most_shared: float) -> None:
    """Refuse tiles that cover the same area with different values, such as two dates.

    Tiles may disagree in their margins: on up to `most_shared` of a tile with any one neighbour.
    """
    for number, one in enumerate(mosaic.placed):
        others = [mosaic.placed[n] for n in mosaic.reaching(one.window) if n != number]
        others.sort(key=lambda other: -_shared_cells(one, other))
        del others[MOST_NEIGHBOURS:]
        # If even the extents hardly overlap, there is no need to read any cells.
        frames = [_shared_cells(one, other) for other in others]
        if not frames or not _is_over(frames, _shared_cells(one, one) * most_shared):
            continue
        if other := _conflicting_tile(mosaic, one, others, most_shared):
            fill = " Or, if a number such as 0 fills their empty parts, give it as `nodata`."
            raise InputError(
                f"{one.tile.location} and {other.tile.location} cover the same ground with "
                "different values, so they are two dates or two layers, not tiles. Name only one "
                f"of them.{'' if mosaic.declares_nodata else fill}"
            )


def _shared_cells(one: Placed, other: Placed) -> int:
    shared = one.window.intersection(other.window)
    return int(shared.width * shared.height)


def _is_over(shared: Sequence[int], most: float) -> bool:
    return max(shared) >= most or sum(shared) >= most * ALL_SIDES


def _conflicting_tile(
    mosaic: Mosaic, one: Placed, others: Sequence[Placed], most_shared: float
) -> Placed | None:
    """Return a neighbour with other values, if such neighbours cover too much of the tile."""
    own = _sample(mosaic, one, one.window)
    shared, disputed, rivals = [], np.zeros(own.shape, bool), []
    for other in others:
        theirs = _sample(mosaic, other, one.window)
        both = ~np.isnan(own) & ~np.isnan(theirs)
        if one.window != other.window:
            for tile, values in (one.tile, own), (other.tile, theirs):
                both &= tile.declares_nodata | ~np.isin(values, BORDER_FILLS)
        if one.warped or other.warped:
            # Warping moves a value by up to a cell.
            padded = np.pad(theirs, [(0, 0), (1, 1), (1, 1)], constant_values=np.nan)
            around = sliding_window_view(padded, (3, 3), axis=(1, 2))
            beyond = (own < around.min(axis=(3, 4))) | (own > around.max(axis=(3, 4)))
            differs = (beyond & both).sum() > MOST_MOVED * both.sum()
        else:
            differs = (own != theirs)[both].any()
        if differs:
            shared.append(int((both & ~disputed).sum()))
            disputed |= both
            rivals.append(other)
    most = np.count_nonzero(~np.isnan(own)) * most_shared
    return rivals[0] if rivals and _is_over(shared, most) else None


def _sample(mosaic: Mosaic, one: Placed, window: Window) -> Floats:
    """One tile's values in evenly spread parts of the window, with NaN for no data."""
    (tops, height), (lefts, width) = _spread(window.height), _spread(window.width)
    values = np.empty((len(tops) * len(lefts), height, width), mosaic.dtype)
    with closing(replace(mosaic, placed=(one,))) as alone:
        for (top, left), out in zip(product(tops, lefts), values, strict=True):
            alone.read(Window(window.col_off + left, window.row_off + top, width, height), out)
    return np.where(mosaic.is_blank(values), np.nan, values)


def _spread(length: int) -> tuple[list[int], int]:
    """Where the parts begin along one side, and their length."""
    if length <= SQUARES * SQUARE_SIDE:
        return [0], length
    return np.linspace(0, length - SQUARE_SIDE, SQUARES).astype(int).tolist(), SQUARE_SIDE
