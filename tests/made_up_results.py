"""Finished assessments made of seeded random numbers, with every table that a run can have."""

from itertools import combinations, product
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from ecohealth.output.handover import Handover, InputFile
from ecohealth.vocabulary.column import Column
from ecohealth.vocabulary.effects import EFFECTS

from ecohealth.health.grading.change import Change
from ecohealth.model.systems import EIGHT
from ecohealth.vocabulary.terms import LAND_CLASSES, QUADRANTS
from ecohealth.vocabulary.text import Text, verbatim

AWKWARD = [
    "=1+1",
    "</script><img src=x onerror=alert(1)>",
    "$x$",
    "<r>a&b</r>",
    "德宏傣族景颇族自治州",
]
NAMES = [indicator.name for indicator in EIGHT.indicators()]
WEIGHTS = np.array([6, 1, 1, 1, 1, 1, 1, 6]) / 18
ABOUT = {
    "simulated": True,
    "source": "Seeded random numbers",
    "notices": (Text("First notice.", "第一条提示。"), Text("Second notice.", "第二条提示。")),
    "settings": ((Text("Seed", "随机种子"), verbatim("0")),),
    "inputs": (InputFile(Text("Units", "评价单元"), "units.gpkg", Text("Made up", "虚构")),),
    "model": {"format": 1},
    "run": {"seed": 0},
}


def prefectures(*, awkward=False):
    shapes = gpd.read_file(Path(__file__).parents[1] / "data/yunnan/prefectures.geojson")
    shapes = shapes.assign(id="0" + shapes["adcode"].astype(str), name=shapes["name_en"])
    if awkward:
        shapes.loc[: len(AWKWARD) - 1, "name"] = AWKWARD
    return shapes[["id", "name", "geometry"]]


def grid(side):
    column, row = np.divmod(np.arange(side * side), side)
    x, y = 400_000 + column * 1000, 2_700_000 + row * 1000
    ids = [f"c{a}r{b}" for a, b in zip(column, row, strict=True)]
    squares = shapely.box(x, y, x + 1000, y + 1000)
    return gpd.GeoDataFrame({"id": ids, "name": ids}, geometry=squares, crs=32648)


def health(shapes, *, years=(2000, 2010, 2020), **fields):
    """The last unit has no grade in the first of several years."""
    random, n = np.random.default_rng(0), len(shapes)
    rows = n * len(years)
    units = pd.concat([shapes] * len(years), ignore_index=True)
    shapes_last = units.pop("geometry") if "geometry" in units else None
    level = np.tile(random.uniform(0.3, 4.7, n), len(years))[:, None]
    positions = np.clip(level + random.normal(0, 0.7, (rows, 8)), 0, 5)
    if len(years) > 1:
        positions[n - 1] = np.nan
    index = positions @ WEIGHTS + 0.5
    raw = positions / 5 * [0.9, 1.5, 0.2, -0.004, 90, -2, 9, 0.6] + [0, 0, 1, 0.005, 0, 3, 90, 0.2]
    quadrant = random.choice(list(QUADRANTS), rows)
    p = random.uniform(0, 0.25, rows)
    units = units.assign(
        year=pd.array(np.repeat(years, n), dtype="Int64"),
        area_km2=np.tile(random.uniform(9e3, 4e4, n), len(years)),
        coverage=np.where(np.isnan(index), 0.4, 1.0),
        **{
            f"share_{c}": s
            for c, s in zip(LAND_CLASSES, random.dirichlet([3, 6, 3, 1, 1, 1], rows).T, strict=True)
        },
        **dict(zip(NAMES, raw.T, strict=True)),
        index=index,
        score=np.clip(index, 1, 5),
        grade=pd.array(np.clip(np.floor(index + 0.5), 1, 5), dtype="Int64"),
        borderline=pd.Series(abs(index % 1 - 0.5) < 0.1, dtype="boolean").mask(np.isnan(index)),
        weakest=pd.Series(random.choice(["ndvi", "fn1", "er"], rows)).mask(np.isnan(index)),
        main_obstacle=lambda units: units["weakest"],
        partial=pd.Series(False, range(rows), "boolean").mask(np.isnan(index)),
        lisa_i=random.normal(size=rows),
        lisa_p=p,
        lisa_q=p * 2,
        quadrant=pd.Series(quadrant).mask(np.isnan(index)),
        cluster=np.where(
            np.isnan(index), "no data", np.where(p < 0.05, quadrant, "not significant")
        ),
        note=np.where(np.isnan(index), "Too little of it is covered", ""),
    )
    tables = _by_year(units, positions, raw, random) | _about_the_run(units, random)
    if len(years) > 1:
        tables |= _between_years(units, positions, years, random)
    if shapes_last is not None:
        units = gpd.GeoDataFrame(units, geometry=shapes_last)
    else:
        units = units.drop(columns=["lisa_i", "lisa_p", "lisa_q", "quadrant", "cluster"])
        tables = {k: v for k, v in tables.items() if not k.startswith(("moran", "cluster"))}
    return Handover(
        **{
            "kind": "health",
            "name": "Made up",
            "units": units,
            "tables": tables,
            "changes": changes_of(units),
            "indicators": EIGHT.indicators(),
        }
        | ABOUT
        | fields
    )


