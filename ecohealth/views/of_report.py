"""The view of an assessment's report: its findings, its map and the explanation of each grade."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools
from ecohealth.model.column import Column
from ecohealth.model.shared_columns import RESULTS
from ecohealth.views.charts import Chart
from ecohealth.views.colouring import MISSING, Colouring
from ecohealth.views.documents import (
    Entry,
    Explanation,
    Explorer,
    MapChoice,
    Meter,
    Reason,
    Report,
    Section,
    Sentence,
)
from ecohealth.views.maps import shapes_of
from ecohealth.views.of_assessment import AssessmentViews, Finished
from ecohealth.views.tables import Shown, are_partial, show
from ecohealth.vocabulary.terms import RELATIVE_GRADES, SIMULATED_RESULTS
from ecohealth.vocabulary.text import Text, paragraph

_MOST_NOTEBOOK_ROWS = 20
MOST_FULL_ROWS = 50_000
"""With longer results, the report keeps only the columns that its map and panel show."""
_ONE_SCALE = Text("The classes are the same in every year.", "各年份采用同一分级。")
_FEWER_COLUMNS = Text(
    "To keep this page small, some columns are only in results.csv.",
    "为控制本页大小，部分字段仅见于 results.csv。",
)
_MORAN_METHOD = Text(
    "Global and local Moran's I measure how alike neighbours are, and are tested by "
    "permutation at the 5% level. Among very many units, the local tests are corrected for "
    "false discoveries.",
    "全局和局部莫兰指数用于衡量相邻单元的相似程度，以置换法检验，显著性水平为 5%。"
    "单元很多时，局部检验经错误发现率（FDR）校正。",
)
_SOME_ROWS = Text(
    "The first {shown} of {rows:,} rows. All are in .units.",
    "共 {rows:,} 行，此处为前 {shown} 行，全部内容见 .units。",
)


class ReportViews(AssessmentViews[Finished]):
    words: ClassVar[Mapping[str, Text]]
    """The words that `Report.words` lists."""
    advice: ClassVar[str]
    """The column that names what to improve first."""

    @abstractmethod
    def findings(self) -> Iterable[tuple[Text, Iterable[Text]]]:
        """Each topic with its sentences. A topic that has none is left out."""

    @abstractmethod
    def method(self) -> Iterable[Text]:
        """A paragraph for each step that this run took."""

    @abstractmethod
    def report_charts(self) -> Iterable[tuple[str, Chart | None]]:
        """Under the findings."""

    @abstractmethod
    def explanation(self) -> Explanation: ...

    def menu(self) -> list[str]:
        """The columns that the report's map offers."""
        return ["grade", self.description.kind.measure, "cluster", "quadrant", self.advice]

    def facts(self) -> Iterable[tuple[Text, str]]:
        """Facts for the report's heading, between the counts of units and of indicators."""
        if years := [label for label in self.periods if label]:
            yield Text("Years" if years[1:] else "Year", "年份"), " · ".join(years)

    def indicator_table(self) -> dict[str, list[str]]:
        """The settings that the report's method section shows."""
        indicators, language = self.description.indicators, self.language
        return {
            Text("Indicator", "指标")(language): [one.heading(language) for one in indicators],
            Text("Meaning", "含义")(language): [one.meaning(language) for one in indicators],
        }

    def report(self) -> Report:
        result, language = self.result, self.language
        found = ((topic, paragraph(sentences)) for topic, sentences in self.findings())
        findings = [Entry(topic(language), text(language)) for topic, text in found if text.en]
        facts = [
            (self.words["units"], f"{len(self.distinct_units):,}"),
            *self.facts(),
            (Text("Indicators", "指标"), str(len(self.description.indicators))),
        ]
        steps = [*self.method(), *([_MORAN_METHOD] if "moran" in result.frames else [])]
        table = self.indicator_table()
        method = Section(
            "method",
            Text("Method", "评价方法")(language),
            paragraphs=[step(language) for step in steps],
            table=table if any(map(any, list(table.values())[1:])) else {},
        )
        return Report(
            credits=self.credits,
            words={key: text(language) for key, text in self.words.items()},
            facts=[Entry(label(language), text) for label, text in facts],
            warning=result.warning(language) if result.warning else "",
            findings=Section("findings", Text("Findings", "主要结论")(language), findings),
            charts=[(name, chart) for name, chart in self.report_charts() if chart],
            explorer=self._explorer(),
            tables=[self.table(table, rows) for table, rows in result.tables.items()],
            sections=[self.data_section(), method, self.settings_section(), self.limits_section()],
        )

    def key_columns(self) -> list[str]:
        """The few columns of the results that a reader wants first."""
        units, kind = self.units, self.description.kind
        names = ["name" if "name" in units and units["name"].notna().all() else "id"]
        if any(self.periods):
            names.append("year")
        names += [kind.groups or "", "grade"]
        if are_partial(units).any():
            names.append("partial")
        return [
            name
            for name in (*names, kind.measure, "borderline", self.advice, "cluster")
            if name in units
        ]

    @cached_property
    def shown(self) -> dict[str, Shown]:
        """The columns of the results that the report has."""
        rows = self.unmarked
        if len(rows) > MOST_FULL_ROWS:
            needed = {"id", "name", "note", "quadrant", *self.key_columns()}
            needed |= {column.name for column in self.scored_columns()}
            rows = rows[[name for name in rows if name in needed]]
        return {one.column.name: one for one in self.table(RESULTS, rows).shown()}

    def say(self, text: Text, when: Bools | pd.Series | None = None, **values: Shown) -> Sentence:
        return Sentence(text(self.language), values, None if when is None else np.asarray(when))

    def pairs(self, *names: str) -> list[Sentence]:
        """Each column's heading and value."""
        columns = [self.shown[name] for name in names if name in self.shown]
        pair = Text("{label}: {{value}}", "{label}：{{value}}")
        return [self.say(pair.format(label=one.heading), value=one) for one in columns]

    def reason(self, indicator: Column, *cells: Shown | Meter, mark: str = "") -> Reason:
        """An indicator's line in the explanation: its value, and then the given cells."""
        label, unit = indicator.label(self.language), indicator.unit(self.language)
        return Reason(label, unit, [self.shown[indicator.name], *cells], mark)

    def explained(self, *, advice: Text, headings: Sequence[Text], **parts: Any) -> Explanation:
        """Add the parts that every assessment has. `headings` follow the indicator's value."""
        titles = Text("Indicator", "指标"), Text("Value", "数值"), *headings
        return Explanation(
            note=self.pairs("note")[0],
            advice=self.say(advice, label=self.shown[self.advice]),
            headings=[title(self.language) for title in titles],
            **parts,
        )

    def first_rows(self) -> tuple[list[Shown], list[str]]:
        """For a notebook: the main columns of the first rows, and the limits of the run."""
        rows, notes = self.unmarked.head(_MOST_NOTEBOOK_ROWS), [*self.result.notices]
        if len(self.units) > len(rows):
            notes.insert(0, _SOME_ROWS.format(shown=len(rows), rows=len(self.units)))
        if self.description.relative:
            notes.append(RELATIVE_GRADES)
        shown = self.table(RESULTS, rows[self.key_columns()]).shown()
        return shown, [note(self.language) for note in notes]

    def map_choice(self, name: str) -> MapChoice:
        """The classes of the printed map, row by row."""
        values, colouring = self.coloured(name)
        rows = np.full(len(self.units), -1)
        for _, period, own in reversed(values.panels):  # A period's first panel is the one shown.
            rows[self.periods[period]] = own
        column = values.column
        shown = self.shown.get(name) if name in self.units else None
        shown = shown or show(
            values.rows[name].reset_index(drop=True).reindex(rows), column, self.language
        )
        notes = (
            [Text("{text}.", "{text}。").format(text=column.meaning)] if column.meaning.en else []
        )
        if column.is_relative:
            notes.append(RELATIVE_GRADES)
        if colouring.key.is_stepped and len(self.periods) > 1:
            notes.append(_ONE_SCALE)
        return MapChoice(
            shown=shown,
            colouring=Colouring(colouring.key, np.append(colouring.classes, MISSING)[rows]),
            partial=np.append(values.partial, False)[rows] if column.can_be_partial else None,
            note=paragraph(notes)(self.language),
        )

    def _explorer(self) -> Explorer:
        units, description, known = self.units, self.description, self.column_names()
        names = (
            [*self.menu(), *(one.name for one in self.scored_columns())] if self.geography else []
        )
        maps = [self.map_choice(name) for name in dict.fromkeys(names) if name in known]
        notes = {
            Text("The grades are relative.", "等级为相对等级。"): description.relative,
            SIMULATED_RESULTS: description.simulated,
            _FEWER_COLUMNS: len(units) > MOST_FULL_ROWS,
        }
        return Explorer(
            periods=self.periods,
            unit_of_row=units["id"].factorize()[0],
            shapes=shapes_of(self.distinct_units),
            columns=self.shown,
            key_columns=self.key_columns(),
            measure=description.kind.measure,
            higher_is_better=description.kind.higher_is_better,
            partial=are_partial(units),
            maps=[one for one in maps if (one.colouring.classes != MISSING).any()],
            explanation=self.explanation(),
            notes=[note(self.language) for note, applies in notes.items() if applies],
        )
