"""Opens all that a stability site names, and finds its problems before any slow work."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame, GeoSeries

from ecohealth.errors import InputError, Problems
from ecohealth.model.measurement_settings import MeasurementSettings, check_comparable
from ecohealth.model.systems import EIGHT
from ecohealth.stability.scoring.checks import check_quadrats, check_survey
from ecohealth.stability.scoring.model import StabilityModel, SurveyIndicator, shannon_wiener
from ecohealth.stability.site import IndicatorEntry, QuadratsSection, StabilitySite
from ecohealth.study.faults import attempt, headed_by
from ecohealth.study.inputs import (
    Inputs,
    ListedInput,
    check_neighbours,
    open_site_year,
    paths_among,
)
from ecohealth.study.measurement_rules import choose_rules
from ecohealth.study.quantities import Columns, Quantity, Sources
from ecohealth.study.saved_models import (
    Repeated,
    read_model,
    refuse_other_metrics,
    refuse_overrides,
    worded,
)
from ecohealth.study.site import SavedModel, YearSection
from ecohealth.study.year_rasters import YearRasters
from ecohealth.tables.join import Match, match_rows
from ecohealth.tables.read import read_table
from ecohealth.tables.species import read_abundances
from ecohealth.tables.table import Table
from ecohealth.vector.quadrats import points_from, squares
from ecohealth.vector.read import as_layer_file
from ecohealth.vector.units import read_units
from ecohealth.vocabulary.text import NOTHING, Text, verbatim
from ecohealth.workers import Workers

SHANNON = "shannon"
SHANNON_LABEL = Text("Shannon–Wiener index", "香农–维纳指数")
LIMITS = ("degraded", "two_sided", "min", "max")
ROW_COUNT = Text("{n:,} rows", "{n:,} 行")
# The measurement settings that the model.json of a survey records.
RECORDED = (
    "cell_size_m",
    "neighbours",
    "coefficients",
    "vital_class",
    "ndvi_level",
    "legend",
    "sensor",
)
LAYER_ENDINGS = (".shp", ".gpkg", ".geojson", ".json", ".kml", ".kmz", ".gdb", ".fgb", ".zip")


@dataclass(frozen=True, kw_only=True)
class Quadrats:
    table: Table
    labels: pd.DataFrame
    """The columns `id` and `group`."""
    shapes: GeoSeries | None
    """Points or polygons, as they are drawn."""
    notices: tuple[Text, ...]
    files: list[Path]


@dataclass(frozen=True, kw_only=True)
class SurveyInputs(Inputs):
    site: StabilitySite
    quadrats: Quadrats
    settings: dict[str, object]
    """How the indicators from rasters are measured, if any is scored."""
    saved: StabilityModel | None
    indicators: tuple[SurveyIndicator, ...]
    added: dict[str, Quantity]
    """The indicators that come from a column, another raster or a metric."""
    own_scores: pd.Series | None

    def layers_and_tables(self) -> list[ListedInput]:
        rows = ROW_COUNT.format(n=len(self.quadrats.labels))
        listed = [ListedInput(Text("Quadrats", "样方"), self.quadrats.files, rows)]
        if species := self.site.species:
            listed.append(ListedInput(Text("Species", "物种"), paths_among([species.path])))
        return listed

    def map_words(self, most_named: int) -> list[str]:
        labels = [one.label(self.site.language) for one in self.indicators]
        return [*self.quadrats.labels["group"].unique(), *labels]

    def check(self, survey: pd.DataFrame) -> None:
        """Raise the problems of those indicators that the survey already has."""
        known = [indicator for indicator in self.indicators if indicator.name in survey]
        site = self.site
        with headed_by(self.quadrats.table.source):
            if self.saved and known:
                check_quadrats(survey, known)
            elif known or not self.indicators:
                check_survey(
                    survey,
                    indicators=known,
                    reference=site.quadrats.reference or "",
                    own_scores=self.own_scores,
                    training=site.grading.training,
                )


def open_survey(site: StabilitySite, problems: Problems, sampler: Workers | None) -> SurveyInputs:
    """Open the site, or raise all its problems. With a `sampler`, some cells are read too."""
    path = site.grading.standard
    saved = attempt(problems, _read_standard, path) if path else None
    implied = _implied_settings(saved)
    rules = choose_rules(
        EIGHT,
        vital_class=site.vital_class or implied.vital_class or "forest",
        neighbours=site.neighbours,
        resilience=site.resilience,
        implied=implied,
    )
    indicators = () if path else _declared_indicators(site, rules.vital_class, problems)
    if path and saved:
        indicators = attempt(problems, _saved_indicators, site, saved, path) or ()
    expected = [entry.column or name for name, entry in site.indicators.items()]
    quadrats = attempt(problems, read_quadrats, site.quadrats, expected)
    year_rasters = []
    if site.rasters and (rasters := attempt(problems, _open_rasters, site, site.rasters, quadrats)):
        year_rasters.append(rasters)
        if sampler:
            attempt(problems, rasters.probe, sampler)
    if quadrats is None:
        raise InputError(*problems.found)

    attempt(problems, check_neighbours, site.spatial, quadrats.shapes)
    columns = Columns(
        quadrats.labels, [(quadrats.table, Match(np.arange(len(quadrats.table)), ()))]
    )
    sources = Sources(columns, [None], quadrats.shapes, bool(site.rasters), sampler)
    names = [indicator.name for indicator in indicators]
    added, notices = _added(site, names, quadrats, sources, problems)
    scores, settings = site.quadrats.scores, None
    if year_rasters and any(name not in added or added[name].metric for name in names):
        own = year_rasters[0].measurement_settings(rules)
        settings = attempt(problems, _recorded_settings, site, own, saved)
    inputs = SurveyInputs(
        site=site,
        quadrats=quadrats,
        year_rasters=year_rasters,
        rules=rules,
        settings=settings or {},
        saved=saved,
        indicators=indicators,
        added=added,
        quantities=list(added.values()),
        other_files=[*quadrats.files, *paths_among([path, site.species and site.species.path])],
        own_scores=attempt(problems, columns.numbers, scores) if scores else None,
        notices=(*quadrats.notices, *notices),
    )
    read = {name: one.column for name, one in added.items() if one.column is not None}
    if saved or (site.quadrats.reference and read):
        attempt(problems, inputs.check, quadrats.labels.assign(**read))
    problems.raise_any()
    return inputs


def _read_standard(source: SavedModel) -> StabilityModel:
    return StabilityModel.from_document(read_model(source), str(source))


def _open_rasters(
    site: StabilitySite, section: YearSection, quadrats: Quadrats | None
) -> YearRasters:
    shapes = quadrats.shapes if quadrats else None
    if quadrats and shapes is None:
        raise InputError("[rasters] needs the locations of the quadrats. Give `x`, `y` and `crs`.")
    around = None if shapes is None else squares(shapes, site.quadrats.context_m)
    return open_site_year(site, section, around, EIGHT.composite, ndvi_shapes=shapes)


def _added(
    site: StabilitySite, names: list[str], quadrats: Quadrats, sources: Sources, problems: Problems
) -> tuple[dict[str, Quantity], list[Text]]:
    added, counted = {}, False
    notices: list[Text] = []
    for name in names:
        entry = site.indicators.get(name, IndicatorEntry())
        with problems.gather():
            if name == SHANNON and site.species and not entry.source:
                counted, options = True, site.species.model_dump(exclude={"path"})
                options["ignore"] += quadrats.table.columns
                ids = quadrats.labels["id"].tolist()
                abundances, told = read_abundances(site.species.path, ids, **options)
                diversity = shannon_wiener(abundances).reset_index(drop=True)
                added[name] = Quantity(name=name, column=diversity)
                notices += told
            elif entry.source or not _is_measured(name, site):
                added[name] = sources.open(name, entry)
    if site.species and names and not counted:
        problems.found.append(
            "[species] is not used. Add [indicators.shannon], with degraded = 0 and no `column`."
        )
    return added, notices


def _is_measured(name: str, site: StabilitySite) -> bool:
    if site.rasters is None:
        return False
    return site.rasters.ndvi is not None if name == "ndvi" else name in EIGHT.names


def _implied_settings(saved: StabilityModel | None) -> MeasurementSettings:
    stated = saved.measurement_settings if saved else {}
    return MeasurementSettings(**{name: stated.get(name) for name in RECORDED})


def _recorded_settings(
    site: StabilitySite, own: MeasurementSettings, saved: StabilityModel | None
) -> dict[str, object]:
    context_m = site.quadrats.context_m
    if saved and (path := site.grading.standard):
        check_comparable({f"the standard {path}": _implied_settings(saved), "this site": own})
        then = saved.measurement_settings.get("context_m", context_m)
        refuse_overrides(path, {"context_m": (context_m, then)})
    return {name: getattr(own, name) for name in RECORDED} | {"context_m": context_m}


def _declared_indicators(
    site: StabilitySite, vital_class: str, problems: Problems
) -> tuple[SurveyIndicator, ...]:
    if site.quadrats.reference is None:
        problems.found.append("quadrats.reference is missing. Name the group that is stable.")
    if not site.indicators:
        problems.found.append(
            "There is no indicator. For each column to score, add a section such as "
            "[indicators.cover], with `degraded`: its value on bare ground."
        )
    known = {one.name: (one.label, one.unit) for one in EIGHT.indicators(vital_class)}
    known[SHANNON] = SHANNON_LABEL, NOTHING
    indicators = []
    for name, entry in site.indicators.items():
        if entry.degraded is None:
            problems.found.append(
                f"indicators.{name}.degraded is missing. Give its value on bare ground."
            )
            continue
        label, unit = known.get(name, (verbatim(name), NOTHING))
        limits = entry.model_dump(include=set(LIMITS))
        indicator = SurveyIndicator(name=name, label=label, unit=unit, **limits)
        indicators.append(worded(indicator, entry))
    return tuple(indicators)


def _saved_indicators(
    site: StabilitySite, model: StabilityModel, path: SavedModel
) -> tuple[SurveyIndicator, ...]:
    if site.quadrats.scores or site.grading.compare_trainings:
        raise InputError(
            "A saved standard is fixed, so nothing is trained. "
            "Remove `scores` and `compare_trainings`, or remove `standard`."
        )
    pairs: Repeated = {"reference": (site.quadrats.reference or model.reference, model.reference)}
    if "training" in site.grading.model_fields_set:
        pairs["training"] = site.grading.training, model.training
    by_name = dict(zip(model.names, model.indicators, strict=True))
    for name, entry in site.indicators.items():
        if name not in by_name:
            raise InputError(f'The saved standard {path} has no indicator "{name}". Remove it.')
        for key in entry.model_fields_set & set(LIMITS):
            pairs[f"{name}.{key}"] = getattr(entry, key), getattr(by_name[name], key)
    refuse_overrides(path, pairs)
    refuse_other_metrics(path, model.indicators, site.indicators)
    return model.indicators


def read_quadrats(section: QuadratsSection, columns: Sequence[str]) -> Quadrats:
    """`columns` are expected in the table, which helps to find its header."""
    shapes: GeoSeries | None = None
    files, source = paths_among([section.path]), _layer_source(section.path)
    notices: list[Text] = []
    _refuse_unused_keys(section, is_layer=source is not None)
    if source is not None:
        file = section.file(source)
        layer = read_units(file, id=section.id, points=True)
        table, shapes, files = layer.attributes, layer.frame.geometry, file.files
        notices += layer.notices
    else:
        expected = [section.id, section.group, *columns]
        key = "table_encoding" if section.shapes else "encoding"
        table = read_table(
            section.path,
            sheet=section.sheet,
            encoding=getattr(section, key),
            encoding_option=f"`{key}`",
            expect=expected,
        ).where(section.where)
        notices += table.notices
    problems = Problems()
    with problems.gather():
        ids = table.ids(section.id)
        table.require_unique(section.id)
    with problems.gather():
        is_empty = table.text(section.group) == ""
        table.refuse(section.group, is_empty, "the group is empty. Fill it in.")
        groups = table.ids(section.group)
    problems.raise_any()
    if section.x and section.y and section.crs:
        shapes = points_from(table, x=section.x, y=section.y, crs=section.crs)
    elif section.shapes:
        # The section's `where` is for its table. Its other keys describe this layer.
        of_layer = {"layer", "encoding", "crs", "dissolve"}
        keys_beside = section.model_dump(include=of_layer, exclude_defaults=True)
        file = as_layer_file(section.shapes.file(section.shapes.path), **keys_beside)
        layer = read_units(file, id=section.id, points=True)
        keys = pd.DataFrame({"id": ids, "year": pd.NA})
        match = match_rows(layer.attributes, keys, id=section.id)
        matched = match.take(layer.frame.geometry).to_numpy()
        matched = np.where(pd.isna(matched), np.array(shapely.Point()), matched)
        shapes = GeoSeries(matched, crs=layer.frame.crs)
        notices += [*layer.notices, *match.notices]
        files += file.files
    if shapes is not None and shapes.crs and section.size_m:
        sized = squares(shapes, section.size_m).to_crs(shapes.crs)
        shapes = sized.where(shapes.geom_type == "Point", shapes)
    labels = pd.DataFrame({"id": ids, "group": groups})
    return Quadrats(table=table, labels=labels, shapes=shapes, notices=tuple(notices), files=files)


def _layer_source(source: Path | pd.DataFrame) -> Path | GeoDataFrame | None:
    """Return the source if it is a GIS layer, and None if it is a table."""
    if isinstance(source, Path):
        return source if source.suffix.lower() in LAYER_ENDINGS else None
    return source if isinstance(source, GeoDataFrame) else None


def _refuse_unused_keys(section: QuadratsSection, *, is_layer: bool) -> None:
    has_layer, problems = is_layer or section.shapes, []
    source = section.path if isinstance(section.path, Path) else "quadrats"
    if is_layer and section.sheet:
        problems.append(f"{source}: `sheet` is for a workbook. Remove it.")
    for key in "layer", "dissolve":
        if getattr(section, key) and not has_layer:
            problems.append(f"{source}: `{key}` is for a GIS layer. Remove it.")
    if section.table_encoding and (is_layer or not section.shapes):
        problems.append("`table_encoding` is for a table with `shapes`. Use `encoding` instead.")
    spatial_keys = [k for k in ("crs", "size_m", "context_m") if k in section.model_fields_set]
    if spatial_keys and not (has_layer or section.x):
        problems.append(
            f"`{spatial_keys[0]}` needs the locations of the quadrats. Give `x`, `y` and `crs`, "
            "or remove it."
        )
    if problems:
        raise InputError(*problems)
