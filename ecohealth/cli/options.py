"""The kinds of option, and the options that several commands share."""

from collections.abc import Callable, Sequence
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


def text(name: str, metavar: str, help: str, **more: Any) -> Decorator:
    return click.option(name, metavar=metavar, help=help, **more)


def number(name: str, help: str, metavar: str = "X") -> Decorator:
    return text(name, metavar, help, type=float)


def integer(name: str, help: str, default: int | None = None) -> Decorator:
    return text(name, "N", help, type=int, default=default)


def path(name: str, help: str, metavar: str = "FILE", multiple: bool = False) -> Decorator:
    return text(name, metavar, help, type=PATH, multiple=multiple)


def choice(name: str, among: Sequence[object], help: str) -> Decorator:
    """The first choice is the default."""
    return click.option(name, type=click.Choice(among), help=help, default=among[0])


def optional_choice(name: str, among: Sequence[str], help: str) -> Decorator:
    return click.option(name, type=click.Choice(among), help=help)


def land_class(name: str, help: str, **more: Any) -> Decorator:
    return click.option(name, type=LAND_CLASS, help=help, **more)


def flag(name: str, help: str) -> Decorator:
    return click.option(name, is_flag=True, help=help)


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


language = choice("--language", ["en", "zh"], "Write maps in this language.")
seed = click.option("--seed", type=click.IntRange(0), default=0, help="Use this random seed.")
sheet = text("--sheet", "NAME", "Read this sheet of the workbook. By default it is detected.")
name = text("--name", "FIELD", "Take the names of the units from this field of the layer.")
id = text(
    "--id", "FIELD", "Identify the units by this field. It is needed if there are several units."
)
system = optional_choice(
    "--system",
    ["habitat", "eight"],
    "Use the habitat indicators, or the paper's eight. The default is habitat, unless the "
    "other inputs imply eight.",
)
table_output = output("OUT.csv", "Write the table to this CSV file.")


def encoding(name: str, of: str) -> Decorator:
    help = f"Read the {of} in this encoding, such as gb18030. By default it is detected."
    return text(name, "NAME", help)


def crs(name: str, of: str) -> Decorator:
    return text(name, "CRS", f"Use this CRS, such as EPSG:32648, for {of}.")


layer_crs = crs("--crs", "a layer that declares none")
layer_file = together(
    text("--layer", "NAME", "Read this layer, if the file holds several."),
    encoding("--encoding", "layer"),
    text(
        "--where",
        "FIELD=VALUE",
        "Keep only these rows of the layer. FIELD!=VALUE leaves them out instead. You can "
        "repeat this option.",
        multiple=True,
        callback=_filters,
    ),
    flag("--dissolve", "Merge the rows that have the same id."),
)
ndvi_file = together(
    path(
        "--ndvi",
        "Read NDVI from this raster or these scenes. Repeat this option for several tiles.",
        multiple=True,
    ),
    number(
        "--ndvi-scale",
        "Multiply the stored NDVI by this, such as 0.0001 for NDVI × 10,000. By default the "
        "file's own scale is used.",
    ),
    number("--ndvi-offset", "Add this to the NDVI after the scale."),
    number("--ndvi-nodata", "Treat this stored NDVI value as no data."),
    integer("--ndvi-band", "Read this band of the NDVI. The first is 1."),
    text("--ndvi-variable", "NAME", "Read this variable of a NetCDF file of NDVI."),
    crs("--ndvi-crs", "NDVI that declares none. The default is --crs"),
)
workers = together(
    integer(
        "--threads", "Use this many threads. The default is one for each processor core, up to 8."
    ),
    text("--scheduler", "ADDRESS", "Run on this Dask cluster instead of on threads."),
)
land_use = together(
    click.argument("landuse", nargs=-1, required=True, type=PATH),
    path("--units", "Measure inside these boundaries. By default the whole raster is one unit."),
    id,
    layer_file,
    crs("--crs", "any input that declares none"),
    crs("--units-crs", "units that declare none. The default is --crs"),
    integer("--band", "Read this band of the land use. The first is 1."),
    text("--variable", "NAME", "Read this variable of a NetCDF file of land use."),
    number("--nodata", "Treat this land-use code as no data too.", metavar="CODE"),
    text(
        "--year",
        "N",
        "Give the year of the rasters. If a file has a band for each year, this selects it.",
        type=click.IntRange(1000, 9999),
    ),
    choice(
        "--neighbours",
        [8, 4],
        "Join cells into patches through this many neighbours. 4 leaves out the diagonals.",
    ),
)
