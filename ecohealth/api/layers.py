"""The units of the single steps that measure a raster."""

from typing import Any

import pandas as pd
from geopandas import GeoSeries

from ecohealth.errors import InputError
from ecohealth.progress import tell
from ecohealth.vector.source import LayerSource
from ecohealth.vector.units import WHOLE, read_units


def units_to_measure(
    source: LayerSource | None, **keywords: Any
) -> tuple[pd.DataFrame, GeoSeries | None]:
    """The units' `id` and `name`, and their shapes. Without a source, the whole raster is one."""
    if source is None:
        if idle := [key for key, value in keywords.items() if value is not None]:
            raise InputError(
                f"`{idle[0]}` goes with `units`. Name the boundaries, or leave it out."
            )
        return pd.DataFrame({"id": [WHOLE], "name": WHOLE}), None
    units = read_units(source, **keywords)
    tell(notice.en for notice in units.notices)
    return pd.DataFrame(units.frame[["id", "name"]]), units.frame.geometry
