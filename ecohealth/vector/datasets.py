"""Finds the files of a layer, and prepares them so that GDAL can open them."""

import os
import re
import shutil
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from ecohealth.archives import unpack
from ecohealth.decoding import decode
from ecohealth.errors import InputError

# GDAL picks its driver by content, and some drivers download the sources that a file names.
# So only these formats are opened, and only if the content matches the extension.
SIGNATURES = {".shp": b"\0\0\x27\x0a", ".gpkg": b"SQLite format 3\0", ".fgb": b"fgb"}
TEXTS = {".geojson": "{", ".json": "{", ".kml": "<"}
ARCHIVES = (".zip", ".kmz", ".tar", ".tgz", ".gz")
SIDECARS = (".shp", ".shx", ".dbf", ".prj", ".cpg", ".sbn", ".sbx", ".qix", ".qmd", ".shp.xml")
_POINTS_ELSEWHERE = re.compile(
    r'"crs"\s*:\s*\{[^}]*"(href|url)"|gdal_streamed_alg|<(OGRVRTData|OGRWFSData|(wfs:)?WFS_Cap)',
    re.IGNORECASE,
)
# pyogrio reads `!` and `;` as parts of an address. A surrogate is a byte that is not UTF-8.
_AWKWARD = re.compile("[!;\ud800-\udfff]")


@dataclass(frozen=True)
class Dataset:
    path: Path
    label: str
    """How messages name it: inside an archive, `path` is a temporary one."""

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def checked(self, encoding: str | None) -> Path | bytes:
        """What to pass to GDAL: the path, or for a text format its content in UTF-8."""
        if self.suffix in TEXTS:
            return self._text(encoding)
        if self.suffix in SIGNATURES:
            with self.path.open("rb") as file:
                start = file.read(28)
            if not start.startswith(SIGNATURES[self.suffix]):
                raise self.damaged(f"it does not begin as a {self.suffix} file does")
            if self.suffix == ".shp":
                self._check_shapefile(declared_bytes=2 * int.from_bytes(start[24:]))
        return self.path.absolute()

    def damaged(self, cause: object) -> InputError:
        return InputError(
            f"{self.label}: cannot read it as a layer ({str(cause).strip().rstrip('.')}). "
            "Copy it again, or export it again from a GIS."
        )

    def _text(self, encoding: str | None) -> bytes:
        text = decode(self.path.read_bytes(), self.label, encoding, "`encoding`").lstrip()
        if not text.startswith(TEXTS[self.suffix]):
            raise self.damaged(f"it does not begin as a {self.suffix} file does")
        if _POINTS_ELSEWHERE.search(text):
            raise InputError(
                f"{self.label}: it refers to another file or an address for its data or its CRS. "
                "Export it from a GIS as a GeoPackage."
            )
        return re.sub(r"\A<\?xml[^>]*>", '<?xml version="1.0" encoding="UTF-8"?>', text).encode()

    def _check_shapefile(self, *, declared_bytes: int) -> None:
        # GDAL would read the shapes that are cut off as empty ones.
        if self.path.stat().st_size < declared_bytes:
            raise self.damaged("it is incomplete")
        present = {file.suffix.lower() for file in layer_files(self.path)}
        if missing := [suffix for suffix in (".shx", ".dbf") if suffix not in present]:
            raise InputError(
                f"{self.label}: its {' and '.join(missing)} file is missing. A shapefile is "
                "several files of one name: copy them all into one folder."
            )


