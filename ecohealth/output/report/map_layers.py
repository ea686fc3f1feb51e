"""The layers of the report's map: which column each shows, and its classes and colours."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ecohealth.arrays import Floats
from ecohealth.model.palette import CATEGORIES, CLUSTER_COLOURS, DIVERGING, SEQUENTIAL
from ecohealth.output.differences import shown_changes
from ecohealth.output.display import PARTLY_KNOWN, Shown, Swatch, advice_column, grade_legend
from ecohealth.output.handover import Handover
from ecohealth.output.scales import fit_scale, harmful_columns, ramp_of, shades
from ecohealth.vocabulary.terms import CLUSTERS, QUADRANTS
from ecohealth.vocabulary.text import Text
from ecohealth.vocabulary.wording import RELATIVE_GRADES

# Each class has a label, a colour, and either the value that it holds or the least that it holds.
Classes = list[dict[str, Any]]

_FIRMNESS_CUTS = (0.5, 0.75, 0.9)
_ONE_SCALE = Text("The classes are the same in every year.", "各年份采用同一分级。")


def map_layers(
    handover: Handover, results: Mapping[str, Shown], details: Mapping[str, Shown]
) -> list[dict[str, Any]]:
    language, layers = handover.language, []
    on_standard = {"grade", "index", *(group.name for group in handover.groups)}
    for source, shown, classes in _classified(handover, results, details):
        if not classes or shown.values.isna().all():
            continue
        note = shown.column.meaning(language)
        notes = [Text("{}.", "{}。")(language).format(note)] if note else []
        if handover.relative and shown.column.name in on_standard:
            notes.append(RELATIVE_GRADES(language))
        if "least" in classes[0] and len(handover.years) > 1:
            notes.append(_ONE_SCALE(language))
        layers.append(
            {
                "source": source,
                "name": shown.column.name,
                "title": shown.heading,
                "note": Text(" ", "")(language).join(notes),
                "classes": classes,
                "marksPartial": shown.column.name in PARTLY_KNOWN,
            }
        )
    return layers


def _classified(
    handover: Handover, results: Mapping[str, Shown], details: Mapping[str, Shown]
) -> Iterator[tuple[str, Shown, Classes]]:
    language = handover.language
    grades = [
        {"value": grade} | swatch.as_dict() for grade, swatch in grade_legend(handover).items()
    ]
    yield "results", results["grade"], grades
    harmful = harmful_columns(handover)

    def measured(name: str) -> tuple[str, Shown, Classes]:
        shown = results[name]
        return "results", shown, _steps(shown.values.to_numpy(), ramp_of(name, harmful))

    yield measured(handover.measure)
    if "index_change" in details and (periods := shown_changes(handover)):
        changes = np.concatenate([one.index_change for one in periods.values()])
        yield "details", details["index_change"], _steps(changes, DIVERGING)
    for name, terms in (("cluster", CLUSTERS), ("quadrant", QUADRANTS)):
        if name in results:
            colours = {label(language): CLUSTER_COLOURS[key] for key, label in terms.items()}
            yield "results", results[name], _named(colours)
    if (advice := advice_column(handover)) in results:
        labels = [indicator.label(language) for indicator in handover.indicators]
        yield "results", results[advice], _categories(results[advice], labels)
    if handover.kind == "stability" and "group" in results:
        groups = results["group"]
        yield "results", groups, _categories(groups, groups.values.dropna().unique().tolist())
    if "grade_kept" in details:
        kept = details["grade_kept"]
        labels = _between([kept.text(share) for share in _FIRMNESS_CUTS])
        yield "details", kept, _ranges(_FIRMNESS_CUTS, labels, shades(SEQUENTIAL, len(labels)))
    columns = (*handover.groups, *handover.indicators)
    yield from (measured(one.name) for one in columns if one.name in results)


def _named(colours: Mapping[str, str]) -> Classes:
    return [{"value": word} | Swatch(word, colour).as_dict() for word, colour in colours.items()]


def _categories(shown: Shown, words: Sequence[str]) -> Classes:
    """A word keeps its colour while another is absent, if the colours suffice for all."""
    present = set(shown.values.dropna())
    if len(words) > len(CATEGORIES):
        words = [word for word in words if word in present]
    if len(words) > len(CATEGORIES):
        return []
    return _named({w: c for w, c in zip(words, CATEGORIES, strict=False) if w in present})


def _steps(values: Floats, ramp: Sequence[str]) -> Classes:
    """The classes of the printed map of the same values."""
    scale = fit_scale(values, ramp)
    if not scale.colours:
        return []
    is_stepped = len(scale.labels) > len(scale.colours)
    labels = _between(scale.labels[1:-1]) if is_stepped else scale.labels
    return _ranges(scale.cuts.tolist(), labels, scale.colours)


def _between(cuts: Sequence[str]) -> list[str]:
    to = "…" if cuts[0].startswith("−") else "–"  # A dash would run into the minus signs.
    return [f"< {cuts[0]}", *(f"{a} {to} {b}" for a, b in pairwise(cuts)), f"≥ {cuts[-1]}"]


def _ranges(cuts: Sequence[float], labels: Sequence[str], colours: Sequence[str]) -> Classes:
    return [
        {"least": least} | Swatch(label, colour).as_dict()
        for least, label, colour in zip([None, *cuts], labels, colours, strict=True)
    ]
