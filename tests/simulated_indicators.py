"""Simulated tables of indicators, for the tests of grading."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ecohealth.health.grading.change import compare_periods, graded_years
from ecohealth.health.grading.change_tables import change_tables
from ecohealth.health.grading.explanation import explanation_tables
from ecohealth.health.grading.grades import fit_model, grade_units
from ecohealth.model.land import coefficients_of, weighted_shares
from ecohealth.model.period import rows_by_year
from ecohealth.model.systems import EIGHT
from ecohealth.vocabulary.terms import LAND_CLASSES

NAMES = list(EIGHT.names)
THIRDS = np.array([6, 1, 1, 1, 1, 1, 1, 6]) / 18

# The eight under other names, with knots that make each value its own position.
DIRECT = tuple(
    replace(
        indicator,
        name=f"u_{indicator.name}",
        built_in=False,
        better="high",
        knots=(0, 1, 2, 3, 4, 5),
    )
    for indicator in EIGHT.indicators()
)

fit_eight = partial(fit_model, system=EIGHT)


def declared_tables_of(table, model, *, seed=0, clusters_of=None):
    """The tables that have rows, under their declarations."""
    grades, periods = grade_units(table, model), rows_by_year(table)
    units, graded = table.assign(**grades.frame), graded_years(table, periods, grades)
    changes = compare_periods(table, periods, grades, model, {})
    tables = [
        *explanation_tables(table, grades, model, seed=seed),
        *change_tables(units, periods, graded, changes, clusters_of=clusters_of),
    ]
    return {declared: rows for declared, rows in tables if len(rows)}


def tables_of(table, model, **options):
    return {one.name: rows for one, rows in declared_tables_of(table, model, **options).items()}


def position_table(positions, **columns):
    table = pd.DataFrame(
        np.atleast_2d(positions), columns=[one.name for one in DIRECT], dtype=float
    )
    return table.assign(**{"id": table.index.astype(str), "year": 2020} | columns).astype(
        {"year": "Int64"}
    )


def indicator_table(units=40, years=(2000, 2010), *, coefficients="default", seed=0):
    rng = np.random.default_rng(seed)
    rows = units * len(years)
    shares = pd.DataFrame(
        rng.dirichlet([3, 6, 2, 1, 1, 1], rows), columns=[f"share_{name}" for name in LAND_CLASSES]
    )
    return shares.assign(
        id=np.tile([f"u{unit:02}" for unit in range(units)], len(years)),
        year=pd.array(np.repeat(years, units), dtype="Int64"),
        area_km2=np.tile(rng.uniform(50, 150, units), len(years)),
        coverage=1.0,
        ndvi=rng.uniform(0.65, 0.9, rows),
        shdi=rng.uniform(0.5, 1.5, rows),
        awmpfd=rng.uniform(1.15, 1.3, rows),
        fn1=rng.uniform(1, 9, rows),
        contag=rng.uniform(40, 80, rows),
        fn2=rng.uniform(0.5, 5, rows),
        cohesion=rng.uniform(99.2, 99.99, rows),
        er=weighted_shares(shares, coefficients_of(coefficients, EIGHT.coefficients)),
    )


def mixed_positions(rows, columns=8, *, seed=0):
    """Units of every grade, whose indicators scatter over about three grades."""
    rng = np.random.default_rng(seed)
    return (rng.uniform(0.5, 4.5, (rows, 1)) + rng.normal(0, 1.2, (rows, columns))).clip(0, 5)
