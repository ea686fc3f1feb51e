"""The description of a health assessment, and the columns of its results."""

from collections.abc import Sequence
from dataclasses import replace

from ecohealth.model.assessment import Kind
from ecohealth.model.column import SHARE, Column
from ecohealth.model.indicators import Indicator, names_in_systems
from ecohealth.model.palette import DIVERGING
from ecohealth.model.shared_columns import YES_NO, grade_column
from ecohealth.vocabulary.terms import GROUP_LABELS, GROUPS, LAND_CLASSES, land_noun
from ecohealth.vocabulary.text import Text, verbatim

PER_YEAR = Text("per year", "每年")

GRADE = grade_column(
    [
        Text("Weak", "差"),
        Text("Relatively weak", "较差"),
        Text("Ordinary", "一般"),
        Text("Relatively well", "较好"),
        Text("Well", "好"),
    ],
    best_first=False,
    meaning=Text("From 1 (weak) to 5 (well)", "1 为差，5 为好"),
    title=Text("Ecosystem health grades", "生态系统健康等级"),
    legend_title=Text("Health grade", "健康等级"),
)
GRADES = list(GRADE.words)


def _share(name: str) -> Column:
    return Column(
        f"share_{name}",
        Text("{land} share", "{land}占比").format(land=LAND_CLASSES[name]),
        Text("The class's share of the valid area", "该地类占有效面积的比例"),
        field=f"sh_{name[:7]}",
        unit=SHARE,
        all_years="absent",
    )


def _share_change(name: str) -> Column:
    label = Text("Change in {land} share", "{land}占比变化").format(land=land_noun(name))
    return Column(
        f"share_{name}_change",
        label,
        Text(
            "The last year's share minus the first's, from −1 to 1",
            "末期占比减初期占比，取值 −1 至 1",
        ),
        field=f"ch_{name[:7]}",
        legend_title=Text("{label} (percentage points)", "{label}（百分点）").format(label=label),
        ramp=DIVERGING,
        # Equal steps would show a loss of 19 points as no change, if another unit lost 100.
        percent_steps=(-100, -50, -20, -5, -1, 1, 5, 20, 50, 100),
    )


def _group(name: str) -> Column:
    return Column(
        name,
        GROUP_LABELS.get(name, verbatim(name)),
        Text(
            "The mean position of the group's indicators, from 0 (worst) to 1 (best)",
            "该准则层各指标位置的加权平均，0 最差，1 最好",
        ),
        on_standard=True,
        year_field="vigor" if name == "vigour" else "",
    )


SHARE_CHANGES = {name: _share_change(name) for name in LAND_CLASSES}
INDEX_CHANGE = Column(
    "index_change",
    Text("Change in index", "指数变化"),
    Text(
        "The later index minus the earlier, from the data that both years have",
        "期末健康指数减期初健康指数，仅依据两期共有的数据",
    ),
    field="ch_index",
    title=Text("Change in the health index", "健康指数变化"),
    ramp=DIVERGING,
    on_standard=True,
    can_be_partial=True,
)
GRADE_CHANGE = Column(
    "grade_change",
    Text("Change in the health grade", "健康等级变化"),
    words={
        -2: Text("Down 2 or more", "下降 2 级及以上"),
        -1: Text("Down 1", "下降 1 级"),
        0: Text("Unchanged", "不变"),
        1: Text("Up 1", "上升 1 级"),
        2: Text("Up 2 or more", "上升 2 级及以上"),
    },
    colours={
        -2: DIVERGING[0],
        -1: GRADE.colours[2],
        0: DIVERGING[3],
        1: GRADE.colours[4],
        2: DIVERGING[-1],
    },
    on_standard=True,
    gap_note=Text(
        "A unit has no data here if a year gave it no grade, or if missing data or water cover "
        "different parts of it in the two years.",
        "某一期未定级，或两期的数据缺失或水域范围不同的单元，此处显示为无数据。",
    ),
)
TREND = Column(
    "slope_per_year",
    Text("Trend", "变化趋势"),
    Text("Theil–Sen slope of the index", "健康指数的 Theil–Sen 斜率"),
    unit=PER_YEAR,
    decimals=4,
    ramp=DIVERGING,
    on_standard=True,
    title=Text("Trend of the health index", "健康指数变化趋势"),
    notes=(
        Text(
            "A slope may be due to chance. With five years or more, the table of trends gives its "
            "confidence interval.",
            "斜率可能由随机因素造成；有五期及以上数据时，其置信区间见趋势表。",
        ),
    ),
)
VOR = Column(
    "vor",
    Text("VOR index", "VOR 指数"),
    Text(
        "Geometric mean of vigour, organisation and resilience, or of those that are graded",
        "活力、组织力与恢复力中参与评价各项的几何平均",
    ),
    on_standard=True,
)

