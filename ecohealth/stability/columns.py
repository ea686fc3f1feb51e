"""The description of a stability assessment, and the columns of its results."""

from ecohealth.model.assessment import Kind
from ecohealth.model.column import Column
from ecohealth.model.palette import HARMFUL
from ecohealth.model.shared_columns import grade_column
from ecohealth.vocabulary.text import Text

GRADE = grade_column(
    [
        Text("Stable", "稳定"),
        Text("Relatively stable", "较稳定"),
        Text("Intermediate", "中等"),
        Text("Relatively unstable", "较不稳定"),
        Text("Unstable", "不稳定"),
    ],
    best_first=True,
    meaning=Text("From 1 (stable) to 5 (unstable)", "1 为稳定，5 为不稳定"),
    title=Text("Vegetation stability grades", "植被稳定性等级"),
    legend_title=Text("Stability grade", "稳定性等级"),
)

STABILITY = Kind(
    name="stability",
    measure="score",
    higher_is_better=False,
    groups="group",
    cluster_notes=(Text("A high score means less stable.", "评分高表示稳定性低。"),),
    columns=(
        Column(
            "group", Text("Group", "组别"), Text("The belt or treatment", "样方所属的林带或处理")
        ),
        Column(
            "score",
            Text("Stability score", "稳定性评分"),
            Text("From 1 to 5; smaller is more stable", "1 至 5，越小越稳定"),
            decimals=2,
            title=Text("Vegetation stability scores", "植被稳定性评分"),
            ramp=HARMFUL,
        ),
        GRADE,
        Column(
            "weakest",
            Text("Weakest indicator", "最弱指标"),
            Text("The indicator with the largest shortfall", "差距最大的指标"),
            names_indicator=True,
        ),
    ),
)
