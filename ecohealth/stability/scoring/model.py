"""A fitted stability model, which can score any quadrat, and its format in model.json."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ecohealth.ann.fuzzy import FuzzyNetwork
from ecohealth.arrays import Floats
from ecohealth.documents import read_document, strictly_read, write_document
from ecohealth.stability.scoring.indicators import ShortfallScale, SurveyIndicator, as_score

FORMAT = 1

Training = Literal["hybrid", "published"]


@strictly_read
@dataclass(frozen=True, kw_only=True)
class StabilityModel:
    reference: str
    training: Training
    seed: int
    learnt_from: int
    """How many quadrats the user had scored."""
    indicators: tuple[SurveyIndicator, ...]
    reference_means: tuple[float, ...]
    reference_sds: tuple[float, ...]
    network: FuzzyNetwork
    """It returns scores. Its inputs are shortfalls, or under `published` the indicators' values."""
    measurement_settings: Mapping[str, Any] = field(
        default_factory=dict, metadata={"alias": "basis"}
    )
    """How any indicators from rasters were measured, in plain JSON values."""

    def __post_init__(self) -> None:
        parts = self.reference_means, self.reference_sds, self.network.centres[0], set(self.names)
        if {len(part) for part in parts} != {len(self.indicators)}:
            raise ValueError("the indicators, reference values and network do not fit together")
        if not self.shortfall_scale.spans.all():
            raise ValueError("a degraded value equals its reference")

    @property
    def names(self) -> list[str]:
        return [indicator.name for indicator in self.indicators]

    @property
    def shortfall_scale(self) -> ShortfallScale:
        return ShortfallScale(self.indicators, self.reference_means)

    def score(self, values: Floats) -> Floats:
        """Score each row of indicator values. A row that lacks over half of them gets NaN."""
        inputs = network_inputs(values, self.shortfall_scale, self.training)
        return as_score(self.network.predict(inputs))

    def to_document(self) -> dict[str, Any]:
        """Return the model as plain JSON values."""
        return write_document(self, kind="stability", version=FORMAT)

    @classmethod
    def from_document(cls, document: object, source: str) -> "StabilityModel":
        """Read what `to_document` wrote. `source` names the file in messages."""
        return read_document(cls, document, source, kind="stability", version=FORMAT)


def network_inputs(values: Floats, scale: ShortfallScale, training: Training) -> Floats:
    return scale.filled_shortfalls(values) if training == "hybrid" else scale.filled_values(values)
