import pytest

from ecohealth.decoding import decode
from ecohealth.errors import InputError

NAMES = [
    *[(["昆明市", "曲靖市"], name) for name in ("utf-8", "utf-8-sig", "utf-16", "gbk")],
    (["样方"], "gbk"),
    (["臺北市", "花蓮縣"], "big5"),
    (["Тверь", "Псков"], "cp1251"),
    (["Köln", "São João"], "cp1252"),
    (["札幌市", "つくば市"], "shift_jis"),
]


@pytest.mark.parametrize("plain_rows", [0, 20_000])
@pytest.mark.parametrize("repeats", [1, 50])
@pytest.mark.parametrize(("names", "encoding"), NAMES)
def test_a_few_names_among_many_numbers(names, encoding, repeats, plain_rows):
    rows = [f"Plot {at},0.{at}" for at in range(plain_rows)]
    rows += [f"{name}{at},1.5" for at in range(repeats) for name in names]
    text = "\r\n".join(["name,value", *rows])
    assert decode(text.encode(encoding), "a.csv") == text


@pytest.mark.parametrize(("names", "encoding"), NAMES)
def test_the_user_is_told_of_a_guess_that_is_not_utf_or_gbk(names, encoding, caplog):
    decode(",".join(names).encode(encoding), "a.csv", option="--encoding")
    assert ("--encoding" in caplog.text) == (encoding[:3] not in ("utf", "gbk"))


@pytest.mark.parametrize(
    "data",
    [
        "名称,面积\n昆明市,1\n曲靖市,2\n".encode("gbk").replace(b"\xc0\xa5", b"\xc0"),
        "名称,面积\n玉溪市,1\n".encode() + "曲靖市,2\n".encode("gbk"),
    ],
    ids=["a byte is lost", "two encodings"],
)
def test_damaged_chinese_is_refused_though_it_is_valid_as_cyrillic(data):
    data.decode("cp1251")
    with pytest.raises(InputError, match=r"a\.csv: it is not text in .*--encoding"):
        decode(data, "a.csv", option="--encoding")


def test_a_given_encoding_is_used_without_a_guess(caplog):
    assert decode("元谋".encode("gbk"), "a.csv", "GB2312") == "元谋"  # Valid as UTF-8 too.
    assert decode("\ufeffid".encode(), "a.csv", "utf8") == "id"
    assert not caplog.text


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        ("昆明".encode("gbk"), "utf-8", 'not text in "utf-8".*--encoding'),
        ("\ufeff昆明".encode() + b"\xff", None, 'not text in "utf-8"'),
        (b"id", "klingon", '--encoding is "klingon"'),
        (b"id", "hex", '--encoding is "hex"'),
    ],
)
def test_errors_name_the_option(data, encoding, message):
    with pytest.raises(InputError, match=f"a.csv: .*{message}"):
        decode(data, "a.csv", encoding, "--encoding")
