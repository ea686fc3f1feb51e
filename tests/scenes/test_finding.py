"""Scenes as they lie on people's disks: packed, oddly named, incomplete and damaged."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes.simulated import (
    assert_ndvi,
    landsat,
    only,
    packed,
    random_landsat,
    read,
    sentinel_item,
    sentinel_safe,
    write,
)

from ecohealth.errors import InputError
from ecohealth.scenes.composite import write_ndvi
from ecohealth.scenes.find import find_scenes, holds_scenes

ODD = "云南 [2020], {a} 100% #1 & 'b'!"


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("kind", ["tar", "gztar", "zip"])
def test_archives_at_odd_paths(ndvi, tmp_path, kind, flat):
    folder, expected = random_landsat(tmp_path / "plain", 0)
    archive = packed(shutil.move(folder, tmp_path / ODD), kind, flat=flat)
    output = tmp_path / ODD / f"{ODD}.tif"
    (scene,) = ndvi(archive, output=output).scenes
    assert_ndvi(output, expected)
    assert scene.files == (archive,)
    assert scene.is_packed == (kind != "tar")
    assert list(output.parent.iterdir()) == [output]


def test_a_zipped_safe_folder(ndvi, tmp_path):
    archive = packed(sentinel_safe(tmp_path, 1500, 5500), "zip")
    assert_ndvi(ndvi(archive).path, np.full((8, 24), 0.8))


@pytest.mark.parametrize(("kind", "name"), [("tar", "a.tar.gz"), ("gztar", "a.tar")])
def test_an_archive_s_name_need_not_tell_its_compression(ndvi, tmp_path, kind, name):
    folder, expected = random_landsat(tmp_path, 0)
    assert_ndvi(ndvi(packed(folder, kind).rename(tmp_path / name)).path, expected)


def test_a_folder_its_parent_and_any_of_its_files_name_the_same_scene(tmp_path, monkeypatch):
    folder = landsat(tmp_path / "scenes")
    (folder / f"._{only(folder, '*B4.TIF').name}").write_bytes(b"resource fork")
    (folder / "notes.txt").write_text("simulated")
    (scene,) = find_scenes([folder])
    monkeypatch.chdir(tmp_path)
    ways = [[folder.parent], [only(folder, "*MTL.txt")], list(folder.iterdir()), [folder] * 2]
    for paths in [*ways, [folder.relative_to(tmp_path)]]:
        assert holds_scenes(paths)
        assert find_scenes(paths) == [scene]


def test_loose_files_of_several_scenes_are_told_apart(tmp_path):
    for day in ("20200801", "20200601"):
        shutil.copytree(landsat(tmp_path, day=day), tmp_path / "all", dirs_exist_ok=True)
    scenes = find_scenes([tmp_path / "all"])
    assert [scene.date.month for scene in scenes] == [6, 8]
    assert all(file.name.startswith(scene.name) for scene in scenes for file in scene.files)


def test_ready_ndvi_is_no_scene(tmp_path):
    tile = write(tmp_path / "tiles" / "LC08_L2SP_129043_20200701_20200701_02_T1_NDVI.tif", 5000)
    assert not holds_scenes([tile, tile.parent])
    assert not holds_scenes([packed(tile.parent, "zip")])
    assert holds_scenes([packed(sentinel_item(tmp_path, 1500, 5500), "zip")])


def test_every_fault_is_reported_at_once(tmp_path):
    only(landsat(tmp_path), "*B5.TIF").unlink()
    write(tmp_path / "other" / "band.tif", 1)
    packed(packed(landsat(tmp_path / "order"), "tar").parent, "zip")
    for name in ("a.tar.crdownload", "b.rar", "LT51290431995200BJC00_B3.TIF"):
        (tmp_path / name).touch()
    with pytest.raises(InputError) as caught:
        find_scenes([*tmp_path.iterdir(), tmp_path / "absent"])
    causes = ["lacks *_SR_B5.TIF", "no known scene", "other archives", "unfinished"]
    causes += ["only tar and zip", "older than Collection 2", "no such file"]
    assert len(caught.value.problems) == len(causes)
    assert [cause for cause in causes if cause not in str(caught.value)] == []


def test_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match="No scene was found"):
        find_scenes([tmp_path])


@pytest.mark.parametrize("share", [0, 0.02, 0.5, 0.9])
@pytest.mark.parametrize("kind", ["*B4.TIF", "*QA_PIXEL.TIF", "tar", "gztar", "zip"])
def test_a_truncated_download_is_named(tmp_path, kind, share):
    folder, _ = random_landsat(tmp_path, 0, (150, 150))
    file = only(folder, kind) if "*" in kind else packed(folder, kind)
    content = file.read_bytes()
    file.write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match=r"(?i)download it again") as caught:
        find_scenes([tmp_path])
    assert file.name in str(caught.value)


def test_a_truncated_jpeg_2000_band_is_named(ndvi, tmp_path):
    folder = sentinel_safe(tmp_path, np.random.default_rng(0).integers(1000, 9000, (8, 24)), 5500)
    band = only(folder, "*B04_10m.jp2")
    band.write_bytes(band.read_bytes()[:-100])
    with pytest.raises(InputError, match=band.name):
        ndvi(folder)


def test_damage_in_the_middle_of_a_band_leaves_the_earlier_output(ndvi, tmp_path):
    folder, expected = random_landsat(tmp_path, 0, (300, 300), compress="deflate")
    output = ndvi(folder).path
    band = only(folder, "*B5.TIF")
    content = band.read_bytes()
    band.write_bytes(content[:30_000] + bytes(20_000) + content[50_000:])
    with pytest.raises(InputError, match=band.name):
        ndvi(folder)
    assert_ndvi(output, expected)
    assert list(output.parent.iterdir()) == [output]


def test_metadata_saved_again_by_notepad(ndvi, tmp_path):
    folder = landsat(tmp_path, {4: 10_000, 5: 30_000})
    metadata = only(folder, "*MTL.txt")
    metadata.write_text(metadata.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert_ndvi(ndvi(folder).path, 0.55 / 0.7)


DAMAGED = {
    "MTL.txt": lambda parent: only(landsat(parent), "*.txt"),
    "MTL.xml": lambda parent: only(landsat(parent, metadata="xml"), "*.xml"),
    "MTL.json": lambda parent: only(landsat(parent, metadata="json"), "*.json"),
    "SAFE": lambda parent: only(sentinel_safe(parent, 1500, 5500), "MTD*.xml"),
    "STAC": lambda parent: only(sentinel_item(parent, 1500, 5500, offset=-0.1), "*.json"),
    "band": lambda parent: only(landsat(parent), "*B4.TIF"),
    "quality": lambda parent: only(landsat(parent), "*QA_PIXEL.TIF"),
    "tar": lambda parent: packed(landsat(parent), "tar"),
    "zip": lambda parent: packed(landsat(parent), "zip"),
}
SCRAPS = st.sampled_from([b"", b"nan", b"1e999", b"-", b"0", b"null", b"[]"]) | st.binary(
    max_size=4
)


@pytest.mark.parametrize("kind", DAMAGED)
def test_damage_gives_ndvi_or_a_message(tmp_path, workers, kind):
    file = DAMAGED[kind](tmp_path / "in")
    content = file.read_bytes()

    @given(st.integers(0, len(content)), st.sampled_from([0, 1, 4, 20, len(content)]), SCRAPS)
    def check(start, lost, scrap):
        file.write_bytes(content[:start] + scrap + content[start + lost :])
        try:
            write_ndvi(find_scenes([tmp_path / "in"]), tmp_path / "o.tif", workers=workers)
        except InputError as error:
            assert "L2" in str(error)  # It names the scene.
        else:
            assert np.nanmax(abs(read(tmp_path / "o.tif"))) <= 1

    check()
