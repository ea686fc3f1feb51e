"""Helps the steps to collect the problems in the input, and to say where they are."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import ParamSpec, TypeVar, get_args

from ecohealth.errors import InputError, Problems, suggestion
from ecohealth.progress import tell
from ecohealth.vocabulary.text import Language, Text

Options = ParamSpec("Options")
Value = TypeVar("Value")
Choice = TypeVar("Choice", bound=str)


def attempt(
    problems: Problems,
    step: Callable[Options, Value],
    *arguments: Options.args,
    **options: Options.kwargs,
) -> Value | None:
    """Return the step's result. If it fails, add its problems to `problems` and return None."""
    with problems.gather():
        return step(*arguments, **options)
    return None


@contextmanager
def headed_by(source: str) -> Iterator[None]:
    """Put the name of the file before each problem that a step finds."""
    try:
        yield
    except InputError as error:
        raise InputError(*(f"{source}: {fault}" for fault in error.problems)) from None


@contextmanager
def explained_by(notices: Collection[Text]) -> Iterator[None]:
    """If the step fails, log these notices, because they may explain the failure."""
    try:
        yield
    except InputError:
        tell(notice.en for notice in notices)
        raise


def language_of(given: object) -> Language:
    return one_of(get_args(Language), given, "language")


def one_of(known: Collection[Choice], given: object, what: str) -> Choice:
    """Return the known choice that was given, in any letter case.

    >>> one_of(["forest", "water"], "Forest", "class")
    'forest'
    """
    for choice in known:
        if choice == str(given).casefold():
            return choice
    raise InputError(f'There is no {what} "{given}". {suggestion(str(given), known)}')
