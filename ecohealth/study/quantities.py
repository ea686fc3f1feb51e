"""The quantities that a site adds as indicators or drivers, from a column, a raster or a metric."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from geopandas import GeoSeries

from ecohealth.arrays import Floats
from ecohealth.errors import InputError, Problems, listing, suggestion
from ecohealth.landscape.levels import Classes, Landscapes
from ecohealth.landscape.metrics import find_metrics, metric_by_unit, products_needed
from ecohealth.landscape.registry import Metric
from ecohealth.raster.continuous import open_continuous, open_ndvi
from ecohealth.raster.mosaic import Mosaic, open_mosaic
from ecohealth.raster.source import ADDED, RasterFile
from ecohealth.raster.tile import FILLS
from ecohealth.scan.patches import scan_patches
from ecohealth.scan.product import Product
from ecohealth.scan.strips import Overlay, overlay_units
from ecohealth.scan.surfaces import Surface
from ecohealth.study.site import Variable
from ecohealth.study.year_rasters import YearScan
from ecohealth.tables.join import Match
from ecohealth.tables.table import Table
from ecohealth.vocabulary.terms import LAND_CLASSES
from ecohealth.workers import Workers


@dataclass(frozen=True)
class Columns:
    """Tables, each with its rows matched to the rows of the results."""

    keys: pd.DataFrame
    """The id of each row of the results, and its year if it has one."""
    joined: Sequence[tuple[Table, Match]]
    fields: tuple[Table, Match] | None = None
    """The fields of the units' layer. They are used for names that no table has."""

    def numbers(self, name: str) -> pd.Series:
        table, match = self.holder(name)
        return match.take(table.numbers(name))

    def factor(self, name: str, *, categorical: bool) -> pd.Series:
        """Return a driver's column as numbers, classes or text."""
        table, match = self.holder(name)
        if not table.holds_numbers(name):
            return match.take(table.text(name).replace("", None).astype(object))
        return self.numbers(name).astype("category" if categorical else float)

    @property
    def tables(self) -> list[Table]:
        return [table for table, _ in [*self.joined, *filter(None, [self.fields])]]

    def has(self, name: str) -> bool:
        return any(table.has(name) for table in self.tables)

    def holder(self, name: str) -> tuple[Table, Match]:
        """Return the one table that has this column."""
        holders = [pair for pair in self.joined if pair[0].has(name)]
        if len(holders) > 1:
            raise InputError(
                f'{listing(table.source for table, _ in holders)}: each has a column "{name}". '
                "Tables are joined side by side: put all of a quantity's rows in one of them, "
                "and rename or remove the other column."
            )
        if holders:
            return holders[0]
        if self.fields and self.fields[0].has(name):
            return self.fields
        if not (tables := self.tables):
            raise InputError(
                f'There is no table to take "{name}" from. Add a [table], or give it a `raster` '
                "or a `metric`."
            )
        known = [column for table in tables for column in table.columns]
        sources = listing(table.source for table in tables)
        raise InputError(f'{sources}: there is no column "{name}". {suggestion(name, known)}')


@dataclass(frozen=True)
class _Classes:
    raster: Mosaic
    overlay: Overlay

    def commonest(self, workers: Workers, label: str, least_coverage: float) -> Floats:
        sums = scan_patches(self.overlay, workers, label=label)
        commonest = np.full(len(sums.centres), np.nan)
        by_area = np.argsort(sums.tallies["area"], kind="stable")
        commonest[sums.unit[by_area]] = sums.code[by_area]
        is_covered = Landscapes(sums)["cells"] >= least_coverage * sums.centres
        return np.where(is_covered, commonest, np.nan)


