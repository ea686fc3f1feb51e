"""Maps of how the index, the grades and the vital class changed."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools, Floats
from ecohealth.health.grading.change import Change
from ecohealth.model.palette import DIVERGING
from ecohealth.output.breaks import written
from ecohealth.output.differences import shown_changes, whole_period
from ecohealth.output.display import heading
from ecohealth.output.figures.atlas import Atlas
from ecohealth.output.figures.colouring import (
    Colouring,
    Subject,
    colour_classes,
    colour_numbers,
    colour_on_scale,
    numbers,
)
from ecohealth.output.figures.maps import Map, Panel
from ecohealth.output.handover import Handover
from ecohealth.output.scales import Scale, shades
from ecohealth.vocabulary.columns import describe
from ecohealth.vocabulary.health_columns import SHARE_CHANGES
from ecohealth.vocabulary.text import Text

_INDEX_TITLE = Text("Change in the health index", "健康指数变化")
_GRADE_TITLE = Text("Change in the health grade", "健康等级变化")
_TREND_TITLE = Text("Trend of the health index", "健康指数变化趋势")
_UNTESTED = Text(
    "A slope may be due to chance: the table of trends gives its confidence interval, "
    "from five years on.",
    "斜率可能由随机因素造成；有五期及以上数据时，其置信区间见趋势表。",
)
_NOT_COMPARED = Text(
    "A unit has no data here if a year gave it no grade, or if missing data or water cover other "
    "parts of it in each year.",
    "某一期未定级，或两期的数据缺失或水域范围不同的单元，此处显示为无数据。",
)
_POINTS = Text("{label} (percentage points)", "{label}（百分点）")
# Fixed, since equal steps would show a loss of 19 points as no change where others lost all.
_POINT_ENDS = np.array([-100.0, -50, -20, -5, -1, 1, 5, 20, 50, 100])
_POINT_SCALE = Scale(_POINT_ENDS[1:-1], shades(DIVERGING, 9), written(_POINT_ENDS), is_uneven=True)
_WHOLE = Text("{period} (whole period)", "{period}（全期）")
_MOVES = {
    -2: (Text("Down 2 or more", "下降 2 级及以上"), DIVERGING[0]),
    -1: (Text("Down 1", "下降 1 级"), "#dfa24f"),
    0: (Text("Unchanged", "不变"), DIVERGING[3]),
    1: (Text("Up 1", "上升 1 级"), "#6cbfb5"),
    2: (Text("Up 2 or more", "上升 2 级及以上"), DIVERGING[-1]),
}


def change_maps(atlas: Atlas, handover: Handover, subject: Subject) -> Iterator[tuple[str, Map]]:
    if not (shown := shown_changes(handover)):
        return
    units, years, language = handover.units, handover.years, subject.language

    def changes(of: Callable[[Change], pd.Series]) -> list[Floats]:
        """For each period, in the order of its later year's rows."""
        ids = (units["id"].iloc[atlas.rows[end]] for _, end in shown)
        return [numbers(own.map(of(one))) for own, one in zip(ids, shown.values(), strict=True)]

    def panels(colouring: Colouring, partial: Sequence[Bools | None] = ()) -> list[Panel]:
        titles = [f"{start}–{end}" for start, end in shown]
        if len(shown) > 1 and whole_period(handover):
            titles[-1] = _WHOLE.format(period=titles[-1])(language)
        ends = [end for _, end in shown]
        parts = np.split(colouring.classes, np.cumsum([len(atlas.rows[end]) for end in ends]))
        marks = partial or [None] * len(ends)
        return [Panel(*panel) for panel in zip(titles, ends, parts, marks, strict=False)]

    column, values = describe("index_change"), np.concatenate(changes(lambda c: c.index_change))
    colouring = colour_numbers(values, subject.qualified(column.label), DIVERGING)
    partial = [marks == 1 for marks in changes(lambda change: change.units["partial"])]
    title, meaning = _INDEX_TITLE(language), column.meaning(language)
    marked = panels(colouring, partial)
    yield "change", Map(title=title, subtitle=meaning, key=colouring.key, panels=marked)

    moves = pd.Series(np.concatenate(changes(lambda change: change.grade_change)).clip(-2, 2))
    classes = {move: (label(language), colour) for move, (label, colour) in _MOVES.items()}
    colouring = colour_classes(moves, subject.qualified(_GRADE_TITLE), classes)
    title, notes = _GRADE_TITLE(language), [_NOT_COMPARED] if colouring.key.has_missing else []
    yield "grade_change", Map(title=title, key=colouring.key, panels=panels(colouring), notes=notes)

    if f"share_{handover.vital_class}" in units:
        share = SHARE_CHANGES[handover.vital_class]
        points = 100 * np.concatenate(changes(lambda change: change.units[share.name]))
        title = share.label(language)
        colouring = colour_on_scale(points, _POINTS.format(label=title)(language), _POINT_SCALE)
        yield "share_change", Map(title=title, key=colouring.key, panels=panels(colouring))

    if (trends := handover.tables.get("trends")) is not None:
        column, ids = describe("slope_per_year"), units["id"].iloc[atlas.rows[years[-1]]]
        slopes = numbers(ids.map(trends.set_index("id")[column.name]))
        colouring = colour_numbers(slopes, subject.qualified(heading(column)), DIVERGING)
        panel = Panel(f"{years[0]}–{years[-1]}", years[-1], colouring.classes)
        title, meaning = _TREND_TITLE(language), column.meaning(language)
        yield (
            "trend",
            Map(
                title=title, subtitle=meaning, key=colouring.key, panels=[panel], notes=[_UNTESTED]
            ),
        )
