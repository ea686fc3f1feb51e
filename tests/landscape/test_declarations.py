"""Each metric declares its formula, range, source, example, and value for an absent class."""

import doctest
import inspect
import re

import numpy as np
import pytest

from ecohealth.landscape.metrics import METRICS


@pytest.mark.parametrize("name", METRICS)
def test_every_metric_has_a_formula_a_source_and_an_example(name, repository):
    references = (repository / "docs/metrics.md").read_text("utf-8").partition("## References")[2]
    for function in METRICS[name].formulas.values():
        text = inspect.getdoc(function)
        summary, formula, _symbols, limits, source, story, example = text.split("\n\n")
        assert "\n" not in summary
        assert re.search(rf"^    {name} = \S", formula, re.MULTILINE)
        assert limits.startswith("Range: ") and story.startswith("Example: ")

        source = " ".join(source.split())
        assert source.startswith("Source: ")
        cited = re.findall(r"([A-Z][\w, ]+?) \(?(\d{4})\)", source)
        assert cited
        for authors, year in cited:
            assert f"- {authors} ({year})." in references

        # pytest runs the example itself, as a doctest.
        call = doctest.DocTestParser().get_examples(example)[-1]
        assert call.source.startswith("ecohealth.metrics(")
        assert name in call.want.split()


def test_only_amounts_are_0_for_an_absent_class():
    given = {name: metric.absent for name, metric in METRICS.items() if not np.isnan(metric.absent)}
    assert given == dict.fromkeys(["CA", "PLAND", "NP", "PD", "LPI", "TE", "ED", "MESH"], 0)
