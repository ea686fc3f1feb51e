"""The tables of change from each year to the next, and the cautions that go with them."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats
from ecohealth.health.grading.change import Change, Period, is_real
from ecohealth.health.grading.indicator_values import checked_numbers
from ecohealth.health.grading.model import HealthModel
from ecohealth.study.rows import keys_of
from ecohealth.vocabulary.terms import CLUSTERS, HEALTH_GRADES
from ecohealth.vocabulary.text import Remarks, Text

Changes = Mapping[Period, Change]
PERIOD = ["year_from", "year_to"]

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


def grade_shares_table(units: pd.DataFrame) -> pd.DataFrame:
    """The count, area and shares of all five grades in each year, among its graded units."""
    codes, years = keys_of(units)["year"].factorize(sort=True, use_na_sentinel=False)
    graded = units["grade"].notna().to_numpy()
    cells = codes[graded], units["grade"].dropna().to_numpy(dtype=int) - 1
    counts, partial, areas = np.zeros((3, len(years), len(HEALTH_GRADES)))
    np.add.at(counts, cells, 1)
    np.add.at(partial, cells, np.nan_to_num(checked_numbers(units, "partial")[graded]))
    np.add.at(areas, cells, checked_numbers(units, "area_km2")[graded])
    if "area_km2" not in units:
        areas[:] = np.nan
    with np.errstate(invalid="ignore"):
        return pd.DataFrame(
            {
                "year": years.repeat(len(HEALTH_GRADES)),
                "grade": pd.array(list(HEALTH_GRADES) * len(years), dtype="Int64"),
                "count": counts.astype(np.int64).ravel(),
                "area_km2": areas.ravel(),
                "share_of_units": (counts / counts.sum(axis=1, keepdims=True)).ravel(),
                "share_of_area": (areas / areas.sum(axis=1, keepdims=True)).ravel(),
                "partial_count": partial.astype(np.int64).ravel(),
            }
        )


def changes_table(changes: Changes) -> pd.DataFrame:
    """The grades and the change of index of each unit that is graded in both years."""
    return _stacked(
        {
            period: change.units[["grade_from", "grade_to"]].assign(
                index_change=change.index_change, partial=change.units["partial"]
            )
            for period, change in changes.items()
        }
    )


def change_parts_table(changes: Changes) -> pd.DataFrame:
    """Each change of index as a sum over the indicators. One that a year lacks has no part."""

    def long(parts: pd.DataFrame) -> pd.DataFrame:
        rows, columns = np.indices(parts.shape).reshape(2, -1)
        values = {"indicator": parts.columns.take(columns), "part": parts.to_numpy().ravel()}
        return pd.DataFrame(values, index=parts.index.take(rows))

    return _stacked({period: long(change.parts) for period, change in changes.items()})


def grade_changes_table(changes: Changes) -> pd.DataFrame:
    """How many units went from each grade to each, for the moves that occur."""
    moves = _stacked({period: change.units for period, change in changes.items()})
    return _count_moves(moves, "grade", list(HEALTH_GRADES))


def cluster_changes_table(
    units: pd.DataFrame, changes: Changes, clusters_of: Callable[[Floats], np.ndarray]
) -> pd.DataFrame:
    """How many units went from each LISA cluster to each, but for the moves that a gap explains.

    `clusters_of` finds the clusters of one year's indices, given in the units' order.
    """
    by_year, moves = dict(iter(units.set_index("id").groupby("year"))), {}
    for period, change in changes.items():
        ends = [by_year[year] for year in period]
        shown = np.array([end["cluster"].to_numpy(object) for end in ends])
        shared = change.units[["index_from", "index_to"]].reindex(ends[0].index).to_numpy().T
        on_shared = [
            own if np.allclose(index, end["index"], 0, 1e-9, equal_nan=True) else clusters_of(index)
            for own, index, end in zip(shown, shared, ends, strict=True)
        ]
        frame = pd.DataFrame(shown.T, index=ends[0].index, columns=["cluster_from", "cluster_to"])
        moves[period] = frame[is_real(shown, np.array(on_shared))]
    return _count_moves(_stacked(moves), "cluster", list(CLUSTERS))


def change_cautions(
    units: pd.DataFrame, changes: Changes, model: HealthModel
) -> tuple[Remarks, list[Text]]:
    """On each change's later row, and on the run."""
    cautions: dict[tuple[Text, Text], Callable[[Change], pd.Series]] = {
        (NOT_COUNTED, SOME_NOT_COUNTED): lambda change: change.grade_change.isna()
    }
    pattern = np.array([one.group == "organisation" for one in model.indicators])
    if not all(one.guaranteed for one in model.indicators if one.group == "organisation"):
        cautions[PATTERN_ALONE, SOME_BY_PATTERN_ALONE] = lambda one: _by_pattern(one, pattern)
    remarks, notices = {}, []
    for (remark, notice), applies in cautions.items() if changes else ():
        found = _stacked({period: applies(one).to_frame("is") for period, one in changes.items()})
        if found["is"].any():
            marked = pd.MultiIndex.from_frame(found.loc[found["is"], ["id", "year_to"]])
            remarks[remark] = pd.MultiIndex.from_frame(keys_of(units)).isin(marked)
            notices.append(notice.format(count=len(marked), total=len(found)))
    return remarks, notices


def _by_pattern(change: Change, pattern: np.ndarray) -> pd.Series:
    """Whether organisation has turned the change against all the other indicators."""
    opposed = change.parts.loc[:, ~pattern].mul(change.index_change, axis="index").round(12)
    return ~(opposed > 0).any(axis="columns") & (opposed < 0).any(axis="columns")


def _stacked(frames: Mapping[Period, pd.DataFrame]) -> pd.DataFrame:
    """Frames by id, set one below the other with their years."""
    rows = pd.concat(frames, names=[*PERIOD, "id"]).reset_index()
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
