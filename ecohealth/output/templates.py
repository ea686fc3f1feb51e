"""The HTML and XML templates, and a result's table in a notebook. All text is escaped."""

from collections.abc import Sequence

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from ecohealth.model.palette import ink_on
from ecohealth.views.documents import Credits
from ecohealth.views.tables import Shown
from ecohealth.vocabulary.terms import SIMULATED

TEMPLATES = Environment(
    loader=PackageLoader("ecohealth", "output"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.policies["json.dumps_kwargs"] = {
    "ensure_ascii": False,
    "allow_nan": False,
    "separators": (",", ":"),
}


def table_html(credits: Credits, columns: Sequence[Shown], notes: Sequence[str]) -> str:
    """All text is escaped."""
    return TEMPLATES.get_template("notebook.html").render(
        name=credits.name,
        simulated=SIMULATED(credits.language) if credits.simulated else "",
        headings=[shown.heading for shown in columns],
        rows=zip(*([_cell(one, value) for value in one.values] for one in columns), strict=True),
        notes=notes,
    )


def _cell(shown: Shown, value: float) -> tuple[str, str]:
    """Its text and its CSS."""
    if pd.isna(value):
        return "", ""
    if shown.style == "grade":
        label, colour = shown.classes[int(value)]
        return label, f"text-align:left;background:{colour};color:{ink_on(colour)}"
    if shown.style == "text":
        return str(value), "text-align:left"
    return shown.text(value), "text-align:right"
