"""Charts of a health assessment: grade shares, obstacles and drivers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from ecohealth.model.palette import SEQUENTIAL, ink_on
from ecohealth.output.display import obstacle_means, percent, unit_names
from ecohealth.output.figures.atlas import rows_by_year
from ecohealth.output.figures.charts import name_rows, p_words, row_names, share_table
from ecohealth.output.figures.colouring import Subject, colour_grades, numbers
from ecohealth.output.figures.maps import panel_columns, year_title
from ecohealth.output.figures.page import MARGIN_PT, PAGE_PT, Credits, Page
from ecohealth.output.figures.style import MUTED, Look, number
from ecohealth.output.handover import Handover
from ecohealth.spatial.moran import LEVEL
from ecohealth.vocabulary.columns import describe
from ecohealth.vocabulary.terms import HEALTH_GRADES
from ecohealth.vocabulary.text import Text

_MOST_LISTED = 40

_SHARES = Text("Shares of the health grades", "各健康等级的占比")
_OF_GRADED = Text("Units without a grade are left out.", "未评级的单元不计入。")
_PARTIAL = Text("Partial grades are included: {n:,}.", "其中包括 {n:,} 个不完整评价。")
_OBSTACLES = Text("Obstacles to health", "健康障碍因子")
_MEAN = Text("Mean of all units", "全部单元平均")
_WEAKEST_FIRST = Text(
    "Units are listed from the lowest index up.", "各单元按健康指数由低到高排列。"
)
_IN_YEAR = Text("Their figures are for {year}.", "各单元的数值为 {year} 年。")
_NO_GUIDE = Text(
    "* Damage can raise this indicator, so it is no guide to action.",
    "* 该指标可能因生态破坏而升高，不宜作为治理依据。",
)
_DRIVERS = Text("What goes with the health index", "健康指数的影响因子")
_NOT_CAUSE = Text(
    "GeoDetector, with a permutation test. A high q shows an association, not a cause.",
    "采用地理探测器及置换检验。q 值高表示存在关联，并不证明因果关系。",
)


def health_charts(
    handover: Handover, subject: Subject, credits: Credits
) -> Iterator[tuple[str, Figure]]:
    tables = {stem: table for stem, table in handover.tables.items() if len(table)}
    if "grade_shares" in tables and tables["grade_shares"]["share_of_units"].notna().any():
        yield "grade_shares", _grade_shares(tables["grade_shares"], subject, credits)
    if "positions" in tables and tables["positions"]["obstacle"].notna().any():
        yield "obstacles", _obstacles(tables["positions"], handover, credits)
    if "drivers" in tables and tables["drivers"]["q"].notna().any():
        yield "drivers", _drivers(tables["drivers"], credits)


def _grade_shares(shares: pd.DataFrame, subject: Subject, credits: Credits) -> Figure:
    years, language = rows_by_year(shares), credits.language
    names, left = row_names([year_title(year, len(years), credits) for year in years])
    measures = [name for name in ("share_of_area", "share_of_units") if shares[name].notna().any()]
    key = colour_grades(pd.Series(list(HEALTH_GRADES)), subject).key
    page = Page(_SHARES(language), [], credits)
    height = len(years) * (24 if len(years) < 6 else 14)
    axes = page.panels(len(measures), height=height, left=left, right=12, above=14, below=24)
    for ax, measure in zip(axes, measures, strict=True):
        parts = np.zeros((len(years), len(HEALTH_GRADES)))
        for row, rows in enumerate(years.values()):
            grades = shares["grade"].iloc[rows].to_numpy(dtype=int)
            parts[row, grades - 1] = np.nan_to_num(numbers(shares[measure].iloc[rows]))
        starts = parts.cumsum(axis=1) - parts
        for part, start, colour in zip(parts.T, starts.T, key.colours, strict=True):
            ax.barh(range(len(years)), part, 0.78, start, color=colour, ec="white", lw=0.5)
            for row in np.flatnonzero(part >= 0.04).tolist():
                look: Look = {
                    "ha": "center",
                    "va": "center_baseline",
                    "size": 7,
                    "color": ink_on(colour),
                }
                ax.text(start[row] + part[row] / 2, row, percent(part[row]), **look)
        name_rows(ax, names)
        ax.set(xlim=(0, 1), title=describe(measure).label(language))
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    page.key(key)
    partial = shares["partial_count"].sum()
    return page.finish([_OF_GRADED, _PARTIAL.format(n=partial)] if partial else [_OF_GRADED])


def _obstacles(positions: pd.DataFrame, handover: Handover, credits: Credits) -> Figure:
    """Each year's mean and, where they are few, the units of the latest year."""
    years, language = rows_by_year(positions), credits.language
    listed = set(positions["indicator"][positions["obstacle"].notna()].unique())
    indicators = [one for one in handover.indicators if one.name in listed]
    order, latest = [one.name for one in indicators], list(years)[-1]
    means = [obstacle_means(positions.iloc[rows]) for rows in years.values()]
    names = [f"{_MEAN(language)} {year or ''}".strip() for year in years]
    table = pd.DataFrame(means, index=names).reindex(columns=order)
    units = handover.units.iloc[rows_by_year(handover.units)[latest]]
    notes = []
    if 1 < len(units) <= _MOST_LISTED:
        units = units.sort_values("index", kind="stable")
        own = positions.iloc[years[latest]].pivot(
            index="id", columns="indicator", values="obstacle"
        )
        own = own.reindex(index=units["id"], columns=order).set_axis(unit_names(units))
        table = pd.concat([table, own])
        notes = [_WEAKEST_FIRST, *([_IN_YEAR.format(year=latest)] if len(years) > 1 else [])]
    marks = ["" if getattr(one, "actionable", True) else "*" for one in indicators]
    table.columns = [
        one.label(language) + mark for one, mark in zip(indicators, marks, strict=True)
    ]
    notes += [_NO_GUIDE] if any(marks) else []
    subtitle = [describe("obstacle").meaning(language)]
    table = table.apply(numbers)
    return share_table(
        table, _OBSTACLES(language), subtitle, credits, notes=notes, rule_after=len(years)
    )


