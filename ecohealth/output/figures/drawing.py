"""Draws a set of figures: into files, into a notebook, or on the user's own axes."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ecohealth.output.figures.atlas import Atlas
from ecohealth.output.figures.charts import chart_figure, chart_on_axes
from ecohealth.output.figures.maps import map_figure, map_on_axes
from ecohealth.output.figures.page import notebook_figure
from ecohealth.output.figures.plots import plots_figure, quadrants_figure
from ecohealth.output.figures.saving import check_formats, format_of, save_figures
from ecohealth.output.figures.style import house_style
from ecohealth.progress import track
from ecohealth.views.charts import Chart, Plots, Quadrants
from ecohealth.views.documents import Credits, Figures
from ecohealth.views.maps import MOST_NAMED, Map
from ecohealth.vocabulary.text import Language, Text


def write_figures(
    figures: Figures, folder: Path, formats: Sequence[str] = ("png",)
) -> tuple[Text, ...]:
    """Write each figure under its name, in each format. Returns what the maps could not show."""
    check_formats(formats)
    files = [
        [folder / f"{name}.{one}" for one in dict.fromkeys(formats)] for name, _ in figures.figures
    ]
    return _write(figures, files)


def write_figure(figures: Figures, path: Path) -> tuple[Text, ...]:
    """Write the only figure, in the format that the path's ending names."""
    check_formats([format_of(path)])
    return _write(figures, [[path]])


def plot_figure(figures: Figures, ax: Axes | None) -> Axes:
    """Draw the only figure. The user's own axes get the last panel of a map."""
    ((_, view),), credits = figures.figures, figures.credits
    atlas = Atlas(figures.geography) if figures.geography else None
    figure = notebook_figure() if ax is None else None
    with house_style(_texts(figures), credits.language):
        if ax is None:
            return draw(view, atlas, credits, figure).axes[-1]
        if isinstance(view, Map):
            assert atlas
            map_on_axes(atlas, view, credits, ax)
        else:
            chart_on_axes(view, credits, ax)
        return ax


def draw(
    view: Map | Chart, atlas: Atlas | None, credits: Credits, figure: Figure | None = None
) -> Figure:
    if isinstance(view, Map):
        assert atlas
        return map_figure(atlas, view, credits, figure)
    if isinstance(view, Plots):
        return plots_figure(view, credits)
    if isinstance(view, Quadrants):
        return quadrants_figure(view, credits)
    return chart_figure(view, credits, figure)


def _write(figures: Figures, files: Sequence[Sequence[Path]]) -> tuple[Text, ...]:
    atlas = Atlas(figures.geography) if figures.geography else None
    views = track([view for _, view in figures.figures], "Drawing maps", len(files))
    with house_style(_texts(figures), figures.credits.language):
        save_figures(
            zip((draw(view, atlas, figures.credits) for view in views), files, strict=True)
        )
        return atlas.notices() if atlas else ()


def _texts(figures: Figures) -> list[str]:
    """All the words in the figures, so that fonts can be chosen for them."""
    texts = [*_words_of([figures.credits, figures.figures], figures.credits.language)]
    if geography := figures.geography:
        is_named = min(map(len, geography.rows.values())) <= MOST_NAMED
        for column in geography.names if is_named else None, geography.groups:
            texts += [] if column is None else map(str, column.dropna().unique())
    return texts


def _words_of(view: object, language: Language) -> Iterator[str]:
    if isinstance(view, str | Text):
        yield view if isinstance(view, str) else view(language)
    elif isinstance(view, pd.DataFrame):
        yield from map(str, [*view.index, *view.columns])
    elif isinstance(view, Mapping):
        yield from _words_of([*view.items()], language)
    elif isinstance(view, list | tuple):
        for part in view:
            yield from _words_of(part, language)
    elif dataclasses.is_dataclass(view):
        yield from _words_of([*vars(view).values()], language)
