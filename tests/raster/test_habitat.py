"""The four indicators of habitat and NDVI over land, against naive versions and FRAGSTATS."""

from functools import partial

import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
import rasterio.features
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from made_up_rasters import CORNER, FOREST, GRASSLAND, UTM, WATER, blocks, patchy, units_from, write
from scipy import ndimage

import ecohealth
from ecohealth.scan import strips

FOUR = ["connectivity", "interior", "vital_connectivity", "vital_interior"]


def naive(chosen, valid, neighbours):
    """Connectivity and interior of the chosen cells."""
    patches, _ = ndimage.label(chosen, ndimage.generate_binary_structure(2, neighbours // 4))
    areas = np.bincount(patches.ravel())[1:]

    def sides(cells):
        return (cells[1:] & cells[:-1]).sum() + (cells[:, 1:] & cells[:, :-1]).sum()

    interior = sides(chosen) / sides(valid) if sides(valid) else chosen.sum() / valid.sum()
    return [np.sqrt(np.sum(areas**2.0)) / valid.sum(), interior]


@given(
    seed=st.integers(0, 10**6),
    strip_rows=st.integers(1, 30),
    threads=st.integers(1, 4),
    neighbours=st.sampled_from([4, 8]),
    smooth=st.sampled_from([0, 0.8, 2]),
    dtype=st.sampled_from(["uint8", "int16", "float32"]),
)
def test_they_equal_the_naive_version(
    tmp_path_factory, seed, strip_rows, threads, neighbours, smooth, dtype
):
    folder, generator = tmp_path_factory.mktemp("habitat"), np.random.default_rng(seed)
    shape = generator.integers(2, 40, 2)
    codes = patchy(shape, seed=seed, codes=(0, 1, 2, 3, 4, 5, 6, 8), smooth=smooth)
    ndvi = np.where(generator.random(shape) < 0.1, np.nan, generator.random(shape))
    blobs = [shapely.multipoints(generator.uniform(-3, 43, (6, 2))).convex_hull for _ in range(3)]
    units = units_from([shapely.box(0, 0, *shape[::-1]), *blobs])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(strips, "STRIP_ROWS", strip_rows)
        found = ecohealth.indicators(
            write(folder / "land.tif", codes.astype(dtype), blockysize=1),
            ndvi=write(folder / "ndvi.tif", ndvi, blockysize=1),
            legend="clcd",
            units=units,
            id="code",
            neighbours=neighbours,
            threads=threads,
        )
    for (_, row), outline in zip(found.iterrows(), units.geometry, strict=True):
        padded = rasterio.features.geometry_mask(
            [outline], (60, 60), CORNER @ Affine.translation(-10, -10), invert=True
        )
        inside = padded[10 : 10 + shape[0], 10 : 10 + shape[1]]
        valid, expected = inside & (codes > 0), [np.nan] * 4
        if valid.any():
            of = partial(naive, valid=valid, neighbours=neighbours)
            expected = of(valid & np.isin(codes, [2, 3, 4, 5, 6]))
            expected += of(valid & np.isin(codes, [2, 3]))
        assert row[FOUR].tolist() == pytest.approx(expected, nan_ok=True)
        counted = ndvi[inside & ~np.isin(codes, [5, 6]) & ~np.isnan(ndvi)]
        if padded.any():
            mean = counted.mean() if len(counted) >= padded.sum() / 2 else np.nan
            assert row["ndvi"] == pytest.approx(mean, nan_ok=True)


def test_a_case_worked_by_hand(tmp_path):
    codes = np.uint8([[FOREST, GRASSLAND, 1, FOREST], [FOREST, WATER, 1, 0]])
    row = ecohealth.indicators(write(tmp_path / "a.tif", codes), legend="clcd").iloc[0]
    # Natural patches of 4 cells and 1; of 8 sides, 4 are natural and 1 is forest.
    assert row[FOUR].tolist() == pytest.approx([17**0.5 / 7, 4 / 8, 5**0.5 / 7, 1 / 8])


@pytest.mark.parametrize("case", ["augusta_2023", "landscape_2023", "stack5_2018"])
def test_vital_connectivity_agrees_with_fragstats_mesh(reference, case):
    folder = reference / "fragstats"
    classes = pd.read_csv(folder / f"{case}.class.csv").rename(columns=str.upper)
    total_ha = classes["CA"].sum()
    code_of = classes.iloc[:, 0].astype(int)
    for code, mesh, area in zip(code_of, classes["MESH"], classes["CA"], strict=True):
        legend = {"forest": [code], "cropland": [other for other in code_of if other != code]}
        raster = ecohealth.RasterFile(folder / f"{case}.tif", crs="EPSG:5070")
        found = ecohealth.indicators(raster, legend=legend).iloc[0]
        assert found["share_forest"] == pytest.approx(area / total_ha, abs=1e-3)
        assert found["vital_connectivity"] ** 2 * total_ha == pytest.approx(mesh, 1e-6, 5.01e-5)


@pytest.mark.parametrize(
    ("crs", "transform", "shape"),
    [
        (UTM, CORNER @ Affine.translation(-7, 5), (70, 110)),
        (UTM, CORNER @ Affine.translation(0.4, 0.3) @ Affine.scale(3.3), (20, 30)),
        (UTM, CORNER @ Affine.scale(1 / 3), (180, 270)),
        ("EPSG:4326", Affine(2e-4, 0, 104.49, 0, -2e-4, 25.33), (200, 250)),
    ],
    ids=["shifted", "coarser", "finer", "in degrees"],
)
def test_ndvi_on_any_grid_leaves_out_the_cells_whose_centre_is_on_water(
    tmp_path, crs, transform, shape
):
    land = patchy((60, 90), smooth=2)
    rows, columns = np.indices(shape) + 0.5
    onto = pyproj.Transformer.from_crs(crs, UTM, always_xy=True)
    x, y = np.floor(~CORNER @ onto.transform(*(transform @ (columns, rows)))).astype(int)
    on_water = np.pad(land, 200)[y + 200, x + 200] == WATER
    options = {"legend": "clcd", "units": blocks(3, 2, 30), "id": "code"}
    options["ndvi"] = write(
        tmp_path / "ndvi.tif", np.where(on_water, -0.4, 0.6), transform=transform, crs=crs
    )
    path = write(tmp_path / "land.tif", land)
    assert ecohealth.indicators(path, **options)["ndvi"].tolist() == pytest.approx([0.6] * 6)
    assert (ecohealth.indicators(path, system="eight", **options)["ndvi"] < 0.59).sum() > 3
