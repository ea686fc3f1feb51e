"""Everything that the page's script reads."""

from typing import Any

import numpy as np
import pandas as pd

from ecohealth.model.palette import NO_DATA_COLOUR
from ecohealth.output.display import (
    Swatch,
    advice_column,
    all_tables,
    grade_legend,
    key_columns,
    show_table,
)
from ecohealth.output.handover import Handover
from ecohealth.output.report.details import unadvisable, unit_details
from ecohealth.output.report.map_layers import map_layers
from ecohealth.output.report.packing import pack_column, pack_numbers
from ecohealth.output.report.shapes import pack_shapes
from ecohealth.vocabulary.terms import NO_DATA
from ecohealth.vocabulary.values import value_words

MOST_FULL_ROWS = 50_000
"""Longer results keep only the columns that the map and the panel show."""


def payload(handover: Handover, further: dict[str, pd.DataFrame]) -> dict[str, Any]:
    """`further` holds the tables that the page shows beside the results."""
    units, language, years = handover.units, handover.language, handover.years
    table = all_tables(handover)["results"]
    if crowded := len(table) > MOST_FULL_ROWS:
        needed = {"id", "name", "note", "quadrant", *key_columns(handover)}
        needed |= {column.name for column in (*handover.indicators, *handover.groups)}
        table = table[[name for name in table if name in needed]]
    columns = show_table(handover, "results", table)
    results = {shown.column.name: shown for shown in columns}
    details, skipped = unit_details(handover), unadvisable(handover)
    periods = np.searchsorted(years, units["year"]) if years else np.zeros(len(units))
    first_rows = units.drop_duplicates("id")
    return {
        "kind": handover.kind,
        "measure": handover.measure,
        "advice": advice_column(handover),
        "years": years,
        "unitCount": len(first_rows),
        "unitOfRow": pack_numbers(units["id"].factorize()[0].astype(float)),
        "periodOfRow": pack_numbers(periods.astype(float)),
        "results": [pack_column(shown) for shown in columns],
        "details": [pack_column(shown) | {"name": key} for key, shown in details.items()],
        "crowded": crowded,
        "keyColumns": key_columns(handover),
        "tables": {
            stem: [pack_column(shown) for shown in show_table(handover, stem, table)]
            for stem, table in further.items()
        },
        "indicators": [
            {
                "name": one.name,
                "label": one.label(language),
                "unit": one.unit(language),
                "skipped": one.name in skipped,
            }
            for one in handover.indicators
        ],
        "grades": {grade: swatch.as_dict() for grade, swatch in grade_legend(handover).items()},
        "yes": value_words("borderline")[True](language),
        "noData": Swatch(NO_DATA(language), NO_DATA_COLOUR).as_dict(),
        "shapes": pack_shapes(first_rows.geometry) if handover.has_shapes else None,
        "layers": map_layers(handover, results, details) if handover.has_shapes else [],
    }
