"""Hidden folders for unfinished files, and the locks that show whether they are still in use.

The system releases a lock when its process ends, even if the process is killed.
"""

import errno
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from filelock import BaseFileLock, FileLock

from ecohealth.errors import unreadable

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
def reading_outside(folder: Path) -> Iterator[None]:
    """For work that writes only in `folder`: report an error elsewhere as one of reading."""
    try:
        yield
    except OSError as error:
        names = f"{error.filename} {error.filename2}"
        if not error.filename or error.errno in DISK_FULL or folder.name in names:
            raise
        raise unreadable(error.filename, error) from error
