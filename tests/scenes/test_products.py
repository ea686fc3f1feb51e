"""Bands, scaling and masks of each product, on simulated scenes with hand-worked answers."""

import numpy as np
import pytest
import rasterio
from numpy import nan
from scenes.simulated import (
    CLEAR,
    CLOUD,
    assert_ndvi,
    landsat,
    only,
    packed,
    sentinel_item,
    sentinel_safe,
    write,
)

from ecohealth import InputError, RasterFile
from ecohealth.scenes.composite import write_ndvi
from ecohealth.scenes.find import plain_scene

MOD13 = "MOD13Q1.A2020193.h27v06.061"


@pytest.mark.parametrize(
    ("product", "sensor", "red", "nir"),
    [
        ("LM01_L1GS", "MSS", 5, 7),
        ("LM03_L1TP", "MSS", 5, 7),
        ("LM04_L1TP", "MSS", 2, 4),
        ("LM05_L1TP", "MSS", 2, 4),
        ("LT04_L1TP", "TM", 3, 4),
        ("LT05_L2SP", "TM", 3, 4),
        ("LE07_L2SP", "ETM+", 3, 4),
        ("LC08_L2SR", "OLI", 4, 5),
        ("LO08_L1GT", "OLI", 4, 5),
        ("LC09_L1TP", "OLI", 4, 5),
    ],
)
def test_each_landsat_sensor_has_its_own_bands(ndvi, tmp_path, product, sensor, red, nir):
    bands = dict.fromkeys(range(1, 8), 20_000) | {red: 10_000, nir: 30_000}
    composite = ndvi(landsat(tmp_path, bands, product=product))
    # Level-2 reflectances are 0.075 and 0.625; Level-1's are 0.1 and 0.5.
    assert_ndvi(composite.path, 0.55 / 0.7 if "L2" in product else 0.4 / 0.6)
    assert composite.sensor == f"Landsat {sensor}"
    assert any("top-of-atmosphere" in note.en for note in composite.notices) == ("L1" in product)


@pytest.mark.parametrize("metadata", ["txt", "xml", "json"])
def test_the_scene_s_own_scaling_is_used(ndvi, tmp_path, metadata):
    folder = landsat(tmp_path, {4: 2000, 5: 6000}, level_2=(1e-4, -0.1), metadata=metadata)
    assert_ndvi(ndvi(folder).path, 0.4 / 0.6)


def test_only_level_2_can_do_without_its_metadata(ndvi, tmp_path):
    assert_ndvi(ndvi(landsat(tmp_path, {4: 10_000, 5: 30_000}, metadata=None)).path, 0.55 / 0.7)
    with pytest.raises(InputError, match=r"lacks \*_MTL"):
        ndvi(landsat(tmp_path, product="LC08_L1TP", metadata=None))


def test_only_level_1_can_do_without_its_cloud_mask(ndvi, tmp_path):
    composite = ndvi(landsat(tmp_path, quality=None, product="LC08_L1TP"))
    assert any("clouds are not masked" in notice.en for notice in composite.notices)
    with pytest.raises(InputError, match="QA_PIXEL file, is missing"):
        ndvi(landsat(tmp_path, quality=None))


def test_landsat_bits_0_to_5_obscure_a_cell(ndvi, tmp_path):
    folder = landsat(tmp_path, {4: [10_000] * 16, 5: [30_000] * 16}, 2 ** np.arange(16))
    assert_ndvi(ndvi(folder).path, [nan] * 6 + [0.55 / 0.7] * 10)


@pytest.mark.parametrize(
    ("product", "red", "nir", "bits"), [("LC08_L2SP", 4, 5, (3, 4)), ("LE07_L2SP", 3, 4, (2, 3))]
)
@pytest.mark.parametrize("options", [{}, {"dtype": "float32", "nodata": 0}])
@pytest.mark.parametrize("archive", [None, "zip", "tar"])
def test_landsat_saturation_masks_only_the_two_bands_used(
    ndvi, tmp_path, product, red, nir, bits, options, archive
):
    folder = landsat(tmp_path, {red: [10_000] * 13, nir: [30_000] * 13}, product=product)
    write(folder / f"{folder.name}_QA_RADSAT.TIF", [*2 ** np.arange(12), 0], **options)
    expected = [nan if bit in (*bits, 9, 11) else 0.55 / 0.7 for bit in range(13)]
    assert_ndvi(ndvi(packed(folder, archive) if archive else folder).path, expected)


def test_fill_saturation_and_negative_reflectance_give_no_ndvi(ndvi, tmp_path):
    red = [0, 7272, 10_000, 7000, 65_535, 30_000]
    nir = [30_000, 30_000, 7272, 7100, 30_000, 10_000]
    assert_ndvi(ndvi(landsat(tmp_path, {4: red, 5: nir})).path, [nan] * 5 + [-0.55 / 0.7])


