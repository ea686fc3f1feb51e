"""Temporary copies of the layers that pyogrio cannot open as they are."""

import os
import re
import shutil
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from ecohealth.tables.decoding import decode
from ecohealth.vector.datasets import Dataset, layer_files

# pyogrio takes `!` and `;` for parts of an address. A surrogate is a byte that is not UTF-8.
_AWKWARD = re.compile("[!;\ud800-\udfff]")


def temporary_folder(stack: ExitStack) -> Path:
    return Path(stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))


def openable(dataset: Dataset, stack: ExitStack) -> Dataset:
    """The dataset itself, or a copy under a plain path and with its CRS in UTF-8."""
    path = dataset.path.absolute()
    files = layer_files(path)
    for file in files:
        file.open("rb").close()  # GDAL would pass over a file that it may not read.
    foreign = [f for f in files if f.suffix.lower() == ".prj" and not f.read_bytes().isascii()]
    definitions = _foreign_definitions(path) if dataset.suffix == ".gpkg" else {}
    awkward = _AWKWARD.search(str(path.parent).replace(";", "") + path.name)
    if not (foreign or definitions or awkward):
        return dataset
    copy = temporary_folder(stack) / _AWKWARD.sub("_", path.name)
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

    # Quoted whole, so that a Windows network path is not taken for a host.
    address = f"file:{quote(os.fsencode(path), safe='')}?{mode}"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database, database:
            return database.execute(statement, values).fetchall()
    except (sqlite3.Error, UnicodeError):
        return []
