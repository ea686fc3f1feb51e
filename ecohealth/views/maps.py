"""Maps: the shapes that are drawn, and the class of each shape in each panel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame, GeoSeries

from ecohealth.arrays import Bools, Ints
from ecohealth.model.column import Column
from ecohealth.raster.preview import Preview
from ecohealth.views.colouring import MISSING, Key, fixed_key, in_steps
from ecohealth.vocabulary.text import Language, Text

MOST_NAMED = 400
"""A map with more units than this has no names."""
MOST_NAMED_IN_FULL = 40
"""Up to this many units, every name is placed, with a leader line if needed."""
_CELLS_IN_A_SAMPLE = 13


@dataclass(frozen=True, kw_only=True)
class Geography:
    """What all the maps of one result share."""

    shapes: GeoSeries
    """One for each row."""
    rows: Mapping[str, Ints]
    """The rows of each period, by its label."""
    names: pd.Series | None = None
    groups: pd.Series | None = None
    """Each group has its own symbol."""
    groups_title: str = ""


@dataclass(frozen=True)
class Panel:
    title: str
    period: str
    """The period whose shapes are drawn."""
    classes: Ints
    """A class for each row of the period, or for each cell of `raster`."""
    partial: Bools
    """The rows whose value lacks an indicator."""
    raster: Preview | None = None


@dataclass(frozen=True, kw_only=True)
class Map:
    title: str
    key: Key
    panels: Sequence[Panel]
    subtitle: str = ""
    notes: Sequence[Text] = ()

    def only(self, panel: Panel) -> "Map":
        """Keep one panel, with the scale of all panels."""
        key = replace(self.key, has_missing=bool((panel.classes == MISSING).any()))
        return replace(self, key=key, panels=[panel])


def raster_map(
    column: Column, panels: Sequence[tuple[str, str, Preview]], language: Language
) -> Map:
    """The cells of some rasters on one scale, under the borders of the units.

    If the column has coded values, a cell holds the index of its value among them.
    """
    cells = np.concatenate([raster.values.ravel() for *_, raster in panels])
    if column.colours:
        key, classes = fixed_key(column, language), np.nan_to_num(cells, nan=MISSING)
    else:
        colouring = in_steps(cells, column.heading(language), column, every=_CELLS_IN_A_SAMPLE)
        key, classes = colouring.key, colouring.classes
    parts = np.split(classes.astype(np.int8), np.cumsum([one.values.size for *_, one in panels]))
    drawn = [
        Panel(title, period, own.reshape(raster.values.shape), np.zeros(0, bool), raster)
        for (title, period, raster), own in zip(panels, parts, strict=False)
    ]
    return Map(title=(column.title or column.label)(language), key=key, panels=drawn)


def usual_names(units: pd.DataFrame) -> pd.Series | None:
    """The units' names, if they are few enough, and are not the cells of a grid."""
    column, rows = "name" if "name" in units else "id", np.flatnonzero(~units["id"].duplicated())
    if len(rows) > MOST_NAMED or shapes_of(units) is None:
        return None
    has_names = column == "name" and not units["name"].equals(units["id"])
    # A few square districts are not a grid.
    if has_names and len(rows) <= MOST_NAMED_IN_FULL:
        return units[column]
    return None if are_cells(units["geometry"].to_numpy()[rows]) else units[column]


def are_cells(shapes: np.ndarray) -> bool:
    """Whether many shapes have one size and few corners. Shapes at the edge may be clipped."""
    areas = np.nan_to_num(shapely.area(shapes))
    alike = (areas > 0.9 * areas.max()) & (shapely.get_num_coordinates(shapes) <= 7)
    return len(shapes) >= 9 and bool(alike.mean() > 0.25)


def shapes_of(table: pd.DataFrame) -> GeoSeries | None:
    """None unless some row can be drawn."""
    if not isinstance(table, GeoDataFrame) or table.active_geometry_name is None:
        return None
    return table.geometry if are_drawable(table.geometry).any() else None


def are_drawable(shapes: GeoSeries) -> Bools:
    """Whether each shape exists, is not empty, and is not a point with blank coordinates."""
    return np.asarray(np.isfinite(shapely.bounds(shapes.to_numpy())).all(axis=1))
