"""Fits the stability model of Fu and Li (2023): trains fuzzy networks, and keeps the best."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ecohealth.ann.fuzzy import FuzzyNetwork, adapt, train_hybrid
from ecohealth.ann.measures import Errors, measure_errors
from ecohealth.arrays import Floats, Ints
from ecohealth.stability.scoring.groups import (
    DISTRIBUTIONS,
    bootstrap,
    draw_samples,
    group_rows,
    observed_moments,
)
from ecohealth.stability.scoring.model import (
    ShortfallScale,
    StabilityModel,
    SurveyIndicator,
    Training,
    as_score,
    formula,
    groups_of,
    network_inputs,
    numbers_in,
    values_of,
)
from ecohealth.vocabulary.text import Text

TRAINING_SAMPLES = 350
EPOCHS = (500, 1000, 1500, 2000)
LEAST_NSCE = 0.99

LOOSE = Text(
    "The published training fits its labels only loosely (NSCE {nsce:.3f} on held-out samples), "
    "so its scores depend on the seed. The hybrid training has no such error.",
    "原文训练对标签的拟合较差（留出样本上的纳什效率系数为 {nsce:.3f}），其评分会随随机种子变化。"
    "混合训练没有这种误差。",
)
FOLDS = 10
LEARNT = Text(
    "The network learnt from {n:,} of your own scores. On held-out quadrats its RMSE is "
    "{network:.2f}, and that of the plain formula {formula:.2f}.",
    "网络学习了您给出的 {n:,} 个评分。在留出的样方上，其均方根误差为 {network:.2f}，"
    "差距公式的为 {formula:.2f}。",
)
NO_GAIN = Text(
    "Learning from your own scores did no better than the plain formula. "
    "Score more quadrats, or leave the scores out.",
    "学习您的评分后，效果并不优于差距公式。请为更多样方评分，或不使用这些评分。",
)
REVERSED = Text(
    "Your own scores fall as the shortfalls grow. Check that 1 means stable and 5 unstable.",
    "您的评分随差距增大而降低。请确认 1 表示稳定、5 表示不稳定。",
)


@dataclass(frozen=True, kw_only=True)
class Candidate:
    training: Training
    distribution: str
    epochs: int | None
    network: FuzzyNetwork
    errors: Errors
    """Its errors on the samples that it was not trained on, before clipping."""
    chosen: bool
    """Whether it is the best of its training and distribution."""


@dataclass(frozen=True)
class Fit:
    model: StabilityModel
    tables: Mapping[str, pd.DataFrame]
    """The tables moments, draws, errors and scores, and if asked for, trainings and learning."""
    notices: tuple[Text, ...]


def fit_model(
    survey: pd.DataFrame,
    *,
    indicators: Sequence[SurveyIndicator],
    reference: str,
    training: Training = "hybrid",
    compare_trainings: bool = False,
    seed: int = 0,
    own_scores: pd.Series | None = None,
) -> Fit:
    """Bootstrap, draw, label and train. The model keeps the best network of the uniform samples.

    `survey` has `id`, `group` and a column for each indicator. `own_scores`, on the same index,
    holds the user's judgement of some quadrats, from 1 (stable) to 5. Call `check_survey` first.
    """
    values, groups = values_of(survey, indicators), groups_of(survey)
    means, sds = zip(*map(observed_moments, values[groups == reference].T), strict=True)
    scale = ShortfallScale(indicators, means)
    members = group_rows(groups, values, scale.labels(values))

    generator = np.random.default_rng(seed)
    names = [indicator.name for indicator in indicators]
    moments = bootstrap({group: values[rows] for group, rows in members.items()}, names, generator)
    draws = {kind: draw_samples(moments, indicators, kind, generator) for kind in DISTRIBUTIONS}
    other: Training = "published" if training == "hybrid" else "hybrid"
    found = {"moments": moments, "draws": _draws_table(draws, scale)}
    notices: list[Text] = []
    learnt_from = 0
    # The matrices are small: threads would only slow them, and change the last digits.
    with threadpool_limits(1):
        candidates = [
            candidate
            for way in ([training, other] if compare_trainings else [training])
            for kind, (_, samples) in draws.items()
            for candidate in _train(samples, scale, way, kind, seed)
        ]
        if own_scores is not None:
            inputs, given = _examples(scale.filled_shortfalls(values), own_scores)
            network, learnt_from = candidates[0].network, len(given)
            found["learning"], notices = _cross_validate(network, inputs, given, seed=seed)
            for place, each in enumerate(candidates):
                if each.training == "hybrid":
                    candidates[place] = replace(each, network=adapt(each.network, inputs, given))

    kept = next(candidate for candidate in candidates if candidate.chosen)
    model = StabilityModel(
        reference=reference,
        training=training,
        seed=int(seed),
        learnt_from=learnt_from,
        indicators=tuple(indicators),
        reference_means=means,
        reference_sds=sds,
        network=kept.network,
    )
    scores = [
        replace(model, training=c.training, network=c.network).score(values) for c in candidates
    ]
    found |= _network_tables(survey, candidates, scores)
    if compare_trainings:
        found["trainings"] = _trainings_table(members, candidates, scores)
    if training == "published" and kept.errors.nsce < LEAST_NSCE:
        notices.insert(0, LOOSE.format(nsce=kept.errors.nsce))
    return Fit(model, found, tuple(notices))


def _train(
    samples: Floats, scale: ShortfallScale, training: Training, distribution: str, seed: int
) -> list[Candidate]:
    """Train one network for `hybrid`, or one for each number of epochs for `published`."""
    inputs, tested = np.split(network_inputs(samples, scale, training), [TRAINING_SAMPLES])
    labels, expected = np.split(scale.labels(samples), [TRAINING_SAMPLES])
    if training == "hybrid":
        # The anchors fix the slope of an indicator in which no sample falls short.
        size = inputs.shape[1]
        anchors = np.vstack([np.zeros(size), np.ones(size), np.eye(size)])
        inputs, labels = np.vstack([inputs, anchors]), np.concatenate([labels, formula(anchors)])
        networks = [train_hybrid(inputs, labels, seed=seed)]
    else:
        from ecohealth.ann.fuzzy_descent import train_by_descent  # Only this one needs numba.

        networks = train_by_descent(inputs, labels, epochs=EPOCHS, seed=seed)
    errors = [measure_errors(expected, network.predict(tested)) for network in networks]
    best = best_of(errors)
    return [
        Candidate(
            training=training,
            distribution=distribution,
            epochs=EPOCHS[place] if training == "published" else None,
            network=network,
            errors=errors[place],
            chosen=place == best,
        )
        for place, network in enumerate(networks)
    ]


def best_of(errors: list[Errors]) -> int:
    """Return the position of the lowest sum of ranks in NSCE, MAPE, RMSE and MAE.

    If there is a tie, the lowest RMSE wins.
    """
    table = pd.DataFrame(map(asdict, errors))
    ranks = table[["mape", "rmse", "mae"]].assign(nsce=-table["nsce"]).rank().sum(axis=1)
    return int(np.lexsort((table["rmse"], ranks))[0])


def _draws_table(
    draws: Mapping[str, tuple[np.ndarray, Floats]], scale: ShortfallScale
) -> pd.DataFrame:
    """`draws` holds each distribution's groups and samples."""
    names = [indicator.name for indicator in scale.indicators]
    parts = [
        pd.DataFrame(
            {"distribution": distribution, "sample": np.arange(len(groups)) + 1, "group": groups}
            | dict(zip(names, samples.T, strict=True))
            | {"label": scale.labels(samples)}
        )
        for distribution, (groups, samples) in draws.items()
    ]
    return pd.concat(parts, ignore_index=True)


