"""Writes CSV files that Excel opens correctly, with the same bytes on every platform.

`DataFrame.to_csv` takes three times as long, and `csv.writer` twice as long. See
`python -m benchmarks --only writers`.
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic_core import to_json

_FORMULA = re.compile(r"(?!-[0-9]+\Z)'*[=+\-@\t\r]")
# Excel splits at a semicolon or a tab in some countries, and a formula could start after one.
_NEEDS_QUOTES = re.compile('[",;\t\r\n]')
_LINE_END = "\r\n"
_ROWS_AT_ONCE = 20_000


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write every column but the geometry, as UTF-8 with a BOM and at full precision."""
    frame = frame.loc[:, [dtype.name != "geometry" for dtype in frame.dtypes]]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        file.write(",".join(map(_field, frame.columns)) + _LINE_END)
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            rows = frame.iloc[start : start + _ROWS_AT_ONCE]
            columns = [_fields(column) for _, column in rows.items()]
            file.write(_LINE_END.join(map(",".join, zip(*columns, strict=True))) + _LINE_END)


def _fields(column: pd.Series) -> list[str]:
    if pd.api.types.is_float_dtype(column):
        # The shortest digits that read back as the same number, ten times faster than repr.
        numbers = to_json(column.to_numpy(float, na_value=np.nan).tolist())
        return numbers[1:-1].decode().replace("NaN", "").split(",")
    codes, distinct = pd.factorize(column)
    # A missing value has the code -1, and so takes the last entry.
    return np.array([*map(_field, distinct.tolist()), ""], dtype=object)[codes].tolist()


def _field(value: object) -> str:
    """A cell as CSV. Text that a spreadsheet would take for a formula gets an apostrophe first.

    >>> _field("=1+1"), _field("'=1"), _field("'a"), _field("-1")
    ("'=1+1", "''=1", "'a", '-1')
    """
    text = f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else str(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
