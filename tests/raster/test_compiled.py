"""A cached kernel is renewed with any of its steps, and no run depends on the cache."""

import errno

import pytest
from numba.core.caching import IndexDataCacheFile

from ecohealth import compiled


def test_the_cache_follows_every_file_with_compiled_code(tmp_path):
    def after(name, text):
        (tmp_path / name).write_text(text)
        return compiled._fingerprint(tmp_path)

    first = after("step.py", "from ecohealth.compiled import inner\nLIMIT = 1")
    assert after("plain.py", "LIMIT = 1") == first
    assert after("step.py", "from ecohealth.compiled import inner\nLIMIT = 2") != first


def test_a_kernel_runs_where_no_folder_can_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(compiled, "PACKAGE", tmp_path / "file")
    monkeypatch.setattr(compiled.numba.config, "CACHE_DIR", str(tmp_path / "file"))

    def double(number):
        return 2 * number

    double.__module__ = "ecohealth.raster"
    assert compiled.kernel(double)(4) == 8


@pytest.fixture
def new_kernel(tmp_path, monkeypatch):
    """Each call gives the same kernel as a new process would see it."""
    monkeypatch.setattr(compiled.numba.config, "CACHE_DIR", str(tmp_path))

    def triple(number):
        return 3 * number

    triple.__module__ = "ecohealth.raster"
    return lambda: compiled.kernel(triple)


def test_a_kernel_runs_when_the_cache_s_disk_is_full(new_kernel, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full)
    assert new_kernel()(4) == 12


def test_a_kernel_is_cached_and_survives_an_emptied_cache_file(new_kernel, tmp_path):
    new_kernel()(4)
    second = new_kernel()
    assert second(4) == 12 and second.stats.cache_hits
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(b"")
    assert new_kernel()(4) == 12
