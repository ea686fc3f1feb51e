"""The paper's Figures 4 to 7, drawn again, and the fitness of the genetic search."""

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from ecohealth.ann.measures import measure_errors
from ecohealth.model.palette import CATEGORIES
from ecohealth.output.figures.atlas import Atlas
from ecohealth.output.figures.charts import p_words
from ecohealth.output.figures.colouring import Subject
from ecohealth.output.figures.column_maps import column_map
from ecohealth.output.figures.health_charts import health_charts
from ecohealth.output.figures.maps import map_figure
from ecohealth.output.figures.moran_chart import moran_figure
from ecohealth.output.figures.page import Credits, Page
from ecohealth.output.figures.saving import save_figures
from ecohealth.output.figures.style import INK, MUTED, house_style
from ecohealth.output.handover import Handover
from ecohealth.vocabulary.text import Language, Text, verbatim

Tables = Mapping[str, pd.DataFrame]

_GA, _BP = CATEGORIES[:2]
_DOTS: dict[str, Any] = {"marker": "o", "markersize": 2.6, "markeredgewidth": 0, "linestyle": ""}
_MAPS = {"grade": "figure6_grades", "quadrant": "figure7_quadrants", "cluster": "figure7_clusters"}

_TABLE_3 = Text(
    "samples drawn from the classes of Li, Wu and Liu's Table 3",
    "按 Li、Wu 和 Liu 论文表 3 的分级区间随机生成的样本",
)
_TABLE_4 = Text(
    "grades from Li, Wu and Liu's Table 4; borders from Tianditu, for illustration only",
    "等级取自 Li、Wu 和 Liu 论文表 4；边界来自天地图，仅供示意",
)
_YUNNAN = Text("Yunnan, as the paper grades it", "云南省（论文所定等级）")
_TYPICAL = Text("Seed {seed}, a middle one by RMSE", "随机种子 {seed}（RMSE 居中）")
_FIT = Text("GA-BPANN: fit and regression", "GA-BPANN 的拟合与回归")
_PARTS = {
    "train": Text("Training", "训练集"),
    "validation": Text("Validation", "验证集"),
    "test": Text("Test", "测试集"),
}
_GRADE = Text("Grade", "等级")
_TRUE = Text("True grade", "真实等级")
_OUTPUT = Text("Network output", "网络输出")
_SAMPLE = Text("Test sample", "测试样本")
_LINES = Text("Lines in the lower panels are least-squares fits.", "下排图中的直线为最小二乘拟合。")
_AGAINST = Text("GA-BPANN against plain BP", "GA-BPANN 与普通 BP 的比较")
_NETWORKS = {"ga_bpann": (verbatim("GA-BPANN"), _GA), "bp": (Text("Plain BP", "普通 BP"), _BP)}
_ERROR = Text("Error (grades)", "误差（等级）")
_ONE_SEED = Text("Seed {seed}", "随机种子 {seed}")
_ALL_SEEDS = Text("Test RMSE, {seeds} seeds", "测试集 RMSE（{seeds} 个种子）")
_PAIRED = Text(
    "The GA has the lower RMSE, below the diagonal, under {better} of {seeds} seeds "
    "(Wilcoxon's signed-rank test, {p}). One seed alone can show either network ahead.",
    "在 {seeds} 个种子中，GA 的 RMSE 较低（位于对角线下方）的有 {better} 个"
    "（Wilcoxon 符号秩检验，{p}）。仅看单个种子，两种网络都可能占优。",
)
_SEARCH = Text("Fitness in the genetic search", "遗传算法的适应度")
_GENERATION = Text("Generation", "进化代数")
_FITNESS = Text("Fitness, 1 / Σ|error|", "适应度 1 / Σ|误差|")
_CURVES = {"best": (Text("Best", "最优"), _GA), "mean": (Text("Mean", "平均"), MUTED)}


def write_reproduction_figures(
    tables: Tables, folder: Path, *, language: Language = "en"
) -> tuple[Text, ...]:
    """Write each figure as a PNG, and return what the maps could not show."""
    atlas = Atlas(tables["units"], labels="name")
    with house_style(tables["units"]["name"], language):
        figures = chain(_network(tables, language), _province(tables, atlas, language))
        save_figures(figures, folder, ["png"])
        return atlas.notices()


def _network(tables: Tables, language: Language) -> Iterator[tuple[str, Figure]]:
    credits = Credits(language=language, source=_TABLE_3(language), simulated=True)
    yield "figure4_fit", _fit(tables["fit"], credits)
    yield "figure5_ga_against_bp", _against_bp(tables, credits)
    yield "ga_fitness", _fitness(tables["fitness"], credits)


