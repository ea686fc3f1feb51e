"""Why a unit has its grade: the standard, its positions, and the index under other weights."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from ecohealth.ann.network import weighted_sum
from ecohealth.arrays import Floats, Ints
from ecohealth.health.columns import GRADES, HEALTH
from ecohealth.health.grading.grades import Grades, group_scores
from ecohealth.health.grading.indicator_values import checked_numbers
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.grading.standard import grade_at, index_of, positions_of
from ecohealth.model.column import SHARE, Column, Table
from ecohealth.model.indicators import built_in
from ecohealth.model.palette import HARMFUL
from ecohealth.model.period import keys_of
from ecohealth.model.systems import EIGHT
from ecohealth.vocabulary.terms import GROUP_LABELS, GROUPS
from ecohealth.vocabulary.text import Text

_KNOTS = [
    Column(
        f"knot_{n}",
        Text("Knot {n}", "节点 {n}").format(n=n),
        Text("Raw values, from worst (0) to best (5)", "原始数值，节点 0 最差，节点 5 最好"),
        decimals=4,
        holds_indicators=True,
    )
    for n in range(6)
]
_BETTER = {"high": Text("High", "越高越好"), "low": Text("Low", "越低越好")}
_OTHER_INDICES = (
    Column(
        "index_equal",
        Text("Index, equal weights", "等权指数"),
        Text("The index with all indicators weighted alike", "各指标权重相等时的健康指数"),
        on_standard=True,
    ),
    Column(
        "index_entropy",
        Text("Index, entropy weights", "熵权指数"),
        Text("The index with entropy weights", "采用熵权法时的健康指数"),
        on_standard=True,
    ),
    Column(
        "index_eight",
        Text("Index, the paper's organisation", "原论文组织力指数"),
        Text(
            "The index with the paper's six pattern indicators as the organisation",
            "以原论文的六项景观格局指标作为组织力时的健康指数",
        ),
        on_standard=True,
    ),
)
_INDICES = {column.name: column.label for column in (*HEALTH.columns, *_OTHER_INDICES)}

POSITION = Column(
    "position",
    Text("Position", "位置"),
    Text(
        "The value on the standard, from 0 (worst) to 5 (best)",
        "指标值在评价标准中的位置，0 最差，5 最好",
    ),
    decimals=2,
)
OBSTACLE = Column(
    "obstacle",
    Text("Obstacle degree", "障碍度"),
    Text(
        "The indicator's share of the distance to the best index",
        "该指标在与理想状态的差距中所占的比例",
    ),
    unit=SHARE,
)
GRADE_SHARES = Table(
    "grade_shares",
    Text("Grade shares", "等级构成"),
    Text("The count, area and share of each grade", "各等级的单元数、面积及占比"),
    (
        Column(
            "share_of_units",
            Text("Share of units", "单元数占比"),
            Text("Among the graded units of the year", "占当年已评级单元数的比例"),
            unit=SHARE,
        ),
        Column(
            "share_of_area",
            Text("Share of area", "面积占比"),
            Text("Among the graded units of the year", "占当年已评级单元面积的比例"),
            unit=SHARE,
        ),
        Column(
            "partial_count",
            Text("Partial grades", "不完整评价数"),
            Text("How many of these units lack an indicator", "其中有指标缺失的单元数"),
            decimals=0,
        ),
    ),
)
STANDARD = Table(
    "standard",
    Text("Standard", "评价标准"),
    Text("Each indicator's weight and six knots (class breaks)", "各指标的权重与六个节点"),
    (
        Column(
            "group",
            Text("Group", "准则层"),
            Text("The group that it belongs to", "该指标所属的准则层"),
            words=GROUP_LABELS,
        ),
        Column(
            "better",
            Text("Better when", "方向"),
            Text("Whether high or low values are healthier", "数值越高还是越低越健康"),
            words=_BETTER,
        ),
        Column(
            "weight",
            Text("Weight", "权重"),
            Text("The indicator's share of the index", "该指标在健康指数中所占的权重"),
        ),
        *_KNOTS,
    ),
)
POSITIONS = Table(
    "positions",
    Text("Positions", "指标位置与障碍度"),
    Text(
        "Each indicator's position on the standard, and its obstacle degree",
        "各指标所处的位置及其对单元的制约程度",
    ),
    (POSITION, OBSTACLE),
)
COMPARISONS = Table(
    "comparisons",
    Text("Other indices", "其他指数"),
    Text("The index, VOR and other weightings", "健康指数与 VOR 指数及其他赋权结果的对照"),
    _OTHER_INDICES,
)
AGREEMENT = Table(
    "agreement",
    Text("Agreement", "指数一致性"),
    Text("How closely the indices agree on the order of the units", "各指数对单元排序的一致程度"),
    (
        Column(
            "index_a",
            Text("First index", "指数甲"),
            Text("One of the two indices compared", "参与比较的一个指数"),
            words=_INDICES,
        ),
        Column(
            "index_b",
            Text("Second index", "指数乙"),
            Text("The other index compared", "参与比较的另一个指数"),
            words=_INDICES,
        ),
        Column(
            "spearman",
            Text("Rank correlation", "秩相关系数"),
            Text(
                "Spearman's coefficient: 1 for the same order", "斯皮尔曼系数，排序完全一致时为 1"
            ),
        ),
    ),
)
FIRMNESS = Table(
    "firmness",
    Text("Firmness", "稳健性"),
    Text("Grades and ranks under random changes of the weights", "随机改变权重后的等级与排名"),
    (
        Column(
            "grade_kept",
            Text("Grade kept", "等级保持率"),
            Text(
                "The share of random weightings that keep the grade", "随机改变权重后等级不变的比例"
            ),
            unit=SHARE,
            percent_steps=(0, 50, 75, 90, 100),
        ),
        Column(
            "rank",
            Text("Rank", "排名"),
            Text("1 is the highest index of its year", "1 为当年健康指数最高者"),
            decimals=0,
            ramp=HARMFUL,
        ),
        Column(
            "rank_low",
            Text("Rank from", "排名范围起"),
            Text(
                "Its best rank under random weights",
                "随机改变权重后排名范围的较好一端",
            ),
            decimals=0,
            ramp=HARMFUL,
        ),
        Column(
            "rank_high",
            Text("Rank to", "排名范围止"),
            Text(
                "Its worst rank under random weights",
                "随机改变权重后排名范围的较差一端",
            ),
            decimals=0,
            ramp=HARMFUL,
        ),
    ),
)

COMPARED = ("index", "score", "vor", "index_equal", "index_entropy")
WEIGHT_DRAWS = 200
WEIGHT_FACTORS = (0.5, 1.5)


def explanation_tables(
    table: pd.DataFrame, grades: Grades, model: HealthModel, *, scaled: bool = False, seed: int = 0
) -> Iterator[tuple[Table, pd.DataFrame]]:
    """`table` has the rows that were graded, in their order."""
    comparisons = comparisons_table(table, grades, model, scaled=scaled)
    yield GRADE_SHARES, grade_shares_table(table.assign(**grades.frame))
    yield STANDARD, standard_table(model)
    yield POSITIONS, positions_table(table, grades, model)
    yield COMPARISONS, comparisons
    yield AGREEMENT, agreement_table(comparisons, grades, model)
    yield FIRMNESS, firmness_table(table, grades, model, seed=seed)


def grade_shares_table(units: pd.DataFrame) -> pd.DataFrame:
    """The count, area and shares of all five grades in each year, among its graded units."""
    codes, years = keys_of(units)["year"].factorize(sort=True, use_na_sentinel=False)
    graded = units["grade"].notna().to_numpy()
    cells = codes[graded], units["grade"].dropna().to_numpy(dtype=int) - 1
    counts, partial, areas = np.zeros((3, len(years), len(GRADES)))
    np.add.at(counts, cells, 1)
    np.add.at(partial, cells, np.nan_to_num(checked_numbers(units, "partial")[graded]))
    np.add.at(areas, cells, checked_numbers(units, "area_km2")[graded])
    if "area_km2" not in units:
        areas[:] = np.nan
    with np.errstate(invalid="ignore"):
        return pd.DataFrame(
            {
                "year": years.repeat(len(GRADES)),
                "grade": pd.array(GRADES * len(years), dtype="Int64"),
                "count": counts.astype(np.int64).ravel(),
                "area_km2": areas.ravel(),
                "share_of_units": (counts / counts.sum(axis=1, keepdims=True)).ravel(),
                "share_of_area": (areas / areas.sum(axis=1, keepdims=True)).ravel(),
                "partial_count": partial.astype(np.int64).ravel(),
            }
        )


def standard_table(model: HealthModel) -> pd.DataFrame:
    """Each indicator's weight and knots. They are in raw units, unless the input was scaled."""
    declared = {
        "indicator": model.names,
        "group": [indicator.group for indicator in model.indicators],
        "better": [indicator.better for indicator in model.indicators],
        "weight": model.weights,
    }
    knots = np.array([scale.raw_knots if scale else [np.nan] * 6 for scale in model.scales])
    return pd.DataFrame(declared | {f"knot_{knot}": knots[:, knot] for knot in range(6)})


