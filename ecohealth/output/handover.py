"""Everything that the writers need to know of a finished assessment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame, GeoSeries

from ecohealth.arrays import Bools
from ecohealth.health.grading.change import Change, Period
from ecohealth.raster.preview import Preview
from ecohealth.vocabulary.column import Column
from ecohealth.vocabulary.text import Language, Text


@dataclass(frozen=True)
class InputFile:
    role: Text
    name: str
    detail: Text


@dataclass(frozen=True, kw_only=True)
class Handover:
    kind: Literal["health", "stability"]
    name: str
    units: pd.DataFrame
    """The rows of results.csv: a GeoDataFrame wherever the units have shapes."""
    tables: Mapping[str, pd.DataFrame]
    """Every other table, by the stem of its file."""
    indicators: tuple[Column, ...]
    groups: tuple[Column, ...] = ()
    """The columns of `units` that score the indicators' groups, and VOR."""
    changes: Mapping[Period, Change] = field(default_factory=dict)
    """Between the years that can be compared."""
    language: Language = "en"
    simulated: bool = False
    source: str = ""
    """The credit line for the data."""
    relative: bool = False
    """Whether the grades are relative to a pool of units, which every legend must say."""
    reference: str = ""
    """The reference group of a survey."""
    notices: tuple[Text, ...] = ()
    """What limits this run, the gravest first."""
    promise: Text | None = None
    """Which system of indicators graded the units, and what it guarantees."""
    standing_limits: tuple[Text, ...] = ()
    """What limits every run of that system."""
    settings: tuple[tuple[Text, Text], ...] = ()
    """What was used, as pairs of a label and a value."""
    inputs: tuple[InputFile, ...] = ()
    landuse_previews: Mapping[int | None, Preview] = field(default_factory=dict)
    ndvi_previews: Mapping[int | None, Preview] = field(default_factory=dict)
    model: Mapping[str, Any] = field(default_factory=dict)
    run: Mapping[str, Any] = field(default_factory=dict)

    @property
    def has_shapes(self) -> bool:
        return has_shapes(self.units)

    @property
    def vital_class(self) -> str:
        """The land class whose pattern is graded, and whose loss or gain is reported."""
        return self.run.get("settings", {}).get("vital_class") or "forest"

    @property
    def years(self) -> list[int]:
        return years_of(self.units, self.kind)

    @property
    def measure(self) -> str:
        """The column that ranks the units."""
        return "index" if self.kind == "health" else "score"


def years_of(units: pd.DataFrame, kind: str) -> list[int]:
    """In order. Empty for a survey, and for data of no stated year."""
    if kind == "stability" or "year" not in units:
        return []
    return sorted(map(int, units["year"].dropna().unique()))


def graded_years(handover: Handover) -> list[int]:
    if not handover.years:
        return []
    return years_of(handover.units[["year", "grade"]].dropna(), handover.kind)


def has_shapes(table: pd.DataFrame) -> bool:
    """Whether any row can be drawn."""
    if not isinstance(table, GeoDataFrame) or table.active_geometry_name is None:
        return False
    return bool(are_drawable(table.geometry).any())


def are_drawable(shapes: GeoSeries) -> Bools:
    """Not missing or empty, nor a point made from blank coordinates."""
    return np.asarray(np.isfinite(shapely.bounds(shapes.to_numpy())).all(axis=1))
