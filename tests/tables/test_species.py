import numpy as np
import pytest
from damage import damaged
from hypothesis import given
from hypothesis import strategies as st

from ecohealth.errors import InputError
from ecohealth.tables.read import read_table
from ecohealth.tables.species import read_abundances

QUADRATS = ["2", "1", "3", "4"]
LAYOUTS = {
    "long": "plot,species,cover\n1,Poa,3\n1,Stipa,1\n2,Stipa,2\n3,,\n",
    "long, own names": "Title\nq,year,plant,n\n1,2020,Poa,3\n1,2020,Stipa,1\n"
    "2,2020,Stipa,2\n3,2020,,\n",
    "long, chinese": "样方号,种名,株数,高度\n1,Poa,3,9\n1,Stipa,1,9\n2,Stipa,2,9\n3,,,\n",
    "wide": "q,Poa,Stipa\n1,3,1\n2,,2\n3,0,—\n",
    "wide, more": "id,belt,Year,x,Poa,Stipa,Total cover\n01,a,2020,-9,3,1,5\n"
    "02,a,2020,8,0,2,2\n03,b,2020,7,,,0\n",
    "turned": "Title\nname,1,2,3\nPoa,3,,\nStipa,1,2,0\nTotal,4,2,0\n",
    "turned, more": "no,family,plant,1.0,2.0,3.0,sum\n7,,year,2020,2020,2020,\n"
    "8,Poaceae,Poa,3,0,0,3\n9,Poaceae,Stipa,1,2,0,3\n",
    "turned, no corner": ",1,2,3\nPoa,3,,\nStipa,1,2,0\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_frame(saved, layout):
    frame, notices = read_abundances(saved(LAYOUTS[layout]), QUADRATS)
    assert (frame.index.tolist(), list(frame)) == (QUADRATS, ["Poa", "Stipa"])
    np.testing.assert_array_equal(frame, [[0, 2], [3, 1], [0, 0], [np.nan, np.nan]])
    assert "no row (1): 4" in notices[-1].en


def test_what_is_counted_is_told(saved):
    path = saved("id,Poa,Stipa,crust,all,x\n1,3,1,9,4,5\n2,1,2,9,3,5\n3,4,4,9,8,5\n")
    _, notices = read_abundances(path, ["1", "2", "3"], ignore=["Crust"])
    assert notices[0].en.endswith("2 species were counted: Poa, Stipa.")
    assert notices[1].en.endswith("not counted as species: crust, all, x.")


def test_spelling_makes_no_second_species(saved):
    path = saved("id,species,cover\n1,Poa annua,3\n2,poa  Annua,1\n")
    assert read_abundances(path, ["1", "2"])[0].to_dict("list") == {"Poa annua": [3, 1]}


def test_a_count_of_species_and_a_name_that_begins_like_a_total(saved):
    path = saved("id,species,总状绿绒蒿,总盖度\n1,1,3,3\n")
    assert list(read_abundances(path, ["1"])[0]) == ["总状绿绒蒿"]


def test_named_columns(saved):
    path = saved("q,plant,n,m\n1,Poa,3,7\n1,Stipa,1,8\n")
    frame, _ = read_abundances(path, ["1"], id="q", species="plant", abundance="m")
    assert frame.to_numpy().tolist() == [[7, 8]]
    with pytest.raises(InputError, match="Name it with `abundance`: n, m"):
        read_abundances(path, ["1"], species="plant")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,Poa\nx,7\n", "none of the quadrats' ids"),
        ("id,Poa,Stipa\n1,+,3\n2,r,1\n", '"Poa", row 2 .*cover class'),
        ("id,Poa,Stipa\n1,-1,3\n", "negative"),
        ("id,Poa,Stipa\n1,1,3\n1,2,4\n", "rows 2, 3"),
        ("id,species,cover\n1,Poa,3\n1,Poa,4\n", "rows 2, 3"),
        ("id,species,cover\n1,Poa,3\n1,Stipa,\n", "row 3 .*missing"),
        ("id,year,x\n1,2020,3\n", "no abundances"),
    ],
)
def test_refusals(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_abundances(saved(text), QUADRATS)


def test_the_real_survey_gives_its_authors_diversity(reference):
    sites = read_table(reference / "quadrats/data_processed_sites.csv")
    path = reference / "quadrats/data_processed_species.csv"
    cover = read_abundances(path, sites.ids("id").tolist(), id="id")[0]
    share = cover.div(cover.sum(axis=1), axis=0)
    shannon = -(share * np.log(share.where(share > 0))).sum(axis=1)
    np.testing.assert_allclose(shannon, sites.numbers("shannon"), atol=1e-8)


@pytest.mark.parametrize("layout", ["long", "wide, more", "turned, more"])
@given(data=st.data())
def test_damage_is_read_or_named(tmp_path_factory, layout, data):
    path = tmp_path_factory.mktemp("damaged") / "damaged.csv"
    path.write_bytes(data.draw(damaged(LAYOUTS[layout].encode())))
    try:
        frame = read_abundances(path, QUADRATS)[0]
        assert frame.index.tolist() == QUADRATS
        assert not (frame < 0).any(axis=None)
    except InputError as error:
        assert "damaged.csv" in str(error)
