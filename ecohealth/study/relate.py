"""How a column relates across space and to its drivers, year by year."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from geopandas import GeoSeries

from ecohealth.arrays import Floats
from ecohealth.progress import stage
from ecohealth.spatial.geodetector import detect
from ecohealth.spatial.moran import Autocorrelation, autocorrelation
from ecohealth.spatial.neighbours import Rule, find_neighbours
from ecohealth.study.rows import keys_of
from ecohealth.study.site import Spatial
from ecohealth.vocabulary.text import Text
from ecohealth.workers import Workers

IN_YEAR = Text("{year}: {notice}", "{year} 年：{notice}")


@dataclass(frozen=True)
class Related:
    local: pd.DataFrame
    """lisa_i, lisa_p, lisa_q, quadrant and cluster, row for row."""
    tables: dict[str, pd.DataFrame]
    notices: tuple[Text, ...]
    rule: Rule | None
    """None where there are no shapes to relate."""
    clusters_of: Callable[[Floats], np.ndarray] | None = None
    """The clusters of other values, one for each shape, under the same settings."""


def relate(
    units: pd.DataFrame,
    column: str,
    shapes: GeoSeries | None,
    settings: Spatial,
    seed: int,
    workers: Workers,
    *,
    rule: Rule = "queen",
) -> Related:
    """Moran's I and LISA. `units` has each shape's id once for each year, the years in turn."""
    if shapes is None:
        return Related(units[[]], {}, (), None)
    keys, values = keys_of(units), units[column]
    rule, k, distance_m = settings.neighbours or rule, settings.k, settings.distance_m
    with stage("Finding neighbours"):
        neighbours = find_neighbours(shapes, rule=rule, k=k, distance_m=distance_m)
    years = keys["year"].drop_duplicates(ignore_index=True)
    options = {"seed": seed, "draws": settings.draws, "tails": settings.tails}

    def test(of_year: Floats) -> Autocorrelation:
        return autocorrelation(of_year, neighbours, workers=workers, **options)

    found = [test(one) for one in values.to_numpy(float, na_value=np.nan).reshape(len(years), -1)]
    moran = pd.DataFrame([(one.n, one.moran_i, one.z, one.p) for one in found])
    scatter = pd.concat([one.scatter for one in found], ignore_index=True)
    tables = {
        "moran": years.to_frame().join(moran.set_axis(["n", "moran_i", "z", "p"], axis=1)),
        "moran_scatter": keys.join(scatter),
    }
    local = pd.concat([one.local for one in found], ignore_index=True)
    notices = tuple(_by_year(years, [one.notices for one in found]))
    return Related(
        local,
        tables,
        notices,
        neighbours.rule,
        lambda one: test(one).local["cluster"].to_numpy(object),
    )


def drivers_of(
    units: pd.DataFrame, factors: pd.DataFrame, seed: int, workers: Workers
) -> tuple[dict[str, pd.DataFrame], tuple[Text, ...]]:
    """GeoDetector's tables for the index, and its notices."""
    if factors.empty:
        return {}, ()
    values = units["index"]
    codes, distinct = units["year"].factorize(sort=True, use_na_sentinel=False)
    found = [
        detect(values[codes == code].to_numpy(), factors[codes == code], seed=seed, workers=workers)
        for code in range(len(distinct))
    ]
    tables = {}
    for name in "drivers", "interactions":
        parts = [getattr(one, name) for one in found]
        if len(parts[0]):
            tables[name] = pd.concat(parts, ignore_index=True)
            tables[name].insert(0, "year", distinct.repeat(len(parts[0])))
    return tables, tuple(_by_year(distinct, [one.notices for one in found]))


def _by_year(years: Sequence[object], notices: Sequence[Sequence[Text]]) -> Iterator[Text]:
    """A notice names its year, unless it holds for all."""
    shared = [notice for notice in notices[0] if all(notice in others for others in notices)]
    yield from shared
    for year, own in zip(years, notices, strict=True):
        yield from (IN_YEAR.format(year=year, notice=one) for one in own if one not in shared)
