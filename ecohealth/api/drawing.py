"""The single step from any column of any layer to a map."""

from geopandas import GeoDataFrame
from matplotlib.axes import Axes

from ecohealth.errors import InputError
from ecohealth.output.figures import plot_layer, write_layer_map
from ecohealth.output.staging import staged_file
from ecohealth.progress import tell
from ecohealth.raster.source import PathText
from ecohealth.study.faults import language_of
from ecohealth.tables.paths import as_path
from ecohealth.vector.read import fields_of, read_layer
from ecohealth.vector.source import LayerFile, LayerSource, as_layer_file
from ecohealth.vector.units import dissolve_rows
from ecohealth.vocabulary.text import Language


def plot(
    units: LayerSource,
    column: str,
    *,
    ax: Axes | None = None,
    title: str | None = None,
    labels: str | None = None,
    language: Language = "en",
    id: str | None = None,
    layer: str | None = None,
    encoding: str | None = None,
) -> Axes:
    """Draw a column on matplotlib axes, in the style of a run's maps. `labels` is a column.

    A `LayerFile` with `dissolve` merges the rows that share `id`, or else `labels`, or else
    the value.
    """
    language = language_of(language)
    file = as_layer_file(units, layer=layer, encoding=encoding)
    frame, column, labels = _read(file, column, labels, id)
    return plot_layer(frame, column, ax=ax, title=title, labels=labels, language=language)


def write_map(
    units: LayerSource,
    column: str,
    output: PathText,
    *,
    title: str | None = None,
    labels: str | None = None,
    source: str = "",
    language: Language = "en",
    id: str | None = None,
    layer: str | None = None,
    encoding: str | None = None,
) -> None:
    """Write the map of a column as .png, .pdf or .svg. `source` is its credit line.

    The other parameters are those of `plot`.
    """
    language = language_of(language)
    file = as_layer_file(units, layer=layer, encoding=encoding)
    frame, column, labels = _read(file, column, labels, id)
    with staged_file(as_path(output), inputs=file.files) as staged:
        notices = write_layer_map(
            frame,
            column,
            staged,
            title=title,
            labels=labels,
            source=source,
            language=language,
        )
    tell(notice(language) for notice in notices)


def _read(
    file: LayerFile, column: str, labels: str | None, id: str | None
) -> tuple[GeoDataFrame, str, str | None]:
    """The layer, and the two columns' names as it spells them."""
    if id is not None and not file.dissolve:
        raise InputError("On a map, `id` goes with `dissolve`. Add that, or leave it out.")
    frame = read_layer(file)
    fields = fields_of(frame.head(1), file)
    column, labels = fields.find(column), labels and fields.find(labels)
    if file.dissolve:
        frame = dissolve_rows(
            frame, file, by=id or labels or column, keeping=[column, labels or column]
        )
    return frame.reset_index(drop=True), column, labels
