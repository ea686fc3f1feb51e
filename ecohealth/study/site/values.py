"""The kinds of value in a site file. Each is written in a short form or a long one."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationInfo,
)

from ecohealth.errors import InputError
from ecohealth.model.land import Resilience, by_class, coefficients_of
from ecohealth.raster.legends import Legend, load_legend
from ecohealth.raster.source import HeldFixed, RasterFile
from ecohealth.vocabulary.text import Text, verbatim

Item = TypeVar("Item")


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        use_attribute_docstrings=True,
    )


def beside_site(value: Any, info: ValidationInfo) -> Path:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError("Give a path in quotes.")
    assert info.context is not None
    path = value.strip().replace("\\", "/")
    # Only a lone ~ is the home folder: Office's lock files and others begin with one too.
    return Path(path).expanduser() if path.startswith("~/") else info.context["folder"] / path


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