def changes_of(units):
    """Plain differences, all laid to resilience."""
    rows = pd.DataFrame(units).dropna(subset=["year", "grade", "index"]).set_index("id")
    years, changes = sorted(map(int, rows["year"].unique())), {}
    for start, end in combinations(years, 2):
        early, late = rows[rows["year"] == start].align(rows[rows["year"] == end], "inner", axis=0)
        shares = (late.filter(like="share_") - early.filter(like="share_")).add_suffix("_change")
        frame = shares.assign(grade_from=early["grade"], grade_to=late["grade"], partial=False)
        moves = pd.DataFrame({"er": late["index"] - early["index"]})
        changes[start, end] = Change(frame, moves, np.ones(1))
    return changes


def _long(keys, names, **columns):
    repeated = keys.loc[keys.index.repeat(len(names))].reset_index(drop=True)
    flat = {name: np.ravel(values) for name, values in columns.items()}
    return repeated.assign(indicator=names * len(keys), **flat)


def _by_year(units, positions, raw, random):
    keys, index, rows = units[["id", "year"]], units["index"], len(units)
    gaps = WEIGHTS * (5 - positions)
    rank = units.groupby("year", dropna=False)["index"].rank(ascending=False)
    shares = (
        units.groupby(["year", "grade"], dropna=False)["area_km2"]
        .agg(count="size", area_km2="sum")
        .reset_index()
        .dropna(subset="grade")
    )
    totals = shares.groupby("year", dropna=False)[["count", "area_km2"]].transform("sum")
    return {
        "positions": _long(
            keys, NAMES, value=raw, position=positions, obstacle=gaps / gaps.sum(1)[:, None]
        ),
        "comparisons": units[["id", "year", "grade", "index"]].assign(
            vigour=positions[:, 0] / 5,
            organisation=positions[:, 1:7].mean(1) / 5,
            resilience=positions[:, 7] / 5,
            vor=index / 5.5,
            index_equal=positions.mean(1) + 0.5,
            index_entropy=index + random.normal(0, 0.1, rows),
        ),
        "firmness": keys.assign(
            grade_kept=np.minimum(1, 0.4 + 3 * abs(index % 1 - 0.5)),
            rank=rank,
            rank_low=np.maximum(rank - 1, 1),
            rank_high=rank + 1,
        ),
        "grade_shares": shares.assign(
            share_of_units=shares["count"] / totals["count"],
            share_of_area=shares["area_km2"] / totals["area_km2"],
            partial_count=0,
        ),
        "moran_scatter": keys.assign(standardised=index - 3, lag=random.normal(size=rows)),
    }


def _about_the_run(units, random):
    years = units[["year"]].drop_duplicates().reset_index(drop=True)
    standard = {
        "indicator": NAMES,
        "group": [i.group for i in EIGHT.indicators()],
        "better": [i.better for i in EIGHT.indicators()],
        "weight": WEIGHTS,
    }
    pairs = list(combinations(["index", "score", "vor", "index_equal", "index_entropy"], 2))
    factors = pd.DataFrame(
        {"factor": ["rain", "slope"], "strata": 3, "n": 16, "q": [0.62, 0.7], "p": [0.004, 0.3]}
    )
    return {
        "moran": years.assign(n=units["id"].nunique(), moran_i=0.31, z=2.4, p=0.02),
        "standard": pd.DataFrame(
            standard | {f"knot_{k}": units[NAMES].quantile(k / 5).to_numpy() for k in range(6)}
        ),
        "agreement": pd.DataFrame(pairs, columns=["index_a", "index_b"]).assign(
            spearman=random.uniform(0.85, 1, 10)
        ),
        "drivers": years.merge(factors, how="cross"),
        "interactions": years.assign(
            factor_a="rain", factor_b="slope", q=0.8, p=0.2, effect=next(iter(EFFECTS))
        ),
        "learning": pd.DataFrame(
            {"method": ["network", "index"], "n": 40, "accuracy": [0.8, 0.6], "rmse": [0.3, 0.5]}
        ),
    }


