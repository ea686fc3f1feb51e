"""Simulated tables of indicators, for the tests of grading."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ecohealth.health.grading.change import compare_years
from ecohealth.health.grading.grades import fit_model, grade_units
from ecohealth.health.grading.tables import grading_tables
from ecohealth.model.land import coefficients_of, weighted_shares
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


def tables_of(table, model, **options):
    grades = grade_units(table, model)
    return grading_tables(table, grades, model, compare_years(table, grades, model, {}), **options)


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
