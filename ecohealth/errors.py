"""The error for a fault in the user's input, and a way to gather several before stopping."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(Exception):
    """One or more faults in the input. Each names its file, place and value, and the remedy."""

    @property
    def problems(self) -> tuple[str, ...]:
        """A message for each fault."""
        return self.args

    def __str__(self) -> str:
        return "\n".join(self.problems)


class Problems:
    """Gathers the faults of independent steps, so that the user hears of them all at once."""

    def __init__(self) -> None:
        self.found: list[str] = []

    @contextmanager
    def gather(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.found += [problem for problem in error.problems if problem not in self.found]

    def raise_any(self) -> None:
        if self.found:
            raise InputError(*self.found)


def listing(items: Iterable[object], *, most: int = 10) -> str:
    """Join the first few items for a message.

    >>> listing(range(5), most=2)
    '0, 1 and 3 more'
    """
    names = [str(item) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def suggestion(wrong: object, known: Iterable[str]) -> str:
    """The remedy for a misspelt name: the nearest known one, or else all of them.

    >>> suggestion("Legnd", ["legend", "seed"])
    'Did you mean "legend"?'
    """
    by_folded = {name.casefold(): name for name in known}
    if nearest := get_close_matches(str(wrong).casefold(), by_folded, n=1):
        return f'Did you mean "{by_folded[nearest[0]]}"?'
    return f"Choose from: {listing(by_folded.values(), most=30)}."
