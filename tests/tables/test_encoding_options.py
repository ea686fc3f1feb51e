"""Wherever a table can be named, its encoding can be given too."""

from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
import shapely
from click.testing import CliRunner

import ecohealth
from ecohealth import InputError
from ecohealth.cli.main import cli

# No detector is asked to find this encoding, so the ids are right only if the option is used.
ENCODING = "koi8-r"
IDS = [f"Тверь{at}" for at in range(6)]
QUADRATS = """kind = "stability"
indicators.v.degraded = 0
[quadrats]
path = "a.csv"
id = "id"
group = "belt"
reference = "x"
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"id": IDS, "belt": [*"xxxyyy"], "v": [9, 8, 7, 3, 2, 1]})
    table.to_csv("a.csv", index=False, encoding=ENCODING)
    squares = [shapely.box(5e5 + 10 * at, 3e6, 5e5 + 10 * at + 10, 3e6 + 10) for at in range(6)]
    gpd.GeoDataFrame({"id": IDS}, geometry=squares, crs=32648).to_file("a.shp")


def run(line, status=0):
    result = CliRunner().invoke(cli, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def assessed_ids(text):
    Path("site.toml").write_text(text, "utf-8")
    return ecohealth.assess("site.toml").units["id"].tolist()


def test_spatial_has_an_option_for_its_table():
    line = "spatial a.shp --id id --table a.csv --column v --draws 19 -o out --table-encoding"
    assert "--table-encoding" in run(f"{line} utf-8", 2)
    run(f"{line} {ENCODING}")
    assert pd.read_csv("out/results.csv")["v"].tolist() == [9, 8, 7, 3, 2, 1]


def test_grade_and_the_tables_of_a_site():
    names = ["ndvi", "shdi", "awmpfd", "fn1", "fn2", "contag", "cohesion", "er"]
    values = {name: [0.1, 0.2, 0.3, 0.5, 0.7, 0.9] for name in names}
    table = pd.DataFrame({"id": IDS, **values}).assign(awmpfd=1.1)
    table.to_csv("a.csv", index=False, encoding=ENCODING)
    run(f"grade a.csv --standard yunnan --encoding {ENCODING} -o out.csv")
    assert pd.read_csv("out.csv")["id"].tolist() == IDS
    site = f'grading.standard = "yunnan"\n[[table]]\npath = "a.csv"\nencoding = "{ENCODING}"'
    assert assessed_ids(site) == IDS


def test_quadrats_and_species():
    pd.DataFrame({"id": IDS, "Poa": 3, "Carex": [3, 2, 4, 1, 1, 0]}).to_csv(
        "species.csv", index=False, encoding=ENCODING
    )
    key = f'encoding = "{ENCODING}"\n'
    species = f'[species]\npath = "species.csv"\n{key}'
    assert assessed_ids(f"indicators.shannon.degraded = 0\n{QUADRATS}{key}{species}") == IDS


def test_beside_shapes_the_table_of_quadrats_has_its_own_key():
    keys = f'{QUADRATS}shapes = "a.shp"\nencoding = "utf-8"\n'
    assert assessed_ids(f'{keys}table_encoding = "{ENCODING}"') == IDS
    with pytest.raises(InputError, match="`table_encoding`"):
        assessed_ids(f'{keys}table_encoding = "utf-8"')
