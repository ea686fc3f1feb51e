"""How a metric is declared, and the table of declared metrics.

A formula's docstring is also its entry in `docs/metrics.md`. It has a summary, the indented
formula, its symbols, and paragraphs that begin with "Range:", "Source:" and "Example:".
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from types import UnionType
from typing import Any, TypeVar, get_args

import numpy as np

from ecohealth.arrays import Floats
from ecohealth.landscape.levels import Level
from ecohealth.scan.product import Product
from ecohealth.vocabulary.text import NOTHING, Text, verbatim

Formula = TypeVar("Formula", bound=Callable[[Any], Floats])

HECTARES, PERCENT = Text("ha", "公顷"), verbatim("%")
PER_100_HA, METRES_PER_HA = Text("per 100 ha", "个/百公顷"), Text("m/ha", "米/公顷")


@dataclass(frozen=True)
class Metric:
    name: str
    label: Text
    unit: Text
    formulas: dict[type[Level], Callable[[Any], Floats]]
    absent: float
    """The class-level value for a unit that has data, but does not have the class."""
    needs: list[Product[Any, Any]] = field(default_factory=list)
    """The products of the scan that its formulas read, besides the patch sums."""

    def of(self, level: Level) -> Floats:
        """The values. They are NaN where the metric is undefined, or the unit has no data."""
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self.formulas[type(level)](level)
        return np.where(np.isfinite(values) & (level["cells"] > 0), values + 0.0, np.nan)


DECLARED: dict[str, Metric] = {}


def metric(
    name: str,
    level: type[Level] | UnionType,
    label: Text = NOTHING,
    unit: Text = NOTHING,
    *,
    absent: float = np.nan,
    needs: Iterable[Product[Any, Any]] = (),
) -> Callable[[Formula], Formula]:
    """Declare a formula for `Classes`, for `Landscapes`, or for both (`Level`).

    A second formula, for the metric's other level, needs no label.
    Give `absent=0` if the metric is an amount, such as area, so that an absent class has none.
    """

    def declare(formula: Formula) -> Formula:
        declared = DECLARED.setdefault(name, Metric(name, label, unit, {}, absent))
        levels = [level] if isinstance(level, type) else get_args(level)
        declared.formulas.update(dict.fromkeys(levels, formula))
        declared.needs.extend(needs)
        return formula

    return declare
