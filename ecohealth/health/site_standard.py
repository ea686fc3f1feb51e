"""Chooses what a health site is graded by: its system, its indicators and its standard."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from ecohealth.errors import InputError, Problems, listing, suggestion
from ecohealth.health.columns import HEALTH
from ecohealth.health.grading.explanation import COMPARISONS
from ecohealth.health.grading.indicator_values import CONTEXT
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.grading.standard import declared_weights, given_scale
from ecohealth.health.site import HealthSite, IndicatorEntry
from ecohealth.model.indicators import BUILT_IN, Indicator, SystemName, built_in
from ecohealth.model.land import PUBLISHED
from ecohealth.model.measurement_settings import MeasurementSettings
from ecohealth.model.shared_columns import SHARED_COLUMNS
from ecohealth.model.systems import EIGHT, HABITAT, SYSTEMS, System
from ecohealth.study.faults import attempt
from ecohealth.study.measurement_rules import MeasurementRules, choose_rules, choose_system
from ecohealth.study.saved_models import (
    Repeated,
    read_model,
    refuse_other_metrics,
    refuse_overrides,
    worded,
)
from ecohealth.study.site import SavedModel
from ecohealth.tables.table import Table
from ecohealth.vocabulary.terms import GROUP_LABELS, RESULT_COLUMNS, land_noun
from ecohealth.vocabulary.text import Text, series, verbatim

# The names that an added indicator or group cannot have.
TAKEN = {*RESULT_COLUMNS, *CONTEXT, "index", "borderline", "main_obstacle", "partial", "system"}
OTHER_SPELLINGS = {"vigor": "vigour", "organization": "organisation"}
OTHER_SPELLINGS |= {label.zh: group for group, label in GROUP_LABELS.items()}

COEFFICIENT = Text("{land} {x:g}", "{land} {x:g}")
FROM_COEFFICIENTS = Text(
    "Class shares weighted by: {each}", "各地类面积比例加权求和，系数为：{each}"
)
GRADED_AS_EIGHT = Text(
    'The paper\'s system, "eight", is used, as the standard or the indicators imply. Under it, '
    "damage can raise a grade.",
    "根据所用的评价标准或指标，本次采用原论文的 eight 指标体系。该体系下，生态破坏可能使等级升高。",
)


@dataclass(frozen=True, kw_only=True)
class SiteStandard:
    saved: HealthModel | None
    implied: MeasurementSettings
    """The settings that the standard requires."""
    rules: MeasurementRules
    indicators: tuple[Indicator, ...]
    """Empty if there is a problem with them."""
    min_coverage: float
    notices: tuple[Text, ...]

    def grades(self, name: str) -> bool:
        return any(indicator.name == name for indicator in self.indicators)


def read_saved_standard(site: HealthSite) -> HealthModel | None:
    source = site.grading.saved
    return HealthModel.from_document(read_model(source), str(source)) if source else None


def choose_standard(
    site: HealthSite, saved: HealthModel | None, tables: Sequence[Table], problems: Problems
) -> SiteStandard:
    """`tables` are the site's tables and the fields of its layer."""
    grading = site.grading
    implied = MeasurementSettings(coefficients=PUBLISHED if grading.standard == "yunnan" else None)
    least_ndvi, indicators = grading.min_ndvi_coverage, None
    if saved:
        implied = saved.measurement_settings
        least_ndvi = least_ndvi if saved.min_ndvi_coverage is None else saved.min_ndvi_coverage
    system = _system(site, saved, tables, problems)
    vital_class = site.vital_class or implied.vital_class or "forest"
    if grading.saved is None:
        indicators = attempt(problems, _site_indicators, site, system, vital_class, tables)
    elif saved:
        indicators = attempt(problems, _saved_indicators, site, saved, grading.saved)
    rules = choose_rules(
        system,
        vital_class=vital_class,
        neighbours=site.neighbours,
        resilience=site.resilience,
        natural=site.natural,
        graded=[one.name for one in indicators or () if one.built_in],
        implied=implied,
        min_ndvi_coverage=least_ndvi,
        bounded=site.units.path is not None,
    )
    attempt(problems, rules.check_natural, site.natural)
    return SiteStandard(
        saved=saved,
        implied=implied,
        rules=rules,
        indicators=indicators or (),
        min_coverage=(saved or grading).min_coverage,
        notices=() if grading.system or system is HABITAT else (GRADED_AS_EIGHT,),
    )


def _system(
    site: HealthSite, saved: HealthModel | None, tables: Sequence[Table], problems: Problems
) -> System:
    required: dict[str, SystemName] = {}
    if saved:
        required[f"that of the saved standard {site.grading.standard}"] = saved.system
    elif site.grading.standard == "yunnan":
        required["that of the yunnan standard"] = "eight"
    suggested: SystemName = "habitat"
    if not site.years:
        suggested = _system_of_columns(tables)
        for table in tables:
            phrases = f"that of {table.source}", f"that of other rows of {table.source}"
            required.update(zip(phrases, _systems_of_rows(table), strict=False))
    if site.indicators.keys() & EIGHT.own_names:
        suggested = "eight"
    with problems.gather():
        stated = site.grading.system
        return choose_system(stated, required, resilience=site.resilience, suggested=suggested)
    # Go on with one of the systems, to find the site's other problems.
    return SYSTEMS[next(iter(required.values()))]


