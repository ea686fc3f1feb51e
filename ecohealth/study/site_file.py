"""Reads a site file or a dict of its keys, and explains each problem in it."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

import numpy as np
import pandas as pd
from pydantic import ValidationError
from pydantic_core import ErrorDetails
from pyproj import CRS

from ecohealth.errors import InputError, Problems, suggestion
from ecohealth.raster.legends import UNKNOWN_LEGEND
from ecohealth.raster.source import PathText, RasterFile
from ecohealth.study.site import Section, Site
from ecohealth.tables.paths import as_path, legible
from ecohealth.tables.toml_file import read_toml

OwnSection = TypeVar("OwnSection", bound=Section)
Place = Sequence[str | int]


# In these tables, None is a value. Elsewhere it means that the key is not given.
VALUE_TABLES = ("where", "legend", "resilience", "coefficients", "standard")


@dataclass(frozen=True)
class SiteFile:
    path: Path | None
    """None for a site that was given as a dict."""
    site: Site

    @property
    def folder(self) -> Path:
        """The folder that relative paths start from."""
        return self.path.parent if self.path else Path()

    @property
    def name(self) -> str:
        """The site's name. By default, that of its file, or of its folder for a site.toml."""
        stem = self.path.stem if self.path else "site"
        return self.site.name or legible(self.folder.absolute().name if stem == "site" else stem)


def read_site(
    source: PathText | Mapping[str, Any],
    schema_of: Callable[[Mapping[str, Any]], type[Site]],
    problems: Problems,
) -> SiteFile:
    """Add the site's problems to `problems`. Raise them only if the rest cannot be checked."""
    if isinstance(source, Mapping):
        path, document = None, _as_in_toml(source)
    else:
        path = as_path(source, "the path of a site file, or a dict of its keys")
        if path.is_dir() and (path / "site.toml").exists():
            path = path / "site.toml"
        document = read_toml(path)
    schema, context = schema_of(document), {"folder": path.parent if path else Path()}
    try:
        return SiteFile(path, schema.model_validate(document, context=context))
    except ValidationError as error:
        faults = _without_repeats(error.errors(), schema)
    heading = f"{path}: " if path else ""
    problems.found += [heading + _describe(fault, schema) for fault in faults]
    try:
        site = schema.model_validate(_corrected(document, faults, schema), context=context)
    except ValidationError:
        raise InputError(*problems.found) from None
    return SiteFile(path, site)


def read_keys(keys: Mapping[str, Any], schema: type[OwnSection]) -> OwnSection:
    """Make a site or section from a single step's parameters. Messages name only the parameter."""
    try:
        return schema.model_validate(_as_in_toml(keys), context={"folder": Path()})
    except ValidationError as error:
        faults = error.errors()
    for fault in faults:
        fault["loc"] = fault["loc"][-1:]
    raise InputError(*(_describe(fault, schema) for fault in faults))


def _as_in_toml(value: Any, *, keep_none: bool = False) -> Any:
    """Turn Python values into those that a site file would give. Frames stay as they are.

    >>> _as_in_toml({"years": {2020: {"landuse": Path("a.tif"), "months": (6, 7), "ndvi": None}}})
    {'years': {'2020': {'landuse': 'a.tif', 'months': [6, 7]}}}
    """
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, CRS):
        return value.srs
    if isinstance(value, RasterFile):
        return _as_in_toml(vars(value))
    if isinstance(value, list | tuple | range | set | frozenset | Generator | map):
        return [_as_in_toml(item, keep_none=keep_none) for item in value]
    if not isinstance(value, Mapping):
        return value
    if repeated := [key for key, count in Counter(map(str, value)).items() if count > 1]:
        raise InputError(f"{repeated[0]} is given twice, as a number and as text. Keep one.")
    return {
        str(key): _as_in_toml(item, keep_none=keep_none or key in VALUE_TABLES)
        for key, item in value.items()
        if item is not None or keep_none
    }


