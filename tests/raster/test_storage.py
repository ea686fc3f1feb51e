"""One landscape gives the same numbers however it is stored."""

import zipfile

import numpy as np
import pandas as pd
import pytest
import rasterio
import rasterio.shutil
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from made_up_rasters import CORNER, UTM, patchy, units_from, write
from rasterio.vrt import WarpedVRT
from scipy.io import netcdf_file

import ecohealth
from ecohealth import InputError, RasterFile

CODES = patchy((600, 90))
CODES[40:60, 20:50] = 0
UNITS = units_from([shapely.box(3, 2, 80, 590), shapely.Point(45, 300).buffer(40)])


def measure(raster, **options):
    options = {"legend": "clcd", "units": UNITS, "id": "code"} | options
    return ecohealth.indicators(raster, **options)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return write(tmp_path_factory.mktemp("clean") / "clean.tif", CODES, nodata=0)


@pytest.fixture
def same(clean):
    def check(raster, **options):
        expected = measure(clean, year=options.get("year"))
        pd.testing.assert_frame_equal(measure(raster, **options), expected, check_exact=True)

    return check


@pytest.mark.parametrize(
    ("name", "profile"),
    [
        ("tiled.tif", {"tiled": True, "compress": "deflate"}),
        ("striped.tif", {"compress": "lzw", "blockysize": 7}),
        ("big.tif", {"bigtiff": "yes"}),
        ("erdas.img", {"driver": "HFA"}),
        ("土地 [2020] (1).TIF", {}),
    ],
)
def test_layouts_and_formats(tmp_path, same, name, profile):
    same(write(tmp_path / name, CODES, **profile))


@pytest.mark.parametrize(
    ("name", "driver"), [("a.asc", "AAIGrid"), ("a.vrt", "VRT"), ("a.nc", "netCDF")]
)
def test_formats_that_gdal_copies_to(tmp_path, same, clean, name, driver):
    rasterio.shutil.copy(clean, tmp_path / name, driver=driver)
    same(tmp_path / name)


