"""Under the habitat system, damage raises no indicator, index, score or grade."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import rasterio
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from land_damage import DAMAGE, TYPICAL_NDVI
from made_up_rasters import (
    BARREN,
    CROPLAND,
    FOREST,
    GRASSLAND,
    TOWN,
    WATER,
    add,
    blocks,
    patchy,
    write,
    write_site,
)

import ecohealth
from ecohealth.health.grading.change import compare_periods
from ecohealth.health.grading.grades import fit_model, grade_units
from ecohealth.health.grading.standard import derive_scale
from ecohealth.model.measurement_settings import MeasurementSettings
from ecohealth.model.period import rows_by_year
from ecohealth.model.systems import HABITAT
from ecohealth.raster.legends import load_legend

CODES = {
    "cropland": CROPLAND,
    "forest": FOREST,
    "grassland": GRASSLAND,
    "water": WATER,
    "construction": TOWN,
    "unused": BARREN,
}
COEFFICIENTS = {CROPLAND: 0.3, FOREST: 0.8, GRASSLAND: 0.7, WATER: 0.8, TOWN: 0, BARREN: 0.2}
RANKED = ["index", "score", "grade"]
NOISE = 1e-12


def damaged(codes, generator, natural, vital):
    """Random cells take a class that is no more resilient, and enter no favoured class."""
    after = codes.copy()
    chosen = generator.random(codes.shape) < generator.choice([0.003, 0.05, 0.5])
    chosen[generator.integers(len(codes))] = True  # A road.
    for old in CODES.values():
        worse = [
            new
            for new in CODES.values()
            if COEFFICIENTS[new] <= COEFFICIENTS[old]
            and (new not in natural or old in natural)
            and (new != vital or old == vital)
        ]
        cells = chosen & (codes == old)
        after[cells] = generator.choice(worse, cells.sum())
    return after


@pytest.fixture(scope="module")
def network():
    """Training takes most of a fit, and depends only on the weights."""
    table = pd.DataFrame(np.random.default_rng(0).random((9, 6)), columns=HABITAT.names)
    return fit_model(table, system=HABITAT).model


@given(
    seed=st.integers(0, 10**6),
    neighbours=st.sampled_from([4, 8]),
    vital=st.sampled_from(list(CODES)),
    natural=st.sets(st.sampled_from(list(CODES))),
    smooth=st.sampled_from([0, 1, 4]),
    has_holes=st.booleans(),
)
def test_random_damage_raises_nothing_and_its_reverse_lowers_nothing(
    tmp_path_factory, network, seed, neighbours, vital, natural, smooth, has_holes
):
    folder, generator = tmp_path_factory.mktemp("damage"), np.random.default_rng(seed)
    before = patchy((48, 48), seed=seed, smooth=smooth)
    before[generator.random(before.shape) < 0.1 * has_holes] = 0
    after = damaged(before, generator, {CODES[name] for name in {*natural, vital}}, CODES[vital])
    options = {"vital_class": vital, "natural": [*natural], "neighbours": neighbours}
    options |= {"legend": "clcd", "units": blocks(4, 4, 12), "id": "code"}
    vigour = np.where(generator.random(16) < 0.2, np.nan, generator.random(16))
    table = pd.concat(
        ecohealth.indicators(write(folder / f"{year}.tif", codes), year=year, **options).assign(
            ndvi=vigour - fall
        )
        for year, codes, fall in [
            (2000, before, 0),
            (2010, after, seed % 2 / 10),
            (2020, before, 0),
        ]
    ).reset_index(drop=True)
    model = replace(
        network,
        measurement_settings=MeasurementSettings(vital_class=vital),
        scales=scales_of(table),
    )
    grades = grade_units(table, model)

    values = table[list(HABITAT.names)].join(grades.frame[RANKED]).to_numpy(float, na_value=np.nan)
    assert not (values[16:32] > values[:16] + NOISE).any()
    changes = compare_periods(table, rows_by_year(table), grades, model, {})
    by_years = {pair.label: change.index_change for pair, change in changes.items()}
    assert by_years["2000–2010"].max() <= 0 <= by_years["2010–2020"].min()


def scales_of(table):

    return tuple(
        derive_scale(one, table[one.name].to_numpy(), standard="jenks", scaled=False)
        for one in HABITAT.indicators()
    )


def test_on_a_map_that_distorts_areas_ploughing_a_woodlot_raises_no_connectivity(tmp_path):
    lambert = "+proj=lcc +lat_1=25 +lat_2=47 +lon_0=105 +ellps=WGS84"
    place = {"crs": lambert, "transform": Affine(5e4, 0, -1e6, 0, -5e4, 6.5e6)}
    before = np.full((60, 40), CROPLAND, np.uint8)
    before[20:], before[:10:2, ::2] = FOREST, FOREST
    after = DAMAGE["ploughed woodlots"](before)
    old, new = (
        ecohealth.indicators(write(tmp_path / "a.tif", codes, **place), legend="clcd").iloc[0]
        for codes in (before, after)
    )
    assert new["connectivity"] < old["connectivity"]
    assert new["vital_connectivity"] < old["vital_connectivity"]


def in_clcd(path, legend, window):
    with rasterio.open(path) as raster:
        stored = raster.read(1, window=window)
    codes = np.zeros(stored.shape, np.uint8)
    for name, own in load_legend(legend).codes.items():
        codes[np.isin(stored, own)] = CODES[name]
    return codes


CHACO = {"forest": 1, "grassland": [2, 4], "cropland": 3, "water": 5, "construction": 6}
REAL = {
    "chaco": ("landcover/elchaco2.tif", CHACO, ((1500, 2500), (1500, 2500))),
    "zion": ("landcover/zion_nlcd2011.tif", "nlcd", ((0, 1000), (0, 1000))),
    "podlasie": ("landcover/podlasie_cci.tif", "cci", ((0, 350), (0, 450))),
    "augusta": ("fragstats/augusta_2023.tif", "nlcd", ((0, 400), (0, 650))),
}


@pytest.mark.parametrize("place", REAL)
def test_no_kind_of_damage_raises_an_index_or_a_grade_on_real_land(tmp_path, reference, place):
    path, legend, window = REAL[place]
    before = in_clcd(reference / path, legend, window)
    years = dict(enumerate([before, *(harm(before) for harm in DAMAGE.values())], start=2000))
    # The land keeps its NDVI, so that only the land use can explain a change.
    ndvi = dict.fromkeys(years, TYPICAL_NDVI[before])
    site = write_site(tmp_path, years, side=50, ndvi=ndvi)

    def rises(site):
        values = ecohealth.assess(site).units[RANKED].to_numpy(float, na_value=np.nan)
        values = values.reshape(len(years), -1, len(RANKED))
        return dict(zip(DAMAGE, (values[1:] > values[0] + NOISE).sum(axis=(1, 2)), strict=True))

    assert rises(site) == dict.fromkeys(DAMAGE, 0)
    assert rises(add(site, '[grading]\nsystem = "eight"'))["ploughed woodlots"] > 10


def test_filled_ponds_raise_nothing_under_the_chacos_own_ndvi(tmp_path, reference):
    with rasterio.open(reference / "landcover/elchaco.tif") as raster:
        codes, place = raster.read(1), {"transform": raster.transform, "crs": raster.crs}
    text = (
        "legend = { forest = 1, grassland = [2, 4], cropland = 3, water = 5, construction = 6 }\n"
    )
    text += "units = { grid_m = 2000 }\nspatial = { draws = 99 }\n"
    ndvi = (reference / "landcover/elchaco_ndvi.tif").as_posix()
    for year, water in enumerate([5, 3, 6], start=2000):
        write(tmp_path / f"{year}.tif", np.where(codes == 5, water, codes), nodata=255, **place)
        text += f'years.{year} = {{ landuse = "{year}.tif", ndvi = "{ndvi}" }}\n'
    (tmp_path / "site.toml").write_text(text)
    units = ecohealth.assess(tmp_path / "site.toml").units
    steps = np.diff(units["index"].to_numpy().reshape(3, -1), axis=0)
    assert not (steps > NOISE).any() and (steps < 0).sum() > 100


def test_a_lakes_own_ndvi_never_counts_against_a_unit(tmp_path):
    land = patchy((60, 90), smooth=3)
    indices = [
        ecohealth.assess(
            write_site(tmp_path, {2000: land}, ndvi={2000: np.where(land == WATER, lake, 0.6)})
        ).units["index"]
        for lake in (-0.9, 0.6, np.nan)
    ]
    assert (land == WATER).any() and indices[0].equals(indices[1]) and indices[0].equals(indices[2])


@pytest.mark.parametrize("procedure", ["monotone", "published"])
def test_unbroken_forest_is_the_best_and_solid_concrete_is_weak(tmp_path, procedure):
    land = patchy((120, 180), smooth=6)
    for place, code in enumerate(CODES.values()):
        land[:30, 30 * place : 30 * place + 30] = code
    site = write_site(tmp_path, {2000: land}, ndvi={2000: TYPICAL_NDVI[land]})
    units = ecohealth.assess(add(site, f'[grading]\nprocedure = "{procedure}"')).units
    assert units["index"].idxmax() == 1 and units["index"].idxmin() == 4
    assert units["grade"][[1, 4]].tolist() == [5, 1]
    assert units["partial"][3] and np.isnan(units["vigour"][3])  # The lake.


def test_the_chacos_two_kilometre_grid_uses_all_five_grades(tmp_path, reference):
    folder = (reference / "landcover").as_posix()
    (tmp_path / "site.toml").write_text(
        f"""legend = {{ forest = 1, grassland = [2, 4], cropland = 3, water = 5, construction = 6 }}
        units = {{ grid_m = 2000 }}
        spatial = {{ draws = 99 }}
        years.1990 = {{ landuse = "{folder}/elchaco2.tif", ndvi = "{folder}/elchaco_ndvi.tif" }}
        years.2000 = {{ landuse = "{folder}/elchaco.tif", ndvi = "{folder}/elchaco_ndvi.tif" }}"""
    )
    result = ecohealth.assess(tmp_path / "site.toml")
    assert result.units.groupby("year")["grade"].nunique().tolist() == [5, 5]
    assert any("vigour is held fixed" in notice for notice in result.notices)
    parts = result.tables["change_parts"].query("indicator == 'ndvi'")["part"]
    assert len(parts) > 3000 and not parts.abs().gt(0).any()
