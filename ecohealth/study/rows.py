"""The rows of a table of results: their keys and their shapes."""

import pandas as pd
from geopandas import GeoDataFrame, GeoSeries


def with_shapes(rows: pd.DataFrame, shapes: GeoSeries | None) -> pd.DataFrame:
    """`rows` has each shape once for each year, the years in turn."""
    if shapes is None:
        return rows
    return GeoDataFrame(rows, geometry=shapes.take(rows.index % len(shapes)).set_axis(rows.index))


def keys_of(table: pd.DataFrame) -> pd.DataFrame:
    """The id and year of each row, numbered from 0. A table without years gets missing ones."""
    keys = pd.DataFrame(table).reindex(columns=["id", "year"])
    return keys.astype({"year": "Int64"}).reset_index(drop=True)
