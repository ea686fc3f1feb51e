"""The first step of a health assessment: each unit-year's indicators, and what the years share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools
from ecohealth.health.borders import Borders
from ecohealth.health.comparable_ndvi import check_scales
from ecohealth.health.grading.change import Shared, periods_of
from ecohealth.health.grading.indicator_values import from_shares
from ecohealth.health.inputs import HealthInputs
from ecohealth.health.units import AssessedUnits
from ecohealth.model.indicators import BUILT_IN
from ecohealth.raster.preview import Preview
from ecohealth.scan.means import Pair
from ecohealth.scan.surfaces import PairedMeans, Surface, UnitMeans, means_over_time
from ecohealth.study.quantities import Quantity, scan_needs
from ecohealth.study.year_rasters import YearRasters, YearScan
from ecohealth.vocabulary.text import Remarks, stack_remarks
from ecohealth.workers import Workers


@dataclass(frozen=True, kw_only=True)
class Measures:
    units: AssessedUnits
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
        units, moves = self.units.select(kept), self.transitions
        if moves is not None:
            moves = moves[moves["id"].isin(units.labels["id"])].reset_index(drop=True)
        return replace(
            self,
            units=units,
            table=self.table[rows].reset_index(drop=True),
            in_baseline=self.in_baseline[rows],
            factors=self.factors[rows].reset_index(drop=True),
            graded=None if self.graded is None else self.graded[rows].reset_index(drop=True),
            remarks={remark: where[rows] for remark, where in self.remarks.items()},
            transitions=moves,
        )


def measure_units(
    inputs: HealthInputs, year_rasters: Sequence[YearRasters], workers: Workers
) -> Measures:
    rules, added, units = inputs.standard.rules, inputs.added, inputs.units
    # Several years of NDVI get a pass of their own, which also finds the cells that they share.
    options = {
        "with_ndvi": len(year_rasters) == 1,
        "needs": scan_needs(inputs.quantities),
    }
    scans = [rasters.measure(rules, workers, preview=True, **options) for rasters in year_rasters]
    borders = Borders(units, rules, year_rasters, scans, workers)
    pairs = _pairs(inputs, borders.scans)

    scans, paired = _with_ndvi(inputs, year_rasters, pairs, borders, workers)
    indicators, shared_means = {}, {} if "ndvi" in added.quantities else {"ndvi": paired}
    for name, quantity in added.quantities.items():
        if quantity.surfaces:
            indicators[name], shared_means[name] = _of_rasters(
                quantity, inputs, year_rasters, pairs, borders, workers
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
    moves = (
        transitions(year_rasters, units.labels["id"], workers) if len(year_rasters) > 1 else None
    )
    land = (
        {} if moves is None else on_shared_land(inputs, year_rasters, scans, moves, pairs, workers)
    )

    count, by_year = (
        len(units.labels),
        dict(zip([d.year for d in year_rasters], scans, strict=True)),
    )
    measures = Measures(
        units=units,
        table=table,
        in_baseline=borders.in_baseline(len(table), inputs.min_coverage),
        factors=pd.DataFrame(factors, index=table.index),
        graded=added.graded,
        remarks={
            **stack_remarks([units.remarks] * (len(table) // count), count),
            **stack_remarks([one.remarks for one in scans], count),
        },
        shared=_shared(table, count, land, shared_means),
        transitions=moves,
        landuse_previews={year: s.preview for year, s in by_year.items() if s.preview},
        ndvi_previews={y: s.ndvi.preview for y, s in by_year.items() if s.ndvi and s.ndvi.preview},
    )
    kept = borders.are_units(year_rasters, inputs.min_coverage)
    return measures if kept.all() else measures.of_units(kept)


def _pairs(inputs: HealthInputs, scans: Sequence[YearScan]) -> list[Pair]:
    """The years that will be compared, by their places."""
    covered = np.ones((len(inputs.keys) // len(inputs.units.labels), 1), bool)
    if scans:
        covered = np.array([scan.coverage >= max(inputs.min_coverage, 1e-12) for scan in scans])
    return periods_of(covered)


def _with_ndvi(
    inputs: HealthInputs,
    year_rasters: Sequence[YearRasters],
    pairs: Sequence[Pair],
    borders: Borders,
    workers: Workers,
) -> tuple[list[YearScan], PairedMeans]:
    scans, surfaces = (
        borders.scans,
        [rasters.ndvi(inputs.standard.rules) for rasters in year_rasters],
    )
    means = [scan.ndvi for scan in scans]
    paired: PairedMeans = {}
    if len(year_rasters) > 1:
        means, paired = means_over_time(surfaces, pairs, workers, label="NDVI")
    check_scales(year_rasters, means, inputs.standard.saved)
    return [
        replace(scan, ndvi=borders.means_inside(surface, found, "NDVI"))
        if surface and found
        else scan
        for scan, surface, found in zip(scans, surfaces, means, strict=True)
    ], paired


def _of_rasters(
    quantity: Quantity,
    inputs: HealthInputs,
    year_rasters: Sequence[YearRasters],
    pairs: Sequence[Pair],
    borders: Borders,
    workers: Workers,
) -> tuple[pd.Series, PairedMeans]:
    """An added indicator's value for each year and unit, and over the cells that years share."""
    rules, name = inputs.standard.rules, quantity.name
    surfaces: list[Surface] = quantity.surfaces
    if name == "ndvi" and year_rasters:
        surfaces = [
            rasters.masked(one, rules) for rasters, one in zip(year_rasters, surfaces, strict=True)
        ]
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


def transitions(
    year_rasters: Sequence[YearRasters], ids: pd.Series, workers: Workers
) -> pd.DataFrame:
    periods = []
    for earlier, later in pairwise(year_rasters):
        label = f"Changes {earlier.year}–{later.year}"
        moves = earlier.landuse.transitions_to(later.landuse, workers, label=label)
        keys = {"id": ids.array.take(moves.pop("unit")), "year_from": earlier.year}
        periods.append(pd.DataFrame(keys | {"year_to": later.year}).join(moves))
    return pd.concat(periods, ignore_index=True).astype({"year_from": "Int64", "year_to": "Int64"})


def on_shared_land(
    inputs: HealthInputs,
    year_rasters: Sequence[YearRasters],
    scans: Sequence[YearScan],
    moves: pd.DataFrame,
    pairs: Sequence[Pair],
    workers: Workers,
) -> dict[Pair, list[pd.DataFrame]]:
    """Both dates' indicators of land use, by id, for the units whose gaps differ between them."""
    rules, ids = inputs.standard.rules, inputs.units.labels["id"]
    shapes = inputs.units.measured_under(rules)
    assert shapes is not None
    gaps = moves[(moves["class_from"] == "nodata") | (moves["class_to"] == "nodata")]
    found = {}
    for pair in pairs:
        earlier, later = (year_rasters[place] for place in pair)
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


def _indicators(rasters: YearRasters, inputs: HealthInputs, workers: Workers) -> pd.DataFrame:
    added, needs = inputs.added.quantities, scan_needs(inputs.quantities)
    scan = rasters.measure(inputs.standard.rules, workers, with_ndvi=False, needs=needs)
    frame = scan.frame.drop(columns=["area_km2", "coverage", "ndvi", *added], errors="ignore")
    metrics = {name: one.of_land(scan) for name, one in added.items() if one.metric}
    return from_shares(frame.assign(**metrics), inputs.indicators)
