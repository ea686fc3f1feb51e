"""Finds the table in a sheet: its header, and its rows without titles, footnotes and totals.

A header can have several rows, or tiers, as in statistical yearbooks. The steps are: find the
tiers below and above the main row, spread each heading over its columns, and give each column its
shortest unique name. `tests/tables/test_yearbooks.py` shows the layouts.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np

from ecohealth.errors import InputError, listing
from ecohealth.limits import TABLE_CELLS
from ecohealth.tables.cells import (
    ASSUMED_POINT,
    HEAD_ROWS,
    RawTable,
    Row,
    as_text,
    as_year,
    bare,
    decimal_marks,
    folded,
    is_missing,
    is_number,
    names_found,
    reading,
    unmarked,
)
from ecohealth.tables.table import YEAR_NAMES, Table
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
MOST_TIERS = 8
_SAMPLED_ROWS = 20
_ENGLISH = re.compile(r"[A-Za-z][^\d(（]{2,}([(（].*)?")
_CORNERS = ("", "-", "unit", "units", "单位", *YEAR_NAMES)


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
    tiers = _tiers(sheet, top, [at for at in used if at > top], expect)
    header = _names(_headings(sheet, tiers), tiers.index(top), expect)
    # Tables pasted one below another, or laid out for printing, repeat the header.
    repeats = [rows[at] for at in tiers]
    below = [at for at in used if at > tiers[-1] and rows[at] not in repeats]
    skipped = _notes_and_totals(rows, header, below)
    body = [at for at in below if at not in skipped]
    if not body:
        raise InputError(f"{sheet.source}: there are no rows below the header, row {top + 1}.")

    notices = _check_widths(sheet, header, body)
    if tiers[-1] > top:
        notices.append(TIERS.format(source=sheet.source, rows=some(at + 1 for at in tiers)))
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


def _tiers(sheet: RawTable, main: int, below: Sequence[int], expect: Sequence[str]) -> list[int]:
    """`main` is the row that was found as the header, and `below` are the filled rows under it."""
    rows = sheet.rows
    tiers = _tiers_from(main, rows, below, expect)
    if not names_found(rows[main], expect[:1]):
        # The row that was found may be a lower tier, such as the English names.
        for top in range(max(main - MOST_TIERS, 0), main):
            if names_found(rows[top], expect[:1]):
                longer = _tiers_from(top, rows, [*range(top + 1, main + 1), *below], expect)
                tiers = longer if main in longer else tiers
    while tiers[0] and len(tiers) < MOST_TIERS and _is_upper_tier(sheet, tiers):
        tiers.insert(0, tiers[0] - 1)
    return tiers


def _tiers_from(
    top: int, rows: list[Row], below: Sequence[int], expect: Sequence[str]
) -> list[int]:
    tiers = [top]
    for place, at in enumerate(below[: min(MOST_TIERS, len(below) - 1)]):
        body = [rows[one] for one in below[place + 1 : place + 1 + _SAMPLED_ROWS]]
        if not _is_lower_tier(rows[at], [rows[one] for one in tiers], body, expect):
            break
        tiers.append(at)
    return tiers


def _words(row: Row, width: int = 0) -> list[str]:
    return [" ".join(as_text(cell).split()) for cell in row] + [""] * (width - len(row))


def _year(text: str) -> int | None:
    year = as_year(unmarked(text))
    return year if year and 1900 <= year <= 2100 else None


def _is_lower_tier(row: Row, tiers: list[Row], body: list[Row], expect: Sequence[str]) -> bool:
    """A row of units, translations, years or subheadings, between the names and the numbers."""
    width = max(map(len, [row, *tiers]))
    above, cells = [_words(tier, width) for tier in tiers], _words(row, width)
    names = above[0]
    # The column of ids is the first that is expected, or else the first of all.
    named = [at for at, name in enumerate(names) if name]
    key = next((at for at in named if names_found([names[at]], expect[:1])), named[0])
    # A cell that is merged down repeats the name above it.
    own = {
        at: cell
        for at, cell in enumerate(cells)
        if at != key and cell != names[at] and not is_missing(cell)
    }
    if len(named) < 2 or _holds_values(cells, above):
        return False
    # Years in a column named "year" are data, unless that name is a heading over several years.
    if any(_year(cell) and bare(names[at]) in YEAR_NAMES for at, cell in own.items()):
        return len(own) > 1 and all(map(_year, own.values())) and not all(names[at] for at in own)
    # Further tiers may come before a column's first number.
    lower = {at: [r[at] for r in body if at < len(r) and not is_missing(r[at])] for at in own}
    over_numbers = [at for at in own if any(map(is_number, lower[at]))]
    if cells[key] == names[key] or bare(cells[key]) in _CORNERS:
        # A row without an id is not data, so it may also name columns of text.
        if over_numbers and names_found([names[key]], expect[:1]):
            return True
        return all(at in over_numbers or not lower[at] for at in own)
    # With an id of its own, it could be a row of data with words in place of numbers.
    whole = all(cell for name, cell in zip(names, cells, strict=True) if name)
    distinct = len({own[at] for at in over_numbers}) > (len(own) > 1)
    translated = all(
        not names[at].isascii() and _ENGLISH.fullmatch(cells[at]) for at in (key, *over_numbers)
    )
    divided = not all(names[at] for at in over_numbers)
    if any(map(is_number, own.values())):
        # Years are needed only where the tiers above give two columns the same name.
        divided &= any(all(one[at] in ("", one[at - 1]) for one in above) for at in over_numbers)
    return whole and distinct and (translated or divided)


def _holds_values(cells: list[str], above: list[list[str]]) -> bool:
    """Whether a row has numbers other than years. Only one tier can bring in new years."""
    years = {_year(cell) for cell in cells if is_number(cell)}
    years_above = {_year(word) for tier in above for word in tier} - {None}
    return None in years or bool(years_above and years - years_above)


def _is_upper_tier(sheet: RawTable, tiers: list[int]) -> bool:
    """The row above may be a title, so it is used only if the header is incomplete."""
    above = _words(sheet.rows[tiers[0] - 1])
    if not any(above[1:]):
        return False
    headings = _headings(sheet, tiers)
    if above[0] and not any(above[2:]) and headings[0][0] not in ("", above[0]):
        return False  # A line such as "Year, 2020".
    named = [heading for heading in headings if any(heading)]
    lacking = any(word and not any(heading) for word, heading in zip(above, headings, strict=False))
    lacking &= sum(map(bool, above)) > 1
    only_years = any(all(_year(word) for word in heading if word) for heading in named)
    # The id's name is merged down, or is in both rows.
    repeated = any(word and word == h[0] for word, h in zip(above, headings, strict=False))
    return lacking or only_years or repeated or len(set(named)) < len(named)


def _headings(sheet: RawTable, tiers: list[int]) -> list[tuple[str, ...]]:
    """Each column's word in each tier. A heading belongs to all the columns that it spans."""
    width = max(len(sheet.rows[at]) for at in tiers)
    words = [_words(sheet.rows[at], width) for at in tiers]
    for tier, (at, row) in enumerate(zip(tiers[:-1], words, strict=False)):
        spans = [across for down, across in sheet.merged if at in down and len(across) > 1]
        for column in range(1, width):
            if spans:
                continued = any(column - 1 in span and column in span for span in spans)
            else:
                # CSV has no merged cells, so a heading covers the columns up to the next one.
                lower, upper = words[tier + 1 :], words[:tier]
                continued = all(any(one[c] for one in lower) for c in (column - 1, column))
                continued &= all(one[column - 1] == one[column] for one in upper)
            if continued and not row[column]:
                row[column] = row[column - 1]
        if not spans:
            headed = [any(above) for above in zip(*words[: tier + 1], strict=True)]
            _refuse_centred(headed, words[tier + 1], f"{sheet.source}: row {at + 1}")
    return list(zip(*words, strict=True))


