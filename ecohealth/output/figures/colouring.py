"""Sorts the values of any column into coloured classes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats, Ints
from ecohealth.model import palette
from ecohealth.output.display import heading
from ecohealth.output.figures.fonts import printable
from ecohealth.output.scales import Scale, are_present, fit_scale, ramp_of
from ecohealth.vocabulary.column import Column
from ecohealth.vocabulary.columns import describe
from ecohealth.vocabulary.terms import CLUSTERS, QUADRANTS
from ecohealth.vocabulary.text import Language, Text
from ecohealth.vocabulary.values import GRADE_COLUMNS, GRADES, value_words

Kind = Literal["health", "stability"]
MISSING = -1

_GRADE = {
    "health": Text("Health grade", "健康等级"),
    "stability": Text("Stability grade", "稳定性等级"),
}
_RELATIVE = Text(
    "{title}, on a scale relative to the units and years of the baseline",
    "{title}（相对尺度：以基准期的全部单元和年份为参照）",
)
_RELATIVE_GRADE = Text(
    "Health grade (relative to the units and years of the baseline)",
    "健康等级（相对等级：以基准期的全部单元和年份为参照）",
)
_OTHERS = Text("{n:,} other values", "其他 {n:,} 类")
_NO_QUADRANT = Text("In no quadrant", "不属于任何象限")


@dataclass(frozen=True)
class Key:
    """What a legend shows."""

    title: str
    colours: tuple[str, ...]
    labels: tuple[str, ...]
    """One for each colour. A stepped scale has one more: they stand at the steps' ends."""
    has_missing: bool = False
    is_uneven: bool = False
    """Whether the steps differ in size."""

    @property
    def is_stepped(self) -> bool:
        return len(self.labels) > len(self.colours)


@dataclass(frozen=True)
class Colouring:
    key: Key
    classes: Ints
    """Each value's place among the key's colours, or MISSING."""


@dataclass(frozen=True, kw_only=True)
class Subject:
    """What decides how a column is worded and coloured."""

    kind: Kind = "health"
    language: Language = "en"
    indicators: Sequence[Column] = ()
    groups: Sequence[Column] = ()
    """Those of `indicators` that are scores on the standard."""
    relative: bool = False
    harmful: frozenset[str] = frozenset()
    """The columns in which more is worse."""

    def describe(self, name: str) -> Column:
        """A wide layer's `grade_2010` is a grade too."""
        stem = re.sub(r"_\d{4}$", "", name)
        for candidate in (name, stem):
            column = describe(candidate, self.indicators, kind=self.kind)
            if column in self.indicators or column.meaning.en:
                return column
        return describe(name)

    def qualified(self, title: Text) -> str:
        """The title of a legend for something that rests on the standard."""
        return (_RELATIVE.format(title=title) if self.relative else title)(self.language)


def colour_column(table: pd.DataFrame, name: str, subject: Subject) -> Colouring:
    """Grades and clusters get their fixed colours, numbers a stepped scale, the rest categories."""
    values, column, language = table[name], subject.describe(str(name)), subject.language
    title, is_indicator = heading(column)(language), column in subject.indicators
    if column.name in GRADE_COLUMNS and not is_indicator:
        grades = pd.to_numeric(values, errors="coerce")
        if (grades.isin(GRADES[subject.kind]) | _words(values).isna()).all():
            return colour_grades(grades, subject)
    if pd.api.types.is_bool_dtype(values) or pd.api.types.infer_dtype(values) == "boolean":
        answers = value_words("borderline")
        colours = {True: palette.CATEGORIES[0], False: palette.CLUSTER_COLOURS["not significant"]}
        return colour_classes(
            values, title, {k: (answers[k](language), colours[k]) for k in colours}
        )
    if pd.api.types.is_numeric_dtype(values.infer_objects()):
        if (column.name in ("index", "score") and not is_indicator) or column in subject.groups:
            title = subject.qualified(heading(column))
        return colour_numbers(numbers(values), title, ramp_of(column.name, subject.harmful))
    words = _words(values)
    is_spatial = words.notna().any() or column.name in ("cluster", "quadrant")
    if is_spatial and words.dropna().isin(CLUSTERS).all():
        return _colour_clusters(table, words, column, language)
    known = value_words(column.name, subject.indicators, kind=subject.kind)
    return _colour_words(words, title, known, language)


