"""A raster of another date than the one that is asked for is never measured unawares."""

from datetime import date

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from affine import Affine
from made_up_netcdf import write_netcdf
from made_up_rasters import CORNER, UTM, add, edit, patchy, write, write_site
from rasterio.vrt import WarpedVRT
from scipy.io import netcdf_file

import ecohealth
from ecohealth import InputError, RasterFile

CODES = patchy((60, 60), codes=(1, 2, 4, 8))
# A twentieth of the land has changed.
LATER = CODES.copy()
LATER[20:32, 25:40] = 7


def forest(raster, **options):
    return ecohealth.indicators(raster, legend="clcd", **options)["share_forest"].item()


def tagged(path, band=0, **tags):
    with rasterio.open(write(path, CODES), "r+") as raster:
        raster.update_tags(band, **tags)
    return path


@pytest.mark.parametrize(
    "name",
    [
        "2000",
        "y2000",
        "CLCD_v01_2000",
        "2000年",
        "2000-07-01",
        "20000701",
        "doy2000193",
        "X2000",
        "2000M07",
    ],
)
def test_a_band_named_after_another_year(tmp_path, name):
    path = write(tmp_path / "a.tif", CODES, names=[name])
    with pytest.raises(InputError, match=r"for 2000, not 2020.*--band 1"):
        forest(path, year=2020)
    found = forest(path, year=2000), forest(path), forest(RasterFile(path, band=1), year=2020)
    assert found == pytest.approx([np.mean(CODES == 2)] * 3)


@pytest.mark.parametrize(
    "name",
    ["", "b1", "2018-2022", "CGCS2000", "Beijing 1954", "lucc 2000m", "ndvi x2000", "lc_v2021"],
)
def test_names_that_give_no_other_year(tmp_path, name):
    path = write(tmp_path / "landuse_2000.tif", CODES, names=[name])
    assert forest(path, year=2020) == pytest.approx(np.mean(CODES == 2))


@pytest.mark.parametrize(
    ("band", "tags"),
    [
        (0, {"YEAR": "2000"}),
        (1, {"year": "2000"}),
        (0, {"ACQUISITIONDATETIME": "2000-07-01 03:00:00"}),
        (0, {"RANGEBEGINNINGDATE": "2000-01-01", "RANGEENDINGDATE": "2000-12-31"}),
        (0, {"NC_GLOBAL#time_coverage_start": "20000101"}),
        (0, {"time_start": "2000-01-01T00:00:00Z", "creation_time": "2020-01-01"}),
        (0, {"NDVI_YEARS": "1999,2000"}),
    ],
)
def test_tags_of_another_year(tmp_path, band, tags):
    path = tagged(tmp_path / "a.tif", band, **tags)
    with pytest.raises(InputError, match="not 2020"):
        forest(path, year=2020)
    assert forest(path, year=2000) == pytest.approx(np.mean(CODES == 2))


def test_the_day_on_which_a_file_was_made_is_not_its_date(tmp_path):
    path = tagged(tmp_path / "a.tif", TIFFTAG_DATETIME="2023:01:01 00:00:00", date_created="2023")
    assert forest(path, year=2020) == pytest.approx(np.mean(CODES == 2))


def days(since, *years):
    return [(date(year, 1, 1) - since).days for year in years]


EPOCH = date(1970, 1, 1)


