"""Reads one sheet of an xlsx or xls workbook, with its cells as the sheet shows them.

calamine reads xlsx, but gives no number formats, so the two that matter (`0.0%` and `000`) are
read here. openpyxl gives them, but takes five times as long on a sheet without these formats: see
`benchmarks/table_readers.py`. xlrd reads xls with its formats.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ecohealth.errors import InputError, listing, suggestion
from ecohealth.limits import TABLE_BYTES, TABLE_CELLS
from ecohealth.tables.cells import Block, Percent, RawTable, Row, as_text, folded, most_names_found

XLSX, XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
"""The first bytes of each type of file."""

_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_UNSAVED = re.compile(rb"f>\s*(<(\w+:)?v\s*/>|<(\w+:)?v></(\w+:)?v>)?\s*</(\w+:)?c>")
# Cell references that can make a sheet larger than the limit.
_FAR = re.compile(rb' r=["\'](?:[A-Za-z]{3}|[A-Za-z]+\d{7})')
_WIDE, _LONG = re.compile(rb' r=["\'][A-Za-z]{2}'), re.compile(rb' r=["\'][A-Za-z]+\d{6}')


def read_workbook(path: Path, sheet: str | None, expect: Sequence[str]) -> RawTable:
    data = path.read_bytes()
    with _reporting_damage(path):
        visible, read = _open_xlsx(data, path) if data.startswith(XLSX) else _open_xls(data)
        sheets = {name: read(name) for name in _chosen(visible, sheet, path)}
    scores = {
        name: (most_names_found(one.rows, expect), _is_table(one.rows))
        for name, one in sheets.items()
        if any(any(map(as_text, row)) for row in one.rows)
    }
    if not scores:
        raise InputError(f"{path}: {'it' if sheet is None else f'sheet {sheet}'} is empty.")
    best = [name for name in scores if scores[name] == max(scores.values())]
    if len(best) > 1:
        raise InputError(
            f"{path}: the table could be on any of these sheets: {listing(best, most=30)}. "
            "Name one with `sheet`."
        )
    source = f'{path}, sheet "{best[0]}"' if len(visible) > 1 else str(path)
    return replace(sheets[best[0]], source=source)


def _chosen(visible: dict[str, bool], sheet: str | None, path: Path) -> list[str]:
    if sheet is None:
        return [name for name in visible if visible[name]]
    for spelling in (str, folded):
        if found := [name for name in visible if spelling(name) == spelling(sheet)]:
            return found
    raise InputError(f'{path}: there is no sheet "{sheet}". {suggestion(sheet, visible)}')


def _is_table(rows: list[Row]) -> bool:
    """A cover page or a page of notes has only one cell in each row."""
    return any(sum(cell != "" for cell in row) > 1 for row in rows)


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    """Turn the parsers' errors into InputError. A Rust panic is only a BaseException."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, ImportError):
        raise
    except BaseException as error:
        raise InputError(
            f"{path}: cannot read it as a workbook ({error}). It may be damaged, or have a "
            "password. Open it in a spreadsheet, and save it as xlsx or CSV with no password."
        ) from error


def _open_xlsx(data: bytes, path: Path) -> tuple[dict[str, bool], Callable[[str], RawTable]]:
    """Whether each sheet is visible, and the function that reads a sheet."""
    bundle = zipfile.ZipFile(io.BytesIO(data))
    TABLE_BYTES.enforce(sum(info.file_size for info in bundle.infolist()), path)
    if "xl/workbook.xml" not in bundle.namelist():
        raise InputError(f"{path}: it is not an xlsx workbook. Save the table as xlsx or CSV.")
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def read(name: str) -> RawTable:
        formats, unsaved = _xlsx_formats(bundle, name, path)
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
        if unsaved:
            raise InputError(
                f'{path}, sheet "{name}": no result is saved for the formula in '
                f"{listing(unsaved)}. Open the workbook in a spreadsheet, and save it."
            )
        for (row, column), code in formats.items():
            if row < len(rows) and column < len(rows[row]):
                rows[row][column] = _shown(rows[row][column], code)
        merged = sheet.merged_cell_ranges or []
        blocks = [(range(a[0], z[0] + 1), range(a[1], z[1] + 1)) for a, z in merged]
        return _finished(name, rows, blocks)

    tabs = [tab for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
    return {tab.name: tab.visible == SheetVisibleEnum.Visible for tab in tabs}, read


def _open_xls(data: bytes) -> tuple[dict[str, bool], Callable[[str], RawTable]]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    formats = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]

    def value(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        code = formats[cell.xf_index]
        return "" if cell.ctype == xlrd.XL_CELL_ERROR else _shown(cell.value, code)

    def read(name: str) -> RawTable:
        sheet = book.sheet_by_name(name)
        rows = [[value(cell) for cell in row] for row in sheet.get_rows()]
        blocks = [(range(*ends[:2]), range(*ends[2:])) for ends in sheet.merged_cells]
        return _finished(name, rows, blocks)

    return {tab.name: not tab.visibility for tab in book.sheets()}, read


def _finished(name: str, rows: list[list[Any]], merged: list[Block]) -> RawTable:
    """A cell merged down several rows, such as a belt's name, belongs to each of them."""
    for down, across in merged:
        for row in rows[down.start + 1 : down.stop]:
            if across.start < len(row) and any(cell != "" for cell in row):
                row[across.start] = rows[down.start][across.start]
    for row in rows:
        if bool in map(type, row):  # As booleans, TRUE and FALSE would be read as 1 and 0.
            row[:] = [str(cell).upper() if type(cell) is bool else cell for cell in row]
    return RawTable(name, list(rows), merged=merged)


def _shown(value: object, code: str) -> object:
    """A value as its number format shows it.

    >>> _shown(0.07, "0.0%"), _shown(53.0, "000"), _shown(12.5, '0.0"%"')
    (7.0, '053', 12.5)
    """
    if type(value) is not float:
        return value
    if _is_percent(code):
        return Percent(f"{value * 100:.15g}")
    return f"{value:0{len(code)}.0f}" if _is_padded(code) and value.is_integer() else value


@lru_cache
def _is_percent(code: str) -> bool:
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^\]]*\]', "", code)


