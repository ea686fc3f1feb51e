"""Safe writing: hidden folders for unfinished files, their locks, write errors and checksums.

The system releases a lock when its process ends, even if the process is killed.
"""

import errno
import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from filelock import BaseFileLock, FileLock

from ecohealth.errors import InputError, unreadable

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
# Release 1.0 named these folders .ndvi-* and .ecohealth-writing-*.
_SCRATCH = re.compile(r"(\.(?:ecohealth|ecohealth-writing|ndvi)-[0-9a-f]{8,12})(?:\.lock)?")


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A new folder inside `parent`, so that a finished file is moved into place by one rename."""
    # Not mkdtemp: its files stay private to this user, and a cluster's workers must share them.
    folder = parent.absolute() / f".ecohealth-{secrets.token_hex(4)}"
    with folder_made(parent), locked(folder.with_suffix(".lock"), wait=True):
        remove_abandoned(parent)
        try:
            folder.mkdir()
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned(parent: Path) -> None:
    """Remove the scratch folders of processes that were killed."""
    for path in list(parent.glob(".*-*")):
        if match := _SCRATCH.fullmatch(path.name):
            with suppress(OSError), locked(parent / f"{match[1]}.lock") as lock:
                if lock.lock_counter == 1:  # A higher count means that this thread uses it.
                    shutil.rmtree(parent / match[1], ignore_errors=True)


@contextmanager
def locked(file: Path, *, wait: bool = False) -> Iterator[BaseFileLock]:
    """Raises TimeoutError if another process or thread has the lock. One thread may nest it."""
    lock = FileLock(file.parent.resolve() / file.name, is_singleton=True)
    with lock.acquire(blocking=wait):
        try:
            yield lock
        finally:
            if lock.lock_counter == 1:
                with suppress(OSError):  # On Windows, filelock removes it after the release.
                    file.unlink()


@contextmanager
def folder_made(folder: Path) -> Iterator[None]:
    """Make a folder and its parents, and remove the new ones again if they stay empty."""
    missing = list(takewhile(lambda path: not os.path.lexists(path), (folder, *folder.parents)))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        remove_empty(missing)


def remove_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def writing(place: Path) -> Iterator[None]:
    """Turn a failure to write into an InputError."""
    try:
        yield
    except OSError as error:
        if error.errno in DISK_FULL:
            remedy = "Free some space, or write to another disk with -o."
        elif error.errno == errno.ENAMETOOLONG:
            remedy = "Give a shorter name with -o."
        elif isinstance(error, PermissionError):
            remedy = "Close it if it is open in Excel, ArcGIS or QGIS, or write elsewhere with -o."
        else:
            remedy = "Check the path and the free space, or write elsewhere with -o."
        named = [str(name) for name in (error.filename, error.filename2) if name]
        culprit = next((name for name in named if ".ecohealth" not in name), place)
        raise InputError(
            f"Cannot write {culprit}: {error.strerror or error}. {remedy} Nothing was replaced."
        ) from error


@contextmanager
def reading_outside(folder: Path) -> Iterator[None]:
    """For work that writes only in `folder`: report an error elsewhere as one of reading."""
    try:
        yield
    except OSError as error:
        names = f"{error.filename} {error.filename2}"
        if not error.filename or error.errno in DISK_FULL or folder.name in names:
            raise
        raise unreadable(error.filename, error) from error


def file_sha256(path: Path, *, skip_bytes: int = 0) -> str:
    with path.open("rb") as file:
        file.seek(skip_bytes)
        return hashlib.file_digest(file, "sha256").hexdigest()
