"""Runs a whole assessment, or only checks its inputs."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from ecohealth.api.provenance import input_files, keep_other_site, provenance, site_id
from ecohealth.api.result import Result
from ecohealth.errors import InputError, Problems
from ecohealth.health.assessment import assess_health
from ecohealth.health.graded_units import try_grading
from ecohealth.health.inputs import open_health
from ecohealth.health.site import HealthSite
from ecohealth.model.assessment import Assessment
from ecohealth.output.staging import check_destination, held
from ecohealth.progress import stage, tell
from ecohealth.raster.source import PathText
from ecohealth.scenes.cache import remove_stale
from ecohealth.stability.assessment import assess_stability
from ecohealth.stability.inputs import open_survey
from ecohealth.stability.site import StabilitySite
from ecohealth.study.inputs import Inputs
from ecohealth.study.site import Site
from ecohealth.study.site_file import SiteFile, read_site
from ecohealth.study.year_rasters import with_composites
from ecohealth.tables.paths import as_path
from ecohealth.views.maps import MOST_NAMED
from ecohealth.vocabulary.terms import NO_DATA
from ecohealth.vocabulary.text import Text
from ecohealth.workers import Workers, start_workers

OwnSite = TypeVar("OwnSite", bound=Site)
OwnInputs = TypeVar("OwnInputs", bound=Inputs)


@dataclass(frozen=True)
class Stages(Generic[OwnSite, OwnInputs]):
    """What `assess` and `check` call for one kind of assessment."""

    schema: type[OwnSite]
    open: Callable[[OwnSite, Problems, Workers | None], OwnInputs]
    """Opens the inputs, or raises all their problems. With workers, it reads some cells too."""
    assess: Callable[[OwnInputs, Workers], Assessment]
    """Takes the inputs after any scenes have been combined."""
    dry_run: Callable[[OwnInputs, Workers], None] | None = None
    """Further quick steps that `check` runs, if there are any."""


# This is the only list of the kinds that can be run.
STAGES: dict[str, Stages[Any, Any]] = {
    "health": Stages(HealthSite, open_health, assess_health, try_grading),
    "stability": Stages(StabilitySite, open_survey, assess_stability),
}


def assess(
    site: PathText | Mapping[str, Any],
    *,
    output: PathText | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Run the whole assessment that a site describes.

    Parameters
    ----------
    site : str, Path or dict
        The path of a site file, or a dict with the same keys. In a dict, relative paths start
        from the working folder, and a key whose value is None counts as not given. The `path` of
        a layer may be a GeoDataFrame, the `path` of a table may be a DataFrame, and `standard`
        may be the `model` of an earlier result.
    output : str or Path, optional
        The output folder. NDVI composites are kept there for the next run. By default, nothing
        is written.
    threads : int, optional
        The number of threads. By default, one for each processor core, up to 8.
    scheduler : str, optional
        The address of a Dask cluster to use instead of threads.

    Returns
    -------
    Result
        The graded units, the other tables, the model and the notices.

    Raises
    ------
    InputError
        If the site or its data have problems. It lists all that were found.

    Examples
    --------
    >>> import ecohealth
    >>> ecohealth.assess("sites/tengger.toml").kind
    'stability'

    The same function takes a dict:

    >>> folder = "data/simulated"
    >>> site = {
    ...     "legend": "clcd",
    ...     "units": {"path": f"{folder}/districts.geojson", "id": "code"},
    ...     "years": {
    ...         2020: {"landuse": f"{folder}/landuse_2020.tif", "ndvi": f"{folder}/ndvi_2020.tif"},
    ...     },
    ... }
    >>> len(ecohealth.assess(site).units)
    24
    """
    if output is not None:
        return assess_into(site, as_path(output), threads=threads, scheduler=scheduler)
    file, inputs = _open(site, sampler=None)
    return _assess(file, inputs, None, threads, scheduler)[0]


