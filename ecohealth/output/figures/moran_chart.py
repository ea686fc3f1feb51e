"""The Moran scatterplot: each unit's value against the mean of its neighbours."""

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from ecohealth.arrays import Floats
from ecohealth.model.palette import CLUSTER_COLOURS
from ecohealth.output.display import unit_names
from ecohealth.output.figures.atlas import rows_by_year
from ecohealth.output.figures.charts import p_words
from ecohealth.output.figures.colouring import Key, numbers
from ecohealth.output.figures.fonts import printable
from ecohealth.output.figures.labels import MOST_NAMED_IN_FULL, place_labels
from ecohealth.output.figures.lettering import draw_labels
from ecohealth.output.figures.maps import panel_columns, year_title
from ecohealth.output.figures.page import MARGIN_PT, Credits, Page
from ecohealth.output.figures.style import INK, MUTED, Look, number, whole_names
from ecohealth.vocabulary.columns import describe
from ecohealth.vocabulary.terms import QUADRANTS
from ecohealth.vocabulary.text import Text

_TITLE = Text("Moran scatterplot: {of}", "莫兰散点图：{of}")
_SLOPE = Text("The slope of the line is Moran's I.", "直线的斜率即莫兰指数。")
_MOST_OUTLINED = 1000


def moran_figure(
    scatter: pd.DataFrame,
    moran: pd.DataFrame | None,
    of: Text,
    credits: Credits,
    *,
    units: pd.DataFrame | None = None,
) -> Figure | None:
    """None if no unit has a place in it. A few points are named, if `units` has their names."""
    scatter, language = scatter.dropna(subset=["standardised", "lag"]), credits.language
    if scatter.empty:
        return None
    years = rows_by_year(scatter)
    tests = {} if moran is None else {y: moran.iloc[r[0]] for y, r in rows_by_year(moran).items()}
    count, columns = len(years), panel_columns(len(years))
    side, left, gap = (320.0 if count == 1 else 215.0), 34, 22
    width = 2 * MARGIN_PT + left + 4 + columns * (side + gap) - gap
    subtitle = list(years) if count == 1 else []
    page = Page(_TITLE.format(of=of)(language), subtitle, credits, width=width)
    axes = page.panels(count, height=side, columns=columns, left=left, gap=gap, above=14)
    x, y = numbers(scatter["standardised"]), numbers(scatter["lag"])
    reach = 1.1 * max(np.abs(x).max(), np.abs(y).max(), 1)
    for place, (ax, (year, rows)) in enumerate(zip(axes, years.items(), strict=True)):
        _draw_points(ax, x[rows], y[rows], reach)
        if year in tests and pd.notna(tests[year]["moran_i"]):
            _draw_slope(ax, tests[year], y[rows].mean(), reach)
        if units is not None and "name" in units and len(rows) <= MOST_NAMED_IN_FULL:
            names = dict(zip(units["id"], unit_names(units), strict=True))
            ids = scatter["id"].iloc[rows]
            shares = (np.column_stack([x[rows], y[rows]]) / reach + 1) / 2
            _name_points(ax, shares * side, [printable(names.get(one, "")) for one in ids], side)
        if count > 1:
            ax.set_title(year_title(year, count, credits))
        ax.set_xlabel(describe("standardised").label(language))
        if place % columns == 0:
            ax.set_ylabel(describe("lag").label(language))
    colours = tuple(CLUSTER_COLOURS[name] for name in QUADRANTS)
    labels = tuple(label(language) for label in QUADRANTS.values())
    page.key(Key(describe("quadrant").label(language), colours, labels))
    return page.finish([_SLOPE])


def _draw_points(ax: Axes, x: Floats, y: Floats, reach: float) -> None:
    is_many = len(x) > _MOST_OUTLINED
    look: Look = {
        "markersize": float(np.clip(25 / len(x) ** 0.33, 0.8, 5.5)),
        "markeredgecolor": INK,
        "markeredgewidth": 0 if is_many else 0.3,
        "alpha": 0.5 if is_many else 1,
        "rasterized": is_many,
        "zorder": 4,
    }
    sides = {"high": np.greater, "low": np.less}
    for name in QUADRANTS:
        own, neighbours = name.split("-")
        inside = sides[own](x, 0) & sides[neighbours](y, 0)
        ax.plot(x[inside], y[inside], "o", color=CLUSTER_COLOURS[name], gid=name, **look)
    ax.plot(x[x * y == 0], y[x * y == 0], "o", color=CLUSTER_COLOURS["not significant"], **look)
    for rule in (ax.axhline, ax.axvline):
        rule(0, color=MUTED, linewidth=0.5, linestyle=(0, (4, 3)), zorder=1)
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach))
    ax.locator_params(nbins=6, steps=[1, 2, 5, 10])
    ax.spines[:].set_visible(True)


def _name_points(ax: Axes, places: Floats, names: list[str], side: float) -> None:
    discs = shapely.buffer(shapely.points(places), 2.8)
    draw_labels(
        ax,
        place_labels(discs, whole_names(names), (side, side)),
        Affine2D().scale(1 / side) + ax.transAxes,
    )


def _draw_slope(ax: Axes, test: pd.Series, mean_lag: float, reach: float) -> None:
    ends = np.array([-reach, reach])
    ax.plot(
        ends, mean_lag + test["moran_i"] * ends, color=INK, linewidth=0.9, zorder=4.5, gid="slope"
    )
    words = [f"I = {number(test['moran_i'], 3)}", f"n = {int(test['n']):,}"]
    if pd.notna(test["p"]):
        words.insert(1, p_words(test["p"]))
    ax.set_title(",  ".join(words), loc="right", size=7.5, weight="normal")
