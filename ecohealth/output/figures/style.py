"""The style that all figures share, and the size of their text. Lengths are in points."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import matplotlib as mpl
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text as TextArtist
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, ScaledTranslation, Transform

from ecohealth.model.palette import INK, MUTED
from ecohealth.output.figures.fonts import OUR_WORDS, find_fonts, font_advice
from ecohealth.progress import tell
from ecohealth.vocabulary.text import Language, printable

Look = dict[str, Any]
"""Keywords for an artist."""

DPI = 300
PIXEL_PT = 72 / DPI
RULE = "#d9dedf"
BORDER = "#3f4a4c"
TEXT_PT = 8.0
SMALL_PT = 6.5
MOST_OUTLINED = 3000
"""More shapes than this are drawn as one picture: borders would hide their colours."""

_lacking: ContextVar[frozenset[str]] = ContextVar("lacking", default=frozenset())
# A line may break at a space, and between Chinese characters but not before their punctuation.
_WORD = re.compile(r"（?[\u3400-\u9fff][，。；：、）]*\s*|[^\s\u3400-\u9fff]{1,40}\s*")

_SETTINGS = {
    "font.size": TEXT_PT,
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.5,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.titlepad": 5,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.4,
    "hatch.linewidth": 0.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "ecohealth",
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in {
            "color": MUTED,
            "labelcolor": INK,
            "labelsize": 7.5,
            "major.size": 2.5,
            "major.width": 0.5,
        }.items()
    },
}


@contextmanager
def house_style(texts: Iterable[str], language: Language) -> Iterator[None]:
    """A context in which to build and save figures. `texts` are the user's words in them.

    Words that no installed font can draw are left out, with a notice.
    """
    texts = [*map(str, texts), OUR_WORDS(language)]
    fonts = find_fonts(texts)
    if fonts.lacking:
        tell([font_advice(fonts.lacking, texts, language)])
    chosen = {
        "font.family": list(fonts.families),
        "axes.titleweight": "bold" if fonts.have_bold else "normal",
        # Journals ask for Type 42, which can hold TrueType outlines only.
        "pdf.fonttype": 42 if fonts.are_truetype else 3,
    }
    token = _lacking.set(fonts.lacking)
    try:
        with matplotlib.style.context(["default", _SETTINGS | chosen]):
            yield
    finally:
        _lacking.reset(token)


def drawable(text: str) -> str:
    """The text, with an ellipsis for each word that no font can draw."""
    if _lacking.get().isdisjoint(text):
        return text
    # Replace whole words, because a part of a name such as 第1区 would mislead.
    words = re.split(r"(\s+)", text)
    return "".join(word if _lacking.get().isdisjoint(word) else "…" for word in words)


def drop_undrawable(figure: Figure) -> None:
    """For text that went into a figure without being wrapped or shortened."""
    for artist in figure.findobj(TextArtist) if _lacking.get() else ():
        artist.set_text(drawable(artist.get_text()))


def whole_names(names: Iterable[str]) -> list[str]:
    """The names, with an empty one for each that cannot be drawn in full."""
    return [name if _lacking.get().isdisjoint(name) else "" for name in names]


def strong() -> str:
    """The weight of headings: bold, if the fonts in use have it."""
    return str(mpl.rcParams["axes.titleweight"])


def own_font() -> Look:
    """Style the title and labels of the user's axes, which were made before our style was set."""
    return {"family": list(mpl.rcParams["font.family"]), "parse_math": False}


def points_from(ax: Axes, x: float, y: float, system: Transform | None = None) -> Transform:
    """Points of paper, counted from a place in the axes' own or another system."""
    return points_at(ax.figure, x, y, system or ax.transAxes)


def points_at(figure: Figure | SubFigure, x: float, y: float, system: Transform) -> Transform:
    anchor = ScaledTranslation(x, y, system)  # type: ignore[arg-type]
    return Affine2D().scale(1 / 72) + figure.dpi_scale_trans + anchor


def text_width(text: str, size: float = TEXT_PT, weight: str = "normal") -> float:
    families = tuple(mpl.rcParams["font.family"])
    return size * max(_width_in_ems(line, families, weight) for line in drawable(text).split("\n"))


@lru_cache(maxsize=4096)
def _width_in_ems(line: str, families: tuple[str, ...], weight: str) -> float:
    font = FontProperties(family=list(families), weight=weight, size=1)
    return float(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0])


def wrapped(text: str, width: float, size: float = TEXT_PT, weight: str = "normal") -> list[str]:
    """The text in lines that are no wider than `width`, unless a single word is."""
    text = drawable(printable(text))
    if text_width(text, size, weight) <= width:
        return [text] if text else []
    lines = [""]
    for word in _WORD.findall(text):
        if lines[-1] and text_width((lines[-1] + word).rstrip(), size, weight) > width:
            lines.append("")
        lines[-1] += word
    return [line.rstrip() for line in lines]


def shortened(value: object, width: float, size: float = TEXT_PT) -> str:
    """Shorten the text to one line. The middle is cut, because names often differ at the ends."""
    text = short = drawable(printable(value))
    kept = min(len(text) // 2, 60)
    while kept > 1 and text_width(short, size) > width:
        kept -= 1
        short = f"{text[:kept]}…{text[-kept:]}"
    return short
