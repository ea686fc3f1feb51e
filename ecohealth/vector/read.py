"""Reads one layer from a file, a geodatabase, a folder or an archive."""

import json
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyogrio
from geopandas import GeoDataFrame
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj.exceptions import CRSError
from shapely.errors import ShapelyError

from ecohealth.archives import unpack
from ecohealth.decoding import known_encoding
from ecohealth.errors import InputError, listing, suggestion
from ecohealth.limits import UNITS
from ecohealth.tables.cells import folded
from ecohealth.tables.paths import local_path, reading_of
from ecohealth.tables.read import frame_table
from ecohealth.tables.table import Table, conditions
from ecohealth.vector.crs import settled_crs
from ecohealth.vector.datasets import (
    ARCHIVES,
    Dataset,
    datasets_in,
    is_dataset,
    layer_files,
    main_file,
    openable,
    temporary_folder,
)
from ecohealth.vector.shapefile_text import RAW, decoded
from ecohealth.vector.source import LayerFile, LayerSource, as_layer_file

ROW_NUMBER = "FID"
"""The name of the key field in formats that do not name it."""


@dataclass(frozen=True)
class _Layer:
    dataset: Dataset
    index: int
    name: str


def read_layer(source: LayerSource, **keywords: Any) -> GeoDataFrame:
    """The rows that pass `where`, indexed by their place in the file. Nothing is dissolved.

    `keywords` are fields of `LayerFile`. The CRS is None if neither the layer nor `crs` has one.
    """
    file = as_layer_file(source, **keywords)
    if file.encoding is not None:
        file = replace(file, encoding=known_encoding(file.encoding, file, "`encoding`"))
    content = file.content
    frame = _from_file(content, file) if isinstance(content, Path) else _from_frame(content)
    if file.where is not None and conditions(file.where) and len(frame):
        frame = frame[fields_of(frame, file).passing(file.where)]
    UNITS.enforce(len(frame), file)
    crs = settled_crs(frame.geometry, file.crs, str(file))
    # The stub does not allow None, which removes the CRS.
    return frame.set_crs(crs, allow_override=True)  # type: ignore[arg-type]


def fields_of(frame: GeoDataFrame, file: LayerFile) -> Table:
    """The fields of what `read_layer` returned, with the rows numbered as in the file."""
    return replace(frame_table(frame, str(file)), rows=frame.index.to_numpy() + 1)


def _from_frame(frame: GeoDataFrame) -> GeoDataFrame:
    if frame.active_geometry_name not in frame.columns:
        raise InputError("the layer: it has no geometry. Choose one with `set_geometry`.")
    named = [n for n in frame.index.names if n is not None and n not in frame.columns]
    return (frame.reset_index(named) if named else frame).reset_index(drop=True)


def _from_file(path: Path, file: LayerFile) -> GeoDataFrame:
    path = local_path(path)
    with reading_of(path), ExitStack() as stack:
        path = main_file(path)
        datasets = _datasets(path, stack)
        layers = [one for found in datasets for one in _layers(found, file.encoding, stack)]
        wanted = None if file.layer is None else str(file.layer)
        return _read(_chosen(layers, wanted, path), file.encoding)


def _datasets(path: Path, stack: ExitStack) -> list[Dataset]:
    if is_dataset(path):
        return [Dataset(path, str(path))]
    if path.is_dir():
        return datasets_in(path, str(path))
    if path.suffix.lower() not in ARCHIVES:
        raise InputError(
            f"{path}: this format is not read. Use a shapefile, GeoPackage, GeoJSON, file "
            "geodatabase, KML, KMZ or FlatGeobuf, or a zip archive of one."
        )
    into = temporary_folder(stack) / "contents"
    unpack(path, into)
    if any(into.glob("*.gdbtable")):  # A geodatabase, zipped from inside its folder.
        return [Dataset(into.rename(into.with_suffix(".gdb")), str(path))]
    found = datasets_in(into, str(path))
    return [one for one in found if one.suffix != ".json"] or found


@contextmanager
def _gdal(dataset: Dataset) -> Iterator[None]:
    """Turn GDAL's errors into InputError."""
    try:
        with warnings.catch_warnings():
            # GDAL warns about invalid rings. These are reported later, for each unit.
            warnings.simplefilter("ignore")
            yield
    # pyogrio raises UnboundLocalError for a CRS that is not UTF-8.
    except (
        DataSourceError,
        DataLayerError,
        CRSError,
        ShapelyError,
        ValueError,
        UnboundLocalError,
    ) as error:
        cause = str(error).partition(";")[0].replace(str(dataset.path.absolute()), dataset.label)
        raise dataset.damaged(cause) from error


