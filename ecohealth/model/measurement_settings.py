"""The settings that indicators depend on. Only values with the same settings can be compared."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from math import isclose
from typing import Any

import numpy as np

from ecohealth.arrays import Floats
from ecohealth.errors import InputError, listing

CELL_SIZE_TOLERANCE = 0.05
# Smaller units have more extreme values, so knots are valid only for units of a similar size.
UNIT_SIZE_RATIO = 5


@dataclass(frozen=True, kw_only=True)
class MeasurementSettings:
    """How a set of indicators was measured. None means unknown, and agrees with any value."""

    cell_size_m: float | None = None
    neighbours: int | None = None
    coefficients: Mapping[str, float] | None = None
    """The resilience coefficient of each class for which it is known."""
    vital_class: str | None = None
    ndvi_level: str | None = None
    legend: str | None = None
    """A difference in `legend`, `sensor` or `months` gives a notice, and is not refused."""
    sensor: str | None = None
    natural: tuple[str, ...] | None = None
    composite: str | None = None
    """How scenes were combined."""
    months: tuple[int, ...] | None = None
    """The months of the scenes."""
    month_scenes: tuple[int, ...] | None = None
    """The weight of each of those months in a median, as a number of scenes."""
    unit_km2: float | None = None
    """The median size of a unit."""
    unit_range_km2: tuple[float, float] | None = None
    """The sizes of the smallest and the largest unit."""

    def with_sizes(self, areas_km2: Floats) -> "MeasurementSettings":
        if not len(areas := areas_km2[areas_km2 > 0]):
            return self
        least, typical, most = (float(f"{one:.6g}") for one in np.percentile(areas, [0, 50, 100]))
        return replace(self, unit_km2=typical, unit_range_km2=(least, most))


def check_comparable(by_name: Mapping[str, MeasurementSettings]) -> MeasurementSettings:
    """Refuse settings that differ, and return the first known value of each field.

    The keys name the settings in messages.

    >>> early, late = MeasurementSettings(cell_size_m=30), MeasurementSettings(neighbours=8)
    >>> check_comparable({"2000": early, "2010": late}).neighbours
    8
    """
    problems = [
        f"{name} and {other_name} cannot be compared: the {what} is {value} in {name} and "
        f"{other_value} in {other_name}. {remedy}"
        for (name, settings), (other_name, other) in combinations(by_name.items(), 2)
        for what, value, other_value, remedy in _differences(settings, other)
    ]
    if problems:
        raise InputError(*problems)
    known: dict[str, Any] = {}
    for settings in reversed(list(by_name.values())):
        known |= {name: value for name, value in vars(settings).items() if value is not None}
    return MeasurementSettings(**known)


def _differences(
    one: MeasurementSettings, other: MeasurementSettings
) -> Iterator[tuple[str, object, object, str]]:
    if one.cell_size_m and other.cell_size_m:
        smaller, larger = sorted([one.cell_size_m, other.cell_size_m])
        if round(larger / smaller - 1, 9) > CELL_SIZE_TOLERANCE:
            remedy = "Resample the land use to one cell size, or assess them separately."
            yield "cell size", f"{one.cell_size_m:,.5g} m", f"{other.cell_size_m:,.5g} m", remedy
    if _sizes_differ(one, other):
        size, other_size = (f"{settings.unit_km2:,.4g} km²" for settings in (one, other))
        remedy = "Use units of the baseline's size, or fit a new standard to these."
        yield "typical size of a unit", size, other_size, remedy
    natural = [settings.natural and listing(settings.natural) for settings in (one, other)]
    for what, value, other_value, remedy in [
        ("list of natural classes", natural[0], natural[1], "Use the same `natural` in both."),
        ("NDVI composite", one.composite, other.composite, "Use the same `composite` in both."),
        ("neighbour rule", one.neighbours, other.neighbours, "Use the same `neighbours` in both."),
        ("vital class", one.vital_class, other.vital_class, "Use the same `vital_class` in both."),
        ("NDVI processing level", one.ndvi_level, other.ndvi_level, "Use scenes of one level."),
    ]:
        if None not in (value, other_value) and value != other_value:
            yield what, value, other_value, remedy
    for name, coefficient in (one.coefficients or {}).items():
        other_coefficient = (other.coefficients or {}).get(name, coefficient)
        if not isclose(coefficient, other_coefficient):
            remedy = "Use the same `resilience` in both."
            yield f"resilience coefficient of {name}", coefficient, other_coefficient, remedy


def _sizes_differ(baseline: MeasurementSettings, other: MeasurementSettings) -> bool:
    """Sizes within the range of the baseline's own units are always accepted."""
    if not (baseline.unit_km2 and baseline.unit_range_km2 and other.unit_km2):
        return False
    smaller, larger = sorted([baseline.unit_km2, other.unit_km2])
    least, most = baseline.unit_range_km2
    return larger > UNIT_SIZE_RATIO * smaller and not 0.9 * least < other.unit_km2 < 1.1 * most
