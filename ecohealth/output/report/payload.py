"""Everything that the page's script reads. Each row's class is in it: the script decides none."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ecohealth.arrays import Bools
from ecohealth.model.palette import NO_DATA_COLOUR
from ecohealth.output.report.packing import Packed, pack_column, pack_numbers, swatch
from ecohealth.output.report.shapes import pack_shapes
from ecohealth.views.colouring import MISSING, Colouring, numbers
from ecohealth.views.documents import Explanation, Explorer, Meter, Sentence
from ecohealth.views.tables import Shown, TableView
from ecohealth.vocabulary.terms import NO_DATA
from ecohealth.vocabulary.text import Language

_MOST_RANKED = 5


def payload(explorer: Explorer, tables: Sequence[TableView], language: Language) -> dict[str, Any]:
    """`tables` are shown under the results. A column is packed once, and named by its place."""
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
    """The rows at both ends, by the values before they are rounded."""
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
