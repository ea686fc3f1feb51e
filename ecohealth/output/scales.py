"""The colour scale of a column of numbers, which the printed maps and the report share."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex

from ecohealth.arrays import Bools, Floats
from ecohealth.model import palette
from ecohealth.output import breaks
from ecohealth.output.display import measured_columns
from ecohealth.output.handover import Handover
from ecohealth.vocabulary.health_columns import SHARE_CHANGES

# ArcGIS writes the largest float where it has no value.
_FILL = 3e38
_SIGNED = {"index_change", "slope_per_year", "lisa_i", "standardised", "lag"}
_SIGNED |= {column.name for column in SHARE_CHANGES.values()}


@dataclass(frozen=True)
class Scale:
    cuts: Floats
    """The least value of each colour but the first."""
    colours: tuple[str, ...]
    labels: tuple[str, ...]
    """One for each colour, where each is a single value. Else those of the steps' ends."""
    is_uneven: bool = False


def fit_scale(values: Floats, ramp: Sequence[str]) -> Scale:
    """Steps between round numbers. DIVERGING is centred on 0.

    >>> fit_scale(np.array([0.62, np.nan, 0.87]), palette.SEQUENTIAL).cuts.tolist()
    [0.65, 0.7, 0.75, 0.8, 0.85]
    """
    known, is_centred = values[are_present(values)], ramp == palette.DIVERGING
    if not known.size or (not is_centred and breaks.are_few(known)):
        distinct = np.unique(breaks.tidied(np.unique(known), digits=9 if (known % 1).any() else 15))
        cuts = (distinct[1:] + distinct[:-1]) / 2
        return Scale(cuts, shades(ramp, len(distinct)), breaks.written(distinct))
    ends = breaks.around_zero(known) if is_centred else breaks.round_breaks(known)
    colours, labels = shades(ramp, len(ends) - 1), breaks.break_labels(ends, known)
    return Scale(ends[1:-1], colours, labels, not breaks.are_even(ends))


def are_present(values: Floats) -> Bools:
    return np.abs(values) < _FILL


def shades(ramp: Sequence[str], count: int) -> tuple[str, ...]:
    places = np.linspace(0, 1, count) if count > 1 else np.full(count, 0.5)
    return tuple(map(to_hex, LinearSegmentedColormap.from_list("", list(ramp), N=1001)(places)))


def ramp_of(name: str, harmful: Collection[str]) -> Sequence[str]:
    if name in harmful:
        return palette.HARMFUL
    if name == "ndvi":
        return palette.VEGETATION
    return palette.DIVERGING if name in _SIGNED else palette.SEQUENTIAL


def harmful_columns(handover: Handover) -> frozenset[str]:
    """Those in which more is worse."""
    measured = {one.name: one for one in reversed(measured_columns(handover))}
    harmful = {name for name, one in measured.items() if getattr(one, "better", "") == "low"}
    if handover.kind == "stability":
        harmful.add("score")
        if (ends := handover.tables.get("reference")) is not None:
            harmful.update(ends.loc[ends["degraded"] > ends["reference"], "indicator"])
    return frozenset(harmful)
