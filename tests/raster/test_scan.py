"""The scan against a naive version, whatever the strips and threads."""

import numpy as np
import pandas as pd
import pytest
import rasterio.features
import shapely
from hypothesis import given
from hypothesis import strategies as st
from made_up_rasters import CORNER, patchy, units_from, write
from naive_metrics import OUTSIDE, naive_metrics

import ecohealth
from ecohealth.landscape.levels import Landscapes
from ecohealth.landscape.metrics import find_metrics, metrics_table
from ecohealth.raster.cell_sizes import CellSizes
from ecohealth.raster.mosaic import open_mosaic
from ecohealth.raster.virtual import wrap_array
from ecohealth.scan import strips
from ecohealth.scan.inner_cells import InnerCells
from ecohealth.scan.patches import scan_patches
from ecohealth.scan.strips import overlay_units
from ecohealth.workers import start_workers


def scanned(raster, units=None, *, strip_rows=None, threads=2, neighbours=8):
    """Each unit's metrics, in the form of `naive_metrics`."""
    overlay = overlay_units(
        raster, None if units is None else units.geometry, strip_rows=strip_rows
    )
    with start_workers(threads=threads) as workers:
        sums = scan_patches(overlay, workers, neighbours=neighbours, needs=[InnerCells()])
    ids = pd.Series(range(len(sums.centres)))
    found = [{} for _ in ids]
    table = metrics_table(Landscapes(sums), find_metrics([]), ids=ids)
    for unit, code, name, value in table.fillna({"class": OUTSIDE}).itertuples(index=False):
        found[unit][None if code == OUTSIDE else code, name] = value
    return found, sums


def assert_same(found, expected):
    if not expected:
        assert np.isnan(list(found.values())).all()
    else:
        assert found == pytest.approx(expected, rel=1e-7, abs=1e-7, nan_ok=True)


def random_shapes(generator, size):
    """Overlapping, with holes, in several parts, and reaching off the raster."""

    def blob():
        corners = generator.uniform(-4, np.array(size) + 4, (6, 2))
        return shapely.multipoints(corners).convex_hull

    shapes = [blob(), blob() - shapely.centroid(blob()).buffer(4), blob() ^ blob()]
    return [shapely.box(0, 0, *size), *shapes]


@given(
    seed=st.integers(0, 10**6),
    strip_rows=st.integers(1, 30),
    threads=st.integers(1, 4),
    neighbours=st.sampled_from([4, 8]),
    smooth=st.sampled_from([0, 0.8, 2]),
    codes=st.sampled_from([(1, 2), (0, 1, 2, 3), (0, 9, 9, 9, 200, 255)]),
    cell=st.sampled_from([(30, 30), (20, 45)]),
)
def test_the_scan_equals_the_naive_version(
    seed, strip_rows, threads, neighbours, smooth, codes, cell
):
    generator = np.random.default_rng(seed)
    height, width = generator.integers(1, 28, 2)
    values = patchy((height, width), seed=seed, codes=codes, smooth=smooth)
    raster = wrap_array(values, cell_size_m=cell, blanks=(0,))
    units = units_from(
        random_shapes(generator, (width, height)), transform=raster.grid.transform, crs=None
    )
    found, sums = scanned(
        raster, units, strip_rows=strip_rows, threads=threads, neighbours=neighbours
    )
    for unit, shape in enumerate(units.geometry):
        rows, columns = np.mgrid[-6 : height + 6, -6 : width + 6] + 0.5
        inside = shapely.contains_xy(shape, *(raster.grid.transform @ (columns, rows)))
        cells = np.where(inside[6:-6, 6:-6] & (values > 0), values.astype(int), OUTSIDE)
        assert_same(
            found[unit], naive_metrics(cells, width=cell[0], height=cell[1], neighbours=neighbours)
        )
        if inside[6:-6, 6:-6].any():
            assert sums.centres[unit] == inside.sum()


