"""Every table that follows from a set of grades."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats
from ecohealth.health.grading import change_tables, explanation
from ecohealth.health.grading.change import graded_years
from ecohealth.health.grading.change_tables import Changes
from ecohealth.health.grading.grades import Grades
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.grading.trends import LEAST_YEARS, comparable_indices, trends_table


def grading_tables(
    table: pd.DataFrame,
    grades: Grades,
    model: HealthModel,
    changes: Changes,
    *,
    scaled: bool = False,
    seed: int = 0,
    clusters_of: Callable[[Floats], np.ndarray] | None = None,
) -> dict[str, pd.DataFrame]:
    """The tables by name. Those of change need two years, and `trends` four.

    `table` has the rows that were graded, in their order. With `clusters_of` and a `cluster`
    column, it also gives `cluster_changes`.
    """
    units = table.assign(**grades.frame)
    comparisons = explanation.comparisons_table(table, grades, model, scaled=scaled)
    tables = {
        "standard": explanation.standard_table(model),
        "positions": explanation.positions_table(table, grades, model),
        "comparisons": comparisons,
        "agreement": explanation.agreement_table(comparisons, grades, model),
        "firmness": explanation.firmness_table(table, grades, model, seed=seed),
        "grade_shares": change_tables.grade_shares_table(units),
    }
    if steps := year_to_year(units, changes):
        tables["changes"] = change_tables.changes_table(steps)
        tables["change_parts"] = change_tables.change_parts_table(steps)
        tables["grade_changes"] = change_tables.grade_changes_table(steps)
        if clusters_of:
            tables["cluster_changes"] = change_tables.cluster_changes_table(
                units, steps, clusters_of
            )
    if changes and len(graded := graded_years(table, grades)) >= LEAST_YEARS:
        tables["trends"] = trends_table(comparable_indices(graded, changes))
    return {name: frame for name, frame in tables.items() if len(frame)}


def year_to_year(units: pd.DataFrame, changes: Changes) -> Changes:
    """The changes between years that follow each other. A year with no grade is passed over."""
    years = sorted(map(int, units[["year", "grade"]].dropna()["year"].unique())) if changes else []
    return {period: changes[period] for period in pairwise(years) if period in changes}
