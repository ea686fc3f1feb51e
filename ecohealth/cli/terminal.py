"""Prints results to the standard output, and messages and progress to the standard error."""

import errno
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from ecohealth import progress

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: object) -> str:
    """Replace control characters, so that text from a user's file cannot control the terminal."""
    return _CONTROLS.sub("\ufffd", str(text))


def show(text: str, *, err: bool = False) -> None:
    """Print the text. If the pipe or terminal is closed, the work goes on without printing."""
    try:
        click.echo(text, err=err)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EIO):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


def say(message: str, *, label: str = "", colour: str | None = None) -> None:
    heading = click.style(f"{label}: ", fg=colour, bold=True) if label else ""
    show(heading + plain(message), err=True)


def note(*messages: str) -> None:
    for message in messages:
        say(message, label="Note", colour="yellow")


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


class _Bar:
    """A progress bar for the current step. It disappears when the step is done."""

    def __init__(self) -> None:
        self.shown: Any = None

    def __call__(self, label: str, done: int, total: int) -> None:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        if done == 0:
            self.close()
            self.shown = Progress(console=Console(stderr=True), transient=True)
            self.shown.add_task(escape(plain(label)), total=total)
            self.shown.start()
        if self.shown:
            self.shown.update(0, completed=done)
        if done == total:
            self.close()

    def close(self) -> None:
        if self.shown:
            self.shown.stop()
        self.shown = None


def _line(label: str, done: int, total: int) -> None:
    if done == 0:
        say(f"{label}...")


@contextmanager
def reporting() -> Iterator[None]:
    """Show notices, and progress: as a bar on a terminal, and else as a line for each step."""
    log, notes, bar = logging.getLogger("ecohealth"), _Notes(), _Bar()
    log.addHandler(notes)
    token = progress.listener.set(bar if sys.stderr.isatty() else _line)
    try:
        yield
    finally:
        bar.close()
        progress.listener.reset(token)
        log.removeHandler(notes)
