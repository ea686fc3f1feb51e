"""The special cases of NetCDF and HDF files: variables, axes, and files that end too early."""

import re
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rasterio.io import DatasetReader

from ecohealth.errors import InputError, listing, suggestion
from ecohealth.raster.location import Location, signature
from ecohealth.raster.source import Role

CLASSIC_SIGNATURES = (b"CDF\x01", b"CDF\x02")
# SciPy cannot read the header of a larger file.
MOST_NETCDF_BYTES = 2**31
_EAST, _NORTH = (re.compile(f"degrees?[_ ]?({side})") for side in ("e|east", "n|north"))


def longitude_axis(dataset: DatasetReader) -> str | None:
    """Return the name of the longitude axis, if the axes are longitude and latitude."""
    units = {
        tag.removesuffix("#units"): text.lower()
        for tag, text in dataset.tags().items()
        if tag.endswith("#units")
    }
    if not any(map(_NORTH.fullmatch, units.values())):
        return None
    return next((axis for axis, unit in units.items() if _EAST.fullmatch(unit)), None)


def check_axes(dataset: DatasetReader, location: Location) -> None:
    """GDAL always treats the last axis as the longitude, even if it is the latitude."""
    if dataset.driver != "netCDF" or not (axis := longitude_axis(dataset)):
        return
    with replace(location, gdal_pattern='NETCDF:"{}":' + axis).open() as longitudes:
        middle = longitudes.read(1).mean()
    left, bottom, right, top = dataset.bounds
    if abs((bottom + top) / 2 - middle) < min(dataset.res) < abs((left + right) / 2 - middle):
        raise InputError(
            f"{location}: its longitude comes before its latitude, so it would be read mirrored. "
            "Save it with the axes in the order latitude, longitude, as xarray's `transpose` does."
        )


def choose_variable(
    dataset: DatasetReader, location: Location, variable: str | None, role: Role
) -> str | None:
    """Return the variable's `Location.gdal_pattern`, or None if it is already the open dataset."""
    own = dataset.tags(1).get("NETCDF_VARNAME") if dataset.count else None
    if dataset.count and variable in (None, own):
        return None
    inner = {name.rpartition(":")[2].lstrip("/"): name for name in dataset.subdatasets}
    known, key = [own] if own else list(inner), role.key("variable")
    if not known:
        remedy = f"Leave out {key}, or check the file." if variable else "Name a raster."
        raise InputError(f"{location} has no variables. {remedy}")
    if variable is None:
        raise InputError(
            f"{location} holds several variables: {listing(known, most=30)}. Name one with {key}."
        )
    if variable not in known:
        raise InputError(f'{location} has no variable "{variable}". {suggestion(variable, known)}')
    if inner[variable].lower().startswith("netcdf:"):
        return 'NETCDF:"{}":' + variable  # Quoted, for a path with a drive or a space.
    return inner[variable].replace(location.gdal_name, "{}")


def is_cut_netcdf(path: Path) -> bool:
    """Whether a classic NetCDF file ends too early. GDAL would read zeros past its end."""
    if signature(path) not in CLASSIC_SIGNATURES or path.stat().st_size >= MOST_NETCDF_BYTES:
        return False
    from scipy.io import netcdf_file

    with warnings.catch_warnings(action="ignore"):
        try:
            netcdf_file(path, mmap=True).close()
        except (ValueError, TypeError, IndexError):
            return True
    return False


def single_coordinates(dataset: DatasetReader, path: Path) -> dict[str, str]:
    """Return the tags that GDAL would give if a variable's single coordinates were axes.

    One time step taken from a series stores its time in this way. Only classic NetCDF is read.
    """
    names = dataset.tags(1).get("coordinates", "").split() if dataset.driver == "netCDF" else []
    if not names or signature(path) not in CLASSIC_SIGNATURES:
        return {}
    from scipy.io import netcdf_file

    tags = {}
    with (
        warnings.catch_warnings(action="ignore"),
        suppress(ValueError, TypeError, IndexError),  # `is_cut_netcdf` reports any damage.
        netcdf_file(path, mmap=True) as file,
    ):
        for name in names:
            if (axis := file.variables.get(name)) is not None and not axis.shape:
                tags[f"NETCDF_DIM_{name}"] = str(axis.data.item())
                for key in "units", "calendar":
                    tags[f"{name}#{key}"] = getattr(axis, key, b"").decode(errors="replace")
    return tags
