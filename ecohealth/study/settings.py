"""A run's settings: in words for the report, and in plain values for run.json."""

from pathlib import Path
from typing import Any

from ecohealth.health.grading.grades import Grades
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.inputs import HealthInputs
from ecohealth.model.measurement_settings import MeasurementSettings
from ecohealth.stability.inputs import SurveyInputs
from ecohealth.stability.scoring.model import StabilityModel
from ecohealth.study.measurement_rules import MeasurementRules
from ecohealth.study.relate import Related
from ecohealth.study.site import Site
from ecohealth.vocabulary.terms import LAND_CLASSES
from ecohealth.vocabulary.text import Text, series, some, verbatim
from ecohealth.vocabulary.values import value_words

Settings = tuple[tuple[Text, Text], ...]

STANDARDS = {
    "jenks": Text("Natural breaks of {n:,} unit-years", "基于 {n:,} 条评价记录的自然断点"),
    "yunnan": Text("Table 3 of Li, Wu and Liu", "Li、Wu 和 Liu 论文的表 3"),
}
PROCEDURES = {"monotone": Text("Monotone", "单调网络"), "published": Text("Published", "原文流程")}
SAVED = Text("{standard}, frozen in {file}", "{standard}，固定于 {file}")
COMPOSITES = {
    "maximum": Text("Maximum", "最大值"),
    "median": Text("Median", "中位数"),
    "mean": Text("Mean", "平均值"),
}
OF_MONTHS = Text("{how} of the scenes of the months {months}", "{months} 月影像的{how}")
NEIGHBOURS = {
    "queen": Text("Units that touch (queen)", "相接的单元（Queen 邻接）"),
    "rook": Text("Units that share a border (rook)", "共边的单元（Rook 邻接）"),
    "nearest": Text("The {k} nearest", "最近的 {k} 个"),
    "distance": Text("Those within {distance_m} m", "{distance_m} 米以内"),
}


def describe_health(
    inputs: HealthInputs, model: HealthModel, grades: Grades, related: Related
) -> tuple[Settings, dict[str, Any]]:
    site, rules, grid_m = inputs.site, inputs.standard.rules, inputs.site.units.grid_m
    standard = STANDARDS[model.standard].format(n=model.unit_years)
    if isinstance(site.grading.standard, Path):
        standard = SAVED.format(standard=standard, file=site.grading.standard.name)
    words = {
        Text("Indicator system", "指标体系"): rules.system.label,
        Text("SiteStandard", "评价标准"): standard,
        Text("Network", "神经网络"): Text(
            "{procedure}; test RMSE {rmse:.2g} grades", "{procedure}；测试集 RMSE 为 {rmse:.2g} 级"
        ).format(procedure=PROCEDURES[model.procedure], rmse=model.test_errors.rmse),
        Text("Grid cells", "网格大小"): grid_m and Text("{m:,g} m", "{m:,g} 米").format(m=grid_m),
        Text("NDVI composite", "NDVI 合成方式"): _composite(inputs.measurement_settings),
        Text("Least coverage", "最低覆盖率"): Text(
            "Land use {land:.0%}, NDVI {ndvi:.0%}", "土地利用 {land:.0%}，NDVI {ndvi:.0%}"
        ).format(land=model.min_coverage, ndvi=rules.min_ndvi_coverage),
    }
    values = {
        "system": model.system,
        "standard": model.standard,
        "procedure": model.procedure,
        "min_coverage": model.min_coverage,
        "weights": dict(zip(model.names, model.weights, strict=True)),
    }
    settings, run = _with_shared(
        words, values, site, rules if inputs.year_rasters else None, related
    )
    skipped = [name for name in model.names if name not in model.advisable]
    return settings, run | {"standard_fits": grades.standard_fits, "weakest_skips": skipped}


def _composite(measurement_settings: MeasurementSettings) -> Text | None:
    if measurement_settings.composite is None:
        return None
    how = COMPOSITES[measurement_settings.composite]
    return (
        OF_MONTHS.format(how=how, months=some(measurement_settings.months))
        if measurement_settings.months
        else how
    )


def describe_stability(
    inputs: SurveyInputs, model: StabilityModel, related: Related
) -> tuple[Settings, dict[str, Any]]:
    site, reference = inputs.site, verbatim(model.reference)
    if site.grading.standard:
        reference = SAVED.format(standard=reference, file=site.grading.standard.name)
    context = Text("{m:,g} m", "{m:,g} 米").format(m=site.quadrats.context_m)
    words = {
        Text("Reference group", "参照组"): reference,
        Text("Training", "训练方式"): value_words("training")[model.training],
        Text("Square for landscape metrics", "景观指数的方形范围"): inputs.year_rasters and context,
    }
    values = {"reference": model.reference, "training": model.training}
    return _with_shared(words, values, site, inputs.rules if inputs.year_rasters else None, related)


def _with_shared(
    words: dict[Text, Any],
    values: dict[str, Any],
    site: Site,
    rules: MeasurementRules | None,
    related: Related,
) -> tuple[Settings, dict[str, Any]]:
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
    words[Text("Seed", "随机种子")] = verbatim(str(site.seed))
    return tuple((label, value) for label, value in words.items() if value), {"settings": values}
