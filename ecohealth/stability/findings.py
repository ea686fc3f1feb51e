"""The findings of a quadrat survey, in plain sentences."""

import math
from collections.abc import Iterable, Iterator

import pandas as pd

from ecohealth.spatial.moran import LEVEL
from ecohealth.stability.assessment import StabilityAssessment
from ecohealth.views.sentences import (
    HOW_FIRM,
    OVERALL,
    SPATIAL_PATTERN,
    listed,
    p_value,
    spatial_pattern,
    tally,
    with_figure,
)
from ecohealth.views.tables import percent
from ecohealth.vocabulary.text import Text, verbatim

# This is also true of a two-sided indicator, which may exceed the reference by as much.
SHORTFALL_SCALE = Text(
    "0% is at the reference, and 100% is as far from it as bare ground is.",
    "0% 表示达到参照值，100% 表示与参照值的差距不小于裸地。",
)
_MOST_GROUPS = 4
_LESS_STABLE = Text(
    "{groups} scored significantly less stable than the reference.",
    "{groups}的稳定性显著低于参照组。",
)
_MORE_STABLE = Text(
    "{groups} scored significantly more stable than the reference.",
    "{groups}的稳定性显著高于参照组。",
)
_NOT_APART = Text(
    "{groups} did not differ significantly from the reference. This does not prove equal "
    "stability: a small survey misses small differences.",
    "{groups}与参照组无显著差异，但这不能证明两者同样稳定：样方较少时难以检出较小的差异。",
)
_MANY = Text("{n:,} quadrats", "共 {n:,} 个样方")
_CLUSTERS = {
    "low-low": Text("Low, stable scores cluster in {where}.", "低分（稳定）集聚区：{where}。"),
    "high-high": Text(
        "High, unstable scores cluster in {where}.", "高分（不稳定）集聚区：{where}。"
    ),
}


def stability_findings(result: StabilityAssessment) -> list[tuple[Text, Iterable[Text]]]:
    means, reference = result.group_means.dropna(), result.fitted.reference
    others = means.drop(reference, errors="ignore")
    return [
        (OVERALL, _overall(result.units)),
        (Text("Order of the groups", "各组排序"), _order(reference, means, others)),
        (Text("Differences", "组间差异"), _differences(result)),
        (Text("Shortfalls", "主要差距"), _shortfalls(result, others)),
        (SPATIAL_PATTERN, spatial_pattern(result, _CLUSTERS, _MANY)),
        (HOW_FIRM, _firmness(result)),
    ]


def _overall(units: pd.DataFrame) -> Iterator[Text]:
    grades = units["grade"].dropna()
    yield Text(
        "Of {n:,} scored quadrats, {good} came out stable or relatively stable, {middle} "
        "intermediate, and {poor} unstable or relatively unstable.",
        "在已评分的 {n:,} 个样方中，“稳定”或“较稳定”的有 {good} 个，“中等”的有 {middle} 个，"
        "“不稳定”或“较不稳定”的有 {poor} 个。",
    ).format(
        n=len(grades),
        good=tally((grades <= 2).sum()),
        middle=tally((grades == 3).sum()),
        poor=tally((grades >= 4).sum()),
    )
    if len(units) > len(grades):
        yield Text(
            "Another {n:,} had too little data for a score.",
            "另有 {n:,} 个样方因数据不足未予评分。",
        ).format(n=len(units) - len(grades))
    yield Text(
        "Scores run from 1 to 5, and a smaller score is more stable.", "评分为 1 至 5，越小越稳定。"
    )


def _quoted(group: object) -> Text:
    return verbatim(f"“{group}”")


