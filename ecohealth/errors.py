"""The error for a problem in the user's input, and helpers for its messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(Exception):
    """The error for one or more problems in the input files or options.

    Each message names the file, the place and the value, and says how to correct it.

    Parameters
    ----------
    *problems : str
        One message for each problem. They are kept in the attribute ``problems``.

    Examples
    --------
    >>> import ecohealth
    >>> try:
    ...     ecohealth.grade("missing.csv")
    ... except ecohealth.InputError as error:
    ...     print(error.problems[0])
    missing.csv: there is no such file. Check the path.
    """

    @property
    def problems(self) -> tuple[str, ...]:
        """One message for each problem."""
        return self.args

    def __str__(self) -> str:
        return "\n".join(self.problems)


class Problems:
    """Collects the errors of independent steps, so that the user sees them all at once."""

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


def unreadable(path: object, error: OSError, *, part: str = "it") -> InputError:
    """The error for a file that cannot be read. `part` names a file that belongs to `path`."""
    return InputError(
        f"{path}: cannot read {part} ({error.strerror or error}). Check its name and your "
        "permission to read it, and close any program that has locked it."
    )


def listing(items: Iterable[object], *, most: int = 10) -> str:
    """Join the first few items for a message.

    >>> listing(range(5), most=2)
    '0, 1 and 3 more'
    """
    names = [str(item) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def suggestion(wrong: object, known: Iterable[str]) -> str:
    """Suggest the known name that is closest to a misspelt one, or else list them all.

    >>> suggestion("Legnd", ["legend", "seed"])
    'Did you mean "legend"?'
    """
    by_folded = {name.casefold(): name for name in known}
    if nearest := get_close_matches(str(wrong).casefold(), by_folded, n=1):
        return f'Did you mean "{by_folded[nearest[0]]}"?'
    return f"Choose from: {listing(by_folded.values(), most=30)}."
