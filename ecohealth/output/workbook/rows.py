"""Fills the sheets of a finished workbook with their rows.

XlsxWriter makes everything else. Its `write_row` takes six times as long for the rows, even with
`constant_memory`, because it handles each cell separately. Here the cells are formatted column by
column. See `python -m benchmarks --only writers`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
from xlsxwriter.format import Format
from xlsxwriter.utility import xl_col_to_name, xl_range

_ROWS_AT_ONCE = 10_000
_CELL_CHARACTERS = 32_767
_ZIP64_FROM_CELLS = 5_000_000  # Only sheets that could pass 2 GB get it: some readers lack it.
# What XML cannot hold is written _xHHHH_, and so is the underscore of text that looks like that.
_ENCODED = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9a-fA-F]{4})")


@dataclass(frozen=True)
class Cells:
    """One column. A format has its number only if XlsxWriter has used it in the workbook."""

    values: pd.Series
    """Floats, or text."""
    style: Format
    style_by_value: Mapping[int, Format] | None = None


def fill_sheets(empty: IO[bytes], sheets: Mapping[int, Sequence[Cells]], path: Path) -> None:
    """Copy a workbook to `path`, and add the columns below the header row of each sheet given."""
    parts = {f"xl/worksheets/sheet{number + 1}.xml": columns for number, columns in sheets.items()}
    with ZipFile(empty) as source, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as target:
        for name in source.namelist():
            if not (columns := parts.get(name)):
                target.writestr(name, source.read(name))
                continue
            rows = len(columns[0].values)
            head, end, tail = source.read(name).decode().partition("</sheetData>")
            extent = xl_range(0, 0, rows, len(columns) - 1)
            head = re.sub('<dimension ref="[^"]*"', f'<dimension ref="{extent}"', head)
            is_large = rows * len(columns) > _ZIP64_FROM_CELLS
            with target.open(name, "w", force_zip64=is_large) as part:
                part.write(head.encode())
                part.writelines(_rows(columns))
                part.write((end + tail).encode())


def _rows(columns: Sequence[Cells]) -> Iterator[bytes]:
    cells = (f'<c r="{xl_col_to_name(at)}{{0}}"{{{at + 1}}}' for at in range(len(columns)))
    row = f'<row r="{{0}}">{"".join(cells)}</row>'
    count = len(columns[0].values)
    for start in range(0, count, _ROWS_AT_ONCE):
        endings = [_endings(one, one.values.iloc[start : start + _ROWS_AT_ONCE]) for one in columns]
        yield "".join(map(row.format, range(start + 2, count + 2), *endings)).encode()


def _endings(column: Cells, values: pd.Series) -> list[str]:
    """What follows the address in each cell's XML."""
    codes, distinct = pd.factorize(values)
    style = column.style.xf_index
    if not pd.api.types.is_float_dtype(values):
        endings = [f' s="{style}" t="inlineStr"><is>{_text(text)}</is></c>' for text in distinct]
    elif styles := column.style_by_value:
        endings = [f' s="{styles[int(n)].xf_index}"><v>{n:g}</v></c>' for n in distinct]
    else:
        endings = [f' s="{style}"><v>{number:.16g}</v></c>' for number in distinct.tolist()]
    # A missing value has the code -1, and so takes the last entry.
    return np.array([*endings, "/>"], dtype=object)[codes].tolist()


def _text(text: str) -> str:
    encoded = _ENCODED.sub(lambda found: f"_x{ord(found[0]):04X}_", text[:_CELL_CHARACTERS])
    return f'<t xml:space="preserve">{escape(encoded)}</t>'