def _is_padded(code: str) -> bool:
    return len(code) > 1 and not code.strip("0")


def _xlsx_formats(
    bundle: zipfile.ZipFile, sheet: str, path: Path
) -> tuple[dict[tuple[int, int], str], list[str]]:
    """The cells' percent and padded formats, and the formulas that have no saved result.

    calamine reports neither. It also allocates every cell up to the farthest one, so the size is
    checked here. Most sheets do not need this slower pass.
    """
    styles = _percent_and_padded_styles(bundle)
    xml = bundle.read(_part(bundle, sheet))
    large = _FAR.search(xml) or (_WIDE.search(xml) and _LONG.search(xml))
    formats: dict[tuple[int, int], str] = {}
    unsaved: list[str] = []
    if styles or large or _UNSAVED.search(xml):
        height = width = 0
        for row, column, cell in _cells(xml):
            parts = {part.tag.rpartition("}")[2]: part.text for part in cell}
            if parts.get("v") or "is" in parts:
                height, width = max(height, row + 1), max(width, column + 1)
                if code := styles.get(cell.get("s", "0")):
                    formats[row, column] = code
            elif "f" in parts and cell.get("t") != "str":
                unsaved.append(cell.get("r", f"row {row + 1}"))
        TABLE_CELLS.enforce(height * width, path)
    return formats, unsaved


def _percent_and_padded_styles(bundle: zipfile.ZipFile) -> dict[str, str]:
    if "xl/styles.xml" not in bundle.namelist():
        return {}
    root = ElementTree.fromstring(bundle.read("xl/styles.xml"))
    codes = _BUILT_IN_FORMATS | {
        own.attrib["numFmtId"]: own.get("formatCode", "") for own in root.findall("{*}numFmts/*")
    }
    used = (codes.get(style.get("numFmtId", ""), "") for style in root.findall("{*}cellXfs/*"))
    return {str(at): code for at, code in enumerate(used) if _is_percent(code) or _is_padded(code)}


def _part(bundle: zipfile.ZipFile, sheet: str) -> str:
    """The name of the sheet's file in the archive."""
    tabs = ElementTree.fromstring(bundle.read("xl/workbook.xml")).findall("{*}sheets/*")
    tab = next(tab for tab in tabs if tab.get("name") == sheet)
    link = next(value for key, value in tab.attrib.items() if key.endswith("}id"))
    links = ElementTree.fromstring(bundle.read("xl/_rels/workbook.xml.rels"))
    target = next(one.attrib["Target"] for one in links if one.get("Id") == link)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _cells(xml: bytes) -> Iterator[tuple[int, int, ElementTree.Element]]:
    """A row or a cell that gives no reference follows the one before it."""
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}row"):
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                row, column = _place(cell.attrib["r"]) if "r" in cell.attrib else (row, column + 1)
                yield row, column, cell
            element.clear()


def _place(reference: str) -> tuple[int, int]:
    """The row and column of a cell reference, from 0.

    >>> _place("AA3")
    (2, 26)
    """
    letters = reference.rstrip("0123456789")
    column = 0
    for letter in letters.upper():
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(reference[len(letters) :]) - 1, column - 1
