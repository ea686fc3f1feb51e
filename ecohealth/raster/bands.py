"""Which band of a file is meant, and whether it is of the year that is asked for."""

from rasterio.enums import ColorInterp
from rasterio.io import DatasetReader

from ecohealth.errors import InputError, listing
from ecohealth.raster.advice import LAND_USE, Advice
from ecohealth.raster.location import Location, band_names
from ecohealth.raster.opening import single_coordinates
from ecohealth.raster.source import HeldFixed, RasterFile
from ecohealth.raster.years import Years, tagged_years, worded, years_of


def choose_band(
    dataset: DatasetReader, location: Location, source: RasterFile, year: int | None, advice: Advice
) -> tuple[int, Years]:
    """The band's number, and its years if the file states any."""
    name = str(location)
    if source.band is not None and source.band not in dataset.indexes:
        raise InputError(
            f"{name} has no band {source.band}. Give a number from 1 to {dataset.count} as "
            f"{advice.key('band')}."
        )
    single = single_coordinates(dataset, location.file)
    names, tags = band_names(dataset), dataset.tags() | single
    years = {
        band: years_of(names[band - 1], dataset.tags(band) | single, tags)
        for band, colour in zip(dataset.indexes, dataset.colorinterp, strict=True)
        if colour != ColorInterp.alpha or band == source.band or dataset.count == 1
    }
    if len(years) == 1:
        ((band, own),) = years.items()
        years[band] = own or tagged_years(tags)
    of_year = [band for band in years if years[band] == {year}]
    of_year = of_year or [band for band in years if year in years[band]]
    on_purpose = year is None or isinstance(source, HeldFixed)
    if source.band is not None:
        band = int(source.band)
        if years[band] and of_year and year not in years[band] and not on_purpose:
            raise InputError(
                f"{name}: band {band} is of {worded(years[band])}, and band {of_year[0]} is of "
                f"{year}. Give {advice.key('band', of_year[0])}."
            )
    elif len(of_year) == 1:
        band = of_year[0]
    elif len(years) == 1:
        (band,) = years
        if years[band] and not on_purpose:
            raise InputError(
                f"{name}: by its band name, time axis or tags it is of {worded(years[band])}, not "
                f"of {year}. Name a raster of {year}. To use this one all the same, give "
                f"{advice.key('band', band)}."
            )
    else:
        labels = {n: names[n - 1] or (worded(years[n]) if years[n] else "") for n in years}
        bands = listing(f"{n} ({labels[n]})" if labels[n] else n for n in of_year or years)
        counted = f"{len(of_year)} bands of {year}" if of_year else f"{len(years)} bands"
        dated = any(years.values())
        lacking = f" None is of {year}." if year and dated and not of_year else ""
        by_year = ", or give the year (`year`, or --year)" if dated and not year else ""
        picture = " A coloured picture of a map cannot be measured: use the raster of its codes."
        raise InputError(
            f"{name} has {counted}: {bands}.{lacking} Name one with {advice.key('band')}"
            f"{by_year if advice.option_prefix else ''}."
            f"{picture if advice == LAND_USE and not dated else ''}"
        )
    return band, years[band]
