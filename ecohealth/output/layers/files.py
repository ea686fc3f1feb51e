"""Writes the layers in each GIS format, with their QGIS styles."""

import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyogrio
import pyogrio.raw
from geopandas import GeoDataFrame, GeoSeries
from pyogrio.errors import DataLayerError, DataSourceError

from ecohealth.errors import listing
from ecohealth.model.palette import NO_DATA_COLOUR
from ecohealth.output.csv_file import write_csv
from ecohealth.output.layers.dbf import DbfColumn, fit_table
from ecohealth.output.layers.layout import Field, Layer, field_dictionary, lay_out
from ecohealth.output.templates import TEMPLATES
from ecohealth.views.documents import Layers
from ecohealth.vocabulary.terms import NO_DATA
from ecohealth.vocabulary.text import Text

_MOST_OUTLINED = 3000  # With more shapes, their outlines would hide the colours.

_CUT = Text(
    "Some values of {fields} are too long for a shapefile: there, text is cut and numbers are "
    "left out. results.gpkg and results.csv have all of them.",
    "字段 {fields} 的部分取值超出 Shapefile 的长度限制：其中的文本已截断，数值已留空。"
    "results.gpkg 和 results.csv 中保留了完整内容。",
)
_LEFT_OUT = Text(
    "A shapefile has room for 255 fields and 4,000 bytes in a row, so it lacks {fields}. "
    "results.gpkg holds them.",
    "Shapefile 每行最多容纳 255 个字段、4,000 字节，因此未包含 {fields}。"
    "results.gpkg 中保留了这些字段。",
)


def write_layers(view: Layers, folder: Path, *, geojson: bool = False) -> tuple[Text, ...]:
    """Write `results.gpkg`, `shapefile/` and, if asked, `geojson/`. Returns notices."""
    layers = lay_out(view)
    fields = [field for layer in layers for field in layer.fields]
    dictionary = field_dictionary(fields, view.language)

    cut, left_out, kept = [], [], set()
    with _drafts_for(folder / "shapefile") as drafts:
        for layer in layers:
            columns = fit_table(layer, view.first)
            _write_shapefile(layer, columns, drafts / f"{layer.name}.shp", view)
            cut += [name for name, column in columns.items() if not column.is_whole]
            left_out += [field.name for field in layer.fields if field.name not in columns]
            kept |= set(columns)
    in_shapefiles = dictionary["field"].isin(kept)
    write_csv(dictionary[in_shapefiles], folder / "shapefile" / "fields.csv")
    dictionary["shapefile_field"] = dictionary["shapefile_field"].where(in_shapefiles)

    with _drafts_for(folder) as drafts:
        package = drafts / "results.gpkg"
        # Older QGIS and ArcGIS open version 1.2 without a warning.
        version = {"VERSION": "1.2"}
        for layer in layers:
            _write(layer.table, layer.shapes, package, layer=layer.name, dataset_options=version)
        _write(dictionary, None, package, layer="fields")
        _write(_style_table(layers, view), None, package, layer="layer_styles")

    if geojson:
        with _drafts_for(folder / "geojson") as drafts:
            for layer in layers:
                path = drafts / f"{layer.name}.geojson"
                shapes = layer.shapes.to_crs(4326) if layer.shapes.crs else layer.shapes
                _write(layer.table, shapes, path, layer_options={"RFC7946": "YES"})
    return tuple(
        notice.format(fields=listing(dict.fromkeys(names)))
        for notice, names in ((_CUT, cut), (_LEFT_OUT, left_out))
        if names
    )


@contextmanager
def _drafts_for(folder: Path) -> Iterator[Path]:
    """A temporary folder for GDAL to write in. Its files are then copied to `folder`.

    pyogrio reads "!" in a path as the end of an archive's name, and would write elsewhere.
    """
    with TemporaryDirectory(prefix="ecohealth-") as drafts:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "'crs' was not provided")
                # GDAL says this when it drops trailing decimals of a number over 10⁸.
                warnings.filterwarnings("ignore", "Value .* not successfully written")
                yield Path(drafts)
        except (DataLayerError, DataSourceError) as error:
            raise OSError(f"{error} (in the temporary folder {Path(drafts).parent})") from error
        folder.mkdir(exist_ok=True)
        for file in Path(drafts).iterdir():
            shutil.copyfile(file, folder / file.name)


def _write_shapefile(layer: Layer, columns: dict[str, DbfColumn], path: Path, view: Layers) -> None:
    kind = max(layer.shapes.geom_type.dropna().unique(), key=len, default="Unknown")
    # write_dataframe cannot be given the widths of text fields.
    pyogrio.raw.write(
        path,
        layer.shapes.to_wkb().to_numpy(),
        [column.values for column in columns.values()],
        [field.short_name for field in layer.fields if field.name in columns],
        field_mask=[column.missing for column in columns.values()],
        geometry_type=f"{kind} Z" if layer.shapes.has_z.any() else kind,
        promote_to_multi=kind.startswith("Multi"),
        crs=layer.shapes.crs.to_string() if layer.shapes.crs else None,
        encoding="UTF-8",
    )
    style = _qml(layer, layer.styled[0], view, short_names=True)
    path.with_suffix(".qml").write_text(style, encoding="utf-8", newline="\n")


def _write(table: pd.DataFrame, shapes: GeoSeries | None, path: Path, **options: Any) -> None:
    # ArcGIS reads a 64-bit integer as a float.
    small = [
        name
        for name, values in table.items()
        if pd.api.types.is_integer_dtype(values) and not values.abs().gt(np.iinfo("i4").max).any()
    ]
    table = table.astype(dict.fromkeys(small, "Int32"))
    if shapes is not None:
        table = GeoDataFrame(table, geometry=shapes)
    pyogrio.write_dataframe(table, path, **options)


def _qml(layer: Layer, styled: Field, view: Layers, *, short_names: bool) -> str:
    def name(field: Field) -> str:
        return field.short_name if short_names else field.name

    classes = [(value, *entry) for value, entry in view.styles[styled.column.name].items()]
    return TEMPLATES.get_template("layers/style.qml").render(
        field=name(styled),
        # QGIS gives the empty value to whatever has no other class.
        classes=[*classes, ("", NO_DATA(view.language), NO_DATA_COLOUR)],
        points=layer.shapes.geom_type.isin(["Point", "MultiPoint"]).any(),
        outline="#4d4d4d" if len(layer.table) <= _MOST_OUTLINED else None,
        aliases=[(name(field), field.alias(view.language)) for field in layer.fields],
    )


def _style_table(layers: list[Layer], view: Layers) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "f_table_catalog": "",
            "f_table_schema": "",
            "f_table_name": layer.name,
            "f_geometry_column": "geom",
            "styleName": field.name,
            "styleQML": _qml(layer, field, view, short_names=False),
            "styleSLD": "",
            "useAsDefault": field is layer.styled[0],
            "description": field.alias(view.language),
            "owner": "",
            "ui": "",
            "update_time": pd.Timestamp.now("UTC").floor("s"),
        }
        for layer in layers
        for field in layer.styled
    )
