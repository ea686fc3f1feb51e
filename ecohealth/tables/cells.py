"""The raw cells of a file, and what a cell means as text, id, column name or year."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any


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
