"""Reads the TOML files that users write: site files and legends."""

import re
import tomllib
from pathlib import Path
from typing import Any

from ecohealth.decoding import decode
from ecohealth.errors import InputError
from ecohealth.limits import Limit
from ecohealth.tables.paths import local_path, reading_of

TOML_BYTES = Limit(2**24, "bytes", "A site file or a legend is a short text: check the path.")
SLASHES = "In a path, write / for each \\."
# Common mistakes on a line that TOML refuses, and how to correct each.
REMEDIES = {
    r"[“”‘’＝，【】［］：＃\u3000\u00a0]": "Type its punctuation again on an English keyboard.",
    r"\\": SLASHES,
    r"=\s*(True|False|TRUE|FALSE)": "Write true and false in lower case.",
    r"=\s*-?\d+,\d+": "Write decimals with a point.",
    r"""=\s*[^\s\d"'\[{-]""": 'Put text in quotes, as in key = "text".',
    r"^\s*[^\s=]*[^\x00-\x7f]": 'Put a Chinese name in quotes, as in [indicators."盖度"].',
}


def read_toml(path: Path) -> dict[str, Any]:
    path = local_path(path)
    with reading_of(path):
        TOML_BYTES.enforce(path.stat().st_size, path)
        text = decode(path.read_bytes(), path)
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.rstrip().split("\n")[int(place[1]) - 1 if place else -1 :][:1]
        remedies = (remedy for sign, remedy in REMEDIES.items() if re.search(sign, "".join(line)))
        raise InputError(
            f"{path}: {error}: `{''.join(line).strip()[:200]}`. "
            + next(remedies, "Each line is `key = value` or a `[section]`, and none may repeat.")
        ) from None
    # In "data\new.tif", TOML reads \n as a line break, without any error.
    if swallowed := re.search(
        r'^[^#\n\']*=\s*"[^"\n]*(?<!\\)\\[btnfr][^"\n]*"', text, re.MULTILINE
    ):
        raise InputError(f"{path}: `{swallowed[0].strip()}` holds a backslash. {SLASHES}")
    return document
