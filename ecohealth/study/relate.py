"""How a column relates across space and to its drivers, year by year."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from geopandas import GeoSeries

from ecohealth.arrays import Floats
from ecohealth.model.column import Column, Table, Tables
from ecohealth.model.period import Period, Rows, keys_of
from ecohealth.progress import stage
from ecohealth.spatial.geodetector import detect
from ecohealth.spatial.moran import Autocorrelation, autocorrelation
from ecohealth.spatial.neighbours import find_neighbours
from ecohealth.study.site import Spatial
from ecohealth.vocabulary.terms import Rule
from ecohealth.vocabulary.text import Text
from ecohealth.workers import Workers

IN_YEAR = Text("{year}: {notice}", "{year} 年：{notice}")

# Crossed strata never explain less than either factor alone, so no interaction weakens.
EFFECTS = {
    "no gain": Text("No gain over the stronger factor", "不高于较强的单因子"),
    "bivariate enhancement": Text("More than either factor", "双因子增强"),
    "independent": Text("The sum of both factors", "相互独立"),
    "nonlinear enhancement": Text("More than the sum of both factors", "非线性增强"),
}
Q = Column(
    "q",
    Text("q statistic", "q 值"),
    Text(
        "The share of the index's variance that the strata explain",
        "分层对健康指数方差的解释比例",
    ),
)
MORAN = Table(
    "moran",
    Text("Spatial autocorrelation", "空间自相关"),
    Text("Global Moran's I and its permutation test", "全局莫兰指数及其置换检验"),
    (
        Column(
            "moran_i",
            Text("Moran's I", "莫兰指数"),
            Text("Above 0 where neighbours are alike", "大于 0 表示相邻单元彼此相似"),
        ),
        Column(
            "z",
            Text("z score", "z 值"),
            Text("Standard deviations from chance", "偏离随机期望的标准差倍数"),
            decimals=2,
        ),
    ),
)
MORAN_SCATTER = Table(
    "moran_scatter",
    Text("Moran scatter", "莫兰散点"),
    Text("Each value against the mean of its neighbours", "各单元的数值与其邻居的平均值"),
)
DRIVERS = Table(
    "drivers",
    Text("Drivers", "因子探测"),
    Text("GeoDetector's test of each factor", "地理探测器对各因子的检验"),
    (
        Column(
            "factor",
            Text("Factor", "因子"),
            Text("The possible driver that was tested", "所检验的可能驱动因子"),
        ),
        Column(
            "strata",
            Text("Strata", "分层数"),
            Text("The number of classes of the factor", "因子划分的层数"),
            decimals=0,
        ),
        Q,
    ),
)
INTERACTIONS = Table(
    "interactions",
    Text("Interactions", "交互探测"),
    Text("GeoDetector's test of each pair of factors", "地理探测器对因子两两交互的检验"),
    (
        Column(
            "factor_a",
            Text("First factor", "因子甲"),
            Text("One of the two factors crossed", "参与交互的一个因子"),
        ),
        Column(
            "factor_b",
            Text("Second factor", "因子乙"),
            Text("The other factor crossed", "参与交互的另一个因子"),
        ),
        Q,
        Column(
            "effect",
            Text("Interaction", "交互作用"),
            Text("The joint q against the two single ones", "交互 q 值与两个单因子 q 值的关系"),
            words=EFFECTS,
        ),
    ),
)


@dataclass(frozen=True)
class Related:
    local: pd.DataFrame
    """lisa_i, lisa_p, lisa_q, quadrant and cluster, row for row."""
    tables: Tables
    notices: tuple[Text, ...]
    rule: Rule | None
    """The neighbour rule that was used. None if there are no shapes."""
    clusters_of: Callable[[Floats], np.ndarray] | None = None
    """Finds the clusters of other values, one for each shape, with the same settings."""


def relate(
    units: pd.DataFrame,
    periods: Rows,
    column: str,
    shapes: GeoSeries | None,
    settings: Spatial,
    seed: int,
    workers: Workers,
) -> Related:
    """Find Moran's I and LISA. Each period has a row for each shape, in the shapes' order."""
    if shapes is None:
        return Related(units[[]], {}, (), None)
    values = units[column].to_numpy(float, na_value=np.nan)
    rule, k, distance_m = settings.rule, settings.k, settings.distance_m
    with stage("Finding neighbours"):
        neighbours = find_neighbours(shapes, rule=rule, k=k, distance_m=distance_m)
    options = {"seed": seed, "draws": settings.draws, "tails": settings.tails}

    def test(of_year: Floats) -> Autocorrelation:
        return autocorrelation(of_year, neighbours, workers=workers, **options)

    found = {period: test(values[rows]) for period, rows in periods.items()}
    order = np.concatenate(list(periods.values()))
    local = pd.concat(one.local for one in found.values()).set_axis(order).sort_index()
    scatter = pd.concat(one.scatter for one in found.values()).set_axis(order).sort_index()
    moran = pd.DataFrame(
        [(period.year, one.n, one.moran_i, one.z, one.p) for period, one in found.items()],
        columns=["year", "n", "moran_i", "z", "p"],
    )
    tables = {MORAN: moran.astype({"year": "Int64"}), MORAN_SCATTER: keys_of(units).join(scatter)}
    notices = tuple(_by_year({period: one.notices for period, one in found.items()}))

    def clusters_of(others: Floats) -> np.ndarray:
        return test(others).local["cluster"].to_numpy(object)

    return Related(local, tables, notices, neighbours.rule, clusters_of)


def drivers_of(
    values: pd.Series, periods: Rows, factors: pd.DataFrame, seed: int, workers: Workers
) -> tuple[Tables, tuple[Text, ...]]:
    """Return GeoDetector's tables and notices."""
    if factors.empty:
        return {}, ()
    found = {
        period: detect(values.to_numpy()[rows], factors.iloc[rows], seed=seed, workers=workers)
        for period, rows in periods.items()
    }
    tables, years = {}, pd.array([period.year for period in found], dtype="Int64")
    for table in DRIVERS, INTERACTIONS:
        parts = [getattr(one, table.name) for one in found.values()]
        if len(parts[0]):
            tables[table] = pd.concat(parts, ignore_index=True)
            tables[table].insert(0, "year", years.repeat(len(parts[0])))
    return tables, tuple(_by_year({period: one.notices for period, one in found.items()}))


def _by_year(notices: Mapping[Period, Sequence[Text]]) -> Iterator[Text]:
    """A notice names its year, unless it holds for all."""
    first = next(iter(notices.values()))
    shared = [notice for notice in first if all(notice in own for own in notices.values())]
    yield from shared
    for period, own in notices.items():
        yield from (IN_YEAR.format(year=period.label, notice=n) for n in own if n not in shared)
