"""Swaps a folder's files for new ones: all of them or none, and by one writer at a time.

The work folder holds `new/`, `old/` and, while files are moving, the list of moves. If a killed
process leaves that list behind, the next writer undoes the moves.
"""

import errno
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from ecohealth.errors import InputError, listing
from ecohealth.output.ledger import fingerprint, read_ledger, stays_inside
from ecohealth.progress import tell
from ecohealth.scratch import folder_made, locked, remove_abandoned, remove_empty, writing

WORK = ".ecohealth-writing"
NEW, OLD = f"{WORK}/new", f"{WORK}/old"
_MOVES = f"{WORK}/moves.json"
_LOCK = ".ecohealth.lock"

Move = tuple[Path, Path]


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """Keep other writers out of a folder, and first repair what a killed one left there."""
    with ExitStack() as stack:
        with writing(folder):
            if folder.is_file():
                raise InputError(f"{folder} is a file, not a folder. Choose another place with -o.")
            stack.enter_context(folder_made(folder))
            try:
                lock = stack.enter_context(locked(folder / _LOCK))
            except TimeoutError:
                raise InputError(
                    f"Another ecohealth command is writing to {folder}. Wait until it ends, or "
                    "write to another folder with -o."
                ) from None
            if lock.lock_counter == 1:
                _repair(folder)
                remove_abandoned(folder)
        yield


@contextmanager
def work_folder(folder: Path) -> Iterator[Path]:
    """The empty `new/` of a folder that is held."""
    (folder / NEW).mkdir(parents=True)
    try:
        yield folder / NEW
    finally:
        if not (folder / _MOVES).exists():
            shutil.rmtree(folder / WORK, ignore_errors=True)


def move_all(moves: list[Move], folder: Path) -> None:
    names = [[path.relative_to(folder).as_posix() for path in move] for move in moves]
    journal = folder / _MOVES
    try:
        journal.write_text(json.dumps(names), encoding="utf-8")
        for source, target in moves:
            if os.path.lexists(target):  # Someone has just written it, and rename would replace it.
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target))
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
        journal.unlink()
    except BaseException:
        rescued = None
        while journal.exists():
            with suppress(KeyboardInterrupt):  # A second Ctrl-C must not stop the repair.
                rescued = _undo(moves, folder)
                journal.unlink()
        if rescued:
            raise InputError(f"Writing failed. {rescued}") from None
        raise
    remove_empty({source.parent for source, _ in moves} - {folder})


def _undo(moves: list[Move], folder: Path) -> str | None:
    """Safe to repeat. Returns a message if some earlier results could not be put back."""
    stuck = []
    for source, target in reversed(moves):
        try:
            if target.exists() and not source.exists():
                source.parent.mkdir(parents=True, exist_ok=True)
                target.replace(source)
        except OSError:
            stuck.append(source.name)
    made = {parent for _, target in moves for parent in target.relative_to(folder).parents[:-1]}
    remove_empty(folder / parent for parent in made)
    advice = f"Close the program that holds {listing(stuck)}, and run again." if stuck else ""
    if not any(path.is_file() for path in (folder / OLD).rglob("*")):
        return advice or None
    saved = unused_folder(folder / "rescued")
    saved.parent.mkdir(exist_ok=True)
    (folder / OLD).rename(saved)
    return f"Some earlier results could not be put back. They are in {saved}. {advice}".strip()


def _repair(folder: Path) -> None:
    if moves := _unfinished_moves(folder):
        rescued = _undo(moves, folder)
        _keep_edits(folder)
        tell([f"The last command was killed while it wrote {folder}. Its changes were undone."])
        tell([rescued] if rescued else [])
    (folder / _MOVES).unlink(missing_ok=True)
    shutil.rmtree(folder / WORK, ignore_errors=True)


def _unfinished_moves(folder: Path) -> list[Move]:
    # A list that is cut short was still being written, so nothing had moved.
    with suppress(FileNotFoundError, ValueError, TypeError):
        names = json.loads((folder / _MOVES).read_bytes())
        if all(stays_inside(name) for move in names for name in move):
            return [(folder / source, folder / target) for source, target in names]
    return []


def _keep_edits(folder: Path) -> None:
    """The user may have changed some of the new files since the kill."""
    aside = unused_folder(folder / "edited")
    for name, digest in read_ledger(folder / NEW).files.items():
        if (file := folder / NEW / name).is_file() and fingerprint(file) != digest:
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            file.rename(aside / name)
            tell([f"{name} had been changed, so it is kept in {aside}."])


def unused_folder(parent: Path) -> Path:
    today = time.strftime("%Y-%m-%d")
    return next(path for n in count(1) if not (path := parent / f"{today}-{n}").exists())
