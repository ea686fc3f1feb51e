"""What `where` may say: for each column, the values to keep or those to leave out."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from ecohealth.errors import InputError
from ecohealth.tables.cells import as_id

Filters = Mapping[str, Any]
"""For each column: a value, a list of values, or `{"not": ...}` around either."""


def conditions(filters: Filters) -> list[tuple[str, list[str], bool]]:
    """Each column, its values as ids, and whether the rows that have them are kept.

    >>> conditions({"level": 3.0, "name": {"not": ["", "Dali"]}})
    [('level', ['3'], True), ('name', ['', 'Dali'], False)]
    """
    if not isinstance(filters, Mapping):
        raise _malformed(filters)
    found = []
    for name, given in filters.items():
        excluded = isinstance(given, Mapping) and list(given) == ["not"]
        values = given["not"] if excluded else given
        if isinstance(values, str) or not isinstance(values, Iterable):
            values = [values]
        if isinstance(values, Mapping) or not all(map(pd.api.types.is_scalar, values := [*values])):
            raise _malformed(filters)
        found.append((str(name), ["" if pd.isna(v) else as_id(v) for v in values], not excluded))
    return found


def exclusion(name: str, value: str) -> str:
    """How to leave out the rows with a value, for a message.

    >>> print(exclusion("name", ""))
    --where "name!=", or in a site file where = { "name" = { not = "" } }
    """
    key, text = (json.dumps(words, ensure_ascii=False) for words in (name, value))
    return f'--where "{name}!={value}", or in a site file where = {{ {key} = {{ not = {text} }} }}'


def _malformed(filters: object) -> InputError:
    return InputError(
        f"`where` is {filters!r}. For each field, give a value, a list of values, or either under "
        'the key "not", as in { city = ["Kunming", "Yuxi"], name = { not = "" } }.'
    )