def _systems_of_rows(table: Table) -> list[SystemName]:
    """A column `system` with other values than our two names is the user's own, and is ignored."""
    if all(map(table.has, (*HABITAT.own_names, *EIGHT.own_names))):
        others = table  # The rows without any of the habitat indicators.
        for name in HABITAT.own_names:
            others = others.select(np.flatnonzero(others.text(name) == ""))
        # Two tables, measured under different systems, were put one below the other.
        if len(others) < len(table) and any(others.text(n).ne("").any() for n in EIGHT.own_names):
            return ["habitat", "eight"]
    written = {*table.text("system").str.casefold()} if table.has("system") else set()
    return [name for name in SYSTEMS if name in written]


def _system_of_columns(tables: Sequence[Table]) -> SystemName:
    """Tables that hold only the paper's indicators suggest the paper's system."""
    of_habitat = [any(table.has(name) for table in tables) for name in HABITAT.own_names]
    has_eight = any(table.has(name) for table in tables for name in EIGHT.own_names)
    return "habitat" if all(of_habitat) or (any(of_habitat) and not has_eight) else "eight"


def _site_indicators(
    site: HealthSite, system: System, vital_class: str, tables: Sequence[Table]
) -> tuple[Indicator, ...]:
    """Return the system's indicators, without those that the site drops and with those it adds."""
    indicators = {one.name: one for one in system.indicators(vital_class)}
    known = {one.name: one for one in built_in(BUILT_IN, vital_class)} | indicators
    problems = Problems()
    for name, entry in site.indicators.items():
        # A site's own indicator stays its own, even if a later release builds in the same name.
        has_values = entry.source or any(table.has(name) for table in tables)
        is_own = name not in EIGHT.names and entry.is_complete and has_values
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


def _saved_indicators(
    site: HealthSite, model: HealthModel, path: SavedModel
) -> tuple[Indicator, ...]:
    """Return the indicators of the saved model, after checking that the site changes none."""
    pairs: Repeated = {}
    for key in "procedure", "min_coverage", "min_ndvi_coverage":
        if key in site.grading.model_fields_set and getattr(model, key) is not None:
            pairs[f"grading.{key}"] = getattr(site.grading, key), getattr(model, key)
    by_name = dict(zip(model.names, model.indicators, strict=True))
    for name, entry in site.indicators.items():
        pairs[f"indicators.{name}.drop"] = entry.drop or name in model.left_out, name not in by_name
        for key, value in _grading_keys(entry).items() if name in by_name else ():
            pairs[f"indicators.{name}.{key}"] = value, getattr(by_name[name], key)
    refuse_overrides(path, pairs)
    if site.years:  # Without land use, a metric's values come from the table.
        refuse_other_metrics(path, model.indicators, site.indicators)
    return model.indicators


def _grading_keys(entry: IndicatorEntry) -> dict[str, Any]:
    keys = entry.model_dump(include={"group", "better", "weight", "knots", "coefficients"})
    keys["group"] = entry.group and _group(entry.group)
    keys["knots"] = entry.knots and tuple(entry.knots)
    return {key: value for key, value in keys.items() if value is not None}


def _group(name: str) -> str:
    """Refuse a misspelt group, which would become a fourth group and change every weight."""
    folded = OTHER_SPELLINGS.get(name.casefold(), name.casefold())
    if folded in GROUP_LABELS:
        return folded
    if alike := get_close_matches(folded, ["vigour", "organisation", "resilience"], 1, 0.85):
        raise InputError(
            f'The group "{name}" is nearly "{alike[0]}". Correct the spelling, or choose a '
            "clearly different name."
        )
    columns = *SHARED_COLUMNS, *HEALTH.columns, *COMPARISONS.columns
    if folded in TAKEN or any(folded == column.name for column in columns):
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
        terms = entry.coefficients.items()
        each = series(COEFFICIENT.format(land=land_noun(land), x=x) for land, x in terms)
        indicator = replace(indicator, meaning=FROM_COEFFICIENTS.format(each=each))
    return worded(indicator, entry)


def _check_new(name: str, entry: IndicatorEntry) -> None:
    if name.casefold() in TAKEN or not name.strip():
        raise InputError(f'"{name}" is a column of the results. Give the indicator another name.')
    lacking = []
    if not entry.group:
        lacking.append('group = "vigour", "organisation", "resilience" or a name of your own')
    if not (entry.better or entry.knots):
        lacking.append('better = "high" or "low"')
    if lacking:
        alike = get_close_matches(name.casefold(), BUILT_IN)
        raise InputError(
            f"indicators.{name} is not built in, so it needs {', and '.join(lacking)}. "
            + (suggestion(name, BUILT_IN) if alike else f"Built in: {listing(BUILT_IN, most=30)}.")
        )
