"""The kinds of value in a site file. Each is written in a short form or a long one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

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
from ecohealth.vector.source import LayerFile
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
    # Only a lone ~ is the home folder: Office's lock files and others begin with one too.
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


def _own_message(read: Callable[[Any, ValidationInfo], Item]) -> PlainValidator:
    def validate(value: Any, info: ValidationInfo) -> Item:
        try:
            return read(value, info)
        except InputError as error:
            raise ValueError(str(error).removeprefix("The legend: ")) from error

    return PlainValidator(validate)


def _legend(value: Any, info: ValidationInfo) -> Legend:
    if isinstance(value, Legend):
        return value
    if isinstance(value, dict):
        return load_legend(value)
    return load_legend(beside_site(value, info) if "." in str(value) else str(value))


def _resilience(value: Any, _: ValidationInfo) -> Resilience:
    """Checked, and kept as it is written: the defaults that it changes are the system's."""
    coefficients_of(value, {})
    return value


def _by_class(coefficients: dict[str, float]) -> dict[str, float]:
    try:
        return by_class(coefficients)
    except InputError as error:
        raise ValueError(str(error)) from error


def _words(value: Any) -> Text:
    if isinstance(value, str):
        return verbatim(value)
    if isinstance(value, dict) and {*value} == {"en", "zh"}:
        return Text(str(value["en"]), str(value["zh"]))
    raise ValueError('Give text in quotes, or { en = "…", zh = "…" }.')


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
LegendValue = Annotated[Legend, _own_message(_legend)]
ResilienceValue = Annotated[Resilience, _own_message(_resilience)]
ByClass = Annotated[dict[str, float], Field(min_length=1), AfterValidator(_by_class)]


class RasterSection(Section):
    """Wherever a raster is named, a path will do, or a table of these keys."""

    path: Several[SitePath]
    """A file, a folder or zip of tiles, a pattern with `*` and `?`, or a list of those."""
    band: int | None = None
    """From 1. Needed if there are several, unless one is named after the year."""
    variable: str | None = None
    """Of a NetCDF file that holds several."""
    crs: str | None = None
    """For a raster that declares none, such as `"EPSG:32648"`."""
    nodata: float | None = None
    """A stored value that means no data, besides any that the file declares."""
    scale: float | None = None
    """A value is the stored number × `scale` + `offset`. The file's tags apply by default."""
    offset: float | None = None
    """See `scale`."""

    def file(
        self, year: int | None = None, among: Iterable["RasterSection | None"] = ()
    ) -> RasterFile:
        """With `{year}` in its paths filled in. `among` holds this raster's entry in every year."""
        paths = [Path(str(path).replace("{year}", str(year or "{year}"))) for path in self.path]
        is_fixed = paths == self.path and sum(other == self for other in among) > 1
        kind = HeldFixed if is_fixed else RasterFile
        return kind(tuple(paths), **self.model_dump(exclude={"path"}))


RasterValue = Annotated[
    RasterSection, BeforeValidator(lambda v: v if isinstance(v, dict) else {"path": v})
]


def _well_formed(filters: dict[str, Any]) -> dict[str, Any]:
    try:
        conditions(filters)
    except InputError as error:
        raise ValueError(str(error)) from error
    return filters


class LayerKeys(Section):
    layer: str | None = None
    """In a file that holds several."""
    encoding: str | None = None
    """The encoding of the file's text, such as `"gb18030"`. By default it is detected."""
    crs: str | None = None
    """Of coordinates that declare none, such as `"EPSG:4326"`."""
    where: Annotated[dict[str, Any], AfterValidator(_well_formed)] = {}
    """Keep the rows that have one of these values, as in `{ city = ["Kunming", "Yuxi"] }`; or leave
    them out, as in `{ name = { not = "" } }`."""
    dissolve: bool = False
    """Merge the rows of the layer that share an `id`, such as counties into prefectures."""

    def file(self, path: Path | GeoDataFrame) -> LayerFile:
        return LayerFile(path, **self.model_dump(include=set(LayerKeys.model_fields)))


class LayerSection(LayerKeys):
    path: LayerPath
    """The layer's file."""


LayerValue = Annotated[
    LayerSection, BeforeValidator(lambda v: v if isinstance(v, dict) else {"path": v})
]


LandClass = Literal["cropland", "forest", "grassland", "water", "construction", "unused"]


