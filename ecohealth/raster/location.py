"""Finds a raster's tiles in folders and zips, and opens each with GDAL.

If GDAL cannot open a file where it lies, it gets a temporary link or copy. These last as long as
the process, since GDAL opens sidecars and a VRT's sources only when it needs them. Each process
makes its own, so a cluster's workers do not need a shared temporary folder.
"""

import atexit
import os
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from threading import Lock

import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader, MemoryFile

from ecohealth.archives import unpack, zip_names
from ecohealth.errors import InputError
from ecohealth.raster.source import RasterFile, expand
from ecohealth.tables.paths import UNDECODED, legible, reading_of

# GDAL lists the folder each time it opens a file. Above this size, it looks up sidecars by name.
MOST_LISTED_FILES = 100
RASTER_ENDINGS = (
    *(".tif", ".tiff", ".img", ".asc", ".nc", ".nc4", ".vrt", ".jp2", ".bil", ".dat", ".hdf"),
)
# What GIS programs leave beside a raster.
SIDECAR_ENDINGS = (
    *(".xml", ".aux", ".ovr", ".rrd", ".msk", ".tfw", ".prj", ".hdr", ".ige", ".clr", ".stx"),
    *(".dbf", ".cpg", ".qml", ".sld", ".lyr", ".lyrx", ".json", ".txt", ".md", ".pdf", ".csv"),
    *(".xls", ".xlsx", ".doc", ".docx", ".shp", ".shx", ".sbn", ".sbx", ".jpg", ".png", ".lock"),
    *(".db", ".ini", ".tfwx", ".tifw", ".wld", ".gif", ".htm", ".html", ".log", ".qix"),
)


_NOT_REACHED = re.compile("Permission denied|No such file or directory|Too many open files")

Maker = Callable[[Path, Path], None]
_made: dict[tuple[Maker, Path, int, int], Path] = {}
_making = Lock()


@dataclass(frozen=True)
class Location:
    """Where one raster file is."""

    path: Path
    """The file or folder itself, or the zip that holds it."""
    inside: str = ""
    in_place: bool = True
    """False for a member of a zip that must be unpacked first."""
    alone: bool = False
    """True if it is known to have no sidecars, so that GDAL need not ask for each."""
    gdal_pattern: str = "{}"
    """GDAL's name for a part of the file, such as a NetCDF variable. {} stands for the file."""
    label: str = ""
    """The name to use in messages, if it is not the path."""

    def __str__(self) -> str:
        return self.label or legible(self.path / self.inside)

    @property
    def file(self) -> Path:
        """What GDAL reads on disk."""
        return self.path if self.in_place else unpacked_copy(self.path) / self.inside

    @property
    def gdal_name(self) -> str:
        file = utf8_alias(self.file)
        zipped = self.inside and self.in_place
        name = f"/vsizip/{file.as_posix()}/{self.inside}" if zipped else str(file)
        return self.gdal_pattern.replace("{}", name, 1)

    def open(self) -> DatasetReader:
        # GDAL misreads the valid range of unsigned bytes, so `fills` applies it. The @ makes
        # other formats ignore the option without a warning.
        options = {"@HONOUR_VALID_RANGE": "NO"}
        listing = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR"} if self.alone else {}
        with rasterio.Env(GDAL_READDIR_LIMIT_ON_OPEN=MOST_LISTED_FILES, **listing):
            try:
                return rasterio.open(self.gdal_name, **options)
            except UnicodeDecodeError:
                return _with_utf8_header(self.gdal_name)


def band_names(dataset: DatasetReader) -> list[str]:
    try:
        return [name or "" for name in dataset.descriptions]
    except UnicodeDecodeError:
        with _with_utf8_header(dataset.name) as view:
            return band_names(view)


def _with_utf8_header(name: str) -> DatasetReader:
    """rasterio takes names of bands and CRSs only in UTF-8, and Chinese Windows writes GBK."""
    with MemoryFile(ext=".vrt") as memory:
        rasterio.shutil.copy(name, memory.name, driver="VRT")
        header = memory.read()
    # The file's own path is in UTF-8, and must survive.
    for part in sorted(re.findall("[^\0-\x7f]+", name), key=len, reverse=True):
        header = header.replace(part.encode(), part.encode("gb18030"))
    return rasterio.open(header.decode("gb18030", errors="replace"))


@contextmanager
def faults_of(name: object, path: Path | None = None) -> Iterator[None]:
    """Turn GDAL's errors into InputError. `path` is the file or folder that it was reading."""
    try:
        yield
    except (RasterioError, CPLE_BaseError, EOFError, UnicodeDecodeError) as error:
        # GDAL reports an unknown format when it has no permission to read a header.
        for part in _parts(path) if path else ():
            check_readable(part)
        cause = str(error.__cause__ or error).rstrip(".")
        if _NOT_REACHED.search(cause):
            raise InputError(
                f"{name}: cannot read it, or a file that it names ({cause}). Check the paths and "
                "your permission to read them."
            ) from error
        raise InputError(
            f"{name}: the raster is incomplete, damaged or of an unknown format ({cause}). "
            "Export or download it again."
        ) from error


