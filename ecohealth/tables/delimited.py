"""Splits a CSV, TSV or TXT file into rows."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ecohealth.errors import InputError
from ecohealth.limits import TABLE_BYTES, TABLE_CELLS
from ecohealth.tables.sheet import HEAD_ROWS, Row, Sheet, most_names_found

# A tie goes to the earlier: commas also stand inside numbers and names.
DELIMITERS = "\t;|,，"
_HEAD_CHARACTERS = 2**20


def read_delimited(text: str, path: Path, expect: Sequence[str]) -> Sheet:
    csv.field_size_limit(TABLE_BYTES.most)  # A column of WKT passes the default.
    delimiter = _delimiter(text[:_HEAD_CHARACTERS], expect)
    TABLE_CELLS.enforce(text.count(delimiter) + text.count("\n"), path)
    # StringIO would hold four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    del text
    rows: list[Row] = []
    try:
        # Tuples of strings are soon let go by the garbage collector, where lists are rescanned.
        rows.extend(
            map(tuple, csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
        )
    except csv.Error as error:
        raise InputError(
            f'{path}: row {len(rows) + 1} has a quotation mark (") that does not close at the end '
            "of its cell. Remove it, or save the table again from a spreadsheet."
        ) from error
    return Sheet(str(path), rows, delimiter)


def _delimiter(head: str, expect: Sequence[str]) -> str:
    """The one that lays bare the expected names, and cuts the most rows to one width."""

    def merit(delimiter: str) -> tuple[int, int]:
        rows: list[Row] = []
        lines = io.StringIO(head, newline="")
        with suppress(csv.Error):
            rows += islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), HEAD_ROWS)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return most_names_found(rows, expect), max(widths.values(), default=0)

    best = max(DELIMITERS, key=merit)
    names, even_rows = merit(best)
    # Spaces part the columns only where nothing else does, for they also stand inside names.
    spaced_names, spaced_rows = merit(" ")
    if spaced_names > names and spaced_rows > even_rows:
        return " "
    return " " if not (names or even_rows) and spaced_rows >= head.count("\n") > 1 else best
