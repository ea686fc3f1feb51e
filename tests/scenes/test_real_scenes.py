"""The agencies' own files, against each product's published formula."""

import shutil
import tarfile

import numpy as np
import pytest
import rasterio
from scenes.simulated import assert_ndvi, landsat, naive_ndvi, only, sentinel_safe

from ecohealth.errors import InputError


def stored(folder, pattern):
    with rasterio.open(only(folder, pattern)) as raster:
        return raster.read(1).astype(np.int64)


def unobscured(folder, bands=(4, 5)):
    flags, saturation = stored(folder, "*QA_PIXEL.TIF"), stored(folder, "*QA_RADSAT.TIF")
    faults = [flags >> bit & 1 for bit in range(6)]
    faults += [saturation >> bit & 1 for bit in (bands[0] - 1, bands[1] - 1, 9, 11)]
    return ~np.any(faults, axis=0)


@pytest.mark.parametrize(
    ("product", "sensor", "numbers"),
    [("LT05", "TM", (3, 4)), ("LE07", "ETM+", (3, 4)), ("LC08", "OLI", (4, 5))],
)
def test_landsat_level_2_with_each_form_of_metadata(
    reference, ndvi, tmp_path, product, sensor, numbers
):
    source = next((reference / "landsat").glob(f"{product}_L2SP*"))
    red, nir = (stored(source, f"*SR_B{number}.TIF") * 0.0000275 - 0.2 for number in numbers)
    for metadata in source.glob("*_MTL.*"):
        folder = tmp_path / metadata.suffix[1:]
        shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*_MTL.*"))
        folder.chmod(0o755)
        shutil.copy(metadata, folder)
        composite = ndvi(folder)
        assert_ndvi(composite.path, naive_ndvi(red, nir, unobscured(source, numbers)))
        assert composite.scenes[0].metadata.name == metadata.name
    assert (composite.sensor, composite.level) == (f"Landsat {sensor}", "surface")


def test_landsat_level_1_tar(reference, ndvi, tmp_path):
    archive = only(reference / "landsat", "LC09*.tar")
    with tarfile.open(archive) as bundle:
        for name in bundle.getnames():
            (tmp_path / name).write_bytes(bundle.extractfile(name).read())
    sun = only(tmp_path, "*MTL.txt").read_text().split("SUN_ELEVATION =")[1].split()[0]
    red, nir = (
        (stored(tmp_path, f"*_B{number}.TIF") * 2e-5 - 0.1) / np.sin(np.radians(float(sun)))
        for number in (4, 5)
    )
    composite = ndvi(archive)
    assert_ndvi(composite.path, naive_ndvi(red, nir, unobscured(tmp_path)))
    assert composite.level == "top of atmosphere"


@pytest.mark.parametrize(
    ("product", "numbers", "red", "nir"),
    [
        ("LM03", (5, 7), 30 * 1.5416e-3 + 0.002070, 120 * 1.8727e-3 + 0.000708),
        ("LM05", (2, 4), 30 * 1.3924e-3 + 0.004302, 120 * 1.8155e-3 + 0.004022),
    ],
)
def test_real_mss_metadata_with_simulated_bands(
    reference, ndvi, tmp_path, product, numbers, red, nir
):
    bands = dict(zip(numbers, (30, 120), strict=True))
    folder = landsat(tmp_path, bands, product=f"{product}_L1GS", metadata="xml")
    shutil.copyfile(only(reference / "landsat", f"{product}*.xml"), only(folder, "*.xml"))
    assert_ndvi(ndvi(folder).path, naive_ndvi(red, nir))


def test_sentinel_2_with_its_stac_item(reference, ndvi):
    folder = reference / "sentinel2" / "S2A_29RKH_20200219_0_L2A"
    classes = stored(folder, "SCL.tif").repeat(2, axis=0).repeat(2, axis=1)
    red, nir = stored(folder, "B04.tif") / 10_000, stored(folder, "B08.tif") / 10_000
    assert_ndvi(ndvi(folder).path, naive_ndvi(red, nir, np.isin(classes, (2, 4, 5, 6, 7))))


@pytest.mark.parametrize(
    ("baseline", "expected"), [("N0212", 4 / 7), ("N0400", 0.8), ("N0509", 0.8)]
)
def test_real_safe_metadata_with_simulated_bands(reference, ndvi, tmp_path, baseline, expected):
    source = only(reference / "sentinel2", f"*{baseline}*.SAFE")
    folder = sentinel_safe(tmp_path, 1500, 5500)
    shutil.copyfile(source / "MTD_MSIL2A.xml", folder / "MTD_MSIL2A.xml")
    _, _, sensed, _, _, tile, _ = source.name.split("_")
    for band in list(folder.rglob("*.jp2")):
        band.rename(band.with_name(f"{tile}_{sensed}_{band.name[-11:]}"))
    assert_ndvi(ndvi(folder).path, np.full((8, 24), expected))


def test_mod13_as_geotiff(reference, ndvi):
    folder = reference / "modis"
    numbers, flags = stored(folder, "*NDVI.tif"), stored(folder, "*VI_Quality.tif")
    expected = np.where(
        (numbers != -3000) & (flags % 4 < 2) & (flags // 2**14 % 2 == 0), numbers / 10_000, np.nan
    )
    assert_ndvi(ndvi(only(folder, "*NDVI.tif")).path, expected, 1e-12)


@pytest.mark.parametrize(
    ("pattern", "remedy"),
    [("modis/*.hdf", "HDF4.*gdal_translate"), ("landsat/LT5224*", "as Collection 2 Level-2")],
)
def test_what_cannot_be_read_says_what_to_do(reference, ndvi, pattern, remedy):
    with pytest.raises(InputError, match=remedy):
        ndvi(*reference.glob(pattern))
