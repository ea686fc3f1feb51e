"""Records which site and data a run came from, for the report and for run.json.

Two site files with the same name share a default output folder. This record tells their results
apart.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from itertools import count
from pathlib import Path
from platform import python_version
from typing import Any

from ecohealth import __version__
from ecohealth.errors import InputError
from ecohealth.model.assessment import InputFile
from ecohealth.output.ledger import read_ledger, route
from ecohealth.progress import tell
from ecohealth.raster.mosaic import Mosaic
from ecohealth.scratch import file_sha256, scratch_folder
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


def site_id(site: Path) -> str:
    """Return a code that identifies a site file, but does not show the names of its folders."""
    return _short_hash(os.fsencode(site.resolve()))


def keep_other_site(folder: Path, site: Path, run: Mapping[str, Any]) -> None:
    """Copy a folder aside if it holds the results of another site file than this run's."""
    record, is_other = b"", False
    with suppress(OSError, ValueError, LookupError, TypeError):
        record = (folder / "run.json").read_bytes()
        earlier = json.loads(record)
        # A project that was renamed or moved is known by its relative path, or by its inputs.
        is_other = not (
            earlier["site_id"] == run["site_id"]
            or read_ledger(folder).site == route(folder, site)
            or _digests(earlier) == _digests(run)
        )
    if not is_other:
        return
    # Reuse an earlier copy, unless the user has emptied it.
    names = (f"{folder.name}-{_short_hash(record + bytes(n))}" for n in count())
    paths = map(folder.with_name, names)
    aside = next(path for path in paths if (path / "run.json").exists() or not path.exists())
    try:
        if not aside.exists():
            _copy(folder, aside)
    except OSError as error:
        raise InputError(
            f"{folder} holds the results of another site file, and they cannot be copied to "
            f"{aside}. Name another folder with -o."
        ) from error
    tell([f"{folder} held the results of another site file. They are kept in {aside}."])


def _digests(run: Mapping[str, Any]) -> list[tuple[str, str]]:
    return sorted((file["path"], file["sha256"]) for file in run["inputs"])


def _copy(folder: Path, aside: Path) -> None:
    skipped = shutil.ignore_patterns("composites", ".ecohealth*.lock")
    with scratch_folder(folder.parent) as scratch:
        shutil.copytree(folder, scratch / "copy", ignore=skipped)
        (scratch / "copy").rename(aside)


def _short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:8]
