"""Chooses the system of indicators, and the rules by which the rasters are measured.

`ecohealth indicators` calls this too, so it must not import the site file.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ecohealth.errors import InputError
from ecohealth.landscape.metrics import METRICS, products_needed
from ecohealth.model.indicators import BUILT_IN, SystemName
from ecohealth.model.land import Resilience, coefficients_of
from ecohealth.model.measurement_settings import MeasurementSettings
from ecohealth.model.systems import EIGHT, SYSTEMS, System, natural_classes
from ecohealth.scan.product import Product
from ecohealth.study.faults import one_of

# The share of a unit, or of the square around a quadrat, that land use must cover.
LEAST_COVERAGE = 0.8
LEAST_NDVI_COVERAGE = 0.5
NO_STANDARD = MeasurementSettings()


@dataclass(frozen=True, kw_only=True)
class MeasurementRules:
    system: System
    columns: tuple[str, ...]
    """The built-in indicators that are measured."""
    coefficients: Mapping[str, float]
    """The resilience coefficient of each class."""
    neighbours: int
    vital_class: str
    natural: tuple[str, ...]
    """The classes of natural land. Empty if no measured indicator needs them."""
    min_ndvi_coverage: float
    bounded: bool
    """False if there is no boundary. The region is then wherever there is land use."""

    @property
    def products(self) -> list[Product[Any, Any]]:
        """What the scan must measure for these indicators, besides the patch sums."""
        declared = (BUILT_IN[name] for name in self.columns)
        return products_needed(METRICS[name] for one in declared for name in one.needs_metrics)

    def check_natural(self, given: Collection[str] | None) -> None:
        if given is not None and not self.natural:
            raise InputError(
                "`natural` is for the indicators of the habitat system, and none of them is used. "
                "Remove `natural`, or choose that system."
            )


def choose_system(
    stated: str | None,
    required: Mapping[str, SystemName] | None = None,
    *,
    resilience: Resilience | None = None,
    suggested: SystemName = "habitat",
) -> System:
    """Return the system that is stated or required, or else the suggested one.

    `required` holds the system that each table or standard needs, under a phrase for messages.
    The published resilience coefficients suggest the paper's system.
    """
    required = dict(required or {})
    if stated is not None:
        required = {"`system`": one_of(SYSTEMS, stated, "system"), **required}
    if len({*required.values()}) > 1:
        each = ", and ".join(f'{what} is "{name}"' for what, name in required.items())
        raise InputError(
            f"The systems differ: {each}. They measure ndvi and er differently. Measure and grade "
            "under one system, with `--system` or with `system` under [grading]."
        )
    if resilience == "published":
        suggested = "eight"
    return SYSTEMS[next(iter(required.values()), suggested)]


def choose_rules(
    system: System,
    *,
    vital_class: str,
    neighbours: int | None,
    resilience: Resilience | None,
    natural: Collection[str] | None = None,
    graded: Collection[str] = (),
    implied: MeasurementSettings = NO_STANDARD,
    min_ndvi_coverage: float = LEAST_NDVI_COVERAGE,
    bounded: bool = True,
) -> MeasurementRules:
    """For each rule, take what the user gave, or else what the standard implies, or the default.

    `graded` names the built-in indicators that are graded, which may be outside the system.
    """
    columns = _measured(system, graded)
    coefficients = {**system.coefficients, **(implied.coefficients or {})}
    if resilience is not None:
        coefficients = coefficients_of(resilience, system.coefficients)
    classes: tuple[str, ...] = ()
    if any(BUILT_IN[name].needs_natural for name in columns):
        classes = natural_classes(implied.natural if natural is None else natural, vital_class)
    return MeasurementRules(
        system=system,
        columns=columns,
        coefficients=coefficients,
        neighbours=(implied.neighbours or 8) if neighbours is None else neighbours,
        vital_class=vital_class,
        natural=classes,
        min_ndvi_coverage=min_ndvi_coverage,
        bounded=bounded,
    )


def _measured(system: System, graded: Collection[str]) -> tuple[str, ...]:
    """A system is measured whole if any of its own indicators is graded. The paper's always is."""
    borrowed = [other for other in SYSTEMS.values() if {*graded} & {*other.own_names}]
    names = {*graded, *(name for one in (EIGHT, system, *borrowed) for name in one.names)}
    return tuple(name for name in BUILT_IN if name in names)
