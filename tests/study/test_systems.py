"""Which system grades, groups of any name, indicators from coefficients, and what a model holds."""

import numpy as np
import pandas as pd
import pyogrio
import pytest
from land_damage import TYPICAL_NDVI
from made_up_rasters import add, blocks, edit, patchy, write_site

import ecohealth
from ecohealth import InputError

LAND = patchy((90, 120), smooth=3)
SIX = ["shdi", "awmpfd", "fn1", "contag", "fn2", "cohesion"]
FOUR = ["connectivity", "interior", "vital_connectivity", "vital_interior"]
SERVICES = """
[indicators.value]
coefficients = { forest = 19.0, Grassland = 12, water = 45, construction = -3 }
group = "services"
better = "high"
"""


@pytest.fixture
def site(tmp_path):
    return write_site(tmp_path, {2000: LAND}, ndvi={2000: TYPICAL_NDVI[LAND]})


def with_top(site, top):
    return edit(site, "[units]", f"{top}\n[units]")


def measured(site, **options):
    rasters = {
        "landuse": site.with_name("landuse_2000.tif"),
        "ndvi": site.with_name("ndvi_2000.tif"),
    }
    return ecohealth.indicators(
        **rasters, legend="clcd", units=blocks(4, 3, 30), id="code", **options
    )


def weights(result):
    return result.tables["standard"].set_index("indicator")["weight"].to_dict()


def test_habitat_is_the_default_and_the_papers_six_are_reported_beside_it(site):
    result = ecohealth.assess(site)
    assert weights(result) == pytest.approx(
        {"ndvi": 1 / 3, "er": 1 / 3} | dict.fromkeys(FOUR, 1 / 12)
    )
    paper = ecohealth.assess(add(site, '[grading]\nsystem = "eight"'))
    pd.testing.assert_frame_equal(result.units[SIX], paper.units[SIX])
    ours, theirs = result.tables["comparisons"], paper.tables["comparisons"]
    expected = 5 * (ours["vigour"] + theirs["organisation"] + ours["resilience"]) / 3 + 0.5
    np.testing.assert_allclose(ours["index_eight"][~ours["partial"]], expected.dropna())
    np.testing.assert_allclose(theirs["index_eight"], theirs["index"])


@pytest.mark.parametrize(
    ("top", "rest", "system", "construction"),
    [
        ("", '[grading]\nstandard = "yunnan"', "eight", 0.2),
        ('resilience = "published"', "", "eight", 0.2),
        ("", "[indicators.SHDI]\ndrop = true", "eight", 0.2),
        ("", "[indicators.fn1]\nweight = 0.1", "eight", 0.2),
        ("resilience = { unused = 0.1 }", "", "habitat", 0),
        ('resilience = "default"', "[indicators.er]\nweight = 0.5", "habitat", 0),
        ('resilience = "published"', '[grading]\nsystem = "habitat"', "habitat", 0.2),
        ("", '[indicators.fn1]\nweight = 0.1\n[grading]\nsystem = "habitat"', "habitat", 0),
    ],
)
def test_what_implies_a_system(site, top, rest, system, construction):
    result = ecohealth.assess(add(with_top(site, top), rest))
    assert result.model["system"] == system and set(result.units["system"]) == {system}
    assert result.model["basis"]["coefficients"]["construction"] == construction
    assert any('"eight", is used' in notice for notice in result.notices) == (system == "eight")


@pytest.mark.parametrize(
    ("top", "rest", "message"),
    [
        ("", '[grading]\nstandard = "yunnan"\nsystem = "habitat"', "systems differ"),
        ('natural = ["forest"]', '[grading]\nsystem = "eight"', "`natural` is for"),
        ("", SERVICES.replace("forest", "forrest"), 'Did you mean "forest"'),
        ("", SERVICES.replace("services", "index"), "Give the group another name"),
        ("", SERVICES + 'column = "rain"', "both column and coefficients"),
    ],
)
def test_what_cannot_go_together_is_refused(site, top, rest, message):
    (problem,) = ecohealth.check(add(with_top(site, top), rest))
    assert message in problem


def test_grade_follows_the_tables_system_and_refuses_a_mismatch(site, tmp_path):
    habitat, eight = measured(site), measured(site, system="eight")
    assert not set(FOUR) & set(eight)
    for table, system in [
        (habitat, "habitat"),
        (habitat.drop(columns="system"), "habitat"),
        (eight, "eight"),
        (eight.drop(columns="system"), "eight"),
        (eight.assign(system="drip irrigation"), "eight"),
    ]:
        assert set(ecohealth.grade(table)["system"]) == {system}
    ecohealth.assess(site, output=tmp_path / "baseline")
    for table, options in [
        (habitat, {"system": "eight"}),
        (habitat, {"standard": "yunnan"}),
        (eight, {"system": "habitat"}),
        (eight, {"standard": tmp_path / "baseline/model.json"}),
        (pd.concat([habitat.assign(year=2000), eight.assign(year=2010)]), {}),
        (pd.concat([habitat.assign(year=2000), eight.assign(year=2010, system=None)]), {}),
    ]:
        with pytest.raises(InputError, match="systems differ"):
            ecohealth.grade(table, **options)


