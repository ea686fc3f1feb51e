"""The data behind a run: a list for the report, and fingerprints for run.json."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

from ecohealth import __version__
from ecohealth.health.inputs import HealthInputs
from ecohealth.output.handover import InputFile
from ecohealth.raster.mosaic import Mosaic
from ecohealth.scratch import file_sha256
from ecohealth.stability.inputs import SurveyInputs
from ecohealth.study.year_rasters import YearRasters
from ecohealth.tables.paths import legible, reading_of
from ecohealth.vocabulary.column import NOTHING
from ecohealth.vocabulary.text import Text, series, verbatim

LIBRARIES = (
    *("numpy", "scipy", "pandas", "numba", "rasterio", "geopandas", "shapely", "pyproj"),
    *("pyogrio", "libpysal", "esda", "matplotlib"),
)
CELLS = Text("{size:,.0f} m cells, {crs}", "像元 {size:,.0f} 米，{crs}")
ROWS = Text("{n:,} rows", "{n:,} 行")


def input_files(
    inputs: HealthInputs | SurveyInputs, year_rasters: Sequence[YearRasters], folder: Path
) -> Iterator[InputFile]:
    """The report's list of the data used."""

    def named(role: Text, files: Sequence[Path], detail: Text = NOTHING) -> InputFile:
        more = f" (+{len(files) - 1})" if len(files) > 1 else ""
        return InputFile(role, shown_path(files[0], folder) + more, detail)

    if isinstance(inputs, SurveyInputs):
        rows = ROWS.format(n=len(inputs.quadrats.labels))
        yield named(Text("Quadrats", "样方"), inputs.quadrats.files, rows)
        if inputs.site.species:
            yield named(Text("Species", "物种"), [inputs.site.species.path])
    else:
        if inputs.site.units.path:
            count = Text("{n:,} units", "{n:,} 个评价单元").format(n=len(inputs.units.labels))
            yield named(Text("Boundaries", "边界"), [inputs.site.units.path], count)
        yield from (named(Text("Table", "数据表"), [table.path]) for table in inputs.site.table)
    for rasters in year_rasters:
        year, legend = rasters.year or "", rasters.landuse.legend.name
        cells = _cells(rasters.raster, rasters.landuse.overlay.cell_size_m)
        detail = Text("{cells}; legend {legend}", "{cells}；分类体系 {legend}")
        role = Text("Land use {year}", "土地利用 {year}").format(year=year)
        yield named(role, rasters.raster.main_files, detail.format(cells=cells, legend=legend))
        if (ndvi_source := rasters.ndvi_source) and ndvi_source.surface:
            raster, overlay = ndvi_source.surface.raster, ndvi_source.surface.overlay
            about = [verbatim(words) for words in (ndvi_source.sensor, ndvi_source.level) if words]
            files = [scene.files[0] for scene in ndvi_source.scenes] or raster.main_files
            yield named(
                verbatim(f"NDVI {year}"),
                files,
                series([_cells(raster, overlay.cell_size_m), *about]),
            )
    yield from (named(verbatim(one.name), one.files) for one in inputs.quantities if one.files)


def _cells(raster: Mosaic, size_m: float) -> Text:
    return CELLS.format(size=size_m, crs=raster.grid.crs_name)


def provenance(
    files: Iterable[Path], year_rasters: Sequence[YearRasters], folder: Path
) -> dict[str, Any]:
    """Fingerprints, the grids that were measured on, and versions."""
    distinct = sorted({file.absolute() for file in files if file.is_file()})
    with ThreadPoolExecutor() as pool:
        prints = list(pool.map(_fingerprint, distinct))
    return {
        "inputs": [
            {"path": shown_path(file, folder), **one}
            for file, one in zip(distinct, prints, strict=True)
        ],
        "grids": [_grid(rasters) for rasters in year_rasters],
        "versions": {"ecohealth": __version__, "python": python_version()}
        | {name: version(name) for name in LIBRARIES},
    }


def shown_path(file: Path, folder: Path) -> str:
    """Results are handed on, and must not carry the names of the user's own folders."""
    path, base = Path(os.path.abspath(file)), Path(os.path.abspath(folder))  # noqa: PTH100
    if path.is_relative_to(base):
        return legible(path.relative_to(base).as_posix())
    return legible(path.name)


def _fingerprint(file: Path) -> dict[str, object]:
    with reading_of(file):
        return {"bytes": file.stat().st_size, "sha256": file_sha256(file)}


def _grid(rasters: YearRasters) -> dict[str, object]:
    grid = rasters.raster.grid
    return {
        "year": rasters.year,
        "crs": grid.crs.to_wkt(),
        "transform": list(grid.transform[:6]),
        "width": grid.width,
        "height": grid.height,
        "cell_size_m": rasters.landuse.overlay.cell_size_m,
        "warped_tiles": [
            Path(one.tile.address).name for one in rasters.raster.placed if one.warped
        ],
    }
