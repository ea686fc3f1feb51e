"""Handles signals that stop the program, and records which outputs were already written."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

# Sent by `kill`, by a closed terminal, and by Ctrl-Break on Windows.
_SIGNALS = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]


class Stopped(KeyboardInterrupt):
    """Raised for a signal that stops the program, so that it is handled like Ctrl-C."""

    def __init__(self, number: int) -> None:
        self.number = number


@contextmanager
def signals_as_ctrl_c() -> Iterator[None]:
    """Let the block clean up before a signal ends the process.

    A signal that the program ignores, as under nohup, or handles itself, is left alone.
    """
    taken = []
    if threading.current_thread() is threading.main_thread():
        taken = [one for one in _SIGNALS if signal.getsignal(one) == signal.SIG_DFL]
    try:
        for number in taken:
            signal.signal(number, _stop)
        yield
    except Stopped as stop:
        if stop.number in taken:
            signal.signal(stop.number, signal.SIG_DFL)
            signal.raise_signal(stop.number)
        raise
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _stop(number: int, frame: object) -> NoReturn:
    raise Stopped(number)


@dataclass(frozen=True)
class Output:
    """A file or folder that is being written."""

    path: Path
    marker: Path
    """The file that is replaced when the writing succeeds."""
    before: tuple[int, int] | None

    @property
    def is_written(self) -> bool:
        # Check the disk, because Ctrl-C can arrive after a file is moved but before we record it.
        return _version(self.marker) != self.before


_outputs: ContextVar[list[Output]] = ContextVar("outputs")


@contextmanager
def watching_outputs() -> Iterator[list[Output]]:
    """Yield a list that receives each output which the block starts to write."""
    token = _outputs.set([])
    try:
        yield _outputs.get()
    finally:
        _outputs.reset(token)


def announce(path: Path, *, marker: Path | None = None) -> None:
    """Call this before writing an output."""
    marker = marker or path
    _outputs.get([]).append(Output(path, marker, _version(marker)))


def _version(file: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = file.stat()
        return status.st_ino, status.st_mtime_ns
    return None
