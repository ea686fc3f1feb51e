from itertools import combinations, permutations

import esda
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from libpysal.graph import Graph
from numpy.testing import assert_allclose
from scipy import sparse

from ecohealth.errors import InputError
from ecohealth.spatial import permutation
from ecohealth.spatial.moran import autocorrelation
from ecohealth.spatial.neighbours import Neighbours, find_neighbours
from ecohealth.workers import start_workers

pytestmark = pytest.mark.filterwarnings("error")


def squares(rows, columns):
    x, y = np.mgrid[:rows, :columns].reshape(2, -1) * 100
    return gpd.GeoSeries(shapely.box(x, y, x + 100, y + 100))


@pytest.fixture(scope="module")
def prefectures(repository):
    units = gpd.read_file(repository / "data/yunnan/prefectures.geojson")
    grades = pd.read_csv(repository / "data/yunnan/published_grades.csv")
    grades = grades.pivot(index="adcode", columns="year", values="grade").loc[units["adcode"]]
    return grades, find_neighbours(units.geometry)


@pytest.mark.parametrize("name", ["Donatns", "Crm_prp", "Litercy"])
def test_guerry_equals_geoda_and_spdep(reference, name):
    table = pd.read_csv(reference / "moran/guerry.csv")
    overall = pd.read_csv(reference / "moran/guerry_global.csv", index_col="variable").loc[name]
    neighbours = find_neighbours(gpd.read_file(reference / "moran/guerry.gpkg").geometry)
    result = autocorrelation(table[name], neighbours, tails=1)
    assert_allclose([result.n, result.moran_i, result.z], overall[["n", "I", "z_rand"]].tolist())
    assert_allclose(result.local["lisa_i"], table[f"{name}_geoda_Ii"], atol=1e-12)
    assert_allclose(result.local["lisa_i"] * 85 / 84, table[f"{name}_spdep_Ii"], atol=1e-12)
    # GeoDa's p came from 999 draws.
    geoda_p = table[f"{name}_geoda_p"]
    assert (abs(result.local["lisa_p"] - geoda_p) < 4 * np.sqrt(geoda_p / 999) + 0.003).all()
    names = {0: "not significant", 1: "high-high", 2: "low-low", 3: "low-high", 4: "high-low"}
    clear = abs(geoda_p - 0.05) > 0.025
    expected = table[f"{name}_geoda_cluster"].map(names)
    assert result.local["cluster"][clear].tolist() == expected[clear].tolist()


@pytest.mark.parametrize(
    ("year", "moran_i"), [(2000, 0.303564), (2010, 0.355128), (2020, 0.258333)]
)
def test_the_published_grades(prefectures, year, moran_i):
    grades, neighbours = prefectures
    assert autocorrelation(grades[year], neighbours).moran_i == pytest.approx(moran_i, abs=5e-7)


@pytest.mark.parametrize("rule", ["queen", "nearest"])
def test_the_statistics_equal_esdas(rule):
    generator = np.random.default_rng(0)
    shapes = squares(6, 7)
    if rule == "nearest":
        # The first point is far away, so it is not a neighbour of any other.
        shapes = gpd.GeoSeries(shapely.points([[9, 9], *generator.random((41, 2))]))
    values, neighbours = generator.exponential(size=42), find_neighbours(shapes, rule=rule)
    result = autocorrelation(values, neighbours)
    overall = esda.Moran(values, Graph.from_sparse(neighbours.links).to_W(), permutations=0)
    assert_allclose([result.moran_i, result.z], [overall.I, overall.z_rand], rtol=1e-12)
    standardised = (values - values.mean()) / values.std()
    lag = neighbours.links @ standardised / neighbours.links.sum(axis=1)
    assert_allclose(result.local["lisa_i"], standardised * lag * 41 / 42)


def test_a_unit_at_the_mean_is_no_cluster(prefectures):
    grades, neighbours = prefectures
    local = autocorrelation(grades[2020], neighbours).local[grades[2020].to_numpy() == 4]
    assert local["lisa_p"].tolist() == [1] * 11
    assert local["quadrant"].isna().all()
    assert set(local["cluster"]) == {"not significant"}


