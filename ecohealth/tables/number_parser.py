"""Reads a column of numbers in the usual written forms, and refuses ambiguous ones."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from math import isfinite

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats
from ecohealth.tables.cells import Percent, as_text

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "nan", "null", "none", "<na>", "<null>", "<空>", "\\n"}
    | {"nodata", "no data", "missing", "n.d.", "nd", "/", "无数据", "缺失", "缺测", "缺", "暂无"}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)
ASSUMED_POINT = frozenset({"assumed"})
"""Used when a table shows no decimal mark. It allows 1.234, but not 1,234."""

_DASHES = "-‐‑‒–—―−."
_USUALLY_MISSING = ["", "NA", "N/A", "NULL", "-", "—"]

# With each decimal mark, the marks that may group thousands.
_FORMS = {
    decimal: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}([{group} '’])\d{{3}}(?:\1\d{{3}})*)(?:[{decimal}]\d*)?"
        rf"|[{decimal}]\d+)(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for decimal, group in (".,", ",.")
}


class NumberError(Exception):
    """The positions of the wrong cells, and what is wrong with them."""

    def __init__(self, positions: Iterable[int], fault: str) -> None:
        self.positions, self.fault = list(positions), fault


@dataclass(frozen=True)
class Reading:
    """A cell's value for each decimal mark with which it is a valid number."""

    values: dict[str, float]
    percent: bool = False

    @property
    def ambiguous(self) -> bool:
        return len(set(self.values.values())) > 1


def is_missing(cell: object) -> bool:
    text = unicodedata.normalize("NFKC", as_text(cell))
    return text.casefold() in MISSING or not text.strip(_DASHES)


def is_number(cell: object) -> bool:
    return bool(reading(cell).values)


def reading(cell: object) -> Reading:
    """The possible values of a cell.

    >>> reading("1,234").values, reading("1,5").values, reading("high").values
    ({'.': 1234.0, ',': 1.234}, {',': 1.5}, {})
    """
    if isinstance(cell, float):
        values = dict.fromkeys(_FORMS, float(cell)) if isfinite(cell) else {}
        return Reading(values, isinstance(cell, Percent))
    # NFKC would turn the footnote mark in 12² into a digit.
    text = re.sub(r"[\s！-～]", lambda wide: unicodedata.normalize("NFKC", wide[0]), as_text(cell))
    text = re.sub(r"^[−–] ?", "-", text)
    digits = text.removesuffix("%").rstrip()
    values = {}
    for decimal, form in _FORMS.items():
        if found := form.fullmatch(digits):
            value = float(digits.replace(found[1] or " ", "").replace(decimal, "."))
            if isfinite(value):
                values[decimal] = value
    return Reading(values, text.endswith("%"))


def decimal_marks(readings: Iterable[Reading]) -> frozenset[str]:
    """The decimal marks of the cells that can be read in only one way."""
    return frozenset(mark for one in readings if len(one.values) == 1 for mark in one.values)


def parse_numbers(cells: np.ndarray, marks: frozenset[str], *, fraction: bool = False) -> Floats:
    """`marks` are the table's decimal marks, used if the column itself shows none."""
    if (plain := _plain_numbers(cells, marks)) is not None:
        return plain
    # 12.5 and Percent(12.5) are equal, so the type is part of the key.
    distinct: dict[tuple[type, object], int] = {}
    codes = np.array([distinct.setdefault((type(c), c), len(distinct)) for c in cells], dtype=int)
    readings = [reading(cell) for _, cell in distinct]

    def refuse(faulty: Iterable[bool], fault: str) -> None:
        if len(positions := np.flatnonzero(np.fromiter(faulty, bool)[codes])):
            raise NumberError(positions, fault)

    refuse(
        (not (r.values or is_missing(c)) for r, (_, c) in zip(readings, distinct, strict=True)),
        "not a number. Write the number alone, or leave the cell empty.",
    )
    mark = _deciding_mark(readings, marks)
    refuse(
        (one.ambiguous and mark is None for one in readings),
        "the mark may be a decimal mark or a thousands separator. Write 1234 for the large "
        "number, or add a zero to the small one: 1.2340.",
    )
    values = np.array(
        [one.values.get(mark or ".", next(iter(one.values.values()), np.nan)) for one in readings]
    )
    percent = np.array([one.percent for one in readings], dtype=bool)
    plain_cells = ~percent & (np.abs(values) > 0)
    if percent.any() and plain_cells.any():
        # Beside 12.5%, 40 can only be 40%, but 0.4 may be 40% or 0.4%.
        alike = np.abs(values[plain_cells]).max() > 1 and np.abs(values[percent]).max() <= 100
        refuse(
            (percent if percent.sum() <= plain_cells.sum() else plain_cells) & ~alike,
            "the column mixes percentages with numbers that may be fractions. Write all of its "
            "cells with a percent sign, or none.",
        )
        percent |= plain_cells
    if fraction:
        values[percent] = [float(f"{value / 100:.15g}") for value in values[percent]]
    return values[codes]


def _deciding_mark(readings: list[Reading], marks: frozenset[str]) -> str | None:
    """The decimal mark by which to read cells such as 1,234, if the evidence leaves no doubt."""
    shown = decimal_marks(readings) or marks
    if len(shown) != 1:
        return None
    (mark,) = "." if shown == ASSUMED_POINT else shown
    grouped = any(
        one.ambiguous and abs(one.values[mark]) == max(map(abs, one.values.values()))
        for one in readings
    )
    sure = [abs(v) for one in readings if not one.ambiguous for v in one.values.values()]
    # Among 1.5 and 0.98, 1,234 is more likely a typing error than a thousand.
    doubtful = shown == ASSUMED_POINT or 0 < max(sure, default=0) < 100
    return None if grouped and doubtful else mark


def _plain_numbers(cells: np.ndarray, marks: frozenset[str]) -> Floats | None:
    """The fast path for a column of plain numbers. Python's `float` loses no precision."""
    if cells.dtype == float:
        return None if np.isinf(cells).any() else cells.copy()
    present = ~pd.Series(cells, dtype=object).isin(_USUALLY_MISSING).to_numpy()
    filled = cells[present].tolist()
    kinds = set(map(type, filled))
    if kinds == {str}:
        joined = "\0".join(filled)
        if "_" in joined or ("." in joined and marks not in ({"."}, ASSUMED_POINT)):
            return None
        if marks == {","}:
            filled = joined.replace(",", ".").split("\0")
    elif not kinds <= {float, int}:
        return None
    values = np.full(len(cells), np.nan)
    try:
        values[present] = list(map(float, filled))
    except (ValueError, OverflowError):
        return None
    return None if np.isinf(values).any() else values
