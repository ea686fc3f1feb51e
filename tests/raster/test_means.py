"""NDVI is averaged on its own grid, and no fill ever enters a mean."""

import numpy as np
import pytest
import shapely
from affine import Affine
from made_up_rasters import CORNER, blocks, patchy, units_from, write

import ecohealth
from ecohealth import InputError
from ecohealth.scan.outlines import SPAN
from ecohealth.scan.strips import Cutout
from ecohealth.scan.thumbnail import pick

NDVI = np.random.default_rng(0).integers(-1500, 9500, (40, 40))
HOLES = np.random.default_rng(1).random((40, 40)) < 0.2
EXPECTED = (
    np.nanmean(np.where(HOLES, np.nan, NDVI).reshape(2, 20, 2, 20), axis=(1, 3)).ravel() / 1e4
)


@pytest.fixture
def means(tmp_path):
    landuse = write(tmp_path / "landuse.tif", patchy((40, 40), codes=(1, 2, 4, 8)))

    def measure(values, *, units=None, ndvi_scale=None, **profile):
        path = write(tmp_path / "ndvi.tif", values, **profile)
        units = blocks(2, 2, 20) if units is None else units
        options = {"units": units, "id": "code", "ndvi": path, "ndvi_scale": ndvi_scale}
        return ecohealth.indicators(landuse, legend="clcd", **options)["ndvi"].to_numpy()

    return measure


@pytest.mark.parametrize(
    ("fill", "declared"),
    [
        (np.nan, None),
        (np.nan, -9999),
        (-9999, None),
        (1e20, None),
        (-3.4e38, None),
        (np.inf, None),
        (255, None),
        (0.98765, 0.98765),
    ],
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_fills_among_floats(means, fill, declared, dtype):
    values = np.where(HOLES, fill, NDVI / 1e4).astype(dtype)
    assert means(values, nodata=declared) == pytest.approx(EXPECTED, abs=1e-7)


@pytest.mark.parametrize(
    ("fill", "declared"), [(-9999, None), (-3000, None), (-32768, None), (9999, 9999)]
)
@pytest.mark.parametrize("way", [{"scale": 1e-4}, {"ndvi_scale": 1e-4}, {"scale": 10_000}])
@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_fills_are_masked_before_scaling(means, fill, declared, way, dtype):
    values = np.where(HOLES, fill, NDVI).astype(dtype)
    assert means(values, nodata=declared, **way) == pytest.approx(EXPECTED, abs=1e-12)


def test_a_mask_band(means):
    assert means(NDVI.astype("int16"), scale=1e-4, mask=~HOLES) == pytest.approx(EXPECTED)


def test_an_ndvi_of_exactly_one_counts(means):
    assert (
        means(np.full((40, 40), 10_000, "int16"), scale=np.float32(1e-4).item() + 5e-12).tolist()
        == [1] * 4
    )


@pytest.mark.parametrize(
    ("values", "way"),
    [
        (NDVI.astype("int16"), {}),
        (NDVI.astype("float32"), {}),
        (NDVI.astype("int16"), {"ndvi_scale": 0.01}),
        (NDVI / 1e4, {"ndvi_scale": 1e-4}),
    ],
)
def test_a_missing_or_wrong_scale_names_the_key(means, values, way):
    with pytest.raises(InputError, match=r"ndvi\.tif.*`ndvi_scale`"):
        means(values, **way)


def test_ndvi_on_a_grid_of_its_own(means):
    coarse = np.array([[0.1, 0.2], [0.3, 0.4]])
    assert means(coarse, transform=CORNER @ Affine.scale(20)) == pytest.approx(coarse.ravel())


def test_cells_in_degrees_weigh_by_their_area(tmp_path):
    place = {"transform": Affine(10, 0, 0, 0, -30, 60), "crs": "+proj=longlat +R=6371000"}
    landuse = write(tmp_path / "landuse.tif", np.uint8([[2], [2]]), **place)
    ndvi = write(tmp_path / "ndvi.tif", np.array([[1.0], [0.0]]), **place)
    found = ecohealth.indicators(landuse, legend="clcd", ndvi=ndvi)["ndvi"].item()
    assert found == pytest.approx(1 - np.sin(np.pi / 6) / np.sin(np.pi / 3))


def test_a_unit_that_covers_no_centre_takes_the_cell_under_its_own(means):
    specks = units_from(
        [shapely.box(7.1, 3.1, 7.3, 3.3), shapely.box(0, 0, 1, 1), shapely.box(90, 0, 91, 1)]
    )
    expected = [NDVI[3, 7] / 1e4, NDVI[0, 0] / 1e4, np.nan]
    assert means(NDVI / 1e4, units=specks) == pytest.approx(expected, nan_ok=True)


def test_ndvi_is_missing_where_it_covers_under_half(means):
    values = np.full((40, 40), 0.5)
    values[:10, :20] = values[:11, 20:] = np.nan
    assert means(values) == pytest.approx([0.5, np.nan, 0.5, 0.5], nan_ok=True)


def test_a_collar_of_zeros_must_be_declared_one_way_or_the_other(means):
    values = np.where(np.arange(40) < 5, 0, 0.5 + NDVI / 1e5)
    with pytest.raises(InputError, match=r"12% of its cells hold exactly 0.*--ndvi-nodata 0"):
        means(values)
    assert means(values, nodata=0)[0] == pytest.approx(values[:20, 5:20].mean())
    assert means(values, nodata=-9999)[0] == pytest.approx(values[:20, :20].mean())


def test_a_picture_takes_each_cell_once_however_many_units_overlap():
    values = np.arange(60).reshape(6, 10)
    spans = np.array([(unit, 13, 21 + unit, 26 + unit) for unit in range(4)], SPAN)
    picks = pick(Cutout(values, 10, 20, spans), 3)
    assert (picks.rows.tolist(), picks.columns.tolist()) == ([4] * 3, [7, 8, 9])
    assert picks.values.tolist() == [32, 35, 38]
