"""Opens all that a stability site names, and finds its faults before any long work."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from ecohealth.errors import InputError, Problems
from ecohealth.model.measurement_settings import Basis, check_comparable
from ecohealth.model.systems import EIGHT
from ecohealth.spatial.neighbours import check_links
from ecohealth.stability.quadrats import Plots, read_plots
from ecohealth.stability.scoring.checks import check_quadrats, check_survey
from ecohealth.stability.scoring.diversity import shannon_wiener
from ecohealth.stability.scoring.indicators import SurveyIndicator
from ecohealth.stability.scoring.model import StabilityModel
from ecohealth.stability.site import IndicatorEntry, StabilitySite
from ecohealth.stability.site_indicators import SHANNON, survey_indicators
from ecohealth.study.faults import attempt, headed_by
from ecohealth.study.quantities import Columns, Quantity, Sources
from ecohealth.study.saved_models import read_stability_model, refuse_overrides
from ecohealth.study.site_rasters import open_site_date, rules_of
from ecohealth.study.year_rasters import Date, Rules
from ecohealth.tables.join import Match
from ecohealth.tables.species import read_abundances
from ecohealth.vector.quadrats import squares
from ecohealth.vocabulary.text import Text
from ecohealth.workers import Workers

# What a survey's model.json holds of the basis.
RECORDED = (
    "cell_size_m",
    "neighbours",
    "coefficients",
    "vital_class",
    "ndvi_level",
    "legend",
    "sensor",
)


@dataclass(frozen=True, kw_only=True)
class SurveyInputs:
    site: StabilitySite
    plots: Plots
    dates: list[Date]
    """One, if the site has rasters."""
    rules: Rules
    basis: dict[str, object]
    """How the indicators from rasters are measured, if any is scored."""
    saved: StabilityModel | None
    indicators: tuple[SurveyIndicator, ...]
    added: dict[str, Quantity]
    """The indicators that are not among the eight from the date's rasters."""
    own_scores: pd.Series | None
    notices: tuple[Text, ...]

    @property
    def quantities(self) -> list[Quantity]:
        return list(self.added.values())

    @property
    def files(self) -> list[Path]:
        site = self.site
        named = [site.grading.standard, site.species.path if site.species else None]
        of_rasters = [one.files for one in self.dates] + [q.files for q in self.quantities]
        return [*self.plots.files, *filter(None, named), *chain(*of_rasters)]

    def check(self, survey: pd.DataFrame) -> None:
        """Find the faults in those indicators that the survey has so far."""
        known = [indicator for indicator in self.indicators if indicator.name in survey]
        site = self.site
        with headed_by(self.plots.table.source):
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
    """Raises `problems`, with all that this adds. With a `sampler`, some cells are read too."""
    path = site.grading.standard
    saved = attempt(problems, read_stability_model, path) if path else None
    rules = rules_of(site, EIGHT, _implied_basis(saved))
    indicators = survey_indicators(site, saved, rules.vital_class, problems)
    expected = [entry.column or name for name, entry in site.indicators.items()]
    plots = attempt(problems, read_plots, site.quadrats, expected)
    dates = _dates(site, plots, problems, sampler)
    if plots is None:
        raise InputError(*problems.found)

    rule = site.spatial.neighbours or "nearest"
    attempt(problems, check_links, plots.shapes, rule, site.spatial.k, site.spatial.distance_m)
    columns = Columns([(plots.table, Match(np.arange(len(plots.table)), ()))])
    sources = Sources(
        columns=columns,
        years=[None],
        shapes=plots.shapes,
        has_landuse=bool(site.rasters),
        sampler=sampler,
    )
    names = [indicator.name for indicator in indicators]
    added, notices = _added(site, names, plots, sources, problems)
    scores, basis = site.quadrats.scores, None
    if dates and any(name not in added or added[name].metric for name in names):
        basis = attempt(problems, _basis, site, dates[0].basis(rules), saved)
    inputs = SurveyInputs(
        site=site,
        plots=plots,
        dates=dates,
        rules=rules,
        basis=basis or {},
        saved=saved,
        indicators=indicators,
        added=added,
        own_scores=attempt(problems, columns.numbers, scores) if scores else None,
        notices=(*plots.notices, *notices),
    )
    read = {name: one.column for name, one in added.items() if one.column is not None}
    if saved or (site.quadrats.reference and read):
        attempt(problems, inputs.check, plots.labels.assign(**read))
    problems.raise_any()
    return inputs


def _dates(
    site: StabilitySite, plots: Plots | None, problems: Problems, sampler: Workers | None
) -> list[Date]:
    shapes, dates = plots.shapes if plots else None, []
    if site.rasters:
        with problems.gather():
            if plots and shapes is None:
                raise InputError("[rasters] needs the quadrats' places. Give `x`, `y` and `crs`.")
            context = None if shapes is None else squares(shapes, site.quadrats.context_m)
            dates.append(
                open_site_date(
                    site, site.rasters, None, context, ndvi_shapes=shapes, composite=EIGHT.composite
                )
            )
            if sampler:
                dates[0].probe(sampler)
    return dates


def _added(
    site: StabilitySite, names: list[str], plots: Plots, sources: Sources, problems: Problems
) -> tuple[dict[str, Quantity], list[Text]]:
    added, counted = {}, False
    notices: list[Text] = []
    for name in names:
        entry = site.indicators.get(name, IndicatorEntry())
        with problems.gather():
            if name == SHANNON and site.species and not entry.source:
                counted, options = True, site.species.model_dump(exclude={"path"})
                options["ignore"] += plots.table.columns
                abundances = read_abundances(site.species.path, plots.labels["id"], **options)
                diversity = shannon_wiener(abundances.frame).reset_index(drop=True)
                added[name] = Quantity(name=name, column=diversity)
                notices += abundances.notices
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


def _implied_basis(saved: StabilityModel | None) -> Basis:
    stated = saved.basis if saved else {}
    return Basis(**{name: stated.get(name) for name in RECORDED})


def _basis(site: StabilitySite, own: Basis, saved: StabilityModel | None) -> dict[str, object]:
    context = {"context_m": site.quadrats.context_m}
    if saved and (path := site.grading.standard):
        check_comparable({f"the standard {path}": _implied_basis(saved), "this site": own})
        refuse_overrides(path, context, context | dict(saved.basis))
    return {name: getattr(own, name) for name in RECORDED} | context
