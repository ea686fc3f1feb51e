"""NetCDF's axes of longitude and latitude, which need no CRS beside them."""

import re
from dataclasses import replace

from rasterio.io import DatasetReader

from ecohealth.errors import InputError
from ecohealth.raster.location import Location

_EAST, _NORTH = (re.compile(f"degrees?[_ ]?({side})") for side in ("e|east", "n|north"))


def longitude_axis(dataset: DatasetReader) -> str | None:
    """Its name, if the raster's axes are longitude and latitude."""
    units = {
        tag.removesuffix("#units"): text.lower()
        for tag, text in dataset.tags().items()
        if tag.endswith("#units")
    }
    if not any(map(_NORTH.fullmatch, units.values())):
        return None
    return next((axis for axis, unit in units.items() if _EAST.fullmatch(unit)), None)


def refuse_swapped_axes(dataset: DatasetReader, location: Location) -> None:
    """GDAL takes the last axis for the longitude, whichever it is."""
    if dataset.driver != "netCDF" or not (axis := longitude_axis(dataset)):
        return
    with replace(location, variable='NETCDF:"{}":' + axis).open() as longitudes:
        middle = longitudes.read(1).mean()
    left, bottom, right, top = dataset.bounds
    if abs((bottom + top) / 2 - middle) < min(dataset.res) < abs((left + right) / 2 - middle):
        raise InputError(
            f"{location}: its longitude comes before its latitude, so it would be read mirrored. "
            "Save it with the axes in the order latitude, longitude, as xarray's `transpose` does."
        )
