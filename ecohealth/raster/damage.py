"""Finds raster files that are damaged, incomplete or unreadable, and reports them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from rasterio._base import get_dataset_driver
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader
from rasterio.windows import Window, subdivide

from ecohealth.errors import InputError
from ecohealth.raster.netcdf import is_cut_netcdf
from ecohealth.tables.paths import reading_of

_NOT_REACHED = re.compile("Permission denied|No such file or directory|Too many open files")


@contextmanager
def faults_of(name: object, path: Path | None = None) -> Iterator[None]:
    """Turn GDAL's errors into InputError. `path` is the file or folder that it was reading."""
    try:
        yield
    except (RasterioError, CPLE_BaseError, EOFError, UnicodeDecodeError) as error:
        # GDAL reports an unknown format when it has no permission to read a header.
        for part in _parts(path) if path else ():
            check_readable(part)
        cause = str(error.__cause__ or error).rstrip(".")
        if _NOT_REACHED.search(cause):
            raise InputError(
                f"{name}: cannot read it, or a file that it names ({cause}). Check the paths and "
                "your permission to read them."
            ) from error
        raise InputError(
            f"{name}: the raster is incomplete, damaged or of an unknown format ({cause}). "
            "Export or download it again."
        ) from error


def check_readable(file: Path) -> None:
    """Report a locked file as locked. GDAL and the archive readers would call it damaged."""
    with reading_of(file):
        file.open("rb").close()


def _parts(path: Path) -> list[Path]:
    """The files that may belong to a raster."""
    with reading_of(path):
        parts = path.iterdir() if path.is_dir() else [path, path.with_suffix(".hdr")]
        return [part for part in parts if part.is_file()]


def check_whole(dataset: DatasetReader, band: int, path: Path) -> None:
    """Raise an error for `faults_of` if the file's end is missing, even if no unit needs it."""
    driver = dataset.driver
    if dataset.name.startswith("<VRTDataset"):  # A view with a header in UTF-8.
        driver = get_dataset_driver(dataset.files[0])
    if driver == "AAIGrid":
        # Read from the top. If asked for a row far past the end of the file, GDAL never returns.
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
    return driver == "netCDF" and is_cut_netcdf(path)
