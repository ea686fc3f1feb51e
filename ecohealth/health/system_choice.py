"""Which system of indicators applies: the one that is named, demanded or suggested."""

from collections.abc import Mapping, Sequence

import numpy as np

from ecohealth.errors import InputError
from ecohealth.model.systems import HABITAT_FOUR, PAPERS_SIX, SYSTEMS, System, SystemName
from ecohealth.study.faults import one_of
from ecohealth.tables.table import Table
from ecohealth.vocabulary.text import Text

# The system that each thing can only go with, under a phrase that names the thing.
Demands = Mapping[str, SystemName]

IDLE_NATURAL = (
    "`natural` is for the indicators of the habitat system, and none is used. "
    "Remove it, or choose that system."
)
GRADED_AS_EIGHT = Text(
    'The paper\'s system, "eight", is used, as the standard or the indicators imply. Under it, '
    "damage can raise a grade.",
    "根据所用的评价标准或指标，本次采用原论文的 eight 指标体系。该体系下，生态破坏可能使等级升高。",
)


def choose_system(
    stated: str | None, demands: Demands | None = None, *, suggested: SystemName | None = None
) -> System:
    """Whatever is stated or demanded must agree. Failing those, the suggested one, or habitat."""
    demands = dict(demands or {})
    if stated is not None:
        demands = {"`system`": one_of(SYSTEMS, stated, "system"), **demands}
    if len({*demands.values()}) > 1:
        each = ", and ".join(f'{what} is "{name}"' for what, name in demands.items())
        raise InputError(
            f"The systems differ: {each}. They measure ndvi and er differently. Measure and grade "
            "under one system, with `--system` or with `system` under [grading]."
        )
    return SYSTEMS[next(iter(demands.values()), suggested or "habitat")]


def standard_demands(standard: object, saved: SystemName | None) -> dict[str, SystemName]:
    """`saved` is the system of a standard that is a model.json."""
    if saved:
        return {f"that of the saved standard {standard}": saved}
    return {"that of the yunnan standard": "eight"} if str(standard).casefold() == "yunnan" else {}


def table_demands(tables: Sequence[Table]) -> dict[str, SystemName]:
    demands: dict[str, SystemName] = {}
    for table in tables:
        phrases = f"that of {table.source}", f"that of other rows of {table.source}"
        demands.update(zip(phrases, _systems_of_rows(table), strict=False))
    return demands


def _systems_of_rows(table: Table) -> list[SystemName]:
    """A column `system` that names neither of ours is the user's own."""
    written = table.text("system").str.casefold() if table.has("system") else None
    found = [name for name in SYSTEMS if written is not None and (written == name).any()]
    if all(map(table.has, (*HABITAT_FOUR, *PAPERS_SIX))):
        four, six = (
            np.any([table.text(name) != "" for name in names], axis=0)
            for names in (HABITAT_FOUR, PAPERS_SIX)
        )
        # Rows that were measured as the paper's, and then put above or below those of habitat.
        if four.any() and (six & ~four).any():
            return ["habitat", "eight"]
    return found


def system_of_columns(tables: Sequence[Table]) -> SystemName:
    """Tables that hold only the paper's indicators are of the paper's system."""
    four, six = (
        [any(table.has(name) for table in tables) for name in names]
        for names in (HABITAT_FOUR, PAPERS_SIX)
    )
    return "habitat" if all(four) or (any(four) and not any(six)) else "eight"
