import errno
import json

import pandas as pd
import pyogrio
import pytest
from real_runs import grid, health, prefectures, survey

from ecohealth import progress
from ecohealth.errors import InputError

# python-calamine announces a change to merged cells, of which the workbook has none.
pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")

ALWAYS = {"results.csv", "model.json", "run.json", "results.xlsx", "report.html"}


def visible(path):
    return {entry.name for entry in path.iterdir() if not entry.name.startswith(".")}


def contents(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


def tables_of(result):
    return {f"{name}.csv" for name in result.tables}


def test_a_run_with_shapes_writes_everything_and_reports_each_step(tmp_path):
    result, steps = survey(), []
    token = progress.listener.set(lambda *step: steps.append(step))
    try:
        assert result.write(tmp_path, geojson=True) == []
    finally:
        progress.listener.reset(token)
    layers = {"results.gpkg", "shapefile", "geojson"}
    assert visible(tmp_path) == ALWAYS | tables_of(result) | layers | {"maps"}
    maps = len(list((tmp_path / "maps").glob("*.png")))
    assert maps > 0
    stages = {"Writing the tables": 1, "Writing the report and the layers": 1, "Drawing maps": maps}
    assert steps == [
        (label, done, total) for label, total in stages.items() for done in range(total + 1)
    ]


def test_a_run_without_shapes_or_years_writes_no_layers(tmp_path):
    result = health(grid(3).drop(columns="geometry"), years=[None])
    result.write(tmp_path, map_formats=[], geojson=True)
    assert visible(tmp_path) == ALWAYS | tables_of(result)


@pytest.mark.parametrize("simulated", [True, False])
def test_a_simulated_run_says_so_everywhere_and_a_real_one_nowhere(tmp_path, simulated):
    result = health(grid(3), simulated=simulated, drivers=True)
    result.write(tmp_path, map_formats=[], geojson=True)
    layers = [name for name, shape in pyogrio.list_layers(tmp_path / "results.gpkg") if shape]
    sheets = pd.read_excel(tmp_path / "results.xlsx", sheet_name=None, engine="calamine")
    tables = [
        *map(pd.read_csv, tmp_path.glob("*.csv")),
        *(pyogrio.read_dataframe(tmp_path / "results.gpkg", layer=name) for name in layers),
        *map(pyogrio.read_dataframe, [*tmp_path.rglob("*.shp"), *tmp_path.rglob("*.geojson")]),
        *list(sheets.values())[:-2],
    ]
    assert len(tables) == 2 * 15 + 3 * 4
    for table in tables:
        assert table.astype(object).eq("Simulated data").all().any() == simulated
    assert ("simulated data" in sheets["About"].to_csv()) == simulated
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ("Simulated data" in page.partition('id="payload"')[0]) == simulated
    record = json.loads((tmp_path / "run.json").read_bytes())
    assert (record["seed"], record["simulated"]) == (0, simulated)


def test_a_rerun_drops_stale_outputs_and_leaves_the_ndvi_cache(tmp_path):
    composite = tmp_path / "composites" / "2000.tif"
    composite.parent.mkdir()
    composite.write_bytes(b"cached")
    health(grid(3)).write(tmp_path, map_formats=[], geojson=True)
    assert health(grid(3), years=[2020]).write(tmp_path, map_formats=[]) == []
    assert composite.read_bytes() == b"cached"
    assert not {"changes.csv", "geojson", "edited"} & visible(tmp_path)
    assert [path.name for path in tmp_path.rglob("*.shp")] == ["health_2020.shp"]


def test_a_disk_that_fills_late_leaves_the_earlier_results_whole(tmp_path, monkeypatch):
    health(prefectures(), years=[2000]).write(tmp_path, map_formats=[])
    earlier, later = contents(tmp_path), health(grid(3))

    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pyogrio, "write_dataframe", full)
    with pytest.raises(InputError, match="Free some space"):
        later.write(tmp_path, map_formats=[])
    assert contents(tmp_path) == earlier
