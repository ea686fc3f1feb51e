"""Opens a model.json, and holds a site to what the model has fixed."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from ecohealth.errors import InputError
from ecohealth.health.grading.model import HealthModel
from ecohealth.landscape.metrics import METRICS
from ecohealth.limits import Limit
from ecohealth.stability.scoring.model import StabilityModel
from ecohealth.study.site import Labelled
from ecohealth.tables.paths import local_path, reading_of
from ecohealth.vocabulary.column import Column
from ecohealth.vocabulary.terms import LAND_CLASSES
from ecohealth.vocabulary.text import Text, verbatim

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


METRIC_MARK = "FRAGSTATS "


OF_CLASS = Text("{metric}: {land}", "{land}{metric}")


Declared = TypeVar("Declared", bound=Column)


def worded(indicator: Declared, entry: Labelled) -> Declared:
    """With the words of its metric, if it is one, and over those the site's own."""
    if metric := METRICS.get((entry.metric or "").upper()):
        land = entry.land_class and LAND_CLASSES[entry.land_class]
        label = OF_CLASS.format(metric=metric.label, land=land) if land else metric.label
        meaning = verbatim(_metric_named(entry))
        indicator = replace(indicator, label=label, unit=metric.unit, meaning=meaning)
    return replace(
        indicator, label=entry.label or indicator.label, unit=entry.unit or indicator.unit
    )


def refuse_other_metrics(
    path: Path, saved: Sequence[Column], entries: Mapping[str, Labelled]
) -> None:
    """A standard's knots hold only for the metric that they were fitted to."""
    faults = []
    for indicator in saved:
        then = indicator.meaning.en if indicator.meaning.en.startswith(METRIC_MARK) else ""
        now = _metric_named(entries.get(indicator.name, Labelled()))
        if then != now:
            faults.append(
                f"indicators.{indicator.name} is {then or 'no `metric`'} in the saved standard "
                f"{path}, but {now or 'no `metric`'} in the site file. Give it the baseline's "
                "`metric` and `class`, or fit a new standard."
            )
    if faults:
        raise InputError(*faults)


def _metric_named(entry: Labelled) -> str:
    of_class = f" ({entry.land_class})" if entry.land_class else ""
    return f"{METRIC_MARK}{entry.metric.upper()}{of_class}" if entry.metric else ""
