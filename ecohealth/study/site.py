"""The keys that the site files of all assessments share, and the types of their values."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

import pandas as pd
from geopandas import GeoDataFrame
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationInfo,
    model_validator,
)

from ecohealth.errors import InputError
from ecohealth.model.land import Resilience, by_class, coefficients_of
from ecohealth.raster.legends import Legend, load_legend
from ecohealth.raster.source import HeldFixed, RasterFile
from ecohealth.tables.table import conditions
from ecohealth.vector.read import LayerFile
from ecohealth.vocabulary.terms import Rule
from ecohealth.vocabulary.text import Text, verbatim

Item = TypeVar("Item")


class Section(BaseModel):
    model_config = ConfigDict(
        arbitrary_types_allowed=True,
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        use_attribute_docstrings=True,
    )


def beside_site(value: Any, info: ValidationInfo) -> Path:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        if isinstance(value, str | int | float | list | dict):
            raise ValueError("Give a path in quotes.")
        raise ValueError(f"It is a {type(value).__name__}, which cannot be used here. Give a path.")
    assert info.context is not None
    path = value.strip().replace("\\", "/")
    # Only ~/ is the home folder. Some file names begin with ~ too.
    return Path(path).expanduser() if path.startswith("~/") else info.context["folder"] / path


def _table_source(value: Any, info: ValidationInfo) -> Path | pd.DataFrame:
    return value if isinstance(value, pd.DataFrame) else beside_site(value, info)


def _layer_source(value: Any, info: ValidationInfo) -> Path | GeoDataFrame:
    if isinstance(value, GeoDataFrame):
        return value
    if isinstance(value, pd.DataFrame):
        raise ValueError("This DataFrame has no shapes. Give a GeoDataFrame, or a layer's path.")
    return beside_site(value, info)


@dataclass(frozen=True)
class GivenModel:
    """The content of a model.json, given in Python in place of the file."""

    document: Mapping[str, Any]
    name = "model.json"

    def __str__(self) -> str:
        return "`Result.model`"


SavedModel = Path | GivenModel


def saved_model(value: Any, info: ValidationInfo) -> SavedModel:
    return GivenModel(value) if isinstance(value, Mapping) else beside_site(value, info)


@contextmanager
def _as_value_error() -> Iterator[None]:
    """Turn InputError into ValueError, so that pydantic adds the place of the key."""
    try:
        yield
    except InputError as error:
        raise ValueError(str(error).removeprefix("The legend: ")) from error


@_as_value_error()
def _legend(value: Any, info: ValidationInfo) -> Legend:
    if isinstance(value, Legend):
        return value
    if isinstance(value, dict):
        return load_legend(value)
    return load_legend(beside_site(value, info) if "." in str(value) else str(value))


@_as_value_error()
def _resilience(value: Any) -> Resilience:
    """Check the value, but keep it as written, because the system is not yet known."""
    coefficients_of(value, {})
    return value


def _words(value: Any) -> Text:
    if isinstance(value, str):
        return verbatim(value)
    if isinstance(value, dict) and {*value} == {"en", "zh"}:
        return Text(str(value["en"]), str(value["zh"]))
    raise ValueError('Give text in quotes, or { en = "…", zh = "…" }.')


OR_PATH_ALONE = BeforeValidator(lambda value: value if isinstance(value, dict) else {"path": value})
SitePath = Annotated[Path, PlainValidator(beside_site)]
TablePath = Annotated[Path | pd.DataFrame, PlainValidator(_table_source)]
LayerPath = Annotated[Path | GeoDataFrame, PlainValidator(_layer_source)]
Several = Annotated[
    list[Item], BeforeValidator(lambda value: value if isinstance(value, list) else [value])
]
Share = Annotated[float, Field(ge=0, le=1)]
Length = Annotated[float, Field(gt=0)]
Year = Annotated[int, Field(ge=1000, le=9999)]
Words = Annotated[Text, PlainValidator(_words)]
LegendValue = Annotated[Legend, PlainValidator(_legend)]
ResilienceValue = Annotated[Resilience, PlainValidator(_resilience)]
ByClass = Annotated[
    dict[str, float], Field(min_length=1), AfterValidator(_as_value_error()(by_class))
]


class RasterSection(Section):
    """To name a raster, give its path, or a table with these keys."""

    path: Several[SitePath]
    """A file, a folder or zip of tiles, a pattern with `*` and `?`, or a list of these."""
    band: int | None = None
    """The band to read. The first is 1. It is needed if there are several bands, unless one is
    named after the year."""
    variable: str | None = None
    """The variable to read, if a NetCDF file holds several."""
    crs: str | None = None
    """The CRS of a raster that declares none, such as `"EPSG:32648"`."""
    nodata: float | None = None
    """A stored value that means no data, besides any that the file declares."""
    scale: float | None = None
    """The factor by which the stored numbers are multiplied. By default, the file's own scale is
    used."""
    offset: float | None = None
    """The number that is added after `scale`. By default, the file's own offset is used."""

    def file(
        self, year: int | None = None, among: Iterable["RasterSection | None"] = ()
    ) -> RasterFile:
        """Return the raster of a year. `among` holds the same key's value in every year."""
        paths = [Path(str(path).replace("{year}", str(year or "{year}"))) for path in self.path]
        is_fixed = paths == self.path and sum(other == self for other in among) > 1
        kind = HeldFixed if is_fixed else RasterFile
        return kind(tuple(paths), **self.model_dump(exclude={"path"}))