def colour_grades(grades: pd.Series, subject: Subject) -> Colouring:
    colours, language = palette.grade_colours(subject.kind), subject.language
    title = _RELATIVE_GRADE if subject.relative else _GRADE[subject.kind]
    classes = {
        n: (f"{n}  {word(language)}", colours[n]) for n, word in GRADES[subject.kind].items()
    }
    return colour_classes(pd.Series(numbers(grades)), title(language), classes)


def colour_classes(
    values: pd.Series, title: str, classes: Mapping[Any, tuple[str, str]]
) -> Colouring:
    """`classes` gives each value's label and colour. All of them are in the key."""
    places = values.astype(object).map({value: place for place, value in enumerate(classes)})
    codes = np.nan_to_num(numbers(places), nan=MISSING).astype(int)
    labels = tuple(label for label, _ in classes.values())
    colours = tuple(colour for _, colour in classes.values())
    return Colouring(Key(title, colours, labels, bool((codes == MISSING).any())), codes)


def colour_numbers(
    values: Floats, title: str, ramp: Sequence[str], *, pool: Floats | None = None
) -> Colouring:
    """The steps are fitted to `pool`, if one is given."""
    return colour_on_scale(values, title, fit_scale(values if pool is None else pool, ramp))


def colour_on_scale(values: Floats, title: str, scale: Scale) -> Colouring:
    present = are_present(values)
    classes = np.where(present, np.searchsorted(scale.cuts, values, side="right"), MISSING)
    key = Key(title, scale.colours, scale.labels, not present.all(), scale.is_uneven)
    return Colouring(key, classes)


def numbers(values: pd.Series) -> Floats:
    return values.astype("Float64").to_numpy(dtype=float, na_value=np.nan)


def _words(values: pd.Series) -> pd.Series:
    """Each value as text, and None for a missing or blank one."""
    codes, distinct = pd.factorize(values.astype(str).mask(values.isna()))
    words = np.array([*(printable(value) or None for value in distinct), None], object)
    return pd.Series(words[codes], index=values.index, dtype=object)


def _colour_clusters(
    table: pd.DataFrame, words: pd.Series, column: Column, language: Language
) -> Colouring:
    labels, always = dict(CLUSTERS), [*QUADRANTS, "not significant"]
    if column.name == "quadrant":
        labels["not significant"], always = _NO_QUADRANT, list(QUADRANTS)
        if "cluster" in table:  # An island, or a unit at the mean, has data but no quadrant.
            words = words.where(words.notna(), _words(table["cluster"]))
    shown = {*always, *words.dropna().unique()} - {"no data"}
    classes = {
        value: (label(language), palette.CLUSTER_COLOURS[value])
        for value, label in labels.items()
        if value in shown
    }
    return colour_classes(words, column.label(language), classes)


def _colour_words(
    words: pd.Series, title: str, known: Mapping[Any, Text], language: Language
) -> Colouring:
    """The commonest values get a colour each, and the rest share one."""
    counts, colours = words.value_counts().sort_index(), palette.CATEGORIES
    kept = counts if len(counts) <= len(colours) else counts.nlargest(len(colours) - 1)
    # Our own values keep their colour when another is absent.
    fixed = len(known) <= len(colours) and counts.index.isin(known).all()
    order = list(known) if fixed else sorted(kept.index)
    classes: dict[Any, tuple[str, str]] = {
        value: (known[value](language) if value in known else value, colour)
        for value, colour in zip(order, colours, strict=False)
        if value in kept
    }
    if others := len(counts) - len(kept):
        classes[""] = (_OTHERS.format(n=others)(language), colours[-1])
        words = words.where(words.isna() | words.isin(kept.index), "")
    return colour_classes(words, title, classes)