def test_bands_that_a_gis_has_already_scaled_are_not_scaled_again(ndvi, tmp_path):
    for red, nir in ((0.075, 0.625), (10_000, 30_000)):
        folder = landsat(tmp_path, {4: [red] * 2, 5: [nir] * 2}, [CLEAR, CLOUD], dtype="float32")
        assert_ndvi(ndvi(folder).path, [0.55 / 0.7, nan])


@pytest.mark.parametrize(
    ("baseline", "offsets", "expected"),
    [("05.09", (-1000, -1000), 0.8), ("05.09", (-500, -1500), 0.6), ("03.01", (), 4 / 7)],
)
def test_sentinel_offsets_come_from_the_metadata(ndvi, tmp_path, baseline, offsets, expected):
    folder = sentinel_safe(tmp_path, 1500, 5500, baseline=baseline, offsets=offsets)
    assert_ndvi(ndvi(folder).path, np.full((8, 24), expected))


def test_a_new_baseline_without_its_offset_is_refused(ndvi, tmp_path):
    with pytest.raises(InputError, match="BOA_ADD_OFFSET"):
        ndvi(sentinel_safe(tmp_path, 1500, 5500, offsets=()))


def test_scene_classes_mask_the_finer_bands(ndvi, tmp_path):
    by_class = [nan, nan, 0.8, nan, 0.8, 0.8, 0.8, 0.8, nan, nan, nan, nan]
    composite = ndvi(sentinel_safe(tmp_path, 1500, 5500, np.arange(12)))
    assert_ndvi(composite.path, np.tile(np.repeat(by_class, 2), (8, 1)))


def test_a_reflectance_of_exactly_zero_is_kept(ndvi, tmp_path):
    composite = ndvi(sentinel_safe(tmp_path, [999, 1000, 1000] * 8, [5500, 5500, 1000] * 8))
    assert_ndvi(composite.path, np.tile([nan, 1, nan], (8, 8)))


@pytest.mark.parametrize(
    ("red", "facts", "noticed"),
    [
        (1500, {"offset": -0.1}, False),
        (1500, {}, False),
        (500, {"s2:processing_baseline": "02.14"}, False),
        (500, {"offset": -0.1, "earthsearch:boa_offset_applied": True}, False),
        (500, {"offset": -0.1, "earthsearch:boa_offset_applied": False}, True),
    ],
    ids=["declared", "by baseline", "never had one", "removed", "removed and denied"],
)
def test_a_distributor_s_offset(ndvi, tmp_path, red, facts, noticed):
    composite = ndvi(sentinel_item(tmp_path, red, red + 4000, **facts))
    assert_ndvi(composite.path, np.full((4, 4), 0.8))
    assert any("no longer have" in notice.en for notice in composite.notices) == noticed


@pytest.mark.parametrize("declared", [None, -0.1, 0])
@pytest.mark.parametrize("applied", [True, False])
@pytest.mark.parametrize(("baseline", "red"), [("05.09", 1500), ("03.01", 500)])
def test_esa_s_own_files_keep_their_offset_whatever_was_done_to_the_geotiffs(
    ndvi, tmp_path, declared, applied, baseline, red
):
    facts = {"earthsearch:boa_offset_applied": applied, "s2:processing_baseline": baseline}
    folder = sentinel_item(tmp_path, 0, 0, offset=declared, **facts)
    for band, value in ("B04", red), ("B08", red + 4000):
        (folder / f"{band}.tif").unlink()
        lossless = {"driver": "JP2OpenJPEG", "reversible": True, "quality": 100}
        write(folder / "R10m" / f"{band}.jp2", np.full((4, 4), value), cell=10, **lossless)
    assert_ndvi(ndvi(folder).path, np.full((4, 4), 0.8))


def test_sentinel_bands_without_metadata_are_refused(ndvi, tmp_path):
    folder = sentinel_item(tmp_path, 1500, 5500)
    only(folder, "*.json").unlink()
    with pytest.raises(InputError, match=r"--offset -0\.1"):
        ndvi(folder)


def test_sentinel_level_1c_is_refused(ndvi, tmp_path):
    (tmp_path / "MTD_MSIL1C.xml").write_text("<Level-1C_User_Product/>")
    with pytest.raises(InputError, match="Download the Level-2A"):
        ndvi(tmp_path)


