"""NetCDF whose axes are longitude and latitude."""

import numpy as np
import pyproj
import pytest
import rasterio
import shapely
from scipy.io import netcdf_file

import ecohealth
from ecohealth import InputError, RasterFile

LATITUDE = "lat", 50 - (np.arange(10) + 0.5) / 10, "degrees_north"
LONGITUDE = "lon", 10 + (np.arange(20) + 0.5) / 10, "degrees_east"


def forest(path, *axes):
    with netcdf_file(path, "w") as file:
        for name, places, units in axes:
            file.createDimension(name, len(places))
            axis = file.createVariable(name, "d", (name,))
            axis[:], axis.units = places, units
        file.createVariable("cover", "h", tuple(file.dimensions))[:] = 2
    return path


@pytest.mark.parametrize("crs", [None, 4326, 32648])
def test_degrees_need_no_crs_and_take_none_in_metres(tmp_path, crs):
    path = forest(tmp_path / "a.nc", LATITUDE, LONGITUDE)
    outline = shapely.box(10, 49, 12, 50).segmentize(0.01)
    area, _ = pyproj.Geod(ellps="WGS84").geometry_area_perimeter(outline)
    found = ecohealth.indicators(RasterFile(path, crs=crs), legend="clcd")
    assert found["area_km2"].item() == pytest.approx(area / 1e6)


def test_longitude_before_latitude_is_refused(tmp_path):
    path = forest(tmp_path / "a.nc", LONGITUDE, LATITUDE)
    with pytest.raises(InputError, match="its longitude comes before its latitude"):
        ecohealth.indicators(RasterFile(path, crs=4326), legend="clcd")


def test_red_and_near_infrared_follow_the_same_rules(tmp_path):
    def ndvi(*axes):
        red, nir = (forest(tmp_path / name, *axes) for name in ("red.nc", "nir.nc"))
        return ecohealth.ndvi(red=red, nir=nir, output=tmp_path / "ndvi.tif")

    with rasterio.open(ndvi(LATITUDE, LONGITUDE).path) as raster:
        assert (raster.crs.to_epsg(), raster.bounds) == (4326, pytest.approx((10, 49, 12, 50)))
    with pytest.raises(InputError, match="its longitude comes before its latitude"):
        ndvi(LONGITUDE, LATITUDE)
