"""Turns a file's bytes into text."""

import re
from itertools import islice

from charset_normalizer import from_bytes

from ecohealth.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
"""From the strictest, which bytes rarely satisfy by chance, to the laxest."""

_FOREIGN = re.compile("[^\0-\x7f]+")
_SAMPLE = 1000


def decode(
    data: bytes, source: object, encoding: str | None = None, option: str = "`encoding`"
) -> str:
    if encoding is not None:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, ValueError) as error:
            raise InputError(
                f'{source}: its text is not in "{encoding}". Correct or remove {option}.'
            ) from error
    # The library's own ranking is made for prose: it reads one 昆明 or − among many numbers as
    # Windows-1252. So it only says which encodings fit.
    # Not preemptive: `encoding = "gb18030"` in a site file speaks of a shapefile, not of itself.
    fitting = from_bytes(data, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    readings = (
        (str(m), name) for name in ENCODINGS for m in fitting if name in m.could_be_from_charset
    )
    text = next((text for text, name in readings if plausible(text, name)), None)
    if text is None or "\0" in text:
        raise InputError(
            f"{source}: it is not text in UTF-8, UTF-16, GBK or Windows-1252. "
            "If it is not damaged, save it again as UTF-8."
        )
    return text


def plausible(text: str, encoding: str) -> bool:
    """Whether the text looks like the script that its encoding is for.

    >>> plausible("昆明", "gb18030"), plausible("K鰈n", "gb18030"), plausible("À¥Ã÷", "cp1252")
    (True, False, False)
    """
    if encoding not in ("gb18030", "cp1252"):
        return True
    runs = [
        (run[0], text[max(run.start() - 1, 0) : run.start()] + text[run.end() : run.end() + 1])
        for run in islice(_FOREIGN.finditer(text), _SAMPLE)
    ]
    if encoding == "gb18030":
        # Western accents read as GBK give rare characters, in the middle of Latin words.
        usual = (
            min(letter.encode(encoding)) > 0xA0 and not re.fullmatch("[A-Za-z][a-z]", around)
            for run, around in runs
            for letter in run
        )
        return 2 * sum(usual) >= sum(len(run) for run, _ in runs)
    # Other scripts read as Western give runs of accented letters, apart from any Latin word.
    odd = (
        len(run) > 3 or (len(run) > 1 and not re.search("[A-Za-z]", around))
        for run, around in runs
        if re.search("[À-ÿ]", run)
    )
    return 2 * sum(odd) <= len(runs) - bool(runs)
