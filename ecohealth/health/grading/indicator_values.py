"""Reads and checks the numbers that grading needs from a table of indicators."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools, Floats
from ecohealth.errors import InputError, Problems, listing
from ecohealth.model.indicators import ROUNDING, Indicator
from ecohealth.model.land import PUBLISHED, SHARES, weighted_shares
from ecohealth.model.systems import System
from ecohealth.vocabulary.terms import LAND_CLASSES

FRACTIONS = ["coverage", *SHARES]
# The columns that describe a unit, besides its indicators.
CONTEXT = ["area_km2", *FRACTIONS]


@dataclass(frozen=True)
class IndicatorValues:
    indicators: Sequence[Indicator]
    columns: dict[str, Floats]
    """The values of each indicator."""
    explained: dict[str, Bools]
    """The empty values to which the indicator's gap rule applies."""
    covered: Bools
    """The rows that have enough land-use data for a grade."""

    @property
    def known(self) -> Bools:
        """Whether each value is present or explained, with a column for each indicator."""
        return np.column_stack([~np.isnan(v) | self.explained[n] for n, v in self.columns.items()])

    @property
    def pool(self) -> Bools:
        """The rows that a standard is derived from."""
        return self.covered & ~np.isnan(list(self.columns.values())).all(axis=0)


def read_indicator_values(
    table: pd.DataFrame,
    indicators: Sequence[Indicator],
    *,
    min_coverage: float,
    vital_class: str | None,
) -> IndicatorValues:
    if absent := [indicator.name for indicator in indicators if indicator.name not in table]:
        raise InputError(
            f"The table has no column {listing(absent)}; it has {listing(table, most=30)}. "
            "Add the column, empty if it was not measured, or drop the indicator."
        )
    limits = {one.name: one.limits for one in indicators} | dict.fromkeys(FRACTIONS, (0, 1))
    columns, problems = {}, Problems()
    for name in limits:
        with problems.gather():
            columns[name] = checked_numbers(table, name, limits[name])
    problems.raise_any()
    shares = pd.DataFrame({name: columns[name] for name in SHARES})
    values, explained = {}, {}
    for indicator in indicators:
        own, applies = columns[indicator.name], np.zeros(len(table), bool)
        if gap := indicator.gap:
            applies = gap.applies(shares, vital_class or "forest")
            if gap.graded_as is None:
                # A zero typed for "no forest" would give the best possible fragmentation.
                own = np.where(applies & (own == 0), np.nan, own)
        values[indicator.name], explained[indicator.name] = own, applies & np.isnan(own)
    covered = ~(columns["coverage"] < min_coverage)
    return IndicatorValues(indicators, values, explained, covered)


def from_shares(table: pd.DataFrame, indicators: Sequence[Indicator]) -> pd.DataFrame:
    """Add the indicators that are computed from the class shares and coefficients."""
    columns = {}
    for indicator in indicators:
        if coefficients := indicator.coefficients:
            if absent := [f"share_{name}" for name in coefficients if f"share_{name}" not in table]:
                raise InputError(
                    f'"{indicator.name}" is made from the class shares, and there is no column '
                    f"{listing(absent)}. Add the shares, as `ecohealth indicators` writes them."
                )
            columns[indicator.name] = weighted_shares(table, coefficients)
    return table.assign(**columns)


def checked_numbers(
    table: pd.DataFrame, name: str, limits: tuple[float, float] = (-np.inf, np.inf)
) -> Floats:
    """Return a column as floats, after checking its range. An absent column gives NaN."""
    if name not in table:
        return np.full(len(table), np.nan)
    column, (low, high) = table[name], limits
    values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    is_valid = np.isfinite(values) & (values >= low - ROUNDING) & (values <= high + ROUNDING)
    if (wrong := column.notna().to_numpy() & ~is_valid).any():
        within = " of 0 or more" if low == 0 else ""
        if high < np.inf:
            within = f" from {low:g} to {high:g}"
        raise InputError(
            f'"{name}" is {column.iloc[wrong.argmax()]} for {name_rows(table, wrong)}. '
            f"Give a number{within}, or leave it empty."
        )
    return values


def whole_areas(table: pd.DataFrame) -> Floats:
    """Return each row's area in km², including any part that has no land-use data."""
    coverage = np.nan_to_num(checked_numbers(table, "coverage"), nan=1)
    return checked_numbers(table, "area_km2")[coverage > 0] / coverage[coverage > 0]


def name_rows(table: pd.DataFrame, rows: Bools) -> str:
    """Name the first of these rows for a message, and say how many there are."""
    first = int(rows.argmax())
    place = f'unit "{table["id"].iloc[first]}"' if "id" in table else f"row {first + 1}"
    if "year" in table and pd.notna(year := table["year"].iloc[first]):
        place += f" in {year}"
    return place + (f" ({rows.sum():,} rows are affected)" if rows.sum() > 1 else "")


def check_resilience(
    table: pd.DataFrame, coefficients: Mapping[str, float], system: System
) -> None:
    """Refuse `er` values that the class shares and these coefficients do not give."""
    if (wrong := _contradicts(table, coefficients)).any():
        used = listing(f"{name} {value:g}" for name, value in coefficients.items())
        remedy = "with those"
        if coefficients.items() <= system.coefficients.items():
            remedy = f"with `--system {system.name}` and its default coefficients"
        elif coefficients.items() <= PUBLISHED.items():
            remedy = "with `--resilience published`"
        raise InputError(
            f'"er" is {table["er"].iloc[wrong.argmax()]} for {name_rows(table, wrong)}, which the '
            f"class shares do not give under the standard's resilience coefficients ({used}). "
            f"Measure the indicators again {remedy}."
        )


def infer_coefficients(table: pd.DataFrame, system: System) -> dict[str, float] | None:
    """Find the built-in sets of coefficients that explain `er`, and return what they share."""
    if not table.reindex(columns=["er", *SHARES]).notna().all(axis=1).any():
        return None
    known = system.coefficients, PUBLISHED
    if not (fitting := [one for one in known if not _contradicts(table, one).any()]):
        return None
    return {name: value for name, value in fitting[0].items() if fitting[-1][name] == value}


def _contradicts(table: pd.DataFrame, coefficients: Mapping[str, float]) -> Bools:
    shares = pd.DataFrame({name: checked_numbers(table, name) for name in SHARES})
    stated = checked_numbers(table, "er")
    unknown = [f"share_{name}" for name in LAND_CLASSES if name not in coefficients]
    checkable = (shares[unknown] == 0).all(axis=1).to_numpy()
    tolerance = _rounding_of(stated) + _rounding_of(shares.to_numpy()) * sum(coefficients.values())
    summed = np.asarray(weighted_shares(shares, coefficients))
    return checkable & (np.abs(summed - stated) > tolerance)


def _rounding_of(values: Floats) -> float:
    """Return the largest error that rounding to few decimals can have caused."""
    for decimals in range(2, 6):
        if not (np.abs(values - values.round(decimals)) > 1e-12).any():
            return 0.5 * 10**-decimals + 1e-12
    return ROUNDING
