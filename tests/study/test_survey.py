"""Whole stability assessments, from site files."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from made_up_rasters import edit

import ecohealth
from ecohealth import InputError
from ecohealth.vector.quadrats import squares

SIX = ["cover", "shannon", "crust_thickness", "bulk_density", "soil_moisture", "water_capacity"]
OF_LAND = ["shdi", "awmpfd", "fn1", "contag", "fn2", "cohesion", "er"]


@pytest.fixture
def site(tmp_path):
    site = ecohealth.init(tmp_path, example="tengger")
    return edit(
        site, "compare_trainings = true", "[output]\nmap_formats = []\n[spatial]\ndraws = 99"
    )


@pytest.fixture
def survey(site):
    return pd.read_csv(site.parent / "data/quadrats.csv")


def save(site, survey):
    survey.to_csv(site.parent / "data/quadrats.csv", index=False)
    return site


def test_scores_are_the_formula_worked_by_hand(site, survey):
    reference = survey.query("belt == 'natural'")[SIX].mean()
    shortfalls = (reference - survey[SIX]) / (reference - [1, 0, 0, 1.62, 1, 17])
    units = ecohealth.assess(site).units
    np.testing.assert_allclose(
        units["score"], 1 + 4 * shortfalls.clip(0, 1).mean(axis=1), atol=1e-6
    )
    assert list(units)[:8] == ["id", "group", *SIX]


def test_raster_indicators_equal_those_of_the_same_squares(site, survey):
    units = ecohealth.assess(site).units
    points = gpd.GeoSeries.from_xy(survey["lon"], survey["lat"], crs=4326)
    for size_m, names in (300, OF_LAND), (10, ["ndvi"]):
        found = ecohealth.indicators(
            site.parent / "data/landuse.tif",
            ndvi=site.parent / "data/ndvi.tif",
            legend="clcd",
            vital_class="grassland",
            units=gpd.GeoDataFrame(survey, geometry=squares(points, size_m)),
            id="quadrat",
        )
        assert found[names].notna().all(axis=None)
        np.testing.assert_allclose(units[names], found[names], rtol=1e-12)


def test_raster_indicators_can_be_scored(site):
    added = """
        [indicators.ndvi]
        degraded = 0.05
        [indicators.bare]
        metric = "PLAND"
        class = "unused"
        degraded = 100
    """
    result = ecohealth.assess(edit(site, "[indicators.cover]", added + "[indicators.cover]"))
    reference = result.tables["reference"].set_index("indicator")["reference"]
    natural = result.units.query("group == 'natural'")
    assert reference[["ndvi", "bare"]].tolist() == pytest.approx(
        natural[["ndvi", "bare"]].mean().tolist()
    )
    assert result.model["basis"]["cell_size_m"] == 10


@pytest.mark.parametrize("key", ["path", "shapes"])
def test_quadrats_as_a_layer(site, survey, key):
    expected = ecohealth.assess(site).units
    layer = gpd.GeoDataFrame(survey, geometry=expected.geometry)
    (layer if key == "path" else layer[["quadrat", "geometry"]][::-1]).to_file(
        site.parent / "plots.gpkg"
    )
    edit(site, 'x = "lon"\ny = "lat"\n', 'shapes = "plots.gpkg"\n' * (key == "shapes"))
    found = ecohealth.assess(
        edit(site, "data/quadrats.csv", "plots.gpkg") if key == "path" else site
    ).units
    pd.testing.assert_frame_equal(
        pd.DataFrame(found).drop(columns="geometry"),
        pd.DataFrame(expected).drop(columns="geometry"),
    )


def test_a_quadrat_without_coordinates_is_still_scored(site, survey):
    survey.loc[3, ["lon", "lat"]] = np.nan
    row = ecohealth.assess(save(site, survey)).units.loc[3]
    assert row["score"] >= 1 and np.isnan(row["ndvi"]) and row["cluster"] == "no neighbours"


def test_a_saved_model_scores_a_later_survey_without_reference_quadrats(site, survey, tmp_path):
    expected = ecohealth.assess(site, output=tmp_path / "first").units.query("group != 'natural'")
    save(site, survey.query("belt != 'natural'"))
    site.write_text(
        'kind = "stability"\ngrading.standard = "first/model.json"\n'
        'quadrats = { path = "data/quadrats.csv", id = "quadrat", group = "belt" }\n'
    )
    assert ecohealth.assess(site).units["score"].tolist() == expected["score"].tolist()
    site.write_text(site.read_text() + "indicators.cover.degraded = 5")
    with pytest.raises(InputError, match=r"cover\.degraded is 5\.0 in the site file, but 1\.0"):
        ecohealth.assess(site)


def test_own_scores_give_both_errors(site, survey):
    survey["mine"] = (5 - survey["cover"] / 12).clip(1, 5)
    result = ecohealth.assess(edit(save(site, survey), "size_m = 10", 'scores = "mine"'))
    errors = result.tables["learning"].set_index("method")["rmse"]
    assert errors["network"] < errors["formula"] / 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s.replace("natural", "wild"), "natural"),
        (lambda s: s[9:], "natural.*(one|1) quadrat"),
        (
            lambda s: s.astype({"cover": object}).assign(cover=["much", *s["cover"][1:]]),
            r'"cover", row 2 \("much"\)',
        ),
        (
            lambda s: s.assign(cover=s["cover"].mask(s["belt"] == "natural", 1)),
            "cover.*(degraded|reference)",
        ),
    ],
)
def test_faults_in_a_survey_name_the_file_and_the_cause(site, survey, change, message):
    with pytest.raises(InputError, match=rf"quadrats\.csv.*{message}"):
        ecohealth.assess(save(site, change(survey)))
    assert len(ecohealth.check(site)) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("size_m = 10", 'layer = "plots"', "`layer` is for a GIS layer"),
        (
            'x = "lon"\ny = "lat"\ncrs = "EPSG:4326"',
            "",
            "`size_m` needs the locations of the quadrats",
        ),
        ('ndvi = "data/ndvi.tif"', "[indicators.ndvi]\ndegraded = 0", 'no column "ndvi"'),
        ("degraded = 17", 'degraded = "dry"', "water_capacity.degraded is 'dry'"),
    ],
)
def test_a_key_that_cannot_work_gives_one_message(site, old, new, message):
    (problem,) = ecohealth.check(edit(site, old, new))
    assert message in problem


def test_a_column_named_coverage_keeps_its_percentages(site, survey):
    expected = ecohealth.assess(site).units["score"]
    save(site, survey.assign(coverage=survey.pop("cover").astype(str) + "%"))
    found = ecohealth.assess(edit(site, "[indicators.cover]", "[indicators.coverage]"))
    assert found.units["score"].equals(expected)


def test_the_real_survey_runs_from_its_files_as_they_are(tmp_path, reference):
    folder = (reference / "quadrats").as_posix()
    (tmp_path / "site.toml").write_text(
        f"""kind = "stability"
        species.path = "{folder}/data_processed_species.csv"
        indicators.shannon.degraded = 0
        indicators.cover_vegetation.degraded = 0
        indicators.cover_moss.degraded = 0
        indicators.cover_soil.degraded = 100
        [quadrats]
        path = "{folder}/data_processed_sites.csv"
        id = "id"
        group = "treatment"
        reference = "control"
        """
    )
    result = ecohealth.assess(tmp_path / "site.toml")
    theirs = pd.read_csv(reference / "quadrats/data_processed_sites.csv", encoding="latin-1")
    np.testing.assert_allclose(result.units["shannon"], theirs["shannon"], atol=1e-6)
    assert sorted(result.tables["groups"]["n"]) == [30, 30, 30, 68]
    assert any("cover_moss" in notice for notice in result.notices)
