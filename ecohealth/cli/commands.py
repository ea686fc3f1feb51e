"""The commands: those that work on a site file, and the single steps."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import ecohealth
from ecohealth.cli import options
from ecohealth.cli.terminal import note, plain, show
from ecohealth.errors import InputError
from ecohealth.examples import EXAMPLES


@click.command()
@click.argument("folder", type=options.PATH)
@options.optional_choice(
    "--example", EXAMPLES, "Copy this example with its data, instead of writing a template."
)
@options.choice(
    "--kind", ["health", "stability"], "Write the template for this kind of assessment."
)
def init(folder: Path, **chosen: Any) -> None:
    """Write a site file into FOLDER: a template or an example."""
    site = plain(ecohealth.init(folder, **chosen))
    step = "Next: ecohealth run" if chosen["example"] else "Fill it in, then: ecohealth check"
    show(f'Wrote {site}. {step} "{site}"')


@click.command()
@click.argument("site", type=options.PATH)
def check(site: Path) -> None:
    """List the problems in a site file and its data, quickly."""
    if problems := ecohealth.check(site):
        raise InputError(*problems)
    show(f"{plain(site)}: no problems found.")


@click.command()
@click.argument("site", type=options.PATH)
@options.output(
    "DIR",
    "Write to this output folder. The default is results/NAME, after the site file.",
    required=False,
)
@options.workers
def run(site: Path, output: Path | None, **chosen: Any) -> None:
    """Run the whole assessment of a site file, and write its results."""
    from ecohealth.api.assess import assess_into
    from ecohealth.cli.summaries import show_result

    folder = output or Path("results", site.absolute().stem)
    result = assess_into(site, folder, keep_other_sites=output is None, **chosen)
    show_result(result)
    note(*result.notices)
    show(plain(f"Results are in {folder.absolute()}. Open report.html first."))


@click.command()
@options.output("DIR", "Write to this output folder.", default=Path("results/reproduction"))
@options.integer("--seeds", "Train the networks with this many random seeds.", default=30)
@options.language
def reproduce(output: Path, **chosen: Any) -> None:
    """Repeat the Yunnan paper's results, and compare ours with them."""
    from ecohealth.cli.summaries import show_table
    from ecohealth.output.staging import check_destination

    check_destination(output, command="reproduce", first_file="summary.csv")
    reproduction = ecohealth.reproduce(**chosen)
    note(*reproduction.write(output))
    show_table(reproduction.tables["summary"])
    show(plain(f"Tables and figures are in {output}."))


if TYPE_CHECKING:
    import pandas as pd

MakeTable = Callable[[], "pd.DataFrame"]

LEGEND = "Use this legend: a built-in name, such as clcd or worldcover, or a TOML file."
LAYER_OPTIONS = ("layer", "encoding", "where", "dissolve")


@click.command()
@options.land_use
@options.text("--legend", "NAME|FILE", LEGEND, required=True)
@options.name
@options.number(
    "--grid-m",
    "Measure square cells with sides of this many metres, inside --units or else wherever "
    "there is land use.",
)
@options.path(
    "--cells",
    "With --grid-m, also write the cells with their shapes to this GeoPackage, for maps.",
    metavar="OUT.gpkg",
)
@options.ndvi_file
@options.system
@options.land_class(
    "--natural",
    "Count this class as natural land. You can repeat this option. The default is forest, "
    "grassland and water.",
    multiple=True,
)
@options.choice(
    "--resilience",
    ["default", "published"],
    "Use the system's resilience coefficients, or those that the paper published.",
)
@options.land_class(
    "--vital-class", "Measure the pattern of this class by itself too.", default="forest"
)
@options.workers
@options.table_output
def indicators(output: Path, cells: Path | None, **chosen: Any) -> None:
    """Measure the health indicators of each unit."""
    ndvi, units = _ndvi(chosen), _units(chosen)
    landuse = _land_use(chosen)
    inputs = [*landuse.patterns, *(ndvi.patterns if ndvi else ()), chosen["legend"]]
    inputs += units.files if units else []
    chosen["natural"] = chosen["natural"] or None
    if chosen["grid_m"] is None:
        _refuse_unused({"cells": cells}, "--grid-m")
    measure = partial(ecohealth.indicators, landuse, ndvi=ndvi, units=units, **chosen)
    _write(partial(_write_cells, measure, cells, inputs) if cells else measure, output, inputs)


