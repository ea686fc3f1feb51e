"""Finds the table in a sheet: skips titles, footnotes, totals and blank rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np

from ecohealth.errors import InputError, listing
from ecohealth.limits import TABLE_CELLS
from ecohealth.tables.cells import HEAD_ROWS, RawTable, Row, as_text, bare, names_found
from ecohealth.tables.header import read_header
from ecohealth.tables.number_parser import ASSUMED_POINT, decimal_marks, is_number, reading
from ecohealth.tables.table import Table
from ecohealth.vocabulary.text import Text, some

_AVERAGES = frozenset({"mean", "average", "平均", "平均值", "均值"})
SUMMARIES = (
    _AVERAGES
    | {"total", "totals", "grandtotal", "subtotal", "sum", "合计", "总计", "小计", "总和"}
    | {"全国", "全省", "全市", "全区", "全县"}
)
_NOTE = re.compile(
    r"#\s|//|```|[*†※]|(notes?|(data )?sources?|注释?|备注|说明|(资料|数据)?来源)\s*\d*\s*[:：]",
    re.IGNORECASE,
)
_EVIDENCE_CELLS = 5000

LEFT_OUT = Text(
    "{source}: read as notes or totals, and left out: {rows}.",
    "{source}：以下各行被视为注释或合计，未读入：{rows}。",
)
TIERS = Text(
    "{source}: these rows were read together as the header: {rows}.",
    "{source}：以下各行合并读作表头：{rows}。",
)
SHORT = Text(
    "{source}: these rows have fewer cells than the header, and were read as ending in empty "
    "cells: {rows}.",
    "{source}：以下各行的单元格少于表头，其末尾按空单元格读入：{rows}。",
)


def table_in(sheet: RawTable, expect: Sequence[str]) -> Table:
    rows = sheet.rows
    used = [at for at, row in enumerate(rows) if any(map(as_text, row))]
    if not used:
        raise InputError(f"{sheet.source}: it is empty.")
    top = _header(rows, used[:HEAD_ROWS], expect)
    found = read_header(sheet, top, [at for at in used if at > top], expect)
    header, tiers = found.names, [rows[at] for at in found.tiers]
    # Tables pasted one below another, or laid out for printing, repeat the header.
    below = [at for at in used if at > found.tiers[-1] and rows[at] not in tiers]
    skipped = _notes_and_totals(rows, header, below)
    body = [at for at in below if at not in skipped]
    if not body:
        raise InputError(f"{sheet.source}: there are no rows below the header, row {top + 1}.")

    notices = _check_widths(sheet, header, body)
    if found.tiers[-1] > top:
        notices.append(TIERS.format(source=sheet.source, rows=some(at + 1 for at in found.tiers)))
    if skipped:
        quoted = some(f'{at + 1} ("{_label(rows[at])[:30]}")' for at in sorted(skipped))
        notices.append(LEFT_OUT.format(source=sheet.source, rows=quoted))
    grid = _rectangle([rows[at] for at in body], len(header), sheet.source)
    kept = [at for at, name in enumerate(header) if name or any(map(as_text, grid[:, at]))]
    return Table(
        sheet.source,
        [header[at] or f"column {at + 1}" for at in kept],
        [grid[:, at] for at in kept],
        np.array(body) + 1,
        decimal_marks_in(list(grid.T), delimiter=sheet.delimiter),
        tuple(notices),
    )


def is_summary(label: str) -> bool:
    return not label[-1:].isdigit() and bare(label) in SUMMARIES


def _filled(row: Row) -> list[int]:
    return [at for at, cell in enumerate(row) if as_text(cell)]


def _label(row: Row) -> str:
    return next(filter(None, map(as_text, row)))


def _header(rows: list[Row], head: list[int], expect: Sequence[str]) -> int:
    """The row that names the most expected columns, or else the first of the table's width."""
    found = {at: names_found(rows[at], expect) for at in head}
    if most := max(found.values()):
        # A line such as "Year: 2020" above the table also names a column.
        head = [at for at in head if found[at] == most]
    else:
        head = [at for at in head if not _NOTE.match(_label(rows[at]))] or head
    widths = {at: len(_filled(rows[at])) for at in head}
    counts = Counter(width for width in widths.values() if width > 1)
    usual = max(counts, key=lambda width: (counts[width], width), default=1)
    wide = [at for at in head if widths[at] >= min(usual, 2) and 2 * widths[at] >= usual]
    top = wide[0]
    for at in wide[1:]:
        if widths[top] >= usual or widths[at] <= widths[top] or any(map(is_number, rows[at])):
            # A title with a comma in it, or a pair such as "Edition, 2", is even narrower.
            if widths[top] < usual - 1 and widths[at] == widths[top] and not most:
                continue
            break
        top = at
    return top


