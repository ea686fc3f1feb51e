"""Frames that say what they are: how a description is put on rows, and read back from them."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from ecohealth.errors import InputError, listing
from ecohealth.health.columns import HEALTH
from ecohealth.model.assessment import Description, Frame, Kind
from ecohealth.model.column import Column
from ecohealth.model.indicators import BUILT_IN, built_in
from ecohealth.model.shared_columns import KIND, ORIGIN, RELATIVE
from ecohealth.stability.columns import STABILITY
from ecohealth.study.faults import one_of
from ecohealth.tables.table import Table
from ecohealth.vocabulary.terms import SIMULATED
from ecohealth.vocabulary.text import Language

KINDS = {kind.name: kind for kind in (HEALTH, STABILITY)}
UNKNOWN = Kind(
    name="",
    measure="",
    higher_is_better=True,
    # Which end of a grade is the good one depends on the kind.
    columns=tuple(c for c in HEALTH.columns if not c.is_grade and c.name not in ("index", "score")),
)

_ATTRIBUTE = "ecohealth"


def described(rows: Frame, about: Description, language: Language = "en") -> Frame:
    """The rows with their marks, and with the whole description in `attrs`.

    The marks last through a join and in any file. `attrs` last when columns are selected, and
    also hold the words of the site's own indicators.
    """
    rows = about.marked(rows, language)
    if "geometry" in rows:
        rows = rows.reindex(columns=[*rows.columns.drop("geometry"), "geometry"])
    stored = replace(about, kind=replace(about.kind, columns=()))  # The kind's name is enough.
    # As one string, which pandas copies at no cost, and which Parquet can store.
    rows.attrs[_ATTRIBUTE] = TypeAdapter(Description).dump_json(stored).decode()
    return rows


def names_of(mark: Column) -> list[str]:
    """Its own name, that in a shapefile, and those that pandas gives it in a merge."""
    return [mark.name, mark.field, f"{mark.name}_x", f"{mark.name}_y"]


def description_of(source: object, fields: Table, kind: str | None = None) -> Description:
    """What some rows say of themselves. `fields` were read from `source`, which may be a frame.

    `kind` is for rows that do not say it.
    """

    def values(mark: Column) -> set[str]:
        names = filter(fields.has, names_of(mark))
        return {value.casefold() for name in names for value in fields.text(name).unique()}

    about = _from_attrs(source.attrs.get(_ATTRIBUTE) if isinstance(source, pd.DataFrame) else None)
    kinds = values(KIND) & KINDS.keys() or {about.kind.name} - {""}
    if kind is not None:
        kinds.add(one_of(KINDS, kind, "kind"))
    if len(kinds) > 1:
        raise InputError(
            f"{fields.source}: the kinds of result differ ({listing(sorted(kinds))}), and their "
            "grades run in opposite directions. Use the rows of one kind, and leave out `kind`."
        )
    return replace(
        about,
        kind=KINDS[kinds.pop()] if kinds else UNKNOWN,
        relative=about.relative or bool(values(RELATIVE) & {"true", "1"}),
        simulated=about.simulated or bool(values(ORIGIN) & {SIMULATED.en.casefold(), SIMULATED.zh}),
    )


def _from_attrs(stored: str | None) -> Description:
    with suppress(ValidationError):  # Another version of ecohealth may have stored it.
        if stored:
            return TypeAdapter(Description).validate_json(stored)
    # A file does not say which class was the vital one.
    return Description(
        kind=UNKNOWN, indicators=tuple(one.column for one in built_in(BUILT_IN, None))
    )
