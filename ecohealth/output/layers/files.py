"""Writes the layers in each GIS format."""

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
from ecohealth.output.csv_file import write_csv
from ecohealth.output.layers.dbf import DbfColumn, fit_table
from ecohealth.output.layers.fields import field_dictionary
from ecohealth.output.layers.layout import Layer, Theme, lay_out
from ecohealth.output.layers.styles import qml, style_table
from ecohealth.vocabulary.text import Text

_CUT = Text(
    "Some values of {fields} are too long for a shapefile: there, text is cut and numbers are left "
    "out. results.gpkg and results.csv hold them whole.",
    "字段 {fields} 的部分取值超出 Shapefile 的长度限制：其中的文本已截断，数值已留空。"
    "results.gpkg 和 results.csv 中保留了完整内容。",
)
_LEFT_OUT = Text(
    "A shapefile has room for 255 fields and 4,000 bytes in a row, so it lacks {fields}. "
    "results.gpkg holds them.",
    "Shapefile 每行最多容纳 255 个字段、4,000 字节，因此未包含 {fields}。"
    "results.gpkg 中保留了这些字段。",
)


def write_layers(
    units: GeoDataFrame, folder: Path, theme: Theme, *, geojson: bool = False
) -> tuple[Text, ...]:
    """Write `results.gpkg`, `shapefile/` and, if asked, `geojson/`. Returns notices."""
    layers = lay_out(units, theme)
    fields = [field for layer in layers for field in layer.fields]
    dictionary = field_dictionary(fields, theme.language)

    cut, left_out, kept = [], [], set()
    with _drafts_for(folder / "shapefile") as drafts:
        for layer in layers:
            columns = fit_table(layer)
            _write_shapefile(layer, columns, drafts / f"{layer.name}.shp", theme)
            cut += [name for name, column in columns.items() if not column.is_whole]
            left_out += [field.name for field in layer.fields if field.name not in columns]
            kept |= set(columns)
    in_shapefiles = dictionary["field"].isin(kept)
    write_csv(dictionary[in_shapefiles], folder / "shapefile" / "fields.csv")
    dictionary["shapefile_field"] = dictionary["shapefile_field"].where(in_shapefiles)

    with _drafts_for(folder) as drafts:
        package = drafts / "results.gpkg"
        # Version 1.2 opens without a complaint in older QGIS and ArcGIS.
        version = {"VERSION": "1.2"}
        for layer in layers:
            _write(layer.table, layer.shapes, package, layer=layer.name, dataset_options=version)
        _write(dictionary, None, package, layer="fields")
        _write(style_table(layers, theme), None, package, layer="layer_styles")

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
    """A temporary folder for GDAL to write in, whose files are then copied to `folder`.

    pyogrio takes "!" in a path for the end of an archive's name, and would write elsewhere.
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


def _write_shapefile(layer: Layer, columns: dict[str, DbfColumn], path: Path, theme: Theme) -> None:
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
        crs=layer.shapes.crs and layer.shapes.crs.to_string(),
        encoding="UTF-8",
    )
    style = qml(layer, layer.styled[0], theme, short_names=True)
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
