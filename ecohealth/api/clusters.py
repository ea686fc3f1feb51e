"""The single step from any column of any layer to Moran's I and LISA clusters."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame

from ecohealth.api.described import described, description_of
from ecohealth.errors import InputError
from ecohealth.model.assessment import Description, with_origin
from ecohealth.model.period import rows_by_year, unit_years, with_shapes
from ecohealth.model.shared_columns import MARKS
from ecohealth.output.csv_file import write_csv
from ecohealth.output.layers.files import write_layers
from ecohealth.output.staging import staged_folder
from ecohealth.progress import tell
from ecohealth.raster.source import PathText
from ecohealth.study.faults import language_of
from ecohealth.study.relate import MORAN, MORAN_SCATTER, relate
from ecohealth.study.site import Spatial
from ecohealth.study.site_file import read_keys
from ecohealth.tables.join import PLACEHOLDER, Match, match_rows, stack_years, year_column, years_in
from ecohealth.tables.paths import as_path
from ecohealth.tables.read import read_table
from ecohealth.tables.table import Table
from ecohealth.vector.read import LayerFile, LayerSource, as_layer_file, fields_of, read_layer
from ecohealth.vector.units import DISSOLVE_HINT, Units, dissolve_rows, ids_in, read_units
from ecohealth.views.documents import Credits
from ecohealth.views.maps import usual_names
from ecohealth.views.of_units import UnitViews
from ecohealth.vocabulary.terms import Rule
from ecohealth.vocabulary.text import Language, Text
from ecohealth.workers import start_workers

OWN_COLUMNS = {"id", "name", "year", "geometry", *(mark.name for mark in MARKS)}
OWN_COLUMNS |= {"lisa_i", "lisa_p", "lisa_q", "quadrant", "cluster"}


@dataclass(frozen=True)
class Clusters:
    """What `clusters` returns.

    Attributes
    ----------
    units : GeoDataFrame
        `id`, `name`, `year`, the tested column, `lisa_i`, `lisa_p`, `lisa_q`, `quadrant` and
        `cluster`, for each unit and year.
    moran : DataFrame
        `year`, `n`, `moran_i`, `z` and `p`: the global test of each year.
    scatter : DataFrame
        `id`, `year`, `standardised` and `lag`: the points of the Moran scatterplot.
    column : str
        The name of the tested column in `units`.

    Examples
    --------
    >>> import ecohealth
    >>> grades = "data/yunnan/published_grades.csv"
    >>> borders = "data/yunnan/prefectures.geojson"
    >>> found = ecohealth.clusters(borders, id="adcode", table=grades, column="grade")
    >>> len(found.units), found.moran["year"].tolist()
    (48, [2000, 2010, 2020])
    """

    units: GeoDataFrame
    moran: pd.DataFrame
    scatter: pd.DataFrame
    column: str
    _description: Description = field(repr=False)
    _inputs: tuple[Path, ...] = field(repr=False)

    def write(self, folder: PathText, *, language: Language = "en") -> list[str]:
        """Write the tables, maps and GIS layers to a folder.

        Parameters
        ----------
        folder : path
            The output folder.
        language : {"en", "zh"}
            The language of the maps and of the layers' labels.

        Returns
        -------
        list of str
            Any notices about the writing.

        Examples
        --------
        >>> import ecohealth, os
        >>> borders = "data/yunnan/prefectures.geojson"
        >>> found = ecohealth.clusters(borders, id="adcode", column="adcode")
        >>> notices = found.write("results/clusters")
        >>> os.path.exists("results/clusters/maps/cluster.png")
        True
        """
        from ecohealth.output.figures.drawing import write_figures
        from ecohealth.output.figures.fonts import drawn_language

        def views(language: Language) -> UnitViews:
            credits, names = Credits(language=language), usual_names(self.units)
            return UnitViews(self.units, self._description, credits, names=names)

        language, folder = language_of(language), as_path(folder)
        layers = views(language).layers("clusters", rows_by_year(self.units), ["cluster"])
        drawn = views(drawn_language(language))
        figures = {
            "value": drawn.map(self.column),
            "cluster": drawn.map("cluster"),
            "quadrant": drawn.map("quadrant"),
            "moran_scatter": drawn.moran(self.scatter, self.moran, self.column),
        }
        notices: list[Text] = []
        tables = {"results": self.units, "moran": self.moran, "moran_scatter": self.scatter}
        with staged_folder(
            folder, command="spatial", inputs=self._inputs, notify=notices.append
        ) as new:
            for name, table in tables.items():
                write_csv(table, new / f"{name}.csv")
            notices += write_layers(layers, new) if layers else ()
            notices += write_figures(drawn.figures_of(figures.items()), new / "maps")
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
    """Find the global Moran's I and the LISA clusters of one column.

    If the values have a `year` column, or a column for each year, each year is tested alone.

    Parameters
    ----------
    units : path, GeoDataFrame or LayerFile
        The layer of polygons or points.
    id : str, optional
        The field that identifies each unit. Needed if there is more than one unit.
    column : str
        The values to test: a field of the layer, or a column of `table`.
    table : path or DataFrame, optional
        A table that holds `column`. It is joined to the layer by `id`.
    name : str, optional
        The field of the units' names. By default `name`, if the layer has it.
    layer : str, optional
        The layer's name, in a file that holds several.
    encoding : str, optional
        The text encoding of the layer, if it is not detected correctly.
    sheet : str, optional
        The sheet of `table`, if that is a workbook.
    table_encoding : str, optional
        The text encoding of `table`, if it is not detected correctly.
    neighbours : {"queen", "rook", "nearest", "distance"}
        Which units are neighbours: those that touch, those that share a border, the `k` nearest,
        or those within `distance_m`.
    k : int
        The number of neighbours, for `"nearest"`.
    distance_m : float, optional
        The largest distance between centres in metres, for `"distance"`.
    draws : int
        The number of random permutations in each test.
    tails : {2, 1}
        `1` gives the one-tailed p value that GeoDa reports.
    seed : int
        The random seed.

    Returns
    -------
    Clusters
        The tests of each unit and of each year.

    Examples
    --------
    >>> import ecohealth
    >>> grades = "data/yunnan/published_grades.csv"
    >>> borders = "data/yunnan/prefectures.geojson"
    >>> found = ecohealth.clusters(borders, id="adcode", table=grades, column="grade")
    >>> found.moran["moran_i"].round(2).tolist()
    [0.3, 0.36, 0.26]
    """
    keys = {"neighbours": neighbours, "k": k, "distance_m": distance_m}
    settings = read_keys(keys | {"draws": draws, "tails": tails}, Spatial)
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
        key = id if id and (values.has(id) or not values.has("id")) else "id"
        match = match_rows(values, found, id=key)
    shown = values.find(column)
    shown = "value" if shown.casefold() in OWN_COLUMNS or PLACEHOLDER in shown else shown
    found[shown] = match.take(values.numbers(column))
    about = description_of(file.path if table is None else table, values).with_clusters_of(shown)
    if about.column(shown).can_be_partial and values.has("partial"):
        found["partial"] = match.take(values.text("partial").str.casefold()).isin(["true", "1"])
    geometry = shapes.frame.geometry
    with start_workers() as workers:
        related = relate(found, rows_by_year(found), shown, geometry, settings, seed, workers)
    tell(notice.en for notice in (*shapes.notices, *match.notices, *related.notices))
    files = file.files
    files += [] if table is None or isinstance(table, pd.DataFrame) else [Path(table)]
    rows = with_shapes(found.join(related.local), geometry)
    return Clusters(
        units=described(GeoDataFrame(rows), about),
        moran=with_origin(related.tables[MORAN], about.simulated),
        scatter=with_origin(related.tables[MORAN_SCATTER], about.simulated),
        column=shown,
        _description=about,
        _inputs=tuple(file.absolute() for file in files),
    )


def _read_layer(
    file: LayerFile, *, id: str | None, name: str | None, column: str | None
) -> tuple[Units, Table]:
    """Return the units and all the rows. A layer of several years repeats each unit."""
    stored = read_layer(file)
    rows = fields_of(stored, file)
    if file.dissolve:
        keeping = [one for one in (name, column) if one and rows.has(one)]
        stored = dissolve_rows(stored, file, by=id, keeping=keeping)
        rows = fields_of(stored, file)
    if name is None and rows.has("name"):
        name = "name"
    if id is not None and (year := year_column(rows)) and len(years_in(rows)) > 1:
        rows.require_unique(id, year, hint=DISSOLVE_HINT)
        stored = stored[np.asarray(~ids_in(rows, id).duplicated())]
    file = replace(file, dissolve=False)
    return read_units(file, id=id, name=name, points=True, stored=stored), rows
