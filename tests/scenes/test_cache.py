"""A kept composite is reused only while its scenes and settings are unchanged."""

import os

import numpy as np
import pytest
from scenes.simulated import assert_ndvi, landsat, only, packed, random_landsat

import ecohealth
from ecohealth import InputError, progress
from ecohealth.scenes import cache
from ecohealth.scenes.find import find_scenes
from ecohealth.scenes.scene import select_scenes


@pytest.fixture
def cached(tmp_path, workers):
    """The composite of the folder `in`, and whether it had to be worked out."""

    def run(months=None, **options):
        steps = []
        token = progress.listener.set(lambda *step: steps.append(step))
        scenes = select_scenes(find_scenes([tmp_path / "in"]), months=months)
        composite = cache.cached_ndvi(scenes, tmp_path / "kept", workers=workers, **options)
        progress.listener.reset(token)
        return composite, bool(steps)

    return run


def test_an_unchanged_composite_comes_back_with_its_notices(cached, tmp_path):
    packed(landsat(tmp_path / "in", product="LC08_L1TP"), "gztar")
    first, worked = cached()
    assert worked
    assert first.notices
    assert cached() == (first, False)


def test_each_setting_and_set_of_scenes_has_its_own_composite(cached, tmp_path):
    _, july = random_landsat(tmp_path / "in", 1)
    cached()
    _, august = random_landsat(tmp_path / "in", 2, day="20200801")
    assert_ndvi(cached()[0].path, np.fmax(july, august))
    assert_ndvi(cached(months=[8])[0].path, august)
    assert cached(method="mean")[1]
    assert not cached(months=[7])[1]


def test_a_scene_replaced_by_one_of_the_same_size_is_read_again(cached, tmp_path):
    folder, _ = random_landsat(tmp_path / "in", 1)
    cached()
    _, expected = random_landsat(tmp_path / "in", 2)
    for file in folder.iterdir():
        os.utime(file, (0, 0))
    assert_ndvi(cached()[0].path, expected)


def test_edited_metadata_is_read_again(cached, tmp_path):
    metadata = only(landsat(tmp_path / "in", {4: 10_000, 5: 30_000}), "*.txt")
    cached()
    metadata.write_text(metadata.read_text().replace("-0.2", "0"))
    assert_ndvi(cached()[0].path, 0.5)


@pytest.mark.parametrize("suffix", [".tif", ".json"])
@pytest.mark.parametrize("content", [None, "", "[]", "{}"])
def test_a_damaged_cache_is_rebuilt(cached, tmp_path, suffix, content):
    _, expected = random_landsat(tmp_path / "in", 1)
    file = cached()[0].path.with_suffix(suffix)
    file.unlink()
    if content is not None:
        file.write_text(content)
    composite, worked = cached()
    assert worked
    assert_ndvi(composite.path, expected)


def test_another_version_s_composite_is_rebuilt(cached, tmp_path, monkeypatch):
    landsat(tmp_path / "in")
    cached()
    monkeypatch.setattr(cache, "__version__", "0")
    assert cached()[1]


def test_only_unused_composites_are_removed(cached, tmp_path):
    landsat(tmp_path / "in")
    used, _ = cached()[0].path, cached(method="mean")
    others = {used.with_name(name) for name in ("ndvi-2020.tif", f"ndvi-{'0' * 16}.tif")}
    for file in others:
        file.touch()
    cache.remove_stale(used.parent, [used])
    assert set(used.parent.iterdir()) == {used, used.with_suffix(".json"), *others}


def test_a_composite_that_the_user_changed_is_neither_removed_nor_replaced(cached, tmp_path):
    _, expected = random_landsat(tmp_path / "in", 1)
    path = cached()[0].path
    path.write_bytes(b"mine")
    cache.remove_stale(path.parent, [])
    assert_ndvi(cached()[0].path, expected)
    assert only(path.parent, "edited-*.tif").read_bytes() == b"mine"


def test_the_ndvi_command_replaces_no_kept_composite(cached, tmp_path):
    landsat(tmp_path / "in")
    with pytest.raises(InputError, match="composite of `ecohealth run`"):
        ecohealth.ndvi(tmp_path / "in", output=cached()[0].path)
