"""Reads a table from a CSV file, a workbook or a DataFrame.

`csv.Sniffer` is not used, because it fails on titles, footnotes and decimal commas. See
`test_delimiters_that_the_standard_library_misses` in tests/tables/test_text_files.py.
"""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from ecohealth.decoding import decode
from ecohealth.errors import InputError
from ecohealth.limits import TABLE_BYTES, TABLE_CELLS
from ecohealth.tables.cells import HEAD_ROWS, RawTable, Row, as_text, most_names_found
from ecohealth.tables.join import PLACEHOLDER
from ecohealth.tables.layout import decimal_marks_in, table_in
from ecohealth.tables.paths import as_path, local_path, reading_of
from ecohealth.tables.table import Table
from ecohealth.tables.workbook import XLS, XLSX, read_workbook

# If two fit equally well, the earlier is chosen, because numbers and names can hold commas.
DELIMITERS = "\t;|,，"
_HEAD_CHARACTERS = 2**20
_MARKUP = (b"<htm", b"<?xml", b"<!", b"<tab")


def read_table(
    source: PathLike[str] | str | pd.DataFrame,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    expect: Sequence[str] = (),
    encoding_option: str = "`encoding`",
) -> Table:
    """`expect` names columns that help to find the sheet and the header row; none is required.

    `encoding_option` is how messages name the option with which the user gives `encoding`.
    The content decides the file's type, because exported files often have a wrong extension.
    """
    if isinstance(source, pd.DataFrame):
        return frame_table(source, "the table")
    # The columns of "GDP {year}" have the heading "GDP".
    expect = [str(name).replace(PLACEHOLDER, "").strip(" _") or name for name in expect]
    path = local_path(as_path(source, "the path of a table, or a DataFrame"))
    with reading_of(path):
        TABLE_BYTES.enforce(path.stat().st_size, path)
        with path.open("rb") as file:
            start = file.read(512)
        if start.startswith((XLSX, XLS)):
            if encoding is not None:
                raise InputError(
                    f"{path}: it is a workbook, which needs no encoding. Remove {encoding_option}."
                )
            return table_in(read_workbook(path, sheet, expect), expect)
        if start.lstrip(b"\xef\xbb\xbf \r\n").lower().startswith(_MARKUP):
            raise InputError(
                f"{path}: it holds a web page or XML. If a spreadsheet opens it, save it from "
                "there as xlsx or CSV."
            )
        if sheet is not None:
            raise InputError(f'{path}: it is plain text, with no sheet "{sheet}". Remove `sheet`.')
        raw = _split(decode(path.read_bytes(), path, encoding, encoding_option), path, expect)
        return table_in(raw, expect)


def frame_table(frame: pd.DataFrame, source: str) -> Table:
    """The frame's named index and its columns, without the geometry. Rows count from 1."""
    columns = [
        (name, frame.index.get_level_values(level).to_series())
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame.columns
    ]
    columns += [(name, values) for name, values in frame.items() if values.dtype.name != "geometry"]
    cells = [_cells(values) for _, values in columns]
    names = [as_text(name) for name, _ in columns]
    return Table(source, names, cells, np.arange(len(frame)) + 1, decimal_marks_in(cells))


def _cells(values: pd.Series) -> np.ndarray:
    if pd.api.types.is_float_dtype(values):
        return values.to_numpy(dtype=float, na_value=np.nan, copy=True)
    cells = values.astype(object).to_numpy(copy=True)
    cells[values.isna().to_numpy()] = ""
    if not set(map(type, cells)) <= {str, int, float}:
        # Dates, booleans and a layer's lists are read as the text that a CSV file would hold.
        cells[:] = [cell if type(cell) in (int, float) else as_text(cell) for cell in cells]
    return cells


def _split(text: str, path: Path, expect: Sequence[str]) -> RawTable:
    csv.field_size_limit(TABLE_BYTES.most)  # A column of WKT passes the default.
    delimiter = _delimiter(text[:_HEAD_CHARACTERS], expect)
    TABLE_CELLS.enforce(text.count(delimiter) + text.count("\n"), path)
    # StringIO would hold four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    del text
    rows: list[Row] = []
    try:
        # Tuples are faster than lists here, because the garbage collector skips them.
        rows.extend(
            map(tuple, csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
        )
    except csv.Error as error:
        raise InputError(
            f'{path}: row {len(rows) + 1} has a quotation mark (") that does not close at the end '
            "of its cell. Remove it, or save the table again from a spreadsheet."
        ) from error
    return RawTable(str(path), rows, delimiter)


def _delimiter(head: str, expect: Sequence[str]) -> str:
    """The delimiter that gives the most expected names, and then the most rows of one width."""

    def score(delimiter: str) -> tuple[int, int]:
        rows: list[Row] = []
        lines = io.StringIO(head, newline="")
        with suppress(csv.Error):
            rows += islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), HEAD_ROWS)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return most_names_found(rows, expect), max(widths.values(), default=0)

    best = max(DELIMITERS, key=score)
    names, even_rows = score(best)
    # Names can hold spaces, so a space is the delimiter only if no other works.
    spaced_names, spaced_rows = score(" ")
    if spaced_names > names and spaced_rows > even_rows:
        return " "
    return " " if not (names or even_rows) and spaced_rows >= head.count("\n") > 1 else best
