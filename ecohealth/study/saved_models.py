"""Reads a saved model.json, and checks that a site agrees with it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from ecohealth.errors import InputError
from ecohealth.landscape.metrics import METRICS
from ecohealth.limits import Limit
from ecohealth.model.column import Named
from ecohealth.study.site import GivenModel, Labelled, SavedModel
from ecohealth.tables.paths import local_path, reading_of
from ecohealth.vocabulary.terms import LAND_CLASSES
from ecohealth.vocabulary.text import Text, verbatim

MODEL_BYTES = Limit(2**26, "bytes", "A model.json is far smaller: check the path.")
# A model.json marks a metric with this prefix in its `meaning`. The prefix must not change.
METRIC_MARK = "FRAGSTATS "
OF_CLASS = Text("{metric}: {land}", "{land}{metric}")
Repeated = dict[str, tuple[object, object]]
"""For each key, its value in the site and its value in the saved model."""
Declared = TypeVar("Declared", bound=Named)


def read_model(source: SavedModel) -> Any:
    """Return the content of a model.json. Each assessment then checks it."""
    if isinstance(source, GivenModel):
        return source.document
    path = local_path(source)
    with reading_of(path):
        MODEL_BYTES.enforce(path.stat().st_size, path)
        data = path.read_bytes()
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path}: it is not JSON ({error}). Give the model.json that an assessment wrote."
        ) from None


def refuse_overrides(path: SavedModel, pairs: Repeated) -> None:
    """A site may repeat the settings of a saved model, but it may not change them."""
    faults = [
        f"{key} is {value!r} in the site file, but {saved!r} in the saved standard {path}. "
        "Remove it, or fit a new standard."
        for key, (value, saved) in pairs.items()
        if value != saved
    ]
    if faults:
        raise InputError(*faults)


def worded(indicator: Declared, entry: Labelled) -> Declared:
    """Return the indicator with the site's label and unit, or else those of its metric."""
    if metric := METRICS.get((entry.metric or "").upper()):
        land = entry.land_class and LAND_CLASSES[entry.land_class]
        label = OF_CLASS.format(metric=metric.label, land=land) if land else metric.label
        meaning = verbatim(_metric_named(entry))
        indicator = replace(indicator, label=label, unit=metric.unit, meaning=meaning)
    return replace(
        indicator, label=entry.label or indicator.label, unit=entry.unit or indicator.unit
    )


def refuse_other_metrics(
    path: SavedModel, saved: Sequence[Named], entries: Mapping[str, Labelled]
) -> None:
    """The knots of a standard are valid only for the metric that they were fitted to."""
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
