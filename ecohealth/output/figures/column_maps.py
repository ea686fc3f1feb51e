"""The map of one column, with the title and notes that it needs."""

from collections.abc import Iterable

import pandas as pd

from ecohealth.errors import InputError, suggestion
from ecohealth.model.indicators import Indicator
from ecohealth.output.display import PARTLY_KNOWN, are_partial
from ecohealth.output.figures.atlas import Atlas
from ecohealth.output.figures.colouring import Subject, colour_column
from ecohealth.output.figures.maps import Map, yearly_panels
from ecohealth.output.figures.page import Credits
from ecohealth.vocabulary.text import Text

_TITLES = {
    ("health", "grade"): Text("Ecosystem health grades", "生态系统健康等级"),
    ("health", "index"): Text("Ecosystem health index", "生态系统健康指数"),
    ("stability", "grade"): Text("Vegetation stability grades", "植被稳定性等级"),
    ("stability", "score"): Text("Vegetation stability scores", "植被稳定性评分"),
}
_SPATIAL_TITLES = {
    "cluster": Text("LISA clusters", "LISA 集聚图"),
    "quadrant": Text("Moran quadrants", "莫兰象限图"),
}
_OF = Text("{title}: {of}", "{title}：{of}")
_SPATIAL_NOTES = {
    "cluster": Text(
        "A cluster is a unit whose local Moran's I passes a permutation test.",
        "集聚区指局部莫兰指数通过置换检验的单元。",
    ),
    "quadrant": Text(
        "Quadrants set each unit and its neighbours against the mean, with no test of chance.",
        "象限表示各单元及其邻居相对于均值的高低，不论是否显著。",
    ),
}
_HIGH_IS_UNSTABLE = Text("A high score means less stable.", "评分高表示稳定性低。")


def check_columns(table: pd.DataFrame, *names: str | None) -> None:
    known = [str(name) for name, kind in table.dtypes.items() if kind.name != "geometry"]
    for name in names:
        if name is not None and str(name) not in known:
            raise InputError(f'There is no column "{name}" to draw. {suggestion(str(name), known)}')


def words_in(table: pd.DataFrame, names: Iterable[str | None]) -> list[str]:
    """The distinct texts in those of the columns that the table has."""
    columns = [table[name] for name in names if name in table]
    worded = [column.dropna() for column in columns if not pd.api.types.is_numeric_dtype(column)]
    return [value for column in worded for value in column.astype(str).unique()]


def column_title(name: str, subject: Subject, *, of: str | None = None) -> str:
    """`of` is the column that clusters and quadrants were found in."""
    column = subject.describe(str(name))
    if column in subject.indicators:
        title = column.label
    elif column.name in _SPATIAL_TITLES and of is not None:
        title = _OF.format(title=_SPATIAL_TITLES[column.name], of=subject.describe(of).label)
    else:
        title = _SPATIAL_TITLES.get(column.name) or _TITLES.get(
            (subject.kind, column.name), column.label
        )
    year = str(name).removeprefix(column.name).lstrip("_")
    return f"{title(subject.language)} {year}".strip()


def column_map(
    atlas: Atlas,
    table: pd.DataFrame,
    name: str,
    subject: Subject,
    credits: Credits,
    *,
    title: str | None = None,
    of: str | None = None,
) -> Map:
    colouring, column = colour_column(table, name, subject), subject.describe(str(name))
    notes = [_SPATIAL_NOTES[column.name]] if column.name in _SPATIAL_NOTES else []
    if notes and subject.kind == "stability" and of == "score":
        notes.append(_HIGH_IS_UNSTABLE)

    gap = column.gap if isinstance(column, Indicator) and subject.kind == "health" else None
    if gap and colouring.key.has_missing:
        notes.append(gap.on_maps)
    # In a wide layer, `partial_2010` goes with `grade_2010`.
    partial = are_partial(table, "partial" + str(name).removeprefix(column.name))
    partial = partial & (column.name in PARTLY_KNOWN)
    return Map(
        title=column_title(name, subject, of=of) if title is None else title,
        subtitle=column.meaning(subject.language) if colouring.key.is_stepped else "",
        key=colouring.key,
        panels=yearly_panels(atlas, colouring, partial, credits),
        notes=notes,
    )
