"""Finds a raster's tiles in folders and zips."""

from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import accumulate
from pathlib import Path, PurePosixPath

from ecohealth.archives import zip_names
from ecohealth.errors import InputError
from ecohealth.raster.location import MOST_LISTED_FILES, Location
from ecohealth.raster.source import RasterFile, expand
from ecohealth.tables.paths import reading_of

RASTER_ENDINGS = (
    ".tif",
    ".tiff",
    ".img",
    ".asc",
    ".nc",
    ".nc4",
    ".vrt",
    ".jp2",
    ".bil",
    ".dat",
    ".hdf",
)
# What GIS programs leave beside a raster.
SIDECAR_ENDINGS = (
    *(".xml", ".aux", ".ovr", ".rrd", ".msk", ".tfw", ".prj", ".hdr", ".ige", ".clr", ".stx"),
    *(".dbf", ".cpg", ".qml", ".sld", ".lyr", ".lyrx", ".json", ".txt", ".md", ".pdf", ".csv"),
    *(".xls", ".xlsx", ".doc", ".docx", ".shp", ".shx", ".sbn", ".sbx", ".jpg", ".png", ".lock"),
    *(".db", ".ini", ".tfwx", ".tifw", ".wld", ".gif", ".htm", ".html", ".log", ".qix"),
)


def tile_locations(source: RasterFile) -> list[Location]:
    paths = expand(source.patterns)
    if not paths:
        raise InputError("The list of rasters is empty. Name a GeoTIFF, or a folder of them.")
    if len(paths) > 1 or paths[0] not in [pattern.absolute() for pattern in source.patterns]:
        paths = [path for path in paths if not _is_sidecar(path)]
    locations: list[Location] = []
    for path in paths:
        with reading_of(path):
            if path.is_dir() and not _is_esri_grid(path):
                entries = sorted(path.iterdir())
                locations += [Location(file) for file in entries if _is_raster(file.name)]
                locations += [Location(folder) for folder in entries if _is_esri_grid(folder)]
            elif path.suffix.lower() == ".zip":
                locations += _zipped(path)
            else:
                locations.append(Location(path))
    if not locations:
        raise InputError(
            f"{source} holds no raster. Name a GeoTIFF, or a folder of them. For those in "
            'subfolders or zips, give a pattern such as "tiles/*/*.tif" or "tiles/*.zip".'
        )
    locations = list(dict.fromkeys(locations))
    return _marked_alone(locations) if len(locations) > MOST_LISTED_FILES else locations


def _marked_alone(locations: list[Location]) -> list[Location]:
    """A sidecar's name begins with its GeoTIFF's stem. One listing of a folder shows them all."""

    @cache
    def stems(folder: Path) -> Counter[str]:
        with reading_of(folder):
            names = [file.name.lower().split(".") for file in folder.iterdir()]
        return Counter(stem for parts in names for stem in accumulate(parts, "{}.{}".format))

    return [
        replace(one, alone=stems(one.path.parent)[one.path.stem.lower()] == 1)
        if one.path.suffix.lower() in (".tif", ".tiff")
        else one
        for one in locations
    ]


def _zipped(archive: Path) -> list[Location]:
    found = []
    for name, is_plain in sorted(zip_names(archive).items()):
        member = PurePosixPath(name.lower())
        # The tables of ESRI GRIDs lie in a folder `info`, and end in .dat.
        is_table = member.parent.name == "info" and member.suffix == ".dat"
        if member.name == "hdr.adf" or (_is_raster(member.name) and not is_table):
            # GDAL opens NetCDF inside a zip only on Linux.
            in_place = is_plain and member.suffix not in (".nc", ".nc4")
            found.append(Location(archive, name, in_place))
    return found


def _is_raster(name: str) -> bool:
    return name.lower().endswith(RASTER_ENDINGS) and not name.startswith(".")


def _is_sidecar(path: Path) -> bool:
    return path.name.lower().endswith(SIDECAR_ENDINGS) or (path.is_dir() and path.name == "info")


def _is_esri_grid(path: Path) -> bool:
    with reading_of(path):
        return path.is_dir() and any(file.name.lower() == "hdr.adf" for file in path.iterdir())