def _drivers(drivers: pd.DataFrame, credits: Credits) -> Figure:
    years, language = rows_by_year(drivers), credits.language
    factors = drivers.groupby("factor")["q"].mean().sort_values(ascending=False).index
    names, left = row_names(list(factors))
    count, columns = len(years), panel_columns(len(years))
    width = max(PAGE_PT, 2 * MARGIN_PT + left + 170 * columns)
    page = Page(_DRIVERS(language), list(years) if count == 1 else [], credits, width=width)
    margins: Look = {"left": left, "right": 8, "gap": 20, "above": 14 if count > 1 else 0}
    axes = page.panels(count, height=20 * len(factors), columns=columns, **margins)
    colours = {True: SEQUENTIAL[4], False: "#cfd8da"}
    for place, (ax, (year, rows)) in enumerate(zip(axes, years.items(), strict=True)):
        found = drivers.iloc[rows].set_index("factor").reindex(factors)
        for row, (q, p) in enumerate(zip(numbers(found["q"]), numbers(found["p"]), strict=True)):
            if np.isnan(q):
                ax.text(0.02, row, "–", va="center_baseline", color=MUTED)
                continue
            colour = colours[bool(p <= LEVEL)]
            ax.barh(row, q, 0.68, color=colour)
            words = number(q, 2) + ("" if np.isnan(p) else f" ({p_words(p)})")
            look: Look = {"ha": "right", "color": ink_on(colour)} if q > 0.5 else {}
            ax.text(
                q + (-0.015 if look else 0.015), row, words, va="center_baseline", size=7, **look
            )
        name_rows(ax, names, shown=place % columns == 0)
        ax.set(xlim=(0, 1), xlabel=describe("q").label(language))
        if count > 1:
            ax.set_title(year_title(year, count, credits))
    labels = {True: f"p ≤ {LEVEL}", False: f"p > {LEVEL}"}
    page.legend("", [(Patch(color=colours[passed]), labels[passed]) for passed in colours])
    return page.finish([_NOT_CAUSE])
