import json
import shutil
import zipfile

import pytest
from damage import damaged
from geopandas import GeoDataFrame
from hypothesis import given
from hypothesis import strategies as st
from shapely import box

from ecohealth.errors import InputError
from ecohealth.vector.datasets import layer_files
from ecohealth.vector.read import read_layer
from ecohealth.vector.units import read_units

NAMES = ["昆明市", "深水埗区"]
KML = """<?xml version="1.0" encoding="{encoding}"?>
<kml xmlns="http://www.opengis.net/kml/2.2"><Document><Placemark><name>昆明市</name>
<Polygon><outerBoundaryIs><LinearRing><coordinates>102,25,9 103,25,9 103,26,9 102,26,9 102,25,9
</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark></Document></kml>"""


def districts(names=NAMES, field="name"):
    shapes = [box(102 + at, 25, 103 + at, 26) for at in range(len(names))]
    codes = [f"05{at}" for at in range(len(names))]
    return GeoDataFrame({"code": codes, field: names}, geometry=shapes, crs=4326)


def written(path, frame=None, **options):
    """Writes under a plain name first, so that only the reader meets the awkward one."""
    plain = path.parent.parent / "plain"
    plain.mkdir(exist_ok=True)
    (districts() if frame is None else frame).to_file(plain / path.name, **options)
    shutil.copytree(plain, path.parent, dirs_exist_ok=True)
    return path


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "云南 [2020] (a) #1; new!").mkdir()
    return tmp_path / "云南 [2020] (a) #1; new!"


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("suffix", ["shp", "gpkg", "geojson", "gdb", "fgb"])
def test_formats(folder, suffix, zipped):
    path = written(folder / f"县界.{suffix}", driver="OpenFileGDB" if suffix == "gdb" else None)
    if zipped:
        path = shutil.make_archive(folder.parent / "a", "zip", folder.parent, folder.name)
    frame = read_units(path, id="code", name="name").frame.sort_values("id")
    assert (frame["id"].tolist(), frame["name"].tolist()) == (["050", "051"], NAMES)
    assert frame.total_bounds == pytest.approx([102, 25, 104, 26])
    assert frame.crs.is_geographic


@pytest.mark.parametrize("encoding", ["UTF-8", "GBK"])
def test_kml_and_kmz(tmp_path, encoding):
    (tmp_path / "a.kml").write_text(KML.format(encoding=encoding), encoding)
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as bundle:
        bundle.write(tmp_path / "a.kml", "doc.kml")
    for name in ("a.kml", "a.kmz"):
        frame = read_units(tmp_path / name, id="name").frame
        assert frame["id"].tolist() == ["昆明市"]
        assert frame.geometry[0].equals(box(102, 25, 103, 26))
        assert not frame.has_z.any()


def test_geojson_in_gbk(folder):
    path = written(folder / "a.geojson")
    path.write_text(path.read_text("utf-8"), "gbk")
    assert read_layer(path)["name"].tolist() == NAMES


@pytest.mark.parametrize("names", [("a.gpkg", "a.gpkg"), ("county.shp", "city.shp")])
def test_several_layers_are_listed(folder, names):
    written(folder / names[0], layer="county")
    written(folder / names[1], districts(["x"]), layer="city")
    with pytest.raises(InputError, match=r"several layers: c\w+y, c\w+y. Name one with `layer`"):
        read_layer(folder)
    assert len(read_layer(folder, layer="County")) == 2
    with pytest.raises(InputError, match='Did you mean "city"'):
        read_layer(folder, layer="citi")


@pytest.mark.parametrize("declared", [None, "UTF-8", "936", "GB2312", "1252", "OEM", ""])
@pytest.mark.parametrize(
    ("names", "field", "encoding"),
    [
        (NAMES, "名称", "GBK"),
        (["寻甸"], "name", "GBK"),
        (NAMES, "名称", "UTF-8"),
        (["Köln", "São João", "Café"], "name", "CP1252"),
        (["Köln", "Åre"], "name", "UTF-8"),
    ],
)
def test_names_are_right_whatever_the_cpg_says(folder, names, field, encoding, declared):
    path = written(folder / "a.shp", districts(names, field), encoding=encoding)
    path.with_suffix(".cpg").unlink()
    if declared is not None:
        path.with_suffix(".cpg").write_text(declared)
    assert read_layer(path)[field].tolist() == names