def _notes_and_totals(rows: list[Row], header: Row, below: list[int]) -> set[int]:
    """The rows under the header that hold no data."""
    named = _filled(header)
    if len(named) < 2 or not below:
        return set()
    first = named[0]
    skipped = set()
    for at in below:
        row = rows[at]
        label = as_text(row[first]) if first < len(row) else ""
        label = label or _label(row)
        if is_summary(label) or (_NOTE.match(label) and _is_note(row, header)):
            skipped.add(at)
    # Where several rows begin with "average", it is the name of a group.
    averages = {at for at in skipped if bare(_label(rows[at])) in _AVERAGES}
    if len(averages) > 1:
        skipped -= averages
    return skipped | _footnotes(rows, [at for at in below if at not in skipped], skipped)


def _is_note(row: Row, header: Row) -> bool:
    # A name may carry a footnote's star, and then its row has numbers.
    return len(row) < len(header) or _label(row)[0].isalpha() or not any(map(is_number, row))


def _footnotes(rows: list[Row], body: list[int], notes: set[int]) -> set[int]:
    """Rows at the bottom with one cell of text. A row that holds only its id is not one."""
    start = len(body)
    while start > 1 and len(_filled(rows[body[start - 1]])) == 1:
        start -= 1
    longest = max(len(_label(rows[at])) for at in islice(reversed(body[:start]), 1000))
    for place in range(start, len(body)):
        at = body[place]
        label = _label(rows[at])
        apart = at - body[place - 1] > 1
        prose = len(label) > 2 * longest or (len(label) > longest and len(label.split()) > 3)
        if not is_number(label) and (at - 1 in notes or prose or (apart and len(label) > longest)):
            return set(body[place:])
    return set()


def _check_widths(sheet: RawTable, header: Row, body: list[int]) -> list[Text]:
    """A cell too many or too few may have moved all that follow it into the wrong column."""
    named = _filled(header)[-1] + 1
    uneven = [at for at in body if len(sheet.rows[at]) != len(header)]
    if long := [at + 1 for at in uneven if _filled(sheet.rows[at])[-1] >= named]:
        raise InputError(
            f"{sheet.source}: row {listing(long)} has more cells than the header's {named}. "
            f'Put quotation marks around any cell that holds "{sheet.delimiter}", or add the '
            "missing name to the header."
        )
    short = [at + 1 for at in uneven if len(sheet.rows[at]) < named]
    if short and sheet.delimiter == " ":
        raise InputError(
            f"{sheet.source}: row {listing(short)} has fewer cells than the header's {named}. "
            "Cells are separated by spaces, so write NA in empty cells, or save the table as CSV."
        )
    return [SHORT.format(source=sheet.source, rows=some(short))] if short else []


def _rectangle(rows: list[Row], width: int, source: str) -> np.ndarray:
    TABLE_CELLS.enforce(len(rows) * width, source)
    blank = [""] * width
    even = [row if len(row) == width else [*row, *blank][:width] for row in rows]
    return np.array(even, dtype=object)


def decimal_marks_in(columns: list[np.ndarray], *, delimiter: str = "") -> frozenset[str]:
    """The decimal marks in a sample of the cells. Without any, the point is assumed.

    Nothing is assumed between semicolons, because such files often use a decimal comma.
    """
    each = 1 + _EVIDENCE_CELLS // max(len(columns), 1)
    sample = (cell for cells in columns for cell in cells[:: 1 + len(cells) // each])
    if shown := decimal_marks(reading(cell) for cell in sample if isinstance(cell, str)):
        return shown
    return frozenset() if delimiter == ";" else ASSUMED_POINT
