"""The scores of the indicators' groups, and VOR: that of vigour, organisation and resilience."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ecohealth.arrays import Floats
from ecohealth.health.grading.standard import mean_position
from ecohealth.model.indicators import Indicator, names_in_systems
from ecohealth.vocabulary.column import Column
from ecohealth.vocabulary.columns import describe
from ecohealth.vocabulary.health_columns import group_column
from ecohealth.vocabulary.terms import GROUPS


def group_scores(
    positions: Floats, indicators: Sequence[Indicator], weights: Floats
) -> dict[str, Floats]:
    """Each group's mean position over 5, and then `vor`. A group with no weight is left out.

    A unit that lacks all of a group's indicators has no score for it, and so no `vor`.
    """
    scores: dict[str, Floats] = {}
    for group in dict.fromkeys([*GROUPS, *(one.group for one in indicators)]):
        own = weights * [one.group == group for one in indicators]
        if own.any():
            scores[group] = mean_position(positions, own / own.sum()) / 5
    if three := [scores[group] for group in GROUPS if group in scores]:
        scores["vor"] = np.prod(three, axis=0) ** (1 / len(three))
    return scores


def group_columns(indicators: Sequence[Indicator]) -> dict[str, Column]:
    """The results' column for each group, and for `vor`. An indicator keeps a name that both have.

    >>> services = Indicator(name="services", group="services", label=describe("x").label)
    >>> [column.name for column in group_columns([services]).values()]
    ['vigour', 'organisation', 'resilience', 'services_group', 'vor']
    """
    taken = {*names_in_systems(), *(one.name.casefold() for one in indicators)}
    columns = {group: group_column(group) for group in [*GROUPS, *(i.group for i in indicators)]}
    columns["vor"] = describe("vor")
    return {
        group: replace(column, name=f"{group}_group") if group.casefold() in taken else column
        for group, column in columns.items()
    }
