"""Land use under a legend: its doubtful codes, its sums by unit, and its changes over time."""

from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from geopandas import GeoSeries
from rasterio.windows import Window

from ecohealth.arrays import Floats
from ecohealth.compiled import kernel
from ecohealth.errors import InputError, listing
from ecohealth.raster.legends import BUILT_IN, LARGEST_CODE, UNLISTED, Legend, load_legend
from ecohealth.raster.mosaic import Mosaic, open_mosaic
from ecohealth.raster.preview import Preview
from ecohealth.raster.source import LAND_USE, RasterFile
from ecohealth.raster.virtual import Overlap, Raster
from ecohealth.scan.distortion import ground_areas
from ecohealth.scan.driver import scan
from ecohealth.scan.patches import scan_patches
from ecohealth.scan.product import Product, SumByUnit
from ecohealth.scan.strips import Coded, DecodedStrip, Overlay, code_cells, overlay_units
from ecohealth.scan.sums import NONE, Sums
from ecohealth.scan.surfaces import Mask, Means, Surface, UnitMeans
from ecohealth.scan.thumbnail import Thumbnail
from ecohealth.vocabulary.terms import LAND_CLASSES
from ecohealth.vocabulary.text import Text
from ecohealth.workers import Workers

# At most this many cells are read along each side of a raster.
BORDER_CELLS = 200
# This many zeros in a row along the border may be masked cells.
MASK_CELLS = 12
# In these legends, a raster that holds this code for water does not use 0 for water.
OTHER_WATER = {"igbp": 17}
CLASS_IS_NODATA = Text(
    "{source}: {code} is its nodata value, so such cells are left out, but the legend lists it as "
    '"{land}". If they are really {land}, clear the nodata value in a GIS.',
    "{source}：{code} 是该栅格的无数据值，这些像元未参与计算，但分类体系中它属于“{land}”。"
    "如确属该地类，请在 GIS 中清除无数据值。",
)


def open_landuse(source: RasterFile, legend: Legend | None, *, year: int | None = None) -> Mosaic:
    blanks, sampled = (legend.nodata, legend.name in OTHER_WATER) if legend else ((), False)
    return open_mosaic(source, year=year, blanks=blanks, role=LAND_USE, sampled=sampled)


@dataclass(frozen=True)
class LandScan:
    """In the sums and the preview, a code is the place of its class in LAND_CLASSES."""

    sums: Sums
    preview: Preview | None
    ndvi: UnitMeans | None


