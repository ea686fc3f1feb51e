"""Where the user can state a fact about a raster. That depends on what the raster is for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Advice:
    option_prefix: str | None
    """Of its command-line options. None for a raster that only a site file can name."""

    def key(self, name: str, value: object = None) -> str:
        """The ways to give one field of a RasterFile.

        >>> NDVI.key("band", 1)
        '`band = 1` (beside `path` in a site file or RasterFile, or --ndvi-band 1)'
        >>> ADDED.key("band")
        '`band` (beside `path` in the site file)'
        """
        setting, argument = (
            (name, name) if value is None else (f"{name} = {value}", f"{name} {value}")
        )
        if self.option_prefix is None:
            return f"`{setting}` (beside `path` in the site file)"
        option = self.option_prefix + argument.replace('"', "")
        return f"`{setting}` (beside `path` in a site file or RasterFile, or {option})"


LAND_USE = Advice("--")
NDVI = Advice("--ndvi-")
# An added indicator or a driver.
ADDED = Advice(None)
