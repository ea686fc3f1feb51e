"""A layer made ready for many maps: projected once, and split into its years."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame, GeoSeries

from ecohealth.arrays import Ints
from ecohealth.errors import InputError
from ecohealth.output.figures.fonts import printable
from ecohealth.output.figures.frame import Frame, Shapes, fit_frame
from ecohealth.output.figures.furniture import Furniture
from ecohealth.output.figures.labels import MOST_NAMED_IN_FULL
from ecohealth.output.figures.plate import Plate, are_cells
from ecohealth.output.figures.style import whole_names
from ecohealth.output.figures.symbols import MARKERS
from ecohealth.output.handover import are_drawable, has_shapes
from ecohealth.vector.crs import map_crs
from ecohealth.vocabulary.text import Text

MOST_NAMED = 400
Size = tuple[float, float | None]
"""A frame's width, and its height if that is fixed, in points."""

_NO_CRS = Text(
    "The layer has no coordinate system, so its maps have no scale bar, north arrow or graticule.",
    "图层没有坐标系，因此地图上没有比例尺、指北针和经纬网。",
)
_NO_SHAPE = Text(
    "Units that have no shape are missing from the maps: {n:,}.",
    "有 {n:,} 个单元没有几何图形，未在地图上显示。",
)
_TOO_MANY = Text(
    "Names are left out of a map of more than {most} units.",
    "单元超过 {most} 个时，地图不标注名称。",
)
_UNNAMED = Text(
    "The most crowded map has room for {shown:,} of the {n:,} names.",
    "最拥挤的地图只能容纳 {n:,} 个名称中的 {shown:,} 个。",
)


@dataclass(frozen=True, eq=False)
class _Units:
    shapes: Shapes
    names: list[str] | None
    markers: Ints


class Atlas:
    def __init__(
        self,
        layer: GeoDataFrame,
        *,
        labels: str | None = None,
        groups: str | None = None,
        by_year: bool = True,
        only_year: Hashable = None,
    ) -> None:
        """`labels` is the column of names, and `groups` the one that gives symbols their shape."""
        if not has_shapes(layer):
            raise InputError("The layer has no shapes to draw. Name a layer that has some.")
        self._is_drawn = are_drawable(layer.geometry)
        geometry = layer.geometry.where(self._is_drawn, None)
        _check_degrees(geometry)
        self.crs = map_crs(geometry[self._is_drawn])
        self.rows = rows_by_year(layer if by_year else layer[[]])
        """The rows of each year, in the years' order."""
        if only_year is not None:
            self.rows = {only_year: self.rows[only_year]}
        markers, groups_found = pd.factorize(layer[groups] if groups else np.zeros(len(layer)))
        self.groups = list(groups_found) if 1 < len(groups_found) <= len(MARKERS) else []
        markers = np.maximum(markers, 0) * bool(self.groups)

        self._units: dict[Hashable, _Units] = {}
        last: tuple[Shapes, _Units] | None = None
        for year, rows in self.rows.items():
            shapes, names = geometry.iloc[rows], None
            if labels is not None and len(rows) <= MOST_NAMED:
                names = [
                    "" if pd.isna(name) else printable(name) for name in layer[labels].iloc[rows]
                ]
            if last is None or last[1].names != names or not _same(last[0], shapes.to_numpy()):
                projected = shapes if self.crs is None else shapes.to_crs(self.crs)
                last = shapes.to_numpy(), _Units(projected.to_numpy(), names, markers[rows])
            self._units[year] = last[1]
        self._labels = labels
        self._furniture: dict[Size, Furniture] = {}
        self._plates: dict[tuple[_Units, Size], Plate] = {}

    def furniture(self, size: Size) -> Furniture:
        if size not in self._furniture:
            shapes = np.concatenate([units.shapes for units in dict.fromkeys(self._units.values())])
            self._furniture[size] = Furniture(fit_frame(shapes, self.crs, *size))
        return self._furniture[size]

    def frame(self, size: Size) -> Frame:
        return self.furniture(size).frame

    def plate(self, year: Hashable, size: Size) -> Plate:
        units = self._units[year]
        if (units, size) not in self._plates:
            names = units.names and whole_names(units.names)
            plate = Plate(units.shapes, self.frame(size), names, units.markers)
            self._plates[units, size] = plate
        return self._plates[units, size]

    def notices(self) -> tuple[Text, ...]:
        """What the maps drawn so far could not show."""
        notices = [_NO_CRS] if self.crs is None else []
        if undrawn := max(int((~self._is_drawn[rows]).sum()) for rows in self.rows.values()):
            notices.append(_NO_SHAPE.format(n=undrawn))
        if self._labels is not None and any(one.names is None for one in self._units.values()):
            notices.append(_TOO_MANY.format(most=MOST_NAMED))
        counts = [
            (len(plate.labels), sum(map(bool, plate.names)))
            for plate in self._plates.values()
            if plate.names is not None
        ]
        shown, named = max(counts, key=lambda count: count[1] - count[0], default=(0, 0))
        if shown < named - undrawn:
            notices.append(_UNNAMED.format(shown=shown, n=named))
        return tuple(notices)


def usual_labels(units: GeoDataFrame) -> str | None:
    """The column that names the units, if they are few enough, and no cells of a grid."""
    column = next((name for name in ("name", "id") if name in units), None)
    rows = max(rows_by_year(units).values(), key=np.size, default=np.arange(0))
    if column is None or len(rows) > MOST_NAMED:
        return None
    has_names = column == "name" and ("id" not in units or not units["name"].equals(units["id"]))
    # A few square districts are no grid.
    if has_names and len(rows) <= MOST_NAMED_IN_FULL:
        return column
    return None if are_cells(units.geometry.to_numpy()[rows]) else column


def rows_by_year(table: pd.DataFrame) -> dict[Hashable, Ints]:
    """Rows without a year come last, under None.

    >>> rows_by_year(pd.DataFrame({"year": [2010, None, 2000, 2010]}))
    {2000: array([2]), 2010: array([0, 3]), None: array([1])}
    """
    if "year" not in table:
        return {None: np.arange(len(table))}
    codes, years = pd.factorize(table["year"], sort=True)
    whole = [
        int(year) if isinstance(year, float) and year % 1 == 0 else year for year in years.tolist()
    ]
    rows = {year: np.flatnonzero(codes == code) for code, year in [*enumerate(whole), (-1, None)]}
    return {year: found for year, found in rows.items() if found.size}


def _same(one: Shapes, other: Shapes) -> bool:
    if len(one) != len(other):
        return False
    both_missing = shapely.is_missing(one) & shapely.is_missing(other)
    return bool((shapely.equals_exact(one, other, 0) | both_missing).all())


def _check_degrees(layer: GeoSeries) -> None:
    _, south, _, north = layer.total_bounds
    if layer.crs is not None and layer.crs.is_geographic and max(-south, north) > 90.001:
        raise InputError(
            f"The layer is declared to be in degrees, but its y runs from {south:,.1f} to "
            f"{north:,.1f}. Declare its true coordinate system, or check that x is the longitude."
        )