@dataclass(frozen=True, kw_only=True)
class Quantity:
    """A quantity that has been opened. Only one of `column`, `metric` and `layers` is set."""

    name: str
    column: pd.Series | None = None
    metric: Metric | None = None
    code: int | None = None
    layers: Sequence[Surface | _Classes] = ()
    """A raster for each year."""

    @property
    def files(self) -> list[Path]:
        return [file for layer in self.layers for file in layer.raster.files]

    @property
    def surfaces(self) -> list[Surface]:
        return [layer for layer in self.layers if isinstance(layer, Surface)]

    def of_land(self, measured: YearScan) -> Floats:
        assert self.metric
        return metric_by_unit(measured.landscapes, self.metric, self.code)

    def values(
        self, measured: Sequence[YearScan], workers: Workers, least_coverage: float
    ) -> pd.Series:
        """Return a value for each year and unit, year by year."""
        if self.column is not None:
            return self.column
        if self.metric:
            return pd.Series(np.concatenate([self.of_land(one) for one in measured]))
        found = {
            key: layer.means(workers, label=self.name).where_covered(least_coverage)
            if isinstance(layer, Surface)
            else layer.commonest(workers, self.name, least_coverage)
            for key, layer in {id(layer): layer for layer in self.layers}.items()
        }
        values = pd.Series(np.concatenate([found[id(layer)] for layer in self.layers]))
        return values if self.surfaces else values.astype("category")


def scan_needs(quantities: Iterable[Quantity]) -> list[Product[Any, Any]]:
    return products_needed(quantity.metric for quantity in quantities)


@dataclass(frozen=True)
class Sources:
    """All the data that a quantity can come from."""

    columns: Columns
    years: Sequence[int | None]
    shapes: GeoSeries | None
    has_landuse: bool
    sampler: Workers | None
    """If given, these workers read some cells of each raster to find problems in them."""

    def open(self, name: str, entry: Variable, *, categorical: bool | None = None) -> Quantity:
        """`categorical` is None for an indicator, which must hold numbers."""
        if entry.metric:
            return self._from_metric(name, entry.metric, entry.land_class)
        if entry.raster or entry.rasters:
            return Quantity(name=name, layers=self._layers(name, entry, bool(categorical)))
        if categorical is None:
            return Quantity(name=name, column=self.columns.numbers(entry.column or name))
        factor = self.columns.factor(entry.column or name, categorical=categorical)
        return Quantity(name=name, column=factor)

    def _from_metric(self, name: str, metric_name: str, land_class: str | None) -> Quantity:
        (metric,) = find_metrics([metric_name])
        if not self.has_landuse:
            raise InputError(f'"{name}" is a landscape metric. Add the land use to measure it on.')
        if (Classes if land_class else Landscapes) not in metric.formulas:
            remedy = "Remove `class`" if land_class else 'Add one, as in class = "forest"'
            level = "the landscape, not of a class" if land_class else "a class"
            raise InputError(f'"{name}": {metric.name} is a metric of {level}. {remedy}.')
        code = list(LAND_CLASSES).index(land_class) if land_class else None
        return Quantity(name=name, metric=metric, code=code)

    def _layers(self, name: str, entry: Variable, categorical: bool) -> list[Surface | _Classes]:
        if self.shapes is None:
            raise InputError(f'"{name}" comes from a raster. Add boundaries or coordinates.')
        problems = Problems()
        layers: list[Surface | _Classes] = []
        named = [entry.raster or (entry.rasters or {}).get(year or 0) for year in self.years]
        for year, section in zip(self.years, named, strict=True):
            with problems.gather():
                if section is None:
                    raise InputError(f'"{name}" has no raster for {year}. Add it to `rasters`.')
                layer = self._layer(name, section.file(year, named), year, entry, categorical)
                # If all years use the same raster, it is read only once.
                alike = (one for one in layers if one.raster.placed == layer.raster.placed)
                layers.append(next(alike, layer) if entry.raster else layer)
        problems.raise_any()
        return layers

    def _layer(
        self, name: str, source: RasterFile, year: int | None, entry: Variable, categorical: bool
    ) -> Surface | _Classes:
        if categorical:
            raster = open_mosaic(source, year=year, blanks=FILLS)
            return _Classes(raster, overlay_units(raster, self.shapes))
        if name == "ndvi" and not entry.valid_range:
            meaning = open_ndvi(source, year=year, role=ADDED)
        else:
            meaning = open_continuous(source, year=year, valid=entry.valid_range)
        surface = Surface.under(meaning, self.shapes)
        if self.sampler:
            surface.probe(self.sampler, label=name)
        return surface
