"""The findings of a health assessment, in plain sentences about its latest year."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from ecohealth.health.assessment import HealthAssessment
from ecohealth.health.grading.notices import promise_of
from ecohealth.spatial.moran import LEVEL
from ecohealth.views.sentences import (
    HOW_FIRM,
    OVERALL,
    SPATIAL_PATTERN,
    listed,
    names,
    p_value,
    spatial_pattern,
    tally,
    with_figure,
    worth_naming,
)
from ecohealth.views.tables import are_partial, percent
from ecohealth.vocabulary.terms import LAND_CLASSES, RELATIVE_GRADES, land_noun
from ecohealth.vocabulary.text import Text, verbatim

FIRM = 0.9
_INDEX = verbatim("{index:.2f}")
_PARTIAL_INDEX = Text("{index:.2f}, partial", "{index:.2f}，不完整")
_VISIBLE = 0.005  # A smaller change of index would read 0.00.
_ROSE = Text("rose by {by:.2f}", "上升 {by:.2f}")
_FELL = Text("fell by {by:.2f}", "下降 {by:.2f}")
_HELD = Text("did not change", "没有变化")
_LARGEST_GAIN = Text(
    "The largest gain was in {name} ({change}).", "升幅最大的是{name}（{change}）。"
)
_LARGEST_LOSS = Text(
    "The largest loss was in {name} ({change}).", "降幅最大的是{name}（{change}）。"
)
_MANY = Text("{n:,} units", "共 {n:,} 个单元")
_CLUSTERS = {
    "high-high": Text("High values cluster in {where}.", "高值集聚区：{where}。"),
    "low-low": Text("Low values cluster in {where}.", "低值集聚区：{where}。"),
}


def health_findings(result: HealthAssessment) -> list[tuple[Text, Iterable[Text]]]:
    units = result.units_in(result.latest)
    graded = units.dropna(subset=["grade", "index"])
    return [
        (OVERALL, _overall(result, graded, len(units))),
        (Text("Indicator system", "指标体系"), [promise_of(result.fitted)]),
        (Text("Highest and lowest", "最高与最低"), _extremes(graded)),
        (Text("Change", "变化"), _change(result)),
        (Text("Land use", "土地利用"), _land_use(result)),
        (Text("Obstacles", "主要障碍"), _obstacles(result, graded)),
        (SPATIAL_PATTERN, spatial_pattern(result, _CLUSTERS, _MANY)),
        (Text("Possible drivers", "可能的驱动因子"), _drivers(result)),
        (HOW_FIRM, _firmness(result, graded)),
    ]


def _overall(result: HealthAssessment, graded: pd.DataFrame, count: int) -> Iterator[Text]:
    year = result.latest.year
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
    if result.latest != list(result.periods)[-1]:
        yield Text("No later year has enough data for a grade.", "其后的年份均因数据不足未予定级。")
    if result.description.relative:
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


def _change(result: HealthAssessment) -> Iterator[Text]:
    """Describe the change from the first year to the last, using the data that both have."""
    if (pair := result.whole_period) is None:
        return
    found = result.changes[pair]
    steps, gains = found.grade_change.dropna(), found.index_change
    moved = abs(gains.mean()) >= _VISIBLE
    yield Text(
        "From {first} to {last}, the index {how} on average, in the {n:,} {units} graded in both "
        "years.",
        "{first} 年至 {last} 年，两期均已定级的 {n:,} 个单元的健康指数平均{how}。",
    ).format(
        first=pair.before.year,
        last=pair.after.year,
        how=(_ROSE if gains.mean() > 0 else _FELL).format(by=abs(gains.mean())) if moved else _HELD,
        n=len(gains),
        units="unit" if len(gains) == 1 else "units",
    )
    if moved:
        parts = found.parts.sum() / len(gains)
        main = (parts * np.sign(gains.mean())).idxmax()
        yield Text(
            "{label} contributed most ({part}).", "其中贡献最大的指标是{label}（{part}）。"
        ).format(label=result.label_of(main), part=_signed(parts[main]))
    if len(steps):
        yield Text(
            "The grade rose in {rose} and fell in {fell}.", "{rose} 个单元等级上升，{fell} 个下降。"
        ).format(rose=tally((steps > 0).sum()), fell=tally((steps < 0).sum()))
    if len(steps) < len(gains):
        yield Text(
            "Another {n:,} cannot be compared by grade, since missing data or water cover other "
            "parts of them in each year.",
            "另有 {n:,} 个单元两期的数据缺失或水域范围不同，未比较其等级。",
        ).format(n=len(gains) - len(steps))
    late = result.units_in(pair.after).set_index("id", drop=False)
    gains = gains[worth_naming(late.loc[gains.index])]
    for sentence, end, visible in (
        (_LARGEST_GAIN, gains.nlargest(1), gains.max() >= _VISIBLE),
        (_LARGEST_LOSS, gains.nsmallest(1), gains.min() <= -_VISIBLE),
    ):
        if visible and len(gains) > 1:
            yield sentence.format(name=names(late.loc[end.index])[0], change=_signed(end.iloc[0]))
    yield from _trends(result)


def _trends(result: HealthAssessment) -> Iterator[Text]:
    if (trends := result.frames.get("trends")) is None:
        return
    if (tested := trends.dropna(subset="slope_low")).empty:
        yield Text(
            "There are too few years to test a trend. Five are needed.",
            "年份过少，无法判断趋势是否由随机因素造成；至少需要五期。",
        )
        return
    yield Text(
        "Over all years, the trend is clearly upward in {up} and clearly downward in "
        "{down} of {n:,} (95% interval).",
        "从多年趋势看，{n:,} 个单元中有 {up} 个明显上升，{down} 个明显下降（95% 置信区间）。",
    ).format(
        up=tally((tested["slope_low"] > 0).sum()),
        down=tally((tested["slope_high"] < 0).sum()),
        n=len(tested),
    )


def _land_use(result: HealthAssessment) -> Iterator[Text]:
    """Describe the latest period's largest conversion, and the vital class's net change."""
    if not len(moves := result.frames.get("transitions", pd.DataFrame())):
        return
    moves = moves[moves["year_to"] == moves["year_to"].max()]
    areas = moves.groupby(["class_from", "class_to"], observed=True)["area_km2"].sum()
    known = {pair: area for pair, area in areas.items() if {*pair} <= LAND_CLASSES.keys()}
    conversions = {
        (old, new): area for (old, new), area in known.items() if old != new and area > 0
    }
    if not conversions:
        return
    old, new = max(conversions, key=conversions.__getitem__)
    yield Text(
        "From {first} to {last}, the largest conversion was of {old} to {new}: {area} km², summed "
        "over the units, against {back} km² the other way.",
        "{first} 年至 {last} 年，面积最大的地类转换是{old}转为{new}，各单元合计 {area} km²；"
        "反向转换为 {back} km²。",
    ).format(
        first=moves["year_from"].iloc[0],
        last=moves["year_to"].iloc[0],
        old=land_noun(old),
        new=land_noun(new),
        area=_area(conversions[old, new]),
        back=_area(conversions.get((new, old), 0)),
    )
    yield from _balance(known, result.vital_class)


def _balance(areas: dict[tuple[str, str], float], land: str) -> Iterator[Text]:
    before = sum(area for (old, _), area in areas.items() if old == land)
    after = sum(area for (_, new), area in areas.items() if new == land)
    if before and after != before:
        yield Text(
            "Where both years have data, {land} {moved} by a net {net} km², or {share} of its "
            "{before} km².",
            "在两期均有数据的范围内，{land}净{moved} {net} km²，"
            "为期初面积（{before} km²）的 {share}。",
        ).format(
            land=land_noun(land),
            moved=Text("shrank", "减少") if after < before else Text("grew", "增加"),
            net=_area(abs(after - before)),
            share=percent(abs(after - before) / before),
            before=_area(before),
        )


def _obstacles(result: HealthAssessment, graded: pd.DataFrame) -> Iterator[Text]:
    means = result.mean_obstacles(result.latest)[result.fitted.advisable]
    if len(largest := means[means > 0].nlargest(2)):
        yield Text(
            "Among the indicators that can guide action, the largest mean obstacle degrees "
            "are those of {largest}.",
            "在可指导行动的指标中，平均障碍度最大的是{largest}。",
        ).format(
            largest=listed(
                with_figure(result.label_of(str(name)), percent(share))
                for name, share in largest.items()
            )
        )
    poor = graded[graded["grade"] <= 2]
    if len(poor) > 1 and len(counts := poor["main_obstacle"].value_counts()):
        yield Text(
            "{label} is the main obstacle in {count:,} of the {n:,} weak or relatively weak units.",
            "在 {n:,} 个“差”或“较差”的单元中，有 {count:,} 个的主要障碍是{label}。",
        ).format(label=result.label_of(counts.index[0]), count=counts.iloc[0], n=len(poor))


def _drivers(result: HealthAssessment) -> Iterator[Text]:
    if "drivers" not in result.frames:
        return
    tested = result.rows_in("drivers", result.latest).dropna(subset=["q", "p"])
    significant = tested[tested["p"] <= LEVEL].sort_values("q", ascending=False)
    if len(significant):
        yield Text(
            "The index varies significantly with {factors}. q is the share of its variance that a "
            "factor explains. It shows an association, not a cause.",
            "与健康指数显著相关的因子有{factors}。q 为因子对指数方差的解释比例，"
            "仅表明相关，不能证明因果。",
        ).format(
            factors=listed(
                with_figure(result.label_of(factor), f"q = {q:.2f}, {p_value(p)}")
                for factor, q, p in significant[["factor", "q", "p"]].to_numpy()
            )
        )
    elif len(tested):
        yield Text(
            "No tested factor explains a significant share of the index's variance.",
            "所检验的因子对健康指数的解释力均未达到显著水平。",
        )


def _firmness(result: HealthAssessment, graded: pd.DataFrame) -> Iterator[Text]:
    tables = result.frames
    if "firmness" in tables and len(
        kept := result.rows_in("firmness", result.latest)["grade_kept"].dropna()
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


def _signed(value: float) -> str:
    return f"{value:+.2f}".replace("-", "−")


def _area(km2: float) -> str:
    return f"{km2:,.0f}" if km2 >= 100 else f"{km2:.3g}"
