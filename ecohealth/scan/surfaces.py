"""NDVI and other continuous rasters as checked, scaled means by unit, for one date or several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely
from geopandas import GeoSeries

from ecohealth.arrays import Bools, Floats
from ecohealth.raster.continuous import Continuous
from ecohealth.raster.grid import Grid
from ecohealth.raster.mosaic import Mosaic
from ecohealth.raster.preview import Preview
from ecohealth.scan.driver import scan
from ecohealth.scan.means import Layer, LayerMeans, Mask, Means, Pair
from ecohealth.scan.strips import Overlay, overlay_units
from ecohealth.workers import Workers

# The means of the earlier and of the later date.
PairedMeans = dict[Pair, tuple[Floats, Floats]]


@dataclass(frozen=True)
class UnitMeans:
    mean: Floats
    coverage: Floats
    from_one_cell: Bools
    """True where a unit holds no cell centre, and so takes the cell under its own centre."""
    preview: Preview | None

    def where_covered(self, least: float) -> Floats:
        return np.where(self.coverage >= least, self.mean, np.nan)


@dataclass(frozen=True)
class Surface:
    """A continuous raster, with units laid on it."""

    meaning: Continuous
    overlay: Overlay
    mask: Mask | None = None

    @classmethod
    def under(cls, meaning: Continuous, shapes: GeoSeries | None) -> "Surface":
        return cls(meaning, overlay_units(meaning.raster, shapes))

    @property
    def raster(self) -> Mosaic:
        return self.meaning.raster

    @property
    def source(self) -> tuple[tuple[Path, int], ...]:
        """This is equal for two surfaces that read the same files and bands."""
        return tuple((tile.files[0].resolve(), tile.band) for tile in self.raster.tiles)

    def layer_on(self, grid: Grid) -> Layer:
        def moved(raster: Mosaic) -> Mosaic:
            return raster if raster.grid == grid else raster.on(grid)

        mask = self.mask and replace(self.mask, raster=moved(self.mask.raster))
        return Layer(moved(self.raster), self.meaning.stored_range, mask)

    def means(self, workers: Workers, *, label: str, is_typical: bool = True) -> UnitMeans:
        """Give `is_typical=False` if the units are not a fair sample of the raster."""
        return self.completed(self._scan(self.overlay, workers, label), workers, label, is_typical)

    def probe(self, workers: Workers, *, label: str) -> UnitMeans:
        """Read a sample of the cells, to find the problems that the header does not show."""
        return replace(self, overlay=self.overlay.sampled()).means(workers, label=label)

    def completed(
        self, found: LayerMeans, workers: Workers, label: str, is_typical: bool = True
    ) -> UnitMeans:
        """Check and scale the means, and add those of units that hold no cell centre."""
        mean, cells, centres = found.mean.copy(), found.cells.copy(), found.centres.copy()
        small = (centres == 0) & self.overlay.outlines.on_raster & (not self.overlay.is_sample)
        if small.any():
            under = self._scan(self._cells_under(small), workers, label)
            mean[small], cells[small], centres[small] = under.mean, under.cells, 1
            if under.preview:
                self.meaning.check(under.preview.values, is_typical=False)
        if preview := found.preview:
            self.meaning.check(preview.values, is_typical=is_typical)
            preview = replace(preview, values=self.meaning.values_of(preview.values))
        coverage = cells / np.maximum(centres, 1)
        return UnitMeans(self.scaled(mean), coverage, small & (cells > 0), preview)

    def scaled(self, means: Floats) -> Floats:
        return np.clip(means * self.meaning.scale + self.meaning.offset, *self.meaning.valid)

    def _scan(self, overlay: Overlay, workers: Workers, label: str) -> LayerMeans:
        means = Means([self.layer_on(self.raster.grid)])
        return scan(overlay, [means], workers, label=label)[means][0]

    def _cells_under(self, small: Bools) -> Overlay:
        grid, centroids = self.raster.grid, self.overlay.outlines.centroids
        cells = np.floor(centroids[small]).clip(0, [grid.width - 1, grid.height - 1]).T
        squares = shapely.box(*cells, *(cells + 1))
        on_ground = shapely.transform(squares, lambda xy: grid.to_map(*xy.T).astype(float))
        return overlay_units(self.raster, GeoSeries(on_ground))


def means_over_time(
    surfaces: Sequence[Surface | None], pairs: Sequence[Pair], workers: Workers, *, label: str
) -> tuple[list[UnitMeans | None], PairedMeans]:
    """Return each date's means, and each pair's means over the cells that count in both dates.

    Dates on the same grid are read in one pass. A pair is compared on the finer of its grids.
    If one raster serves several dates, a cell that the first date masks counts at none of them.
    Otherwise filling a pond would change a mean that should stay the same.
    """
    known = {date: surface for date, surface in enumerate(surfaces) if surface}
    grids = [surface.raster.grid for surface in known.values()]
    host = {date: [*known][grids.index(one.raster.grid)] for date, one in known.items()}
    sources = {date: surface.source for date, surface in known.items() if surface.mask}
    firsts = {source: date for date, source in reversed(sources.items())}
    fixed = [(firsts[source], date) for date, source in sources.items() if firsts[source] != date]
    pairs = [pair for pair in dict.fromkeys([*pairs, *fixed]) if {*pair} <= known.keys()]
    finer = {pair: min(pair, key=lambda date: known[date].raster.grid.cell_m) for pair in pairs}
    own: dict[int, UnitMeans] = {}
    paired: PairedMeans = {}
    for first in dict.fromkeys(host.values()):
        here = [pair for pair in pairs if host[finer[pair]] == first]
        dates = sorted({date for date in known if host[date] == first}.union(*here))
        layers = [known[date].layer_on(known[first].raster.grid) for date in dates]
        places = [(dates.index(earlier), dates.index(later)) for earlier, later in here]
        product = Means(layers, places)
        found = iter(scan(known[first].overlay, [product], workers, label=label)[product])
        for date, means in zip(dates, found, strict=False):
            if host[date] == first:
                own[date] = known[date].completed(means, workers, label)
        for earlier, later in here:
            before, after = next(found), next(found)
            ends = known[earlier].scaled(before.mean), known[later].scaled(after.mean)
            paired[earlier, later] = ends
            if (earlier, later) in fixed:
                own[later] = _over_shared_cells(own[later], ends[1], after)
    for pair, ends in paired.items():
        # Where neither date has gaps, each date's own grid gives the more accurate mean.
        whole = (own[pair[0]].coverage == 1) & (own[pair[1]].coverage == 1)
        for date, end in zip(pair, ends, strict=True):
            end[whole] = own[date].mean[whole]
    return [own.get(date) for date in range(len(surfaces))], paired


def _over_shared_cells(means: UnitMeans, shared: Floats, found: LayerMeans) -> UnitMeans:
    """A unit in which the dates share no cell keeps its own mean."""
    has = found.cells > 0
    coverage = np.where(has, found.cells / np.maximum(found.centres, 1), means.coverage)
    return replace(means, mean=np.where(has, shared, means.mean), coverage=coverage)
