"""Every map and chart of a finished assessment."""

import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, count
from pathlib import Path, PurePath

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ecohealth.errors import InputError, listing
from ecohealth.output.display import measured_columns
from ecohealth.output.figures.atlas import MOST_NAMED, Atlas, rows_by_year, usual_labels
from ecohealth.output.figures.change_maps import change_maps
from ecohealth.output.figures.colouring import Subject
from ecohealth.output.figures.column_maps import check_columns, column_map, words_in
from ecohealth.output.figures.health_charts import health_charts
from ecohealth.output.figures.maps import Map, map_figure, map_on_axes
from ecohealth.output.figures.moran_chart import moran_figure
from ecohealth.output.figures.page import Credits, notebook_figure
from ecohealth.output.figures.raster_maps import landuse_map, ndvi_map
from ecohealth.output.figures.saving import save_figures
from ecohealth.output.figures.stability_charts import stability_charts
from ecohealth.output.figures.style import house_style
from ecohealth.output.figures.unit_charts import UnitChart
from ecohealth.output.handover import Handover
from ecohealth.output.scales import harmful_columns
from ecohealth.progress import track
from ecohealth.vocabulary.text import Text

_MOST_FILES = 4
_OUR_STEMS = re.compile(
    "grade|grade_latest|index|score|cluster|quadrant|change|grade_change|trend|landuse|ndvi_raster"
    "|share_change|ranking|moran_scatter|grade_shares|obstacles|drivers"
    "|group_scores|group_shortfalls|draws|errors|trainings"
    r"|con|prn|aux|nul|com\d|lpt\d"  # Windows keeps these for devices.
)


def write_figures(
    handover: Handover, folder: Path, *, formats: Sequence[str] = ("png",)
) -> tuple[Text, ...]:
    """Write every map and chart into `folder`, and return what they could not show."""
    if not formats:
        return ()
    atlas = _atlas(handover)
    with house_style(_texts(handover), handover.language):
        save_figures(run_figures(handover, atlas), Path(folder), formats)
        return atlas.notices() if atlas else ()


def plot_result(
    handover: Handover, column: str = "grade", *, year: int | None = None, ax: Axes | None = None
) -> Axes:
    """Map a column for one year, the latest by default. A result without shapes gets a chart."""
    check_columns(handover.units, column)
    years = rows_by_year(handover.units)
    if year is not None and year not in years:
        known = listing(year for year in years if year is not None)
        remedy = f"Choose from: {known}." if known else "It has no years: leave the year out."
        raise InputError(f"The result has no year {year}. {remedy}")
    shown = list(years)[-1] if year is None else year
    units, subject, credits = handover.units, _subject(handover), _credits(handover)
    atlas = _atlas(handover, only_year=shown)
    figure = notebook_figure() if ax is None else None
    with house_style([*_texts(handover), column, *words_in(units, [column])], handover.language):
        if atlas is None:
            chart = UnitChart(units.iloc[years[shown]], column, subject)
            if ax is None:
                return chart.figure(shown, credits, figure).axes[-1]
            chart.on_axes(shown, credits, ax)
            return ax
        # The scale is that of all years, so that the plots of two years can be compared.
        content = column_map(atlas, units, column, subject, credits, of=handover.measure)
        if ax is None:
            return map_figure(atlas, content.last_panel(), credits, figure).axes[-1]
        map_on_axes(atlas, content, credits, ax)
        return ax


