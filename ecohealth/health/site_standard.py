"""What a health site grades, and how that must be measured: its system, standard and rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from ecohealth.errors import InputError, Problems, listing, suggestion
from ecohealth.health.grading.indicator_values import CONTEXT
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.grading.standard import declared_weights, given_scale
from ecohealth.health.site import HealthSite, IndicatorEntry
from ecohealth.health.system_choice import (
    GRADED_AS_EIGHT,
    IDLE_NATURAL,
    choose_system,
    standard_demands,
    system_of_columns,
    table_demands,
)
from ecohealth.model.indicators import BUILT_IN, Indicator, built_in
from ecohealth.model.land import PUBLISHED
from ecohealth.model.measurement_settings import MeasurementSettings
from ecohealth.model.systems import (
    HABITAT,
    HABITAT_FOUR,
    PAPERS_SIX,
    SYSTEMS,
    System,
    SystemName,
    natural_classes,
)
from ecohealth.study.faults import attempt
from ecohealth.study.saved_models import (
    read_health_model,
    refuse_other_metrics,
    refuse_overrides,
    worded,
)
from ecohealth.study.site_rasters import rules_of
from ecohealth.study.year_rasters import MeasurementRules
from ecohealth.tables.table import Table
from ecohealth.vocabulary.columns import DECLARED
from ecohealth.vocabulary.terms import GROUP_LABELS, RESULT_COLUMNS, land_noun
from ecohealth.vocabulary.text import Text, series, verbatim


@dataclass(frozen=True, kw_only=True)
class SiteStandard:
    saved: HealthModel | None
    implied: MeasurementSettings
    rules: MeasurementRules
    indicators: tuple[Indicator, ...]
    """Empty if they are at fault."""
    notices: tuple[Text, ...]

    def grades(self, name: str) -> bool:
        return any(indicator.name == name for indicator in self.indicators)


def settle_standard(
    site: HealthSite, tables: Sequence[Table], fields: Table | None, problems: Problems
) -> SiteStandard:
    """`fields` are those of the units' layer."""
    named = site.grading.standard
    saved = attempt(problems, read_health_model, named) if isinstance(named, Path) else None
    implied = (
        saved.measurement_settings
        if saved
        else MeasurementSettings(coefficients=PUBLISHED if named == "yunnan" else None)
    )
    columns = [*tables, *filter(None, [fields])]
    system = _system(site, saved, columns, problems)
    rules = rules_of(site, system, implied)

    def has_column(name: str) -> bool:
        return any(table.has(name) for table in columns)

    if isinstance(named, Path):
        found = attempt(problems, saved_indicators, site, saved, named) if saved else None
    else:
        found = attempt(problems, declared_indicators, site, system, rules.vital_class, has_column)
    indicators = found or ()
    if system is HABITAT or any(one.built_in and one.name in HABITAT_FOUR for one in indicators):
        classes = implied.natural if site.natural is None else site.natural
        rules = replace(rules, natural=natural_classes(classes, rules.vital_class))
    elif site.natural is not None:
        problems.found.append(IDLE_NATURAL)
    least = saved.min_ndvi_coverage if saved else None
    least = site.grading.min_ndvi_coverage if least is None else least
    return SiteStandard(
        saved=saved,
        implied=implied,
        rules=replace(rules, min_ndvi_coverage=least, bounded=site.units.path is not None),
        indicators=indicators,
        notices=() if site.grading.system or system is HABITAT else (GRADED_AS_EIGHT,),
    )


def _system(
    site: HealthSite, saved: HealthModel | None, columns: Sequence[Table], problems: Problems
) -> System:
    demands = standard_demands(site.grading.standard, saved.system if saved else None)
    suggested: SystemName = "habitat"
    if site.resilience == "published" or site.indicators.keys() & PAPERS_SIX:
        suggested = "eight"
    elif not site.years:
        suggested = system_of_columns(columns)
    if not site.years:
        demands |= table_demands(columns)
    chosen = attempt(problems, choose_system, site.grading.system, demands, suggested=suggested)
    return chosen or SYSTEMS[next(iter(demands.values()))]


TAKEN = {*RESULT_COLUMNS, *CONTEXT, "year", "index", "borderline"}
TAKEN |= {"main_obstacle", "partial", "system"}
FROM_COEFFICIENTS = Text(
    "Class shares weighted by: {each}", "各地类面积比例加权求和，系数为：{each}"
)
OTHER_SPELLINGS = {"vigor": "vigour", "organization": "organisation"}
OTHER_SPELLINGS |= {label.zh: group for group, label in GROUP_LABELS.items()}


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
