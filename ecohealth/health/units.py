"""The units of a health assessment: boundaries, grid cells, a whole raster or a table's rows."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyproj
import shapely
from geopandas import GeoDataFrame, GeoSeries

from ecohealth.arrays import Bools, Floats
from ecohealth.errors import InputError
from ecohealth.model.land import KM2_M2
from ecohealth.raster.cell_sizes import footprint, is_true_to_scale
from ecohealth.raster.grid import Grid
from ecohealth.study.measurement_rules import MeasurementRules
from ecohealth.tables.table import Table
from ecohealth.vector.crs import area_scale, local_equal_area, map_crs, metres_per_unit
from ecohealth.vector.grid import make_grid
from ecohealth.vector.read import LayerFile
from ecohealth.vector.units import WHOLE, read_units
from ecohealth.vocabulary.text import Remarks, Text

LEAST_CELLS_ACROSS = 2
# This lets 60 m pass on a 30 m raster whose projection is not quite true to scale.
SLACK = 0.02


@dataclass(frozen=True, kw_only=True)
class AssessedUnits:
    labels: pd.DataFrame
    """The columns `id` and `name`."""
    shapes: GeoSeries | None = None
    """Grid cells are whole squares here, so that their neighbours are found correctly."""
    outlines: GeoSeries | None = None
    """The shapes that are drawn. Grid cells are clipped to the boundary."""
    grid_m: float | None = None
    attributes: Table | None = None
    remarks: Remarks = field(default_factory=dict)
    notices: tuple[Text, ...] = ()
    files: list[Path] = field(default_factory=list)

    @property
    def areas_km2(self) -> Floats:
        """The sizes of the units. Grid cells count as whole."""
        if self.grid_m:
            return np.array([self.grid_m**2 / KM2_M2])
        if self.shapes is None:
            return np.empty(0)
        drawn = GeoSeries(self.shapes[shapely.area(self.shapes.to_numpy()) > 0])
        if drawn.empty or (crs := map_crs(drawn)) is None:
            return np.empty(0)
        return drawn.to_crs(crs).area.to_numpy() * metres_per_unit(crs) ** 2 / KM2_M2

    def measured_under(self, rules: MeasurementRules) -> GeoSeries | None:
        return self.outlines if rules.system.clips_cells else self.shapes

    def parts_inside(self, chosen: Bools) -> GeoSeries:
        """Return some outlines, then one whole square, so that some shape is on the raster."""
        assert self.shapes is not None and self.outlines is not None
        parts = [self.outlines[chosen], self.shapes[chosen][:1]]
        return GeoSeries(pd.concat(parts, ignore_index=True))

    def select(self, kept: Bools) -> "AssessedUnits":
        """Keep only some of the grid cells."""
        assert self.shapes is not None and self.outlines is not None
        return replace(
            self,
            labels=self.labels[kept].reset_index(drop=True),
            shapes=GeoSeries(self.shapes[kept].reset_index(drop=True)),
            outlines=GeoSeries(self.outlines[kept].reset_index(drop=True)),
        )


def read_assessed_units(
    file: LayerFile | None,
    *,
    id: str | None = None,
    name: str | None = None,
    grid_m: float | None = None,
    raster: Grid | None = None,
) -> AssessedUnits:
    """`raster` is the grid of the first land use. It is used without a file, and for `grid_m`."""
    if file is None:
        if raster is None:
            raise InputError("`grid_m` needs boundaries or land use to lay its cells over.")
        whole = GeoDataFrame({"id": [WHOLE], "name": WHOLE}, geometry=footprint(raster))
        return _units_of(whole) if grid_m is None else _grid_cells(whole, grid_m, raster)
    if grid_m is None:
        layer = read_units(file, id=id, name=name)
        units = replace(_units_of(layer.frame), attributes=layer.attributes, remarks=layer.remarks)
    else:
        layer = read_units(replace(file, dissolve=False), id=None, numbered=True)
        units = _grid_cells(layer.frame, grid_m, raster)
    return replace(units, notices=layer.notices, files=file.files)


def units_of_table(table: Table, *, id: str, name: str | None) -> AssessedUnits:
    if not len(table):
        raise InputError(f"{table.source}: it has no rows. Give a row for each unit.")
    ids = table.ids(id)
    names = table.text(name or "name") if name or table.has("name") else ids
    labels = pd.DataFrame({"id": ids, "name": names.where(names != "", ids)})
    return AssessedUnits(labels=labels.drop_duplicates("id", ignore_index=True))


def _units_of(frame: GeoDataFrame) -> AssessedUnits:
    labels = pd.DataFrame(frame[["id", "name"]])
    return AssessedUnits(labels=labels, shapes=frame.geometry, outlines=frame.geometry)


def _grid_cells(boundary: GeoDataFrame, size_m: float, grid: Grid | None) -> AssessedUnits:
    """Use the raster's CRS if it is true to scale, so that the cells line up with the raster."""
    if grid:
        _check_grid_size(size_m, grid, boundary.geometry)
    if grid and is_true_to_scale(grid):
        crs = pyproj.CRS.from_user_input(grid.crs)
    else:
        crs = local_equal_area(boundary.geometry)
    cells, outlines = make_grid(boundary.geometry, size_m, crs=crs)
    return replace(_units_of(cells), outlines=outlines, grid_m=size_m)


def _check_grid_size(size_m: float, raster: Grid, boundary: GeoSeries) -> None:
    """Refuse a grid so fine that its cells have no pattern to measure."""
    crs = pyproj.CRS.from_user_input(raster.crs)
    left, bottom, right, top = boundary.to_crs(crs).total_bounds
    x, y = (left + right) / 2, (bottom + top) / 2
    with np.errstate(invalid="ignore", divide="ignore"):
        shrink = np.cos(np.radians(y)) if crs.is_geographic else 1 / area_scale(crs, [x], [y])[0]
        cell_m = raster.cell_m * np.sqrt(shrink)
    if size_m < (1 - SLACK) * LEAST_CELLS_ACROSS * cell_m:
        raise InputError(
            f"`grid_m` is {size_m:g}, and the land use has cells of {cell_m:,.4g} m. A grid cell "
            f"must be at least {LEAST_CELLS_ACROSS} of those wide to hold a pattern. Give a "
            f"`grid_m` of {round(LEAST_CELLS_ACROSS * cell_m, 1):g} or more."
        )
