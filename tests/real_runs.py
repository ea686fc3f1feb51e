"""Small, quick runs of `ecohealth.assess`, for the tests of the writers.

Equal arguments give the same `Result` again, so a test must not change a result.
Further keywords are keys of the site, such as `language="zh"`.
"""

import pickle
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio.transform
import shapely
from made_up_rasters import CORNER, UTM, blocks, patchy, write

import ecohealth
from ecohealth.model.systems import EIGHT
from ecohealth.vocabulary.terms import LAND_CLASSES

AWKWARD = [
    "=1+1",
    "</script><img src=x onerror=alert(1)>",
    "$x$",
    "<r>a&b</r>",
    "德宏傣族景颇族自治州",
]
YEARS = (2000, 2010, 2020)
# The worst and the best value of each indicator in `indicator_table`.
RANGES = {
    "ndvi": (0, 0.9),
    "shdi": (0, 1.5),
    "awmpfd": (1, 1.2),
    "fn1": (0.005, 0.001),
    "contag": (0, 90),
    "fn2": (0.003, 0.001),
    "cohesion": (90, 99),
    "er": (0.2, 0.8),
}
SITE = {
    "name": "Made up",
    "simulated": True,
    "source": "Seeded random numbers",
    "limits": [
        {"en": "First notice.", "zh": "第一条提示。"},
        {"en": "Second notice.", "zh": "第二条提示。"},
    ],
    "spatial": {"draws": 99},
}
_results = {}


def run(site):
    """Assess a site, with the keys of `SITE` as its defaults."""
    key = pickle.dumps(site)
    if key not in _results:
        _results[key] = ecohealth.assess(SITE | site, threads=1)
    return _results[key]


def prefectures(*, awkward=False):
    """Yunnan's 16 prefectures. Their ids start with a zero."""
    shapes = gpd.read_file(Path(__file__).parents[1] / "data/yunnan/prefectures.geojson")
    shapes = shapes.assign(id="0" + shapes["adcode"].astype(str), name=shapes["name_en"])
    if awkward:
        shapes.loc[: len(AWKWARD) - 1, "name"] = AWKWARD
    return shapes[["id", "name", "geometry"]]


def grid(side):
    """Squares of 1 km, column by column from the south-west."""
    column, row = np.divmod(np.arange(side * side), side)
    x, y = 400_000 + column * 1000, 2_700_000 + row * 1000
    ids = [f"c{a}r{b}" for a, b in zip(column, row, strict=True)]
    squares = shapely.box(x, y, x + 1000, y + 1000)
    return gpd.GeoDataFrame({"id": ids, "name": ids}, geometry=squares, crs=32648)


def _rows(shapes, years):
    """A row for each unit and year. With `years=[None]`, there is no column of years."""
    rows = pd.concat([pd.DataFrame(shapes[["id", "name"]])] * len(years), ignore_index=True)
    return rows if years[0] is None else rows.assign(year=np.repeat(years, len(shapes)))


def from_table(shapes, table, **keys):
    """A health run on a table of indicators. `shapes` may be a DataFrame without any shapes."""
    site = {"table": {"path": table}}
    if isinstance(shapes, gpd.GeoDataFrame):
        site["units"] = {"path": shapes, "id": "id", "name": "name"}
    return run(site | keys)


def indicator_table(shapes, years=YEARS, *, gap=True):
    """The paper's eight indicators, the land shares, `rain`, `slope` and the grades `judged`."""
    random, n, table = np.random.default_rng(0), len(shapes), _rows(shapes, years)
    level = np.tile(random.uniform(0.06, 0.94, n), len(years))
    table["area_km2"] = np.tile(random.uniform(9e3, 4e4, n), len(years))
    table["coverage"] = 1.0
    shares = random.dirichlet([3, 6, 3, 1, 1, 1], len(table))
    table[[f"share_{land}" for land in LAND_CLASSES]] = shares
    for name, (worst, best) in RANGES.items():
        table[name] = worst + (best - worst) * random.normal(level, 0.14).clip(0.01, 1)
    table["rain"] = random.normal(600 + 900 * level, 60)
    table["slope"] = random.uniform(0, 30, len(table))
    table["judged"] = np.ceil(5 * level)
    if gap and len(years) > 1:
        table.loc[n - 1, "coverage"] = 0.4
    return table


