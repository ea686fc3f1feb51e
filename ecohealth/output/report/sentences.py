"""A finding, and the pieces of sentences that both kinds of report use."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools
from ecohealth.output.display import unit_names
from ecohealth.output.handover import Handover, are_drawable, graded_years, has_shapes
from ecohealth.vocabulary.text import Text, series, verbatim

LEVEL = 0.05
_MOST_NAMED = 8
_MOST_EXAMPLES = 3
_CELL_ID = re.compile(r"[EW]\d+[NS]\d+")


@dataclass(frozen=True)
class Finding:
    topic: Text
    text: Text


def paragraph(sentences: Iterable[Text]) -> Text:
    sentences = list(sentences)
    return Text(" ".join(one.en for one in sentences), "".join(one.zh for one in sentences))


def findings_of(topics: Iterable[tuple[Text, Iterable[Text]]]) -> list[Finding]:
    """A topic about which there is nothing to say is left out."""
    findings = [Finding(topic, paragraph(sentences)) for topic, sentences in topics]
    return [finding for finding in findings if finding.text.en]


def listed(items: Iterable[Text]) -> Text:
    """
    >>> listed(map(verbatim, "abc")).en, listed(map(verbatim, "abcdefghij")).zh
    ('a, b and c', 'a、b、c、d、e、f、g、h等 10 个')
    """
    items = list(items)
    if len(items) > _MOST_NAMED:
        return Text("{some} and {rest:,} more", "{some}等 {count:,} 个").format(
            some=series(items[:_MOST_NAMED]), rest=len(items) - _MOST_NAMED, count=len(items)
        )
    if len(items) < 2:
        return series(items)
    return Text("{some} and {last}", "{some}、{last}").format(
        some=series(items[:-1]), last=items[-1]
    )


def with_figure(label: Text, figure: Text | str) -> Text:
    return Text("{label} ({figure})", "{label}（{figure}）").format(label=label, figure=figure)


def tally(count: int) -> Text:
    """
    >>> tally(0).en, tally(1200).en
    ('none', '1,200')
    """
    return Text(f"{count:,}" if count else "none", f"{count:,}")


def p_value(p: float) -> str:
    """
    >>> p_value(0.0004), p_value(0.02), p_value(0.0503)
    ('p < 0.001', 'p = 0.020', 'p = 0.0503')
    """
    return "p < 0.001" if p < 0.001 else f"p = {p:.{4 if LEVEL < p < 0.051 else 3}f}"


def names(rows: pd.DataFrame) -> list[Text]:
    """A grid cell's id tells nobody where it is, so its place goes with it."""
    found = [verbatim(name) for name in unit_names(rows)]
    is_mapped = has_shapes(rows) and rows.crs is not None and are_drawable(rows.geometry).all()
    if not is_mapped or not _are_cells(rows):
        return found
    middles = rows.representative_point().to_crs(4326)
    return [
        Text("cell {name} at {place}", "位于 {place} 的网格 {name}").format(
            name=name,
            place=f"{abs(y):.3f}°{'S' if y < 0 else 'N'} {abs(x):.3f}°{'W' if x < 0 else 'E'}",
        )
        for name, x, y in zip(found, middles.x, middles.y, strict=True)
    ]


def worth_naming(rows: pd.DataFrame) -> Bools:
    """All but the scraps of cells on a grid's border, whose values are the most extreme."""
    if "area_km2" not in rows or rows.empty or not _are_cells(rows):
        return np.ones(len(rows), bool)
    return ~(rows["area_km2"] < rows["area_km2"].median() / 2).to_numpy()


def _are_cells(rows: pd.DataFrame) -> bool:
    return all(map(_CELL_ID.fullmatch, unit_names(rows)))


def indicator_label(handover: Handover, name: str) -> Text:
    """An indicator's label, or else the name itself, as for a factor."""
    return next((one.label for one in handover.indicators if one.name == name), verbatim(name))


def latest_year(handover: Handover) -> int | None:
    """The year that the findings are about: the last with any grade."""
    return max(graded_years(handover) or handover.years, default=None)


def of_year(handover: Handover, table: pd.DataFrame, year: int | None) -> pd.DataFrame:
    return table[table["year"].eq(year).fillna(False)] if handover.years else table


def spatial_pattern(handover: Handover, year: int | None) -> Iterator[Text]:
    if "moran" not in handover.tables:
        return
    tested = of_year(handover, handover.tables["moran"], year).dropna(subset=["moran_i", "p"])
    if tested.empty:
        return
    moran = tested.iloc[0]
    if moran["p"] > LEVEL:
        verdict = Text(
            "The spatial pattern cannot be told from chance ({test}).",
            "空间分布与随机分布无显著差异（{test}）。",
        )
    elif moran["z"] > 0:
        verdict = Text(
            "Neighbours are more alike than chance would make them ({test}).",
            "相邻位置的数值比随机分布时更为相似，存在显著的空间集聚（{test}）。",
        )
    else:
        verdict = Text(
            "Neighbours differ more than chance would make them ({test}).",
            "相邻位置的差异大于随机分布时的差异（{test}）。",
        )
    test = Text("Moran's I = {i:.2f}, {p}", "莫兰指数 {i:.2f}，{p}")
    yield verdict.format(test=test.format(i=moran["moran_i"], p=p_value(moran["p"])))
    units = of_year(handover, handover.units, year)
    for cluster, sentence in _CLUSTERS[handover.kind].items() if "cluster" in units else ():
        if len(members := units[units["cluster"] == cluster]):
            yield sentence.format(where=_members(handover, members, is_high=cluster == "high-high"))


def _members(handover: Handover, members: pd.DataFrame, *, is_high: bool) -> Text:
    """All of a cluster's members or, of many, the most extreme."""
    if len(members) <= _MOST_NAMED:
        return listed(names(members))
    count = _MANY[handover.kind].format(n=len(members))
    if _are_cells(members):  # Three of a thousand squares would tell nothing.
        return count
    ranked = members.sort_values(handover.measure, ascending=not is_high, kind="stable")
    return _AMONG.format(count=count, some=listed(names(ranked[:_MOST_EXAMPLES])))


_AMONG = Text("{count}, among them {some}", "{count}，包括{some}等")
_MANY = {
    "health": Text("{n:,} units", "共 {n:,} 个单元"),
    "stability": Text("{n:,} quadrats", "共 {n:,} 个样方"),
}
_CLUSTERS = {
    "health": {
        "high-high": Text("High values cluster in {where}.", "高值集聚区：{where}。"),
        "low-low": Text("Low values cluster in {where}.", "低值集聚区：{where}。"),
    },
    "stability": {
        "low-low": Text("Low, stable scores cluster in {where}.", "低分（稳定）集聚区：{where}。"),
        "high-high": Text(
            "High, unstable scores cluster in {where}.", "高分（不稳定）集聚区：{where}。"
        ),
    },
}
SPATIAL_PATTERN = Text("Spatial pattern", "空间格局")
