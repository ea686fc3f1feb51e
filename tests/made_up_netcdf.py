"""Small NetCDF files on the grid of `made_up_rasters`, written without GDAL."""

import numpy as np
from made_up_rasters import CORNER
from scipy.io import netcdf_file


def write_netcdf(path, values, *, axis=None, transform=CORNER, **attributes):
    """`axis` is the name, the values and the attributes of a first axis. The file has no CRS."""
    height, width = values.shape[-2:]
    x = transform.c + transform.a * (np.arange(width) + 0.5)
    y = transform.f + transform.e * (np.arange(height) + 0.5)
    axes = [
        (name, places, {"units": "m", "standard_name": f"projection_{name}_coordinate"})
        for name, places in [("y", y), ("x", x)]
    ]
    if values.dtype.kind == "u":
        values, attributes = values.view(f"i{values.itemsize}"), attributes | {"_Unsigned": "true"}
    path.parent.mkdir(parents=True, exist_ok=True)
    with netcdf_file(path, "w") as file:
        for name, places, about in [axis, *axes] if axis else axes:
            file.createDimension(name, len(places))
            _fill(file.createVariable(name, "d", (name,)), places, about)
        _fill(file.createVariable("v", values.dtype, tuple(file.dimensions)), values, attributes)
    return path


def _fill(variable, values, attributes):
    variable[:] = values
    for name, value in attributes.items():
        setattr(variable, name, value)