def test_another_script_is_declared_detected_or_given(folder):
    path = written(folder / "a.shp", districts(["Тверь", "Псков"]), encoding="CP1251")
    assert read_layer(path)["name"][0] == "Тверь"
    path.with_suffix(".cpg").unlink()
    assert read_layer(path)["name"].tolist() == ["Тверь", "Псков"]
    for wrong in ("utf-8", "klingon"):
        with pytest.raises(InputError, match="`encoding`"):
            read_layer(path, encoding=wrong)
    assert read_layer(path, encoding="cp1251")["name"][0] == "Тверь"


def test_a_field_name_cut_inside_a_character(folder):
    path = written(folder / "a.shp", districts(field="ABCDEFGHIJ"))
    dbf = path.with_suffix(".dbf")
    dbf.write_bytes(dbf.read_bytes().replace(b"ABCDEFGHIJ", "行政区名".encode()[:10]))
    assert read_layer(path)["行政区"].tolist() == NAMES


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("others", [[], ["昆明市"], ["寻甸回族彝族自治县"]])
def test_a_value_cut_inside_a_character(folder, encoding, others):
    cut = "玉龙纳西族自治县大具乡".encode(encoding)[:-1]
    path = written(folder / "a.shp", districts(["X" * len(cut), *others]), encoding=encoding)
    path.with_suffix(".cpg").unlink()
    dbf = path.with_suffix(".dbf")
    dbf.write_bytes(dbf.read_bytes().replace(b"X" * len(cut), cut))
    assert read_layer(path)["name"].tolist() == ["玉龙纳西族自治县大具", *others]


def test_damaged_gbk_is_refused_though_it_is_valid_as_western_text(folder):
    path = written(folder / "a.shp", districts(["昆明市", "寻甸回族彝族自治县"]), encoding="GBK")
    dbf = path.with_suffix(".dbf")
    dbf.write_bytes(dbf.read_bytes().replace("昆明市".encode("gbk"), b"\xa5\xc3\xf7\xca\xd0 "))
    with pytest.raises(InputError, match=r"a.shp: its text is not in .*`encoding`"):
        read_layer(path)


def test_the_user_is_told_when_the_cpg_is_not_followed(folder, caplog):
    path = written(folder / "a.shp", districts(["元谋"]), encoding="GBK")  # Valid as UTF-8 too.
    read_layer(path)
    assert 'read as "utf-8"' in caplog.text and "`encoding`" in caplog.text
    assert read_layer(path, encoding="gbk")["name"].tolist() == ["元谋"]


def test_the_encoding_of_a_geojson_can_be_given(folder):
    path = written(folder / "a.geojson", districts(["Тверь"]))
    path.write_text(path.read_text("utf-8"), "koi8-r")
    assert read_layer(path, encoding="koi8-r")["name"].tolist() == ["Тверь"]


@pytest.mark.parametrize("kind", ["Featur", "feature", None])
def test_a_feature_of_a_wrong_type_is_not_dropped(tmp_path, kind):
    document = json.loads(districts().assign(coordinates=1).to_json())
    (tmp_path / "a.geojson").write_text(json.dumps(document))
    assert len(read_layer(tmp_path / "a.geojson")) == 2
    document["features"][1]["type"] = kind
    (tmp_path / "a.geojson").write_text(json.dumps(document))
    with pytest.raises(InputError, match=r'a.geojson: these features have a wrong "type": 2 '):
        read_layer(tmp_path / "a.geojson")


