"""Reads back what a figure shows: its words, and the colours at places on its maps."""

import xml.etree.ElementTree as ET
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.offsetbox import DrawingArea
from matplotlib.patches import Polygon
from matplotlib.text import Text

from ecohealth.output.figures import drawing
from ecohealth.vector.crs import map_crs


def views_of(result, *names):
    """The figures of `result.write` before they are drawn: all of them, or the named files."""
    views = result._views().figures()
    return replace(views, figures=[one for one in views.figures if one[0] in names or not names])


@contextmanager
def unsaved_figures():
    """Collects the figures by their files' names, in place of saving them."""
    found = {}

    def collect(figures):
        found.update((paths[0].stem, figure) for figure, paths in figures)

    with patch.object(drawing, "_save", collect):
        yield found


def figures_of(result, *names):
    with unsaved_figures() as found:
        drawing.write_figures(views_of(result, *names), Path())
    return found


def blank_axes(width_in=6, height_in=7):
    return Figure(figsize=(width_in, height_in), dpi=100).add_subplot()


def render(figure):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())


def middles(layer):
    """A place inside each shape, in the coordinates of its map."""
    crs = map_crs(layer.geometry)
    return layer.to_crs(crs).representative_point().get_coordinates().to_numpy()


def colours_at(ax, places):
    """The colours at some places in the axes' own coordinates."""
    pixels = render(ax.figure)
    spots = ax.transData.transform(places)
    return [to_hex(pixels[int(len(pixels) - y), int(x)] / 255) for x, y in spots]


def words(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_text()]


def legend_of(ax):
    """The colour of each label in the legend."""
    legend = ax.get_legend()
    pairs = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return {text.get_text(): to_hex(patch.get_facecolor()) for text, patch in pairs}


def steps_of(ax):
    """The lower and the upper end of each colour in a legend of steps."""
    (area,) = ax.findobj(DrawingArea)
    colours = [to_hex(step.get_facecolor()) for step in area.findobj(Polygon)]
    labels = words(area)[1 : len(colours) + 2]
    ends = [float(label.replace("−", "-")) for label in labels]
    return dict(zip(colours, pairwise(ends), strict=True))


def names_on(ax):
    return [text for text in ax.texts if text.get_label() == "name"]


def svg_words(path):
    texts = ET.parse(path).iter("{http://www.w3.org/2000/svg}text")
    return ["".join(text.itertext()) for text in texts]
