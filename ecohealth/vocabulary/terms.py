"""The values that class, grade, group and cluster columns hold, with their labels."""

from ecohealth.vocabulary.text import Text

LAND_CLASSES = {
    "cropland": Text("Cropland", "耕地"),
    "forest": Text("Forest", "林地"),
    "grassland": Text("Grassland", "草地"),
    "water": Text("Water", "水域"),
    "construction": Text("Construction land", "建设用地"),
    "unused": Text("Unused land", "未利用地"),
}

HEALTH_GRADES = {
    1: Text("Weak", "差"),
    2: Text("Relatively weak", "较差"),
    3: Text("Ordinary", "一般"),
    4: Text("Relatively well", "较好"),
    5: Text("Well", "好"),
}

STABILITY_GRADES = {
    1: Text("Stable", "稳定"),
    2: Text("Relatively stable", "较稳定"),
    3: Text("Intermediate", "中等"),
    4: Text("Relatively unstable", "较不稳定"),
    5: Text("Unstable", "不稳定"),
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

# What stands beside the indicators in the results and their layers, so no indicator's name.
RESULT_COLUMNS = frozenset(
    {"id", "name", "score", "grade", "weakest", "note", "geometry", "data_origin"}
    | {"lisa_i", "lisa_p", "lisa_q", "quadrant", "cluster"}
    | {"grade_label", "grade_colour", "cluster_label", "cluster_colour"}
)


def land_noun(name: str) -> Text:
    """A land class as it stands inside a sentence."""
    return Text(LAND_CLASSES[name].en.lower(), LAND_CLASSES[name].zh)
