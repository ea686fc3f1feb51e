"""The single step from scenes to NDVI."""

from ecohealth.errors import InputError
from ecohealth.progress import tell
from ecohealth.raster.source import PathText, RasterFile, RasterSource, expand
from ecohealth.scenes.cache import is_kept
from ecohealth.scenes.composite import Composite, write_ndvi
from ecohealth.scenes.find import described, find_scenes, plain_scene
from ecohealth.scenes.scene import Method, Months, Scene
from ecohealth.stopping import announce, signals_as_ctrl_c
from ecohealth.tables.paths import as_path
from ecohealth.workers import start_workers


def ndvi(
    scenes: RasterSource = (),
    *,
    output: PathText,
    method: Method = "maximum",
    months: Months | None = None,
    red: RasterSource | None = None,
    nir: RasterSource | None = None,
    red_band: int | None = None,
    nir_band: int | None = None,
    crs: str | int | None = None,
    nodata: float | None = None,
    scale: float | None = None,
    offset: float | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Composite:
    """Write the NDVI of Landsat, Sentinel-2 or MOD13 scenes as a cloud-optimised GeoTIFF.

    Or give plain rasters: `red` and `nir`, each a path or a `RasterFile`, or one stack in place of
    the scenes. `red_band` and `nir_band` count from 1. Reflectance is the number × `scale` +
    `offset`. `crs` is for rasters that declare none, and `nodata` is a further fill value.
    The result has the file's `path`, the `scenes` used, and the `valid_share` of its cells.
    """
    output, facts = (
        as_path(output),
        {"crs": crs, "nodata": nodata, "scale": scale, "offset": offset},
    )
    source = described(scenes, **facts)
    if source.patterns and red is None and nir is None:
        found = _scenes_or_stack(source, red_band, nir_band)
    elif red is not None and nir is not None and not source.patterns:
        red, nir = described(red, band=red_band, **facts), described(nir, band=nir_band, **facts)
        found = [plain_scene(red, nir)]
    else:
        raise InputError(
            "Give either scenes, or both --red and --nir, or one stack with --red-band and "
            "--nir-band."
        )
    if is_kept(output):
        raise InputError(f"{output} is a composite of `ecohealth run`. Name another file with -o.")
    announce(output)
    with signals_as_ctrl_c(), start_workers(threads=threads, scheduler=scheduler) as workers:
        composite = write_ndvi(found, output, method=method, months=months, workers=workers)
    tell(notice.en for notice in composite.notices)
    return composite


def _scenes_or_stack(source: RasterFile, red_band: int | None, nir_band: int | None) -> list[Scene]:
    if red_band is not None and nir_band is not None:
        return [plain_scene(described(source, band=red_band), described(source, band=nir_band))]
    if red_band is not None or nir_band is not None:
        raise InputError(f"{source}: a stack needs both --red-band and --nir-band. Give the other.")
    found = find_scenes(expand(source.patterns))
    if source != RasterFile(source.path):
        raise InputError(
            f"{source}: scenes state their own scale, offset, CRS and nodata. Leave those out, or "
            "give the bands as --red and --nir."
        )
    return found
