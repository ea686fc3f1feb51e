"""Finds installed fonts that can draw some text, so that none of it shows as empty boxes."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from ecohealth.errors import InputError, listing
from ecohealth.progress import tell
from ecohealth.vocabulary.text import Language, Text, printable

# These three have the same widths, so a figure has the same layout on every system.
_LATIN = ("Arial", "Liberation Sans", "Arimo")
_BUNDLED = "DejaVu Sans"
_CHINESE = (
    "Microsoft YaHei",
    "PingFang SC",
    "Noto Sans CJK SC",
    "Noto Sans SC",
    "Source Han Sans SC",
    "Source Han Sans CN",
    "Hiragino Sans GB",
    "SimHei",
    "Heiti SC",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    # Before 3.11, matplotlib sees only the first font of a collection, which is this one.
    "Noto Sans CJK JP",
    "SimSun",
    "Arial Unicode MS",
)
# These fonts list every character, but draw a box or nothing.
_PLACEHOLDERS = ("lastresort", "adobeblank")

# A sample of our own words, used to choose the fonts.
OUR_WORDS = Text("−–≤≥±²°′″·…→", "生态系统健康评价等级（）：，−–≤≥±²°′″·…→")
_HOW_TO_INSTALL = Text(
    "For Chinese: on Windows, add Chinese (Simplified) Supplemental Fonts under Settings > "
    "Optional features; on macOS, download PingFang SC in Font Book, or install Noto Sans SC; on "
    "Linux, install Noto Sans CJK (sudo apt install fonts-noto-cjk).",
    "安装中文字体：Windows 在“设置 > 可选功能”中添加“简体中文补充字体”；"
    "macOS 在“字体册”中下载“苹方-简”（PingFang SC）；"
    "Linux 安装 Noto Sans CJK（sudo apt install fonts-noto-cjk）。",
)
_LEFT_OUT = Text(
    'No installed font can draw {characters} (in "{example}"), so the maps and charts leave such '
    "labels out. To get them, install a font that has these characters, and run again. {how}",
    "已安装的字体无法显示 {characters}（见“{example}”），因此地图和图表省略了这些标注。"
    "请安装包含这些字符的字体后重新运行。{how}",
)
_IN_ENGLISH = Text(
    "No Chinese font is installed, so the maps and charts are in English. {how}",
    "未安装中文字体，因此地图和图表使用英文。请安装字体后重新运行。{how}",
)


@dataclass(frozen=True)
class Fonts:
    families: tuple[str, ...]
    """Each character is drawn in the first font that has it."""
    have_bold: bool
    are_truetype: bool
    lacking: frozenset[str]
    """The characters that no installed font has."""


def require_fonts(texts: Iterable[str]) -> None:
    """Raise an InputError that says what to install, if some of the text cannot be drawn."""
    texts = [str(text) for text in texts]
    if lacking := find_fonts(texts).lacking:
        raise InputError(font_advice(lacking, texts))


def drawn_language(language: Language) -> Language:
    """The language of the figures: English, where no installed font can draw Chinese."""
    if language == "zh" and find_fonts([OUR_WORDS.zh]).lacking:
        tell([_IN_ENGLISH.format(how=_HOW_TO_INSTALL).zh])
        return "en"
    return language


def find_fonts(texts: Iterable[str]) -> Fonts:
    families = [*[name for name in _LATIN if name in _installed()][:1], _BUNDLED]
    lacking = set(printable("".join(set("".join(map(str, texts))))))
    for family in families:
        lacking -= _drawn_by(family, lacking)
    for family in _candidates() if lacking else ():
        if drawn := _drawn_by(family, lacking):
            families.append(family)
            lacking -= drawn
        if not lacking:
            break
    bold = {font.name for font in font_manager.fontManager.ttflist if font.weight in (700, "bold")}
    tables = [_open(family).get_sfnt_table("maxp") for family in families]
    return Fonts(
        tuple(families),
        have_bold=bold.issuperset(families),
        are_truetype=all(table and table["version"] == (1, 0) for table in tables),
        lacking=frozenset(lacking),
    )


def _candidates() -> Iterator[str]:
    yield from (name for name in _CHINESE if name in _installed())
    # matplotlib lists the system's fonts once, and never notices one that is installed later.
    listed = {font.fname for font in font_manager.fontManager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - listed):
        with suppress(OSError, RuntimeError, ValueError):  # A damaged or bitmap font.
            font_manager.fontManager.addfont(path)
    installed = _installed()
    yield from (name for name in _CHINESE if name in installed)
    yield from sorted(installed, key=lambda name: ("Sans" not in name, name))


def _installed() -> set[str]:
    return {
        font.name
        for font in font_manager.fontManager.ttflist
        if font.style == "normal"
        and font.weight in (400, "normal", "regular")
        and not font.name.casefold().replace(" ", "").lstrip(".").startswith(_PLACEHOLDERS)
    }


def _open(family: str) -> FT2Font:
    wanted = font_manager.FontProperties(family=[family], style="normal", weight="normal")
    return font_manager.get_font(font_manager.findfont(wanted))


def _drawn_by(family: str, characters: set[str]) -> set[str]:
    files = {font.fname for font in font_manager.fontManager.ttflist if font.name == family}
    if not any(Path(file).exists() for file in files):
        return set()
    font = _open(family)
    return {character for character in characters if font.get_char_index(ord(character))}


def font_advice(lacking: frozenset[str], texts: Iterable[str], language: Language = "en") -> str:
    example = printable(next(text for text in texts if lacking.intersection(text)))
    characters = listing(sorted(lacking), most=5)
    return _LEFT_OUT.format(characters=characters, example=example[:40], how=_HOW_TO_INSTALL)(
        language
    )
