"""Opens a model.json, and holds a site to what the model has fixed."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ecohealth.errors import InputError
from ecohealth.health.grading.model import HealthModel
from ecohealth.limits import Limit
from ecohealth.stability.scoring.model import StabilityModel
from ecohealth.tables.paths import local_path, reading_of

MODEL_BYTES = Limit(2**26, "bytes", "A model.json is far smaller: check the path.")


def read_health_model(path: Path) -> HealthModel:
    return HealthModel.from_document(_read_document(path), str(path))


def read_stability_model(path: Path) -> StabilityModel:
    return StabilityModel.from_document(_read_document(path), str(path))


def _read_document(path: Path) -> Any:
    path = local_path(path)
    with reading_of(path):
        MODEL_BYTES.enforce(path.stat().st_size, path)
        data = path.read_bytes()
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path}: it is not JSON ({error}). Give the model.json that an assessment wrote."
        ) from None


def refuse_overrides(path: Path, given: Mapping[str, object], saved: Mapping[str, object]) -> None:
    """A site may repeat a saved model's settings, as a copy of the baseline's site file does."""
    faults = [
        f"{key} is {value!r} in the site file, but {saved[key]!r} in the saved standard {path}. "
        "Remove it, or fit a new standard."
        for key, value in given.items()
        if value != saved[key]
    ]
    if faults:
        raise InputError(*faults)
