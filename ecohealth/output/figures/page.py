"""A figure laid out from the top down, in points: heading, panels, legends, notes, source."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D, Transform

from ecohealth.model.palette import INK, MUTED
from ecohealth.output.figures.legends import Entry, draw_entries, draw_key
from ecohealth.output.figures.style import (
    PIXEL_PT,
    SMALL_PT,
    Look,
    own_font,
    points_at,
    points_from,
    strong,
    text_width,
    wrapped,
)
from ecohealth.views.colouring import Key
from ecohealth.views.documents import Credits
from ecohealth.vocabulary.terms import SIMULATED
from ecohealth.vocabulary.text import Text

PAGE_PT = 160 / 25.4 * 72
"""The width of the text on an A4 page."""
MARGIN_PT = 8.0

_SOURCE = Text("Source: {source}", "数据来源：{source}")
_STAMP_COLOUR = "#a3261c"
_ROOM_UNDER_PT = 70.0


class Flow:
    """Items stacked downwards from a corner of some axes or of a figure."""

    def __init__(
        self, axes: list[Axes], credits: Credits, corner: Transform, *, width: float, top: float
    ) -> None:
        self.axes, self.credits, self._corner = axes, credits, corner
        self.width, self.top = width, top

    def at(self, x: float, y: float) -> Transform:
        return Affine2D().translate(x, y).scale(1, -1) + self._corner

    def key(self, key: Key) -> None:
        corner = self.at(0, self.top)
        self.top += 4 + draw_key(self.axes[-1], key, corner, self.width, self.credits.language)

    def legend(self, title: str, entries: Sequence[Entry]) -> None:
        corner = self.at(0, self.top)
        self.top += 4 + draw_entries(self.axes[-1], title, entries, corner, self.width)

    def footer(self, notes: Sequence[Text]) -> None:
        language, source = self.credits.language, self.credits.source
        lines = [""]
        for note in notes:  # A line ends between two notes, rather than inside one.
            longer = Text(" ", "")(language).join(filter(None, [lines[-1], note(language)]))
            fits = text_width(longer, SMALL_PT) <= self.width
            lines[-1:] = [longer] if fits else [lines[-1], note(language)]
        for words in (*lines, source and _SOURCE.format(source=source)(language)):
            self._paragraph(words, self.width, SMALL_PT, MUTED)

    def stamp(self, corner: Transform) -> float:
        """If the data are simulated, say so to the left of a corner. Return the width used."""
        if not self.credits.simulated:
            return 0
        words = SIMULATED(self.credits.language)
        box = {"boxstyle": "round,pad=0.35", "fc": "#fdf1ee", "ec": _STAMP_COLOUR, "lw": 0.6}
        look: Look = {"size": 7.5, "color": _STAMP_COLOUR, "weight": strong(), "bbox": box}
        self._write(words, corner, ha="right", **look)
        return text_width(words, 7.5, strong()) + 16

    def _paragraph(
        self, words: str, width: float, size: float, colour: str, weight: str = "normal"
    ) -> None:
        for line in wrapped(words, width, size, weight):
            place = self.at(0, self.top + size)
            self._write(line, place, size=size, color=colour, weight=weight)
            self.top += size * 1.4

    def _write(self, words: str, place: Transform, **look: Any) -> None:
        self.axes[0].text(0, 0, words, transform=place, **look)


class Page(Flow):
    """A whole figure, as tall as its contents."""

    def __init__(
        self,
        title: str,
        subtitle: Sequence[object],
        credits: Credits,
        *,
        width: float = PAGE_PT,
        figure: Figure | None = None,
    ) -> None:
        self.figure = Figure() if figure is None else figure
        self.figure.set_layout_engine("none")
        corner = Affine2D().translate(MARGIN_PT, 0) + points_at(
            self.figure, 0, 1, self.figure.transFigure
        )
        super().__init__([], credits, corner, width=width - 2 * MARGIN_PT, top=MARGIN_PT)
        self._boxes: list[tuple[float, float, float, float]] = []
        taken = self.stamp(self.at(self.width - 3, self.top + 10))
        self._paragraph(title, self.width - taken, 12, INK, strong())
        parts = [str(part) for part in (credits.name, *subtitle) if part not in (None, "")]
        self._paragraph(" · ".join(parts), self.width, 8, MUTED)
        self.top += 7

    def panels(
        self,
        count: int = 1,
        *,
        height: float,
        columns: int = 1,
        left: float = 36,
        right: float = 4,
        gap: float = 12,
        above: float = 0,
        below: float = 32,
    ) -> list[Axes]:
        """Axes in rows. The margins are room for their titles, ticks and labels."""
        width = (self.width - left - right - gap * (columns - 1)) / columns
        for place in range(count):
            row, column = divmod(place, columns)
            top = self.top + above + row * (above + height + below)
            self._boxes.append((MARGIN_PT + left + column * (width + gap), top, width, height))
            self.axes.append(self.figure.add_axes((0, 0, 1, 1)))
        self.top += math.ceil(count / columns) * (above + height + below)
        return self.axes[-count:]

    def finish(self, notes: Sequence[Text] = ()) -> Figure:
        self.footer(notes)
        width, height = self.width + 2 * MARGIN_PT, self.top + MARGIN_PT - 2
        # Use whole pixels, so that the white background reaches the edges of a PNG.
        width, height = (round(side / PIXEL_PT) * PIXEL_PT for side in (width, height))
        self.figure.set_size_inches(width / 72, height / 72)
        for ax, (left, top, across, down) in zip(self.axes, self._boxes, strict=True):
            ax.set_position(
                (left / width, 1 - (top + down) / height, across / width, down / height)
            )
        return self.figure

    def _write(self, words: str, place: Transform, **look: Any) -> None:
        self.figure.text(0, 0, words, transform=place, **look)


def size_of(ax: Axes) -> tuple[float, float]:
    """The width and height of the room that some axes were given."""
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return box.width * 72 / ax.figure.dpi, box.height * 72 / ax.figure.dpi


def make_room(ax: Axes) -> None:
    """Shorten the user's axes, as a colour bar does, so that the legend fits in their space."""
    left, bottom, across, up = ax.get_position(original=True).bounds
    given = up * min(_ROOM_UNDER_PT / size_of(ax)[1], 0.4)
    in_layout = ax.get_in_layout()
    ax.set_position((left, bottom + given, across, up - given))
    ax.set_in_layout(in_layout)


def under_own_axes(ax: Axes, title: str, credits: Credits, *, below: float) -> Flow:
    """Give the user's axes the heading of a page, and return the place for legends and notes."""
    width, _ = size_of(ax)
    flow = Flow([ax], credits, points_from(ax, 0, 0), width=width, top=below)
    corner = Affine2D().translate(-3, 7) + points_from(ax, 1, 1)
    lines = wrapped(title, width - flow.stamp(corner), 9, strong())
    ax.set_title("\n".join(lines), loc="left", size=9, weight=strong(), **own_font())
    return flow


def notebook_figure() -> Figure:
    """A figure that a notebook, or `pyplot.show`, will show."""
    from matplotlib import pyplot

    return pyplot.figure(dpi=130, facecolor="white")
