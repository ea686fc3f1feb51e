"""The site file of a stability assessment."""

from typing import Annotated, Literal, Self

from pydantic import PlainValidator, model_validator

from ecohealth.study.site import (
    Labelled,
    LayerKeys,
    LayerValue,
    Length,
    SavedModel,
    Section,
    Several,
    Site,
    Spatial,
    TablePath,
    YearSection,
    saved_model,
)


class QuadratsSection(LayerKeys):
    """The table or layer of the survey, with a row for each quadrat."""

    path: TablePath
    """A CSV file, a workbook, or a GIS layer of points or polygons."""
    id: str
    """The column that identifies the quadrats."""
    group: str
    """The column that gives each quadrat's belt or treatment."""
    reference: str | None = None
    """The group that counts as stable. It is needed unless a saved `standard` is given."""
    sheet: str | None = None
    """The sheet to read, if the file is a workbook."""
    x: str | None = None
    """The column of longitudes or eastings. With `x`, `y` and `crs`, you also get maps and LISA
    clusters."""
    y: str | None = None
    """The column of latitudes or northings."""
    shapes: LayerValue | None = None
    """A GIS layer of the quadrats with the same `id` column, instead of `x` and `y`. To filter its
    rows, give a table such as `{ path = "plots.shp", where = { kind = "plot" } }`."""
    table_encoding: str | None = None
    """The encoding of the CSV file if `shapes` is given. `encoding` is then for the layer."""
    size_m: Length | None = None
    """The length of a quadrat's side, in metres. Points then become squares."""
    context_m: Length = 300
    """The side, in metres, of the square around each quadrat in which the landscape is measured."""
    scores: str | None = None
    """A column with your own scores, from 1 (stable) to 5, for some of the quadrats. The network
    learns from them."""

    @model_validator(mode="after")
    def _has_whole_coordinates(self) -> Self:
        if (self.x or self.y) and not (self.x and self.y and self.crs):
            raise ValueError('`x`, `y` and `crs` go together. For degrees, crs = "EPSG:4326".')
        if self.x and self.shapes:
            raise ValueError("It has both coordinates and `shapes`. Keep one.")
        return self


class Species(Section):
    """A table of species abundances, in long or wide form. It gives the indicator `shannon`."""

    path: TablePath
    """A CSV file or a workbook."""
    sheet: str | None = None
    """The sheet to read, if the file is a workbook."""
    encoding: str | None = None
    """The encoding of a CSV file, such as `"gb18030"`. By default it is detected."""
    id: str | None = None
    """The column that identifies the quadrats. By default it is detected."""
    species: str | None = None
    """The column of species names."""
    abundance: str | None = None
    """In a long table, the column of counts or cover."""
    ignore: Several[str] = []
    """In a wide table, the columns that are not species."""


class IndicatorEntry(Labelled):
    """Write one section for each quantity that is scored.

    With `[rasters]`, you can also name the eight health indicators, such as `ndvi` and `er`.
    """

    degraded: float | None = None
    """Its value on bare ground. This also shows which direction is worse. It is needed unless a
    saved `standard` is given."""
    two_sided: bool = False
    """Also count it as a shortfall if a quadrat goes beyond the reference."""
    min: float | None = None
    """The lowest value that it can take."""
    max: float | None = None
    """The highest value that it can take."""


class Scoring(Section):
    """How indicators become scores."""

    training: Literal["hybrid", "published"] = "hybrid"
    """How the network is trained: `"hybrid"`, or `"published"` for the paper's gradient descent."""
    compare_trainings: bool = False
    """Run the other training too, and report the two side by side."""
    standard: Annotated[SavedModel, PlainValidator(saved_model)] | None = None
    """The path of the `model.json` of an earlier survey. The quadrats are scored against its
    reference."""


class QuadratSpatial(Spatial):
    default_rule = "nearest"


class StabilitySite(Site):
    kind: Literal["stability"]
    quadrats: QuadratsSection
    species: Species | None = None
    rasters: YearSection | None = None
    indicators: dict[str, IndicatorEntry] = {}
    grading: Scoring = Scoring()
    spatial: QuadratSpatial = QuadratSpatial()