@click.command()
@options.land_use
@options.text("--legend", "NAME|FILE", f"{LEGEND} Without one, each code is a class.")
@options.text(
    "--metric",
    "NAME",
    "Measure only this metric, such as PD. You can repeat this option. The default is all.",
    multiple=True,
)
@options.workers
@options.table_output
def metrics(output: Path, metric: tuple[str, ...], **chosen: Any) -> None:
    """Measure landscape metrics for each unit and class."""
    units = _units(chosen)
    landuse = _land_use(chosen)
    chosen["metrics"] = [name for names in metric for name in names.split(",")]
    inputs = [*landuse.patterns, *(units.files if units else ()), chosen["legend"]]
    _write(lambda: ecohealth.metrics(landuse, units=units, **chosen), output, inputs)


@click.command()
@click.argument("scenes", nargs=-1, type=options.PATH)
@options.choice("--method", ["maximum", "median", "mean"], "Combine several scenes in this way.")
@options.text("--months", "6,7,8", "Use only the scenes of these months.")
@options.path("--red", "Read the red band from this raster, instead of from scenes.")
@options.path("--nir", "Read the near-infrared band from this raster.")
@options.integer("--red-band", "Take red from this band of the file. The first is 1.")
@options.integer("--nir-band", "Take near infrared from this band of the file.")
@options.crs("--crs", "bands that declare none")
@options.number("--nodata", "Treat this stored value of the bands as no data too.")
@options.number("--scale", "Multiply the stored numbers of the bands by this to get reflectance.")
@options.number("--offset", "Add this to the reflectance after the scale.")
@options.workers
@options.output("OUT.tif", "Write the NDVI to this cloud-optimised GeoTIFF.")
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
@options.text("--id", "FIELD", "Identify the units by this column.", default="id")
@options.text(
    "--standard",
    "jenks|yunnan|MODEL.json",
    "Grade by natural breaks in this table, by the paper's standard, or by a saved model.",
    default="jenks",
)
@options.flag("--scaled", "Take the values as already on the scale of the yunnan standard.")
@options.land_class(
    "--vital-class", "Give the vital class that the table was measured with. The default is forest."
)
@options.system
@options.sheet
@options.encoding("--encoding", "table")
@options.seed
@options.table_output
def grade(table: Path, output: Path, **chosen: Any) -> None:
    """Grade a table of indicators, with one standard for all years."""
    from ecohealth.tables.paths import local_path

    inputs = [local_path(table), chosen["standard"]]
    _write(lambda: ecohealth.grade(table, **chosen), output, inputs)


@click.command()
@click.argument("units", metavar="LAYER", type=options.PATH)
@options.id
@options.text("--column", "NAME", "Test the values of this column.", required=True)
@options.path(
    "--table", "Take the column from this table, joined by id. By default it comes from the layer."
)
@options.sheet
@options.encoding("--table-encoding", "table")
@options.name
@options.layer_file
@options.layer_crs
@options.choice(
    "--neighbours",
    ["queen", "rook", "nearest", "distance"],
    "Choose the neighbours of a unit: those that touch it (queen), share a border (rook), "
    "are nearest, or lie within a distance.",
)
@options.integer("--k", "With --neighbours nearest, use this many neighbours.", default=4)
@options.number(
    "--distance-m", "With --neighbours distance, use the units within this many metres."
)
@options.integer("--draws", "Use this many random permutations in each test.", default=9999)
@options.choice(
    "--tails", [2, 1], "Use a two-tailed or a one-tailed test. GeoDa reports the one-tailed p."
)
@options.seed
@options.language
@options.output("DIR", "Write to this output folder.")
def spatial(units: Path, output: Path, language: Any, crs: str | None, **chosen: Any) -> None:
    """Find Moran's I and LISA clusters of a column, year by year."""
    from ecohealth.cli.summaries import show_table

    layer = _layer(units, chosen, crs)
    found = ecohealth.clusters(layer, **chosen)
    note(*found.write(output, language=language))
    show_table(found.moran)
    show(plain(f"Results are in {output.absolute()}."))


