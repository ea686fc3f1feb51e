"""Where the NDVI of a year comes from: a ready raster, or scenes that must be combined."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast, get_args

import numpy as np
import shapely
from geopandas import GeoSeries
from rasterio.warp import transform_bounds

from ecohealth.arrays import Bools, Floats
from ecohealth.errors import InputError, listing
from ecohealth.progress import track
from ecohealth.raster.continuous import open_ndvi
from ecohealth.raster.preview import Preview
from ecohealth.raster.source import RasterFile, expand
from ecohealth.scan.surfaces import Surface
from ecohealth.scenes.cache import cached_ndvi
from ecohealth.scenes.clouds import POINTS, SPREAD, clear_at
from ecohealth.scenes.find import find_scenes, holds_scenes
from ecohealth.scenes.scene import Method, Scene, select_scenes, sensors_of
from ecohealth.vocabulary.text import Text, some
from ecohealth.workers import Workers

MOST_YEARS_APART = 4
# A month is used if it shows at least this share of what the clearest month shows.
LEAST_SEEN = 0.5

UNSEEN_MONTHS = Text(
    "Scenes of the months {months} are not used for {year}, since they are cloudy over most of "
    "the units, or miss them.",
    "{year} 年 {months} 月的影像未予使用，因为评价单元大部分被云遮挡或不在影像范围内。",
)
OTHER_YEARS = Text(
    "The NDVI of {year} is made from scenes of {years}.",
    "{year} 年的 NDVI 由 {years} 年的影像合成。",
)


@dataclass(frozen=True)
class NdviInput:
    """The NDVI as the user names it."""

    file: RasterFile
    default_method: str
    """How scenes are combined if the user gives no `method`."""
    method: Method | None = None
    months: Collection[int] | None = None
    shapes: GeoSeries | None = None
    """The shapes that NDVI is averaged over, if they are not the units."""


@dataclass(frozen=True, kw_only=True)
class NdviSource:
    shapes: GeoSeries | None
    files: list[Path]
    level: str | None
    sensor: str | None
    surface: Surface | None = None
    """The NDVI under the units. It is None until the scenes are combined."""
    scenes: tuple[Scene, ...] = ()
    method: str | None = None
    """How the scenes are combined. For a ready raster, it comes from the tags."""
    months: tuple[int, ...] | None = None
    """The months of the scenes. For a ready raster, they come from the tags."""
    month_views: Mapping[int, int] | None = None
    """The typical number of clear views of a place in each month, if the cloud masks were read."""
    month_scenes: tuple[int, ...] | None = None
    """The weight of each month as a number of scenes, if it was matched to another year."""
    notices: tuple[Text, ...] = ()

    @property
    def scene_count(self) -> int:
        """The number of scenes, or 0 if it is not known."""
        tag = self.surface.raster.tiles[0].tags.get("NDVI_SCENES", "") if self.surface else ""
        return int(tag) if tag.isdecimal() else len(self.scenes)

    def of_scenes(self, scenes: Sequence[Scene]) -> "NdviSource":
        months = sorted({scene.date.month for scene in scenes if scene.date})
        sensor = ", ".join(sensors_of(scenes)) or None
        return replace(self, scenes=tuple(scenes), sensor=sensor, months=tuple(months) or None)

    def in_clear_months(self, year: int | None) -> "NdviSource":
        """Leave out the months that show too little, and count the clear views of the others."""
        if not self.scenes or self.shapes is None or len(self.months or ()) < 2:
            return self
        points = _points_in(self.shapes)
        looks: dict[int, list[Bools]] = defaultdict(list)
        for scene in track(self.scenes, f"Cloud masks {year or ''}".strip(), len(self.scenes)):
            if scene.date:
                looks[scene.date.month].append(clear_at(scene, points, self.shapes.crs))
        seen = {month: np.any(clear, axis=0).sum() for month, clear in looks.items()}
        views = {
            month: round(np.sum(clear) / seen[month]) if seen[month] else 1
            for month, clear in looks.items()
            if seen[month] >= LEAST_SEEN * max(seen.values())
        }
        if not (unseen := sorted(looks.keys() - views.keys())):
            return replace(self, month_views=views)
        kept = [one for one in self.scenes if one.date and one.date.month in views]
        years = [year] if year else sorted({one.date.year for one in self.scenes if one.date})
        notice = UNSEEN_MONTHS.format(year=some(years), months=some(unseen))
        return replace(self.of_scenes(kept), month_views=views, notices=(*self.notices, notice))

    def combined(self, folder: Path, workers: Workers) -> "NdviSource":
        """Combine the scenes into a composite in `folder`, or reuse one that is still valid."""
        if not self.scenes:
            return self
        method = cast(Method, self.method)
        composite = cached_ndvi(self.scenes, folder, method=method, workers=workers)
        surface = Surface.under(open_ndvi(RasterFile(composite.path)), self.shapes)
        return replace(self, surface=surface, notices=(*self.notices, *composite.notices))

    def picture(self, area: GeoSeries, workers: Workers) -> Preview | None:
        assert self.surface
        return Surface.under(self.surface.meaning, area).means(workers, label="NDVI").preview


def open_ndvi_source(given: NdviInput, units: GeoSeries | None, year: int | None) -> NdviSource:
    """Open a ready raster, or scenes that will be combined later."""
    source, shapes = given.file, units if given.shapes is None else given.shapes
    paths = expand(source.patterns)
    if not holds_scenes(paths):
        surface = Surface.under(open_ndvi(source, year=year), shapes)
        tags = surface.raster.tiles[0].tags
        made_by = tags.get("NDVI_METHOD") if tags.get("NDVI_METHOD") in get_args(Method) else None
        if given.months or given.method not in (None, "maximum", made_by):
            raise InputError(
                f"{source}: `composite` and `months` are for scenes, and this is a ready raster. "
                "Remove them, or name the scenes."
            )
        return NdviSource(
            shapes=shapes,
            files=surface.raster.files,
            level=tags.get("NDVI_LEVEL"),
            sensor=tags.get("NDVI_SENSOR"),
            surface=surface,
            method=made_by,
            months=tuple(map(int, re.findall(r"\d+", tags.get("NDVI_MONTHS", "")))) or None,
        )
    scenes = select_scenes(find_scenes(paths), months=given.months)
    if (source.band, source.variable, source.nodata) != (None, None, None):
        raise InputError(f"{source}: scenes have no `band`, `variable` or `nodata`. Remove it.")
    if source.offset or (source.scale and any(s.bands[0].scale != source.scale for s in scenes)):
        raise InputError(f"{source}: scenes state their own scale. Remove the one that is given.")
    if shapes is not None:
        _refuse_other_places(scenes, shapes, source)
    return NdviSource(
        shapes=shapes,
        files=[file for scene in scenes for file in scene.files],
        level=scenes[0].level,
        sensor=None,
        method=given.method or given.default_method,
        notices=_other_years(scenes, year, source) if year else (),
    ).of_scenes(scenes)


def _refuse_other_places(scenes: tuple[Scene, ...], shapes: GeoSeries, source: RasterFile) -> None:
    """Refuse scenes whose bounds all miss the units. Packed scenes are checked only later."""
    if any(scene.is_packed for scene in scenes):
        return
    for scene in scenes:
        grid = scene.grid
        left, bottom, right, top = grid.bounds
        west, south, east, north = transform_bounds(shapes.crs, grid.crs, *shapes.total_bounds)
        # Bounds that cross the date line, or lie outside the scene's CRS, cannot be tested.
        is_usable = np.isfinite([west, south, east, north]).all() and west <= east
        if not is_usable or (west <= right and east >= left and south <= top and north >= bottom):
            return
    raise InputError(
        f"{source}: none of these scenes overlaps the units. Check their path and row, or their "
        "tile, and that the units declare their true CRS."
    )


def _other_years(scenes: tuple[Scene, ...], year: int, source: RasterFile) -> tuple[Text, ...]:
    """Allow scenes of nearby years, which fill gaps. Distant years mean a wrong file pattern."""
    years = sorted({scene.date.year for scene in scenes if scene.date})
    if max([year, *years]) - min([year, *years]) > MOST_YEARS_APART:
        raise InputError(
            f"{source}: the scenes for {year} date from {listing(years)}. Narrow the pattern to "
            "that year's, or combine them yourself with `ecohealth ndvi`."
        )
    return (OTHER_YEARS.format(year=year, years=listing(years)),) if {*years} - {year} else ()


def _points_in(shapes: GeoSeries) -> Floats:
    """Return x and y of sample points. Each shape gets a number in proportion to its area."""
    parts = shapely.get_parts(shapes.to_numpy())
    areas = shapely.area(parts).cumsum()
    if not areas.any():
        return np.empty((0, 2))
    chosen = parts[areas.searchsorted((np.arange(POINTS) + 0.5) / POINTS * areas[-1])]
    west, south, east, north = shapely.bounds(chosen).T
    ys = south + SPREAD[:, 1] * (north - south)
    lines = shapely.linestrings(np.column_stack([west, east]), np.column_stack([ys, ys]))
    chords = shapely.intersection(chosen, lines)
    long = shapely.length(chords) > 0
    points = shapely.line_interpolate_point(chords[long], SPREAD[long, 0], normalized=True)
    return shapely.get_coordinates(points)
