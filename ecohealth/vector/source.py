"""How the user describes a layer: its path, and the options for reading it."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from geopandas import GeoDataFrame, GeoSeries
from pandas import DataFrame

from ecohealth.errors import InputError
from ecohealth.tables.paths import as_path, local_path, reading_of
from ecohealth.tables.table import Filters
from ecohealth.vector.crs import CrsLike, SharedCrs
from ecohealth.vector.datasets import layer_files


@dataclass(frozen=True)
class LayerFile:
    """A vector layer, with the options that are needed to read it.

    Use it in place of a path or a GeoDataFrame in any function that takes a layer.

    Parameters
    ----------
    path : str, path-like or GeoDataFrame
        A shapefile, GeoPackage, GeoJSON, file geodatabase, KML, KMZ or FlatGeobuf file; a folder
        or an archive that holds one; or a GeoDataFrame.
    layer : str, optional
        The name of the layer, if the file holds several.
    encoding : str, optional
        The encoding of a shapefile, GeoJSON or KML file, such as ``"gb18030"``. By default it is
        detected.
    crs : str, int or pyproj.CRS, optional
        The coordinate reference system, such as ``"EPSG:4326"``. Give it if the layer has none,
        or has one that does not fit its coordinates.
    where : dict, optional
        The rows to keep. ``{"city": ["Kunming", "Yuxi"]}`` keeps the rows of two cities, and
        ``{"name": {"not": ""}}`` leaves out the rows that have no name.
    dissolve : bool, default False
        Merge the rows that have the same id into one unit. This is done after `where`.

    Examples
    --------
    Measure two of the districts in a file:

    >>> import ecohealth
    >>> units = ecohealth.LayerFile(
    ...     "data/simulated/districts.geojson", where={"code": ["D0001", "D0002"]}
    ... )
    >>> table = ecohealth.metrics(
    ...     "data/simulated/landuse_2020.tif", metrics=["TA"], units=units, id="code"
    ... )
    >>> table["id"].tolist()
    ['D0001', 'D0002']
    """

    path: str | PathLike[str] | GeoDataFrame
    layer: str | None = None
    encoding: str | None = None
    crs: CrsLike | SharedCrs | None = None
    where: Filters | None = None
    dissolve: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.dissolve, bool | np.bool_):
            raise InputError(
                f"`dissolve` is {self.dissolve!r:.60}. Give True or False, and give the field to "
                "merge by as `id`."
            )

    @property
    def content(self) -> Path | GeoDataFrame:
        if isinstance(self.path, GeoDataFrame):
            return self.path
        if isinstance(self.path, GeoSeries):
            return GeoDataFrame(geometry=self.path)
        if isinstance(self.path, DataFrame):
            raise InputError("The frame has no shapes. Give a GeoDataFrame, or a layer's path.")
        return as_path(self.path, "the path of a layer, a GeoDataFrame or a LayerFile")

    @property
    def files(self) -> list[Path]:
        if not isinstance(path := self.content, Path):
            return []
        with reading_of(path):
            return layer_files(local_path(path))

    def __str__(self) -> str:
        """How messages name the layer."""
        if not isinstance(self.path, str | PathLike):
            return "the layer"
        return f'{self.path}, layer "{self.layer}"' if self.layer else str(self.path)


LayerSource: TypeAlias = LayerFile | str | PathLike[str] | GeoDataFrame


def as_layer_file(source: LayerSource, **keywords: Any) -> LayerFile:
    """`keywords` are fields of `LayerFile` that were given separately, such as `layer`."""
    file = source if isinstance(source, LayerFile) else LayerFile(source)
    given = {key: value for key, value in keywords.items() if value is not None}
    for key, value in given.items():
        if (own := getattr(file, key)) and own != value:
            raise InputError(f'{file}: `{key}` is given twice, as "{own}" and "{value}". Keep one.')
    return replace(file, **given)