@click.command("map")
@click.argument("units", metavar="LAYER", type=options.PATH)
@options.text("--column", "NAME", "Draw the values of this column.", required=True)
@options.text("--labels", "FIELD", "Label the units with this field.")
@click.option("--title", help="Use this title. The default is the name of the column.")
@options.optional_choice(
    "--kind",
    ["health", "stability"],
    "Read the grades as this kind of result. Needed only if the layer does not say it.",
)
@click.option(
    "--source", default="", show_default=False, help="Print this credit line under the map."
)
@options.layer_file
@options.layer_crs
@options.text(
    "--id",
    "FIELD",
    "With --dissolve, merge rows by this field. The default is --labels, or else --column.",
)
@options.language
@options.output("OUT.png", "Write the map to this .png, .pdf or .svg file.")
def map_command(units: Path, crs: str | None, **chosen: Any) -> None:
    """Draw a column of any layer as a map that is ready to print."""
    layer = _layer(units, chosen, crs)
    ecohealth.write_map(layer, **chosen)
    show(plain(f"Wrote {chosen['output']}."))


def _layer(path: Path, chosen: dict[str, Any], crs: Any) -> "ecohealth.LayerFile":
    """Make the layer, and remove its options from `chosen`."""
    return ecohealth.LayerFile(path, crs=crs, **{key: chosen.pop(key) for key in LAYER_OPTIONS})


def _units(chosen: dict[str, Any]) -> "ecohealth.LayerFile | None":
    """Make the layer of units for a command whose --crs is also for the rasters."""
    from ecohealth.vector.crs import SharedCrs

    if (path := chosen.pop("units")) is None:
        _refuse_unused({key: chosen.pop(key) for key in (*LAYER_OPTIONS, "units_crs")}, "--units")
        return None
    shared = chosen["crs"] and SharedCrs(chosen["crs"])
    return _layer(path, chosen, chosen.pop("units_crs") or shared)


def _ndvi(chosen: dict[str, Any]) -> "ecohealth.RasterFile | None":
    """Make the NDVI raster, and remove its options from `chosen`."""
    given = {key: chosen.pop(key) for key in list(chosen) if key.startswith("ndvi_")}
    if not (paths := chosen.pop("ndvi")):
        _refuse_unused(given, "--ndvi")
        return None
    about = {key.removeprefix("ndvi_"): value for key, value in given.items()}
    return ecohealth.RasterFile(paths, **about | {"crs": about["crs"] or chosen["crs"]})


def _land_use(chosen: dict[str, Any]) -> "ecohealth.RasterFile":
    """Make the land-use raster, and remove its options from `chosen`."""
    about = {key: chosen.pop(key) for key in ("band", "variable", "crs", "nodata")}
    return ecohealth.RasterFile(chosen.pop("landuse"), **about)


def _refuse_unused(given: dict[str, Any], needed: str) -> None:
    for key, value in given.items():
        if value is not None and value is not False:
            option = f"--{key.replace('_', '-')}"
            raise InputError(f"{option} goes with {needed}. Add that, or leave out {option}.")


def _write(make: MakeTable, output: Path, inputs: Iterable[Any]) -> None:
    """Check the output file first, then make the table and write it."""
    from ecohealth.output.csv_file import write_csv
    from ecohealth.output.staging import staged_file

    if output.suffix.lower() not in (".csv", ".txt"):
        raise InputError(f"{output}: the table is written as CSV. End the name with .csv.")
    with staged_file(output, inputs=[Path(path) for path in inputs if path]) as staged:
        table = make()
        write_csv(table, staged)
    rows = "row" if len(table) == 1 else "rows"
    show(plain(f"Wrote {output}: {len(table):,} {rows}."))


def _write_cells(make: MakeTable, output: Path, inputs: Iterable[Any]) -> "pd.DataFrame":
    """Check the output file first, then measure the cells, write them and return them."""
    from pyogrio import write_dataframe

    from ecohealth.output.staging import staged_file

    if output.suffix.lower() != ".gpkg":
        raise InputError(
            f"{output}: the cells are written as a GeoPackage. End the name with .gpkg."
        )
    with staged_file(output, inputs=[Path(path) for path in inputs]) as staged:
        cells = make()
        write_dataframe(cells, staged, layer="cells", promote_to_multi=True)
    show(plain(f"Wrote {output}."))
    return cells


COMMANDS = [init, check, run, reproduce, indicators, metrics, ndvi, grade, spatial, map_command]
