"""Puts the report's page together, with its styles, script and data inside it."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path

from ecohealth import __version__
from ecohealth.model.palette import ink_on
from ecohealth.output.report.payload import payload
from ecohealth.output.templates import TEMPLATES
from ecohealth.views.documents import Report
from ecohealth.views.tables import percent
from ecohealth.vocabulary.terms import PARTIAL, SIMULATED, SIMULATED_RESULTS, SOURCE
from ecohealth.vocabulary.text import Text

MOST_TABLE_ROWS = 5000
_SCRIPTS = ("data", "atlas", "painter", "map", "panel", "table", "main")

# The page's own words. Its script fills in the names in braces.
_WORDS = {
    "map": Text("Map", "评价地图"),
    "results": Text("Results", "评价结果"),
    "tables": Text("More tables", "附表"),
    "contents": Text("Contents", "目录"),
    "simulated": SIMULATED,
    "simulatedNote": SIMULATED_RESULTS,
    "warning": Text("Read this first", "请先阅读"),
    "seeLimits": Text(
        "Before you rely on these findings, read the limits of this run.",
        "引用上述结论前，请先阅读本次评价的局限。",
    ),
    "needsScript": Text(
        "The map and the tables need a current browser with JavaScript. "
        "The same results are in results.xlsx.",
        "地图和表格需要启用 JavaScript 的新版浏览器。同样的结果见 results.xlsx。",
    ),
    "onlyInFiles": Text(
        "These tables are too long for this page. They are in the output folder:",
        "以下表格篇幅过长，未收入本页，见结果文件夹：",
    ),
    "source": SOURCE,
    "madeWith": Text("Made with ecohealth {version}", "由 ecohealth {version} 生成"),
    "year": Text("Year", "年份"),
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
    "close": Text("Close", "关闭"),
    "noGrade": Text("No grade", "未定级"),
    "partial": PARTIAL,
    "partialGrade": Text("{label}, partial", "{label}，不完整"),
    "why": Text("Why this grade", "定级依据"),
    "firm": Text("Robustness", "稳健性"),
    "history": Text("History", "历年变化"),
    "pair": Text("{label}: {value}", "{label}：{value}"),
    "space": Text(" ", ""),
}


def write_report(report: Report, path: Path) -> None:
    language = report.credits.language
    words = {key: text(language) for key, text in _WORDS.items()} | dict(report.words)
    tables = [table for table in report.tables if 0 < len(table.rows) <= MOST_TABLE_ROWS]
    script = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS)])
    page = TEMPLATES.get_template("report/assets/page.html").render(
        report=report,
        credits=report.credits,
        language=language,
        words=words,
        version=__version__,
        sections=[one for one in report.sections if one.entries or one.paragraphs or one.numbered],
        tables=tables,
        too_long=[table for table in report.tables if len(table.rows) > MOST_TABLE_ROWS],
        percent=percent,
        ink_on=ink_on,
        data=payload(report.explorer, tables, language) | {"words": words},
        styles=_asset("screen.css") + _asset("print.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path.write_text(page, encoding="utf-8", newline="\n")


def _asset(name: str) -> str:
    return (files("ecohealth.output.report") / "assets" / name).read_text(encoding="utf-8")
