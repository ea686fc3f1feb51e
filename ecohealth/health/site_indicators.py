"""The indicators that a site grades by: its system's, less those it drops, with those it adds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ecohealth.errors import InputError, Problems, listing, suggestion
from ecohealth.health.grading.indicator_values import CONTEXT
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.grading.standard import given_scale
from ecohealth.health.grading.weights import declared_weights
from ecohealth.health.site import HealthSite, IndicatorEntry
from ecohealth.landscape.metrics import METRICS
from ecohealth.model.indicators import BUILT_IN, Indicator, built_in
from ecohealth.model.systems import HABITAT_FOUR, System
from ecohealth.study.saved_models import refuse_overrides
from ecohealth.study.site.shared import Labelled
from ecohealth.vocabulary.column import Column
from ecohealth.vocabulary.columns import DECLARED
from ecohealth.vocabulary.terms import GROUP_LABELS, LAND_CLASSES, RESULT_COLUMNS, land_noun
from ecohealth.vocabulary.text import Text, series, verbatim

TAKEN = {*RESULT_COLUMNS, *CONTEXT, "year", "index", "borderline"}
TAKEN |= {"main_obstacle", "partial", "system"}
OF_CLASS = Text("{metric}: {land}", "{land}{metric}")
FROM_COEFFICIENTS = Text(
    "Class shares weighted by: {each}", "各地类面积比例加权求和，系数为：{each}"
)
# How a model.json records, in an indicator's meaning, that it is a metric. It must not change.
METRIC_MARK = "FRAGSTATS "
OTHER_SPELLINGS = {"vigor": "vigour", "organization": "organisation"}
OTHER_SPELLINGS |= {label.zh: group for group, label in GROUP_LABELS.items()}

Declared = TypeVar("Declared", bound=Column)


def declared_indicators(
    site: HealthSite, system: System, vital_class: str, has_column: Callable[[str], bool]
) -> tuple[Indicator, ...]:
    """`has_column` tells whether the site's tables or layer have a column."""
    indicators = {indicator.name: indicator for indicator in system.indicators(vital_class)}
    known = {
        indicator.name: indicator for indicator in built_in(BUILT_IN, vital_class)
    } | indicators
    problems = Problems()
    for name, entry in site.indicators.items():
        # Such a plain word may be the name of the user's own quantity, with a range of its own.
        is_own = name in HABITAT_FOUR and entry.is_complete and (entry.source or has_column(name))
        with problems.gather():
            if not entry.drop:
                indicators[name] = _declared(name, entry, None if is_own else known.get(name))
            elif name in known and not is_own:
                indicators.pop(name, None)
            elif not entry.group:
                remedy = suggestion(name, system.names)
                raise InputError(f'There is no indicator "{name}". {remedy}')
    problems.raise_any()
    if not indicators:
        raise InputError("Every indicator is dropped. Keep or add at least one.")
    spelt = {one.group.casefold(): one.group for one in reversed(indicators.values())}
    declared = tuple(replace(one, group=spelt[one.group.casefold()]) for one in indicators.values())
    declared_weights(declared)
    return declared


def saved_indicators(site: HealthSite, model: HealthModel, path: Path) -> tuple[Indicator, ...]:
    """The model's own, if the site asks for nothing else."""
    fixed = {key: getattr(model, key) for key in ("procedure", "min_coverage", "min_ndvi_coverage")}
    stated = [key for key in fixed if key in site.grading.model_fields_set]
    stated = [key for key in stated if fixed[key] is not None]
    saved: dict[str, Any] = {f"grading.{key}": fixed[key] for key in stated}
    given = {f"grading.{key}": getattr(site.grading, key) for key in stated}
    by_name = dict(zip(model.names, model.indicators, strict=True))
    for name, entry in site.indicators.items():
        given[f"indicators.{name}.drop"] = entry.drop or name in model.left_out
        saved[f"indicators.{name}.drop"] = name not in by_name
        for key, value in _grading_keys(entry).items() if name in by_name else ():
            given[f"indicators.{name}.{key}"] = value
            saved[f"indicators.{name}.{key}"] = getattr(by_name[name], key)
    refuse_overrides(path, given, saved)
    refuse_other_metrics(path, model.indicators, site.indicators)
    return model.indicators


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


def _grading_keys(entry: IndicatorEntry) -> dict[str, Any]:
    keys = {
        "group": entry.group and _group(entry.group),
        "better": entry.better,
        "weight": entry.weight,
        "knots": entry.knots and tuple(entry.knots),
        "coefficients": entry.coefficients,
    }
    return {key: value for key, value in keys.items() if value is not None}


def _group(name: str) -> str:
    """A slip in the name of one of the three would make a fourth, and move every weight."""
    folded = OTHER_SPELLINGS.get(name.casefold(), name.casefold())
    if folded in GROUP_LABELS:
        return folded
    if alike := get_close_matches(folded, ["vigour", "organisation", "resilience"], 1, 0.85):
        raise InputError(f'The group "{name}" is nearly "{alike[0]}". Correct it, or rename it.')
    if folded in TAKEN or folded in DECLARED["health"]:
        raise InputError(f'"{name}" is a column of the results. Give the group another name.')
    return name


def _declared(name: str, entry: IndicatorEntry, known: Indicator | None) -> Indicator:
    keys = _grading_keys(entry)
    if known:
        is_ours = entry.better in (None, known.better) and (not entry.source or name == "ndvi")
        indicator = replace(known, guaranteed=known.guaranteed and is_ours, **keys)
    else:
        _check_new(name, entry)
        rising = entry.knots and np.sign(entry.knots[5] - entry.knots[0]) >= 0
        keys.setdefault("better", "high" if rising else "low")
        indicator = Indicator(name=name, label=verbatim(name), **keys)
    if indicator.knots:
        given_scale(indicator, indicator.knots)
    if entry.coefficients:
        each = series(
            Text("{land} {x:g}", "{land} {x:g}").format(land=land_noun(land), x=coefficient)
            for land, coefficient in entry.coefficients.items()
        )
        indicator = replace(indicator, meaning=FROM_COEFFICIENTS.format(each=each))
    return worded(indicator, entry)


def _check_new(name: str, entry: IndicatorEntry) -> None:
    if name.casefold() in TAKEN or not name.strip():
        raise InputError(f'"{name}" is a column of the results. Give the indicator another name.')
    lacking = [
        text
        for text, given in [
            ('group = "vigour", "organisation", "resilience" or a name of your own', entry.group),
            ('better = "high" or "low"', entry.better or entry.knots),
        ]
        if not given
    ]
    if lacking:
        alike = get_close_matches(name.casefold(), BUILT_IN)
        raise InputError(
            f"indicators.{name} is not built in, so it needs {', and '.join(lacking)}. "
            + (suggestion(name, BUILT_IN) if alike else f"Built in: {listing(BUILT_IN, most=30)}.")
        )
