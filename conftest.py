"""Set-up for the examples in docstrings."""

import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _example_folder(request):
    """Run each docstring in a new folder that holds copies of `data` and `sites`.

    An example can then read them by relative path, and what it writes stays out of the checkout.
    """
    if not isinstance(request.node, pytest.DoctestItem):
        return
    folder = request.getfixturevalue("tmp_path")
    for name in "data", "sites":
        shutil.copytree(Path(__file__).parent / name, folder / name)
    request.getfixturevalue("monkeypatch").chdir(folder)
