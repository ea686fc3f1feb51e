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
    """A raster, with the facts about it that its file does not state.

    Any function that takes a raster also takes a plain path. Use a `RasterFile` when the path is
    not enough, for example for a file with several bands or without a CRS.

    Parameters
    ----------
    path : str, path or list of them
        A raster file, a folder or zip of tiles, or a pattern with `*` and `?`.
    band : int, optional
        The band's number, counted from 1. It is needed if the file has several bands and the year
        does not select one.
    variable : str, optional
        The variable to read from a NetCDF file that holds several.
    crs : str or int, optional
        The coordinate reference system, such as "EPSG:32648". It is used only if the file has no
        usable CRS of its own.
    nodata : float, optional
        A stored number that means no data, in addition to any that the file declares.
    scale : float, optional
        A cell's value is its stored number × `scale` + `offset`. The default is the file's scale
        tag, or 1.
    offset : float, optional
        The number that is added after scaling. The default is the file's offset tag, or 0.

    Examples
    --------
    In this land-use raster, code 5 is water. Treat it as no data:

    >>> import ecohealth
    >>> land = ecohealth.RasterFile("data/simulated/landuse_2020.tif", nodata=5)
    >>> ecohealth.indicators(land, legend="clcd")["share_water"].tolist()
    [0.0]
    """

    path: PathText | Sequence[PathText]
    band: int | None = None
    variable: str | None = None
    crs: str | int | None = None
    nodata: float | None = None
    scale: float | None = None
    offset: float | None = None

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
    """A raster that a site file names for several years. Its own year is then not checked."""


def _several_paths(given: object) -> Sequence[PathText]:
    is_array = len(getattr(given, "shape", [0])) != 1
    is_other = is_array or isinstance(given, Mapping) or hasattr(given, "read")
    if isinstance(given, Iterable) and not is_other:
        paths = given if isinstance(given, list) else tuple(given)
        if all(isinstance(path, str | PathLike) for path in paths):
            return paths
    raise InputError(
        f"A value of type {type(given).__name__} was given as a raster. Give {_WANTED}. "
        "For an open dataset, give its `name`. Save an array as a GeoTIFF first."
    )


RasterSource = RasterFile | PathText | Sequence[PathText]


def as_raster_file(source: RasterSource) -> RasterFile:
    return source if isinstance(source, RasterFile) else RasterFile(source)


def expand(patterns: Sequence[Path]) -> list[Path]:
    """Find the files and folders that match. Brackets are part of a name, not wildcards."""
    paths: list[Path] = []
    for pattern in patterns:
        with reading_of(pattern):
            literal = pattern.exists() or not {"*", "?"} & set(str(pattern))
        escaped = str(pattern).replace("[", "[[]")
        paths += ([] if literal else _matches(Path(escaped))) or [local_path(pattern)]
    return list(dict.fromkeys(path.absolute() for path in paths))


def _matches(pattern: Path) -> list[Path]:
    # glob silently skips a folder that it may not read, and tiles would then be missing.
    for parent in (pattern, *pattern.parents):
        if parent == pattern or {"*", "?"} & set(str(parent)):
            for folder in glob.glob(f"{parent.parent}{os.sep}", recursive=True):  # noqa: PTH207
                with reading_of(Path(folder)):
                    os.scandir(folder).close()
    return sorted(map(Path, glob.glob(str(pattern), recursive=True)))  # noqa: PTH207


@dataclass(frozen=True)
class Role:
    """What a raster is used for. A message needs this to say where a parameter can be given."""

    option_prefix: str | None
    """How its command-line options begin. None if it has no option for each parameter."""

    def key(self, name: str, value: object = None) -> str:
        """Say how to give one field of a RasterFile.

        >>> NDVI.key("band", 1)
        '`band = 1` (beside `path` in a site file or RasterFile, or --ndvi-band 1)'
        >>> ADDED.key("band")
        '`band` (beside `path` in the site file)'
        """
        setting = name if value is None else f"{name} = {value}"
        if self.option_prefix is None:
            return f"`{setting}` (beside `path` in the site file)"
        option = self.option_prefix + setting.replace(" = ", " ").replace('"', "")
        return f"`{setting}` (beside `path` in a site file or RasterFile, or {option})"


class _SceneBandRole(Role):
    def key(self, name: str, value: object = None) -> str:
        if name == "band":
            return "--red-band and --nir-band"
        if name == "variable":
            return "`variable` (in a RasterFile, given to `ecohealth.ndvi` as `red` or `nir`)"
        option = f"--{name} {value}".replace('"', "")
        return f"{option} (for bands given to `ecohealth ndvi` as --red and --nir)"


LAND_USE = Role("--")
NDVI = Role("--ndvi-")
# An added indicator or a driver.
ADDED = Role(None)
SCENE_BAND = _SceneBandRole(None)