def assess_into(
    site: PathText | Mapping[str, Any],
    folder: Path,
    *,
    keep_other_sites: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Result:
    """Assess and write. With `keep_other_sites`, another site's results are copied aside first."""
    # Lock the folder now, or another run could remove the composites that this one reads.
    with held(folder):
        file, inputs = _open(site, sampler=None)
        files, composites = _files(file, inputs), folder.absolute() / "composites"
        check_destination(folder, files, command="run")
        result, inputs = _assess(file, inputs, composites, threads, scheduler)
        if keep_other_sites and file.path:
            keep_other_site(folder, file.path, result._assessment.run)
        tell(result.write(folder))
        surfaces = filter(None, (rasters.ndvi_surface for rasters in inputs.year_rasters))
        used = [path for ndvi in surfaces for path in ndvi.raster.files]
        remove_stale(composites, [*used, *files])
    return result


def _assess(
    file: SiteFile,
    inputs: Inputs,
    composites: Path | None,
    threads: int | None,
    scheduler: str | None,
) -> tuple[Result, Inputs]:
    """Return the result, and the inputs with their scenes combined."""
    with (
        start_workers(threads=threads, scheduler=scheduler) as workers,
        with_composites(inputs.year_rasters, composites, workers) as year_rasters,
    ):
        inputs = replace(inputs, year_rasters=year_rasters)
        assessment = STAGES[file.site.kind].assess(inputs, workers)
    files = tuple(path.absolute() for path in _files(file, inputs))
    site = file.path and file.path.absolute()
    return Result(_with_record(assessment, file, inputs), site, files, file.site.output), inputs


def check(site: PathText | Mapping[str, Any]) -> list[str]:
    """List the problems that would stop `assess`, without doing the slow work.

    Only a sample of a large raster is read, and scenes are not combined. Notices that would not
    stop a run, such as rows that match no unit, go to the `ecohealth` logger.

    Parameters
    ----------
    site : str, Path or dict
        The path of a site file, or a dict with the same keys, as for `assess`.

    Returns
    -------
    list of str
        A message for each problem, with its remedy. The list is empty if none was found.

    Examples
    --------
    >>> import ecohealth
    >>> ecohealth.check("sites/tengger.toml")
    []
    >>> ecohealth.check({"table": {"path": "data/none.csv"}, "langauge": "zh"})[0]
    'langauge is not a known key. Did you mean "language"?'
    """
    try:
        with start_workers() as workers:
            _, inputs = _open(site, sampler=workers)
            if dry_run := STAGES[inputs.site.kind].dry_run:
                dry_run(inputs, workers)
    except InputError as error:
        return list(error.problems)
    _check_fonts(inputs)
    notices = [*inputs.notices, *inputs.raster_notices]
    tell(notice(inputs.site.language) for notice in notices)
    return []


def _open(site: PathText | Mapping[str, Any], sampler: Workers | None) -> tuple[SiteFile, Inputs]:
    problems = Problems()
    file = read_site(site, schema_of, problems)
    return file, STAGES[file.site.kind].open(file.site, problems, sampler)


def _files(file: SiteFile, inputs: Inputs) -> list[Path]:
    return [file.path, *inputs.files] if file.path else inputs.files


def _check_fonts(inputs: Inputs) -> None:
    site = inputs.site
    if not site.output.map_formats:
        return
    from ecohealth.output.figures.fonts import require_fonts

    texts = [text(site.language) for text in (NO_DATA, site.source) if text]
    try:
        require_fonts([site.name, *inputs.map_words(MOST_NAMED), *texts])
    except InputError as error:
        tell(error.problems)  # This is only a notice, because a run leaves out those labels.


def _with_record(assessment: Assessment, file: SiteFile, inputs: Inputs) -> Assessment:
    """Add the site's name, language and credits, and the record of the inputs."""
    site, folder = file.site, file.folder
    notices = dict.fromkeys([*assessment.notices, *inputs.raster_notices, *site.limits])
    with stage("Computing checksums of the inputs"):
        record = provenance(_files(file, inputs), inputs, folder)
    name, place = file.name, file.path or folder
    simulated = site.simulated or any(rasters.simulated for rasters in inputs.year_rasters)
    about = {"kind": site.kind, "name": name, "site_id": site_id(place), "seed": site.seed}
    return replace(
        assessment,
        name=name,
        language=site.language,
        description=replace(assessment.description, simulated=simulated),
        source=site.source(site.language) if site.source else "",
        notices=tuple(_without_folders(notice, inputs.files) for notice in notices),
        inputs=tuple(input_files(inputs, folder)),
        run=about | {**assessment.run, **record},
    )


def _without_folders(notice: Text, files: list[Path]) -> Text:
    """Remove the names of the user's folders, because results are shared with other people."""
    english, chinese = notice.en, notice.zh
    for folder in sorted({str(file.parent) for file in files} - {"."}, key=len, reverse=True):
        english, chinese = (words.replace(folder + os.sep, "") for words in (english, chinese))
    return Text(english, chinese)


def schema_of(document: Mapping[str, Any]) -> type[Site]:
    """Read a site with [quadrats] as a survey, so that a missing `kind` is reported."""
    name = "stability" if "quadrats" in document else str(document.get("kind"))
    return STAGES.get(name, STAGES["health"]).schema
