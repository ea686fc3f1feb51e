"""Fills and scales that a file declares in part, twice or not at all."""

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from made_up_netcdf import write_netcdf
from made_up_rasters import CORNER, UTM, add, edit, units_from, write, write_site

import ecohealth
from ecohealth import InputError, RasterFile

ROW, COLUMN = np.indices((50, 50))
TOP = ROW < 10
DISC = np.hypot(ROW - 24.5, COLUMN - 24.5) < 24
RESCALED = np.where(TOP, -3000, 5000).astype("float32") * np.float32(0.0001)


def flat(value, fill, dtype):
    return np.where(TOP, fill, value).astype(dtype)


@pytest.fixture
def mean(tmp_path):
    landuse = write(tmp_path / "landuse.tif", np.full(TOP.shape, 2, np.uint8))

    def measure(path, **about):
        ndvi = RasterFile(path, crs=UTM, **about)
        return ecohealth.indicators(landuse, legend="clcd", ndvi=ndvi)["ndvi"].item()

    return measure


@pytest.mark.parametrize("nodata", [None, -3000, -0.3])
def test_the_fill_of_mod13_declared_and_given_again(tmp_path, mean, nodata):
    path = write(tmp_path / "a.tif", flat(5000, -3000, "int16"), nodata=-3000, scale=1e-4)
    assert mean(path, nodata=nodata) == 0.5


@pytest.mark.parametrize("nodata", [None, -0.3])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_same_fill_after_a_raster_calculator(tmp_path, mean, nodata, dtype):
    path = write(tmp_path / "a.tif", RESCALED.astype(dtype), nodata=-3.4028235e38)
    assert mean(path, nodata=nodata) == pytest.approx(0.5)


def test_among_lower_values_that_number_is_a_real_ndvi(tmp_path, mean):
    values = (np.arange(-25, 25) / 50 + 0 * ROW).astype("float32")
    assert mean(write(tmp_path / "a.tif", values)) == pytest.approx(-0.01)


def test_a_fill_of_whole_numbers_may_be_given_scaled(tmp_path, mean):
    path = write(tmp_path / "a.tif", flat(5000, -2000, "int16"), scale=1e-4)
    assert mean(path, nodata=-0.2) == 0.5


def test_zeros_among_whole_percents(tmp_path, mean):
    path = write(tmp_path / "a.tif", flat(40 + COLUMN, 0, "uint8"), scale=0.01)
    with pytest.raises(InputError, match=r"20% of its cells hold exactly 0.*--ndvi-nodata 0"):
        mean(path)
    assert mean(path, nodata=0) == pytest.approx(0.645)
    assert mean(path, nodata=-9999) == pytest.approx(0.645 * 0.8)


def test_zeros_that_are_as_common_as_their_neighbours_are_desert(tmp_path, mean):
    path = write(tmp_path / "a.tif", (COLUMN % 10).astype("uint8"), scale=0.01)
    assert mean(path) == pytest.approx(0.045)


@pytest.mark.parametrize(
    ("left", "right", "scale"),
    [
        (np.int16(5000), np.float32(0.5), 1e-4),
        (np.float32(0.5), np.int16(5000), None),
        (np.float32(0.5), np.float32(5000), None),
        (np.int16(5000), np.uint8(50), 1e-4),
        (np.int16(5000), np.int16(50), 0.01),
    ],
)
def test_tiles_on_two_scales(tmp_path, mean, left, right, scale):
    for number, value in enumerate([left, right]):
        corner = CORNER @ Affine.translation(25 * number, 0)
        write(tmp_path / f"tiles/{number}.tif", np.full((50, 25), value), transform=corner)
    with pytest.raises(InputError, match="no one scale fits both"):
        mean(tmp_path / "tiles", scale=scale)


def test_tiles_of_two_types_on_one_scale(tmp_path, mean):
    for number, value in enumerate([np.int16(4000), np.float32(6000)]):
        corner = CORNER @ Affine.translation(25 * number, 0)
        write(tmp_path / f"tiles/{number}.tif", np.full((50, 25), value), transform=corner)
    assert mean(tmp_path / "tiles", scale=1e-4) == 0.5


