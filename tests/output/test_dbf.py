"""Shapefiles stay within Esri's limits, as their own headers show."""

import struct

import numpy as np
import pyogrio
import pytest
from real_runs import grid, health, with_indices, with_positions


def fields_and_bytes(dbf):
    header_bytes, record_bytes = struct.unpack("<HH", dbf.read_bytes()[8:12])
    return (header_bytes - 33) // 32, record_bytes


def write_within_limits(result, folder):
    notices = result.write(folder, map_formats=[])
    for dbf in folder.rglob("*.dbf"):
        fields, record_bytes = fields_and_bytes(dbf)
        assert fields <= 255 and record_bytes <= 4000
    return notices


def test_six_years_lose_no_field(tmp_path):
    result = health(grid(2).assign(name="西双版纳傣族自治州"), years=range(2015, 2021))
    notices, units = write_within_limits(result, tmp_path), result.units
    wide = pyogrio.read_dataframe(tmp_path / "shapefile/health_all_years.shp")
    whole = pyogrio.read_dataframe(tmp_path / "results.gpkg", layer="health_all_years")
    assert not notices and wide.shape == whole.shape
    assert set(wide["name"]) == {"西双版纳傣族自治州"}
    np.testing.assert_allclose(wide["index_2015"], units.loc[units["year"] == 2015, "index"])


def test_of_very_many_years_each_keeps_its_grade_and_index(tmp_path):
    write_within_limits(health(grid(2), years=range(1986, 2021)), tmp_path)
    fields = pyogrio.read_dataframe(tmp_path / "shapefile/health_all_years.shp").columns
    assert fields.str.fullmatch(r"(grade|index)_\d{4}").sum() == 70


@pytest.mark.filterwarnings("ignore:DataFrame is highly fragmented")  # By 300 indicators.
@pytest.mark.parametrize(
    ("years", "count", "tail"),
    [(10, 12, ""), (2, 300, ""), (10, 1, "长" * 80)],
    ids=["many years", "many indicators", "long texts"],
)
def test_what_does_not_fit_is_named_and_stays_in_the_geopackage(tmp_path, years, count, tail):
    # An indicator's name is also a text in each row, as its weakest indicator and main obstacle.
    positions = {f"extra{n}{tail}": 2.5 for n in range(count)}
    result = with_positions(grid(2), range(2021 - years, 2021), positions)
    (notice,) = write_within_limits(result, tmp_path)
    assert "results.gpkg holds them" in notice
    for name, needed in ("health_2020", "grade"), ("health_all_years", "grade_2020"):
        layer = pyogrio.read_dataframe(tmp_path / f"shapefile/{name}.shp")
        assert {"id", "name", "origin", needed, needed.replace("grade", "index")} <= set(layer)
    whole = pyogrio.read_dataframe(tmp_path / "results.gpkg", layer="health_2020")
    assert whole.columns.str.startswith("extra").sum() == count


@pytest.mark.parametrize(("side", "width"), [(2, 80), (72, 5)])
def test_text_has_room_for_edits_only_in_a_small_table(tmp_path, side, width):
    result = with_indices(grid(side).assign(name="Dali!"), {2020: np.full(side**2, 3)})
    result.write(tmp_path, map_formats=[])
    header = (tmp_path / "shapefile/health_2020.dbf").read_bytes()
    assert header[header.index(b"name\0") + 16] == width
