"""Lays out a result as GIS layers, with field names that each format accepts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoSeries

from ecohealth.model.column import Column
from ecohealth.views.documents import Layers
from ecohealth.vocabulary.text import Language, Text

_SHAPEFILE_CHARACTERS = 10
# Names that GeoPackage, GDAL or ArcGIS reserve.
_RESERVED = ("fid", "geom", "geometry", "shape", "objectid", "oid")
MOST_FIELDS = 255  # The limit for a shapefile that ArcGIS can open.


@dataclass(frozen=True)
class Field:
    column: Column
    year: int | None
    """Set in the layer of all years."""
    name: str
    short_name: str

    @property
    def alias(self) -> Text:
        title = self.column.heading
        return (
            title if self.year is None else Text("{a} {b}", "{a} {b}").format(a=title, b=self.year)
        )


def name_fields(columns: Sequence[tuple[Column, int | None]]) -> list[Field]:
    """Name each column, or each column's year, so that no two names differ in case alone.

    >>> columns = [Column(name, Text("", "")) for name in ("cohesion", "COHESION", "降水", "FID")]
    >>> [f.short_name for f in name_fields([(column, None) for column in columns])]
    ['cohesion', 'COHESION2', 'var', 'FID2']
    >>> [f.short_name for f in name_fields([(column, 2010) for column in columns[:2]])]
    ['cohes_2010', 'COHE2_2010']
    """
    names, short_names = set(_RESERVED), set(_RESERVED)
    fields = []
    for column, year in columns:
        suffix = "" if year is None else f"_{year}"
        name = _unused(column.name, suffix, names, most=len(column.name) + len(suffix) + 9)
        short = _unused(_ascii(column, year), suffix, short_names, most=_SHAPEFILE_CHARACTERS)
        fields.append(Field(column, year, name, short))
    return fields


def field_dictionary(fields: Sequence[Field], language: Language) -> pd.DataFrame:
    rows = [
        (
            f.short_name,
            f.name,
            f.column.label(language),
            f.year,
            f.column.unit(language),
            f.column.meaning(language),
        )
        for f in fields
    ]
    columns = ["shapefile_field", "field", "label", "year", "unit", "meaning"]
    return pd.DataFrame(rows, columns=columns).astype({"year": "Int32"}).drop_duplicates()


def _ascii(column: Column, year: int | None) -> str:
    if year is not None and column.year_field:
        return column.year_field
    letters = re.sub(r"[^A-Za-z0-9]+", "_", column.field or column.name).strip("_")
    return letters if letters[:1].isalpha() else f"var{letters}"


def _unused(stem: str, suffix: str, taken: set[str], *, most: int) -> str:
    tails = (f"{number}{suffix}" for number in chain([""], count(2)))
    names = (stem[: most - len(tail)] + tail for tail in tails)
    name = next(name for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    return name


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
    shapes = _one_type(view.shapes)

    def layer(suffix: str, fields: list[Field], table: pd.DataFrame) -> Layer:
        last = {field.column.name: field for field in fields}
        table = table.set_axis([field.name for field in fields], axis="columns")
        name = "_".join(filter(None, [view.name, suffix]))
        styled = [last[one] for one in view.styles if one in last]
        return Layer(name, fields, table, shapes.take(table.index.to_numpy()), styled)

    fields = name_fields([(view.columns[name], None) for name in rows.columns])
    layers = [layer(period.label, fields, rows.iloc[own]) for period, own in view.periods.items()]
    if len(layers) > 1:
        fields = _fields_of_all_years(view)
        layers.append(layer("all_years", fields, _table_of_all_years(rows, view, fields)))
    return layers


def _fields_of_all_years(view: Layers) -> list[Field]:
    """As many of the yearly columns as fit."""
    columns, first = [view.columns[name] for name in view.rows.columns], list(view.first)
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
    once = first.assign(**{one.name: first["id"].map(values) for one, values in view.overall})
    parts = [(once if f.year is None else by_year[f.year])[f.column.name] for f in fields]
    return pd.concat(parts, axis="columns")


def _one_type(shapes: GeoSeries) -> GeoSeries:
    """Clipping can leave stray lines and points beside a polygon, which no layer can hold."""
    result = shapes.to_numpy().copy()
    for row in np.flatnonzero(shapes.geom_type == "GeometryCollection"):
        parts = shapely.get_parts(result[row])
        result[row] = shapely.union_all(parts[shapely.get_dimensions(parts) == 2])
    dimensions = shapely.get_dimensions(result)
    result[shapely.is_empty(result) | (dimensions < dimensions.max(initial=0))] = None
    return GeoSeries(result, crs=shapes.crs)
