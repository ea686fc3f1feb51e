"""Several scenes as one file, on one grid or several, on threads or a cluster."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir

import numpy as np
import pytest
import rasterio
import rasterio.warp
from pyproj import Transformer
from scenes.simulated import (
    CLOUD,
    ROUNDING,
    assert_ndvi,
    landsat,
    only,
    packed,
    random_landsat,
    read,
    sentinel_safe,
)

from ecohealth.errors import InputError
from ecohealth.scenes import composite as compositing
from ecohealth.workers import start_workers

NAIVE = {"maximum": np.ma.max, "median": np.ma.median, "mean": np.ma.mean}


def combined(layers, method):
    return NAIVE[method](np.ma.masked_invalid(layers), axis=0).filled(np.nan)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(compositing, "MOST_BLOCK_TILES", 1)


@pytest.mark.parametrize("method", NAIVE)
def test_shifted_scenes_across_the_seams_of_blocks(ndvi, tmp_path, small_blocks, method):
    shifts = [(3, 5), (0, 9), (7, 0), (2, 2), (505, 20)]
    layers = np.full((len(shifts), 545, 620), np.nan)
    for number, (row, column) in enumerate(shifts):
        corner = (300_000 + 30 * column, 2_800_000 - 30 * row)
        _, layers[number, row : row + 40, column : column + 600] = random_landsat(
            tmp_path / "in", number, (40, 600), day=f"2020070{number + 1}", corner=corner
        )
    composite = ndvi(tmp_path / "in", method=method)
    expected = combined(layers, method)
    # Each view is rounded, and then their mean.
    assert_ndvi(composite.path, expected, 2 * ROUNDING)
    assert composite.valid_share == np.isfinite(expected).mean()
    assert composite.notices == ()
    with rasterio.open(composite.path) as raster:
        assert raster.transform @ (0, 0) == (300_000, 2_800_000)


def looked_up(values, source, target):
    """The source's value under each of the target's cell centres, and which lie on an edge."""
    rows, columns = np.indices(target.shape) + 0.5
    change = Transformer.from_crs(target.crs, source.crs, always_xy=True)
    place = ~source.transform @ change.transform(*(target.transform @ (columns, rows)))
    column, row = np.floor(place).astype(int)
    padded = np.pad(values, 1, constant_values=np.nan)
    under = padded[row.clip(-1, source.height) + 1, column.clip(-1, source.width) + 1]
    return under, (abs(place - np.round(place)) < 2e-4).any(axis=0)


@pytest.mark.parametrize(
    "other",
    [
        {"crs": "EPSG:32647", "corner": (904_000, 2_805_900)},
        {"crs": "EPSG:4326", "corner": (103.02, 25.305), "cell": 0.0005},
        {"corner": (300_310, 2_800_100)},
        {"corner": (299_000, 2_800_300), "cell": 60},
    ],
    ids=["next UTM zone", "degrees", "off by a third of a cell", "coarser"],
)
def test_scenes_on_other_grids_land_where_they_belong(ndvi, tmp_path, small_blocks, other):
    grids = [{}, {}, other, other]
    scenes = [
        random_landsat(tmp_path, number, (50, 600), day=f"2020070{number + 1}", **grid)
        for number, grid in enumerate(grids)
    ]
    composite = ndvi(*(folder for folder, _ in scenes), method="median")
    layers, on_edge = [], False
    with rasterio.open(composite.path) as target:
        assert (target.crs.to_epsg(), target.res) == (32648, (30, 30))
        for folder, values in scenes:
            with rasterio.open(only(folder, "*B4.TIF")) as source:
                under, edges = looked_up(values, source, target)
                layers.append(under)
                on_edge |= edges
                bounds = rasterio.warp.transform_bounds(source.crs, target.crs, *source.bounds)
                assert (np.subtract(bounds, target.bounds) * (1, 1, -1, -1) > -0.1).all()
    assert np.isfinite(layers).all(axis=0).any(), "the scenes should overlap"
    assert on_edge.mean() < 0.002
    expected = np.where(on_edge, read(composite.path), combined(layers, "median"))
    assert_ndvi(composite.path, expected, 2 * ROUNDING)
    assert "2 of 4 scenes lie on other grids" in composite.notices[0].en


def test_scenes_of_far_regions_are_refused(ndvi, tmp_path):
    far = landsat(tmp_path, path_row="015033", crs="EPSG:32618")
    with pytest.raises(InputError, match="too far apart"):
        ndvi(landsat(tmp_path), far)


def test_months_choose_the_scenes(ndvi, tmp_path):
    scenes = [random_landsat(tmp_path, month, day=f"2020{month:02}15") for month in (1, 6, 8, 12)]
    composite = ndvi(tmp_path, months=[6, 7, 8])
    assert_ndvi(composite.path, np.fmax(scenes[1][1], scenes[2][1]))
    assert [scene.date.month for scene in composite.scenes] == [6, 8]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"months": [1]}, "their dates are 2020-07-01"),
        ({"months": [0, 7]}, "from 1 to 12"),
        ({"months": []}, "from 1 to 12"),
        ({"method": "medain"}, 'Did you mean "median"'),
    ],
)
def test_wrong_settings(ndvi, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        ndvi(landsat(tmp_path), **options)


def test_levels_are_never_mixed(ndvi, tmp_path):
    landsat(tmp_path)
    landsat(tmp_path, product="LC08_L1TP", day="20200101")
    with pytest.raises(InputError, match=r"L2SP.* is surface; .*L1TP.* is top of atmosphere"):
        ndvi(tmp_path)
    assert ndvi(tmp_path, months=[7]).level == "surface"


def test_mixed_sensors_share_the_finest_grid_and_are_noticed(ndvi, tmp_path):
    composite = ndvi(landsat(tmp_path), sentinel_safe(tmp_path, 1500, 5500))
    expected = np.full((12, 24), np.nan)
    expected[:, :15], expected[:8] = 0.55 / 0.7, 0.8
    assert_ndvi(composite.path, expected)
    assert "mixes sensors (Landsat OLI, Sentinel-2 MSI)" in composite.notices[0].en


def test_a_scene_beside_its_own_archive_counts_once(ndvi, tmp_path):
    packed(random_landsat(tmp_path, 1)[0], "zip")
    layers = [random_landsat(tmp_path, 1)[1], random_landsat(tmp_path, 2, day="20200801")[1]]
    composite = ndvi(tmp_path, method="mean")
    assert_ndvi(composite.path, combined(layers, "mean"), 2 * ROUNDING)
    assert "used once" in composite.notices[0].en


def test_nothing_but_cloud(ndvi, tmp_path):
    with pytest.raises(InputError, match="No cell has an NDVI"):
        ndvi(landsat(tmp_path, quality=CLOUD))


def test_the_file_is_a_cog_that_describes_itself(ndvi, tmp_path):
    path = ndvi(random_landsat(tmp_path, 0, (520, 600))[0], method="median").path
    with rasterio.open(path) as raster:
        assert raster.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert (raster.compression.name, raster.block_shapes) == ("deflate", [(512, 512)])
        assert (raster.dtypes, raster.nodata, raster.scales) == (("int16",), -32768, (0.0001,))
        tags = {"NDVI_SENSOR": "Landsat OLI", "NDVI_LEVEL": "surface", "NDVI_METHOD": "median"}
        assert tags.items() <= raster.tags().items()
        # Headers, then the overview, then the tiles row by row.
        order = [("IFD_OFFSET", None), ("IFD_OFFSET", 0), ("BLOCK_OFFSET_0_0", 0)]
        order += [(f"BLOCK_OFFSET_{tile}", None) for tile in ("0_0", "1_0", "0_1", "1_1")]
        offsets = [int(raster.get_tag_item(item, "TIFF", 1, level)) for item, level in order]
    assert offsets == sorted(offsets)


def test_a_gis_s_notes_on_the_earlier_file_do_not_outlive_it(ndvi, tmp_path):
    folder, expected = random_landsat(tmp_path, 0)
    ndvi(folder).path.with_suffix(".tif.aux.xml").write_text(
        '<PAMDataset><PAMRasterBand band="1"><Scale>2</Scale></PAMRasterBand></PAMDataset>'
    )
    assert_ndvi(ndvi(folder).path, expected)


def test_the_tags_count_the_scenes_used_and_list_their_months(ndvi, tmp_path):
    for day in "20200801", "20200615", "20210601", "20201001", "20200101":
        landsat(tmp_path / "in", day=day)
    packed(landsat(tmp_path / "in" / "again", day="20200801"), "zip")
    with rasterio.open(ndvi(tmp_path / "in", months=[6, 7, 8, 10]).path) as raster:
        assert (raster.tags()["NDVI_SCENES"], raster.tags()["NDVI_MONTHS"]) == ("4", "6,8,10")


def test_the_next_composite_removes_what_a_killed_one_left(ndvi, tmp_path):
    folder, output = landsat(tmp_path), tmp_path / "out" / "ndvi.tif"
    code = "import os, sys, ecohealth, ecohealth.scenes.composite as composite\n"
    code += "composite.write_cog = lambda *_, **__: os._exit(9)\n"
    code += "ecohealth.ndvi(sys.argv[1], output=sys.argv[2])"
    assert subprocess.run([sys.executable, "-c", code, folder, output]).returncode == 9
    assert list(output.parent.rglob("draft.tif"))
    ndvi(folder)
    assert list(output.parent.iterdir()) == [output]


def test_a_zip_is_unpacked_under_short_names(ndvi, tmp_path, monkeypatch):
    archive, written, open_ = packed(sentinel_safe(tmp_path, 1500, 5500), "zip"), [], Path.open

    def noting(path, mode="r", *arguments, **options):
        written.extend([path] if mode == "wb" else [])
        return open_(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", noting)
    assert_ndvi(ndvi(archive).path, np.full((8, 24), 0.8))
    assert len(written) == 4  # The metadata, two bands and the mask.
    assert all(len(f"{path.parent.name}/{path.name}") <= 30 for path in written)
    assert {path.parent.parent for path in written} == {Path(gettempdir()), tmp_path / "out"}


@pytest.mark.parametrize("pattern", ["*B4.TIF", "*MTL.txt", "*.zip"])
def test_a_file_that_may_not_be_read_is_not_called_damaged(ndvi, tmp_path, monkeypatch, pattern):
    folder, open_ = landsat(tmp_path), Path.open
    locked = packed(folder, "zip") if pattern == "*.zip" else only(folder, pattern)

    def refusing(path, *arguments, **options):
        if path == locked:
            raise PermissionError(13, "Permission denied", str(path))
        return open_(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", refusing)
    with pytest.raises(InputError, match=rf"{locked.name}: cannot read it \(Permission denied"):
        ndvi(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems keep names as Unicode")
@pytest.mark.parametrize("archive", [None, "tar", "zip"])
def test_a_folder_whose_name_is_gbk_bytes_is_read_and_written(ndvi, tmp_path, archive):
    scene, expected = random_landsat(tmp_path / "plain", 0)
    if archive:
        packed(scene, archive)
    folder = scene.parent.rename(tmp_path / os.fsdecode("云南".encode("gbk")))
    output = ndvi(folder, output=folder / "o.tif").path
    assert_ndvi(output.rename(tmp_path / "o.tif"), expected)


def test_wrong_outputs_are_refused(ndvi, tmp_path):
    folder = landsat(tmp_path)
    band = only(folder, "*B4.TIF")
    outputs = {"one of the inputs": band, "is a folder": folder, "Cannot write": band / "o.tif"}
    for cause, output in {**outputs, "End the name": tmp_path / "ndvi.csv"}.items():
        with pytest.raises(InputError, match=cause):
            ndvi(folder, output=output)
    assert (read(band) == 10_000).all()


@contextmanager
def files_no_larger_than(size_bytes):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("step", ["write_draft", "write_cog"])
@pytest.mark.parametrize("short_bytes", [6, 1000, 300_000])
def test_a_full_disk_leaves_the_earlier_output(ndvi, tmp_path, monkeypatch, step, short_bytes):
    folder, expected = random_landsat(tmp_path, 0, (520, 600))
    output, write = ndvi(folder).path, getattr(compositing, step)

    def cramped(*arguments, **options):
        with files_no_larger_than(output.stat().st_size - short_bytes):
            return write(*arguments, **options)

    monkeypatch.setattr(compositing, step, cramped)
    with pytest.raises(InputError, match=r"Cannot write.*(free|some) space"):
        ndvi(folder)
    assert_ndvi(output, expected)
    assert list(output.parent.iterdir()) == [output]


def test_a_cluster_gives_the_numbers_of_threads(ndvi, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    scenes = [
        packed(random_landsat(tmp_path, 1, (30, 1100))[0], "zip"),
        packed(random_landsat(tmp_path, 2, (30, 1100), day="20200801")[0], "tar"),
        random_landsat(
            tmp_path, 3, (30, 600), day="20200901", crs="EPSG:32647", corner=(904_000, 2_805_900)
        )[0],
    ]
    expected = read(ndvi(*scenes, method="median").path)
    monkeypatch.setattr(compositing, "MOST_BLOCK_TILES", 1)
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        start_workers(scheduler=cluster.scheduler_address) as workers,
    ):
        composite = ndvi(*scenes, method="median", workers=workers, output=tmp_path / "dask.tif")
    assert_ndvi(composite.path, expected, 0)


def test_no_slow_library_is_imported():
    code = "import sys, ecohealth.scenes.cache, ecohealth.scenes.find\n"
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}print(*sys.modules)"], text=True
    )
    assert not {"pandas", "geopandas", "scipy", "numba"} & set(loaded.split())


@pytest.mark.parametrize("months", [7, np.int64(7), np.array(7), np.array([6, 7]), {7}])
def test_months_are_a_number_or_any_collection(ndvi, tmp_path, months):
    for day in "20200701", "20200801":
        landsat(tmp_path / "in", day=day)
    assert [scene.date.month for scene in ndvi(tmp_path / "in", months=months).scenes] == [7]
