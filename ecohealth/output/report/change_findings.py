"""The findings about what changed between the years."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ecohealth.output.differences import whole_period
from ecohealth.output.display import percent
from ecohealth.output.handover import Handover
from ecohealth.output.report.sentences import indicator_label, names, of_year, tally, worth_naming
from ecohealth.vocabulary.terms import LAND_CLASSES, land_noun
from ecohealth.vocabulary.text import Text

_VISIBLE = 0.005  # A smaller change of index would read 0.00.


def change(handover: Handover) -> Iterator[Text]:
    """From the first year to the last, by what both have."""
    if (period := whole_period(handover)) is None:
        return
    found = handover.changes[period]
    steps, gains = found.grade_change.dropna(), found.index_change
    moved = abs(gains.mean()) >= _VISIBLE
    yield Text(
        "From {first} to {last}, the index {how} on average, in the {n:,} {units} graded in both "
        "years.",
        "{first} 年至 {last} 年，两期均已定级的 {n:,} 个单元的健康指数平均{how}。",
    ).format(
        first=period[0],
        last=period[1],
        how=(_ROSE if gains.mean() > 0 else _FELL).format(by=abs(gains.mean())) if moved else _HELD,
        n=len(gains),
        units="unit" if len(gains) == 1 else "units",
    )
    if moved:
        parts = found.parts.sum() / len(gains)
        main = (parts * np.sign(gains.mean())).idxmax()
        yield Text(
            "{label} did most to move it ({part}).", "其中贡献最大的指标是{label}（{part}）。"
        ).format(label=indicator_label(handover, main), part=_signed(parts[main]))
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
    late = of_year(handover, handover.units, period[1]).set_index("id", drop=False)
    gains = gains[worth_naming(late.loc[gains.index])]
    for sentence, unit, visible in (
        (_LARGEST_GAIN, gains.idxmax(), gains.max() >= _VISIBLE),
        (_LARGEST_LOSS, gains.idxmin(), gains.min() <= -_VISIBLE),
    ):
        if visible and len(gains) > 1:
            yield sentence.format(name=names(late.loc[[unit]])[0], change=_signed(gains[unit]))
    yield from _trends(handover)


def _trends(handover: Handover) -> Iterator[Text]:
    if (trends := handover.tables.get("trends")) is None:
        return
    if (tested := trends.dropna(subset="slope_low")).empty:
        yield Text(
            "There are too few years to tell a trend from chance: that takes five.",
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


_ROSE = Text("rose by {by:.2f}", "上升 {by:.2f}")
_FELL = Text("fell by {by:.2f}", "下降 {by:.2f}")
_HELD = Text("did not change", "没有变化")
_LARGEST_GAIN = Text(
    "The largest gain was in {name} ({change}).", "升幅最大的是{name}（{change}）。"
)
_LARGEST_LOSS = Text(
    "The largest loss was in {name} ({change}).", "降幅最大的是{name}（{change}）。"
)


def land_use(handover: Handover) -> Iterator[Text]:
    """The largest conversion in the latest period, and the balance of the vital class."""
    if not len(moves := handover.tables.get("transitions", pd.DataFrame())):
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
    yield from _balance(known, handover.vital_class)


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


def _signed(value: float) -> str:
    return f"{value:+.2f}".replace("-", "−")


def _area(km2: float) -> str:
    return f"{km2:,.0f}" if km2 >= 100 else f"{km2:.3g}"
