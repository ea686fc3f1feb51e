"""The raw cells of a file, and what a cell means as text, id, column name, year or number."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools, Floats


class Percent(float):
    """A workbook's number under a percent format, as the sheet shows it: 12.5 for 12.5%."""


_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad\x1a"))
# The ways of telling a spreadsheet that a cell is text: '=1+1, '053 and ="053".
_GUARDED = re.compile(r"""'('*[=+\-@\t\r].*|\d+)|="([^"]*)\"""", re.DOTALL)
# 1.000 is not changed, because it may mean one thousand.
_WHOLE = re.compile(r"(?!\d{1,3}[.,]000$)(-?\d+)[.,]0+")
_FOOTNOTE = re.compile(r"(\s*([*＊#†‡※①-⑳⁰¹²³⁴-⁹]|[(\[（]注?\d[)\]）]))+$")
_YEAR = re.compile(
    r"(?P<alone>[12][, .]?\d{3})(?:[.,]0+| ?年度?)?"
    r"|(?P<first>\d{4}) ?[-/.年] ?\d{1,2} ?(?:月|[-/.月] ?\d{1,2} ?日?(?:[ T][\d:.+Z-]+)?)?"
    r"|\d{1,2}[-/. ](?:\d{1,2}|[A-Za-z]{3,9})[-/. ](?P<last>\d{4})(?: [\d:]+)?"
)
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


def as_text(cell: object) -> str:
    """A cell as text, without the spaces around it.

    >>> as_text(" Dali "), as_text(2020.0), as_text("'=1+1"), as_text("'t Zand")
    ('Dali', '2020', '=1+1', "'t Zand")
    """
    if isinstance(cell, str):
        text = cell.strip() if cell.isprintable() else cell.translate(_INVISIBLE).strip()
        if text.startswith(("'", "=")) and (guarded := _GUARDED.fullmatch(text)):
            return guarded[1] or guarded[2]
        return text
    if isinstance(cell, float):
        digits = "" if cell != cell else repr(float(cell)).removesuffix(".0")
        return digits + "%" if isinstance(cell, Percent) else digits
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return str(cell)


def as_id(cell: object) -> str:
    """A cell as an id. A whole number loses its decimals, but keeps its leading zeros.

    >>> as_id("530101.0"), as_id("053"), as_id("Ｑ１"), as_id("1.10")
    ('530101', '053', 'Q1', '1.10')
    """
    if isinstance(cell, str) and cell.isascii() and cell.isalnum():
        return cell  # Most ids need no cleaning, and a table may have a great many.
    text = as_text(cell)
    if not text.isascii() and (narrow := unicodedata.normalize("NFKC", text)).isascii():
        text = narrow
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def loose_id(id: str) -> str:
    """An id without leading zeros, separators and case, which are often changed by accident.

    >>> loose_id("053"), loose_id("530,101"), loose_id("Q 1"), loose_id("Q-1")
    ('53', '530101', 'q1', 'q-1')
    """
    text = "".join(unicodedata.normalize("NFKC", id).casefold().split())
    if re.fullmatch(r"\d+|\d{1,3}(,\d{3})+", text):
        return text.replace(",", "").lstrip("0") or "0"
    return text


def folded(name: object) -> str:
    """A column's name without its case, spacing or full-width forms.

    >>> folded(" Bulk density"), folded("ＮＤＶＩ"), folded("年 份")
    ('bulkdensity', 'ndvi', '年份')
    """
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", as_id(name)).casefold())


def bare(name: object) -> str:
    """A folded name without the unit in brackets or the footnote mark that follows it.

    >>> bare("Cover (%)"), bare("盖度（%）"), bare("Depth [cm]*")
    ('cover', '盖度', 'depth')
    """
    return re.sub(r"(?<=.)(\([^()]*\)|\[[^\[\]]*\]|/?%)?[*:]*$", "", folded(name), count=1)


def unmarked(heading: str) -> str:
    """A heading without the marks of footnotes after it.

    >>> unmarked("2020*"), unmarked("2020年①"), unmarked("2020 [1]"), unmarked("GDP (2020)")
    ('2020', '2020年', '2020', 'GDP (2020)')
    """
    return _FOOTNOTE.sub("", heading)


def as_year(cell: object) -> int | None:
    """The year in a cell, or None if it does not hold exactly one year.

    >>> [as_year(cell) for cell in (2020.0, "2020年", "1/7/2020", "2010-2020", "2019/20")]
    [2020, 2020, 2020, None, None]
    """
    if isinstance(cell, date):
        # A year such as 2020 in a cell with a date format becomes a day in 1905.
        return cell.year if cell.year > 1905 else None
    text = unicodedata.normalize("NFKC", as_text(cell))
    found = _YEAR.fullmatch(text)
    if not found or re.fullmatch(r"\d{4}[-/.](1[3-9]|[2-9]\d)", text):
        return None
    return int(re.sub(r"\D", "", found["alone"] or found["first"] or found["last"]))


Row = Sequence[Any]
Block = tuple[range, range]
"""The rows and the columns of a merged cell."""

HEAD_ROWS = 100
"""The header must be within this many rows of the top."""


@dataclass(frozen=True)
class RawTable:
    """All the rows of a text file or worksheet, including titles and footnotes."""

    source: str
    rows: list[Row]
    """Blank rows are kept, so that row numbers match those in a spreadsheet."""
    delimiter: str = ""
    """Empty for a worksheet."""
    merged: Sequence[Block] = ()


def names_found(row: Row, expect: Sequence[str]) -> int:
    """How many of the expected columns the row names."""
    if not expect:
        return 0
    return len({*map(folded, row), *map(bare, row)} & set(map(folded, expect)))


def most_names_found(rows: list[Row], expect: Sequence[str]) -> int:
    return max((names_found(row, expect) for row in rows[:HEAD_ROWS]), default=0)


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


def parse_numbers(
    cells: np.ndarray,
    marks: frozenset[str],
    refuse: Callable[[Bools, str], None],
    *,
    fraction: bool = False,
) -> Floats:
    """Read numbers in the usual written forms, and call `refuse` with the cells that are wrong.

    `marks` are the table's decimal marks, used if the column itself shows none.
    """
    if (plain := _plain_numbers(cells, marks)) is not None:
        return plain
    # 12.5 and Percent(12.5) are equal, so the type is part of the key.
    distinct: dict[tuple[type, object], int] = {}
    codes = np.array([distinct.setdefault((type(c), c), len(distinct)) for c in cells], dtype=int)
    readings = [reading(cell) for _, cell in distinct]

    pairs = zip(readings, distinct, strict=True)
    is_text = np.array([not (one.values or is_missing(cell)) for one, (_, cell) in pairs])
    refuse(is_text[codes], "not a number. Write the number alone, or leave the cell empty.")
    if (mark := _deciding_mark(readings, marks)) is None:
        refuse(
            np.array([one.ambiguous for one in readings])[codes],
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
            (percent if percent.sum() <= plain_cells.sum() else plain_cells)[codes] & ~alike,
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