def _network_tables(
    survey: pd.DataFrame, candidates: list[Candidate], scores: Sequence[Floats]
) -> dict[str, pd.DataFrame]:
    """Each network's errors, and its score for every quadrat."""
    networks = pd.DataFrame(
        [(each.training, each.distribution, each.epochs) for each in candidates],
        columns=["training", "distribution", "epochs"],
    ).astype({"epochs": "Int64"})
    errors = pd.DataFrame(asdict(each.errors) | {"chosen": each.chosen} for each in candidates)
    quadrats = pd.DataFrame({"id": survey["id"].to_numpy(), "group": groups_of(survey)})
    return {
        "errors": networks.join(errors[["nsce", "mape", "rmse", "mae", "chosen"]]),
        "scores": quadrats.merge(networks, how="cross").assign(score=np.transpose(scores).ravel()),
    }


def _trainings_table(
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


def _examples(shortfalls: Floats, scores: pd.Series) -> tuple[Floats, Floats]:
    """Keep the complete rows, sorted by their numbers so that the input order has no effect."""
    rows = np.column_stack([shortfalls, numbers_in(scores)])
    rows = rows[~np.isnan(rows).any(axis=1)]
    rows = rows[np.lexsort(rows.T)]
    return rows[:, :-1], rows[:, -1]


def _cross_validate(
    network: FuzzyNetwork, shortfalls: Floats, scores: Floats, *, seed: int
) -> tuple[pd.DataFrame, list[Text]]:
    """Return the table `learning` and its notices. `network` has not yet seen the scores."""
    folds = np.random.default_rng(seed).permutation(len(scores)) % FOLDS
    predicted = np.empty(len(scores))
    for fold in range(FOLDS):
        held = folds == fold
        predicted[held] = adapt(network, shortfalls[~held], scores[~held]).predict(shortfalls[held])
    learnt = measure_errors(scores, as_score(predicted))
    plain = measure_errors(scores, as_score(formula(shortfalls)))
    notices = [REVERSED] if plain.r < 0 else []
    if learnt.rmse >= plain.rmse:
        notices.append(NO_GAIN)
    notices.append(LEARNT.format(n=len(scores), network=learnt.rmse, formula=plain.rmse))
    rmses = [learnt.rmse, plain.rmse]
    table = pd.DataFrame({"method": ["network", "formula"], "n": len(scores), "rmse": rmses})
    return table, notices