def positions_table(table: pd.DataFrame, grades: Grades, model: HealthModel) -> pd.DataFrame:
    """Each indicator's value, position and obstacle degree."""
    positions = grades.positions.to_numpy()
    keys = keys_of(table)
    rows, columns = np.indices(positions.shape).reshape(2, -1)
    return (
        keys.take(rows)
        .reset_index(drop=True)
        .assign(
            indicator=pd.Index(model.names).take(columns),
            value=np.column_stack([checked_numbers(table, name) for name in model.names]).ravel(),
            position=positions.ravel(),
            obstacle=obstacle_degrees(positions, model).ravel(),
        )
    )


def obstacle_degrees(positions: Floats, model: HealthModel) -> Floats:
    """Each indicator's share of the unit's distance from the best index."""
    lacking = weighted_sum(np.nan_to_num(5 - positions), model.weights)
    return (5 - positions) * model.weights / np.where(lacking > 0, lacking, 1)[:, None]


def comparisons_table(
    table: pd.DataFrame, grades: Grades, model: HealthModel, *, scaled: bool
) -> pd.DataFrame:
    """The index, the group scores, VOR, and the index under other weights and indicators."""
    positions, count = grades.positions.to_numpy(), len(model.indicators)
    groups = group_scores(positions, model.indicators, np.array(model.weights))
    return keys_of(table).assign(
        grade=grades.frame["grade"].array,
        index=grades.frame["index"].to_numpy(),
        **dict.fromkeys([*GROUPS, "vor"], np.nan) | groups,
        index_equal=index_of(positions, np.full(count, 1 / count)),
        index_entropy=index_of(positions, np.array(model.entropy_weights)),
        index_eight=_index_with_six(table, grades, model, scaled),
        partial=grades.frame["partial"].array,
    )


