import numpy as np
import pandas as pd
import pytest
from PIL import Image

from ecohealth.errors import InputError
from ecohealth.health.grading.trials import compare_with_bp
from ecohealth.health.reproduction import reproduce

FIGURES = {
    "figure4_fit",
    "figure5_ga_against_bp",
    "ga_fitness",
    "figure6_grades",
    "figure6_shares",
    "figure7_quadrants",
    "figure7_clusters",
    "figure7_moran",
}


@pytest.fixture(scope="module")
def reproduction():
    return reproduce(seeds=6)


def test_table_4_gives_the_papers_shares_and_the_reference_morans_i(reproduction):
    summary = reproduction.tables["summary"].set_index("quantity")
    shares = summary.filter(like="grade 4", axis=0)
    assert (
        shares["ours"].tolist()
        == shares["paper"].astype(float).tolist()
        == [7 / 16, 10 / 16, 11 / 16]
    )
    moran = summary.filter(regex="^Moran", axis=0)["ours"]
    assert moran.tolist() == pytest.approx([0.303564, 0.355128, 0.258333], abs=5e-7)
    areas = reproduction.tables["grade_shares"].groupby("year")["area_km2"].sum()
    assert areas.tolist() == pytest.approx([394_000] * 3, rel=0.03)


def test_the_summary_and_the_drawn_seed_follow_from_the_trainings(reproduction):
    tables = reproduction.tables
    rmse = tables["trainings"].pivot(index="seed", columns="network", values="rmse")
    ordered = sorted(rmse["ga_bpann"])
    assert tables["summary"].iloc[0].tolist() == pytest.approx(
        ["GA-BPANN: test RMSE", "0.00093", (ordered[2] + ordered[3]) / 2, ordered[0], ordered[5]]
    )
    test = tables["fit"].query("part == 'test'")
    drawn = rmse.loc[test["seed"].iloc[0]]
    assert drawn["ga_bpann"] == ordered[3]
    for network in ("ga_bpann", "bp"):
        assert np.sqrt(np.mean((test[network] - test["grade"]) ** 2)) == pytest.approx(
            drawn[network]
        )
    assert (rmse["ga_bpann"] != rmse["bp"]).all()
    assert rmse.max(axis=None) < 0.2


def test_only_the_monotone_network_is_sound_on_mixed_units(reproduction):
    mixed = reproduction.tables["mixed"].set_index("network")
    assert mixed.loc["monotone", "improvement_lowers"] == 0
    assert mixed.loc["ga_bpann", "improvement_lowers"] > 0.05
    assert mixed.loc["ga_bpann", "seeds_agree"] < 0.9 < mixed.loc["monotone", "seeds_agree"]


def test_the_paired_test_worked_by_hand():
    # Six gains of one sign are the two most extreme of 2⁶ equally likely patterns.
    ga = pd.DataFrame({"seed": range(6), "network": "ga_bpann", "rmse": [1, 9, 3, 7, 5, 11]})
    bp = ga.assign(network="bp", rmse=ga["rmse"] + np.arange(1, 7) / 10)
    trainings = pd.concat([ga, bp[::-1]]).assign(mae=lambda t: -t["rmse"], mape=1, epochs=1)
    comparison = compare_with_bp(trainings).set_index("measure")
    assert comparison["ga_better"].tolist() == [6, 0, 0, 0]
    assert comparison["p"].tolist() == pytest.approx([2 / 64, 2 / 64, 1, 1])
    assert comparison.loc["rmse", ["ga_bpann", "bp"]].tolist() == pytest.approx([6, 6.45])


def test_every_table_and_figure_is_written(reproduction, tmp_path):
    folder = tmp_path / "复现"
    assert reproduction.write(folder) == []
    assert {path.stem for path in folder.glob("*.csv")} == set(reproduction.tables)
    assert {path.stem for path in folder.glob("*.png")} == FIGURES
    written = pd.read_csv(folder / "trainings.csv")
    pd.testing.assert_frame_equal(written, reproduction.tables["trainings"], rtol=1e-10)
    for path in folder.glob("*.png"):
        with Image.open(path) as image:
            assert np.mean(np.asarray(image.convert("L")) < 200) > 0.01


@pytest.mark.parametrize(
    ("options", "message"),
    [({"seeds": 5}, "6 or more"), ({"seeds": 10**6}, "limit"), ({"language": "fr"}, "en, zh")],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        reproduce(**options)
