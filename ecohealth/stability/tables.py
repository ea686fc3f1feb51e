"""The tables of a stability assessment, in reading order."""

from collections.abc import Mapping

import pandas as pd

from ecohealth.model.column import SHARE, Column, Table, Tables
from ecohealth.model.shared_columns import LEARNING, YES_NO
from ecohealth.vocabulary.text import Text

TRAININGS = {"hybrid": Text("Hybrid", "混合训练"), "published": Text("Published", "原文训练")}
DISTRIBUTIONS = {"uniform": Text("Uniform", "均匀分布"), "normal": Text("Normal", "正态分布")}

SHORTFALL = Column(
    "shortfall",
    Text("Shortfall", "差距"),
    Text(
        "0 at the reference, 1 as far from it as the degraded value",
        "达到参照值为 0，偏离程度达到退化值的水平为 1",
    ),
    unit=SHARE,
)
_MEAN = Column(
    "mean", Text("Mean", "均值"), Text("The mean over the group's quadrats", "该组各样方的平均值")
)
_SD = Column(
    "sd",
    Text("SD", "标准差"),
    Text("The standard deviation over the group's quadrats", "该组各样方的标准差"),
)
_DISTRIBUTION = Column(
    "distribution",
    Text("Distribution", "分布"),
    Text("The distribution of the Monte Carlo samples", "蒙特卡洛样本的分布"),
    words=DISTRIBUTIONS,
)
_NETWORK = (
    Column(
        "training",
        Text("Training", "训练方式"),
        Text("How the fuzzy network was trained", "模糊神经网络的训练方式"),
        words=TRAININGS,
    ),
    _DISTRIBUTION,
    Column(
        "epochs",
        Text("Epochs", "训练轮数"),
        Text("Passes of gradient descent", "梯度下降的轮数"),
        decimals=0,
    ),
)

DRAWS = Table(
    "draws",
    Text("Monte Carlo samples", "蒙特卡洛样本"),
    Text(
        "The simulated samples that the networks were trained and tested on",
        "用于训练和检验网络的模拟样本",
    ),
    (
        _DISTRIBUTION,
        Column(
            "sample",
            Text("Sample", "样本序号"),
            Text("The number of the Monte Carlo sample", "蒙特卡洛样本的序号"),
            decimals=0,
        ),
        Column(
            "label",
            Text("Training label", "训练标签"),
            Text("1 plus 4 times the mean shortfall", "1 加平均差距的 4 倍"),
        ),
    ),
    has_indicators=True,
)
ERRORS = Table(
    "errors",
    Text("Network errors", "网络误差"),
    Text("Each network's errors on held-out samples", "各网络在留出样本上的误差"),
    (
        *_NETWORK,
        Column(
            "nsce",
            Text("NSCE", "纳什效率系数"),
            Text("Nash–Sutcliffe efficiency: 1 is a perfect fit", "等于 1 时为完全拟合"),
            decimals=4,
        ),
        Column(
            "mape",
            Text("MAPE", "平均绝对百分比误差"),
            Text("Mean absolute error relative to the label", "绝对误差与标签之比的平均"),
            decimals=4,
        ),
        Column(
            "mae",
            Text("MAE", "平均绝对误差"),
            Text("Mean absolute error, in grades", "平均绝对误差，以等级计"),
            decimals=4,
        ),
        Column(
            "chosen",
            Text("Chosen", "选用"),
            Text("Whether this network was the one kept", "是否为最终保留的网络"),
            words=YES_NO,
        ),
    ),
)
BOTH_TRAININGS = Table(
    "trainings",
    Text("Trainings compared", "训练方式对比"),
    Text("Mean scores by the two ways of training", "两种训练方式所得的平均评分"),
    (
        Column(
            "hybrid",
            Text("Hybrid training", "混合训练"),
            Text("The group's mean score by hybrid training", "混合训练所得的组平均评分"),
            decimals=2,
        ),
        Column(
            "published",
            Text("Published training", "原文训练"),
            Text(
                "The group's mean score by the paper's training", "按原文方法训练所得的组平均评分"
            ),
            decimals=2,
        ),
    ),
)