@pytest.mark.parametrize(
    ("layer", "dtype", "flags"),
    [
        ("VI_Quality", "uint16", [0, 2113, 2114, 2115, 0]),
        ("pixel_reliability", "int8", [0, 1, 2, 3, 0]),
    ],
)
def test_mod13_ignores_its_scale_tag_and_masks_clouds(ndvi, tmp_path, layer, dtype, flags):
    path = write(tmp_path / f"{MOD13}.NDVI.tif", [8000, -2000, 5000, 5000, -3000], dtype="int16")
    with rasterio.open(path, "r+") as raster:
        raster.scales = (10_000,)
    write(tmp_path / f"{MOD13}.{layer}.tif", flags, dtype=dtype, nodata=0)
    write(tmp_path / f"{MOD13}.NDVI_std_dev.tif", [9000] * 5, dtype="int16")
    (tmp_path / f"{MOD13}.hdf").write_bytes(b"simulated")
    composite = ndvi(tmp_path)
    assert_ndvi(composite.path, [0.8, -0.2, nan, nan, nan])
    assert [str(scene.date) for scene in composite.scenes] == ["2020-07-11"]


@pytest.mark.parametrize(
    ("product", "layers", "expected"),
    [
        ("MOD13Q1", ["VI_Quality"], [0.5, nan, 0.5]),
        ("MYD13A3", ["pixel_reliability"], [0.5, 0.5, nan]),
        ("MOD13A2", ["VI_Quality", "pixel_reliability"], [0.5, nan, nan]),
        ("MOD13C1", ["VI_Quality", "pixel_reliability"], [0.5, 0.5, nan]),
    ],
)
def test_mod13_snow_is_masked_by_either_layer(ndvi, tmp_path, product, layers, expected):
    values = {"NDVI": [5000] * 3, "VI_Quality": [2048, 18433, 2049], "pixel_reliability": [0, 1, 2]}
    for layer in "NDVI", *layers:
        write(tmp_path / f"{product}.A2020033.061.{layer}.tif", values[layer], dtype="int16")
    assert_ndvi(ndvi(tmp_path).path, expected)


@pytest.fixture
def plain(tmp_path, workers):
    def run(red, nir, **scaling):
        scene = plain_scene(RasterFile(red, **scaling), RasterFile(nir, **scaling))
        return write_ndvi([scene], tmp_path / "o.tif", workers=workers)

    return run


def test_plain_bands_are_not_subtracted_as_unsigned(plain, tmp_path):
    red = write(tmp_path / "r.tif", [500, 3000, 9, 0], nodata=9)
    composite = plain(red, write(tmp_path / "n.tif", [4500, 1000, 4500, 0]))
    assert_ndvi(composite.path, [0.8, -0.5, nan, nan])
    assert (composite.sensor, composite.level) == (None, None)


def test_undeclared_fills_of_plain_bands_give_no_ndvi(plain, tmp_path):
    red = write(tmp_path / "r.tif", [0.05, nan, -9999, 1e20], dtype="float32")
    nir = write(tmp_path / "n.tif", [0.45, 0.4, -9999, 1e20], dtype="float32")
    assert_ndvi(plain(red, nir).path, [0.8, nan, nan, nan])


def test_an_offset_of_plain_bands_is_never_guessed(plain, tmp_path):
    red, nir = write(tmp_path / "r.tif", 10_000), write(tmp_path / "n.tif", 30_000)
    for scaling in ({}, {"scale": 2.75e-5}):
        with pytest.raises(InputError, match="offset that the file does not declare"):
            plain(red, nir, **scaling)
    assert_ndvi(plain(red, nir, offset=0).path, 0.5)
    assert_ndvi(plain(red, nir, scale=2.75e-5, offset=-0.2).path, 0.55 / 0.7)
    for path in (red, nir):
        with rasterio.open(path, "r+") as raster:
            raster.scales, raster.offsets = (2e-5,), (-0.1,)
    assert_ndvi(plain(red, nir).path, 0.4 / 0.6)


def test_a_product_s_bands_given_one_by_one_keep_its_scaling_and_mask(plain, tmp_path):
    folder = landsat(tmp_path, {4: [10_000] * 2, 5: [30_000] * 2}, [CLEAR, CLOUD])
    red, nir = only(folder, "*B4.TIF"), only(folder, "*B5.TIF")
    assert_ndvi(plain(red, nir).path, [0.55 / 0.7, nan])
    with pytest.raises(InputError, match="in that order"):
        plain(nir, red)


@pytest.mark.parametrize(
    ("nir", "scaling", "cause"),
    [
        ({"cell": 60}, {}, "does not match"),
        ({"crs": None}, {}, "no CRS"),
        ({}, {"scale": 0}, "above 0"),
        ({}, {"scale": nan}, "above 0"),
        ({}, {"offset": -0.1}, "give a scale too"),
    ],
)
def test_faults_of_plain_bands(plain, tmp_path, nir, scaling, cause):
    with pytest.raises(InputError, match=cause):
        plain(write(tmp_path / "r.tif", 500), write(tmp_path / "n.tif", 4500, **nir), **scaling)
