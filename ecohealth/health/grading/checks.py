"""Refuses options that cannot work, and values that are not on the scale they are said to be."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

import numpy as np

from ecohealth.errors import InputError, listing, suggestion
from ecohealth.health.grading.indicator_values import Readings
from ecohealth.health.grading.procedures import Procedure
from ecohealth.health.grading.standard import Scale, StandardName
from ecohealth.model.indicators import Indicator
from ecohealth.model.measurement_settings import Basis
from ecohealth.vocabulary.terms import LAND_CLASSES


def check_options(
    indicators: Sequence[Indicator],
    standard: str,
    procedure: str,
    seed: int,
    basis: Basis,
    min_coverage: float,
) -> None:
    problems = [
        f'There is no {what} "{choice}". {suggestion(choice, known)}'
        for what, choice, known in [
            ("standard", standard, get_args(StandardName)),
            ("procedure", procedure, get_args(Procedure)),
            ("land-use class", basis.vital_class or "forest", LAND_CLASSES),
        ]
        if choice not in known
    ]
    counts = Counter(indicator.name for indicator in indicators)
    if not counts:
        problems.append("No indicator is left to grade. Keep or add at least one.")
    if repeated := [name for name, count in counts.items() if count > 1]:
        problems.append(f"More than one indicator is named {listing(repeated)}. Rename one.")
    if seed < 0:
        problems.append(f"The seed is {seed}. Give 0 or more.")
    if not 0 <= min_coverage <= 1:
        problems.append(f"min_coverage is {min_coverage:g}. Give a share from 0 to 1.")
    if problems:
        raise InputError(*problems)


def check_scaling(
    readings: Readings, scales: Sequence[Scale | None], standard: StandardName, scaled: bool
) -> None:
    """Refuse raw values that are declared scaled, and scaled ones that are not."""
    if scaled and standard != "yunnan":
        raise InputError(
            f"--scaled is for the yunnan standard; {standard} takes raw values. "
            "Leave it out, or add `--standard yunnan`."
        )
    for (name, values), scale in zip(readings.values.items(), scales, strict=True):
        if scale is None or np.isnan(values).all():
            continue
        if not scaled and scale.maximum is None:
            raise InputError(
                "This standard was saved from scaled values, so it holds no maxima for raw ones. "
                "Give scaled values and --scaled, or save a baseline of raw values."
            )
        if scaled and scale.source == "yunnan" and (typical := np.nanmedian(values)) > 2:
            raise InputError(
                f'"{name}" is typically {typical:.4g}, but scaled values are fractions of their '
                "maximum. Leave out --scaled."
            )
        if not scaled and name == "awmpfd" and np.nanmedian(values) < 1 <= scale.raw_knots[1]:
            raise InputError(
                '"awmpfd" is mostly under 1, which no raw value is, and the standard was saved '
                "from raw values. Give raw values or, for the yunnan standard, add --scaled."
            )