@dataclass(frozen=True)
class LandUse:
    """A land-use raster with its legend, and with units laid over it."""

    overlay: Overlay
    legend: Legend

    @property
    def raster(self) -> Mosaic:
        assert isinstance(self.overlay.raster, Mosaic)
        return self.overlay.raster

    def scan(
        self,
        workers: Workers,
        *,
        merged: Collection[str] = (),
        neighbours: int = 8,
        needs: Collection[Product[Any, Any]] = (),
        preview: bool = False,
        ndvi: Surface | None = None,
        period: object = None,
    ) -> LandScan:
        """Measure the patches, the products in `needs` and any NDVI.

        The classes named in `merged` are also measured as one class. NDVI on the same grid is
        read in the same pass. `period`, such as a year, is shown with the progress.
        """
        suffix = f" {period}" if period else ""
        thumbnail = Thumbnail(as_classes=True) if preview else None
        means = None
        if ndvi and self.overlay.has_same_strips(ndvi.overlay):
            means = Means([ndvi.layer_on(self.overlay.raster.grid)])
        classes = self.legend.numbering
        if zero_in_doubt := self._zero_may_be_mask():
            del classes[0]  # The scan then shows whether the units hold any zeros.
        sums = scan_patches(
            self.overlay,
            workers,
            classes=classes,
            merged=[list(LAND_CLASSES).index(name) for name in merged],
            neighbours=neighbours,
            needs=[product for product in (*needs, thumbnail, means) if product],
            label=f"Land use{suffix}{' and NDVI' if means else ''}",
        )
        if zero_in_doubt and (sums.code == UNLISTED).any():
            raise InputError(self._doubtful_zeros(sums))
        if (sums.code > LARGEST_CODE).any():
            raise InputError(self._unknown_codes(sums))
        found, ndvi_means = sums.results, None
        if ndvi and means:
            ndvi_means = ndvi.completed(found[means][0], workers, f"NDVI{suffix}")
        elif ndvi:
            ndvi_means = ndvi.means(workers, label=f"NDVI{suffix}")
        picture = found[thumbnail] if thumbnail else None
        return LandScan(replace(sums, results=found.of(needs)), picture, ndvi_means)

    def water(self, *, no_data_too: bool) -> Mask:
        return Mask(self.raster, self.legend.codes["water"], no_data_too)

    def shared_with(self, other: "LandUse", shapes: GeoSeries) -> "LandUse":
        """Return this land use under other units, without the cells that the other date lacks."""
        shared = Overlap(self.raster, other.raster.on(self.raster.grid))
        return LandUse(overlay_units(shared, shapes), self.legend)

    def picture(self, area: GeoSeries, workers: Workers) -> Preview | None:
        """Return a picture of any area. No data and codes that the legend lacks are blank."""
        overlay = overlay_units(self.overlay.raster, area)
        codes = scan(overlay, [Thumbnail()], workers, label="Land use")[Thumbnail()]
        if codes is None:
            return None
        stored = np.where(self.raster.is_blank(codes.values), np.nan, codes.values)
        places = pd.Series(stored.ravel()).map(self.legend.numbering).to_numpy(float)
        return replace(codes, values=places.reshape(codes.values.shape))

    def transitions_to(self, later: "LandUse", workers: Workers, *, label: str) -> pd.DataFrame:
        """Return unit, class_from, class_to and area_km2, including land that keeps its class."""
        raster = later.raster.on(self.overlay.raster.grid)
        product = Transitions(raster, later.legend.numbering, len(LAND_CLASSES))
        classes = self.legend.numbering
        areas = scan(self.overlay, [product], workers, label=label, classes=classes)[product]
        areas[:, -1, -1] = 0
        unit, before, after = occurring = np.nonzero(areas)
        names = pd.Index([*LAND_CLASSES, "nodata"])
        changes = {"unit": unit, "class_from": names.take(before), "class_to": names.take(after)}
        return pd.DataFrame(changes).assign(area_km2=areas[occurring] / 1e6)

    @property
    def notices(self) -> list[Text]:
        """Point out each code of the legend that the file declares as nodata."""
        return [
            CLASS_IS_NODATA.format(source=self.raster.name, code=code, land=LAND_CLASSES[land])
            for land, codes in self.legend.codes.items()
            for code in codes
            if code in self.raster.blanks and code != self.raster.given_nodata
        ]

    def _zero_may_be_mask(self) -> bool:
        """Earth Engine writes masked cells as 0, and declares no nodata.

        A user who writes a legend has said what 0 means, so only built-in legends are in doubt.
        """
        raster, legend = self.overlay.raster, self.legend
        is_class = legend.name in BUILT_IN and 0 in legend.numbering
        if not is_class or not isinstance(raster, Mosaic) or raster.given_nodata is not None:
            return False
        if any(OTHER_WATER.get(legend.name) in tile.quantiles for tile in raster.tiles):
            return True
        return not raster.declares_nodata and _has_zeros_along_border(raster)

    def _doubtful_zeros(self, sums: Sums) -> str:
        share = sums.tallies["cells"][sums.code == UNLISTED].sum() / sums.tallies["cells"].sum()
        land = list(LAND_CLASSES)[self.legend.numbering[0]]
        return (
            f'{self.raster.name}: {share:.1%} of the cells hold 0. In the legend "'
            f'{self.legend.name}" that is {land}, but here they may be masked cells, which Earth '
            f"Engine writes as 0. If 0 is no data, give {LAND_USE.key('nodata', 0)}. "
            f"If 0 is {land}, give 255 instead."
        )

    def _unknown_codes(self, sums: Sums) -> str:
        by_code = pd.Series(sums.tallies["cells"], sums.code - UNLISTED)[sums.code > LARGEST_CODE]
        cells = by_code.groupby(level=0).sum()
        least = "at least " if self.overlay.is_sample else ""
        counts = listing(f"{code} ({least}{count:,.0f} cells)" for code, count in cells.items())
        fitting = [name for name in BUILT_IN if {*cells.index} <= {*load_legend(name).numbering}]
        hint = f" Legends that have them: {listing(fitting)}." if fitting else ""
        return (
            f'{self.overlay.raster.name}: the legend "{self.legend.name}" lacks these codes: '
            f"{counts}. Name the product's own legend, or write one that lists each code under a "
            f"class. If a code means no data, give it as {LAND_USE.key('nodata')}.{hint}"
        )


