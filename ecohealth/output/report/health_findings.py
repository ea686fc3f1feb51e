"""The findings of a health assessment, in plain sentences about its latest year."""

from collections.abc import Iterator

import pandas as pd

from ecohealth.output.display import are_partial, obstacle_means, percent
from ecohealth.output.handover import Handover
from ecohealth.output.report import change_findings
from ecohealth.output.report.details import unadvisable
from ecohealth.output.report.sentences import (
    LEVEL,
    SPATIAL_PATTERN,
    Finding,
    findings_of,
    indicator_label,
    latest_year,
    listed,
    names,
    of_year,
    p_value,
    spatial_pattern,
    tally,
    with_figure,
    worth_naming,
)
from ecohealth.vocabulary.text import Text, verbatim
from ecohealth.vocabulary.wording import RELATIVE_GRADES

FIRM = 0.9
_INDEX = verbatim("{index:.2f}")
_PARTIAL_INDEX = Text("{index:.2f}, partial", "{index:.2f}，不完整")


def health_findings(handover: Handover) -> list[Finding]:
    year = latest_year(handover)
    units = of_year(handover, handover.units, year)
    graded = units.dropna(subset=["grade", "index"])
    return findings_of(
        [
            (Text("Overall", "总体状况"), _overall(handover, year, graded, len(units))),
            (Text("Indicator system", "指标体系"), filter(None, [handover.promise])),
            (Text("Highest and lowest", "最高与最低"), _extremes(graded)),
            (Text("Change", "变化"), change_findings.change(handover)),
            (Text("Land use", "土地利用"), change_findings.land_use(handover)),
            (Text("Obstacles", "主要障碍"), _obstacles(handover, year, graded)),
            (SPATIAL_PATTERN, spatial_pattern(handover, year)),
            (Text("Possible drivers", "可能的驱动因子"), _drivers(handover, year)),
            (Text("How firm", "结果的稳健性"), _firmness(handover, year, graded)),
        ]
    )


def mean_obstacles(handover: Handover, year: int | None) -> pd.Series:
    """Each indicator's obstacle degree, averaged over the graded units, the largest first."""
    if "positions" not in handover.tables:
        return pd.Series(dtype=float)
    rows = of_year(handover, handover.tables["positions"], year)
    return obstacle_means(rows).dropna().sort_values(ascending=False, kind="stable")


def _overall(
    handover: Handover, year: int | None, graded: pd.DataFrame, count: int
) -> Iterator[Text]:
    when = Text(" in {year}", "{year} 年，").format(year=year) if year else Text("", "")
    if graded.empty:
        yield Text(
            "No unit has enough data for a grade{when}.", "{when}所有单元均因数据不足未予定级。"
        ).format(when=when)
        return
    good, poor = graded["grade"] >= 4, graded["grade"] <= 2
    yield Text(
        "Of {n:,} graded {units}{when}, {good} came out well or relatively well, {middle} "
        "ordinary, and {poor} weak or relatively weak.",
        "{when}在已定级的 {n:,} 个单元中，等级为“好”或“较好”的有 {good} 个，"
        "“一般”的有 {middle} 个，“差”或“较差”的有 {poor} 个。",
    ).format(
        when=when,
        n=len(graded),
        units="unit" if len(graded) == 1 else "units",
        good=tally(good.sum()),
        middle=tally((~good & ~poor).sum()),
        poor=tally(poor.sum()),
    )
    if "area_km2" in graded and (areas := graded["area_km2"]).gt(0).all():
        yield Text(
            "The two best grades cover {good} of the graded area, and the two worst {poor}.",
            "按面积计，较高的两个等级占 {good}，较低的两个等级占 {poor}。",
        ).format(
            good=percent(areas[good].sum() / areas.sum()),
            poor=percent(areas[poor].sum() / areas.sum()),
        )
    if partial := are_partial(graded).sum():
        yield Text(
            "The grade is partial in {n:,}: an indicator is missing there.",
            "其中 {n:,} 个单元有指标缺失，为不完整评价。",
        ).format(n=partial)
    if count > len(graded):
        yield Text(
            "Another {n:,} had too little data for a grade.",
            "另有 {n:,} 个单元因数据不足未予定级。",
        ).format(n=count - len(graded))
    if handover.years and year != handover.years[-1]:
        yield Text("No later year has enough data for a grade.", "其后的年份均因数据不足未予定级。")
    if handover.relative:
        yield RELATIVE_GRADES


