import matplotlib
import pytest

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