def test_an_esri_grid_folder(tmp_path):
    """GDAL cannot write one, so this is one uncompressed block, from the specification."""
    codes, folder = patchy((4, 256)), tmp_path / "landuse"
    folder.mkdir()
    header = bytearray(308)
    header[:8], header[16:24] = b"GRID1.2\0", np.array([1, 1], ">i4").tobytes()
    header[256:272] = np.array([30, 30], ">f8").tobytes()
    header[288:308] = np.array([1, 1, 256, 1, 4], ">i4").tobytes()
    (folder / "hdr.adf").write_bytes(header)
    (folder / "dblbnd.adf").write_bytes(
        np.array([450_000, 2_799_880, 457_680, 2_800_000], ">f8").tobytes()
    )
    (folder / "sta.adf").write_bytes(np.array([1, 8, 4, 2], ">f8").tobytes())
    block = codes.astype(">i4").tobytes()
    for name, body in [
        ("w001001.adf", np.array(len(block) // 2, ">u2").tobytes() + block),
        ("w001001x.adf", np.array([50, len(block) // 2], ">i4").tobytes()),
    ]:
        words = np.array((100 + len(body)) // 2, ">i4").tobytes()
        (folder / name).write_bytes(
            b"\0\0\x27\x0a\xff\xff\xfc\x14" + bytes(16) + words + bytes(72) + body
        )
    expected = ecohealth.metrics(write(tmp_path / "a.tif", codes))
    assert ecohealth.metrics(RasterFile(folder, crs=UTM)).equals(expected)
    (tmp_path / "info").mkdir()
    (tmp_path / "info/arc0000.dat").write_bytes(bytes(80))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for file in tmp_path.glob("*/*"):
            archive.write(file, file.relative_to(tmp_path))
    assert ecohealth.metrics(RasterFile(tmp_path / "a.zip", crs=UTM)).equals(expected)


def test_a_netcdf_variable_is_named_or_listed(tmp_path, same):
    with netcdf_file(tmp_path / "two.nc", "w") as file:
        for axis, size, first, step in [("y", 600, 2_799_985, -30), ("x", 90, 450_015, 30)]:
            file.createDimension(axis, size)
            variable = file.createVariable(axis, "d", (axis,))
            variable[:], variable.units = first + step * np.arange(size), "m"
            variable.standard_name = f"projection_{axis}_coordinate"
        for name, values in [("quality", 0 * CODES), ("cover", CODES)]:
            file.createVariable(name, "h", ("y", "x"))[:] = values
    same(RasterFile(tmp_path / "two.nc", variable="cover", crs=UTM))
    with pytest.raises(InputError, match="several variables: quality, cover"):
        measure(tmp_path / "two.nc")
    with pytest.raises(InputError, match='Did you mean "cover"'):
        measure(RasterFile(tmp_path / "two.nc", variable="Cover"))


@pytest.mark.parametrize(
    ("dtype", "fill", "declared"),
    [
        ("float32", np.nan, None),
        ("float32", -3.4e38, None),
        ("float64", -9999, -9999),
        ("int32", -1, -1),
        ("uint16", 65535, 65535),
        ("int8", -128, -128),
        ("uint8", 15, 15),
    ],
)
def test_codes_of_any_type(tmp_path, same, dtype, fill, declared):
    values = np.where(CODES == 0, fill, CODES.astype(float)).astype(dtype)
    same(write(tmp_path / "a.tif", values, nodata=declared))


def test_a_mask_band(tmp_path, same):
    path = write(tmp_path / "a.tif", np.where(CODES == 0, 2, CODES), mask=CODES > 0)
    same(path)
    assert ecohealth.metrics(path).equals(ecohealth.metrics(CODES, cell_size_m=30, nodata=0))


def test_zero_is_a_class_where_the_legend_says_so(tmp_path):
    path = write(tmp_path / "a.tif", np.array([[0, 0, 0, 12]], np.uint8))
    assert ecohealth.indicators(path, legend="igbp")["share_water"].item() == 0.75
    assert ecohealth.metrics(path, metrics="PLAND")["value"].tolist() == [75, 25]


def test_two_codes_of_one_class_are_one_patch(tmp_path):
    path = write(tmp_path / "a.tif", np.array([[2, 3, 2, 1]], np.uint8))
    found = ecohealth.metrics(path, legend="clcd", metrics=["np"]).fillna({"class": "all"})
    assert dict(found[["class", "value"]].values) == {"all": 2, "cropland": 1, "forest": 1}


def test_a_band_for_each_year(tmp_path, same):
    bands = np.stack([patchy(CODES.shape, seed=1), CODES])
    path = write(tmp_path / "a.tif", bands, names=["class_2000", "class_2010"])
    same(path, year=2010)
    same(RasterFile(path, band=2))
    with pytest.raises(InputError, match=r"2 bands: 1 \(class_2000\), 2 \(class_2010\).*`band`"):
        measure(path, year=2020)


def cut(folder, *, overlap=0, collar=0, **profile):
    for number, (top, bottom, left, right) in enumerate(
        [(0, 333, 0, 41), (0, 333, 41, 90), (333, 600, 0, 90)]
    ):
        top, left = max(top - overlap, 0), max(left - overlap, 0)
        values = np.pad(CODES[top:bottom, left:right], collar)
        corner = CORNER @ Affine.translation(left - collar, top - collar)
        write(folder / f"tile {number}.tif", values, transform=corner, **profile)
    (folder / "tile 0.tif.aux.xml").write_text("<PAMDataset/>")
    return folder


@pytest.mark.parametrize("way", [{}, {"overlap": 9}, {"nodata": 0, "overlap": 3}])
def test_tiles_give_exactly_the_uncut_numbers(tmp_path, same, way):
    folder = cut(tmp_path / "tiles [a]", **way)
    same(folder / "*")
    same(folder)
    same(sorted(folder.glob("*.tif"), reverse=True))


def test_a_collar_hides_no_neighbour(tmp_path, clean):
    pd.testing.assert_frame_equal(measure(cut(tmp_path, collar=6)), measure(clean), rtol=1e-13)


def test_among_many_tiles_a_sidecar_is_still_read(tmp_path):
    for number in range(120):
        corner = CORNER @ Affine.translation(2 * number, 0)
        write(tmp_path / f"v1.{number}.tif", np.uint8([[1, 2]]), transform=corner)
    (tmp_path / "v1.7.tif.aux.xml").write_text(
        '<PAMDataset><PAMRasterBand band="1"><NoDataValue>1</NoDataValue></PAMRasterBand>'
        "</PAMDataset>"
    )
    found = ecohealth.indicators(tmp_path, legend="clcd")
    assert found["share_forest"].item() == pytest.approx(120 / 239)


def test_a_zip_of_tiles(tmp_path, same):
    with zipfile.ZipFile(tmp_path / "tiles.zip", "w") as archive:
        for file in cut(tmp_path / "tiles").iterdir():
            archive.write(file, f"download/{file.name}")
    same(tmp_path / "tiles.zip")


def test_a_gap_between_tiles_is_no_data(tmp_path):
    write(tmp_path / "a.tif", np.zeros((2, 2), np.uint8))
    write(
        tmp_path / "b.tif", np.zeros((2, 2), np.uint8), transform=CORNER @ Affine.translation(3, 0)
    )
    assert ecohealth.metrics(tmp_path, metrics=["NP", "TA"])["value"].tolist() == [2, 0.72, 2]


def test_tiles_of_two_utm_zones_are_one_mosaic(tmp_path):
    corner = Affine(30, 0, 196_000, 0, -30, 2_770_000)
    forest = np.full((200, 200), 2, np.uint8)
    forest[:, :40] = 1
    write(tmp_path / "tiles/a.tif", forest[:, :110], transform=corner)
    east = write(
        tmp_path / "east.tif",
        forest[:, 90:],
        transform=corner @ Affine.translation(90, 0),
        nodata=0,
    )
    with rasterio.open(east) as source, WarpedVRT(source, crs="EPSG:32647") as warped:
        rasterio.shutil.copy(warped, tmp_path / "tiles/b.tif")
    units = units_from([shapely.box(10, 10, 190, 190)], transform=corner)
    found = measure(tmp_path / "tiles", units=units).iloc[0]
    assert found["coverage"] == 1
    assert found["share_forest"] == pytest.approx(150 / 180, abs=2e-3)
    assert found["fn1"] * found["area_km2"] == pytest.approx(2)


def test_a_pattern_that_catches_two_years_is_refused(tmp_path):
    for year in 2000, 2010:
        write(tmp_path / f"{year}.tif", patchy((40, 40), seed=year))
    with pytest.raises(InputError, match=r"2000\.tif and .*2010\.tif cover the same ground"):
        measure(tmp_path / "*.tif")


@pytest.mark.parametrize(
    ("values", "profile", "message"),
    [
        (CODES, {"crs": None}, r"a\.tif spans x 450,000 to 452,700.*no CRS.*--crs"),
        (CODES, {"crs": "EPSG:4326"}, "cannot be degrees"),
        (
            CODES,
            {"crs": "EPSG:32650"},
            r"a\.tif does not overlap.*x 450,000 to 452,700.*the units x -",
        ),
        (
            np.where(CODES == 8, 40, CODES),
            {},
            r'"clcd" lacks these codes: 40 \(\d,\d\d\d cells\).*worldcover',
        ),
        (CODES + np.float32(0.5), {}, "not a class code.*nearest neighbour"),
        (np.arange(CODES.size, dtype="i4").reshape(CODES.shape), {}, "over the limit of 250"),
        (np.stack([CODES] * 3), {}, "3 bands.*coloured picture"),
    ],
)
def test_a_raster_that_cannot_be_measured_says_why(tmp_path, values, profile, message):
    with pytest.raises(InputError, match=message):
        measure(write(tmp_path / "a.tif", values, **profile))


def test_a_lacking_code_is_counted_only_inside_the_units(tmp_path, same):
    values = CODES.copy()
    values[0] = 99
    same(write(tmp_path / "a.tif", values))
    values[5, 5:12] = 99
    with pytest.raises(InputError, match=r"99 \(7 cells\)"):
        measure(write(tmp_path / "a.tif", values))


@pytest.mark.parametrize(("own", "declared"), [(None, UTM), ("EPSG:4326", UTM), (UTM, "EPSG:3857")])
def test_a_declared_crs_counts_only_where_the_own_one_cannot(tmp_path, same, own, declared):
    same(RasterFile(write(tmp_path / "a.tif", CODES, crs=own), crs=declared))


def test_a_missing_file_suggests_its_neighbour(clean):
    with pytest.raises(InputError, match=r'no such file\. Did you mean "clean\.tif"'):
        measure(clean.with_name("claen.tif"))


@pytest.mark.parametrize(
    ("width", "height", "what"), [(1_900_000, 1_900_000, "cells"), (10, 2 * 10**9, "rows")]
)
def test_a_raster_past_the_limit_is_refused_from_its_header(tmp_path, width, height, what):
    (tmp_path / "a.vrt").write_text(
        f'<VRTDataset rasterXSize="{width}" rasterYSize="{height}"><SRS>{UTM}</SRS>'
        '<GeoTransform>0,1,0,0,0,-1</GeoTransform><VRTRasterBand band="1"/></VRTDataset>'
    )
    with pytest.raises(InputError, match=f"raster {what} is over the limit"):
        measure(tmp_path / "a.vrt")


def test_hdf4_says_how_to_convert(reference):
    with pytest.raises(InputError, match=r"HDF4.*GeoTIFF"):
        measure(next((reference / "modis").glob("*.hdf")))


@pytest.mark.parametrize("profile", [{}, {"tiled": True, "compress": "deflate"}, {"driver": "HFA"}])
def test_a_truncated_download_is_named(tmp_path, profile):
    path = write(tmp_path / "a.tif", CODES, **profile)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=r"a\.tif"):
        measure(path)


@given(st.lists(st.tuples(st.integers(0, 500), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_damaged_header_never_ends_in_a_traceback(tmp_path_factory, clean, damage):
    data = bytearray(clean.read_bytes())
    for place, byte in damage:
        data[place] = byte
    path = tmp_path_factory.mktemp("damaged") / "a.tif"
    path.write_bytes(data)
    try:
        assert len(measure(path)) == len(UNITS)
    except InputError as error:
        assert "a.tif" in str(error)


@pytest.mark.parametrize("kept", [0.7, 0.97])
@pytest.mark.parametrize(
    ("name", "driver"), [("a.asc", "AAIGrid"), ("a.nc", "netCDF"), ("a.dat", "ENVI")]
)
def test_formats_whose_lost_end_gdal_passes_over(tmp_path, same, clean, name, driver, kept):
    path = tmp_path / name
    rasterio.shutil.copy(clean, path, driver=driver)
    same(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match=f"{name}: the raster is incomplete"):
        measure(path)


def test_a_netcdf_year_is_found_by_its_date_not_by_a_count_of_days(tmp_path):
    with netcdf_file(tmp_path / "a.nc", "w") as file:
        for axis, values, units in [
            ("time", [0, 2010, 3653], "days since 2000-01-01"),
            ("lat", [20, 21, 22], "degrees_north"),
            ("lon", [100, 101, 102], "degrees_east"),
        ]:
            file.createDimension(axis, 3)
            variable = file.createVariable(axis, "d", (axis,))
            variable[:], variable.units = values, units
        cover = file.createVariable("cover", "b", ("time", "lat", "lon"))
        cover[:], cover._Unsigned = np.uint8([10, 50, 190]).view("i1")[:, None, None], "true"
    found = ecohealth.indicators(tmp_path / "a.nc", legend="cci", year=2010)
    assert found["share_construction"].item() == 1


@pytest.mark.parametrize("west", [-180, 0])
@pytest.mark.parametrize("meridian", [0, 180])
def test_a_unit_across_the_edge_of_a_global_raster(tmp_path, west, meridian):
    place = {"transform": Affine(1, 0, west, 0, -1, 90), "crs": "EPSG:4326"}
    path = write(tmp_path / "a.tif", np.full((180, 360), 2, np.uint8), **place)
    crs = f"+proj=eqc +lon_0={meridian} +datum=WGS84"
    units = units_from([shapely.box(-2, 0, 2, 1)], transform=Affine.scale(111_319.5), crs=crs)
    found = measure(path, units=units).iloc[0]
    assert found["coverage"] == 1
    assert found["area_km2"] == pytest.approx(4 * 111.32 * 110.57, rel=1e-3)


@pytest.mark.parametrize("raster", [[], "a" * 300 + ".tif"], ids=["empty", "long"])
def test_a_name_that_can_be_no_file(raster):
    with pytest.raises(InputError):
        measure(raster)


def test_a_nodata_value_that_hides_a_class_is_told_of(tmp_path, caplog):
    path = write(tmp_path / "a.tif", np.uint8([[0, 0, 0, 1]]), nodata=0)
    assert ecohealth.indicators(path, legend="dynamic_world")["coverage"].item() == 0.25
    assert "0 is its nodata value" in caplog.text and '"Water"' in caplog.text
