"""Compares ways to detect a text's encoding, on simulated tables and lists of names.

Run it with `python -m benchmarks.encodings`. It needs the `benchmarks` extra. Each cell of its
tables counts the files that are read right / garbled / refused.
"""

import json
import logging
import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import chardet

from ecohealth.decoding import ENCODINGS, decode
from ecohealth.errors import InputError

COUNTIES = Path(__file__).parents[1] / "data/yunnan/counties.geojson"
FILES_OF_EACH_KIND = 40
CANDIDATES = [*ENCODINGS, "utf-8-sig", "utf-16"]
SYMBOLS = "— － ～ ℃ ㎡ ° ± × ‰ ① Ⅰ （%） μm 甲 乙 是 否 无 缺 高 中 低 林 草 水"


@dataclass(frozen=True)
class Language:
    headings: list[str]
    names: list[str]
    encodings: list[str]


def languages() -> dict[str, Language]:
    features = json.loads(COUNTIES.read_text("utf-8"))["features"]
    counties = [feature["properties"]["name_zh"] for feature in features]
    plants = "油蒿 花棒 柠条 沙米 雾冰藜 沙蓝刺头 小画眉草 流沙 固沙区 天然植被 对照"
    taiwan = (
        "臺北市 新北市 桃園市 臺中市 臺南市 高雄市 宜蘭縣 新竹縣 苗栗縣 彰化縣 南投縣 雲林縣 "
        "嘉義縣 屏東縣 花蓮縣 澎湖縣 大安區 板橋區 淡水區 埔里鎮 仁愛鄉 沙田 元朗 觀塘"
    )
    russia = (
        "Тверь Псков Москва Иркутск Чита Хабаровск Омск Томск Казань Самара Якутск Барнаул "
        "Улан-Удэ Благовещенск Владивосток Новосибирск Курган Пермь"
    )
    europe = (
        "Köln München Düsseldorf Zürich Genève Orléans Besançon Nîmes Málaga Córdoba León "
        "A_Coruña São_João Évora Bragança Malmö Århus Tromsø Jyväskylä Gießen"
    )
    japan = (
        "札幌市 青森県 仙台市 つくば市 さいたま市 千代田区 横浜市 新潟県 長野県 静岡県 "
        "名古屋市 京都府 大阪市 広島県 福岡市 那覇市 いわき市 釧路町"
    )
    return {
        "Chinese": Language(
            ["名称", "面积", "人口", "产值"],
            counties + plants.split(),
            ["utf-8", "utf-8-sig", "utf-16", "gbk"],
        ),
        "Traditional": Language(["名稱", "面積", "人口", "產值"], taiwan.split(), ["big5"]),
        "Russian": Language(
            ["Район", "Площадь", "Население", "Доход"], russia.split(), ["utf-8", "cp1251"]
        ),
        "Western": Language(
            ["Région", "Fläche", "Población", "Año"],
            [name.replace("_", " ") for name in europe.split()],
            ["utf-8", "cp1252"],
        ),
        "Japanese": Language(["名前", "面積", "人口", "生産額"], japan.split(), ["shift_jis"]),
    }


def _table(rng: random.Random, headings: list[str], names: list[str]) -> str:
    rows = (
        f"{530101 + at},{name},{rng.uniform(1, 5000):.1f},{rng.randrange(10**6)},{rng.random():.3f}"
        for at, name in enumerate(names)
    )
    return "\r\n".join([",".join(["id", *headings]), *rows, ""])


def _geojson(rng: random.Random, names: list[str]) -> str:
    def feature(name: str) -> dict[str, object]:
        ring = [[round(rng.uniform(98, 106), 6), round(rng.uniform(21, 29), 6)] for _ in range(900)]
        shape = {"type": "Polygon", "coordinates": [ring]}
        return {"type": "Feature", "geometry": shape, "properties": {"name": name}}

    document = {"type": "FeatureCollection", "features": [feature(name) for name in names]}
    return json.dumps(document, ensure_ascii=False)


def texts(language: Language, rng: random.Random) -> Iterator[tuple[str, str]]:
    """One text of each kind. A list holds the distinct names of a shapefile or a zip archive."""
    english = ["name", "area", "population", "gdp"]

    def some(least: int, most: int) -> list[str]:
        return rng.choices(language.names, k=rng.randint(least, most))

    plots = [f"Plot {at}" for at in range(rng.choice([3, 30, 300, 3000]))]
    yield "headings only", _table(rng, language.headings, plots)
    plots[rng.randrange(len(plots))] = rng.choice(language.names)
    yield "one name", _table(rng, english, plots)
    yield "2-5 names", _table(rng, english, some(2, 5))
    yield "many names", _table(rng, rng.choice([english, language.headings]), some(10, 130))
    labels = some(1, 3)
    numbered = [f"{rng.choice(labels)}{at}" for at in range(rng.choice([10, 100]))]
    yield "few, repeated", _table(rng, english, numbered)
    yield "GeoJSON", _geojson(rng, some(3, 16))
    yield "list of 1", "\n".join(some(1, 1))
    yield "list of 2-5", "\n".join(some(2, 5))
    yield "list of 10+", "\n".join(dict.fromkeys(some(10, 130)))


