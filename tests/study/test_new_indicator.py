"""One declaration adds an indicator, and changes no site that does not name it."""

import json

import numpy as np
import pandas as pd
import pytest
from made_up_rasters import FOREST, GRASSLAND, WATER, add, edit, patchy, write_site

import ecohealth
from ecohealth.landscape.metrics import METRICS
from ecohealth.model.indicators import BUILT_IN, declare
from ecohealth.vocabulary.text import Text

YEARS = {year: patchy((60, 90), seed=year, smooth=3) for year in (2000, 2010)}
# A metric that needs more from the scan than the patch sums.
METRIC = next(metric for metric in METRICS.values() if metric.needs)


@pytest.fixture
def declare_wild():
    def declared():
        @declare(
            (0, 1),
            needs_natural=True,
            group="organisation",
            label=Text("Wild land", "荒野"),
            meaning=Text("The share of natural land", "自然用地的比例"),
        )
        def wild(land):
            return land.natural("cells") / land.units["cells"]

        @declare((0, 100), needs_metrics=(METRIC.name,), group="organisation", label=METRIC.label)
        def packed(land):
            return land.of_vital(METRIC.of(land.classes))

    yield declared
    BUILT_IN.pop("wild"), BUILT_IN.pop("packed")


def site_under(system, folder):
    return write_site(folder, YEARS, rest=f'[grading]\nsystem = "{system}"\n')


@pytest.mark.parametrize("system", ["habitat", "eight"])
def test_a_site_that_names_it_measures_grades_and_maps_it(declare_wild, system, tmp_path):
    declare_wild()
    site = site_under(system, tmp_path)
    plain = ecohealth.assess(site).units
    add(edit(site, "[]", '"svg"'), "[indicators.wild]\n[indicators.packed]\n")
    result = ecohealth.assess(site, output=tmp_path / "out")
    results = pd.read_csv(tmp_path / "out/results.csv")
    assert {*result.units} - {*plain} == {"wild", "packed"}
    natural = [np.isin(codes, [FOREST, GRASSLAND, WATER]) for codes in YEARS.values()]
    shares = np.reshape(natural, (2, 2, 30, 3, 30)).mean(axis=(2, 4)).ravel()
    np.testing.assert_allclose(results["wild"], shares)
    layer = {"units": tmp_path / "units.gpkg", "id": "code", "legend": "clcd"}
    metrics = ecohealth.metrics(tmp_path / "landuse_2000.tif", metrics=METRIC.name, **layer)
    np.testing.assert_allclose(
        results["packed"][:6], metrics["value"][metrics["class"] == "forest"]
    )
    model = json.loads((tmp_path / "out/model.json").read_bytes())
    weights = {one["name"]: w for one, w in zip(model["indicators"], model["weights"], strict=True)}
    assert weights["wild"] == weights["packed"] > 0
    assert not np.allclose(results["index"], plain["index"])
    assert "Wild land" in (tmp_path / "out/maps/wild.svg").read_text("utf-8")

    later = edit(
        site_under(system, tmp_path / "later"),
        "[grading]",
        '[grading]\nstandard = "../out/model.json"',
    )
    assert ecohealth.assess(later).units["index"].equals(result.units["index"])


@pytest.mark.parametrize(
    "own",
    [
        "",
        '[indicators.wild]\ncolumn = "rain"\ngroup = "vigour"\nbetter = "high"',
        '[indicators.rain]\ngroup = "wild"\nbetter = "high"\n[drivers.packed]\ncolumn = "rain"',
    ],
    ids=["no such name", "its own indicator", "its own group and driver"],
)
@pytest.mark.parametrize("system", ["habitat", "eight"])
def test_other_sites_do_not_change(declare_wild, system, own, tmp_path):
    site = add(site_under(system, tmp_path), own)
    ecohealth.assess(site, output=tmp_path / "before")
    declare_wild()
    ecohealth.assess(site, output=tmp_path / "after")
    for pattern in "*.csv", "*.json", "*.html":
        for file in (tmp_path / "before").glob(pattern):
            if not file.name.startswith("."):
                assert (tmp_path / "after" / file.name).read_bytes() == file.read_bytes(), file.name
