"""The site file of a health assessment."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, ValidationInfo, field_validator, model_validator

from ecohealth.errors import suggestion
from ecohealth.model.indicators import BUILT_IN, SystemName
from ecohealth.model.systems import EIGHT
from ecohealth.study.measurement_rules import LEAST_COVERAGE, LEAST_NDVI_COVERAGE
from ecohealth.study.site import (
    ByClass,
    Labelled,
    LandClass,
    LayerKeys,
    LayerPath,
    Length,
    SavedModel,
    Section,
    Several,
    Share,
    Site,
    TablePath,
    Variable,
    Year,
    YearSection,
    saved_model,
)

STANDARDS = ("jenks", "yunnan")


def _standard(value: Any, info: ValidationInfo) -> str | SavedModel:
    if isinstance(value, str):
        if (name := value.strip().casefold()) in STANDARDS:
            return name
        if "." not in name:
            raise ValueError(
                f'There is no standard "{value}". {suggestion(value, STANDARDS)} '
                "For a saved standard, give the path of its model.json."
            )
    return saved_model(value, info)


class UnitsSection(LayerKeys):
    """What is graded. Without this section, the whole raster is one unit."""

    path: LayerPath | None = None
    """The boundaries: a shapefile or its zip, GeoPackage, GeoJSON, file geodatabase or KML."""
    id: str | None = None
    """The field that tells the units apart, if there are several."""
    name: str | None = None
    """The field that labels them."""
    grid_m: Length | None = None
    """Grade square cells of this side: inside the boundaries or, without any, wherever there is
    land use. The cells get ids and names of their own."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.path is None and self.model_fields_set - {"grid_m"}:
            raise ValueError("`path` is missing. Name the file of boundaries.")
        return self


class TableFile(Section):
    """Columns to join to the units by id and, if it has a `year`, by year. Write `[[table]]`
    for several. With no `[years]`, the indicators themselves come from the tables, and the first
    gives the years. Its `area_km2`, `coverage` and `share_` columns are read as `indicators` writes
    them."""

    path: TablePath
    """A CSV file or a workbook."""
    id: str | None = None
    """The column of ids. By default that of the units, or `id`."""
    name: str | None = None
    """The column of names, where there are no boundaries. By default `name`, if there is one."""
    sheet: str | None = None
    """In a workbook."""
    encoding: str | None = None
    """The encoding of a CSV file, such as `"gb18030"`. By default it is detected."""


class IndicatorEntry(Labelled):
    """Changes one of the system's indicators, or adds another. Under a saved standard, say again
    where each added one comes from; a `metric` must be the baseline's."""

    drop: bool = False
    """Leave it out."""
    group: Annotated[str, Field(min_length=1)] | None = None
    """Needed for a new one: `"vigour"`, `"organisation"`, `"resilience"`, or a name of your own,
    such as `"services"`."""
    better: Literal["high", "low"] | None = None
    """Needed for a new one, unless `knots` shows it."""
    weight: float | None = Field(default=None, ge=0)
    """Its share of the index. By default each group weighs the same, and so do its members."""
    knots: Annotated[list[float], Field(min_length=6, max_length=6)] | None = None
    """Six values from worst to best, in place of the standard's."""
    coefficients: ByClass | None = None
    """Make it Σ class share × coefficient, as in `{ forest = 19.0, cropland = 4.0 }`. A class that
    is not listed counts as 0."""

    @property
    def is_complete(self) -> bool:
        """Whether it says all that a new indicator needs."""
        return bool(self.group and (self.better or self.knots))


class Driver(Variable):
    """A factor for GeoDetector to test against the index."""

    categorical: bool = False
    """Its numbers are classes. Of a raster, each unit then takes its commonest."""


class Grading(Section):
    """How indicators become grades."""

    system: SystemName | None = None
    """`"habitat"`, the default, or the paper's `"eight"`. A standard, `resilience = "published"`
    and a section for one of the paper's six indicators can imply `"eight"`."""
    standard: Annotated[str | SavedModel, PlainValidator(_standard)] = "jenks"
    """`"jenks"`, `"yunnan"`, or the `model.json` of a baseline."""
    procedure: Literal["monotone", "published"] = "monotone"
    """`"published"` is for reproducing the paper, not for decisions."""
    scaled: bool = False
    """The table's values are already on the scale of `"yunnan"`."""
    graded: str | None = None
    """A column of your own grades, 1 to 5, for some units. The network learns from them."""
    min_coverage: Share = LEAST_COVERAGE
    """A unit with less valid land use than this gets no grade."""
    min_ndvi_coverage: Share = LEAST_NDVI_COVERAGE
    """With less valid area than this, NDVI or another raster's mean is missing."""

    @property
    def saved(self) -> SavedModel | None:
        """The standard, if it is a saved one."""
        return None if isinstance(self.standard, str) else self.standard


class HealthSite(Site):
    kind: Literal["health"] = "health"
    natural: Several[LandClass] | None = None
    """The classes that count as natural land: by default forest, grassland and water. The vital
    class always counts."""
    units: UnitsSection = UnitsSection()
    years: dict[Year, YearSection] = {}
    table: Several[TableFile] = []
    indicators: dict[str, IndicatorEntry] = {}
    drivers: dict[str, Driver] = {}
    grading: Grading = Grading()

    @field_validator("indicators")
    @classmethod
    def _in_any_case(cls, entries: dict[str, IndicatorEntry]) -> dict[str, IndicatorEntry]:
        """`NDVI` is `ndvi`, and not another indicator beside it."""
        if len({name.casefold() for name in entries}) < len(entries):
            raise ValueError("Two names differ only in letter case. Merge or rename them.")

        def spelt(name: str, entry: IndicatorEntry) -> str:
            known = EIGHT.names if entry.is_complete else BUILT_IN
            return name.casefold() if name.casefold() in known else name

        return {spelt(name, entry): entry for name, entry in entries.items()}

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if not self.years and not self.table:
            raise ValueError(
                "There is nothing to assess. Add a year, as [years.2020] with `landuse` and "
                "`ndvi`, or a [table] of indicators."
            )
        return self
