"""Reads a header of several rows, as statistical yearbooks have them.

Each row of such a header is a tier. The steps are: find the tiers below and above the main row,
spread each heading over its columns, and give each column its shortest unique name.
`tests/tables/test_yearbooks.py` shows the layouts.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ecohealth.errors import InputError
from ecohealth.tables.cells import (
    RawTable,
    Row,
    as_text,
    as_year,
    bare,
    folded,
    names_found,
    unmarked,
)
from ecohealth.tables.number_parser import is_missing, is_number
from ecohealth.tables.table import YEAR_NAMES

MOST_TIERS = 8
_SAMPLED_ROWS = 20
_ENGLISH = re.compile(r"[A-Za-z][^\d(（]{2,}([(（].*)?")
_CORNERS = ("", "-", "unit", "units", "单位", *YEAR_NAMES)


@dataclass(frozen=True)
class Header:
    tiers: list[int]
    """The places of its rows in the sheet."""
    names: list[str]
    """Empty for a column that has none."""


def read_header(sheet: RawTable, main: int, below: Sequence[int], expect: Sequence[str]) -> Header:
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
    headings = _headings(sheet, tiers)
    return Header(tiers, _names(headings, tiers.index(main), expect))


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
