"""The units of a health assessment: boundaries, a grid, a raster's footprint or a table's rows."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyproj
import shapely
from geopandas import GeoDataFrame, GeoSeries

from ecohealth.arrays import Bools, Floats
from ecohealth.errors import InputError
from ecohealth.health.site import UnitsSection
from ecohealth.model.land import KM2_M2
from ecohealth.raster.cell_sizes import footprint, is_true_to_scale
from ecohealth.raster.grid import Grid
from ecohealth.study.year_rasters import MeasurementRules
from ecohealth.tables.table import Table
from ecohealth.vector.crs import area_scale, local_equal_area, map_crs, metres_per_unit
from ecohealth.vector.datasets import layer_files
from ecohealth.vector.grid import make_grid
from ecohealth.vector.units import WHOLE, read_units
from ecohealth.vocabulary.text import Remarks, Text


@dataclass(frozen=True, kw_only=True)
class AssessedUnits:
    labels: pd.DataFrame
    """`id` and `name`."""
    shapes: GeoSeries | None = None
    """A grid's cells are whole here, so that neighbours are found between squares."""
    outlines: GeoSeries | None = None
    """What is drawn: a grid's cells are clipped to the boundary."""
    grid_m: float | None = None
    attributes: Table | None = None
    remarks: Remarks = field(default_factory=dict)
    notices: tuple[Text, ...] = ()
    files: list[Path] = field(default_factory=list)

    @property
    def areas_km2(self) -> Floats:
        """The units' sizes. A grid's cells count as whole."""
        if self.grid_m:
            return np.array([self.grid_m**2 / KM2_M2])
        if self.shapes is None:
            return np.empty(0)
        drawn = self.shapes[shapely.area(self.shapes.to_numpy()) > 0]
        if drawn.empty or (crs := map_crs(drawn)) is None:
            return np.empty(0)
        return drawn.to_crs(crs).area.to_numpy() * metres_per_unit(crs) ** 2 / KM2_M2

    def measured_under(self, rules: MeasurementRules) -> GeoSeries | None:
        return self.outlines if rules.system.clips_cells else self.shapes

    def parts_inside(self, chosen: Bools) -> GeoSeries:
        """Some cells' outlines, and last one whole square, so that not all can miss a raster."""
        assert self.shapes is not None and self.outlines is not None
        return pd.concat([self.outlines[chosen], self.shapes[chosen][:1]], ignore_index=True)

    def select(self, kept: Bools) -> "AssessedUnits":
        """Some of a grid's cells."""
        assert self.shapes is not None and self.outlines is not None
        return replace(
            self,
            labels=self.labels[kept].reset_index(drop=True),
            shapes=self.shapes[kept].reset_index(drop=True),
            outlines=self.outlines[kept].reset_index(drop=True),
        )


def read_assessed_units(section: UnitsSection, grid: Grid | None) -> AssessedUnits:
    """`grid` is that of the earliest land use, if there is any."""
    if section.path is None:
        if grid is None:
            raise InputError("`grid_m` needs boundaries or land use to lay its cells over.")
        whole = GeoDataFrame({"id": [WHOLE], "name": WHOLE}, geometry=footprint(grid))
        return _gridded(whole, section.grid_m, grid) if section.grid_m else _of(whole)
    layer = read_units(
        replace(section.file(section.path), dissolve=section.dissolve and not section.grid_m),
        id=None if section.grid_m else section.id,
        name=None if section.grid_m else section.name,
        numbered=bool(section.grid_m),
    )
    if section.grid_m:
        units = _gridded(layer.frame, section.grid_m, grid)
    else:
        units = replace(_of(layer.frame), attributes=layer.attributes, remarks=layer.remarks)
    return replace(units, notices=layer.notices, files=layer_files(section.path))


def units_of_table(table: Table, *, id: str, name: str | None) -> AssessedUnits:
    ids = table.ids(id)
    names = table.text(name or "name") if name or table.has("name") else ids
    labels = pd.DataFrame({"id": ids, "name": names.where(names != "", ids)})
    return AssessedUnits(labels=labels.drop_duplicates("id", ignore_index=True))


def _of(frame: GeoDataFrame) -> AssessedUnits:
    labels = pd.DataFrame(frame[["id", "name"]])
    return AssessedUnits(labels=labels, shapes=frame.geometry, outlines=frame.geometry)


def _gridded(boundary: GeoDataFrame, size_m: float, grid: Grid | None) -> AssessedUnits:
    """On the raster's own map where that is true to scale, so that cells are not askew."""
    if grid:
        check_grid_size(size_m, grid, boundary.geometry)
    if grid and is_true_to_scale(grid):
        crs = pyproj.CRS.from_user_input(grid.crs)
    else:
        crs = local_equal_area(boundary.geometry)
    cells = make_grid(boundary.geometry, size_m, crs=crs)
    return replace(_of(cells.cells), outlines=cells.outlines, grid_m=size_m)


LEAST_CELLS_ACROSS = 2
# So that 60 m passes on a 30 m raster whose map is not quite true to scale.
SLACK = 0.02


def check_grid_size(size_m: float, raster: Grid, boundary: GeoSeries) -> None:
    """A unit of one raster cell has no pattern to measure."""
    crs = pyproj.CRS.from_user_input(raster.crs)
    left, bottom, right, top = boundary.to_crs(crs).total_bounds
    x, y = (left + right) / 2, (bottom + top) / 2
    with np.errstate(invalid="ignore", divide="ignore"):
        shrink = np.cos(np.radians(y)) if crs.is_geographic else 1 / area_scale(crs, [x], [y])[0]
        cell_m = raster.cell_m * np.sqrt(shrink)
    if size_m < (1 - SLACK) * LEAST_CELLS_ACROSS * cell_m:
        raise InputError(
            f"`grid_m` is {size_m:g}, and the land use has cells of {cell_m:,.4g} m. A grid cell "
            f"must be at least {LEAST_CELLS_ACROSS} of those across to hold a pattern. Give a "
            f"`grid_m` of {round(LEAST_CELLS_ACROSS * cell_m, 1):g} or more."
        )
