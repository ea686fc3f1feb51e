"""Legends: which of a land-use product's codes make up each of the six classes."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ecohealth.errors import InputError, listing, suggestion
from ecohealth.raster.source import PathText
from ecohealth.tables.paths import as_path, legible
from ecohealth.tables.toml_file import read_toml
from ecohealth.vocabulary.terms import LAND_CLASSES

BUILT_IN = tomllib.loads(Path(__file__).with_name("legends.toml").read_text("utf-8"))
NODATA = "nodata"
# No class code is larger than this, but the fill values of many programs are.
LARGEST_CODE = 2**31 - 2
# This is added to a code that the legend lacks, so that it cannot be mistaken for a class.
UNLISTED = 2**40

LegendSource = PathText | Mapping[str, Sequence[int] | int]
# The class of each stored code. With None, each code is its own class.
Numbering = Mapping[int, int] | None


@dataclass(frozen=True)
class Legend:
    name: str
    codes: Mapping[str, tuple[int, ...]]
    """By class, in the order of LAND_CLASSES."""
    nodata: tuple[int, ...]
    files: tuple[Path, ...] = ()

    @property
    def numbering(self) -> dict[int, int]:
        """For each code, its class's place in LAND_CLASSES."""
        return {code: place for place, codes in enumerate(self.codes.values()) for code in codes}


# Replaces a legend that has an error, so that the raster's other problems can still be found.
UNKNOWN_LEGEND = Legend("unknown", {}, ())


def load_legend(source: LegendSource) -> Legend:
    """Load a legend from a built-in name, a TOML file, or a dict of codes by class.

    >>> load_legend({"forest": [2, 3], "water": 5}).numbering
    {2: 1, 3: 1, 5: 3}
    """
    if isinstance(source, Mapping):
        return _checked(source, "custom", "The legend")
    path = as_path(source, "a built-in legend's name, a TOML file, or a dict of codes by class")
    name = str(source).strip().casefold().replace("-", "_").replace(" ", "_")
    if name in BUILT_IN:
        return _checked(BUILT_IN[name], name, name)
    # Path.is_file raises for a name that is too long.
    if not os.path.isfile(path) and not path.suffix:  # noqa: PTH113
        raise InputError(
            f'There is no legend "{path.name}". {suggestion(path.name, BUILT_IN)} '
            "A legend of your own is a TOML file with the codes of each class."
        )
    table = read_toml(path)
    return replace(_checked(table, legible(path.name), str(path)), files=(path,))


def _checked(table: Mapping[str, Any], name: str, where: str) -> Legend:
    codes: dict[str, tuple[int, ...]] = dict.fromkeys([*LAND_CLASSES, NODATA], ())
    owners: dict[int, str] = {}
    for key, entry in table.items():
        land = str(key).strip().casefold()
        if land not in codes:
            raise InputError(f'{where}: "{key}" is not a land-use class. {suggestion(land, codes)}')
        entry = entry.tolist() if isinstance(entry, np.ndarray) else entry
        values = list(entry) if isinstance(entry, list | tuple | set | range) else [entry]
        if not all(hasattr(code, "__index__") and not isinstance(code, bool) for code in values):
            raise InputError(
                f"{where}: {key} is {entry!r}. Give a list of whole numbers, such as [21, 22]."
            )
        for code in map(int, values):
            if owners.setdefault(code, land) != land:
                raise InputError(
                    f"{where}: the code {code} is under both {owners[code]} and {land}. Keep one."
                )
            codes[land] += (code,)
    nodata = codes.pop(NODATA)
    if not any(codes.values()):
        raise InputError(f"{where} has no codes. List them under {listing(LAND_CLASSES)}.")
    return Legend(name, codes, nodata)