RasterValue = Annotated[RasterSection, OR_PATH_ALONE]


@_as_value_error()
def _well_formed(filters: dict[str, Any]) -> dict[str, Any]:
    conditions(filters)
    return filters


class LayerKeys(Section):
    layer: str | None = None
    """The layer to read, if the file holds several."""
    encoding: str | None = None
    """The encoding of the file's text, such as `"gb18030"`. By default it is detected."""
    crs: str | None = None
    """The CRS of coordinates that declare none, such as `"EPSG:4326"`."""
    where: Annotated[dict[str, Any], AfterValidator(_well_formed)] = {}
    """The rows to keep, as in `{ city = ["Kunming", "Yuxi"] }`. To leave rows out, write `{ name =
    { not = "" } }`."""
    dissolve: bool = False
    """Merge the rows of the layer that have the same `id`, such as counties into prefectures."""

    def file(self, path: Path | GeoDataFrame) -> LayerFile:
        return LayerFile(path, **self.model_dump(include=set(LayerKeys.model_fields)))


class LayerSection(LayerKeys):
    path: LayerPath
    """The layer's file."""


LayerValue = Annotated[LayerSection, OR_PATH_ALONE]


LandClass = Literal["cropland", "forest", "grassland", "water", "construction", "unused"]


class YearSection(Section):
    """The rasters of one year."""

    landuse: RasterValue
    """The land-use raster, or its tiles."""
    legend: LegendValue | None = None
    """The legend of this raster, if it differs from the site's legend."""
    ndvi: RasterValue | None = None
    """An NDVI raster, its tiles, or Landsat, Sentinel-2 or MOD13 scenes."""
    ndvi_scale: Length | None = None
    """The factor for NDVI that is stored as whole numbers without a scale, such as `0.0001` for
    NDVI × 10,000."""
    composite: Literal["maximum", "median", "mean"] | None = None
    """How scenes are combined. The default is `"median"` in the `habitat` system, and otherwise
    `"maximum"`."""
    months: Several[Annotated[int, Field(ge=1, le=12)]] | None = None
    """Use only the scenes of these months, such as `[6, 7, 8]`. By default, `habitat` uses the
    months for which every year has scenes."""

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        unused = sorted(self.model_fields_set & {"ndvi_scale", "composite", "months"})
        if unused and not self.ndvi:
            raise ValueError(f"`{unused[0]}` goes with `ndvi`. Name the NDVI, or remove it.")
        if self.ndvi and self.ndvi_scale and self.ndvi.scale not in (None, self.ndvi_scale):
            raise ValueError("`ndvi_scale` and the raster's `scale` differ. Keep one.")
        if self.landuse.model_fields_set & {"scale", "offset"}:
            raise ValueError("Land use holds codes, which have no `scale` or `offset`. Remove it.")
        return self


