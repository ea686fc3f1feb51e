"""Timings inside one warm process: python -m benchmarks.warm JOB ARGUMENT...

Each job prints its answer as JSON.
"""

import json
import logging
import re
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from os import cpu_count
from pathlib import Path
from time import perf_counter
from typing import Any

import geopandas
import numpy as np
import pandas as pd
import rasterio

import ecohealth
from benchmarks.peers import landscape_level, landschaft_metrics
from ecohealth import progress

OUR_METRICS = ["SHDI", "FRAC_AM", "CONTAG", "NP", "COHESION", "PLAND"]


def seconds(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The best of some calls after a first, and their answer. Quick calls fill a second."""
    answer, times = work(), []
    while len(times) < repeats or sum(times) < 1:
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return min(times), answer


def raster(path: str) -> dict[str, float]:
    """The peer refuses cells in degrees or not square, so both get the array and one cell size."""

    def cells() -> dict[str, Any]:
        with rasterio.open(path) as source:
            return {"data": source.read(1), "nodata": source.nodata}

    loaded = cells()
    ours, found = seconds(
        lambda: ecohealth.metrics(
            loaded["data"], cell_size_m=30, nodata=loaded["nodata"], metrics=OUR_METRICS
        )
    )
    peer, table = seconds(lambda: landschaft_metrics(**loaded, res=30))
    whole = found[found["class"].isna()].set_index("metric")["value"]
    for name, (value,) in landscape_level(table).items():
        np.testing.assert_allclose(whole[name.upper()], value, rtol=1e-6)
    return {"ours": ours, "peer": peer, "cells": loaded["data"].size}


def lisa(path: str) -> dict[str, float]:
    """Neighbours are found beforehand on both sides. Ours also tests the global I."""
    import pygeoda

    from ecohealth.spatial.moran import autocorrelation
    from ecohealth.spatial.neighbours import find_neighbours
    from ecohealth.workers import start_workers

    cells = geopandas.read_file(path)
    values = np.random.default_rng(0).normal(size=len(cells)) + np.sin(cells.centroid.x / 5e4)
    neighbours, weights = (
        find_neighbours(cells.geometry),
        pygeoda.queen_weights(pygeoda.open(cells)),
    )
    with start_workers() as workers:
        ours, found = seconds(
            lambda: autocorrelation(values, neighbours, draws=999, workers=workers)
        )
    options = {"permutations": 999, "permutation_method": "lookup", "cpu_threads": cpu_count()}
    peer, local = seconds(lambda: pygeoda.local_moran(weights, values.tolist(), **options))
    np.testing.assert_allclose(found.local["lisa_i"], local.lisa_values(), atol=1e-9)
    return {"ours": ours, "peer": peer, "units": len(cells)}


def trainings(site: str) -> dict[str, float]:
    from ecohealth.health.grading.grades import fit_model as fit_health
    from ecohealth.model.systems import SYSTEMS
    from ecohealth.stability.scoring.model import StabilityModel
    from ecohealth.stability.scoring.training import fit_model

    result = ecohealth.assess(site)
    indicators = StabilityModel.from_document(result.model, site).indicators
    options = {"indicators": indicators, "reference": "natural", "training": "published"}
    table = ecohealth.assess(Path(site).with_name("simulated.toml")).units
    fits = [partial(fit_health, table, system=SYSTEMS["habitat"], seed=seed) for seed in range(5)]
    return {
        "epoch table": seconds(lambda: fit_model(result.units, **options))[0],
        "health fit": float(np.median([seconds(fit, 1)[0] for fit in fits])),
    }


def stages(site: str, output: str) -> dict[str, float]:
    """The seconds from each step's start to the next one's, and the size of the report."""
    ecohealth.assess(Path(__file__).parents[1] / "sites/simulated.toml", output=f"{output}-warm")
    spent: Counter[str] = Counter()
    current, since = "Opening inputs", perf_counter()

    def listen(label: str, done: int, total: int) -> None:
        nonlocal current, since
        if done == 0:
            spent[current] += perf_counter() - since
            current, since = re.sub(r" [\d–]+", "", label), perf_counter()

    progress.listener.set(listen)
    ecohealth.assess(site, output=output)
    listen("", 0, 0)
    return {**spent, "report MB": Path(output, "report.html").stat().st_size / 1e6}


def function(name: str, arguments: str) -> float:
    """One public function, with the writing that its command would do."""
    positional, options, folder = json.loads(arguments)

    def work() -> None:
        answer = getattr(ecohealth, name)(*positional, **options)
        if folder:
            answer.write(folder)

    return seconds(work, 1)[0]


def ndvi_difference(ours: str, peer: str) -> float:
    with rasterio.open(ours) as one, rasterio.open(peer) as other:
        found = (one.read(1, masked=True) * one.scales[0]).filled(np.nan)
        expected = other.read(1, masked=True).filled(np.nan)
    np.testing.assert_allclose(found, expected, atol=5.1e-5)
    return float(np.nanmax(abs(found - expected)))


def agree(path: str, answer: str, tolerance: str = "1e-6") -> None:
    """Our table of indicators against a peer's answer."""
    ours = pd.read_csv(path)
    ours = ours.assign(np=ours["fn1"] * ours["area_km2"], frac_am=ours["awmpfd"])
    for name, values in json.loads(answer).items():
        np.testing.assert_allclose(ours[name], values, rtol=float(tolerance), err_msg=name)


if __name__ == "__main__":
    logging.getLogger("ecohealth").setLevel(logging.ERROR)
    jobs = (raster, lisa, trainings, stages, function, ndvi_difference, agree)
    print(json.dumps({job.__name__: job for job in jobs}[sys.argv[1]](*sys.argv[2:])))
