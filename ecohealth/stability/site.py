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
    TablePath,
    YearSection,
    saved_model,
)


class QuadratsSection(LayerKeys):
    """The survey."""

    path: TablePath
    """A CSV file, a workbook, or a GIS layer of points or polygons."""
    id: str
    """The column that tells the quadrats apart."""
    group: str
    """The column of belts or treatments."""
    reference: str | None = None
    """The group that counts as stable. Needed unless a saved `standard` is given."""
    sheet: str | None = None
    """In a workbook."""
    x: str | None = None
    """The column of longitudes or eastings. With `y` and `crs`, it adds maps and LISA."""
    y: str | None = None
    """The column of latitudes or northings."""
    shapes: LayerValue | None = None
    """Or a GIS layer of the quadrats, with the same `id` column. To filter its rows, give a table
    such as `{ path = "plots.shp", where = { kind = "plot" } }`."""
    table_encoding: str | None = None
    """The encoding of the CSV file when `shapes` is given, since `encoding` is then the layer's."""
    size_m: Length | None = None
    """The side of a quadrat. Points then become squares."""
    context_m: Length = 300
    """The side of the square around each quadrat whose landscape is measured."""
    scores: str | None = None
    """A column of your own scores, 1 (stable) to 5, for some quadrats, to learn from."""

    @model_validator(mode="after")
    def _has_whole_coordinates(self) -> Self:
        if (self.x or self.y) and not (self.x and self.y and self.crs):
            raise ValueError('`x`, `y` and `crs` go together. For degrees, crs = "EPSG:4326".')
        if self.x and self.shapes:
            raise ValueError("It has both coordinates and `shapes`. Keep one.")
        return self


class Species(Section):
    """A table of abundances, long or wide. It gives the indicator `shannon`."""

    path: TablePath
    """A CSV file or a workbook."""
    sheet: str | None = None
    """In a workbook."""
    encoding: str | None = None
    """The encoding of a CSV file, such as `"gb18030"`. By default it is detected."""
    id: str | None = None
    """The column of quadrats, if it is not found by itself."""
    species: str | None = None
    """The column of species."""
    abundance: str | None = None
    """In a long table, the column of counts or cover."""
    ignore: Several[str] = []
    """In a wide table, what is no species."""


class IndicatorEntry(Labelled):
    """One for each quantity that is scored. With `[rasters]`, the eight health indicators, such
    as `ndvi` and `er`, can be named too."""

    degraded: float | None = None
    """Its value on bare ground, which also sets its direction. Needed without a `standard`."""
    two_sided: bool = False
    """Passing the reference is a shortfall too."""
    min: float | None = None
    """The least value that it can take."""
    max: float | None = None
    """The greatest."""


class Scoring(Section):
    """How indicators become scores."""

    training: Literal["hybrid", "published"] = "hybrid"
    """`"published"` is the paper's gradient descent."""
    compare_trainings: bool = False
    """Run the other training too, and report the two side by side."""
    standard: Annotated[SavedModel, PlainValidator(saved_model)] | None = None
    """The `model.json` of an earlier survey, to score against its reference."""


class StabilitySite(Site):
    kind: Literal["stability"]
    quadrats: QuadratsSection
    species: Species | None = None
    rasters: YearSection | None = None
    indicators: dict[str, IndicatorEntry] = {}
    grading: Scoring = Scoring()
