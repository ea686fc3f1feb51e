"""Rewrites the parts of the manual that come from the code: python docs/generate.py"""

import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path

from docstring_parser import DocstringStyle, parse

import ecohealth
from ecohealth.health import site as health
from ecohealth.landscape.levels import Classes, Landscapes
from ecohealth.landscape.metrics import METRICS
from ecohealth.stability import site as stability
from ecohealth.study import site as shared

DOCS = Path(__file__).parent
GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
SECTIONS = {
    "## Both kinds": {
        "At the top": shared.Site,
        "`[spatial]`": shared.Spatial,
        "`[output]`": shared.Output,
        "A raster": shared.RasterSection,
    },
    "## Health": {
        "`[units]`": health.UnitsSection,
        "`[years.YEAR]`": shared.YearSection,
        "`[grading]`": health.Grading,
        "`[table]`": health.TableFile,
        "`[indicators.NAME]`": health.IndicatorEntry,
        "`[drivers.NAME]`": health.Driver,
    },
    '## Stability\n\nWith `kind = "stability"` at the top. `[rasters]` has the keys of a year.': {
        "`[quadrats]`": stability.QuadratsSection,
        "`[indicators.NAME]`": stability.IndicatorEntry,
        "`[species]`": stability.Species,
        "`[grading]`": stability.Scoring,
    },
}


def one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def site_keys() -> Iterator[str]:
    for heading, sections in SECTIONS.items():
        yield f"{heading}\n"
        for title, section in sections.items():
            yield f"### {title}\n"
            if section.__doc__:
                yield one_line(section.__doc__) + "\n"
            yield "| key | default | meaning |\n|---|---|---|"
            own_first = sorted(section.model_fields, key=lambda k: k not in section.__annotations__)
            for name in own_first:
                if (field := section.model_fields[name]).description:
                    key, meaning = field.alias or name, one_line(field.description)
                    yield f"| `{key}` | {default_of(field)} | {meaning} |"
            yield ""


def default_of(field) -> str:
    if field.is_required():
        return "needed"
    return "" if field.default in (None, "", [], {}) else f"`{json.dumps(field.default)}`"


def python_api() -> Iterator[str]:
    members = {name: getattr(ecohealth, name) for name in ecohealth.__all__}
    for name, member in sorted(members.items(), key=lambda item: inspect.isclass(item[1])):
        yield from reference(f"### `{name}`", name, member)
        for key, method in public_members(member, inspect.isfunction).items():
            yield from reference(f"#### `{name}.{key}`", f"{name}.{key}", method)


def public_members(owner, is_wanted) -> dict:
    members = vars(owner).items() if inspect.isclass(owner) else ()
    return {key: one for key, one in members if not key.startswith("_") and is_wanted(one)}


def reference(heading: str, name: str, member) -> Iterator[str]:
    """One entry of the reference, from a numpydoc docstring."""
    text = inspect.getdoc(member)
    doc = parse(text, DocstringStyle.NUMPYDOC)
    yield f"{heading}\n"
    if inspect.isfunction(member):
        yield f"`{name}{signature(member)}`\n"
    yield f"{doc.description.strip()}\n"
    rows = {"param": {}, "attribute": {}}
    for one in doc.params:
        rows[one.args[0]][one.arg_name] = one.type_name, one.description
    for key, one in public_members(member, lambda one: isinstance(one, property)).items():
        if one.__doc__:
            rows["attribute"].setdefault(key, ("", one.__doc__))
    for title, listed in zip(("parameter", "attribute"), rows.values(), strict=True):
        if listed:
            yield f"| {title} | type | meaning |\n|---|---|---|"
            for key, cells in listed.items():
                yield "| " + " | ".join([f"`{key}`", *map(table_cell, cells)]) + " |"
            yield ""
    for title, entries in ("Returns", doc.many_returns), ("Raises", doc.raises):
        for one in entries:
            yield f"**{title}** `{one.type_name}`. {one_line(one.description)}".strip() + "\n"
    for part in text.partition("Examples\n--------\n")[2].split("\n\n"):
        if part:
            yield f"```pycon\n{part}\n```\n" if part.startswith(">>>") else f"{part}\n"


def table_cell(text: str | None) -> str:
    return one_line(text).replace("|", "\\|")


def signature(function) -> str:
    bare = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(bare))


def metric_names() -> Iterator[str]:
    yield "| metric | name | unit | class | landscape | if the class is absent |"
    yield "|---|---|---|---|---|---|"
    for group in metric_groups().values():
        anchor = "-".join(metric.name.lower() for metric in group)
        for metric in group:
            levels = ["✓" if level in metric.formulas else "" for level in (Classes, Landscapes)]
            link, absent = f"[`{metric.name}`](#{anchor})", "0" if metric.absent == 0 else ""
            yield f"| {' | '.join([link, metric.label.en, metric.unit.en, *levels, absent])} |"


def metric_formulas() -> Iterator[str]:
    for docstrings, group in metric_groups().items():
        yield f"### {', '.join(metric.name for metric in group)}\n"
        for docstring in docstrings:
            text, _, example = docstring.partition(">>>")
            yield f"{text}```pycon\n>>>{example}\n```\n"


def metric_groups() -> dict[tuple[str, ...], list]:
    """The metrics, grouped by the docstrings that they share."""
    groups = {}
    for metric in METRICS.values():
        docstrings = dict.fromkeys(map(inspect.getdoc, metric.formulas.values()))
        groups.setdefault(tuple(docstrings), []).append(metric)
    return groups


def current(text: str) -> str:
    """A page with its generated parts brought up to date."""
    parts = {part.__name__: part for part in (site_keys, python_api, metric_names, metric_formulas)}
    return GENERATED.sub(lambda m: m[1] + "\n".join(parts[m[2]]()).strip() + "\n" + m[3], text)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(current(page.read_text("utf-8")), "utf-8", newline="\n")
