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
    """Combine all --where options into a table like the `where` of a site file."""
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
    "--language", type=click.Choice(["en", "zh"]), default="en", help="Write maps in this language."
)
seed = click.option("--seed", type=click.IntRange(0), default=0, help="Use this random seed.")
sheet = click.option(
    "--sheet", metavar="NAME", help="Read this sheet of the workbook. By default it is detected."
)
name = click.option(
    "--name", metavar="FIELD", help="Take the names of the units from this field of the layer."
)
id = click.option(
    "--id",
    metavar="FIELD",
    help="Identify the units by this field. It is needed if there are several units.",
)
system = click.option(
    "--system",
    type=click.Choice(["habitat", "eight"]),
    help="Use the habitat indicators, or the paper's eight. The default is habitat, unless the "
    "other inputs imply eight.",
)
table_output = output("OUT.csv", "Write the table to this CSV file.")


def encoding(flag: str, of: str) -> Decorator:
    help = f"Read the {of} in this encoding, such as gb18030. By default it is detected."
    return click.option(flag, metavar="NAME", help=help)


def crs(flag: str, of: str) -> Decorator:
    return click.option(flag, metavar="CRS", help=f"Use this CRS, such as EPSG:32648, for {of}.")


layer_crs = crs("--crs", "a layer that declares none")
layer_file = together(
    click.option("--layer", metavar="NAME", help="Read this layer, if the file holds several."),
    encoding("--encoding", "layer"),
    click.option(
        "--where",
        multiple=True,
        callback=_filters,
        metavar="FIELD=VALUE",
        help="Keep only these rows of the layer. FIELD!=VALUE leaves them out instead. You can "
        "repeat this option.",
    ),
    click.option("--dissolve", is_flag=True, help="Merge the rows that have the same id."),
)
ndvi_file = together(
    click.option(
        "--ndvi",
        multiple=True,
        type=PATH,
        metavar="FILE",
        help="Read NDVI from this raster or these scenes. Repeat this option for several tiles.",
    ),
    click.option(
        "--ndvi-scale",
        type=float,
        metavar="X",
        help="Multiply the stored NDVI by this, such as 0.0001 for NDVI × 10,000. By default the "
        "file's own scale is used.",
    ),
    click.option(
        "--ndvi-offset", type=float, metavar="X", help="Add this to the NDVI after the scale."
    ),
    click.option(
        "--ndvi-nodata", type=float, metavar="X", help="Treat this stored NDVI value as no data."
    ),
    click.option(
        "--ndvi-band", type=int, metavar="N", help="Read this band of the NDVI. The first is 1."
    ),
    click.option(
        "--ndvi-variable", metavar="NAME", help="Read this variable of a NetCDF file of NDVI."
    ),
    crs("--ndvi-crs", "NDVI that declares none. The default is --crs"),
)
workers = together(
    click.option(
        "--threads",
        type=int,
        metavar="N",
        help="Use this many threads. The default is one for each processor core, up to 8.",
    ),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead of on threads."
    ),
)
land_use = together(
    click.argument("landuse", nargs=-1, required=True, type=PATH),
    click.option(
        "--units",
        type=PATH,
        metavar="FILE",
        help="Measure inside these boundaries. By default the whole raster is one unit.",
    ),
    id,
    layer_file,
    crs("--crs", "any input that declares none"),
    crs("--units-crs", "units that declare none. The default is --crs"),
    click.option(
        "--band", type=int, metavar="N", help="Read this band of the land use. The first is 1."
    ),
    click.option(
        "--variable", metavar="NAME", help="Read this variable of a NetCDF file of land use."
    ),
    click.option(
        "--nodata", type=float, metavar="CODE", help="Treat this land-use code as no data too."
    ),
    click.option(
        "--year",
        type=click.IntRange(1000, 9999),
        metavar="N",
        help="Give the year of the rasters. If a file has a band for each year, this selects it.",
    ),
    click.option(
        "--neighbours",
        type=click.Choice([8, 4]),
        default=8,
        help="Join cells into patches through this many neighbours. 4 leaves out the diagonals.",
    ),
)
