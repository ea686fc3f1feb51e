"""The types of chart. The figures draw them all, and the report draws the first four."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats, Ints
from ecohealth.model.palette import HARMFUL
from ecohealth.views.colouring import Colouring, Key, shades_at
from ecohealth.vocabulary.text import Text

_MOST_DOTS = 400


@dataclass(frozen=True)
class Axis:
    label: str = ""
    limits: tuple[float, float] | None = None
    ticks: Sequence[float] | None = None
    is_log: bool = False


@dataclass(frozen=True, kw_only=True)
class Chart:
    form: ClassVar[str] = ""
    title: str
    subtitle: str = ""
    notes: Sequence[Text] = ()


@dataclass(frozen=True, kw_only=True)
class StackedBars(Chart):
    """Each row is a whole, split into the classes of the key."""

    form = "stacked_bars"
    rows: Sequence[str]
    shares: Mapping[str, Floats]
    """By the panel's title: a row for each bar, and a column for each class."""
    key: Key


@dataclass(frozen=True)
class Bar:
    value: float
    """NaN draws no bar."""
    text: str
    colour: str


@dataclass(frozen=True, kw_only=True)
class Bars(Chart):
    form = "bars"
    rows: Sequence[str]
    panels: Mapping[str, Sequence[Bar]]
    """By the panel's title: a bar for each row."""
    axis: Axis
    key: Key | None = None


@dataclass(frozen=True, kw_only=True)
class Dots(Chart):
    """Values as coloured dots in rows."""

    form = "dots"
    rows: Sequence[str]
    members: Sequence[Ints]
    """The values that each row has."""
    values: Floats
    colouring: Colouring
    axis: Axis
    with_means: bool = True
    """Whether each row also shows its mean and SD."""
    marks: Sequence[str] = ()
    """A short text at the right of each row."""

    def summary(self, row: int) -> tuple[float, list[tuple[float, str]]]:
        """A row's mean, and its dots with their colours. In a long row, equal dots are merged."""
        own = self.members[row][np.isfinite(self.values[self.members[row]])]
        values = self.values[own].round(2) if len(own) > _MOST_DOTS else self.values[own]
        dots = list(zip(values.tolist(), self.colouring.fills[own].tolist(), strict=True))
        mean = float(self.values[own].mean()) if len(own) else np.nan
        return mean, list(dict.fromkeys(dots)) if len(own) > _MOST_DOTS else dots


@dataclass(frozen=True, kw_only=True)
class ShareTable(Chart):
    """A table of percentages, each on a colour that darkens with it. Its labels are words."""

    form = "share_table"
    shares: pd.DataFrame
    rule_after: int = 0
    """A line is drawn under this number of rows."""

    @property
    def colours(self) -> np.ndarray:
        values = self.shares.to_numpy(dtype=float)
        depth = np.nan_to_num(values) / max(np.nan_to_num(values).max(), 0.2) * 0.85
        colours = np.reshape(shades_at(HARMFUL, depth.ravel()), values.shape)
        return np.where(np.isnan(values), "#ffffff", colours)


@dataclass(frozen=True)
class Series:
    x: Any
    y: Any
    colour: str
    label: str = ""
    """Its entry in the legend. If it is empty, there is no entry."""
    line: Literal["none", "solid", "steps"] = "none"
    marker: int | None = None
    """Its index among the marker shapes."""
    size: float = 4
    is_ring: bool = False
    """Whether to draw a ring round each point, to highlight it."""
    texts: Sequence[str] = ()
    """A text beside each point."""


@dataclass(frozen=True, kw_only=True)
class Plot:
    series: Sequence[Series]
    title: str = ""
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    rows: Sequence[str] = ()
    """Names in place of the y axis, from the top down."""
    text: str = ""
    """A text in the plot's top left corner."""


@dataclass(frozen=True, kw_only=True)
class Plots(Chart):
    """Points and lines in rows of plots, with one legend."""

    rows: Sequence[Sequence[Plot]]
    height_pt: float
    """Of each row."""
    shares_y: bool = False
    """Whether the plots of a row have one y axis."""
    legend_title: str = ""


@dataclass(frozen=True)
class Cloud:
    title: str
    x: Floats
    y: Floats
    colouring: Colouring
    slope: float
    """The slope of a line through the mean. With NaN, no line is drawn."""
    text: str
    names: Sequence[str] | None


@dataclass(frozen=True, kw_only=True)
class Quadrants(Chart):
    """Scatter plots round the origin, side by side on one scale."""

    clouds: Sequence[Cloud]
    x_label: str
    y_label: str
    key: Key
