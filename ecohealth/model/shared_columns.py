"""The columns that every assessment writes."""

from collections.abc import Sequence
from typing import Any

from ecohealth.model.column import SHARE, Column, Table
from ecohealth.model.palette import CLUSTER_COLOURS, DIVERGING, WORST_TO_BEST
from ecohealth.vocabulary.terms import CLUSTERS, QUADRANTS
from ecohealth.vocabulary.text import Text

RESULTS = Table(
    "results",
    Text("Results", "评价结果"),
    Text("The indicators and grade of every unit or quadrat", "各评价单元或样方的指标值与等级"),
    has_indicators=True,
)

LEARNING = Table(
    "learning",
    Text("Learning", "学习效果"),
    Text(
        "Cross-validated errors against the user's own judgements",
        "相对于用户评定结果的交叉验证误差",
    ),
    (
        Column(
            "accuracy",
            Text("Accuracy", "准确率"),
            Text(
                "The share of held-out units graded as the user did",
                "留出单元中与用户评级一致的比例",
            ),
            unit=SHARE,
        ),
    ),
)

YES_NO = {True: Text("Yes", "是"), False: Text("No", "否")}

CLUSTER = Column(
    "cluster",
    Text("Cluster", "集聚类型"),
    Text("The quadrant, where it is significant", "通过显著性检验的象限类型"),
    words=CLUSTERS,
    colours=CLUSTER_COLOURS,
    rare=("no neighbours", "no data"),
    title=Text("LISA clusters", "LISA 集聚图"),
    notes=(
        Text(
            "A cluster is a unit whose local Moran's I passes a permutation test.",
            "集聚区指局部莫兰指数通过置换检验的单元。",
        ),
    ),
)
QUADRANT = Column(
    "quadrant",
    Text("Quadrant", "象限"),
    Text("The unit and its neighbours against the mean", "该单元及其邻居相对于均值的高低"),
    words=CLUSTERS | {"not significant": Text("In no quadrant", "不属于任何象限")},
    colours=CLUSTER_COLOURS,
    rare=tuple(name for name in CLUSTERS if name not in QUADRANTS),
    title=Text("Moran quadrants", "莫兰象限图"),
    notes=(
        Text(
            "A quadrant compares a unit and its neighbours with the mean. It is not tested.",
            "象限表示各单元及其邻居相对于均值的高低，不论是否显著。",
        ),
    ),
    all_years="absent",
)

# These three say what a row is, so that a table or a layer can be passed on alone.
KIND = Column(
    "result_kind",
    Text("Kind of result", "结果类型"),
    Text("The assessment that gave the grade", "给出该等级的评价类型"),
    field="res_kind",
    all_years="once",
)
RELATIVE = Column(
    "relative_grades",
    Text("Relative grades", "相对等级"),
    Text(
        "Whether the grades are relative to the units of the baseline",
        "等级是否以基准期的评价单元为参照",
    ),
    field="rel_grades",
    words=YES_NO,
    all_years="once",
)
ORIGIN = Column(
    "data_origin",
    Text("Data origin", "数据性质"),
    Text("Marks rows that are not observations", "标明该行并非实测数据"),
    field="origin",
    all_years="once",
)
MARKS = (KIND, RELATIVE, ORIGIN)

