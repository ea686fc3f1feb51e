"""The tables of change from each year to the next, and the warnings about them."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats
from ecohealth.health.columns import GRADES, PER_YEAR
from ecohealth.health.grading.change import (
    LEAST_YEARS,
    Change,
    Changes,
    comparable_indices,
    is_real,
    trends_table,
    year_to_year,
)
from ecohealth.health.grading.model import HealthModel
from ecohealth.model.column import Column, Table
from ecohealth.model.palette import DIVERGING
from ecohealth.model.period import Comparison, Rows, keys_of
from ecohealth.vocabulary.terms import CLUSTERS, LAND_CLASSES, NO_DATA
from ecohealth.vocabulary.text import Remarks, Text

PERIOD = ["year_from", "year_to"]

_LAND_USES = LAND_CLASSES | {"nodata": NO_DATA}
PART = Column(
    "part",
    Text("Part of the change", "变化贡献"),
    Text(
        "The indicator's part; the parts sum to the change",
        "该指标的贡献，各指标之和等于指数变化",
    ),
)
CHANGES = Table(
    "changes",
    Text("Changes", "变化"),
    Text("Each unit's change from one year to the next", "各单元在相邻年份之间的变化"),
)
CHANGE_PARTS = Table(
    "change_parts",
    Text("Parts of changes", "变化分解"),
    Text("Each change in index, split among the indicators", "健康指数的变化在各指标间的分解"),
    (PART,),
)
GRADE_CHANGES = Table(
    "grade_changes",
    Text("Grade changes", "等级转移"),
    Text("The number of units for each change of grade", "各等级之间转移的单元数"),
)
CLUSTER_CHANGES = Table(
    "cluster_changes",
    Text("Cluster changes", "集聚类型转移"),
    Text("How many units moved between cluster types", "各集聚类型之间转移的单元数"),
    (
        Column(
            "cluster_from",
            Text("From cluster", "期初集聚类型"),
            Text("The cluster type in the earlier year", "起始年份的集聚类型"),
            words=CLUSTERS,
        ),
        Column(
            "cluster_to",
            Text("To cluster", "期末集聚类型"),
            Text("The cluster type in the later year", "终止年份的集聚类型"),
            words=CLUSTERS,
        ),
    ),
)
TRANSITIONS = Table(
    "transitions",
    Text("Land-use transitions", "土地利用转移"),
    Text("The area of each change from one class to another", "各地类之间转移的面积"),
    (
        Column(
            "class_from",
            Text("From class", "转出地类"),
            Text("The land use in the earlier year", "起始年份的土地利用类型"),
            words=_LAND_USES,
        ),
        Column(
            "class_to",
            Text("To class", "转入地类"),
            Text("The land use in the later year", "终止年份的土地利用类型"),
            words=_LAND_USES,
        ),
    ),
)
TRENDS = Table(
    "trends",
    Text("Trends", "趋势"),
    Text("Each unit's trend in index over all years", "各单元健康指数的多年变化趋势"),
    (
        Column(
            "years",
            Text("Years", "期数"),
            Text("The number of years with an index", "有健康指数的年份数"),
            decimals=0,
        ),
        Column(
            "slope_low",
            Text("Trend, lower bound", "趋势下限"),
            Text("The lower end of its confidence interval", "斜率置信区间的下限"),
            unit=PER_YEAR,
            decimals=4,
            ramp=DIVERGING,
        ),
        Column(
            "slope_high",
            Text("Trend, upper bound", "趋势上限"),
            Text("The upper end of its confidence interval", "斜率置信区间的上限"),
            unit=PER_YEAR,
            decimals=4,
            ramp=DIVERGING,
        ),
    ),
)

NOT_COUNTED = Text(
    "its grade is not compared with the earlier one: missing data or water cover other parts of it",
    "两期的数据缺失或水域范围不同，其等级不与上一期比较",
)
SOME_NOT_COUNTED = Text(
    "In {count:,} of {total:,} changes the two grades are not compared, since missing data or "
    "water cover other parts in each year. The change of index uses only what both years have.",
    "{total:,} 处变化中有 {count:,} 处因两期的数据缺失或水域范围不同而未比较等级；"
    "指数变化仅依据两期共有的数据。",
)
PATTERN_ALONE = Text(
    "pattern alone has moved the index against vigour and resilience",
    "指数的升降仅由景观格局造成，与活力和恢复力的变化方向相反",
)
SOME_BY_PATTERN_ALONE = Text(
    "Landscape pattern alone has moved the index against vigour and resilience in {count:,} of "
    "{total:,} changes, as it can when scraps of forest are cleared or planted. The notes mark "
    "them: judge those by the parts of their change.",
    "{total:,} 处变化中有 {count:,} 处，指数的升降仅由景观格局造成，与活力和恢复力的变化方向相反"
    "（如零星林地被清除或新增时）。这些记录已在备注中标出，请结合变化分解加以判断。",
)


def change_tables(
    units: pd.DataFrame,
    periods: Rows,
    graded: pd.DataFrame,
    changes: Changes,
    transitions: pd.DataFrame | None = None,
    clusters_of: Callable[[Floats], np.ndarray] | None = None,
) -> Iterator[tuple[Table, pd.DataFrame]]:
    """`graded` is from `graded_years`. Changes need two years, and trends need four."""
    if steps := year_to_year(graded, changes):
        yield CHANGES, changes_table(steps)
        yield CHANGE_PARTS, change_parts_table(steps)
        yield GRADE_CHANGES, grade_changes_table(steps)
        if clusters_of:
            yield CLUSTER_CHANGES, cluster_changes_table(units, periods, steps, clusters_of)
    if transitions is not None:
        yield TRANSITIONS, transitions
    if changes and len(graded) >= LEAST_YEARS:
        yield TRENDS, trends_table(comparable_indices(graded, changes))


def changes_table(changes: Changes) -> pd.DataFrame:
    """The grades and the change of index of each unit that is graded in both years."""
    return _stacked(
        {
            pair: change.units[["grade_from", "grade_to"]].assign(
                index_change=change.index_change, partial=change.units["partial"]
            )
            for pair, change in changes.items()
        }
    )


def change_parts_table(changes: Changes) -> pd.DataFrame:
    """Each change of index as a sum over the indicators. One that a year lacks has no part."""

    def long(parts: pd.DataFrame) -> pd.DataFrame:
        rows, columns = np.indices(parts.shape).reshape(2, -1)
        values = {"indicator": parts.columns.take(columns), "part": parts.to_numpy().ravel()}
        return pd.DataFrame(values, index=parts.index.take(rows))

    return _stacked({pair: long(change.parts) for pair, change in changes.items()})


def grade_changes_table(changes: Changes) -> pd.DataFrame:
    """Count the units for each change of grade that occurs."""
    moves = _stacked({pair: change.units for pair, change in changes.items()})
    return _count_moves(moves, "grade", GRADES)


def cluster_changes_table(
    units: pd.DataFrame,
    periods: Rows,
    changes: Changes,
    clusters_of: Callable[[Floats], np.ndarray],
) -> pd.DataFrame:
    """Count the units for each change of LISA cluster, except changes caused by missing data.

    `clusters_of` finds the clusters of one year's indices, given in the units' order.
    """
    by_id, moves = units[["id", "index", "cluster"]].set_index("id"), {}
    for pair, change in changes.items():
        before, after = (by_id.iloc[periods[end]] for end in pair)
        ends = [before, after.reindex(before.index)]
        shown = np.array([end["cluster"].to_numpy(object) for end in ends])
        shared = change.units[["index_from", "index_to"]].reindex(ends[0].index).to_numpy().T
        on_shared = [
            own if np.allclose(index, end["index"], 0, 1e-9, equal_nan=True) else clusters_of(index)
            for own, index, end in zip(shown, shared, ends, strict=True)
        ]
        frame = pd.DataFrame(shown.T, index=ends[0].index, columns=["cluster_from", "cluster_to"])
        moves[pair] = frame[is_real(shown, np.array(on_shared))]
    return _count_moves(_stacked(moves), "cluster", list(CLUSTERS))


def change_cautions(
    units: pd.DataFrame, changes: Changes, model: HealthModel
) -> tuple[Remarks, list[Text]]:
    """Make the notes for the later row of each change, and the notices for the whole run."""
    cautions: dict[tuple[Text, Text], Callable[[Change], pd.Series]] = {
        (NOT_COUNTED, SOME_NOT_COUNTED): lambda change: change.grade_change.isna()
    }
    pattern = np.array([one.group == "organisation" for one in model.indicators])
    if not all(one.guaranteed for one in model.indicators if one.group == "organisation"):
        cautions[PATTERN_ALONE, SOME_BY_PATTERN_ALONE] = lambda one: _by_pattern(one, pattern)
    remarks, notices = {}, []
    for (remark, notice), applies in cautions.items() if changes else ():
        found = _stacked({pair: applies(one).to_frame("is") for pair, one in changes.items()})
        if found["is"].any():
            marked = pd.MultiIndex.from_frame(found.loc[found["is"], ["id", "year_to"]])
            remarks[remark] = pd.MultiIndex.from_frame(keys_of(units)).isin(marked)
            notices.append(notice.format(count=len(marked), total=len(found)))
    return remarks, notices


def _by_pattern(change: Change, pattern: np.ndarray) -> pd.Series:
    """Whether organisation moved the index in the opposite direction to all other indicators."""
    opposed = change.parts.loc[:, ~pattern].mul(change.index_change, axis="index").round(12)
    return ~(opposed > 0).any(axis="columns") & (opposed < 0).any(axis="columns")


def _stacked(frames: Mapping[Comparison, pd.DataFrame]) -> pd.DataFrame:
    """Stack frames that are indexed by id, and add their years."""
    years = [(before.year, after.year) for before, after in frames]
    rows = pd.concat(frames.values(), keys=years, names=[*PERIOD, "id"]).reset_index()
    columns = ["id", *(name for name in rows if name != "id")]
    return rows[columns].astype(dict.fromkeys(PERIOD, "Int64"))


def _count_moves(moves: pd.DataFrame, column: str, order: Sequence[object]) -> pd.DataFrame:
    ends = [f"{column}_from", f"{column}_to"]
    counts = moves.groupby(PERIOD + ends).size().reset_index(name="count")
    return counts.sort_values(
        PERIOD + ends,
        key=lambda values: values.map(order.index) if values.name in ends else values,
        ignore_index=True,
    )
