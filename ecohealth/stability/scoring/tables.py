"""The tables of a stability assessment that only lay out numbers found elsewhere."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats, Ints
from ecohealth.stability.scoring.indicators import ShortfallScale
from ecohealth.stability.scoring.model import StabilityModel
from ecohealth.stability.scoring.sampling import DISTRIBUTIONS, observed_moments
from ecohealth.stability.scoring.training import Candidate, describe_candidates


def draws_table(
    draws: Mapping[str, tuple[np.ndarray, Floats]], shortfall_scale: ShortfallScale
) -> pd.DataFrame:
    """From each distribution's groups and samples."""
    names = [indicator.name for indicator in shortfall_scale.indicators]
    parts = [
        pd.DataFrame(
            {"distribution": distribution, "sample": np.arange(len(groups)) + 1, "group": groups}
            | dict(zip(names, samples.T, strict=True))
            | {"label": shortfall_scale.labels(samples)}
        )
        for distribution, (groups, samples) in draws.items()
    ]
    return pd.concat(parts, ignore_index=True)


def scores_table(
    ids: pd.Series, groups: np.ndarray, candidates: list[Candidate], scores: Sequence[Floats]
) -> pd.DataFrame:
    """Every quadrat's score by every network."""
    table = _quadrats(ids, groups).merge(describe_candidates(candidates), how="cross")
    return table.assign(score=np.column_stack(scores).ravel())


def trainings_table(
    members: Mapping[str, Ints], candidates: list[Candidate], scores: Sequence[Floats]
) -> pd.DataFrame:
    """Each group's mean score by the network that each training would keep."""
    means = {
        candidate.training: [observed_moments(scored[rows])[0] for rows in members.values()]
        for candidate, scored in zip(candidates, scores, strict=True)
        if candidate.chosen and candidate.distribution == DISTRIBUTIONS[0]
    }
    return pd.DataFrame(
        {"group": list(members), "hybrid": means["hybrid"], "published": means["published"]}
    )


def shortfalls_table(
    ids: pd.Series, groups: np.ndarray, values: Floats, model: StabilityModel
) -> pd.DataFrame:
    """A missing value has no shortfall here, whatever stood in for it in the score."""
    table = _quadrats(ids, groups).merge(pd.DataFrame({"indicator": model.names}), how="cross")
    return table.assign(
        value=values.ravel(), shortfall=model.shortfall_scale.shortfalls(values).ravel()
    )


def group_shortfalls_table(members: Mapping[str, Floats], model: StabilityModel) -> pd.DataFrame:
    rows = [
        (group, name, observed_moments(column)[0])
        for group, values in members.items()
        for name, column in zip(
            model.names, model.shortfall_scale.shortfalls(values).T, strict=True
        )
    ]
    return pd.DataFrame(rows, columns=["group", "indicator", "shortfall"])


def reference_table(model: StabilityModel) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "indicator": model.names,
            "reference": model.reference_means,
            "degraded": [float(indicator.degraded) for indicator in model.indicators],
            "two_sided": [indicator.two_sided for indicator in model.indicators],
        }
    )


def _quadrats(ids: pd.Series, groups: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"id": ids.to_numpy(), "group": groups})
