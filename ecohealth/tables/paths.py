"""Checks that an input is a file on this computer, and explains why one cannot be opened."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

from ecohealth.errors import InputError, unreadable

# Path() reduces the two slashes of an address to one.
_ADDRESS = re.compile(r"[\\/]vsi\w+[\\/?]|[a-z][a-z0-9+]+:[\\/]", re.IGNORECASE)
# Python uses these characters for the bytes of a file name that it cannot decode.
UNDECODED = re.compile("[\udc80-\udcff]")


def legible(path: object) -> str:
    """A path as readable text. On Linux, files from a Chinese zip can have names in GBK."""
    return "/".join(
        os.fsencode(part).decode("gb18030", "replace") if UNDECODED.search(part) else part
        for part in str(path).split("/")
    )


def as_path(source: object, wanted: str = "the path of a file") -> Path:
    """`wanted` says, in the error message, which kinds of value are accepted."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A value of type {type(source).__name__} was given. Give {wanted}.")
    return Path(os.fsdecode(source))


def local_path(source: Path | str) -> Path:
    path = as_path(source)
    if _ADDRESS.match(str(source)):
        raise InputError(f"{source}: only local files are read. Download it, and give its path.")
    with reading_of(path):
        if not path.exists():
            beside = [other.name for other in path.parent.glob("*")]
            nearest = get_close_matches(path.name, beside, n=1, cutoff=0.8)
            remedy = f'Did you mean "{nearest[0]}"?' if nearest else "Check the path."
            raise InputError(f"{path}: there is no such file. {remedy}")
    return path


@contextmanager
def reading_of(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # The error may come from a subfolder, or from a file such as the .dbf of a shapefile.
        name = Path(error.filename).name if isinstance(error.filename, str) else path.name
        raise unreadable(path, error, part="it" if name == path.name else name) from error