def _refuse_centred(headed: list[bool], lower: list[str], place: str) -> None:
    """A heading above its middle column would be spread over the wrong columns."""
    covered = {word for has, word in zip(headed, lower, strict=True) if has and word}
    for has, word in zip(headed, lower, strict=True):
        if word in covered and not has:
            raise InputError(
                f'{place}: cannot tell which heading "{word}" belongs to. Put each heading above '
                "the first of its columns, or merge it over them."
            )


def _names(headings: list[tuple[str, ...]], main: int, expect: Sequence[str]) -> list[str]:
    """A column is named by one tier if that name is unique, and otherwise by all tiers."""
    wanted = set(map(folded, expect))
    by_year = [heading for heading in headings if any(_year(bare(word)) for word in heading)]
    dated = {bare(word) for heading in by_year for word in heading if not _year(bare(word))}
    choices = [_possible_names(heading, main, wanted) for heading in headings]
    for heading, names in zip(headings, choices, strict=True):
        if not any(map(_year, heading)):
            # A heading over years stands for those years, not for a rank or a rate beside them.
            own = " ".join(word for word in dict.fromkeys(heading) if bare(word) not in dated)
            names[:] = [name for name in names if bare(name) not in dated] or [own]
    counts = Counter(name for names in choices for name in set(names))
    return [next((name for name in names if counts[name] == 1), names[-1]) for names in choices]


def _possible_names(heading: tuple[str, ...], main: int, wanted: set[str]) -> list[str]:
    """Names for a column, the best first. Each includes any year, as in "GDP 2020"."""
    words = list(dict.fromkeys(filter(None, heading)))
    if len(words) < 2:
        return words or [""]
    years = [word for word in words if _year(word)]
    year = f" {_year(years[0])}" if len(years) == 1 else ""
    words = [word for word in words if not (year and word in years)]
    whole = " ".join(words)
    # "year" can be the unit of an age, and then it is not the name of the column.
    asked = [
        word
        for word in (whole, *reversed(words))
        if {folded(word), bare(word)} & wanted and bare(word) not in YEAR_NAMES
    ]
    own = heading[main] or words[0]
    return [
        *(word + year for word in asked),
        own if own in years else own + year,
        *([words[0] + year] if year else []),
        whole + year,
    ]
