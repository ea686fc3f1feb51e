"""The single step from any column of any layer to Moran's I and LISA clusters."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame
from pydantic import ValidationError

from ecohealth.api.origin import with_origin
from ecohealth.errors import InputError
from ecohealth.model.period import unit_years
from ecohealth.output.csv_file import write_csv
from ecohealth.output.display import PARTLY_KNOWN
from ecohealth.output.layers.files import write_layers
from ecohealth.output.layers.layout import Theme
from ecohealth.output.staging import staged_folder
from ecohealth.progress import tell
from ecohealth.raster.source import PathText
from ecohealth.spatial.neighbours import Rule
from ecohealth.study.faults import language_of
from ecohealth.study.relate import relate
from ecohealth.study.rows import with_shapes
from ecohealth.study.site import Spatial
from ecohealth.tables.join import Match, match_rows
from ecohealth.tables.paths import as_path
from ecohealth.tables.read import read_table
from ecohealth.tables.table import Table
from ecohealth.tables.years import PLACEHOLDER, stack_years, year_column, years_in
from ecohealth.vector.read import fields_of, read_layer
from ecohealth.vector.source import LayerFile, LayerSource, as_layer_file
from ecohealth.vector.units import Units, dissolve_rows, ids_in, require_unique, units_of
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
            as_path(folder), command="spatial", inputs=self._inputs, notify=notices.append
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
    units: LayerSource,
    *,
    id: str | None = None,
    column: str,
    table: PathText | pd.DataFrame | None = None,
    name: str | None = None,
    layer: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    table_encoding: str | None = None,
    neighbours: Rule = "queen",
    k: int = 4,
    distance_m: float | None = None,
    draws: int = 9999,
    tails: int = 2,
    seed: int = 0,
) -> Clusters:
    """Global and local Moran's I of a column: the layer's own, or one of `table`, joined by id.

    With a `year` column, or a column for each year, each year is taken alone.
    """
    settings = _settings(
        neighbours=neighbours, k=k, distance_m=distance_m, draws=draws, tails=tails
    )
    file = as_layer_file(units, layer=layer, encoding=encoding)
    shapes, values = _read_layer(file, id=id, name=name, column=column if table is None else None)
    if table is None and sheet is not None:
        raise InputError("`sheet` goes with `table`. Name the workbook, or leave it out.")
    option = "`table_encoding` (--table-encoding)"
    if table is None and table_encoding is not None:
        raise InputError(f"{option} goes with `table`. Name the table, or leave it out.")
    if table is not None:
        expect = [id or "id", "id", "year", column]
        values = read_table(
            table, sheet=sheet, encoding=table_encoding, encoding_option=option, expect=expect
        )
    values = stack_years(values, [column])
    found = unit_years(shapes.frame[["id", "name"]], years_in(values))
    if id is None and table is None:  # One unit, which has a row for each year.
        match = Match(np.arange(len(found)), ())
    else:
        match = match_rows(
            values, found, id=id if id and (values.has(id) or not values.has("id")) else "id"
        )
    shown = values.find(column)
    shown = "value" if shown.casefold() in OWN_COLUMNS or PLACEHOLDER in shown else shown
    found[shown] = match.take(values.numbers(column))
    if shown in PARTLY_KNOWN and values.has("partial"):
        found["partial"] = match.take(values.text("partial").str.casefold()).isin(["true", "1"])
    with start_workers() as workers:
        related = relate(found, shown, shapes.frame.geometry, settings, seed, workers)
    tell(notice.en for notice in (*shapes.notices, *match.notices, *related.notices))
    files = file.files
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
    file: LayerFile, *, id: str | None, name: str | None, column: str | None
) -> tuple[Units, Table]:
    """The units, and all the layer's rows: one of several years holds each unit more than once."""
    stored = read_layer(file)
    rows = fields_of(stored, file)
    if file.dissolve:
        keeping = [one for one in (name, column) if one and rows.has(one)]
        stored = dissolve_rows(stored, file, by=id, keeping=keeping)
        rows = fields_of(stored, file)
    if name is None and rows.has("name"):
        name = "name"
    if id is not None and (year := year_column(rows)) and len(years_in(rows)) > 1:
        require_unique(rows, id, year)
        stored = stored[np.asarray(~ids_in(rows, id).duplicated())]
    return units_of(stored, replace(file, dissolve=False), id=id, name=name, points=True), rows
