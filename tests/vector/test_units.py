import json

import pytest
import shapely
from geopandas import GeoDataFrame, read_file
from shapely import GeometryCollection, LineString, MultiPolygon, Point, Polygon, box

from ecohealth.errors import InputError
from ecohealth.vector.units import EMPTY, REPAIRED, read_units


def layer(shapes, **fields):
    return GeoDataFrame(fields, geometry=list(shapes), crs=32648)


def test_shapes_are_repaired_and_reported_by_unit():
    shapes = {
        "bow tie": Polygon([(0, 0), (2, 2), (2, 0), (0, 2)]),
        "overlap": MultiPolygon([box(0, 0, 2, 2), box(1, 0, 3, 2)]),
        "heights": shapely.force_3d(box(0, 0, 3, 3) - box(1, 1, 2, 2), 1900),
        "mixed": GeometryCollection([box(0, 0, 1, 1), Point(5, 5)]),
        "missing": None,
        "flat": Polygon([(0, 0), (1, 1), (2, 2)]),
    }
    units = read_units(layer(shapes.values(), code=list(shapes)), id="code")
    assert units.frame.area.tolist() == [2, 6, 8, 1, 0, 0]
    assert units.frame.is_valid.all() and not units.frame.has_z.any()
    assert set(units.frame.geom_type) == {"Polygon", "MultiPolygon"}
    assert units.remarks[REPAIRED].tolist() == [1, 1, 0, 0, 0, 1]
    assert units.remarks[EMPTY].tolist() == [0, 0, 0, 0, 1, 1]
    assert units.notices[0].en.endswith("bow tie, overlap, flat.")


def test_an_unclosed_ring(tmp_path):
    path = tmp_path / "a.geojson"
    path.write_text(json.dumps({"type": "Polygon", "coordinates": [[[0, 0], [2, 0], [2, 2]]]}))
    assert read_units(path, id=None).frame.geometry[0].area == 2


def test_ids_names_and_filter():
    fields = {"code": [530103.0, 530101.0, 530102.0, 9], "n": ["East", "East", None, "x"]}
    source = layer([box(0, 0, 1, 1)] * 4, **fields, level=[3, 3, 3, 2]).set_axis([9, 4, 7, 7])
    units = read_units(source, id="CODE", name="n", where={"level": ["3"]})
    assert units.frame["id"].to_dict() == {0: "530103", 1: "530101", 2: "530102"}
    assert units.frame["name"].tolist() == ["East", "East", "530102"]
    assert units.attributes.numbers("level").tolist() == [3, 3, 3]
    assert read_units(source, id=None, numbered=True).frame["id"].tolist() == ["1", "2", "3", "4"]
    with pytest.raises(InputError, match=r'"3" \(rows 1, 2, 3\).*`dissolve`'):
        read_units(source, id="level")


def test_points_only_where_they_are_wanted():
    source = layer([box(0, 0, 1, 1), shapely.MultiPoint([(1, 2)])], code=["a", "b"])
    assert read_units(source, id="code", points=True).frame.geometry[1] == Point(1, 2)
    with pytest.raises(InputError, match="these are Point: row 2"):
        read_units(source, id="code")
    with pytest.raises(InputError, match="LineString"):
        read_units(layer([LineString([(0, 0), (1, 1)])]), id=None, points=True)


@pytest.mark.parametrize(
    "east",
    [
        box(1000, 0, 2000, 1000),
        box(1000.03, 0, 2000, 1000),
        box(999.97, 0, 2000, 1000),
        box(1000, 0, 2000, 1000) - Polygon([(1000, 500), (1003, 520), (1000, 540)]),
    ],
    ids=["exact", "crack", "overlap", "sliver"],
)
def test_a_dissolve_leaves_no_slivers(east):
    source = layer([box(0, 0, 1000, 1000), east], code=[1, 1])
    (merged,) = read_units(source, id="code", dissolve=True).frame.geometry
    assert merged.geom_type == "Polygon" and not merged.interiors
    assert (merged ^ box(0, 0, 2000, 1000)).area < 1e-3


def test_a_dissolve_keeps_real_holes_and_only_shared_fields():
    lake, enclave = box(100, 100, 105, 105), box(995, 500, 1005, 505)
    shapes = [box(0, 0, 1000, 1000) - lake - enclave, enclave, box(1000, 0, 2000, 1000) - enclave]
    source = layer(shapes, code=["b", "a", "b"], city=["B", "A", "B"], people=[1, 2, 3])
    units = read_units(source, id="code", name="city", dissolve=True)
    assert units.frame["name"].tolist() == ["B", "A"]
    assert units.frame.area.tolist() == [2e6 - 25 - 50, 50]
    assert units.attributes.columns == ["code", "city"]
    with pytest.raises(InputError, match=r"row 3 .*name differs"):
        read_units(source, id="code", name="people", dissolve=True)


def test_counties_dissolve_to_the_prefectures(repository):
    folder = repository / "data/yunnan"
    merged = read_units(folder / "counties.geojson", id="prefecture_adcode", dissolve=True).frame
    true = read_file(folder / "prefectures.geojson").set_index("adcode").geometry
    assert len(merged) == 16
    for id, shape in zip(merged["id"], merged.geometry, strict=True):
        assert (shape ^ true[int(id)]).area < 1e-4 * shape.area
