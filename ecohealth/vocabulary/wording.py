"""Headings and cautions that the workbook, the report and the figures share."""

from ecohealth.vocabulary.text import Text

SECTIONS = {
    "data": Text("Data used", "所用数据"),
    "settings": Text("Settings", "参数设置"),
    "limits": Text("Limits of this run", "本次评价的局限"),
}

PARTIAL = Text("Partial: an indicator is missing", "不完整：有指标缺失")

SOURCE = Text("Source", "数据来源")

RELATIVE_GRADES = Text(
    "The grades are relative: they place each unit among the units and years of the baseline, "
    "and are no absolute verdict on its health.",
    "等级是相对的：它表示各单元在基准期全部单元和年份中所处的位置，并非对健康状况的绝对判定。",
)

SIMULATED_RESULTS = Text(
    "These results come from simulated data, and say nothing of any real place.",
    "本次评价的结果来自模拟数据，不反映任何真实地区的状况。",
)

# True of a two-sided indicator too, which may pass the reference by as much.
SHORTFALL_SCALE = Text(
    "0% is at the reference, and 100% is as far from it as bare ground is.",
    "0% 表示达到参照值，100% 表示与参照值的差距不小于裸地。",
)

# What no run of a kind can say.
STANDING_LIMITS = {
    "health": Text(
        "The grades describe the indicators under the chosen standard and weights. They have not "
        "been checked against field observations, and errors in the data carry into them.",
        "等级反映的是各指标在所选标准和权重下的状况，未经实地观测验证；数据本身的误差也会带入结果。",
    ),
    "stability": Text(
        "A score measures how near a quadrat is to the reference group, in the chosen indicators "
        "and at the time of the survey. It is no forecast of how the vegetation will fare.",
        "评分衡量的是调查时样方在所选指标上与参照组的接近程度，并非对植被未来状况的预测。",
    ),
}
