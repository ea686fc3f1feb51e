"""Draws a set of figures: into files, into a notebook, or on the user's own axes.

The same figure always gives the same bytes.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from PIL import Image

from ecohealth.errors import InputError
from ecohealth.output.figures.charts import chart_figure, chart_on_axes
from ecohealth.output.figures.maps import Atlas, map_figure, map_on_axes
from ecohealth.output.figures.page import notebook_figure
from ecohealth.output.figures.plots import plots_figure, quadrants_figure
from ecohealth.output.figures.style import DPI, drop_undrawable, house_style
from ecohealth.progress import track
from ecohealth.views.charts import Chart, Plots, Quadrants
from ecohealth.views.documents import Credits, Figures
from ecohealth.views.maps import MOST_NAMED, Map
from ecohealth.vocabulary.text import Language, Text

FORMATS = ("png", "pdf", "svg")
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def write_figures(
    figures: Figures, folder: Path, formats: Sequence[str] = ("png",)
) -> tuple[Text, ...]:
    """Write each figure under its name, in each format. Returns what the maps could not show."""
    _check_formats(formats)
    files = [
        [folder / f"{name}.{one}" for one in dict.fromkeys(formats)] for name, _ in figures.figures
    ]
    return _write(figures, files)


def write_figure(figures: Figures, path: Path) -> tuple[Text, ...]:
    """Write the only figure, in the format that the path's ending names."""
    _check_formats([_format_of(path)])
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
        drawn = (draw(view, atlas, figures.credits) for view in views)
        _save(zip(drawn, files, strict=True))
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


def _check_formats(formats: Iterable[str]) -> None:
    for name in formats:
        if name not in FORMATS:
            raise InputError(f'Maps cannot be written as "{name}". Choose png, pdf or svg.')


def _format_of(path: Path) -> str:
    return path.suffix.lstrip(".").lower()


def _save(figures: Iterable[tuple[Figure, Sequence[Path]]]) -> None:
    """Write each figure to its paths. A PNG is compressed while the next figure is drawn."""
    # Figures of one size share a renderer, with its buffer and its measurements of text.
    renderer_for = lru_cache(maxsize=2)(RendererAgg)
    with ThreadPoolExecutor(1) as pool:
        encoding: Future[None] = pool.submit(lambda: None)
        for figure, path in ((figure, path) for figure, paths in figures for path in paths):
            path.parent.mkdir(parents=True, exist_ok=True)
            drop_undrawable(figure)
            if (name := _format_of(path)) != "png":
                figure.savefig(path, format=name, dpi=DPI, metadata=_UNDATED[name])
                continue
            figure.set_dpi(DPI)
            renderer = renderer_for(round(figure.bbox.width), round(figure.bbox.height), DPI)
            renderer.clear()
            FigureCanvasAgg(figure)
            figure.draw(renderer)
            # Without an alpha channel, which some journals refuse.
            pixels = Image.fromarray(np.asarray(renderer.buffer_rgba())).convert("RGB")
            encoding.result()
            encoding = pool.submit(pixels.save, path, "png", dpi=(DPI, DPI), compress_level=2)
        encoding.result()
