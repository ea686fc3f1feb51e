"""Our spatial statistics beside the libpysal and esda calls that they do not use.

`python -m benchmarks.spatial` prints the rows of the table as JSON.
"""

import json
from collections.abc import Callable, Iterator
from time import process_time

import esda
import numpy as np
import shapely
from geopandas import GeoSeries
from libpysal.graph import Graph

from ecohealth.spatial.moran import autocorrelation, standardised_graph
from ecohealth.spatial.neighbours import find_neighbours

Row = tuple[str, str, str]


def grid(side: int) -> GeoSeries:
    x, y = np.mgrid[:side, :side].reshape(2, -1) * 100
    return GeoSeries(shapely.box(x, y, x + 100, y + 100))


def timed(work: str, ours: Callable[[], object], library: Callable[[], object]) -> Row:
    """The shorter CPU time of two calls, because the first call may compile."""

    def seconds(call: Callable[[], object]) -> float:
        start = process_time()
        call()
        return process_time() - start

    best = np.min([[seconds(ours), seconds(library)] for _ in range(2)], axis=0)
    return work, f"{best[0]:.3f} s", f"{best[1]:.3f} s"


def speeds() -> Iterator[Row]:
    cells, fewer = grid(316), grid(100)
    values, centres = np.random.default_rng(0).normal(size=len(cells)), cells.centroid
    queen = find_neighbours(cells)
    band = find_neighbours(fewer, rule="distance", distance_m=1000)
    yield timed(
        "distance band of 200 m, 99,856 cells: `Graph.build_distance_band`",
        lambda: find_neighbours(centres, rule="distance", distance_m=200),
        lambda: Graph.build_distance_band(centres, 200),
    )
    yield timed(
        "a graph from their queen links: `Graph.from_sparse`",
        lambda: standardised_graph(queen.links),
        lambda: Graph.from_sparse(queen.links).transform("R"),
    )
    yield timed(
        "both our tests with 999 draws: `esda.Moran` with no draws",
        lambda: autocorrelation(values, queen, draws=999),
        lambda: esda.Moran(values, standardised_graph(queen.links), permutations=0),
    )
    yield timed(
        "the same for 10,000 cells in a band of 1 km",
        lambda: autocorrelation(values[:10_000], band, draws=999),
        lambda: esda.Moran(values[:10_000], standardised_graph(band.links), permutations=0),
    )
    yield timed(
        "both our tests, 99,856 cells: `esda.Moran_Local`, each with 999 draws",
        lambda: autocorrelation(values, queen, draws=999),
        lambda: esda.Moran_Local(values, standardised_graph(queen.links), keep_simulations=False),
    )


def false_clusters() -> Row:
    """On shuffled grades there is no cluster, so a one-sided p ≤ 0.05 should be at most 10%."""
    neighbours = find_neighbours(grid(10))
    graph, generator = standardised_graph(neighbours.links), np.random.default_rng(0)
    ours, theirs = [], []
    for seed in range(100):
        grades = generator.permutation(np.repeat([3.0, 4.0, 5.0], [15, 80, 5]))
        result = autocorrelation(grades, neighbours, seed=seed, draws=999, tails=1)
        ours.append(result.local["lisa_p"] <= 0.05)
        theirs.append(esda.Moran_Local(grades, graph, seed=seed).p_sim <= 0.05)
    work = "units with a one-sided p ≤ 0.05 on shuffled, tied grades: `esda.Moran_Local`"
    return work, f"{np.mean(ours):.1%}", f"{np.mean(theirs):.1%}"


if __name__ == "__main__":
    print(json.dumps([*speeds(), false_clusters()]))
