"""Scores the quadrats of a survey with a fitted model, and gives the tables and notices."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools, Floats
from ecohealth.errors import listing
from ecohealth.stability.scoring.groups import (
    FEWEST_TO_TEST,
    LEVEL,
    compare_groups,
    group_rows,
    kruskal_wallis,
    observed_moments,
)
from ecohealth.stability.scoring.model import (
    StabilityModel,
    groups_of,
    scorable,
    values_of,
)
from ecohealth.vocabulary.text import Remarks, Text, series

# A smaller shortfall is only a rounding error in the reference's mean.
LEAST_SHORTFALL = 1e-9
# In reference SDs: a degraded value nearer than this is within the reference's own scatter.
LEAST_CONTRAST = 2
# As a share of the way from the reference to the degraded value.
MOST_DRIFT = 0.5
# In grades.
MOST_DEPARTURE = 0.5

NO_SCORE = Text("No score: over half of the indicators are missing", "缺失指标超过一半，未评分")
FILLED = Text(
    "{indicator} is missing and takes the mean of the other shortfalls",
    "{indicator}缺失，以其余指标差距的平均值代替",
)
DEPARTS = Text(
    "The network's score is over half a grade from the formula's", "网络评分与差距公式相差超过半级"
)

NOT_FIRST = Text(
    'The reference group "{reference}" is not the most stable: it ranks {rank}. Check that it '
    "is a suitable reference, and that each degraded value lies on the worse side of it.",
    "参照组“{reference}”并非最稳定的组，排名第 {rank}。"
    "请确认它适合作为参照，且各退化值位于较差的一侧。",
)
DRIFTED = Text(
    "This survey's reference quadrats lie far from the saved reference in: {indicators}. "
    "Check that the units and field methods are the same.",
    "本次调查的参照样方在以下指标上与保存的参照值相差很大：{indicators}。请确认单位和测定方法一致。",
)
SCATTER = Text(
    "These indicators measure mostly scatter, as their degraded value lies within two SDs of the "
    "reference: {indicators}. Consider leaving them out.",
    "以下指标的退化值与参照值相差不足两个标准差，主要反映随机波动：{indicators}。可考虑不使用。",
)
DEPARTURES = Text(
    "Quadrats that the published training scores over half a grade from the formula that it was "
    "trained on: {n:,}. The hybrid training has no such error.",
    "有 {n:,} 个样方的原文训练评分与其所学的差距公式相差超过半级。混合训练没有这种误差。",
)
UNSCORED = Text(
    "Quadrats that have no score, as over half of their indicators are missing: {n:,}.",
    "有 {n:,} 个样方缺失指标超过一半，未评分。",
)
UNMEASURED = Text(
    "Some groups have no value at all of: {indicators}. Their scores use fewer indicators "
    "than those of the reference.",
    "部分组完全缺少以下指标：{indicators}。这些组的评分所依据的指标较少。",
)
UNTESTED = Text(
    "Groups with fewer than two scored quadrats are left out of the tests: {groups}.",
    "以下各组已评分的样方不足两个，未参与检验：{groups}。",
)
SMALL = Text(
    "The smallest groups have so few quadrats that the tests can miss even a complete "
    "separation. A shared letter does not show that they are alike.",
    "最小的几个组样方过少，即使评分完全分离，检验也可能不显著。字母相同并不说明各组相同。",
)


@dataclass(frozen=True)
class Scores:
    frame: pd.DataFrame
    """The columns score, grade and weakest, with the same rows as the survey."""
    tables: Mapping[str, pd.DataFrame]
    """The tables groups, tests, shortfalls, group_shortfalls and reference."""
    remarks: Remarks
    notices: tuple[Text, ...]


def score_survey(survey: pd.DataFrame, model: StabilityModel) -> Scores:
    """Score each quadrat and compare the groups. Reference quadrats are not needed."""
    values, groups = values_of(survey, model.indicators), groups_of(survey)
    scores = model.score(values)
    frame = pd.DataFrame(
        {
            "score": scores,
            "grade": pd.array(np.floor(scores + 0.5), dtype="Int64"),
            "weakest": _weakest(values, scores, model),
        },
        index=survey.index,
    )
    members = group_rows(groups, values, scores)
    summary, tests = compare_groups({group: scores[rows] for group, rows in members.items()})
    by_group = {group: values[members[group]] for group in summary["group"]}
    found = {"groups": summary, "tests": tests} | _tables(survey, values, by_group, model)
    remarks = _remarks(values, scores, model)
    return Scores(frame, found, remarks, tuple(_notices(by_group, summary, remarks, model)))


def _tables(
    survey: pd.DataFrame, values: Floats, members: dict[str, Floats], model: StabilityModel
) -> dict[str, pd.DataFrame]:
    """A missing value has no shortfall here, although it was filled for the score."""
    scale, names = model.shortfall_scale, pd.DataFrame({"indicator": model.names})
    quadrats = pd.DataFrame({"id": survey["id"].to_numpy(), "group": groups_of(survey)})
    means = [
        (group, name, observed_moments(column)[0])
        for group, own in members.items()
        for name, column in zip(model.names, scale.shortfalls(own).T, strict=True)
    ]
    return {
        "shortfalls": quadrats.merge(names, how="cross").assign(
            value=values.ravel(), shortfall=scale.shortfalls(values).ravel()
        ),
        "group_shortfalls": pd.DataFrame(means, columns=["group", "indicator", "shortfall"]),
        "reference": names.assign(
            reference=model.reference_means,
            degraded=[float(each.degraded) for each in model.indicators],
            two_sided=[each.two_sided for each in model.indicators],
        ),
    }


def _weakest(values: Floats, scores: Floats, model: StabilityModel) -> np.ndarray:
    """Name the indicator with the largest shortfall, measured before shortfalls are clipped."""
    distances = np.nan_to_num(model.shortfall_scale.distances(values), nan=0)
    named = ~np.isnan(scores) & (distances.max(axis=1) > LEAST_SHORTFALL)
    return np.array([*model.names, None], object)[np.where(named, distances.argmax(axis=1), -1)]


def _remarks(values: Floats, scores: Floats, model: StabilityModel) -> Remarks:
    scored = scorable(values)
    remarks = {NO_SCORE: ~scored}
    for indicator, column in zip(model.indicators, values.T, strict=True):
        remark = FILLED.format(indicator=indicator.label)
        remarks[remark] = remarks.get(remark, False) | (scored & np.isnan(column))
    if model.training == "published":
        remarks[DEPARTS] = np.abs(scores - model.shortfall_scale.labels(values)) > MOST_DEPARTURE
    return {remark: rows for remark, rows in remarks.items() if rows.any()}


def _notices(
    members: dict[str, Floats], groups: pd.DataFrame, remarks: Remarks, model: StabilityModel
) -> Iterator[Text]:
    """Give the most serious first. `members` has each group's values, and `groups` is a table."""

    def labels(wanted: Bools) -> Text:
        return series(model.indicators[place].label for place in np.flatnonzero(wanted))

    spans = np.abs(model.shortfall_scale.spans)
    if model.reference in members:
        means = np.array([observed_moments(column)[0] for column in members[model.reference].T])
        if (drifted := np.abs(means - model.reference_means) > MOST_DRIFT * spans).any():
            yield DRIFTED.format(indicators=labels(drifted))
        rank = groups.set_index("group")["rank"].fillna(1)[model.reference]
        if rank > 1:
            yield NOT_FIRST.format(reference=model.reference, rank=rank)
    if (noisy := spans < LEAST_CONTRAST * np.array(model.reference_sds)).any():
        yield SCATTER.format(indicators=labels(noisy))
    for remark, notice in (DEPARTS, DEPARTURES), (NO_SCORE, UNSCORED):
        if remark in remarks:
            yield notice.format(n=remarks[remark].sum())
    absent = [np.isnan(values).all(axis=0) for values in members.values() if scorable(values).any()]
    if np.any(absent):
        yield UNMEASURED.format(indicators=labels(np.any(absent, axis=0)))
    tested = groups["n"] >= FEWEST_TO_TEST
    if not tested.all():
        yield UNTESTED.format(groups=listing(groups["group"][~tested]))
    if _too_small(sorted(groups["n"][tested])):
        yield SMALL


def _too_small(sizes: list[int]) -> bool:
    """Whether the two smallest groups would fail Holm's strictest step even with no overlap."""
    if len(sizes) < 2:
        return False
    _, p = kruskal_wallis(np.split(np.arange(sizes[0] + sizes[1], dtype=float), [sizes[0]]))
    return p * len(sizes) * (len(sizes) - 1) / 2 > LEVEL
