"""The short tables that end a command."""

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ecohealth.api.result import Result
from ecohealth.cli.terminal import plain, show
from ecohealth.output.display import are_partial
from ecohealth.vocabulary.terms import HEALTH_GRADES, SIMULATED

MOST_UNITS = 30


def show_result(result: Result) -> None:
    title = result.name + f" ({SIMULATED.en.lower()})" * result.simulated
    title += ", relative grades" * result.relative
    if result.kind == "stability":
        show_table(result.tables["groups"], title=f"{title}: scores, from 1 (stable) to 5")
    elif result.units["id"].nunique() <= MOST_UNITS:
        show_table(_grades_by_unit(result.units), title=title)
    else:
        shares = result.tables["grade_shares"]
        counts = shares.pivot(index="grade", columns="year", values="count").rename(index=_in_words)
        show_table(counts.rename(columns=_year).reset_index(), title=f"{title}: units by grade")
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


def _grades_by_unit(units: pd.DataFrame) -> pd.DataFrame:
    """The last few years' grades, and the latest year's index, the healthiest first."""
    *earlier, latest = (rows.set_index("id") for _, rows in units.groupby("year", dropna=False))
    grades = {
        _year(rows["year"].iloc[0]): _marked(rows, rows["grade"].astype("string").fillna(""))
        for rows in earlier[-3:]
    }
    in_words = latest["grade"].astype(float).map(_in_words)
    grades[_year(latest["year"].iloc[0])] = _marked(latest, in_words)
    advice = {"index": latest["index"], "main obstacle": latest["main_obstacle"]}
    table = pd.DataFrame({"unit": latest["name"], **grades, **advice})
    return table.sort_values("index", ascending=False, kind="stable")


def _marked(rows: pd.DataFrame, grades: pd.Series) -> pd.Series:
    return grades.mask(are_partial(rows), grades + " (partial)")


def _in_words(grade: float) -> str:
    return "no grade" if pd.isna(grade) else f"{grade:.0f} {HEALTH_GRADES[int(grade)].en.lower()}"


def _year(year: object) -> str:
    return "grade" if pd.isna(year) else str(year)


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    return f"{value:#.3g}".rstrip(".") if isinstance(value, float) else plain(value)
