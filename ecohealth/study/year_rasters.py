"""The land use and NDVI of one year: opens them, lays the units over them, and measures them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from geopandas import GeoSeries

from ecohealth.arrays import Bools, Floats
from ecohealth.errors import InputError, Problems
from ecohealth.landscape.levels import Landscapes
from ecohealth.model.indicators import measure
from ecohealth.model.land import KM2_M2, Land
from ecohealth.model.measurement_settings import MeasurementSettings
from ecohealth.raster.cell_sizes import footprint
from ecohealth.raster.legends import UNKNOWN_LEGEND, Legend
from ecohealth.raster.mosaic import Mosaic
from ecohealth.raster.preview import Preview
from ecohealth.raster.source import RasterFile
from ecohealth.scan.landuse import LandUse, open_landuse
from ecohealth.scan.product import Product
from ecohealth.scan.strips import overlay_units
from ecohealth.scan.surfaces import Surface, UnitMeans
from ecohealth.study.faults import attempt
from ecohealth.study.measurement_rules import MeasurementRules
from ecohealth.study.ndvi_source import NdviInput, NdviSource, open_ndvi_source
from ecohealth.vocabulary.text import Remarks, Text
from ecohealth.workers import Workers

NO_CELL = Text("it covers the centre of no land-use cell", "未覆盖任何土地利用像元的中心")
LITTLE_NDVI = Text("NDVI covers under {least:.0%} of it", "NDVI 覆盖率低于 {least:.0%}")
LITTLE_LAND_NDVI = Text(
    "under {least:.0%} of it is land that has an NDVI", "有 NDVI 的陆地不足其面积的 {least:.0%}"
)
ONE_NDVI_CELL = Text("NDVI is that of the cell under its centre", "NDVI 取其中心所在像元的值")


@dataclass(frozen=True, kw_only=True)
class YearScan:
    """What was measured in one year. Each array has a value for each unit."""

    rules: MeasurementRules
    landscapes: Landscapes
    coverage: Floats
    has_no_cell: Bools
    """True for a unit that lies on the raster, but covers the centre of no cell."""
    ndvi: UnitMeans | None = None
    preview: Preview | None = None

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The columns area_km2 and coverage, the class shares and the built-in indicators."""
        rules, area_km2 = self.rules, self.landscapes["area"] / KM2_M2
        land = Land(
            units=self.landscapes,
            ndvi=self._ndvi_where_covered,
            vital_class=rules.vital_class,
            coefficients=rules.coefficients,
        )
        context = {"area_km2": area_km2, "coverage": self.coverage, **land.shares}
        return pd.DataFrame(context | measure(land, rules.columns))

    @property
    def remarks(self) -> Remarks:
        remarks, least = {NO_CELL: self.has_no_cell}, self.rules.min_ndvi_coverage
        if self.ndvi:
            little = LITTLE_LAND_NDVI if self.rules.system.ndvi_over_land else LITTLE_NDVI
            remarks[little.format(least=least)] = np.isnan(self._ndvi_where_covered)
            remarks[ONE_NDVI_CELL] = self.ndvi.from_one_cell
        return remarks

    @property
    def _ndvi_where_covered(self) -> Floats:
        if self.ndvi:
            return self.ndvi.where_covered(self.rules.min_ndvi_coverage)
        return np.full(len(self.coverage), np.nan)


