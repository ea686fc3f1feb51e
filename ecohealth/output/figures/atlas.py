"""The shapes of a result, made ready for many maps: projected once, and split by period."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoSeries

from ecohealth.arrays import Ints
from ecohealth.errors import InputError
from ecohealth.output.figures.frame import Frame, Shapes, fit_frame
from ecohealth.output.figures.furniture import Furniture
from ecohealth.output.figures.map_layer import MapLayer
from ecohealth.output.figures.style import whole_names
from ecohealth.output.figures.symbols import MARKERS
from ecohealth.vector.crs import map_crs
from ecohealth.views.maps import MOST_NAMED, Geography, are_drawable
from ecohealth.vocabulary.text import Text, printable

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
    def __init__(self, geography: Geography) -> None:
        self.geography, self.rows = geography, geography.rows
        self._is_drawn = are_drawable(geography.shapes)
        geometry = geography.shapes.where(self._is_drawn, None)
        _check_degrees(geometry)
        self.crs = map_crs(geometry[self._is_drawn])
        groups = np.zeros(len(geometry)) if geography.groups is None else geography.groups
        markers, groups_found = pd.factorize(groups)
        self.groups = list(groups_found) if 1 < len(groups_found) <= len(MARKERS) else []
        markers = np.maximum(markers, 0) * bool(self.groups)

        self._units: dict[str, _Units] = {}
        last: tuple[Shapes, _Units] | None = None
        for period, rows in self.rows.items():
            shapes, names = geometry.iloc[rows], None
            if geography.names is not None and len(rows) <= MOST_NAMED:
                names = ["" if pd.isna(n) else printable(n) for n in geography.names.iloc[rows]]
            if last is None or last[1].names != names or not _same(last[0], shapes.to_numpy()):
                projected = shapes if self.crs is None else shapes.to_crs(self.crs)
                last = shapes.to_numpy(), _Units(projected.to_numpy(), names, markers[rows])
            self._units[period] = last[1]
        self._furniture: dict[Size, Furniture] = {}
        self._layers: dict[tuple[_Units, Size], MapLayer] = {}

    def furniture(self, size: Size) -> Furniture:
        if size not in self._furniture:
            shapes = np.concatenate([units.shapes for units in dict.fromkeys(self._units.values())])
            self._furniture[size] = Furniture(fit_frame(shapes, self.crs, *size))
        return self._furniture[size]

    def frame(self, size: Size) -> Frame:
        return self.furniture(size).frame

    def layer(self, period: str, size: Size) -> MapLayer:
        units = self._units[period]
        if (units, size) not in self._layers:
            names = units.names and whole_names(units.names)
            layer = MapLayer(units.shapes, self.frame(size), names, units.markers)
            self._layers[units, size] = layer
        return self._layers[units, size]

    def notices(self) -> tuple[Text, ...]:
        """What the maps drawn so far could not show."""
        notices = [_NO_CRS] if self.crs is None else []
        if undrawn := max(int((~self._is_drawn[rows]).sum()) for rows in self.rows.values()):
            notices.append(_NO_SHAPE.format(n=undrawn))
        if self.geography.names is not None and any(
            one.names is None for one in self._units.values()
        ):
            notices.append(_TOO_MANY.format(most=MOST_NAMED))
        counts = [
            (len(layer.labels), sum(map(bool, layer.names)))
            for layer in self._layers.values()
            if layer.names is not None
        ]
        shown, named = max(counts, key=lambda count: count[1] - count[0], default=(0, 0))
        if shown < named - undrawn:
            notices.append(_UNNAMED.format(shown=shown, n=named))
        return tuple(notices)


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
