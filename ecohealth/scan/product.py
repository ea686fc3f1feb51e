"""What a product of the scan is: a task for one strip, a halo and a merge.

Metrics name the products that they need, so this module imports no code that reads files.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from ecohealth.arrays import Ints

if TYPE_CHECKING:
    from ecohealth.scan.strips import DecodedStrip, Overlay, Strip

Part = TypeVar("Part")
Whole = TypeVar("Whole")


class Merge(ABC, Generic[Part, Whole]):
    """Combines the parts of one product. It runs in the main process."""

    @abstractmethod
    def add(self, strip: "Strip", part: Part, /) -> None:
        """Take the next part. Parts arrive from the top of the raster to the bottom."""

    @abstractmethod
    def finish(self, centres: Ints) -> Whole:
        """Return the result. `centres` counts the cell centres inside each unit."""


class Product(ABC, Generic[Part, Whole]):
    """Something that the scan measures.

    Make it a frozen dataclass of its parameters. Then it can be sent to a cluster, and two
    metrics that need equal products share one.
    """

    @property
    def halo(self) -> int:
        """How many rows the task must see above and below the rows that it measures.

        A strip holds all columns of its units, so no halo is needed to the left or right.
        """
        return 0

    @abstractmethod
    def task(self, strip: "DecodedStrip", rows: range) -> Part:
        """Measure these rows. It runs on a worker, and must not change the strip.

        Without a halo, `rows` are all rows of the strip. With one, the strip also holds the
        units' cells in at least `halo` more rows on each side. Each row that holds a cell of a
        unit is measured exactly once.
        """

    @abstractmethod
    def start_merge(self, overlay: "Overlay") -> Merge[Part, Whole]:
        """Return a new merge for a scan of these units."""

    def close(self) -> None:
        """Close any other raster that the tasks have read."""


class SumByUnit(Merge[np.ndarray, np.ndarray]):
    """Adds up parts that have one row for each unit of their strip."""

    def __init__(self, zeros: np.ndarray) -> None:
        self.totals = zeros

    def add(self, strip: "Strip", part: np.ndarray) -> None:
        self.totals[strip.units] += part

    def finish(self, centres: Ints) -> np.ndarray:
        return self.totals


@dataclass(frozen=True)
class Results:
    """The result of each product of one scan."""

    by_product: Mapping[Product[Any, Any], Any]

    def __getitem__(self, product: Product[Any, Whole]) -> Whole:
        return self.by_product[product]

    def of(self, products: Iterable[Product[Any, Any]]) -> "Results":
        """Keep only the results of these products."""
        return Results({product: self[product] for product in products})
