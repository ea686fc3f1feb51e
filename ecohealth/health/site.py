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
    """The units that are graded. Without this section, the whole raster is one unit."""

    path: LayerPath | None = None
    """The boundaries: a shapefile or its zip, GeoPackage, GeoJSON, file geodatabase or KML."""
    id: str | None = None
    """The field that identifies the units. It is needed if there are several."""
    name: str | None = None
    """The field that holds the names of the units."""
    grid_m: Length | None = None
    """Grade square cells with sides of this many metres. They fill the boundaries or, if there are
    none, the area that has land use. The cells get their own ids and names."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.path is None and self.model_fields_set - {"grid_m"}:
            raise ValueError("`path` is missing. Name the file of boundaries.")
        return self


class TableFile(Section):
    """A table whose columns are joined to the units by id, and by year if it has a `year` column.

    Write `[[table]]` for each of several tables. If the site has no `[years]`, the indicators come
    from the tables, and the first table gives the years. Its columns `area_km2`, `coverage` and
    `share_…` then mean the same as in the output of `ecohealth indicators`.
    """

    path: TablePath
    """A CSV file or a workbook."""
    id: str | None = None
    """The column that identifies the units. By default, it is the `id` of `[units]`, or the column
    `id`."""
    name: str | None = None
    """The column of names, if there are no boundaries. By default, it is the column `name`, if the
    table has one."""
    sheet: str | None = None
    """The sheet to read, if the file is a workbook."""
    encoding: str | None = None
    """The encoding of a CSV file, such as `"gb18030"`. By default it is detected."""


class IndicatorEntry(Labelled):
    """Changes one of the system's indicators, or adds another.

    With a saved standard, say again where each added indicator comes from. A `metric` must be the
    same as in the baseline.
    """

    drop: bool = False
    """Leave this indicator out."""
    group: Annotated[str, Field(min_length=1)] | None = None
    """Its group: `"vigour"`, `"organisation"`, `"resilience"`, or a name of your own, such as
    `"services"`. A new indicator needs one."""
    better: Literal["high", "low"] | None = None
    """Whether `"high"` or `"low"` values are better. A new indicator needs this or `knots`."""
    weight: float | None = Field(default=None, ge=0)
    """Its share of the index. By default, all groups have the same weight, and so do the members of
    a group."""
    knots: Annotated[list[float], Field(min_length=6, max_length=6)] | None = None
    """The six edges of its five classes, from worst to best. They replace those of the standard."""
    coefficients: ByClass | None = None
    """Compute it as the sum of class share × coefficient, as in `{ forest = 19.0, cropland = 4.0
    }`. A class that is not listed counts as 0."""

    @property
    def is_complete(self) -> bool:
        """Whether it says all that a new indicator needs."""
        return bool(self.group and (self.better or self.knots))


class Driver(Variable):
    """A factor that may explain the index. GeoDetector tests it."""

    categorical: bool = False
    """Treat its numbers as classes. From a raster, each unit then takes its most common class."""


class Grading(Section):
    """How indicators become grades."""

    system: SystemName | None = None
    """The system of indicators: `"habitat"`, or the paper's `"eight"`. The default is `"habitat"`,
    unless the standard, `resilience = "published"` or a section for one of the paper's six pattern
    indicators implies `"eight"`."""
    standard: Annotated[str | SavedModel, PlainValidator(_standard)] = "jenks"
    """The standard to grade by: `"jenks"`, `"yunnan"`, or the path of the `model.json` of a
    baseline."""
    procedure: Literal["monotone", "published"] = "monotone"
    """How the network is trained: `"monotone"` or `"published"`. Use `"published"` only to
    reproduce the paper, and not for decisions."""
    scaled: bool = False
    """Set this if the table's values are already on the scale of the `"yunnan"` standard."""
    graded: str | None = None
    """A column with your own grades, from 1 to 5, for some of the units. The network learns from
    them."""
    min_coverage: Share = LEAST_COVERAGE
    """A unit gets no grade if land-use data cover less than this share of it."""
    min_ndvi_coverage: Share = LEAST_NDVI_COVERAGE
    """The mean of NDVI or of another raster is left empty if its data cover less than this share of
    the unit."""

    @property
    def saved(self) -> SavedModel | None:
        """The standard, if it is a saved one."""
        return None if isinstance(self.standard, str) else self.standard


class HealthSite(Site):
    kind: Literal["health"] = "health"
    natural: Several[LandClass] | None = None
    """The classes that count as natural land. The default is forest, grassland and water. The vital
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
        """Read `NDVI` as the built-in `ndvi`, and not as a new indicator."""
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
