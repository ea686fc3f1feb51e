"""Where a raster lies, and how GDAL opens it there."""

import re
from dataclasses import dataclass
from pathlib import Path

import rasterio
import rasterio.shutil
from rasterio.io import DatasetReader, MemoryFile

from ecohealth.raster.aliases import unpacked_copy, utf8_alias
from ecohealth.tables.paths import legible

# GDAL lists a file's folder at each opening. In a larger one, it asks for each sidecar by name.
MOST_LISTED_FILES = 100


@dataclass(frozen=True)
class Location:
    path: Path
    """The file or folder itself, or the zip that holds it."""
    inside: str = ""
    in_place: bool = True
    """False for a member of a zip that must be unpacked first."""
    alone: bool = False
    """True if it is known to have no sidecars, so that GDAL need not ask for each."""
    variable: str = "{}"
    """GDAL's name for one variable of the file, with {} for the file's."""

    def __str__(self) -> str:
        return legible(self.path / self.inside)

    @property
    def file(self) -> Path:
        """What GDAL reads on disk."""
        return self.path if self.in_place else unpacked_copy(self.path) / self.inside

    @property
    def gdal_name(self) -> str:
        file = utf8_alias(self.file)
        zipped = self.inside and self.in_place
        name = f"/vsizip/{file.as_posix()}/{self.inside}" if zipped else str(file)
        return self.variable.replace("{}", name, 1)

    def open(self) -> DatasetReader:
        # GDAL misreads the valid range of unsigned bytes, so `fills` applies it. With the @, other
        # formats pass over the option in silence.
        return open_dataset(self.gdal_name, self.alone, **{"@HONOUR_VALID_RANGE": "NO"})


def open_dataset(name: str, alone: bool = False, **options: str) -> DatasetReader:
    listing = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR"} if alone else {}
    with rasterio.Env(GDAL_READDIR_LIMIT_ON_OPEN=MOST_LISTED_FILES, **listing):
        try:
            return rasterio.open(name, **options)
        except UnicodeDecodeError:
            return _with_utf8_header(name)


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
