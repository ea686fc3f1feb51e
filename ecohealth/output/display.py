"""Tables as people read them: headings and values in words, and numbers with their decimals."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ecohealth.arrays import Bools
from ecohealth.model.indicators import BUILT_IN, built_in
from ecohealth.model.palette import grade_colours, ink_on
from ecohealth.output.csv_file import without_geometry
from ecohealth.output.handover import Handover
from ecohealth.vocabulary.column import Column
from ecohealth.vocabulary.columns import describe
from ecohealth.vocabulary.shared_columns import SHARE
from ecohealth.vocabulary.sheets import SHEETS, describe_table
from ecohealth.vocabulary.terms import SIMULATED
from ecohealth.vocabulary.text import Language, Text
from ecohealth.vocabulary.values import GRADE_COLUMNS, GRADES, value_words
from ecohealth.vocabulary.wording import RELATIVE_GRADES, SIMULATED_RESULTS, STANDING_LIMITS

# Beside an `indicator` column, these hold raw values, each row in its indicator's unit.
_RAW_VALUES = ("value", "mean", "sd", "bootstrap_", "reference", "degraded", "knot_")
_MOST_DECIMALS = 9
# The columns on whose maps a partial row is marked.
PARTLY_KNOWN = ("grade", "index", "score", "index_change")


@dataclass(frozen=True)
class Shown:
    """One column, ready to read. Values are words for the style `text`, and else floats."""

    column: Column
    heading: str
    style: Literal["text", "number", "percent", "grade"]
    decimals: int
    values: pd.Series

    def text(self, number: float) -> str:
        return f"{number:.{self.decimals}{'%' if self.style == 'percent' else 'f'}}".replace(
            "-", "−"
        )


@dataclass(frozen=True)
class Swatch:
    """One entry of a legend."""

    label: str
    colour: str

    @property
    def ink(self) -> str:
        return ink_on(self.colour)

    def as_dict(self) -> dict[str, str]:
        return {"label": self.label, "colour": self.colour, "ink": self.ink}


def grade_legend(handover: Handover) -> dict[int, Swatch]:
    colours = grade_colours(handover.kind)
    return {
        grade: Swatch(f"{grade} {label(handover.language)}", colours[grade])
        for grade, label in GRADES[handover.kind].items()
    }


def key_columns(handover: Handover) -> list[str]:
    """The few columns of the results that a reader wants first."""
    units = handover.units
    named = "name" in units and units["name"].notna().all()
    names = ["name" if named else "id", *["year"] * bool(handover.years)]
    measures = [handover.measure, "borderline"]
    if are_partial(units).any():
        measures.insert(0, "partial")
    group = ["group"] * (handover.kind == "stability")
    chosen = *names, *group, "grade", *measures, advice_column(handover), "cluster"
    return [name for name in chosen if name in units]


def advice_column(handover: Handover) -> str:
    """The column that names what to mend first."""
    return "main_obstacle" if handover.kind == "health" else "weakest"


def are_partial(units: pd.DataFrame, column: str = "partial") -> Bools:
    """The rows whose grade lacks an indicator. A shapefile holds the mark as a number."""
    if column not in units:
        return np.zeros(len(units), bool)
    return units[column].isin([True]).to_numpy()


def obstacle_means(positions: pd.DataFrame) -> pd.Series:
    """Each indicator's obstacle degree over the graded units. Where it is missing, it adds none."""
    totals = positions.groupby("indicator", sort=False)["obstacle"].sum(min_count=1)
    return totals / positions["id"][positions["obstacle"].notna()].nunique()


def unit_names(units: pd.DataFrame) -> list[str]:
    """A unit without a name goes by its id."""
    names = units["name"] if "name" in units else units["id"]
    return [
        str(id_ if pd.isna(n) or n == "" else n) for id_, n in zip(units["id"], names, strict=True)
    ]


def measured_columns(handover: Handover) -> tuple[Column, ...]:
    """The run's indicators and groups, and then the indicators that its results only report."""
    return handover.indicators + handover.groups + built_in(BUILT_IN, handover.vital_class)