@pytest.mark.parametrize(
    "attributes",
    [
        {"missing_value": np.int16(-5000)},
        {"missing_value": np.int16([-4000, -5000])},
        {"missing_value": "-5000"},
        {"valid_range": np.int16([-2000, 10000])},
        {"valid_min": np.int16(-2000)},
        {"valid_min": np.int16(-2000), "valid_max": np.int16(5000)},
        {"valid_range": np.float32([-0.2, 1])},
        {"valid_range": np.float32([0, 1])},
    ],
)
def test_netcdf_has_further_ways_to_declare_a_fill(tmp_path, mean, attributes):
    about = {"_FillValue": np.int16(-32768), "scale_factor": np.float64(1e-4)} | attributes
    assert mean(write_netcdf(tmp_path / "a.nc", flat(5000, -5000, "int16"), **about)) == 0.5


@pytest.mark.parametrize(
    ("dtype", "attributes"),
    [
        ("uint8", {"valid_min": np.int32(1), "valid_max": np.int32(220)}),
        ("uint8", {"valid_range": np.uint8([1, 220]).view("int8")}),
        ("int8", {"valid_range": np.int16([0, 255])}),
    ],
)
def test_unsigned_bytes_in_netcdf(tmp_path, dtype, attributes):
    codes = np.uint8([10, 50, 130, 190, 210])[COLUMN // 10] * ~TOP
    path = write_netcdf(tmp_path / "a.nc", codes.view(dtype), _FillValue=np.int8(0), **attributes)
    found = ecohealth.indicators(RasterFile(path, crs=UTM), legend="cci").iloc[0]
    assert found["coverage"] == 0.8
    assert sorted(found.filter(like="share_")) == pytest.approx([0, 0.2, 0.2, 0.2, 0.2, 0.2])


def test_bytes_with_a_scale_and_an_offset(tmp_path, mean):
    path = write(tmp_path / "a.tif", np.full(TOP.shape, 150, np.uint8))
    assert mean(path, scale=0.004, offset=-0.1) == pytest.approx(0.5)
    for scale in None, 0.04:
        with pytest.raises(InputError, match=r"--ndvi-scale.*--ndvi-offset"):
            mean(path, scale=scale)


@pytest.mark.parametrize("legend", ["dynamic_world", "igbp"])
@pytest.mark.parametrize("kept", [DISC, ~TOP], ids=["disc", "strip"])
def test_zeros_that_may_be_a_mask_must_be_explained(tmp_path, caplog, legend, kept):
    path = write(tmp_path / "a.tif", kept.astype("uint8"))
    with pytest.raises(InputError, match=r"If 0 is no data.*--nodata 0.*If 0 is water, give 255"):
        ecohealth.indicators(path, legend=legend)
    masked, wet = (
        ecohealth.indicators(RasterFile(path, nodata=n), legend=legend) for n in (0, 255)
    )
    assert (masked["share_water"].item(), masked["coverage"].item()) == (0, kept.mean())
    assert wet["share_water"].item() == pytest.approx(1 - kept.mean())
    assert "nodata value" not in caplog.text


@pytest.mark.parametrize(
    "water",
    [DISC, abs(COLUMN - 20) < 3, np.random.default_rng(0).random(TOP.shape) < 0.3],
    ids=["lake", "river", "ponds"],
)
def test_zeros_that_do_not_line_the_edge_are_water(tmp_path, water):
    found = ecohealth.indicators(
        write(tmp_path / "a.tif", np.uint8(~water)), legend="dynamic_world"
    )
    assert found["share_water"].item() == pytest.approx(water.mean())


def test_zeros_beside_the_other_water_code_of_igbp_may_be_a_mask(tmp_path):
    path = write(tmp_path / "a.tif", np.where(DISC, 0, 17).astype("uint8"))
    with pytest.raises(InputError, match="If 0 is no data"):
        ecohealth.indicators(path, legend="igbp")


def test_zeros_outside_the_units_need_no_explanation(tmp_path):
    path, units = (
        write(tmp_path / "a.tif", np.uint8(DISC)),
        units_from([shapely.box(15, 15, 35, 35)]),
    )
    found = ecohealth.indicators(path, legend="dynamic_world", units=units, id="code")
    assert found["share_forest"].item() == 1


def test_unclassified_codes_of_corine(tmp_path):
    path = write(tmp_path / "a.tif", np.int16([[23, 49, 50, 995]]))
    found = ecohealth.indicators(path, legend="corine").iloc[0]
    assert (found["coverage"], found["share_forest"]) == (0.25, 1)


def test_a_site_says_what_its_fills_are(tmp_path):
    site = write_site(
        tmp_path, {2020: np.where(ROW % 10 == 0, 0, 1 + ROW % 2).astype("u1")}, side=10
    )
    write(tmp_path / "a.tif", np.where(ROW % 5 == 0, RESCALED[0, 0], np.float32(0.5)))
    fill = {"_FillValue": np.int16(-1), "missing_value": np.int16(-5)}
    write_netcdf(tmp_path / "b.nc", np.where(ROW % 5, 70, -5).astype("int16"), **fill)
    for name, raster in ("a", '"a.tif", nodata = -0.3'), ("b", f'"b.nc", crs = "{UTM}"'):
        add(site, f'[indicators.{name}]\ngroup = "vigour"\nbetter = "high"\n')
        add(site, f"raster = {{ path = {raster} }}\n")
    edit(site, "clcd", "dynamic_world")
    with pytest.raises(InputError, match="If 0 is water"):
        ecohealth.assess(site)
    edit(site, '"landuse_2020.tif"', '{ path = "landuse_2020.tif", nodata = 255 }')
    found = ecohealth.assess(site).units[["share_water", "a", "b"]]
    np.testing.assert_allclose(found, [[0.1, 0.5, 70]] * 25)


@pytest.mark.parametrize(
    ("fill", "scale"), [(-10_000, 1e-4), (-100, 0.01), (-5000, 1e-4), (-999, 1e-4), (9999, 1e-4)]
)
def test_an_undeclared_fill_that_could_be_an_ndvi(tmp_path, mean, fill, scale):
    path = write(tmp_path / "a.tif", flat(0.5 / scale, fill, "int16"), scale=scale)
    with pytest.raises(InputError, match=f"20% of its cells hold exactly {fill},"):
        mean(path)
    assert mean(path, nodata=fill) == pytest.approx(0.5)


def test_flags_for_cloud_and_sea_are_no_ndvi(tmp_path, mean):
    flags = np.uint8([252, 254]).view("i1")
    path = write_netcdf(tmp_path / "a.nc", flat(145, 254, "uint8"), flag_values=flags)
    assert mean(path, scale=0.004, offset=-0.08) == pytest.approx(0.5)


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_a_scaled_valid_range_follows_the_scale_that_is_given(tmp_path, mean, dtype):
    path = write_netcdf(tmp_path / "a.nc", flat(5000, -4000, dtype), valid_range=[-0.3, 1.0])
    assert mean(path, scale=1e-4) == pytest.approx(0.5)


def test_a_valid_range_that_would_hide_the_data_is_not_applied(tmp_path, mean):
    values = (0.255 + COLUMN / 100).astype("float32")
    path = write_netcdf(tmp_path / "a.nc", values, valid_range=[10.0, 250.0])
    assert mean(path) == pytest.approx(0.5)


def test_land_use_with_new_codes_and_the_valid_range_of_its_old_ones(tmp_path):
    path = write(tmp_path / "a.tif", flat(40, 10, "uint8"), nodata=0)
    with rasterio.open(path, "r+") as raster:
        raster.update_tags(1, valid_range="1, 17")
    found = ecohealth.indicators(path, legend="worldcover")
    assert found["share_cropland"].item() == pytest.approx(0.8)


def test_zeros_beside_igbps_own_water_are_doubted_whatever_the_file_declares(tmp_path):
    path = write(tmp_path / "a.tif", flat(17, 0, "uint8"), nodata=255)
    with pytest.raises(InputError, match=r"20\.0% of the cells hold 0"):
        ecohealth.indicators(path, legend="igbp")


def test_tiles_on_two_scales_with_data_only_in_their_corners(tmp_path, mean):
    for name, value, fill, dtype, shift in ("a", 5000, -1, "i2", -875), ("b", 0.5, -9, "f4", 25):
        values = np.full((900, 900), fill, dtype)
        values[:50, -25:] = value
        place = CORNER @ Affine.translation(shift, 0)
        write(tmp_path / f"tiles/{name}.tif", values, nodata=fill, transform=place)
    with pytest.raises(InputError, match="no one scale fits both"):
        mean(tmp_path / "tiles", scale=1e-4)


def test_land_use_that_is_all_fill_is_pointed_out(tmp_path, caplog):
    path = write(tmp_path / "a.tif", flat(0, 0, "uint8"), nodata=0)
    assert ecohealth.indicators(path, legend="clcd")["coverage"].item() == 0
    assert "a.tif has no data in any unit" in caplog.text