def health(shapes, *, years=YEARS, gap=True, drivers=False, **keys):
    """A run on `indicator_table`, with relative grades.

    With `gap`, the last unit has no grade in the first of several years.
    """
    if drivers:
        keys["drivers"] = {"rain": {}, "slope": {}}
    return from_table(shapes, indicator_table(shapes, years, gap=gap), **keys)


def with_positions(shapes, years, positions, *, columns=None, **keys):
    """A run on indicators of equal weight, whose values are their positions from 0 to 5.

    `positions` and the table's other `columns` have the rows of one year after those of another.
    """
    table = _rows(shapes, years).assign(**positions, **columns or {})
    indicators = {name: {"drop": True} for name in EIGHT.names}
    indicators |= {name: {"group": "vigour", "knots": [0, 1, 2, 3, 4, 5]} for name in positions}
    indicators |= keys.pop("indicators", {})
    return from_table(shapes, table, indicators=indicators, **keys)


def with_indices(shapes, indices, **keys):
    """A run whose indices are given by year, as in `{2020: [0.5, 4.4996, nan, 5.5]}`.

    Its one indicator is `level`, whose position is its value: the index minus 0.5.
    """
    levels = np.concatenate(list(indices.values())) - 0.5
    return with_positions(shapes, list(indices), {"level": levels}, **keys)


@cache
def _rasters():
    """A folder that is removed when Python exits."""
    folder = TemporaryDirectory()
    for seed, year in enumerate(YEARS):
        codes = patchy((60, 80), seed=seed)
        ndvi = np.random.default_rng(seed).normal(np.linspace(0.3, 0.8, 80), 0.05, codes.shape)
        write(Path(folder.name, f"landuse_{year}.tif"), codes)
        write(Path(folder.name, f"ndvi_{year}.tif"), ndvi.clip(0, 1).astype(np.float32))
    return folder


def _rasters_of(year):
    return {name: Path(_rasters().name, f"{name}_{year}.tif") for name in ("landuse", "ndvi")}


def from_rasters(*, years=YEARS, **keys):
    """A habitat run on 12 square units, u0 to u11, of 20 × 20 cells each."""
    rasters = {year: _rasters_of(year) for year in years}
    units = {"path": blocks(4, 3, 20), "id": "code"}
    return run({"legend": "clcd", "units": units, "years": rasters} | keys)


def quadrat_table():
    """Ten quadrats in each of four belts, with the scores `judged`.

    One indicator is named `n`, for nitrogen, like the count in other tables.
    """
    random, (row, column) = np.random.default_rng(0), np.divmod(np.arange(40), 10)
    level = np.repeat([0, 0.05, 0.3, 0.6], 10)
    shortfalls = level[:, None] + random.normal(0, 0.08, (40, 3))
    shortfalls[10:, 1] += 0.1
    table = pd.DataFrame(
        {
            "id": [f"Q{i:02}" for i in range(40)],
            "belt": np.repeat(["natural", "1956", "1964", "1987"], 10),
            "lon": 105 + column * 1e-3,
            "lat": 37.46 + row * 2e-3,
            "judged": 1 + 4 * level,
        }
    )
    table[["cover", "n", "土壤水分"]] = (1 - shortfalls) * [40, 0.0005, 3]
    return table


def survey(*, located=True, table=None, quadrats=None, **keys):
    """A stability run on `table`, by default `quadrat_table`. `quadrats` has more of its keys."""
    section = {"id": "id", "group": "belt", "reference": "natural"}
    section["path"] = quadrat_table() if table is None else table
    if located:
        section |= {"x": "lon", "y": "lat", "crs": "EPSG:4326"}
    indicators = {
        "cover": {"degraded": 0, "label": "Cover"},
        "n": {"degraded": 0, "label": "Nitrogen"},
        "土壤水分": {"degraded": 0},
    }
    site = {"kind": "stability", "quadrats": section | (quadrats or {}), "indicators": indicators}
    return run(site | keys)


def survey_on_rasters(*, quadrats=None, **keys):
    """The same survey, with the landscape around each quadrat measured too."""
    row, column = np.divmod(np.arange(40), 10)
    x, y = rasterio.transform.xy(CORNER, 10 + 12 * row, 8 + 7 * column)
    return survey(
        table=quadrat_table().assign(lon=x, lat=y),
        quadrats={"crs": UTM} | (quadrats or {}),
        legend="clcd",
        rasters=_rasters_of(2020),
        **keys,
    )
