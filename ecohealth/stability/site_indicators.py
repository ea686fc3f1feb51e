"""The indicators that a survey is scored by: those that it declares, or a saved standard's."""

from pathlib import Path

from ecohealth.errors import InputError, Problems
from ecohealth.health.site_indicators import refuse_other_metrics, worded
from ecohealth.model.systems import EIGHT
from ecohealth.stability.scoring.indicators import SurveyIndicator
from ecohealth.stability.scoring.model import StabilityModel
from ecohealth.stability.site import StabilitySite
from ecohealth.study.faults import attempt
from ecohealth.study.saved_models import refuse_overrides
from ecohealth.vocabulary.column import NOTHING
from ecohealth.vocabulary.text import Text, verbatim

SHANNON = "shannon"
SHANNON_LABEL = Text("Shannon–Wiener index", "香农–维纳指数")
LIMITS = ("degraded", "two_sided", "min", "max")


def survey_indicators(
    site: StabilitySite, saved: StabilityModel | None, vital_class: str, problems: Problems
) -> tuple[SurveyIndicator, ...]:
    """Less those that are at fault."""
    if (path := site.grading.standard) is None:
        return _declared_indicators(site, vital_class, problems)
    return (attempt(problems, _saved_indicators, site, saved, path) or ()) if saved else ()


def _declared_indicators(
    site: StabilitySite, vital_class: str, problems: Problems
) -> tuple[SurveyIndicator, ...]:
    if site.quadrats.reference is None:
        problems.found.append("quadrats.reference is missing. Name the group that is stable.")
    if not site.indicators:
        problems.found.append(
            "There is no indicator. For each column to score, add a section such as "
            "[indicators.cover], with `degraded`: its value on bare ground."
        )
    known = {one.name: (one.label, one.unit) for one in EIGHT.indicators(vital_class)}
    known[SHANNON] = SHANNON_LABEL, NOTHING
    indicators = []
    for name, entry in site.indicators.items():
        if entry.degraded is None:
            problems.found.append(
                f"indicators.{name}.degraded is missing. Give its value on bare ground."
            )
            continue
        label, unit = known.get(name, (verbatim(name), NOTHING))
        limits = entry.model_dump(include=set(LIMITS))
        indicators.append(
            worded(SurveyIndicator(name=name, label=label, unit=unit, **limits), entry)
        )
    return tuple(indicators)


def _saved_indicators(
    site: StabilitySite, model: StabilityModel, path: Path
) -> tuple[SurveyIndicator, ...]:
    if site.quadrats.scores or site.grading.compare_trainings:
        raise InputError(
            "A saved standard is frozen, so nothing is trained. "
            "Remove `scores` and `compare_trainings`, or remove `standard`."
        )
    saved: dict[str, object] = {"reference": model.reference, "training": model.training}
    given: dict[str, object] = {"reference": site.quadrats.reference or model.reference}
    given |= site.grading.model_dump(include={"training"}, exclude_unset=True)
    by_name = dict(zip(model.names, model.indicators, strict=True))
    for name, entry in site.indicators.items():
        if name not in by_name:
            raise InputError(f'The saved standard {path} has no indicator "{name}". Remove it.')
        for key in entry.model_fields_set & set(LIMITS):
            given[f"{name}.{key}"] = getattr(entry, key)
            saved[f"{name}.{key}"] = getattr(by_name[name], key)
    refuse_overrides(path, given, saved)
    refuse_other_metrics(path, model.indicators, site.indicators)
    return model.indicators
