"""A run's settings: in words for the report, and in plain values for run.json."""

from typing import Any

from ecohealth.study.inputs import Inputs
from ecohealth.study.relate import Related
from ecohealth.vocabulary.terms import LAND_CLASSES
from ecohealth.vocabulary.text import Text, series, verbatim

Settings = tuple[tuple[tuple[Text, Text], ...], dict[str, Any]]
"""Pairs of a label and a value for the report, and the same for run.json."""

SAVED = Text("{standard}, saved in {file}", "{standard}，保存于 {file}")
OF_CLASS = Text("{land} {x:g}", "{land} {x:g}")
PATCH_RULE = Text("{n} neighbours", "{n} 邻域")
TESTS = Text("{draws:,} draws, {tails}-tailed", "{draws:,} 次置换，{tails} 尾检验")
NEIGHBOURS = {
    "queen": Text("Units that touch (queen)", "相接的单元（Queen 邻接）"),
    "rook": Text("Units that share a border (rook)", "共边的单元（Rook 邻接）"),
    "nearest": Text("The {k} nearest", "最近的 {k} 个"),
    "distance": Text("Those within {distance_m} m", "{distance_m} 米以内"),
}


def with_shared_settings(
    words: dict[Text, Any], values: dict[str, Any], inputs: Inputs, related: Related
) -> Settings:
    """Add the settings of all assessments to the `words` and `values` of one."""
    site, rules = inputs.site, inputs.rules
    if inputs.year_rasters:
        natural = [LAND_CLASSES[name] for name in LAND_CLASSES if name in rules.natural]
        each = [OF_CLASS.format(land=LAND_CLASSES[n], x=x) for n, x in rules.coefficients.items()]
        words |= {
            Text("Patch rule", "斑块邻域规则"): PATCH_RULE.format(n=rules.neighbours),
            Text("Vital class", "关键地类"): LAND_CLASSES[rules.vital_class],
            Text("Natural land", "自然用地"): natural and series(natural),
            Text("Resilience coefficients", "恢复力系数"): series(each),
        }
        kept = "neighbours", "vital_class", "natural", "coefficients", "min_ndvi_coverage"
        values |= {name: getattr(rules, name) for name in kept}
    if related.rule:
        spatial = site.spatial.model_dump() | {"neighbours": related.rule}
        words[Text("Neighbours", "空间邻居")] = NEIGHBOURS[related.rule].format(**spatial)
        words[Text("Permutation tests", "置换检验")] = TESTS.format(**spatial)
        values["spatial"] = spatial
    words[Text("Random seed", "随机种子")] = verbatim(str(site.seed))
    return tuple((label, value) for label, value in words.items() if value), {"settings": values}
