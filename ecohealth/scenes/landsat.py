"""Landsat Collection 2, Level-1 and Level-2, from every sensor."""

import json
import math
import re
from collections.abc import Sequence
from datetime import date
from xml.etree import ElementTree

from ecohealth.errors import InputError
from ecohealth.scenes.files import SceneFile
from ecohealth.scenes.scene import Band, Level, Quality, Scene, reading_metadata

PRODUCT = re.compile(
    r"L(?P<sensor>[COTEM])0(?P<satellite>\d)_L(?P<level>[12])[A-Z]{2}_\d{6}_(?P<date>\d{8})_\d{8}"
    r"_(?P<collection>\d\d)_[A-Z0-9]{2}",
    re.IGNORECASE,
)
BEFORE_COLLECTIONS = r"L[COTEM]\d{14}[A-Z]{3}\d\d|L[1-7]\d{6,7}_\d{11}"
FILE = re.compile(
    rf"(?P<stem>.*(?:{PRODUCT.pattern}|{BEFORE_COLLECTIONS}))_"
    r"(?P<part>(?:(?:SR_)?B(?:AND)?\d+|QA_PIXEL|QA_RADSAT)\.TIFF?|MTL\.(?:TXT|XML|JSON))",
    re.IGNORECASE,
)
# Fill, dilated cloud, cirrus, cloud, cloud shadow and snow.
OBSCURED_BITS = 0b111111
# In QA_RADSAT: a dropped cell, and one that terrain hides. Bit n - 1 marks band n as saturated.
UNSEEN_BITS = 1 << 9 | 1 << 11
# The same in every Level-2 scene, so bands that came without their MTL can still be read.
LEVEL_2_SCALING = (0.0000275, -0.2)
# Above this, Level-2 marks a saturated cell.
LEVEL_2_HIGHEST = 65455


def scene_key(file: SceneFile) -> str | None:
    """What the files of one scene have in common, or None for any other file."""
    match = FILE.fullmatch(file.name)
    return str(file.place.parent / match["stem"]) if match else None


def read_scenes(key: str, files: Sequence[SceneFile]) -> list[Scene]:
    product = PRODUCT.search(files[0].name)
    if not product or product["collection"] != "02":
        raise InputError(
            f"{key}: this Landsat scene is older than Collection 2, whose reflectance scaling and "
            "cloud mask are needed. Download the same scene as Collection 2 Level-2 from USGS "
            "EarthExplorer."
        )
    parts = {_part(file): file for file in files}
    metadata = parts.get("MTL.TXT") or parts.get("MTL.XML") or parts.get("MTL.JSON")
    surface = product["level"] == "2"
    sensor, numbers = _instrument(product["sensor"].upper(), int(product["satellite"]))
    wanted = [f"{'SR_' if surface else ''}B{number}.TIF" for number in numbers]
    missing = [part for part in wanted if part not in parts]
    if not metadata and not surface:
        missing.append("MTL.TXT")
    if missing:
        raise InputError(
            f"{key}: the scene lacks {' and '.join(f'*_{part}' for part in missing)}. "
            "Download the whole scene, and keep its files in one folder under their own names."
        )
    bands, highest = [], LEVEL_2_HIGHEST if surface else 65535
    with reading_metadata(metadata or files[0]):
        day = date.fromisoformat(product["date"])
        for part, number in zip(wanted, numbers, strict=True):
            scaling = _scaling(metadata, number, surface=surface) if metadata else LEVEL_2_SCALING
            bands.append(Band(parts[part], *scaling, lowest=1, highest=highest))
    masks = [Quality(parts["QA_PIXEL.TIF"], OBSCURED_BITS)] if "QA_PIXEL.TIF" in parts else []
    if saturation := parts.get("QA_RADSAT.TIF"):
        defect_bits = UNSEEN_BITS | sum(2 ** (number - 1) for number in numbers)
        masks.append(Quality(saturation, defect_bits, of_clouds=False))
    name = product[0].upper()
    level: Level = "surface" if surface else "top of atmosphere"
    return [Scene(name, day, f"Landsat {sensor}", level, tuple(bands), tuple(masks), metadata)]


def _part(file: SceneFile) -> str:
    return FILE.sub(r"\g<part>", file.name).upper().replace(".TIFF", ".TIF")


def _instrument(letter: str, satellite: int) -> tuple[str, tuple[int, int]]:
    """The sensor, and the numbers of its red and near-infrared bands."""
    if letter == "M":
        return "MSS", (5, 7) if satellite <= 3 else (2, 4)
    if satellite >= 8:
        return "OLI", (4, 5)
    return "ETM+" if letter == "E" else "TM", (3, 4)


def _scaling(metadata: SceneFile, band: int, *, surface: bool) -> tuple[float, float]:
    """A band's scale and offset. The sun's height divides both bands alike, so NDVI needs none."""
    # A Level-2 file repeats the Level-1 coefficients under the same names, in another group.
    group = "LEVEL2_SURFACE_REFLECTANCE_PARAMETERS" if surface else "LEVEL1_RADIOMETRIC_RESCALING"
    entries = _groups(metadata)[group]
    scale, offset = (float(entries[f"REFLECTANCE_{term}_BAND_{band}"]) for term in ("MULT", "ADD"))
    if not (0 < scale < 1 and math.isfinite(offset)):
        raise ValueError(f"band {band} has the scale {scale} and the offset {offset}")
    return scale, offset


def _groups(metadata: SceneFile) -> dict[str, dict[str, str]]:
    text = metadata.read_text()
    if metadata.name.lower().endswith(".json"):
        return json.loads(text)["LANDSAT_METADATA_FILE"]
    if metadata.name.lower().endswith(".xml"):
        root = ElementTree.fromstring(text)
        return {group.tag: {entry.tag: entry.text or "" for entry in group} for group in root}
    innermost = re.findall(r"\bGROUP = (\w+)((?:(?!GROUP = ).)*)END_GROUP", text, re.DOTALL)
    return {name: dict(re.findall(r"(\w+) = (\S+)", body)) for name, body in innermost}
