"""Converts a fitted model to the JSON values of model.json, and back."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from ecohealth.errors import InputError

Model = TypeVar("Model")

# Decorates a model's dataclass: no value is converted to another type on reading.
strictly_read = with_config(ConfigDict(strict=True))


def write_document(model: Any, *, kind: str, version: int) -> dict[str, Any]:
    """A dataclass's fields, headed by the format's version and the kind of model.

    A field with an `alias` in its metadata is stored under that key.
    """
    values = json.loads(json.dumps(asdict(model), allow_nan=False))
    stored = {one.metadata.get("alias", one.name): values[one.name] for one in fields(model)}
    return {"format": version, "kind": kind, **stored}


def read_document(
    model_class: type[Model], document: object, source: str, *, kind: str, version: int
) -> Model:
    """Read what `write_document` wrote. `source` names the file in messages.

    A ValueError from the dataclass's `__post_init__` is reported as damage.
    """
    remedy = f"Give the model.json that a {kind} assessment wrote, without changes."
    if not isinstance(document, Mapping) or document.get("kind") != kind:
        raise InputError(f"{source} is not a {kind} model. {remedy}")
    if isinstance(found := document.get("format"), int) and found > version:
        raise InputError(
            f"{source} has format {found}, and this version of ecohealth reads format "
            f"{version}. Upgrade ecohealth."
        )
    try:
        model = TypeAdapter(model_class).validate_json(json.dumps(dict(document), allow_nan=False))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the model"
        fault = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{source} is damaged: in {place}, {fault}. {remedy}") from None
    except (TypeError, ValueError):
        raise InputError(
            f"{source} is damaged: a value in it is not a finite number or text. {remedy}"
        ) from None
    # A missing entry must not be replaced by its default.
    for key, value in write_document(model, kind=kind, version=version).items():
        if document.get(key) != value:
            raise InputError(
                f'{source} is damaged: "{key}" has a missing or unknown entry. {remedy}'
            )
    return model
