"""Maps of any layer, in the style of a run's own."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
from geopandas import GeoDataFrame
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ecohealth.errors import InputError
from ecohealth.model.indicators import BUILT_IN, built_in
from ecohealth.output.display import unit_names
from ecohealth.output.figures.atlas import Atlas, rows_by_year, usual_labels
from ecohealth.output.figures.colouring import Subject
from ecohealth.output.figures.column_maps import check_columns, column_map, words_in
from ecohealth.output.figures.fonts import drawn_language
from ecohealth.output.figures.labels import MOST_NAMED_IN_FULL
from ecohealth.output.figures.maps import map_figure, map_on_axes
from ecohealth.output.figures.moran_chart import moran_figure
from ecohealth.output.figures.page import Credits, notebook_figure
from ecohealth.output.figures.saving import check_formats, format_of, save_figure, save_figures
from ecohealth.output.figures.style import house_style
from ecohealth.vocabulary.terms import SIMULATED, STABILITY_GRADES
from ecohealth.vocabulary.text import Language, Text

_MOST_PANELS = 64
_GRADE_LABELS = ("grade_label", "grade_lbl", "g_lbl")


def plot_layer(
    layer: GeoDataFrame,
    column: str,
    *,
    ax: Axes | None = None,
    language: Language = "en",
    title: str | None = None,
    labels: str | None = None,
) -> Axes:
    """Map a column, with its years side by side. Axes of your own get the latest year."""
    language = drawn_language(language)
    atlas, credits = _atlas(layer, column, labels), _credits(layer, language)
    figure = notebook_figure() if ax is None else None
    with house_style([title or "", *_texts(layer, column, labels)], language):
        content = column_map(atlas, layer, column, _subject(layer, language), credits, title=title)
        if ax is None:
            return map_figure(atlas, content, credits, figure).axes[-1]
        map_on_axes(atlas, content, credits, ax)
        return ax


def write_layer_map(
    layer: GeoDataFrame,
    column: str,
    path: Path,
    *,
    language: Language = "en",
    title: str | None = None,
    labels: str | None = None,
    source: str = "",
) -> tuple[Text, ...]:
    """Write the map of a column as .png, .pdf or .svg, and return notices."""
    language = drawn_language(language)
    path = Path(path)
    check_formats([format_of(path)])
    atlas = _atlas(layer, column, labels)
    credits = _credits(layer, language, source=source)
    subject = _subject(layer, language)
    with house_style([title or "", source, *_texts(layer, column, labels)], language):
        content = column_map(atlas, layer, column, subject, credits, title=title)
        save_figure(map_figure(atlas, content, credits), path)
        return atlas.notices()


def write_spatial_figures(
    units: GeoDataFrame,
    moran: pd.DataFrame,
    scatter: pd.DataFrame,
    column: str,
    folder: Path,
    *,
    language: Language = "en",
    formats: Sequence[str] = ("png",),
) -> tuple[Text, ...]:
    """Write `value`, `cluster`, `quadrant` and `moran_scatter`, and return notices."""
    language = drawn_language(language)
    labels = usual_labels(units) if "name" in units else None
    atlas, credits = _atlas(units, column, labels), _credits(units, language)
    subject = _subject(units, language)

    def figures() -> Iterator[tuple[str, Figure]]:
        for stem, name in {"value": column, "cluster": "cluster", "quadrant": "quadrant"}.items():
            content = column_map(atlas, units, name, subject, credits, of=column)
            yield stem, map_figure(atlas, content, credits)
        if figure := moran_figure(
            scatter, moran, subject.describe(column).label, credits, units=units
        ):
            yield "moran_scatter", figure

    # The scatterplot names a few units even where the maps do not.
    points = rows_by_year(scatter.dropna(subset=["standardised", "lag"])).values()
    names = unit_names(units) if any(len(rows) <= MOST_NAMED_IN_FULL for rows in points) else []
    with house_style([*_texts(units, column, labels), *names], language):
        save_figures(figures(), Path(folder), formats)
        return atlas.notices()


def _atlas(layer: GeoDataFrame, column: str, labels: str | None) -> Atlas:
    check_columns(layer, column, labels)
    by_year = column != "year" and "year" in layer
    if by_year and (years := layer["year"].nunique()) > _MOST_PANELS:
        raise InputError(
            f"The layer has {years:,} different years, and a map holds {_MOST_PANELS} side by "
            'side. Keep fewer years, or rename the column "year".'
        )
    return Atlas(layer, labels=labels, by_year=by_year)


def _says(layer: pd.DataFrame, fields: tuple[str, ...], *phrases: Text) -> bool:
    """Whether a layer that we wrote has a phrase in a field whose name starts so."""
    values = words_in(layer, [name for name in layer if str(name).startswith(fields)])
    return any(one.en in value or one.zh in value for value in values for one in phrases)


def _credits(layer: pd.DataFrame, language: Language, *, source: str = "") -> Credits:
    simulated = _says(layer, ("data_origin", "origin"), SIMULATED)
    return Credits(language=language, source=source, simulated=simulated)


def _subject(layer: pd.DataFrame, language: Language) -> Subject:
    """Stability grades run the other way, so a layer that names them is never read as health."""
    is_survey = _says(layer, _GRADE_LABELS, *STABILITY_GRADES.values())
    indicators = built_in(BUILT_IN, None)  # A layer does not say which class was the vital one.
    harmful = {one.name for one in indicators if one.better == "low"}
    return Subject(
        kind="stability" if is_survey else "health",
        language=language,
        indicators=indicators,
        relative=_says(layer, _GRADE_LABELS, Text("relative)", "相对等级")),
        harmful=frozenset(harmful | ({"score"} if is_survey else set())),
    )


def _texts(layer: pd.DataFrame, column: str, labels: str | None) -> list[str]:
    return [str(column), *words_in(layer, [column, labels, "year"])]
