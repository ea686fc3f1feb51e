"""The first step of a health assessment: measure each unit in each year, and what has changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from geopandas import GeoSeries

from ecohealth.arrays import Bools
from ecohealth.health.comparable_ndvi import check_scales
from ecohealth.health.grading.change import Shared, compared_years
from ecohealth.health.grading.indicator_values import from_shares
from ecohealth.health.grading.standard import LEAST_POOL
from ecohealth.health.inputs import HealthInputs
from ecohealth.health.scans import UnitScans
from ecohealth.health.units import AssessedUnits
from ecohealth.model.indicators import BUILT_IN
from ecohealth.model.period import Comparison, Period, Rows, rows_by_year
from ecohealth.raster.preview import Preview
from ecohealth.scan.surfaces import Pair, PairedMeans, UnitMeans, means_over_time
from ecohealth.study.quantities import Quantity, scan_needs
from ecohealth.study.year_rasters import YearRasters, YearScan
from ecohealth.vocabulary.text import Remarks
from ecohealth.workers import Workers

OnSharedLand = dict[Pair, list[pd.DataFrame]]
"""For a pair of years, the indicators of each year on the cells that both have."""


@dataclass(frozen=True, kw_only=True)
class Measures:
    units: AssessedUnits
    table: pd.DataFrame
    """A row for each year and unit, year by year. The next four fields have the same rows."""
    in_baseline: Bools
    """The rows that the standard is fitted to."""
    factors: pd.DataFrame
    graded: pd.Series | None
    remarks: Remarks
    shared: Shared
    """Values that were measured again, over only the cells that two years both have."""
    transitions: pd.DataFrame | None
    landuse_previews: dict[Period, Preview]
    ndvi_previews: dict[Period, Preview]

    @cached_property
    def periods(self) -> Rows:
        return rows_by_year(self.table)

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


def measure_units(inputs: HealthInputs, workers: Workers) -> Measures:
    rules, added, units = inputs.rules, inputs.added, inputs.units
    needs, least = scan_needs(inputs.quantities), rules.min_ndvi_coverage
    scans = UnitScans(units, rules, inputs.year_rasters, workers, needs=needs, preview=True)
    pairs = _pairs(inputs, scans.years)
    paired = scans.finish_ndvi(pairs)
    check_scales(inputs.year_rasters, [scan.ndvi for scan in scans.years], inputs.standard.saved)

    indicators, shared_means = {}, {} if "ndvi" in added.quantities else {"ndvi": paired}
    for name, quantity in added.quantities.items():
        if quantity.surfaces:
            indicators[name], shared_means[name] = _of_rasters(quantity, scans, pairs)
        else:
            indicators[name] = quantity.values(scans.years, workers, least)
    factors = {name: one.values(scans.years, workers, least) for name, one in added.drivers.items()}

    table = scans.joined_to(inputs.keys.assign(**added.context))
    dropped = [name for name, entry in inputs.site.indicators.items() if entry.drop]
    table = table.drop(columns=[name for name in dropped if name in BUILT_IN], errors="ignore")
    table = from_shares(table.assign(**indicators), inputs.indicators)
    moves = _transitions(scans) if len(scans.years) > 1 else None
    land = {} if moves is None else _on_shared_land(inputs, scans, moves, pairs)

    by_year = list(zip([Period(one.year) for one in inputs.year_rasters], scans.years, strict=True))
    measures = Measures(
        units=units,
        table=table,
        in_baseline=_in_baseline(inputs, scans),
        factors=pd.DataFrame(factors, index=table.index),
        graded=added.graded,
        remarks=scans.remarks(len(table)),
        shared=_shared(table, len(units.labels), land, shared_means),
        transitions=moves,
        landuse_previews={year: s.preview for year, s in by_year if s.preview},
        ndvi_previews={year: s.ndvi.preview for year, s in by_year if s.ndvi and s.ndvi.preview},
    )
    kept = scans.are_units(inputs.standard.min_coverage)
    return measures if kept.all() else measures.of_units(kept)


def _in_baseline(inputs: HealthInputs, scans: UnitScans) -> Bools:
    """The paper's metrics depend on a unit's size, so on a grid only full cells are used."""
    is_full = scans.whole_coverage >= inputs.standard.min_coverage
    if scans.rules.system.clips_cells or not scans.units.grid_m or is_full.sum() < LEAST_POOL:
        return np.ones(len(inputs.keys), bool)
    return is_full


def _pairs(inputs: HealthInputs, scans: Sequence[YearScan]) -> list[Pair]:
    """Return the pairs of years that will be compared, as positions in the list of years."""
    covered = np.ones((len(inputs.keys) // len(inputs.units.labels), 1), bool)
    if scans:
        least = max(inputs.standard.min_coverage, 1e-12)
        covered = np.array([scan.coverage >= least for scan in scans])
    return compared_years(covered)


def _of_rasters(
    quantity: Quantity, scans: UnitScans, pairs: Sequence[Pair]
) -> tuple[pd.Series, PairedMeans]:
    """Return an added raster's mean in each year and unit, and over the cells that years share."""
    rules, name, surfaces = scans.rules, quantity.name, quantity.surfaces
    if name == "ndvi" and scans.year_rasters:
        both = zip(scans.year_rasters, surfaces, strict=True)
        surfaces = [rasters.masked(surface, rules) for rasters, surface in both]
    means: Sequence[UnitMeans | None]
    paired: PairedMeans
    if all(surface is surfaces[0] for surface in surfaces):
        means, paired = [surfaces[0].means(scans.workers, label=name)] * len(surfaces), {}
    else:
        means, paired = means_over_time(surfaces, pairs, scans.workers, label=name)
    values = [
        scans.means_inside(surface, found, name).where_covered(rules.min_ndvi_coverage)
        for surface, found in zip(surfaces, means, strict=True)
        if found
    ]
    return pd.Series(np.concatenate(values)), paired


