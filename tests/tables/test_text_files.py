import csv

import numpy as np
import pandas as pd
import pytest
from damage import damaged
from hypothesis import given
from hypothesis import strategies as st

from ecohealth.errors import InputError
from ecohealth.limits import Limit
from ecohealth.output.csv_file import write_csv
from ecohealth.tables import read
from ecohealth.tables.read import read_table

CLEAN = "id,name,cover\n053,Dali,12.5\n054,Pu'er,\n055,Qujing,1040\n"
PADDED = "id,name,cover,,\n053,Dali,12.5,,\n,,,,\n054,Pu'er,,,\n055,Qujing,1040,,\n,,,,\n"
SAVED_AGAIN = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "full-width commas": CLEAN.replace(",", "，"),
    "aligned": "id   name    cover\n053  Dali    12.5\n054  Pu'er   NA\n055  Qujing  1040\n",
    "title": "Table 3\n\nUnit: %\n" + CLEAN,
    "title with a comma": "Cover in Yunnan, by district\n" + CLEAN,
    "padded title": "Table 3,,,,\nRegion,Yunnan,,,\n" + PADDED,
    "footnote": CLEAN + "Figures are provisional and may change\n",
    "source": CLEAN + "\nSource: a yearbook, 2021\nsee there\n",
    "chinese footnote": PADDED + "注：—表示缺失,,,,\n",
    "total": CLEAN + "合 计,,1052.5\n",
    "units": CLEAN.replace("cover\n", "cover\n,,%\n"),
    "header again": CLEAN.replace("055", "id,name,cover\n055"),
    "names": CLEAN.replace("id,name,cover", " ＩＤ ,Name\u00a0,Cover (%)"),
    "percent": CLEAN.replace("12.5", "12.5%").replace("1040", "1040 %"),
    "dash": CLEAN.replace("er,\n054", "er,—\n054").replace("'er,", "'er,—"),
    "thousands": CLEAN.replace("1040", '"1,040.0"'),
    "guarded ids": CLEAN.replace("053", '"=""053"""').replace("054", "'054"),
    "index column": ",id,name,cover\n0,053,Dali,12.5\n1,054,Pu'er,\n2,055,Qujing,1040\n",
    "margin": "".join(f",{line}\n" for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("expect", [(), ("id", "cover")])
@pytest.mark.parametrize("way", SAVED_AGAIN)
def test_the_same_table_however_it_is_saved(table, way, expect):
    found = table(SAVED_AGAIN[way], expect=expect)
    assert found.ids("id").tolist() == ["053", "054", "055"]
    assert found.text("name").tolist() == ["Dali", "Pu'er", "Qujing"]
    np.testing.assert_array_equal(found.numbers("cover"), [12.5, np.nan, 1040])


@pytest.mark.parametrize("rows", [0, 300])
@pytest.mark.parametrize(
    ("word", "encoding"),
    [(word, "gb18030") for word in ("昆明", "禄丰市", "—", "37°32′N", "邕宁区", "深圳埗")]
    + [(word, "cp1252") for word in ("Köln", "São João", "Île", "°C", "—", "Määttä")]
    + [(word, "utf-8") for word in ("−3.5", "Määttä", "昆明", "👩‍🔬")]
    + [("昆明", "utf-16"), ("Köln", "utf-8-sig")],
)
def test_one_foreign_word_among_numbers(saved, word, encoding, rows):
    text = f"id,name,v\n0,{word},1\n" + "".join(f"{i},Plot {i},0.{i}\n" for i in range(rows))
    assert read_table(saved(text, encoding)).text("name")[0] == word


@pytest.mark.parametrize(
    ("text", "delimiter", "columns"),
    [
        (SAVED_AGAIN["title"], ",", ["id", "name", "cover"]),
        (SAVED_AGAIN["footnote"], ",", ["id", "name", "cover"]),
        ("id;cover, %\nQ1;2,5\nQ2;4,5\n", ";", ["id", "cover, %"]),
    ],
)
def test_delimiters_that_the_standard_library_misses(table, text, delimiter, columns):
    assert table(text).columns == columns
    try:
        sniffed = csv.Sniffer().sniff(text, read.DELIMITERS).delimiter
    except csv.Error:
        sniffed = None
    if sniffed == delimiter:
        pytest.skip("csv.Sniffer finds this delimiter in this version of Python")


def test_what_is_left_out_is_told(table):
    (notice,) = table(CLEAN + "Total,,1052.5\nNote: provisional\n").notices
    assert '5 ("Total"), 6 ("Note: provisional")' in notice.en
    assert "fewer cells" in table(CLEAN + "056,Lijiang\n").notices[0].en
    assert not table(CLEAN).notices


@pytest.mark.parametrize("last", ["Q10,,", "\nQ3,,", "*Q3,1,2", "#3,1,2"])
def test_a_last_row_of_data_is_no_footnote(table, last):
    assert len(table(f"id,a,b\nQ1,1,2\nQ2,3,4\n{last}\n")) == 3


def test_a_group_called_average_is_data(table):
    assert len(table("state,id\ngood,1\naverage,2\naverage,3\n")) == 3


def test_an_unnamed_column_does_not_hide_the_header(table):
    found = table("id,,,a,b\nQ1,5,6,1,2\nQ2,7,8,3,4\n")
    assert found.columns == ["id", "column 2", "column 3", "a", "b"]


def test_a_header_in_two_tiers(table):
    found = table("id,Vigour,Organisation,\n,ndvi,shdi,np\n1,2,3,4\n", expect=["id", "ndvi", "np"])
    assert found.columns == ["id", "ndvi", "shdi", "np"]


def test_a_first_row_with_gaps_is_no_row_of_units(table):
    assert len(table("belt,id,v\n,Q1,NA\na,Q2,3\n")) == 2


def test_one_column(table):
    assert table("name\nXishuang Banna\nDa Li\n").text("name").tolist() == [
        "Xishuang Banna",
        "Da Li",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("id,a\n", "no rows below the header"),
        ("id,a\n1,2\n2,3,5\n3,4\n", "row 3 has more cells"),
        ("id,a\n1,2,5\n2,3,5\n3,4,5\n", "row 2, 3, 4 has more cells"),
        ('id,a\n1,"open\n2,3\n', "row 2 has a quotation mark"),
        ("id,a\n1,\0\n", "not text"),
        ("<html><table>", "web page"),
    ],
)
@pytest.mark.parametrize("expect", [(), ("id",)])
def test_refusals_name_the_file_and_the_cause(table, text, message, expect):
    with pytest.raises(InputError, match=rf"\[1\].csv: .*{message}"):
        table(text, expect=expect)


