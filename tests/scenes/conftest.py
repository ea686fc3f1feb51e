import pytest

from ecohealth.scenes.composite import write_ndvi
from ecohealth.scenes.find import find_scenes


@pytest.fixture
def ndvi(tmp_path, workers):
    """Write the NDVI of the scenes at some paths."""

    def run(*paths, output=tmp_path / "out" / "ndvi.tif", workers=workers, **options):
        return write_ndvi(find_scenes(paths), output, workers=workers, **options)

    return run
