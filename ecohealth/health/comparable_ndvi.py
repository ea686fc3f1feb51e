"""Makes sure that the NDVI of the years does not differ because of how it was made or stored."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from ecohealth.errors import InputError, Problems, listing
from ecohealth.health.grading.model import HealthModel
from ecohealth.model.measurement_settings import MeasurementSettings
from ecohealth.scan.surfaces import UnitMeans
from ecohealth.study.faults import attempt
from ecohealth.study.ndvi_source import NdviSource
from ecohealth.study.site import YearSection
from ecohealth.study.year_rasters import YearRasters
from ecohealth.vocabulary.text import Text, some

# NDVI × 1,000 that is read as × 10,000 stays under this. Even a desert exceeds it somewhere.
MISSCALED_PEAK = 0.1
MISSCALED_RATIO = 5
# This share of the cells may be undeclared fill values, which say nothing about the scale.
STRAY_SHARE = 0.01
# The maximum of this many times more scenes is clearly higher.
SCENES_RATIO = 1.5

OTHER_MONTHS = Text(
    "Scenes of the months {months} are not used for {year}, since not all the dates that are "
    "compared have those months.",
    "{year} 年 {months} 月的影像未予使用，因为参与比较的各期并非都有这些月份的影像。",
)
LACKS_MONTHS = Text(
    "The scenes of {year} are not used: they lack the months {months}, which the baseline has, so "
    "their NDVI would differ by season. Add scenes, or state the year's `months`.",
    "{year} 年的影像未予使用：缺少基准期所含的 {months} 月，其 NDVI 会因季节而不同。"
    "请补充影像，或为该年份指定 `months`。",
)
NO_SHARED_MONTH = Text(
    "The scenes of {year} are not used: the dates that are compared have no month in common, so "
    "their NDVI would differ by season. Add scenes, or state `months` for each year.",
    "{year} 年的影像未予使用：参与比较的各期没有共同的月份，其 NDVI 会因季节而不同。"
    "请补充影像，或为各年份指定 `months`。",
)


Years = Sequence[YearRasters]
Stated = Mapping[int, YearSection]


def in_comparable_months(
    years: Years, stated: Stated, baseline: MeasurementSettings, problems: Problems
) -> list[YearRasters]:
    """Leave out cloudy months, and then the months that the other years lack."""
    clear = list(years)
    for place, rasters in enumerate(years):
        if not stated[rasters.year or 0].months:
            clear[place] = attempt(problems, rasters.in_clear_months) or rasters
    attempt(problems, _check_ready_composites, clear, stated, baseline)
    return _in_shared_months(clear, stated, baseline)


def _in_shared_months(
    years: Years, stated: Stated, baseline: MeasurementSettings
) -> list[YearRasters]:
    """Keep only the scenes of the baseline's months, or else of the months that all years have.

    Each month gets the same weight as in the baseline or in the first year. A year that states its
    `months` is not changed.
    """
    seasons = [rasters.ndvi_source.months for rasters in years if rasters.ndvi_source]
    shared = set(baseline.months or set(range(1, 13)).intersection(*filter(None, seasons)))
    mix = dict(zip(baseline.months or (), baseline.month_scenes or (), strict=False))
    found = []
    for rasters in years:
        ndvi = rasters.ndvi_source
        if ndvi and ndvi.scenes and ndvi.months and not stated[rasters.year or 0].months:
            ndvi = _of_months(ndvi, shared, rasters.year)
            scenes = Counter(scene.date.month for scene in ndvi.scenes if scene.date)
            counts = {month: (ndvi.month_views or scenes)[month] for month in scenes}
            mix = mix or counts
            rasters = replace(rasters, ndvi_source=_weighted(ndvi, mix, counts) if counts else ndvi)
        found.append(rasters)
    return found


def _of_months(ndvi: NdviSource, months: set[int], year: int | None) -> NdviSource:
    own = {*(ndvi.months or ())}
    if own == months:
        return ndvi
    kept = [scene for scene in ndvi.scenes if scene.date and scene.date.month in months]
    notice = OTHER_MONTHS.format(year=year, months=some(sorted(own - months)))
    if months - own:
        kept, notice = [], LACKS_MONTHS.format(year=year, months=some(sorted(months - own)))
    elif not months:
        notice = NO_SHARED_MONTH.format(year=year)
    return replace(ndvi.of_scenes(kept), notices=(*ndvi.notices, notice))


def _weighted(ndvi: NdviSource, mix: Mapping[int, int], counts: Mapping[int, int]) -> NdviSource:
    weights = {month: mix[month] / count for month, count in counts.items()}
    scenes = [replace(one, weight=weights[one.date.month]) for one in ndvi.scenes if one.date]
    return replace(ndvi, scenes=tuple(scenes), month_scenes=tuple(mix[m] for m in sorted(counts)))


def _check_ready_composites(years: Years, stated: Stated, baseline: MeasurementSettings) -> None:
    """Refuse composites from `ecohealth ndvi` whose tags show that they cannot be compared."""
    sources = {one.year: one.ndvi_source for one in years if not stated[one.year or 0].composite}
    ready = {year: ndvi for year, ndvi in sources.items() if ndvi and ndvi.months}
    for year, ndvi in ready.items():
        if ndvi.surface and baseline.months and {*(ndvi.months or ())} != {*baseline.months}:
            raise _refusal(year, "the baseline", _other_months(ndvi.months, baseline.months))
    for (year, one), (other_year, other) in combinations(ready.items(), 2):
        # The months are not compared if a baseline fixes them, or if a year states its own.
        is_fixed = baseline.months or any(stated[y or 0].months for y in (year, other_year))
        if not is_fixed and (_lacks_months(one, other) or _lacks_months(other, one)):
            raise _refusal(year, other_year, _other_months(one.months, other.months))
        if (one.surface or other.surface) and (fault := _unlike(one, other)):
            raise _refusal(year, other_year, fault)


def _refusal(one: object, other: object, fault: str) -> InputError:
    return InputError(
        f"The NDVI of {one} and of {other} cannot be compared: {fault}. Name the scenes themselves "
        "as `ndvi`, or make each again with `ecohealth ndvi --method median` and the same "
        "`--months`. To use them as they are, state `composite` for each year."
    )


def _lacks_months(ndvi: NdviSource, ready: NdviSource) -> bool:
    """Scenes can be left out to match a ready raster, but a ready raster cannot be changed."""
    return bool(ready.surface and {*(ready.months or ())} - {*(ndvi.months or ())})


def _other_months(*seasons: Sequence[int] | None) -> str:
    one, other = (listing(months or (), most=12) for months in seasons)
    return f"one is of the months {one}, and the other of {other}"


def _unlike(one: NdviSource, other: NdviSource) -> str | None:
    fewer, more = sorted([one.scene_count, other.scene_count])
    if "maximum" not in (one.method, other.method) or more == 1:
        return None
    if one.method != other.method:
        return f"one is a {one.method} of scenes, and the other a {other.method}"
    if more > SCENES_RATIO * fewer > 0:
        return f"they are maxima of {fewer} and of {more} scenes, and more scenes give a higher one"
    return None


def check_scales(
    years: Years, means: Sequence[UnitMeans | None], saved: HealthModel | None
) -> None:
    """Refuse a year whose NDVI is everywhere about a tenth of another year's or the baseline's."""
    samples = {
        rasters.year: (rasters.ndvi_surface, values)
        for rasters, found in zip(years, means, strict=True)
        if found and found.preview and rasters.ndvi_surface
        if len(values := found.preview.values[~np.isnan(found.preview.values)])
    }
    typical = {str(year): float(np.median(values)) for year, (_, values) in samples.items()}
    scale = dict(zip(saved.names, saved.scales, strict=True)).get("ndvi") if saved else None
    for year, (surface, values) in samples.items():
        is_scaled = surface.meaning.scale != 1
        peak = np.quantile(abs(values), 1 - STRAY_SHARE, method="lower")
        # Unscaled values are suspect only if they vary as a real surface does.
        if peak > MISSCALED_PEAK * 1.001 or not (is_scaled or np.ptp(values)):
            continue
        others = dict(typical)
        if scale and scale.relative and is_scaled:
            others["the baseline"] = float(np.median(scale.raw_knots))
        greenest = max(others, key=others.__getitem__)
        if others[greenest] > max(MISSCALED_RATIO * typical[str(year)], MISSCALED_PEAK):
            raise InputError(
                f"{surface.raster.name}: at the scale {surface.meaning.scale:g}, its NDVI is "
                f"almost nowhere over {peak:.2g}, and that of {greenest} is typically "
                f"{others[greenest]:.2g}. One of them has a wrong scale. Correct `ndvi_scale`: "
                "0.001 is for NDVI × 1,000, and 0.0001 for NDVI × 10,000."
            )
