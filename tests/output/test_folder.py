import errno
import json
from dataclasses import replace

import pandas as pd
import pyogrio
import pytest
from ecohealth.output.folder import write_results
from ecohealth.vocabulary.sheets import SHEETS
from made_up_results import grid, health, prefectures, stability

from ecohealth import progress
from ecohealth.errors import InputError
from ecohealth.output import folder

# python-calamine announces a change to merged cells, of which the workbook has none.
pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")

ALWAYS = {"results.csv", "model.json", "run.json", "results.xlsx", "report.html"}


def visible(path):
    return {entry.name for entry in path.iterdir() if not entry.name.startswith(".")}


def contents(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


def test_a_run_with_shapes_writes_everything_and_reports_each_step(tmp_path):
    run, steps = stability(), []
    token = progress.listener.set(lambda *step: steps.append(step))
    try:
        assert write_results(run, tmp_path, geojson=True) == ()
    finally:
        progress.listener.reset(token)
    tables = {f"{stem}.csv" for stem in run.tables}
    assert visible(tmp_path) == ALWAYS | tables | {"results.gpkg", "shapefile", "geojson", "maps"}
    assert list((tmp_path / "maps").glob("*.png"))
    ours = [(done, total) for label, done, total in steps if label == "Writing results"]
    assert ours == [(done, 6) for done in range(7)]


@pytest.mark.parametrize("shapes", ["absent", "empty"])
def test_a_run_without_shapes_or_years_writes_no_layers(tmp_path, shapes):
    units = grid(3)
    units = units.drop(columns="geometry") if shapes == "absent" else units.set_geometry([None] * 9)
    run = replace(health(units, years=[None]), tables={})
    write_results(run, tmp_path, map_formats=(), geojson=True)
    assert visible(tmp_path) == ALWAYS


@pytest.mark.parametrize("simulated", [True, False])
def test_a_simulated_run_says_so_everywhere_and_a_real_one_nowhere(tmp_path, simulated):
    write_results(health(grid(3), simulated=simulated), tmp_path, map_formats=(), geojson=True)
    layers = [name for name, shape in pyogrio.list_layers(tmp_path / "results.gpkg") if shape]
    sheets = pd.read_excel(tmp_path / "results.xlsx", sheet_name=None, engine="calamine")
    tables = [
        *map(pd.read_csv, tmp_path.glob("*.csv")),
        *(pyogrio.read_dataframe(tmp_path / "results.gpkg", layer=name) for name in layers),
        *map(pyogrio.read_dataframe, [*tmp_path.rglob("*.shp"), *tmp_path.rglob("*.geojson")]),
        *list(sheets.values())[:-2],
    ]
    assert len(tables) == 2 * 18 + 3 * 4
    for table in tables:
        assert table.astype(object).eq("Simulated data").all().any() == simulated
    assert ("simulated data" in sheets["About"].to_csv()) == simulated
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ("Simulated data" in page.partition('id="payload"')[0]) == simulated
    assert json.loads((tmp_path / "run.json").read_bytes()) == {"seed": 0, "simulated": simulated}


def test_a_rerun_drops_stale_outputs_and_leaves_the_ndvi_cache(tmp_path):
    composite = tmp_path / "composites" / "2000.tif"
    composite.parent.mkdir()
    composite.write_bytes(b"cached")
    write_results(health(grid(3)), tmp_path, map_formats=(), geojson=True)
    assert write_results(health(grid(3), years=[2020]), tmp_path, map_formats=()) == ()
    assert composite.read_bytes() == b"cached"
    assert not {"changes.csv", "geojson", "edited"} & visible(tmp_path)
    assert [path.name for path in tmp_path.rglob("*.shp")] == ["health_2020.shp"]


def test_a_disk_that_fills_late_leaves_the_earlier_results_whole(tmp_path, monkeypatch):
    write_results(health(prefectures(), years=[2000]), tmp_path, map_formats=())
    earlier = contents(tmp_path)

    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(folder, "write_layers", full)
    with pytest.raises(InputError, match="Free some space"):
        write_results(health(grid(3)), tmp_path, map_formats=())
    assert contents(tmp_path) == earlier


def test_the_manual_lists_the_declared_tables(repository):
    rows = "".join(f"| `{stem}.csv` | {sheet.meaning.en} |\n" for stem, sheet in SHEETS.items())
    manual = (repository / "docs/outputs.md").read_text(encoding="utf-8")
    assert f"|---|---|\n{rows}\n" in manual, f"Put these rows under Tables:\n{rows}"