def test_ecosystem_services_need_only_a_site_file(site, tmp_path):
    plain = ecohealth.assess(site).units
    result = ecohealth.assess(add(edit(site, "[]", '"svg"'), SERVICES), output=tmp_path / "out")
    units = result.units
    value = np.array([0, 0, 19, 0, 12, 45, 0, 0, -3])[LAND].reshape(3, 30, 4, 30).mean(axis=(1, 3))
    np.testing.assert_allclose(units["value"], value.ravel())
    assert weights(result)["value"] == weights(result)["ndvi"] == pytest.approx(1 / 4)
    np.testing.assert_allclose(units["vor"], plain["vor"])
    groups = ["vigour", "organisation", "resilience", "services"]
    np.testing.assert_allclose(units["index"], 5 * units[groups].mean(axis=1) + 0.5)
    layer = pyogrio.read_dataframe(tmp_path / "out/results.gpkg", layer="health_2000")
    for name in *groups, "vor":
        assert (tmp_path / f"out/maps/{name}.svg").exists()
        np.testing.assert_allclose(layer[name], units[name])
    assert "does not cover what this site has added or changed: value" in (
        tmp_path / "out/report.html"
    ).read_text("utf-8")
    again = ecohealth.grade(measured(site), standard=tmp_path / "out/model.json")
    np.testing.assert_allclose(again["index"], units["index"])


def test_an_indicator_keeps_a_name_that_a_group_has_too(site):
    units = ecohealth.assess(add(site, SERVICES.replace("value", "services"))).units
    assert units["services"].max() > 1 >= units["services_group"].max()


@pytest.mark.parametrize("spelling", ["Vigor", "VIGOUR", "活力"])
def test_another_spelling_of_a_group_is_no_new_group(site, spelling):
    result = ecohealth.assess(add(site, SERVICES.replace("services", spelling)))
    assert weights(result)["value"] == pytest.approx(1 / 6)


@pytest.mark.parametrize("source", ['column = "rain"', ""])
def test_a_sites_own_quantity_may_have_the_name_of_one_of_the_four(site, source):
    site.with_name("own.csv").write_text(
        "code,interior\n" + "".join(f"u{n},{10 * n}\n" for n in range(12))
    )
    own = f'[indicators.interior]\ngroup = "organisation"\nbetter = "low"\n{source}'
    units = ecohealth.assess(add(site, f'[table]\npath = "own.csv"\n{own}')).units
    assert units["interior"].tolist() == [10.0 * n for n in range(12)]


def test_a_model_records_what_makes_years_comparable_and_a_later_site_follows_it(site, tmp_path):
    later = tmp_path / "later.toml"
    later.write_text(site.read_text() + '[grading]\nstandard = "out/model.json"\n')
    add(
        with_top(site, 'natural = "water"'),
        "[grading]\nmin_coverage = 0.7\nmin_ndvi_coverage = 0.9",
    )
    result = ecohealth.assess(site, output=tmp_path / "out")
    model = result.model
    assert [model[key] for key in ("format", "min_coverage", "min_ndvi_coverage")] == [2, 0.7, 0.9]
    assert model["basis"]["natural"] == ["forest", "water"]
    assert model["basis"]["unit_km2"] == pytest.approx(0.81)
    assert 0 < result.units["partial"].sum() < 12
    pd.testing.assert_frame_equal(ecohealth.assess(later).units, result.units)

    def refusal(changed):
        (problem,) = ecohealth.check(changed)
        return problem

    text = later.read_text()
    for old, new, message in [
        ("[grading]", "[grading]\nmin_ndvi_coverage = 0.5", "min_ndvi_coverage is 0.5"),
        ("[grading]", '[grading]\nsystem = "eight"', "systems differ"),
        ("[units]", 'natural = ["grassland"]\n[units]', "natural classes is forest, water"),
        ('id = "code"', "grid_m = 150", "unit is 0.81 km² in the standard"),
    ]:
        later.write_text(text.replace(old, new))
        assert message in refusal(later)
    small = measured(site).assign(area_km2=0.02)
    with pytest.raises(InputError, match="typical size of a unit"):
        ecohealth.grade(small, standard=tmp_path / "out/model.json")
