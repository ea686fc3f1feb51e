"""The rows of a table of results: their keys and their shapes."""

import pandas as pd
from geopandas import GeoDataFrame, GeoSeries


def with_shapes(rows: pd.DataFrame, shapes: GeoSeries | None) -> pd.DataFrame:
    """Add the shapes to a table that has a row for each year and shape, year by year."""
    if shapes is None:
        return rows
    repeated = shapes.take(rows.index.to_numpy() % len(shapes))
    return GeoDataFrame(rows, geometry=repeated.set_axis(rows.index))


def keys_of(table: pd.DataFrame) -> pd.DataFrame:
    """Return the id and year of each row. If the table has no years, they are missing values."""
    keys = pd.DataFrame(table).reindex(columns=["id", "year"])
    return keys.astype({"year": "Int64"}).reset_index(drop=True)
