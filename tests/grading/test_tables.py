from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from simulated_indicators import (
    THIRDS,
    declared_tables_of,
    indicator_table,
    mixed_positions,
    position_table,
    tables_of,
)

from ecohealth.health.columns import HEALTH
from ecohealth.health.grading.change import trends_table
from ecohealth.health.grading.grades import grade_units
from ecohealth.model.assessment import Description


def uniform_units(levels, **columns):
    return position_table(np.repeat(levels, 8).reshape(-1, 8), **columns)


def test_vor_and_other_weights_worked_by_hand(direct):
    model = replace(direct, entropy_weights=(0.5, 0.5, 0, 0, 0, 0, 0, 0))
    row = tables_of(position_table([4, 1, 1, 1, 3, 3, 3, 1]), model)["comparisons"].iloc[0]
    expected = {"vigour": 0.8, "organisation": 0.4, "resilience": 0.2, "vor": 0.4}
    expected |= {"index": 7 / 3 + 0.5, "index_equal": 17 / 8 + 0.5, "index_entropy": 3}
    assert row[list(expected)].to_dict() == pytest.approx(expected)


def test_obstacle_degrees_worked_by_hand(direct):
    table = position_table([[4, 5, 5, 2, 5, 4, 5, 0], [5] * 8])
    positions = tables_of(table, direct)["positions"]
    # Weighted shortfalls in eighteenths: 6 × 1, 1 × 3, 1 × 1 and 6 × 5, which sum to 40.
    assert (40 * positions["obstacle"]).tolist() == pytest.approx(
        [6, 0, 0, 3, 0, 1, 0, 30] + [0] * 8
    )
    assert positions.iloc[3][["id", "indicator", "value"]].tolist() == ["0", "u_fn1", 2]


def test_rank_agreement_is_spearmans(direct):
    tables = tables_of(position_table(mixed_positions(50)), direct)
    agreement = tables["agreement"].set_index(["index_a", "index_b"])["spearman"]
    for other in ("vor", "index_equal", "index_entropy"):
        expected = stats.spearmanr(tables["comparisons"][["index", other]]).statistic
        assert agreement["index", other] == pytest.approx(expected)


def test_a_grade_that_rests_on_the_weights_is_not_firm(direct):
    # The last unit's grade and rank turn on whether NDVI outweighs resilience: an even chance.
    table = position_table([[4.5] * 8, [0.5] * 8, [2] * 8, [4, 2, 2, 2, 2, 2, 2, 0]])
    firmness = tables_of(table, direct)["firmness"]
    assert firmness["grade_kept"][[0, 1, 3]].tolist() == [1, 1, pytest.approx(0.5, abs=0.1)]
    ranks = firmness[["rank", "rank_low", "rank_high"]].to_numpy().tolist()
    assert ranks == [[1, 1, 1], [4, 4, 4], [2, 2, 3], [2, 2, 3]]
    assert firmness.equals(tables_of(table, direct)["firmness"])
    assert not firmness.equals(tables_of(table, direct, seed=1)["firmness"])


def test_shares_and_moves_worked_by_hand(direct):
    table = uniform_units(
        [0.5, 0.5, 3.5, 3.5, 0.5, np.nan],
        id=list("abc") * 2,
        year=[2000] * 3 + [2010] * 3,
        area_km2=[10, 30, 60] * 2,
        cluster=["low-low", "low-low", "high-low", "high-low", "low-low", "no data"],
    )
    # Without the unit that has no grade in 2010, those of 2000 would have the same clusters.
    same = np.array(["no data", "low-low", "low-low"], object)
    tables = tables_of(table.iloc[::-1], direct, clusters_of=lambda index: same)
    assert len(tables["grade_shares"]) == 10
    assert tables["grade_shares"].query("count > 0").to_numpy(float)[:, :6] == pytest.approx(
        np.array(
            [
                [2000, 1, 2, 40, 2 / 3, 0.4],
                [2000, 4, 1, 60, 1 / 3, 0.6],
                [2010, 1, 1, 30, 0.5, 0.75],
                [2010, 4, 1, 10, 0.5, 0.25],
            ]
        )
    )
    assert tables["changes"].set_index("id")["index_change"].to_dict() == pytest.approx(
        {"a": 3, "b": 0}
    )
    assert tables["grade_changes"].to_numpy().tolist() == [
        [2000, 2010, 1, 1, 1],
        [2000, 2010, 1, 4, 1],
    ]
    assert tables["cluster_changes"].to_numpy()[:, 2:].tolist() == [
        ["low-low", "low-low", 1],
        ["low-low", "high-low", 1],
    ]


