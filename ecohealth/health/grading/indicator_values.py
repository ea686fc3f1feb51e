"""The numbers that grading reads from a table of indicators, checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools, Floats
from ecohealth.errors import InputError, Problems, listing
from ecohealth.model.indicators import ROUNDING, Indicator
from ecohealth.model.land import PUBLISHED, weighted_shares
from ecohealth.model.systems import System
from ecohealth.vocabulary.terms import LAND_CLASSES

SHARES = [f"share_{name}" for name in LAND_CLASSES]
FRACTIONS = ["coverage", *SHARES]
# What a table may tell of a unit besides its indicators.
CONTEXT = ["area_km2", *FRACTIONS]


@dataclass(frozen=True, kw_only=True)
class IndicatorValues:
    indicators: Sequence[Indicator]
    columns: dict[str, Floats]
    """By indicator."""
    explained: dict[str, Bools]
    """The empty values to which the indicator's gap rule applies."""
    covered: Bools

    @property
    def known(self) -> Bools:
        """A column for each indicator."""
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
                # A zero typed for "no forest" would make its fragmentation the best there is.
                own = np.where(applies & (own == 0), np.nan, own)
        values[indicator.name], explained[indicator.name] = own, applies & np.isnan(own)
    covered = ~(columns["coverage"] < min_coverage)
    return IndicatorValues(
        indicators=indicators, columns=values, explained=explained, covered=covered
    )


def from_shares(table: pd.DataFrame, indicators: Sequence[Indicator]) -> pd.DataFrame:
    """The table, with the indicators that are made from class coefficients."""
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
    """A column as floats, all missing if the table lacks it."""
    if name not in table:
        return np.full(len(table), np.nan)
    column, (low, high) = table[name], limits
    values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    sound = np.isfinite(values) & (values >= low - ROUNDING) & (values <= high + ROUNDING)
    if (wrong := column.notna().to_numpy() & ~sound).any():
        within = f" from {low:g} to {high:g}" if high < np.inf else " of 0 or more" * (low == 0)
        raise InputError(
            f'"{name}" is {column.iloc[wrong.argmax()]} for {name_rows(table, wrong)}. '
            f"Give a number{within}, or leave it empty."
        )
    return values


def whole_areas(table: pd.DataFrame) -> Floats:
    """Each row's area in km², with any part that has no land use."""
    coverage = np.nan_to_num(checked_numbers(table, "coverage"), nan=1)
    return checked_numbers(table, "area_km2")[coverage > 0] / coverage[coverage > 0]


def name_rows(table: pd.DataFrame, rows: Bools) -> str:
    """The first of the rows, for a message, and how many others there are."""
    first = int(rows.argmax())
    place = f'unit "{table["id"].iloc[first]}"' if "id" in table else f"row {first + 1}"
    if "year" in table and pd.notna(year := table["year"].iloc[first]):
        place += f" in {year}"
    return place + (f" ({rows.sum():,} rows are affected)" if rows.sum() > 1 else "")


def check_resilience(
    table: pd.DataFrame, coefficients: Mapping[str, float], system: System
) -> None:
    """Refuse an `er` that the class shares show to come from other coefficients."""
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
    """The coefficients on which all the built-in tables that explain `er` agree."""
    if not table.reindex(columns=["er", *SHARES]).notna().all(axis=1).any():
        return None
    fitting = [
        one for one in (system.coefficients, PUBLISHED) if not _contradicts(table, one).any()
    ]
    if not fitting:
        return None
    return {
        name: value
        for name, value in fitting[0].items()
        if all(own[name] == value for own in fitting)
    }


def _contradicts(table: pd.DataFrame, coefficients: Mapping[str, float]) -> Bools:
    shares = pd.DataFrame({name: checked_numbers(table, name) for name in SHARES})
    stated = checked_numbers(table, "er")
    unknown = [f"share_{name}" for name in LAND_CLASSES if name not in coefficients]
    checkable = (shares[unknown] == 0).all(axis=1).to_numpy()
    tolerance = _rounding_of(stated) + _rounding_of(shares.to_numpy()) * sum(coefficients.values())
    summed = np.asarray(weighted_shares(shares, coefficients))
    return checkable & (np.abs(summed - stated) > tolerance)


def _rounding_of(values: Floats) -> float:
    """The most by which the values can be off, if they were saved with few decimals."""
    for decimals in range(2, 6):
        if not (np.abs(values - values.round(decimals)) > 1e-12).any():
            return 0.5 * 10**-decimals + 1e-12
    return ROUNDING
