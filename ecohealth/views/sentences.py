"""The pieces of sentences that the findings of every assessment use."""

import re
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools
from ecohealth.model.assessment import Assessment
from ecohealth.spatial.moran import LEVEL
from ecohealth.views.maps import are_drawable, shapes_of
from ecohealth.views.tables import number, unit_names
from ecohealth.vocabulary.text import Text, series, verbatim

OVERALL = Text("Overall", "总体状况")
SPATIAL_PATTERN = Text("Spatial pattern", "空间格局")
HOW_FIRM = Text("Robustness", "结果的稳健性")

_MOST_NAMED = 8
_MOST_EXAMPLES = 3
_CELL_ID = re.compile(r"[EW]\d+[NS]\d+")
_AMONG = Text("{count}, among them {some}", "{count}，包括{some}等")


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
    """A grid cell's id does not say where it is, so its coordinates go with it."""
    found, shapes = [verbatim(name) for name in unit_names(rows)], shapes_of(rows)
    if (
        shapes is None
        or shapes.crs is None
        or not are_drawable(shapes).all()
        or not _are_cells(rows)
    ):
        return found
    middles = shapes.representative_point().to_crs(4326)
    return [
        Text("cell {name} at {place}", "位于 {place} 的网格 {name}").format(
            name=name,
            place=f"{abs(y):.3f}°{'S' if y < 0 else 'N'} {abs(x):.3f}°{'W' if x < 0 else 'E'}",
        )
        for name, x, y in zip(found, middles.x, middles.y, strict=True)
    ]


def worth_naming(rows: pd.DataFrame) -> Bools:
    """All rows except the small parts of cells on a grid's border, whose values are extreme."""
    if "area_km2" not in rows or rows.empty or not _are_cells(rows):
        return np.ones(len(rows), bool)
    return ~(rows["area_km2"] < rows["area_km2"].median() / 2).to_numpy()


def spatial_pattern(result: Assessment, clusters: Mapping[str, Text], many: Text) -> Iterator[Text]:
    """`clusters` has a sentence for each kind of cluster, and `many` counts its members."""
    if "moran" not in result.frames:
        return
    tested = result.rows_in("moran", result.latest).dropna(subset=["moran_i", "p"])
    if tested.empty:
        return
    moran = tested.iloc[0]
    if moran["p"] > LEVEL:
        verdict = Text(
            "The spatial pattern does not differ significantly from a random one ({test}).",
            "空间分布与随机分布无显著差异（{test}）。",
        )
    elif moran["z"] > 0:
        verdict = Text(
            "Neighbours are more alike than in a random pattern ({test}).",
            "相邻位置的数值比随机分布时更为相似，存在显著的空间集聚（{test}）。",
        )
    else:
        verdict = Text(
            "Neighbours differ more than in a random pattern ({test}).",
            "相邻位置的差异大于随机分布时的差异（{test}）。",
        )
    test = Text("Moran's I = {i}, {p}", "莫兰指数 {i}，{p}")
    yield verdict.format(test=test.format(i=number(moran["moran_i"], 2), p=p_value(moran["p"])))
    units, measure = result.units_in(result.latest), result.description.kind.measure
    for cluster, sentence in clusters.items():
        members = units[units["cluster"] == cluster]
        if len(members) > _MOST_NAMED:
            where = many.format(n=len(members))
            if not _are_cells(members):  # It would not help to name three cells out of a thousand.
                ranked = members.sort_values(
                    measure, ascending=cluster != "high-high", kind="stable"
                )
                where = _AMONG.format(count=where, some=listed(names(ranked[:_MOST_EXAMPLES])))
            yield sentence.format(where=where)
        elif len(members):
            yield sentence.format(where=listed(names(members)))


def _are_cells(rows: pd.DataFrame) -> bool:
    return all(map(_CELL_ID.fullmatch, unit_names(rows)))
