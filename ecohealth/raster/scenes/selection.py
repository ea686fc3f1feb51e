"""Which scenes enter a composite, and what a reader should know of them."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from ecohealth.errors import InputError, listing, suggestion
from ecohealth.raster.scenes.blocks import COMBINE, Method
from ecohealth.raster.scenes.scene import Scene
from ecohealth.vocabulary.text import Text

Months = int | Collection[int]

UNMASKED = Text(
    "{n} of {total} scenes have no quality band, so their clouds are not masked",
    "{total} 景影像中有 {n} 景缺少质量波段，其中的云未被掩膜",
)
TOP_OF_ATMOSPHERE = Text(
    "NDVI is from top-of-atmosphere reflectance, and not comparable with surface NDVI",
    "NDVI 由大气层顶反射率算得，与地表反射率算得的 NDVI 不可比",
)
NO_OFFSET = Text(
    "The red and near-infrared values were taken as proportional to reflectance, with no offset",
    "红光与近红外波段的数值按与反射率成正比处理，未应用偏移量",
)
MIXED_SENSORS = Text(
    "The composite mixes sensors ({sensors}), whose NDVI differs slightly",
    "合成影像混用了多种传感器（{sensors}），其 NDVI 略有差异",
)


def select_scenes(
    scenes: Sequence[Scene], *, method: Method = "maximum", months: Months | None = None
) -> tuple[Scene, ...]:
    """The scenes of the months, in an order of their own. Refuses what cannot be combined."""
    if method not in COMBINE:
        raise InputError(f'"{method}" is no way to composite. {suggestion(method, COMBINE)}')
    if not scenes:
        raise InputError("There is no scene to take NDVI from. Give at least one.")
    if months is not None:
        scenes = _of_months(scenes, months)
    by_level = {scene.level or "unknown": scene.name for scene in scenes}
    if len(by_level) > 1:
        examples = "; ".join(f"{name} is {level}" for level, name in sorted(by_level.items()))
        raise InputError(
            f"The scenes' processing levels differ, so their NDVI is not comparable: {examples}. "
            "Use one level, Level-2 if you can."
        )
    return tuple(sorted(scenes, key=lambda scene: (str(scene.date), scene.name, scene.files)))


def _of_months(scenes: Sequence[Scene], given: Months) -> list[Scene]:
    given = given.tolist() if isinstance(given, np.ndarray) else given
    months = list(given) if isinstance(given, Iterable) else [given]
    if not months or any(month not in range(1, 13) for month in months):
        raise InputError(f"The months are [{listing(months, most=12)}]. Give numbers from 1 to 12.")
    if undated := [scene.name for scene in scenes if not scene.date]:
        raise InputError(f"{listing(undated)}: plain rasters have no date. Leave the months out.")
    chosen = [scene for scene in scenes if scene.date and scene.date.month in months]
    if not chosen:
        raise InputError(
            f"No scene is of the months {listing(sorted(months), most=12)}: their dates are "
            f"{listing(sorted(str(scene.date) for scene in scenes))}. Choose other months."
        )
    return chosen


def sensors_of(scenes: Sequence[Scene]) -> list[str]:
    return sorted({scene.sensor for scene in scenes if scene.sensor})


def notices_on(scenes: Sequence[Scene]) -> tuple[Text, ...]:
    unmasked = sum(not scene.quality for scene in scenes)
    sensors = sensors_of(scenes)
    applying = {
        UNMASKED.format(n=unmasked, total=len(scenes)): unmasked,
        TOP_OF_ATMOSPHERE: scenes[0].level == "top of atmosphere",
        NO_OFFSET: any(not scene.level and not scene.bands[0].offset for scene in scenes),
        MIXED_SENSORS.format(sensors=", ".join(sensors)): len(sensors) > 1,
    }
    return tuple(notice for notice, applies in applying.items() if applies)
