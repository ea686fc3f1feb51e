"""Composites kept between runs, and reused only while their scenes and settings are unchanged."""

import hashlib
import json
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

from ecohealth import __version__
from ecohealth.progress import tell
from ecohealth.scenes.composite import Composite, write_ndvi
from ecohealth.scenes.scene import Method, Scene, select_scenes
from ecohealth.scratch import file_sha256, remove_abandoned
from ecohealth.vocabulary.text import Text
from ecohealth.workers import Workers

NAME = "ndvi-{}.tif"
DIGITS = 16
PATTERN = NAME.format("[0-9a-f]" * DIGITS)


def cached_ndvi(
    scenes: Sequence[Scene], folder: Path, *, method: Method = "maximum", workers: Workers
) -> Composite:
    """Reuse the composite in `folder` if it is up to date, or else write a new one there."""
    chosen = select_scenes(scenes, method=method)
    recipe = repr((chosen, method)).encode()
    path = folder / NAME.format(hashlib.sha256(recipe).hexdigest()[:DIGITS])
    record = path.with_suffix(".json")
    inputs = [__version__, *(_stamp(file) for scene in chosen for file in scene.files)]
    # If the record is missing, damaged or from another version, the composite is made again.
    with suppress(OSError, ValueError, LookupError, TypeError):
        kept = json.loads(record.read_text(encoding="utf-8"))
        if kept["inputs"] == inputs and kept["output"] == _stamp(path):
            notices = tuple(Text(*notice) for notice in kept["notices"])
            return Composite(path, chosen, notices=notices, **kept["facts"])
    with suppress(OSError):  # If the folder cannot be written, write_ndvi says so.
        if _is_edited(path):
            copy = path.rename(path.with_stem(f"edited-{file_sha256(path)[:DIGITS]}"))
            tell([f"{path} had been changed, so it is kept as {copy.name}."])
        record.unlink(missing_ok=True)
    composite = write_ndvi(chosen, path, method=method, workers=workers)
    kept = {
        "inputs": inputs,
        "output": _stamp(path),
        "sha256": file_sha256(path),
        "facts": {name: getattr(composite, name) for name in ("sensor", "level", "valid_share")},
        "notices": [astuple(notice) for notice in composite.notices],
    }
    with suppress(OSError):
        record.write_text(json.dumps(kept, indent=1), encoding="utf-8")
    return composite


def remove_stale(folder: Path, used: Collection[Path]) -> None:
    """Delete the composites that were kept in `folder` and are not among those used."""
    names = {path.name for path in used}
    # A file that is open in a GIS is left for the next run to delete.
    for path in folder.glob(PATTERN):
        with suppress(OSError):
            if path.name not in names and is_kept(path) and not _is_edited(path):
                path.unlink()
                path.with_suffix(".json").unlink()
    remove_abandoned(folder)


def is_kept(path: Path) -> bool:
    """Whether a run keeps a composite under this name."""
    return path.match(PATTERN) and os.path.lexists(path.with_suffix(".json"))


def _is_edited(path: Path) -> bool:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return json.loads(path.with_suffix(".json").read_bytes())["sha256"] != file_sha256(path)
    return False


def _stamp(file: Path) -> str:
    """Identify a version of a file. `st_ctime` detects a replacement of the same size and date."""
    status = file.stat()
    return f"{file.name} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
