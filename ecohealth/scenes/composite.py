"""Writes the NDVI of one or many scenes, block by block, as a cloud-optimised GeoTIFF."""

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
from ecohealth.raster.grid import Grid, common_grid, within
from ecohealth.raster.location import utf8_alias
from ecohealth.scenes.blocks import NODATA, STEPS, Block, Layer, composite_block
from ecohealth.scenes.clouds import shows_ground
from ecohealth.scenes.files import SceneFile
from ecohealth.scenes.scene import Level, Method, Months, Scene, select_scenes, sensors_of
from ecohealth.scenes.sentinel import has_lost_offset
from ecohealth.scratch import scratch_folder, writing
from ecohealth.vocabulary.text import Text
from ecohealth.workers import MOST_THREADS, Workers

# The memory for all blocks in progress, and for one cell apart from the layers of a median.
BLOCKS_BYTES, CELL_BYTES = 400 * 2**20, 24
MOST_BLOCK_TILES = 16
TILE = 512
CACHE_BYTES = 64 * 2**20
TRAILER_BYTES = 4
COG_OPTIONS = {"compress": "deflate", "level": 1, "resampling": "nearest", "bigtiff": "if_safer"}
DISK_FULL = "the disk is full"

UNMASKED = Text(
    "{n} of {total} scenes have no quality band, so their clouds are not masked",
    "{total} 景影像中有 {n} 景缺少质量波段，其中的云未被掩膜",
)
TOP_OF_ATMOSPHERE = Text(
    "NDVI is from top-of-atmosphere reflectance, and not comparable with surface NDVI",
    "NDVI 由大气层顶反射率算得，与地表反射率算得的 NDVI 不可比",
)
NO_OFFSET = Text(
    "The red and near-infrared values were taken as proportional to reflectance, with no offset",
    "红光与近红外波段的数值按与反射率成正比处理，未应用偏移量",
)
MIXED_SENSORS = Text(
    "The composite mixes sensors ({sensors}), whose NDVI differs slightly",
    "合成影像混用了多种传感器（{sensors}），其 NDVI 略有差异",
)
OFFSET_GONE = Text(
    "{scene} declares an offset that its bands no longer have, so none was applied",
    "{scene} 的元数据声明了偏移量，但其波段已去除该偏移量，故未再次应用",
)
REPEATED = Text("{scenes}: given more than once, and used once", "{scenes} 重复给出，仅使用一次")
WARPED = Text(
    "{n} of {total} scenes lie on other grids, and were resampled by nearest neighbour",
    "{total} 景影像中有 {n} 景的网格不同，已按最近邻法重采样",
)


@dataclass(frozen=True)
class Composite:
    """An NDVI raster that `ecohealth.ndvi` has written.

    Attributes
    ----------
    path : pathlib.Path
        The GeoTIFF. It stores NDVI × 10,000, with a scale tag of 0.0001.
    scenes : tuple
        The scenes of the chosen months, sorted by date. Each has a `name`, a `date` and a `sensor`.
        Plain bands count as one scene, without a date or a sensor.
    sensor : str or None
        The sensors of the scenes, separated by commas, such as "Landsat OLI". None for plain bands.
    level : {"surface", "top of atmosphere"} or None
        The kind of reflectance from which NDVI was computed. None for plain bands.
    valid_share : float
        The share of the file's cells that have an NDVI, from 0 to 1. Clouds lower it, and so do
        the empty corners of a scene.
    notices : tuple
        Things to know about the result, such as scenes without a cloud mask. Each notice has its
        text in English as `en`, and in Chinese as `zh`.

    Examples
    --------
    Write two small bands. The second cell of each has no data.

    >>> import numpy as np
    >>> import rasterio
    >>> import ecohealth
    >>> corner = rasterio.Affine(30, 0, 450_000, 0, -30, 2_800_000)
    >>> grid = {"crs": "EPSG:32648", "transform": corner, "width": 2, "height": 1}
    >>> for path, reflectance in [("red.tif", 0.05), ("nir.tif", 0.45)]:
    ...     with rasterio.open(path, "w", count=1, dtype="float32", **grid) as band:
    ...         band.write(np.array([[reflectance, np.nan]]), 1)
    >>> composite = ecohealth.ndvi(red="red.tif", nir="nir.tif", output="ndvi.tif")
    >>> composite.path.name, composite.valid_share
    ('ndvi.tif', 0.5)
    >>> with rasterio.open(composite.path) as raster:
    ...     raster.read(1).tolist()
    [[8000, -32768]]
    """

    path: Path
    scenes: tuple[Scene, ...]
    sensor: str | None
    level: Level | None
    valid_share: float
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
        used, notices = _prepared(_unpacked(chosen, scratch, workers))
        rasters = [file.header for scene in used for file in scene.rasters]
        _refuse_output(output, [path for raster in rasters for path in raster.files])
        tags = _tags(used, method)
        grid, places = common_grid([one.grid for one in used], [one.name for one in used])
        if warped := sum(not grid.aligned_window(one.grid) for one in used):
            notices.append(WARPED.format(n=warped, total=len(used)))
        blocks = _blocks(grid, used, places, method, workers.count)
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
        # A sidecar that a GIS wrote for the earlier file would override the new scale and nodata.
        if os.path.lexists(notes := Path(f"{output}.aux.xml")):
            notes.unlink()
    notices = _notices_on(chosen) + notices
    return Composite(output, chosen, sensor, level, valid_cells / grid.cells, tuple(notices))