def _order(reference: str, means: pd.Series, others: pd.Series) -> Iterator[Text]:
    if reference in means:
        yield Text(
            "The reference group, {group}, has a mean score of {mean:.2f}.",
            "参照组{group}的平均评分为 {mean:.2f}。",
        ).format(group=_quoted(reference), mean=means[reference])
    scored = [with_figure(_quoted(group), f"{mean:.2f}") for group, mean in others.items()]
    if len(scored) == 1:
        yield Text("It is compared with {group}.", "与之比较的是{group}。").format(group=scored[0])
    elif others.round(2).nunique() == 1:
        yield Text(
            "The other groups all score {mean:.2f}.", "其余各组的平均评分均为 {mean:.2f}。"
        ).format(mean=others.iloc[0])
    elif scored:
        yield Text(
            "Of the others, {first} scores most stable, and {last} least.",
            "其余各组中，评分最稳定的是{first}，最不稳定的是{last}。",
        ).format(first=scored[0], last=scored[-1])


def _differences(result: StabilityAssessment) -> Iterator[Text]:
    tests = result.frames["tests"].dropna(subset="p")
    overall = tests["group_a"].isna() | tests["group_a"].eq("")
    for p in tests["p"][overall]:
        verdict = (
            Text("The groups differ", "各组之间差异显著")
            if p <= LEVEL
            else Text("The groups do not differ significantly", "各组之间未见显著差异")
        )
        yield Text(
            "{verdict} (Kruskal–Wallis, {p}).", "{verdict}（Kruskal–Wallis 检验，{p}）。"
        ).format(verdict=verdict, p=p_value(p))
    p_holm = {
        other: p
        for a, b, p in tests.loc[~overall, ["group_a", "group_b", "p_holm"]].to_numpy()
        for one, other in ((a, b), (b, a))
        if one == result.fitted.reference
    }
    means = result.group_means.dropna()
    tested = [group for group in means.index if group in p_holm]
    differing = [group for group in tested if p_holm[group] <= LEVEL]
    worse = [group for group in differing if means[group] > means[result.fitted.reference]]
    for sentence, groups in (
        (_LESS_STABLE, worse),
        (_MORE_STABLE, [group for group in differing if group not in worse]),
        (_NOT_APART, [group for group in tested if group not in differing]),
    ):
        if groups:
            yield sentence.format(groups=listed(map(_quoted, groups)))


def _shortfalls(result: StabilityAssessment, others: pd.Series) -> Iterator[Text]:
    """Describe the shortfalls of the least stable groups, which may differ from group to group."""
    table = result.frames["group_shortfalls"]
    table = table[table["shortfall"] > 0]
    groups = [group for group in others.index[::-1] if table["group"].eq(group).any()]
    for group in groups[:_MOST_GROUPS]:
        rows = table[table["group"] == group].nlargest(2, "shortfall")
        yield Text(
            "{group} is furthest from the reference in {largest}.",
            "{group}与参照组差距最大的指标是{largest}。",
        ).format(
            group=_quoted(group),
            largest=listed(
                with_figure(result.label_of(name), percent(share))
                for name, share in rows[["indicator", "shortfall"]].to_numpy()
            ),
        )
    if groups:
        yield SHORTFALL_SCALE


def _firmness(result: StabilityAssessment) -> Iterator[Text]:
    tables = result.frames
    if "trainings" in tables:
        gap = (tables["trainings"]["hybrid"] - tables["trainings"]["published"]).abs().max()
        if pd.notna(gap):
            yield Text(
                "Under the two ways of training the network, a group's mean score differs by at "
                "most {gap:.2f}.",
                "两种网络训练方式所得的组平均评分至多相差 {gap:.2f}。",
            ).format(gap=math.ceil(round(100 * gap, 9)) / 100)
    if "learning" in tables:
        rmse = tables["learning"].set_index("method")["rmse"].dropna()
        if {"network", "formula"} <= set(rmse.index):
            yield Text(
                "On held-out quadrats, the network missed the scores that were given to it by "
                "{network:.2f} (RMSE), and the plain formula by {formula:.2f}.",
                "在留出样方上，神经网络相对于给定评分的均方根误差为 {network:.2f}，"
                "差距公式为 {formula:.2f}。",
            ).format(network=rmse["network"], formula=rmse["formula"])
