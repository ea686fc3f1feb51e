"""Python arguments of the wrong type."""

import pytest
import shapely
from geopandas import GeoDataFrame

import ecohealth
from ecohealth.errors import InputError

UNITS = GeoDataFrame(
    {"city": list("abcdef"), "v": range(6)},
    geometry=[shapely.box(x, 0, x + 1, 1) for x in range(6)],
    crs=4326,
)


@pytest.mark.parametrize("wrong", [["city"], ("city",), {"city"}, UNITS["city"], 5])
@pytest.mark.parametrize("key", ["id", "name", "column"])
def test_a_field_is_one_name(key, wrong):
    with pytest.raises(InputError, match="column"):
        ecohealth.clusters(UNITS, **{"id": "city", "column": "v", key: wrong})


@pytest.mark.parametrize("wrong", ["city", ["city"], "false"])
def test_dissolve_names_no_field(wrong):
    with pytest.raises(InputError, match="merge by as `id`"):
        ecohealth.LayerFile(UNITS, dissolve=wrong)
