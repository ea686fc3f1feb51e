"""What the opened inputs of every assessment have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from geopandas import GeoSeries

from ecohealth.errors import Problems
from ecohealth.raster.legends import BUILT_IN, UNKNOWN_LEGEND
from ecohealth.study.measurement_rules import MeasurementRules
from ecohealth.study.ndvi_source import NdviInput
from ecohealth.study.quantities import Quantity
from ecohealth.study.site import Site, Spatial, YearSection
from ecohealth.study.year_rasters import YearRasters, open_year
from ecohealth.vocabulary.text import Text, verbatim


class ListedInput(NamedTuple):
    """A line in the report's list of the data used."""

    role: Text
    files: Sequence[Path]
    """Empty for a table or layer that was given as a frame in Python."""
    detail: Text = verbatim("")


@dataclass(frozen=True, kw_only=True)
class Inputs(ABC):
    """All that a site names, opened and checked, but not yet measured."""

    site: Site
    rules: MeasurementRules
    year_rasters: list[YearRasters]
    """The years in order. Their scenes are combined only when a run starts."""
    quantities: list[Quantity]
    """The indicators and drivers that come from a column, another raster or a metric."""
    notices: tuple[Text, ...]
    other_files: list[Path]
    """The files that are not rasters: layers, tables and a saved standard."""

    @property
    def files(self) -> list[Path]:
        """Every file that is read."""
        of_years = [file for rasters in self.year_rasters for file in rasters.files]
        of_quantities = [file for quantity in self.quantities for file in quantity.files]
        return [*self.other_files, *of_years, *of_quantities]

    @property
    def raster_notices(self) -> list[Text]:
        return [notice for rasters in self.year_rasters for notice in rasters.notices]

    @abstractmethod
    def layers_and_tables(self) -> list[ListedInput]:
        """Return the layers and tables for the report's list of the data used."""

    @abstractmethod
    def map_words(self, most_named: int) -> list[str]:
        """Return the names that maps will draw. Units are named only up to `most_named`."""


def paths_among(sources: Iterable[object]) -> list[Path]:
    """Return the sources that are files. In Python, the others can be frames or a model."""
    return [source for source in sources if isinstance(source, Path)]


def check_neighbours(spatial: Spatial, shapes: GeoSeries | None) -> None:
    """Refuse a rule that would give too many pairs of neighbours."""
    if shapes is not None:
        from ecohealth.spatial.neighbours import check_links  # `grade` starts faster without it.

        check_links(shapes, spatial.rule, spatial.k, spatial.distance_m)


def open_site_year(
    site: Site,
    section: YearSection,
    shapes: GeoSeries | None,
    default_composite: str,
    year: int | None = None,
    all_years: Sequence[YearSection] = (),
    ndvi_shapes: GeoSeries | None = None,
) -> YearRasters:
    """Open the rasters that one section of a site file names."""
    problems, legend, ndvi = Problems(), section.legend or site.legend, None
    if legend is None:
        problems.found.append(
            "`legend` is missing. It is needed because products use the same codes for different "
            f"classes. At the top of the site file, name one of {', '.join(BUILT_IN)}, or list "
            "your own codes."
        )
    if section.ndvi:
        file = section.ndvi.file(year, [one.ndvi for one in all_years])
        file = replace(file, scale=section.ndvi_scale or file.scale)
        ndvi = NdviInput(file, default_composite, section.composite, section.months, ndvi_shapes)
    with problems.gather():
        landuse = section.landuse.file(year, [one.landuse for one in all_years])
        rasters = open_year(landuse, legend or UNKNOWN_LEGEND, shapes, year=year, ndvi=ndvi)
    problems.raise_any()
    return rasters
