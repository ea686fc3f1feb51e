"""The data that the page's script reads, packed small enough for 100,000 cells.

It includes each row's class, so the script classifies nothing. assets/data.js unpacks it.
"""

import base64
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoSeries

from ecohealth.arrays import Bools, Floats
from ecohealth.model.palette import NO_DATA_COLOUR, ink_on
from ecohealth.vector.crs import map_crs, metres_per_unit, north_at
from ecohealth.views.colouring import MISSING, Colouring, numbers
from ecohealth.views.documents import Explanation, Explorer, Meter, Sentence
from ecohealth.views.maps import MOST_NAMED, are_drawable
from ecohealth.views.tables import Shown, TableView
from ecohealth.vocabulary.terms import NO_DATA
from ecohealth.vocabulary.text import Language

_MOST_RANKED = 5
Packed = dict[str, Any]
_EXACT_DIGITS = 15  # The limit of a whole number in JavaScript.
STEPS = 2**18
"""The number of steps along the longer side of the map."""
_TOLERANCE_STEPS = 24


def payload(explorer: Explorer, tables: Sequence[TableView], language: Language) -> dict[str, Any]:
    """Pack the data. `tables` are shown under the results. Each column is packed only once."""
    place, period_of_row = _Columns(explorer.columns.values()), np.zeros(len(explorer.unit_of_row))
    for period, rows in enumerate(explorer.periods.values()):
        period_of_row[rows] = period
    data = {
        "periods": list(explorer.periods),
        "unitCount": int(explorer.unit_of_row.max()) + 1,
        "unitOfRow": pack_numbers(explorer.unit_of_row.astype(float)),
        "periodOfRow": pack_numbers(period_of_row),
        "resultCount": len(explorer.columns),
        "keyColumns": list(explorer.key_columns),
        "measure": explorer.measure,
        "bestFirst": -1 if explorer.higher_is_better else 1,
        "rankings": [_ranking(explorer, rows) for rows in explorer.periods.values()],
        "partial": _flags(explorer.partial),
        "panel": _panel(explorer.explanation, place),
        "maps": [
            {"column": place(one.shown), "note": one.note, "partial": _flags(one.partial)}
            | _classes(one.colouring)
            for one in explorer.maps
        ],
        "tables": {table.name: [pack_column(one) for one in table.shown()] for table in tables},
        "noData": swatch(NO_DATA(language), NO_DATA_COLOUR),
        "shapes": None if explorer.shapes is None else pack_shapes(explorer.shapes),
    }
    return data | {"columns": [pack_column(shown) for shown in place.places]}


class _Columns:
    def __init__(self, first: Iterable[Shown]) -> None:
        self.places = {shown: place for place, shown in enumerate(first)}

    def __call__(self, shown: Shown) -> int:
        return self.places.setdefault(shown, len(self.places))


