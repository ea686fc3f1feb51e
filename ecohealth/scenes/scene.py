"""A satellite scene of any product, and the choice of the scenes that enter a composite."""

import datetime
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from ecohealth.errors import InputError, listing, suggestion
from ecohealth.raster.grid import Grid
from ecohealth.scenes.files import SceneFile
from ecohealth.vocabulary.text import Text

Method = Literal["maximum", "median", "mean"]
Level = Literal["surface", "top of atmosphere"]


@dataclass(frozen=True)
class Band:
    """A raster whose values are number × scale + offset, for numbers from `lowest` to `highest`."""

    file: SceneFile
    scale: float
    offset: float
    lowest: float
    highest: float


@dataclass(frozen=True)
class Quality:
    """A raster that rejects a cell if any of `bits` is set, or if it holds one of `codes`."""

    file: SceneFile
    bits: int = 0
    codes: tuple[int, ...] = ()


@dataclass(frozen=True)
class Scene:
    """One satellite image: its bands, its cloud masks and its metadata."""

    name: str
    date: datetime.date | None
    sensor: str | None
    level: Level | None
    bands: tuple[Band, ...]
    """Red and near infrared, or the one band of a product that gives NDVI."""
    quality: Quality | None = None
    """The cloud mask."""
    metadata: SceneFile | None = None
    weight: float = 1.0
    """Its weight in a median."""
    extra_quality: Quality | None = None
    """A second mask, such as Landsat's of saturated cells."""

    @property
    def masks(self) -> tuple[Quality, ...]:
        return tuple(filter(None, (self.quality, self.extra_quality)))

    @property
    def rasters(self) -> tuple[SceneFile, ...]:
        return (*(band.file for band in self.bands), *(mask.file for mask in self.masks))

    @property
    def is_packed(self) -> bool:
        """Whether some of its rasters must be unpacked before they can be read."""
        return not all(file.location for file in self.rasters)

    @property
    def grid(self) -> Grid:
        """The grid of its bands. It is known after `read_headers`."""
        return self.bands[0].file.header.grid

    def with_rasters(self, change: Callable[[SceneFile], SceneFile]) -> "Scene":
        """The same scene, with `change` applied to each of its rasters."""
        quality, extra = (
            mask and replace(mask, file=change(mask.file))
            for mask in (self.quality, self.extra_quality)
        )
        bands = tuple(replace(band, file=change(band.file)) for band in self.bands)
        return replace(self, bands=bands, quality=quality, extra_quality=extra)

    @property
    def files(self) -> tuple[Path, ...]:
        """The files on disk that are read. An archive stands for all that it holds."""
        return tuple(sorted({file.path for file in (*self.rasters, self.metadata) if file}))


@contextmanager
def reading_metadata(file: SceneFile) -> Iterator[None]:
    """Turn a missing or invalid metadata entry into an InputError that names the file."""
    try:
        yield
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        OSError,
        SyntaxError,
        TypeError,
        ValueError,
    ) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{file}: the metadata is incomplete or damaged ({fault}). Download it again."
        ) from error


Months = int | Collection[int]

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


def notices_on(scenes: Sequence[Scene]) -> tuple[Text, ...]:
    unmasked = sum(not scene.quality for scene in scenes)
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
    return tuple(notices)
