"""Which command wrote a folder's files, which the user has changed, and which are inputs."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePath

from ecohealth.scratch import file_sha256

LEDGER = ".ecohealth-files.json"

# The files of one dataset, including the indexes and journals that a GIS adds. Beside a newer
# dataset an old index hides features, and an old journal corrupts it.
_SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg", ".qml", ".qix", ".sbn", ".sbx")
_GEOPACKAGE_PARTS = (".gpkg", ".gpkg-wal", ".gpkg-shm", ".gpkg-journal")
_SQLITE_HEADER_BYTES = 100


@dataclass(frozen=True)
class Ledger:
    command: str | None = None
    files: dict[str, str] = field(default_factory=dict)
    """The fingerprint of each file that the command wrote."""
    site: str | None = None
    """For a run, the `route` from the folder to its site file."""


def route(folder: Path, file: Path) -> str:
    """A hash of the path from a folder to a file. It stays the same when both move together."""
    way = file.resolve()
    with suppress(ValueError):  # On Windows, there is no relative path to another drive.
        way = Path(os.path.relpath(way, folder.resolve()))
    return hashlib.sha256(os.fsencode(way.as_posix())).hexdigest()[:16]


def fingerprint(path: Path) -> str:
    # A GIS changes the header of a GeoPackage when it only opens it. An edit changes the rest.
    return file_sha256(path, skip_bytes=_SQLITE_HEADER_BYTES if path.suffix == ".gpkg" else 0)


def fingerprints(folder: Path) -> dict[str, str]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): fingerprint(path) for path in files}


def read_ledger(folder: Path) -> Ledger:
    """The files that ecohealth wrote here. If the ledger is missing or damaged, there are none."""
    with suppress(FileNotFoundError, NotADirectoryError, ValueError, TypeError, LookupError):
        stored = dict(json.loads((folder / LEDGER).read_text(encoding="utf-8")))
        if "files" not in stored:
            stored = {"command": _command_that_wrote(stored), "files": stored}
        files = {name: one for name, one in dict(stored["files"]).items() if stays_inside(name)}
        return Ledger(stored["command"], files, stored.get("site"))
    return Ledger()


def _command_that_wrote(names: Iterable[str]) -> str:
    """Release 1.0 listed only the files."""
    if "run.json" in names:
        return "run"
    return "reproduce" if "summary.csv" in names else "spatial"


def write_ledger(ledger: Ledger, folder: Path) -> None:
    text = json.dumps(asdict(ledger), indent=1, sort_keys=True)
    (folder / LEDGER).write_text(text, encoding="utf-8")


def dataset_parts(path: Path) -> list[Path]:
    """The existing files that make sense only together with this one, itself included."""
    for suffixes in (_SHAPEFILE_PARTS, _GEOPACKAGE_PARTS):
        if path.suffix.lower() in suffixes:
            parts = {path, *(path.with_suffix(suffix) for suffix in suffixes)}
            return sorted(part for part in parts if part.exists())
    return [path] if path.exists() else []


class Inputs:
    """A run's inputs, recognised even through a link or another spelling of the path.

    `path in inputs` is true for an existing file or folder among them.
    """

    def __init__(self, paths: Iterable[Path]) -> None:
        self._known = {_identity(part) for path in paths for part in dataset_parts(Path(path))}

    def __contains__(self, path: Path) -> bool:
        return path.exists() and _identity(path) in self._known


def _identity(path: Path) -> tuple[int, ...]:
    status = path.stat()
    # Some network drives give every file the same number.
    return (status.st_dev, status.st_ino, status.st_size if path.is_file() else -1)


def stays_inside(name: str) -> bool:
    path = PurePath(name)
    return not path.anchor and ".." not in path.parts
