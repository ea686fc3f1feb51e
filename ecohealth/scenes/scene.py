"""A satellite scene of any product, and the choice of the scenes that enter a composite."""

import datetime
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from ecohealth.errors import InputError, Problems, listing, suggestion
from ecohealth.raster.grid import Grid
from ecohealth.scenes.files import SceneFile

Method = Literal["maximum", "median", "mean"]
Level = Literal["surface", "top of atmosphere"]
Months = int | Collection[int]

# Reflectance and NDVI are never larger than this, and unscaled numbers nearly always are.
MOST_PHYSICAL_VALUE = 2
_DAMAGE = (ArithmeticError, AttributeError, LookupError, SyntaxError, TypeError, ValueError)


@dataclass(frozen=True)
class Band:
    """A raster whose values are number × scale + offset, for numbers from `lowest` to `highest`."""

    file: SceneFile
    scale: float
    offset: float
    lowest: float
    highest: float

    def calibrated(self) -> "Band":
        """Drop the scaling if a sample of the cells shows that it has been applied already."""
        # The agencies store whole numbers, so only floating-point bands can have been scaled.
        if self.scale == 1 or self.file.header.dtype.kind != "f":
            return self
        values = self.file.sample().compressed()
        if ((values > MOST_PHYSICAL_VALUE) & (values <= self.highest)).any():
            return self
        return Band(self.file, 1, 0, lowest=-1, highest=MOST_PHYSICAL_VALUE)


@dataclass(frozen=True)
class Quality:
    """A raster that rejects a cell if any of `bits` is set, or if it holds one of `codes`."""

    file: SceneFile
    bits: int = 0
    codes: tuple[int, ...] = ()
    of_clouds: bool = True
    """False for a mask of other defects, such as Landsat's mask of saturated cells."""


@dataclass(frozen=True)
class Scene:
    """One satellite image: its bands, its cloud masks and its metadata."""

    name: str
    date: datetime.date | None
    sensor: str | None
    level: Level | None
    bands: tuple[Band, ...]
    """Red and near infrared, or the one band of a product that gives NDVI."""
    masks: tuple[Quality, ...] = ()
    metadata: SceneFile | None = None
    weight: float = 1.0
    """Its weight in a median."""

    @property
    def cloud_mask(self) -> Quality | None:
        return next((mask for mask in self.masks if mask.of_clouds), None)

    @property
    def rasters(self) -> tuple[SceneFile, ...]:
        return (*(band.file for band in self.bands), *(mask.file for mask in self.masks))

    @property
    def is_packed(self) -> bool:
        """Whether some of its rasters must be unpacked before they can be read."""
        return not all(file.location for file in self.rasters)

    @property
    def grid(self) -> Grid:
        """The grid of its bands. It is known after `inspected`."""
        return self.bands[0].file.header.grid

    def with_rasters(self, change: Callable[[SceneFile], SceneFile]) -> "Scene":
        """The same scene, with `change` applied to each of its rasters."""
        masks = tuple(replace(mask, file=change(mask.file)) for mask in self.masks)
        bands = tuple(replace(band, file=change(band.file)) for band in self.bands)
        return replace(self, bands=bands, masks=masks)

    def inspected(self) -> "Scene":
        """Inspect each raster of the scene, and refuse rasters that do not belong together."""
        problems = Problems()

        def checked(file: SceneFile) -> SceneFile:
            with problems.gather():
                return file.inspected()
            return file

        scene = self.with_rasters(checked)
        problems.raise_any()
        first = scene.grid
        for number, file in enumerate(scene.rasters):
            grid, is_band = file.header.grid, number < len(scene.bands)
            fits = first.aligned_window(grid) == first.whole if is_band else _covers(grid, first)
            if not fits:
                raise InputError(
                    f"{file}: its grid ({_described(grid)}) does not match that of "
                    f"{scene.rasters[0].name} ({_described(first)}). "
                    "Use the files of one scene, all clipped and projected in the same way."
                )
        return scene

    @property
    def files(self) -> tuple[Path, ...]:
        """The files on disk that are read. An archive stands for all that it holds."""
        return tuple(sorted({file.path for file in (*self.rasters, self.metadata) if file}))


def _covers(quality: Grid, band: Grid) -> bool:
    """A quality raster may be coarser than the bands, and may end one of its cells early."""
    relative = ~quality.transform @ band.transform
    corners = np.array([relative @ (0, 0), relative @ (band.width, band.height)])
    inside = (corners > -1).all() and (corners < (quality.width + 1, quality.height + 1)).all()
    return bool(inside) and relative.is_rectilinear and quality.crs == band.crs


def _described(grid: Grid) -> str:
    corner = f"{grid.transform.c:.10g}, {grid.transform.f:.10g}"
    return f"{grid.width} × {grid.height} cells of {grid.transform.a:.6g} from {corner}"


@contextmanager
def reading_metadata(file: SceneFile) -> Iterator[None]:
    """Turn a missing or invalid metadata entry into an InputError that names the file."""
    try:
        yield
    except _DAMAGE as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{file}: the metadata is incomplete or damaged ({fault}). Download it again."
        ) from error


def select_scenes(
    scenes: Sequence[Scene], *, method: Method = "maximum", months: Months | None = None
) -> tuple[Scene, ...]:
    """Return the scenes of the months, sorted by date. Refuse scenes that cannot be combined."""
    if method not in get_args(Method):
        raise InputError(
            f'"{method}" is not a compositing method. {suggestion(method, get_args(Method))}'
        )
    if not scenes:
        raise InputError("There is no scene to take NDVI from. Give at least one.")
    if months is not None:
        scenes = _of_months(scenes, months)
    by_level = {scene.level or "unknown": scene.name for scene in scenes}
    if len(by_level) > 1:
        examples = "; ".join(f"{name} is {level}" for level, name in sorted(by_level.items()))
        raise InputError(
            f"The scenes' processing levels differ, so their NDVI is not comparable: {examples}. "
            "Use one level, and prefer Level-2."
        )
    return tuple(sorted(scenes, key=lambda scene: (str(scene.date), scene.name, scene.files)))


def _of_months(scenes: Sequence[Scene], given: Months) -> list[Scene]:
    given = given.tolist() if isinstance(given, np.ndarray) else given
    months = list(given) if isinstance(given, Iterable) else [given]
    if not months or any(month not in range(1, 13) for month in months):
        raise InputError(f"The months are [{listing(months, most=12)}]. Give numbers from 1 to 12.")
    if undated := [scene.name for scene in scenes if not scene.date]:
        raise InputError(f"{listing(undated)}: plain rasters have no date. Leave the months out.")
    chosen = [scene for scene in scenes if scene.date and scene.date.month in months]
    if not chosen:
        raise InputError(
            f"No scene was taken in the months {listing(sorted(months), most=12)}: their dates are "
            f"{listing(sorted(str(scene.date) for scene in scenes))}. Choose other months."
        )
    return chosen


def sensors_of(scenes: Sequence[Scene]) -> list[str]:
    return sorted({scene.sensor for scene in scenes if scene.sensor})
