"""Print-ready maps and charts."""

from ecohealth.output.figures.atlas import MOST_NAMED
from ecohealth.output.figures.fonts import drawn_language, require_fonts
from ecohealth.output.figures.layer_figures import (
    plot_layer,
    write_layer_map,
    write_spatial_figures,
)
from ecohealth.output.figures.run_figures import plot_result, write_figures

__all__ = [
    "MOST_NAMED",
    "drawn_language",
    "plot_layer",
    "plot_result",
    "require_fonts",
    "write_figures",
    "write_layer_map",
    "write_spatial_figures",
]
