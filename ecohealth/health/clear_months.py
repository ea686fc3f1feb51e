"""The months in which a year's scenes really show the units."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import shapely
from geopandas import GeoSeries

from ecohealth.arrays import Bools, Floats
from ecohealth.progress import track
from ecohealth.scenes.clouds import POINTS, SPREAD, clear_at
from ecohealth.study.year_rasters import Date
from ecohealth.vocabulary.text import Text, some

# Of what the clearest month shows, since even that may show only a part of the units.
LEAST_SEEN = 0.5

UNSEEN_MONTHS = Text(
    "Scenes of the months {months} are not used for {year}, since they are cloudy over most of "
    "the units, or miss them.",
    "{year} 年 {months} 月的影像未予使用，因为评价单元大部分被云遮挡或不在影像范围内。",
)


def in_clear_months(date: Date) -> Date:
    """The date without the months that show too little, and with the others' clear views."""
    green = date.greenness
    if not green or not green.scenes or green.shapes is None or len(green.months or ()) < 2:
        return date
    points = _points_in(green.shapes)
    looks: dict[int, list[Bools]] = defaultdict(list)
    for scene in track(green.scenes, f"Cloud masks {date.year}", len(green.scenes)):
        if scene.date:
            looks[scene.date.month].append(clear_at(scene, points, green.shapes.crs))
    seen = {month: np.any(clear, axis=0).sum() for month, clear in looks.items()}
    views = {
        month: round(np.sum(clear) / seen[month]) if seen[month] else 1
        for month, clear in looks.items()
        if seen[month] >= LEAST_SEEN * max(seen.values())
    }
    if unseen := sorted(looks.keys() - views.keys()):
        notice = UNSEEN_MONTHS.format(year=date.year, months=some(unseen))
        green = green.of_scenes(
            [one for one in green.scenes if one.date and one.date.month in views]
        )
        green = replace(green, notices=(*green.notices, notice))
    return replace(date, greenness=replace(green, month_views=views))


def _points_in(shapes: GeoSeries) -> Floats:
    """x and y of points that are shared among the shapes by area, however scattered these are."""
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
