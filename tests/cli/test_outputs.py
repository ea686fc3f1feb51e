"""No command loses the results of another, and each tells the truth when it is stopped."""

import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio
import pytest
from click.testing import CliRunner
from made_up_rasters import add, patchy, write, write_site

import ecohealth
from ecohealth.cli import summaries
from ecohealth.cli.main import cli
from ecohealth.health import graded_units as health

LAND = patchy((60, 90))
MEASURE = "landuse_2000.tif --legend clcd --units units.gpkg --id code"
SPATIAL = "spatial units.gpkg --id code --column rain --draws 99"


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    site = write_site(tmp_path / "project", {2000: LAND})
    monkeypatch.chdir(site.parent)
    return site


def command(line, status=0):
    result = CliRunner().invoke(cli, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_no_other_command_changes_a_runs_results():
    command("run site.toml -o out")
    command(f"indicators {MEASURE} -o out/own.csv")
    before = files_in("out")
    for line in (
        f"{SPATIAL} -o out",
        "reproduce -o out",
        f"indicators {MEASURE} -o out/results.csv",
        f"metrics {MEASURE} -o out/shapefile/fields.csv",
        "grade out/own.csv -o out/standard.csv",
    ):
        assert "`ecohealth run`" in command(line, status=2)
    assert files_in("out") == before
    command(f"{SPATIAL} -o out/spatial")
    before = files_in("out/spatial")
    for line in (
        "run site.toml -o out/spatial",
        "map units.gpkg --column rain -o out/spatial/maps/value.png",
    ):
        assert "`ecohealth spatial`" in command(line, status=2)
    command("run site.toml -o out")
    assert files_in("out/spatial") == before and Path("out/own.csv").exists()


def test_a_run_holds_its_folder_while_it_measures(site, monkeypatch):
    def second_run(*arguments, **options):
        with ThreadPoolExecutor() as pool, pytest.raises(ecohealth.InputError, match="Another"):
            pool.submit(ecohealth.assess, site, output="out").result()
        return grade_units(*arguments, **options)

    grade_units = health.grade_units
    monkeypatch.setattr(health, "grade_units", second_run)
    ecohealth.assess(site, output="out")
    assert len(pd.read_csv("out/results.csv")) == 6


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
@pytest.mark.parametrize("is_late", [False, True])
def test_a_stopped_run_says_whether_it_wrote_its_results(site, monkeypatch, name, status, is_late):
    command("run site.toml -o out")
    site.write_text("seed = 7\n" + site.read_text("utf-8"), "utf-8")
    place = (summaries, "show_result") if is_late else (health, "grade_units")
    monkeypatch.setattr(*place, lambda *_, **__: signal.raise_signal(signal.Signals[name]))
    shown = command("run site.toml -o out", status=status)
    assert ("untouched" in shown, "out had already been written" in shown) == (not is_late, is_late)
    assert json.loads(Path("out/run.json").read_bytes())["seed"] == (7 if is_late else 0)


def test_a_renamed_project_reruns_in_place_even_with_changes(site, tmp_path, monkeypatch):
    command("run site.toml")
    add(site, "# A remark.\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.chdir(site.parent.rename(tmp_path / "renamed"))
    assert "another site" not in command("run site.toml")
    assert [path.name for path in Path("results").iterdir()] == ["site"]


def test_results_outside_a_renamed_project_are_known_by_their_inputs(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command("run project/site.toml")
    site.parent.rename("renamed")
    assert "another site" not in command("run renamed/site.toml")
    first = Path("results/site/results.csv").read_bytes()
    # The same site file, with other data.
    write_site(tmp_path / "other", {2000: LAND[::-1]})
    assert "another site" in command("run other/site.toml")
    (aside,) = Path("results").glob("site-*")
    assert (aside / "results.csv").read_bytes() == first


def test_an_output_path_may_hold_an_exclamation_mark(site):
    before = set(site.parent.iterdir())
    ecohealth.assess(site).write("new!out", geojson=True)
    assert set(site.parent.iterdir()) - before == {site.parent / "new!out"}
    Path("new!out").rename("plain")
    for name in "results.gpkg", "shapefile/health_2000.shp", "geojson/health_2000.geojson":
        assert pyogrio.read_info(f"plain/{name}", layer=0)["features"] == 6


@pytest.mark.skipif(sys.platform == "win32", reason="Windows may allow longer names")
@pytest.mark.parametrize(
    "line",
    [
        "run site.toml -o {}",
        "run {}.toml",
        "init {}",
        "reproduce -o {}",
        SPATIAL + " -o {}",
        "metrics " + MEASURE + " -o {}.csv",
        "map units.gpkg --column rain -o {}.png",
        "ndvi --red red.tif --nir nir.tif -o {}.tif",
        "ndvi --red red.tif --nir nir.tif -o {}/a.tif",
        "ndvi {}.tif -o a.tif",
    ],
)
def test_a_name_of_300_characters_is_refused_and_leaves_nothing(site, line):
    for name, value in ("red", 0.1), ("nir", 0.4):
        write(site.with_name(f"{name}.tif"), np.full((4, 4), value, "f4"))
    before = set(site.parent.rglob("*"))
    assert "too long" in command(line.format("n" * 300), status=2)
    assert set(site.parent.rglob("*")) == before


def test_init_finishes_what_a_killed_one_began_and_replaces_nothing():
    site = ecohealth.init("demo", example="tengger")
    whole = files_in("demo")
    site.unlink()
    Path("demo/data/ndvi.tif").unlink()
    ecohealth.init("demo", example="tengger")
    assert files_in("demo") == whole
    site.unlink()
    Path("demo/data/quadrats.csv").write_text("mine")
    assert "already there" in command("init demo --example tengger", status=2)
    assert Path("demo/data/quadrats.csv").read_text() == "mine"
