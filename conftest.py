"""Set-up for the examples in docstrings."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from ecohealth.landscape.levels import Landscapes
from ecohealth.landscape.metrics import METRICS, products_needed
from ecohealth.raster.virtual import wrap_array
from ecohealth.scan.patches import scan_patches
from ecohealth.scan.strips import overlay_units
from ecohealth.workers import start_workers


def on(formula, *rows):
    """A formula's values on a raster of 100 m cells. Letters are classes, and a dot is no data."""
    codes = [[ord(letter) for letter in row] for row in rows]
    raster = wrap_array(np.array(codes, np.uint8), cell_size_m=100, blanks=(ord("."),))
    with start_workers(threads=1) as workers:
        needs = products_needed(METRICS.values())
        units = Landscapes(scan_patches(overlay_units(raster, None), workers, needs=needs))
    values = {}
    for level, names in (units.classes, map(chr, units.sums.code)), (units, ["landscape"]):
        for metric in METRICS.values():
            if metric.formulas.get(type(level)) == formula:
                values |= zip(names, metric.of(level).round(4).tolist(), strict=True)
    return values


@pytest.fixture(autouse=True, scope="session")
def _tiny_rasters(doctest_namespace):
    doctest_namespace["on"] = on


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
