"""Reads one layer from a file, a geodatabase, a folder or an archive, with the user's options."""

import codecs
import json
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyogrio
from geopandas import GeoDataFrame, GeoSeries
from pandas import DataFrame
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj.exceptions import CRSError
from shapely.errors import ShapelyError

from ecohealth.decoding import ENCODINGS, codec_name, detect, known_encoding
from ecohealth.errors import InputError, listing, suggestion
from ecohealth.limits import UNITS
from ecohealth.progress import tell
from ecohealth.tables.cells import folded
from ecohealth.tables.paths import as_path, local_path, reading_of
from ecohealth.tables.read import frame_table
from ecohealth.tables.table import Filters, Table, conditions
from ecohealth.vector.crs import CrsLike, SharedCrs, settled_crs
from ecohealth.vector.datasets import Dataset, datasets_at, layer_files, main_file, openable

# pyogrio raises UnboundLocalError for a CRS that is not UTF-8.
_ERRORS = DataSourceError, DataLayerError, CRSError, ShapelyError, ValueError, UnboundLocalError

ROW_NUMBER = "FID"
"""The name of the key field in formats that do not name it."""
RAW = "ISO-8859-1"
"""Read in this encoding, each character is one byte of the file."""

# Programs often declare one of these for a file that is in another of them.
_OFTEN_CONFUSED = ("utf-8", "gb18030", "cp1252")
_FIELD_NAME_BYTES = 10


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
        datasets = datasets_at(path, stack)
        layers = [one for found in datasets for one in _layers(found, file.encoding, stack)]
        wanted = None if file.layer is None else str(file.layer)
        return _read(_chosen(layers, wanted, path), file.encoding)


@contextmanager
def _gdal(dataset: Dataset) -> Iterator[None]:
    """Turn GDAL's errors into InputError."""
    try:
        with warnings.catch_warnings():
            # GDAL warns about invalid rings. These are reported later, for each unit.
            warnings.simplefilter("ignore")
            yield
    except _ERRORS as error:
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
        frame = _decoded(frame, dataset, encoding)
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


def _decoded(raw: GeoDataFrame, dataset: Dataset, encoding: str | None) -> GeoDataFrame:
    """Decode the field names and values of a shapefile that was read as `RAW`."""
    # By position, because two field names can be the same after they were cut to ten bytes.
    places = [at for at, dtype in enumerate(raw.dtypes) if dtype.name in ("object", "str")]
    columns = [_not_ascii(raw.columns), *(_not_ascii(raw.iloc[:, at].unique()) for at in places)]
    if not any(columns):
        return raw
    label = dataset.label
    own = codec_name(_declared(dataset))
    if encoding is None and own not in (None, *_OFTEN_CONFUSED):
        encoding = own
    candidates = _OFTEN_CONFUSED if own else ENCODINGS
    expected = "gb18030", own or "cp1252"
    name = encoding or detect(_sample(columns), candidates, expected=expected) or "utf-8"
    try:
        words = {text: _decode(text, name) for column in columns for text in column}
    except UnicodeError:
        raise InputError(
            f'{label}: its text is not in "{name}". Give its true encoding with `encoding`, such '
            'as "gb18030" for Chinese, "utf-8" or "cp1252".'
        ) from None
    if name not in (encoding, own, "gb18030"):
        tell([f'{label}: its text was read as "{name}". If any name looks wrong, give `encoding`.'])
    frame = raw.rename(columns=words)
    for at in places:
        frame.isetitem(at, raw.iloc[:, at].map(lambda text: words.get(text, text)).array)
    return frame


def _not_ascii(values: Iterable[object]) -> list[str]:
    return [text for text in values if isinstance(text, str) and not text.isascii()]


def _sample(columns: list[list[str]]) -> bytes:
    """The texts for the detector, which accepts a cut character only at the very end.

    A field has a width in bytes, so its longest texts may end in the middle of a character.
    """
    whole: list[str] = []
    maybe_cut: list[str] = []
    for texts in columns:
        width = max([_FIELD_NAME_BYTES, *map(len, texts)])
        whole += [text for text in texts if len(text) < width]
        maybe_cut += [text for text in texts if len(text) == width]
    return "\n".join(whole + maybe_cut[-1:]).encode(RAW)


def _decode(text: str, encoding: str) -> str:
    """A character that was cut off at the end is dropped, unless it is the only one."""
    word = codecs.getincrementaldecoder(encoding)().decode(text.encode(RAW))
    return text.encode(RAW).decode(encoding) if word.isascii() else word
