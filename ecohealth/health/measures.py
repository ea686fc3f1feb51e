"""The first step of a health assessment: each unit-year's indicators, and what the years share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools
from ecohealth.health.borders import Borders
from ecohealth.health.comparable_ndvi import check_scales
from ecohealth.health.grading.change import Shared, periods_of
from ecohealth.health.grading.indicator_values import from_shares
from ecohealth.health.inputs import HealthInputs
from ecohealth.health.land_changes import on_shared_land, transitions
from ecohealth.health.units import Territory
from ecohealth.model.indicators import BUILT_IN
from ecohealth.raster.preview import Preview
from ecohealth.scan.means import Pair
from ecohealth.scan.surfaces import PairedMeans, Surface, UnitMeans, means_over_time
from ecohealth.study.quantities import Quantity, scan_needs
from ecohealth.study.year_rasters import Date, Measured
from ecohealth.vocabulary.text import Remarks, stack_remarks
from ecohealth.workers import Workers


@dataclass(frozen=True, kw_only=True)
class Measures:
    territory: Territory
    table: pd.DataFrame
    """A row for each year and unit, the years in turn. The next four go row for row with it."""
    in_baseline: Bools
    """False for a grid cell that is to be measured whole, and that the land use does not fill."""
    factors: pd.DataFrame
    graded: pd.Series | None
    remarks: Remarks
    shared: Shared
    transitions: pd.DataFrame | None
    landuse_previews: dict[int | None, Preview]
    ndvi_previews: dict[int | None, Preview]

    def of_units(self, kept: Bools) -> "Measures":
        rows = np.tile(kept, len(self.table) // len(kept))
        territory, moves = self.territory.select(kept), self.transitions
        if moves is not None:
            moves = moves[moves["id"].isin(territory.labels["id"])].reset_index(drop=True)
        return replace(
            self,
            territory=territory,
            table=self.table[rows].reset_index(drop=True),
            in_baseline=self.in_baseline[rows],
            factors=self.factors[rows].reset_index(drop=True),
            graded=None if self.graded is None else self.graded[rows].reset_index(drop=True),
            remarks={remark: where[rows] for remark, where in self.remarks.items()},
            transitions=moves,
        )


def measure_units(inputs: HealthInputs, dates: Sequence[Date], workers: Workers) -> Measures:
    rules, added, territory = inputs.standard.rules, inputs.added, inputs.territory
    # Several years of NDVI get a pass of their own, which also finds the cells that they share.
    with_ndvi, needs = len(dates) == 1, scan_needs(inputs.quantities)
    scans = [
        d.measure(rules, workers, preview=True, with_ndvi=with_ndvi, needs=needs) for d in dates
    ]
    borders = Borders(territory, rules, dates, scans, workers)
    pairs = _pairs(inputs, borders.scans)

    scans, paired = _with_ndvi(inputs, dates, pairs, borders, workers)
    indicators, shared_means = {}, {} if "ndvi" in added.quantities else {"ndvi": paired}
    for name, quantity in added.quantities.items():
        if quantity.surfaces:
            indicators[name], shared_means[name] = _of_rasters(
                quantity, inputs, dates, pairs, borders, workers
            )
        else:
            indicators[name] = quantity.values(scans, workers, rules.min_ndvi_coverage)
    factors = {
        name: one.values(scans, workers, rules.min_ndvi_coverage)
        for name, one in added.drivers.items()
    }

    table = inputs.keys.assign(**added.context)
    if scans:
        table = table.join(pd.concat([one.frame for one in scans], ignore_index=True))
    dropped = [name for name, entry in inputs.site.indicators.items() if entry.drop]
    table = table.drop(columns=[name for name in dropped if name in BUILT_IN], errors="ignore")
    table = from_shares(table.assign(**indicators), inputs.indicators)
    moves = transitions(dates, territory.labels["id"], workers) if len(dates) > 1 else None
    land = {} if moves is None else on_shared_land(inputs, dates, scans, moves, pairs, workers)

    count, by_year = len(territory.labels), dict(zip([d.year for d in dates], scans, strict=True))
    measures = Measures(
        territory=territory,
        table=table,
        in_baseline=borders.in_baseline(len(table), inputs.min_coverage),
        factors=pd.DataFrame(factors, index=table.index),
        graded=added.graded,
        remarks={
            **stack_remarks([territory.remarks] * (len(table) // count), count),
            **stack_remarks([one.remarks for one in scans], count),
        },
        shared=_shared(table, count, land, shared_means),
        transitions=moves,
        landuse_previews={year: s.preview for year, s in by_year.items() if s.preview},
        ndvi_previews={y: s.ndvi.preview for y, s in by_year.items() if s.ndvi and s.ndvi.preview},
    )
    kept = borders.are_units(dates, inputs.min_coverage)
    return measures if kept.all() else measures.of_units(kept)


def _pairs(inputs: HealthInputs, scans: Sequence[Measured]) -> list[Pair]:
    """The years that will be compared, by their places."""
    covered = np.ones((len(inputs.keys) // len(inputs.territory.labels), 1), bool)
    if scans:
        covered = np.array([scan.coverage >= max(inputs.min_coverage, 1e-12) for scan in scans])
    return periods_of(covered)


def _with_ndvi(
    inputs: HealthInputs,
    dates: Sequence[Date],
    pairs: Sequence[Pair],
    borders: Borders,
    workers: Workers,
) -> tuple[list[Measured], PairedMeans]:
    scans, surfaces = borders.scans, [date.ndvi(inputs.standard.rules) for date in dates]
    means = [scan.ndvi for scan in scans]
    paired: PairedMeans = {}
    if len(dates) > 1:
        means, paired = means_over_time(surfaces, pairs, workers, label="NDVI")
    check_scales(dates, means, inputs.standard.saved)
    return [
        replace(scan, ndvi=borders.means_inside(surface, found, "NDVI"))
        if surface and found
        else scan
        for scan, surface, found in zip(scans, surfaces, means, strict=True)
    ], paired


def _of_rasters(
    quantity: Quantity,
    inputs: HealthInputs,
    dates: Sequence[Date],
    pairs: Sequence[Pair],
    borders: Borders,
    workers: Workers,
) -> tuple[pd.Series, PairedMeans]:
    """An added indicator's value for each year and unit, and over the cells that years share."""
    rules, name = inputs.standard.rules, quantity.name
    surfaces: list[Surface] = quantity.surfaces
    if name == "ndvi" and dates:
        surfaces = [date.masked(one, rules) for date, one in zip(dates, surfaces, strict=True)]
    means: Sequence[UnitMeans | None]
    paired: PairedMeans
    if all(surface is surfaces[0] for surface in surfaces):
        means, paired = [surfaces[0].means(workers, label=name)] * len(surfaces), {}
    else:
        means, paired = means_over_time(surfaces, pairs, workers, label=name)
    values = [
        borders.means_inside(surface, found, name).where_covered(rules.min_ndvi_coverage)
        for surface, found in zip(surfaces, means, strict=True)
        if found
    ]
    return pd.Series(np.concatenate(values)), paired


def _shared(
    table: pd.DataFrame,
    count: int,
    land: dict[Pair, list[pd.DataFrame]],
    means: dict[str, PairedMeans],
) -> Shared:
    """Both years' columns for each period in which some were taken again over shared cells."""
    shared = {}
    for pair in dict.fromkeys([*land, *(pair for paired in means.values() for pair in paired)]):
        ends = []
        for end, year in enumerate(pair):
            rows = table.iloc[year * count : (year + 1) * count].set_index("id")
            columns = {name: one[pair][end] for name, one in means.items() if pair in one}
            own = pd.DataFrame(columns, index=rows.index)
            if pair in land:
                again = land[pair][end]
                kept = rows[again.columns.intersection(rows.columns)].drop(again.index)
                own = own.join(pd.concat([kept, again]))
            ends.append(own)
        earlier, later = (int(table["year"].iloc[year * count]) for year in pair)
        shared[earlier, later] = ends[0], ends[1]
    return shared
