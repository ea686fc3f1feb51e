"""Where scenes are clear, by a quick look at a few cells of their cloud masks."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pyproj import Transformer
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ecohealth.archives import unpack
from ecohealth.arrays import Bools, Floats
from ecohealth.scenes.blocks import accepted
from ecohealth.scenes.files import SceneFile
from ecohealth.scenes.headers import Headers, checked
from ecohealth.scenes.scene import Scene

POINTS = 256
# Points in a unit square. These two steps spread any run of them evenly over it.
SPREAD = (0.5 + np.arange(POINTS)[:, None] * [0.7548776662, 0.5698402910]) % 1


def clear_at(scene: Scene, points: Floats, crs: object) -> Bools:
    """Whether the scene has a clear view of each x and y. Without a mask, any value is one."""
    band, clear = scene.bands[0], np.zeros(len(points), bool)
    with _opened(scene.quality.member if scene.quality else band.member) as dataset:
        if dataset.crs != crs:
            moved = Transformer.from_crs(crs, dataset.crs, always_xy=True).transform(*points.T)
            points = np.column_stack(moved)
        with np.errstate(invalid="ignore"):
            cells = np.column_stack(~dataset.transform @ tuple(points.T))
        inside = ((cells >= 0) & (cells < (dataset.width, dataset.height))).all(axis=1)
        windows = [Window(*cell, 1, 1) for cell in cells[inside].astype(int).tolist()]
        values = np.array([dataset.read(1, window=window)[0, 0] for window in windows])
        nodata = dataset.nodata
    if scene.quality:
        clear[inside] = accepted(scene.quality, values, nodata)
    else:
        clear[inside] = (values >= band.lowest) & (values <= band.highest) & (values != nodata)
    return clear


def shows_ground(headers: Headers) -> bool:
    grid = headers.grid
    points = grid.to_map(*(SPREAD * (grid.width, grid.height)).T)
    return bool(clear_at(headers.scene, points, grid.crs).any())


@contextmanager
def _opened(member: SceneFile) -> Iterator[DatasetReader]:
    with TemporaryDirectory(prefix="ecohealth-") as folder:
        if not member.address:
            copy = Path(folder, f"mask{member.place.suffix}")
            unpack(
                member.path, copy.parent, wanted=member.inside.__eq__, renamed=lambda _: copy.name
            )
            member = replace(member, address=str(copy))
        with checked(member) as dataset:
            yield dataset
