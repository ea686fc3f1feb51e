"""Recomputes Li, Wu and Liu's results from Tables 3 and 4 of their paper."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import geopandas
import numpy as np
import pandas as pd

from ecohealth.examples import example_path
from ecohealth.health.grading.explanation import grade_shares_table
from ecohealth.health.grading.trials import Trials, run_trials
from ecohealth.health.reproduction_views import reproduction_figures
from ecohealth.model.period import rows_by_year
from ecohealth.output.csv_file import write_csv
from ecohealth.output.staging import staged_folder
from ecohealth.raster.source import PathText
from ecohealth.study.faults import language_of
from ecohealth.study.relate import relate
from ecohealth.study.site import Spatial
from ecohealth.tables.paths import as_path
from ecohealth.vocabulary.text import Language, Text
from ecohealth.workers import start_workers

EQUAL_AREA = "EPSG:6933"

# What the paper reports, as it prints it.
PAPER_ERRORS = {"rmse": "0.00093", "mae": "0.00025", "mape": "0.0001", "r": "0.99966"}
PAPER_SHARES = {2000: "0.4375", 2010: "0.625", 2020: "0.6875"}
PAPER_MORAN = {2000: "0.29", 2010: "> 0.4", 2020: "> 0.4"}
PAPER_MORAN_P = {2010: "0.009", 2020: "0.009"}

TEST_ERROR = Text("GA-BPANN: test {measure}", "GA-BPANN：测试集 {measure}")
OTHER_RMSE = {
    "bp": Text("Plain BP: test RMSE", "普通 BP：测试集 RMSE"),
    "monotone": Text("Monotone (our default): test RMSE", "单调网络（默认）：测试集 RMSE"),
}
GA_BETTER = Text("Share of seeds in which the GA beats BP", "GA 优于 BP 的种子比例")
GA_P = Text("GA against BP: paired p of RMSE", "GA 与 BP 的 RMSE 配对检验 p 值")
SHARE = Text("Share of prefectures in grade 4, {year}", "{year} 年等级为 4 的州市比例")
MORAN = Text("Moran's I, {year}", "{year} 年莫兰指数")
MORAN_P = Text("p of Moran's I, {year}", "{year} 年莫兰指数的 p 值")


class Row(NamedTuple):
    """A row of the summary. For a value that depends on the random seed, `ours` is the median."""

    quantity: Text
    paper: str
    ours: float
    lowest: float = np.nan
    highest: float = np.nan


@dataclass(frozen=True)
class Reproduction:
    """What `reproduce` returns.

    Attributes
    ----------
    tables : dict of DataFrame
        `summary` puts our figures beside the paper's. `units` has the prefectures' shapes.
    language : {"en", "zh"}
        The language of the figures.
    """

    tables: dict[str, pd.DataFrame]
    language: Language = "en"

    def write(self, folder: PathText) -> list[str]:
        """Write the tables and the figures to a folder, and return any notices."""
        from ecohealth.output.figures.drawing import write_figures
        from ecohealth.output.figures.fonts import drawn_language

        notices: list[Text] = []
        with staged_folder(as_path(folder), command="reproduce", notify=notices.append) as staged:
            for name, table in self.tables.items():
                write_csv(table, staged / f"{name}.csv")
            for figures in reproduction_figures(self.tables, drawn_language(self.language)):
                notices += write_figures(figures, staged)
        return [notice(self.language) for notice in notices]


def reproduce(*, seeds: int = 30, language: Language = "en") -> Reproduction:
    """Repeat the Yunnan paper's calculations from the tables that it prints.

    The paper's network is trained with several random seeds, and its grades are mapped and tested.

    Parameters
    ----------
    seeds : int
        The number of random seeds to train with. At least 6.
    language : {"en", "zh"}
        The language of the summary and the figures.

    Returns
    -------
    Reproduction
        Its `tables` hold the results, and its `write(folder)` writes them with the figures.

    Examples
    --------
    >>> import ecohealth
    >>> summary = ecohealth.reproduce(seeds=6).tables["summary"].set_index("quantity")
    >>> summary.loc["Share of prefectures in grade 4, 2020", ["paper", "ours"]].to_dict()
    {'paper': '0.6875', 'ours': 0.6875}
    """
    language = language_of(language)
    trials = run_trials(seeds=seeds)
    province = _province_tables(_published_units(language))
    rows = [*_network_rows(trials), *_province_rows(province["grade_shares"], province["moran"])]
    summary = pd.DataFrame(rows)
    summary["quantity"] = [label(language) for label in summary["quantity"]]
    return Reproduction({"summary": summary, **vars(trials), **province}, language)


def _published_units(language: Language) -> geopandas.GeoDataFrame:
    """Join the grades of Table 4 to the prefectures' boundaries."""
    borders = geopandas.read_file(example_path("data/yunnan/prefectures.geojson"))
    borders["area_km2"] = borders.to_crs(EQUAL_AREA).area / 1e6
    grades = pd.read_csv(example_path("data/yunnan/published_grades.csv"))
    units = borders.merge(grades.drop(columns="name_en"), on="adcode")
    units = units.rename(columns={"adcode": "id", f"name_{language}": "name"})
    units = units.astype({"id": str, "year": "Int64", "grade": "Int64"})
    columns = ["id", "name", "year", "area_km2", "grade", "geometry"]
    return units[columns].sort_values(["year", "id"], ignore_index=True)


def _province_tables(units: geopandas.GeoDataFrame) -> dict[str, pd.DataFrame]:
    shapes = units.drop_duplicates("id").geometry
    with start_workers() as workers:
        related = relate(units, rows_by_year(units), "grade", shapes, Spatial(), 0, workers)
    tables = {"units": units.join(related.local), "grade_shares": grade_shares_table(units)}
    return tables | {table.name: rows for table, rows in related.tables.items()}


def _network_rows(trials: Trials) -> Iterator[Row]:
    def over_seeds(network: str, measure: str) -> tuple[float, float, float]:
        values = trials.trainings.loc[trials.trainings["network"] == network, measure]
        return values.median(), values.min(), values.max()

    for measure, printed in PAPER_ERRORS.items():
        yield Row(
            TEST_ERROR.format(measure=measure.upper()), printed, *over_seeds("ga_bpann", measure)
        )
    for network, label in OTHER_RMSE.items():
        yield Row(label, "", *over_seeds(network, "rmse"))
    rmse = trials.comparison.set_index("measure").to_dict("index")["rmse"]
    yield Row(GA_BETTER, "", rmse["ga_better"] / rmse["seeds"])
    yield Row(GA_P, "", rmse["p"])


def _province_rows(shares: pd.DataFrame, moran: pd.DataFrame) -> Iterator[Row]:
    for row in shares[shares["grade"] == 4].to_dict("records"):
        yield Row(SHARE.format(year=row["year"]), PAPER_SHARES[row["year"]], row["share_of_units"])
    for year, test in zip(moran["year"], moran.to_dict("records"), strict=True):
        yield Row(MORAN.format(year=year), PAPER_MORAN[year], test["moran_i"])
        yield Row(MORAN_P.format(year=year), PAPER_MORAN_P.get(year, ""), test["p"])
