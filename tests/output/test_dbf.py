"""Shapefiles stay within Esri's limits, as their own headers show."""

import struct

import numpy as np
import pandas as pd
import pyogrio
import pytest
from made_up_results import grid, health

from ecohealth.output.layers.files import write_layers
from ecohealth.output.layers.layout import Theme


def fields_and_bytes(dbf):
    header_bytes, record_bytes = struct.unpack("<HH", dbf.read_bytes()[8:12])
    return (header_bytes - 33) // 32, record_bytes


def written(tmp_path, years, **columns):
    units = health(grid(2), years=list(range(2020 - years + 1, 2021))).units
    units = units.drop(columns=list(columns), errors="ignore")
    units = units.join(pd.DataFrame(columns, index=units.index))
    notices = write_layers(units, tmp_path, Theme(simulated=True))
    for dbf in tmp_path.rglob("*.dbf"):
        fields, record_bytes = fields_and_bytes(dbf)
        assert fields <= 255 and record_bytes <= 4000
    return units, [notice.en for notice in notices]


def test_six_years_lose_no_field(tmp_path):
    units, notices = written(tmp_path, 6, name="西双版纳傣族自治州")
    wide = pyogrio.read_dataframe(tmp_path / "shapefile/health_all_years.shp")
    whole = pyogrio.read_dataframe(tmp_path / "results.gpkg", layer="health_all_years")
    assert not notices and wide.shape == whole.shape
    assert set(wide["name"]) == {"西双版纳傣族自治州"}
    np.testing.assert_allclose(wide["index_2015"], units.loc[units["year"] == 2015, "index"])


def test_of_very_many_years_each_keeps_its_grade_and_index(tmp_path):
    written(tmp_path, 35)
    fields = pyogrio.read_dataframe(tmp_path / "shapefile/health_all_years.shp").columns
    assert fields.str.fullmatch(r"(grade|index)_\d{4}").sum() == 70


@pytest.mark.parametrize(
    ("years", "count", "value"), [(10, 12, 0.5), (2, 300, 1), (2, 30, "长" * 80)]
)
def test_what_does_not_fit_is_named_and_stays_in_the_geopackage(tmp_path, years, count, value):
    _, (notice,) = written(tmp_path, years, **{f"extra{n}": value for n in range(count)})
    assert "results.gpkg holds them" in notice
    for name, needed in ("health_2020", "grade"), ("health_all_years", "grade_2020"):
        layer = pyogrio.read_dataframe(tmp_path / f"shapefile/{name}.shp")
        assert {"id", "name", "origin", needed, needed.replace("grade", "index")} <= set(layer)
    whole = pyogrio.read_dataframe(tmp_path / "results.gpkg", layer="health_2020")
    assert whole.columns.str.startswith("extra").sum() == count


@pytest.mark.parametrize(("side", "width"), [(2, 80), (72, 5)])
def test_text_has_room_for_edits_only_in_a_small_table(tmp_path, side, width):
    units = health(grid(side), years=[2020]).units.assign(name="Dali!")
    write_layers(units, tmp_path, Theme(simulated=True))
    header = (tmp_path / "shapefile/health_2020.dbf").read_bytes()
    assert header[header.index(b"name\0") + 16] == width