@pytest.mark.parametrize(
    ("name", "steps", "units", "calendar"),
    [
        ("year", [2019, 2020, 2021], None, None),
        ("band", [2019, 2020, 2021], "year", None),
        ("date", [20190701, 20200701, 20210701], "day as %Y%m%d.%f", None),
        ("time", days(EPOCH, 2019, 2020, 2021), "days since 1970-01-01", None),
        ("valid_time", [1546300800, 1577836800, 1609459200], "seconds since 1970-01-01", None),
        ("time", [2019, 2020, 2021], "time", None),
        ("z", [2019, 2020, 2021], "unknown", None),
        ("time", [2019, 2020, 2021], "years since 0-0-0", None),
        ("t", [0, 12, 24], "months since 2019-01-01", None),
        ("time", [0, 1, 2], "years since 2019-7-1 00:00:00", None),
        ("time", [0, 12, 8796], "hours since 2019-12-31 12:00:00", "proleptic_gregorian"),
        ("time", [61_685, 62_050, 62_415], "days since 1850-01-01", "noleap"),
        ("time", [60_840, 61_200, 61_560], "days since 1850-01-01", "360_day"),
        ("time", [6954, 7320, 7686], "days since 2000-01-01", "all_leap"),
        ("time", [7304, 7305, 7671], "days since 2000-01-01", "julian"),
        # NCEP's reanalysis gives 1 January 1948 as hour 17,067,072.
        (
            "time",
            [17_067_072 + 24 * n - 1 for n in days(date(1948, 1, 1), 2020, 2021, 2022)],
            "hours since 1-1-1 00:00:0.0",
            None,
        ),
    ],
)
def test_a_time_axis_of_any_name_and_calendar(tmp_path, name, steps, units, calendar):
    about = {key: text for key, text in {"units": units, "calendar": calendar}.items() if text}
    cover = np.stack([np.full((4, 4), code, np.int16) for code in (1, 2, 4)])
    every = write_netcdf(tmp_path / "every.nc", cover, axis=(name, steps, about))
    assert forest(RasterFile(every, crs=UTM), year=2020) == 1
    with pytest.raises(InputError, match="None is for 2000"):
        forest(RasterFile(every, crs=UTM), year=2000)
    with pytest.raises(InputError, match="band 1 is for 2019, and band 2 is for 2020"):
        forest(RasterFile(every, crs=UTM, band=1), year=2020)
    first = write_netcdf(tmp_path / "first.nc", cover[:1], axis=(name, steps[:1], about))
    with pytest.raises(InputError, match="for 2019, not 2020"):
        forest(RasterFile(first, crs=UTM), year=2020)


def test_one_step_cut_from_a_series_is_of_its_own_year(tmp_path):
    path = write_netcdf(tmp_path / "a.nc", CODES[None], axis=("year", [2000], {}))
    with netcdf_file(path, "a") as file:
        file.time_coverage_start, file.time_coverage_end = "1992-01-01", "2020-12-31"
    with pytest.raises(InputError, match="for 2000, not 2020"):
        forest(RasterFile(path, crs=UTM), year=2020)


def test_a_time_that_is_a_single_coordinate(tmp_path):
    path = write_netcdf(tmp_path / "a.nc", CODES, coordinates="time")
    with netcdf_file(path, "a") as file:
        time = file.createVariable("time", "d", ())
        time.data[...], time.units = days(EPOCH, 2000)[0], "days since 1970-01-01"
    with pytest.raises(InputError, match="for 2000, not 2020"):
        forest(RasterFile(path, crs=UTM), year=2020)


def test_a_depth_is_no_year(tmp_path):
    cover = np.full((1, 4, 4), 2, np.int16)
    path = write_netcdf(tmp_path / "a.nc", cover, axis=("depth", [2000], {}))
    assert forest(RasterFile(path, crs=UTM), year=2020) == 1


def cut(folder, codes, count, *, shift=0):
    side = len(codes) // count
    for top, left in side * np.indices([count, count]).reshape(2, -1).T:
        corner = CORNER @ Affine.translation(left + shift, top + shift)
        part = codes[top : top + side, left : left + side]
        write(folder / f"{count}_{shift}_{top}_{left}.tif", part, transform=corner)