def _has_zeros_along_border(raster: Mosaic) -> bool:
    """This is usual around a region that was clipped from a larger map, and rare for a lake."""
    width, height = raster.grid.width, raster.grid.height
    columns, rows = (
        np.linspace(0, size - 1, min(size, BORDER_CELLS)).astype(int) for size in (width, height)
    )

    def cells(left: int, top: int, count: int) -> np.ndarray:
        values = np.empty((1, count), raster.dtype)
        raster.read(Window(left, top, count, 1), values)
        return values[0]

    with closing(raster):
        upper, lower = (cells(0, row, width)[columns] for row in (0, height - 1))
        sides = [[cells(x, y, 1)[0] for x in (0, width - 1)] for y in rows[1:-1].tolist()]
    left, right = np.reshape(sides, (-1, 2)).T
    ring = np.concatenate([upper, right, lower[::-1], left[::-1]]) == 0
    if len(ring) > MASK_CELLS:
        ring = np.append(ring, ring[:MASK_CELLS])
    return any(is_zero and len(list(run)) >= MASK_CELLS for is_zero, run in groupby(ring))


@dataclass(frozen=True, eq=False)
class Transitions(Product[Floats, Floats]):
    """Square metres by unit, earlier class and later class. The scanned raster is the earlier."""

    later: Raster
    """It must be on the grid of the scanned raster."""
    later_classes: Mapping[int, int]
    class_count: int
    """Classes are numbered from 0. Cells without a class get this number."""

    def task(self, strip: DecodedStrip, rows: range) -> Floats:
        later = code_cells(self.later, strip.read(self.later), self.later_classes)
        before, after = self._by_class(strip.coded), self._by_class(later)
        side = self.class_count + 1
        if strip.sizes.shrinkage is not None:
            pairs = before.kind_of.astype(np.uint8)[before.cutout.values] * np.uint8(side)
            pairs += after.kind_of.astype(np.uint8)[after.cutout.values]
            cutout, kind_of = strip.cutout._replace(values=pairs), np.arange(NONE, dtype=np.int32)
            return ground_areas(cutout, kind_of, side**2, strip).reshape(-1, side, side)
        areas = np.zeros((len(strip.units), side, side))
        _add_changes(before, after, strip.row_areas, areas)
        return areas

    def start_merge(self, overlay: Overlay) -> SumByUnit:
        side = self.class_count + 1
        return SumByUnit(np.zeros((overlay.outlines.count, side, side)))

    def close(self) -> None:
        self.later.close()

    def _by_class(self, coded: Coded) -> Coded:
        """Make each byte's kind the number of its class."""
        return coded._replace(kind_of=np.fmin(coded.code_of, self.class_count).astype(np.int64))


@kernel
def _add_changes(before: Coded, after: Coded, row_areas: Floats, areas: Floats) -> None:
    earlier, top, left, spans = before.cutout
    later, class_before, class_after = after.cutout.values, before.kind_of, after.kind_of
    for span in spans:
        row, start, end = span.row - top, span.start - left, span.end - left
        old, new = earlier[row, start:end], later[row, start:end]
        start = 0
        for end in range(1, len(old) + 1):
            if end == len(old) or (old[end] != old[end - 1]) | (new[end] != new[end - 1]):
                area = (end - start) * row_areas[row]
                areas[span.unit, class_before[old[start]], class_after[new[start]]] += area
                start = end
