"""The single step from any column of any layer to a map."""

import re
from dataclasses import replace

from matplotlib.axes import Axes

from ecohealth.api.described import UNKNOWN, description_of, names_of
from ecohealth.errors import InputError
from ecohealth.model.shared_columns import MARKS
from ecohealth.output.figures.drawing import plot_figure, write_figure
from ecohealth.output.figures.fonts import drawn_language
from ecohealth.output.staging import staged_file
from ecohealth.progress import tell
from ecohealth.raster.source import PathText
from ecohealth.study.faults import language_of
from ecohealth.tables.paths import as_path
from ecohealth.vector.read import LayerFile, LayerSource, as_layer_file, fields_of, read_layer
from ecohealth.vector.units import dissolve_rows
from ecohealth.views.documents import Credits, Figures
from ecohealth.views.of_units import UnitViews
from ecohealth.vocabulary.text import Language

_MOST_PANELS = 64
_NO_KIND = (
    'The layer does not say what "{column}" means, so it is drawn as plain numbers. For the names '
    'and colours of our grades, give the kind: "health" or "stability" (`--kind`, or `kind=`).'
)


def plot(
    units: LayerSource,
    column: str,
    *,
    ax: Axes | None = None,
    title: str | None = None,
    labels: str | None = None,
    kind: str | None = None,
    language: Language = "en",
    id: str | None = None,
    layer: str | None = None,
    encoding: str | None = None,
) -> Axes:
    """Draw a map of one column of a layer, in the style of a run's maps.

    If the layer has a `year` column, the years stand side by side on one scale.

    Parameters
    ----------
    units : path, GeoDataFrame or LayerFile
        The layer. It may hold polygons, lines or points.
    column : str
        The column to draw.
    ax : matplotlib Axes, optional
        Your own axes, which get the last year only. By default, a new figure is made.
    title : str, optional
        The map's title. By default, the column's label.
    labels : str, optional
        The column of names to write on the map.
    kind : {"health", "stability"}, optional
        What the grades mean. Only needed for a layer that does not say it, as ours do in their
        column `result_kind`.
    language : {"en", "zh"}
        The language of the title, legend and notes.
    id : str, optional
        For a `LayerFile` with `dissolve`: the column whose equal values are merged. By default
        `labels`, or else `column`.
    layer : str, optional
        The layer's name, in a file that holds several.
    encoding : str, optional
        The text encoding of the file, if it is not detected correctly.

    Returns
    -------
    matplotlib Axes
        The axes of the last panel.

    Examples
    --------
    >>> import ecohealth
    >>> from matplotlib.figure import Figure
    >>> survey = ecohealth.assess("sites/tengger.toml")
    >>> ax = ecohealth.plot(survey.units, "grade", ax=Figure().add_subplot())
    >>> ax.get_title("left"), ax.get_legend().get_texts()[0].get_text()
    ('Vegetation stability grades', '1 Stable')
    """
    file = as_layer_file(units, layer=layer, encoding=encoding)
    credits = Credits(language=language_of(language))
    return plot_figure(
        _map_of(file, column, credits, title=title, labels=labels, kind=kind, id=id), ax
    )


def write_map(
    units: LayerSource,
    column: str,
    output: PathText,
    *,
    title: str | None = None,
    labels: str | None = None,
    kind: str | None = None,
    source: str = "",
    language: Language = "en",
    id: str | None = None,
    layer: str | None = None,
    encoding: str | None = None,
) -> None:
    """Write a map of one column of a layer to a file, ready to print.

    Parameters
    ----------
    units : path, GeoDataFrame or LayerFile
        The layer. It may hold polygons, lines or points.
    column : str
        The column to draw.
    output : path
        The file to write. Its name ends in `.png`, `.pdf` or `.svg`.
    title : str, optional
        The map's title. By default, the column's label.
    labels : str, optional
        The column of names to write on the map.
    kind : {"health", "stability"}, optional
        What the grades mean, as in `plot`.
    source : str
        The credit line under the map.
    language : {"en", "zh"}
        The language of the title, legend and notes.
    id : str, optional
        The column to merge rows by, as in `plot`.
    layer : str, optional
        The layer's name, in a file that holds several.
    encoding : str, optional
        The text encoding of the file, if it is not detected correctly.

    Returns
    -------
    None
        What the map could not show is logged.

    Examples
    --------
    >>> import ecohealth, os
    >>> ecohealth.write_map("data/yunnan/prefectures.geojson", "name_en", "prefectures.png")
    >>> os.path.exists("prefectures.png")
    True
    """
    file = as_layer_file(units, layer=layer, encoding=encoding)
    credits = Credits(language=language_of(language), source=source)
    figure = _map_of(file, column, credits, title=title, labels=labels, kind=kind, id=id)
    with staged_file(as_path(output), inputs=file.files) as staged:
        notices = write_figure(figure, staged)
    tell(notice(credits.language) for notice in notices)


def _map_of(
    file: LayerFile,
    column: str,
    credits: Credits,
    *,
    title: str | None,
    labels: str | None,
    kind: str | None,
    id: str | None,
) -> Figures:
    if id is not None and not file.dissolve:
        raise InputError("On a map, `id` goes with `dissolve`. Add that, or leave `id` out.")
    frame = read_layer(file)
    # One row of each kind is enough to find the columns and to read the marks.
    marks = [name for mark in MARKS for name in names_of(mark) if name in frame]
    fields = fields_of(frame[~frame.duplicated(marks)] if marks else frame.head(1), file)
    column, labels = fields.find(column), labels and fields.find(labels)
    description = description_of(file.path, fields, kind)
    if file.dissolve:
        keeping = [column, labels or column]
        frame = dissolve_rows(frame, file, by=id or labels or column, keeping=keeping)
    if description.kind is UNKNOWN and re.fullmatch(r"grade(_\d{4})?", column):
        tell([_NO_KIND.format(column=column)])
    frame = frame.reset_index(drop=True).rename(columns=str)
    credits = replace(credits, language=drawn_language(credits.language))
    names = frame[labels] if labels else None
    views = UnitViews(frame, description, credits, names=names, by_year=column != "year")
    if len(views.periods) > _MOST_PANELS:
        raise InputError(
            f"The layer has {len(views.periods):,} different years, and a map holds {_MOST_PANELS} "
            'side by side. Keep fewer years, or rename the column "year".'
        )
    if views.geography is None:
        raise InputError("The layer has no shapes to draw. Name a layer that has some.")
    drawn = views.map(column)
    return views.figures_of([(column, drawn if title is None else replace(drawn, title=title))])