def _province(tables: Tables, atlas: Atlas, language: Language) -> Iterator[tuple[str, Figure]]:
    credits = Credits(language=language, name=_YUNNAN(language), source=_TABLE_4(language))
    subject, units = Subject(language=language), tables["units"]
    for column, stem in _MAPS.items():
        content = column_map(atlas, units, column, subject, credits, of="grade")
        yield stem, map_figure(atlas, content, credits)
    run = Handover(kind="health", name=credits.name, units=units, tables=tables, indicators=())
    yield "figure6_shares", dict(health_charts(run, subject, credits))["grade_shares"]
    if figure := moran_figure(tables["moran_scatter"], tables["moran"], _GRADE, credits):
        yield "figure7_moran", figure


def _fit(fit: pd.DataFrame, credits: Credits) -> Figure:
    language, test = credits.language, fit[fit["part"] == "test"]
    page = Page(_FIT(language), [_TYPICAL.format(seed=fit["seed"].iloc[0])(language)], credits)
    (ax,) = page.panels(height=110, below=36)
    ax.plot(test["sample"], test["grade"], color=MUTED, linewidth=0.7, drawstyle="steps-mid")
    ax.plot(test["sample"], test["ga_bpann"], color=_GA, **_DOTS)
    ax.set(xlabel=_SAMPLE(language), ylabel=_GRADE(language), yticks=range(1, 6))
    ax.legend(ax.lines, [_TRUE(language), _OUTPUT(language)], frameon=False, loc="upper left")
    axes = page.panels(len(_PARTS), height=120, columns=len(_PARTS), gap=20, above=14)
    for ax, (part, label) in zip(axes, _PARTS.items(), strict=True):
        grades, outputs = fit.loc[fit["part"] == part, ["grade", "ga_bpann"]].to_numpy().T
        errors, ends = measure_errors(grades, outputs), np.array([0.5, 5.5])
        ax.plot(ends, np.polyval(np.polyfit(grades, outputs, 1), ends), color=MUTED, linewidth=0.7)
        ax.plot(grades, outputs, color=_GA, **_DOTS)
        words = f"R = {errors.r:.5f}\nRMSE = {errors.rmse:.2g}\nn = {len(grades)}"
        ax.text(0.05, 0.97, words, transform=ax.transAxes, va="top", size=7.5, linespacing=1.4)
        ax.set(xlim=ends, ylim=ends, xticks=range(1, 6), yticks=range(1, 6))
        ax.set(title=label(language), xlabel=_TRUE(language))
    axes[0].set_ylabel(_OUTPUT(language))
    return page.finish([_LINES])


def _against_bp(tables: Tables, credits: Credits) -> Figure:
    language, test = credits.language, tables["fit"].query("part == 'test'")
    paired = tables["comparison"].set_index("measure").loc["rmse"]
    seeds, better = int(paired["seeds"]), int(paired["ga_better"])
    page = Page(_AGAINST(language), [], credits)
    one, every = page.panels(2, height=170, columns=2, left=42, gap=50, above=14)
    one.axhline(0, color=INK, linewidth=0.5)
    for name, (label, colour) in reversed(_NETWORKS.items()):
        errors = test[name] - test["grade"]
        one.plot(test["sample"], errors, color=colour, linewidth=0.8, label=label(language))
    one.set(xlabel=_SAMPLE(language), ylabel=_ERROR(language))
    one.set_title(_ONE_SEED.format(seed=test["seed"].iloc[0])(language))
    one.margins(y=0.2)
    one.legend(frameon=False, ncols=2, loc="upper center", borderpad=0, reverse=True)
    _draw_pairs(every, tables["trainings"], language)
    every.set_title(_ALL_SEEDS.format(seeds=seeds)(language))
    return page.finish([_PAIRED.format(better=better, seeds=seeds, p=p_words(paired["p"]))])


def _draw_pairs(ax: Axes, trainings: pd.DataFrame, language: Language) -> None:
    rmse = trainings.pivot(index="seed", columns="network", values="rmse")[list(_NETWORKS)]
    ends = min(rmse.min(axis=None) / 1.5, 0.001), rmse.max(axis=None) * 1.5
    ax.loglog(ends, ends, color=MUTED, linewidth=0.7)
    ax.plot(rmse["bp"], rmse["ga_bpann"], "o", color=INK, alpha=0.7, markersize=4, mew=0)
    ax.set(xlim=ends, ylim=ends)
    for axis, name in (ax.xaxis, "bp"), (ax.yaxis, "ga_bpann"):
        axis.set_label_text(_NETWORKS[name][0](language))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())


def _fitness(fitness: pd.DataFrame, credits: Credits) -> Figure:
    language = credits.language
    subtitle = _TYPICAL.format(seed=fitness["seed"].iloc[0])(language)
    page = Page(_SEARCH(language), [subtitle], credits)
    (ax,) = page.panels(height=170, left=48)
    for name, (label, colour) in _CURVES.items():
        ax.plot(fitness["generation"], fitness[name], color=colour, lw=1.1, label=label(language))
    ax.set(xlabel=_GENERATION(language), ylabel=_FITNESS(language), xmargin=0, ylim=(0, None))
    ax.legend(frameon=False, loc="lower right")
    return page.finish()
