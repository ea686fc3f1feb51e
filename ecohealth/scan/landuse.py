"""Scans land use under a legend: its sums by unit, and its changes between two dates."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from geopandas import GeoSeries

from ecohealth.errors import InputError, listing
from ecohealth.raster.landuse import nodata_notices, zero_may_be_mask
from ecohealth.raster.legends import BUILT_IN, Legend, load_legend
from ecohealth.raster.mosaic import Mosaic
from ecohealth.raster.preview import Preview
from ecohealth.raster.source import LAND_USE
from ecohealth.raster.virtual import Overlap
from ecohealth.scan.codes import LARGEST_CODE, UNLISTED
from ecohealth.scan.driver import scan
from ecohealth.scan.means import Mask, Means
from ecohealth.scan.patches import scan_patches
from ecohealth.scan.product import Product
from ecohealth.scan.strips import Overlay, overlay_units
from ecohealth.scan.sums import Sums
from ecohealth.scan.surfaces import Surface, UnitMeans
from ecohealth.scan.thumbnail import Thumbnail
from ecohealth.scan.transitions import Transitions
from ecohealth.vocabulary.terms import LAND_CLASSES
from ecohealth.vocabulary.text import Text
from ecohealth.workers import Workers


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
        if zero_in_doubt := zero_may_be_mask(self.overlay.raster, self.legend):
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
        """Return a picture of any area. In it, a code that the legend lacks is left blank."""
        overlay = overlay_units(self.overlay.raster, area)
        codes = scan(overlay, [Thumbnail()], workers, label="Land use")[Thumbnail()]
        if codes is None:
            return None
        places = pd.Series(codes.values.ravel()).map(self.legend.numbering).to_numpy(float)
        return replace(codes, values=places.reshape(codes.values.shape))

    def transitions_to(self, later: "LandUse", workers: Workers, *, label: str) -> pd.DataFrame:
        """Return unit, class_from, class_to and area_km2, including land that keeps its class."""
        raster = later.raster.on(self.overlay.raster.grid)
        changes = Transitions(raster, later.legend.numbering, len(LAND_CLASSES))
        classes = self.legend.numbering
        areas = scan(self.overlay, [changes], workers, label=label, classes=classes)[changes]
        areas[:, -1, -1] = 0
        unit, before, after = occurring = np.nonzero(areas)
        names = pd.Index([*LAND_CLASSES, "nodata"])
        return pd.DataFrame(
            {
                "unit": unit,
                "class_from": names.take(before),
                "class_to": names.take(after),
                "area_km2": areas[occurring] / 1e6,
            }
        )

    @property
    def notices(self) -> list[Text]:
        return nodata_notices(self.overlay.raster, self.legend)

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
        unknown = sums.code > LARGEST_CODE
        cells = (
            pd.Series(sums.tallies["cells"][unknown]).groupby(sums.code[unknown] - UNLISTED).sum()
        )
        least = "at least " if self.overlay.is_sample else ""
        counts = listing(f"{code} ({least}{count:,.0f} cells)" for code, count in cells.items())
        fitting = [name for name in BUILT_IN if {*cells.index} <= {*load_legend(name).numbering}]
        hint = f" Legends that have them: {listing(fitting)}." if fitting else ""
        return (
            f'{self.overlay.raster.name}: the legend "{self.legend.name}" lacks these codes: '
            f"{counts}. Name the product's own legend, or write one that lists each code under a "
            f"class. If a code means no data, give it as {LAND_USE.key('nodata')}.{hint}"
        )
