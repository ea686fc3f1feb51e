"""The commands that work on a site file, and the one that reworks the paper."""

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
@click.option("--example", type=click.Choice(EXAMPLES), help="An example, with its data.")
@click.option(
    "--kind", type=click.Choice(["health", "stability"]), default="health", help="Of the template."
)
def init(folder: Path, **chosen: Any) -> None:
    """Start a site file: a commented template, or an example."""
    site = plain(ecohealth.init(folder, **chosen))
    step = "Next: ecohealth run" if chosen["example"] else "Fill it in, then: ecohealth check"
    show(f'Wrote {site}. {step} "{site}"')


@click.command()
@click.argument("site", type=options.PATH)
def check(site: Path) -> None:
    """List every problem in a site's inputs, without the long work."""
    if problems := ecohealth.check(site):
        raise InputError(*problems)
    show(f"{plain(site)}: no problems found.")


@click.command()
@click.argument("site", type=options.PATH)
@options.output("DIR", "By default, results/ and the site file's name.", required=False)
@options.workers
def run(site: Path, output: Path | None, **chosen: Any) -> None:
    """Run a site's whole assessment: grades, clusters, maps, layers and the report."""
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
@options.output("DIR", "By default, results/reproduction.", default=Path("results/reproduction"))
@click.option("--seeds", type=int, default=30, metavar="N", help="How many to train with.")
@options.language
def reproduce(output: Path, **chosen: Any) -> None:
    """Rework the Yunnan paper's figures, and set ours beside them."""
    from ecohealth.cli.summaries import show_table
    from ecohealth.output.staging import check_destination

    check_destination(output, command="reproduce", first_file="summary.csv")
    reproduction = ecohealth.reproduce(**chosen)
    for notice in reproduction.write(output):
        note(notice)
    show_table(reproduction.tables["summary"])
    show(plain(f"Tables and figures are in {output}."))


COMMANDS = [init, check, run, reproduce]
