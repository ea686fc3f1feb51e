"""A raster of classes, read only where another date has data too."""

from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from ecohealth.raster.grid import Grid
from ecohealth.raster.mosaic import Mosaic


@dataclass(frozen=True)
class Overlap:
    raster: Mosaic
    other: Mosaic
    """On the same grid."""

    @property
    def name(self) -> str:
        return self.raster.name

    @property
    def grid(self) -> Grid:
        return self.raster.grid

    @property
    def blanks(self) -> tuple[float, ...]:
        return self.raster.blanks

    @property
    def block_shape(self) -> tuple[int, int]:
        return self.raster.block_shape

    @property
    def dtype(self) -> np.dtype:
        """Where no code is free to mark a gap, NaN must."""
        own = self.raster.dtype
        return own if self.blanks else np.result_type(own, np.float32)

    def read(self, window: Window, out: np.ndarray) -> None:
        self.raster.read(window, out)
        others = np.empty(out.shape, self.other.dtype)
        self.other.read(window, others)
        out[self.other.is_blank(others)] = self.blanks[0] if self.blanks else np.nan

    def close(self) -> None:
        self.raster.close()
        self.other.close()
