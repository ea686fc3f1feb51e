"""What differs between the dates' data, and what is the same that ought to differ."""

from collections.abc import Iterator, Sequence

from ecohealth.health.grading.model import HealthModel
from ecohealth.health.inputs import HealthInputs
from ecohealth.model.measurement_settings import CELL_SIZE_TOLERANCE
from ecohealth.scan.surfaces import Surface
from ecohealth.study.year_rasters import Date
from ecohealth.vocabulary.text import Text, some

CHANGED = Text(
    "The {what} differs between dates ({which}), so some of the change may be in the data and "
    "not on the ground.",
    "各期的{what}不一致（{which}），部分变化可能来自数据本身而非地面实际。",
)
WHAT_CHANGED = {
    "legend": Text("land-use legend", "土地利用分类体系"),
    "sensor": Text("NDVI sensor", "NDVI 传感器"),
    "composite": Text("NDVI composite", "NDVI 合成方式"),
    "months": Text("list of the scenes' months", "影像月份"),
}
NO_NDVI = Text(
    "{year} has no NDVI, so its grades say nothing of vigour.",
    "{year} 年没有 NDVI 数据，其等级未反映活力。",
)
NOT_IN_STANDARD = Text(
    "The saved standard does not grade {names}, since a year of its baseline had no values. To use "
    "new values, fit a new standard.",
    "所用的已保存标准不含 {names}，因为其基准期有年份缺少该指标。如需使用，请重新建立标准。",
)
HELD_FIXED = Text(
    "{years} have one and the same NDVI, so vigour is held fixed: it has no part in the change "
    "between them.",
    "{years} 年使用同一份 NDVI，因此活力保持不变，不参与这些年份之间的变化。",
)


def data_notices(inputs: HealthInputs, dates: Sequence[Date], model: HealthModel) -> Iterator[Text]:
    bases = {str(date.year): date.basis(inputs.standard.rules) for date in dates}
    if inputs.standard.saved:
        bases = {"model.json": inputs.standard.saved.basis} | bases
    for field, what in WHAT_CHANGED.items():
        known = {name: value for name, basis in bases.items() if (value := getattr(basis, field))}
        if len(set(known.values())) > 1:
            which = "; ".join(
                f"{name}: {some(value) if isinstance(value, tuple) else value}"
                for name, value in known.items()
            )
            yield CHANGED.format(what=what, which=which)
    if inputs.standard.saved and model.left_out:
        yield NOT_IN_STANDARD.format(names=some(model.left_out))
    if "ndvi" not in model.names or not dates:
        return
    surfaces: Sequence[Surface | None] = [date.ndvi(inputs.standard.rules) for date in dates]
    if (own := inputs.added.quantities.get("ndvi")) and not (surfaces := own.surfaces):
        return
    by_source: dict[tuple[object, ...], list[int | None]] = {}
    sizes = {}
    for date, surface in zip(dates, surfaces, strict=True):
        if surface is None:
            yield NO_NDVI.format(year=date.year)
        else:
            by_source.setdefault(surface.source, []).append(date.year)
            sizes[date.year] = surface.overlay.cell_size_m
    if sizes and max(sizes.values()) > (1 + CELL_SIZE_TOLERANCE) * min(sizes.values()):
        which = "; ".join(f"{year}: {size:,.0f} m" for year, size in sizes.items())
        yield CHANGED.format(what=Text("NDVI's cell size", "NDVI 像元大小"), which=which)
    yield from (HELD_FIXED.format(years=some(years)) for years in by_source.values() if years[1:])
