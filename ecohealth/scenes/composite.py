"""NDVI from one scene or a composite of many, streamed block by block into one file."""

import errno
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader
from rasterio.windows import Window, subdivide

from ecohealth.archives import unpack
from ecohealth.errors import InputError, Problems, listing
from ecohealth.progress import track
from ecohealth.raster.aliases import utf8_alias
from ecohealth.raster.grid import Grid, common_grid
from ecohealth.scenes.blocks import NODATA, STEPS, Block, Layer, composite_block
from ecohealth.scenes.clouds import shows_ground
from ecohealth.scenes.files import SceneFile
from ecohealth.scenes.headers import Headers, calibrated, read_headers
from ecohealth.scenes.scene import (
    Level,
    Method,
    Months,
    Scene,
    notices_on,
    select_scenes,
    sensors_of,
)
from ecohealth.scratch import scratch_folder
from ecohealth.vocabulary.text import Text
from ecohealth.workers import MOST_THREADS, Workers

# Memory for all the blocks under way, and what a cell of one takes besides a median's layers.
BLOCKS_BYTES, CELL_BYTES = 400 * 2**20, 24
MOST_BLOCK_TILES = 16

REPEATED = Text("{scenes}: given more than once, and used once", "{scenes} 重复给出，仅使用一次")
WARPED = Text(
    "{n} of {total} scenes lie on other grids, and were resampled by nearest neighbour",
    "{total} 景影像中有 {n} 景的网格不同，已按最近邻法重采样",
)


@dataclass(frozen=True)
class Composite:
    path: Path
    scenes: tuple[Scene, ...]
    """Those of the chosen months."""
    sensor: str | None
    level: Level | None
    valid_share: float
    """The share of the file's cells that have an NDVI. A scene's empty corners count against it."""
    notices: tuple[Text, ...]


def write_ndvi(
    scenes: Sequence[Scene],
    output: Path,
    *,
    method: Method = "maximum",
    months: Months | None = None,
    workers: Workers,
) -> Composite:
    """Write each cell's maximum, median or mean NDVI over its clear views, as a GeoTIFF."""
    chosen = select_scenes(scenes, method=method, months=months)
    _refuse_output(output, [file for scene in scenes for file in scene.files])
    sensor, level = ", ".join(sensors_of(chosen)) or None, chosen[0].level
    with (
        _writing(output),
        scratch_folder(output.parent) as folder,
        rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES),
    ):
        scratch = utf8_alias(folder)
        all_headers, notices = _read_all_headers(unpacked(chosen, scratch, workers))
        _refuse_output(output, [file for one in all_headers for file in one.files])
        tags = _tags(all_headers, method)
        grid, places = common_grid(
            [one.grid for one in all_headers], [one.scene.name for one in all_headers]
        )
        if warped := sum(not grid.aligned_window(one.grid) for one in all_headers):
            notices += (WARPED.format(n=warped, total=len(all_headers)),)
        blocks = _blocks(grid, all_headers, places, method, workers.count)
        layers = track(workers.map(composite_block, blocks.values()), "NDVI", len(blocks))
        draft, finished = scratch / "draft.tif", scratch / "ndvi.tif"
        valid_cells = write_draft(zip(blocks, layers, strict=True), grid, draft, tags=tags)
        if not valid_cells:
            raise InputError(
                f"No cell has an NDVI: all of {listing(scene.name for scene in chosen)} is cloud, "
                "snow, fill or negative reflectance. Add clearer scenes, or more months."
            )
        write_cog(draft, finished, threads=min(workers.count, os.cpu_count() or 1))
        finished.replace(output)
        # What a GIS noted of the earlier file would overrule this one's own scale and nodata.
        if os.path.lexists(notes := Path(f"{output}.aux.xml")):
            notes.unlink()
    notices = notices_on(chosen) + notices
    return Composite(output, chosen, sensor, level, valid_cells / grid.cells, notices)


