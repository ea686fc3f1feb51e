"""Takes rasters out of zips and compressed tars, which cannot be read block by block."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ecohealth.archives import unpack
from ecohealth.progress import track
from ecohealth.raster.scenes.members import Member
from ecohealth.raster.scenes.scene import Scene
from ecohealth.workers import Workers


def unpacked(scenes: Sequence[Scene], scratch: Path, workers: Workers) -> list[Scene]:
    """The same scenes, with each such raster read from a copy in the scratch folder."""
    copies: dict[Path, dict[str, str]] = defaultdict(dict)
    packed = (member for scene in scenes for member in scene.rasters if not member.address)
    for number, member in enumerate(packed):
        # A Sentinel-2 band's own path takes 170 of the 260 characters that Windows allows.
        copies[member.path][member.inside] = f"{number}{member.place.suffix}"
    if not copies:
        return list(scenes)
    tasks = [(archive, scratch, names) for archive, names in copies.items()]
    list(track(workers.map(_unpack, tasks), "Unpacking scenes", len(tasks)))

    def moved(member: Member) -> Member:
        address = member.address or str(scratch / copies[member.path][member.inside])
        return replace(member, address=address)

    return [scene.with_rasters(moved) for scene in scenes]


def _unpack(task: tuple[Path, Path, dict[str, str]]) -> None:
    archive, folder, names = task
    unpack(archive, folder, wanted=names.__contains__, renamed=names.__getitem__)
