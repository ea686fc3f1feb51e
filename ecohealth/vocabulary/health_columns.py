"""The columns of a health assessment's tables."""

from ecohealth.vocabulary.column import Column
from ecohealth.vocabulary.shared_columns import SHARE
from ecohealth.vocabulary.terms import GROUP_LABELS, LAND_CLASSES, land_noun
from ecohealth.vocabulary.text import Text, verbatim

PER_YEAR = Text("per year", "每年")


def _class_share(name: str, label: Text) -> Column:
    return Column(
        name=f"share_{name}",
        field=f"sh_{name[:7]}",
        unit=SHARE,
        label=Text("{land} share", "{land}占比").format(land=label),
        meaning=Text("The class's share of the valid area", "该地类占有效面积的比例"),
    )


SHARE_CHANGES = {
    name: Column(
        name=f"share_{name}_change",
        field=f"ch_{name[:7]}",
        label=Text("Change in {land} share", "{land}占比变化").format(land=land_noun(name)),
        meaning=Text(
            "The last year's share minus the first's, from −1 to 1",
            "末期占比减初期占比，取值 −1 至 1",
        ),
    )
    for name in LAND_CLASSES
}


def _knot(number: int) -> Column:
    return Column(
        name=f"knot_{number}",
        decimals=4,
        label=Text("Knot {n}", "节点 {n}").format(n=number),
        meaning=Text(
            "Raw values, from worst (0) to best (5)", "原始数值，节点 0 最差，节点 5 最好"
        ),
    )


def group_column(name: str) -> Column:
    return Column(
        name=name,
        label=GROUP_LABELS.get(name, verbatim(name)),
        meaning=Text(
            "The mean position of the group's indicators, from 0 (worst) to 1 (best)",
            "该准则层各指标位置的加权平均，0 最差，1 最好",
        ),
    )


