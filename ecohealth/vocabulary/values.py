"""The words in which readers see the coded values of a column."""

from collections.abc import Mapping, Sequence
from typing import Any

from ecohealth.vocabulary.column import Column
from ecohealth.vocabulary.columns import DECLARED
from ecohealth.vocabulary.effects import EFFECTS
from ecohealth.vocabulary.terms import (
    CLUSTERS,
    GROUP_LABELS,
    HEALTH_GRADES,
    LAND_CLASSES,
    NO_DATA,
    STABILITY_GRADES,
)
from ecohealth.vocabulary.text import Text

GRADES = {"health": HEALTH_GRADES, "stability": STABILITY_GRADES}
GRADE_COLUMNS = ("grade", "grade_from", "grade_to")

_YES_NO = {True: Text("Yes", "是"), False: Text("No", "否")}
_WORDS: dict[tuple[str, ...], Mapping[Any, Text]] = {
    ("cluster", "quadrant", "cluster_from", "cluster_to"): CLUSTERS,
    ("class_from", "class_to"): LAND_CLASSES | {"nodata": NO_DATA},
    ("borderline", "partial", "chosen", "two_sided"): _YES_NO,
    ("effect",): EFFECTS,
    ("index_a", "index_b"): {name: column.label for name, column in DECLARED["health"].items()},
    ("better",): {"high": Text("High", "越高越好"), "low": Text("Low", "越低越好")},
    ("distribution",): {
        "uniform": Text("Uniform", "均匀分布"),
        "normal": Text("Normal", "正态分布"),
    },
    ("training",): {
        "hybrid": Text("Hybrid", "混合训练"),
        "published": Text("Published", "原文训练"),
    },
    ("method",): {
        "network": Text("Network", "神经网络"),
        "index": Text("Plain index", "加权指数"),
        "formula": Text("Plain formula", "差距公式"),
    },
}


def value_words(
    name: str, indicators: Sequence[Column] = (), *, kind: str = "health"
) -> Mapping[Any, Text]:
    """The label of each value that the column can hold. Empty for numbers and the user's text.

    >>> value_words("grade", kind="stability")[1]("en")
    'Stable'
    """
    if name in GRADE_COLUMNS:
        return GRADES[kind]
    if name in ("indicator", "weakest", "main_obstacle"):
        return {indicator.name: indicator.label for indicator in indicators}
    if name == "group" and kind == "health":
        return GROUP_LABELS
    return next((words for names, words in _WORDS.items() if name in names), {})
