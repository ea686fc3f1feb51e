"""Grade a region's ecosystems from land use and NDVI, and score planted belts from a survey."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ecohealth.errors import InputError
    from ecohealth.raster.source import RasterFile
    from ecohealth.study.assess import assess, check
    from ecohealth.study.reproduction import reproduce
    from ecohealth.study.result import Result
    from ecohealth.study.start import init
    from ecohealth.study.steps.clusters import Clusters, clusters
    from ecohealth.study.steps.drawing import plot, write_map
    from ecohealth.study.steps.grade import grade
    from ecohealth.study.steps.measuring import indicators, metrics
    from ecohealth.study.steps.ndvi import ndvi
    from ecohealth.vector.source import LayerFile

__version__ = "2.0.0"
__all__ = [
    "Clusters",
    "InputError",
    "LayerFile",
    "RasterFile",
    "Result",
    "assess",
    "check",
    "clusters",
    "grade",
    "indicators",
    "init",
    "metrics",
    "ndvi",
    "plot",
    "reproduce",
    "write_map",
]

# Each name is imported on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "errors": ["InputError"],
    "raster.source": ["RasterFile"],
    "study.assess": ["assess", "check"],
    "study.reproduction": ["reproduce"],
    "study.result": ["Result"],
    "study.start": ["init"],
    "study.steps.clusters": ["Clusters", "clusters"],
    "study.steps.drawing": ["plot", "write_map"],
    "study.steps.grade": ["grade"],
    "study.steps.measuring": ["indicators", "metrics"],
    "study.steps.ndvi": ["ndvi"],
    "vector.source": ["LayerFile"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
