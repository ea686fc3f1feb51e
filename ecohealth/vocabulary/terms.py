"""The words that several parts of the product share."""

from typing import Literal

from ecohealth.vocabulary.text import Text

LAND_CLASSES = {
    "cropland": Text("Cropland", "耕地"),
    "forest": Text("Forest", "林地"),
    "grassland": Text("Grassland", "草地"),
    "water": Text("Water", "水域"),
    "construction": Text("Construction land", "建设用地"),
    "unused": Text("Unused land", "未利用地"),
}

GROUPS = {
    "vigour": Text("Vigour", "活力"),
    "organisation": Text("Organisation", "组织力"),
    "resilience": Text("Resilience", "恢复力"),
}

# A site may name any other group. This one, of the VORS model, is common enough to have a label.
GROUP_LABELS = GROUPS | {"services": Text("Ecosystem services", "生态系统服务")}

QUADRANTS = {
    "high-high": Text("High among high", "高-高"),
    "low-low": Text("Low among low", "低-低"),
    "high-low": Text("High among low", "高-低"),
    "low-high": Text("Low among high", "低-高"),
}

NO_DATA = Text("No data", "无数据")

CLUSTERS = QUADRANTS | {
    "not significant": Text("Not significant", "不显著"),
    "no neighbours": Text("No neighbours", "无邻居"),
    "no data": NO_DATA,
}

SIMULATED = Text("Simulated data", "模拟数据")
SIMULATED_RESULTS = Text(
    "These results come from simulated data, and say nothing of any real place.",
    "本次评价的结果来自模拟数据，不反映任何真实地区的状况。",
)
RELATIVE_GRADES = Text(
    "The grades are relative: they compare each unit with the units and years of the baseline. "
    "They are not an absolute measure of its health.",
    "等级是相对的：它表示各单元在基准期全部单元和年份中所处的位置，并非对健康状况的绝对判定。",
)
PARTIAL = Text("Partial: an indicator is missing", "不完整：有指标缺失")
SOURCE = Text("Source", "数据来源")

# Other columns of the results and their layers. An indicator may not have these names.
RESULT_COLUMNS = frozenset(
    {"id", "name", "year", "score", "grade", "weakest", "note", "geometry"}
    | {"data_origin", "result_kind", "relative_grades"}
    | {"lisa_i", "lisa_p", "lisa_q", "quadrant", "cluster"}
    | {"grade_label", "grade_colour", "cluster_label", "cluster_colour"}
)


def land_noun(name: str) -> Text:
    """The name of a land class, for use inside a sentence."""
    return Text(LAND_CLASSES[name].en.lower(), LAND_CLASSES[name].zh)


# The rules that say which units are neighbours.
Rule = Literal["queen", "rook", "nearest", "distance"]
