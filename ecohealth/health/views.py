"""What the outputs show of a health assessment."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ecohealth.errors import InputError
from ecohealth.health import charts
from ecohealth.health.assessment import HealthAssessment
from ecohealth.health.columns import GRADE, GRADE_CHANGE, INDEX_CHANGE, SHARE_CHANGES, TREND
from ecohealth.health.findings import health_findings
from ecohealth.health.grading.change import LEAST_YEARS, Change
from ecohealth.health.grading.change_tables import CHANGES, PART
from ecohealth.health.grading.explanation import FIRMNESS, OBSTACLE, POSITION
from ecohealth.health.grading.standard import grade_at
from ecohealth.model.column import Column
from ecohealth.model.systems import SYSTEMS
from ecohealth.views.charts import Chart, StackedBars
from ecohealth.views.colouring import colour_column, colour_values
from ecohealth.views.documents import Explanation, Figures, Layers, Meter, Sentence
from ecohealth.views.maps import Map
from ecohealth.views.of_report import ReportViews
from ecohealth.views.of_units import Values
from ecohealth.views.tables import are_partial, show
from ecohealth.vocabulary.text import Text, paragraph

_MOST_UNITS_IN_SUMMARY = 30
_NO_CHANGE = "A change needs a unit that has a grade in two years. Add a year to the site."
_NO_TREND = "A trend needs a unit that has a grade in {years} years. Add years to the site."
_WHOLE = Text("{period} (whole period)", "{period}（全期）")
_FIRST_TO_LAST = Text(
    "The last year's index minus the first's, from the data that both have",
    "末期健康指数减初期健康指数，仅依据两期共有的数据",
)
_LIMIT = Text(
    "The grades describe the indicators under the chosen standard and weights. They have not been "
    "checked against field observations. Errors in the data also affect them.",
    "等级反映的是各指标在所选标准和权重下的状况，未经实地观测验证；数据本身的误差也会带入结果。",
)

_POSITIONS = Text(
    "Each indicator is placed on a standard of six knots, which gives it a position from 0 (worst) "
    "to 5 (best). The health index is the weighted mean of the positions plus 0.5. An indicator's "
    "obstacle degree is its share of the unit's weighted distance from position 5.",
    "各指标依据由六个节点构成的评价标准换算为位置，0 最差，5 最好。"
    "健康指数为各指标位置的加权平均加 0.5。"
    "障碍度是某一指标在该单元与位置 5 的加权差距中所占的比例。",
)
_GAPS = Text(
    "Where an indicator is missing, the others share its weight, and the grade is marked as "
    "partial. A change uses only the indicators, and the raster cells, that both years have.",
    "某项指标缺失时，其权重由其余指标分担，等级标为不完整评价。变化仅依据两期共有的指标和像元计算。",
)
_NETWORK = Text(
    "The grade is the rounded output of a back-propagation network whose starting weights come "
    "from a genetic search (GA-BPANN), after Li, Wu and Liu, “Regional ecosystem health assessment "
    "using the GA-BPANN model: a case study of Yunnan Province, China”.",
    "等级由遗传算法优化初始权重的 BP 神经网络（GA-BPANN）的输出四舍五入得到，"
    "方法源自 Li、Wu 和 Liu 的论文 "
    "Regional ecosystem health assessment using the GA-BPANN model: a case study of Yunnan "
    "Province, China。",
)
_FROM_THE_STANDARD = Text(
    "The network learns from samples drawn inside the standard's classes, so it restates the "
    "standard and adds no evidence of its own. Ranks, changes and spatial statistics use the "
    "index.",
    "网络的训练样本取自评价标准的各级区间，因此它只是对标准的再现，并不提供独立的证据。"
    "排名、变化和空间统计均以健康指数为准。",
)
_FROM_GIVEN_GRADES = Text(
    "The network also learnt from grades given for some units, and the weights are those that it "
    "learnt. Ranks, changes and spatial statistics use the index.",
    "网络还学习了部分单元的给定等级，各指标的权重由此得到。排名、变化和空间统计均以健康指数为准。",
)
_FIRMNESS = Text(
    "To test the sensitivity of a grade, every weight is changed at random by up to 50%, and the "
    "index is calculated again. This is done many times.",
    "为检验等级的稳健性，将各权重在上下 50% 的范围内多次随机改变，并重新计算健康指数。",
)
_DRIVERS = Text(
    "Possible drivers are tested with GeoDetector's q statistic, by permutation. The test assumes "
    "independent units, so its p is too small where neighbours are similar.",
    "可能的驱动因子采用地理探测器的 q 值，以置换法检验。检验假定各单元相互独立，"
    "相邻单元相似时会高估显著性。",
)

_RANK = Text("Rank: {rank} of {count}", "排名：第 {rank} 位（共 {count} 个）")
_KEPT = Text(
    "With the weights changed at random, it kept this grade in {kept} of trials.",
    "随机改变权重后，在 {kept} 的试验中保持该等级。",
)
_RANK_MOVED = Text("Its rank ranged from {low} to {high}.", "排名介于第 {low} 至第 {high} 位。")
_RANK_HELD = Text("Its rank never changed.", "排名始终不变。")
_BORDERLINE = Text(
    "Its index is close to the border between two grades.", "其指数接近两个等级的分界。"
)
_LED_BY = Text("{change}, led by {label} ({part})", "{change}，主因：{label}（{part}）")
_CHANGE_MAPS = {"change": INDEX_CHANGE, "grade_change": GRADE_CHANGE, "trend": TREND}


class HealthViews(ReportViews[HealthAssessment]):
    words = {  # noqa: RUF012
        "title": Text("Ecosystem health assessment", "生态系统健康评价报告"),
        "units": Text("Units", "评价单元"),
        "choose": Text(
            "Choose a unit to see why it has its grade.", "选择一个单元，查看其定级依据。"
        ),
        "best": Text("Highest index", "指数最高"),
        "worst": Text("Lowest index", "指数最低"),
    }
    advice = "main_obstacle"
    figure_names = "change grade_change share_change trend ranking grade_shares obstacles drivers"

    def findings(self) -> Iterable[tuple[Text, Iterable[Text]]]:
        return health_findings(self.result)

    def method(self) -> Iterator[Text]:
        learnt = _FROM_GIVEN_GRADES if self.result.fitted.learnt_from else _FROM_THE_STANDARD
        yield from (_POSITIONS, paragraph([_NETWORK, learnt]), _GAPS, _FIRMNESS)
        if "drivers" in self.result.frames:
            yield _DRIVERS

    def standing_limits(self) -> list[Text]:
        return [SYSTEMS[self.result.fitted.system].price, _LIMIT]

    def indicator_table(self) -> dict[str, list[str]]:
        weights = [f"{weight:.1%}" for weight in self.result.fitted.weights]
        return super().indicator_table() | {Text("Weight", "权重")(self.language): weights}

    def scored_columns(self) -> Sequence[Column]:
        return *self.description.indicators, *self.result.groups

    def menu(self) -> list[str]:
        grade, index, *rest = super().menu()
        groups = [group.name for group in self.result.groups]
        return [grade, index, INDEX_CHANGE.name, *rest, "grade_kept", *groups]

    def gis_layers(self) -> Layers | None:
        overall = []
        if whole := self.result.whole_period:
            changes = _columns_of(self.result.changes[whole])
            columns = replace(INDEX_CHANGE, meaning=_FIRST_TO_LAST), *SHARE_CHANGES.values()
            overall = [(one, changes[one.name]) for one in columns if one.name in changes]
        layers = super().gis_layers()
        first = ["score", *(group.name for group in self.result.groups)]
        return layers and replace(layers, first=[*layers.first, *first], overall=overall)

    # Changes can be drawn like any other column.

    def table_names(self) -> list[str]:
        return [*super().table_names(), *self._change_names()]

    def table_values(self, name: str) -> Values:
        """A change has a panel from each year to the next, and then one for the whole period."""
        if name not in self._change_names():
            return super().table_values(name)
        result, parts, panels, start = self.result, [], [], 0
        for pair, change in result.shown_changes.items():
            labels = pd.DataFrame(result.units_in(pair.after)[["id", "name"]])
            parts.append(labels.join(_columns_of(change)[[name, "partial"]], on="id"))
            is_whole = pair == result.whole_period and len(result.shown_changes) > 1
            title = _WHOLE.format(period=pair.label)(self.language) if is_whole else pair.label
            panels.append((title, pair.after.label, start + np.arange(len(labels))))
            start += len(labels)
        rows = pd.concat(parts, ignore_index=True)
        return Values(self.description.column(name, CHANGES), rows, panels, are_partial(rows))

    def figure_of(self, name: str, year: int | None) -> Figures:
        if name not in self.column_names():
            if name == TREND.name:
                raise InputError(_NO_TREND.format(years=LEAST_YEARS))
            if name.endswith("_change") and not self.result.shown_changes:
                raise InputError(_NO_CHANGE)
        return super().figure_of(name, year)

    def _change_names(self) -> list[str]:
        if not (changes := list(self.result.shown_changes.values())):
            return []
        shares = [one.name for one in SHARE_CHANGES.values() if one.name in changes[0].units]
        return [INDEX_CHANGE.name, GRADE_CHANGE.name, "grade_from", "grade_to", *shares]

    def own_figures(self) -> Iterator[tuple[str, Map | Chart | None]]:
        known, share = self.table_names(), SHARE_CHANGES[self.result.vital_class]
        for file, column in (*_CHANGE_MAPS.items(), ("share_change", share)):
            if self.geography and column.name in known:
                values = self.table_values(column.name)
                colouring = colour_column(values.rows, values.column, self.language)
                yield file, self.map_of(values, colouring)
        yield "ranking", None if self.geography else self.chart("grade", self.latest_place)
        yield "grade_shares", self._grade_shares()
        yield "obstacles", charts.obstacles(self.result, self.language)
        yield "drivers", charts.drivers(self.result, self.language)

    def report_charts(self) -> Iterator[tuple[str, Chart | None]]:
        shares = self._grade_shares()
        yield "shares", shares and replace(shares, subtitle=list(shares.shares)[-1])
        yield "obstacles", charts.mean_obstacles(self.result, self.language)

    def _grade_shares(self) -> StackedBars | None:
        shares = self.result.frames["grade_shares"]
        return charts.grade_shares(shares, self.description, self.language)

    def explanation(self) -> Explanation:
        result, language, advisable = self.result, self.language, self.result.fitted.advisable
        reasons = []
        for one in self.description.indicators:
            positions = result.positions[one.name]
            grades = colour_values(pd.Series(grade_at(positions.to_numpy())), GRADE, language)
            meter = Meter(show(positions, POSITION, language), 5, grades)
            obstacle = replace(show(result.obstacles[one.name], OBSTACLE, language), decimals=0)
            reasons.append(
                self.reason(one, meter, obstacle, mark="" if one.name in advisable else "†")
            )
        rank, firmness = self._firmness()
        return self.explained(
            facts=[*self.pairs("index"), *rank, *self.pairs("cluster")],
            advice=Text("Its main obstacle is {label}.", "其主要障碍是{label}。"),
            headings=[Text("Position of 5", "位置（满分 5）"), Text("Obstacle", "障碍度")],
            reasons=reasons,
            footnote=charts.NO_GUIDE(language) if any(one.mark for one in reasons) else "",
            firmness=firmness,
            change=self._change_sentences(),
        )

    def _firmness(self) -> tuple[list[Sentence], list[Sentence]]:
        """The sentences about a unit's rank, and its grade's sensitivity to the weights."""
        if FIRMNESS.name not in self.result.frames:
            return [], []
        rows, column = self.beside_units(FIRMNESS.name), self.description.column
        rows["count"] = rows.groupby("year", dropna=False)["rank"].transform("count")
        rank, count, low, high = (
            replace(show(rows[name], column(name, FIRMNESS), self.language), style="count")
            for name in ("rank", "count", "rank_low", "rank_high")
        )
        kept = show(rows["grade_kept"], column("grade_kept", FIRMNESS), self.language)
        return [self.say(_RANK, rank=rank, count=count)], [
            self.say(_KEPT, kept=kept),
            self.say(_RANK_MOVED, low.values < high.values, low=low, high=high),
            self.say(_RANK_HELD, low.values == high.values),
            self.say(_BORDERLINE, are_partial(self.units, "borderline")),
        ]

    def _change_sentences(self) -> list[Sentence]:
        """Each row's change of index, and the indicator that contributed most in that direction."""
        found = pd.DataFrame(np.nan, self.units.index, ["change", "part", "place"])
        for pair, one in self.result.steps.items():
            rows = self.result.periods[pair.after]
            rows = rows[pd.Index(self.units["id"].iloc[rows]).get_indexer(one.units.index)]
            total, parts = one.index_change.to_numpy(), one.parts.to_numpy()
            place = np.nanargmax(parts * np.sign(total[:, None]), axis=1)
            found.iloc[rows] = np.column_stack([total, parts[np.arange(len(rows)), place], place])
        change, part = (
            replace(show(found[name], PART, self.language), style="signed")
            for name in ("change", "part")
        )
        names = found["place"].map(dict(enumerate(self.result.fitted.names)))
        label = show(names, self.description.column(self.advice), self.language)
        moved, led = (one.values.round(one.decimals) != 0 for one in (change, part))
        return [
            self.say(Text("no change", "无变化"), ~moved),
            self.say(Text("{change}", "{change}"), moved & ~led, change=change),
            self.say(_LED_BY, moved & led, change=change, label=label, part=part),
        ]

    def summary(self) -> tuple[str, pd.DataFrame]:
        """List a few units with their last grades, healthiest first. Count many units by grade."""
        words = {grade: f"{grade} {label.en.lower()}" for grade, label in GRADE.words.items()}
        if self.units["id"].nunique() > _MOST_UNITS_IN_SUMMARY:
            counts = self.result.frames["grade_shares"]["count"].to_numpy().reshape(-1, len(words))
            by_year = dict(zip([label or "units" for label in self.periods], counts, strict=True))
            return ": units by grade", pd.DataFrame({"grade": words.values(), **by_year})
        columns, periods = {}, list(self.result.periods)[-4:]
        for period in periods:
            rows = self.result.units_in(period).set_index("id")
            grades = rows["grade"].astype("string").fillna("")
            if period == periods[-1]:
                grades = rows["grade"].astype(float).map(words).fillna("no grade")
            columns[period.label or "grade"] = grades.mask(are_partial(rows), grades + " (partial)")
        advice = {"index": rows["index"], "main obstacle": rows["main_obstacle"]}
        table = pd.DataFrame({"unit": rows["name"], **columns, **advice})
        return "", table.sort_values("index", ascending=False, kind="stable")


def _columns_of(change: Change) -> pd.DataFrame:
    """By id."""
    return change.units.assign(
        index_change=change.index_change, grade_change=change.grade_change.clip(-2, 2)
    )