def _between_years(units, positions, years, random):
    n, steps = len(units) // len(years), len(years) - 1
    early, late = units[:-n].reset_index(drop=True), units[n:].reset_index(drop=True)
    keys = pd.DataFrame({"id": early["id"], "year_from": early["year"], "year_to": late["year"]})

    def moves(name):
        both = keys.assign(**{f"{name}_from": early[name], f"{name}_to": late[name]})
        return both.drop(columns="id").value_counts().reset_index(name="count")

    classes = pd.DataFrame(
        product(["forest", "cropland"], ["forest", "cropland", "nodata"]),
        columns=["class_from", "class_to"],
    )
    slope = np.polyfit(years, np.nan_to_num(units["index"].to_numpy(), nan=3).reshape(-1, n), 1)[0]
    return {
        "changes": keys.assign(
            grade_from=early["grade"],
            grade_to=late["grade"],
            index_change=late["index"] - early["index"],
            partial=False,
        ),
        "change_parts": _long(keys, NAMES, part=(positions[n:] - positions[:-n]) * WEIGHTS),
        "grade_changes": moves("grade"),
        "cluster_changes": moves("cluster"),
        "transitions": keys.merge(classes, how="cross").assign(
            area_km2=random.uniform(0, 900, n * steps * 6)
        ),
        "trends": pd.DataFrame(
            {
                "id": units["id"][:n],
                "years": len(years),
                "slope_per_year": slope,
                "slope_low": slope - 0.02,
                "slope_high": slope + 0.02,
            }
        ),
    }


def stability(*, located=True, **fields):
    """One indicator is named `n`, for nitrogen, like the count in other tables."""
    random, groups, names = (
        np.random.default_rng(0),
        ["natural", "1956", "1964", "1987"],
        ["cover", "n", "土壤水分"],
    )
    indicators = tuple(
        Column(name=name, label=verbatim(label))
        for name, label in zip(names, ["Cover", "Nitrogen", "土壤水分"], strict=True)
    )
    shortfalls = np.clip(
        np.repeat([0, 0.05, 0.3, 0.6], 10)[:, None] + random.normal([0, 0.1, 0], 0.08, (40, 3)),
        0,
        1,
    )
    raw, score = (1 - shortfalls) * [40, 0.0005, 3], 1 + 4 * shortfalls.mean(1)
    keys = pd.DataFrame({"id": [f"Q{i:02}" for i in range(40)], "group": np.repeat(groups, 10)})
    units = keys.assign(
        **dict(zip(names, raw.T, strict=True)),
        score=score,
        grade=pd.array(np.floor(score + 0.5), dtype="Int64"),
        weakest=np.array(names)[shortfalls.argmax(1)],
        note="",
    )
    summary = (
        units.groupby("group", sort=False)["score"]
        .agg(n="size", mean="mean", sd="std")
        .reset_index()
    )
    long = _long(keys, names, value=raw, shortfall=shortfalls)
    moments = (
        long.groupby(["group", "indicator"], sort=False)["value"]
        .agg(n="size", mean="mean", sd="std")
        .reset_index()
    )
    networks = pd.DataFrame(
        {
            "training": "hybrid",
            "distribution": ["uniform", "normal"],
            "epochs": pd.array([None] * 2, dtype="Int64"),
        }
    )
    p = [1e-6, 0.3, *[0.001] * 5]
    tables = {
        "groups": summary.assign(rank=[1, 2, 3, 4], letters=list("aabc")),
        "tests": pd.DataFrame(
            [("", ""), *combinations(groups, 2)], columns=["group_a", "group_b"]
        ).assign(h=12.0, p=p, p_holm=[np.nan, *p[1:]]),
        "moments": moments.assign(bootstrap_mean=moments["mean"], bootstrap_sd=moments["sd"]),
        "draws": units[["group", *names]].assign(
            distribution="uniform", sample=range(40), label=score
        ),
        "errors": networks.assign(nsce=0.999, mape=0.001, rmse=0.002, mae=0.001, chosen=True),
        "scores": units[["id", "group", "score"]].merge(networks, how="cross"),
        "trainings": summary[["group"]].assign(
            hybrid=summary["mean"], published=summary["mean"] + 0.02
        ),
        "shortfalls": long,
        "group_shortfalls": long.groupby(["group", "indicator"], sort=False)["shortfall"]
        .mean()
        .reset_index(),
        "reference": pd.DataFrame(
            {"indicator": names, "reference": [40, 0.0005, 3], "degraded": 0.0, "two_sided": False}
        ),
        "learning": pd.DataFrame({"method": ["network", "formula"], "n": 20, "rmse": [0.4, 0.3]}),
    }
    if located:
        row, column = np.divmod(np.arange(40), 10)
        points = shapely.points(105 + column * 1e-3, 37.46 + row * 2e-3)
        units = gpd.GeoDataFrame(units.assign(cluster="not significant"), geometry=points, crs=4326)
        tables["moran"] = pd.DataFrame(
            {"year": pd.array([None], dtype="Int64"), "n": 40, "moran_i": 0.1, "z": 1.0, "p": 0.3}
        )
    about = ABOUT | {"reference": "natural"} | fields
    return Handover(
        **{
            "kind": "stability",
            "name": "Made up",
            "units": units,
            "tables": tables,
            "indicators": indicators,
        }
        | about
    )
