"""Chooses the band of a file, and checks that it is for the right year.

Years come only from the header: a time axis, a band name or a tag. The file name is not used.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date

from rasterio.enums import ColorInterp
from rasterio.io import DatasetReader

from ecohealth.errors import InputError, listing
from ecohealth.raster.location import Location, band_names
from ecohealth.raster.netcdf import single_coordinates
from ecohealth.raster.source import LAND_USE, HeldFixed, RasterFile, Role

Years = frozenset[int]

# A composite may use scenes of neighbouring years to fill the gaps of a cloudy year.
MOST_YEARS_APART = 4
# A year alone, or before a month, a day of the year, or a date and time. Not a size or a version.
_YEAR = re.compile(
    r"(?<![\d×*])(?<!\d\.)(?<!cgcs)(?<!cgcs[ _])(?<![^a-z]v)(?<![\d ]x)(?<!\bx )"
    r"(19[6-9]\d|20\d\d|2100)"
    r"(?:(?:0[1-9]|1[0-2])(?:[0-3]\d(?:\d{4}|\d{6})?)?|[0-3]\d\d)?"
    r"(?!\d| ?(?:[kmc]?m|ft|nm)(?![a-z]|\d\d)|米)",
    re.IGNORECASE,
)
_PERIOD = re.compile(r"(?<!\d)(\d{4}) ?(?:[-–_~至]|to) ?(\d{4})(?!\d)")
_SINCE = re.compile(r"([a-z]+?)s? +since +(-?\d+)(?:-(\d+)(?:-(\d+))?)?(?:[ t]+(\d+):(\d+))?")
_PER_DAY = {
    **dict.fromkeys(["day", "d"], 1),
    **dict.fromkeys(["hour", "hr", "h"], 24),
    **dict.fromkeys(["minute", "min"], 1440),
    **dict.fromkeys(["second", "sec", "s"], 86_400),
    **{"week": 1 / 7, "millisecond": 864e5, "microsecond": 864e8, "nanosecond": 864e11},
}
_MONTHS_IN = {"month": 1, "year": 12, "yr": 12}
_DAYS_IN_YEAR = {"360_day": 360, "noleap": 365, "365_day": 365, "all_leap": 366, "366_day": 366}
_NOT_TIME = re.compile("lev|depth|height|alt|elev|pres|wave|^z$", re.IGNORECASE)
_TIME = re.compile("time|year|date|^t$", re.IGNORECASE)
_DATE_UNITS = re.compile("^$|^1$|^a$|^yr|year|yyyy|%y|年|unknown")
# Tags for the time of observation. Others, such as TIFFTAG_DATETIME, say when the file was made.
_DATE_TAGS = re.compile(
    r"(nc_global#)?(year|(map|data|product|reference)_?year|acquisition_?(date_?time|date|time|year)"
    r"|date_?acquired|sensing_?(date|time)|range(beginning|ending)date"
    r"|(time_coverage|time|date)_(start|end)|(start|end)_?(date|time|datetime|year))|date|time",
    re.IGNORECASE,
)


def choose_band(
    dataset: DatasetReader, location: Location, source: RasterFile, year: int | None, role: Role
) -> tuple[int, Years]:
    """Return the band's number, and its years if the file states any."""
    if source.band is not None and source.band not in dataset.indexes:
        raise InputError(
            f"{location} has no band {source.band}. Give a number from 1 to {dataset.count} as "
            f"{role.key('band')}."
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
                f"{location}: band {band} is for {format_years(years[band])}, and band "
                f"{of_year[0]} is for {year}. Give {role.key('band', of_year[0])}."
            )
    elif len(of_year) == 1:
        band = of_year[0]
    elif len(years) == 1:
        (band,) = years
        if years[band] and not on_purpose:
            raise InputError(
                f"{location}: its band name, time axis or tags say that it is for "
                f"{format_years(years[band])}, not {year}. Name a raster for {year}. To use this "
                f"one anyway, give {role.key('band', band)}."
            )
    else:
        labels = {n: names[n - 1] or format_years(years[n]) for n in of_year or years}
        bands = listing((f"{n} ({label})" if label else n for n, label in labels.items()), most=15)
        counted = f"{len(labels)} bands for {year}" if of_year else f"{len(labels)} bands"
        raise InputError(f"{location} has {counted}: {bands}. {_remedy(years, year, role)}")
    return band, years[band]


