"""Reads back the files of an output folder, as a user's programs would."""

import html
import re
import zipfile
from xml.etree import ElementTree

import geopandas as gpd
import pandas as pd
from python_calamine import CalamineWorkbook


def read_csv(folder, name="results"):
    return pd.read_csv(folder / f"{name}.csv", dtype={"id": str, "name": str, "group": str})


def read_layer(folder, form, layer):
    if form == "gpkg":
        return gpd.read_file(folder / "results.gpkg", layer=layer)
    return gpd.read_file(folder / {"shp": "shapefile"}.get(form, form) / f"{layer}.{form}")


def categories(qml):
    """The styled field, and each value's label and colour."""
    renderer = ElementTree.fromstring(qml).find("renderer-v2")
    colours = {
        symbol.get("name"): symbol.find(".//Option[@name='color']").get("value")
        for symbol in renderer.iter("symbol")
    }
    return renderer.get("attr"), {
        one.get("value"): (one.get("label"), colours[one.get("symbol")])
        for one in renderer.iter("category")
    }


def read_sheets(folder):
    """The rows of each sheet, by its title."""
    with CalamineWorkbook.from_path(folder / "results.xlsx") as workbook:
        return {name: workbook.get_sheet_by_name(name).to_python() for name in workbook.sheet_names}


def by_heading(sheet):
    return {heading: list(values) for heading, *values in zip(*sheet, strict=True)}


def workbook_part(folder, name):
    with zipfile.ZipFile(folder / "results.xlsx") as archive:
        return ElementTree.fromstring(archive.read(f"xl/{name}.xml"))


def cell_looks(folder, heading):
    """The number format and the fill of each cell under a heading of the first sheet."""
    place = next(iter(read_sheets(folder).values()))[0].index(heading)
    styles, looks = workbook_part(folder, "styles"), []
    formats = {one.get("numFmtId"): one.get("formatCode") for one in styles.find("{*}numFmts")}
    for row in workbook_part(folder, "worksheets/sheet1").findall(".//{*}row")[1:]:
        style = styles.find("{*}cellXfs")[int(row[place].get("s", 0))]
        fill = styles.find("{*}fills")[int(style.get("fillId"))].find(".//{*}fgColor")
        colour = None if fill is None else "#" + fill.get("rgb").removeprefix("FF").lower()
        looks.append((formats.get(style.get("numFmtId")), colour))
    return looks


def report_body(folder):
    """The HTML of the report, without its data and its script."""
    return (folder / "report.html").read_text("utf-8").split("<main>")[1].split("</main>")[0]


def findings(folder):
    """The text of each topic."""
    section = report_body(folder).split('<section id="findings">')[1].split("</dl>")[0]
    pairs = re.findall("<dt>(.*?)</dt><dd>(.*?)</dd>", section)
    return {html.unescape(topic): html.unescape(text) for topic, text in pairs}


def table_on(page, selector):
    """The texts of a table's rows in the browser."""
    rows = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
    return page.eval_on_selector_all(f"{selector} tr", rows)
