"""A finished assessment, as the Python API returns it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ecohealth.api.described import described
from ecohealth.errors import InputError
from ecohealth.health.views import HealthViews
from ecohealth.model.assessment import Assessment
from ecohealth.output.csv_file import write_csv
from ecohealth.output.layers.files import write_layers
from ecohealth.output.report.page import write_report
from ecohealth.output.staging import staged_folder
from ecohealth.output.templates import table_html
from ecohealth.output.workbook.book import write_workbook
from ecohealth.progress import stage
from ecohealth.raster.source import PathText
from ecohealth.stability.views import StabilityViews
from ecohealth.study.site import Output
from ecohealth.tables.paths import as_path
from ecohealth.views.of_report import ReportViews
from ecohealth.vocabulary.text import Text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_VIEWS: dict[str, type[ReportViews[Any]]] = {"health": HealthViews, "stability": StabilityViews}


class Result:
    """What `assess` returns. In a notebook, it shows itself as a table.

    Attributes
    ----------
    name : str
        The site's name.
    kind : {"health", "stability"}
        The kind of assessment.
    higher_is_better : bool
        The direction of the grades: True for health, and False for stability.
    relative : bool
        Whether the grades only place each unit among the units of the baseline.
    simulated : bool
        Whether it was made from simulated data.
    units : GeoDataFrame or DataFrame
        The rows of `results.csv`, with the units' shapes if they have any. `ecohealth.plot` can
        draw any selection of these rows, because they say what kind of result they are.
    tables : dict of DataFrame
        Every other table, by its file's name without `.csv`.
    model : dict
        The content of `model.json`.
    notices : list of str
        What limits this run, the most serious first.

    Examples
    --------
    >>> import ecohealth
    >>> result = ecohealth.assess("sites/tengger.toml")
    >>> result.kind, result.higher_is_better, result.simulated
    ('stability', False, True)
    >>> result.tables["groups"]["group"].iloc[0]
    'natural'
    """

    def __init__(
        self, assessment: Assessment, site: Path | None, inputs: Sequence[Path], output: Output
    ) -> None:
        about, language = assessment.description, assessment.language
        self._assessment = assessment
        self._site, self._inputs, self._output = site, inputs, output
        self.name = assessment.name
        self.kind = about.kind.name
        self.higher_is_better = about.kind.higher_is_better
        self.relative = about.relative
        self.simulated = about.simulated
        self.units = described(assessment.units, about, language)
        self.tables: Mapping[str, pd.DataFrame] = assessment.frames
        self.model = assessment.model
        self.notices = [notice(language) for notice in assessment.notices]

    def write(
        self,
        folder: PathText,
        *,
        map_formats: Sequence[str] | None = None,
        geojson: bool | None = None,
    ) -> list[str]:
        """Write all the outputs to a folder.

        Earlier results in the folder are replaced only if all the new ones can be written.

        Parameters
        ----------
        folder : path
            The output folder.
        map_formats : list of {"png", "pdf", "svg"}, optional
            The formats of the maps. `[]` leaves the maps out. By default, as in the site file.
        geojson : bool, optional
            Whether to write the layers as GeoJSON too. By default, as in the site file.

        Returns
        -------
        list of str
            Any notices about the writing, such as names that did not fit on a map.

        Examples
        --------
        >>> import ecohealth, os
        >>> result = ecohealth.assess("sites/tengger.toml")
        >>> result.write("results/tengger", map_formats=[])
        []
        >>> os.path.exists("results/tengger/report.html")
        True
        """
        formats = self._output.map_formats if map_formats is None else map_formats
        result, views = self._assessment, self._views()
        notices: list[Text] = []
        with staged_folder(
            as_path(folder),
            command="run",
            site=self._site,
            inputs=self._inputs,
            notify=notices.append,
        ) as new:
            with stage("Writing the tables"):
                for name, rows in views.files():
                    write_csv(rows, new / f"{name}.csv")
                _write_json(result.model, new / "model.json")
                _write_json({**result.run, "simulated": self.simulated}, new / "run.json")
                write_workbook(views.workbook(), new / "results.xlsx")
            with stage("Writing the report and the layers"):
                write_report(views.report(), new / "report.html")
                if layers := views.gis_layers():
                    notices += write_layers(
                        layers, new, geojson=self._output.geojson if geojson is None else geojson
                    )
            if formats:
                from ecohealth.output.figures.drawing import write_figures

                formats = [formats] if isinstance(formats, str) else formats
                notices += write_figures(_drawable(views).figures(), new / "maps", formats)
        return [notice(result.language) for notice in notices]

    def plot(
        self, column: str = "grade", *, year: int | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw a map of one column. If the units have no shapes, draw a chart.

        Parameters
        ----------
        column : str
            Any column of `units`, such as `"index"` or `"vor"`. Or a change: `"index_change"`,
            `"grade_change"` or `"share_forest_change"`. Or a column of a table that has one row
            for each unit, such as `"slope_per_year"` or `"grade_kept"`.
        year : int, optional
            By default, the last year. All years are drawn on one scale. For a change, it is the
            year in which the change ends; by default, the change over the whole period is drawn.
        ax : matplotlib Axes, optional
            Your own axes. By default, a new figure is made.

        Returns
        -------
        matplotlib Axes
            The axes of the map or chart.

        Examples
        --------
        >>> import ecohealth
        >>> from matplotlib.figure import Figure
        >>> result = ecohealth.assess("sites/simulated.toml")
        >>> result.plot("index_change", year=2010, ax=Figure().add_subplot()).get_title("left")
        'Change in the health index · 2000–2010'
        """
        from ecohealth.output.figures.drawing import plot_figure

        return plot_figure(_drawable(self._views()).figure_of(str(column), year), ax)

    def __repr__(self) -> str:
        return f"<{self.kind} of {self.name}: {len(self.units):,} rows, {len(self.tables)} tables>"

    def _repr_html_(self) -> str:
        views = self._views()
        return table_html(views.credits, *views.first_rows())

    def _views(self) -> ReportViews[Any]:
        units = _in_order_of(self._assessment.units, self.units)
        return _VIEWS[self.kind](replace(self._assessment, name=self.name, units=units))


