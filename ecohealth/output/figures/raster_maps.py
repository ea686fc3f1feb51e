"""Maps of the land use and NDVI that a run read, under the borders of its units."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from affine import Affine
from numpy.typing import ArrayLike
from rasterio.warp import Resampling, reproject
from scipy.ndimage import binary_erosion

from ecohealth.arrays import Bools, Floats
from ecohealth.model.palette import LAND_COLOURS, VEGETATION
from ecohealth.output.figures.atlas import Atlas
from ecohealth.output.figures.colouring import MISSING, Key, colour_numbers
from ecohealth.output.figures.maps import Map, Panel, panel_size, year_title
from ecohealth.output.figures.page import Credits
from ecohealth.output.figures.picture import BLANK
from ecohealth.output.figures.plate import Plate
from ecohealth.raster.preview import Preview
from ecohealth.vocabulary.terms import LAND_CLASSES
from ecohealth.vocabulary.text import Text

Previews = Mapping[int | None, Preview]
Pictures = dict[int | None, tuple[Bools, Floats]]
"""For each year, the pixels that are shown, and their values."""

_UNSURE_PIXELS = 2  # Borders are simplified for drawing.

_LAND_USE = Text("Land use", "土地利用")
_LAND_CLASS = Text("Land-use class", "土地利用类型")
_NDVI = Text("NDVI of each cell", "像元归一化植被指数（NDVI）")


def landuse_map(atlas: Atlas, previews: Previews, credits: Credits) -> Map:
    language = credits.language
    pictures = _pictures(atlas, previews)
    panels = _panels(atlas, pictures, credits, lambda values: np.nan_to_num(values, nan=MISSING))
    colours = tuple(LAND_COLOURS[name] for name in LAND_CLASSES)
    labels = tuple(label(language) for label in LAND_CLASSES.values())
    key = Key(_LAND_CLASS(language), colours, labels, _has_missing(panels))
    return Map(title=_LAND_USE(language), key=key, panels=panels)


def ndvi_map(atlas: Atlas, previews: Previews, credits: Credits) -> Map:
    pictures = _pictures(atlas, previews)
    pool = np.concatenate([_sample(values) for _, values in pictures.values()])
    colour = partial(colour_numbers, title="NDVI", ramp=VEGETATION, pool=pool)
    panels = _panels(atlas, pictures, credits, lambda values: colour(values).classes)
    key = replace(colour(pool).key, has_missing=_has_missing(panels))
    return Map(title=_NDVI(credits.language), key=key, panels=panels)


def _pictures(atlas: Atlas, previews: Previews) -> Pictures:
    size = panel_size(len(previews))
    years = sorted(previews, key=lambda year: year or 0)
    return {y: _picture(atlas.plate(_drawn_year(atlas, y), size), previews[y]) for y in years}


def _picture(plate: Plate, preview: Preview) -> tuple[Bools, Floats]:
    """Districts show what lies inside them, and plots their surroundings too."""
    shape, transform = plate.frame.pixels
    paper = Preview(np.full(shape, np.nan), transform, plate.frame.crs or preview.crs)
    values = _resampled(preview, paper)
    shown = np.isfinite(values)
    if not plate.frame.is_sparse:
        inside = plate.owners >= 0
        shown = inside & (shown | _counted(inside, preview, paper))
    return shown, values[shown]


def _counted(inside: Bools, preview: Preview, paper: Preview) -> Bools:
    """The pixels whose cell has its centre in a unit. Other cells were not read, not missing."""
    surely = binary_erosion(inside, iterations=_UNSURE_PIXELS)
    cells = Preview(
        np.zeros(np.add(preview.values.shape, 2)),
        preview.transform @ Affine.translation(-1, -1),
        preview.crs,
    )
    centres = _resampled(replace(paper, values=surely.astype(float)), cells) == 1
    return surely & (_resampled(replace(cells, values=centres.astype(float)), paper) != 0)


def _resampled(source: Preview, onto: Preview) -> Floats:
    """The value under the centre of each cell, or NaN."""
    values = np.full(onto.values.shape, np.nan)
    reproject(
        np.asarray(source.values, float),
        values,
        src_transform=source.transform,
        src_crs=source.crs,
        src_nodata=np.nan,
        dst_transform=onto.transform,
        dst_crs=onto.crs,
        dst_nodata=np.nan,
        resampling=Resampling.nearest,
    )
    return values


def _sample(values: Floats) -> Floats:
    """Enough to fit a scale to, with both extremes."""
    known = values[np.isfinite(values)]
    return np.append(known[::13], [known.min(), known.max()]).astype(float) if known.size else known


def _panels(
    atlas: Atlas, pictures: Pictures, credits: Credits, classify: Callable[[Floats], ArrayLike]
) -> list[Panel]:
    panels = []
    for year, (shown, values) in pictures.items():
        pixels = np.full(shown.shape, BLANK, np.int8)
        pixels[shown] = classify(values)
        title = year_title(year, len(pictures), credits)
        panels.append(Panel(title, _drawn_year(atlas, year), pixels))
    return panels


def _has_missing(panels: list[Panel]) -> bool:
    return any((panel.classes == MISSING).any() for panel in panels)


def _drawn_year(atlas: Atlas, year: int | None) -> Hashable:
    """A survey has no years, though its rasters may."""
    return year if year in atlas.rows else next(iter(atlas.rows))
