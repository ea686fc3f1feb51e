"""Areas and lengths are those on the ground."""

import geopandas as gpd
import numpy as np
import pyproj
import pytest
import shapely
from affine import Affine
from made_up_rasters import patchy, units_from, write

import ecohealth
from ecohealth import RasterFile
from ecohealth.raster.legends import load_legend
from ecohealth.study.year_rasters import open_year
from ecohealth.workers import start_workers

GEOD = pyproj.Geod(ellps="WGS84")
CHINA_LAMBERT = "+proj=lcc +lat_1=25 +lat_2=47 +lon_0=105 +datum=WGS84"
KRASOVSKY = "+proj=aea +lat_1=25 +lat_2=47 +lon_0=105 +ellps=krass +units=m"


def geodesic_km2(units):
    shapes = units.segmentize(shapely.length(units.geometry.array).min() / 400).to_crs(4326)
    return [abs(GEOD.geometry_area_perimeter(shape)[0]) / 1e6 for shape in shapes]


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", Affine(0.05, 0, 100, 0, -0.05, 62)),
        ("EPSG:4490", Affine(0.0003, 0, 100, 0, -0.0002, -25)),
        ("EPSG:4326", Affine(0.05, 0, 100, 0, 0.05, 20)),
        ("EPSG:3857", Affine(5000, 0, 11e6, 0, -5000, 8e6)),
        ("EPSG:2263", Affine(100, 0, 1e6, 0, -100, 2e5)),
        ("EPSG:32648", Affine(20, 0, 5e5, 0, -45, 28e5)),
        ("EPSG:32648", Affine.translation(5e5, 28e5) @ Affine.rotation(20) @ Affine.scale(30, -30)),
        (CHINA_LAMBERT, Affine(1000, 0, 0, 0, -1000, 43e5)),
    ],
)
def test_areas_are_within_a_thousandth_of_geodesic_ones(tmp_path, crs, transform):
    place = {"transform": transform, "crs": crs}
    path = write(tmp_path / "a.tif", patchy((100, 60)), **place)
    units = units_from([shapely.box(0, 0, 60, 30), shapely.box(10, 30, 40, 100)], **place)
    found = ecohealth.indicators(path, legend="clcd", units=units, id="code")
    assert found["area_km2"].tolist() == pytest.approx(geodesic_km2(units), rel=1e-3)
    assert (found["awmpfd"] > 1).all()


def test_edges_in_degrees_have_their_length_on_the_ellipsoid(tmp_path):
    place = {"transform": Affine(0.01, 0, 100, 0, -0.01, 60.01), "crs": "EPSG:4326"}
    for codes, ends in [([[1, 2]], (100, 60, 100, 60.01)), ([[1], [2]], (100, 60, 100.01, 60))]:
        found = ecohealth.metrics(write(tmp_path / "a.tif", np.uint8(codes), **place), metrics="TE")
        assert found["value"][0] == pytest.approx(GEOD.inv(*ends)[2], rel=1e-6)


def test_one_crs_in_two_spellings(tmp_path):
    place = {"transform": Affine(30, 0, -300_000, 0, -30, 2_600_000), "crs": KRASOVSKY}
    path = write(tmp_path / "a.tif", patchy((60, 60)), **place)
    units = units_from([shapely.Point(30, 30).buffer(25)], **place)
    units.set_crs(units.crs.to_wkt("WKT1_ESRI"), allow_override=True).to_file(tmp_path / "u.shp")
    found = [
        ecohealth.metrics(path, units=u, id="code")
        for u in (units, tmp_path / "u.shp", units.to_crs(4326))
    ]
    assert found[0].equals(found[1]) and found[0].equals(found[2])


def test_a_border_along_a_parallel_stays_on_it(tmp_path):
    corner = Affine(500, 0, 350_000, 0, -500, 2_900_000)
    path = write(tmp_path / "a.tif", np.full((400, 600), 2, np.uint8), transform=corner)
    thin = shapely.Polygon([(104, 25), (106, 25), (105, 25.3)])
    units = units_from([thin], transform=Affine.identity(), crs=4326)
    found = ecohealth.indicators(path, legend="clcd", units=units, id="code")
    assert found["area_km2"].item() == pytest.approx(geodesic_km2(units)[0], rel=3e-3)


def test_longitudes_from_0_to_360(tmp_path):
    codes, boxes = patchy((20, 40)), [shapely.box(5, 5, 15, 15)]
    east, west = (Affine(0.1, 0, x, 0, -0.1, 40) for x in (250, -110))
    units = units_from(boxes, transform=west, crs=4326)
    paths = [
        write(tmp_path / f"{t.c}.tif", codes, transform=t, crs="EPSG:4326") for t in (east, west)
    ]
    one, other = (ecohealth.metrics(path, units=units, id="code")["value"] for path in paths)
    np.testing.assert_allclose(one, other, rtol=1e-9)


def test_real_degree_and_utm_rasters(reference):
    cci = ecohealth.indicators(reference / "landcover/podlasie_cci.tif", legend="cci").iloc[0]
    assert cci["coverage"] == 1 and cci["awmpfd"] > 1
    outline = gpd.read_file(reference / "landcover/zion.gpkg")
    zion = ecohealth.indicators(
        reference / "landcover/zion_nlcd2011.tif",
        legend="nlcd",
        units=outline.assign(code="zion"),
        id="code",
    )
    assert zion["area_km2"].item() == pytest.approx(geodesic_km2(outline)[0], rel=1e-3)


@pytest.mark.parametrize("cell_m", [4000, 40_000])
def test_a_unit_the_size_of_china_on_a_lambert_map(tmp_path, cell_m):
    place = {"transform": Affine(cell_m, 0, -26e5, 0, -cell_m, 62e5), "crs": CHINA_LAMBERT}
    step = 400_000 // cell_m
    # Forest in the north-west, where the map is too large, and cropland in the rest.
    whole, corner = shapely.box(0, 0, 12 * step, 10 * step), shapely.box(0, 0, 3 * step, 2 * step)
    codes = np.ones((10 * step, 12 * step), np.uint8)
    later = write(tmp_path / "later.tif", codes, **place)
    codes[: 2 * step, : 3 * step] = 2
    path, units = write(tmp_path / "a.tif", codes, **place), units_from([whole], **place)
    total, forest = geodesic_km2(units_from([whole, corner], **place))
    found = ecohealth.indicators(path, legend="clcd", units=units, id="code").iloc[0]
    assert found["area_km2"] == pytest.approx(total, rel=1e-4)
    assert found["share_forest"] == pytest.approx(forest / total, rel=1e-4)
    largest = ecohealth.metrics(path, metrics="LPI")["value"].max()
    assert largest == pytest.approx(100 - 100 * forest / total, rel=1e-4)

    year_rasters = [
        open_year(RasterFile(p), load_legend("clcd"), units.geometry) for p in (path, later)
    ]
    with start_workers(threads=1) as workers:
        changes = year_rasters[0].landuse.transitions_to(year_rasters[1].landuse, workers, label="")
    assert changes["area_km2"].tolist() == pytest.approx([total - forest, forest], rel=1e-4)
