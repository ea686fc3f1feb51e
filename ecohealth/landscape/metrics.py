"""Every landscape metric by its FRAGSTATS name, and tables of their values."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats
from ecohealth.errors import InputError, suggestion
from ecohealth.landscape import aggregation, area_edge, diversity, patch_shape
from ecohealth.landscape.levels import Landscapes
from ecohealth.landscape.registry import DECLARED, Metric
from ecohealth.scan.product import Product

# Importing a family declares its metrics. Tables list the families in this order.
_FAMILIES = [family.__name__ for family in (area_edge, patch_shape, aggregation, diversity)]
METRICS = dict(
    sorted(
        DECLARED.items(),
        key=lambda item: _FAMILIES.index(next(iter(item[1].formulas.values())).__module__),
    )
)


def find_metrics(names: Iterable[str]) -> list[Metric]:
    """Look up metrics by name, in upper or lower case. With no names, return all metrics.

    >>> [metric.name for metric in find_metrics(["frac_am", "NP", "np"])]
    ['FRAC_AM', 'NP']
    """
    wanted = dict.fromkeys(name.strip().upper() for name in names) or METRICS
    if unknown := [name for name in wanted if name not in METRICS]:
        raise InputError(*(f'There is no metric "{n}". {suggestion(n, METRICS)}' for n in unknown))
    return [METRICS[name] for name in wanted]


def products_needed(metrics: Iterable[Metric | None]) -> list[Product[Any, Any]]:
    """Return the products of the scan that these metrics need, besides the patch sums."""
    return [product for metric in metrics if metric for product in metric.needs]


def of_class(units: Landscapes, code: int, by_class: Floats, *, absent: float = np.nan) -> Floats:
    """One class's values by unit. `absent` is for a unit that has data, but not this class."""
    values, rows = np.where(units["cells"] > 0, absent, np.nan), units.sums.code == code
    values[units.sums.unit[rows]] = by_class[rows]
    return values


def metric_by_unit(units: Landscapes, metric: Metric, code: int | None) -> Floats:
    """Each unit's value for the class `code`, or at the landscape level if `code` is None."""
    if code is None:
        return metric.of(units)
    return of_class(units, code, metric.of(units.classes), absent=metric.absent)


def metrics_table(
    units: Landscapes,
    metrics: Sequence[Metric],
    *,
    ids: pd.Series,
    class_names: Sequence[str] | None = None,
) -> pd.DataFrame:
    """A table of id, class, metric and value. Each unit's landscape rows come first."""
    sums, names = units.sums, pd.Index([metric.name for metric in metrics])
    of_whole, of_classes = (
        [number for number, metric in enumerate(metrics) if type(level) in metric.formulas]
        for level in (units, units.classes)
    )
    class_rows = np.bincount(sums.unit, minlength=len(ids)) * len(of_classes)
    lengths = np.column_stack([np.full(len(ids), len(of_whole)), class_rows])
    is_class = np.tile([False, True], len(ids)).repeat(lengths.ravel())
    values, number = np.empty(len(is_class)), np.empty(len(is_class), np.int8)
    for level, chosen, rows in (units, of_whole, ~is_class), (units.classes, of_classes, is_class):
        values[rows] = np.array([metrics[one].of(level) for one in chosen]).T.ravel()
        number[rows] = np.tile(np.array(chosen, np.int8), len(level["cells"]))
    row = np.full(len(is_class), -1, np.int32)
    row[is_class] = np.arange(len(sums.unit), dtype=np.int32).repeat(len(of_classes))
    classes = pd.Index(class_names).take(sums.code) if class_names else pd.array(sums.code)
    columns = {
        "id": ids.array.repeat(lengths.sum(axis=1)),
        "class": pd.Series(classes).array.take(row, allow_fill=True),
        "metric": names.array.take(number),
        "value": values,
    }
    return pd.DataFrame(columns, copy=False)
