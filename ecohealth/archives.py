"""Unpacks zip and tar archives into a folder, and never outside it."""

import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from ecohealth.decoding import detect
from ecohealth.errors import InputError
from ecohealth.limits import ARCHIVE_BYTES

Member = tuple[str, Callable[[], IO[bytes] | Any]]
"""A file's name in the archive, and how to open it."""

TAIL_BYTES = 2**24
UTF8_FLAG = 0x800
# Windows writes the names in a zip in its DOS code page, such as 866 for Russian.
ZIP_ENCODINGS = ("utf-8", "gb18030", "big5hkscs", "cp932", "cp866", "cp850")


def unpack(
    archive: Path,
    into: Path,
    *,
    wanted: Callable[[str], bool] = lambda name: True,
    renamed: Callable[[str], str] = str,
) -> None:
    """Write the plain files whose names (with folders, joined by `/`) are wanted.

    Links, devices and the resource forks that macOS adds are left out.
    """
    try:
        for name, opened in _members(archive):
            parts = _inside(name, archive)
            if parts and not parts[-1].startswith("._") and wanted("/".join(parts)):
                target = into / renamed("/".join(parts))
                target.parent.mkdir(parents=True, exist_ok=True)
                with opened() as source, target.open("wb") as copy:
                    shutil.copyfileobj(source, copy, 2**20)
    except (
        OSError,
        EOFError,
        ValueError,
        RuntimeError,  # A password, or a compression method that Python lacks.
        tarfile.TarError,
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
    ) as error:
        cause = str(error).partition("\n")[0].rstrip(":.")
        raise InputError(
            f"{archive}: cannot unpack it ({cause}). If it is damaged or incomplete, download it "
            "again. Otherwise unpack it yourself, and give the path of the unpacked files."
        ) from error


def zip_names(archive: Path) -> dict[str, bool]:
    """The names that `unpack` gives a zip's files, and whether all programs agree on each name."""
    try:
        with zipfile.ZipFile(archive) as bundle:
            members = _named(bundle)
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise InputError(f"{archive}: cannot open it ({error}). Download it again.") from error
    return {
        "/".join(PureWindowsPath(name).parts): info.orig_filename.isascii()
        or bool(info.flag_bits & UTF8_FLAG)
        for name, info in members
    }


def _members(archive: Path) -> Iterator[Member]:
    with archive.open("rb") as file:
        zipped = file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
    return _zip_members(archive) if zipped else _tar_members(archive)


def _zip_members(archive: Path) -> Iterator[Member]:
    # zipfile reads no more of a member than its declared size, so the sum is a safe limit.
    with zipfile.ZipFile(archive) as bundle:
        ARCHIVE_BYTES.enforce(sum(info.file_size for info in bundle.infolist()), archive)
        for name, info in _named(bundle):
            yield name, partial(bundle.open, info)


def _named(bundle: zipfile.ZipFile) -> list[tuple[str, zipfile.ZipInfo]]:
    """A zip's files with their names. A zip does not state the encoding, unless it is UTF-8."""
    members = bundle.infolist()
    # zipfile has decoded these as cp437, which keeps every byte.
    raw = {m: m.orig_filename.encode("cp437") for m in members if not m.flag_bits & UTF8_FLAG}
    encoding = detect(b"\n".join(raw.values()), ZIP_ENCODINGS, expected=ZIP_ENCODINGS) or "cp437"
    names = [raw[m].decode(encoding, "replace") if m in raw else m.filename for m in members]
    pairs = zip(names, members, strict=True)
    return [(name, info) for name, info in pairs if not name.endswith(("/", "\\"))]


def _tar_members(archive: Path) -> Iterator[Member]:
    # A tar has no index: each header is checked before its data are read.
    with tarfile.open(archive) as bundle:
        total = 0
        for info in bundle:
            total += info.size
            ARCHIVE_BYTES.enforce(total, archive)
            if info.isfile():
                yield info.name, partial(bundle.extractfile, info)
        # tarfile treats a damaged header as the end, and does not check gzip's checksum.
        bundle.fileobj.seek(bundle.offset)
        if not bundle.fileobj.read(TAIL_BYTES).startswith(bytes(tarfile.BLOCKSIZE)):
            raise EOFError("it ends too early")


def _inside(name: str, archive: Path) -> tuple[str, ...]:
    """The parts of a member's path, checked by the rules of Windows, which are the strictest."""
    path = PureWindowsPath(name)
    if path.anchor or any(not part.strip(". ") or part[1:2] == ":" for part in path.parts):
        raise InputError(
            f'{archive}: "{name}" would be written outside the archive\'s own folder. '
            "Get the archive again from its source."
        )
    return path.parts