def _tags(all_headers: Sequence[Headers], method: Method) -> dict[str, str]:
    """How the composite was made, so that two years can be checked for being comparable."""
    scenes = [one.scene for one in all_headers]
    facts = {
        "NDVI_SENSOR": ", ".join(sensors_of(scenes)),
        "NDVI_LEVEL": scenes[0].level,
        "NDVI_METHOD": method,
        "NDVI_SCENES": str(len(scenes)),
        "NDVI_YEARS": ",".join(map(str, sorted({one.date.year for one in scenes if one.date}))),
        "NDVI_MONTHS": ",".join(map(str, _months_seen(all_headers))),
    }
    return {name: fact for name, fact in facts.items() if fact}


def _months_seen(all_headers: Sequence[Headers]) -> list[int]:
    """A month that is all cloud has no part in the composite."""
    dated = [(one.scene.date.month, one) for one in all_headers if one.scene.date]
    months = sorted({month for month, _ in dated})
    if len(months) < 2:
        return months
    seen = [m for m in months if any(shows_ground(one) for month, one in dated if month == m)]
    return seen or months


def _refuse_output(output: Path, inputs: Sequence[Path]) -> None:
    with _writing(output):
        if output.is_dir():
            raise InputError(f"{output} is a folder. Name a file, such as {output / 'ndvi.tif'}.")
        if output.exists() and any(map(output.samefile, filter(os.path.exists, inputs))):
            raise InputError(f"{output} is one of the inputs. Give the output another name.")
    if output.suffix.lower() not in (".tif", ".tiff"):
        raise InputError(f"{output}: NDVI is written as a GeoTIFF. End the name with .tif.")


@contextmanager
def _writing(output: Path) -> Iterator[None]:
    try:
        yield
    # rasterio raises SystemError where GDAL fails without a word.
    except (OSError, RasterioError, CPLE_BaseError, SystemError) as error:
        raise InputError(
            f"{output}: cannot write it ({getattr(error, 'strerror', None) or error}). Close it in "
            "other programs, and check its name, that its folder is writable and that its disk "
            "has room."
        ) from error


def _read_all_headers(scenes: Sequence[Scene]) -> tuple[list[Headers], tuple[Text, ...]]:
    """Headers each scene. One that came both as an archive and as a folder counts once."""
    problems = Problems()
    all_headers: list[Headers] = []
    notices: tuple[Text, ...] = ()
    repeated = []
    for scene in scenes:
        with problems.gather():
            headers, remarks = calibrated(read_headers(scene))
            if any(
                one.scene.name == scene.name and one.grid == headers.grid for one in all_headers
            ):
                repeated.append(scene.name)
            else:
                all_headers.append(headers)
                notices += remarks
    problems.raise_any()
    if repeated:
        notices += (REPEATED.format(scenes=", ".join(repeated)),)
    return all_headers, notices


