"""Records the data of a run: a list for the report, and checksums for run.json."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

from ecohealth import __version__
from ecohealth.model.assessment import InputFile
from ecohealth.raster.mosaic import Mosaic
from ecohealth.scratch import file_sha256
from ecohealth.study.inputs import Inputs, ListedInput
from ecohealth.study.year_rasters import YearRasters
from ecohealth.tables.paths import legible, reading_of
from ecohealth.vocabulary.text import Text, series, verbatim

LIBRARIES = (
    *("numpy", "scipy", "pandas", "numba", "rasterio", "geopandas", "shapely", "pyproj"),
    *("pyogrio", "libpysal", "esda", "matplotlib"),
)
CELLS = Text("{size:,.0f} m cells, {crs}", "像元 {size:,.0f} 米，{crs}")
LAND_USE = Text("Land use {year}", "土地利用 {year}")
WITH_LEGEND = Text("{cells}; legend {legend}", "{cells}；分类体系 {legend}")


def input_files(inputs: Inputs, folder: Path) -> Iterator[InputFile]:
    """Return the report's list of the data used."""
    listed = inputs.layers_and_tables()
    for rasters in inputs.year_rasters:
        listed += _listed_rasters(rasters)
    listed += [ListedInput(verbatim(one.name), one.files) for one in inputs.quantities if one.files]
    for role, files, detail in listed:
        name = shown_path(files[0], folder) if files else "DataFrame"
        more = f" (+{len(files) - 1})" if len(files) > 1 else ""
        yield InputFile(role, name + more, detail)


def _listed_rasters(rasters: YearRasters) -> Iterator[ListedInput]:
    year, landuse = rasters.year or "", rasters.landuse
    cells = _cells(rasters.raster, landuse.overlay.cell_size_m)
    detail = WITH_LEGEND.format(cells=cells, legend=landuse.legend.name)
    yield ListedInput(LAND_USE.format(year=year), rasters.raster.main_files, detail)
    if (ndvi := rasters.ndvi_source) and (surface := ndvi.surface):
        about = [verbatim(words) for words in (ndvi.sensor, ndvi.level) if words]
        files = [scene.files[0] for scene in ndvi.scenes] or surface.raster.main_files
        cells = _cells(surface.raster, surface.overlay.cell_size_m)
        yield ListedInput(verbatim(f"NDVI {year}"), files, series([cells, *about]))


def _cells(raster: Mosaic, size_m: float) -> Text:
    return CELLS.format(size=size_m, crs=raster.grid.crs_name)


def provenance(files: Iterable[Path], inputs: Inputs, folder: Path) -> dict[str, Any]:
    """Return the checksums of the files, the grids of the rasters, and the library versions."""
    distinct = sorted({file.absolute() for file in files if file.is_file()})
    with ThreadPoolExecutor() as pool:
        checksums = list(pool.map(lambda file: _checksum(file, folder), distinct))
    return {
        "inputs": checksums,
        "grids": [_grid(rasters) for rasters in inputs.year_rasters],
        "versions": {"ecohealth": __version__, "python": python_version()}
        | {name: version(name) for name in LIBRARIES},
    }


def shown_path(file: Path, folder: Path) -> str:
    """Return a path without the user's own folders, because results are shared with others."""
    path, base = Path(os.path.abspath(file)), Path(os.path.abspath(folder))  # noqa: PTH100
    return legible(path.relative_to(base).as_posix() if path.is_relative_to(base) else path.name)


def _checksum(file: Path, folder: Path) -> dict[str, object]:
    path = shown_path(file, folder)
    with reading_of(file):
        return {"path": path, "bytes": file.stat().st_size, "sha256": file_sha256(file)}


def _grid(rasters: YearRasters) -> dict[str, object]:
    grid, placed = rasters.raster.grid, rasters.raster.placed
    return {
        "year": rasters.year,
        "crs": grid.crs.to_wkt(),
        "transform": list(grid.transform[:6]),
        "width": grid.width,
        "height": grid.height,
        "cell_size_m": rasters.landuse.overlay.cell_size_m,
        "warped_tiles": [Path(str(one.tile.location)).name for one in placed if one.warped],
    }