@dataclass(frozen=True, kw_only=True)
class YearRasters:
    year: int | None
    raster: Mosaic
    landuse: LandUse
    ndvi_source: NdviSource | None

    @property
    def files(self) -> list[Path]:
        ndvi = self.ndvi_source.files if self.ndvi_source else []
        return [*self.raster.files, *self.landuse.legend.files, *ndvi]

    @property
    def ndvi_surface(self) -> Surface | None:
        """The NDVI with no mask. It is None while scenes are not yet combined."""
        return self.ndvi_source.surface if self.ndvi_source else None

    @property
    def simulated(self) -> bool:
        ndvi = self.ndvi_surface
        return self.raster.simulated or bool(ndvi and ndvi.raster.simulated)

    @property
    def notices(self) -> list[Text]:
        return [*self.landuse.notices, *(self.ndvi_source.notices if self.ndvi_source else ())]

    def measurement_settings(self, rules: MeasurementRules) -> MeasurementSettings:
        of_landuse = MeasurementSettings(
            cell_size_m=round(self.landuse.overlay.cell_size_m, 6),
            neighbours=rules.neighbours,
            coefficients=rules.coefficients,
            vital_class=rules.vital_class,
            natural=rules.natural or None,
            legend=self.landuse.legend.name,
        )
        if not (ndvi := self.ndvi_source):
            return of_landuse
        return replace(
            of_landuse,
            ndvi_level=ndvi.level,
            sensor=ndvi.sensor,
            composite=ndvi.method,
            months=ndvi.months,
            month_scenes=ndvi.month_scenes,
        )

    def in_clear_months(self) -> "YearRasters":
        """Return these rasters without the scenes of months that are mostly cloudy."""
        ndvi = self.ndvi_source
        return replace(self, ndvi_source=ndvi and ndvi.in_clear_months(self.year))

    def ndvi(self, rules: MeasurementRules) -> Surface | None:
        return self.ndvi_surface and self.masked(self.ndvi_surface, rules)

    def masked(self, ndvi: Surface, rules: MeasurementRules) -> Surface:
        """Return the NDVI without the cells that the system does not count."""
        if not rules.system.ndvi_over_land:
            return ndvi
        return replace(ndvi, mask=self.landuse.water(no_data_too=not rules.bounded))

    def probe(self, workers: Workers) -> UnitMeans | None:
        """Read a sample of the cells to find problems in them. Return the sample's NDVI."""
        problems, surface = Problems(), self.ndvi_surface
        if self.landuse.legend is not UNKNOWN_LEGEND:
            with problems.gather():
                LandUse(self.landuse.overlay.sampled(), self.landuse.legend).scan(workers)
        ndvi = attempt(problems, surface.probe, workers, label="NDVI") if surface else None
        problems.raise_any()
        return ndvi

    def measure(
        self,
        rules: MeasurementRules,
        workers: Workers,
        *,
        with_ndvi: bool = True,
        needs: Collection[Product[Any, Any]] = (),
        preview: bool = False,
    ) -> YearScan:
        """Scan the land use and the NDVI. `needs` are further products of the scan."""
        found = self.landuse.scan(
            workers,
            merged=rules.natural,
            neighbours=rules.neighbours,
            needs=[*rules.products, *needs],
            preview=preview,
            ndvi=self.ndvi(rules) if with_ndvi else None,
            period=self.year,
        )
        sums, landscapes = found.sums, Landscapes(found.sums)
        return YearScan(
            rules=rules,
            landscapes=landscapes,
            coverage=landscapes["cells"] / np.maximum(sums.centres, 1),
            has_no_cell=(sums.centres == 0) & self.landuse.overlay.outlines.on_raster,
            ndvi=found.ndvi,
            preview=found.preview,
        )


def open_year(
    landuse: RasterFile,
    legend: Legend,
    shapes: GeoSeries | None,
    *,
    year: int | None = None,
    ndvi: NdviInput | None = None,
) -> YearRasters:
    """Open both rasters, and report the problems of both. Without `shapes`, there is one unit."""
    problems, overlay = Problems(), None
    with problems.gather():
        raster = open_landuse(landuse, legend, year=year)
        overlay = overlay_units(raster, shapes)
        if shapes is None:
            shapes = footprint(raster.grid)
    source = attempt(problems, open_ndvi_source, ndvi, shapes, year) if ndvi else None
    if problems.found or overlay is None:
        raise InputError(*problems.found)
    landuse_of_units = LandUse(overlay, legend)
    return YearRasters(year=year, raster=raster, landuse=landuse_of_units, ndvi_source=source)


@contextmanager
def with_composites(
    year_rasters: Sequence[YearRasters], folder: Path | None, workers: Workers
) -> Iterator[list[YearRasters]]:
    """Combine each year's scenes. The composites are kept in `folder`, or else deleted after."""
    with TemporaryDirectory(prefix="ecohealth-") as scratch:
        combined = []
        for rasters in year_rasters:
            ndvi = rasters.ndvi_source
            ndvi = ndvi and ndvi.combined(folder or Path(scratch), workers)
            combined.append(replace(rasters, ndvi_source=ndvi))
        yield combined