def _ranking(explorer: Explorer, rows: np.ndarray) -> dict[str, list[int]]:
    """The highest and the lowest rows, chosen before the values are rounded."""
    values = numbers(explorer.columns[explorer.measure].values)[rows]
    order = np.argsort(-values if explorer.higher_is_better else values, kind="stable")
    ranked = rows[order[: np.isfinite(values).sum()]].tolist()
    count = min(_MOST_RANKED, (len(ranked) + 1) // 2)
    return {"best": ranked[:count], "worst": ranked[max(count, len(ranked) - count) :][::-1]}


def _panel(panel: Explanation, place: _Columns) -> dict[str, Any]:
    def sentence(one: Sentence) -> dict[str, Any]:
        values = {name: place(shown) for name, shown in one.values.items()}
        when = None if one.when is None else pack_numbers(one.when * 1.0)
        return {"text": one.text, "values": values, "when": when}

    def cell(one: Shown | Meter) -> dict[str, Any]:
        if isinstance(one, Shown):
            return {"column": place(one)}
        return {"column": place(one.shown), "full": one.full} | (
            _classes(one.colouring) if one.colouring else {}
        )

    return {
        "facts": [*map(sentence, panel.facts)],
        "note": sentence(panel.note),
        "advice": sentence(panel.advice),
        "headings": list(panel.headings),
        "reasons": [vars(one) | {"cells": [*map(cell, one.cells)]} for one in panel.reasons],
        "footnote": panel.footnote,
        "firmness": [*map(sentence, panel.firmness)],
        "change": [*map(sentence, panel.change)],
    }


def _classes(colouring: Colouring) -> dict[str, Any]:
    key, classes = colouring.key, colouring.classes
    return {
        "swatches": [*map(swatch, key.class_labels, key.colours)],
        "classes": pack_numbers(np.where(classes == MISSING, np.nan, classes)),
    }


def _flags(rows: Bools | None) -> Packed | None:
    return pack_numbers(rows * 1.0) if rows is not None and rows.any() else None


def pack_numbers(values: Floats, *, decimals: int = 0) -> Packed:
    """Round to whole steps above the lowest value, and deflate them. Step 0 is a missing value.

    All first bytes come before all second bytes, and so on, which deflates far better.

    >>> packed = pack_numbers(np.array([2.5, np.nan, 28.1]), decimals=1)
    >>> packed["zero"], list(zlib.decompress(base64.b64decode(packed["bytes"])))
    (24, [1, 0, 1, 0, 0, 1])
    """
    known = np.isfinite(values)
    largest = np.abs(values[known]).max(initial=1)
    decimals = min(decimals, _EXACT_DIGITS - int(np.log10(largest)) - 1)
    whole = np.rint(values[known] * 10.0**decimals).astype(np.int64)
    zero = int(whole.min()) - 1 if len(whole) else 0
    steps = np.zeros(len(values), "<u8")
    steps[known] = whole - zero
    width = (int(steps.max(initial=1)).bit_length() + 7) // 8
    planes = steps.view(np.uint8).reshape(-1, 8)[:, :width].T
    deflated = base64.b64encode(zlib.compress(planes.tobytes(), 3)).decode()
    return {"count": len(values), "zero": zero, "decimals": decimals, "bytes": deflated}


def pack_column(shown: Shown) -> Packed:
    """Pack a column and its heading. Text is stored as distinct values and a code for each row."""
    words: list[str] = []
    if shown.style == "text":
        codes, distinct = pd.factorize(shown.values)
        numbers, words = np.where(codes < 0, np.nan, codes), distinct.tolist()
    else:
        numbers = shown.values.to_numpy(dtype=float)
    return {
        "name": shown.column.name,
        "heading": shown.heading,
        "style": shown.style,
        "decimals": shown.decimals,
        "words": words,
        "swatches": {grade: swatch(*one) for grade, one in shown.classes.items()},
        "values": pack_numbers(numbers, decimals=shown.decimals + 2 * (shown.style == "percent")),
    }


def swatch(label: str, colour: str) -> Packed:
    return {"label": label, "colour": colour, "ink": ink_on(colour)}


def pack_shapes(shapes: GeoSeries) -> Packed:
    """Pack the shapes as rings. Each vertex is an offset from the last. A point has one vertex."""
    crs = map_crs(shapes.take(np.flatnonzero(are_drawable(shapes))))  # As in the printed maps.
    shapes = shapes if crs is None else shapes.to_crs(crs)
    west, south, east, north = shapes.total_bounds
    step = (max(east - west, north - south) or 1) / STEPS
    outlines = shapes.to_numpy().copy()
    detailed = shapely.get_num_coordinates(outlines) > 20
    outlines[detailed] = shapely.simplify(outlines[detailed], _TOLERANCE_STEPS * step)

    def on_grid(places: Floats) -> Floats:
        return np.rint((places - [west, north]) / [step, -step])

    rings, owners = _rings(outlines)
    vertices = on_grid(shapely.get_coordinates(rings))
    moves = np.diff(vertices, axis=0, prepend=[[0, 0]])
    anchors = on_grid(_anchors(outlines)) if len(outlines) <= MOST_NAMED else np.empty((0, 2))
    middle = (west + east) / 2, (south + north) / 2
    return {
        "width": float((east - west) / step),
        "height": float((north - south) / step),
        "stepMetres": step * metres_per_unit(crs) if crs else None,
        "north": -np.degrees(north_at(crs, *middle)) if crs else None,
        "rings": pack_numbers(np.bincount(owners, minlength=len(outlines)).astype(float)),
        "vertices": pack_numbers(shapely.get_num_coordinates(rings).astype(float)),
        "x": pack_numbers(moves[:, 0]),
        "y": pack_numbers(moves[:, 1]),
        "anchors": pack_numbers(anchors.ravel()),
    }


def _rings(outlines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every ring with the number of its unit. Only a unit without an area keeps its points."""
    parts, owners = shapely.get_parts(outlines, return_index=True)
    parts, wholes = shapely.get_parts(parts, return_index=True)  # Collections can be nested.
    owners = owners[wholes]
    rings, of_part = shapely.get_rings(parts, return_index=True)
    points = (shapely.get_dimensions(outlines)[owners] == 0) & ~shapely.is_empty(parts)
    owners = np.concatenate([owners[of_part], owners[points]])
    order = owners.argsort(kind="stable")
    return np.concatenate([rings, parts[points]])[order], owners[order]


def _anchors(outlines: np.ndarray) -> Floats:
    """Where each label goes: the centroid, unless it lies outside or near an edge."""
    centres, inside = shapely.centroid(outlines), shapely.point_on_surface(outlines)
    edges = shapely.boundary(outlines)
    room = shapely.distance(centres, edges) * shapely.intersects(centres, outlines)
    return shapely.bounds(np.where(room > shapely.distance(inside, edges), centres, inside))[:, :2]
