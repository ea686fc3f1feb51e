from itertools import combinations, pairwise

import numpy as np
import pytest
from matplotlib.colors import to_rgba_array

from ecohealth.health.columns import GRADE
from ecohealth.model import palette

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISIONS = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def lab(colours, vision):
    rgb = to_rgba_array(list(colours))[:, :3]
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    xyz = (linear @ np.transpose(VISIONS[vision])).clip(0, 1) @ TO_XYZ.T / TO_XYZ.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISIONS)
@pytest.mark.parametrize(
    "colours",
    [GRADE.colours, palette.CLUSTER_COLOURS, palette.LAND_COLOURS],
    ids=["grades", "clusters", "land"],
)
def test_classes_stay_apart_for_every_kind_of_colour_vision(colours, vision):
    gaps = [np.linalg.norm(a - b) for a, b in combinations(lab(colours.values(), vision), 2)]
    assert min(gaps) > 15


@pytest.mark.parametrize("vision", VISIONS)
@pytest.mark.parametrize("ramp", [palette.SEQUENTIAL, palette.HARMFUL, palette.VEGETATION])
def test_ramps_darken_all_the_way(ramp, vision):
    assert all(before - after > 5 for before, after in pairwise(lab(ramp, vision)[:, 0]))
