"""Fits a layer's fields into a shapefile's table, within the limits that ArcGIS sets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ecohealth.model.shared_columns import MARKS
from ecohealth.output.layers.layout import MOST_FIELDS, Field, Layer

RECORD_BYTES = 4000
_TEXT_BYTES, _USUAL_TEXT_BYTES = 254, 80
# GDAL's widths for each type. It gives a larger integer the room that it needs.
_NUMBER_BYTES = {"float64": 24, "int32": 11, "int64": 20}
_NUMBERS_BELOW = 1e22  # A number has 24 characters, and no exponent.
_MOST_ROOMY_ROWS = 5000
_NEEDED = ("id", "name", "year", *(mark.name for mark in MARKS))


@dataclass(frozen=True)
class DbfColumn:
    values: np.ndarray
    missing: np.ndarray
    is_whole: bool = True
    """Whether no value had to be cut or left out."""
    text_bytes: int | None = None
    """The width of the longest text. It is None for numbers."""

    def width(self, least_text_bytes: int) -> int:
        if self.text_bytes is None:
            return _NUMBER_BYTES[self.values.dtype.name]
        return max(self.text_bytes, least_text_bytes)


def fit_table(layer: Layer, first: Sequence[str]) -> dict[str, DbfColumn]:
    """The fields that fit, by their full names. The length of a text array's type is its width.

    `first` names the columns to keep if there is no room for all.
    """
    columns = {field.name: _fit_column(layer.table[field.name]) for field in layer.fields}
    # Leave room to edit text, unless a field would then not fit or a large table would grow.
    is_roomy = sum(column.width(_USUAL_TEXT_BYTES) for column in columns.values()) < RECORD_BYTES
    least = _USUAL_TEXT_BYTES if is_roomy and len(layer.table) <= _MOST_ROOMY_ROWS else 1
    kept: set[str] = set()
    used = 1  # The mark of a deleted record.
    for group in _by_importance(layer, first):
        needed = sum(columns[name].width(least) for name in group)
        if used + needed <= RECORD_BYTES and len(kept) + len(group) <= MOST_FIELDS:
            kept.update(group)
            used += needed
    return {name: _sized(column, least) for name, column in columns.items() if name in kept}


def _by_importance(layer: Layer, first: Sequence[str]) -> list[list[str]]:
    """Group the fields' names. The years of one column are kept or left out together."""
    styled = layer.styled[0].column.name

    def rank(field: Field) -> tuple[bool, int]:
        name = field.column.name
        return field.year is not None, first.index(name) if name in first else len(first)

    groups: dict[str, list[str]] = {}
    for field in sorted(layer.fields, key=rank):
        groups.setdefault(field.column.name, []).append(field.name)
    # The style needs its field, so if there are too many years, keep the latest.
    latest_first = [[name] for name in reversed(groups.pop(styled))]
    needed = [groups.pop(name) for name in _NEEDED if name in groups]
    return [*needed, *latest_first, *groups.values()]


def _sized(column: DbfColumn, least_text_bytes: int) -> DbfColumn:
    if column.text_bytes is None:
        return column
    return replace(column, values=column.values.astype(f"U{column.width(least_text_bytes)}"))


def _fit_column(values: pd.Series) -> DbfColumn:
    missing = values.isna().to_numpy()
    if pd.api.types.is_float_dtype(values):
        numbers = values.to_numpy(float, na_value=np.nan)
        huge = np.abs(numbers) >= _NUMBERS_BELOW
        return DbfColumn(numbers, missing | huge, is_whole=not huge.any())
    if pd.api.types.is_numeric_dtype(values):
        numbers = values.to_numpy(np.int64, na_value=0)
        # ArcGIS reads a 64-bit integer as a float.
        is_small = (np.abs(numbers) <= np.iinfo(np.int32).max).all()
        return DbfColumn(numbers.astype(np.int32) if is_small else numbers, missing)
    codes, distinct = pd.factorize(values)
    texts = [str(value) for value in distinct]
    fitted = [*map(_fit_text, texts), ""]  # A missing value has the code -1.
    longest = max(len(text.encode()) for text in fitted)
    return DbfColumn(np.array(fitted, object)[codes], missing, fitted[:-1] == texts, longest)


def _fit_text(text: str) -> str:
    if len(text.encode()) <= _TEXT_BYTES:
        return text
    return text.encode()[: _TEXT_BYTES - 3].decode(errors="ignore") + "…"
