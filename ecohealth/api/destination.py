"""The default output folder of a run. Two site files with the same name would share it."""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from ecohealth.errors import InputError
from ecohealth.output.ledger import read_ledger, route
from ecohealth.progress import tell
from ecohealth.scratch import scratch_folder


def site_id(site: Path) -> str:
    """Return a code that identifies a site file, but does not show the names of its folders."""
    return _short_hash(os.fsencode(site.resolve()))


def default_folder(site: Path) -> Path:
    """Return `results/NAME`, where NAME is the name of the site file without its ending."""
    return Path("results", site.absolute().stem)


def keep_other_site(folder: Path, site: Path, run: Mapping[str, Any]) -> None:
    """Copy a folder aside if it holds the results of another site file than this run's."""
    record, is_other = b"", False
    with suppress(OSError, ValueError, LookupError, TypeError):
        record = (folder / "run.json").read_bytes()
        earlier = json.loads(record)
        # A project that was renamed or moved is known by its relative path, or by its inputs.
        is_other = not (
            earlier["site_id"] == run["site_id"]
            or read_ledger(folder).site == route(folder, site)
            or _digests(earlier) == _digests(run)
        )
    if not is_other:
        return
    # Reuse an earlier copy, unless the user has emptied it.
    names = (f"{folder.name}-{_short_hash(record + bytes(n))}" for n in count())
    aside = next(
        path
        for path in map(folder.with_name, names)
        if (path / "run.json").exists() or not path.exists()
    )
    try:
        if not aside.exists():
            _copy(folder, aside)
    except OSError as error:
        raise InputError(
            f"{folder} holds the results of another site file, and they cannot be copied to "
            f"{aside}. Name another folder with -o."
        ) from error
    tell([f"{folder} held the results of another site file. They are kept in {aside}."])


def _digests(run: Mapping[str, Any]) -> list[tuple[str, str]]:
    return sorted((file["path"], file["sha256"]) for file in run["inputs"])


def _copy(folder: Path, aside: Path) -> None:
    skipped = shutil.ignore_patterns("composites", ".ecohealth*.lock")
    with scratch_folder(folder.parent) as scratch:
        shutil.copytree(folder, scratch / "copy", ignore=skipped)
        (scratch / "copy").rename(aside)


def _short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:8]
