import io
import tarfile
import zipfile

import pytest
from damage import damaged
from hypothesis import given
from hypothesis import strategies as st

from ecohealth import archives
from ecohealth.archives import unpack
from ecohealth.errors import InputError
from ecohealth.limits import Limit

FILES = {"a.txt": b"one", "sub/昆明.txt": b"two" * 400}


def packed(kind, files):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as bundle:
            for name, data in files.items():
                bundle.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    else:
        with tarfile.open(fileobj=buffer, mode=f"w:{kind.removeprefix('tar')}") as bundle:
            for name, data in files.items():
                info = tarfile.TarInfo(name)
                info.size = len(data)
                bundle.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def unpacked(folder, data, **options):
    (folder / "archive").write_bytes(data)
    unpack(folder / "archive", folder / "out", **options)
    files = (path for path in (folder / "out").rglob("*") if path.is_file())
    return {path.relative_to(folder / "out").as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize("kind", ["zip", "tar", "gz", "xz"])
def test_files_come_out_as_they_went_in(tmp_path, kind):
    assert unpacked(tmp_path, packed(kind, FILES | {"__MACOSX/._a.txt": b"fork"})) == FILES


def test_only_wanted_files_are_written(tmp_path):
    files = unpacked(tmp_path, packed("zip", FILES), wanted=lambda name: "/" not in name)
    assert files == {"a.txt": b"one"}


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("县界", "gbk"),
        ("县界", "utf-8"),
        ("縣市界線", "big5"),
        ("Районы", "cp866"),
        ("行政区域", "cp932"),
    ],
)
def test_names_in_the_encoding_of_the_computer_that_made_the_zip(tmp_path, name, encoding):
    raw = name.encode(encoding)
    data = packed("zip", {"X" * len(raw) + ".shp": b"x"}).replace(b"X" * len(raw), raw)
    assert list(unpacked(tmp_path, data)) == [f"{name}.shp"]


@pytest.mark.parametrize("kind", ["zip", "tar"])
@pytest.mark.parametrize(
    "name", ["../out.txt", "a/../../out.txt", "..\\out.txt", "C:out.txt", None]
)
def test_nothing_is_written_outside(tmp_path, kind, name):
    with pytest.raises(InputError, match="outside"):
        unpacked(tmp_path, packed(kind, {name or str(tmp_path / "out.txt"): b"x"}))
    assert not (tmp_path / "out.txt").exists()


def test_links_are_left_out(tmp_path):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as bundle:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, "../archive"
        bundle.addfile(link)
    assert unpacked(tmp_path, buffer.getvalue()) == {}


@pytest.mark.parametrize("kind", ["zip", "gz"])
def test_the_unpacked_size_is_limited(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(archives, "ARCHIVE_BYTES", Limit(1000, "unpacked bytes", ""))
    with pytest.raises(InputError, match="over the limit"):
        unpacked(tmp_path, packed(kind, FILES))
    assert not (tmp_path / "out/sub").exists()


@pytest.mark.parametrize(("kind", "end"), [("zip", -30), ("tar", 1024), ("tar", 3000), ("gz", -6)])
def test_a_cut_download_is_named(tmp_path, kind, end):
    with pytest.raises(InputError, match="archive: cannot unpack"):
        unpacked(tmp_path, packed(kind, FILES)[:end])


@pytest.mark.parametrize("kind", ["zip", "gz"])
@given(data=st.data())
def test_damage_never_gives_wrong_content(tmp_path_factory, kind, data):
    try:
        files = unpacked(tmp_path_factory.mktemp("a"), data.draw(damaged(packed(kind, FILES))))
    except InputError as error:
        assert "archive" in str(error)
    else:
        assert set(files.values()) <= set(FILES.values())