def _index_with_six(
    table: pd.DataFrame, grades: Grades, model: HealthModel, scaled: bool
) -> Floats:
    """Give the weight of organisation to the paper's six indicators. Other groups do not change."""
    scales = {**model.paper_scales, **dict(zip(model.names, model.scales, strict=True))}
    own = {one.name: one for one in model.indicators}
    six = [own.get(one.name, one) for one in built_in(EIGHT.own_names) if one.name in scales]
    if not (six := [one for one in six if one.name in table]):
        return np.full(len(table), np.nan)
    of_six = positions_of(model.read(table, six), [scales[one.name] for one in six], scaled=scaled)
    weights, kept = np.array(model.weights), [one.group != "organisation" for one in own.values()]
    shares = np.full(len(six), max(1 - weights[kept].sum(), 0) / len(six))
    positions = np.hstack([grades.positions.to_numpy()[:, kept], of_six])
    index = index_of(positions, np.concatenate([weights[kept], shares]))
    return np.where(grades.frame["grade"].notna(), index, np.nan)


def agreement_table(comparisons: pd.DataFrame, grades: Grades, model: HealthModel) -> pd.DataFrame:
    """Spearman's correlation of each pair of indices, over the unit-years that have both."""
    names = [*COMPARED, "index_eight"] if model.paper_scales else list(COMPARED)
    indices = comparisons.assign(score=grades.frame["score"].to_numpy())[names]
    spearman = indices.round(9).corr(method="spearman")
    return pd.DataFrame(
        [(one, other, spearman.loc[one, other]) for one, other in combinations(names, 2)],
        columns=["index_a", "index_b", "spearman"],
    )


def firmness_table(
    table: pd.DataFrame, grades: Grades, model: HealthModel, *, seed: int
) -> pd.DataFrame:
    """Test each graded unit by changing every weight at random by up to 50%.

    `grade_kept` is the share of draws whose index falls in the unit's grade. `rank_low` and
    `rank_high` are its smallest and largest rank within its year; 1 is the best.
    """
    graded = grades.frame["grade"].notna().to_numpy()
    keys = keys_of(table[graded])
    positions = grades.positions.to_numpy()[graded]
    grade = grades.frame["grade"].dropna().to_numpy(dtype=float)
    weights = np.array(model.weights)
    draws = weights * np.random.default_rng(seed).uniform(
        *WEIGHT_FACTORS, (WEIGHT_DRAWS, len(weights))
    )
    draws /= draws.sum(axis=1, keepdims=True)
    kept = np.zeros(len(keys))
    ranks = np.zeros((3, len(keys)), dtype=np.int64)
    for rows in keys.groupby(keys["year"].factorize()[0]).indices.values():
        kept[rows], ranks[:, rows] = _under_draws(positions[rows], grade[rows], weights, draws)
    return keys.assign(grade_kept=kept, rank=ranks[0], rank_low=ranks[1], rank_high=ranks[2])


def _under_draws(
    positions: Floats, grade: Floats, weights: Floats, draws: Floats
) -> tuple[Floats, Ints]:
    whole = not np.isnan(positions).any()
    known = np.asfortranarray(~np.isnan(positions) * 1.0)
    positions = np.asfortranarray(np.nan_to_num(positions))

    def mean_under(weights: Floats) -> Floats:
        return weighted_sum(positions, weights) / (1 if whole else weighted_sum(known, weights))

    kept = np.zeros(len(grade))
    rank = low = high = _ranks(mean_under(weights))
    for drawn in draws:
        mean_position = mean_under(drawn)
        kept += grade_at(mean_position) == grade
        drawn_rank = _ranks(mean_position)
        low, high = np.minimum(low, drawn_rank), np.maximum(high, drawn_rank)
    return kept / len(draws), np.array([rank, low, high])


def _ranks(values: Floats) -> Ints:
    """Rank the largest as 1. Ties share the better rank. Several times faster than pandas.

    >>> _ranks(np.array([2.0, 7.0, 7.0, 5.0])).tolist()
    [4, 1, 1, 3]
    """
    descending = -values.round(9)
    order = descending.argsort()
    new = np.diff(descending[order], prepend=-np.inf) > 0
    ranks = np.empty_like(order)
    ranks[order] = np.maximum.accumulate(new * np.arange(1, len(order) + 1))
    return ranks