def run_figures(handover: Handover, atlas: Atlas | None) -> Iterator[tuple[str, Figure]]:
    """Each figure with the stem of its file, made only when it is asked for."""
    subject, credits, tables = _subject(handover), _credits(handover), handover.tables
    if atlas is not None:
        maps = list(_maps(handover, atlas, subject, credits))
        for stem, content in track(maps, "Drawing maps", len(maps)):
            yield stem, map_figure(atlas, content, credits)
    elif handover.kind == "health":
        year, rows = list(rows_by_year(handover.units).items())[-1]
        yield (
            "ranking",
            UnitChart(handover.units.iloc[rows], "grade", subject).figure(year, credits),
        )
    if "moran_scatter" in tables:
        of = subject.describe(handover.measure).label
        if figure := moran_figure(
            tables["moran_scatter"], tables.get("moran"), of, credits, units=handover.units
        ):
            yield "moran_scatter", figure
    charts = health_charts if handover.kind == "health" else stability_charts
    yield from charts(handover, subject, credits)


def indicator_stems(names: Sequence[str]) -> dict[str, str]:
    """A file name for each indicator that every system takes, and that no other figure has.

    >>> list(indicator_stems(["ndvi", "NDVI", "C/N", "土壤水分", "change"]).values())
    ['ndvi', 'ndvi_2', 'c_n', 'indicator_4', 'indicator_change']
    """
    stems: dict[str, str] = {}
    for place, name in enumerate(names, start=1):
        stem = re.sub(r"[^a-z0-9]+", "_", name.lower())[:60].strip("_")
        if not stem or _OUR_STEMS.fullmatch(stem):
            stem = f"indicator_{stem or place}"
        options = chain([stem], (f"{stem}_{number}" for number in count(2)))
        stems[name] = next(option for option in options if option not in stems.values())
    return stems


def _maps(
    handover: Handover, atlas: Atlas, subject: Subject, credits: Credits
) -> Iterator[tuple[str, Map]]:
    units, measure = handover.units, handover.measure
    stems = {name: name for name in ("grade", measure, "cluster", "quadrant")}
    stems = indicator_stems([one.name for one in (*handover.indicators, *handover.groups)]) | stems
    for name, stem in stems.items():
        if name in units:
            content = column_map(atlas, units, name, subject, credits, of=measure)
            yield stem, content
            if name == "grade" and len(content.panels) > 1:  # Alone, it has room for more names.
                yield "grade_latest", content.last_panel()
    yield from change_maps(atlas, handover, subject)
    if handover.landuse_previews:
        yield "landuse", landuse_map(atlas, handover.landuse_previews, credits)
    if handover.ndvi_previews:
        yield "ndvi_raster", ndvi_map(atlas, handover.ndvi_previews, credits)


def _atlas(handover: Handover, *, only_year: Hashable = None) -> Atlas | None:
    units = handover.units
    if not handover.has_shapes:
        return None
    if handover.kind == "stability":
        return Atlas(units, groups="group" if "group" in units else None)
    return Atlas(units, labels=usual_labels(units), only_year=only_year)


def _credits(run: Handover) -> Credits:
    """Without a credit line, the source is the first few input files."""
    files = list(dict.fromkeys(PurePath(file.name).name for file in run.inputs))
    source = run.source or ", ".join(files[:_MOST_FILES] + ["…"] * (len(files) > _MOST_FILES))
    return Credits(language=run.language, name=run.name, source=source, simulated=run.simulated)


def _subject(handover: Handover) -> Subject:
    return Subject(
        kind=handover.kind,
        language=handover.language,
        indicators=measured_columns(handover),
        groups=handover.groups,
        relative=handover.relative,
        harmful=harmful_columns(handover),
    )


def _texts(handover: Handover) -> list[str]:
    """The user's own words that the figures show."""
    units, language = handover.units, handover.language
    named = ["name", "id"] if units["id"].nunique() <= MOST_NAMED else []
    if handover.kind == "stability":
        named = ["group", "name"]
    words = words_in(units, named) + words_in(handover.tables.get("drivers", units[[]]), ["factor"])
    columns = (*handover.indicators, *handover.groups)
    described = (text for one in columns for text in (one.label, one.unit, one.meaning))
    return [
        handover.name,
        _credits(handover).source,
        *(text(language) for text in described),
        *words,
    ]
