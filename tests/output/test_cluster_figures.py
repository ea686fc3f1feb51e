"""The figures of the single step that finds clusters."""

import pytest
import shapely
from drawn_figures import unsaved_figures, words
from geopandas import GeoDataFrame
from real_runs import grid, health

import ecohealth


@pytest.mark.filterwarnings("error::UserWarning")  # As for a missing glyph.
def test_chinese_ids_that_only_the_scatterplot_shows(tmp_path):
    units = GeoDataFrame(
        {"地区": [f"县{n}" for n in range(16)], "v": range(16)},
        geometry=[shapely.box(x, y, x + 1, y + 1) for x in range(4) for y in range(4)],
        crs=4326,
    )
    ecohealth.clusters(units, id="地区", column="v", draws=99).write(tmp_path)
    assert (tmp_path / "maps" / "moran_scatter.png").is_file()


def test_the_four_figures_name_the_tested_column(tmp_path):
    found = ecohealth.clusters(health(grid(3)).units, id="id", column="er", draws=99)
    with unsaved_figures() as figures:
        found.write(tmp_path)
    assert set(figures) == {"value", "cluster", "quadrant", "moran_scatter"}
    assert "LISA clusters: Ecosystem resilience" in words(figures["cluster"])
    assert "Moran scatterplot: Ecosystem resilience" in words(figures["moran_scatter"])
