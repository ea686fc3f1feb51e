"""A finished assessment, as the Python API returns it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ecohealth.output.folder import write_results
from ecohealth.output.handover import Handover
from ecohealth.output.notebook import result_html
from ecohealth.raster.source import PathText
from ecohealth.study.site import Output
from ecohealth.tables.paths import as_path

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Result:
    """What `assess` returns. In a notebook it shows itself as a table."""

    _handover: Handover = field(repr=False)
    _inputs: tuple[Path, ...] = field(repr=False)
    """The site file comes first."""
    _output: Output = field(repr=False)

    @property
    def name(self) -> str:
        """The site's."""
        return self._handover.name

    @property
    def kind(self) -> str:
        """`"health"` or `"stability"`."""
        return self._handover.kind

    @property
    def simulated(self) -> bool:
        """Whether it was made from simulated data."""
        return self._handover.simulated

    @property
    def relative(self) -> bool:
        """Whether the grades only place each unit among those of the baseline."""
        return self._handover.relative

    @property
    def units(self) -> pd.DataFrame:
        """The rows of `results.csv`: a GeoDataFrame wherever the units have shapes."""
        return self._handover.units

    @property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """Every other table, by its file's name without `.csv`."""
        return self._handover.tables

    @property
    def model(self) -> Mapping[str, Any]:
        """The content of `model.json`."""
        return self._handover.model

    @property
    def notices(self) -> list[str]:
        """What limits this run, the gravest first."""
        return [notice(self._handover.language) for notice in self._handover.notices]

    def write(
        self,
        folder: PathText,
        *,
        map_formats: Sequence[str] | None = None,
        geojson: bool | None = None,
    ) -> list[str]:
        """Write every output, and return any notices on the writing. Options not given are
        those of the site file. Earlier results stay whole unless all of these can be written."""
        formats = self._output.map_formats if map_formats is None else map_formats
        notices = write_results(
            self._handover,
            as_path(folder),
            site=self._inputs[0] if self._inputs else None,
            inputs=self._inputs,
            map_formats=[formats] if isinstance(formats, str) else formats,
            geojson=self._output.geojson if geojson is None else geojson,
        )
        return [notice(self._handover.language) for notice in notices]

    def plot(
        self, column: str = "grade", *, year: int | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Map a column for one year, the latest by default. Without shapes, draw a chart."""
        from ecohealth.output.figures import drawn_language, plot_result

        handover = replace(self._handover, language=drawn_language(self._handover.language))
        return plot_result(handover, column, year=year, ax=ax)

    def __repr__(self) -> str:
        return f"<{self.kind} of {self.name}: {len(self.units):,} rows, {len(self.tables)} tables>"

    def _repr_html_(self) -> str:
        return result_html(self._handover)
