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

TEMPLATES = {
    path.parent.name: path for path in sorted(Path(__file__).parents[1].glob("*/site.toml"))
}


def init(folder: PathText, *, example: str | None = None, kind: str = "health") -> Path:
    """Start a project: write a site file into a folder. No existing file is overwritten.

    Parameters
    ----------
    folder : str or Path
        The folder for `site.toml`. It is created if it does not exist.
    example : {"yunnan", "tengger", "simulated"}, optional
        Copy this example with its data. By default, a commented template is written.
    kind : {"health", "stability"}, default "health"
        The kind of assessment that the template is for.

    Returns
    -------
    Path
        The path of the site file.

    Examples
    --------
    >>> import ecohealth
    >>> site = ecohealth.init("demo", example="tengger")
    >>> site.as_posix()
    'demo/site.toml'
    >>> ecohealth.check(site)
    []
    """
    folder, copies = as_path(folder), {}
    if example is None:
        text = TEMPLATES[one_of(TEMPLATES, kind, "kind")].read_text("utf-8")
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
            # An earlier call that was stopped may already have copied some of the data.
            copies = {to: file for to, file in copies.items() if not _is_copy(to, file)}
            if taken := [path for path in (site, *copies) if os.path.lexists(path)]:
                raise InputError(f"{listing(taken, most=3)}: already there. Name a new folder.")
            for target, source in copies.items():
                # Do not copy the permissions, because the installed files may be read-only.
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