HEALTH_COLUMNS = (
    Column(
        name="area_km2",
        label=Text("Area", "面积"),
        meaning=Text("The area of valid land-use cells", "有效土地利用像元的面积"),
        unit=verbatim("km²"),
        decimals=2,
    ),
    Column(
        name="coverage",
        label=Text("Coverage", "数据覆盖率"),
        meaning=Text(
            "Valid land-use cells over all in the unit", "有效土地利用像元占单元内全部像元的比例"
        ),
        unit=SHARE,
    ),
    *(_class_share(name, label) for name, label in LAND_CLASSES.items()),
    *SHARE_CHANGES.values(),
    Column(
        name="index",
        label=Text("Health index", "健康指数"),
        meaning=Text(
            "Weighted mean position plus 0.5; higher is healthier",
            "指标位置的加权平均加 0.5，越高越健康",
        ),
    ),
    Column(
        name="score",
        label=Text("Network score", "网络评分"),
        meaning=Text(
            "The network's output, which is rounded to the grade",
            "神经网络的输出，四舍五入即为等级",
        ),
        decimals=2,
    ),
    Column(
        name="grade",
        label=Text("Grade", "等级"),
        meaning=Text("From 1 (weak) to 5 (well)", "1 为差，5 为好"),
        decimals=0,
    ),
    Column(
        name="borderline",
        label=Text("Borderline", "临界"),
        meaning=Text(
            "The index is within 0.1 of a border between grades", "健康指数距等级分界不超过 0.1"
        ),
    ),
    Column(
        name="weakest",
        label=Text("Weakest indicator", "最弱指标"),
        meaning=Text(
            "The lowest placed of those that can guide action", "可指导行动的指标中位置最低的一项"
        ),
    ),
    Column(
        name="main_obstacle",
        field="obstacle",
        label=Text("Main obstacle", "主要障碍"),
        meaning=Text(
            "The indicator that costs the most index, of those that can guide action",
            "可指导行动的指标中障碍度最大的一项",
        ),
    ),
    Column(
        name="partial",
        label=Text("Partial", "不完整"),
        meaning=Text(
            "An indicator is missing, so the figures rest on the others",
            "部分指标缺失，结果仅依据其余指标",
        ),
    ),
    Column(
        name="partial_count",
        label=Text("Partial grades", "不完整评价数"),
        meaning=Text("How many of these units lack an indicator", "其中有指标缺失的单元数"),
        decimals=0,
    ),
    Column(
        name="system",
        label=Text("System", "指标体系"),
        meaning=Text(
            "The system under which ndvi and er were measured", "计算 ndvi 和 er 时采用的指标体系"
        ),
    ),
    Column(
        name="group",
        label=Text("Group", "准则层"),
        meaning=Text("The group that it belongs to", "该指标所属的准则层"),
    ),
    Column(
        name="better",
        label=Text("Better when", "方向"),
        meaning=Text("Whether high or low values are healthier", "数值越高还是越低越健康"),
    ),
    Column(
        name="weight",
        label=Text("Weight", "权重"),
        meaning=Text("The indicator's share of the index", "该指标在健康指数中所占的权重"),
    ),
    *(_knot(number) for number in range(6)),
    Column(
        name="position",
        label=Text("Position", "位置"),
        meaning=Text(
            "The value on the standard, from 0 (worst) to 5 (best)",
            "指标值在评价标准中的位置，0 最差，5 最好",
        ),
        decimals=2,
    ),
    Column(
        name="obstacle",
        label=Text("Obstacle degree", "障碍度"),
        meaning=Text(
            "The indicator's share of the gap to full health",
            "该指标在与理想状态的差距中所占的比例",
        ),
        unit=SHARE,
    ),
    *map(group_column, GROUP_LABELS),
    Column(
        name="vor",
        label=Text("VOR index", "VOR 指数"),
        meaning=Text(
            "Geometric mean of vigour, organisation and resilience, as far as each is graded",
            "活力、组织力与恢复力中参与评价各项的几何平均",
        ),
    ),
    Column(
        name="index_equal",
        label=Text("Index, equal weights", "等权指数"),
        meaning=Text("The index with all indicators weighted alike", "各指标权重相等时的健康指数"),
    ),
    Column(
        name="index_entropy",
        label=Text("Index, entropy weights", "熵权指数"),
        meaning=Text("The index with entropy weights", "采用熵权法时的健康指数"),
    ),
    Column(
        name="index_eight",
        label=Text("Index, the paper's organisation", "原论文组织力指数"),
        meaning=Text(
            "The index with the paper's six pattern indicators as the organisation",
            "以原论文的六项景观格局指标作为组织力时的健康指数",
        ),
    ),
    Column(
        name="index_a",
        label=Text("First index", "指数甲"),
        meaning=Text("One of the two indices compared", "参与比较的一个指数"),
    ),
    Column(
        name="index_b",
        label=Text("Second index", "指数乙"),
        meaning=Text("The other index compared", "参与比较的另一个指数"),
    ),
    Column(
        name="spearman",
        label=Text("Rank correlation", "秩相关系数"),
        meaning=Text(
            "Spearman's coefficient: 1 for the same order", "斯皮尔曼系数，排序完全一致时为 1"
        ),
    ),
    Column(
        name="grade_kept",
        label=Text("Grade kept", "等级保持率"),
        meaning=Text(
            "The share of random weightings that keep the grade", "随机改变权重后等级不变的比例"
        ),
        unit=SHARE,
    ),
    Column(
        name="rank",
        label=Text("Rank", "排名"),
        meaning=Text("1 is the highest index of its year", "1 为当年健康指数最高者"),
        decimals=0,
    ),
    Column(
        name="rank_low",
        label=Text("Rank from", "排名范围起"),
        meaning=Text(
            "The better end of its ranks under random weights", "随机改变权重后排名范围的较好一端"
        ),
        decimals=0,
    ),
    Column(
        name="rank_high",
        label=Text("Rank to", "排名范围止"),
        meaning=Text(
            "The worse end of its ranks under random weights", "随机改变权重后排名范围的较差一端"
        ),
        decimals=0,
    ),
    Column(
        name="count",
        label=Text("Units", "单元数"),
        meaning=Text("The number of units", "评价单元的个数"),
        decimals=0,
    ),
    Column(
        name="share_of_units",
        label=Text("Share of units", "单元数占比"),
        meaning=Text("Among the graded units of the year", "占当年已评级单元数的比例"),
        unit=SHARE,
    ),
    Column(
        name="share_of_area",
        label=Text("Share of area", "面积占比"),
        meaning=Text("Among the graded units of the year", "占当年已评级单元面积的比例"),
        unit=SHARE,
    ),
    Column(
        name="year_from",
        label=Text("From year", "起始年份"),
        meaning=Text("The earlier year", "较早的年份"),
        decimals=0,
    ),
    Column(
        name="year_to",
        label=Text("To year", "终止年份"),
        meaning=Text("The later year", "较晚的年份"),
        decimals=0,
    ),
    Column(
        name="grade_from",
        label=Text("From grade", "期初等级"),
        meaning=Text(
            "The earlier grade. Empty where the two cannot be compared",
            "起始年份的等级；两期等级不可比时留空",
        ),
        decimals=0,
    ),
    Column(
        name="grade_to",
        label=Text("To grade", "期末等级"),
        meaning=Text(
            "The later grade. Empty where the two cannot be compared",
            "终止年份的等级；两期等级不可比时留空",
        ),
        decimals=0,
    ),
    Column(
        name="index_change",
        label=Text("Change in index", "指数变化"),
        meaning=Text(
            "The later index minus the earlier, from the data that both years have",
            "期末健康指数减期初健康指数，仅依据两期共有的数据",
        ),
    ),
    Column(
        name="part",
        label=Text("Part of the change", "变化贡献"),
        meaning=Text(
            "The indicator's part; the parts sum to the change",
            "该指标的贡献，各指标之和等于指数变化",
        ),
    ),
    Column(
        name="cluster_from",
        label=Text("From cluster", "期初集聚类型"),
        meaning=Text("The cluster type in the earlier year", "起始年份的集聚类型"),
    ),
    Column(
        name="cluster_to",
        label=Text("To cluster", "期末集聚类型"),
        meaning=Text("The cluster type in the later year", "终止年份的集聚类型"),
    ),
    Column(
        name="class_from",
        label=Text("From class", "转出地类"),
        meaning=Text("The land use in the earlier year", "起始年份的土地利用类型"),
    ),
    Column(
        name="class_to",
        label=Text("To class", "转入地类"),
        meaning=Text("The land use in the later year", "终止年份的土地利用类型"),
    ),
    Column(
        name="years",
        label=Text("Years", "期数"),
        meaning=Text("The number of years with an index", "有健康指数的年份数"),
        decimals=0,
    ),
    Column(
        name="slope_per_year",
        label=Text("Trend", "变化趋势"),
        meaning=Text("Theil–Sen slope of the index", "健康指数的 Theil–Sen 斜率"),
        unit=PER_YEAR,
        decimals=4,
    ),
    Column(
        name="slope_low",
        label=Text("Trend, lower bound", "趋势下限"),
        meaning=Text("The lower end of its confidence interval", "斜率置信区间的下限"),
        unit=PER_YEAR,
        decimals=4,
    ),
    Column(
        name="slope_high",
        label=Text("Trend, upper bound", "趋势上限"),
        meaning=Text("The upper end of its confidence interval", "斜率置信区间的上限"),
        unit=PER_YEAR,
        decimals=4,
    ),
    Column(
        name="factor",
        label=Text("Factor", "因子"),
        meaning=Text("The possible driver that was tested", "所检验的可能驱动因子"),
    ),
    Column(
        name="strata",
        label=Text("Strata", "分层数"),
        meaning=Text("The number of classes of the factor", "因子划分的层数"),
        decimals=0,
    ),
    Column(
        name="q",
        label=Text("q statistic", "q 值"),
        meaning=Text(
            "The share of the index's variance that the strata explain",
            "分层对健康指数方差的解释比例",
        ),
    ),
    Column(
        name="factor_a",
        label=Text("First factor", "因子甲"),
        meaning=Text("One of the two factors crossed", "参与交互的一个因子"),
    ),
    Column(
        name="factor_b",
        label=Text("Second factor", "因子乙"),
        meaning=Text("The other factor crossed", "参与交互的另一个因子"),
    ),
    Column(
        name="effect",
        label=Text("Interaction", "交互作用"),
        meaning=Text("The joint q against the two single ones", "交互 q 值与两个单因子 q 值的关系"),
    ),
    Column(
        name="accuracy",
        label=Text("Accuracy", "准确率"),
        meaning=Text(
            "The share of held-out units graded as the user did", "留出单元中与用户评级一致的比例"
        ),
        unit=SHARE,
    ),
)
