"""The indicators' weights in the index."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ecohealth.arrays import Floats
from ecohealth.errors import InputError, listing
from ecohealth.model.indicators import Indicator


def declared_weights(indicators: Sequence[Indicator]) -> Floats:
    """Weights that sum to 1. By default the groups weigh the same, and so do a group's members.

    Weights given for all indicators are scaled. Given for some, they are shares of the whole, and
    the others divide the rest in their default proportions.

    >>> from ecohealth.model.systems import EIGHT
    >>> (18 * declared_weights(EIGHT.indicators())).round(9).tolist()
    [6.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 6.0]
    """
    for indicator in indicators:
        if indicator.weight is not None and not 0 <= indicator.weight < np.inf:
            raise InputError(
                f'The weight of "{indicator.name}" is {indicator.weight:g}. Give 0 or more.'
            )
    weights = np.array([indicator.weight for indicator in indicators], dtype=float)
    unset = np.isnan(weights)
    given = np.nansum(weights)
    if unset.any():
        if round(given, 9) >= 1:
            others = [indicator.name for indicator in indicators if indicator.weight is None]
            raise InputError(
                f"The given weights sum to {given:g}, which leaves nothing for {listing(others)}. "
                "Give shares that sum to less than 1, or give every indicator a weight."
            )
        members = Counter(indicator.group for indicator in indicators)
        defaults = np.array([1 / members[indicator.group] for indicator in indicators])[unset]
        weights[unset] = (1 - given) * defaults / defaults.sum()
    elif given == 0:
        raise InputError("Every indicator has the weight 0. Give at least one a larger weight.")
    return weights / weights.sum()


def entropy_weights(positions: Floats) -> Floats:
    """Weigh each column by 1 − the entropy of its shares: the more it varies, the more it weighs.

    >>> entropy_weights(np.array([[0.0, 2.0], [5.0, 2.0]])).tolist()
    [1.0, 0.0]
    """
    divergence = np.zeros(positions.shape[1])
    for index, with_gaps in enumerate(positions.T):
        column = with_gaps[~np.isnan(with_gaps)]
        if len(column) and np.ptp(column) > 1e-6:
            shares = column[column > 0] / column.sum()
            divergence[index] = max(1 + np.sum(shares * np.log(shares)) / np.log(len(column)), 0)
    if not divergence.any():
        divergence += 1
    return divergence / divergence.sum()
