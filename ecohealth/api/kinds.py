"""The table of the kinds of assessment. It is the only place that lists them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ecohealth.errors import Problems
from ecohealth.health.assessment import assess_health
from ecohealth.health.graded_units import try_grading
from ecohealth.health.inputs import open_health
from ecohealth.health.site import HealthSite
from ecohealth.model.assessment import Assessment
from ecohealth.stability.assessment import assess_stability
from ecohealth.stability.inputs import open_survey
from ecohealth.stability.site import StabilitySite
from ecohealth.study.inputs import Inputs
from ecohealth.study.site import Site
from ecohealth.study.year_rasters import YearRasters
from ecohealth.workers import Workers

OwnSite = TypeVar("OwnSite", bound=Site)
OwnInputs = TypeVar("OwnInputs", bound=Inputs)


@dataclass(frozen=True)
class Kind(Generic[OwnSite, OwnInputs]):
    schema: type[OwnSite]
    open: Callable[[OwnSite, Problems, Workers | None], OwnInputs]
    """Opens the inputs, or raises all their problems. With workers, it reads some cells too."""
    assess: Callable[[OwnInputs, Sequence[YearRasters], Workers], Assessment]
    """Takes the inputs, and their rasters with any scenes combined."""
    dry_run: Callable[[OwnInputs, Workers], None] | None = None
    """Further quick steps that `check` runs, if there are any."""


KINDS: dict[str, Kind[Any, Any]] = {
    "health": Kind(HealthSite, open_health, assess_health, try_grading),
    "stability": Kind(StabilitySite, open_survey, assess_stability),
}


def schema_of(document: Mapping[str, Any]) -> type[Site]:
    """A site with [quadrats] is read as a survey, so that it is told of a missing `kind`."""
    name = "stability" if "quadrats" in document else str(document.get("kind"))
    return KINDS.get(name, KINDS["health"]).schema
