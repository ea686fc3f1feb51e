"""Decodes the field names and values of a shapefile."""

import codecs
from collections.abc import Iterable

from geopandas import GeoDataFrame

from ecohealth.decoding import ENCODINGS, codec_name, detect
from ecohealth.errors import InputError
from ecohealth.progress import tell

RAW = "ISO-8859-1"
"""Read in this encoding, each character is one byte of the file."""

# Programs often declare one of these for a file that is in another of them.
_OFTEN_CONFUSED = ("utf-8", "gb18030", "cp1252")
_FIELD_NAME_BYTES = 10


def decoded(raw: GeoDataFrame, *, declared: str, encoding: str | None, label: str) -> GeoDataFrame:
    """Decode a frame that was read as `RAW`. The file has `declared`; the user gave `encoding`."""
    # By position, because two field names can be the same after they were cut to ten bytes.
    places = [at for at, dtype in enumerate(raw.dtypes) if dtype.name in ("object", "str")]
    columns = [_not_ascii(raw.columns), *(_not_ascii(raw.iloc[:, at].unique()) for at in places)]
    if not any(columns):
        return raw
    own = codec_name(declared)
    if encoding is None and own not in (None, *_OFTEN_CONFUSED):
        encoding = own
    name = encoding or detect(_sample(columns), _OFTEN_CONFUSED if own else ENCODINGS) or "utf-8"
    try:
        words = {text: _decode(text, name) for column in columns for text in column}
    except UnicodeError:
        raise InputError(
            f'{label}: its text is not in "{name}". Give its true encoding with `encoding`, such '
            'as "gb18030" for Chinese, "utf-8" or "cp1252".'
        ) from None
    if name not in (encoding, own, "gb18030"):
        tell([f'{label}: its text was read as "{name}". If any name looks wrong, give `encoding`.'])
    frame = raw.rename(columns=words)
    for at in places:
        frame.isetitem(at, raw.iloc[:, at].map(lambda text: words.get(text, text)).array)
    return frame


def _not_ascii(values: Iterable[object]) -> list[str]:
    return [text for text in values if isinstance(text, str) and not text.isascii()]


def _sample(columns: list[list[str]]) -> bytes:
    """The texts for the detector, which accepts a cut character only at the very end.

    A field has a width in bytes, so its longest texts may end in the middle of a character.
    """
    whole: list[str] = []
    maybe_cut: list[str] = []
    for texts in columns:
        width = max([_FIELD_NAME_BYTES, *map(len, texts)])
        whole += [text for text in texts if len(text) < width]
        maybe_cut += [text for text in texts if len(text) == width]
    return "\n".join(whole + maybe_cut[-1:]).encode(RAW)


def _decode(text: str, encoding: str) -> str:
    """A character that was cut off at the end is dropped, unless it is the only one."""
    word = codecs.getincrementaldecoder(encoding)().decode(text.encode(RAW))
    return text.encode(RAW).decode(encoding) if word.isascii() else word
