"""Lays out the rows of a result as layers: one for each year, and a wide one of all years."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame, GeoSeries

from ecohealth.model.palette import CLUSTER_COLOURS, NO_DATA_COLOUR, grade_colours
from ecohealth.output.csv_file import without_geometry
from ecohealth.output.display import are_partial, marked_simulated
from ecohealth.output.handover import years_of
from ecohealth.output.layers.fields import Field, name_fields
from ecohealth.vocabulary.column import Column
from ecohealth.vocabulary.columns import describe
from ecohealth.vocabulary.health_columns import SHARE_CHANGES
from ecohealth.vocabulary.terms import CLUSTERS, GROUPS, NO_DATA
from ecohealth.vocabulary.text import Language, Text
from ecohealth.vocabulary.values import GRADES

MOST_FIELDS = 255  # In a shapefile that ArcGIS can open.
_SAME_EVERY_YEAR = ("id", "name", "system", "data_origin")
_ONLY_BY_YEAR = (
    "year",
    "note",
    "area_km2",
    "coverage",
    "borderline",
    "quadrant",
    "lisa_",
    "share_",
)
_INDEX_CHANGE = replace(
    describe("index_change"),
    field="ch_index",
    meaning=Text(
        "The last year's index minus the first's, from the data that both have",
        "末期健康指数减初期健康指数，仅依据两期共有的数据",
    ),
)
_CHANGES = (_INDEX_CHANGE, *SHARE_CHANGES.values())
_PARTIAL = Text(", partial", "，不完整")
_RELATIVE = Text("{label} (relative)", "{label}（相对等级）")


@dataclass(frozen=True, kw_only=True)
class Theme:
    """What the layers are about, and how they are worded."""

    kind: Literal["health", "stability"] = "health"
    styled_by: Literal["grade", "cluster"] = "grade"
    indicators: Sequence[Column] = ()
    language: Language = "en"
    relative: bool = False
    simulated: bool = False
    change: pd.DataFrame | None = None
    """What changed from the first year to the last, by id."""

    def legend(self, column: str) -> dict[int | str, tuple[str, str]]:
        """The label and colour of each grade or cluster."""
        if column == "cluster":
            return {k: (label(self.language), CLUSTER_COLOURS[k]) for k, label in CLUSTERS.items()}
        colours, labels = grade_colours(self.kind), GRADES[self.kind]
        if self.relative:
            labels = {grade: _RELATIVE.format(label=label) for grade, label in labels.items()}
        return {grade: (label(self.language), colours[grade]) for grade, label in labels.items()}


@dataclass(frozen=True)
class Layer:
    name: str
    fields: list[Field]
    table: pd.DataFrame
    """Its columns are the fields' names."""
    shapes: GeoSeries
    styled: list[Field]
    """The fields that get a style, the default first."""


def lay_out(units: GeoDataFrame, theme: Theme) -> list[Layer]:
    stem = theme.kind if theme.styled_by == "grade" else "clusters"
    units = units.reset_index(drop=True)
    shapes = _one_type(units.geometry)
    styled: list[str] = [
        name for name in dict.fromkeys([theme.styled_by, "cluster"]) if name in units
    ]
    table = _with_legends(without_geometry(units), styled, theme)
    columns = [describe(name, theme.indicators, kind=theme.kind) for name in table.columns]
    years = years_of(table, theme.kind)

    def layer(name: str, fields: list[Field], rows: pd.DataFrame) -> Layer:
        last = {field.column.name: field for field in fields}
        rows = rows.set_axis([field.name for field in fields], axis="columns")
        return Layer(name, fields, rows, shapes[rows.index], [last[s] for s in styled if s in last])

    fields = name_fields([(column, None) for column in columns])
    if not years:
        return [layer(stem, fields, table)]
    layers = [layer(f"{stem}_{int(y)}", fields, rows) for y, rows in table.groupby("year")]
    if len(years) > 1:
        change = pd.DataFrame() if theme.change is None else theme.change
        changes = [column for column in _CHANGES if column.name in change]
        table = table.assign(**{one.name: table["id"].map(change[one.name]) for one in changes})
        fields = _wide_fields(columns, changes, years, styled)
        layers.append(layer(f"{stem}_all_years", fields, _wide_table(table, fields)))
    return layers


def _with_legends(table: pd.DataFrame, styled: list[str], theme: Theme) -> pd.DataFrame:
    """Add labels and colours as fields, which is how ArcGIS can take them."""
    for name in styled:
        legend = theme.legend(name)
        missing = (NO_DATA(theme.language), NO_DATA_COLOUR)
        for part, suffix in enumerate(("label", "colour")):
            words = table[name].astype(object).map({k: v[part] for k, v in legend.items()})
            table = table.assign(
                **{f"{name}_{suffix}": words.astype(object).where(words.notna(), missing[part])}
            )
    if "grade" in styled and (partial := are_partial(table)).any():
        labels = table["grade_label"][partial]
        table.loc[partial, "grade_label"] = labels + _PARTIAL(theme.language)
    return marked_simulated(table, theme.language) if theme.simulated else table


def _wide_fields(
    columns: list[Column], changes: list[Column], years: list[int], styled: list[str]
) -> list[Field]:
    """As many of the yearly columns as fit, the styled ones and the index first."""
    once = [column for column in columns if column.name in _SAME_EVERY_YEAR]
    yearly = [c for c in columns if c not in once and not c.name.startswith(_ONLY_BY_YEAR)]
    first = [styled[0], "index", *styled[1:], "partial", f"{styled[0]}_label"]
    first += [f"{styled[0]}_colour", "score", *GROUPS, "vor"]
    yearly.sort(key=lambda c: first.index(c.name) if c.name in first else len(first))
    yearly = yearly[: max(1, (MOST_FIELDS - len(once) - len(changes)) // len(years))]
    dated = [(column, year) for column in yearly for year in years]
    return name_fields([*((c, None) for c in once), *dated, *((c, None) for c in changes)])


def _wide_table(table: pd.DataFrame, fields: list[Field]) -> pd.DataFrame:
    """A row for each unit, under the index of its first row."""
    first = table.drop_duplicates("id")
    by_year = {
        year: rows.set_index("id", drop=False).reindex(first["id"]).set_axis(first.index)
        for year, rows in table.groupby("year")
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
