"""Scans each year's rasters over the units, with the rules for coasts and borders.

`ecohealth indicators` calls this too, so it must not import the site file.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ecohealth.arrays import Bools, Floats
from ecohealth.health.units import AssessedUnits
from ecohealth.scan.landuse import LandUse
from ecohealth.scan.product import Product
from ecohealth.scan.strips import overlay_units
from ecohealth.scan.surfaces import Pair, PairedMeans, Surface, UnitMeans, means_over_time
from ecohealth.scan.thumbnail import touch_outer_nodata
from ecohealth.study.measurement_rules import MeasurementRules
from ecohealth.study.year_rasters import YearRasters, YearScan
from ecohealth.vocabulary.text import Remarks, stack_remarks
from ecohealth.workers import Workers


class UnitScans:
    """The scans of all years over the same units.

    Coverage is a share of the part of a unit that lies inside the region, so that land on a coast
    or a border still gets a grade. Without a boundary, the region is the first year's raster
    without the no data around it.
    """

    def __init__(
        self,
        units: AssessedUnits,
        rules: MeasurementRules,
        year_rasters: Sequence[YearRasters],
        workers: Workers,
        *,
        needs: Collection[Product[Any, Any]] = (),
        preview: bool = False,
    ) -> None:
        """Scan the land use. With one year, its NDVI is read in the same pass."""
        self.units, self.rules, self.workers = units, rules, workers
        self.year_rasters = year_rasters
        # Without a boundary, the picture shows where the region ends.
        preview, with_ndvi = preview or not rules.bounded, len(year_rasters) == 1
        scans = [
            rasters.measure(rules, workers, with_ndvi=with_ndvi, needs=needs, preview=preview)
            for rasters in year_rasters
        ]
        self.whole_coverage = np.array([scan.coverage for scan in scans]).ravel()
        # The grid cells that the boundary cuts, but that are measured whole.
        self._overhang = np.zeros(len(units.labels), bool)
        if units.grid_m and not rules.system.clips_cells:
            whole, inside = shapely.area(np.array([units.shapes, units.outlines]))
            self._overhang = inside < whole * (1 - 1e-9)
        scans = list(map(self._land_inside, year_rasters, scans))
        # The share of each unit that lies inside the region.
        self._mapped = np.ones(len(units.labels))
        if scans and scans[0].preview and not rules.bounded:
            first, overlay = scans[0].coverage, year_rasters[0].landuse.overlay
            on_coast = touch_outer_nodata(scans[0].preview, overlay) & (first > 0)
            self._mapped[on_coast] = first[on_coast]
        self.years = [replace(scan, coverage=self._of_mapped(scan.coverage)) for scan in scans]

    def finish_ndvi(self, pairs: Sequence[Pair] = ()) -> PairedMeans:
        """Add each year's NDVI to `years`. Return the means over the cells that `pairs` share."""
        surfaces = [rasters.ndvi(self.rules) for rasters in self.year_rasters]
        means = [scan.ndvi for scan in self.years]
        paired: PairedMeans = {}
        if len(surfaces) > 1:
            means, paired = means_over_time(surfaces, pairs, self.workers, label="NDVI")
        for place, (surface, found) in enumerate(zip(surfaces, means, strict=True)):
            if surface and found:
                ndvi = self.means_inside(surface, found, "NDVI")
                self.years[place] = replace(self.years[place], ndvi=ndvi)
        return paired

    def joined_to(self, keys: pd.DataFrame) -> pd.DataFrame:
        """Add the measured columns to a table with a row for each year and unit."""
        if not self.years:
            return keys
        return keys.join(pd.concat([scan.frame for scan in self.years], ignore_index=True))

    def remarks(self, rows: int) -> Remarks:
        """Return the remarks on the outlines and the scans, for a table of so many rows."""
        count = len(self.units.labels)
        of_outlines = stack_remarks([self.units.remarks] * (rows // count), count)
        return {**of_outlines, **stack_remarks([scan.remarks for scan in self.years], count)}

    def means_inside(self, surface: Surface, means: UnitMeans, label: str) -> UnitMeans:
        """Return the means of a raster, with its coverage taken inside the region."""
        coverage = means.coverage.copy()
        doubtful = self._overhang & (coverage > 0) & (coverage < self.rules.min_ndvi_coverage)
        if doubtful.any():
            overlay = overlay_units(surface.raster, self.units.parts_inside(doubtful))
            part = replace(surface, overlay=overlay)
            found = part.means(self.workers, label=label, is_typical=False)
            coverage[doubtful] = found.coverage[:-1]
        return replace(means, coverage=self._of_mapped(coverage))

    def are_units(self, min_coverage: float) -> Bools:
        """A grid cell is not a unit if its part of the region is too small to hold any land use."""
        scans, units = self.years, self.units
        if not scans or not units.grid_m or units.outlines is None:
            return np.ones(len(units.labels), bool)
        cell_m2 = self.year_rasters[0].landuse.overlay.cell_size_m ** 2
        whole, inside = shapely.area(np.array([units.shapes, units.outlines]))
        is_tiny = inside / whole * units.grid_m**2 < cell_m2
        is_sliver = np.all([s.has_no_cell | (is_tiny & (s.coverage == 0)) for s in scans], axis=0)
        is_covered = np.any([(s.coverage > 0) & (s.coverage >= min_coverage) for s in scans], 0)
        kept = is_covered | ~is_sliver
        if not self.rules.bounded:
            kept &= np.any([scan.coverage > 0 for scan in scans], axis=0)
        return kept if kept.any() else ~kept

    def _land_inside(self, rasters: YearRasters, scan: YearScan) -> YearScan:
        doubtful = self._overhang & (scan.coverage < 1) & rasters.landuse.overlay.outlines.on_raster
        if not doubtful.any():
            return scan
        overlay = overlay_units(rasters.raster, self.units.parts_inside(doubtful))
        part = replace(rasters, landuse=LandUse(overlay, rasters.landuse.legend))
        found = part.measure(self.rules, self.workers, with_ndvi=False)
        coverage, has_no_cell = scan.coverage.copy(), scan.has_no_cell.copy()
        has_no_cell[doubtful] = empty = found.has_no_cell[:-1]
        coverage[doubtful] = np.where(empty, coverage[doubtful], found.coverage[:-1])
        return replace(scan, coverage=coverage, has_no_cell=has_no_cell)

    def _of_mapped(self, coverage: Floats) -> Floats:
        return np.minimum(coverage / self._mapped, 1)