def _notices_on(scenes: Sequence[Scene]) -> list[Text]:
    unmasked = sum(not scene.cloud_mask for scene in scenes)
    sensors = sensors_of(scenes)
    notices = []
    if unmasked:
        notices.append(UNMASKED.format(n=unmasked, total=len(scenes)))
    if scenes[0].level == "top of atmosphere":
        notices.append(TOP_OF_ATMOSPHERE)
    if any(not scene.level and not scene.bands[0].offset for scene in scenes):
        notices.append(NO_OFFSET)
    if len(sensors) > 1:
        notices.append(MIXED_SENSORS.format(sensors=", ".join(sensors)))
    return notices


def _tags(scenes: Sequence[Scene], method: Method) -> dict[str, str]:
    """Record how the composite was made, so that a run can check that two years are comparable."""
    facts = {
        "NDVI_SENSOR": ", ".join(sensors_of(scenes)),
        "NDVI_LEVEL": scenes[0].level,
        "NDVI_METHOD": method,
        "NDVI_SCENES": str(len(scenes)),
        "NDVI_YEARS": ",".join(map(str, sorted({one.date.year for one in scenes if one.date}))),
        "NDVI_MONTHS": ",".join(map(str, _months_seen(scenes))),
    }
    return {name: fact for name, fact in facts.items() if fact}


def _months_seen(scenes: Sequence[Scene]) -> list[int]:
    """A month that is all cloud has no part in the composite."""
    dated = [(one.date.month, one) for one in scenes if one.date]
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
    with writing(output):
        try:
            yield
        # rasterio raises SystemError when GDAL fails without a message.
        except (RasterioError, CPLE_BaseError, SystemError) as error:
            raise OSError(str(error)) from error


def _prepared(scenes: Sequence[Scene]) -> tuple[list[Scene], list[Text]]:
    """Check and calibrate each scene. A scene given both packed and unpacked is used once."""
    problems, notices, repeated = Problems(), [], []
    used: list[Scene] = []
    for scene in scenes:
        with problems.gather():
            scene = scene.inspected()
            scene = replace(scene, bands=tuple(band.calibrated() for band in scene.bands))
            if any(one.name == scene.name and one.grid == scene.grid for one in used):
                repeated.append(scene.name)
            elif has_lost_offset(scene):
                bands = tuple(replace(band, offset=0) for band in scene.bands)
                used.append(replace(scene, bands=bands))
                notices.append(OFFSET_GONE.format(scene=scene.name))
            else:
                used.append(scene)
    problems.raise_any()
    if repeated:
        notices.append(REPEATED.format(scenes=", ".join(repeated)))
    return used, notices


