"""Writes results to a work folder, and then moves them into place: all of them, or none.

Only one writer at a time holds a folder. The work folder has `new/`, `old/` and, while files are
moving, the list of moves. If a killed process leaves that list, the next writer undoes the moves.
"""

import errno
import json
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from ecohealth.errors import InputError, listing
from ecohealth.output.ledger import (
    LEDGER,
    Inputs,
    Ledger,
    dataset_parts,
    fingerprint,
    fingerprints,
    read_ledger,
    route,
    stays_inside,
    write_ledger,
)
from ecohealth.progress import tell
from ecohealth.scratch import (
    folder_made,
    locked,
    reading_outside,
    remove_abandoned,
    remove_empty,
    scratch_folder,
    writing,
)
from ecohealth.stopping import announce, signals_as_ctrl_c
from ecohealth.vocabulary.text import Text

WORK = ".ecohealth-writing"
NEW, OLD = f"{WORK}/new", f"{WORK}/old"
_MOVES = f"{WORK}/moves.json"
_LOCK = ".ecohealth.lock"

Move = tuple[Path, Path]


_EDITS_KEPT = Text(
    "These files had been changed since the last run, so they are kept in {folder}: {names}.",
    "以下文件在上次运行后被修改过，已保留在 {folder}：{names}。",
)


@contextmanager
def staged_folder(
    destination: Path,
    *,
    command: str,
    site: Path | None = None,
    inputs: Iterable[Path] = (),
    notify: Callable[[Text], None] = lambda notice: None,
) -> Iterator[Path]:
    """Yield an empty folder, whose files replace the command's earlier ones if the block succeeds.

    An earlier result that the user has changed is moved to `edited/`, and `notify` gets a
    notice. Inputs, the user's own files and another command's results are never touched.
    """
    new = destination / NEW
    with signals_as_ctrl_c(), held(destination), writing(destination):
        try:
            new.mkdir(parents=True)
            ours = _earlier_files(destination, command)
            announce(destination, marker=destination / LEDGER)
            with reading_outside(new.parent):
                yield new
            aside = _unused_folder(destination / "edited")
            moves, files = _plan(destination, ours, Inputs(inputs), aside=aside)
            write_ledger(Ledger(command, files, route(destination, site) if site else None), new)
            _move_all(moves, destination)
        finally:
            if not (destination / _MOVES).exists():
                shutil.rmtree(new.parent, ignore_errors=True)
    if kept := [source.name for source, target in moves if target.is_relative_to(aside)]:
        notify(_EDITS_KEPT.format(folder=aside, names=listing(kept)))


