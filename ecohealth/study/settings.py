"""A run's settings: in words for the report, and in plain values for run.json."""

from typing import Any

from ecohealth.study.measurement_rules import MeasurementRules
from ecohealth.study.relate import Related
from ecohealth.study.site import Site
from ecohealth.vocabulary.terms import LAND_CLASSES
from ecohealth.vocabulary.text import Text, series, verbatim

Settings = tuple[tuple[Text, Text], ...]

SAVED = Text("{standard}, frozen in {file}", "{standard}，固定于 {file}")
NEIGHBOURS = {
    "queen": Text("Units that touch (queen)", "相接的单元（Queen 邻接）"),
    "rook": Text("Units that share a border (rook)", "共边的单元（Rook 邻接）"),
    "nearest": Text("The {k} nearest", "最近的 {k} 个"),
    "distance": Text("Those within {distance_m} m", "{distance_m} 米以内"),
}


def with_shared_settings(
    words: dict[Text, Any],
    values: dict[str, Any],
    site: Site,
    rules: MeasurementRules | None,
    related: Related,
) -> tuple[Settings, dict[str, Any]]:
    """An assessment's own `words` and `values`, and then those that all assessments have."""
    if rules:
        coefficients = (
            Text("{land} {rc:g}", "{land} {rc:g}").format(land=LAND_CLASSES[name], rc=value)
            for name, value in rules.coefficients.items()
        )
        words |= {
            Text("Patch rule", "斑块邻域规则"): Text("{n} neighbours", "{n} 邻域").format(
                n=rules.neighbours
            ),
            Text("Vital class", "关键地类"): LAND_CLASSES[rules.vital_class],
            Text("Natural land", "自然用地"): rules.natural
            and series(LAND_CLASSES[name] for name in LAND_CLASSES if name in rules.natural),
            Text("Resilience coefficients", "恢复力系数"): series(coefficients),
        }
        kept = "neighbours", "vital_class", "natural", "coefficients", "min_ndvi_coverage"
        values |= {name: getattr(rules, name) for name in kept}
    if related.rule:
        spatial = site.spatial.model_dump() | {"neighbours": related.rule}
        words |= {
            Text("Neighbours", "空间邻居"): NEIGHBOURS[related.rule].format(**spatial),
            Text("Permutation tests", "置换检验"): Text(
                "{draws:,} draws, {tails}-tailed", "{draws:,} 次置换，{tails} 尾检验"
            ).format(**spatial),
        }
        values["spatial"] = spatial
    words[Text("Random seed", "随机种子")] = verbatim(str(site.seed))
    return tuple((label, value) for label, value in words.items() if value), {"settings": values}
