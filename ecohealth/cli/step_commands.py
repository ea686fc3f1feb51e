"""The commands for single steps."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import ecohealth
from ecohealth.cli import options
from ecohealth.cli.terminal import note, plain, show
from ecohealth.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

LEGEND = "A built-in legend, such as clcd or worldcover, or a TOML file."
LAYER_OPTIONS = ("layer", "encoding", "where", "dissolve")


@click.command()
@options.land_use
@click.option("--legend", required=True, metavar="NAME|FILE", help=LEGEND)
@options.name
@options.ndvi_file
@options.system
@click.option(
    "--natural",
    multiple=True,
    type=options.LAND_CLASS,
    help="A class that counts as natural. Can be repeated. By default forest, grassland and water.",
)
@click.option("--resilience", type=click.Choice(["default", "published"]), default="default")
@click.option(
    "--vital-class",
    type=options.LAND_CLASS,
    default="forest",
    help="The class whose own pattern is graded.",
)
@options.workers
@options.output("OUT.csv", "The table to write.")
def indicators(output: Path, **chosen: Any) -> None:
    """Measure the health indicators of each unit."""
    ndvi, units = _ndvi(chosen), _units(chosen)
    landuse = _land_use(chosen)
    inputs = [*landuse.patterns, *(ndvi.patterns if ndvi else ()), chosen["legend"]]
    chosen["natural"] = chosen["natural"] or None
    _write(
        lambda: ecohealth.indicators(landuse, ndvi=ndvi, units=units, **chosen),
        output,
        [*inputs, *(units.files if units else ())],
    )


@click.command()
@options.land_use
@click.option("--legend", metavar="NAME|FILE", help=f"{LEGEND} Without one, each code is a class.")
@click.option("--metric", "metrics", multiple=True, metavar="NAME", help="By default, all.")
@options.workers
@options.output("OUT.csv", "The table to write.")
def metrics(output: Path, **chosen: Any) -> None:
    """Measure FRAGSTATS's landscape metrics, by class and by unit."""
    units = _units(chosen)
    landuse = _land_use(chosen)
    chosen["metrics"] = [name for names in chosen["metrics"] for name in names.split(",")]
    inputs = [*landuse.patterns, *(units.files if units else ()), chosen["legend"]]
    _write(lambda: ecohealth.metrics(landuse, units=units, **chosen), output, inputs)


@click.command()
@click.argument("scenes", nargs=-1, type=options.PATH)
@click.option("--method", type=click.Choice(["maximum", "median", "mean"]), default="maximum")
@click.option("--months", metavar="6,7,8", help="Use only the scenes of these months.")
@click.option("--red", type=options.PATH, metavar="FILE", help="A plain band, in place of scenes.")
@click.option("--nir", type=options.PATH, metavar="FILE", help="Its near-infrared partner.")
@click.option("--red-band", type=int, metavar="N", help="Red's number in a stack, from 1.")
@click.option("--nir-band", type=int, metavar="N", help="Near infrared's number in a stack.")
@click.option("--crs", help="Of plain bands that declare none, such as EPSG:32648.")
@click.option("--nodata", type=float, metavar="X", help="A further fill value of plain bands.")
@click.option("--scale", type=float, metavar="X", help="Their reflectance is the number × scale")
@click.option("--offset", type=float, metavar="X", help="+ offset.")
@options.workers
@options.output("OUT.tif", "The cloud-optimised GeoTIFF to write.")
def ndvi(scenes: tuple[Path, ...], months: str | None, **chosen: Any) -> None:
    """Make NDVI from Landsat, Sentinel-2 or MOD13 scenes."""
    numbers = (months or "").replace(",", " ").split()
    if not all(number.isdecimal() for number in numbers):
        raise InputError(f'--months is "{months}". Give numbers, such as 6,7,8.')
    composite = ecohealth.ndvi(scenes, months=[*map(int, numbers)] or None, **chosen)
    for scene in composite.scenes:
        show(plain(f"Used {scene.name}"))
    show(plain(f"Wrote {composite.path}: {composite.valid_share:.0%} of it has an NDVI."))


@click.command()
@click.argument("table", type=options.PATH)
@click.option("--id", default="id", metavar="FIELD", help="The column that tells the units apart.")
@click.option("--standard", default="jenks", metavar="jenks|yunnan|MODEL.json")
@click.option("--scaled", is_flag=True, help="The values are already on the standard's scale.")
@click.option("--vital-class", type=options.LAND_CLASS, help="If it was not forest.")
@options.system
@options.sheet
@click.option("--encoding", metavar="NAME", help="The table's encoding, such as gb18030.")
@options.seed
@options.output("OUT.csv", "The table to write.")
def grade(table: Path, output: Path, **chosen: Any) -> None:
    """Grade a table of indicators. Its years are pooled."""
    from ecohealth.tables.paths import local_path

    _write(
        lambda: ecohealth.grade(table, **chosen), output, [local_path(table), chosen["standard"]]
    )