@pytest.mark.parametrize("seed", range(4))
def test_p_values_equal_those_of_full_enumeration(seed, monkeypatch):
    monkeypatch.setattr(permutation, "TABLE_CELLS", 9000)
    generator = np.random.default_rng(seed)
    links = (generator.random((7, 7)) < 0.3) | np.roll(np.eye(7, dtype=bool), 1, axis=1)
    np.fill_diagonal(links, False)
    values = generator.permutation([1, 1, 1, 2, 2, 4, 7])
    neighbours = Neighbours(sparse.csr_array(links.astype(int)), "nearest")
    result = autocorrelation(values / 10, neighbours, seed=seed, tails=1)

    def smaller_tail(null, observed):
        return min(np.mean(null <= observed + 1e-9), np.mean(null >= observed - 1e-9))

    for unit, row in enumerate(links):
        null = np.sum(list(combinations(np.delete(values, unit), row.sum())), axis=1)
        exact = smaller_tail(null, values[row].sum())
        assert result.local["lisa_p"][unit] == pytest.approx(exact, abs=0.02)
    shuffles = np.array(list(permutations(values - values.mean())))
    null = np.einsum("di,ij,dj->d", shuffles, links / links.sum(axis=1)[:, None], shuffles)
    assert result.p == pytest.approx(smaller_tail(null, null[0]), abs=0.02)


def test_shuffled_tied_grades_are_rarely_significant():
    neighbours = find_neighbours(squares(10, 10))
    grades = np.repeat([3, 4, 5], [12, 80, 8])
    generator = np.random.default_rng(0)
    results = [
        autocorrelation(generator.permutation(grades), neighbours, seed=seed, draws=199)
        for seed in range(200)
    ]
    assert np.mean([result.local["lisa_p"] <= 0.05 for result in results]) <= 0.05
    assert 0.01 <= np.mean([result.p <= 0.05 for result in results]) <= 0.08


def test_a_cluster_in_one_percent_of_a_grid_is_found_on_any_number_of_threads():
    values = np.random.default_rng(0).normal(size=(100, 100))
    values[40:50, 40:50] += 4
    neighbours = find_neighbours(squares(100, 100))
    result = autocorrelation(values.ravel(), neighbours)
    clusters = result.local["cluster"].to_numpy(copy=True).reshape(100, 100)
    assert (clusters[41:49, 41:49] == "high-high").all()
    clusters[39:51, 39:51] = "not significant"
    assert (clusters != "not significant").sum() < 20

    noise = np.random.default_rng(1).normal(size=10_000)
    alone = autocorrelation(noise, neighbours, draws=999)
    with start_workers(threads=3) as workers:
        threaded = autocorrelation(noise, neighbours, draws=999, workers=workers)
    assert threaded.p == alone.p > 0.002
    assert threaded.local.equals(alone.local)


def test_islands_and_missing_values_are_left_out():
    row = squares(1, 9)
    values = np.array([1, 2, 4, 3, 7, 9, 8, np.nan, 50])
    result = autocorrelation(values, find_neighbours(row))
    without = autocorrelation(values[:7], find_neighbours(row[:7]))
    assert result.local["cluster"][7:].tolist() == ["no data", "no neighbours"]
    assert result.local.drop(columns="cluster")[7:].isna().all(axis=None)
    assert (result.n, result.moran_i, result.p) == (7, without.moran_i, without.p)
    assert result.local[:7].equals(without.local)
    assert np.polyfit(*result.scatter[:7].to_numpy().T, 1)[0] == pytest.approx(result.moran_i)
    assert "leave out" in result.notices[0].en


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ([0.3, 0.1 + 0.2, 0.3, 0.3], "same value"),
        ([0, 0, 0, 0], "same value"),
        ([1, 2, 3, np.nan], "at least 4"),
        ([np.nan] * 4, "at least 4"),
    ],
)
def test_no_statistic_is_explained(values, reason):
    result = autocorrelation(values, find_neighbours(squares(1, 4)))
    assert np.isnan([result.moran_i, result.z, result.p, *result.local["lisa_p"]]).all()
    assert set(result.local["cluster"]) <= {"not significant", "no data"}
    assert reason in result.notices[-1].en


def test_where_all_are_neighbours_nothing_is_significant():
    result = autocorrelation([1, 2, 3, 9], find_neighbours(squares(2, 2)))
    assert [result.p, *result.local["lisa_p"]] == [1] * 5
    assert np.isnan(result.z)


@pytest.mark.parametrize("options", [{"draws": 0}, {"tails": 3}, {"seed": -1}])
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        autocorrelation([1, 2, 3, 4], find_neighbours(squares(1, 4)), **options)
