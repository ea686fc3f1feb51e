"""What NDVI needs to know of a scene, whichever product it is."""

import datetime
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ecohealth.errors import InputError
from ecohealth.raster.scenes.members import Member

Level = Literal["surface", "top of atmosphere"]


@dataclass(frozen=True)
class Band:
    """A raster whose stored numbers, from `lowest` to `highest`, mean number × scale + offset."""

    member: Member
    scale: float
    offset: float
    lowest: float
    highest: float


@dataclass(frozen=True)
class Quality:
    """A raster that rejects a cell if any of `bits` is set, or if it holds one of `codes`."""

    member: Member
    bits: int = 0
    codes: tuple[int, ...] = ()


@dataclass(frozen=True)
class Scene:
    name: str
    date: datetime.date | None
    sensor: str | None
    level: Level | None
    bands: tuple[Band, ...]
    """Red and near infrared, or the one band of a product that gives NDVI."""
    quality: Quality | None = None
    """The cloud mask."""
    metadata: Member | None = None
    weight: float = 1.0
    """In a median."""
    extra_quality: Quality | None = None
    """A second mask, such as Landsat's of saturated cells."""

    @property
    def masks(self) -> tuple[Quality, ...]:
        return tuple(filter(None, (self.quality, self.extra_quality)))

    @property
    def rasters(self) -> tuple[Member, ...]:
        return (*(band.member for band in self.bands), *(mask.member for mask in self.masks))

    def with_rasters(self, change: Callable[[Member], Member]) -> "Scene":
        """The same scene, with `change` applied to each of its rasters."""
        quality, extra = (
            mask and replace(mask, member=change(mask.member))
            for mask in (self.quality, self.extra_quality)
        )
        bands = tuple(replace(band, member=change(band.member)) for band in self.bands)
        return replace(self, bands=bands, quality=quality, extra_quality=extra)

    @property
    def files(self) -> tuple[Path, ...]:
        """The files on disk that are read. An archive stands for all that it holds."""
        return tuple(sorted({member.path for member in (*self.rasters, self.metadata) if member}))


@contextmanager
def reading_metadata(member: Member) -> Iterator[None]:
    """Blame the file for an entry that is missing or makes no sense."""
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
            f"{member}: the metadata is cut short or damaged ({fault}). Download it again."
        ) from error