SHARED_COLUMNS = (
    Column(
        "id",
        Text("ID", "编号"),
        Text("The identifier of the unit or quadrat", "评价单元或样方的编号"),
        all_years="once",
    ),
    Column(
        "name",
        Text("Name", "名称"),
        Text("The name of the unit", "评价单元的名称"),
        all_years="once",
    ),
    Column(
        "year",
        Text("Year", "年份"),
        Text("The year of the data", "数据所属的年份"),
        decimals=0,
        all_years="absent",
    ),
    Column(
        "note",
        Text("Note", "备注"),
        Text("Gaps in the row's data, and how they were treated", "该行数据的缺失情况及处理方式"),
        all_years="absent",
    ),
    Column(
        "indicator",
        Text("Indicator", "指标"),
        Text("The indicator that the row is about", "该行对应的指标"),
        names_indicator=True,
    ),
    Column(
        "value",
        Text("Value", "指标值"),
        Text("The indicator's value, in its own unit", "指标的原始数值"),
        holds_indicators=True,
    ),
    Column(
        "n",
        Text("Sample size", "样本数"),
        Text("The number of units or quadrats used", "参与计算的单元数或样方数"),
        decimals=0,
    ),
    Column(
        "p",
        Text("p value", "p 值"),
        Text("How often chance alone gives so strong a result", "仅由随机因素得到同样强结果的概率"),
        decimals=4,
    ),
    Column(
        "rmse",
        Text("RMSE", "均方根误差"),
        Text("Root mean square error, in grades", "均方根误差，以等级计"),
        decimals=4,
    ),
    Column(
        "method",
        Text("Method", "方法"),
        Text("The method tested by cross-validation", "交叉验证所检验的方法"),
        words={
            "network": Text("Network", "神经网络"),
            "index": Text("Plain index", "加权指数"),
            "formula": Text("Plain formula", "差距公式"),
        },
    ),
    Column(
        "count", Text("Units", "单元数"), Text("The number of units", "评价单元的个数"), decimals=0
    ),
    Column(
        "standardised",
        Text("Standardised value", "标准化值"),
        Text("Standard deviations from the mean", "偏离均值的标准差倍数"),
        ramp=DIVERGING,
    ),
    Column(
        "lag",
        Text("Neighbours' mean", "空间滞后值"),
        Text("The neighbours' mean standardised value", "相邻单元标准化值的平均"),
        ramp=DIVERGING,
    ),
    Column(
        "lisa_i",
        Text("Local Moran's I", "局部莫兰指数"),
        Text("Above 0 where a unit is like its neighbours", "大于 0 表示该单元与邻居相似"),
        ramp=DIVERGING,
        all_years="absent",
    ),
    Column(
        "lisa_p",
        Text("Local p value", "局部 p 值"),
        Text("Permutation test of local Moran's I", "局部莫兰指数的置换检验 p 值"),
        decimals=4,
        all_years="absent",
    ),
    Column(
        "lisa_q",
        Text("Local q value", "局部 q 值"),
        Text("The p value corrected for many tests (FDR)", "经多重检验（FDR）校正的 p 值"),
        decimals=4,
        all_years="absent",
    ),
    QUADRANT,
    CLUSTER,
    Column(
        "grade_label",
        Text("Grade in words", "等级名称"),
        Text("The name of the grade", "等级的文字名称"),
        field="grade_lbl",
        year_field="g_lbl",
    ),
    Column(
        "grade_colour",
        Text("Grade colour", "等级颜色"),
        Text("The grade's map colour, as #RRGGBB", "等级的制图颜色（#RRGGBB）"),
        field="grade_rgb",
        year_field="g_rgb",
    ),
    Column(
        "cluster_label",
        Text("Cluster in words", "集聚类型名称"),
        Text("The name of the cluster type", "集聚类型的文字名称"),
        field="clust_lbl",
        year_field="c_lbl",
    ),
    Column(
        "cluster_colour",
        Text("Cluster colour", "集聚类型颜色"),
        Text("The cluster's map colour, as #RRGGBB", "集聚类型的制图颜色（#RRGGBB）"),
        field="clust_rgb",
        year_field="c_rgb",
    ),
    *MARKS,
)


def grade_column(words: Sequence[Text], *, best_first: bool, **about: Any) -> Column:
    """The five grades, from 1 up. The best is always green, and the worst is brown."""
    colours = WORST_TO_BEST[::-1] if best_first else WORST_TO_BEST
    return Column(
        "grade",
        Text("Grade", "等级"),
        decimals=0,
        is_grade=True,
        words=dict(enumerate(words, start=1)),
        colours=dict(enumerate(colours, start=1)),
        on_standard=True,
        can_be_partial=True,
        **about,
    )
