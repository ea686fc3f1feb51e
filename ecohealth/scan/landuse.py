"""Land use under a legend: its sums by unit, and its changes between two dates."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd
from geopandas import GeoSeries
from rasterio.windows import Window

from ecohealth.errors import InputError, listing
from ecohealth.raster.legends import BUILT_IN, Legend, load_legend
from ecohealth.raster.mosaic import Mosaic, open_mosaic
from ecohealth.raster.preview import Preview
from ecohealth.raster.source import LAND_USE, RasterFile
from ecohealth.raster.virtual import Overlap
from ecohealth.scan.classes import scan_classes
from ecohealth.scan.means import Averager, Layer, Mask, scan_means
from ecohealth.scan.strips import Overlay, overlay_units
from ecohealth.scan.sums import Sums
from ecohealth.scan.transitions import scan_transitions
from ecohealth.vocabulary.terms import LAND_CLASSES
from ecohealth.vocabulary.text import Text
from ecohealth.workers import Workers

# Above any code, so that during the scan a class cannot be taken for a code that the legend lacks.
FIRST_CLASS = 2**40
# A raster's frame is looked at in up to so many cells a side. So many zeros in a row may be a mask.
FRAME_CELLS, MASK_CELLS = 200, 12
# Where this code is water, 0 is not.
OTHER_WATER = {"igbp": 17}
CLASS_IS_NODATA = Text(
    "{source}: {code} is its nodata value, so such cells are left out, though the legend has it as "
    '"{land}". If they are that, clear the nodata value in a GIS.',
    "{source}：{code} 是该栅格的无数据值，这些像元未参与计算，但分类体系中它属于“{land}”。"
    "如确属该地类，请在 GIS 中清除无数据值。",
)


def open_landuse(source: RasterFile, legend: Legend | None, *, year: int | None = None) -> Mosaic:
    blanks, sampled = (legend.nodata, legend.name in OTHER_WATER) if legend else ((), False)
    return open_mosaic(source, year=year, blanks=blanks, role=LAND_USE, sampled=sampled)


def _zeros_line_the_frame(raster: Mosaic) -> bool:
    """As they do around a region that was clipped from a larger map. A lake seldom does."""
    width, height = raster.grid.width, raster.grid.height
    columns, rows = (
        np.linspace(0, size - 1, min(size, FRAME_CELLS)).astype(int) for size in (width, height)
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


@dataclass(frozen=True)
class LandUse:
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
        inner_cells: bool = False,
        preview: bool = False,
        averager: Averager | None = None,
        label: str = "Land use",
    ) -> tuple[Sums, Preview | None]:
        """In the sums and the preview, a code is its class's place in LAND_CLASSES."""
        same_as = {code: FIRST_CLASS + place for code, place in self.legend.numbering.items()}
        if doubtful := self._zero_may_be_mask():
            del same_as[0]  # The scan then shows whether the units hold any.
        sums, picture = scan_classes(
            self.overlay,
            workers,
            same_as=same_as,
            merged=[FIRST_CLASS + list(LAND_CLASSES).index(name) for name in merged],
            neighbours=neighbours,
            inner_cells=inner_cells,
            preview=preview,
            averager=averager,
            label=label,
        )
        if doubtful and (sums.code == 0).any():
            raise InputError(self._doubtful_zeros(sums))
        if (sums.code < FIRST_CLASS).any():
            raise InputError(self._unknown_codes(sums))
        picture = picture and replace(picture, values=picture.values - FIRST_CLASS)
        return replace(sums, code=sums.code - FIRST_CLASS), picture

    def water(self, *, no_data_too: bool) -> Mask:
        return Mask(self.raster, self.legend.codes["water"], no_data_too)

    def shared_with(self, other: "LandUse", shapes: GeoSeries) -> "LandUse":
        """Over other units, and without the cells for which the other date has no data."""
        shared = Overlap(self.raster, other.raster.on(self.raster.grid))
        return LandUse(overlay_units(shared, shapes), self.legend)

    def picture(self, area: GeoSeries, workers: Workers) -> Preview | None:
        """Of another area than the units'. There, a code that the legend lacks is left blank."""
        overlay = overlay_units(self.overlay.raster, area)
        codes = scan_means(overlay, workers, [Layer(overlay.raster, (0, 0))], label="Land use")[
            0
        ].preview
        if codes is None:
            return None
        places = pd.Series(codes.values.ravel()).map(self.legend.numbering).to_numpy(float)
        return replace(codes, values=places.reshape(codes.values.shape))

    def transitions_to(self, later: "LandUse", workers: Workers, *, label: str) -> pd.DataFrame:
        """unit, class_from, class_to and area_km2, for each change that occurs and each stay."""
        numberings = self.legend.numbering, later.legend.numbering
        areas = scan_transitions(
            self.overlay,
            later.raster,
            numberings,
            workers,
            classes=len(LAND_CLASSES),
            label=label,
        )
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
        raster = self.overlay.raster
        return [
            CLASS_IS_NODATA.format(source=raster.name, code=code, land=LAND_CLASSES[land])
            for land, codes in self.legend.codes.items()
            for code in codes
            if code in raster.blanks and code != getattr(raster, "given_nodata", None)
        ]

    def _zero_may_be_mask(self) -> bool:
        """Earth Engine writes masked cells as 0, and declares no nodata.

        Whoever writes a legend of their own has said what 0 is.
        """
        raster = self.overlay.raster
        is_class = self.legend.name in BUILT_IN and 0 in self.legend.numbering
        if not is_class or not isinstance(raster, Mosaic) or raster.given_nodata is not None:
            return False
        if any(OTHER_WATER.get(self.legend.name) in tile.quantiles for tile in raster.tiles):
            return True
        return not raster.declares_nodata and _zeros_line_the_frame(raster)

    def _doubtful_zeros(self, sums: Sums) -> str:
        share = sums.tallies["cells"][sums.code == 0].sum() / sums.tallies["cells"].sum()
        land = list(LAND_CLASSES)[self.legend.numbering[0]]
        return (
            f'{self.raster.name}: {share:.1%} of the cells hold 0. In the legend "'
            f'{self.legend.name}" that is {land}, but here they may be masked cells, which Earth '
            f"Engine writes as 0. If 0 is no data, give {LAND_USE.key('nodata', 0)}. "
            f"If 0 is {land}, give 255 there."
        )

    def _unknown_codes(self, sums: Sums) -> str:
        unknown = sums.code < FIRST_CLASS
        cells = pd.Series(sums.tallies["cells"][unknown]).groupby(sums.code[unknown]).sum()
        least = "at least " if self.overlay.is_sample else ""
        counts = listing(f"{code} ({least}{count:,.0f} cells)" for code, count in cells.items())
        fitting = [name for name in BUILT_IN if {*cells.index} <= {*load_legend(name).numbering}]
        hint = f" Legends that have them: {listing(fitting)}." if fitting else ""
        return (
            f'{self.overlay.raster.name}: the legend "{self.legend.name}" lacks these codes: '
            f"{counts}. Name the product's own legend, or write one that lists each code under a "
            f"class. Give a fill as {LAND_USE.key('nodata')}.{hint}"
        )
