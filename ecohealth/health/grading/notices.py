"""The notices about a set of grades, and the remarks on single rows."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ecohealth.health.grading.indicator_values import IndicatorValues
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.grading.procedures import GOOD_RMSE
from ecohealth.health.grading.standard import YUNNAN, Positions, uses_table_3
from ecohealth.model.indicators import Indicator
from ecohealth.model.measurement_settings import MeasurementSettings
from ecohealth.model.systems import HABITAT, SYSTEMS
from ecohealth.vocabulary.terms import land_noun
from ecohealth.vocabulary.text import NOTHING, Remarks, Text, series, some

UNEQUAL_AREAS = 10

MISFIT = Text(
    "The yunnan standard does not fit this region: NDVI is in its lowest class in {share:.0%} of "
    "unit-years, so landscape pattern decides the grades, and clearing land can raise them. "
    'Use the standard "jenks".',
    "云南标准不适用于本区域：{share:.0%} 的评价记录中 NDVI 处于最低等级，等级主要由景观格局决定，"
    "毁林反而可能使其升高。请改用 jenks 标准。",
)
PUBLISHED = Text(
    "The published procedure is for reproducing the paper: its grades depend on the seed, and "
    'improving an indicator can lower a score. For decisions, use the procedure "monotone".',
    "published 流程仅用于复现论文：其等级随随机种子而变，且指标改善时得分可能下降。"
    "用于决策时请采用 monotone 流程。",
)
UNGRADED = Text(
    "{count:,} of {total:,} unit-years have too little data for a grade. Their notes say why.",
    "{total:,} 条评价记录中有 {count:,} 条因数据不足未予定级，原因见备注。",
)
NO_KNOTS = Text(
    "{label} has no value in the baseline, so it has no classes, and the rules for gaps apply.",
    "基准数据中没有{label}的取值，该指标无法分级，按数据缺失规则处理。",
)
EVEN_KNOTS = Text(
    "{label} varies too little, or takes too few values, for natural breaks. "
    "Its classes lie evenly from {low:.6g} to {high:.6g}.",
    "{label}的变化过小或取值过少，不宜采用自然断点法，已在 {low:.6g} 至 {high:.6g} 之间等距分级。",
)
FLOORED = Text(
    "{label} is at the bottom of its scale in most unit-years of the baseline. It counts in the "
    "index, but is never named as the weakest indicator or the main obstacle.",
    "基准数据的多数评价记录中，{label}处于量表最低端。该指标仍计入指数，但不列为最弱指标或主要障碍。",
)
UNEQUAL = Text(
    "The largest unit is {ratio:,.0f} times the size of the smallest, and landscape metrics move "
    "with size. On a grid (grid_m), only the cells at the border differ in size.",
    "最大单元的面积是最小单元的 {ratio:,.0f} 倍，而景观指数随单元大小而变。"
    "采用网格（grid_m）评价时，只有边界上的网格大小不同。",
)
ROUGH_NETWORK = Text(
    "The network's test error is {rmse:.2f} grades, as happens when few indicators carry the "
    "weight. Near the edge of a grade, rely on the index.",
    "神经网络的测试误差为 {rmse:.2f} 级，权重集中于少数指标时会出现这种情况。"
    "在等级边界附近请以指数为准。",
)
LEFT_OUT = Text(
    "{label} has no value{when}, so it is left out of all the grades. The other indicators share "
    "its weight.",
    "{when}没有{label}的取值，因此全部等级均不使用该指标，其权重按比例分配给其余指标。",
)
IN_YEARS = Text(" in {years}", "{years} 年")
PARTIAL = Text(
    "{count:,} of {total:,} grades are partial: an indicator is missing, and they use only the "
    "others. Their notes say which.",
    "{total:,} 个等级中有 {count:,} 个为不完整评价：部分指标缺失，仅依据其余指标定级，详见备注。",
)
LEARNT = Text(
    "The weights were learnt from {count:,} graded unit-years, and replace the declared ones.",
    "权重由 {count:,} 条已定级的评价记录学习得到，并取代设定的权重。",
)

UNLESS_GREENER = Text(
    ", unless its NDVI rises too, or is known in only one of the two years",
    "只要 NDVI 没有同时升高，也不是仅在其中一期有数据，",
)
NOT_MONOTONE = Text(
    "These grades use the habitat system, under which damage to the land never raises a unit's "
    "index{unless}. The published network can still raise a grade.",
    "本次评价采用 habitat（生境）指标体系：{unless}破坏不会使指数升高；"
    "但 published 流程的神经网络仍可能使等级升高。",
)
OUTSIDE = Text(
    "These grades use the habitat system. Damage to the land never improves its indicators of "
    "land use, as it can the paper's. That guarantee does not cover what this site has added or "
    "changed: {labels}.",
    "本次评价采用 habitat（生境）指标体系。与原论文的指标不同，破坏不会使该体系的土地利用指标变好。"
    "但这一保证不适用于本次新增或改动的指标：{labels}。",
)

LOW_COVERAGE = Text(
    "no grade: land use covers under {least:.0%} of the unit",
    "未定级：土地利用数据覆盖率低于 {least:.0%}",
)
MOSTLY_MISSING = Text(
    "no grade: over half of the indicators' weight is missing", "未定级：缺失指标的权重超过一半"
)
MISSING = Text(
    "{name} is missing: the grade is partial, and rests on the other indicators",
    "{label}缺失：等级仅依据其余指标，为不完整评价",
)


def left_out_notices(
    indicators: Sequence[Indicator], lacking: Mapping[str, Sequence[int]]
) -> Iterator[Text]:
    for indicator in indicators:
        if (years := lacking.get(indicator.name)) is not None:
            when = IN_YEARS.format(years=some(years)) if years else NOTHING
            yield LEFT_OUT.format(label=indicator.label, when=when)


def baseline_notices(model: HealthModel) -> Iterator[Text]:
    """Say what limited the fitting of the model."""
    for indicator, scale in zip(model.indicators, model.scales, strict=True):
        if scale is None:
            yield NO_KNOTS.format(label=indicator.label)
        elif scale.source == "even":
            low, high = min(scale.knots), max(scale.knots)
            yield EVEN_KNOTS.format(label=indicator.label, low=low, high=high)
    # With only one indicator, the score is its grade, and the network has no effect.
    rough = model.test_errors.rmse > GOOD_RMSE and np.count_nonzero(model.weights) > 1
    if model.learnt_from:
        yield LEARNT.format(count=model.learnt_from)
    elif model.procedure == "monotone" and rough:
        yield ROUGH_NETWORK.format(rmse=model.test_errors.rmse)


def misfit(model: HealthModel, values: IndicatorValues) -> Text | None:
    """Return the notice that the yunnan standard does not fit the region, or None if it fits."""
    if any(one.name == "ndvi" and uses_table_3(one, model.standard) for one in model.indicators):
        ndvi = values.columns["ndvi"][values.covered]
        lowest, known = np.sum(ndvi <= YUNNAN["ndvi"][1]), np.sum(~np.isnan(ndvi))
        if lowest > known / 2:
            return MISFIT.format(share=lowest / known)
    return None


def grading_notices(
    model: HealthModel, values: IndicatorValues, positions: Positions
) -> Iterator[Text]:
    """Say what limits a set of grades, the most serious first."""
    if warning := misfit(model, values):
        yield warning
    if model.procedure == "published":
        yield PUBLISHED
    if not positions.graded.all():
        yield UNGRADED.format(count=np.sum(~positions.graded), total=len(positions.graded))
    if partial := positions.gaps[:, np.array(model.weights) > 0].any(axis=1).sum():
        yield PARTIAL.format(count=partial, total=positions.graded.sum())
    for indicator in model.indicators:
        if indicator.name in model.floored:
            yield FLOORED.format(label=indicator.label)


def promise_of(model: HealthModel) -> Text:
    """Say which system graded the units, and how far its guarantee holds for this model."""
    system = SYSTEMS[model.system]
    weighted = (one for one, weight in zip(model.indicators, model.weights, strict=True) if weight)
    outside = [one.label for one in weighted if not one.guaranteed]
    if system is HABITAT and outside:
        return OUTSIDE.format(labels=series(outside))
    is_weakened = system is HABITAT and model.procedure != "monotone"
    promise = NOT_MONOTONE if is_weakened else system.promise
    return promise.format(unless=UNLESS_GREENER if "ndvi" in model.names else NOTHING)


def size_notices(settings: MeasurementSettings) -> Iterator[Text]:
    least, most = settings.unit_range_km2 or (1, 1)
    if most > UNEQUAL_AREAS * least:
        yield UNEQUAL.format(ratio=most / least)


def gap_remarks(model: HealthModel, values: IndicatorValues, positions: Positions) -> Remarks:
    land = land_noun(model.measurement_settings.vital_class or "forest")
    remarks = {
        LOW_COVERAGE.format(least=model.min_coverage): ~values.covered,
        MOSTLY_MISSING: values.covered & ~positions.graded,
    }
    weighted = np.array(model.weights) > 0
    for indicator, gaps in zip(model.indicators, (positions.gaps & weighted).T, strict=True):
        if indicator.gap:
            remark = indicator.gap.remark.format(land=land)
            ruled = values.explained[indicator.name] & positions.graded & ~gaps
            remarks[remark] = remarks.get(remark, False) | ruled
        remarks[MISSING.format(name=indicator.name, label=indicator.label)] = gaps
    return {remark: rows for remark, rows in remarks.items() if rows.any()}
