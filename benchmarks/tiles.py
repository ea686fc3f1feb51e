"""Times the steps of reading folders of tiles: python -m benchmarks.tiles FOLDER...

It prints each folder's seconds as JSON. They are the processor's, which other work disturbs least.
"""

import json
import sys
from dataclasses import replace
from time import process_time

import numpy as np
from affine import Affine
from rasterio.windows import subdivide

from ecohealth.raster.mosaic import open_mosaic
from ecohealth.raster.source import RasterFile
from ecohealth.scan.strips import STRIP_ROWS


def steps(folder: str) -> dict[str, float]:
    times = [process_time()]
    mosaic = open_mosaic(RasterFile(folder))
    grid = mosaic.grid
    times.append(process_time())
    for strip in subdivide(grid.whole, STRIP_ROWS, grid.width):
        mosaic.read(strip, np.empty((strip.height, strip.width), mosaic.dtype))
    times.append(process_time())
    mosaic.on(replace(grid, transform=grid.transform @ Affine.translation(0.5, 0.5)))
    times.append(process_time())
    return dict(zip(["open", "read", "lay on another grid"], np.diff(times), strict=True))


if __name__ == "__main__":
    print(json.dumps([steps(folder) for folder in sys.argv[1:]]))
