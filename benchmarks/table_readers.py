"""Times the reader of workbooks against openpyxl, which also reports number formats.

Run it with `python -m benchmarks.table_readers`. It needs the `benchmarks` extra.
"""

import random
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl
import xlsxwriter

from ecohealth.tables.workbook import read_workbook

ROWS, COLUMNS = 20_000, 12


def write(path: Path, number_format: str) -> None:
    rng = random.Random(0)
    with xlsxwriter.Workbook(path) as book:
        sheet, style = book.add_worksheet(), book.add_format({"num_format": number_format})
        sheet.write_row(0, 0, ["id", *(f"value {at}" for at in range(1, COLUMNS))])
        for row in range(1, ROWS + 1):
            sheet.write(row, 0, f"unit {row}")
            sheet.write_row(row, 1, [rng.random() for _ in range(1, COLUMNS)], style)


def by_openpyxl(path: Path) -> object:
    """Its fastest mode, which gives no merged cells and hides formulas that have no result."""
    book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    rows = [[(cell.value, cell.number_format) for cell in row] for row in book.worksheets[0].rows]
    book.close()
    return rows


def by_ecohealth(path: Path) -> object:
    return read_workbook(path, None, ["id"])


def cpu_seconds(reader: Callable[[Path], object], path: Path) -> float:
    start = time.process_time()
    reader(path)
    return time.process_time() - start


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.xlsx")
        for number_format in ("0.00", "0.0%"):
            write(path, number_format)
            for reader in (by_ecohealth, by_openpyxl):
                best = min(cpu_seconds(reader, path) for _ in range(3))
                print(f"{ROWS * COLUMNS:,} cells, {number_format}, {reader.__name__}: {best:.2f} s")
