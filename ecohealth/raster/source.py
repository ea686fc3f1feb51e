"""What the user names as a raster, and the files that the name stands for."""

import glob
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from os import PathLike
from pathlib import Path

from ecohealth.errors import InputError, listing
from ecohealth.tables.paths import as_path, legible, local_path, reading_of

PathText = str | PathLike[str]

_WANTED = "a raster's path, a list of paths, or a RasterFile"
_FIELDS = {
    "band": (Integral, "a whole number from 1"),
    "variable": (str, "its name"),
    **dict.fromkeys(["nodata", "scale", "offset"], (Real, "one number")),
}


@dataclass(frozen=True)
class RasterFile:
    """A raster that needs more than its path to be read. A plain path does otherwise."""

    path: PathText | Sequence[PathText]
    """A file, a folder or zip of tiles, a pattern with * and ?, or a list of those."""
    band: int | None = None
    """From 1. Needed if there are several, unless one is named after the year."""
    variable: str | None = None
    """Of a NetCDF file that holds several."""
    crs: str | int | None = None
    """For a raster that declares none."""
    nodata: float | None = None
    """A stored value that means no data, besides any that the file declares."""
    scale: float | None = None
    """A value is the stored number × scale + offset. The file's tags apply by default."""
    offset: float | None = None
    """See `scale`."""

    def __post_init__(self) -> None:
        for name, (kind, wanted) in _FIELDS.items():
            value = getattr(self, name)
            if value is not None and (not isinstance(value, kind) or isinstance(value, bool)):
                raise InputError(f"A raster's `{name}` is {value!r:.60}. Give {wanted}.")
        if not isinstance(self.path, str | PathLike):
            object.__setattr__(self, "path", _several_paths(self.path))

    @property
    def patterns(self) -> list[Path]:
        paths = [self.path] if isinstance(self.path, str | PathLike) else self.path
        return [as_path(path) for path in paths]

    def __str__(self) -> str:
        return listing(map(legible, self.patterns))


class HeldFixed(RasterFile):
    """A raster that a site names for several years, and so on purpose for one that it is not of."""


def _several_paths(given: object) -> Sequence[PathText]:
    is_array = len(getattr(given, "shape", [0])) != 1
    is_other = is_array or isinstance(given, Mapping) or hasattr(given, "read")
    if isinstance(given, Iterable) and not is_other:
        paths = given if isinstance(given, list) else tuple(given)
        if all(isinstance(path, str | PathLike) for path in paths):
            return paths
    raise InputError(
        f"A value of type {type(given).__name__} was given as a raster. Give {_WANTED}. "
        "The path of an open dataset is its `name`; save an array as a GeoTIFF first."
    )


RasterSource = RasterFile | PathText | Sequence[PathText]


def as_raster_file(source: RasterSource) -> RasterFile:
    return source if isinstance(source, RasterFile) else RasterFile(source)


def expand(patterns: Sequence[Path]) -> list[Path]:
    """The files and folders that the patterns match. Brackets are part of a name, not wildcards."""
    paths: list[Path] = []
    for pattern in patterns:
        with reading_of(pattern):
            literal = pattern.exists() or not {"*", "?"} & set(str(pattern))
        escaped = str(pattern).replace("[", "[[]")
        paths += ([] if literal else _matches(Path(escaped))) or [local_path(pattern)]
    return list(dict.fromkeys(path.absolute() for path in paths))


def _matches(pattern: Path) -> list[Path]:
    # glob would pass over a folder that it may not read, and so leave tiles out unseen.
    for parent in (pattern, *pattern.parents):
        if parent == pattern or {"*", "?"} & set(str(parent)):
            for folder in glob.glob(f"{parent.parent}{os.sep}", recursive=True):  # noqa: PTH207
                with reading_of(Path(folder)):
                    os.scandir(folder).close()
    return sorted(map(Path, glob.glob(str(pattern), recursive=True)))  # noqa: PTH207


@dataclass(frozen=True)
class Role:
    option_prefix: str | None
    """Of its command-line options. None for a raster that only a site file can name."""

    def key(self, name: str, value: object = None) -> str:
        """The ways to give one field of a RasterFile.

        >>> NDVI.key("band", 1)
        '`band = 1` (beside `path` in a site file or RasterFile, or --ndvi-band 1)'
        >>> ADDED.key("band")
        '`band` (beside `path` in the site file)'
        """
        setting, argument = (
            (name, name) if value is None else (f"{name} = {value}", f"{name} {value}")
        )
        if self.option_prefix is None:
            return f"`{setting}` (beside `path` in the site file)"
        option = self.option_prefix + argument.replace('"', "")
        return f"`{setting}` (beside `path` in a site file or RasterFile, or {option})"


LAND_USE = Role("--")
NDVI = Role("--ndvi-")
# An added indicator or a driver.
ADDED = Role(None)
