"""True areas in a projection that distorts them, so that cells differ in size on the ground."""

from dataclasses import replace

import numpy as np

from ecohealth.arrays import Floats, Ints
from ecohealth.compiled import inner, kernel
from ecohealth.scan.codes import Coded
from ecohealth.scan.strips import DecodedStrip
from ecohealth.scan.sums import Sums


def true_areas(coded: Coded, strip: DecodedStrip, keys: Ints) -> Floats | None:
    """Return the area of each unit and kind in `keys`, or None if the map needs no correction."""
    if strip.shrinkage is None:
        return None
    kinds = int(keys[:, 1].max(initial=0)) + 1
    return ground_areas(coded.cells, coded.kind_of, kinds, strip)[*keys.T]


def ground_areas(cells: np.ndarray, kind_of: Ints, kinds: int, strip: DecodedStrip) -> Floats:
    """Return square metres by unit and kind. Kinds from the number `kinds` on are left out."""
    assert strip.shrinkage is not None
    grid, areas = strip.raster.grid, np.zeros((len(strip.units), kinds))
    steps = np.array([grid.height, grid.width]) / (len(strip.shrinkage) - 1)
    _add_runs(cells, strip.cutout.corner, kind_of, strip.spans, strip.shrinkage, steps, areas)
    return areas * strip.sizes["area"][0]


def corrected(sums: Sums, areas: Floats) -> Sums:
    """Scale the sums to true areas: patches by their class's mean scale, lengths by the unit's."""
    tallies, contacts = sums.tallies.copy(), sums.contacts.copy()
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
    cells: np.ndarray,
    corner: tuple[int, int],
    kind_of: Ints,
    spans: np.ndarray,
    shrinkage: Floats,
    steps: Floats,
    areas: Floats,
) -> None:
    """Between two nodes the scale is linear, so a run has the scale of its middle."""
    for span in spans:
        place = (span.row + 0.5) / steps[0]
        upper, lower, down = shrinkage[int(place)], shrinkage[int(place) + 1], place % 1
        line, start = cells[span.row - corner[0]], int(span.start)
        while start < span.end:
            node = int((start + 0.5) / steps[1])
            stop = max(start + 1, min(span.end, int((node + 1) * steps[1] + 0.5)))
            left = upper[node] + (lower[node] - upper[node]) * down
            right = upper[node + 1] + (lower[node + 1] - upper[node + 1]) * down
            slope = (right - left) / steps[1]
            first = left + slope * (start - node * steps[1])
            part = line[start - corner[1] : stop - corner[1]]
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
