"""The commands that work on a site file, and the one that reproduces the paper."""

from pathlib import Path
from typing import Any

import click

import ecohealth
from ecohealth.cli import options
from ecohealth.cli.terminal import note, plain, show
from ecohealth.errors import InputError
from ecohealth.examples import EXAMPLES


@click.command()
@click.argument("folder", type=options.PATH)
@options.choice(
    "--example", EXAMPLES, "Copy this example with its data, instead of writing a template."
)
@options.choice(
    "--kind",
    ["health", "stability"],
    "Write the template for this kind of assessment.",
    default="health",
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
    from ecohealth.api.destination import default_folder
    from ecohealth.cli.summaries import show_result

    folder = output or default_folder(site)
    result = assess_into(site, folder, keep_other_sites=output is None, **chosen)
    show_result(result)
    for notice in result.notices:
        note(notice)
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
    for notice in reproduction.write(output):
        note(notice)
    show_table(reproduction.tables["summary"])
    show(plain(f"Tables and figures are in {output}."))


COMMANDS = [init, check, run, reproduce]
