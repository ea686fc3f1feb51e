"""Sorts a column's values into coloured classes. Every map, chart and legend gets them here."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.ticker import MaxNLocator

from ecohealth.arrays import Floats, Ints
from ecohealth.model import palette
from ecohealth.model.column import SHARE, Column
from ecohealth.model.shared_columns import CLUSTER, QUADRANT, YES_NO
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
_MOST_STEPS = 8
_QUANTILES = np.linspace(0, 1, 7)
# With more values than this, the outer 1% do not count for the range, and the ends are open.
_MOST_VALUES_IN_FULL = 200
# With more of the values than this in one step, a map would be nearly all one colour.
_FULLEST_STEP = 0.6


@dataclass(frozen=True)
class Key:
    """What a legend shows."""

    title: str
    colours: tuple[str, ...]
    labels: tuple[str, ...]
    """One label for each colour. A scale of steps has one more, since they mark the breaks."""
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
        to = "…" if cuts[0].startswith("−") else "–"  # A dash would look like a minus sign.
        return f"< {cuts[0]}", *(f"{a} {to} {b}" for a, b in pairwise(cuts)), f"≥ {cuts[-1]}"


@dataclass(frozen=True)
class Colouring:
    key: Key
    classes: Ints
    """Each value's index among the key's colours, or MISSING."""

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
    """The colours at positions from 0 to 1."""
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
        cuts, is_uneven = ends[1:-1] / 100, not _are_even(ends)
        count, labels = len(ends) - 1, tuple(label + sign for label in _written(ends))
    elif not known.size or (not is_centred and _are_few(known)):
        distinct = np.unique(_tidied(np.unique(known), digits=9 if (known % 1).any() else 15))
        cuts = (distinct[1:] + distinct[:-1]) / 2
        count, labels = len(distinct), _written(distinct)
    else:
        ends = _around_zero(known) if is_centred else _round_breaks(known)
        cuts, is_uneven = ends[1:-1], not _are_even(ends)
        count, labels = len(ends) - 1, _break_labels(ends, known)
    if len(cuts) > 1:  # A change of 0.25 − 0.2 is on the break 0.05, but its float is smaller.
        cuts = cuts - 1e-9 * np.diff(cuts).min()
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
    """The most common values get a colour each, and the rest share one."""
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


def _are_few(values: Floats) -> bool:
    """Whether there is one value (apart from rounding error), or a few consecutive integers."""
    span = np.ptp(values)
    is_constant = span <= 1e-10 * np.abs(values).max()
    return bool(is_constant or (span < _MOST_STEPS and (values % 1 == 0).all()))


def _round_breaks(values: Floats) -> Floats:
    """Equal steps, or six rounded quantile classes if the values are very skewed.

    >>> _round_breaks(np.array([0.62, 0.7, 0.87])).tolist()
    [0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9]
    >>> _round_breaks(np.array([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 990])).tolist()
    [1.0, 3.0, 5.0, 7.0, 9.0, 11.0, 1000.0]
    """
    low, high = _span(values)
    equal = _ticks(low, high)
    fullest = np.bincount(np.searchsorted(equal[1:-1], values, side="right")).max()
    sixths = np.unique(np.quantile(values.clip(low, high), _QUANTILES))
    gaps = np.diff(sixths)
    if fullest <= _FULLEST_STEP * len(values) or len(values) < 10 or len(sixths) < 5:
        return equal
    if gaps.min() < 1e-9 * np.abs(sixths).max():
        return equal
    nearest = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    grain = 10.0 ** np.floor(np.log10(nearest))
    counts = _tidied(sixths / grain)
    counts = np.concatenate([np.floor(counts[:1]), counts[1:-1].round(), np.ceil(counts[-1:])])
    return np.unique(_tidied(counts * grain))


def _around_zero(values: Floats) -> Floats:
    """An odd number of equal steps, so that the step around 0 has a neutral colour.

    >>> _around_zero(np.array([-0.1, 0.5])).tolist()
    [-0.5, -0.3, -0.1, 0.1, 0.3, 0.5]
    """
    reach = np.abs(_span(values)).max()
    reach = reach if reach > 1e-12 else 0.1  # Rounding error does not count as change.
    half = _ticks(0, reach)[1]
    ends = np.arange(1, max(3, math.ceil(reach / half - 1e-9)) + 2, 2) * half
    return _tidied(np.concatenate([-ends[::-1], ends]))


def _are_even(breaks: Floats) -> bool:
    steps = np.diff(breaks)
    return bool(np.ptp(steps) < 0.01 * steps.min())


def _break_labels(breaks: Floats, values: Floats) -> tuple[str, ...]:
    """An end has no label if some values lie beyond it."""
    slack = np.diff(breaks).min() * 1e-3
    exact = (d for d in range(10) if np.abs(breaks.round(d) - breaks).max() < slack)
    decimals = next(exact, None)
    is_plain = decimals is not None and np.abs(breaks).max() < 1e15 and _are_even(breaks)
    labels = list(_written(breaks, decimals=decimals if is_plain else None))
    if values.min() < breaks[0] - slack:
        labels[0] = ""
    if values.max() > breaks[-1] + slack:
        labels[-1] = ""
    return tuple(labels)


def _written(values: Floats, *, decimals: int | None = None) -> tuple[str, ...]:
    """Four digits need no comma, and may be a year. Without `decimals`, each has its own.

    >>> _written(np.array([-1.0, 2020]), decimals=0), _written(np.array([5e3, 1e4]), decimals=0)
    (('−1', '2020'), ('5,000', '10,000'))
    >>> _written(np.array([0.00005, 0.012, 3e-12]))
    ('0.00005', '0.012', '3e−12')
    """
    comma = "," if np.abs(values).max(initial=0) >= 10_000 else ""

    def text(value: float) -> str:
        if decimals is None and 1e-7 <= abs(value) < 1e-4:
            return np.format_float_positional(value, precision=12, fractional=False)
        return f"{value:z{comma}{'.12g' if decimals is None else f'.{decimals}f'}}"

    return tuple(text(value).replace("-", "−") for value in values)


def _tidied(values: Floats, *, digits: int = 13) -> Floats:
    """0.1 + 0.2 must be the 0.3 of its label, or a value of 0.3 would fall in the step below."""
    return np.array([float(f"{value:.{digits}g}") for value in values])


def _span(values: Floats) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    if len(values) > _MOST_VALUES_IN_FULL:
        inner = np.quantile(values, [0.01, 0.99])
        if np.ptp(inner) > 1e-9 * max(abs(low), abs(high)):
            return float(inner[0]), float(inner[1])
    return low, high


def _ticks(low: float, high: float) -> Floats:
    scale = 10.0 ** math.floor(math.log10(high - low))  # The locator fails on very small numbers.
    locator = MaxNLocator(_MOST_STEPS, steps=[1, 2, 2.5, 5, 10])
    ticks = np.asarray(locator.tick_values(low / scale, high / scale))
    return _tidied(ticks.round(9) * scale)
