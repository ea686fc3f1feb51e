"""The benchmarks. Each yields the rows of one table, its headings first."""

import json
import os
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from statistics import mean

from benchmarks.timing import ROOT, Bench

Rows = Iterator[tuple[object, ...]]

SITES = ROOT / "sites"


def times(slower: float, faster: float) -> str:
    return f"{slower / faster:.1f}×"


def _indicators(raster: str, units: str, *more: str) -> tuple[str, ...]:
    options = "--legend", "clcd", "--units", units, "--id", "code", *more
    return "ecohealth", "indicators", raster, *options, "-o", "out/indicators.csv"


def _decoding(*rasters: str) -> tuple[str, ...]:
    return "benchmarks.peers", "decode", "blocks.json", *rasters


def province(bench: Bench) -> Rows:
    """`ecohealth indicators` on the simulated province, against landschaft"""
    bench.make("province")
    yield "work", "ecohealth", "peer", "faster by", "decoding alone"
    few, many = (("landuse2000.tif", f"units{count}.gpkg") for count in (16, 1400))
    # The zonal way keeps every cell that a unit touches, so its units are a rim larger.
    for work, inputs, ndvi, ways in [
        ("16 units, land use", few, (), {"windows": 1e-5, "zonal": 0.05}),
        ("1,400 units, land use", many, (), {"windows": 1e-5, "zonal": 0.05}),
        ("16 units, with NDVI", few, ("ndvi.tif",), {"windows": 1e-5}),
    ]:
        ours, floor, *peers = bench.in_turns(
            _indicators(*inputs, *(("--ndvi", *ndvi) if ndvi else ())),
            _decoding(inputs[0], *ndvi),
            peers=[("benchmarks.peers", way, *inputs, *ndvi) for way in ways],
        )
        decoding = f"{floor} (we take {times(ours.seconds, floor.seconds)})"
        if ndvi:  # The peer is spared the water mask, so its means are those of the paper's system.
            bench.once(*_indicators(*inputs, "--ndvi", *ndvi, "--system", "eight"))
        for (way, tolerance), peer in zip(ways.items(), peers, strict=True):
            bench.warm("agree", "out/indicators.csv", json.dumps(peer.answer), tolerance)
            yield work, ours, f"{way}: {peer}", times(peer.seconds, ours.seconds), decoding


def growth(bench: Bench) -> Rows:
    """The same command on other storage, more units and more cells"""
    bench.make("province", "layouts", "tenfold")
    yield "work", "ecohealth", "against the first row", "decoding alone", "decoding aside"
    stored = {
        "16 units, deflate tiles": ("landuse2000.tif", "units16.gpkg"),
        "in degrees": ("degrees.tif", "units_degrees.gpkg"),
        "as 16 files": ("tiles", "units16.gpkg"),
        "striped, with LZW": ("striped.tif", "units16.gpkg"),
    }
    larger = {
        "100,000 grid cells": ("landuse2000.tif", "cells.gpkg"),
        "ten times the cells": ("tenfold.tif", "units_tenfold.gpkg"),
    }
    works = stored | larger
    found = bench.in_turns(
        *(_indicators(*inputs) for inputs in works.values()),
        *(_decoding(raster) for raster, _ in stored.values()),
    )
    base, floors = found[0], found[len(works) :]
    for work, ours, floor in zip_longest(works, found[: len(works)], floors):
        aside = floor and times(ours.seconds - floor.seconds, base.seconds - floors[0].seconds)
        yield work, ours, times(ours.seconds, base.seconds), floor or "", aside or ""


def tiles(bench: Bench) -> Rows:
    """Four times the tiles, in a warm Python process"""
    bench.make("many_tiles")
    yield "tiles", "step", "2,250 tiles", "9,000 tiles", "ratio"
    for name, words in ("aligned", "on one grid"), ("shifted", "each on its own grid"):
        # A machine's speed drifts, so the few are timed before and after the many.
        counts = 2250, 2250, 9000, 2250, 2250
        found = bench.once("benchmarks.tiles", *(f"{name}{count}" for count in counts)).answer
        for step, many in found.pop(2).items():
            few = mean(seconds[step] for seconds in found)
            yield words, step, f"{few:.2f} s", f"{many:.2f} s", times(many, few)


def warp(bench: Bench) -> Rows:
    """Nearest neighbour onto another grid of 2,048² cells, against GDAL's warp"""
    yield "from", "way", "time", "cells that take a wrong neighbour"
    for source, ways in bench.once("benchmarks.warp").answer.items():
        for way, found in ways.items():
            yield source, way, f"{found['seconds']:.3f} s", f"{found['wrong']:.1%}"


def warm(bench: Bench) -> Rows:
    """Calls in a warm Python process, against landschaft and pygeoda"""
    bench.make("province", "noise")
    yield "work", "ecohealth", "peer", "faster by"
    reference = os.environ.get("ECOHEALTH_REFERENCE_DATA")
    real = sorted(Path(reference, "landcover").glob("*.tif")) if reference else []
    for path in (path for path in [*real, Path("noise.tif")] if "ndvi" not in path.name):
        found = bench.warm("raster", path, with_peers=True)
        yield f"metrics of {path.stem}, {found['cells'] / 1e6:.2g} million cells", *_against(found)
    found = bench.warm("lisa", "cells.gpkg", with_peers=True)
    yield f"LISA of {found['units']:,} units, 999 draws", *_against(found)
    for work, seconds in bench.warm("trainings", SITES / "tengger.toml").items():
        yield work, f"{seconds:.2f} s", "", ""


