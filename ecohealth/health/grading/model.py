"""A fitted health model, which can grade any unit, and its format in model.json."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ecohealth.ann.measures import Errors
from ecohealth.ann.network import Network
from ecohealth.arrays import Floats
from ecohealth.documents import read_document, strictly_read, write_document
from ecohealth.health.grading.indicator_values import IndicatorValues, read_indicator_values
from ecohealth.health.grading.procedures import Procedure, monotone_scores, published_scores
from ecohealth.health.grading.standard import IndicatorScale, StandardName, direction_of
from ecohealth.model.indicators import BUILT_IN, Indicator, SystemName
from ecohealth.model.measurement_settings import MeasurementSettings
from ecohealth.model.systems import EIGHT
from ecohealth.vocabulary.terms import LAND_CLASSES

FORMAT = 2


@strictly_read
@dataclass(frozen=True, kw_only=True)
class HealthModel:
    system: SystemName
    standard: StandardName
    procedure: Procedure
    seed: int
    unit_years: int
    """The size of the baseline."""
    learnt_from: int
    """How many unit-years the user had graded."""
    min_coverage: float
    min_ndvi_coverage: float | None
    """None if it is not known, as for a baseline that was a table."""
    measurement_settings: MeasurementSettings = field(metadata={"alias": "basis"})
    indicators: tuple[Indicator, ...]
    scales: tuple[IndicatorScale | None, ...]
    """None for an indicator that had no value in the baseline."""
    left_out: tuple[str, ...]
    """The indicators that a whole year of the baseline lacked."""
    paper_scales: Mapping[str, IndicatorScale | None]
    """The scales of the paper's pattern indicators that are measured but not graded. `index_eight`
    uses them."""
    weights: tuple[float, ...]
    entropy_weights: tuple[float, ...]
    floored: tuple[str, ...]
    """The indicators at position 0 in most of the baseline. They do not separate the units."""
    network: Network
    """It returns grades. Its inputs are positions, or under `published` the scaled values."""
    test_errors: Errors

    def __post_init__(self) -> None:
        parts = self.scales, self.weights, self.entropy_weights, self.network.hidden_weights[0]
        if {len(part) for part in parts} != {len(self.indicators), len(set(self.names))}:
            raise ValueError("the indicators, scales, weights and network do not fit together")
        for weights in self.weights, self.entropy_weights:
            if min(weights) < 0 or abs(sum(weights) - 1) > 1e-9:
                raise ValueError("weights must be 0 or more and sum to 1")
        for indicator, scale in zip(self.indicators, self.scales, strict=True):
            if scale is not None and direction_of(scale.knots) != indicator.better:
                raise ValueError(f"the knots of {indicator.name} run the wrong way")
        least = min(np.min(self.network.hidden_weights), *self.network.output_weights)
        if self.procedure == "monotone" and least < 0:
            raise ValueError("a monotone network has no negative weight")
        if not all(0 <= share <= 1 for share in (self.min_coverage, self.min_ndvi_coverage or 0)):
            raise ValueError("min_coverage and min_ndvi_coverage must be from 0 to 1")
        strays = {one.name for one in self.indicators if one.built_in} - BUILT_IN.keys()
        if strays := strays | self.paper_scales.keys() - {*EIGHT.own_names}:
            raise ValueError(f"{strays.pop()} is not a built-in indicator of that kind")
        self._check_settings(self.measurement_settings)

    def _check_settings(self, settings: MeasurementSettings) -> None:
        classes = {settings.vital_class, *(settings.coefficients or ()), *(settings.natural or ())}
        classes.update(*(one.coefficients or () for one in self.indicators))
        if unknown := classes - {None, *LAND_CLASSES}:
            raise ValueError(f"{unknown.pop()} is not a land-use class")
        counts = settings.month_scenes
        if counts is not None and (len(counts) != len(settings.months or ()) or min(counts) < 1):
            raise ValueError("month_scenes must count the scenes of each month")
        if settings.composite not in (None, "maximum", "median", "mean"):
            raise ValueError(f"{settings.composite} is not a way to combine scenes")
        if any(one is not None and one <= 0 for one in (settings.cell_size_m, settings.unit_km2)):
            raise ValueError("the cell size and the size of a unit must be above 0")

    @property
    def names(self) -> list[str]:
        return [indicator.name for indicator in self.indicators]

    @property
    def relative(self) -> bool:
        """Whether grades are relative to the baseline's units, which every legend must say."""
        return any(scale is not None and scale.relative for scale in self.scales)

    @property
    def advisable(self) -> list[str]:
        """The indicators that `weakest`, and any other advice, may name."""
        return [
            indicator.name
            for indicator, weight in zip(self.indicators, self.weights, strict=True)
            if indicator.actionable and weight > 0 and indicator.name not in self.floored
        ]

    def read(self, table: pd.DataFrame, indicators: Sequence[Indicator] = ()) -> IndicatorValues:
        """Read the values of the model's indicators, or of other ones under the model's rules."""
        return read_indicator_values(
            table,
            indicators or self.indicators,
            min_coverage=self.min_coverage,
            vital_class=self.measurement_settings.vital_class,
        )

    def scores(self, positions: Floats) -> Floats:
        """The network's score for each row of positions, whose gaps are already filled."""
        if self.procedure == "published":
            return published_scores(self.network, positions, self.scales)
        return monotone_scores(self.network, positions, np.array(self.weights))

    def to_document(self) -> dict[str, Any]:
        """Return the model as plain JSON values."""
        return write_document(self, kind="health", version=FORMAT)

    @classmethod
    def from_document(cls, document: object, source: str) -> "HealthModel":
        """Read what `to_document` wrote. `source` names the file in messages."""
        with suppress(LookupError, TypeError):  # Damage is reported in the next step.
            if isinstance(document, Mapping) and document["format"] == 1:
                document = _from_format_1(document)
        return read_document(cls, document, source, kind="health", version=FORMAT)


def _from_format_1(document: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 had only the paper's system, and did not record the fields that are None here."""
    new = "natural", "composite", "months", "month_scenes", "unit_km2", "unit_range_km2"
    indicators = [
        {**one, "coefficients": None, "built_in": one["name"] in EIGHT.names, "guaranteed": False}
        for one in document["indicators"]
    ]
    return {
        **document,
        "format": 2,
        "system": "eight",
        "min_ndvi_coverage": None,
        "basis": {**document["basis"], **dict.fromkeys(new)},
        "indicators": indicators,
        "left_out": [],
        "paper_scales": {},
    }
