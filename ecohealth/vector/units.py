"""Turns a layer into units: valid shapes, each with an id and a name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from ecohealth.arrays import Bools, Ints
from ecohealth.errors import InputError, listing
from ecohealth.tables.cells import as_id, as_text
from ecohealth.tables.join import year_column
from ecohealth.tables.table import Table, exclusion
from ecohealth.vector.read import LayerFile, LayerSource, as_layer_file, fields_of, read_layer
from ecohealth.vector.shapes import merge, repair
from ecohealth.vocabulary.text import Remarks, Text, some

# The id of the only unit, when a whole raster or a layer without ids is measured.
WHOLE = "all"
DISSOLVE_HINT = "If they are parts of one unit, set `dissolve`."

REPAIRED = Text("invalid outline repaired", "边界几何无效，已修复")
EMPTY = Text("no outline", "无边界几何")
NAMELESS = Text(
    '{source}: these rows have no "{field}", and are labelled by their id: {ids}. If they are not '
    "units, such as a boundary line, leave them out with {how}.",
    "{source}：以下各行的“{field}”为空，已用编号代替：{ids}。如果它们不是评价单元（如境界线），"
    "可用 `where` 排除。",
)
_NOTICES = {
    REPAIRED: Text(
        "{source}: invalid outlines were repaired ({n:,}): {ids}.",
        "{source}：已修复{n:,}个单元的无效边界：{ids}。",
    ),
    EMPTY: Text(
        "{source}: units without an outline cannot be measured or mapped ({n:,}): {ids}.",
        "{source}：有{n:,}个单元没有边界几何，无法量算或制图：{ids}。",
    ),
}


@dataclass(frozen=True, eq=False)
class Units:
    frame: GeoDataFrame
    """`id`, `name` and `geometry`, in the file's order."""
    attributes: Table
    """The layer's fields, row for row. After a dissolve, those that agree within every unit."""
    remarks: Remarks
    notices: tuple[Text, ...]


def read_units(
    source: LayerSource,
    *,
    id: str | None,
    name: str | None = None,
    points: bool = False,
    numbered: bool = False,
    stored: GeoDataFrame | None = None,
    **keywords: Any,
) -> Units:
    """Keep the rows that pass `where`; then, with `dissolve`, merge those that share an id.

    `keywords` are fields of `LayerFile`. Without an `id`, the layer must have one row or be
    dissolved, unless `numbered` asks for the row numbers as ids. `stored` holds the rows, if
    `read_layer` has already read them.
    """
    file = as_layer_file(source, **keywords)
    stored = read_layer(file) if stored is None else stored
    table, label = fields_of(stored, file), str(file)
    shapes, repaired = _shapes(stored, table, points=points and not file.dissolve)
    if id is not None:
        ids = ids_in(table, id)
        if not file.dissolve:
            table.require_unique(id, hint=DISSOLVE_HINT)
    elif numbered and not file.dissolve:
        ids = pd.Series(table.rows).astype(str)
    elif len(table) == 1 or file.dissolve:
        ids = pd.Series([WHOLE] * len(table))
    else:
        raise InputError(
            f"{label}: it has {len(table):,} rows, and `id` is missing. Name a field that is "
            f"different in each row ({listing(_keys(table)) or 'there is none yet'}), or set "
            "`dissolve` to make them one unit."
        )
    names = ids if name is None else table.text(name)

    if file.dissolve:
        groups = pd.factorize(ids)[0]
        fault = (
            "the name differs from that of the first row with the same id. Choose a field that "
            "names the merged units, or remove `name`."
        )
        first = _first_rows(table, groups, [] if name is None else [name], fault)
        shapes = _dissolved(shapes, groups, stored)
        repaired = np.bincount(groups, repaired) > 0
        table = _shared_fields(table, groups, first)
        ids, names = (column.iloc[first].reset_index(drop=True) for column in (ids, names))

    empty = shapely.is_empty(shapes)
    if empty.all():
        raise InputError(f"{label}: none of its rows has a shape. Export it again from a GIS.")
    columns = {"id": ids, "name": names.where(names != "", ids)}
    remarks = {kind: rows for kind, rows in ((REPAIRED, repaired), (EMPTY, empty)) if rows.any()}
    notices = [_notice(kind, rows, ids, label) for kind, rows in remarks.items()]
    if name is not None and (names == "").any():
        nameless, field = ids[names == ""], table.find(name)
        notices.append(
            NAMELESS.format(source=label, ids=some(nameless), how=exclusion(field, ""), field=field)
        )
    frame = GeoDataFrame(columns, geometry=shapes, crs=stored.crs)
    return Units(frame, table, remarks, tuple(notices))


