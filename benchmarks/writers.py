"""Times the writers of CSV files and workbooks against the libraries' own ways.

Run it with `python -m benchmarks.writers SITE`. It assesses the site, writes its results in each
way, stops if the files differ in content, and prints the processor's seconds as JSON.
"""

import csv
import io
import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

import ecohealth
from ecohealth.output.csv_file import write_csv
from ecohealth.output.workbook.rows import Cells, fill_sheets

Writer = Callable[[pd.DataFrame, Path], None]
ROUNDS = 2


def to_csv(frame: pd.DataFrame, path: Path) -> None:
    frame.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def csv_writer(frame: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([list(frame), *zip(*_columns(frame), strict=True)])


def our_workbook(frame: pd.DataFrame, path: Path) -> None:
    empty = io.BytesIO()
    with Workbook(empty, {"in_memory": True}) as book:
        _, style = _headed_sheet(book, frame)
    fill_sheets(empty, {0: [Cells(values, style) for _, values in frame.items()]}, path)


def write_row(frame: pd.DataFrame, path: Path) -> None:
    with Workbook(path, {"constant_memory": True}) as book:
        sheet, style = _headed_sheet(book, frame)
        for at, row in enumerate(zip(*_columns(frame), strict=True), start=1):
            sheet.write_row(at, 0, row, style)


def write_column(frame: pd.DataFrame, path: Path) -> None:
    """`constant_memory` is not used, because it keeps only cells that are written row by row."""
    with Workbook(path) as book:
        sheet, style = _headed_sheet(book, frame)
        for at, column in enumerate(_columns(frame)):
            sheet.write_column(1, at, column, style)


def _headed_sheet(book: Workbook, frame: pd.DataFrame) -> tuple[Worksheet, Format]:
    sheet, style = book.add_worksheet(), book.add_format({"num_format": "0.000"})
    sheet.write_row(0, 0, list(frame), style)
    return sheet, style


def _columns(frame: pd.DataFrame) -> list[list[object]]:
    return [values.to_numpy(object, na_value=None).tolist() for _, values in frame.items()]


def compare(
    frame: pd.DataFrame, path: Path, read: Callable[[Path], pd.DataFrame], ways: dict[str, Writer]
) -> dict[str, float]:
    seconds, contents = dict.fromkeys(ways, float("inf")), {}
    for name, way in [*ways.items()] * ROUNDS:
        start = process_time()
        way(frame, path)
        seconds[name] = min(seconds[name], process_time() - start)
        if name not in contents:
            contents[name] = read(path)
            pd.testing.assert_frame_equal(contents[name], contents["ecohealth"])
    return seconds


if __name__ == "__main__":
    results = ecohealth.assess(sys.argv[1])._views().workbook().tables[0]
    shown = pd.DataFrame({one.heading: one.values for one in results.shown()})
    with TemporaryDirectory() as folder:
        found = {
            f"CSV, {len(results.rows):,} rows of {results.rows.shape[1]} columns": compare(
                results.rows,
                Path(folder, "results.csv"),
                partial(pd.read_csv, low_memory=False),
                {"ecohealth": write_csv, "DataFrame.to_csv": to_csv, "csv.writer": csv_writer},
            ),
            f"xlsx, {len(shown):,} rows of {shown.shape[1]} columns": compare(
                shown,
                Path(folder, "results.xlsx"),
                partial(pd.read_excel, engine="calamine"),
                {"ecohealth": our_workbook, "write_row": write_row, "write_column": write_column},
            ),
        }
    print(json.dumps(found))