def _shared(
    table: pd.DataFrame, count: int, land: OnSharedLand, means: dict[str, PairedMeans]
) -> Shared:
    """For each pair of years, collect the columns that were measured again on shared cells."""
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
        shared[Comparison(Period(earlier), Period(later))] = ends[0], ends[1]
    return shared


def _transitions(scans: UnitScans) -> pd.DataFrame:
    """Return the area that went from each class to each other, from one year to the next."""
    periods, ids = [], scans.units.labels["id"]
    for earlier, later in pairwise(scans.year_rasters):
        label = f"Changes {earlier.year}–{later.year}"
        moves = earlier.landuse.transitions_to(later.landuse, scans.workers, label=label)
        keys = {"id": ids.array.take(moves.pop("unit").to_numpy()), "year_from": earlier.year}
        periods.append(pd.DataFrame(keys | {"year_to": later.year}).join(moves))
    return pd.concat(periods, ignore_index=True).astype({"year_from": "Int64", "year_to": "Int64"})


def _on_shared_land(
    inputs: HealthInputs, scans: UnitScans, moves: pd.DataFrame, pairs: Sequence[Pair]
) -> OnSharedLand:
    """Where two years have different gaps, measure both again on the cells that both have."""
    ids, shapes = scans.units.labels["id"], scans.units.measured_under(scans.rules)
    assert shapes is not None
    gaps = moves[(moves["class_from"] == "nodata") | (moves["class_to"] == "nodata")]
    found: OnSharedLand = {}
    for pair in pairs:
        earlier, later = (scans.year_rasters[place] for place in pair)
        before, after = (scans.years[place].coverage for place in pair)
        within = (gaps["year_from"] >= earlier.year) & (gaps["year_to"] <= later.year)
        differ = ids.isin(gaps["id"][within]).to_numpy() | (before != after)
        differ &= np.minimum(before, after) >= max(inputs.standard.min_coverage, 1e-12)
        if not differ.any():
            continue
        found[pair] = []
        for one, other in (earlier, later), (later, earlier):
            shared = one.landuse.shared_with(other.landuse, GeoSeries(shapes[differ]))
            values = _land_indicators(replace(one, landuse=shared), inputs, scans.workers)
            found[pair].append(values.set_axis(ids[differ]))
    return found


def _land_indicators(rasters: YearRasters, inputs: HealthInputs, workers: Workers) -> pd.DataFrame:
    """Measure the indicators that depend on land use alone."""
    rules, added = inputs.rules, inputs.added.quantities
    scan = rasters.measure(rules, workers, with_ndvi=False, needs=scan_needs(inputs.quantities))
    of_ndvi = [name for name in rules.columns if BUILT_IN[name].needs_ndvi]
    frame = scan.frame.drop(columns=["area_km2", "coverage", *of_ndvi, *added], errors="ignore")
    metrics = {name: one.of_land(scan) for name, one in added.items() if one.metric}
    return from_shares(frame.assign(**metrics), inputs.indicators)
