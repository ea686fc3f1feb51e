"""Reads cloud masks: for a whole window, or at a few points for a quick estimate."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from pyproj import Transformer
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ecohealth.archives import unpack
from ecohealth.arrays import Bools, Floats
from ecohealth.raster.grid import Grid
from ecohealth.scenes.files import SceneFile
from ecohealth.scenes.scene import Quality, Scene

POINTS = 256
# Points in a unit square. With these two steps, any number of them is evenly spread.
SPREAD = (0.5 + np.arange(POINTS)[:, None] * [0.7548776662, 0.5698402910]) % 1


def clear_cells(quality: Quality, part: Grid) -> Bools:
    """Whether the quality raster accepts the cell under each of the part's cell centres."""
    with quality.file.open() as dataset:
        relative = ~dataset.transform @ part.transform
        rows = _under(relative.f, relative.e, part.height, dataset.height)
        columns = _under(relative.c, relative.a, part.width, dataset.width)
        window = (rows.min(), rows.max() + 1), (columns.min(), columns.max() + 1)
        flags, nodata = dataset.read(1, window=window), dataset.nodata
    clear = _accepted(quality, flags, nodata)
    for axis, places in enumerate((rows, columns)):
        if (np.diff(places) != 1).any():
            clear = clear.take(places - places.min(), axis=axis)
    return clear


def _accepted(quality: Quality, flags: np.ndarray, nodata: float | None) -> Bools:
    # In MODIS masks and in QA_RADSAT, 0 means good, even if a converter has declared it as nodata.
    nodata = nodata or None
    if flags.dtype.kind == "f":
        flags = np.where(flags == nodata, -1, np.nan_to_num(flags, nan=-1)).astype(np.int32)
        nodata = -1
    clear = flags & np.uint16(quality.bits) == 0
    for code in quality.codes:
        clear &= flags != code
    if nodata:
        clear &= flags != int(nodata)
    return clear


def _under(start: float, step: float, count: int, size: int) -> NDArray[np.intp]:
    return (start + step * (np.arange(count) + 0.5)).astype(np.intp).clip(0, size - 1)


def clear_at(scene: Scene, points: Floats, crs: object) -> Bools:
    """Whether the scene has a clear view of each x and y. Without a mask, any data counts."""
    band, mask = scene.bands[0], scene.cloud_mask
    clear = np.zeros(len(points), bool)
    with _opened(mask.file if mask else band.file) as dataset:
        if dataset.crs != crs:
            moved = Transformer.from_crs(crs, dataset.crs, always_xy=True).transform(*points.T)
            points = np.column_stack(moved)
        with np.errstate(invalid="ignore"):
            cells = np.column_stack(~dataset.transform @ tuple(points.T))
        inside = ((cells >= 0) & (cells < (dataset.width, dataset.height))).all(axis=1)
        windows = [Window(*cell, 1, 1) for cell in cells[inside].astype(int).tolist()]
        values = np.array([dataset.read(1, window=window)[0, 0] for window in windows])
        nodata = dataset.nodata
    if mask:
        clear[inside] = _accepted(mask, values, nodata)
    else:
        clear[inside] = (values >= band.lowest) & (values <= band.highest) & (values != nodata)
    return clear


def shows_ground(scene: Scene) -> bool:
    grid = scene.grid
    points = grid.to_map(*(SPREAD * (grid.width, grid.height)).T)
    return bool(clear_at(scene, points, grid.crs).any())


@contextmanager
def _opened(file: SceneFile) -> Iterator[DatasetReader]:
    with TemporaryDirectory(prefix="ecohealth-") as folder:
        if not file.location:
            copy = Path(folder, f"mask{file.place.suffix}")
            unpack(file.path, copy.parent, wanted=file.inside.__eq__, renamed=lambda _: copy.name)
            file = file.unpacked_to(copy)
        with file.inspected().open() as dataset:
            yield dataset
