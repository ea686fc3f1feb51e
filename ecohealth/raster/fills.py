"""Fill values: the stored numbers that mean no data."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from ecohealth.arrays import Floats

# Fills that files often hold without declaring them.
FILLS = (-9999, -99999, -999999, -32768, -32767, 32767, 65535, -(2**31), 2**31 - 1, 2**32 - 1)
FILL_TAGS = ("_FillValue", "missing_value")
# A product has few fills. More distinct numbers than this are data.
MOST_FILLS = 16
# Larger numbers are no data in any raster.
LARGEST = 1e15
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.IGNORECASE)


def as_stored(values: Iterable[float], dtype: np.dtype) -> tuple[float, ...]:
    """Return each value as a raster of this type would store it, if it can.

    For a fraction, the nearest floats are added, because a raster calculator may round to them.

    >>> as_stored([255, -1, 0.5, 255], np.dtype("uint8"))
    (255,)
    >>> float(np.float32(-3000) * np.float32(0.0001)) in as_stored([-0.3], np.dtype("float32"))
    True
    """
    stored: list[float] = []
    with np.errstate(all="ignore"):
        for value in values:
            if dtype.kind == "f" and value % 1:
                exact: list[np.floating] = [np.float64(value), np.float32(value)]
                near = [np.nextafter(one, one * side) for one in exact for side in (0, 2)]
                stored += np.array([*exact, *near], float).astype(dtype).tolist()
            elif (one := np.array(value, float).astype(dtype).item()) == value or dtype.kind == "f":
                stored.append(one)
    return tuple(dict.fromkeys(filter(np.isfinite, stored)))


def tagged_fills(tags: Mapping[str, str], dtype: np.dtype) -> list[float]:
    """Read all fill values from NetCDF's two attributes. GDAL reports only one value."""
    return [fill for tag in FILL_TAGS for fill in _numbers(tags, tag, dtype)]


def tagged_flags(tags: Mapping[str, str], dtype: np.dtype) -> list[float]:
    """The numbers that stand for cloud, snow or sea."""
    return _numbers(tags, "flag_values", dtype)


def tagged_range(tags: Mapping[str, str], dtype: np.dtype) -> tuple[float, float] | None:
    ends = _numbers(tags, "valid_range", dtype)
    if len(ends) != 2:
        low, high = (_numbers(tags, tag, dtype) for tag in ("valid_min", "valid_max"))
        if not low and not high:
            return None
        ends = [min(low, default=-np.inf), max(high, default=np.inf)]
    return (ends[0], ends[1]) if ends[0] < ends[1] else None


def range_as_stored(
    valid: tuple[float, float], scale: float, offset: float, sample: Floats
) -> tuple[float, float] | None:
    """Convert a valid range to stored numbers. It should be stored so, but many files scale it.

    Return None if the range would hide most of the data either way.

    >>> range_as_stored((-1, 1), 0.01, 0, np.array([50]))
    (-100.0, 100.0)
    >>> range_as_stored((0, 100), 0.1, 0, np.array([50, 254, 255]))
    (0, 100)
    >>> range_as_stored((0, 10), 1, 0, np.arange(100.0))
    """
    ends = np.array(valid)
    finite = ends[np.isfinite(ends)]
    looks_scaled = (finite % 1).any() or (abs(finite).max() == 1 and valid != (1, np.inf))
    if (scale, offset) != (1, 0) and (looks_scaled or _hides_data(valid, sample)):
        low, high = np.sort(((ends - offset) / scale).round()).tolist()
        valid = low, high
    return None if _hides_data(valid, sample) else valid


def _hides_data(valid: tuple[float, float], sample: Floats) -> bool:
    outside = sample[(sample < valid[0]) | (sample > valid[1])]
    return len(outside) > len(sample) / 2 and len(np.unique(outside)) > MOST_FILLS


def _numbers(tags: Mapping[str, str], tag: str, dtype: np.dtype) -> list[float]:
    numbers = [float(number) for number in _NUMBER.findall(tags.get(tag, ""))]
    if dtype.kind != "u" or "_Unsigned" not in tags:
        return numbers
    # Classic NetCDF has no unsigned types, and writes 255 as -1.
    span = 256**dtype.itemsize
    return [number + span if -span / 2 <= number < 0 else number for number in numbers]
