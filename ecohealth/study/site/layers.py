"""The keys that describe a layer, wherever a site file names one."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from ecohealth.errors import InputError
from ecohealth.study.site.values import Section, SitePath
from ecohealth.tables.table import conditions
from ecohealth.vector.source import LayerFile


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

    def file(self, path: Path) -> LayerFile:
        return LayerFile(path, **self.model_dump(include=set(LayerKeys.model_fields)))


class LayerSection(LayerKeys):
    path: SitePath
    """The layer's file."""


LayerValue = Annotated[
    LayerSection, BeforeValidator(lambda v: v if isinstance(v, dict) else {"path": v})
]