def check_readable(file: Path) -> None:
    """Report a locked file as locked. GDAL and the archive readers would call it damaged."""
    with reading_of(file):
        file.open("rb").close()


def hdf4_refusal(name: object, stem: str) -> InputError:
    return InputError(
        f"{name}: HDF4 cannot be read. Convert it to GeoTIFF: in QGIS's OSGeo4W shell, `gdalinfo` "
        "lists its layers, and `gdal_translate LAYER OUTPUT.tif` saves one. Of MOD13, save "
        f"{stem}.NDVI.tif and {stem}.VI_Quality.tif. Or order GeoTIFFs from NASA's AppEEARS."
    )


def signature(path: Path) -> bytes:
    """The first four bytes of a file, which tell its format."""
    with reading_of(path), path.open("rb") as file:
        return file.read(4)


def _parts(path: Path) -> list[Path]:
    """The files that may belong to a raster."""
    with reading_of(path):
        parts = path.iterdir() if path.is_dir() else [path, path.with_suffix(".hdr")]
        return [part for part in parts if part.is_file()]


def tile_locations(source: RasterFile) -> list[Location]:
    paths = expand(source.patterns)
    if not paths:
        raise InputError("The list of rasters is empty. Name a GeoTIFF, or a folder of them.")
    if len(paths) > 1 or paths[0] not in [pattern.absolute() for pattern in source.patterns]:
        paths = [path for path in paths if not _is_sidecar(path)]
    locations: list[Location] = []
    for path in paths:
        with reading_of(path):
            if path.is_dir() and not _is_esri_grid(path):
                entries = sorted(path.iterdir())
                locations += [Location(file) for file in entries if _is_raster(file.name)]
                locations += [Location(folder) for folder in entries if _is_esri_grid(folder)]
            elif path.suffix.lower() == ".zip":
                locations += _zipped(path)
            else:
                locations.append(Location(path))
    if not locations:
        raise InputError(
            f"{source} holds no raster. Name a GeoTIFF, or a folder of them. For those in "
            'subfolders or zips, give a pattern such as "tiles/*/*.tif" or "tiles/*.zip".'
        )
    locations = list(dict.fromkeys(locations))
    return _marked_alone(locations) if len(locations) > MOST_LISTED_FILES else locations


def _marked_alone(locations: list[Location]) -> list[Location]:
    """Mark the GeoTIFFs without sidecars. A sidecar's name begins with its GeoTIFF's stem."""

    @cache
    def stems(folder: Path) -> Counter[str]:
        with reading_of(folder):
            names = [file.name.lower().split(".") for file in folder.iterdir()]
        return Counter(stem for parts in names for stem in accumulate(parts, "{}.{}".format))

    return [
        replace(one, alone=stems(one.path.parent)[one.path.stem.lower()] == 1)
        if one.path.suffix.lower() in (".tif", ".tiff")
        else one
        for one in locations
    ]


def _zipped(archive: Path) -> list[Location]:
    found = []
    for name, is_plain in sorted(zip_names(archive).items()):
        member = PurePosixPath(name.lower())
        # The tables of ESRI GRIDs lie in a folder `info`, and end in .dat.
        is_table = member.parent.name == "info" and member.suffix == ".dat"
        if member.name == "hdr.adf" or (_is_raster(member.name) and not is_table):
            # GDAL opens NetCDF inside a zip only on Linux.
            in_place = is_plain and member.suffix not in (".nc", ".nc4")
            found.append(Location(archive, name, in_place))
    return found


def _is_raster(name: str) -> bool:
    return name.lower().endswith(RASTER_ENDINGS) and not name.startswith(".")


def _is_sidecar(path: Path) -> bool:
    return path.name.lower().endswith(SIDECAR_ENDINGS) or (path.is_dir() and path.name == "info")


def _is_esri_grid(path: Path) -> bool:
    with reading_of(path):
        return path.is_dir() and any(file.name.lower() == "hdr.adf" for file in path.iterdir())


def utf8_alias(path: Path) -> Path:
    """The path itself, or a way to it through a link: rasterio takes only UTF-8."""
    if not UNDECODED.search(str(path)):
        return path
    path = path.absolute()
    if UNDECODED.search(path.name):
        return _once(_link_each_file, path.parent) / _spelt(path.name)
    return _once(os.symlink, path.parent) / path.name


def unpacked_copy(archive: Path) -> Path:
    """A folder that holds the archive's files."""
    return _once(unpack, archive)


def _once(make: Maker, source: Path) -> Path:
    with _making, reading_of(source):
        status = source.stat()
        key = make, source, status.st_mtime_ns, status.st_size
        if key not in _made:
            folder = Path(mkdtemp(prefix="ecohealth-"))
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            make(source, folder / "files")
            _made[key] = folder / "files"
        return _made[key]


def _link_each_file(folder: Path, alias: Path) -> None:
    """All of them, so that sidecars are found."""
    alias.mkdir()
    for file in folder.iterdir():
        (alias / _spelt(file.name)).symlink_to(file)


def _spelt(name: str) -> str:
    return UNDECODED.sub(lambda byte: chr(ord(byte[0]) - 0xDC00), name)