def _blocks(
    grid: Grid,
    all_headers: Sequence[Headers],
    places: Sequence[Window],
    method: Method,
    threads: int,
) -> dict[Window, Block]:
    """The blocks that a scene reaches, and the scenes of each.

    They are as large as memory allows, since the tiles on a block's edge are decoded twice.
    """
    starts, stops = np.array([place.toranges() for place in places]).transpose(2, 0, 1)

    def reaching(window: Window) -> tuple[Headers, ...]:
        start, stop = np.transpose(window.toranges())
        numbers = np.flatnonzero(((starts < stop) & (stops > start)).all(axis=1))
        return tuple(all_headers[number] for number in numbers.tolist())

    # A median holds every scene's int16 layer at once.
    layers = max(len(reaching(place)) for place in places) if method == "median" else 0
    tile_bytes = (CELL_BYTES + 2 * layers) * TILE**2
    affordable = BLOCKS_BYTES // (min(threads, MOST_THREADS) * tile_bytes)
    tiles = max(1, min(affordable, MOST_BLOCK_TILES))
    # A stripe is decoded whole, however little of its width is wanted.
    rows = 1 if any(one.striped for one in all_headers) else math.isqrt(tiles)
    return {
        window: Block(grid.part(window), members, method)
        for window in subdivide(grid.whole, rows * TILE, tiles // rows * TILE)
        if (members := reaching(window))
    }


TILE = 512
CACHE_BYTES = 64 * 2**20
TRAILER_BYTES = 4
DISK_FULL = "the disk is full"


def write_draft(
    blocks: Iterable[tuple[Window, Layer]], grid: Grid, path: Path, *, tags: Mapping[str, str]
) -> int:
    """Write the blocks uncompressed, as they come, and count their valid cells."""
    valid_cells = tiles = 0
    with rasterio.open(
        path,
        "w",
        driver="GTiff",
        count=1,
        dtype="int16",
        nodata=NODATA,
        tiled=True,
        blockxsize=TILE,
        blockysize=TILE,
        sparse_ok=True,
        **vars(grid),
    ) as draft:
        draft.scales = (1 / STEPS,)
        draft.descriptions = ("NDVI",)
        draft.update_tags(**tags)
        for window, layer in blocks:
            for row in range(0, window.height, TILE):
                for column in range(0, window.width, TILE):
                    tile = layer[None, row : row + TILE, column : column + TILE]
                    if valid := np.count_nonzero(tile != NODATA):
                        corner = (window.col_off + column, window.row_off + row)
                        draft.write(tile, window=Window(*corner, tile.shape[2], tile.shape[1]))
                        valid_cells += int(valid)
                        tiles += 1
    # GDAL only logs a write that fails on closing, and a lost tile would read as no data.
    if path.stat().st_size < tiles * TILE * TILE * 2:
        raise OSError(errno.ENOSPC, DISK_FULL)
    return valid_cells


def write_cog(draft: Path, path: Path, *, threads: int) -> None:
    with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES, COG_TMP_COMPRESSION="NONE"):
        rasterio.shutil.copy(
            draft,
            path,
            driver="COG",
            compress="deflate",
            level=1,
            resampling="nearest",
            bigtiff="if_safer",
            num_threads=threads,
        )
    # Nor does GDAL report the loss of the last tiles. Each is followed by a trailer.
    with rasterio.open(path) as cog:
        spans = [_span(cog, row, column) for (row, column), _ in cog.block_windows(1)]
    if not all(spans) or max(span.stop for span in spans) + TRAILER_BYTES > path.stat().st_size:
        raise OSError(errno.ENOSPC, DISK_FULL)


def _span(cog: DatasetReader, row: int, column: int) -> range:
    """The bytes of the file that hold a tile, which are none if it was never written."""
    offset, size = (
        int(cog.get_tag_item(f"BLOCK_{item}_{column}_{row}", "TIFF", bidx=1) or 0)
        for item in ("OFFSET", "SIZE")
    )
    return range(offset, offset + size)


def unpacked(scenes: Sequence[Scene], scratch: Path, workers: Workers) -> list[Scene]:
    """The same scenes, with each such raster read from a copy in the scratch folder."""
    copies: dict[Path, dict[str, str]] = defaultdict(dict)
    packed = (member for scene in scenes for member in scene.rasters if not member.address)
    for number, member in enumerate(packed):
        # A Sentinel-2 band's own path takes 170 of the 260 characters that Windows allows.
        copies[member.path][member.inside] = f"{number}{member.place.suffix}"
    if not copies:
        return list(scenes)
    tasks = [(archive, scratch, names) for archive, names in copies.items()]
    list(track(workers.map(_unpack, tasks), "Unpacking scenes", len(tasks)))

    def moved(member: SceneFile) -> SceneFile:
        address = member.address or str(scratch / copies[member.path][member.inside])
        return replace(member, address=address)

    return [scene.with_rasters(moved) for scene in scenes]


def _unpack(task: tuple[Path, Path, dict[str, str]]) -> None:
    archive, folder, names = task
    unpack(archive, folder, wanted=names.__contains__, renamed=names.__getitem__)
