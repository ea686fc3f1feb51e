"""QGIS styles: as QML text, and as the table in which a GeoPackage carries them."""

import pandas as pd

from ecohealth.model.palette import NO_DATA_COLOUR
from ecohealth.output.layers.fields import Field
from ecohealth.output.layers.layout import Layer, Theme
from ecohealth.output.templates import TEMPLATES
from ecohealth.vocabulary.terms import NO_DATA

_MOST_OUTLINED = 3000  # Beyond this, outlines would hide the colours.


def qml(layer: Layer, styled: Field, theme: Theme, *, short_names: bool) -> str:
    def name(field: Field) -> str:
        return field.short_name if short_names else field.name

    legend = theme.legend(styled.column.name)
    classes = [(value, *entry) for value, entry in legend.items() if value != "no data"]
    return TEMPLATES.get_template("layers/style.qml").render(
        field=name(styled),
        # QGIS gives the empty value to whatever has no other class.
        classes=[*classes, ("", NO_DATA(theme.language), NO_DATA_COLOUR)],
        points=layer.shapes.geom_type.isin(["Point", "MultiPoint"]).any(),
        outline="#4d4d4d" if len(layer.table) <= _MOST_OUTLINED else None,
        aliases=[(name(field), field.alias(theme.language)) for field in layer.fields],
    )


def style_table(layers: list[Layer], theme: Theme) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "f_table_catalog": "",
            "f_table_schema": "",
            "f_table_name": layer.name,
            "f_geometry_column": "geom",
            "styleName": field.name,
            "styleQML": qml(layer, field, theme, short_names=False),
            "styleSLD": "",
            "useAsDefault": field is layer.styled[0],
            "description": field.alias(theme.language),
            "owner": "",
            "ui": "",
            "update_time": pd.Timestamp.now("UTC").floor("s"),
        }
        for layer in layers
        for field in layer.styled
    )
