"""rasterio takes only UTF-8 paths. On Linux, a folder unpacked from a Chinese zip can be GBK."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

# How Python spells the bytes of a name that it cannot decode.
_UNDECODED = re.compile("[\udc80-\udcff]")


@contextmanager
def utf8_alias(path: Path) -> Iterator[Path]:
    """The path itself, or else a way to it through a temporary link."""
    if not _UNDECODED.search(str(path)):
        yield path
        return
    with TemporaryDirectory(prefix="ecohealth-") as folder:
        link = Path(folder, "link")
        if _UNDECODED.search(path.name):
            link.with_suffix(path.suffix).symlink_to(path)
            yield link.with_suffix(path.suffix)
        else:
            link.symlink_to(path.parent)  # The whole folder, so that sidecar files are found.
            yield link / path.name
