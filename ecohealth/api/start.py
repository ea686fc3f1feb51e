"""Starts a project: a commented site file to fill in, or an example with its data."""

import filecmp
import os
import shutil
from pathlib import Path

from ecohealth.errors import InputError, listing
from ecohealth.examples import EXAMPLES, example_path
from ecohealth.raster.source import PathText
from ecohealth.scratch import locked, scratch_folder
from ecohealth.stopping import announce
from ecohealth.study.faults import one_of
from ecohealth.tables.paths import as_path

KINDS = ("health", "stability")


def init(folder: PathText, *, example: str | None = None, kind: str = "health") -> Path:
    """Write `site.toml` into a folder, and return its path. No file there is overwritten.

    `example` is `"yunnan"`, `"tengger"` or `"simulated"`. Without one, the file is a template
    of the `kind`, `"health"` or `"stability"`.
    """
    folder, copies = as_path(folder), {}
    if example is None:
        kind = one_of(KINDS, kind, "kind")
        text = (Path(__file__).parents[1] / kind / "site.toml").read_text("utf-8")
    else:
        example = one_of(EXAMPLES, example, "example")
        text = example_path(f"sites/{example}.toml").read_text("utf-8")
        text = text.replace(f"../data/{example}/", "data/")
        data = sorted(example_path(f"data/{example}").iterdir())
        copies = {folder / "data" / file.name: file for file in data}
    site = folder / "site.toml"
    announce(folder, marker=site)
    try:
        with scratch_folder(folder) as scratch, locked(folder / ".ecohealth-init.lock", wait=True):
            # Data that are already there, as after a kill, need no copy.
            copies = {to: file for to, file in copies.items() if not _is_copy(to, file)}
            if taken := [path for path in (site, *copies) if os.path.lexists(path)]:
                raise InputError(f"{listing(taken, most=3)}: already there. Name a new folder.")
            for target, source in copies.items():
                # Not its permissions: an install may be read-only.
                shutil.copyfile(source, scratch / "copy")
                target.parent.mkdir(exist_ok=True)
                (scratch / "copy").rename(target)
            (scratch / site.name).write_text(text, encoding="utf-8")
            (scratch / site.name).rename(site)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot write there ({error.strerror}). Name a folder of your own."
        ) from error
    return site


def _is_copy(target: Path, source: Path) -> bool:
    return target.is_file() and filecmp.cmp(target, source, shallow=False)
