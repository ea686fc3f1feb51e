import os
import re
import subprocess
import sys
from typing import get_args

import click
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from made_up_rasters import edit, patchy, write, write_site

from ecohealth import progress
from ecohealth.cli.main import cli
from ecohealth.cli.terminal import _Bar
from ecohealth.health import graded_units as health
from ecohealth.model.land import NAMED
from ecohealth.study.site import LandClass
from ecohealth.vocabulary.terms import LAND_CLASSES

LAND = patchy((60, 90))
MEASURE = "landuse_2000.tif --legend clcd --units units.gpkg --id code"


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_site(tmp_path, {2000: LAND}, ndvi={2000: np.linspace(0.2, 0.8, 90)})


def ecohealth(line, status=0):
    result = CliRunner().invoke(cli, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_help_imports_no_numeric_library():
    command = [sys.executable, "-X", "importtime", "-m", "ecohealth", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported and "indicators" in done.stdout
    assert not imported & {"numpy", "pandas", "scipy", "numba", "rasterio", "matplotlib"}


def test_measuring_imports_neither_the_site_file_nor_figures():
    command = [sys.executable, "-X", "importtime", "-m", "ecohealth", "indicators"]
    done = subprocess.run(
        [*command, *MEASURE.split(), "-o", "a.csv"], capture_output=True, text=True, check=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "rasterio" in imported and not imported & {"pydantic", "matplotlib", "esda"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe otherwise")
def test_a_run_finishes_though_nobody_reads_its_output(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "ecohealth", "run", "site.toml"]
    subprocess.run(command, stdout=writer, stderr=writer, check=True)
    os.close(writer)
    assert len(pd.read_csv(tmp_path / "results/site/results.csv")) == 6


def test_the_options_offer_the_choices_that_the_library_has():
    offered = {option.name: option.type for option in cli.commands["indicators"].params}
    assert [*offered["vital_class"].choices] == [*LAND_CLASSES] == [*get_args(LandClass)]
    assert [*offered["resilience"].choices] == [*NAMED]


def test_run_shows_its_steps_its_grades_and_its_folder(tmp_path):
    shown = ecohealth("run site.toml")
    assert "Land use 2000" in shown and "relative grades" in shown and "report.html" in shown
    for row in pd.read_csv(tmp_path / "results/site/results.csv").itertuples():
        assert any(line.split()[:2] == [row.name, str(row.grade)] for line in shown.splitlines())
    assert "no problems" in ecohealth("check site.toml")


def test_the_single_steps_chain_to_what_run_gives(tmp_path):
    ecohealth("run site.toml -o whole")
    ecohealth(f"indicators {MEASURE} --ndvi ndvi_2000.tif --year 2000 -o a.csv")
    ecohealth("grade a.csv --id id -o b.csv")
    ecohealth("spatial units.gpkg --id code --table b.csv --column index --draws 99 -o c")
    ecohealth("map c/results.gpkg --column cluster -o d.svg")
    whole = pd.read_csv("whole/results.csv")
    for name in "a.csv", "b.csv", "c/results.csv":
        step = pd.read_csv(name)
        pd.testing.assert_frame_equal(step, whole[list(step)], check_exact=True)
    assert list(pd.read_csv("a.csv"))[-3:] == ["vital_interior", "system", "note"]
    assert (tmp_path / "c/moran.csv").read_bytes() == (tmp_path / "whole/moran.csv").read_bytes()
    assert "Not significant" in (tmp_path / "d.svg").read_text("utf-8")


def test_metrics_writes_fragstats_names_and_an_empty_class(tmp_path):
    write(tmp_path / "a.tif", np.uint8([[1, 1, 0, 7]]), crs=None)
    ecohealth("metrics a.tif --crs EPSG:32648 --metric np --metric PAFRAC,ta --nodata 0 -o a.csv")
    assert (tmp_path / "a.csv").read_text("utf-8-sig").split() == [
        *("id,class,metric,value", "all,,NP,2.0", "all,,PAFRAC,", "all,,TA,0.27"),
        *("all,1,NP,1.0", "all,1,PAFRAC,", "all,7,NP,1.0", "all,7,PAFRAC,"),
    ]


def test_ndvi_of_two_plain_bands_feeds_the_indicators(tmp_path):
    write(tmp_path / "red.tif", np.full(LAND.shape, 0.1, "f4"))
    write(tmp_path / "nir.tif", np.full(LAND.shape, 0.4, "f4"))
    ecohealth("ndvi --red red.tif --nir nir.tif -o made.tif")
    ecohealth(f"indicators {MEASURE} --ndvi made.tif -o a.csv")
    assert pd.read_csv("a.csv")["ndvi"].tolist() == pytest.approx([0.6] * 6)


def repeat_an_id(site):
    gpd.read_file("units.gpkg").assign(code=list("aabcde")).to_file("units.gpkg")


@pytest.mark.parametrize(
    ("spoil", "cause", "remedy"),
    [
        (lambda site: site.with_name("ndvi_2000.tif").unlink(), "no such file", "Check the path"),
        (lambda site: edit(site, "ndvi_2000", "ndvi2000"), "no such file", "Did you mean"),
        (lambda site: edit(site, "ndvi =", "nvdi ="), "not a known key", 'Did you mean "ndvi"'),
        (
            lambda site: write(site.with_name("landuse_2000.tif"), LAND * 11),
            "lacks these codes",
            "legend",
        ),
        (lambda site: write(site.with_name("landuse_2000.tif"), LAND, crs=None), "no CRS", "--crs"),
        (
            lambda site: write(site.with_name("landuse_2000.tif"), LAND, crs="EPSG:32650"),
            "does not overlap",
            "true CRS",
        ),
        (repeat_an_id, "repeated", "Correct or delete"),
    ],
)
def test_a_fault_in_the_input_is_status_2_and_spares_earlier_results(site, spoil, cause, remedy):
    ecohealth("run site.toml")
    before = files_in(site.parent / "results")
    spoil(site)
    for command in "run", "check":
        message = ecohealth(f"{command} site.toml", status=2)
        assert cause in message and remedy in message and "Traceback" not in message
    assert files_in(site.parent / "results") == before


def test_ctrl_c_spares_earlier_results(site, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    ecohealth("run site.toml")
    before = files_in(site.parent / "results")
    monkeypatch.setattr(health, "grade_units", interrupt)
    assert "untouched" in ecohealth("run site.toml", status=130)
    assert files_in(site.parent / "results") == before


@pytest.mark.parametrize(
    "line",
    [
        "grade a.csv -o a.csv",
        "map units.gpkg --column rain -o units.gpkg",
        f"metrics {MEASURE} -o landuse_2000.tif",
        "spatial units.gpkg --id code --column er --table results.csv -o .",
    ],
)
def test_no_command_writes_over_its_input(tmp_path, line):
    for name in "a.csv", "results.csv":
        ecohealth(f"indicators {MEASURE} -o {name}")
    before = files_in(tmp_path)
    ecohealth(line, status=2)
    assert files_in(tmp_path) == before


def test_a_name_cannot_steer_the_terminal(site):
    gpd.read_file("units.gpkg").assign(label="[red]\x1b[2J").to_file("units.gpkg")
    edit(site, 'id = "code"', 'id = "code"\nname = "label"')
    assert "[red]\ufffd[2J" in ecohealth("run site.toml")


def test_the_progress_bar_is_gone_when_its_step_is_done():
    bar = _Bar()
    token = progress.listener.set(bar)
    shown = [bar.shown.tasks[0].completed for _ in progress.track("abc", "[/step]", 3)]
    progress.listener.reset(token)
    assert shown == [0, 1, 2] and bar.shown is None


def test_two_site_files_of_one_name_lose_no_results(tmp_path):
    write_site(tmp_path / "other", {2010: LAND})
    ecohealth("run site.toml")
    assert "another site file" not in ecohealth("run ./site.toml")
    first = (tmp_path / "results/site/results.csv").read_bytes()
    shown = ecohealth("run other/site.toml")
    (aside,) = (tmp_path / "results").glob("site-*")
    assert aside.name in shown and (aside / "results.csv").read_bytes() == first
    assert set(pd.read_csv("results/site/results.csv")["year"]) == {2010}


@pytest.mark.parametrize("name", cli.commands)
def test_every_option_has_a_sentence_and_shows_its_default(name):
    shown = " ".join(ecohealth(f"{name} --help").split())
    for option in cli.commands[name].params:
        if isinstance(option, click.Option):
            assert re.fullmatch(r"[A-Z]\S*( \S+){3,}\.", option.help), option.name
            if type(option.default) in (str, int) and option.default != "":
                assert f"[default: {option.default}" in shown


def test_grid_cells_go_from_indicators_to_a_map(site):
    edit(site, 'id = "code"', "grid_m = 600")
    ecohealth("run site.toml -o whole")
    measure = "indicators landuse_2000.tif --legend clcd --units units.gpkg --year 2000"
    ecohealth(f"{measure} --ndvi ndvi_2000.tif --grid-m 600 --cells cells.gpkg -o a.csv")
    ecohealth("grade a.csv -o b.csv")
    ecohealth("map cells.gpkg --column er -o c.svg")
    whole = pd.read_csv("whole/results.csv")
    for name in "a.csv", "b.csv":
        step = pd.read_csv(name)
        pd.testing.assert_frame_equal(step, whole[list(step)], check_exact=True)
    cells = gpd.read_file("cells.gpkg")
    assert cells["id"].tolist() == whole["id"].tolist()
    assert cells.area.sum() == pytest.approx(60 * 90 * 900)
    assert "--cells goes with --grid-m" in ecohealth(f"{measure} --cells d.gpkg -o d.csv", 2)
    assert ".gpkg" in ecohealth(f"{measure} --grid-m 600 --cells d.shp -o d.csv", 2)
    assert "among the inputs" in ecohealth(f"{measure} --grid-m 600 --cells units.gpkg -o d.csv", 2)
    assert not list(site.parent.glob("d.*"))
