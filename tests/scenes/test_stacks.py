"""Red and near infrared from bands of one file, and plain bands that need a description."""

import shutil

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from click.testing import CliRunner
from made_up_netcdf import write_netcdf
from numpy import nan
from rasterio.transform import from_origin
from scenes.simulated import CLEAR, CLOUD, assert_ndvi, landsat, only, write

import ecohealth
from ecohealth import InputError, RasterFile
from ecohealth.cli.main import cli


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stack(red=(500, 1000), nir=(4500, 3000), crs="EPSG:32648", **tags):
    """Eleven bands, of which 4 is red and 8 near infrared."""
    cells = np.full((11, 1, 2), 900, "uint16")
    cells[3], cells[7] = red, nir
    place = {"crs": crs, "transform": from_origin(300_000, 2_800_000, 10, 10)}
    with rasterio.open("stack.tif", "w", "GTiff", 2, 1, 11, dtype="uint16", **place) as raster:
        raster.write(cells)
        for name, values in tags.items():
            setattr(raster, name, values)


def command(line, status=0):
    result = CliRunner().invoke(cli, f"ndvi {line} -o o.tif".split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.mark.parametrize("files", ["stack.tif", "--red stack.tif --nir stack.tif"])
def test_each_refusal_advises_options_that_work(files):
    stack(crs=None)
    assert "with --red-band and --nir-band" in command(files, status=2)
    bands = f"{files} --red-band 4 --nir-band 8"
    assert "--crs EPSG:32648" in command(bands, status=2)
    command(f"{bands} --crs EPSG:32648")
    assert_ndvi("o.tif", [0.8, 0.5])
    command(f"{bands} --crs EPSG:32648 --nodata 3000")
    assert_ndvi("o.tif", [0.8, nan])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("stack.tif --red-band 4", "both --red-band and --nir-band"),
        ("stack.tif --red-band 4 --nir-band 4", "both red and near infrared"),
        ("stack.tif --red-band 0 --nir-band 8", "no band 0"),
        ("stack.tif --red-band 4 --nir-band 12", "from 1 to 11"),
        ("stack.tif --red-band 4 --nir-band 8 --crs nowhere", "not a known CRS"),
        ("stack.tif --scale 0.0001", "with --red-band and --nir-band"),
        (". --red-band 4 --nir-band 8", "one file"),
    ],
)
def test_faults_of_a_stack(line, cause):
    stack()
    assert cause in command(line, status=2)


def test_each_band_has_its_own_tags():
    scales = [1] * 11
    scales[3], scales[7] = 0.0001, 0.0002
    stack(nir=(2250, 1500), scales=scales)
    assert_ndvi(
        ecohealth.ndvi("stack.tif", red_band=4, nir_band=8, output="o.tif").path, [0.8, 0.5]
    )


def test_a_raster_file_is_taken_whole():
    stack(red=(1500, 7), nir=(2750, 2000), crs=None)
    red = RasterFile("stack.tif", band=4, crs=32647, nodata=7, scale=0.0001, offset=-0.1)
    nir = RasterFile("stack.tif", band=8, crs=32647, scale=0.0002, offset=-0.1)
    assert_ndvi(ecohealth.ndvi(red=red, nir=nir, output="o.tif").path, [0.8, nan])
    with rasterio.open("o.tif") as raster:
        assert raster.crs.to_epsg() == 32647


def test_a_declared_crs_is_not_overruled():
    stack()
    ecohealth.ndvi("stack.tif", red_band=4, nir_band=8, crs=32650, output="o.tif")
    with rasterio.open("o.tif") as raster:
        assert raster.crs.to_epsg() == 32648


def test_variables_of_a_netcdf_file_are_bands_too():
    stack()
    rasterio.shutil.copy("stack.tif", "stack.nc", driver="netCDF", format="NC4")
    red, nir = (RasterFile("stack.nc", variable=f"Band{number}") for number in (4, 8))
    assert_ndvi(ecohealth.ndvi(red=red, nir=nir, output="o.tif").path, [0.8, 0.5])


def test_a_product_s_bands_keep_their_mask_when_given_a_crs(tmp_path):
    folder = landsat(tmp_path, {4: [10_000] * 2, 5: [30_000] * 2}, [CLEAR, CLOUD], crs=None)
    red, nir = only(folder, "*B4.TIF"), only(folder, "*B5.TIF")
    assert_ndvi(ecohealth.ndvi(red=red, nir=nir, crs=32648, output="o.tif").path, [0.55 / 0.7, nan])


def test_the_source_of_a_vrt_is_an_input(tmp_path):
    red, nir = write(tmp_path / "r.tif", 500), write(tmp_path / "n.tif", 4500)
    rasterio.shutil.copy(red, "r.vrt", driver="VRT")
    with pytest.raises(InputError, match="one of the inputs"):
        ecohealth.ndvi(red="r.vrt", nir=nir, output=red)


@pytest.mark.parametrize(("fill", "tags"), [(32767, {}), (9999, {"missing_value": "9999"})])
def test_plain_bands_have_the_fills_of_other_rasters(fill, tags):
    stack(red=(500, fill), nir=(4500, fill))
    with rasterio.open("stack.tif", "r+") as raster:
        raster.update_tags(**tags)
    command("stack.tif --red-band 4 --nir-band 8")
    assert_ndvi("o.tif", [0.8, nan])


def test_a_fill_does_not_make_reflectances_look_like_stored_numbers(tmp_path):
    write(tmp_path / "r.tif", [0.05, 32767], dtype="float32")
    write(tmp_path / "n.tif", [0.45, 32767], dtype="float32")
    command("--red r.tif --nir n.tif --scale 0.0001 --offset -0.1")
    assert_ndvi("o.tif", [0.8, nan])


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_stands_for_its_one_stack(tmp_path, kind):
    stack()
    (tmp_path / "in").mkdir()
    shutil.move("stack.tif", "in")
    one = shutil.make_archive("one", kind, "in")
    assert_ndvi(ecohealth.ndvi(one, red_band=4, nir_band=8, output="o.tif").path, [0.8, 0.5])
    shutil.copy("in/stack.tif", "in/other.tif")
    with pytest.raises(InputError, match="holds several rasters"):
        ecohealth.ndvi(
            shutil.make_archive("two", kind, "in"), red_band=4, nir_band=8, output="o.tif"
        )


@pytest.mark.parametrize("dtype", ["u1", "i2"])
def test_plain_netcdf_bands_keep_to_their_valid_range(tmp_path, dtype):
    valid = np.array([0, 250], "i2")
    red, nir = (
        write_netcdf(tmp_path / name, np.array([cells] * 2, dtype), valid_range=valid)
        for name, cells in [("r.nc", [20, 20]), ("n.nc", [180, 252])]
    )
    composite = ecohealth.ndvi(red=red, nir=nir, crs=32648, output="o.tif")
    assert_ndvi(composite.path, [[0.8, nan]] * 2)
