"""What a health site grades, and how that must be measured: its system, standard and rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ecohealth.errors import Problems
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.site import HealthSite
from ecohealth.health.site_indicators import declared_indicators, saved_indicators
from ecohealth.health.system_choice import (
    GRADED_AS_EIGHT,
    IDLE_NATURAL,
    choose_system,
    standard_demands,
    system_of_columns,
    table_demands,
)
from ecohealth.model.indicators import Indicator
from ecohealth.model.land import PUBLISHED
from ecohealth.model.measurement_settings import Basis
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
from ecohealth.study.saved_models import read_health_model
from ecohealth.study.site_rasters import rules_of
from ecohealth.study.year_rasters import Rules
from ecohealth.tables.table import Table
from ecohealth.vocabulary.text import Text


@dataclass(frozen=True, kw_only=True)
class Standard:
    saved: HealthModel | None
    implied: Basis
    rules: Rules
    indicators: tuple[Indicator, ...]
    """Empty if they are at fault."""
    notices: tuple[Text, ...]

    def grades(self, name: str) -> bool:
        return any(indicator.name == name for indicator in self.indicators)


def settle_standard(
    site: HealthSite, tables: Sequence[Table], fields: Table | None, problems: Problems
) -> Standard:
    """`fields` are those of the units' layer."""
    named = site.grading.standard
    saved = attempt(problems, read_health_model, named) if isinstance(named, Path) else None
    implied = saved.basis if saved else Basis(coefficients=PUBLISHED if named == "yunnan" else None)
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
    return Standard(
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
