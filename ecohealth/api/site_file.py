"""Reads a site file, and words each fault in it for the person who typed it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ecohealth.errors import InputError, Problems, suggestion
from ecohealth.health.site import HealthSite
from ecohealth.raster.legends import UNKNOWN_LEGEND
from ecohealth.stability.site import StabilitySite
from ecohealth.study.site import Section
from ecohealth.tables.toml_file import read_toml

Place = Sequence[str | int]


@dataclass(frozen=True)
class SiteFile:
    path: Path
    site: HealthSite | StabilitySite


def read_site(path: Path, problems: Problems) -> SiteFile:
    """Faults go to `problems`. They are raised only if the rest makes no sense without them."""
    if path.is_dir() and (path / "site.toml").exists():
        path = path / "site.toml"
    document = read_toml(path)
    is_survey = document.get("kind") == "stability" or "quadrats" in document
    schema = StabilitySite if is_survey else HealthSite
    context = {"folder": path.parent}
    try:
        return SiteFile(path, schema.model_validate(document, context=context))
    except ValidationError as error:
        faults = _without_echoes(error.errors(), schema)
    problems.found += [f"{path}: {_describe(fault, schema)}" for fault in faults]
    try:
        site = schema.model_validate(_mended(document, faults, schema), context=context)
    except ValidationError:
        raise InputError(*problems.found) from None
    return SiteFile(path, site)


def sections_in(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in get_args(annotation):
        yield from sections_in(argument)


def _section_at(schema: type[Section], place: Place) -> type[Section]:
    """The innermost section on the way to a place. Years and the user's names are passed over."""
    named_next = False
    for key in place:
        field = None if named_next else schema.model_fields.get(str(key))
        named_next = bool(field) and "dict[" in str(field and field.annotation)[:30]
        if field:
            schema = next(sections_in(field.annotation), schema)
    return schema


def _keys(section: type[Section]) -> list[str]:
    return [field.alias or name for name, field in section.model_fields.items()]


def _meant(fault: ErrorDetails, schema: type[Section]) -> str | None:
    """The known key that an unknown one is nearest to."""
    if fault["type"] != "extra_forbidden":
        return None
    *above, key = fault["loc"]
    return next(iter(get_close_matches(str(key).lower(), _keys(_section_at(schema, above)))), None)


def _without_echoes(faults: list[ErrorDetails], schema: type[Section]) -> list[ErrorDetails]:
    """A misspelt key is one fault, though the key that was meant is missing too."""
    meant = {(*fault["loc"][:-1], _meant(fault, schema)) for fault in faults}
    return [fault for fault in faults if not (fault["type"] == "missing" and fault["loc"] in meant)]


def _describe(fault: ErrorDetails, schema: type[Section]) -> str:
    names = [str(key) for key in fault["loc"] if isinstance(key, str) and key != "[key]"]
    where, value = ".".join(names), fault["input"]
    if fault["type"] == "extra_forbidden":
        return f"{where} is no known key. {_remedy_for_key(fault, schema)}"
    if fault["type"] == "missing" and isinstance(fault["loc"][-1], str):
        field = _section_at(schema, fault["loc"][:-1]).model_fields[names[-1]]
        if names == ["kind"]:
            return 'kind is missing. For a survey of quadrats, add kind = "stability" at the top.'
        return f"{where} is missing. Add it. {field.description or ''}".strip()
    if fault["loc"][-1:] == ("[key]",):
        return f'{where}: "{value}" is no year. Write it in four digits, as in [years.2020].'
    if fault["type"] == "value_error":
        return f"{where}: {fault['ctx']['error']}".removeprefix(": ")
    if fault["type"] in ("model_type", "dict_type"):
        return f"{where} is {value!r}. It is a section: write [{where}], with its keys below it."
    return f"{where} is {value!r}. {fault['msg'].replace('Input should be', 'It should be')}."


def _remedy_for_key(fault: ErrorDetails, schema: type[Section]) -> str:
    *above, key = fault["loc"]
    if above and key in _keys(schema):
        return "It belongs at the top of the file, above the first [section]."
    for name, field in schema.model_fields.items():
        if not _meant(fault, schema) and any(
            key in _keys(s) for s in sections_in(field.annotation)
        ):
            return f"It belongs under [{name}]."
    return suggestion(str(key), _keys(_section_at(schema, above)))


def _mended(
    document: dict[str, Any], faults: list[ErrorDetails], schema: type[Section]
) -> dict[str, Any]:
    """Misspelt keys corrected and faulty ones dropped, so that the files can be checked too."""
    document = deepcopy(document)
    for fault in faults:
        with suppress(LookupError, TypeError, AttributeError, ValueError):
            *above, key = fault["loc"]
            # Without the one key, these sections would be faulted again for lacking it.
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
