"""The fixed words of the page. Its script fills in what stands in braces."""

from ecohealth.vocabulary.terms import SIMULATED
from ecohealth.vocabulary.text import Text
from ecohealth.vocabulary.wording import (
    PARTIAL,
    SECTIONS,
    SHORTFALL_SCALE,
    SIMULATED_RESULTS,
    SOURCE,
)

_PAGE = SECTIONS | {
    "findings": Text("Findings", "主要结论"),
    "map": Text("Map", "评价地图"),
    "results": Text("Results", "评价结果"),
    "tables": Text("Further tables", "附表"),
    "method": Text("Method", "评价方法"),
    "contents": Text("Contents", "目录"),
    "simulated": SIMULATED,
    "simulatedNote": SIMULATED_RESULTS,
    "warning": Text("Read this first", "请先阅读"),
    "seeLimits": Text(
        "Before relying on these findings, read the limits of this run.",
        "引用上述结论前，请先阅读本次评价的局限。",
    ),
    "needsScript": Text(
        "The map and the tables need a current browser with JavaScript. "
        "The same results are in results.xlsx.",
        "地图和表格需要启用 JavaScript 的新版浏览器。同样的结果见 results.xlsx。",
    ),
    "onlyInFiles": Text(
        "These tables are too long for this page, and lie in its folder:",
        "以下表格篇幅过长，未收入本页，见结果文件夹：",
    ),
    "fewerColumns": Text(
        "To keep this page light, some columns are only in results.csv.",
        "为控制本页大小，部分字段仅见于 results.csv。",
    ),
    "source": SOURCE,
    "madeWith": Text("Made with ecohealth {version}", "由 ecohealth {version} 生成"),
    "indicator": Text("Indicator", "指标"),
    "indicators": Text("Indicators", "指标"),
    "meaning": Text("Meaning", "含义"),
    "weight": Text("Weight", "权重"),
}

_CHARTS = {
    "shares": Text("Share of the graded units in each grade", "各等级单元数占比"),
    "relative": Text("The grades are relative.", "等级为相对等级。"),
    "obstacles": Text("Mean obstacle degree", "平均障碍度"),
    "skipped": Text(
        "† Counts in the index, but is no guide to action.", "† 计入指数，但不宜据以制定措施。"
    ),
    "scores": Text("Stability score by group", "各组的稳定性评分"),
    "scoresNote": Text(
        "A dot is a quadrat, and the bar is the group's mean. Smaller is more stable.",
        "圆点为样方，竖线为组均值。评分越小越稳定。",
    ),
    "shortfalls": Text("Mean shortfall from the reference", "各组与参照组的平均差距"),
    "shortfallsNote": SHORTFALL_SCALE,
    "reference": Text("reference", "参照组"),
}

_CONTROLS = {
    "year": Text("Year", "年份"),
    "years": Text("Years", "年份"),
    "layer": Text("Layer", "图层"),
    "zoomIn": Text("Zoom in", "放大"),
    "zoomOut": Text("Zoom out", "缩小"),
    "wholeMap": Text("Show the whole map", "显示全图"),
    "mapKeys": Text(
        "Map. The arrow keys move from one to the next, plus and minus zoom, and Escape clears.",
        "地图。方向键切换所选对象，加号和减号缩放，Esc 键取消选择。",
    ),
    "filter": Text("Filter by any word", "输入关键词筛选"),
    "allYears": Text("All years", "全部年份"),
    "allColumns": Text("All columns", "全部字段"),
    "previous": Text("Previous", "上一页"),
    "next": Text("Next", "下一页"),
    "rows": Text("Rows {first}–{last} of {count}", "第 {first}–{last} 行，共 {count} 行"),
    "noRows": Text("No row matches.", "没有符合条件的行。"),
}

_PANEL = {
    "close": Text("Close", "关闭"),
    "noGrade": Text("No grade", "未定级"),
    "partial": PARTIAL,
    "partialGrade": Text("{label}, partial", "{label}，不完整"),
    "why": Text("Why this grade", "定级依据"),
    "value": Text("Value", "数值"),
    "position": Text("Position of 5", "位置（满分 5）"),
    "obstacle": Text("Obstacle", "障碍度"),
    "shortfall": Text("Shortfall", "差距"),
    "firm": Text("How firm", "稳健性"),
    "kept": Text(
        "With the weights changed at random, it kept this grade in {kept} of trials.",
        "随机改变权重后，在 {kept} 的试验中保持该等级。",
    ),
    "rankRange": Text("Its rank ranged from {low} to {high}.", "排名介于第 {low} 至第 {high} 位。"),
    "rankFixed": Text("Its rank never changed.", "排名始终不变。"),
    "rank": Text("Rank: {rank} of {count}", "排名：第 {rank} 位（共 {count} 个）"),
    "borderline": Text(
        "Its index is close to the border between two grades.", "其指数接近两个等级的分界。"
    ),
    "margin": Text(
        "Its score is {margin} from the nearest border between grades.",
        "其评分距最近的等级分界 {margin}。",
    ),
    "onBorder": Text(
        "Its score lies all but on the border between two grades.",
        "其评分几乎正处于两个等级的分界。",
    ),
    "networks": Text(
        "The networks that were trained score it from {low} to {high}.",
        "所训练的各网络对它的评分为 {low} 至 {high}。",
    ),
    "history": Text("History", "历年变化"),
    "mostly": Text("{change}, led by {label} ({part})", "{change}，主因：{label}（{part}）"),
    "unchanged": Text("no change", "无变化"),
    "pair": Text("{label}: {value}", "{label}：{value}"),
    "space": Text(" ", ""),
}

_BY_KIND = {
    "health": {
        "title": Text("Ecosystem health assessment", "生态系统健康评价报告"),
        "units": Text("Units", "评价单元"),
        "choose": Text(
            "Choose a unit to see why it has its grade.", "选择一个单元，查看其定级依据。"
        ),
        "best": Text("Highest index", "指数最高"),
        "worst": Text("Lowest index", "指数最低"),
        "advice": Text("Its main obstacle is {label}.", "其主要障碍是{label}。"),
    },
    "stability": {
        "title": Text("Vegetation stability assessment", "植被稳定性评价报告"),
        "units": Text("Quadrats", "样方"),
        "groups": Text("Groups", "组别"),
        "choose": Text(
            "Choose a quadrat to see why it has its grade.", "选择一个样方，查看其定级依据。"
        ),
        "best": Text("Most stable", "最稳定"),
        "worst": Text("Least stable", "最不稳定"),
        "advice": Text("Its largest shortfall is in {label}.", "差距最大的指标是{label}。"),
    },
}


def page_words(kind: str) -> dict[str, Text]:
    return _PAGE | _CHARTS | _CONTROLS | _PANEL | _BY_KIND[kind]
