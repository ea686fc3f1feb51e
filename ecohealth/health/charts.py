"""The charts of a health assessment: grade shares, obstacles and drivers."""

import numpy as np
import pandas as pd

from ecohealth.health.assessment import HealthAssessment
from ecohealth.health.grading.explanation import GRADE_SHARES, OBSTACLE
from ecohealth.model.assessment import Description
from ecohealth.model.palette import SEQUENTIAL, WORST_TO_BEST
from ecohealth.model.period import rows_by_year
from ecohealth.spatial.moran import LEVEL
from ecohealth.study.relate import Q
from ecohealth.views.charts import Axis, Bar, Bars, ShareTable, StackedBars
from ecohealth.views.colouring import Key, fixed_key, numbers
from ecohealth.views.tables import number, p_words, percent, unit_names
from ecohealth.vocabulary.text import Language, Text

NO_GUIDE = Text("† This indicator is not used for advice.", "† 不宜依据该指标制定措施。")
_MOST_LISTED = 40
_GREY = "#cfd8da"

_SHARES = Text("Shares of the health grades", "各健康等级的占比")
_OF_GRADED = Text("Units without a grade are left out.", "未评级的单元不计入。")
_PARTIAL = Text("Partial grades are included: {n:,}.", "其中包括 {n:,} 个不完整评价。")
_OBSTACLES = Text("Obstacles to health", "健康障碍因子")
_MEAN = Text("Mean of all units", "全部单元平均")
_WEAKEST_FIRST = Text(
    "The unit with the lowest index comes first.", "各单元按健康指数由低到高排列。"
)
_IN_YEAR = Text("Their values are for {year}.", "各单元的数值为 {year} 年。")
_DRIVERS = Text("Factors associated with the health index", "健康指数的影响因子")
_NOT_CAUSE = Text(
    "GeoDetector, with a permutation test. A high q shows an association, not a cause.",
    "采用地理探测器及置换检验。q 值高表示存在关联，并不证明因果关系。",
)


def grade_shares(
    shares: pd.DataFrame, description: Description, language: Language
) -> StackedBars | None:
    """Chart the shares by area and by count. `shares` has the five grades for each year."""
    years, partial = rows_by_year(shares), shares["partial_count"].sum()
    columns = [description.column(f"share_of_{of}", GRADE_SHARES) for of in ("area", "units")]
    panels = {
        column.label(language): np.nan_to_num(numbers(shares[column.name])).reshape(len(years), -1)
        for column in columns
        if shares[column.name].notna().any()
    }
    if not panels:
        return None
    return StackedBars(
        title=_SHARES(language),
        rows=[period.label for period in years],
        shares=panels,
        key=fixed_key(description.column("grade"), language),
        notes=[_OF_GRADED, _PARTIAL.format(n=partial)] if partial else [_OF_GRADED],
    )


def obstacles(result: HealthAssessment, language: Language) -> ShareTable | None:
    """Chart each year's mean obstacle degrees, and each unit's in the last year if they are few."""
    if (known := result.obstacles.dropna(axis="columns", how="all")).empty:
        return None
    means = [result.mean_obstacles(period) for period in result.periods]
    table = pd.DataFrame(means, [f"{_MEAN(language)} {p.label}".strip() for p in result.periods])
    last, notes = result.latest, []
    if 1 < len(units := result.units_in(last)) <= _MOST_LISTED:
        units = units.sort_values("index", kind="stable")
        table = pd.concat([table, known.loc[units.index].set_axis(unit_names(units))])
        notes.append(_WEAKEST_FIRST)
        if len(result.periods) > 1:
            notes.append(_IN_YEAR.format(year=last.label))
    if {*known} - {*result.fitted.advisable}:
        notes.append(NO_GUIDE)
    return ShareTable(
        title=_OBSTACLES(language),
        subtitle=OBSTACLE.meaning(language),
        shares=table[known.columns].rename(columns=lambda name: _label(result, name, language)),
        rule_after=len(result.periods),
        notes=notes,
    )


def mean_obstacles(result: HealthAssessment, language: Language) -> Bars | None:
    """Chart the mean obstacle degrees of the latest year, with the largest first."""
    means, advisable = result.mean_obstacles(result.latest).dropna(), result.fitted.advisable
    means = means.sort_values(ascending=False, kind="stable")
    if means.empty:
        return None
    bars = [
        Bar(share, percent(share), WORST_TO_BEST[1] if name in advisable else _GREY)
        for name, share in means.items()
    ]
    return Bars(
        title=Text("Mean obstacle degree", "平均障碍度")(language),
        subtitle=result.latest.label,
        rows=[_label(result, name, language) for name in means.index],
        panels={"": bars},
        axis=Axis(),
        notes=[NO_GUIDE] if {*means.index} - {*advisable} else [],
    )


def drivers(result: HealthAssessment, language: Language) -> Bars | None:
    tested = result.frames.get("drivers")
    if tested is None or tested["q"].isna().all():
        return None
    factors = tested.groupby("factor")["q"].mean().sort_values(ascending=False).index
    key = Key("", (SEQUENTIAL[4], _GREY), (f"p ≤ {LEVEL}", f"p > {LEVEL}"))

    def bar(q: float, p: float) -> Bar:
        words = number(q, 2) if np.isnan(p) else f"{number(q, 2)} ({p_words(p)})"
        return Bar(q, "–" if np.isnan(q) else words, key.colours[0 if p <= LEVEL else 1])

    panels = {}
    for period in result.periods:
        rows = result.rows_in("drivers", period).set_index("factor").reindex(factors)
        panels[period.label] = list(map(bar, numbers(rows["q"]), numbers(rows["p"])))
    return Bars(
        title=_DRIVERS(language),
        subtitle=next(iter(panels)) if len(panels) == 1 else "",
        rows=list(factors),
        panels=panels,
        axis=Axis(Q.label(language), (0, 1)),
        key=key,
        notes=[_NOT_CAUSE],
    )


def _label(result: HealthAssessment, name: object, language: Language) -> str:
    label = result.label_of(str(name))(language)
    return label if name in result.fitted.advisable else f"{label}\u00a0†"
