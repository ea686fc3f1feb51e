"""Refuses files that cannot be tiles of one raster, such as two dates in one folder."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from rasterio.windows import Window

from ecohealth.arrays import Floats
from ecohealth.errors import InputError
from ecohealth.raster.bands import format_years
from ecohealth.raster.tile import Tile

if TYPE_CHECKING:
    from ecohealth.raster.mosaic import Mosaic, Placed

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


def refuse_unlike(tiles: Sequence[Tile], *, any_year: bool) -> None:
    first = tiles[0]
    dated = next((tile for tile in tiles if tile.years), first)
    for tile in tiles:
        sizes, other = sorted([first.grid.cell_m, tile.grid.cell_m]), first
        if sizes[1] > CELL_SIZE_RATIO * sizes[0]:
            fault = f"cell size ({first.grid.cell_m:,.4g} m and {tile.grid.cell_m:,.4g} m)"
        elif (first.scale, first.offset) != (tile.scale, tile.offset):
            fault = "their scale and offset tags"
        elif tile.years and not tile.years & dated.years and not any_year:
            fault, other = (
                f"their dates ({format_years(dated.years)} and {format_years(tile.years)})",
                dated,
            )
        else:
            continue
        raise InputError(
            f"{other.address} and {tile.address} differ in {fault}, so they are not tiles of one "
            "raster. Name the files of one product and one date, by a pattern or a list."
        )


def refuse_stacked(mosaic: "Mosaic", most_shared: float) -> None:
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
                f"{one.tile.address} and {other.tile.address} cover the same ground with different "
                "values, so they are two dates or two layers, not tiles. Name only one of them."
                f"{'' if mosaic.declares_nodata else fill}"
            )


def _shared_cells(one: "Placed", other: "Placed") -> int:
    shared = one.window.intersection(other.window)
    return int(shared.width * shared.height)


def _is_over(shared: Sequence[int], most: float) -> bool:
    return max(shared) >= most or sum(shared) >= most * ALL_SIDES


def _conflicting_tile(
    mosaic: "Mosaic", one: "Placed", others: Sequence["Placed"], most_shared: float
) -> "Placed | None":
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


def _sample(mosaic: "Mosaic", one: "Placed", window: Window) -> Floats:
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
