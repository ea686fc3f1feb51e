"""The rows of a file or worksheet, before the table among them has been found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ecohealth.tables.cells import bare, folded

Row = Sequence[Any]
Block = tuple[range, range]
"""The rows and the columns of a merged cell."""

HEAD_ROWS = 100
"""How far down the header may stand."""


@dataclass(frozen=True)
class Sheet:
    source: str
    rows: list[Row]
    """Blank rows too, so that a row's place is its number in a spreadsheet."""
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
