"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]

PATH = click.Path(path_type=Path)
LAND_CLASS = click.Choice(["cropland", "forest", "grassland", "water", "construction", "unused"])


def together(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def output(metavar: str, help: str, **options: Any) -> Decorator:
    options = options or {"required": True}
    return click.option("-o", "--output", type=PATH, metavar=metavar, help=help, **options)


def _filters(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    """Each --where joins the others as a site file's `where` would hold them."""
    kept: dict[str, list[str]] = {}
    dropped: dict[str, list[str]] = {}
    for condition in given:
        field, equals, value = condition.partition("=")
        if not equals or not field.strip("! "):
            raise click.BadParameter(f'"{condition}" is neither FIELD=VALUE nor FIELD!=VALUE.')
        chosen = dropped if field.endswith("!") else kept
        chosen.setdefault(field.removesuffix("!").strip(), []).append(value)
    if both := kept.keys() & dropped.keys():
        raise click.BadParameter(f'"{both.pop()}" has both = and !=. Keep one of the two.')
    return {**kept, **{field: {"not": values} for field, values in dropped.items()}} or None


language = click.option(
    "--language", type=click.Choice(["en", "zh"]), default="en", help="Of the maps."
)
seed = click.option("--seed", type=click.IntRange(0), default=0, help="Of all that is random.")
sheet = click.option("--sheet", metavar="NAME", help="The table's sheet, in a workbook.")
name = click.option("--name", metavar="FIELD", help="The field that labels the units.")
layer_file = together(
    click.option("--layer", metavar="NAME", help="The layer, in a file that holds several."),
    click.option("--encoding", metavar="NAME", help="The layer's encoding, such as gb18030."),
    click.option(
        "--where",
        multiple=True,
        callback=_filters,
        metavar="FIELD=VALUE",
        help="Keep these rows of the layer. FIELD!=VALUE leaves them out. Can be repeated.",
    ),
    click.option("--dissolve", is_flag=True, help="Merge the rows that share an id."),
)
layer_crs = click.option("--crs", help="Of a layer that declares none, such as EPSG:4326.")
id = click.option(
    "--id", metavar="FIELD", help="The field that tells the units apart, if there are several."
)
year = click.option(
    "--year", type=click.IntRange(1000, 9999), metavar="N", help="The year of the rasters."
)
system = click.option(
    "--system",
    type=click.Choice(["habitat", "eight"]),
    help="The indicators: habitat, the default, or the paper's eight.",
)
ndvi_file = together(
    click.option(
        "--ndvi",
        multiple=True,
        type=PATH,
        metavar="FILE",
        help="A raster, its tiles, or scenes. Can be repeated.",
    ),
    click.option("--ndvi-scale", type=float, metavar="X", help="0.0001 for NDVI × 10,000."),
    click.option("--ndvi-offset", type=float, metavar="X", help="Added after the scale."),
    click.option("--ndvi-nodata", type=float, metavar="X", help="A stored number that is no NDVI."),
    click.option("--ndvi-band", type=int, metavar="N", help="Of NDVI that has several."),
    click.option("--ndvi-variable", metavar="NAME", help="Of a NetCDF file that has several."),
    click.option("--ndvi-crs", metavar="CRS", help="Of NDVI that has none, if it is not --crs."),
)
workers = together(
    click.option("--threads", type=int, metavar="N", help="By default one for each core, up to 8."),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead."),
)
land_use = together(
    click.argument("landuse", nargs=-1, required=True, type=PATH),
    click.option("--units", type=PATH, metavar="FILE", help="By default, the whole raster."),
    id,
    layer_file,
    click.option("--crs", help="Of any input that declares none, such as EPSG:32648."),
    click.option("--units-crs", metavar="CRS", help="Of the units alone, if it is not --crs."),
    click.option("--band", type=int, metavar="N", help="Of land use that has several."),
    click.option("--variable", metavar="NAME", help="Of a NetCDF file that has several."),
    click.option("--nodata", type=float, metavar="CODE", help="A further code for no data."),
    year,
    click.option("--neighbours", type=click.Choice([8, 4]), default=8, help="The patch rule."),
)
