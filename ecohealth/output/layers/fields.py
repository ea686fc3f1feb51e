"""The fields of a layer, with names that each format accepts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count

import pandas as pd

from ecohealth.model.column import Column
from ecohealth.vocabulary.text import Language, Text

_SHAPEFILE_CHARACTERS = 10
# Names that GeoPackage, GDAL or ArcGIS keep for themselves.
_RESERVED = ("fid", "geom", "geometry", "shape", "objectid", "oid")


@dataclass(frozen=True)
class Field:
    column: Column
    year: int | None
    """Set in the layer of all years."""
    name: str
    short_name: str

    @property
    def alias(self) -> Text:
        title = self.column.heading
        return (
            title if self.year is None else Text("{a} {b}", "{a} {b}").format(a=title, b=self.year)
        )


def name_fields(columns: Sequence[tuple[Column, int | None]]) -> list[Field]:
    """Name each column, or each column's year, so that no two names differ in case alone.

    >>> columns = [Column(name, Text("", "")) for name in ("cohesion", "COHESION", "降水", "FID")]
    >>> [f.short_name for f in name_fields([(column, None) for column in columns])]
    ['cohesion', 'COHESION2', 'var', 'FID2']
    >>> [f.short_name for f in name_fields([(column, 2010) for column in columns[:2]])]
    ['cohes_2010', 'COHE2_2010']
    """
    names, short_names = set(_RESERVED), set(_RESERVED)
    fields = []
    for column, year in columns:
        suffix = "" if year is None else f"_{year}"
        name = _unused(column.name, suffix, names, most=len(column.name) + len(suffix) + 9)
        short = _unused(_ascii(column, year), suffix, short_names, most=_SHAPEFILE_CHARACTERS)
        fields.append(Field(column, year, name, short))
    return fields


def field_dictionary(fields: Sequence[Field], language: Language) -> pd.DataFrame:
    rows = [
        (
            f.short_name,
            f.name,
            f.column.label(language),
            f.year,
            f.column.unit(language),
            f.column.meaning(language),
        )
        for f in fields
    ]
    columns = ["shapefile_field", "field", "label", "year", "unit", "meaning"]
    return pd.DataFrame(rows, columns=columns).astype({"year": "Int32"}).drop_duplicates()


def _ascii(column: Column, year: int | None) -> str:
    if year is not None and column.year_field:
        return column.year_field
    letters = re.sub(r"[^A-Za-z0-9]+", "_", column.field or column.name).strip("_")
    return letters if letters[:1].isalpha() else f"var{letters}"


def _unused(stem: str, suffix: str, taken: set[str], *, most: int) -> str:
    tails = (f"{number}{suffix}" for number in chain([""], count(2)))
    names = (stem[: most - len(tail)] + tail for tail in tails)
    name = next(name for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    return name
