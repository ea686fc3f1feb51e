"""Ordinary files with awkward names, headers and wrappings, and inputs that cannot be read."""

import errno
import os
import shutil
import struct
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.shutil
from click.testing import CliRunner
from made_up_netcdf import write_netcdf
from made_up_rasters import UTM, edit, patchy, write, write_site

import ecohealth
from ecohealth import InputError, RasterFile
from ecohealth.cli.main import cli

CODES = patchy((120, 120))
FOREST = pytest.approx(np.mean(CODES == 2))
GBK = "土地利用".encode("gbk")
STAND_IN = "X" * len(GBK)
ALBERS = pyproj.CRS("+proj=aea +lat_1=25 +lat_2=47 +lon_0=105 +ellps=krass").to_wkt("WKT1_GDAL")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere, names are Unicode")


def forest(raster, **options):
    return ecohealth.indicators(raster, legend="clcd", **options)["share_forest"].item()


def in_gbk(folder):
    for file in folder.iterdir():
        file.write_bytes(file.read_bytes().replace(STAND_IN.encode(), GBK))


@pytest.mark.parametrize("crs", [UTM, ALBERS.replace("unknown", STAND_IN, 1)], ids=["band", "crs"])
@pytest.mark.parametrize(
    ("name", "driver"),
    [("a.tif", "GTiff"), ("a.dat", "ENVI"), ("a.asc", "AAIGrid"), ("a.img", "HFA")],
)
def test_gbk_in_a_header(tmp_path, crs, name, driver):
    path = write(tmp_path / "云南" / name, CODES, crs=crs, driver=driver, names=[f"{STAND_IN}2000"])
    in_gbk(path.parent)
    found = ecohealth.indicators(path, legend="clcd", year=2000).iloc[0]
    assert (found["share_forest"], found["area_km2"]) == (FOREST, pytest.approx(3.6**2))
    with pytest.raises(InputError, match="not 2020"):
        forest(path, year=2020)


def test_gbk_band_names_are_listed_as_they_were_written(tmp_path):
    path = write(tmp_path / "a.tif", np.stack([CODES] * 2), names=[STAND_IN, "b"])
    in_gbk(tmp_path)
    with pytest.raises(InputError, match=r"1 \(土地利用\), 2 \(b\)"):
        forest(path)


@on_linux
@pytest.mark.parametrize("place", ["{}/a", "{}", "{0}/{0}"])
def test_names_in_gbk_bytes(tmp_path, place):
    write(tmp_path / "plain/a.dat", CODES, driver="ENVI")
    stem = tmp_path / place.format(os.fsdecode(GBK))
    stem.parent.mkdir(exist_ok=True)
    for suffix in ".dat", ".hdr":
        (tmp_path / f"plain/a{suffix}").rename(stem.with_suffix(suffix))
    assert forest(stem.with_suffix(".dat")) == forest(stem.parent) == FOREST


@on_linux
def test_a_whole_run_in_a_folder_named_in_gbk_bytes(tmp_path):
    edit(write_site(tmp_path / "plain", {2020: CODES}), "landuse_2020.tif", "*.tiff")
    (tmp_path / "plain/landuse_2020.tif").rename(tmp_path / f"plain/{os.fsdecode(GBK)}.tiff")
    folder = (tmp_path / "plain").rename(tmp_path / os.fsdecode(GBK))
    ecohealth.assess(folder / "site.toml").write(folder / "out")
    assert "土地利用.tiff" in next(folder.rglob("run.json")).read_text("utf-8")
    table = np.genfromtxt(
        next(folder.rglob("results.csv")), delimiter=",", names=True, encoding="utf-8-sig"
    )
    assert table["share_forest"].mean() == pytest.approx(np.mean(CODES == 2), abs=1e-4)


def zip_under(archive, member, file, extra=b""):
    """The member's name is given as bytes, which `zipfile` would spell anew."""
    info = zipfile.ZipInfo("#" * len(member))
    info.extra = extra
    with zipfile.ZipFile(archive, "w") as bundle:
        bundle.writestr(info, file.read_bytes())
    archive.write_bytes(archive.read_bytes().replace(info.filename.encode(), member))
    return archive


@pytest.mark.parametrize(
    ("member", "unicode_name"),
    [
        (b"tiles\\land.tif", None),
        (GBK + b"/" + GBK + b".tif", None),
        (GBK + b"/" + GBK + b".tif", "土地利用/土地利用.tif"),
        ("土地利用.tif".encode(), None),
    ],
    ids=["powershell", "explorer", "winrar", "macos"],
)
def test_zips_of_other_programs(tmp_path, member, unicode_name):
    extra = b""
    if unicode_name:
        field = struct.pack("<BI", 1, zlib.crc32(member)) + unicode_name.encode()
        extra = struct.pack("<HH", 0x7075, len(field)) + field
    tile = write(tmp_path / "a.tif", CODES)
    assert forest(zip_under(tmp_path / "a.zip", member, tile, extra)) == FOREST


