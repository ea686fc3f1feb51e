"""Saves figures as PNG, PDF and SVG. The same figure always gives the same bytes."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from PIL import Image

from ecohealth.errors import InputError
from ecohealth.output.figures.style import DPI, drop_undrawable

FORMATS = ("png", "pdf", "svg")
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def check_formats(formats: Iterable[str]) -> None:
    for name in formats:
        if name not in FORMATS:
            raise InputError(f'Maps cannot be written as "{name}". Choose png, pdf or svg.')


def format_of(path: Path) -> str:
    return path.suffix.lstrip(".").lower()


def save_figures(figures: Iterable[tuple[Figure, Sequence[Path]]]) -> None:
    """Write each figure to its paths. A PNG is compressed while the next figure is drawn."""
    # Figures of one size share a renderer, with its buffer and its measurements of text.
    renderer_for = lru_cache(maxsize=2)(RendererAgg)
    with ThreadPoolExecutor(1) as pool:
        encoding: Future[None] = pool.submit(lambda: None)
        for figure, path in ((figure, path) for figure, paths in figures for path in paths):
            path.parent.mkdir(parents=True, exist_ok=True)
            drop_undrawable(figure)
            if (name := format_of(path)) != "png":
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
