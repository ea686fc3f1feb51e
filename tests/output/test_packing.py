import base64
import zlib

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ecohealth.output.report.payload import pack_numbers


def unpacked(packed):
    planes, count = zlib.decompress(base64.b64decode(packed["bytes"])), packed["count"]
    steps = [int.from_bytes(planes[row::count], "little") for row in range(count)]
    assert all(step < 2**53 for step in steps)
    return [
        (step + packed["zero"]) / 10 ** packed["decimals"] if step else np.nan for step in steps
    ]


@given(st.lists(st.floats(-1e30, 1e30) | st.just(np.nan), max_size=6), st.integers(0, 9))
def test_numbers_come_back_to_their_decimals_or_to_fourteen_digits(numbers, decimals):
    values = np.array(numbers, dtype=float)
    error = 0.501 * 10**-decimals + 1e-14 * np.nanmax(abs(values), initial=0)
    np.testing.assert_allclose(unpacked(pack_numbers(values, decimals=decimals)), values, 0, error)