def _in_order_of(original: pd.DataFrame, units: pd.DataFrame) -> pd.DataFrame:
    """The tables go row for row with the run's units, but the user may have sorted `units`."""
    keys = [key for key in ("id", "year") if key in original]
    found = units.filter(keys).assign(row=range(len(units)))
    if set(keys) <= set(found):
        rows = original[keys].merge(found, how="left", on=keys)["row"]
        if rows.count() == len(rows) == len(units) == len(original):
            ordered = units if rows.is_monotonic_increasing else units.iloc[rows]
            return ordered.set_axis(original.index)
    raise InputError(
        f"`units` no longer has the rows of the run, with their {' and '.join(keys)}. Change a "
        "copy of it instead. `ecohealth.plot` can draw any selection of the rows."
    )


def summary_of(result: Result) -> tuple[str, pd.DataFrame]:
    """A title and a short table, for the terminal."""
    (about, table), title = result._views().summary(), result.name
    if result.simulated:
        title += " (simulated data)"
    if result.relative:
        title += ", relative grades"
    return title + about, table


def _drawable(views: ReportViews[Any]) -> ReportViews[Any]:
    """The same views; or English ones, if no font can draw their language."""
    # Only figures need all of matplotlib, which is slow to import.
    from ecohealth.output.figures.fonts import drawn_language

    language = drawn_language(views.language)
    return views if language == views.language else type(views)(views.result, language)


def _write_json(content: Mapping[str, Any], path: Path) -> None:
    text = json.dumps(dict(content), indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8", newline="\n")
