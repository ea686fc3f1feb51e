"""Draws the charts that have an x and a y axis: points and lines, and the Moran scatterplot."""

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from ecohealth.model.palette import INK, MUTED
from ecohealth.output.figures.charts import name_rows, row_names, set_axis
from ecohealth.output.figures.labels import draw_labels, place_labels
from ecohealth.output.figures.map_layer import MARKERS
from ecohealth.output.figures.maps import panel_columns
from ecohealth.output.figures.page import MARGIN_PT, Page
from ecohealth.output.figures.style import Look, shortened, whole_names
from ecohealth.views.charts import Cloud, Plot, Plots, Quadrants, Series
from ecohealth.views.documents import Credits
from ecohealth.vocabulary.text import printable

_MOST_OUTLINED = 1000


def plots_figure(chart: Plots, credits: Credits) -> Figure:
    page = Page(chart.title, [chart.subtitle], credits)
    for row in chart.rows:
        first = row[0]
        layout: Look = {
            "left": row_names(first.rows)[1] if first.rows else 44,
            "right": 12,
            "gap": 14 if chart.shares_y else 50,
            "above": 14 if first.title else 0,
            "below": 36 if first.x.label else 8,
        }
        axes = page.panels(len(row), height=chart.height_pt, columns=len(row), **layout)
        for ax, plot in zip(axes, row, strict=True):
            if chart.shares_y and ax is not axes[0]:
                ax.sharey(axes[0])
                ax.tick_params(labelleft=False)
            _draw_plot(ax, plot)
            size = 9 if chart.height_pt > 80 else 7.5
            ax.set_title(shortened(plot.title, page.width / len(row) - 40, size), size=size)
    entries = {s.label: s for row in chart.rows for plot in row for s in plot.series if s.label}
    if entries:
        samples = [(Line2D([], [], **_look(one, least=5)), label) for label, one in entries.items()]
        page.legend(chart.legend_title, samples)
    return page.finish(chart.notes)


def _draw_plot(ax: Axes, plot: Plot) -> None:
    for series in plot.series:
        ax.plot(series.x, series.y, **_look(series))
        for x, y, text in zip(series.x, series.y, series.texts, strict=False):
            beside: Look = {"textcoords": "offset points", "va": "center_baseline", "size": 7}
            ax.annotate(text, (x, y), (6, 0), **beside)
    ax.text(0.05, 0.97, plot.text, transform=ax.transAxes, va="top", size=7.5, linespacing=1.4)
    ax.margins(0.05, 0.12)
    ax.locator_params(axis="y", nbins=5)
    ax.tick_params(labelbottom=bool(plot.x.label))
    set_axis(ax, "x", plot.x)
    set_axis(ax, "y", plot.y)
    if plot.rows:
        name_rows(ax, row_names(plot.rows)[0])
        ax.grid(axis="x")


def _look(series: Series, least: float = 0) -> Look:
    look: Look = {
        "color": series.colour,
        "linewidth": 0.9,
        "linestyle": "" if series.line == "none" else "-",
        "drawstyle": "steps-mid" if series.line == "steps" else "default",
        "marker": "" if series.marker is None else MARKERS[series.marker % len(MARKERS)],
        "markersize": max(series.size, least),
        "markeredgewidth": 0.7 if series.is_ring else 0,
    }
    return look | {"markerfacecolor": "none"} if series.is_ring else look


def quadrants_figure(chart: Quadrants, credits: Credits) -> Figure:
    clouds, count = chart.clouds, len(chart.clouds)
    columns, side, left, gap = panel_columns(count), (320.0 if count == 1 else 215.0), 34, 22
    width = 2 * MARGIN_PT + left + 4 + columns * (side + gap) - gap
    page = Page(chart.title, [clouds[0].title if count == 1 else ""], credits, width=width)
    axes = page.panels(count, height=side, columns=columns, left=left, gap=gap, above=14)
    reach = 1.1 * max(1, *(np.abs([cloud.x, cloud.y]).max() for cloud in clouds))
    for place, (ax, cloud) in enumerate(zip(axes, clouds, strict=True)):
        _draw_cloud(ax, cloud, reach)
        if cloud.names:
            places = (np.column_stack([cloud.x, cloud.y]) / reach + 1) / 2 * side
            discs = shapely.buffer(shapely.points(places), 2.8)
            labels = place_labels(discs, whole_names(map(printable, cloud.names)), (side, side))
            draw_labels(ax, labels, Affine2D().scale(1 / side) + ax.transAxes)
        if count > 1:
            ax.set_title(cloud.title)
        ax.set(xlabel=chart.x_label, ylabel="" if place % columns else chart.y_label)
    page.key(chart.key)
    return page.finish(chart.notes)


def _draw_cloud(ax: Axes, cloud: Cloud, reach: float) -> None:
    x, y, is_many = cloud.x, cloud.y, len(cloud.x) > _MOST_OUTLINED
    look: Look = {
        "markersize": float(np.clip(25 / len(x) ** 0.33, 0.8, 5.5)),
        "markeredgecolor": INK,
        "markeredgewidth": 0 if is_many else 0.3,
        "alpha": 0.5 if is_many else 1,
        "rasterized": is_many,
        "zorder": 4,
    }
    for place, colour in enumerate(cloud.colouring.key.colours):
        own = cloud.colouring.classes == place
        ax.plot(x[own], y[own], "o", color=colour, **look)
    for rule in (ax.axhline, ax.axvline):
        rule(0, color=MUTED, linewidth=0.5, linestyle=(0, (4, 3)), zorder=1)
    ends = np.array([-reach, reach])
    ax.plot(ends, y.mean() + cloud.slope * ends, color=INK, linewidth=0.9, zorder=4.5, gid="slope")
    ax.set_title(cloud.text, loc="right", size=7.5, weight="normal")
    ax.set(xlim=ends, ylim=ends)
    ax.locator_params(nbins=6, steps=[1, 2, 5, 10])
    ax.spines[:].set_visible(True)
