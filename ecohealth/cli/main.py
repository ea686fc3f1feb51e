"""The `ecohealth` command. Numeric libraries are imported only once a command needs them."""

import gc
import io
import signal
import sys
from collections.abc import Sequence
from typing import Any

import click

import ecohealth
from ecohealth.cli.commands import COMMANDS
from ecohealth.cli.terminal import reporting, say
from ecohealth.errors import InputError, listing
from ecohealth.stopping import Stopped, signals_as_ctrl_c, watching_outputs

# Exit statuses. A shell adds the signal's number to 128, so Ctrl-C gives 130.
INPUT_FAULT, BY_SIGNAL = 2, 128
CHECK_THE_DISK = "Check the path, its permissions and the free space on its disk."
MOST_PROBLEMS = 50


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        with signals_as_ctrl_c(), watching_outputs() as written_outputs:
            try:
                with reporting():
                    return super().invoke(ctx)
            except InputError as error:
                _show_problems(error.problems)
                ctx.exit(INPUT_FAULT)
            except OSError as error:
                place = f"{error.filename}: " if error.filename else ""
                _show_problems([f"{place}{error.strerror or error}. {CHECK_THE_DISK}"])
                ctx.exit(INPUT_FAULT)
            except KeyboardInterrupt as stop:
                if written := written_outputs():
                    say(f"Stopped, but {listing(written)} had already been written in full.")
                else:
                    say("Stopped. Earlier results are untouched.")
                ctx.exit(BY_SIGNAL + (stop.number if isinstance(stop, Stopped) else signal.SIGINT))


def _show_problems(problems: Sequence[str]) -> None:
    for problem in problems[:MOST_PROBLEMS]:
        say(problem, label="Error", colour="red")
    if len(problems) > 1:
        say(f"{len(problems):,} problems.")


@click.group(
    cls=Commands,
    commands=COMMANDS,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "show_default": True,
    },
)
@click.version_option(ecohealth.__version__, prog_name="ecohealth")
def cli() -> None:
    """Grade a region's ecosystems, and score the stability of planted belts.

    To try it, run `ecohealth init demo --example yunnan` and then `ecohealth run demo/site.toml`.
    """


def main() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Imports make many objects but no garbage. Collecting it would take a tenth of a short run.
    gc.set_threshold(1_000_000)
    try:
        # We expand a pattern such as tiles/*.tif ourselves, on Windows too.
        cli(prog_name="ecohealth", windows_expand_args=False)
    finally:
        gc.freeze()