_TABLES = (
    Table(
        "groups",
        Text("Groups", "各组评分"),
        Text("Each group's mean score and rank", "各组的平均评分与排名"),
        (
            _MEAN,
            _SD,
            Column(
                "rank",
                Text("Rank", "排名"),
                Text("1 is the most stable group", "1 为最稳定的组"),
                decimals=0,
            ),
            Column(
                "letters",
                Text("Letters", "差异字母"),
                Text(
                    "Groups that share a letter do not differ significantly",
                    "含相同字母的组之间差异不显著",
                ),
            ),
        ),
    ),
    Table(
        "tests",
        Text("Group tests", "组间检验"),
        Text(
            "Kruskal–Wallis tests of all groups and of each pair",
            "总体及两两之间的 Kruskal–Wallis 检验",
        ),
        (
            Column(
                "group_a",
                Text("First group", "组甲"),
                Text("Empty for the test of all groups", "总体检验时为空"),
            ),
            Column(
                "group_b",
                Text("Second group", "组乙"),
                Text("Empty for the test of all groups", "总体检验时为空"),
            ),
            Column(
                "h",
                Text("H statistic", "H 统计量"),
                Text("The Kruskal–Wallis statistic", "Kruskal–Wallis 检验统计量"),
                decimals=2,
            ),
            Column(
                "p_holm",
                Text("Corrected p value", "校正 p 值"),
                Text("With Holm's correction for many pairs", "经 Holm 法多重比较校正的 p 值"),
                decimals=4,
            ),
        ),
    ),
    Table(
        "reference",
        Text("Reference", "参照值"),
        Text("The two ends of each indicator's scale", "各指标的参照值与退化值"),
        (
            Column(
                "reference",
                Text("Reference value", "参照值"),
                Text("The mean of the reference group", "参照组的平均值"),
                holds_indicators=True,
            ),
            Column(
                "degraded",
                Text("Degraded value", "退化值"),
                Text("The value on bare ground", "裸地上的数值"),
                holds_indicators=True,
            ),
            Column(
                "two_sided",
                Text("Two-sided", "双侧"),
                Text("Whether exceeding the reference also counts", "超过参照值是否也计为差距"),
                words=YES_NO,
            ),
        ),
    ),
    Table(
        "group_shortfalls",
        Text("Group shortfalls", "各组差距"),
        Text("Each group's mean shortfall from the reference", "各组与参照组的平均差距"),
        (SHORTFALL,),
    ),
    Table(
        "shortfalls",
        Text("Shortfalls", "样方差距"),
        Text("Each quadrat's shortfall from the reference", "各样方与参照组的差距"),
        (SHORTFALL,),
    ),
    Table(
        "moments",
        Text("Moments", "均值与标准差"),
        Text("Observed and bootstrapped means and SDs", "实测及自助法估计的均值与标准差"),
        (
            _MEAN.as_column(holds_indicators=True),
            _SD.as_column(holds_indicators=True),
            Column(
                "bootstrap_mean",
                Text("Bootstrap mean", "自助法均值"),
                Text("The mean, averaged over resamples", "各次重抽样均值的平均"),
                holds_indicators=True,
            ),
            Column(
                "bootstrap_sd",
                Text("Bootstrap SD", "自助法标准差"),
                Text("The SD, averaged over resamples", "各次重抽样标准差的平均"),
                holds_indicators=True,
            ),
        ),
    ),
    DRAWS,
    ERRORS,
    Table(
        "scores",
        Text("Scores by network", "各网络评分"),
        Text("Every quadrat's score from every network", "各网络对每个样方的评分"),
        _NETWORK,
    ),
    BOTH_TRAININGS,
    LEARNING,
)


def survey_tables(frames: Mapping[str, pd.DataFrame]) -> Tables:
    """`frames` holds the tables from training and scoring, by name."""
    return {table: frames[table.name] for table in _TABLES if table.name in frames}