def _sections_in(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections_in(argument)


def _section_at(schema: type[Section], place: Place) -> type[Section]:
    """Return the innermost section of a place. Years and the user's own names are skipped."""
    named_next = False
    for key in place:
        field = None if named_next else schema.model_fields.get(str(key))
        named_next = bool(field) and "dict[" in str(field and field.annotation)[:30]
        if field:
            schema = next(_sections_in(field.annotation), schema)
    return schema


def _keys(section: type[Section]) -> list[str]:
    return [field.alias or name for name, field in section.model_fields.items()]


def _meant(fault: ErrorDetails, schema: type[Section]) -> str | None:
    """Return the known key that is most like an unknown one."""
    if fault["type"] != "extra_forbidden":
        return None
    *above, key = fault["loc"]
    return next(iter(get_close_matches(str(key).lower(), _keys(_section_at(schema, above)))), None)


def _without_repeats(faults: list[ErrorDetails], schema: type[Section]) -> list[ErrorDetails]:
    """Report a misspelt key once, and not again as a missing key."""
    meant = {(*fault["loc"][:-1], _meant(fault, schema)) for fault in faults}
    return [fault for fault in faults if not (fault["type"] == "missing" and fault["loc"] in meant)]


def _describe(fault: ErrorDetails, schema: type[Section]) -> str:
    names = [str(key) for key in fault["loc"] if isinstance(key, str) and key != "[key]"]
    where, value = ".".join(names), fault["input"]
    is_frame = isinstance(value, pd.DataFrame | pd.Series)
    shown = f"a {type(value).__name__}" if is_frame else repr(value)
    if fault["type"] == "extra_forbidden":
        return f"{where} is not a known key. {_remedy_for_key(fault, schema)}"
    if fault["type"] == "missing" and isinstance(fault["loc"][-1], str):
        field = _section_at(schema, fault["loc"][:-1]).model_fields[names[-1]]
        if names == ["kind"]:
            return 'kind is missing. For a survey of quadrats, add kind = "stability" at the top.'
        return f"{where} is missing. Add it. {field.description or ''}".strip()
    if fault["loc"][-1:] == ("[key]",):
        return f'{where}: "{value}" is not a year. Write it in four digits, as in [years.2020].'
    if fault["type"] == "value_error":
        return f"{where}: {fault['ctx']['error']}".removeprefix(": ")
    if fault["type"] == "model_type" and isinstance(value, pd.DataFrame):
        return f'{where} is {shown}. Put it in a dict, as in {{"path": frame}}.'
    if fault["type"] in ("model_type", "dict_type"):
        return f"{where} is {shown}. It is a section: write [{where}], with its keys below it."
    return f"{where} is {shown}. {fault['msg'].replace('Input should be', 'It should be')}."


def _remedy_for_key(fault: ErrorDetails, schema: type[Section]) -> str:
    *above, key = fault["loc"]
    if above and key in _keys(schema):
        return "It belongs at the top of the file, above the first [section]."
    for name, field in schema.model_fields.items():
        is_its_key = any(key in _keys(section) for section in _sections_in(field.annotation))
        if is_its_key and not _meant(fault, schema):
            return f"It belongs under [{name}]."
    return suggestion(str(key), _keys(_section_at(schema, above)))


def _corrected(
    document: dict[str, Any], faults: list[ErrorDetails], schema: type[Section]
) -> dict[str, Any]:
    """Correct misspelt keys and drop wrong ones, so that the site's files can be checked too."""
    document = _as_in_toml(document)  # A copy, which leaves the frames as they are.
    for fault in faults:
        with suppress(LookupError, TypeError, AttributeError, ValueError):
            *above, key = fault["loc"]
            # If only the key were dropped, these sections would report it again as missing.
            if above[:1] == ["indicators"] and len(above) > 1 and not _meant(fault, schema):
                document["indicators"].pop(above[1])
                continue
            if above == ["units"] and key in ("id", "grid_m"):
                continue
            if above == ["spatial"]:
                document.pop("spatial")
                continue
            holder: Any = document
            for step in above:
                holder = holder if step == 0 and isinstance(holder, dict) else holder[step]
            if fault["type"] == "extra_forbidden" or not isinstance(holder[key], dict):
                value = holder.pop(key)
                if meant := _meant(fault, schema):
                    holder.setdefault(meant, value)
            if key == "legend" and fault["type"] == "value_error":
                holder[key] = UNKNOWN_LEGEND
    return document
