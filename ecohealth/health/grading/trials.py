"""Trains the paper's network on its Table 3 with many random seeds, beside plain BP and ours."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats
from ecohealth.errors import InputError
from ecohealth.health.grading.procedures import (
    Trained,
    monotone_scores,
    published_knots,
    published_scores,
    rounded,
    train_monotone,
    train_published,
)
from ecohealth.health.grading.standard import YUNNAN, IndicatorScale, declared_weights
from ecohealth.limits import Limit
from ecohealth.model.systems import EIGHT
from ecohealth.progress import track

# With fewer pairs, Wilcoxon's test cannot reach p ≤ 0.05.
LEAST_SEEDS = 6
SEEDS = Limit(1000, "seeds", "The figures settle by about 100.")
COMPARED = ("rmse", "mae", "mape", "epochs")
MIXED_UNITS = 2000

SCALES = [IndicatorScale(knots=YUNNAN[name], source="yunnan") for name in EIGHT.names]
WEIGHTS = declared_weights(EIGHT.indicators())


@dataclass(frozen=True, kw_only=True)
class Trials:
    """The networks are `ga_bpann` (the published procedure), `bp` and `monotone`."""

    trainings: pd.DataFrame
    """Test errors and epochs, for each seed and network."""
    comparison: pd.DataFrame
    """GA-BPANN against plain BP, paired by seed."""
    mixed: pd.DataFrame
    """How the networks behave on units whose indicators lie in different grades."""
    fit: pd.DataFrame
    """Each sample's grade and predictions, for the seed with the median RMSE of GA-BPANN."""
    fitness: pd.DataFrame
    """The course of the genetic search for that seed."""


def run_trials(*, seeds: int) -> Trials:
    """Train with the seeds 0, 1, 2 and so on. GA-BPANN and BP get the same samples."""
    if seeds < LEAST_SEEDS:
        raise InputError(f"seeds is {seeds}. Give {LEAST_SEEDS} or more, for the paired test.")
    SEEDS.enforce(seeds, "The reproduction")
    knots = published_knots(SCALES)
    runs = [
        {
            "ga_bpann": train_published(knots, seed=seed),
            "bp": train_published(knots, seed=seed, genetic=False),
            "monotone": train_monotone(WEIGHTS, seed=seed),
        }
        for seed in track(range(seeds), "Training networks", seeds)
    ]
    trainings = pd.DataFrame(
        {"seed": seed, "network": name, **asdict(trained.errors("test")), "epochs": trained.epochs}
        for seed, run in enumerate(runs)
        for name, trained in run.items()
    ).drop(columns="nsce")
    typical = int(np.argsort([run["ga_bpann"].errors("test").rmse for run in runs])[seeds // 2])
    return Trials(
        trainings=trainings,
        comparison=compare_with_bp(trainings),
        mixed=pd.DataFrame(_on_mixed_units(name, [run[name] for run in runs]) for name in runs[0]),
        fit=_fit_table(runs[typical], typical),
        fitness=_fitness_table(runs[typical]["ga_bpann"], typical),
    )


def compare_with_bp(trainings: pd.DataFrame) -> pd.DataFrame:
    """Return the medians, the count of seeds where the GA did better, and Wilcoxon's p."""
    from scipy.stats import wilcoxon

    paired = trainings.pivot(index="seed", columns="network")
    rows = []
    for measure in COMPARED:
        ga, bp = paired[measure, "ga_bpann"], paired[measure, "bp"]
        p = float(wilcoxon(bp - ga).pvalue) if (bp - ga).any() else 1.0
        rows.append((measure, ga.median(), bp.median(), len(ga), int((bp > ga).sum()), p))
    return pd.DataFrame(rows, columns=["measure", "ga_bpann", "bp", "seeds", "ga_better", "p"])


def _on_mixed_units(name: str, networks: Sequence[Trained]) -> dict[str, object]:
    """Score simulated units with random positions, and again with one position raised a little."""
    rng = np.random.default_rng(0)
    before = rng.uniform(0, 4.75, (MIXED_UNITS, len(SCALES)))
    after = before + 0.25 * np.eye(len(SCALES))[rng.integers(len(SCALES), size=MIXED_UNITS)]

    def scores(trained: Trained, positions: Floats) -> Floats:
        if name == "monotone":
            return monotone_scores(trained.network, positions, WEIGHTS)
        return published_scores(trained.network, positions, SCALES)

    earlier = np.array([scores(trained, before) for trained in networks])
    later = np.array([scores(trained, after) for trained in networks])
    agreement = [np.mean(one == other) for one, other in combinations(rounded(earlier), 2)]
    return {
        "network": name,
        "seeds_agree": np.mean(agreement),
        "improvement_lowers": np.mean(later < earlier),
    }


def _fit_table(run: dict[str, Trained], seed: int) -> pd.DataFrame:
    parts = []
    for part, samples in run["ga_bpann"].samples.items():
        grades = samples.targets.astype(int)
        keys = {"seed": seed, "part": part, "sample": np.arange(len(grades)) + 1, "grade": grades}
        outputs = {name: run[name].network.predict(samples.inputs) for name in ("ga_bpann", "bp")}
        parts.append(pd.DataFrame(keys | outputs))
    return pd.concat(parts, ignore_index=True)


def _fitness_table(trained: Trained, seed: int) -> pd.DataFrame:
    assert trained.evolution is not None
    best, mean = trained.evolution.best_fitness, trained.evolution.mean_fitness
    return pd.DataFrame({"seed": seed, "generation": range(len(best)), "best": best, "mean": mean})
