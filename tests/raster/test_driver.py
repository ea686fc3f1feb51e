"""A new product needs only a task, a halo and a merge, and strips do not change its result."""

from dataclasses import dataclass

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from made_up_rasters import patchy, units_from, write

from ecohealth import RasterFile
from ecohealth.raster.mosaic import Mosaic, open_mosaic
from ecohealth.raster.virtual import wrap_array
from ecohealth.scan.driver import scan
from ecohealth.scan.inner_cells import InnerCells
from ecohealth.scan.patches import Patches
from ecohealth.scan.product import Merge, Product
from ecohealth.scan.strips import overlay_units
from ecohealth.scan.surfaces import Layer, Mask, Means
from ecohealth.scan.thumbnail import Thumbnail
from ecohealth.workers import start_workers

WIDTH = 17


@dataclass(frozen=True)
class ColumnSums(Product):
    """For each cell of a unit: the sum of that unit's cells up to `reach` rows above and below."""

    reach: int

    @property
    def halo(self):
        return self.reach

    def task(self, strip, rows):
        cutout = strip.cutout
        cells = {
            (strip.units[unit], row, column): int(
                cutout.values[row - cutout.top, column - cutout.left]
            )
            for unit, row, start, end in cutout.spans.tolist()
            for column in range(start, end)
        }
        return column_sums(cells, self.reach, rows)

    def start_merge(self, overlay):
        return Concatenate()


class Concatenate(Merge):
    def __init__(self):
        self.items = []

    def add(self, strip, part):
        self.items += part

    def finish(self, centres):
        return self.items


def column_sums(cells, reach, rows):
    steps = range(-reach, reach + 1)
    return sorted(
        (row, column, unit, sum(cells.get((unit, row + step, column), 0) for step in steps))
        for unit, row, column in cells
        if row in rows
    )


def scattered_units(generator, height):
    """They overlap, leave some rows empty, and reach off the raster."""

    def box():
        x, y = generator.integers(-3, [WIDTH, height])
        return shapely.box(x, y, x + generator.integers(1, 12), y + generator.integers(1, 12))

    return [box() | box() | box(), box() | box(), shapely.box(2, 0, 5, 1)]


@given(
    seed=st.integers(0, 10**6),
    strip_rows=st.integers(1, 45),
    reaches=st.sets(st.integers(0, 6), min_size=1, max_size=3),
    threads=st.integers(1, 3),
)
def test_a_product_with_a_halo_is_the_same_for_any_strip_height(seed, strip_rows, reaches, threads):
    generator = np.random.default_rng(seed)
    height = int(generator.integers(1, 40))
    values = generator.integers(1, 1000, (height, WIDTH))
    raster = wrap_array(values, cell_size_m=1)
    units = units_from(
        scattered_units(generator, height), transform=raster.grid.transform, crs=None
    )
    overlay = overlay_units(raster, units.geometry, strip_rows=strip_rows)
    with start_workers(threads=threads) as workers:
        found = scan(overlay, map(ColumnSums, reaches), workers, label="Test")

    centres = raster.grid.transform @ (np.indices(values.shape)[::-1] + 0.5)
    cells = {
        (unit, row, column): values[row, column]
        for unit, shape in enumerate(units.geometry)
        for row, column in np.argwhere(shapely.contains_xy(shape, *centres)).tolist()
    }
    for reach in reaches:
        # Equal lists also show that each row came once, and in order.
        assert found[ColumnSums(reach)] == column_sums(cells, reach, range(height))


def test_each_row_is_read_once_for_all_products(tmp_path, monkeypatch):
    raster = open_mosaic(RasterFile(write(tmp_path / "a.tif", patchy((50, WIDTH)))))
    rows, read = [], Mosaic.read

    def noting(self, window, out):
        rows.extend(range(*window.toranges()[0]))
        read(self, window, out)

    monkeypatch.setattr(Mosaic, "read", noting)
    means = Means([Layer(raster, (0, 9), Mask(raster, (1,)))])
    products = [Patches(diagonal=True), InnerCells(), ColumnSums(3), Thumbnail(), means]
    with start_workers(threads=2) as workers:
        scan(overlay_units(raster, None, strip_rows=8), products, workers, label="Test")
    assert sorted(rows) == list(range(50))


def test_a_product_with_a_halo_runs_on_a_cluster():
    distributed = pytest.importorskip("distributed")
    overlay = overlay_units(wrap_array(np.ones((30, WIDTH)), cell_size_m=1), None, strip_rows=7)
    options = {"n_workers": 1, "processes": False, "protocol": "tcp", "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        start_workers(scheduler=cluster.scheduler_address) as workers,
    ):
        found = scan(overlay, [InnerCells()], workers, label="Test")
    assert found[InnerCells()].tolist() == [28 * (WIDTH - 2)]
