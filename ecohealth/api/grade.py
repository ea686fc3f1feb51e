"""The single step from a table of indicators to grades."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ecohealth.api.origin import with_origin
from ecohealth.errors import InputError, Problems, listing
from ecohealth.health.grading.grades import Fit, fit_model, grade_units
from ecohealth.health.grading.indicator_values import from_shares, whole_areas
from ecohealth.health.grading.model import HealthModel
from ecohealth.health.grading.notices import size_notices
from ecohealth.health.inputs import coverage_notices, read_context
from ecohealth.health.site import STANDARDS, no_standard
from ecohealth.health.system_choice import (
    GRADED_AS_EIGHT,
    choose_system,
    standard_demands,
    system_of_columns,
    table_demands,
)
from ecohealth.model.indicators import BUILT_IN, Indicator
from ecohealth.model.measurement_settings import MeasurementSettings, check_comparable
from ecohealth.model.systems import HABITAT
from ecohealth.progress import tell
from ecohealth.raster.source import PathText
from ecohealth.study.faults import attempt, headed_by, one_of
from ecohealth.study.saved_models import read_health_model
from ecohealth.study.site import LEAST_COVERAGE
from ecohealth.tables.paths import as_path
from ecohealth.tables.read import read_table
from ecohealth.tables.table import Table
from ecohealth.tables.years import stack_years, year_column
from ecohealth.vocabulary.terms import LAND_CLASSES
from ecohealth.vocabulary.text import note_column
from ecohealth.vocabulary.wording import RELATIVE_GRADES


def grade(
    table: PathText | pd.DataFrame,
    *,
    id: str = "id",
    standard: PathText | Mapping[str, Any] = "jenks",
    system: str | None = None,
    scaled: bool = False,
    vital_class: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Grade each row of a table of indicators. Its years, if it has any, are pooled.

    `standard` is `"jenks"`, `"yunnan"`, the path of a `model.json`, or a result's `model`. `system`
    is by default that of the standard or of the table. `scaled` says that the values are already
    on the scale of `"yunnan"`. A table does not tell its cell size, its natural classes or how its
    NDVI was made: see that its years, and a saved standard, agree in those.
    """
    vital_class = vital_class and one_of(LAND_CLASSES, vital_class, "land-use class")
    chosen = _standard(standard)
    named = "that was given" if isinstance(standard, Mapping) else standard
    saved = chosen if isinstance(chosen, HealthModel) else None
    names = saved.names if saved else list(BUILT_IN)
    read = read_table(table, sheet=sheet, encoding=encoding, expect=[id, "year", *names])
    read = stack_years(read, names)
    demands = standard_demands(named, saved.system if saved else None) | table_demands([read])
    graded_as = choose_system(system, demands, suggested=system_of_columns([read]))
    indicators = saved.indicators if saved else graded_as.indicators(vital_class or "forest")
    frame = _indicator_frame(read, id, indicators)
    tell(
        notice.en
        for notice in coverage_notices(read, frame, saved.min_coverage if saved else LEAST_COVERAGE)
    )
    with headed_by(read.source):
        frame = from_shares(frame, indicators)
        measurement_settings = MeasurementSettings(vital_class=vital_class).with_sizes(
            whole_areas(frame)
        )
        if saved:
            check_comparable(
                {
                    f"the standard {named}": saved.measurement_settings,
                    "this table": measurement_settings,
                }
            )
            fit = Fit(saved, (), None)
        else:
            fit = fit_model(
                frame,
                system=graded_as,
                standard="yunnan" if chosen == "yunnan" else "jenks",
                scaled=scaled,
                seed=seed,
                measurement_settings=measurement_settings,
            )
        grades = grade_units(frame, fit.model, scaled=scaled)
    notices = [*grades.notices, *fit.notices, *size_notices(measurement_settings), *read.notices]
    notices += [] if system or graded_as is HABITAT else [GRADED_AS_EIGHT]
    notices += [RELATIVE_GRADES] if fit.model.relative else []
    tell(notice.en for notice in notices)
    results = frame[["id", "year"]].join(grades.frame).assign(system=graded_as.name)
    return with_origin(results.assign(note=note_column(grades.remarks, len(frame), "en")), read)


def _standard(standard: PathText | Mapping[str, Any]) -> HealthModel | str:
    if isinstance(standard, Mapping):
        return HealthModel.from_document(standard, "The standard")
    path = as_path(
        standard, "the name of a standard, the path of a model.json, or a result's `model`"
    )
    if (name := str(standard).casefold()) in STANDARDS:
        return name
    if not path.suffix:
        raise InputError(no_standard(standard))
    return read_health_model(path)


def _indicator_frame(table: Table, id: str, indicators: Sequence[Indicator]) -> pd.DataFrame:
    names = [one.name for one in indicators if not one.coefficients]
    problems, year = Problems(), year_column(table)
    columns = {"year": pd.Series([None] * len(table), dtype="Int64")}
    with problems.gather():
        columns["id"] = table.ids(id)
        if year:
            columns["year"] = table.years(year)
        table.require_unique(id, *filter(None, [year]))
    columns |= attempt(problems, read_context, table) or {}
    columns |= {name: attempt(problems, table.numbers, name) for name in filter(table.has, names)}
    if absent := [name for name in names if not table.has(name)]:
        problems.found.append(
            f"{table.source}: there is no column {listing(absent)}; it has "
            f"{listing(table.columns, most=30)}. Head each indicator with its name, and add an "
            "empty column for one that was not measured."
        )
    problems.raise_any()
    return pd.DataFrame(columns)
