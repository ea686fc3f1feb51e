"""The files of a scene, whether they lie on disk or inside an archive."""

import os
import re
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from rasterio.io import DatasetReader

from ecohealth.archives import unpack
from ecohealth.errors import InputError
from ecohealth.raster.aliases import unpacked_copy, utf8_alias
from ecohealth.raster.damage import check_readable, faults_of
from ecohealth.raster.location import open_dataset
from ecohealth.tables.paths import reading_of

RASTERS = (".tif", ".tiff", ".jp2", ".img")
ARCHIVES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip")
METADATA = re.compile(r"(_MTL\.txt|(_MTL|MSIL..|metadata)\.xml|\.json)$", re.IGNORECASE)
# A hundred times the largest metadata file of any product.
MOST_METADATA_BYTES = 10 * 2**20


@dataclass(frozen=True)
class SceneFile:
    path: Path
    """The file itself, or the archive that holds it."""
    inside: str = ""
    address: str | None = None
    """Where GDAL opens it. None while it still has to be unpacked."""
    content: bytes = field(default=b"", compare=False, repr=False)
    """Metadata from an archive, taken while listing so that one pass is enough."""
    band: int | None = None
    """From 1. Needed if the raster has several."""
    crs: str | None = None
    """As WKT, for a raster that declares none."""
    nodata: float | None = None
    """A stored value that means no data, besides any that the file declares."""
    fills: tuple[float, ...] = ()
    """More such values, for a raster of no known product."""
    in_copy: bool = False
    """Whether it is read, with its sidecars, from a copy of the archive that each process makes."""

    @property
    def index(self) -> int:
        return self.band or 1

    @property
    def place(self) -> PurePosixPath:
        """Its path, as if an archive were a folder."""
        return PurePosixPath(self.path.as_posix(), self.inside)

    @property
    def name(self) -> str:
        return self.place.name

    def __str__(self) -> str:
        file = f"{self.inside} in {self.path}" if self.inside else str(self.path)
        return f"band {self.band} of {file}" if self.band else file

    def read_text(self) -> str:
        content = self.content if self.inside else _head(self.path)
        return content.decode("utf-8-sig", errors="replace")

    @contextmanager
    def open(self) -> Iterator[DatasetReader]:
        """The raster. Any fault in reading it becomes an InputError."""
        way = unpacked_copy(self.path) if self.in_copy else utf8_alias(self.path)
        name = str(self.address).replace(str(self.path), str(way))
        with faults_of(self, self.path), open_dataset(name) as dataset:
            yield dataset


def on_disk(path: Path) -> SceneFile:
    absolute = Path(os.path.abspath(path))  # noqa: PTH100 - resolve() would lose a link's name.
    return SceneFile(absolute, address=str(absolute))


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVES)


def at_path(path: Path) -> list[SceneFile]:
    """All files under a folder, or the one file, unless a glob has caught macOS's twin of it."""
    with reading_of(path):
        if path.is_dir():
            return list(in_folder(path, deep=True))
    return [] if path.name.startswith("._") else [on_disk(path)]


def in_folder(folder: Path, *, deep: bool) -> Iterator[SceneFile]:
    """A folder's files. Hidden ones are left out, macOS's `._` twins among them."""
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=_refuse_folder, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if deep and not name.startswith("."))
        yield from (on_disk(Path(parent, name)) for name in sorted(names) if name[0] != ".")


def _refuse_folder(error: OSError) -> None:
    raise InputError(
        f"{error.filename}: cannot read it ({error.strerror}). Check the folder's permissions, or "
        "move it away."
    )


def in_archive(archive: Path) -> list[SceneFile]:
    """An archive's files, of which only the metadata is unpacked."""
    names = []

    def noted(name: str) -> bool:
        names.append(name)
        return bool(METADATA.search(name))

    def short(name: str) -> str:
        return str(names.index(name))  # The archive's own paths can be too long for Windows.

    check_readable(archive)
    with TemporaryDirectory() as folder:
        unpack(archive, Path(folder), wanted=noted, renamed=short)
        contents = {
            name: _head(Path(folder, short(name))) for name in filter(METADATA.search, names)
        }
    addresses = _in_place(archive)
    return [
        SceneFile(archive, name, addresses.get(name), contents.get(name, b"")) for name in names
    ]


def _in_place(archive: Path) -> dict[str, str]:
    """Each file's span of bytes in a plain tar, such as USGS's, which then needs no copy."""
    try:
        with tarfile.open(archive, "r:") as bundle:
            return {
                str(
                    PurePosixPath(file.name)
                ): f"/vsisubfile/{file.offset_data}_{file.size},{archive}"
                for file in bundle
                if file.size and not file.issparse()
            }
    except tarfile.ReadError:
        return {}


def _head(metadata: Path) -> bytes:
    with reading_of(metadata), metadata.open("rb") as file:
        return file.read(MOST_METADATA_BYTES)