def spatial(bench: Bench) -> Rows:
    """Spatial statistics, against the libpysal and esda calls that they do not use"""
    yield "work, and the library's call", "ecohealth", "library"
    yield from map(tuple, bench.once("benchmarks.spatial").answer)


def _against(found: dict[str, float]) -> tuple[str, ...]:
    return f"{found['ours']:.3g} s", f"{found['peer']:.3g} s", times(found["peer"], found["ours"])


def writers(bench: Bench) -> Rows:
    """The results of 100,000 cells as CSV and xlsx, against the libraries' own ways"""
    bench.make("province")
    yield "file", "way", "time", "times as long"
    for file, ways in bench.once("benchmarks.writers", "cells100k.toml").answer.items():
        for way, seconds in ways.items():
            yield file, way, f"{seconds:.2f} s", times(seconds, ways["ecohealth"])


def ndvi(bench: Bench) -> Rows:
    """`ecohealth ndvi` on simulated Landsat scenes, against a plain rasterio and numpy script"""
    bench.make("scenes")
    yield "work", "ecohealth", "peer", "faster by"
    scenes = sorted((bench.data / "scenes").iterdir())
    ours = bench.ours("ndvi", scenes[0], "-o", "out/ndvi.tif")
    runs = [
        bench.once("benchmarks.ndvi_peer", scenes[0], "out/peer.tif") for _ in range(bench.repeats)
    ]
    peer = sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
    bench.warm("ndvi_difference", "out/ndvi.tif", "out/peer.tif")
    yield "one scene of 7,800² cells", ours, peer, times(peer.seconds, ours.seconds)
    for method in "maximum", "median":
        ours = bench.once("ecohealth", "ndvi", *scenes, "--method", method, "-o", "out/ndvi.tif")
        yield f"{method} of ten scenes", ours, "", ""


def runs(bench: Bench) -> Rows:
    """Whole runs with every output, and the seconds of each stage in a warm process"""
    bench.make("province")
    yield "site", "whole process", "report", "stages"
    imports = bench.peer("imports")
    yield "importing geopandas, rasterio, esda and matplotlib", imports, "", ""
    for work, site in [
        ("yunnan", SITES / "yunnan.toml"),
        ("tengger", SITES / "tengger.toml"),
        ("province: 16 units, two years", "province.toml"),
        ("province: 10,000 cells", "cells10k.toml"),
        ("province: 100,000 cells", "cells100k.toml"),
    ]:
        stages = bench.warm("stages", site, "out/run")
        ours = bench.once("ecohealth", "run", site, "-o", "out/run")
        whole = f"{ours} ({times(ours.seconds, imports.seconds)} the imports)"
        report = f"{stages.pop('report MB'):.1f} MB"
        spent = ", ".join(f"{name.lower()} {seconds:.1f}" for name, seconds in stages.items())
        yield work, whole, report, spent.replace("ndvi", "NDVI")


def commands(bench: Bench) -> Rows:
    """Each other command as a whole process, and its Python function when warm"""
    bench.make("province")
    yield "command", "input", "process", "function"
    example = ROOT / "data/simulated"
    for size, raster, units, site in [
        (
            "24 units",
            example / "landuse_2000.tif",
            example / "districts.geojson",
            SITES / "simulated.toml",
        ),
        ("100,000 cells", "landuse2000.tif", "cells.gpkg", "cells100k.toml"),
    ]:
        measured = {"legend": "clcd", "units": units, "id": "code"}
        drawn = {"column": "er", "output": "out/map.png"}
        for command, function, first, options, output in [
            ("check", "check", site, {}, None),
            ("indicators", "indicators", raster, measured, "out/table.csv"),
            ("metrics", "metrics", raster, measured, "out/metrics.csv"),
            ("grade", "grade", "out/table.csv", {}, "out/grades.csv"),
            (
                "spatial",
                "clusters",
                units,
                {"id": "code", "column": "er", "table": "out/table.csv"},
                "out/spatial",
            ),
            ("map", "write_map", "out/spatial/results.gpkg", drawn | {"layer": "clusters"}, None),
        ]:
            flags = [part for key, value in options.items() for part in (f"--{key}", value)]
            process = bench.ours(
                command, first, *flags, *(["-o", output] if output else []), repeats=1
            )
            call = [[first], options, output if command == "spatial" else None]
            seconds = bench.warm("function", function, json.dumps(call, default=str))
            yield command, size, process, f"{seconds:.2f} s"
    yield "--help", "", bench.ours("--help"), ""


TABLES = {
    table.__name__: table
    for table in (province, growth, tiles, warp, warm, spatial, writers, ndvi, runs, commands)
}
