"""Lays out the workbook's sheets."""

import io
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from ecohealth.model.palette import ink_on
from ecohealth.output.workbook.rows import Cells, fill_sheets
from ecohealth.views.documents import Entry, Section, Sheets
from ecohealth.views.tables import Shown, TableView
from ecohealth.vocabulary.terms import SIMULATED
from ecohealth.vocabulary.text import Text

EXCEL_ROWS = 1_048_575
DETAIL_ROWS = 50_000
"""The limit for a table of details. A longer one would make the workbook slow to open."""

_TOO_LONG = Text(
    "This table has {rows:,} rows, too many for this workbook. See {stem}.csv.",
    "本表共 {rows:,} 行，未收入工作簿，完整内容见 {stem}.csv。",
)
_COLUMNS = Text("Columns", "字段说明")
_COLUMN_HEADINGS = (
    Text("Sheet", "工作表"),
    Text("Heading", "列标题"),
    Text("Column in the CSV file", "CSV 文件中的列名"),
    Text("Meaning", "含义"),
)
_ABOUT = Text("About", "说明")
_SHEETS = Text("Sheets", "工作表")
_GRADES = Text("Grades", "等级")
_INK = "#134e52"
_A4 = 9


def write_workbook(view: Sheets, path: Path) -> None:
    empty = io.BytesIO()
    with Workbook(empty, {"in_memory": True}) as workbook:
        layout = _Layout(view, workbook)
        layout.add_sheets()
    fill_sheets(empty, layout.rows, path)


class _Layout:
    def __init__(self, view: Sheets, workbook: Workbook) -> None:
        self.view, self.workbook, self.credits = view, workbook, view.credits
        self.language = view.credits.language
        self.format = cache(lambda **properties: workbook.add_format(properties))
        self.rows: dict[int, list[Cells]] = {}
        # A grade stays a number, for sorting and counting. Its format adds the words.
        self.grades = {
            grade: self.format(
                num_format=f'0"{label.removeprefix(str(grade))}"',
                bg_color=colour,
                font_color=ink_on(colour),
                align="left",
                indent=1,
            )
            for grade, (label, colour) in view.grades.items()
        }

    def add_sheets(self) -> None:
        self.workbook.set_properties({"title": self.credits.name})
        explained = [
            (table.title, one.heading, one.column.name, one.column.meaning(self.language))
            for table in self.view.tables
            for one in self._table(table)
        ]
        self._columns(explained)
        self._about()

    def _sheet(self, title: str) -> Worksheet:
        sheet = self.workbook.add_worksheet(title)
        sheet.set_landscape()
        sheet.set_paper(_A4)
        sheet.set_footer("&L&A&R&P / &N")
        if self.credits.simulated:
            sheet.set_header(f"&C{SIMULATED(self.language)}")
        return sheet

    def _table(self, table: TableView) -> list[Shown]:
        sheet, count = self._sheet(table.title), len(table.rows)
        fits = count <= (EXCEL_ROWS if table is self.view.tables[0] else DETAIL_ROWS)
        columns = table.shown(table.rows if fits else table.rows.head(0))
        cells = [
            Cells(one.values, self._style(one), self.grades if one.style == "grade" else None)
            for one in columns
        ]
        widths = [_column_width(shown) for shown in columns]
        self._fill(sheet, [shown.heading for shown in columns], cells, widths)
        naming = max(1, sum(one.column.name in ("id", "name") for one in columns))
        sheet.freeze_panes(1, naming)
        sheet.repeat_columns(0, naming - 1)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})  # Such as the id 053.
        if not fits:
            sheet.write_string(1, 0, _TOO_LONG.format(rows=count, stem=table.name)(self.language))
        return columns

    def _fill(
        self, sheet: Worksheet, headings: Sequence[str], cells: list[Cells], widths: Sequence[float]
    ) -> None:
        style = self.format(
            bold=True,
            font_color="#ffffff",
            bg_color=_INK,
            text_wrap=True,
            align="center",
            valign="top",
        )
        sheet.set_row(0, 48)
        for place, (text, column, width) in enumerate(zip(headings, cells, widths, strict=True)):
            sheet.set_column(place, place, width, column.style)
            _write_text(sheet, 0, place, text, style)
        sheet.autofilter(0, 0, len(cells[0].values), len(headings) - 1)
        sheet.repeat_rows(0)
        if sum(widths) < 200:
            sheet.fit_to_pages(1, 0)
        if len(cells[0].values):
            self.rows[sheet.index] = cells

    def _style(self, shown: Shown) -> Format:
        if shown.style == "text":
            return self.format(num_format="@", indent=1)
        digits = f"{0:.{shown.decimals}f}"
        if shown.style == "percent":
            return self.format(num_format=f"{digits}%")
        return self.format(num_format=f"#,##{digits}" if shown.column.thousands else digits)

    def _columns(self, explained: list[tuple[str, str, str, str]]) -> None:
        sheet = self._sheet(_COLUMNS(self.language))
        style = self.format(num_format="@", indent=1)
        cells = [Cells(pd.Series(texts), style) for texts in zip(*explained, strict=True)]
        headings = [text(self.language) for text in _COLUMN_HEADINGS]
        self._fill(sheet, headings, cells, [26, 38, 24, 72])
        sheet.freeze_panes(1, 0)

    def _about(self) -> None:
        language = self.language
        sheet = self._sheet(_ABOUT(language))
        sheet.set_column(0, 0, 32)
        sheet.set_column(1, 1, 100)
        sheet.fit_to_pages(1, 0)
        sheet.hide_gridlines(2)
        title = self.format(bold=True, font_size=16, font_color=_INK)
        subtitle = self.format(bold=True, font_color=_INK, bottom=1)
        wrapped = self.format(text_wrap=True, valign="top")
        _write_text(sheet, 0, 0, self.credits.name, title)
        sheet.write_row(2, 0, [_GRADES(language), ""], subtitle)
        for grade, style in self.grades.items():
            sheet.write_number(2 + grade, 0, grade, style)
        contents = [Entry(table.title, table.meaning) for table in self.view.tables]
        first, *rest = self.view.sections
        row = 2 + len(self.grades)
        for section in first, Section("sheets", _SHEETS(language), contents), *rest:
            pairs = [(f"{n}.", text) for n, text in enumerate(section.numbered, start=1)]
            pairs += [(one.label, f"{one.file}\n{one.text}".strip()) for one in section.entries]
            if pairs:
                row += 2
                sheet.write_row(row, 0, [section.title, ""], subtitle)
            for pair in pairs:
                row += 1
                for place, text in enumerate(pair):
                    _write_text(sheet, row, place, text, wrapped)


def _write_text(sheet: Worksheet, row: int, place: int, text: str, style: Format) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would read it as the XML of rich text.
        sheet.write_rich_string(row, place, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, place, text, style)


def _column_width(shown: Shown) -> float:
    if shown.style == "text":
        content = _widest(shown.values.dropna().unique()[:1000]) + 2
    elif shown.style == "grade":
        content = 20
    else:
        content = _widest([f"{-shown.values.abs().max():,.{shown.decimals}f}"])
    # A heading wraps to two lines above the filter's button, but never inside an English word.
    words = [word for word in shown.heading.split() if word.isascii()]
    return min(max(content, _widest(words), _widest([shown.heading]) * 0.6, 7) + 2.5, 60)


def _widest(texts: Iterable[str]) -> int:
    """The width in Latin characters. A Chinese character counts as two."""
    return max(
        (sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text) for text in texts),
        default=0,
    )