class Variable(Section):
    """Where a quantity comes from. By default, it is the column with the same name."""

    column: str | None = None
    """A column of the table, or a field of the layer."""
    raster: RasterValue | None = None
    """A raster, which is averaged over each unit. `{year}` in its path stands for the year."""
    rasters: dict[Year, RasterValue] | None = None
    """A raster for each year, as in `{ 2000 = "a.tif", 2010 = "b.tif" }`. Use it instead of
    `raster`."""
    valid_range: tuple[float, float] | None = None
    """The lowest and the highest valid value of the raster, after scaling. Other values are treated
    as no data."""
    metric: str | None = None
    """A landscape metric by its FRAGSTATS name, such as `"ED"`."""
    land_class: LandClass | None = Field(default=None, alias="class")
    """Measure the metric for this class, instead of for the whole landscape."""

    @property
    def source(self) -> str | None:
        """The key that says where the values come from, if one is given."""
        return next(iter(self._sources()), None)

    def _sources(self) -> list[str]:
        keys = "column", "raster", "rasters", "metric", "coefficients"
        return [key for key in keys if getattr(self, key, None)]

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if len(self._sources()) > 1:
            raise ValueError(f"It has both {' and '.join(self._sources())}. Keep one.")
        if self.land_class and not self.metric:
            raise ValueError("`class` goes with `metric`. Add a metric, or remove it.")
        if self.valid_range and not (self.raster or self.rasters):
            raise ValueError("`valid_range` goes with `raster`. Add a raster, or remove it.")
        if self.valid_range and self.valid_range[0] >= self.valid_range[1]:
            raise ValueError("In `valid_range`, give the lower bound first.")
        return self


class Labelled(Variable):
    label: Words | None = None
    """Its name in maps and reports: text, or `{ en = "…", zh = "…" }`."""
    unit: Words | None = None
    """Its unit of measurement."""


class Spatial(Section):
    """The settings of Moran's I and LISA."""

    default_rule: ClassVar[Rule] = "queen"
    neighbours: Rule | None = None
    """Which units are neighbours: those that touch (`"queen"`), share a border (`"rook"`), are
    `"nearest"`, or lie within a `"distance"`. The default is `"queen"` for units and `"nearest"`
    for quadrats."""
    k: int = Field(default=4, ge=1)
    """The number of neighbours for `"nearest"`."""
    distance_m: Length | None = None
    """The greatest distance between the centroids of neighbours for `"distance"`, in metres."""
    draws: int = Field(default=9999, ge=19, le=999_999)
    """The number of random permutations in each test."""
    tails: Literal[1, 2] = 2
    """`2` for a two-tailed test, or `1` for the one-tailed p that GeoDa reports."""

    @property
    def rule(self) -> Rule:
        return self.neighbours or self.default_rule

    @model_validator(mode="after")
    def _has_its_distance(self) -> Self:
        if (self.neighbours == "distance") != (self.distance_m is not None):
            raise ValueError('neighbours = "distance" and `distance_m` go together. Give both.')
        return self


class Output(Section):
    """Which files are written."""

    map_formats: Several[Literal["png", "pdf", "svg"]] = ["png"]
    """The file formats of the maps: `"png"`, `"pdf"` or `"svg"`. With `[]`, no maps are written."""
    geojson: bool = False
    """Write the layers as GeoJSON too."""


class Site(Section):
    kind: str
    name: str = ""
    """The title of maps and reports. By default, it is the name of the site file or of its
    folder."""
    language: Literal["en", "zh"] = "en"
    """The language of the maps, the report, the workbook and the notes: `"en"` or `"zh"`."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """The random seed. The same inputs and seed give the same results."""
    source: Words | None = None
    """The credit line under each map."""
    limits: Several[Words] = []
    """Limits of your data that readers should know. The report lists them with its own notices."""
    simulated: bool = False
    """Mark every output as made from simulated data."""
    legend: LegendValue | None = None
    """The land-use legend: the name of a built-in one, a TOML file, or a table of the codes in each
    class."""
    neighbours: Literal[4, 8] | None = None
    """The number of neighbouring cells that can join a cell to a patch. The default is 8, and 4
    leaves out the diagonals."""
    vital_class: LandClass | None = None
    """The land-use class whose own pattern is graded. The default is `"forest"`."""
    resilience: ResilienceValue | None = None
    """The resilience coefficients: `"default"`, `"published"`, or a table that changes some of
    them, such as `{ unused = 0.1 }`."""
    spatial: Spatial = Spatial()
    output: Output = Output()
