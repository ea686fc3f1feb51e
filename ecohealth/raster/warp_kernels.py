"""The compiled loops of `warp`. They are separate so that numba is imported only for a warp."""

import numpy as np

from ecohealth.arrays import Floats, Ints
from ecohealth.compiled import kernel

# One centre in every STEP is transformed, and the centres between are interpolated.
STEP = 32
# Places are clipped to the range from −1 to FARTHEST, so UNSURE can be used as a mark.
UNSURE, FARTHEST = -2, 2**30


@kernel
def interpolate(nodes: Floats, doubt: float, cells: Ints) -> None:
    """Write the source cell of each centre, or UNSURE if it is within `doubt` of a border."""
    for row in range(cells.shape[0]):
        above, below, down = nodes[row // STEP], nodes[row // STEP + 1], row % STEP / STEP
        for node in range(-(-cells.shape[1] // STEP)):
            start = above[node] + (below[node] - above[node]) * down
            end = above[node + 1] + (below[node + 1] - above[node + 1]) * down
            stretch = cells[row, node * STEP : (node + 1) * STEP]
            for column in range(len(stretch)):
                place = start + (end - start) * (column / STEP)
                whole = np.floor(place)
                sure = (place - whole > doubt) & (place - whole < 1 - doubt)
                stretch[column] = np.int32(min(max(whole, -1.0), FARTHEST) if sure else UNSURE)


@kernel
def take(
    values: np.ndarray, corner: tuple[int, int], cells: Ints, fill: float, taken: np.ndarray
) -> None:
    height, width = np.uint64(values.shape[0]), np.uint64(values.shape[1])
    for row in range(taken.shape[0]):
        columns, rows, line = cells[0, row], cells[1, row], taken[row]
        for column in range(len(line)):
            # As unsigned numbers, places before the corner lie far beyond the end.
            x, y = np.uint64(columns[column] - corner[0]), np.uint64(rows[column] - corner[1])
            line[column] = values[y, x] if (x < width) & (y < height) else fill
