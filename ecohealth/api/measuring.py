"""The single steps that measure land use: the health indicators, and FRAGSTATS's metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from geopandas import GeoSeries

from ecohealth.errors import InputError
from ecohealth.health.system_choice import IDLE_NATURAL, choose_system
from ecohealth.landscape.levels import Landscapes
from ecohealth.landscape.metrics import find_metrics, metrics_table, products_needed
from ecohealth.model.land import coefficients_of
from ecohealth.model.systems import HABITAT, natural_classes
from ecohealth.progress import tell
from ecohealth.raster.cell_sizes import footprint
from ecohealth.raster.landuse import open_landuse
from ecohealth.raster.legends import LegendSource, load_legend
from ecohealth.raster.mosaic import Mosaic
from ecohealth.raster.source import RasterSource, as_raster_file
from ecohealth.raster.virtual import ArrayRaster, wrap_array
from ecohealth.scan.landuse import LandUse
from ecohealth.scan.patches import scan_patches
from ecohealth.scan.strips import overlay_units
from ecohealth.study.faults import one_of
from ecohealth.study.ndvi_source import open_ndvi_source
from ecohealth.study.year_rasters import MeasurementRules, open_year, with_composites
from ecohealth.vector.source import LayerSource
from ecohealth.vector.units import WHOLE, read_units
from ecohealth.vocabulary.terms import LAND_CLASSES, SIMULATED
from ecohealth.workers import start_workers


def indicators(
    landuse: RasterSource,
    *,
    legend: LegendSource,
    units: LayerSource | None = None,
    id: str | None = None,
    name: str | None = None,
    layer: str | None = None,
    encoding: str | None = None,
    ndvi: RasterSource | None = None,
    ndvi_scale: float | None = None,
    year: int | None = None,
    system: str | None = None,
    resilience: str | Mapping[str, float] = "default",
    vital_class: str = "forest",
    natural: Sequence[str] | str | None = None,
    neighbours: int = 8,
    threads: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Each unit's area, coverage, class shares and indicators, and the `system` that they are of.

    Without `units`, the whole raster is one unit, `all`. `ndvi` is a raster or scenes. `system` is
    `"habitat"`, the default, or `"eight"`, which `resilience="published"` implies. `natural` names
    the natural classes: by default forest, grassland and water.
    """
    if ndvi is None and ndvi_scale is not None:
        raise InputError("`ndvi_scale` goes with `ndvi`. Name the NDVI, or leave out its scale.")
    rules = _rules(system, resilience, vital_class, natural, neighbours)
    labels, shapes = units_to_measure(units, id=id, name=name, layer=layer, encoding=encoding)
    rasters = open_year(as_raster_file(landuse), load_legend(legend), shapes, year=year)
    if ndvi is not None:
        source = as_raster_file(ndvi)
        source = replace(source, scale=source.scale if ndvi_scale is None else ndvi_scale)
        covering = footprint(rasters.raster.grid) if shapes is None else shapes
        rasters = replace(
            rasters,
            ndvi_source=open_ndvi_source(
                source, covering, year=year, default=rules.system.composite
            ),
        )
    with (
        start_workers(threads=threads, scheduler=scheduler) as workers,
        with_composites([rasters], None, workers) as (rasters,),
    ):
        frame = rasters.measure(rules, workers).frame
    tell(notice.en for notice in rasters.notices)
    if not frame["area_km2"].any():
        tell([f"{rasters.raster.name} has no data in any unit. Check its nodata and valid range."])
    table = labels.assign(year=pd.array([year] * len(labels), dtype="Int64")).join(frame)
    table["system"] = rules.system.name
    return table.assign(data_origin=SIMULATED.en) if rasters.simulated else table


def metrics(
    landuse: RasterSource | np.ndarray,
    *,
    metrics: Sequence[str] | str = (),
    legend: LegendSource | None = None,
    units: LayerSource | None = None,
    id: str | None = None,
    layer: str | None = None,
    encoding: str | None = None,
    cell_size_m: float | tuple[float, float] | None = None,
    nodata: float | None = None,
    year: int | None = None,
    neighbours: int = 8,
    threads: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """FRAGSTATS's metrics, as `id, class, metric, value`. The landscape level has no class.

    `metrics` names some; by default all are taken. Without a `legend`, each code is a class.
    An array needs `cell_size_m`, and is one unit.
    """
    chosen = find_metrics([metrics] if isinstance(metrics, str) else metrics)
    grouping = None if legend is None else load_legend(legend)
    labels, shapes = units_to_measure(units, id=id, layer=layer, encoding=encoding)
    if isinstance(landuse, np.ndarray):
        if cell_size_m is None or units is not None:
            raise InputError("An array has no place on a map. Give `cell_size_m`, and no `units`.")
        blanks = (*([] if nodata is None else [nodata]), *(grouping.nodata if grouping else ()))
        raster: ArrayRaster | Mosaic = wrap_array(landuse, cell_size_m=cell_size_m, blanks=blanks)
    elif cell_size_m is not None:
        raise InputError("A raster file has its own cell size. Leave out `cell_size_m`.")
    else:
        source = as_raster_file(landuse)
        source = replace(source, nodata=source.nodata if nodata is None else nodata)
        raster = open_landuse(source, grouping, year=year)
    overlay = overlay_units(raster, shapes)
    needs = products_needed(chosen)
    with start_workers(threads=threads, scheduler=scheduler) as workers:
        if grouping:
            grouped = LandUse(overlay, grouping)
            sums = grouped.scan(workers, neighbours=neighbours, needs=needs).sums
            tell(notice.en for notice in grouped.notices)
        else:
            sums = scan_patches(overlay, workers, neighbours=neighbours, needs=needs)
    names = list(LAND_CLASSES) if grouping else None
    table = metrics_table(Landscapes(sums), chosen, ids=labels["id"], class_names=names)
    return table.assign(data_origin=SIMULATED.en) if raster.simulated else table


def _rules(
    system: str | None,
    resilience: str | Mapping[str, float],
    vital_class: str,
    natural: Sequence[str] | str | None,
    neighbours: int,
) -> MeasurementRules:
    chosen = choose_system(system, suggested="eight" if resilience == "published" else None)
    vital_class = one_of(LAND_CLASSES, vital_class, "land-use class")
    if natural is not None:
        if chosen is not HABITAT:
            raise InputError(IDLE_NATURAL)
        names = [natural] if isinstance(natural, str) else natural
        natural = [one_of(LAND_CLASSES, name, "land-use class") for name in names]
    return MeasurementRules(
        system=chosen,
        neighbours=neighbours,
        vital_class=vital_class,
        natural=natural_classes(natural, vital_class) if chosen is HABITAT else (),
        coefficients=coefficients_of(resilience, chosen.coefficients),
    )


def units_to_measure(
    source: LayerSource | None, **keywords: Any
) -> tuple[pd.DataFrame, GeoSeries | None]:
    """The units' `id` and `name`, and their shapes. Without a source, the whole raster is one."""
    if source is None:
        if idle := [key for key, value in keywords.items() if value is not None]:
            raise InputError(
                f"`{idle[0]}` goes with `units`. Name the boundaries, or leave it out."
            )
        return pd.DataFrame({"id": [WHOLE], "name": WHOLE}), None
    units = read_units(source, **keywords)
    tell(notice.en for notice in units.notices)
    return pd.DataFrame(units.frame[["id", "name"]]), units.frame.geometry
