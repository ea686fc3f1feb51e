import numpy as np
import pytest
from made_up_rasters import write

from ecohealth import InputError, RasterFile
from ecohealth.raster.cell_sizes import footprint
from ecohealth.raster.legends import BUILT_IN, load_legend
from ecohealth.scan.landuse import LandUse, open_landuse
from ecohealth.scan.strips import overlay_units
from ecohealth.vocabulary.terms import LAND_CLASSES
from ecohealth.workers import start_workers


def class_of(legend, code):
    return list(LAND_CLASSES)[load_legend(legend).numbering[code]]


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_legend_has_every_class(name):
    assert all(load_legend(name.upper()).codes.values())


def test_one_code_means_different_things():
    found = [class_of(name, 10) for name in ("globeland30", "worldcover", "igbp")]
    assert found == ["cropland", "forest", "grassland"] and 10 in load_legend("esri").nodata


def test_corine_takes_running_numbers_too():
    pairs = {1: 111, 12: 211, 18: 231, 23: 311, 26: 321, 30: 331, 34: 335, 44: 523}
    assert [class_of("corine", n) for n in pairs] == [class_of("corine", c) for c in pairs.values()]
    assert set(range(1, 45)) <= set(load_legend("corine").numbering)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_a_file_as_notepad_saves_it(tmp_path, encoding):
    (tmp_path / "a.toml").write_text(
        "# 自定义分类\r\nForest = [1, 2]\r\nwater = 5\r\nnodata = [0]", encoding, newline=""
    )
    legend = load_legend(tmp_path / "a.toml")
    assert (legend.numbering, legend.nodata) == ({1: 1, 2: 1, 5: 3}, (0,))


@pytest.mark.parametrize(
    ("legend", "message"),
    [
        ("clc", 'Did you mean "clcd"'),
        ("mine.toml", "no such file"),
        ({"forrest": [1]}, 'Did you mean "forest"'),
        ({"forest": [1], "water": [1]}, "1 is under both forest and water"),
        ({"forest": ["1-3"]}, "whole numbers"),
        ({"nodata": [0]}, "has no codes"),
    ],
)
def test_faults(legend, message):
    with pytest.raises(InputError, match=message):
        load_legend(legend)


def test_a_picture_leaves_a_class_code_blank_if_it_is_nodata(tmp_path):
    path, legend = write(tmp_path / "a.tif", np.uint8([[2, 5, 99]]), nodata=5), load_legend("clcd")
    land = LandUse(overlay_units(open_landuse(RasterFile(path), legend), None), legend)
    with start_workers(threads=1) as workers:
        picture = land.picture(footprint(land.raster.grid), workers)
    np.testing.assert_array_equal(picture.values, [[1, np.nan, np.nan]])
