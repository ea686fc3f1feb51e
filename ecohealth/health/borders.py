"""Coasts and borders: no mapped land goes ungraded because of what lies outside the region."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from ecohealth.arrays import Bools, Floats
from ecohealth.health.grading.standard import LEAST_POOL
from ecohealth.health.units import AssessedUnits
from ecohealth.scan.landuse import LandUse
from ecohealth.scan.strips import overlay_units
from ecohealth.scan.surfaces import Surface, UnitMeans
from ecohealth.scan.thumbnail import touch_outer_nodata
from ecohealth.study.year_rasters import MeasurementRules, YearRasters, YearScan
from ecohealth.workers import Workers


class Borders:
    """Takes each coverage as a share of the unit's part that lies inside the region.

    Without a boundary, the region is the first year's raster less its empty collar.
    """

    def __init__(
        self,
        units: AssessedUnits,
        rules: MeasurementRules,
        year_rasters: Sequence[YearRasters],
        scans: Sequence[YearScan],
        workers: Workers,
    ) -> None:
        self.units, self.rules, self.workers = units, rules, workers
        # The grid cells that are measured whole, though the boundary cuts them.
        self.overhang = np.zeros(len(units.labels), bool)
        if units.grid_m and not rules.system.clips_cells:
            whole, inside = shapely.area([units.shapes, units.outlines])
            self.overhang = inside < whole * (1 - 1e-9)
        self.whole_coverage = np.array([scan.coverage for scan in scans]).ravel()
        scans = [
            self._land_inside(rasters, scan)
            for rasters, scan in zip(year_rasters, scans, strict=True)
        ]
        self.mapped = np.ones(len(units.labels))
        if scans and scans[0].preview and not rules.bounded:
            first = scans[0].coverage
            on_coast = touch_outer_nodata(scans[0].preview, year_rasters[0].landuse.overlay) & (
                first > 0
            )
            self.mapped[on_coast] = first[on_coast]
        self.scans = [replace(scan, coverage=self._of_mapped(scan.coverage)) for scan in scans]

    def means_inside(self, surface: Surface, means: UnitMeans, label: str) -> UnitMeans:
        coverage = means.coverage.copy()
        doubtful = self.overhang & (coverage > 0) & (coverage < self.rules.min_ndvi_coverage)
        if doubtful.any():
            overlay = overlay_units(surface.raster, self.units.parts_inside(doubtful))
            found = replace(surface, overlay=overlay).means(
                self.workers, label=label, is_typical=False
            )
            coverage[doubtful] = found.coverage[:-1]
        return replace(means, coverage=self._of_mapped(coverage))

    def are_units(self, year_rasters: Sequence[YearRasters], least: float) -> Bools:
        """A grid cell is no unit if its part of the region is too small to hold any land use."""
        scans, outlines = self.scans, self.units.outlines
        if not scans or not self.units.grid_m or outlines is None:
            return np.ones(len(self.mapped), bool)
        cell_m2 = year_rasters[0].landuse.overlay.cell_size_m ** 2
        square = shapely.area(self.units.shapes)
        is_tiny = shapely.area(outlines) / square * self.units.grid_m**2 < cell_m2
        is_sliver = np.all([s.has_no_cell | (is_tiny & (s.coverage == 0)) for s in scans], axis=0)
        is_covered = np.any([(s.coverage > 0) & (s.coverage >= least) for s in scans], axis=0)
        kept = is_covered | ~is_sliver
        if not self.rules.bounded:
            kept &= np.any([scan.coverage > 0 for scan in scans], axis=0)
        return kept if kept.any() else ~kept

    def in_baseline(self, rows: int, least: float) -> Bools:
        """The paper's metrics move with a unit's size, so its standard is cut from whole cells."""
        whole = self.whole_coverage >= least
        if self.rules.system.clips_cells or not self.units.grid_m or whole.sum() < LEAST_POOL:
            return np.ones(rows, bool)
        return whole

    def _land_inside(self, rasters: YearRasters, scan: YearScan) -> YearScan:
        doubtful = self.overhang & (scan.coverage < 1) & rasters.landuse.overlay.outlines.on_raster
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
        return np.minimum(coverage / self.mapped, 1)
