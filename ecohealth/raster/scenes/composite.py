"""NDVI from one scene or a composite of many, streamed block by block into one file."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError
from rasterio.windows import Window, subdivide

from ecohealth.errors import InputError, Problems, listing
from ecohealth.progress import track
from ecohealth.raster.aliases import utf8_alias
from ecohealth.raster.grid import Grid, common_grid
from ecohealth.raster.scenes.blocks import Block, Method, composite_block
from ecohealth.raster.scenes.clear import shows_ground
from ecohealth.raster.scenes.cog import CACHE_BYTES, TILE, write_cog, write_draft
from ecohealth.raster.scenes.scene import Level, Scene
from ecohealth.raster.scenes.selection import Months, notices_on, select_scenes, sensors_of
from ecohealth.raster.scenes.survey import Survey, calibrated, survey
from ecohealth.raster.scenes.unpacking import unpacked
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
        surveys, notices = _surveyed(unpacked(chosen, scratch, workers))
        _refuse_output(output, [file for one in surveys for file in one.files])
        tags = _tags(surveys, method)
        grid, places = common_grid(
            [one.grid for one in surveys], [one.scene.name for one in surveys]
        )
        if warped := sum(not grid.aligned_window(one.grid) for one in surveys):
            notices += (WARPED.format(n=warped, total=len(surveys)),)
        blocks = _blocks(grid, surveys, places, method, workers.count)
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


def _tags(surveys: Sequence[Survey], method: Method) -> dict[str, str]:
    """How the composite was made, so that two years can be checked for being comparable."""
    scenes = [one.scene for one in surveys]
    facts = {
        "NDVI_SENSOR": ", ".join(sensors_of(scenes)),
        "NDVI_LEVEL": scenes[0].level,
        "NDVI_METHOD": method,
        "NDVI_SCENES": str(len(scenes)),
        "NDVI_YEARS": ",".join(map(str, sorted({one.date.year for one in scenes if one.date}))),
        "NDVI_MONTHS": ",".join(map(str, _months_seen(surveys))),
    }
    return {name: fact for name, fact in facts.items() if fact}


def _months_seen(surveys: Sequence[Survey]) -> list[int]:
    """A month that is all cloud has no part in the composite."""
    dated = [(one.scene.date.month, one) for one in surveys if one.scene.date]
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


def _surveyed(scenes: Sequence[Scene]) -> tuple[list[Survey], tuple[Text, ...]]:
    """Survey each scene. One that came both as an archive and as a folder counts once."""
    problems = Problems()
    surveys: list[Survey] = []
    notices: tuple[Text, ...] = ()
    repeated = []
    for scene in scenes:
        with problems.gather():
            surveyed, remarks = calibrated(survey(scene))
            if any(one.scene.name == scene.name and one.grid == surveyed.grid for one in surveys):
                repeated.append(scene.name)
            else:
                surveys.append(surveyed)
                notices += remarks
    problems.raise_any()
    if repeated:
        notices += (REPEATED.format(scenes=", ".join(repeated)),)
    return surveys, notices


def _blocks(
    grid: Grid, surveys: Sequence[Survey], places: Sequence[Window], method: Method, threads: int
) -> dict[Window, Block]:
    """The blocks that a scene reaches, and the scenes of each.

    They are as large as memory allows, since the tiles on a block's edge are decoded twice.
    """
    starts, stops = np.array([place.toranges() for place in places]).transpose(2, 0, 1)

    def reaching(window: Window) -> tuple[Survey, ...]:
        start, stop = np.transpose(window.toranges())
        numbers = np.flatnonzero(((starts < stop) & (stops > start)).all(axis=1))
        return tuple(surveys[number] for number in numbers.tolist())

    # A median holds every scene's int16 layer at once.
    layers = max(len(reaching(place)) for place in places) if method == "median" else 0
    tile_bytes = (CELL_BYTES + 2 * layers) * TILE**2
    affordable = BLOCKS_BYTES // (min(threads, MOST_THREADS) * tile_bytes)
    tiles = max(1, min(affordable, MOST_BLOCK_TILES))
    # A stripe is decoded whole, however little of its width is wanted.
    rows = 1 if any(one.striped for one in surveys) else math.isqrt(tiles)
    return {
        window: Block(grid.part(window), members, method)
        for window in subdivide(grid.whole, rows * TILE, tiles // rows * TILE)
        if (members := reaching(window))
    }