def _blocks(
    grid: Grid, used: Sequence[Scene], places: Sequence[Window], method: Method, threads: int
) -> dict[Window, Block]:
    """The blocks that a scene reaches, and the scenes of each.

    They are as large as memory allows, since the tiles on a block's edge are decoded twice.
    """
    starts, stops = np.array([place.toranges() for place in places]).transpose(2, 0, 1)

    def reaching(window: Window) -> tuple[Scene, ...]:
        start, stop = np.transpose(window.toranges())
        numbers = np.flatnonzero(((starts < stop) & (stops > start)).all(axis=1))
        return tuple(used[number] for number in numbers.tolist())

    # A median holds every scene's int16 layer at once.
    layers = max(len(reaching(place)) for place in places) if method == "median" else 0
    tile_bytes = (CELL_BYTES + 2 * layers) * TILE**2
    affordable = BLOCKS_BYTES // (min(threads, MOST_THREADS) * tile_bytes)
    tiles = max(1, min(affordable, MOST_BLOCK_TILES))
    # In a file without tiles, each row is decoded whole, so wide blocks are faster.
    rasters = [file.header for scene in used for file in scene.rasters]
    rows = 1 if any(one.block_shape[1] == one.grid.width for one in rasters) else math.isqrt(tiles)
    return {
        window: Block(grid.part(window), scenes, method)
        for window in subdivide(grid.whole, rows * TILE, tiles // rows * TILE)
        if (scenes := reaching(window))
    }


def write_draft(
    blocks: Iterable[tuple[Window, Layer]], grid: Grid, path: Path, *, tags: Mapping[str, str]
) -> int:
    """Write the blocks uncompressed, as they come, and count their valid cells."""
    valid_cells = tiles = 0
    tiling = {"tiled": True, "blockxsize": TILE, "blockysize": TILE, "sparse_ok": True}
    profile = {"count": 1, "dtype": "int16", "nodata": NODATA, **vars(grid), **tiling}
    with rasterio.open(path, "w", "GTiff", **profile) as draft:
        draft.scales = (1 / STEPS,)
        draft.descriptions = ("NDVI",)
        draft.update_tags(**tags)
        for window, layer in blocks:
            for part in subdivide(window, TILE, TILE):
                tile = layer[None, *within(part, window).toslices()]
                if valid := np.count_nonzero(tile != NODATA):
                    draft.write(tile, window=part)
                    valid_cells += int(valid)
                    tiles += 1
    # GDAL only logs a write that fails on closing, and a lost tile would read as no data.
    if path.stat().st_size < tiles * TILE * TILE * 2:
        raise OSError(errno.ENOSPC, DISK_FULL)
    return valid_cells


def write_cog(draft: Path, path: Path, *, threads: int) -> None:
    with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES, COG_TMP_COMPRESSION="NONE"):
        rasterio.shutil.copy(draft, path, driver="COG", num_threads=threads, **COG_OPTIONS)
    # GDAL does not report the loss of the last tiles either. Each tile ends with a trailer.
    with rasterio.open(path) as cog:
        spans = [_span(cog, row, column) for (row, column), _ in cog.block_windows(1)]
    if not all(spans) or max(span.stop for span in spans) + TRAILER_BYTES > path.stat().st_size:
        raise OSError(errno.ENOSPC, DISK_FULL)


def _span(cog: DatasetReader, row: int, column: int) -> range:
    """Return the range of bytes that hold a tile. It is empty if the tile was never written."""
    offset, size = (
        int(cog.get_tag_item(f"BLOCK_{item}_{column}_{row}", "TIFF", bidx=1) or 0)
        for item in ("OFFSET", "SIZE")
    )
    return range(offset, offset + size)


def _unpacked(scenes: Sequence[Scene], scratch: Path, workers: Workers) -> list[Scene]:
    """Copy rasters out of zips and compressed tars, which cannot be read block by block."""
    copies: dict[Path, dict[str, str]] = defaultdict(dict)
    packed = (file for scene in scenes for file in scene.rasters if not file.location)
    for number, file in enumerate(packed):
        # A Sentinel-2 band's own path takes 170 of the 260 characters that Windows allows.
        copies[file.path][file.inside] = f"{number}{file.place.suffix}"
    if not copies:
        return list(scenes)
    tasks = [(archive, scratch, names) for archive, names in copies.items()]
    list(track(workers.map(_unpack, tasks), "Unpacking scenes", len(tasks)))

    def moved(file: SceneFile) -> SceneFile:
        return file if file.location else file.unpacked_to(scratch / copies[file.path][file.inside])

    return [scene.with_rasters(moved) for scene in scenes]


def _unpack(task: tuple[Path, Path, dict[str, str]]) -> None:
    archive, folder, names = task
    unpack(archive, folder, wanted=names.__contains__, renamed=names.__getitem__)
