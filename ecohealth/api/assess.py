"""From a site file to its result, or to the list of its faults."""

import os
from dataclasses import replace
from pathlib import Path

from ecohealth.api.destination import keep_other_site, site_id
from ecohealth.api.provenance import input_files, provenance
from ecohealth.api.result import Result
from ecohealth.api.site_file import SiteFile, read_site
from ecohealth.errors import InputError, Problems
from ecohealth.health.assessment import assess_health
from ecohealth.health.graded_units import grade_measures
from ecohealth.health.inputs import HealthInputs, open_health
from ecohealth.health.measures import measure_units
from ecohealth.health.site import HealthSite
from ecohealth.output.handover import Handover
from ecohealth.output.staging import check_destination
from ecohealth.output.swap import held
from ecohealth.progress import stage, tell
from ecohealth.raster.source import PathText
from ecohealth.scenes.cache import remove_stale
from ecohealth.stability.assessment import assess_stability
from ecohealth.stability.inputs import SurveyInputs, open_survey
from ecohealth.study.year_rasters import YearRasters, with_composites
from ecohealth.tables.paths import as_path, legible
from ecohealth.vocabulary.terms import NO_DATA
from ecohealth.vocabulary.text import Text
from ecohealth.workers import Workers, start_workers

Inputs = HealthInputs | SurveyInputs
SITE = "the path of a site file"


def assess(
    site: PathText,
    *,
    output: PathText | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Run the assessment that a site file describes.

    With `output`, the results are written to that folder, and NDVI composites are kept there for
    the next run. `scheduler` is the address of a Dask cluster to use in place of threads.
    """
    site = as_path(site, SITE)
    if output is not None:
        return assess_into(site, as_path(output), threads=threads, scheduler=scheduler)
    file, inputs = _open(site, sampler=None)
    return _assess(file, inputs, None, threads, scheduler)[0]


def assess_into(
    site: Path,
    folder: Path,
    *,
    keep_other_sites: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Assess and write. `keep_other_sites` first copies another site file's results aside."""
    # Held from the start, or another run could remove the composites that this one reads.
    with held(folder):
        file, inputs = _open(site, sampler=None)
        files, composites = [file.path, *inputs.files], folder.absolute() / "composites"
        check_destination(folder, files, command="run")
        result, year_rasters = _assess(file, inputs, composites, threads, scheduler)
        if keep_other_sites:
            keep_other_site(folder, file.path, result._handover.run)
        tell(result.write(folder))
        used = [
            path
            for rasters in year_rasters
            if rasters.ndvi_source
            for path in rasters.ndvi_source.ready_files
        ]
        remove_stale(composites, [*used, *files])
    return result


def _assess(
    file: SiteFile,
    inputs: Inputs,
    composites: Path | None,
    threads: int | None,
    scheduler: str | None,
) -> tuple[Result, list[YearRasters]]:
    with (
        start_workers(threads=threads, scheduler=scheduler) as workers,
        with_composites(inputs.year_rasters, composites, workers) as year_rasters,
    ):
        if isinstance(inputs, HealthInputs):
            handover = assess_health(inputs, year_rasters, workers)
        else:
            handover = assess_stability(inputs, year_rasters, workers)
    files = tuple(path.absolute() for path in (file.path, *inputs.files))
    return Result(
        _signed(handover, file, inputs, year_rasters), files, file.site.output
    ), year_rasters


def check(site: PathText) -> list[str]:
    """The faults that would stop `assess`, each with its remedy. Of a large raster, only a sample
    is read, and scenes are not combined. What does not stop a run, such as rows that match no
    unit, is logged."""
    try:
        with start_workers() as workers:
            _, inputs = _open(as_path(site, SITE), sampler=workers)
            _try_grading(inputs, workers)
    except InputError as error:
        return list(error.problems)
    _check_fonts(inputs)
    notices = [*inputs.notices, *_raster_notices(inputs.year_rasters)]
    tell(notice(inputs.site.language) for notice in notices)
    return []


def _open(path: Path, *, sampler: Workers | None) -> tuple[SiteFile, Inputs]:
    problems = Problems()
    file = read_site(path, problems)
    if isinstance(file.site, HealthSite):
        return file, open_health(file.site, problems, sampler)
    return file, open_survey(file.site, problems, sampler)


def _try_grading(inputs: Inputs, workers: Workers) -> None:
    """Where all is in tables, there is no long work to spare."""
    if isinstance(inputs, SurveyInputs) or inputs.year_rasters:
        return
    if not any(quantity.layers for quantity in inputs.quantities):
        grade_measures(inputs, [], measure_units(inputs, [], workers))


def _raster_notices(year_rasters: list[YearRasters]) -> list[Text]:
    return [notice for rasters in year_rasters for notice in rasters.notices]


def _check_fonts(inputs: Inputs) -> None:
    site = inputs.site
    if not site.output.map_formats:
        return
    from ecohealth.output.figures import MOST_NAMED, require_fonts

    if isinstance(inputs, HealthInputs):
        names = inputs.units.labels["name"]
        words = [*inputs.added.drivers, *(names if len(names) <= MOST_NAMED else ())]
    else:
        words = [*inputs.quadrats.labels["group"].unique()]
    texts = [NO_DATA, *filter(None, [site.source]), *(one.label for one in inputs.indicators)]
    try:
        require_fonts([site.name, *words, *(text(site.language) for text in texts)])
    except InputError as error:
        tell(error.problems)  # A run goes on without those labels.


def _signed(
    handover: Handover, file: SiteFile, inputs: Inputs, year_rasters: list[YearRasters]
) -> Handover:
    """With the site's name, language and credits, and the record of what went in."""
    site, folder = file.site, file.path.parent
    notices = dict.fromkeys([*handover.notices, *_raster_notices(year_rasters), *site.limits])
    with stage("Fingerprinting the inputs"):
        record = provenance([file.path, *inputs.files], year_rasters, folder)
    name = site.name or legible(
        folder.absolute().name if file.path.stem == "site" else file.path.stem
    )
    about = {"kind": site.kind, "name": name, "site_id": site_id(file.path), "seed": site.seed}
    return replace(
        handover,
        name=name,
        language=site.language,
        simulated=site.simulated or any(rasters.simulated for rasters in year_rasters),
        source=site.source(site.language) if site.source else "",
        notices=tuple(_without_folders(notice, inputs.files) for notice in notices),
        inputs=tuple(input_files(inputs, year_rasters, folder)),
        run=about | {**handover.run, **record},
    )


def _without_folders(notice: Text, files: list[Path]) -> Text:
    """Results are handed on, and must not carry the names of the user's own folders."""
    english, chinese = notice.en, notice.zh
    for folder in sorted({str(file.parent) for file in files} - {"."}, key=len, reverse=True):
        english, chinese = (words.replace(folder + os.sep, "") for words in (english, chinese))
    return Text(english, chinese)
