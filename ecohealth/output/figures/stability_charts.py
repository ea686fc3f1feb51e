"""Charts of a stability assessment."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ecohealth.model.palette import CATEGORIES
from ecohealth.output.display import heading
from ecohealth.output.figures.charts import name_rows, p_words, row_names, share_table
from ecohealth.output.figures.colouring import Subject, colour_grades, numbers
from ecohealth.output.figures.page import Credits, Page
from ecohealth.output.figures.style import INK, Look, number, shortened, strong, text_width
from ecohealth.output.figures.symbols import MARKERS
from ecohealth.output.figures.unit_charts import GROUP_NOTE, draw_groups
from ecohealth.output.handover import Handover
from ecohealth.vocabulary.column import Column
from ecohealth.vocabulary.columns import describe
from ecohealth.vocabulary.text import Text
from ecohealth.vocabulary.values import value_words
from ecohealth.vocabulary.wording import SHORTFALL_SCALE

_SCORES = Text("Stability by group", "各组稳定性评分")
_SCORE_AXIS = Text("Stability score (smaller is more stable)", "稳定性评分（越小越稳定）")
_REFERENCE = Text("{group} (reference)", "{group}（参照）")
_LETTERS = Text(
    "Groups that share a letter do not differ significantly (Kruskal–Wallis, Holm's correction).",
    "含相同字母的组之间差异不显著（Kruskal–Wallis 检验，Holm 校正）。",
)
_OVERALL = Text("All groups: H = {h}, {p}.", "总体检验：H = {h}，{p}。")
_SHORTFALLS = Text("Shortfalls from the reference", "各组与参照组的差距")
_GROUP_MEANS = Text("Group means", "组平均值")
_DRAWS = Text("Monte Carlo samples", "蒙特卡洛样本")
_NOT_OBSERVED = Text(
    "These are random draws with each group's bootstrap mean and SD, not observations.",
    "图中各点是按各组自助法均值和标准差随机生成的样本，并非实测值。",
)
_ERRORS = Text("Test errors by epochs of training", "不同训练轮数的测试误差")
_TRAININGS = Text("Mean scores under the two trainings", "两种训练方式下的组平均评分")


def stability_charts(
    handover: Handover, subject: Subject, credits: Credits
) -> Iterator[tuple[str, Figure]]:
    tables = {stem: table for stem, table in handover.tables.items() if len(table)}
    groups = group_names(handover)
    if groups and handover.units["score"].notna().any():
        yield "group_scores", _scores(handover, groups, subject, credits)
    if "group_shortfalls" in tables:
        yield "group_shortfalls", _shortfalls(tables["group_shortfalls"], handover, groups, credits)
    if "draws" in tables:
        yield "draws", _draws(tables["draws"], handover, groups, credits)
    if "errors" in tables and tables["errors"]["epochs"].notna().any():
        yield "errors", _errors(tables["errors"].dropna(subset="epochs"), credits)
    if "trainings" in tables:
        yield "trainings", _trainings(tables["trainings"], groups, credits)


def group_names(handover: Handover) -> dict[object, str]:
    """Each group's label, the most stable first."""
    if "group" not in handover.units:
        return {}
    means = handover.units.groupby("group", sort=False)["score"].mean().sort_values(kind="stable")
    marked = _REFERENCE.format(group=handover.reference)(handover.language)
    return {group: marked if group == handover.reference else str(group) for group in means.index}


def _column(name: str) -> Column:
    return describe(name, kind="stability")


def _scores(
    handover: Handover, groups: dict[object, str], subject: Subject, credits: Credits
) -> Figure:
    units, language = handover.units, credits.language
    summary = handover.tables.get("groups", pd.DataFrame({"group": []})).set_index("group")
    letters = summary["letters"].dropna() if "letters" in summary else pd.Series([], dtype=str)
    names, left = row_names(list(groups.values()))
    page = Page(_SCORES(language), [], credits)
    right = 14 + max((text_width(str(word), 9, strong()) for word in letters), default=0)
    height = len(groups) * (34 if len(groups) < 10 else 22)
    (ax,) = page.panels(height=height, left=left, right=right, below=36)
    colouring = colour_grades(units["grade"], subject)
    draw_groups(ax, units, "score", list(groups), colouring)
    name_rows(ax, names)
    ax.set(xlim=(0.88, 5.12), xticks=range(1, 6), xlabel=_SCORE_AXIS(language))
    for row, group in enumerate(groups):
        look: Look = {"va": "center_baseline", "size": 9, "weight": strong(), "label": "letters"}
        ax.text(5.18, row, letters.get(group, ""), **look)
    page.key(colouring.key)
    notes = [GROUP_NOTE, *([_LETTERS] if letters.any() else [])]
    if (tests := handover.tables.get("tests")) is not None:
        overall = tests[tests["group_a"].fillna("") == ""].dropna(subset=["h", "p"])
        notes += [_OVERALL.format(h=number(t.h, 2), p=p_words(t.p)) for t in overall.itertuples()]
    return page.finish(notes)


