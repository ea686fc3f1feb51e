"""Health grades from tables of simulated indicators, by a site file and by `grade`."""

import numpy as np
import pandas as pd
import pytest
from made_up_rasters import add

import ecohealth
from ecohealth import InputError

TYPICAL = {"ndvi": 0.6, "shdi": 1, "awmpfd": 1.3, "fn1": 5, "contag": 50, "fn2": 2}
TYPICAL |= {"cohesion": 80, "er": 0.6}
VALUES = pd.DataFrame([TYPICAL] * 12) * np.random.default_rng(0).uniform(0.8, 1.2, (12, 8))
TABLE = pd.DataFrame({"id": [*"abcdef"] * 2, "year": [2000] * 6 + [2010] * 6}).join(VALUES)


@pytest.fixture
def site_of(tmp_path):
    def write(*tables, rest=""):
        for number, table in enumerate(tables):
            table.to_csv(tmp_path / f"{number}.csv", index=False)
        text = "".join(f'[[table]]\npath = "{number}.csv"\n' for number in range(len(tables)))
        (tmp_path / "site.toml").write_text(text + rest, encoding="utf-8")
        return tmp_path / "site.toml"

    return write


def test_chinese_headers_and_a_missing_row(site_of):
    table = TABLE[:-1].rename(columns={"id": "编号", "year": "年份", "ndvi": "植被指数"})
    site = site_of(table, rest='id = "编号"\n[indicators.NDVI]\ncolumn = "植被指数"')
    index = ecohealth.assess(site).units["index"]
    assert index[:-1].equals(ecohealth.grade(TABLE[:-1])["index"]) and np.isnan(index[11])


def test_a_column_of_names_is_used_unasked(site_of):
    units = ecohealth.assess(site_of(TABLE[:6].drop(columns="year").assign(Name=[*"ABCDEF"]))).units
    assert units["name"].tolist() == [*"ABCDEF"] and units["year"].isna().all()


def test_tables_stand_side_by_side(site_of):
    site = site_of(
        TABLE.drop(columns="er"), TABLE[["id", "year", "er"]][::-1], TABLE[["id", "year"]]
    )
    result = ecohealth.assess(site)
    assert result.units["index"].equals(ecohealth.grade(TABLE)["index"])
    assert [n[:6] for n in result.notices if "none of its columns is used" in n] == ["2.csv:"]


def test_a_table_for_each_year_is_refused_not_half_read(site_of):
    with pytest.raises(InputError, match=r'1\.csv: each has a column "ndvi"'):
        ecohealth.assess(site_of(TABLE[:6], TABLE[6:].assign(year=2000)))


def test_a_coverage_of_another_meaning_is_pointed_out(site_of, caplog):
    table = TABLE.assign(coverage=[0.4] * 3 + [0.9] * 9)
    caution = "so 3 rows get no grade. If it means something else"
    assert any(caution in notice for notice in ecohealth.assess(site_of(table)).notices)
    ecohealth.grade(table)
    assert caution in caplog.text
    added = '[indicators.cover]\ncolumn = "coverage"\ngroup = "vigour"\nbetter = "high"'
    assert ecohealth.assess(add(site_of(table), added)).units["grade"].notna().all()


@pytest.mark.parametrize(
    ("columns", "rest", "message"),
    [
        ({"ndvi": 6000}, "", '0.csv: "ndvi" is 6000'),
        ({"coverage": 45}, "", "If it means something else, rename it"),
        ({"area_km2": -1}, "", "read as the area"),
        ({"coverage": 0.4}, "", "at least 5 unit-years"),
        ({}, "[grading]\nscaled = true", '`scaled` is for the standard "yunnan"'),
        ({}, '[grading]\nscaled = true\nstandard = "Yunnan"', "is typically"),
    ],
)
def test_check_refuses_what_a_run_does(site_of, columns, rest, message):
    site = site_of(TABLE.assign(**columns), rest=rest)
    (problem,) = ecohealth.check(site)
    with pytest.raises(InputError) as raised:
        ecohealth.assess(site)
    assert message in problem and raised.value.problems == (problem,)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda: ecohealth.grade(TABLE.drop(columns="ndvi")), "no column ndvi; .*add an empty"),
        (lambda: ecohealth.grade(TABLE[:0]), "it has no rows"),
        (lambda: ecohealth.grade(TABLE, vital_class="forrest"), 'Did you mean "forest"'),
        (lambda: ecohealth.plot(TABLE, "ndvi"), "has no shapes"),
        (lambda: ecohealth.clusters(TABLE, id="id", column="ndvi"), "has no shapes"),
        (lambda: ecohealth.write_map("a.shp", "b", "c.png", language="cn"), 'no language "cn"'),
        (lambda: ecohealth.indicators("a.tif", legend="clcd", ndvi_scale=0.1), "goes with `ndvi`"),
        (lambda: ecohealth.metrics("a.tif", layer="b"), "`layer` goes with `units`"),
    ],
)
def test_a_single_step_names_a_wrong_argument(step, message):
    with pytest.raises(InputError, match=message):
        step()
