"""The short tables that end a command."""

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ecohealth.api.result import Result, summary_of
from ecohealth.cli.terminal import plain, show


def show_result(result: Result) -> None:
    title, table = summary_of(result)
    show_table(table, title=title)
    if "moran" in result.tables:
        show_table(result.tables["moran"])


def show_table(frame: pd.DataFrame, *, title: str = "") -> None:
    frame = frame.dropna(axis="columns", how="all")
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name, values in frame.items():
        numeric = pd.api.types.is_numeric_dtype(values)
        table.add_column(Text(plain(name)), justify="right" if numeric else "left", overflow="fold")
    for row in frame.itertuples(index=False):
        table.add_row(*(Text(_cell(value)) for value in row))
    console = Console()
    with console.capture() as captured:
        console.print(Text(f"\n{plain(title)}" if title else "", style="bold"))
        console.print(table)
    show(captured.get().removesuffix("\n"))


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    return f"{value:#.3g}".rstrip(".") if isinstance(value, float) else plain(value)