def _shortfalls(
    shortfalls: pd.DataFrame, handover: Handover, groups: dict[object, str], credits: Credits
) -> Figure:
    language = credits.language
    labels = {one.name: one.label(language) for one in handover.indicators}
    table = shortfalls.pivot(index="group", columns="indicator", values="shortfall")
    table = table.reindex(index=list(groups), columns=list(labels)).apply(numbers)
    table = table.rename(index=groups, columns=labels)
    subtitle = [_GROUP_MEANS(language)]
    return share_table(table, _SHORTFALLS(language), subtitle, credits, notes=[SHORTFALL_SCALE])


def _draws(
    draws: pd.DataFrame, handover: Handover, groups: dict[object, str], credits: Credits
) -> Figure:
    """A row for each indicator, and a column for each distribution."""
    language, kinds = credits.language, list(draws["distribution"].unique())
    indicators = [one for one in handover.indicators if one.name in draws]
    page = Page(_DRAWS(language), [], credits)
    layout: Look = {"columns": len(kinds), "left": 34, "gap": 10, "above": 14, "below": 8}
    axes = page.panels(len(indicators) * len(kinds), height=66, **layout)
    looks: dict[object, Look] = {
        group: {"color": colour, "marker": marker, "linestyle": "", "markeredgewidth": 0}
        for group, colour, marker in zip(groups, cycle(CATEGORIES), cycle(MARKERS))
    }
    for place, ax in enumerate(axes):
        row, column = divmod(place, len(kinds))
        indicator, drawn = indicators[row], draws[draws["distribution"] == kinds[column]]
        for group, own in drawn.groupby("group", sort=False):
            ax.plot(own["sample"], numbers(own[indicator.name]), markersize=2.2, **looks[group])
        kind = value_words("distribution")[kinds[column]](language)
        title = shortened(heading(indicator)(language), page.width / len(kinds) - 85, 7.5)
        ax.set_title(f"{title} · {kind}", size=7.5, pad=3)
        ax.locator_params(axis="y", nbins=4)
        if column:
            ax.sharey(axes[place - column])
            ax.autoscale()
        ax.tick_params(labelleft=not column, labelbottom=row == len(indicators) - 1, labelsize=6.5)
        if row == len(indicators) - 1:
            ax.set_xlabel(_column("sample").label(language))
    page.top += 24
    entries = [
        (Line2D([], [], markersize=5, **looks[group]), name) for group, name in groups.items()
    ]
    page.legend(_column("group").label(language), entries)
    return page.finish([_NOT_OBSERVED])


def _errors(errors: pd.DataFrame, credits: Credits) -> Figure:
    language, measures = credits.language, ("nsce", "mape", "rmse", "mae")
    page = Page(_ERRORS(language), [_column("published").label(language)], credits)
    axes = page.panels(4, height=100, columns=2, left=42, gap=50, above=14, below=34)
    ring: Look = {
        "marker": "o",
        "markersize": 9,
        "mfc": "none",
        "mec": INK,
        "mew": 0.7,
        "linestyle": "",
    }
    chosen, entries = errors[errors["chosen"].fillna(False).astype(bool)], {}
    for ax, measure in zip(axes, measures, strict=True):
        for place, (kind, own) in enumerate(errors.groupby("distribution", sort=False)):
            own = own.sort_values("epochs")
            look: Look = {
                "color": CATEGORIES[place],
                "marker": MARKERS[place],
                "markersize": 4,
                "lw": 1,
            }
            (line,) = ax.plot(numbers(own["epochs"]), numbers(own[measure]), **look)
            entries[value_words("distribution")[kind](language)] = line
        (line,) = ax.plot(numbers(chosen["epochs"]), numbers(chosen[measure]), **ring)
        entries[_column("chosen").label(language)] = line
        ax.set(title=_column(measure).label(language), xlabel=_column("epochs").label(language))
        ax.set_xticks(np.unique(numbers(errors["epochs"])))
        ax.locator_params(axis="y", nbins=5)
        ax.margins(0.08, 0.14)
        ax.grid(axis="y")
    page.legend("", [(line, label) for label, line in entries.items()])
    return page.finish()


def _trainings(trainings: pd.DataFrame, groups: dict[object, str], credits: Credits) -> Figure:
    language, means = credits.language, trainings.set_index("group").reindex(list(groups))
    names, left = row_names(list(groups.values()))
    page = Page(_TRAININGS(language), [], credits)
    (ax,) = page.panels(height=28 * len(groups), left=left, right=16, below=36)
    entries = []
    for place, name in enumerate(name for name in value_words("training") if name in means):
        scores, rows = numbers(means[name]), np.arange(len(groups)) + 0.36 * place - 0.18
        look: Look = {"color": CATEGORIES[place], "marker": MARKERS[place], "markersize": 5}
        (line,) = ax.plot(scores, rows, linestyle="", **look)
        entries.append((line, _column(name).label(language)))
        for row, score in zip(rows[~np.isnan(scores)], scores[~np.isnan(scores)], strict=True):
            ax.text(score + 0.06, row, number(score, 2), va="center_baseline", size=7)
    name_rows(ax, names)
    ax.set(xlim=(0.88, 5.12), xticks=range(1, 6), xlabel=_SCORE_AXIS(language))
    ax.grid(axis="x")
    page.legend("", entries)
    return page.finish()
