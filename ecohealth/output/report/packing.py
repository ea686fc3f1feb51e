"""Packs columns small enough for a page of 100,000 cells. assets/data.js unpacks them."""

import base64
import zlib
from typing import Any

import numpy as np
import pandas as pd

from ecohealth.arrays import Floats
from ecohealth.model.palette import ink_on
from ecohealth.views.tables import Shown

Packed = dict[str, Any]

_EXACT_DIGITS = 15  # Of a whole number in JavaScript.


def pack_numbers(values: Floats, *, decimals: int = 0) -> Packed:
    """Round to whole steps above the lowest value, and deflate them. Step 0 is a missing value.

    All first bytes come before all second bytes, and so on, which deflates far better.

    >>> packed = pack_numbers(np.array([2.5, np.nan, 28.1]), decimals=1)
    >>> packed["zero"], list(zlib.decompress(base64.b64decode(packed["bytes"])))
    (24, [1, 0, 1, 0, 0, 1])
    """
    known = np.isfinite(values)
    largest = np.abs(values[known]).max(initial=1)
    decimals = min(decimals, _EXACT_DIGITS - int(np.log10(largest)) - 1)
    whole = np.rint(values[known] * 10.0**decimals).astype(np.int64)
    zero = int(whole.min()) - 1 if len(whole) else 0
    steps = np.zeros(len(values), "<u8")
    steps[known] = whole - zero
    width = (int(steps.max(initial=1)).bit_length() + 7) // 8
    planes = steps.view(np.uint8).reshape(-1, 8)[:, :width].T
    deflated = base64.b64encode(zlib.compress(planes.tobytes(), 3)).decode()
    return {"count": len(values), "zero": zero, "decimals": decimals, "bytes": deflated}


def pack_column(shown: Shown) -> Packed:
    """A column with its heading. Text travels as its distinct words and a code for each row."""
    words: list[str] = []
    if shown.style == "text":
        codes, distinct = pd.factorize(shown.values)
        numbers, words = np.where(codes < 0, np.nan, codes), distinct.tolist()
    else:
        numbers = shown.values.to_numpy(dtype=float)
    return {
        "name": shown.column.name,
        "heading": shown.heading,
        "style": shown.style,
        "decimals": shown.decimals,
        "words": words,
        "swatches": {grade: swatch(*one) for grade, one in shown.classes.items()},
        "values": pack_numbers(numbers, decimals=shown.decimals + 2 * (shown.style == "percent")),
    }


def swatch(label: str, colour: str) -> Packed:
    return {"label": label, "colour": colour, "ink": ink_on(colour)}