class YearSection(Section):
    """The rasters of one date."""

    landuse: RasterValue
    """The land-use raster, or its tiles."""
    legend: LegendValue | None = None
    """This raster's legend, if it is not the site's."""
    ndvi: RasterValue | None = None
    """An NDVI raster, its tiles, or Landsat, Sentinel-2 or MOD13 scenes."""
    ndvi_scale: Length | None = None
    """For whole numbers with no scale tag: `0.0001` for NDVI × 10,000."""
    composite: Literal["maximum", "median", "mean"] | None = None
    """How scenes are combined: by default `"median"` under the `habitat` system, and else
    `"maximum"`."""
    months: Several[Annotated[int, Field(ge=1, le=12)]] | None = None
    """Use only the scenes of these months, such as `[6, 7, 8]`. By default, `habitat` uses the
    months for which every year has scenes."""

    @model_validator(mode="after")
    def _has_its_ndvi(self) -> Self:
        idle = sorted(self.model_fields_set & {"ndvi_scale", "composite", "months"})
        if idle and not self.ndvi:
            raise ValueError(f"`{idle[0]}` goes with `ndvi`. Name the NDVI, or remove it.")
        if self.ndvi and self.ndvi_scale and self.ndvi.scale not in (None, self.ndvi_scale):
            raise ValueError("`ndvi_scale` and the raster's `scale` differ. Keep one.")
        return self

    @model_validator(mode="after")
    def _has_plain_codes(self) -> Self:
        if self.landuse.model_fields_set & {"scale", "offset"}:
            raise ValueError("Land use holds codes, which have no `scale` or `offset`. Remove it.")
        return self


class Variable(Section):
    """Where a quantity comes from. By default, the column of its own name."""

    column: str | None = None
    """A column of the table, or a field of the layer."""
    raster: RasterValue | None = None
    """A raster, averaged over each unit. `{year}` in its path stands for the year."""
    rasters: dict[Year, RasterValue] | None = None
    """Or a raster for each year, as in `{ 2000 = "a.tif", 2010 = "b.tif" }`."""
    valid_range: tuple[float, float] | None = None
    """The raster's values outside this range, after scaling, are no data."""
    metric: str | None = None
    """A landscape metric by its FRAGSTATS name, such as `"ED"`."""
    land_class: LandClass | None = Field(default=None, alias="class")
    """Take the metric of this class, not of the whole landscape."""

    @property
    def source(self) -> str | None:
        """The key that names it, if any does."""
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
    """Moran's I and LISA."""

    neighbours: Literal["queen", "rook", "nearest", "distance"] | None = None
    """Who is a neighbour. By default `"queen"` for units and `"nearest"` for quadrats."""
    k: int = Field(default=4, ge=1)
    """How many nearest neighbours."""
    distance_m: Length | None = None
    """The reach of `"distance"`, between centroids."""
    draws: int = Field(default=9999, ge=19, le=999_999)
    """Of the permutation tests."""
    tails: Literal[1, 2] = 2
    """`1` gives the undoubled p that GeoDa reports."""

    @model_validator(mode="after")
    def _has_its_distance(self) -> Self:
        if (self.neighbours == "distance") != (self.distance_m is not None):
            raise ValueError('neighbours = "distance" and `distance_m` go together. Give both.')
        return self


class Output(Section):
    """What is written."""

    map_formats: Several[Literal["png", "pdf", "svg"]] = ["png"]
    """`[]` leaves the maps out."""
    geojson: bool = False
    """Write the layers as GeoJSON too."""


class Site(Section):
    kind: str
    name: str = ""
    """The title of maps and reports. By default, the file's name."""
    language: Literal["en", "zh"] = "en"
    """Of maps, the report, the workbook and notes."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """The same inputs and seed give the same results."""
    source: Words | None = None
    """The credit line under each map."""
    limits: Several[Words] = []
    """What readers should know of your data. The report lists it with its own cautions."""
    simulated: bool = False
    """Mark every output as made from simulated data."""
    legend: LegendValue | None = None
    """A built-in legend's name, a TOML file, or a table of the codes in each class."""
    neighbours: Literal[4, 8] | None = None
    """The cells that join a patch: 8 by default, or 4 to leave out the diagonals."""
    vital_class: LandClass | None = None
    """The class whose own pattern is graded: `"forest"` by default."""
    resilience: ResilienceValue | None = None
    """`"default"`, `"published"`, or a table such as `{ unused = 0.1 }`, which changes some of
    the system's coefficients."""
    spatial: Spatial = Spatial()
    output: Output = Output()
