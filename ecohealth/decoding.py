"""Turns bytes into text. One call of chardet finds an encoding that nobody has stated.

`benchmarks/encodings.py` compares the detectors. It shows why chardet gets only the words, and
why a result of low confidence is refused.
"""

import codecs
import re
from collections.abc import Sequence
from itertools import islice

from ecohealth.errors import InputError
from ecohealth.progress import tell

ENCODINGS = ("utf-8", "gb18030", "big5hkscs", "cp932", "cp1251", "cp1252")
"""What is detected: UTF-8, GBK, Big5, Shift-JIS, Windows-1251 and Windows-1252."""

_BYTE_ORDER_MARKS = {b"\xef\xbb\xbf": "utf-8", b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16"}
# Windows writes these larger encodings under the names of the smaller ones.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "iso8859-1": "cp1252", "ascii": "cp1252"}
# In Chinese and Japanese encodings, the later bytes of a character can look like ASCII.
_CHARACTER = rb"[\x80-\xff](?:\d[\x81-\xfe]\d|[\x40-\xff])?"
_NOT_ASCII = re.compile(rb"(%b(?:%b)*)(?=([A-Za-z]*[\s -~]?))" % (_CHARACTER, _CHARACTER))
_LAST_LETTERS = re.compile(rb"[A-Za-z]*\Z")
_SAMPLED_WORDS = 10_000
# Damaged Chinese text is often valid as Windows-1251, but with a confidence below this.
_LEAST_CONFIDENCE = 0.005
_USUAL = ("gb18030", "cp1252")


def decode(
    data: bytes, source: object, encoding: str | None = None, option: str | None = None
) -> str:
    """`source` names the file in messages, and `option` the option that gives its `encoding`."""
    marked = next((name for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark)), None)
    stated = marked if encoding is None else known_encoding(encoding, source, option)
    name = stated or detect(data)
    remedy = "save it again as UTF-8"
    if option:
        remedy = f"give its encoding with {option}, or {remedy}"
    try:
        text = data.decode(name or "utf-8").removeprefix("\ufeff")
    except UnicodeError:
        text = None
    if text is None or "\0" in text:
        what = f'"{stated}"' if stated else "an encoding that can be detected"
        raise InputError(f"{source}: it is not text in {what}. If it is not damaged, {remedy}.")
    if not stated and name not in ("utf-8", "gb18030"):
        tell([f'{source}: its text was read as "{name}". If any word looks wrong, {remedy}.'])
    return text


def detect(
    data: bytes, candidates: Sequence[str] = ENCODINGS, *, expected: Sequence[str] = _USUAL
) -> str | None:
    """The most likely encoding, or None if it is not `expected` and chardet's confidence is low.

    The confidence is low for damaged text, but also for one rare character or a sign such as °C.

    >>> detect("id,name\\n1,昆明市".encode("gbk")), detect("id,name\\n1,Тверь".encode("cp1251"))
    ('gb18030', 'cp1251')
    """
    if data.isascii():
        return "utf-8"
    import chardet  # Imported here because most files are plain ASCII.

    words = _words(data)
    found = chardet.detect(
        words,
        max_bytes=len(words),
        include_encodings=candidates,
        compat_names=False,
        no_match_encoding=candidates[-1],
    )
    is_sure = found["confidence"] >= _LEAST_CONFIDENCE or found["encoding"] in expected
    return found["encoding"] if is_sure else None


def _words(data: bytes) -> bytes:
    """Each word that is not ASCII, once. Numbers and repeated words mislead the detector."""
    words = {}
    for found in islice(_NOT_ASCII.finditer(data), _SAMPLED_WORDS):
        if found[1] not in words:
            before = _LAST_LETTERS.findall(data, max(found.start() - 8, 0), found.start())[0]
            words[found[1]] = before + found[1] + found[2]
    return b" ".join(words.values())


def codec_name(name: str) -> str | None:
    """Python's name for a text encoding, or None if there is no such encoding.

    >>> codec_name("936"), codec_name("GB2312"), codec_name("UTF8"), codec_name("OEM")
    ('gb18030', 'gb18030', 'utf-8', None)
    """
    try:
        "a".encode(name)  # Fails for codecs that are not for text, such as "hex".
        found = codecs.lookup(name).name
    except (LookupError, ValueError):
        return None
    return None if found == "oem" else _SUPERSETS.get(found, found)


def known_encoding(encoding: object, source: object, option: str | None) -> str:
    """Python's name for the encoding that the user gave."""
    if (name := codec_name(str(encoding))) is None:
        raise InputError(
            f'{source}: {option} is "{encoding}", which is not a known encoding. The usual ones '
            'are "utf-8", "gb18030", "big5" and "cp1252".'
        )
    return name