HEALTH = Kind(
    name="health",
    measure="index",
    higher_is_better=True,
    columns=(
        Column(
            "area_km2",
            Text("Area", "面积"),
            Text("The area of valid land-use cells", "有效土地利用像元的面积"),
            unit=verbatim("km²"),
            decimals=2,
            any_size=True,
            thousands=True,
            all_years="absent",
        ),
        Column(
            "coverage",
            Text("Coverage", "数据覆盖率"),
            Text(
                "The share of the unit's cells that have valid land use",
                "有效土地利用像元占单元内全部像元的比例",
            ),
            unit=SHARE,
            all_years="absent",
        ),
        *map(_share, LAND_CLASSES),
        Column(
            "index",
            Text("Health index", "健康指数"),
            Text(
                "Weighted mean position plus 0.5; higher is healthier",
                "指标位置的加权平均加 0.5，越高越健康",
            ),
            title=Text("Ecosystem health index", "生态系统健康指数"),
            on_standard=True,
            can_be_partial=True,
        ),
        Column(
            "score",
            Text("Network score", "网络评分"),
            Text(
                "The network's output, which is rounded to the grade",
                "神经网络的输出，四舍五入即为等级",
            ),
            decimals=2,
            on_standard=True,
            can_be_partial=True,
        ),
        GRADE,
        Column(
            "borderline",
            Text("Borderline", "临界"),
            Text(
                "The index is within 0.1 of a break between grades", "健康指数距等级分界不超过 0.1"
            ),
            words=YES_NO,
            all_years="absent",
        ),
        Column(
            "weakest",
            Text("Weakest indicator", "最弱指标"),
            Text(
                "The indicator with the lowest position, among those that can guide action",
                "可指导行动的指标中位置最低的一项",
            ),
            names_indicator=True,
            year_field="weak",
        ),
        Column(
            "main_obstacle",
            Text("Main obstacle", "主要障碍"),
            Text(
                "The indicator that lowers the index most, among those that can guide action",
                "可指导行动的指标中障碍度最大的一项",
            ),
            field="obstacle",
            names_indicator=True,
            year_field="obst",
        ),
        Column(
            "partial",
            Text("Partial", "不完整"),
            Text(
                "An indicator is missing, so the results use only the others",
                "部分指标缺失，结果仅依据其余指标",
            ),
            words=YES_NO,
            year_field="part",
        ),
        Column(
            "system",
            Text("System", "指标体系"),
            Text(
                "The system under which ndvi and er were measured",
                "计算 ndvi 和 er 时采用的指标体系",
            ),
            all_years="once",
        ),
        *map(_group, GROUP_LABELS),
        VOR,
        # The changes, which several tables and maps have.
        Column(
            "year_from",
            Text("From year", "起始年份"),
            Text("The earlier year", "较早的年份"),
            decimals=0,
        ),
        Column(
            "year_to", Text("To year", "终止年份"), Text("The later year", "较晚的年份"), decimals=0
        ),
        replace(
            GRADE,
            name="grade_from",
            label=Text("From grade", "期初等级"),
            meaning=Text(
                "The earlier grade. Empty where the two cannot be compared",
                "起始年份的等级；两期等级不可比时留空",
            ),
            title=None,
        ),
        replace(
            GRADE,
            name="grade_to",
            label=Text("To grade", "期末等级"),
            meaning=Text(
                "The later grade. Empty where the two cannot be compared",
                "终止年份的等级；两期等级不可比时留空",
            ),
            title=None,
        ),
        INDEX_CHANGE,
        GRADE_CHANGE,
        *SHARE_CHANGES.values(),
        TREND,
    ),
)


def group_columns(indicators: Sequence[Indicator]) -> dict[str, Column]:
    """Name the column of each group, and of `vor`. In a clash, the indicator keeps the name.

    >>> services = Indicator(name="services", group="services", label=verbatim("Services"))
    >>> [column.name for column in group_columns([services]).values()]
    ['vigour', 'organisation', 'resilience', 'services_group', 'vor']
    """
    taken = {*names_in_systems(), *(one.name.casefold() for one in indicators)}
    columns = {group: _group(group) for group in [*GROUPS, *(one.group for one in indicators)]}
    columns["vor"] = VOR
    return {
        group: replace(column, name=f"{group}_group") if group.casefold() in taken else column
        for group, column in columns.items()
    }
