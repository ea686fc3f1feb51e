"""The single steps that measure land use: the health indicators, and the landscape metrics.

They must start quickly, so nothing here may import pydantic or matplotlib.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np
import pandas as pd

from ecohealth.errors import InputError
from ecohealth.health.scans import UnitScans
from ecohealth.health.units import AssessedUnits, read_assessed_units
from ecohealth.landscape.levels import Landscapes
from ecohealth.landscape.metrics import find_metrics, metrics_table, products_needed
from ecohealth.model.period import unit_years, with_shapes
from ecohealth.progress import tell
from ecohealth.raster.grid import Grid
from ecohealth.raster.legends import LegendSource, load_legend
from ecohealth.raster.mosaic import Mosaic
from ecohealth.raster.source import RasterSource, as_raster_file
from ecohealth.raster.virtual import ArrayRaster, wrap_array
from ecohealth.scan.landuse import LandUse, open_landuse
from ecohealth.scan.patches import scan_patches
from ecohealth.scan.strips import overlay_units
from ecohealth.study.faults import one_of
from ecohealth.study.measurement_rules import LEAST_COVERAGE, choose_rules, choose_system
from ecohealth.study.ndvi_source import NdviInput
from ecohealth.study.year_rasters import YearRasters, open_year, with_composites
from ecohealth.vector.read import LayerSource, as_layer_file
from ecohealth.vector.units import WHOLE
from ecohealth.vocabulary.terms import LAND_CLASSES, SIMULATED
from ecohealth.vocabulary.text import note_column
from ecohealth.workers import start_workers


def indicators(
    landuse: RasterSource,
    *,
    legend: LegendSource,
    units: LayerSource | None = None,
    id: str | None = None,
    name: str | None = None,
    grid_m: float | None = None,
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
    """Measure the health indicators of each unit in one year.

    The units are read and measured in the same way as in `assess`.

    Parameters
    ----------
    landuse : str, Path, list or RasterFile
        The land-use raster, or its tiles.
    legend : str, Path or dict
        The name of a built-in legend such as `"clcd"`, a TOML file, or the codes of each class.
    units : str, Path, GeoDataFrame or LayerFile, optional
        The boundaries. Without them and without `grid_m`, the whole raster is one unit, `all`.
    id : str, optional
        The field that identifies the units. It is needed if there are several.
    name : str, optional
        The field that holds the names of the units.
    grid_m : float, optional
        Measure square cells with sides of this many metres, inside `units` or else wherever
        there is land use. The cells get their own ids and names.
    layer : str, optional
        The layer to read, if the file of `units` holds several.
    encoding : str, optional
        The encoding of that layer, such as `"gb18030"`. By default, it is detected.
    ndvi : str, Path, list or RasterFile, optional
        An NDVI raster, its tiles, or satellite scenes. Without it, the column `ndvi` is empty.
    ndvi_scale : float, optional
        The factor that turns stored numbers into NDVI, such as 0.0001 for NDVI × 10,000.
    year : int, optional
        The year of the rasters. It fills the column `year`, and selects a band of that year.
    system : {"habitat", "eight"}, optional
        The system of indicators. The default is `"habitat"`, or `"eight"` if `resilience` is
        `"published"`.
    resilience : {"default", "published"} or dict, default "default"
        The resilience coefficients. A dict changes those of some classes.
    vital_class : str, default "forest"
        The land-use class whose own pattern is measured.
    natural : list of str, optional
        The classes that count as natural land. By default, forest, grassland and water.
    neighbours : {8, 4}, default 8
        The number of neighbouring cells that can join a cell to a patch.
    threads : int, optional
        The number of threads. By default, one for each processor core, up to 8.
    scheduler : str, optional
        The address of a Dask cluster to use instead of threads.

    Returns
    -------
    DataFrame or GeoDataFrame
        A row for each unit, with `id`, `name`, `year`, `area_km2`, `coverage`, the class shares,
        the indicators, `system` and `note`. With `grid_m`, it is a GeoDataFrame that also has
        the shapes of the cells.

    Examples
    --------
    >>> import ecohealth
    >>> landuse, districts = "data/simulated/landuse_2020.tif", "data/simulated/districts.geojson"
    >>> table = ecohealth.indicators(landuse, legend="clcd", units=districts, id="code")
    >>> table[["id", "connectivity", "er"]].head(2).round(3)
          id  connectivity     er
    0  D0001         0.497  0.557
    1  D0002         0.706  0.660

    Grid cells come with their shapes, so `plot` and `clusters` can use them directly:

    >>> cells = ecohealth.indicators(landuse, legend="clcd", units=districts, grid_m=2000)
    >>> type(cells).__name__, len(cells)
    ('GeoDataFrame', 325)
    """
    if ndvi is None and ndvi_scale is not None:
        raise InputError("`ndvi_scale` goes with `ndvi`. Name the NDVI, or leave out its scale.")
    if natural is not None:
        names = [natural] if isinstance(natural, str) else natural
        natural = [one_of(LAND_CLASSES, one, "land-use class") for one in names]
    rules = choose_rules(
        choose_system(system, resilience=resilience),
        vital_class=one_of(LAND_CLASSES, vital_class, "land-use class"),
        neighbours=neighbours,
        resilience=resilience,
        natural=natural,
        bounded=units is not None or grid_m is None,
    )
    rules.check_natural(natural)
    landuse, classes = as_raster_file(landuse), load_legend(legend)
    if ndvi is not None:
        ndvi = as_raster_file(ndvi)
        ndvi = replace(ndvi, scale=ndvi.scale if ndvi_scale is None else ndvi_scale)
    grid = None if grid_m is None else open_landuse(landuse, classes, year=year).grid
    assessed = _read_units(
        units, id=id, name=name, layer=layer, encoding=encoding, grid_m=grid_m, raster=grid
    )
    given = None if ndvi is None else NdviInput(ndvi, rules.system.composite)
    rasters = open_year(landuse, classes, assessed.measured_under(rules), year=year, ndvi=given)
    if rules.system.shared_months:
        rasters = rasters.in_clear_months()
    with (
        start_workers(threads=threads, scheduler=scheduler) as workers,
        with_composites([rasters], None, workers) as (rasters,),
    ):
        scans = UnitScans(assessed, rules, [rasters], workers)
        scans.finish_ndvi()
    return _indicator_table(scans, rasters)


def _indicator_table(scans: UnitScans, rasters: YearRasters) -> pd.DataFrame:
    units = scans.units
    table = scans.joined_to(unit_years(units.labels, [rasters.year]))
    table["system"] = scans.rules.system.name
    table["note"] = note_column(scans.remarks(len(table)), len(table), "en")
    if rasters.simulated:
        table["data_origin"] = SIMULATED.en
    tell(notice.en for notice in rasters.notices)
    if not table["area_km2"].any():
        tell([f"{rasters.raster.name} has no data in any unit. Check its nodata and valid range."])
    if not units.grid_m:
        return table
    cells = with_shapes(table, units.outlines)
    return cells[scans.are_units(LEAST_COVERAGE)].reset_index(drop=True)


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
    """Measure landscape metrics as FRAGSTATS defines them, for each unit and each class in it.

    Parameters
    ----------
    landuse : str, Path, list, RasterFile or numpy.ndarray
        The land-use raster, its tiles, or an array of codes. An array is one unit.
    metrics : str or list of str, optional
        The names of the metrics, such as `"PD"`. By default, all are measured.
    legend : str, Path or dict, optional
        The name of a built-in legend, a TOML file, or the codes of each class. Without a legend,
        each code is a class.
    units : str, Path, GeoDataFrame or LayerFile, optional
        The boundaries. Without them, the whole raster is one unit, `all`.
    id : str, optional
        The field that identifies the units. It is needed if there are several.
    layer : str, optional
        The layer to read, if the file of `units` holds several.
    encoding : str, optional
        The encoding of that layer, such as `"gb18030"`. By default, it is detected.
    cell_size_m : float or (float, float), optional
        The size of an array's cells, in metres. It is needed for an array, and refused for a file.
    nodata : float, optional
        A code that means no data, besides any that the file declares.
    year : int, optional
        The year to read, if the raster has a band for each year.
    neighbours : {8, 4}, default 8
        The number of neighbouring cells that can join a cell to a patch.
    threads : int, optional
        The number of threads. By default, one for each processor core, up to 8.
    scheduler : str, optional
        The address of a Dask cluster to use instead of threads.

    Returns
    -------
    DataFrame
        The columns `id`, `class`, `metric` and `value`. For a metric of the whole landscape,
        `class` is empty.

    Examples
    --------
    Class 1 has two patches here, and class 2 has one:

    >>> import numpy as np
    >>> import ecohealth
    >>> codes = np.array([[1, 2, 1], [1, 2, 1]])
    >>> ecohealth.metrics(codes, metrics="NP", cell_size_m=30)
        id  class metric  value
    0  all   <NA>     NP    3.0
    1  all      1     NP    2.0
    2  all      2     NP    1.0
    """
    chosen = find_metrics([metrics] if isinstance(metrics, str) else metrics)
    grouping = None if legend is None else load_legend(legend)
    assessed = _read_units(units, id=id, layer=layer, encoding=encoding)
    if isinstance(landuse, np.ndarray):
        if cell_size_m is None or units is not None:
            raise InputError("An array has no coordinates. Give `cell_size_m`, and no `units`.")
        blanks = (*([] if nodata is None else [nodata]), *(grouping.nodata if grouping else ()))
        raster: ArrayRaster | Mosaic = wrap_array(landuse, cell_size_m=cell_size_m, blanks=blanks)
    elif cell_size_m is not None:
        raise InputError("A raster file has its own cell size. Leave out `cell_size_m`.")
    else:
        source = as_raster_file(landuse)
        source = replace(source, nodata=source.nodata if nodata is None else nodata)
        raster = open_landuse(source, grouping, year=year)
    overlay = overlay_units(raster, assessed.shapes)
    needs = products_needed(chosen)
    with start_workers(threads=threads, scheduler=scheduler) as workers:
        if grouping:
            grouped = LandUse(overlay, grouping)
            sums = grouped.scan(workers, neighbours=neighbours, needs=needs).sums
            tell(notice.en for notice in grouped.notices)
        else:
            sums = scan_patches(overlay, workers, neighbours=neighbours, needs=needs)
    names = list(LAND_CLASSES) if grouping else None
    table = metrics_table(Landscapes(sums), chosen, ids=assessed.labels["id"], class_names=names)
    return table.assign(data_origin=SIMULATED.en) if raster.simulated else table


def _read_units(
    source: LayerSource | None,
    *,
    id: str | None,
    layer: str | None,
    encoding: str | None,
    name: str | None = None,
    grid_m: float | None = None,
    raster: Grid | None = None,
) -> AssessedUnits:
    """Without a source or a grid, the one unit has no shape, which stands for the whole raster."""
    if grid_m is not None and not (isinstance(grid_m, Real) and grid_m > 0):
        raise InputError(f"`grid_m` is {grid_m!r:.60}. Give a size in metres, such as 5000.")
    file = None if source is None else as_layer_file(source, layer=layer, encoding=encoding)
    if file is None:
        given = {"id": id, "name": name, "layer": layer, "encoding": encoding}
        if unused := [key for key, value in given.items() if value is not None]:
            raise InputError(
                f"`{unused[0]}` goes with `units`. Name the boundaries, or leave it out."
            )
        if grid_m is None:
            return AssessedUnits(labels=pd.DataFrame({"id": [WHOLE], "name": WHOLE}))
    units = read_assessed_units(file, id=id, name=name, grid_m=grid_m, raster=raster)
    tell(notice.en for notice in units.notices)
    return units
