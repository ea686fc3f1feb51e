"""One known landscape and NDVI, in combinations of type, fill, tag, tiling and format.

Each gives the right numbers or is refused, and only a doubtful one may be refused.
"""

import itertools
import random
import shutil
from dataclasses import dataclass

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from affine import Affine
from made_up_netcdf import write_netcdf
from made_up_rasters import CORNER, UTM, patchy, write
from scipy import ndimage

import ecohealth
from ecohealth import InputError, RasterFile
from ecohealth.raster.legends import load_legend

SIDE = 48
CODES = patchy((SIDE, SIDE), codes=(1, 2, 4, 8))
# Every type and scale below holds these exactly.
NDVI = np.random.default_rng(0).integers(5, 45, CODES.shape) * 0.02
EMPTY = np.zeros(CODES.shape, bool)
EMPTY[:8] = EMPTY[20:26, 18:30] = True
DRIVERS = {".tif": "GTiff", ".img": "HFA", ".dat": "ENVI", ".asc": "AAIGrid", ".vrt": "VRT"}
# Of all the combinations, so many are drawn.
DRAWN = 120


@dataclass(frozen=True)
class Way:
    dtype: str
    fill: float
    told: str
    """How the fill is declared."""
    tiling: str
    suffix: str
    scale: float = 1
    offset: float = 0
    tagged: bool = True
    """Whether the file holds the scale and offset, or the user gives them."""

    @property
    def is_possible(self):
        if self.told in ("missing_value", "two_fills", "valid_range") and self.suffix != ".nc":
            return False
        if self.told == "mask" and self.suffix not in (".tif", ".vrt"):
            return False
        if self.suffix == ".vrt" and self.tiling == "zip":
            return False
        has_no_place = self.told == "valid_range" and not abs(self.fill) > 100
        return not has_no_place and not (self.suffix == ".asc" and np.isnan(self.fill))


def ways(storages):
    told = ("not", "file", "user", "both", "mask", "missing_value", "two_fills", "valid_range")
    tilings = ("one", "tiles", "overlapping", "zip")
    found = [
        Way(dtype, fill, how, tiling, suffix, scale, offset, tagged)
        for dtype, scale, offset, fills in storages
        for fill, how, tiling, suffix in itertools.product(fills, told, tilings, [*DRIVERS, ".nc"])
        for tagged in ([True] if scale == 1 else [True, False])
    ]
    return [way for way in found if way.is_possible]


def store(folder, values, way):
    stored = np.where(EMPTY, way.fill, (values - way.offset) / way.scale)
    stored = (stored if way.scale == 1 else stored.round()).astype(way.dtype)
    margin = 2 * (way.tiling == "overlapping")
    cuts = [(0, SIDE)] if way.tiling == "one" else [(0, 22 + margin), (22 - margin, SIDE)]
    for (top, bottom), (left, right) in itertools.product(cuts, cuts):
        part, corner = np.s_[top:bottom, left:right], CORNER @ Affine.translation(left, top)
        path = folder / "tiles" / f"{top}_{left}{way.suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        if way.suffix == ".nc":
            attributes = _attributes(way, stored)
            write_netcdf(path, stored[part], transform=corner, **attributes)
            continue
        draft = write(
            folder / f"{top}_{left}.tif",
            stored[part],
            transform=corner,
            nodata=way.fill if way.told in ("file", "both") else None,
            mask=~EMPTY[part] if way.told == "mask" else None,
        )
        if way.tagged:
            with rasterio.open(draft, "r+") as raster:
                raster.scales, raster.offsets = [way.scale], [way.offset]
        rasterio.shutil.copy(draft, path, driver=DRIVERS[way.suffix])
    path = folder / "tiles"
    return RasterFile(
        shutil.make_archive(path, "zip", path) if way.tiling == "zip" else path,
        crs=UTM,
        nodata=way.fill if way.told in ("user", "both") else None,
        scale=None if way.tagged else way.scale,
        offset=None if way.tagged else way.offset,
    )


def _attributes(way, stored):
    def typed(*numbers):
        array = np.array(numbers).astype(way.dtype)
        return array.view(f"i{array.itemsize}") if array.dtype.kind == "u" else array

    data = stored[~EMPTY]
    attributes = {
        "file": {"_FillValue": typed(way.fill)},
        "both": {"_FillValue": typed(way.fill), "missing_value": typed(way.fill)},
        "missing_value": {"missing_value": typed(way.fill)},
        "two_fills": {"_FillValue": typed(121), "missing_value": typed(123, way.fill)},
        "valid_range": {"valid_range": typed(data.min(), data.max())},
    }.get(way.told, {})
    if way.tagged and way.scale != 1:
        attributes |= {"scale_factor": np.float64(way.scale), "add_offset": np.float64(way.offset)}
    return attributes


def wrong_ones(folder, chosen, values, is_right, *, doubtful):
    wrong = []
    for number, way in enumerate(chosen):
        try:
            if not is_right(store(folder / str(number), values, way)):
                wrong.append((way, "wrong numbers"))
        except InputError as error:
            if way.told != "not" or way.fill not in doubtful:
                wrong.append((way, str(error)))
    return wrong


