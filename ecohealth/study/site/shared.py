"""The parts of a site file that both kinds of assessment have."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ecohealth.study.site.values import (
    LegendValue,
    Length,
    RasterValue,
    ResilienceValue,
    Section,
    Several,
    Words,
    Year,
)

# The share of a unit, or of the square around a quadrat, that land use must cover.
LEAST_COVERAGE = 0.8

LandClass = Literal["cropland", "forest", "grassland", "water", "construction", "unused"]


class Rasters(Section):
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
