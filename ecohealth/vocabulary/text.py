"""A phrase in both languages, written where it is used."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np

from ecohealth.arrays import Bools

Language = Literal["en", "zh"]


@dataclass(frozen=True)
class Text:
    """
    >>> Text("{n} of {what}", "{what}{n}个").format(n=3, what=Text("units", "单元"))("zh")
    '单元3个'
    """

    en: str
    zh: str

    def __call__(self, language: Language) -> str:
        return self.zh if language == "zh" else self.en

    def format(self, **values: object) -> "Text":
        def filled(language: Language) -> str:
            words = {key: v(language) if isinstance(v, Text) else v for key, v in values.items()}
            return self(language).format(**words)

        return Text(filled("en"), filled("zh"))


def verbatim(words: str) -> Text:
    """The user's own words, or a symbol: the same in both languages."""
    return Text(words, words)


NOTHING = verbatim("")


def printable(value: object) -> str:
    """The user's text on one line, without the control characters that no font draws.

    >>> printable(" Da\\tli\\x00\\n")
    'Da li'
    """
    return "".join(filter(str.isprintable, " ".join(str(value).split())))


def paragraph(sentences: Iterable[Text]) -> Text:
    sentences = list(sentences)
    return Text(" ".join(one.en for one in sentences), "".join(one.zh for one in sentences))


def series(texts: Iterable[Text]) -> Text:
    """Several phrases as one list."""
    texts = list(texts)
    return Text(", ".join(text.en for text in texts), "、".join(text.zh for text in texts))


def some(names: Iterable[object], *, most: int = 30) -> str:
    """The first few names, for a notice. Unlike `listing`, it is the same in both languages.

    >>> some("abc", most=2)
    'a, b, …'
    """
    first = [str(name) for name in islice(names, most + 1)]
    return ", ".join(first if len(first) <= most else [*first[:most], "…"])


# The remarks on single rows: each with the rows that it applies to.
Remarks = Mapping[Text, Bools]


def stack_remarks(parts: Sequence[Remarks], rows: int) -> Remarks:
    """Join the remarks of several stacked tables, given the number of rows in each."""
    none = np.zeros(rows, bool)
    distinct = dict.fromkeys(remark for part in parts for remark in part)
    return {one: np.concatenate([part.get(one, none) for part in parts]) for one in distinct}


def note_column(remarks: Remarks, rows: int, language: Language) -> list[str]:
    """Each row's remarks as one note.

    >>> remarks = {verbatim("a"): np.array([True, False]), verbatim("b"): np.ones(2, bool)}
    >>> note_column(remarks, 2, "en")
    ['a; b', 'b']
    """
    parts: list[list[str]] = [[] for _ in range(rows)]
    for remark, applies in remarks.items():
        for row in np.flatnonzero(applies):
            parts[row].append(remark(language))
    return list(map(Text("; ", "；")(language).join, parts))
