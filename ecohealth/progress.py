"""Reports progress to a listener, and notices to the log."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

# Called with a step's label, the number of parts that are done, and the total number.
listener: ContextVar[Callable[[str, int, int], None]] = ContextVar(
    "listener", default=lambda label, done, total: None
)


def track(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Yield the items, and report progress after each."""
    report = listener.get()
    report(label, 0, total)
    for done, item in enumerate(items, start=1):
        yield item
        report(label, done, total)


@contextmanager
def stage(label: str) -> Iterator[None]:
    """Report the start and the end of a step that has no parts to count."""
    for _ in track([None], label, 1):
        yield


def tell(notices: Iterable[str]) -> None:
    """Log warnings. Python prints them, unless the caller has set up logging."""
    for notice in notices:
        logging.getLogger("ecohealth").warning("%s", notice)