def _is_dataset(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix == ".gdb" if path.is_dir() else suffix in SIGNATURES or suffix in TEXTS


def main_file(path: Path) -> Path:
    """The .shp file for any file of a shapefile, and the folder for any file of a geodatabase."""
    if path.parent.suffix.lower() == ".gdb":
        return path.parent
    if path.suffix.lower() in SIDECARS[1:]:
        return next((file for file in _sidecars(path) if file.suffix.lower() == ".shp"), path)
    return path


def datasets_at(path: Path, stack: ExitStack) -> list[Dataset]:
    """The datasets in a file, a folder or an archive. `stack` keeps an unpacked archive."""
    if _is_dataset(path):
        return [Dataset(path, str(path))]
    if path.is_dir():
        return _datasets_in(path, str(path))
    if path.suffix.lower() not in ARCHIVES:
        raise InputError(
            f"{path}: this format is not read. Use a shapefile, GeoPackage, GeoJSON, file "
            "geodatabase, KML, KMZ or FlatGeobuf, or a zip archive of one."
        )
    into = _temporary_folder(stack) / "contents"
    unpack(path, into)
    if any(into.glob("*.gdbtable")):  # A geodatabase, zipped from inside its folder.
        return [Dataset(into.rename(into.with_suffix(".gdb")), str(path))]
    found = _datasets_in(into, str(path))
    return [one for one in found if one.suffix != ".json"] or found


def _datasets_in(folder: Path, label: str) -> list[Dataset]:
    """A subfolder that cannot be read is an error only if no other holds a layer."""
    closed: list[OSError] = []
    paths = (
        Path(parent, name)
        for parent, folders, files in os.walk(folder, onerror=closed.append)
        for name in folders + files
    )
    found = [
        Dataset(path, f"{label}/{path.relative_to(folder).as_posix()}")
        for path in sorted(paths)
        if _is_dataset(path) and not path.name.startswith("._")
    ]
    if closed and not found:
        raise closed[0]
    return found


def layer_files(path: Path | str) -> list[Path]:
    """Every file that the layer is read from, such as a shapefile's sidecars."""
    path = main_file(Path(path))
    if path.is_dir() and _is_dataset(path):
        return sorted(file for file in path.iterdir() if file.is_file() and file.suffix != ".lock")
    if path.is_dir():
        return [file for found in _datasets_in(path, "") for file in layer_files(found.path)]
    if path.suffix.lower() == ".shp":
        return [path, *(file for file in _sidecars(path) if file.suffix.lower() != ".shp")]
    # A GeoPackage that is open in QGIS keeps its latest edits in a file beside it.
    edits = path.with_name(path.name + "-wal")
    return [path, edits] if edits.is_file() else [path]


def _sidecars(path: Path) -> list[Path]:
    names = {(path.stem + suffix).casefold() for suffix in SIDECARS}
    return sorted(file for file in path.parent.glob("*") if file.name.casefold() in names)


def _temporary_folder(stack: ExitStack) -> Path:
    return Path(stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))


def openable(dataset: Dataset, stack: ExitStack) -> Dataset:
    """The dataset itself, or a copy under a plain path and with its CRS in UTF-8."""
    path = dataset.path.absolute()
    files = layer_files(path)
    for file in files:
        file.open("rb").close()  # GDAL would silently skip a file that it may not read.
    foreign = [f for f in files if f.suffix.lower() == ".prj" and not f.read_bytes().isascii()]
    definitions = _foreign_definitions(path) if dataset.suffix == ".gpkg" else {}
    awkward = _AWKWARD.search(str(path.parent).replace(";", "") + path.name)
    if not (foreign or definitions or awkward):
        return dataset
    copy = _temporary_folder(stack) / _AWKWARD.sub("_", path.name)
    if path.is_dir():
        shutil.copytree(path, copy, ignore=shutil.ignore_patterns("*.lock"))
        return Dataset(copy, dataset.label)
    for file in files:
        target = copy.with_name(copy.stem + file.name[len(path.stem) :])
        if file in foreign:
            target.write_text(decode(file.read_bytes(), f"{dataset.label}, .prj"), "utf-8")
        else:
            shutil.copyfile(file, target)
    for key, wkt in definitions.items():
        change = "UPDATE gpkg_spatial_ref_sys SET definition = ? WHERE srs_id = ?"
        _execute(copy, "mode=rw", change, decode(wkt, f"{dataset.label}, CRS"), key)
    return Dataset(copy, dataset.label)


def _foreign_definitions(path: Path) -> dict[int, bytes]:
    """A GeoPackage's CRSs that are not UTF-8."""
    query = "SELECT srs_id, CAST(definition AS BLOB) FROM gpkg_spatial_ref_sys"
    rows = _execute(path, "immutable=1", query)
    return {key: wkt for key, wkt in rows if wkt and "\ufffd" in wkt.decode(errors="replace")}


def _execute(path: Path, mode: str, statement: str, *values: object) -> list[Any]:
    """Any damage is left for GDAL to report."""
    import sqlite3

    # Quoted whole, so that a Windows network path is not read as a host name.
    address = f"file:{quote(os.fsencode(path), safe='')}?{mode}"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database, database:
            return database.execute(statement, values).fetchall()
    except (sqlite3.Error, UnicodeError):
        return []
