"""The largest inputs that are accepted. Each limit is far above normal use."""

from dataclasses import dataclass

from ecohealth.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    what: str
    remedy: str
    bytes_each: float = 0
    """The memory that each item needs, if memory is the reason for the limit."""

    def enforce(self, count: float, source: object) -> None:
        if count <= self.most:
            return
        need = f" That would need about {count * self.bytes_each / 1e9:,.0f} GB of memory."
        raise InputError(
            f"{source}: {count:,.0f} {self.what} is over the limit of {self.most:,}."
            f"{need if self.bytes_each else ''} {self.remedy}"
        )


RASTER_CELLS = Limit(10**12, "raster cells", "Clip the raster to the region, or split the region.")
RASTER_COLUMNS = Limit(2_000_000, "raster columns", "Clip the raster to the region.")
RASTER_ROWS = Limit(2_000_000, "raster rows", "Clip the raster to the region.")
CLASSES = Limit(
    250, "classes", "Check that the file holds class codes. If it does, group them in a GIS."
)
UNITS = Limit(1_000_000, "units", "Use larger units or grid cells, or split the region.", 4000)
UNIT_YEARS = Limit(4_000_000, "unit-years", "Use larger units or grid cells, or fewer years.", 3500)
LINKS = Limit(
    50_000_000,
    "pairs of neighbours",
    "Use a smaller k or distance_m, and check that the units do not all lie in one place.",
    80,
)
_TRIM = "Keep only the rows and columns that the run needs."
TABLE_BYTES = Limit(2**30, "bytes of table", _TRIM, 10)
TABLE_CELLS = Limit(10**8, "table cells", _TRIM, 100)
ARCHIVE_BYTES = Limit(20 * 2**30, "unpacked bytes", "Unpack it, and give the folder's path.")