def test_crs_missing_stated_or_contradicted(folder):
    path = written(folder / "a.shp")
    assert read_layer(path, crs="+proj=longlat +datum=WGS84").crs.to_epsg() == 4326
    with pytest.raises(InputError, match="but `crs` says"):
        read_layer(path, crs=32648)
    path.with_suffix(".prj").unlink()
    with pytest.raises(InputError, match=r"no CRS. Give it with `crs`"):
        read_units(path, id="code")
    with pytest.raises(InputError, match="not a known CRS"):
        read_layer(path, crs="EPSG:0")
    assert read_layer(path, crs="EPSG:4490").crs.to_epsg() == 4490


def test_a_crs_with_a_chinese_name_in_gbk(tmp_path):
    districts().to_crs("+proj=aea +lat_1=25 +lat_2=47 +lon_0=105 +ellps=krass").to_file(
        tmp_path / "a.shp"
    )
    prj = tmp_path / "a.prj"
    prj.write_text(prj.read_text().replace("unknown", "自定义投影", 1), "gbk")
    frame = read_layer(tmp_path / "a.shp")
    assert frame.crs.name == "自定义投影"
    assert frame.to_crs(4326).total_bounds == pytest.approx([102, 25, 104, 26])


def test_metres_in_a_geojson_that_says_nothing(tmp_path):
    path = tmp_path / "a.json"
    path.write_text(json.dumps(districts().to_crs(32648).__geo_interface__))
    with pytest.raises(InputError, match=r"cannot be in .*`crs`"):
        read_layer(path)
    assert read_layer(path, crs=32648).to_crs(4326).total_bounds == pytest.approx(
        [102, 25, 104, 26]
    )


def test_a_shapefile_is_all_its_files(folder):
    path = written(folder / "a.b.shp")
    written(folder / "a.shp")
    path.with_suffix(".dbf").rename(path.with_suffix(".DBF"))
    names = [file.name.removeprefix("a.b.") for file in layer_files(path)]
    assert sorted(names) == ["DBF", "cpg", "prj", "shp", "shx"]
    assert len(read_layer(path.with_suffix(".DBF"))) == 2
    path.with_suffix(".shx").unlink()
    with pytest.raises(InputError, match=r".shx file is missing"):
        read_layer(path)


@pytest.mark.parametrize("suffix", [".shp", ".dbf", ".shx"])
def test_a_shapefile_cut_short(folder, suffix):
    part = written(folder / "a.shp").with_suffix(suffix)
    part.write_bytes(part.read_bytes()[:-6])
    with pytest.raises(InputError, match=r"a.shp: cannot read"):
        read_layer(folder / "a.shp")


@pytest.mark.parametrize("address", ["file:///a.shp", "/vsizip/a.zip/a.shp"])
def test_only_local_paths(address):
    with pytest.raises(InputError, match="only local files"):
        read_layer(address)


@pytest.mark.parametrize("suffix", [".vrt", ".shp", ".gpkg", ".geojson", ".kml"])
def test_a_file_cannot_send_the_reader_elsewhere(tmp_path, suffix):
    districts().to_file(tmp_path / "other.gpkg")
    path = tmp_path / f"a{suffix}"
    path.write_text(
        f'<OGRVRTDataSource><OGRVRTLayer name="other"><SrcDataSource>{tmp_path}/other.gpkg'
        "</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>"
    )
    with pytest.raises(InputError, match=r"not read|does not begin|refers to another"):
        read_layer(path)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    for suffix in ("shp", "gpkg", "geojson"):
        districts().to_file(folder / f"damaged.{suffix}")
    (folder / "damaged.kml").write_text(KML.format(encoding="UTF-8"), "utf-8")
    return folder


@pytest.mark.parametrize("part", ["shp", "shx", "dbf", "prj", "cpg", "gpkg", "geojson", "kml"])
@given(data=st.data())
def test_damage_is_read_or_named(originals, tmp_path_factory, part, data):
    folder = shutil.copytree(originals, tmp_path_factory.mktemp("a") / "a")
    path = folder / f"damaged.{part}"
    path.write_bytes(data.draw(damaged(path.read_bytes())))
    try:
        assert read_units(path, id="name").frame.is_valid.all()
    except InputError as error:
        assert "damaged." in str(error)