def _remedy(years: Mapping[int, Years], year: int | None, role: Role) -> str:
    """Say how to choose among several bands."""
    has_dates, message = any(years.values()), f"Choose with {role.key('band')}."
    if year and has_dates and not any(year in own for own in years.values()):
        message = f"None is for {year}. {message}"
    if has_dates and not year and role.option_prefix:
        message += " Or give the year (`year`, or --year)."
    if role == LAND_USE and not has_dates:
        message += " A coloured picture of a map cannot be measured: use the raster of its codes."
    return message


def years_of(name: str, band_tags: Mapping[str, str], file_tags: Mapping[str, str]) -> Years:
    """Take the years from the band's place on a time axis, or else its name, or else its tags."""
    name = name or band_tags.get("NETCDF_VARNAME", "")
    return _on_axis(band_tags, file_tags) or years_in(name) or tagged_years(band_tags)


def tagged_years(tags: Mapping[str, str]) -> Years:
    """Return all years from the earliest to the latest that the tags name."""
    if made_from := years_in(tags.get("NDVI_YEARS", "")):
        return frozenset(
            range(max(made_from) - MOST_YEARS_APART, min(made_from) + MOST_YEARS_APART + 1)
        ).union(made_from)
    years = years_in(" ; ".join(text for tag, text in tags.items() if _DATE_TAGS.fullmatch(tag)))
    return years and frozenset(range(min(years), max(years) + 1))


def years_in(text: str) -> Years:
    """Find the years that a text names.

    >>> [sorted(years_in(text)) for text in ("y2020", "A2010193", "2000-2002", "NDVI 2000m")]
    [[2020], [2010], [2000, 2001, 2002], []]
    """
    years = {int(year) for year in _YEAR.findall(text)}
    for first, last in (map(int, period) for period in _PERIOD.findall(text)):
        if last in years and first >= 1800:
            years.update(range(first, last))
    return frozenset(years)


def format_years(years: Years) -> str:
    if not years:
        return ""
    return str(min(years)) if len(years) == 1 else f"{min(years)} to {max(years)}"


def _on_axis(band_tags: Mapping[str, str], file_tags: Mapping[str, str]) -> Years:
    for tag, place in band_tags.items():
        axis = tag.removeprefix("NETCDF_DIM_")
        units = file_tags.get(f"{axis}#units", "").strip().lower()
        # R calls any axis z, with the units "unknown".
        if axis == tag or (_NOT_TIME.search(axis) and (axis, units) != ("z", "unknown")):
            continue
        calendar = file_tags.get(f"{axis}#calendar", "standard").lower()
        with suppress(ValueError, OverflowError, KeyError):
            if since := _SINCE.match(units):
                return frozenset([_year_after(float(place), since, calendar)])
            # A count of days must not be taken for a year.
            is_count = {units, units.removesuffix("s")} & {*_PER_DAY, "month"}
            is_date = _DATE_UNITS.search(units) or (_TIME.search(axis) and not is_count)
            if is_date and (years := years_in(str(int(float(place))))):
                return years
    return frozenset()


def _year_after(count: float, since: re.Match[str], calendar: str) -> int:
    """Return the year of a time value, in any calendar of the CF conventions."""
    unit, year = since[1], int(since[2])
    month, day = (int(part or 1) or 1 for part in since.group(3, 4))
    if unit in _MONTHS_IN:
        return year + int((month - 1 + count * _MONTHS_IN[unit]) // 12)
    days = count / _PER_DAY[unit] + int(since[5] or 0) / 24 + int(since[6] or 0) / 1440
    if length := _DAYS_IN_YEAR.get(calendar):
        passed = 30 * (month - 1) + day - 1 if length == 360 else _passed(month, day, length == 366)
        return year + int((passed + days) // length)
    if calendar == "proleptic_gregorian" or (calendar != "julian" and year > 1582):
        # The calendar repeats after 400 years, and Python's has no year 0.
        return date.fromordinal(int(date(year + 400, month, day).toordinal() + days)).year - 400
    # The standard calendar is the Julian one before 1582, which began two days earlier.
    days += (year - 1) * 365 + (year - 1) // 4 + _passed(month, day, year % 4 == 0)
    if calendar == "julian":
        return (4 * int(days) + 3) // 1461 + 1
    return date.fromordinal(int(days) - 1).year


def _passed(month: int, day: int, is_leap: bool) -> int:
    """Count the days of the year that come before this day."""
    return date(2000 if is_leap else 2001, month, day).timetuple().tm_yday - 1
