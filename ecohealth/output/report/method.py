"""The method in a few paragraphs, with only the steps that this run took."""

from ecohealth.output.handover import Handover
from ecohealth.output.report.sentences import paragraph
from ecohealth.vocabulary.text import Text

_POSITIONS = Text(
    "Each indicator is placed on a standard of six knots, which gives it a position from 0 (worst) "
    "to 5 (best). The health index is the weighted mean of the positions plus 0.5. An indicator's "
    "obstacle degree is its share of the unit's weighted distance from position 5.",
    "各指标依据由六个节点构成的评价标准换算为位置，0 最差，5 最好。"
    "健康指数为各指标位置的加权平均加 0.5。"
    "障碍度是某一指标在该单元与位置 5 的加权差距中所占的比例。",
)
_GAPS = Text(
    "Where an indicator is missing, the others share its weight, and the grade is marked as "
    "partial. A change uses only the indicators, and the raster cells, that both years have.",
    "某项指标缺失时，其权重由其余指标分担，等级标为不完整评价。变化仅依据两期共有的指标和像元计算。",
)
_NETWORK = Text(
    "The grade is the rounded output of a back-propagation network whose starting weights come "
    "from a genetic search (GA-BPANN), after Li, Wu and Liu, “Regional ecosystem health assessment "
    "using the GA-BPANN model: a case study of Yunnan Province, China”.",
    "等级由遗传算法优化初始权重的 BP 神经网络（GA-BPANN）的输出四舍五入得到，"
    "方法源自 Li、Wu 和 Liu 的论文 "
    "Regional ecosystem health assessment using the GA-BPANN model: a case study of Yunnan "
    "Province, China。",
)
_FROM_THE_STANDARD = Text(
    "The network learns from samples drawn inside the standard's classes, so it restates the "
    "standard and adds no evidence of its own. Ranks, changes and spatial statistics use the "
    "index.",
    "网络的训练样本取自评价标准的各级区间，因此它只是对标准的再现，并不提供独立的证据。"
    "排名、变化和空间统计均以健康指数为准。",
)
_FROM_GIVEN_GRADES = Text(
    "The network also learnt from grades given for some units, and the weights are those that it "
    "learnt. Ranks, changes and spatial statistics use the index.",
    "网络还学习了部分单元的给定等级，各指标的权重由此得到。排名、变化和空间统计均以健康指数为准。",
)
_SHORTFALLS = Text(
    "A quadrat's shortfall in an indicator runs from 0, at the mean of the reference group, to 1, "
    "at the value declared for bare ground. In an indicator declared two-sided, passing the "
    "reference counts as much as falling short of it. "
    "The formula 1 + 4 × the mean shortfall labels Monte "
    "Carlo samples drawn from each group's bootstrapped means and standard deviations.",
    "样方在某一指标上的差距以参照组的均值为 0，以设定的裸地退化值为 1；"
    "对设定为双向的指标，超出参照值同样计为差距。按各组自助法估计的"
    "均值和标准差生成蒙特卡洛样本，并以“1 + 4 × 平均差距”作为样本的标签。",
)
_FUZZY_NETWORK = Text(
    "A Takagi–Sugeno fuzzy network is trained on the samples and scores the real quadrats, after "
    "Fu and Li (2023), “Evaluating the stability of artificial sand-binding vegetation by "
    "combining statistical methods and a neural network model”. Unless it was given scored "
    "quadrats to learn from, it restates the formula and adds no evidence of its own. The grade is "
    "the rounded score.",
    "用这些样本训练 T–S 模糊神经网络，再对实测样方评分，方法源自 Fu 和 Li（2023）的论文 "
    "Evaluating the "
    "stability of artificial sand-binding vegetation by combining statistical methods and a neural "
    "network model。若未提供已评分的样方供其学习，网络只是对上述公式的再现，并不提供独立的证据。"
    "评分四舍五入即为等级。",
)
_BY_TABLE = {
    "firmness": Text(
        "To test how firm a grade is, every weight is changed at random by up to a half, many "
        "times over, and the index is worked out again.",
        "为检验等级的稳健性，将各权重在上下 50% 的范围内多次随机改变，并重新计算健康指数。",
    ),
    "tests": Text(
        "Groups are compared by Kruskal–Wallis tests on the real quadrats' scores, in pairs with "
        "Holm's correction, at the 5% level. The tests take the quadrats as independent.",
        "组间比较采用 Kruskal–Wallis 检验，仅使用实测样方的评分；两两比较经 Holm 法校正，"
        "显著性水平为 5%。检验假定各样方相互独立。",
    ),
    "moran": Text(
        "Global and local Moran's I measure how alike neighbours are, and are tested by "
        "permutation at the 5% level. Among very many units, the local tests are corrected for "
        "false discoveries.",
        "全局和局部莫兰指数用于衡量相邻单元的相似程度，以置换法检验，显著性水平为 5%。"
        "单元很多时，局部检验经错误发现率（FDR）校正。",
    ),
    "drivers": Text(
        "Possible drivers are tested with GeoDetector's q statistic, by permutation. The test "
        "takes the units as independent, so it overstates the evidence where neighbours are alike.",
        "可能的驱动因子采用地理探测器的 q 值，以置换法检验。检验假定各单元相互独立，"
        "相邻单元相似时会高估显著性。",
    ),
}


def method(handover: Handover) -> list[Text]:
    if handover.kind == "health":
        learnt = _FROM_GIVEN_GRADES if handover.model.get("learnt_from") else _FROM_THE_STANDARD
        steps = [_POSITIONS, paragraph([_NETWORK, learnt]), _GAPS]
    else:
        steps = [_SHORTFALLS, _FUZZY_NETWORK]
    return steps + [text for stem, text in _BY_TABLE.items() if stem in handover.tables]