@pytest.mark.parametrize("strip_rows", [2, 5, 512])
def test_rows_of_different_sizes_equal_the_naive_version(monkeypatch, strip_rows):
    values, widths, heights = patchy((23, 19)), np.linspace(40, 20, 24), np.linspace(29, 31, 23)
    measure = strips.measure_cells

    def tapering(grid, centroids):
        rows = measure(grid, centroids).rows
        rows["upper"], rows["lower"], rows["height"] = widths[:-1], widths[1:], heights
        rows["area"] = (widths[:-1] + widths[1:]) / 2 * heights
        return CellSizes(rows, np.array([1.5]))

    monkeypatch.setattr(strips, "measure_cells", tapering)
    (found,), _ = scanned(wrap_array(values, cell_size_m=1), strip_rows=strip_rows)
    assert_same(found, naive_metrics(values, width=1.5 * widths, height=1.5 * heights))


@pytest.mark.parametrize("strip_rows", [2, 3, 7])
@pytest.mark.parametrize("upside_down", [False, True])
def test_a_comb_across_seams_is_one_patch(strip_rows, upside_down):
    comb = np.tile([1, 2], (20, 6)).astype(np.uint8)
    comb[0 if upside_down else -1] = 1
    (found,), _ = scanned(wrap_array(comb, cell_size_m=30), strip_rows=strip_rows)
    assert (found[1, "NP"], found[2, "NP"]) == (1, 6)


def test_a_million_one_cell_patches():
    rows, columns = np.indices((1000, 1000))
    found = ecohealth.metrics(rows % 2 * 2 + columns % 2, cell_size_m=1)
    whole = found[found["class"].isna()].set_index("metric")["value"]
    assert whole[["NP", "FRAC_AM", "PARA_SD", "AREA_CV", "TE"]].tolist() == [
        1e6,
        1,
        0,
        0,
        2 * 999_000,
    ]
    assert np.isnan(whole["PAFRAC"])


def test_patches_that_finish_inside_a_strip_are_retired_without_loss():
    noise = patchy((400, 30), codes=(0, 1, 2, 3, 4), smooth=0)
    (found,), _ = scanned(wrap_array(noise, cell_size_m=30, blanks=(0,)))
    assert found[None, "NP"] > 4 * 33 + 2048  # More than the kernel holds at once.
    assert_same(found, naive_metrics(np.where(noise > 0, noise.astype(int), OUTSIDE)))


def test_cells_on_a_shared_border_go_to_one_unit_as_in_gdal(tmp_path):
    halves = [
        shapely.box(0, 0, 4.5, 3.5),
        shapely.box(4.5, 0, 10, 3.5),
        shapely.box(0, 3.5, 10, 10),
    ]
    units = units_from(halves)
    raster = open_mosaic(
        ecohealth.RasterFile(write(tmp_path / "a.tif", np.ones((10, 10), np.uint8)))
    )
    _, sums = scanned(raster, units)
    _, moved = scanned(raster, units.to_crs(4326))
    assert sums.centres.tolist() == moved.centres.tolist() == [15, 15, 70]
    burnt = rasterio.features.rasterize(units.geometry[2:], (10, 10), transform=CORNER)
    assert burnt.sum() == 70


def test_a_coast_with_hundreds_of_crossings_to_a_row():
    teeth = shapely.union_all(
        [shapely.box(x, 0, x + 1, 3) for x in np.random.default_rng(0).permutation(600)[:250]]
    )
    raster = wrap_array(np.ones((3, 600), np.uint8), cell_size_m=1)
    (found,), sums = scanned(raster, units_from([teeth], transform=raster.grid.transform, crs=None))
    assert (sums.centres[0], found[1, "NP"]) == (750, len(teeth.geoms))


def test_blocks_that_no_unit_touches_are_not_read(tmp_path):
    path = write(
        tmp_path / "a.tif",
        patchy((64, 256)),
        tiled=True,
        blockxsize=64,
        blockysize=64,
        compress="deflate",
    )
    ends = units_from([shapely.box(0, 0, 64, 64), shapely.box(192, 0, 256, 64)])
    before = ecohealth.metrics(path, units=ends, id="code")
    with rasterio.open(path) as raster:
        offset = int(raster.get_tag_item("BLOCK_OFFSET_1_0", "TIFF", 1))
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"spoilt" * 9)
    assert ecohealth.metrics(path, units=ends, id="code").equals(before)
    with pytest.raises(ecohealth.InputError, match=r"a\.tif.*damaged"):
        ecohealth.metrics(path)
