"""Temporary ways to the files that GDAL cannot open where they lie.

They last as long as the process, since GDAL opens sidecars and a VRT's sources only when it needs
them. Each process makes its own, so a cluster's workers need share no temporary folder.
"""

import atexit
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp
from threading import Lock

from ecohealth.archives import unpack
from ecohealth.tables.paths import UNDECODED, reading_of

Maker = Callable[[Path, Path], None]
_made: dict[tuple[Maker, Path, int, int], Path] = {}
_making = Lock()


def utf8_alias(path: Path) -> Path:
    """The path itself, or a way to it through a link: rasterio takes only UTF-8."""
    if not UNDECODED.search(str(path)):
        return path
    path = path.absolute()
    if UNDECODED.search(path.name):
        return _once(_link_each_file, path.parent) / _spelt(path.name)
    return _once(_link_folder, path.parent) / path.name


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


def _link_folder(folder: Path, alias: Path) -> None:
    alias.symlink_to(folder)


def _link_each_file(folder: Path, alias: Path) -> None:
    """All of them, so that sidecars are found."""
    alias.mkdir()
    for file in folder.iterdir():
        (alias / _spelt(file.name)).symlink_to(file)


def _spelt(name: str) -> str:
    return UNDECODED.sub(lambda byte: chr(ord(byte[0]) - 0xDC00), name)