def dissolve_rows(
    stored: GeoDataFrame, file: LayerFile, *, by: str | None, keeping: Sequence[str]
) -> GeoDataFrame:
    """One row for each value of `by` and each year. The fields in `keeping` must agree in it."""
    table = fields_of(stored, file)
    shapes, _ = _shapes(stored, table, points=False)
    keys = pd.DataFrame({"id": WHOLE if by is None else ids_in(table, by)}, range(len(table)))
    year = year_column(table)
    groups = keys.assign(year=table.text(year) if year else "").groupby(["id", "year"], sort=False)
    codes = groups.ngroup().to_numpy()
    fault = "it differs from the first row that this one is merged with. Remove `dissolve`."
    first = _first_rows(table, codes, keeping, fault)
    shared = _shared_fields(table, codes, first).columns
    fields = stored.iloc[first][[name for name in stored.columns if as_text(name) in shared]]
    return GeoDataFrame(fields, geometry=_dissolved(shapes, codes, stored), crs=stored.crs)


def ids_in(table: Table, id: str) -> pd.Series:
    """National layers often end in a row for a boundary line, which has no name."""
    remedy = f"Fill it in, or leave the row out with {exclusion(table.find(id), '')}."
    table.refuse(id, table.text(id) == "", f"the id is empty. {remedy}")
    return table.ids(id)


def _keys(table: Table) -> list[str]:
    """The fields that could be the id."""
    columns = zip(table.columns, table.cells, strict=True)
    return [name for name, cells in columns if len(set(map(as_text, cells)) - {""}) == len(table)]


def _shapes(stored: GeoDataFrame, table: Table, *, points: bool) -> tuple[np.ndarray, Bools]:
    """Valid shapes of the right kind, and which of them were repaired."""
    if stored.empty:
        raise InputError(f"{table.source}: it has no rows. Export it again with all its rows.")
    if stored.crs is None:
        raise InputError(
            f"{table.source}: it declares no CRS. Give it with `crs`, as --crs EPSG:4326 or in a "
            'site file crs = "EPSG:4326"; or restore the .prj file of a shapefile.'
        )
    shapes = _flat(stored.geometry.to_numpy(), table)
    _require_kind(shapes, table, points=points)
    return repair(shapes)


def _flat(shapes: np.ndarray, table: Table) -> np.ndarray:
    """Without heights, with an empty polygon for a missing shape, and a lone point as a point."""
    corners, owners = shapely.get_coordinates(shapes, return_index=True)
    if len(wild := np.unique(owners[~(np.abs(corners) < 1e9).all(axis=1)])):
        raise InputError(
            f"{table.source}: row {listing(table.rows[wild])} has a coordinate that is not a "
            "number. Repair the geometry in a GIS."
        )
    shapes = shapely.force_2d(shapes)
    shapes[shapely.is_missing(shapes) | shapely.is_empty(shapes)] = shapely.Polygon()
    lone = shapely.get_num_coordinates(shapes) == 1
    shapes[lone] = shapely.centroid(shapes[lone])
    return shapes


def _require_kind(shapes: np.ndarray, table: Table, *, points: bool) -> None:
    fitting = shapely.get_dimensions(shapes) == 2
    if points:
        fitting |= shapely.get_type_id(shapes) == shapely.GeometryType.POINT
    if fitting.all():
        return
    kinds = listing(sorted({shape.geom_type for shape in shapes[~fitting]}))
    remedy = "Choose the layer of polygons with `layer`"
    if fitting.any():
        remedy = f"Leave them out with {_exclusion_of(~fitting, table)}"
    raise InputError(
        f"{table.source}: units must be polygons{' or points' if points else ''}, but these are "
        f"{kinds}: row {listing(table.rows[~fitting])}. {remedy}; or convert them in a GIS."
    )


def _exclusion_of(rows: Bools, table: Table) -> str:
    """By a value that these rows have and no other, if there is one."""
    for name, cells in zip(table.columns, table.cells, strict=True):
        own = set(map(as_id, cells[rows]))
        if len(own) == 1 and own.isdisjoint(map(as_id, cells[~rows])):
            return exclusion(name, own.pop())
    return "`where`"


def _first_rows(table: Table, groups: Ints, keeping: Sequence[str], fault: str) -> Ints:
    """The first row of each group. The other rows must agree with it in the fields `keeping`."""
    first = np.unique(groups, return_index=True)[1]
    for name in keeping:
        values = table.text(name).to_numpy()
        table.refuse(name, values != values[first][groups], fault)
    return first


def _dissolved(shapes: np.ndarray, groups: Ints, stored: GeoDataFrame) -> np.ndarray:
    crs = stored.crs
    assert crs is not None  # `_shapes` has checked it.
    tree = shapely.STRtree(shapes)
    parts = np.split(shapes[np.argsort(groups, kind="stable")], np.bincount(groups).cumsum()[:-1])
    return np.array([merge(members, crs=crs, others=tree) for members in parts], dtype=object)


def _shared_fields(table: Table, groups: Ints, first: Ints) -> Table:
    """The fields that have one value in each group. A county's population is not its city's."""
    codes = (pd.factorize(cells)[0] for cells in table.cells)
    shared = [at for at, own in enumerate(codes) if (own == own[first][groups]).all()]
    names, cells = [table.columns[at] for at in shared], [table.cells[at] for at in shared]
    return replace(table, columns=names, cells=cells).select(first)


def _notice(kind: Text, rows: Bools, ids: pd.Series, label: str) -> Text:
    return _NOTICES[kind].format(source=label, n=int(rows.sum()), ids=some(ids[rows]))
