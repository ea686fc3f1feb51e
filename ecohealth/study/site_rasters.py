"""Opens the rasters that a site file names, and settles the rules for measuring them."""

from dataclasses import replace

from geopandas import GeoSeries

from ecohealth.errors import InputError, Problems
from ecohealth.model.land import coefficients_of
from ecohealth.model.measurement_settings import Basis
from ecohealth.model.systems import System
from ecohealth.raster.legends import BUILT_IN, UNKNOWN_LEGEND, Legend
from ecohealth.study.ndvi_source import open_greenness
from ecohealth.study.site.shared import Rasters, Site
from ecohealth.study.year_rasters import Date, Rules, open_date


def rules_of(site: Site, system: System, implied: Basis) -> Rules:
    """What the site says; failing that, what its standard implies; failing that, the defaults."""
    coefficients = {**system.coefficients, **(implied.coefficients or {})}
    if site.resilience is not None:
        coefficients = coefficients_of(site.resilience, system.coefficients)
    return Rules(
        system=system,
        neighbours=site.neighbours or implied.neighbours or 8,
        vital_class=site.vital_class or implied.vital_class or "forest",
        coefficients=coefficients,
    )


def legend_of(site: Site, rasters: Rasters) -> Legend:
    if legend := rasters.legend or site.legend:
        return legend
    raise InputError(
        "`legend` is missing: products use the same codes for different classes. At the top of "
        f"the site file, name one of {', '.join(BUILT_IN)}, or list your own codes."
    )


def open_site_date(
    site: Site,
    rasters: Rasters,
    year: int | None,
    shapes: GeoSeries | None,
    *,
    ndvi_shapes: GeoSeries | None,
    composite: str,
) -> Date:
    """`composite` is how scenes are combined where the site does not say."""
    problems, legend, greenness = Problems(), UNKNOWN_LEGEND, None
    dates = getattr(site, "years", {}).values()
    with problems.gather():
        legend = legend_of(site, rasters)
    with problems.gather():
        landuse = rasters.landuse.file(year, [one.landuse for one in dates])
        date = open_date(landuse, legend, shapes, year=year)
    if rasters.ndvi:
        source = rasters.ndvi.file(year, [one.ndvi for one in dates])
        with problems.gather():
            greenness = open_greenness(
                replace(source, scale=rasters.ndvi_scale or source.scale),
                ndvi_shapes,
                default=composite,
                year=year,
                method=rasters.composite,
                months=rasters.months,
            )
    problems.raise_any()
    return replace(date, greenness=greenness)
