"""The single step from a table of indicators to grades. It runs the stages of a table-only site."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ecohealth.api.described import description_of
from ecohealth.errors import Problems
from ecohealth.health.columns import HEALTH
from ecohealth.health.graded_units import grade_measures
from ecohealth.health.inputs import open_health
from ecohealth.health.measures import measure_units
from ecohealth.health.site import HealthSite
from ecohealth.model.systems import EIGHT, SYSTEMS
from ecohealth.progress import tell
from ecohealth.raster.source import PathText
from ecohealth.study.faults import headed_by, one_of
from ecohealth.study.site_file import read_keys
from ecohealth.tables.paths import as_path
from ecohealth.vocabulary.terms import LAND_CLASSES, RELATIVE_GRADES
from ecohealth.vocabulary.text import note_column
from ecohealth.workers import start_workers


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
    """Grade each row of a table of indicators.

    The grades, notes and notices are those that `assess` gives for the same table. If the table
    has several years, one standard is fitted to all of them.

    A table does not record its cell size, its natural classes or how its NDVI was made. Make sure
    that these are the same in all its years, and in a saved standard.

    Parameters
    ----------
    table : str, Path or DataFrame
        A CSV file, a workbook or a frame with a column for each indicator, such as the result
        of `indicators`.
    id : str, default "id"
        The column that identifies the units.
    standard : str, Path or dict, default "jenks"
        `"jenks"`, `"yunnan"`, the path of a `model.json`, or the `model` of a result.
    system : {"habitat", "eight"}, optional
        The system of indicators. By default, that of the standard or of the table.
    scaled : bool, default False
        Whether the values are already on the scale of the `"yunnan"` standard.
    vital_class : str, optional
        The vital class that the table was measured with, if it was not forest.
    sheet : str, optional
        The sheet to read, if the table is in a workbook.
    encoding : str, optional
        The encoding of a CSV file, such as `"gb18030"`. By default, it is detected.
    seed : int, default 0
        The random seed.

    Returns
    -------
    DataFrame
        A row for each row of the table, with `id`, `year`, `index`, `score`, `grade` and the
        other grading columns of `results.csv`, `system`, `note`, `result_kind` and
        `relative_grades`.

    Examples
    --------
    >>> import ecohealth
    >>> table = ecohealth.indicators(
    ...     "data/simulated/landuse_2020.tif",
    ...     ndvi="data/simulated/ndvi_2020.tif",
    ...     legend="clcd",
    ...     units="data/simulated/districts.geojson",
    ...     id="code",
    ... )
    >>> ecohealth.grade(table)[["id", "index", "grade"]].head(2).round(2)
          id  index  grade
    0  D0001   1.77      2
    1  D0002   3.59      4
    """
    if not isinstance(table, pd.DataFrame):
        table = as_path(table, "the path of a table, or a DataFrame")
    if not isinstance(standard, Mapping):
        wanted = "the name of a standard, the path of a model.json, or a result's `model`"
        standard = as_path(standard, wanted)
    keys = {
        "table": {"path": table, "id": id, "sheet": sheet, "encoding": encoding},
        "grading": {
            "standard": standard,
            "system": system and one_of(SYSTEMS, system, "system"),
            "scaled": scaled,
        },
        "vital_class": vital_class and one_of(LAND_CLASSES, vital_class, "land-use class"),
        "seed": seed,
    }
    inputs = open_health(read_keys(keys, HealthSite), Problems(), None)
    ((source, match),) = inputs.added.columns.joined
    with start_workers(threads=1) as workers, headed_by(source.source):
        measures = measure_units(inputs, workers)
        # A run also fits knots to these, for a comparison that this step does not return.
        ungraded = [name for name in EIGHT.own_names if not inputs.standard.grades(name)]
        measures = replace(measures, table=measures.table.drop(columns=ungraded, errors="ignore"))
        graded = grade_measures(inputs, measures)
    model, notices = graded.fit.model, [*graded.notices, *graded.change_notices]
    if model.relative:
        notices.append(RELATIVE_GRADES)
    tell(notice.en for notice in notices)

    results = inputs.keys[["id", "year"]].join(graded.grades.frame)
    results["system"] = model.system
    results["note"] = note_column(graded.remarks, len(results), "en")
    # A run has a row for every unit and year. Keep the table's own rows, in its order.
    own = np.flatnonzero(match.positions >= 0)
    own = own[np.argsort(match.positions[own])]
    # The table may be a survey's, with indicators from rasters. The grades are of health.
    about = replace(description_of(table, source), kind=HEALTH, relative=model.relative)
    return about.marked(results.take(own).reset_index(drop=True))
