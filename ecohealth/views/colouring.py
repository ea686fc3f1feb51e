"""Sorts a column's values into coloured classes. Every map, chart and legend gets them here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, to_hex

from ecohealth.arrays import Floats, Ints
from ecohealth.model import palette
from ecohealth.model.column import SHARE, Column
from ecohealth.model.shared_columns import CLUSTER, QUADRANT, YES_NO
from ecohealth.views import breaks
from ecohealth.vocabulary.text import Language, Text, printable

MISSING = -1
# ArcGIS writes the largest float where it has no value.
_FILL = 3e38

_RELATIVE = Text(
    "{title}, on a scale relative to the units and years of the baseline",
    "{title}（相对尺度：以基准期的全部单元和年份为参照）",
)
_RELATIVE_GRADE = Text(
    "{title} (relative to the units and years of the baseline)",
    "{title}（相对等级：以基准期的全部单元和年份为参照）",
)
_OTHERS = Text("{n:,} other values", "其他 {n:,} 类")
_YES_NO_COLOURS = {True: palette.CATEGORIES[0], False: palette.CLUSTER_COLOURS["not significant"]}


@dataclass(frozen=True)
class Key:
    """What a legend shows."""

    title: str
    colours: tuple[str, ...]
    labels: tuple[str, ...]
    """One for each colour. A stepped scale has one more: they stand at the ends of the steps."""
    has_missing: bool = False
    is_uneven: bool = False
    """Whether the steps differ in size."""

    @property
    def is_stepped(self) -> bool:
        return len(self.labels) > len(self.colours)

    @property
    def class_labels(self) -> tuple[str, ...]:
        """One for each colour.

        >>> Key("", ("#000000", "#888888", "#ffffff"), ("0", "1", "2", "3")).class_labels
        ('< 1', '1 – 2', '≥ 2')
        """
        if not self.is_stepped:
            return self.labels
        cuts = self.labels[1:-1]
        to = "…" if cuts[0].startswith("−") else "–"  # A dash would run into the minus signs.
        return f"< {cuts[0]}", *(f"{a} {to} {b}" for a, b in pairwise(cuts)), f"≥ {cuts[-1]}"


@dataclass(frozen=True)
class Colouring:
    key: Key
    classes: Ints
    """Each value's place among the key's colours, or MISSING."""

    @property
    def fills(self) -> np.ndarray:
        return np.array([*self.key.colours, palette.NO_DATA_COLOUR])[self.classes]


def colour_column(rows: pd.DataFrame, column: Column, language: Language) -> Colouring:
    values = rows[column.name]
    if column.name == QUADRANT.name and CLUSTER.name in rows:
        # An island, or a unit at the mean, has data but no quadrant.
        values = _as_words(values).fillna(rows[CLUSTER.name])
    return colour_values(values, column, language)


def colour_values(values: pd.Series, column: Column, language: Language) -> Colouring:
    """Coded values get their fixed colours, numbers get steps, and text gets categories."""
    title = _legend_title(column)(language)
    is_boolean = pd.api.types.infer_dtype(values) == "boolean"
    is_number = pd.api.types.is_numeric_dtype(values.infer_objects()) and not is_boolean
    if is_boolean:
        classes = {key: (YES_NO[key](language), colour) for key, colour in _YES_NO_COLOURS.items()}
        return _in_classes(values, title, classes)
    if is_number and not column.colours:
        return in_steps(numbers(values), title, column)
    coded = pd.Series(numbers(values)) if is_number else _as_words(values)
    if column.is_grade and not is_number and coded.dropna().isin([*map(str, column.colours)]).all():
        coded = coded.astype(float)
    found = set(coded.dropna().unique())
    # The GIS layer of all years has clusters under other names, such as clust_2010.
    fixed = CLUSTER if found and not column.colours else column
    if fixed.colours and found <= fixed.colours.keys():
        found -= {"no data"}
        classes = fixed_classes(fixed, language)
        listed = {v: one for v, one in classes.items() if v in found or v not in fixed.rare}
        return _in_classes(coded, title, listed)
    if is_number:
        return in_steps(numbers(values), column.heading(language), column)
    return _in_categories(coded, title, column.words, language)


def fixed_classes(column: Column, language: Language) -> dict[Any, tuple[str, str]]:
    """The label and the colour of each coded value."""
    return {
        value: (
            f"{value} {label(language)}" if column.is_grade else label(language),
            column.colours[value],
        )
        for value, label in column.words.items()
    }


def fixed_key(column: Column, language: Language) -> Key:
    """The legend of a coded column, without the values that are rare."""
    return colour_values(pd.Series([], dtype=float), column, language).key


def shades(ramp: Sequence[str], count: int) -> tuple[str, ...]:
    return shades_at(ramp, np.linspace(0, 1, count) if count > 1 else np.full(count, 0.5))


def shades_at(ramp: Sequence[str], places: Floats) -> tuple[str, ...]:
    """The colours at places from 0 to 1."""
    return tuple(map(to_hex, LinearSegmentedColormap.from_list("", list(ramp), N=1001)(places)))


def numbers(values: pd.Series) -> Floats:
    return values.astype("Float64").to_numpy(dtype=float, na_value=np.nan)


def _legend_title(column: Column) -> Text:
    title = column.legend_title or column.heading
    if column.percent_steps and column.unit is SHARE:
        title = column.label
    if column.is_relative:
        return (_RELATIVE_GRADE if column.is_grade else _RELATIVE).format(title=title)
    return title


def in_steps(values: Floats, title: str, column: Column, *, every: int = 1) -> Colouring:
    """Steps between round numbers. A value on a break takes the upper step.

    With `every`, the steps are fitted to a sample of the values, which has both extremes.

    >>> in_steps(np.array([0.62, np.nan, 0.7, 0.87]), "", Column("x", Text("", ""))).classes
    array([ 0, -1,  2,  5])
    """
    present = np.abs(values) < _FILL
    known, is_centred, is_uneven = values[present], column.ramp == palette.DIVERGING, False
    if every > 1 and known.size:
        known = np.append(known[::every], [known.min(), known.max()]).astype(float)
    if column.percent_steps:
        ends, sign = np.array(column.percent_steps, float), "%" if column.unit is SHARE else ""
        cuts, is_uneven = ends[1:-1] / 100, not breaks.are_even(ends)
        count, labels = len(ends) - 1, tuple(label + sign for label in breaks.written(ends))
    elif not known.size or (not is_centred and breaks.are_few(known)):
        distinct = np.unique(breaks.tidied(np.unique(known), digits=9 if (known % 1).any() else 15))
        cuts = (distinct[1:] + distinct[:-1]) / 2
        count, labels = len(distinct), breaks.written(distinct)
    else:
        ends = breaks.around_zero(known) if is_centred else breaks.round_breaks(known)
        cuts, is_uneven = ends[1:-1], not breaks.are_even(ends)
        count, labels = len(ends) - 1, breaks.break_labels(ends, known)
    key = Key(title, shades(column.ramp, count), labels, not present.all(), is_uneven)
    return Colouring(key, np.where(present, np.searchsorted(cuts, values, side="right"), MISSING))


def _in_classes(values: pd.Series, title: str, classes: Mapping[Any, tuple[str, str]]) -> Colouring:
    """`classes` gives each value's label and colour. All of them are in the key."""
    codes, distinct = pd.factorize(values)
    places = {value: place for place, value in enumerate(classes)}
    found = np.array([*(places.get(value, MISSING) for value in distinct), MISSING])[codes]
    labels = tuple(label for label, _ in classes.values())
    colours = tuple(colour for _, colour in classes.values())
    return Colouring(Key(title, colours, labels, bool((found == MISSING).any())), found)


def _in_categories(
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
    return _in_classes(words, title, classes)


def _as_words(values: pd.Series) -> pd.Series:
    """Each value as text, and None for a missing or blank one."""
    codes, distinct = pd.factorize(values.astype(str).mask(values.isna()))
    words = np.array([*(printable(value) or None for value in distinct), None], object)
    return pd.Series(words[codes], index=values.index, dtype=object)
