"""Reads the quadrats of a survey: their table, their groups, and their locations if given."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame, GeoSeries

from ecohealth.errors import InputError, Problems
from ecohealth.stability.site import QuadratsSection
from ecohealth.study.inputs import paths_among
from ecohealth.tables.join import match_rows
from ecohealth.tables.read import read_table
from ecohealth.tables.table import Table
from ecohealth.vector.quadrats import points_from, squares
from ecohealth.vector.read import as_layer_file
from ecohealth.vector.units import read_units
from ecohealth.vocabulary.text import Text

LAYER_ENDINGS = (".shp", ".gpkg", ".geojson", ".json", ".kml", ".kmz", ".gdb", ".fgb", ".zip")


@dataclass(frozen=True, kw_only=True)
class Quadrats:
    table: Table
    labels: pd.DataFrame
    """The columns `id` and `group`."""
    shapes: GeoSeries | None
    """Points or polygons, as they are drawn."""
    notices: tuple[Text, ...]
    files: list[Path]


def read_quadrats(section: QuadratsSection, columns: Sequence[str]) -> Quadrats:
    """`columns` are expected in the table, which helps to find its header."""
    shapes: GeoSeries | None = None
    files, source = paths_among([section.path]), _layer_source(section.path)
    notices: list[Text] = []
    _refuse_unused_keys(section, is_layer=source is not None)
    if source is not None:
        file = section.file(source)
        layer = read_units(file, id=section.id, points=True)
        table, shapes, files = layer.attributes, layer.frame.geometry, file.files
        notices += layer.notices
    else:
        expected = [section.id, section.group, *columns]
        key = "table_encoding" if section.shapes else "encoding"
        table = read_table(
            section.path,
            sheet=section.sheet,
            encoding=getattr(section, key),
            encoding_option=f"`{key}`",
            expect=expected,
        ).where(section.where)
        notices += table.notices
    problems = Problems()
    with problems.gather():
        ids = table.ids(section.id)
        table.require_unique(section.id)
    with problems.gather():
        table.refuse(
            section.group, table.text(section.group) == "", "the group is empty. Fill it in."
        )
        groups = table.ids(section.group)
    problems.raise_any()
    if section.x and section.y and section.crs:
        shapes = points_from(table, x=section.x, y=section.y, crs=section.crs)
    elif section.shapes:
        # The section's `where` is for its table. Its other keys describe this layer.
        keys_beside = section.model_dump(
            include={"layer", "encoding", "crs", "dissolve"}, exclude_defaults=True
        )
        file = as_layer_file(section.shapes.file(section.shapes.path), **keys_beside)
        layer = read_units(file, id=section.id, points=True)
        keys = pd.DataFrame({"id": ids, "year": pd.NA})
        match = match_rows(layer.attributes, keys, id=section.id)
        matched = match.take(layer.frame.geometry).to_numpy()
        matched = np.where(pd.isna(matched), np.array(shapely.Point()), matched)
        shapes = GeoSeries(matched, crs=layer.frame.crs)
        notices += [*layer.notices, *match.notices]
        files += file.files
    if shapes is not None and shapes.crs and section.size_m:
        sized = squares(shapes, section.size_m).to_crs(shapes.crs)
        shapes = sized.where(shapes.geom_type == "Point", shapes)
    labels = pd.DataFrame({"id": ids, "group": groups})
    return Quadrats(table=table, labels=labels, shapes=shapes, notices=tuple(notices), files=files)


def _layer_source(source: Path | pd.DataFrame) -> Path | GeoDataFrame | None:
    """Return the source if it is a GIS layer, and None if it is a table."""
    if isinstance(source, Path):
        return source if source.suffix.lower() in LAYER_ENDINGS else None
    return source if isinstance(source, GeoDataFrame) else None


def _refuse_unused_keys(section: QuadratsSection, *, is_layer: bool) -> None:
    has_layer, problems = is_layer or section.shapes, []
    source = section.path if isinstance(section.path, Path) else "quadrats"
    if is_layer and section.sheet:
        problems.append(f"{source}: `sheet` is for a workbook. Remove it.")
    for key in "layer", "dissolve":
        if getattr(section, key) and not has_layer:
            problems.append(f"{source}: `{key}` is for a GIS layer. Remove it.")
    if section.table_encoding and (is_layer or not section.shapes):
        problems.append("`table_encoding` is for a table with `shapes`. Use `encoding` instead.")
    spatial_keys = [k for k in ("crs", "size_m", "context_m") if k in section.model_fields_set]
    if spatial_keys and not (has_layer or section.x):
        problems.append(
            f"`{spatial_keys[0]}` needs the locations of the quadrats. Give `x`, `y` and `crs`, "
            "or remove it."
        )
    if problems:
        raise InputError(*problems)
