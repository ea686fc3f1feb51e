from dataclasses import replace

import pytest
from ecohealth.output.display import show_column
from ecohealth.output.figures.colouring import Subject, colour_column
from ecohealth.output.scales import harmful_columns
from made_up_results import grid, health, stability

from ecohealth.output.report.payload import payload


@pytest.mark.parametrize("run", [health(grid(3)), stability()], ids=["health", "stability"])
def test_a_unit_has_one_colour_in_the_report_and_in_print(run):
    layers = {layer["name"]: layer["classes"] for layer in payload(run, {})["layers"]}
    subject = Subject(kind=run.kind, indicators=run.indicators, harmful=harmful_columns(run))
    for name in (run.measure, *(one.name for one in run.indicators)):
        printed, (lowest, *others) = colour_column(run.units, name, subject), layers[name]
        for value, place in zip(run.units[name], printed.classes, strict=True):
            shown = [lowest, *(one for one in others if value >= one["least"])][-1]
            assert place < 0 or shown["colour"] == printed.key.colours[place]


def test_the_land_around_quadrats_is_labelled_by_the_vital_class():
    run = replace(stability(), run={"settings": {"vital_class": "grassland"}})
    shown = show_column(run, "results", run.units.assign(fn2=1.0), "fn2")
    assert shown.heading == "Grassland fragmentation (per km²)"
