"""Opens the rasters that a site file names, and settles the rules for measuring them."""

from dataclasses import replace

from geopandas import GeoSeries

from ecohealth.errors import InputError, Problems
from ecohealth.model.land import coefficients_of
from ecohealth.model.measurement_settings import MeasurementSettings
from ecohealth.model.systems import System
from ecohealth.raster.legends import BUILT_IN, UNKNOWN_LEGEND, Legend
from ecohealth.study.ndvi_source import open_ndvi_source
from ecohealth.study.site import Site, YearSection
from ecohealth.study.year_rasters import MeasurementRules, YearRasters, open_year


def rules_of(site: Site, system: System, implied: MeasurementSettings) -> MeasurementRules:
    """What the site says; failing that, what its standard implies; failing that, the defaults."""
    coefficients = {**system.coefficients, **(implied.coefficients or {})}
    if site.resilience is not None:
        coefficients = coefficients_of(site.resilience, system.coefficients)
    return MeasurementRules(
        system=system,
        neighbours=site.neighbours or implied.neighbours or 8,
        vital_class=site.vital_class or implied.vital_class or "forest",
        coefficients=coefficients,
    )


def legend_of(site: Site, section: YearSection) -> Legend:
    if legend := section.legend or site.legend:
        return legend
    raise InputError(
        "`legend` is missing: products use the same codes for different classes. At the top of "
        f"the site file, name one of {', '.join(BUILT_IN)}, or list your own codes."
    )


def open_site_year(
    site: Site,
    section: YearSection,
    year: int | None,
    shapes: GeoSeries | None,
    *,
    ndvi_shapes: GeoSeries | None,
    composite: str,
) -> YearRasters:
    """`composite` is how scenes are combined where the site does not say."""
    problems, legend, ndvi_source = Problems(), UNKNOWN_LEGEND, None
    year_rasters = getattr(site, "years", {}).values()
    with problems.gather():
        legend = legend_of(site, section)
    with problems.gather():
        landuse = section.landuse.file(year, [one.landuse for one in year_rasters])
        rasters = open_year(landuse, legend, shapes, year=year)
    if section.ndvi:
        source = section.ndvi.file(year, [one.ndvi for one in year_rasters])
        with problems.gather():
            ndvi_source = open_ndvi_source(
                replace(source, scale=section.ndvi_scale or source.scale),
                ndvi_shapes,
                default=composite,
                year=year,
                method=section.composite,
                months=section.months,
            )
    problems.raise_any()
    return replace(rasters, ndvi_source=ndvi_source)
