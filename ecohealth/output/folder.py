"""Writes a finished assessment as one folder."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ecohealth.output.csv_file import write_csv
from ecohealth.output.differences import whole_change
from ecohealth.output.display import all_tables, marked_simulated, measured_columns
from ecohealth.output.handover import Handover
from ecohealth.output.layers.files import write_layers
from ecohealth.output.layers.layout import Theme
from ecohealth.output.report.page import write_report
from ecohealth.output.staging import staged_folder
from ecohealth.output.workbook.book import write_workbook
from ecohealth.progress import track
from ecohealth.vocabulary.text import Text

# Writes into a folder, and may return notices.
Writer = Callable[[Handover, Path], Iterable[Text] | None]


def write_results(
    handover: Handover,
    destination: Path,
    *,
    site: Path | None = None,
    inputs: Iterable[Path] = (),
    map_formats: Sequence[str] = ("png",),
    geojson: bool = False,
) -> tuple[Text, ...]:
    """Write every output, and return what the user should hear about the writing.

    Empty `map_formats` leave out `maps/`.
    """
    writers: list[Writer] = [_tables, _records, _workbook, _report]
    if handover.has_shapes:
        writers.append(partial(_layers, geojson=geojson))
    if map_formats:
        writers.append(partial(_maps, formats=map_formats))
    notices: list[Text] = []
    with staged_folder(
        destination, command="run", site=site, inputs=inputs, notify=notices.append
    ) as folder:
        for write in track(writers, "Writing results", len(writers)):
            notices += write(handover, folder) or ()
    return tuple(notices)


def _tables(handover: Handover, folder: Path) -> None:
    for stem, table in all_tables(handover).items():
        rows = marked_simulated(table, handover.language) if handover.simulated else table
        write_csv(rows, folder / f"{stem}.csv")


def _records(handover: Handover, folder: Path) -> None:
    run = {**handover.run, "simulated": handover.simulated}
    for stem, content in (("model", dict(handover.model)), ("run", run)):
        text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
        (folder / f"{stem}.json").write_text(text + "\n", encoding="utf-8", newline="\n")


def _workbook(handover: Handover, folder: Path) -> None:
    write_workbook(handover, folder / "results.xlsx")


def _report(handover: Handover, folder: Path) -> None:
    write_report(handover, folder / "report.html")


def _layers(handover: Handover, folder: Path, *, geojson: bool) -> Iterable[Text]:
    theme = Theme(
        kind=handover.kind,
        indicators=measured_columns(handover),
        language=handover.language,
        relative=handover.relative,
        simulated=handover.simulated,
        change=whole_change(handover),
    )
    return write_layers(handover.units, folder, theme, geojson=geojson)


def _maps(handover: Handover, folder: Path, *, formats: Sequence[str]) -> Iterable[Text]:
    # Only now is matplotlib needed.
    from ecohealth.output.figures import drawn_language, write_figures

    handover = replace(handover, language=drawn_language(handover.language))
    return write_figures(handover, folder / "maps", formats=formats)