LAND_WAYS = ways(
    [
        ("uint8", 1, 0, [0, 15, 255]),
        ("int16", 1, 0, [0, -1, -9999, -32768]),
        ("uint16", 1, 0, [0, 65535]),
        ("int32", 1, 0, [-9999, -(2**31)]),
        ("float32", 1, 0, [np.nan, -9999, -3.4028235e38]),
        ("float64", 1, 0, [np.nan, -999.9]),
    ]
)
NDVI_WAYS = ways(
    [
        ("int16", 1e-4, 0, [-3000, -9999, -32768, 32767, 0]),
        ("int32", 1e-4, 0, [-3000, -(2**31)]),
        ("uint16", 1e-4, -1, [0, 65535]),
        ("uint8", 0.01, 0, [0, 255]),
        ("uint8", 0.004, -0.1, [0, 255]),
        ("float32", 1e-4, 0, [-3000, np.nan]),
        ("float32", 1, 0, [np.nan, -9999, -3.4028235e38, 1e20, -0.3, -0.9999, -1, 0]),
        ("float64", 1, 0, [np.nan, -3000, -0.3, 0]),
    ]
)


def test_land_use_is_right_or_refused(tmp_path):
    shares = [np.mean(CODES[~EMPTY] == code) for code in (1, 2, 4, 8)]
    patches = sum(
        ndimage.label((code == CODES) & ~EMPTY, np.ones((3, 3)))[1] for code in (1, 2, 4, 8)
    )
    expected = [np.sum(~EMPTY) * 0.09, patches, *(100 * share for share in shares)]

    def is_right(raster):
        table = ecohealth.metrics(raster, legend="clcd", metrics=["TA", "NP", "PLAND"], threads=1)
        kept = table[table["class"].isna() | (table["metric"] == "PLAND")]
        return sorted(kept["value"]) == pytest.approx(sorted(expected))

    chosen = random.Random(0).sample(LAND_WAYS, DRAWN)
    lacking = (15, 255, -1, -9999, -32768, 65535, -999.9)
    assert wrong_ones(tmp_path, chosen, CODES, is_right, doubtful=lacking) == []


def test_ndvi_is_right_or_refused(tmp_path):
    landuse = write(tmp_path / "landuse.tif", CODES)

    def is_right(raster):
        table = ecohealth.indicators(landuse, legend="clcd", ndvi=raster, threads=1)
        return table["ndvi"].item() == pytest.approx(NDVI[~EMPTY].mean(), abs=1e-6)

    chosen = random.Random(0).sample(NDVI_WAYS, DRAWN)
    assert wrong_ones(tmp_path, chosen, NDVI, is_right, doubtful=(0, -1)) == []


def stored_again(path, folder):
    """As it is; in nine overlapping tiles of another type and fill; and those in a zip."""
    with rasterio.open(path) as raster:
        cells, place, crs = raster.read(1, masked=True), raster.transform, raster.crs or UTM
    values = cells.astype("float32").filled(-8888)
    rows, columns = (-(-size // 3) for size in values.shape)
    for top, left in itertools.product(range(0, 3 * rows, rows), range(0, 3 * columns, columns)):
        part = values[top : top + rows + 5, left : left + columns + 5]
        corner = place @ Affine.translation(left, top)
        write(folder / f"{top}_{left}.tif", part, transform=corner, crs=crs, nodata=-8888)
    return cells, [path, folder, shutil.make_archive(folder, "zip", folder)]


@pytest.mark.parametrize(
    ("name", "legend"),
    [
        ("fragstats/augusta_2023.tif", "nlcd"),
        ("fragstats/stack5_2018.tif", None),
        ("fragstats/vaud.tif", "corine"),
        ("landcover/podlasie_cci.tif", "cci"),
        ("landcover/zion_nlcd2011.tif", "nlcd"),
        ("yunnan/landcover_igbp_2019.tif", "igbp"),
    ],
)
def test_real_land_use_however_it_is_stored(reference, tmp_path, name, legend):
    cells, copies = stored_again(reference / name, tmp_path / "tiles")
    groups = load_legend(legend).codes.values() if legend else np.unique(cells.compressed())
    classes = [np.isin(cells.data, group) & ~np.ma.getmaskarray(cells) for group in groups]
    patches = sum(ndimage.label(one, np.ones((3, 3)))[1] for one in classes)
    for copy in copies:
        table = ecohealth.metrics(RasterFile(copy, crs=UTM), legend=legend, metrics="NP", year=2020)
        assert table["value"][table["class"].isna()].item() == patches


@pytest.mark.parametrize(
    ("name", "scale"),
    [
        ("landcover/elchaco_ndvi.tif", 1),
        ("yunnan/ndvi_maximum.tif", 1),
        ("modis/MOD13Q1.A2010193.250m_16_days_NDVI.tif", 1e-4),
    ],
)
def test_real_ndvi_however_it_is_stored(reference, tmp_path, name, scale):
    path = shutil.copyfile(reference / name, tmp_path / "ready.tif")
    cells, copies = stored_again(path, tmp_path / "tiles")
    with rasterio.open(path) as raster:
        place = {"transform": raster.transform, "crs": raster.crs}
        _, latitudes = raster.transform @ np.indices(cells.shape)[::-1]
        weights = np.cos(np.radians(latitudes)) if raster.crs.is_geographic else None
    landuse = write(tmp_path / "landuse.tif", np.full(cells.shape, 2, np.uint8), **place)
    expected = np.ma.average(cells.astype(float), weights=weights) * scale
    for copy in copies:
        found = ecohealth.indicators(landuse, legend="clcd", ndvi=RasterFile(copy, scale=scale))
        assert found["ndvi"].item() == pytest.approx(expected, abs=1e-4)
