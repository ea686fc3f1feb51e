"""What the outputs show of a health assessment."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ecohealth.health import charts
from ecohealth.health.assessment import HealthAssessment
from ecohealth.health.columns import GRADE, GRADE_CHANGE, INDEX_CHANGE, SHARE_CHANGES, TREND
from ecohealth.health.findings import health_findings
from ecohealth.health.grading.change import Change
from ecohealth.health.grading.change_tables import PART
from ecohealth.health.grading.explanation import FIRMNESS, OBSTACLE, POSITION
from ecohealth.health.grading.standard import grade_at
from ecohealth.model.column import Column
from ecohealth.model.systems import SYSTEMS
from ecohealth.views.charts import Chart
from ecohealth.views.colouring import colour_values
from ecohealth.views.documents import Explanation, Layers, Meter, Reason, Sentence
from ecohealth.views.maps import Map
from ecohealth.views.of_report import ReportViews
from ecohealth.views.of_units import Values
from ecohealth.views.tables import Shown, are_partial, show
from ecohealth.vocabulary.text import Text, paragraph

_MOST_UNITS_IN_SUMMARY = 30
_WHOLE = Text("{period} (whole period)", "{period}（全期）")
_FIRST_TO_LAST = Text(
    "The last year's index minus the first's, from the data that both have",
    "末期健康指数减初期健康指数，仅依据两期共有的数据",
)
_LIMIT = Text(
    "The grades describe the indicators under the chosen standard and weights. They have not "
    "been checked against field observations, and errors in the data carry into them.",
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
    "To test how firm a grade is, every weight is changed at random by up to a half, and the "
    "index is calculated again. This is done many times.",
    "为检验等级的稳健性，将各权重在上下 50% 的范围内多次随机改变，并重新计算健康指数。",
)
_DRIVERS = Text(
    "Possible drivers are tested with GeoDetector's q statistic, by permutation. The test "
    "takes the units as independent, so it overstates the evidence where neighbours are alike.",
    "可能的驱动因子采用地理探测器的 q 值，以置换法检验。检验假定各单元相互独立，"
    "相邻单元相似时会高估显著性。",
)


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
            overall = [
                (column, changes[column.name]) for column in columns if column.name in changes
            ]
        layers = super().gis_layers()
        first = ["score", *(group.name for group in self.result.groups)]
        return layers and replace(layers, first=[*layers.first, *first], overall=overall)

    # Changes can be drawn like any other column.

    def column_names(self) -> list[str]:
        return list(dict.fromkeys([*super().column_names(), *self._change_names()]))

    def values_of(self, name: str) -> Values:
        """A change has a panel from each year to the next, and then one for the whole period."""
        if name in self.units or name not in self._change_names():
            return super().values_of(name)
        result, parts, panels, start = self.result, [], [], 0
        for pair, change in result.shown_changes.items():
            labels = pd.DataFrame(result.units_in(pair.after)[["id", "name"]])
            parts.append(labels.join(_columns_of(change)[[name, "partial"]], on="id"))
            is_whole = pair == result.whole_period and len(result.shown_changes) > 1
            title = _WHOLE.format(period=pair.label)(self.language) if is_whole else pair.label
            panels.append((title, pair.after.label, start + np.arange(len(labels))))
            start += len(labels)
        rows = pd.concat(parts, ignore_index=True)
        return Values(self.description.column(name), rows, panels, are_partial(rows))

    def _change_names(self) -> list[str]:
        if not (changes := list(self.result.shown_changes.values())):
            return []
        shares = [one.name for one in SHARE_CHANGES.values() if one.name in changes[0].units]
        return [INDEX_CHANGE.name, GRADE_CHANGE.name, "grade_from", "grade_to", *shares]

    def own_figures(self) -> Iterator[tuple[str, Map | Chart | None]]:
        result, language = self.result, self.language
        maps = {
            "change": INDEX_CHANGE,
            "grade_change": GRADE_CHANGE,
            "share_change": SHARE_CHANGES[result.vital_class],
            "trend": TREND,
        }
        if self.geography:
            known = self.column_names()
            yield from (
                (file, self.map(one.name)) for file, one in maps.items() if one.name in known
            )
        else:
            yield "ranking", self.chart("grade")
        yield (
            "grade_shares",
            charts.grade_shares(result.frames["grade_shares"], self.description, language),
        )
        yield "obstacles", charts.obstacles(result, language)
        yield "drivers", charts.drivers(result, language)

    def report_charts(self) -> Iterator[tuple[str, Chart | None]]:
        shares = charts.grade_shares(
            self.result.frames["grade_shares"], self.description, self.language
        )
        yield "shares", shares and replace(shares, subtitle=list(shares.shares)[-1])
        yield "obstacles", charts.mean_obstacles(self.result, self.language)

    def explanation(self) -> Explanation:
        result, language, advisable = self.result, self.language, self.result.fitted.advisable
        reasons = []
        for one in self.description.indicators:
            positions = result.positions[one.name]
            grades = colour_values(pd.Series(grade_at(positions.to_numpy())), GRADE, language)
            cells: list[Shown | Meter] = [
                self.shown[one.name],
                Meter(show(positions, POSITION, language), 5, grades),
                replace(show(result.obstacles[one.name], OBSTACLE, language), decimals=0),
            ]
            mark = "" if one.name in advisable else "†"
            reasons.append(Reason(one.label(language), one.unit(language), cells, mark))
        rank, firmness = self._firmness()
        headings = Text("Position of 5", "位置（满分 5）"), Text("Obstacle", "障碍度")
        return self.explained(
            facts=[*self.pairs("index"), *rank, *self.pairs("cluster")],
            advice=Text("Its main obstacle is {label}.", "其主要障碍是{label}。"),
            headings=headings,
            reasons=reasons,
            footnote=charts.NO_GUIDE(language) if any(one.mark for one in reasons) else "",
            firmness=firmness,
            change=self._change_sentences(),
        )

    def _firmness(self) -> tuple[list[Sentence], list[Sentence]]:
        """The sentence on a unit's rank, and those on how firm its grade is."""
        if FIRMNESS.name not in self.result.frames:
            return [], []
        rows, column = self.beside_units(FIRMNESS.name), self.description.column
        rows["count"] = rows.groupby("year", dropna=False)["rank"].transform("count")
        rank, count, low, high = (
            replace(show(rows[name], column(name, FIRMNESS), self.language), style="count")
            for name in ("rank", "count", "rank_low", "rank_high")
        )
        kept = show(rows["grade_kept"], column("grade_kept", FIRMNESS), self.language)
        place = Text("Rank: {rank} of {count}", "排名：第 {rank} 位（共 {count} 个）")
        return [self.say(place, rank=rank, count=count)], [
            self.say(
                Text(
                    "With the weights changed at random, it kept this grade in {kept} of trials.",
                    "随机改变权重后，在 {kept} 的试验中保持该等级。",
                ),
                kept=kept,
            ),
            self.say(
                Text("Its rank ranged from {low} to {high}.", "排名介于第 {low} 至第 {high} 位。"),
                (low.values < high.values).to_numpy(),
                low=low,
                high=high,
            ),
            self.say(
                Text("Its rank never changed.", "排名始终不变。"),
                (low.values == high.values).to_numpy(),
            ),
            self.say(
                Text(
                    "Its index is close to the border between two grades.",
                    "其指数接近两个等级的分界。",
                ),
                are_partial(self.units, "borderline"),
            ),
        ]

    def _change_sentences(self) -> list[Sentence]:
        """Each row's change of index, and the indicator that did most to move it that way."""
        result, language = self.result, self.language
        (total, part), leader = (
            np.full((2, len(self.units)), np.nan),
            np.full(len(self.units), None),
        )
        for pair, change in result.steps.items():
            rows = result.periods[pair.after]
            rows = rows[pd.Index(self.units["id"].iloc[rows]).get_indexer(change.units.index)]
            total[rows], parts = change.index_change, change.parts.to_numpy()
            along = np.nan_to_num(parts * np.sign(total[rows, None]), nan=-np.inf).argmax(axis=1)
            part[rows], leader[rows] = (
                parts[np.arange(len(rows)), along],
                change.parts.columns[along],
            )
        moved, led = (values.round(PART.decimals) != 0 for values in (total, part))
        values = {
            "change": replace(show(pd.Series(total), INDEX_CHANGE, language), style="signed"),
            "part": replace(show(pd.Series(part), PART, language), style="signed"),
            "label": show(pd.Series(leader), self.description.column("indicator"), language),
        }
        return [
            self.say(Text("no change", "无变化"), ~moved),
            self.say(Text("{change}", "{change}"), moved & ~led, change=values["change"]),
            self.say(
                Text("{change}, led by {label} ({part})", "{change}，主因：{label}（{part}）"),
                moved & led,
                **values,
            ),
        ]

    def summary(self) -> tuple[str, pd.DataFrame]:
        """A few units with their last grades, the healthiest first. Of many, a count by grade."""
        words = {grade: f"{grade} {label.en.lower()}" for grade, label in GRADE.words.items()}
        if self.units["id"].nunique() > _MOST_UNITS_IN_SUMMARY:
            counts = self.result.frames["grade_shares"]["count"].to_numpy().reshape(-1, len(words))
            by_year = {
                label or "units": own for label, own in zip(self.periods, counts, strict=True)
            }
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
