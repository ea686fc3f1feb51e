"""What holds for every raster file that is opened: its faults, and whether it is whole."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from rasterio._base import get_dataset_driver
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader
from rasterio.windows import Window, subdivide

from ecohealth.errors import InputError
from ecohealth.tables.paths import reading_of

HDF4_SIGNATURE = b"\x0e\x03\x13\x01"
CLASSIC_NETCDF_SIGNATURES = (b"CDF\x01", b"CDF\x02")
# SciPy cannot follow the header of a larger file.
MOST_NETCDF_BYTES = 2**31
_NOT_REACHED = re.compile("Permission denied|No such file or directory|Too many open files")


@contextmanager
def faults_of(name: object, path: Path | None = None) -> Iterator[None]:
    """Turn GDAL's errors into InputError. `path` is the file or folder that it was reading."""
    try:
        yield
    except (RasterioError, CPLE_BaseError, EOFError, UnicodeDecodeError) as error:
        # GDAL calls a file unknown if it may not read the file's header.
        for part in _parts(path) if path else ():
            check_readable(part)
        cause = str(error.__cause__ or error).rstrip(".")
        if _NOT_REACHED.search(cause):
            raise InputError(
                f"{name}: cannot read it, or a file that it names ({cause}). Check the paths and "
                "your permission to read them."
            ) from error
        raise InputError(
            f"{name}: the raster is cut short, damaged or of an unknown format ({cause}). "
            "Export or download it again."
        ) from error


def check_readable(file: Path) -> None:
    """GDAL and the archive readers would call a locked file damaged."""
    with reading_of(file):
        file.open("rb").close()


def _parts(path: Path) -> list[Path]:
    """The files that may belong to a raster."""
    with reading_of(path):
        parts = path.iterdir() if path.is_dir() else [path, path.with_suffix(".hdr")]
        return [part for part in parts if part.is_file()]


def check_whole(dataset: DatasetReader, band: int, path: Path) -> None:
    """Raise for `faults_of` if the file lacks its end, which no unit may happen to need."""
    driver = dataset.driver
    if dataset.name.startswith("<VRTDataset"):  # A view with a header in UTF-8.
        driver = get_dataset_driver(dataset.files[0])
    if driver == "AAIGrid":
        # From the top: asked for a row far past the cut, GDAL searches without end.
        for rows in subdivide(Window(0, 0, 1, dataset.height), 512, 1):
            dataset.read(band, window=rows)
    elif _reads_zeros_past_its_end(dataset, driver, path):
        raise EOFError("it ends too early")
    elif not dataset.name.startswith("/vsizip/"):  # A zip's own index lies at its end.
        dataset.read(band, window=Window(dataset.width - 1, dataset.height - 1, 1, 1))


def _reads_zeros_past_its_end(dataset: DatasetReader, driver: str, path: Path) -> bool:
    if path.suffix.lower() == ".zip":
        return False
    if driver == "ENVI" and dataset.tags(ns="ENVI").get("file_compression", "0") == "0":
        cells = dataset.count * dataset.width * dataset.height
        return path.stat().st_size < cells * np.dtype(dataset.dtypes[0]).itemsize
    if driver == "netCDF" and _signature(path) in CLASSIC_NETCDF_SIGNATURES:
        return path.stat().st_size < MOST_NETCDF_BYTES and not _netcdf_is_whole(path)
    return False


def _netcdf_is_whole(path: Path) -> bool:
    from scipy.io import netcdf_file

    with warnings.catch_warnings(action="ignore"):
        try:
            netcdf_file(path, mmap=True).close()
        except (ValueError, TypeError, IndexError):
            return False
    return True


def single_coordinates(dataset: DatasetReader, path: Path) -> dict[str, str]:
    """The tags that GDAL would give if a variable's single coordinates were axes.

    One step cut from a series keeps its time in this way. Only classic NetCDF can be asked.
    """
    names = dataset.tags(1).get("coordinates", "").split() if dataset.driver == "netCDF" else []
    if not names or _signature(path) not in CLASSIC_NETCDF_SIGNATURES:
        return {}
    from scipy.io import netcdf_file

    tags = {}
    with (
        warnings.catch_warnings(action="ignore"),
        suppress(ValueError, TypeError, IndexError),  # Damage is for `check_whole` to report.
        netcdf_file(path, mmap=True) as file,
    ):
        for name in names:
            if (axis := file.variables.get(name)) is not None and not axis.shape:
                tags[f"NETCDF_DIM_{name}"] = str(axis.data.item())
                for key in "units", "calendar":
                    tags[f"{name}#{key}"] = getattr(axis, key, b"").decode(errors="replace")
    return tags


def is_hdf4(path: Path) -> bool:
    return path.suffix.lower() == ".hdf" and path.is_file() and _signature(path) == HDF4_SIGNATURE


def hdf4_refusal(name: object, stem: str) -> InputError:
    return InputError(
        f"{name}: HDF4 cannot be read. Convert it to GeoTIFF: in QGIS's OSGeo4W shell, `gdalinfo` "
        "lists its layers, and `gdal_translate LAYER OUTPUT.tif` saves one. Of MOD13, save "
        f"{stem}.NDVI.tif and {stem}.VI_Quality.tif. Or order GeoTIFFs from NASA's AppEEARS."
    )


def _signature(path: Path) -> bytes:
    with reading_of(path), path.open("rb") as file:
        return file.read(4)