def run_limits(handover: Handover) -> list[Text]:
    """All that a reader must bear in mind, the gravest first."""
    limits = [*[SIMULATED_RESULTS] * handover.simulated, *handover.notices]
    limits += [RELATIVE_GRADES] * handover.relative
    return [*limits, *handover.standing_limits, STANDING_LIMITS[handover.kind]]


def all_tables(handover: Handover) -> dict[str, pd.DataFrame]:
    """Every table of a run, in reading order."""
    tables = {"results": without_geometry(handover.units), **handover.tables}
    return {stem: tables[stem] for stem in dict.fromkeys([*SHEETS, *tables]) if stem in tables}


def marked_simulated(table: pd.DataFrame, language: Language) -> pd.DataFrame:
    """A table may be passed on alone, so each of its rows says what it is."""
    return table.assign(data_origin=SIMULATED(language))


def show_table(handover: Handover, stem: str, table: pd.DataFrame) -> list[Shown]:
    """The columns of a table, with each unit's name beside its id."""
    units = handover.units
    if "id" in table and "name" in units and "name" not in table:
        names = units.drop_duplicates("id").set_index("id")["name"]
        table = table.copy()
        table.insert(table.columns.get_loc("id") + 1, "name", table["id"].map(names))
    return [show_column(handover, stem, table, name) for name in table.columns]


def show_column(handover: Handover, stem: str, table: pd.DataFrame, name: str) -> Shown:
    indicators = measured_columns(handover) if describe_table(stem).has_indicators else ()
    column, values = describe(name, indicators, kind=handover.kind), table[name]
    language, is_indicator = handover.language, column in indicators
    title = heading(column)(language)
    words = {} if is_indicator else value_words(name, handover.indicators, kind=handover.kind)
    if name in GRADE_COLUMNS:
        return Shown(column, title, "grade", 0, _finite(values))
    if words or not pd.api.types.is_numeric_dtype(values):
        labels = {
            value: words[value](language) if value in words else str(value) or None
            for value in values.dropna().unique()
        }
        return Shown(column, title, "text", 0, values.astype(object).map(labels).astype(object))
    if column.unit is SHARE:
        return Shown(column, column.label(language), "percent", 1, _finite(values))
    decimals = column.decimals
    if is_indicator or name == "area_km2":
        decimals = telling_decimals(column, values)
    elif "indicator" in table and name.startswith(_RAW_VALUES):
        measured = [one for one in handover.indicators if one.name in handover.units]
        decimals = max([decimals, *(telling_decimals(i, handover.units[i.name]) for i in measured)])
    return Shown(column, title, "number", decimals, _finite(values))


def heading(column: Column) -> Text:
    if not column.unit.en:
        return column.label
    return Text("{label} ({unit})", "{label}（{unit}）").format(
        label=column.label, unit=column.unit
    )


def percent(share: float) -> str:
    """Never 0% of something, nor 100% of less than all.

    >>> percent(0.001), percent(0.125), percent(0.999), percent(1)
    ('<1%', '13%', '>99%', '100%')
    """
    whole = int(round(100 * share, 9) + 0.5)
    if whole == 0 and share > 1e-9:
        return "<1%"
    return ">99%" if whole == 100 and share < 1 - 1e-9 else f"{whole:,}%"


def telling_decimals(column: Column, values: pd.Series) -> int:
    """The declared decimals, or more where they would show the typical value as 0.000.

    >>> telling_decimals(describe("x"), pd.Series([0.00021, 0.00043]))
    6
    """
    sizes = _finite(values).abs()
    typical = sizes[sizes > 0].median()
    if pd.isna(typical):
        return column.decimals
    return min(max(column.decimals, 2 - math.floor(math.log10(typical))), _MOST_DECIMALS)


def _finite(values: pd.Series) -> pd.Series:
    numbers = values.to_numpy(dtype=float, na_value=np.nan)
    return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan), index=values.index)
