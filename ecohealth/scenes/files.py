"""The files of a scene, whether they lie on disk or inside an archive."""

import os
import re
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import numpy as np
from rasterio.io import DatasetReader

from ecohealth.archives import unpack
from ecohealth.errors import InputError
from ecohealth.raster.grid import is_on_earth
from ecohealth.raster.location import Location, check_readable, faults_of
from ecohealth.raster.source import SCENE_BAND, RasterFile
from ecohealth.raster.tile import Tile, as_stored, inspect_tile
from ecohealth.tables.paths import reading_of

RASTERS = (".tif", ".tiff", ".jp2", ".img")
ARCHIVES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip")
METADATA = re.compile(r"(_MTL\.txt|(_MTL|MSIL..|metadata)\.xml|\.json)$", re.IGNORECASE)
# A hundred times the largest metadata file of any product.
MOST_METADATA_BYTES = 10 * 2**20
SAMPLE_SHAPE = (256, 256)


@dataclass(frozen=True)
class SceneFile:
    path: Path
    """The file itself, or the archive that holds it."""
    inside: str = ""
    location: Location | None = field(default=None, compare=False, repr=False)
    """Where GDAL can open it. None while it still has to be unpacked."""
    content: bytes = field(default=b"", compare=False, repr=False)
    """The text of a metadata file in an archive. It is kept so that one pass is enough."""
    given: RasterFile | None = field(default=None, compare=False, repr=False)
    """What the user has said about it, such as its band or CRS."""
    tile: Tile | None = field(default=None, compare=False, repr=False)
    """None until `inspected` has read the header."""

    @property
    def header(self) -> Tile:
        assert self.tile
        return self.tile

    @property
    def place(self) -> PurePosixPath:
        """Its path, as if an archive were a folder."""
        return PurePosixPath(self.path.as_posix(), self.inside)

    @property
    def name(self) -> str:
        return self.place.name

    @property
    def is_archive(self) -> bool:
        return self.name.lower().endswith(ARCHIVES)

    def __str__(self) -> str:
        file = f"{self.inside} in {self.path}" if self.inside else str(self.path)
        return f"band {self.given.band} of {file}" if self.given and self.given.band else file

    def read_text(self) -> str:
        content = self.content if self.inside else _head(self.path)
        return content.decode("utf-8-sig", errors="replace")

    @contextmanager
    def open(self) -> Iterator[DatasetReader]:
        """Open the raster. Any error in reading it becomes an InputError."""
        assert self.location
        with faults_of(self, self.path), self.location.open() as dataset:
            yield dataset

    def inspected(self) -> "SceneFile":
        """Read and check the header, by the same rules as for any other raster."""
        if self.tile:
            return self
        assert self.location
        check_readable(self.path)
        given = self.given or RasterFile(self.path)
        tile = inspect_tile(self.location, given, SCENE_BAND, year=None, sampled=False)
        if not is_on_earth(tile.grid.crs):
            raise InputError(
                f"{self}: its CRS has no place on the Earth. Declare its true CRS, as in "
                f"{SCENE_BAND.key('crs', 'EPSG:32648')}."
            )
        nodata = [] if given.nodata is None else [given.nodata]
        return replace(self, location=tile.location, tile=tile).with_fills(nodata)

    def sample(self) -> np.ma.MaskedArray:
        """Read an even sample of the stored numbers. It has the same shape for every raster."""
        tile = self.header
        with self.open() as dataset:
            values = dataset.read(tile.band, out_shape=SAMPLE_SHAPE, masked=True).astype(tile.dtype)
        return np.ma.masked_invalid(np.ma.masked_where(np.isin(values.data, tile.fills), values))

    def with_fills(self, fills: Iterable[float]) -> "SceneFile":
        """Treat these stored numbers as no data too."""
        tile = self.header
        return replace(self, tile=replace(tile, fills=(*tile.fills, *as_stored(fills, tile.dtype))))

    def unpacked_to(self, copy: Path) -> "SceneFile":
        return replace(self, location=Location(copy, label=str(self)))


def on_disk(path: Path) -> SceneFile:
    absolute = Path(os.path.abspath(path))  # noqa: PTH100 - resolve() would lose a link's name.
    return SceneFile(absolute, location=Location(absolute))


def at_path(path: Path) -> list[SceneFile]:
    """List all files under a folder, or the one file. The `._` files of macOS are left out."""
    with reading_of(path):
        if path.is_dir():
            return list(in_folder(path, deep=True))
    return [] if path.name.startswith("._") else [on_disk(path)]


def in_folder(folder: Path, *, deep: bool) -> Iterator[SceneFile]:
    """List a folder's files, except the hidden ones."""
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
    """List an archive's files. Only the metadata is unpacked."""
    names = []

    def noted(name: str) -> bool:
        names.append(name)
        return bool(METADATA.search(name))

    def short(name: str) -> str:
        return str(names.index(name))  # The archive's own paths can be too long for Windows.

    check_readable(archive)
    with TemporaryDirectory() as folder:
        unpack(archive, Path(folder), wanted=noted, renamed=short)
        texts = {name: _head(Path(folder, short(name))) for name in filter(METADATA.search, names)}
    locations = _in_place(archive)
    return [SceneFile(archive, name, locations.get(name), texts.get(name, b"")) for name in names]


def _in_place(archive: Path) -> dict[str, Location]:
    """Locate the files of an uncompressed tar, such as USGS's. GDAL reads them without a copy."""
    try:
        with tarfile.open(archive, "r:") as bundle:
            files = {str(PurePosixPath(file.name)): file for file in bundle}
    except tarfile.ReadError:
        return {}
    locations = {}
    for name, file in files.items():
        if file.size and not file.issparse():
            pattern = f"/vsisubfile/{file.offset_data}_{file.size},{{}}"
            locations[name] = Location(archive, gdal_pattern=pattern, label=f"{name} in {archive}")
    return locations


def _head(metadata: Path) -> bytes:
    with reading_of(metadata), metadata.open("rb") as file:
        return file.read(MOST_METADATA_BYTES)