def test_netcdf_in_a_zip_where_gdal_cannot_open_it_in_place(tmp_path, monkeypatch):
    monkeypatch.setenv("CPL_ENABLE_USERFAULTFD", "NO")
    write_netcdf(tmp_path / "files/a.nc", CODES)
    archive = shutil.make_archive(tmp_path / "a", "zip", tmp_path / "files")
    assert forest(RasterFile(archive, crs=UTM, variable="v")) == FOREST


def test_a_vrt_whose_source_is_gone_is_not_called_damaged(tmp_path):
    rasterio.shutil.copy(write(tmp_path / "a.tif", CODES), tmp_path / "a.vrt", driver="VRT")
    (tmp_path / "a.tif").unlink()
    with pytest.raises(InputError, match=r"cannot read it, or a file that it names.*a\.tif"):
        forest(tmp_path / "a.vrt")


@pytest.mark.parametrize("option", ["--ndvi", "--legend", "--units"])
def test_a_name_that_is_too_long_is_no_fault_in_writing(tmp_path, option):
    landuse, output = write(tmp_path / "a.tif", CODES), tmp_path / "a.csv"
    line = ["indicators", landuse, "--legend", "clcd", option, "a" * 300 + ".x", "-o", output]
    done = CliRunner().invoke(cli, list(map(str, line)))
    assert done.exit_code == 2 and "a" * 60 in done.output and "write" not in done.output


@pytest.mark.parametrize("pattern", ["*/*.tif", "**/*.tif"])
def test_a_pattern_does_not_pass_over_a_folder_that_it_may_not_read(tmp_path, monkeypatch, pattern):
    for name in "open", "shut":
        write(tmp_path / name / "a.tif", CODES)
    scandir = os.scandir

    def guarded(path):
        if Path(path).name == "shut":
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    with pytest.raises(InputError, match=r"shut: cannot read it \(Permission denied"):
        forest(tmp_path / pattern)


def test_values_of_the_wrong_type(tmp_path):
    path = write(tmp_path / "a.tif", CODES)
    with rasterio.open(path) as dataset, path.open("rb") as file:
        for wrong in {"path": path}, CODES, CODES.tolist(), dataset, file, 3, b"a", [path, None]:
            with pytest.raises(InputError, match="was given as a raster"):
                forest(wrong)
            with pytest.raises(InputError, match="was given as a raster"):
                forest(path, ndvi=wrong)
    for wrong in None, 3, ["clcd"], CODES:
        with pytest.raises(InputError, match="a built-in legend's name"):
            ecohealth.indicators(path, legend=wrong)
    for field, wrong in [("band", "1"), ("nodata", [0, 1]), ("scale", "x"), ("variable", 1)]:
        with pytest.raises(InputError, match=f"`{field}` is"):
            RasterFile(path, **{field: wrong})


def test_any_collection_of_paths_and_numbers_of_numpy(tmp_path):
    path = write(tmp_path / "a.tif", CODES)
    assert forest(tmp_path.glob("*.tif")) == forest(np.array([str(path)])) == FOREST
    assert forest(RasterFile({path}, band=np.int64(1), nodata=np.uint8(0))) == FOREST
    found = ecohealth.indicators(path, legend={"forest": np.array([2]), "unused": [1, 4, 5, 7, 8]})
    assert found["share_forest"].item() == FOREST


@pytest.mark.parametrize(
    ("values", "profile", "key"),
    [
        (np.stack([CODES] * 2), {}, "band"),
        (CODES, {"crs": None}, "crs"),
    ],
)
def test_advice_names_the_option_of_that_raster(tmp_path, values, profile, key):
    good, bad = write(tmp_path / "a.tif", CODES), write(tmp_path / "b.tif", values, **profile)
    with pytest.raises(InputError, match=f"`{key}.* or --{key}"):
        forest(bad)
    with pytest.raises(InputError, match=f"`{key}.* or --ndvi-{key}"):
        forest(good, ndvi=bad)
    site = write_site(tmp_path, {2020: CODES}, rest='[drivers.a]\nraster = "b.tif"')
    with pytest.raises(InputError, match=f"`{key}.*` \\(beside `path` in the site file\\)"):
        ecohealth.assess(site)
