import matplotlib
import numpy as np
import pytest
from made_up_rasters import blocks, patchy, write
from real_runs import run

from ecohealth.errors import InputError
from ecohealth.output.figures.fonts import require_fonts


@pytest.fixture
def chinese_font():
    try:
        require_fonts(["生态系统健康评价"])
    except InputError:
        pytest.skip("No Chinese font is installed")


@pytest.fixture
def pyplot():
    """For plots that are given no axes."""
    matplotlib.use("agg")
    from matplotlib import pyplot

    yield pyplot
    pyplot.close("all")


@pytest.fixture(scope="session")
def five_years(tmp_path_factory):
    """A run on rasters that has every figure of a health assessment."""
    folder, years = tmp_path_factory.mktemp("five_years"), {}
    for seed, year in enumerate(range(2000, 2025, 5)):
        ndvi = np.random.default_rng(seed).normal(np.linspace(0.3, 0.8, 80), 0.05, (60, 80))
        years[year] = {
            "landuse": write(folder / f"landuse_{year}.tif", patchy((60, 80), seed=seed)),
            "ndvi": write(folder / f"ndvi_{year}.tif", ndvi.astype(np.float32)),
        }
    units = {"path": blocks(4, 3, 20), "id": "code"}
    drivers = {"rain": {"raster": write(folder / "rain.tif", 900 * ndvi)}}
    return run({"legend": "clcd", "units": units, "years": years, "drivers": drivers})