def test_paths_that_cannot_be_read(saved, tmp_path, monkeypatch):
    path = saved(CLEAN)
    with pytest.raises(InputError, match=r"no such file. Did you mean"):
        read_table(path.with_suffix(".tsv"))
    with pytest.raises(InputError, match="cannot read it"):
        read_table(tmp_path)
    monkeypatch.setattr(read, "TABLE_BYTES", Limit(10, "bytes of table", ""))
    with pytest.raises(InputError, match="over the limit"):
        read_table(path)


@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=6))
def test_our_own_csv_comes_back_exactly(tmp_path_factory, values):
    names = ["=1+1", "'=1", "-a", "@b; c", 'say "x", y', "'t Zand"][: len(values)]
    path = tmp_path_factory.mktemp("own") / "own.csv"
    write_csv(pd.DataFrame({"id": names, "value": values}), path)
    found = read_table(path)
    assert found.ids("id").tolist() == names
    assert list(map(repr, found.numbers("value"))) == list(map(repr, values))


@pytest.mark.parametrize("way", ["clean", "semicolons", "padded title", "aligned", "source"])
@given(data=st.data())
def test_damage_is_read_or_named(tmp_path_factory, way, data):
    path = tmp_path_factory.mktemp("damaged") / "damaged.csv"
    path.write_bytes(data.draw(damaged(SAVED_AGAIN[way].encode())))
    try:
        found = read_table(path, expect=data.draw(st.sampled_from([(), ("id",)])))
        for name in found.columns:
            kind = found.numbers if found.holds_numbers(name) else found.ids
            assert len(kind(name)) == len(found.text(name)) == len(found)
    except InputError as error:
        assert "damaged.csv" in str(error)
