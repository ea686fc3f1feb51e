"""True areas in a projection that distorts them, so that cells differ in size on the ground."""

from dataclasses import replace

import numpy as np

from ecohealth.arrays import Floats, Ints
from ecohealth.compiled import inner, kernel
from ecohealth.scan.strips import Cutout, Strip
from ecohealth.scan.sums import Sums


def ground_areas(cutout: Cutout, kind_of: Ints, kinds: int, strip: Strip) -> Floats:
    """Return square metres by unit and kind. Kinds from the number `kinds` on are left out."""
    rows, _, shrinkage = strip.sizes
    assert shrinkage is not None
    grid, areas = strip.raster.grid, np.zeros((len(strip.units), kinds))
    steps = np.array([grid.height, grid.width]) / (len(shrinkage) - 1)
    _add_runs(cutout, kind_of, shrinkage, steps, areas)
    return areas * rows["area"][0]


def corrected(sums: Sums) -> Sums:
    """Scale the sums to `ground_area`: areas by their class's scale, lengths by the unit's."""
    tallies, contacts = sums.tallies.copy(), sums.contacts.copy()
    areas = tallies["ground_area"]
    by_class = areas / tallies["area"]
    totals = (np.bincount(sums.unit, one)[sums.unit] for one in (areas, tallies["area"]))
    by_length = np.sqrt(np.divide(*totals))
    for name in "area", "shape_by_area", "frac_by_area", "largest":
        tallies[name] *= by_class
    tallies["area_squared"] *= by_class**2
    tallies["perimeter"] *= by_length
    tallies["para"] *= by_length / by_class
    tallies["para_squared"] *= (by_length / by_class) ** 2
    contacts["length"] *= by_length[sums.pairs[:, 0]]
    return replace(sums, tallies=tallies, contacts=contacts, on_map=sums)


@kernel
def _add_runs(
    cutout: Cutout, kind_of: Ints, shrinkage: Floats, steps: Floats, areas: Floats
) -> None:
    """Between two nodes the scale is linear, so a run has the scale of its middle."""
    for span in cutout.spans:
        place = (span.row + 0.5) / steps[0]
        upper, lower, down = shrinkage[int(place)], shrinkage[int(place) + 1], place % 1
        line, start = cutout.values[span.row - cutout.top], int(span.start)
        while start < span.end:
            node = int((start + 0.5) / steps[1])
            stop = max(start + 1, min(span.end, int((node + 1) * steps[1] + 0.5)))
            left = upper[node] + (lower[node] - upper[node]) * down
            right = upper[node + 1] + (lower[node + 1] - upper[node + 1]) * down
            slope = (right - left) / steps[1]
            first = left + slope * (start - node * steps[1])
            part = line[start - cutout.left : stop - cutout.left]
            _add_part(part, kind_of, first, slope, areas[span.unit])
            start = stop


@inner
def _add_part(part: np.ndarray, kind_of: Ints, first: float, slope: float, areas: Floats) -> None:
    start = 0
    for end in range(1, len(part) + 1):
        if end == len(part) or part[end] != part[end - 1]:
            kind = kind_of[part[end - 1]]
            if kind < len(areas):
                areas[kind] += (end - start) * (first + slope * (start + end) / 2)
            start = end
