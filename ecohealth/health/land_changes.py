"""Land use at two dates: what became what, and each date measured where both have data."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from ecohealth.health.grading.indicator_values import from_shares
from ecohealth.health.inputs import HealthInputs
from ecohealth.scan.means import Pair
from ecohealth.study.quantities import scan_needs
from ecohealth.study.year_rasters import Date, Measured
from ecohealth.workers import Workers


def transitions(dates: Sequence[Date], ids: pd.Series, workers: Workers) -> pd.DataFrame:
    periods = []
    for earlier, later in pairwise(dates):
        label = f"Changes {earlier.year}–{later.year}"
        moves = earlier.landuse.transitions_to(later.landuse, workers, label=label)
        keys = {"id": ids.array.take(moves.pop("unit")), "year_from": earlier.year}
        periods.append(pd.DataFrame(keys | {"year_to": later.year}).join(moves))
    return pd.concat(periods, ignore_index=True).astype({"year_from": "Int64", "year_to": "Int64"})


def on_shared_land(
    inputs: HealthInputs,
    dates: Sequence[Date],
    scans: Sequence[Measured],
    moves: pd.DataFrame,
    pairs: Sequence[Pair],
    workers: Workers,
) -> dict[Pair, list[pd.DataFrame]]:
    """Both dates' indicators of land use, by id, for the units whose gaps differ between them."""
    rules, ids = inputs.standard.rules, inputs.territory.labels["id"]
    shapes = inputs.territory.measured_under(rules)
    assert shapes is not None
    gaps = moves[(moves["class_from"] == "nodata") | (moves["class_to"] == "nodata")]
    found = {}
    for pair in pairs:
        earlier, later = (dates[place] for place in pair)
        before, after = (scans[place].coverage for place in pair)
        within = (gaps["year_from"] >= earlier.year) & (gaps["year_to"] <= later.year)
        differ = ids.isin(gaps["id"][within]).to_numpy() | (before != after)
        differ &= np.minimum(before, after) >= max(inputs.min_coverage, 1e-12)
        if differ.any():
            found[pair] = [
                _indicators(
                    replace(one, landuse=one.landuse.shared_with(other.landuse, shapes[differ])),
                    inputs,
                    workers,
                ).set_axis(ids[differ])
                for one, other in ((earlier, later), (later, earlier))
            ]
    return found


def _indicators(date: Date, inputs: HealthInputs, workers: Workers) -> pd.DataFrame:
    added, needs = inputs.added.quantities, scan_needs(inputs.quantities)
    scan = date.measure(inputs.standard.rules, workers, with_ndvi=False, needs=needs)
    frame = scan.frame.drop(columns=["area_km2", "coverage", "ndvi", *added], errors="ignore")
    metrics = {name: one.of_land(scan) for name, one in added.items() if one.metric}
    return from_shares(frame.assign(**metrics), inputs.indicators)
