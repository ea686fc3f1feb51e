"""Lays out the rows of a result as layers: one for each year, and a wide one of all years."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoSeries

from ecohealth.output.layers.fields import Field, name_fields
from ecohealth.views.documents import Layers

MOST_FIELDS = 255  # In a shapefile that ArcGIS can open.


@dataclass(frozen=True)
class Layer:
    name: str
    fields: list[Field]
    table: pd.DataFrame
    """Its columns are the fields' names."""
    shapes: GeoSeries
    styled: list[Field]
    """The fields that get a style, the default first."""


def lay_out(view: Layers) -> list[Layer]:
    rows = view.rows.reset_index(drop=True)
    shapes = _one_type(view.shapes.reset_index(drop=True))

    def layer(suffix: str, fields: list[Field], table: pd.DataFrame) -> Layer:
        last = {field.column.name: field for field in fields}
        table = table.set_axis([field.name for field in fields], axis="columns")
        name = "_".join(filter(None, [view.name, suffix]))
        styled = [last[one] for one in view.styles if one in last]
        return Layer(name, fields, table, shapes[table.index], styled)

    fields = name_fields([(view.columns[name], None) for name in rows])
    layers = [layer(period.label, fields, rows.iloc[own]) for period, own in view.periods.items()]
    if len(layers) > 1:
        fields = _fields_of_all_years(view)
        rows = rows.assign(**{one.name: rows["id"].map(values) for one, values in view.overall})
        layers.append(layer("all_years", fields, _table_of_all_years(rows, view, fields)))
    return layers


def _fields_of_all_years(view: Layers) -> list[Field]:
    """As many of the yearly columns as fit."""
    columns, first = [view.columns[name] for name in view.rows], list(view.first)
    once = [(column, None) for column in columns if column.all_years == "once"]
    overall = [(column, None) for column, _ in view.overall]
    yearly = [column for column in columns if column.all_years == "yearly"]
    yearly.sort(key=lambda c: first.index(c.name) if c.name in first else len(first))
    yearly = yearly[: max(1, (MOST_FIELDS - len(once) - len(overall)) // len(view.periods))]
    dated = [(column, period.year) for column in yearly for period in view.periods]
    return name_fields([*once, *dated, *overall])


def _table_of_all_years(rows: pd.DataFrame, view: Layers, fields: list[Field]) -> pd.DataFrame:
    """A row for each unit, under the index of its first row."""
    first, by_id = rows.drop_duplicates("id"), rows.set_index("id", drop=False)
    by_year = {
        period.year: by_id.iloc[own].reindex(first["id"]).set_axis(first.index)
        for period, own in view.periods.items()
    }
    parts = [(first if f.year is None else by_year[f.year])[f.column.name] for f in fields]
    return pd.concat(parts, axis="columns")


def _one_type(shapes: GeoSeries) -> GeoSeries:
    """Clipping can leave stray lines and points beside a polygon, which no layer can hold."""
    result = shapes.to_numpy().copy()
    for row in np.flatnonzero(shapes.geom_type == "GeometryCollection"):
        parts = shapely.get_parts(result[row])
        result[row] = shapely.union_all(parts[shapely.get_dimensions(parts) == 2])
    dimensions = shapely.get_dimensions(result)
    result[shapely.is_empty(result) | (dimensions < dimensions.max(initial=0))] = None
    return GeoSeries(result, index=shapes.index, crs=shapes.crs)