def _layers(original: Dataset, encoding: str | None, stack: ExitStack) -> list[_Layer]:
    dataset = openable(original, stack)
    if dataset.suffix in (".geojson", ".json", ".shp"):  # These formats hold only one layer.
        return [_Layer(dataset, 0, original.path.stem)]
    content = dataset.checked(encoding)
    with _gdal(dataset):
        listed = pyogrio.list_layers(content)
    return [_Layer(dataset, at, name) for at, (name, kind) in enumerate(listed) if kind]


def _chosen(layers: list[_Layer], wanted: str | None, path: Path) -> _Layer:
    if not layers:
        raise InputError(f"{path}: it holds no layer with shapes. Check that it is the right file.")
    names = [one.name for one in layers]
    if len(set(names)) < len(names):
        places = (one.dataset.label.removeprefix(str(path)).lstrip("/") for one in layers)
        names = [f"{place}:{name}" for place, name in zip(places, names, strict=True)]
    if wanted is None:
        if len(layers) > 1:
            raise InputError(
                f"{path}: it holds several layers: {listing(names, most=30)}. "
                "Name one with `layer`."
            )
        return layers[0]
    for spelling in (str, folded):
        for name, one in zip(names, layers, strict=True):
            if spelling(wanted) in (spelling(name), spelling(one.dataset.path.name)):
                return one
    raise InputError(f'{path}: there is no layer "{wanted}". {suggestion(wanted, names)}')


def _read(layer: _Layer, encoding: str | None) -> GeoDataFrame:
    dataset = layer.dataset
    content = dataset.checked(encoding)
    shapefile = dataset.suffix == ".shp"
    with _gdal(dataset):
        frame = pyogrio.read_dataframe(
            content,
            layer=layer.index,
            encoding=RAW if shapefile else None,
            on_invalid="fix",
            datetime_as_string=True,
            fid_as_index=True,
        )
        keyed = dataset.suffix in (".gpkg", ".gdb")
        key = pyogrio.read_info(content, layer=layer.index)["fid_column"] if keyed else ""
    if not isinstance(frame, GeoDataFrame):
        raise dataset.damaged("it has no shapes")
    if shapefile:
        frame = decoded(frame, declared=_declared(dataset), encoding=encoding, label=dataset.label)
    elif isinstance(content, bytes) and dataset.suffix != ".kml":
        _require_all_features(content, len(frame), dataset.label)
    # A GIS shows the key as a field, but GDAL does not.
    if folded(key := key or ROW_NUMBER) not in map(folded, frame.columns):
        frame[key] = frame.index
    return frame.reset_index(drop=True)


def _require_all_features(geojson: bytes, rows: int, label: str) -> None:
    """GDAL skips a GeoJSON feature whose type is wrong, and does not report it."""
    if max(geojson.count(b'"geometry"'), geojson.count(b'"coordinates"')) <= rows:
        return
    try:
        features = json.loads(geojson, strict=False).get("features")
    except ValueError:  # GDAL accepts some faults, such as a comma after the last feature.
        return
    if isinstance(features, list) and len(features) > rows:
        kinds = [one.get("type") if isinstance(one, dict) else None for one in features]
        wrong = (
            f"{number} ({json.dumps(kind, ensure_ascii=False)})"
            for number, kind in enumerate(kinds, start=1)
            if kind != "Feature"
        )
        raise InputError(
            f'{label}: these features have a wrong "type": {listing(wrong)}. Write '
            '"type": "Feature" in each, or export the layer again from a GIS.'
        )


def _declared(dataset: Dataset) -> str:
    """The encoding in the .cpg file, or else the code page in the header of the .dbf file."""
    for file in layer_files(dataset.path):
        if file.suffix.lower() == ".cpg":
            name = file.read_text("utf-8-sig", "ignore").strip().upper().removeprefix("ANSI ")
            return name.replace("8859", "ISO8859-", 1) if name.startswith("8859") else name
    try:
        with _gdal(dataset):
            name = str(pyogrio.read_info(dataset.path.absolute())["encoding"])
    except InputError:  # The field names are not in the encoding that the header declares.
        return ""
    # This is how GDAL reports the code for "the encoding of the computer that wrote the file".
    return "" if name == RAW else name
