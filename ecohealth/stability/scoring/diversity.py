"""The Shannon–Wiener index of each quadrat, from a species table."""

import numpy as np
import pandas as pd

from ecohealth.errors import InputError, listing
from ecohealth.stability.scoring.indicators import numbers_in


def shannon_wiener(abundances: pd.DataFrame) -> pd.Series:
    """−Σ p ln p over each row, with a column for each species, in counts or cover.

    An empty cell is an absent species. A row of zeros is bare ground and gives 0, but a row that
    is wholly empty was not surveyed and gives NaN.

    >>> table = pd.DataFrame({"Artemisia": [5, 9, 0, None], "Caragana": [5, None, 0, None]})
    >>> shannon_wiener(table).round(4).tolist()
    [0.6931, 0.0, 0.0, nan]
    """
    given = abundances.notna().to_numpy(bool)
    amounts = np.zeros(abundances.shape)
    for place, (_, column) in enumerate(abundances.items()):
        amounts[:, place] = np.where(given[:, place], numbers_in(column), 0)
    if (wrong := ~np.isfinite(amounts) | (amounts < 0)).any():
        cells = (
            f'"{abundances.iat[row, place]}" for {abundances.columns[place]} '
            f"in quadrat {abundances.index[row]}"
            for row, place in np.argwhere(wrong)
        )
        raise InputError(
            f"The species table has {listing(cells, most=5)}. Give each abundance as a count or "
            "a cover of 0 or more; turn codes such as + and r into cover first."
        )
    amounts.sort(axis=1)  # So that the order of the species changes no bit.
    totals = amounts.sum(axis=1, keepdims=True)
    shares = np.divide(amounts, totals, out=np.ones_like(amounts), where=amounts > 0)
    index = 0 - (shares * np.log(shares)).sum(axis=1)
    return pd.Series(np.where(given.any(axis=1), index, np.nan), abundances.index, name="shannon")
