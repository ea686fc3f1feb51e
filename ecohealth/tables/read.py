"""The one reader for CSV files, workbooks and frames."""

from collections.abc import Sequence
from os import PathLike

import numpy as np
import pandas as pd

from ecohealth.errors import InputError
from ecohealth.limits import TABLE_BYTES
from ecohealth.tables.cells import as_text
from ecohealth.tables.decoding import decode
from ecohealth.tables.delimited import read_delimited
from ecohealth.tables.layout import decimal_marks_in, table_in
from ecohealth.tables.paths import as_path, local_path, reading_of
from ecohealth.tables.table import Table
from ecohealth.tables.workbook import XLS, XLSX, read_workbook
from ecohealth.tables.years_across import PLACEHOLDER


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
    A file's kind is told by its content, since exports often have the wrong extension.
    """
    if isinstance(source, pd.DataFrame):
        return frame_table(source, "the table")
    # "GDP {year}" stands under the heading "GDP".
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
        if (
            start.lstrip(b"\xef\xbb\xbf \r\n")
            .lower()
            .startswith((b"<htm", b"<?xml", b"<!", b"<tab"))
        ):
            raise InputError(
                f"{path}: it holds a web page or XML. If a spreadsheet opens it, save it from "
                "there as xlsx or CSV."
            )
        if sheet is not None:
            raise InputError(f'{path}: it is plain text, with no sheet "{sheet}". Remove `sheet`.')
        text = decode(path.read_bytes(), path, encoding, encoding_option)
        return table_in(read_delimited(text, path, expect), expect)


def frame_table(frame: pd.DataFrame, source: str) -> Table:
    """The frame's columns but for geometry, after any named index. Rows count from 1."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [(name, frame.index.get_level_values(name).to_series()) for name in levels]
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