@pytest.mark.parametrize(
    ("codes", "count", "shift"),
    [
        (np.pad(LATER, 4), 1, -4),
        (np.pad(LATER, 60, constant_values=2), 1, -60),
        (LATER[15:45, 15:45], 1, 15),
        (np.pad(LATER, (0, 20), constant_values=2)[20:, 20:], 1, 20),
        (LATER, 3, 0),
        (LATER, 5, 0),
    ],
    ids=["collar", "wider", "narrower", "shifted", "nine", "many"],
)
@pytest.mark.parametrize("first_count", [1, 2])
def test_two_dates_with_other_frames_or_tilings(tmp_path, first_count, codes, count, shift):
    cut(tmp_path, CODES, first_count)
    cut(tmp_path, codes, count, shift=shift)
    with pytest.raises(InputError, match="two dates"):
        forest(tmp_path)


@pytest.mark.parametrize("crs", ["EPSG:32647", "EPSG:4326"])
def test_two_dates_in_two_crss(tmp_path, crs):
    write(tmp_path / "both/a.tif", CODES)
    with (
        rasterio.open(write(tmp_path / "b.tif", LATER, nodata=0)) as source,
        WarpedVRT(source, crs=crs) as warped,
    ):
        rasterio.shutil.copy(warped, tmp_path / "both/b.tif")
    with pytest.raises(InputError, match="two dates"):
        forest(tmp_path / "both")


def test_two_dates_that_are_too_large_to_compare_whole(tmp_path):
    write(tmp_path / "a.tif", np.tile(CODES, (20, 20)))
    write(tmp_path / "b.tif", np.tile(LATER, (19, 21)))
    with pytest.raises(InputError, match="two dates"):
        forest(tmp_path)


def test_one_date_in_two_tilings_is_read(tmp_path):
    cut(tmp_path, CODES, 2)
    cut(tmp_path, CODES, 3)
    assert forest(tmp_path) == pytest.approx(np.mean(CODES == 2))


def test_tiles_side_by_side_that_state_two_years(tmp_path):
    write(tmp_path / "a.tif", CODES, names=["2000"])
    write(tmp_path / "b.tif", CODES, names=["2020"], transform=CORNER @ Affine.translation(60, 0))
    with pytest.raises(InputError, match=r"their dates \(2000 and 2020\)"):
        forest(tmp_path)


def test_scenes_side_by_side_may_differ_where_they_overlap(tmp_path):
    for number, ndvi in enumerate([0.2, 0.4, 0.6]):
        corner = CORNER @ Affine.translation(18 * number, 0)
        write(tmp_path / f"ndvi/{number}.tif", np.full((60, 24), ndvi), transform=corner)
    landuse = write(tmp_path / "landuse.tif", CODES)
    found = ecohealth.indicators(landuse, legend="clcd", ndvi=tmp_path / "ndvi")["ndvi"].item()
    assert found == pytest.approx((24 * 0.2 + 18 * 0.4 + 18 * 0.6) / 60)


@pytest.fixture
def site(tmp_path):
    codes = patchy((120, 120), codes=(1, 2, 4, 8))
    site = write_site(tmp_path, {2000: codes, 2020: codes})
    write(tmp_path / "of_2000.tif", np.full(codes.shape, 0.5, np.float32), names=["2000"])
    return site


def test_a_site_refuses_a_raster_of_another_year(site):
    edit(site, "ndvi_2020.tif", "of_2000.tif")
    add(site, '[drivers.rain]\nrasters = { 2000 = "ndvi_2000.tif", 2020 = "of_2000.tif" }\n')
    with pytest.raises(InputError) as refusal:
        ecohealth.assess(site)
    ndvi, driver = (text for text in refusal.value.problems if "not 2020" in text)
    assert "--ndvi-band" in ndvi and "--" not in driver.partition(": ")[2]


def test_one_raster_named_for_two_years_is_meant(site):
    edit(edit(site, "ndvi_2020.tif", "of_2000.tif"), "ndvi_2000.tif", "of_2000.tif")
    add(site, '[drivers.rain]\nraster = "of_2000.tif"\n')
    units = ecohealth.assess(site).units
    assert len(units) == 32 and set(units["ndvi"]) == {0.5}
