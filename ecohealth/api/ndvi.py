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
    """Make an NDVI raster from satellite scenes or from a red and a near-infrared band.

    Give one of these: `scenes`; `red` and `nir`; or one stack of bands as `scenes`, with `red_band`
    and `nir_band`.

    Parameters
    ----------
    scenes : str, Path, list or RasterFile, optional
        Landsat, Sentinel-2 or MOD13 scenes, or one raster that holds both bands.
    output : str or Path
        The cloud-optimised GeoTIFF to write.
    method : {"maximum", "median", "mean"}, default "maximum"
        How several scenes are combined.
    months : list of int, optional
        Use only the scenes of these months, such as `[6, 7, 8]`.
    red : str, Path or RasterFile, optional
        A raster of the red band.
    nir : str, Path or RasterFile, optional
        A raster of the near-infrared band.
    red_band : int, optional
        The number of the red band in its file. The first band is 1.
    nir_band : int, optional
        The number of the near-infrared band in its file.
    crs : str or int, optional
        The CRS of bands that declare none, such as `"EPSG:32648"`.
    nodata : float, optional
        A stored value of the bands that means no data, besides any that they declare.
    scale : float, optional
        The factor that turns the stored numbers of the bands into reflectance.
    offset : float, optional
        The number that is added to the reflectance after `scale`.
    threads : int, optional
        The number of threads. By default, one for each processor core, up to 8.
    scheduler : str, optional
        The address of a Dask cluster to use instead of threads.

    Returns
    -------
    Composite
        It has the `path` of the file, the `scenes` that were used, and `valid_share`, the share of
        the cells that have an NDVI.

    Examples
    --------
    A red reflectance of 0.1 and a near-infrared reflectance of 0.4 give an NDVI of 0.6:

    >>> import numpy as np
    >>> import rasterio
    >>> import ecohealth
    >>> bands = np.array([np.full((2, 2), 0.1), np.full((2, 2), 0.4)])
    >>> place = {"crs": 32648, "transform": rasterio.Affine(30, 0, 450000, 0, -30, 2800000)}
    >>> with rasterio.open("stack.tif", "w", "GTiff", 2, 2, 2, dtype="float32", **place) as file:
    ...     file.write(bands)
    >>> composite = ecohealth.ndvi("stack.tif", red_band=1, nir_band=2, output="ndvi.tif")
    >>> with rasterio.open(composite.path) as file:
    ...     print(round(float(file.read(1)[0, 0]) * file.scales[0], 2))
    0.6
    """
    output = as_path(output)
    facts = {"crs": crs, "nodata": nodata, "scale": scale, "offset": offset}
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
