"""The rasters of one date: opened and laid over the units, then measured."""

from collections.abc import Collection, Iterator, Mapping, Sequence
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
from ecohealth.errors import Problems
from ecohealth.landscape.levels import Landscapes
from ecohealth.model.indicators import BUILT_IN, measure
from ecohealth.model.land import KM2_M2, Land
from ecohealth.model.measurement_settings import MeasurementSettings
from ecohealth.model.systems import EIGHT, System
from ecohealth.raster.landuse import open_landuse
from ecohealth.raster.legends import UNKNOWN_LEGEND, Legend
from ecohealth.raster.mosaic import Mosaic
from ecohealth.raster.preview import Preview
from ecohealth.raster.source import RasterFile
from ecohealth.scan.landuse import LandUse
from ecohealth.scan.product import Product
from ecohealth.scan.strips import overlay_units
from ecohealth.scan.surfaces import Surface, UnitMeans
from ecohealth.study.ndvi_source import NdviSource
from ecohealth.vocabulary.text import Remarks, Text
from ecohealth.workers import Workers

NO_CELL = Text("it covers the centre of no land-use cell", "未覆盖任何土地利用像元的中心")
LITTLE_NDVI = Text("NDVI covers under {least:.0%} of it", "NDVI 覆盖率低于 {least:.0%}")
LITTLE_LAND_NDVI = Text(
    "under {least:.0%} of it is land that has an NDVI", "有 NDVI 的陆地不足其面积的 {least:.0%}"
)
ONE_NDVI_CELL = Text("NDVI is that of the cell under its centre", "NDVI 取其中心所在像元的值")


@dataclass(frozen=True, kw_only=True)
class MeasurementRules:
    system: System
    coefficients: Mapping[str, float]
    neighbours: int = 8
    vital_class: str = "forest"
    natural: tuple[str, ...] = ()
    """Empty where the four indicators of habitat are not measured."""
    min_ndvi_coverage: float = 0.5
    bounded: bool = True
    """False where no boundary is given, and the region is wherever there is land use."""

    @property
    def columns(self) -> list[str]:
        """The built-in indicators that are measured. The paper's always are."""
        return list(BUILT_IN if self.natural else EIGHT.names)


@dataclass(frozen=True, kw_only=True)
class YearScan:
    """Each array has a value for each unit."""

    rules: MeasurementRules
    landscapes: Landscapes
    coverage: Floats
    has_no_cell: Bools
    """It lies on the raster, and covers no cell's centre."""
    ndvi: UnitMeans | None = None
    preview: Preview | None = None

    @cached_property
    def frame(self) -> pd.DataFrame:
        """area_km2, coverage, the class shares and the built-in indicators."""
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
        if not self.ndvi:
            return {NO_CELL: self.has_no_cell}
        little = LITTLE_LAND_NDVI if self.rules.system.ndvi_over_land else LITTLE_NDVI
        return {
            NO_CELL: self.has_no_cell,
            little.format(least=self.rules.min_ndvi_coverage): np.isnan(self._ndvi_where_covered),
            ONE_NDVI_CELL: self.ndvi.from_one_cell,
        }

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
    def simulated(self) -> bool:
        return self.raster.simulated or bool(self.ndvi_source and self.ndvi_source.simulated)

    @property
    def notices(self) -> list[Text]:
        return [*self.landuse.notices, *(self.ndvi_source.notices if self.ndvi_source else ())]

    def measurement_settings(self, rules: MeasurementRules) -> MeasurementSettings:
        measurement_settings = MeasurementSettings(
            cell_size_m=round(self.landuse.overlay.cell_size_m, 6),
            neighbours=rules.neighbours,
            coefficients=rules.coefficients,
            vital_class=rules.vital_class,
            natural=rules.natural or None,
            legend=self.landuse.legend.name,
        )
        if ndvi_source := self.ndvi_source:
            measurement_settings = replace(
                measurement_settings, ndvi_level=ndvi_source.level, sensor=ndvi_source.sensor
            )
            measurement_settings = replace(
                measurement_settings,
                months=ndvi_source.months,
                month_scenes=ndvi_source.month_scenes,
            )
            return replace(measurement_settings, composite=ndvi_source.method)
        return measurement_settings

    def ndvi(self, rules: MeasurementRules) -> Surface | None:
        surface = self.ndvi_source.surface if self.ndvi_source else None
        return surface and self.masked(surface, rules)

    def masked(self, ndvi: Surface, rules: MeasurementRules) -> Surface:
        """Without the cells that the system does not count."""
        if not rules.system.ndvi_over_land:
            return ndvi
        return replace(ndvi, mask=self.landuse.water(no_data_too=not rules.bounded))

    def probe(self, workers: Workers) -> UnitMeans | None:
        """Look at a sample of the cells, for the faults that only reading them shows.

        Returns the sample's NDVI.
        """
        problems, ndvi = Problems(), None
        if self.landuse.legend is not UNKNOWN_LEGEND:
            with problems.gather():
                LandUse(self.landuse.overlay.sampled(), self.landuse.legend).scan(workers)
        if self.ndvi_source and self.ndvi_source.surface:
            with problems.gather():
                ndvi = self.ndvi_source.surface.probe(workers, label="NDVI")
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
        """NDVI on the land use's own grid is taken in the same pass."""
        found = self.landuse.scan(
            workers,
            merged=rules.natural,
            neighbours=rules.neighbours,
            needs=needs,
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
    ndvi_source: NdviSource | None = None,
) -> YearRasters:
    raster = open_landuse(landuse, legend, year=year)
    return YearRasters(
        year=year,
        raster=raster,
        landuse=LandUse(overlay_units(raster, shapes), legend),
        ndvi_source=ndvi_source,
    )


@contextmanager
def with_composites(
    year_rasters: Sequence[YearRasters], folder: Path | None, workers: Workers
) -> Iterator[list[YearRasters]]:
    """The dates with their scenes combined: kept in `folder` or, without one, thrown away after."""
    with TemporaryDirectory(prefix="ecohealth-") as scratch:
        yield [
            replace(
                rasters, ndvi_source=rasters.ndvi_source.combined(folder or Path(scratch), workers)
            )
            if rasters.ndvi_source
            else rasters
            for rasters in year_rasters
        ]
