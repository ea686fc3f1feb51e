"""Our versions of the paper's Figures 4 to 7, and the fitness of the genetic algorithm."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ecohealth.ann.measures import measure_errors
from ecohealth.health.charts import grade_shares
from ecohealth.health.columns import HEALTH
from ecohealth.model.assessment import Description
from ecohealth.model.palette import CATEGORIES, INK, MUTED
from ecohealth.views.charts import Axis, Chart, Plot, Plots, Series
from ecohealth.views.documents import Credits, Figures
from ecohealth.views.maps import Map
from ecohealth.views.of_units import UnitViews
from ecohealth.views.tables import p_words
from ecohealth.vocabulary.text import Language, Text, verbatim

Frames = Mapping[str, pd.DataFrame]

_GA, _BP = CATEGORIES[:2]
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
_SEARCH = Text("Fitness in the genetic algorithm", "遗传算法的适应度")
_GENERATION = Text("Generation", "进化代数")
_FITNESS = Text("Fitness, 1 / Σ|error|", "适应度 1 / Σ|误差|")
_CURVES = {"best": (Text("Best", "最优"), _GA), "mean": (Text("Mean", "平均"), MUTED)}
_TYPICAL = Text("Seed {seed}, which has the median RMSE", "随机种子 {seed}（RMSE 居中）")


def reproduction_figures(tables: Frames, language: Language) -> list[Figures]:
    """The figures of the network, whose samples are simulated, and the figures of the province."""
    network = [
        ("figure4_fit", _fit(tables["fit"], language)),
        ("figure5_ga_against_bp", _against_bp(tables, language)),
        ("ga_fitness", _fitness(tables["fitness"], language)),
    ]
    credits = Credits(language=language, source=_TABLE_3(language), simulated=True)
    return [Figures(credits=credits, figures=network), _province(tables, language)]


def _province(tables: Frames, language: Language) -> Figures:
    units, description = tables["units"], Description(kind=HEALTH).with_clusters_of("grade")
    credits = Credits(language=language, name=_YUNNAN(language), source=_TABLE_4(language))
    views = UnitViews(units, description, credits, names=units["name"])
    figures: dict[str, Map | Chart | None] = {file: views.map(name) for name, file in _MAPS.items()}
    figures["figure6_shares"] = grade_shares(tables["grade_shares"], description, language)
    figures["figure7_moran"] = views.moran(tables["moran_scatter"], tables["moran"], "grade")
    return views.figures_of(figures.items())


def _fit(fit: pd.DataFrame, language: Language) -> Plots:
    test, ends, grades = fit[fit["part"] == "test"], (0.5, 5.5), range(1, 6)
    samples = Plot(
        series=[
            Series(test["sample"], test["grade"], MUTED, _TRUE(language), "steps"),
            Series(test["sample"], test["ga_bpann"], _GA, _OUTPUT(language), marker=0, size=2.6),
        ],
        x=Axis(_SAMPLE(language)),
        y=Axis(_GRADE(language), ticks=grades),
    )
    parts, x = [], Axis(_TRUE(language), ends, grades)
    for part, label in _PARTS.items():
        true, output = fit.loc[fit["part"] == part, ["grade", "ga_bpann"]].to_numpy().T
        line = Series(ends, np.polyval(np.polyfit(true, output, 1), ends), MUTED, line="solid")
        dots, errors = Series(true, output, _GA, marker=0, size=2.6), measure_errors(true, output)
        text = f"R = {errors.r:.5f}\nRMSE = {errors.rmse:.2g}\nn = {len(true)}"
        y = Axis(_OUTPUT(language) if part == "train" else "", ends, grades)
        parts.append(Plot(title=label(language), series=[line, dots], x=x, y=y, text=text))
    subtitle = _TYPICAL.format(seed=fit["seed"].iloc[0])(language)
    return Plots(
        title=_FIT(language),
        subtitle=subtitle,
        rows=[[samples], parts],
        height_pt=115,
        shares_y=True,
        notes=[_LINES],
    )


def _against_bp(tables: Frames, language: Language) -> Plots:
    test, paired = tables["fit"].query("part == 'test'"), tables["comparison"].set_index("measure")
    seeds, better, p = (paired[name]["rmse"] for name in ("seeds", "ga_better", "p"))
    one = Plot(
        title=_ONE_SEED.format(seed=test["seed"].iloc[0])(language),
        series=[
            Series(test["sample"], test[name] - test["grade"], colour, label(language), "solid")
            for name, (label, colour) in reversed(_NETWORKS.items())
        ],
        x=Axis(_SAMPLE(language)),
        y=Axis(_ERROR(language)),
    )
    rmse = tables["trainings"].pivot(index="seed", columns="network", values="rmse")
    both = rmse[["bp", "ga_bpann"]].to_numpy()
    ends = min(both.min() / 1.5, 0.001), both.max() * 1.5
    x, y = (Axis(_NETWORKS[name][0](language), ends, is_log=True) for name in ("bp", "ga_bpann"))
    diagonal, dots = (
        Series(ends, ends, MUTED, line="solid"),
        Series(both[:, 0], both[:, 1], INK, marker=0),
    )
    every = Plot(title=_ALL_SEEDS.format(seeds=seeds)(language), series=[diagonal, dots], x=x, y=y)
    note = _PAIRED.format(better=better, seeds=seeds, p=p_words(p))
    return Plots(title=_AGAINST(language), rows=[[one, every]], height_pt=170, notes=[note])


def _fitness(fitness: pd.DataFrame, language: Language) -> Plots:
    series = [
        Series(fitness["generation"], fitness[name], colour, label(language), "solid")
        for name, (label, colour) in _CURVES.items()
    ]
    y = Axis(_FITNESS(language), (0, 1.1 * fitness["best"].max()))
    plot = Plot(series=series, x=Axis(_GENERATION(language)), y=y)
    subtitle = _TYPICAL.format(seed=fitness["seed"].iloc[0])(language)
    return Plots(title=_SEARCH(language), subtitle=subtitle, rows=[[plot]], height_pt=170)