@contextmanager
def staged_file(path: Path, *, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a path of the same name, whose file replaces `path` if the block succeeds."""
    with writing(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file to write.")
        # An input that cannot be reached is reported where it is read.
        protected = Inputs(filter(os.path.exists, inputs))
        # A folder is read for its rasters. A table in it is an input only if it is named.
        real = path.resolve()
        folders = () if real.suffix.lower() in (".csv", ".txt") else real.parents
        if path.exists() and any(place in protected for place in (path, *folders)):
            raise InputError(f"{path} is among the inputs. Name another file to write.")
        _refuse_recorded(path)
        announce(path)
        with scratch_folder(path.parent) as work:
            with reading_outside(work):
                yield work / path.name
            _refuse_recorded(path)  # A run may have ended meanwhile.
            _forget_deleted(path)
            (work / path.name).replace(path)


def check_destination(
    destination: Path, inputs: Iterable[Path] = (), *, command: str, first_file: str = "results.csv"
) -> None:
    """Before the long work, raise any problem that would stop the results from being written."""
    with held(destination), writing(destination):
        ours, protected = _earlier_files(destination, command), Inputs(inputs)
        # Other names are known only once they are written.
        _refuse_clashes([first_file], destination, ours, protected)
        for path in (destination / name for name in ours):
            if path.is_file() and path not in protected:
                path.open("r+b").close()  # Windows refuses while Excel or ArcGIS holds it.


def _earlier_files(destination: Path, command: str) -> dict[str, str]:
    """A folder holds one command's results, since all commands use the same file names."""
    ledger = read_ledger(destination)
    if ledger.command == command:
        return ledger.files
    if present := [name for name in ledger.files if (destination / name).exists()]:
        raise InputError(
            f"{destination} holds the results of `ecohealth {ledger.command}` "
            f"({listing(present, most=3)}). Write to another folder with -o, such as "
            f"{destination / command}."
        )
    return {}


def _records_of(path: Path) -> Iterator[tuple[Path, Ledger, str]]:
    """Each folder above a file whose ledger lists it, with that ledger and the listed name."""
    path = path.parent.resolve() / path.name
    for folder in path.parents:
        wanted = path.relative_to(folder).as_posix().casefold()
        # While a folder's files are being moved, its ledgers lie in the work folder.
        for place in folder, folder / NEW, folder / OLD:
            with suppress(PermissionError):
                ledger = read_ledger(place)
                yield from ((folder, ledger, n) for n in ledger.files if n.casefold() == wanted)


def _refuse_recorded(path: Path) -> None:
    for folder, ledger, name in _records_of(path):
        # Only on some disks are RESULTS.csv and results.csv the same file.
        if path.exists() and (folder / name).exists() and path.samefile(folder / name):
            raise InputError(
                f"{path} is a result of `ecohealth {ledger.command}`. Name another file with -o."
            )


def _forget_deleted(path: Path) -> None:
    """A file that takes a deleted result's name is not a result of that folder's command."""
    for folder, _, name in list(_records_of(path)):
        if not (folder / name).exists():
            with held(folder), scratch_folder(folder) as work:
                _refuse_recorded(path)  # After a kill, the result has just been put back.
                ledger = read_ledger(folder)
                files = {other: one for other, one in ledger.files.items() if other != name}
                write_ledger(replace(ledger, files=files), work)
                (work / LEDGER).replace(folder / LEDGER)


def _plan(
    destination: Path, ours: dict[str, str], inputs: Inputs, *, aside: Path
) -> tuple[list[Move], dict[str, str]]:
    """The moves that replace the earlier results with the new ones, and the new ledger's files."""
    new, old = destination / NEW, destination / OLD
    written = fingerprints(new)
    present = {
        name: fingerprint(destination / name)
        for name in ours | written
        if (destination / name).is_file()
    }
    # An input, or the user's file, may stay if it has the same content as the new file.
    spared = {
        name
        for name, digest in written.items()
        if present.get(name) == digest and (name not in ours or destination / name in inputs)
    }
    arriving = [name for name in written if name not in spared]
    _refuse_clashes(arriving, destination, ours, inputs)

    unchanged = {destination / name for name in ours if present.get(name) == ours[name]}
    leaving: dict[Path, Path] = {}
    for name in sorted((ours.keys() & present.keys()) - spared):
        parts = dataset_parts(destination / name)
        if any(part in inputs for part in parts):
            continue
        if unchanged.issuperset(parts):
            leaving[destination / name] = old / name
        elif name in written:
            leaving |= {part: aside / part.relative_to(destination) for part in parts}

    staying = {n: ours[n] for n in ours if n in present and destination / n not in leaving}
    arriving += [name for name in spared if destination / name in leaving]
    # The ledger is moved first. After a power cut, a file that differs from it is kept as edited.
    moves = [
        *((path, old / LEDGER) for path in dataset_parts(destination / LEDGER)),
        (new / LEDGER, destination / LEDGER),
        *leaving.items(),
        *((new / name, destination / name) for name in arriving),
    ]
    return moves, staying | {name: written[name] for name in arriving}


def _refuse_clashes(
    names: Iterable[str], destination: Path, ours: Mapping[str, str], inputs: Inputs
) -> None:
    problems = []
    for name in names:
        path = destination / name
        if path in inputs:
            problems.append(
                f"{path} is an input of this run, and the results would replace it. "
                "Write to another folder with -o, or copy the input elsewhere and name the copy."
            )
        elif path.is_dir() or (name not in ours and (path.exists() or path.is_symlink())):
            problems.append(
                f"{path} was not written by ecohealth as this folder's result, and the results "
                "would replace it. Move or rename it, or write to another folder with -o."
            )
    if problems:
        raise InputError(*problems)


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


def _move_all(moves: list[Move], folder: Path) -> None:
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
    saved = _unused_folder(folder / "rescued")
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
    aside = _unused_folder(folder / "edited")
    for name, digest in read_ledger(folder / NEW).files.items():
        if (file := folder / NEW / name).is_file() and fingerprint(file) != digest:
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            file.rename(aside / name)
            tell([f"{name} had been changed, so it is kept in {aside}."])


def _unused_folder(parent: Path) -> Path:
    today = time.strftime("%Y-%m-%d")
    return next(path for n in count(1) if not (path := parent / f"{today}-{n}").exists())