def test_the_parts_of_a_change_sum_to_it_despite_gaps_and_any_order(jenks):
    table = indicator_table(years=(2000, 2005, 2020))
    table.loc[::7, "ndvi"], table.loc[3, "coverage"] = np.nan, 0.1
    table = table.drop(45).sample(frac=1, random_state=0)
    tables = tables_of(table, jenks)
    positions = table[["id", "year"]].join(grade_units(table, jenks).positions)
    expected = {}
    for unit, rows in positions.groupby("id"):
        moves = rows.set_index("year")[jenks.names].reindex([2000, 2005, 2020]).diff()
        for year, move in moves.dropna(how="all").iterrows():
            known = move.notna().to_numpy()
            expected[unit, year] = np.average(move[known], weights=THIRDS[known])
    keys = ["id", "year_to"]
    assert len(expected) == 77
    assert tables["change_parts"].groupby(keys)["part"].sum().to_dict() == pytest.approx(expected)
    assert tables["changes"].set_index(keys)["index_change"].to_dict() == pytest.approx(expected)


def test_a_change_is_laid_to_the_indicator_that_moved(direct):
    table = position_table([[2] * 8, [2] * 7 + [3.5]], id="a", year=[2000, 2010])
    parts = tables_of(table, direct)["change_parts"].set_index("indicator")["part"]
    assert parts[parts != 0].to_dict() == pytest.approx({"u_er": 0.5})


@pytest.mark.parametrize("decimals", [0, 9], ids=["tied", "distinct"])
def test_trends_equal_scipys_theil_sen(decimals):
    rng = np.random.default_rng(0)
    years = [1990, 1995, 2000, 2001, 2008, 2010, 2015, 2020, 2021]
    units = pd.DataFrame({"id": np.repeat(range(60), 9), "year": years * 60})
    units["index"] = rng.uniform(1, 5, 540).round(decimals)
    units = units.sample(frac=0.6, random_state=0)
    trends = trends_table(units.pivot(index="year", columns="id", values="index")).set_index("id")
    series = {unit: rows for unit, rows in units.groupby("id") if len(rows) >= 4}
    assert set(trends.index) == set(series) != set(range(60))
    for unit, rows in series.items():
        slope, _, low, high = stats.theilslopes(rows["index"], rows["year"])
        expected = [len(rows), slope, *([low, high] if len(rows) > 4 else [np.nan] * 2)]
        assert trends.loc[unit].tolist() == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("years", range(4, 13))
def test_noise_has_a_clear_trend_at_most_one_time_in_twenty(years):
    trends = trends_table(pd.DataFrame(np.random.default_rng(0).normal(size=(years, 20_000))))
    assert ((trends["slope_low"] > 0) | (trends["slope_high"] < 0)).mean() <= 0.05


def test_a_trend_uses_only_what_all_its_years_have(direct):
    positions = np.full((5, 8), 2.0)
    positions[:, 0], positions[:, 7] = [5, 4, np.nan, 2, 1], [1, 1.5, 2, 2.5, 3]
    table = position_table(positions, id="a", year=range(2001, 2006))
    # Without NDVI, resilience weighs a half.
    assert tables_of(table, direct)["trends"]["slope_per_year"].item() == pytest.approx(0.25)


def test_a_gap_has_no_obstacle_and_no_stand_in_under_other_weights(direct):
    tables = tables_of(position_table([np.nan, 1, 1, 1, 1, 1, 1, 4]), direct)
    assert tables["positions"]["obstacle"].tolist() == pytest.approx(
        [np.nan, *[4 / 30] * 6, 6 / 30], nan_ok=True
    )
    assert tables["comparisons"]["index_equal"].item() == pytest.approx(10 / 7 + 0.5)


def test_tables_appear_as_the_years_allow_with_declared_columns(jenks):
    always = {"standard", "positions", "comparisons", "agreement", "firmness", "grade_shares"}
    change = {"changes", "change_parts", "grade_changes"}
    table = indicator_table(years=(1, 2, 3, 4))
    assert set(tables_of(table[:40].drop(columns=["year", "area_km2"]), jenks)) == always
    assert set(tables_of(table[:120], jenks)) == always | change
    tables = tables_of(table, jenks)
    assert set(tables) == always | change | {"trends"}
    described = Description(kind=HEALTH)
    for declared, rows in declared_tables_of(table, jenks).items():
        assert all(described.column(name, declared).meaning.en for name in rows), declared.name


def test_units_that_all_lack_a_grade_give_empty_shares(jenks):
    tables = tables_of(indicator_table(years=(1, 2, 3, 4)).assign(coverage=0.0), jenks)
    assert tables["grade_shares"]["count"].tolist() == [0] * 20
    assert not {"changes", "firmness", "trends"} & set(tables)