def _extremes(graded: pd.DataFrame) -> Iterator[Text]:
    if graded["index"].round(2).nunique() < 2:
        return
    whole = graded[worth_naming(graded)]
    count = max(1, min(3, len(whole) // 2))

    def named(rows: pd.DataFrame) -> Text:
        figures = (
            (_PARTIAL_INDEX if partial else _INDEX).format(index=index)
            for index, partial in zip(rows["index"], are_partial(rows), strict=True)
        )
        return listed(map(with_figure, names(rows), figures))

    yield Text(
        "The health index is highest in {best}, and lowest in {worst}. Its mean over the units is "
        "{mean:.2f}, on a scale from 0.5 to 5.5.",
        "健康指数最高的是{best}，最低的是{worst}。各单元的平均值为 {mean:.2f}"
        "（取值范围 0.5 至 5.5）。",
    ).format(
        best=named(whole.nlargest(count, "index")),
        worst=named(whole.nsmallest(count, "index")),
        mean=graded["index"].mean(),
    )


def _obstacles(handover: Handover, year: int | None, graded: pd.DataFrame) -> Iterator[Text]:
    means = mean_obstacles(handover, year).drop(list(unadvisable(handover)), errors="ignore")
    if len(largest := means[means > 0].head(2)):
        yield Text(
            "Among the indicators that can guide action, the largest shares of the gap to full "
            "health fall to {largest}.",
            "在可指导行动的指标中，平均障碍度最大的是{largest}。",
        ).format(
            largest=listed(
                with_figure(indicator_label(handover, str(name)), percent(share))
                for name, share in largest.items()
            )
        )
    poor = graded[graded["grade"] <= 2]
    if len(poor) > 1 and len(counts := poor["main_obstacle"].value_counts()):
        yield Text(
            "{label} is the main obstacle in {count:,} of the {n:,} weak or relatively weak units.",
            "在 {n:,} 个“差”或“较差”的单元中，有 {count:,} 个的主要障碍是{label}。",
        ).format(
            label=indicator_label(handover, counts.index[0]), count=counts.iloc[0], n=len(poor)
        )


def _drivers(handover: Handover, year: int | None) -> Iterator[Text]:
    if "drivers" not in handover.tables:
        return
    tested = of_year(handover, handover.tables["drivers"], year).dropna(subset=["q", "p"])
    significant = tested[tested["p"] <= LEVEL].sort_values("q", ascending=False)
    if len(significant):
        yield Text(
            "The index varies significantly with {factors}. q is the share of its "
            "variance that a factor accounts for: an association, and no proof of a cause.",
            "与健康指数显著相关的因子有{factors}。q 为因子对指数方差的解释比例，"
            "仅表明相关，不能证明因果。",
        ).format(
            factors=listed(
                with_figure(
                    indicator_label(handover, row.factor), f"q = {row.q:.2f}, {p_value(row.p)}"
                )
                for row in significant.itertuples()
            )
        )
    elif len(tested):
        yield Text(
            "No tested factor accounts for more of the index's variance than chance would.",
            "所检验的因子对健康指数的解释力均未达到显著水平。",
        )


def _firmness(handover: Handover, year: int | None, graded: pd.DataFrame) -> Iterator[Text]:
    tables = handover.tables
    if "firmness" in tables and len(
        kept := of_year(handover, tables["firmness"], year)["grade_kept"].dropna()
    ):
        yield Text(
            "With the weights changed at random, the grade held in at least {share:.0%} of trials "
            "for {firm} of {n:,}.",
            "随机改变权重后，{n:,} 个单元中有 {firm} 个在至少 {share:.0%} 的试验中保持原等级。",
        ).format(firm=tally((kept >= FIRM).sum()), n=len(kept), share=FIRM)
    if "borderline" in graded and (borderline := graded["borderline"].sum()):
        yield Text(
            "The index is close to the border between two grades in {n:,} of {total:,}.",
            "有 {n:,} 个单元的指数接近两个等级的分界。",
        ).format(n=borderline, total=len(graded))
    if "learning" in tables:
        accuracy = tables["learning"].set_index("method")["accuracy"].dropna()
        if {"network", "index"} <= set(accuracy.index):
            yield Text(
                "On held-out units, the network matched the grades that were given to it in "
                "{network} of cases, and the plain index in {index}.",
                "在留出单元上，神经网络与给定等级的一致率为 {network}，加权指数为 {index}。",
            ).format(network=percent(accuracy["network"]), index=percent(accuracy["index"]))