@click.command()
@click.argument("units", metavar="LAYER", type=options.PATH)
@options.id
@click.option("--column", required=True, metavar="NAME", help="The values to test.")
@click.option("--table", type=options.PATH, metavar="FILE", help="Take the column from here.")
@options.sheet
@click.option("--table-encoding", metavar="NAME", help="The table's encoding, such as gb18030.")
@options.name
@options.layer_file
@options.layer_crs
@click.option(
    "--neighbours", type=click.Choice(["queen", "rook", "nearest", "distance"]), default="queen"
)
@click.option("--k", type=int, default=4, metavar="N", help="How many nearest neighbours.")
@click.option("--distance-m", type=float, metavar="X", help="The reach of `distance`.")
@click.option("--draws", type=int, default=9999, metavar="N", help="Of the permutation tests.")
@click.option("--tails", type=click.Choice([2, 1]), default=2, help="1 gives GeoDa's p.")
@options.seed
@options.language
@options.output("DIR", "The folder to write.")
def spatial(units: Path, output: Path, language: Any, crs: str | None, **chosen: Any) -> None:
    """Find Moran's I and LISA clusters of a column, year by year."""
    from ecohealth.cli.summaries import show_table

    layer = _layer(units, chosen, crs)
    found = ecohealth.clusters(layer, **chosen)
    for notice in found.write(output, language=language):
        note(notice)
    show_table(found.moran)
    show(plain(f"Results are in {output.absolute()}."))


@click.command("map")
@click.argument("units", metavar="LAYER", type=options.PATH)
@click.option("--column", required=True, metavar="NAME", help="The values to draw.")
@click.option("--labels", metavar="FIELD", help="The field that labels the units.")
@click.option("--title", help="By default, the column's name.")
@click.option("--source", default="", help="The credit line.")
@options.layer_file
@options.layer_crs
@click.option(
    "--id", metavar="FIELD", help="What --dissolve merges by. By default --labels, or the value."
)
@options.language
@options.output("OUT.png", "Or .pdf or .svg.")
def map_command(units: Path, crs: str | None, **chosen: Any) -> None:
    """Draw any column of any layer, ready to print."""
    layer = _layer(units, chosen, crs)
    ecohealth.write_map(layer, **chosen)
    show(plain(f"Wrote {chosen['output']}."))


def _layer(path: Path, chosen: dict[str, Any], crs: Any) -> "ecohealth.LayerFile":
    """Takes the layer's options out of those chosen."""
    return ecohealth.LayerFile(path, crs=crs, **{key: chosen.pop(key) for key in LAYER_OPTIONS})


def _units(chosen: dict[str, Any]) -> "ecohealth.LayerFile | None":
    """The layer of a command whose --crs is also the rasters'."""
    from ecohealth.vector.crs import SharedCrs

    if (path := chosen.pop("units")) is None:
        _refuse_idle({key: chosen.pop(key) for key in (*LAYER_OPTIONS, "units_crs")}, "--units")
        return None
    shared = chosen["crs"] and SharedCrs(chosen["crs"])
    return _layer(path, chosen, chosen.pop("units_crs") or shared)


def _ndvi(chosen: dict[str, Any]) -> "ecohealth.RasterFile | None":
    """Takes the NDVI's options out of those chosen."""
    given = {key: chosen.pop(key) for key in list(chosen) if key.startswith("ndvi_")}
    if not (paths := chosen.pop("ndvi")):
        _refuse_idle(given, "--ndvi")
        return None
    about = {key.removeprefix("ndvi_"): value for key, value in given.items()}
    return ecohealth.RasterFile(paths, **about | {"crs": about["crs"] or chosen["crs"]})


def _land_use(chosen: dict[str, Any]) -> "ecohealth.RasterFile":
    """Takes the raster's options out of those chosen."""
    about = {key: chosen.pop(key) for key in ("band", "variable", "crs", "nodata")}
    return ecohealth.RasterFile(chosen.pop("landuse"), **about)


def _refuse_idle(given: dict[str, Any], needed: str) -> None:
    for key, value in given.items():
        if value is not None and value is not False:
            option = f"--{key.replace('_', '-')}"
            raise InputError(f"{option} goes with {needed}. Add that, or leave out {option}.")


def _write(make: Callable[[], "pd.DataFrame"], output: Path, inputs: Iterable[Any]) -> None:
    """The output is checked before the table is made."""
    from ecohealth.output.csv_file import write_csv
    from ecohealth.output.staging import staged_file

    if output.suffix.lower() not in (".csv", ".txt"):
        raise InputError(f"{output}: the table is written as CSV. End the name with .csv.")
    with staged_file(output, inputs=[Path(path) for path in inputs if path]) as staged:
        table = make()
        write_csv(table, staged)
    show(plain(f"Wrote {output}: {len(table):,} row{'s' * (len(table) != 1)}."))


COMMANDS = [indicators, metrics, ndvi, grade, spatial, map_command]
