"""The single step from any column of any layer to Moran's I and LISA clusters."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame
from pydantic import ValidationError

from ecohealth.errors import InputError
from ecohealth.output.csv_file import write_csv
from ecohealth.output.layers.files import write_layers
from ecohealth.output.layers.layout import Theme
from ecohealth.output.staging import staged_folder
from ecohealth.progress import tell
from ecohealth.raster.source import PathText
from ecohealth.spatial.neighbours import Rule
from ecohealth.study.faults import language_of
from ecohealth.study.relate import relate
from ecohealth.study.site.shared import Spatial
from ecohealth.study.steps.layers import files_of, layer_source
from ecohealth.study.steps.origin import with_origin
from ecohealth.study.territory import unit_years, with_shapes
from ecohealth.tables.join import match_rows, year_column, years_in
from ecohealth.tables.read import frame_table, read_table
from ecohealth.tables.table import Table
from ecohealth.vector.read import label_of, read_layer
from ecohealth.vector.units import Units, read_units
from ecohealth.vocabulary.text import Language, Text
from ecohealth.workers import start_workers

OWN_COLUMNS = {"id", "name", "year", "geometry", "data_origin"}
OWN_COLUMNS |= {"lisa_i", "lisa_p", "lisa_q", "quadrant", "cluster"}


@dataclass(frozen=True)
class Clusters:
    """What `clusters` returns."""

    units: GeoDataFrame
    """id, name, year, the column, lisa_i, lisa_p, lisa_q, quadrant and cluster."""
    moran: pd.DataFrame
    """year, n, moran_i, z and p."""
    scatter: pd.DataFrame
    """id, year, standardised and lag."""
    column: str
    """The name of the values in `units`."""
    _inputs: tuple[Path, ...] = field(repr=False)

    def write(self, folder: PathText, *, language: Language = "en") -> list[str]:
        """Write the tables, maps and layers, and return any notices on the writing."""
        from ecohealth.output.figures import write_spatial_figures

        language = language_of(language)
        notices: list[Text] = []
        tables = {"results": self.units, "moran": self.moran, "moran_scatter": self.scatter}
        with staged_folder(
            Path(folder), command="spatial", inputs=self._inputs, notify=notices.append
        ) as staged:
            for stem, table in tables.items():
                write_csv(table, staged / f"{stem}.csv")
            notices += write_layers(
                self.units, staged, Theme(styled_by="cluster", language=language)
            )
            notices += write_spatial_figures(
                self.units,
                self.moran,
                self.scatter,
                self.column,
                staged / "maps",
                language=language,
            )
        return [notice(language) for notice in notices]


def clusters(
    units: PathText | GeoDataFrame,
    *,
    id: str,
    column: str,
    table: PathText | pd.DataFrame | None = None,
    name: str | None = None,
    layer: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    neighbours: Rule = "queen",
    k: int = 4,
    distance_m: float | None = None,
    draws: int = 9999,
    tails: int = 2,
    seed: int = 0,
) -> Clusters:
    """Global and local Moran's I of a column: the layer's own, or one of `table`, joined by id.

    With a `year` column, each year is taken alone.
    """
    settings = _settings(
        neighbours=neighbours, k=k, distance_m=distance_m, draws=draws, tails=tails
    )
    shapes, values = _read_layer(units, id=id, name=name, layer=layer, encoding=encoding)
    if table is None and sheet is not None:
        raise InputError("`sheet` goes with `table`. Name the workbook, or leave it out.")
    if table is not None:
        source = table if isinstance(table, pd.DataFrame) else Path(table)
        values = read_table(source, sheet=sheet, expect=[id, "id", "year", column])
    found = unit_years(shapes.frame[["id", "name"]], years_in(values))
    match = match_rows(values, found, id=id if values.has(id) or not values.has("id") else "id")
    shown = "value" if values.find(column).casefold() in OWN_COLUMNS else values.find(column)
    found[shown] = match.take(values.numbers(column))
    with start_workers() as workers:
        related = relate(found, shown, shapes.frame.geometry, settings, seed, workers)
    tell(notice.en for notice in (*shapes.notices, *match.notices, *related.notices))
    files = files_of(units)
    files += [] if table is None or isinstance(table, pd.DataFrame) else [Path(table)]
    return Clusters(
        units=with_origin(with_shapes(found.join(related.local), shapes.frame.geometry), values),
        moran=with_origin(related.tables["moran"], values),
        scatter=with_origin(related.tables["moran_scatter"], values),
        column=shown,
        _inputs=tuple(file.absolute() for file in files),
    )


def _settings(**options: object) -> Spatial:
    try:
        return Spatial.model_validate(options)
    except ValidationError as error:
        faults = (f"{''.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
        raise InputError(*(fault.removeprefix(": Value error, ") for fault in faults)) from None


def _read_layer(
    source: PathText | GeoDataFrame, *, id: str, name: str | None, **options: Any
) -> tuple[Units, Table]:
    """The units, and all the layer's rows: one of several years holds each unit more than once."""
    source = layer_source(source)
    stored = read_layer(source, **options)
    rows = frame_table(stored, label_of(source, options["layer"]))
    if name is None and rows.has("name"):
        name = "name"
    if (year := year_column(rows)) and len(years_in(rows)) > 1:
        rows.require_unique(id, year)
        source, options = stored[np.asarray(~rows.ids(id).duplicated())], {}
    return read_units(source, id=id, name=name, points=True, **options), rows