def trials(count: int = FILES_OF_EACH_KIND) -> Iterator[tuple[str, str, str, bytes]]:
    """The language and encoding, the kind of text, the text and its bytes."""
    for label, language in languages().items():
        rng = random.Random(label)
        for _ in range(count):
            for kind, text in texts(language, rng):
                for encoding in language.encodings:
                    yield f"{label} {encoding}", kind, text, text.encode(encoding)


def shortest_texts() -> dict[str, list[str]]:
    """Tables with so little Chinese that its bytes in GBK are valid in other encodings too."""
    rng = random.Random(0)
    pairs = sorted({name[:2] for name in languages()["Chinese"].names})
    kinds = {"two characters": pairs, "one sign or character": SYMBOLS.split()}
    return {
        kind: [_table(rng, ["name", "area", "population", "gdp"], [word]) for word in words]
        for kind, words in kinds.items()
    }


def faulty_tables(count: int = FILES_OF_EACH_KIND) -> Iterator[tuple[str, str, bytes]]:
    """Chinese tables that no encoding reads right: the fault, the text and its bytes."""
    rng, chinese = random.Random(0), languages()["Chinese"]
    for _ in range(count):
        for first, second in ("utf-8", "gbk"), ("gbk", "utf-8"):
            for rows in 5, 40:
                text = _table(rng, chinese.headings, rng.choices(chinese.names, k=rows))
                data = text.encode(first)
                lost = rng.choice([at for at, byte in enumerate(data) if byte > 127])
                yield "one byte lost", text, data[:lost] + data[lost + 1 :]
                cut = text.index("\n", rng.randrange(text.rindex("\n", 0, -1)))
                yield "two encodings", text, text[:cut].encode(first) + text[cut:].encode(second)


def outcome(reader: Callable[[bytes], str], text: str, data: bytes) -> str:
    try:
        return "right" if reader(data) == text else "garbled"
    except (InputError, UnicodeError):
        return "refused"


def readers() -> dict[str, Callable[[bytes], str]]:
    from charset_normalizer import from_bytes

    def by_normalizer(data: bytes, candidates: list[str] | None = None) -> str:
        best = from_bytes(data, cp_isolation=candidates).best()
        return data.decode("ascii") if best is None else str(best)

    def by_chardet(data: bytes, candidates: list[str] | None = None) -> str:
        found = chardet.detect(data, max_bytes=len(data), include_encodings=candidates)
        return data.decode(found["encoding"] or "ascii")

    return {
        "charset-normalizer": by_normalizer,
        "charset-normalizer, our encodings": lambda data: by_normalizer(data, CANDIDATES),
        "chardet": by_chardet,
        "chardet, our encodings": lambda data: by_chardet(data, CANDIDATES),
        "ecohealth": lambda data: decode(data, "the trial"),
    }


def report(name: str, reader: Callable[[bytes], str]) -> None:
    counts: dict[str, dict[str, Counter[str]]] = {}
    for label, kind, text, data in trials():
        found = outcome(reader, text, data)
        for column in (kind, "all"):
            counts.setdefault(label, {}).setdefault(column, Counter())[found] += 1
    kinds = sorted(next(iter(counts.values())), key="all".__eq__)
    print(f"\n{name}\n{'':20}", *(f"{kind:>13}" for kind in kinds))
    for label, row in counts.items():
        cells = (f"{row[k]['right']}/{row[k]['garbled']}/{row[k]['refused']}" for k in kinds)
        print(f"{label:20}", *(f"{cell:>13}" for cell in cells))
    for kind, tables in shortest_texts().items():
        outcomes = Counter(outcome(reader, text, text.encode("gbk")) for text in tables)
        print(f"GBK with only {kind}: {dict(outcomes)}")
    faults: dict[str, Counter[str]] = {}
    for fault, text, data in faulty_tables():
        faults.setdefault(fault, Counter())[outcome(reader, text, data)] += 1
    for fault, outcomes in faults.items():
        print(f"Chinese with {fault}: {dict(outcomes)}")


if __name__ == "__main__":
    logging.disable()
    for name, reader in readers().items():
        report(name, reader)
