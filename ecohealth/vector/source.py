"""What the user names as a layer."""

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
    """A layer that needs more than its path to be read. A plain path or frame does otherwise."""

    path: str | PathLike[str] | GeoDataFrame
    """A file, a folder or archive that holds one, or a GeoDataFrame."""
    layer: str | None = None
    """Which layer, in a file that holds several."""
    encoding: str | None = None
    """Of a shapefile that declares none, such as `"gb18030"`."""
    crs: CrsLike | SharedCrs | None = None
    """For a layer that declares none, or one that its coordinates rule out."""
    where: Filters | None = None
    """The rows to keep, as in `{"city": ["Kunming", "Yuxi"], "name": {"not": ""}}`."""
    dissolve: bool = False
    """Merge the rows that share an id, after `where`."""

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
    """`keywords` are fields that were given beside the source, such as `layer`."""
    file = source if isinstance(source, LayerFile) else LayerFile(source)
    given = {key: value for key, value in keywords.items() if value is not None}
    for key, value in given.items():
        if (own := getattr(file, key)) and own != value:
            raise InputError(f'{file}: `{key}` is given twice, as "{own}" and "{value}". Keep one.')
    return replace(file, **given)
