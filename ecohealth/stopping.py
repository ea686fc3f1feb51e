"""Handles signals that stop the program, and records which outputs were already written."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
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


# For each output, a function that tells whether it has been written.
_outputs: ContextVar[list[tuple[Path, Callable[[], bool]]]] = ContextVar("outputs")


@contextmanager
def watching_outputs() -> Iterator[Callable[[], list[Path]]]:
    """Yield a function that lists the outputs which the block has written in full."""
    token = _outputs.set([])
    try:
        yield lambda: [path for path, is_written in _outputs.get() if is_written()]
    finally:
        _outputs.reset(token)


def announce(path: Path, *, marker: Path | None = None) -> None:
    """Call this before writing an output. `marker` is the file that is replaced, if not `path`."""
    before = _version(marker or path)
    # Check the disk, because Ctrl-C can arrive after a file is moved but before we record it.
    _outputs.get([]).append((path, lambda: _version(marker or path) != before))


def _version(file: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = file.stat()
        return status.st_ino, status.st_mtime_ns
    return None
