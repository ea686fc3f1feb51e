"""Grade a region's ecosystems from land use and NDVI, and score planted belts from a survey."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ecohealth.api.assess import assess, check
    from ecohealth.api.clusters import Clusters, clusters
    from ecohealth.api.drawing import plot, write_map
    from ecohealth.api.grade import grade
    from ecohealth.api.measuring import indicators, metrics
    from ecohealth.api.ndvi import ndvi
    from ecohealth.api.result import Result
    from ecohealth.api.start import init
    from ecohealth.errors import InputError
    from ecohealth.health.reproduction import reproduce
    from ecohealth.raster.source import RasterFile
    from ecohealth.vector.read import LayerFile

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
    "api.assess": ["assess", "check"],
    "health.reproduction": ["reproduce"],
    "api.result": ["Result"],
    "api.start": ["init"],
    "api.clusters": ["Clusters", "clusters"],
    "api.drawing": ["plot", "write_map"],
    "api.grade": ["grade"],
    "api.measuring": ["indicators", "metrics"],
    "api.ndvi": ["ndvi"],
    "vector.read": ["LayerFile"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
