"""What the outputs show of a stability assessment."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from ecohealth.model.column import Column, Table
from ecohealth.model.palette import CATEGORIES, INK
from ecohealth.stability.assessment import StabilityAssessment
from ecohealth.stability.findings import SHORTFALL_SCALE, stability_findings
from ecohealth.stability.tables import (
    BOTH_TRAININGS,
    DISTRIBUTIONS,
    DRAWS,
    ERRORS,
    SHORTFALL,
    TRAININGS,
)
from ecohealth.views.charts import Axis, Chart, Dots, Plot, Plots, Series, ShareTable
from ecohealth.views.colouring import numbers
from ecohealth.views.documents import Explanation, Meter, Sentence
from ecohealth.views.of_report import ReportViews
from ecohealth.views.of_units import GROUP_NOTE
from ecohealth.views.tables import number, p_words, show
from ecohealth.vocabulary.text import Text

_SCORES = Text("Stability by group", "各组稳定性评分")
_SCORE_AXIS = Text("Stability score (smaller is more stable)", "稳定性评分（越小越稳定）")
_REFERENCE = Text("{group} (reference)", "{group}（参照）")
_LETTERS = Text(
    "Groups that share a letter do not differ significantly (Kruskal–Wallis, Holm's correction).",
    "含相同字母的组之间差异不显著（Kruskal–Wallis 检验，Holm 校正）。",
)
_OVERALL = Text("All groups: H = {h}, {p}.", "总体检验：H = {h}，{p}。")
_SHORTFALLS = Text("Shortfalls from the reference", "各组与参照组的差距")
_GROUP_MEANS = Text("Group means", "组平均值")
_DRAWS = Text("Monte Carlo samples", "蒙特卡洛样本")
_NOT_OBSERVED = Text(
    "These are random draws with each group's bootstrap mean and SD, not observations.",
    "图中各点是按各组自助法均值和标准差随机生成的样本，并非实测值。",
)
_ERRORS = Text("Test errors by epochs of training", "不同训练轮数的测试误差")
_TRAININGS = Text("Mean scores under the two trainings", "两种训练方式下的组平均评分")
_DOTS_AND_MEANS = Text(
    "A dot is a quadrat, and the bar is the group's mean. Smaller is more stable.",
    "圆点为样方，竖线为组均值。评分越小越稳定。",
)
_LIMIT = Text(
    "A score measures how near a quadrat is to the reference group, in the chosen indicators "
    "and at the time of the survey. It does not predict how the vegetation will develop.",
    "评分衡量的是调查时样方在所选指标上与参照组的接近程度，并非对植被未来状况的预测。",
)

_SHORTFALL_METHOD = Text(
    "A quadrat's shortfall in an indicator runs from 0, at the mean of the reference group, to 1, "
    "at the value declared for bare ground. In an indicator declared two-sided, passing the "
    "reference counts as much as falling short of it. "
    "The formula 1 + 4 × the mean shortfall labels Monte "
    "Carlo samples drawn from each group's bootstrapped means and standard deviations.",
    "样方在某一指标上的差距以参照组的均值为 0，以设定的裸地退化值为 1；"
    "对设定为双向的指标，超出参照值同样计为差距。按各组自助法估计的"
    "均值和标准差生成蒙特卡洛样本，并以“1 + 4 × 平均差距”作为样本的标签。",
)
_FUZZY_NETWORK = Text(
    "A Takagi–Sugeno fuzzy network is trained on the samples and scores the real quadrats, after "
    "Fu and Li (2023), “Evaluating the stability of artificial sand-binding vegetation by "
    "combining statistical methods and a neural network model”. Unless it was given scored "
    "quadrats to learn from, it restates the formula and adds no evidence of its own. The grade is "
    "the rounded score.",
    "用这些样本训练 T–S 模糊神经网络，再对实测样方评分，方法源自 Fu 和 Li（2023）的论文 "
    "Evaluating the "
    "stability of artificial sand-binding vegetation by combining statistical methods and a neural "
    "network model。若未提供已评分的样方供其学习，网络只是对上述公式的再现，并不提供独立的证据。"
    "评分四舍五入即为等级。",
)
_TESTS = Text(
    "Groups are compared by Kruskal–Wallis tests on the real quadrats' scores, in pairs with "
    "Holm's correction, at the 5% level. The tests assume independent quadrats.",
    "组间比较采用 Kruskal–Wallis 检验，仅使用实测样方的评分；两两比较经 Holm 法校正，"
    "显著性水平为 5%。检验假定各样方相互独立。",
)
_ON_BORDER = Text(
    "Its score is almost on the border between two grades.", "其评分几乎正处于两个等级的分界。"
)
_MARGIN = Text(
    "Its score is {margin} from the nearest border between grades.",
    "其评分距最近的等级分界 {margin}。",
)
_NETWORKS = Text(
    "The trained networks score it from {low} to {high}.",
    "所训练的各网络对它的评分为 {low} 至 {high}。",
)


class StabilityViews(ReportViews[StabilityAssessment]):
    words = {  # noqa: RUF012
        "title": Text("Vegetation stability assessment", "植被稳定性评价报告"),
        "units": Text("Quadrats", "样方"),
        "choose": Text(
            "Choose a quadrat to see why it has its grade.", "选择一个样方，查看其定级依据。"
        ),
        "best": Text("Most stable", "最稳定"),
        "worst": Text("Least stable", "最不稳定"),
    }
    advice = "weakest"
    figure_names = "group_scores group_shortfalls draws errors trainings"

    def findings(self) -> Iterable[tuple[Text, Iterable[Text]]]:
        return stability_findings(self.result)

    def method(self) -> list[Text]:
        return [_SHORTFALL_METHOD, _FUZZY_NETWORK, _TESTS]

    def standing_limits(self) -> list[Text]:
        return [_LIMIT]

    def facts(self) -> list[tuple[Text, str]]:
        return [(Text("Groups", "组别"), str(self.result.group_means.count()))]

    def menu(self) -> list[str]:
        return [*super().menu(), "group"]

    def summary(self) -> tuple[str, pd.DataFrame]:
        return ": scores, from 1 (stable) to 5", self.result.frames["groups"]

    def own_figures(self) -> Iterator[tuple[str, Chart | None]]:
        frames = self.result.frames
        yield "group_scores", self._scores()
        yield "group_shortfalls", self._shortfalls()
        if DRAWS.name in frames:
            yield "draws", self._draws(frames[DRAWS.name])
        if ERRORS.name in frames and frames[ERRORS.name]["epochs"].notna().any():
            yield "errors", self._errors(frames[ERRORS.name].dropna(subset="epochs"))
        if BOTH_TRAININGS.name in frames:
            yield "trainings", self._trainings(frames[BOTH_TRAININGS.name])

    def report_charts(self) -> Iterator[tuple[str, Chart | None]]:
        scores = self._scores()
        yield "scores", scores and replace(scores, notes=[_DOTS_AND_MEANS])
        yield "shortfalls", self._shortfalls()

    def explanation(self) -> Explanation:
        table, reasons = self.result.frames["shortfalls"].set_index("id"), []
        for one in self.description.indicators:
            shortfalls = self.units["id"].map(table["shortfall"][table["indicator"] == one.name])
            meter = Meter(replace(show(shortfalls, SHORTFALL, self.language), decimals=0), 1)
            reasons.append(self.reason(one, meter))
        return self.explained(
            facts=self.pairs("score", "group", "cluster"),
            advice=Text("Its largest shortfall is in {label}.", "差距最大的指标是{label}。"),
            headings=[SHORTFALL.label],
            reasons=reasons,
            firmness=list(self._firmness()),
        )

    def _firmness(self) -> Iterator[Sentence]:
        score, language = self.description.column("score"), self.language
        margins = np.abs(numbers(self.units["score"])[:, None] - [1.5, 2.5, 3.5, 4.5]).min(axis=1)
        margin, near = show(pd.Series(margins), score, language), margins.round(2) == 0
        yield self.say(_ON_BORDER, near)
        yield self.say(_MARGIN, ~near, margin=margin)
        if (scores := self.result.frames.get("scores")) is not None:
            ends = scores.groupby("id")["score"].agg(["min", "max"]).reindex(self.units["id"])
            low, high = (show(ends[end], score, language) for end in ("min", "max"))
            yield self.say(
                _NETWORKS, low.values.round(2) != high.values.round(2), low=low, high=high
            )

    @cached_property
    def _groups(self) -> dict[object, str]:
        """Each group's label, the most stable first."""
        reference = self.result.fitted.reference
        marked = _REFERENCE.format(group=reference)(self.language)
        return {g: marked if g == reference else str(g) for g in self.result.group_means.index}

    @property
    def _score_axis(self) -> Axis:
        return Axis(_SCORE_AXIS(self.language), (0.88, 5.12), range(1, 6))

    def _scores(self) -> Dots | None:
        if self.units["score"].isna().all():
            return None
        frames, members = self.result.frames, self.units.groupby("group", observed=True).indices
        letters = frames["groups"].set_index("group")["letters"].fillna("")
        notes = [GROUP_NOTE, _LETTERS] if letters.any() else [GROUP_NOTE]
        tests = frames["tests"].dropna(subset=["h", "p"])
        for h, p in tests.loc[tests["group_a"].fillna("") == "", ["h", "p"]].to_numpy():
            notes.append(_OVERALL.format(h=number(h, 2), p=p_words(p)))
        return Dots(
            title=_SCORES(self.language),
            rows=list(self._groups.values()),
            members=[np.asarray(members[group]) for group in self._groups],
            values=numbers(self.units["score"]),
            colouring=self.coloured("grade")[1],
            axis=self._score_axis,
            marks=[letters.get(group, "") for group in self._groups],
            notes=notes,
        )

    def _shortfalls(self) -> ShareTable:
        labels = {one.name: one.label(self.language) for one in self.description.indicators}
        table = self.result.frames["group_shortfalls"].set_index(["group", "indicator"])
        table = table["shortfall"].unstack().reindex(index=list(self._groups), columns=list(labels))
        return ShareTable(
            title=_SHORTFALLS(self.language),
            subtitle=_GROUP_MEANS(self.language),
            shares=table.rename(index=self._groups, columns=labels),
            notes=[SHORTFALL_SCALE],
        )

    def _draws(self, draws: pd.DataFrame) -> Plots:
        """A row for each indicator, and a column for each distribution."""
        language, indicators = self.language, self.description.indicators

        def plot(indicator: Column, distribution: str) -> Plot:
            drawn, series = draws[draws["distribution"] == distribution], []
            for place, (group, label) in enumerate(self._groups.items()):
                x, y = drawn.loc[drawn["group"] == group, ["sample", indicator.name]].to_numpy().T
                colour = CATEGORIES[place % len(CATEGORIES)]
                series.append(Series(x, y, colour, label, marker=place, size=2.2))
            title = f"{indicator.heading(language)} · {DISTRIBUTIONS[distribution](language)}"
            sample = self._label("sample", DRAWS) if indicator is indicators[-1] else ""
            return Plot(title=title, series=series, x=Axis(sample))

        return Plots(
            title=_DRAWS(language),
            rows=[[plot(one, name) for name in DISTRIBUTIONS] for one in indicators],
            height_pt=66,
            shares_y=True,
            legend_title=self._label("group", DRAWS),
            notes=[_NOT_OBSERVED],
        )

    def _errors(self, errors: pd.DataFrame) -> Plots:
        errors = errors.astype({"epochs": float}).sort_values("epochs", kind="stable")
        epochs = Axis(self._label("epochs", ERRORS), ticks=errors["epochs"].unique().tolist())
        chosen, plots = errors[errors["chosen"].isin([True])], []
        for measure in "nsce", "mape", "rmse", "mae":
            series = []
            for place, (name, label) in enumerate(DISTRIBUTIONS.items()):
                x, y = errors.loc[errors["distribution"] == name, ["epochs", measure]].to_numpy().T
                series.append(Series(x, y, CATEGORIES[place], label(self.language), "solid", place))
            ring = Series(chosen["epochs"], chosen[measure], INK, self._label("chosen", ERRORS))
            series.append(replace(ring, marker=0, size=9, is_ring=True))
            plots.append(Plot(title=self._label(measure, ERRORS), series=series, x=epochs))
        title, subtitle = _ERRORS(self.language), self._label("published", BOTH_TRAININGS)
        return Plots(title=title, subtitle=subtitle, rows=[plots[:2], plots[2:]], height_pt=100)

    def _trainings(self, trainings: pd.DataFrame) -> Plots:
        means, series = trainings.set_index("group").reindex(list(self._groups)), []
        for place, name in enumerate(TRAININGS):
            x, y = numbers(means[name]), np.arange(len(means)) + 0.36 * place - 0.18
            label, texts = self._label(name, BOTH_TRAININGS), [number(score, 2) for score in x]
            series.append(Series(x, y, CATEGORIES[place], label, marker=place, size=5, texts=texts))
        plot = Plot(series=series, rows=list(self._groups.values()), x=self._score_axis)
        return Plots(title=_TRAININGS(self.language), rows=[[plot]], height_pt=28 * len(means))

    def _label(self, column: str, table: Table) -> str:
        return self.description.column(column, table).label(self.language)
